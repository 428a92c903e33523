// SPDX-License-Identifier: MIT
/* Locks, condition variables, semaphores, barriers and joins. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "sleep.h"
#include "util/clock.h"

/* As for a sleep: timers are a little late by design. */
#define OVERRUN_MIN(waited_ns) MAX(2 * NS_PER_MS, (waited_ns) / 3)

/*
 * The error for wait_end() of a call that timed out. If it came back far too late, something else
 * held it up, such as a condition variable's mutex. The deadline's clock is the one nearer to it.
 */
static int timeout_error(uint64_t started_ns, uint64_t deadline_ns)
{
	uint64_t now = monotonic_ns(), waited_ns = now - started_ns;
	struct timespec wall;

	if (deadline_ns > now && !clock_gettime(CLOCK_REALTIME, &wall))
		now = wall.tv_sec * NS_PER_S + wall.tv_nsec;
	return MIN(excess(now, deadline_ns), waited_ns) < OVERRUN_MIN(waited_ns) ? ETIMEDOUT :
										   EINTR;
}

/* A hook's whole body. @error is an expression of the real call's `result`. */
#define WAIT_FOR(kind, object, real_call, error)                      \
	do {                                                          \
		struct wait wait;                                     \
		int result;                                           \
                                                                      \
		if (!recording_sync())                                \
			return real_call;                             \
		wait_begin(&wait, KATRA_SYNC_##kind, (void *)object); \
		result = real_call;                                   \
		wait_end(&wait, error);                               \
		return result;                                        \
	} while (0)

#define WAIT(kind, object, real_call) WAIT_FOR(kind, object, real_call, result)

/* The deadline is read only once libc has read it. Semaphores give their error in errno. */
#define TIMED_WAIT(kind, object, real_call)                                               \
	do {                                                                              \
		uint64_t started_ns = recording_sync() ? monotonic_ns() : 0;              \
                                                                                          \
		WAIT_FOR(kind, object, real_call,                                         \
			 (result < 0 ? errno : result) != ETIMEDOUT ?                     \
				 result :                                                 \
				 timeout_error(started_ns, deadline->seconds * NS_PER_S + \
								   deadline->fraction));  \
	} while (0)

#define LOCK(how, kind, try, real_call)     \
	do {                                \
		int tried;                  \
                                            \
		if (!recording_sync())      \
			return real_call;   \
		tried = try(lock);          \
		if (likely(tried != EBUSY)) \
			return tried;       \
		how(kind, lock, real_call); \
	} while (0)

#define SIGNAL(kind, object, real_call)                            \
	do {                                                       \
		if (recording_sync())                              \
			signal_waiters(KATRA_SYNC_##kind, object); \
		return real_call;                                  \
	} while (0)

/* sem_trywait() would change errno, and skip the check of a deadline and of cancellation. */
static bool empty(sem_t *semaphore)
{
	int value;

	return !sem_getvalue(semaphore, &value) && value <= 0;
}

#define TAKE(how, real_call)                                \
	do {                                                \
		if (!recording_sync() || !empty(semaphore)) \
			return real_call;                   \
		how(SEMAPHORE, semaphore, real_call);       \
	} while (0)

/*
 * x86 has older condition variables, and i386 older semaphores, with another layout. Their users
 * must reach libc, so these hooks have the newer versions only.
 */
#if defined(__x86_64__) || defined(__i386__)
#define COND_HOOK(name, ...)               \
	HOOK_VERSION(name, "GLIBC_2.3.2"); \
	HOOK_VERSIONED(int, name, __VA_ARGS__)
#else
#define COND_HOOK(name, ...) HOOK(int, name, __VA_ARGS__)
#endif

#ifdef __i386__
#define SEM_HOOK(name, ...)               \
	HOOK_VERSION(name, "GLIBC_2.1");  \
	HOOK_VERSION(name, "GLIBC_2.34"); \
	HOOK_VERSIONED(int, name, __VA_ARGS__)
#else
#define SEM_HOOK(name, ...) HOOK(int, name, __VA_ARGS__)
#endif

/*
 * The futex word: 0 when free, and 1 when held with no waiter. It spares the two most frequent
 * calls all other work, at the price of missing a wait that begins in the next few instructions.
 */
static unsigned int mutex_word(const pthread_mutex_t *lock)
{
	return __atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED);
}

static NOINLINE int lock_held_mutex(pthread_mutex_t *lock);
static NOINLINE int unlock_wanted_mutex(pthread_mutex_t *lock);

DIRECT_HOOK(pthread_mutex_lock, pthread_mutex_t *, lock)
{
	if (unlikely(mutex_word(lock)))
		return lock_held_mutex(lock);
	return DIRECT(pthread_mutex_lock)(lock);
}

static int lock_held_mutex(pthread_mutex_t *lock)
{
	LOCK(WAIT, MUTEX, pthread_mutex_trylock, REAL(pthread_mutex_lock)(lock));
}

/* A wait on a condition variable unlocks its mutex too. */
static inline void unlocking(const pthread_mutex_t *lock)
{
	if (recording_sync() && mutex_word(lock) > 1)
		signal_waiters(KATRA_SYNC_MUTEX, lock);
}

DIRECT_HOOK(pthread_mutex_unlock, pthread_mutex_t *, lock)
{
	if (unlikely(mutex_word(lock) > 1))
		return unlock_wanted_mutex(lock);
	return DIRECT(pthread_mutex_unlock)(lock);
}

static int unlock_wanted_mutex(pthread_mutex_t *lock)
{
	unlocking(lock);
	return REAL(pthread_mutex_unlock)(lock);
}

HOOK(int, pthread_rwlock_rdlock, pthread_rwlock_t *lock)
{
	LOCK(WAIT, RWLOCK, pthread_rwlock_tryrdlock, REAL(pthread_rwlock_rdlock)(lock));
}

HOOK(int, pthread_rwlock_wrlock, pthread_rwlock_t *lock)
{
	LOCK(WAIT, RWLOCK, pthread_rwlock_trywrlock, REAL(pthread_rwlock_wrlock)(lock));
}

HOOK(int, pthread_rwlock_unlock, pthread_rwlock_t *lock)
{
	SIGNAL(RWLOCK, lock, REAL(pthread_rwlock_unlock)(lock));
}

COND_HOOK(pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *lock)
{
	unlocking(lock);
	WAIT(CONDVAR, condition, REAL(pthread_cond_wait)(condition, lock));
}

COND_HOOK(pthread_cond_timedwait, pthread_cond_t *condition, pthread_mutex_t *lock,
	  const struct span_of_time *deadline)
{
	unlocking(lock);
	TIMED_WAIT(CONDVAR, condition, REAL(pthread_cond_timedwait)(condition, lock, deadline));
}

COND_HOOK(pthread_cond_signal, pthread_cond_t *condition)
{
	SIGNAL(CONDVAR, condition, REAL(pthread_cond_signal)(condition));
}

COND_HOOK(pthread_cond_broadcast, pthread_cond_t *condition)
{
	SIGNAL(CONDVAR, condition, REAL(pthread_cond_broadcast)(condition));
}

SEM_HOOK(sem_wait, sem_t *semaphore)
{
	TAKE(WAIT, REAL(sem_wait)(semaphore));
}

SEM_HOOK(sem_post, sem_t *semaphore)
{
	SIGNAL(SEMAPHORE, semaphore, REAL(sem_post)(semaphore));
}

#define TIMED_HOOKS(time_type, mutex_timed, mutex_clock, cond_clock, sem_timed, sem_clock,         \
		    join_timed, join_clock)                                                        \
	HOOK(int, mutex_timed, pthread_mutex_t *lock, const struct time_type *deadline)            \
	{                                                                                          \
		LOCK(TIMED_WAIT, MUTEX, pthread_mutex_trylock, REAL(mutex_timed)(lock, deadline)); \
	}                                                                                          \
	HOOK(int, mutex_clock, pthread_mutex_t *lock, clockid_t clock,                             \
	     const struct time_type *deadline)                                                     \
	{                                                                                          \
		if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME)                           \
			return REAL(mutex_clock)(lock, clock, deadline);                           \
		LOCK(TIMED_WAIT, MUTEX, pthread_mutex_trylock,                                     \
		     REAL(mutex_clock)(lock, clock, deadline));                                    \
	}                                                                                          \
	HOOK(int, cond_clock, pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,   \
	     const struct time_type *deadline)                                                     \
	{                                                                                          \
		unlocking(lock);                                                                   \
		TIMED_WAIT(CONDVAR, condition,                                                     \
			   REAL(cond_clock)(condition, lock, clock, deadline));                    \
	}                                                                                          \
	HOOK(int, sem_timed, sem_t *semaphore, const struct time_type *deadline)                   \
	{                                                                                          \
		TAKE(TIMED_WAIT, REAL(sem_timed)(semaphore, deadline));                            \
	}                                                                                          \
	HOOK(int, sem_clock, sem_t *semaphore, clockid_t clock, const struct time_type *deadline)  \
	{                                                                                          \
		TAKE(TIMED_WAIT, REAL(sem_clock)(semaphore, clock, deadline));                     \
	}                                                                                          \
	HOOK(int, join_timed, pthread_t thread, void **value, const struct time_type *deadline)    \
	{                                                                                          \
		TIMED_WAIT(JOIN, thread, REAL(join_timed)(thread, value, deadline));               \
	}                                                                                          \
	HOOK(int, join_clock, pthread_t thread, void **value, clockid_t clock,                     \
	     const struct time_type *deadline)                                                     \
	{                                                                                          \
		TIMED_WAIT(JOIN, thread, REAL(join_clock)(thread, value, clock, deadline));        \
	}

TIMED_HOOKS(span_of_time, pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_cond_clockwait,
	    sem_timedwait, sem_clockwait, pthread_timedjoin_np, pthread_clockjoin_np)

#ifdef __i386__
TIMED_HOOKS(span_of_time64, __pthread_mutex_timedlock64, __pthread_mutex_clocklock64,
	    __pthread_cond_clockwait64, __sem_timedwait64, __sem_clockwait64,
	    __pthread_timedjoin_np64, __pthread_clockjoin_np64)

HOOK(int, __pthread_cond_timedwait64, pthread_cond_t *condition, pthread_mutex_t *lock,
     const struct span_of_time64 *deadline)
{
	unlocking(lock);
	TIMED_WAIT(CONDVAR, condition, REAL(__pthread_cond_timedwait64)(condition, lock, deadline));
}
#endif

HOOK(int, pthread_barrier_wait, pthread_barrier_t *barrier)
{
	WAIT(BARRIER, barrier, REAL(pthread_barrier_wait)(barrier));
}

HOOK(int, pthread_join, pthread_t thread, void **value)
{
	WAIT(JOIN, thread, REAL(pthread_join)(thread, value));
}

/* C11's threads are pthreads, but do not pass through the hooks above. */
HOOK(int, thrd_join, pthread_t thread, int *value)
{
	WAIT(JOIN, thread, REAL(thrd_join)(thread, value));
}

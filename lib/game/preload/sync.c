// SPDX-License-Identifier: MIT
/* Locks, condition variables, semaphores, barriers and joins. Deadlines pass through unread. */
#include <pthread.h>
#include <semaphore.h>

#include "wait.h"

#define WAIT(kind, object, real_call)                                 \
	do {                                                          \
		struct wait wait;                                     \
		int error;                                            \
                                                                      \
		if (!recording_sync())                                \
			return real_call;                             \
		wait_begin(&wait, KATRA_SYNC_##kind, (void *)object); \
		error = real_call;                                    \
		wait_end(&wait, !error);                              \
		return error;                                         \
	} while (0)

#define LOCK(kind, try, real_call)           \
	do {                                 \
		int tried;                   \
                                             \
		if (!recording_sync())       \
			return real_call;    \
		tried = try(lock);           \
		if (likely(tried != EBUSY))  \
			return tried;        \
		WAIT(kind, lock, real_call); \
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

#define TAKE(real_call)                                     \
	do {                                                \
		if (!recording_sync() || !empty(semaphore)) \
			return real_call;                   \
		WAIT(SEMAPHORE, semaphore, real_call);      \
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

HOOK(int, pthread_mutex_lock, pthread_mutex_t *lock)
{
	if (katra_group_enabled(KATRA_GROUP_SYNC) && mutex_word(lock))
		return lock_held_mutex(lock);
	return REAL(pthread_mutex_lock)(lock);
}

static int lock_held_mutex(pthread_mutex_t *lock)
{
	LOCK(MUTEX, pthread_mutex_trylock, REAL(pthread_mutex_lock)(lock));
}

HOOK(int, pthread_mutex_unlock, pthread_mutex_t *lock)
{
	if (recording_sync() && mutex_word(lock) > 1)
		signal_waiters(KATRA_SYNC_MUTEX, lock);
	return REAL(pthread_mutex_unlock)(lock);
}

HOOK(int, pthread_rwlock_rdlock, pthread_rwlock_t *lock)
{
	LOCK(RWLOCK, pthread_rwlock_tryrdlock, REAL(pthread_rwlock_rdlock)(lock));
}

HOOK(int, pthread_rwlock_wrlock, pthread_rwlock_t *lock)
{
	LOCK(RWLOCK, pthread_rwlock_trywrlock, REAL(pthread_rwlock_wrlock)(lock));
}

HOOK(int, pthread_rwlock_unlock, pthread_rwlock_t *lock)
{
	SIGNAL(RWLOCK, lock, REAL(pthread_rwlock_unlock)(lock));
}

COND_HOOK(pthread_cond_wait, pthread_cond_t *condition, pthread_mutex_t *lock)
{
	WAIT(CONDVAR, condition, REAL(pthread_cond_wait)(condition, lock));
}

COND_HOOK(pthread_cond_timedwait, pthread_cond_t *condition, pthread_mutex_t *lock,
	  const void *deadline)
{
	WAIT(CONDVAR, condition, REAL(pthread_cond_timedwait)(condition, lock, deadline));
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
	TAKE(REAL(sem_wait)(semaphore));
}

SEM_HOOK(sem_post, sem_t *semaphore)
{
	SIGNAL(SEMAPHORE, semaphore, REAL(sem_post)(semaphore));
}

#define TIMED_HOOKS(mutex_timed, mutex_clock, cond_clock, sem_timed, sem_clock)                  \
	HOOK(int, mutex_timed, pthread_mutex_t *lock, const void *deadline)                      \
	{                                                                                        \
		LOCK(MUTEX, pthread_mutex_trylock, REAL(mutex_timed)(lock, deadline));           \
	}                                                                                        \
	HOOK(int, mutex_clock, pthread_mutex_t *lock, clockid_t clock, const void *deadline)     \
	{                                                                                        \
		if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME)                         \
			return REAL(mutex_clock)(lock, clock, deadline);                         \
		LOCK(MUTEX, pthread_mutex_trylock, REAL(mutex_clock)(lock, clock, deadline));    \
	}                                                                                        \
	HOOK(int, cond_clock, pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, \
	     const void *deadline)                                                               \
	{                                                                                        \
		WAIT(CONDVAR, condition, REAL(cond_clock)(condition, lock, clock, deadline));    \
	}                                                                                        \
	HOOK(int, sem_timed, sem_t *semaphore, const void *deadline)                             \
	{                                                                                        \
		TAKE(REAL(sem_timed)(semaphore, deadline));                                      \
	}                                                                                        \
	HOOK(int, sem_clock, sem_t *semaphore, clockid_t clock, const void *deadline)            \
	{                                                                                        \
		TAKE(REAL(sem_clock)(semaphore, clock, deadline));                               \
	}

TIMED_HOOKS(pthread_mutex_timedlock, pthread_mutex_clocklock, pthread_cond_clockwait, sem_timedwait,
	    sem_clockwait)

#ifdef __i386__
TIMED_HOOKS(__pthread_mutex_timedlock64, __pthread_mutex_clocklock64, __pthread_cond_clockwait64,
	    __sem_timedwait64, __sem_clockwait64)

HOOK(int, __pthread_cond_timedwait64, pthread_cond_t *condition, pthread_mutex_t *lock,
     const void *deadline)
{
	WAIT(CONDVAR, condition, REAL(__pthread_cond_timedwait64)(condition, lock, deadline));
}
#endif

HOOK(int, pthread_barrier_wait, pthread_barrier_t *barrier)
{
	WAIT(BARRIER, barrier, REAL(pthread_barrier_wait)(barrier));
}

HOOK(int, pthread_join, pthread_t thread, void **result)
{
	WAIT(JOIN, thread, REAL(pthread_join)(thread, result));
}

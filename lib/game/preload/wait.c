// SPDX-License-Identifier: MIT
/* Waiters sign in by address, so that a signal for nobody costs four loads and no event. */
#include <pthread.h>
#include <string.h>

#include "sums.h"
#include "wait.h"

#define WAYS 4
#define WAITERS_MASK 0x3ffU

struct waited_object {
	uint32_t state; /* bits of the address's hash above the count of waiters; atomic */
	uint32_t signals;
	uint32_t signaller;
};

static struct bucket {
	_Alignas(64) struct waited_object ways[WAYS];
} buckets[256];

/* For a thread that is cancelled in a wait. A cleanup handler would dangle after a longjmp(). */
static THREAD_LOCAL struct wait open_wait;
static pthread_key_t exit_key;
static bool has_exit_key;

static struct waited_object *ways_of(uintptr_t address, uint32_t *tag)
{
	uint64_t hash = address * 0x9e3779b97f4a7c15ULL;

	*tag = (uint32_t)(hash >> 24) & ~WAITERS_MASK;
	return buckets[hash >> 56].ways;
}

static bool try_join(struct waited_object *object, uint32_t tag, bool may_claim)
{
	uint32_t state = __atomic_load_n(&object->state, __ATOMIC_RELAXED), waiters;

	do {
		waiters = state & WAITERS_MASK;
		if (waiters == WAITERS_MASK || (state - waiters != tag && (waiters || !may_claim)))
			return false;
	} while (!__atomic_compare_exchange_n(&object->state, &state, tag + waiters + 1, true,
					      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
	return true;
}

static struct waited_object *join(uintptr_t address)
{
	uint32_t tag;
	struct waited_object *ways = ways_of(address, &tag);

	for (int i = 0; i < 2 * WAYS; i++)
		if (try_join(&ways[i % WAYS], tag, i >= WAYS))
			return &ways[i % WAYS];
	return NULL;
}

/* A wait that a signal handler forked in finds the table cleared. */
static void leave(struct waited_object *object)
{
	if (load_acquire(&object->state) & WAITERS_MASK)
		__atomic_sub_fetch(&object->state, 1, __ATOMIC_RELEASE);
}

/* If the wait never ends, only the holder tells whom it was for. */
static void write_mutex_wait(const struct wait *wait, const pthread_mutex_t *mutex)
{
	katra_write_event(&(struct katra_event){
		.kind = KATRA_KIND_SYNC_WAIT,
		.phase = KATRA_PHASE_BEGIN,
		.span = wait->span,
		.resource.id = (uint32_t)__atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED),
		.resource.domain = KATRA_DOMAIN_THREAD,
		.payload_type = KATRA_PAYLOAD_SYNC,
		.payload = &wait->sync,
	});
}

bool watch_exit(void)
{
	return has_exit_key && !pthread_setspecific(exit_key, &open_wait);
}

void wait_begin(struct wait *wait, enum katra_sync_kind kind, const void *object)
{
	uintptr_t address = (uintptr_t)object;

	/* Contended locks are as frequent as the calls in a flood. */
	if (kind != KATRA_SYNC_MUTEX)
		sums_before_wait();
	/* A wait on Windows objects has its status there, at the end. */
	*wait = (struct wait){ katra_span_id(),
			       { .kind = kind, .value = kind == KATRA_SYNC_EVENT ? 0 : address } };
	if (kind == KATRA_SYNC_MUTEX)
		write_mutex_wait(wait, object);
	else
		katra_write_sync(KATRA_KIND_SYNC_WAIT, KATRA_PHASE_BEGIN, wait->span, &wait->sync);
	wait->object = address ? join(address) : NULL;
	if (wait->object)
		wait->signals = load_acquire(&wait->object->signals);
	open_wait = *wait;
	watch_exit();
}

void wait_end(const struct wait *wait, int error)
{
	struct waited_object *object = wait->object;

	open_wait.span = 0;
	if (object && !error && load_acquire(&object->signals) != wait->signals) {
		struct katra_thread_payload thread = { .action = KATRA_THREAD_WAKEUP,
						       .extra = load_acquire(&object->signaller) };

		katra_write_thread(KATRA_KIND_THREAD_WAKEUP, KATRA_PHASE_INSTANT, wait->span,
				   &thread);
	}
	if (object)
		leave(object);
	katra_write_sync(
		KATRA_CALL(KATRA_KIND_SYNC_WAIT, error == ETIMEDOUT ? KATRA_SYNC_TIMED_OUT : 0),
		KATRA_PHASE_END, wait->span, &wait->sync);
}

void signal_waiters(enum katra_sync_kind kind, const void *address)
{
	struct katra_sync_payload sync = { .kind = kind, .value = (uintptr_t)address };
	uint32_t tag;
	struct waited_object *ways = ways_of((uintptr_t)address, &tag);
	bool awaited = false;

	for (int i = 0; i < WAYS; i++) {
		if (likely(load_acquire(&ways[i].state) - tag - 1 >= WAITERS_MASK))
			continue;
		store_release(&ways[i].signaller, katra_thread_id());
		__atomic_add_fetch(&ways[i].signals, 1, __ATOMIC_RELEASE);
		awaited = true;
	}
	if (awaited)
		katra_write_sync(KATRA_KIND_SYNC_SIGNAL, KATRA_PHASE_INSTANT, 0, &sync);
}

/* The program's own destructors come after this one, so the signal waits for the next round. */
static void thread_ends(void *unused)
{
	static THREAD_LOCAL unsigned int rounds;
	struct wait wait = open_wait;

	sums_thread_ends();
	if (wait.span)
		wait_end(&wait, ECANCELED);
	if (!rounds++)
		watch_exit();
	else if (rounds == 2 && recording_sync())
		signal_waiters(KATRA_SYNC_JOIN, (const void *)pthread_self());
}

static void forget_waiters(void)
{
	memset(buckets, 0, sizeof(buckets));
}

__attribute__((constructor)) static void watch_exits(void)
{
	/* For a later key, pthread_setspecific() allocates. */
	has_exit_key = !pthread_key_create(&exit_key, thread_ends) && exit_key < 32;
	watch_exit();
	pthread_atfork(NULL, NULL, forget_waiters);
}

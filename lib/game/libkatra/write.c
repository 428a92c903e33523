// SPDX-License-Identifier: MIT
/* From a record to a lane: the rseq commit, and the ways round it. */
#include <errno.h>
#include <linux/prctl.h>
#include <string.h>

#include "process.h"
#include "util/clock.h"

/* A debugger that single-steps restarts the section for ever. */
#define MAX_RESTARTS 4

/* Weak, because a glibc before 2.35 has neither. */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned int __rseq_size __attribute__((weak));

__thread struct thread thread
	__attribute__((tls_model("initial-exec"))) = { .quick_stamp = NO_STAMP };

static const uint64_t zeros[KATRA_RECORD_MAX / 8];

uint64_t session_monotonic_ns(void)
{
	return monotonic_ns() - process.time_offset_ns;
}

/* On x86, GCC has the builtin only from 11 on. */
static char *thread_pointer(void)
{
	char *pointer;

#if defined(__x86_64__)
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__i386__)
	__asm__("mov %%gs:0, %0" : "=r"(pointer));
#else
	pointer = __builtin_thread_pointer();
#endif
	return pointer;
}

static void *rseq_area(void)
{
	char *area;

	if (!&__rseq_size || !__rseq_size)
		return NULL;
	area = thread_pointer() + __rseq_offset;
	return *(volatile int32_t *)(area + RSEQ_CPU_ID) >= 0 ? area : NULL;
}

static void count(enum katra_statistic which)
{
	__atomic_add_fetch(&process.statistics[which], 1, __ATOMIC_RELAXED);
}

static bool write_without_rseq(uint32_t word, uint64_t first, const void *rest)
{
	struct {
		struct katra_record header;
		uint64_t first;
		char rest[KATRA_RECORD_MAX - 24];
	} record;
	struct katra_append append = { sizeof(append), KATRA_WORD_SIZE(word), (uintptr_t)&record };
	long result;

	count(KATRA_STAT_FALLBACKS);
	record.header = (struct katra_record){ .word = word, .tid = thread.header >> 32 };
	record.first = first;
	if (append.length > 24)
		memcpy(record.rest, rest, append.length - 24);
	if (!settings.use_device)
		return shared_append(&record.header);

	result = load_acquire(&process.barred) ? -EPERM : device_call(KATRA_IOC_APPEND, &append);
	if (result && result != -ENOSPC && result != -ENOTCONN)
		count_missed(1);
	return !result;
}

static void wake_recorder(void)
{
	if (!settings.use_device)
		shared_ring_bell();
	else if (!load_acquire(&settings.mute))
		device_call(KATRA_IOC_WAKE, NULL);
}

/* Deals with a commit that neither wrote nor dropped its record. */
static void prepare_retry(int result)
{
	if (result == COMMIT_RESTART)
		count(KATRA_STAT_RESTARTS);
	else if (result == COMMIT_FILLING)
		wake_recorder();
}

static int commit(uint32_t word, uint64_t first, const void *rest)
{
	bool cold = !load_acquire(&process.warm_ring);
	int result;

	if (cold)
		ring_get();
	result = lane_commit(word | thread.header, first, rest,
			     process.counter ? 0 : session_monotonic_ns(), thread.rseq,
			     cold ? &process.ring : &process.warm_ring);
	if (cold)
		ring_put();
	return result;
}

static bool write_identified(uint32_t word, uint64_t first, const void *rest)
{
	for (int tries = 0; thread.rseq && tries < MAX_RESTARTS; tries++) {
		int result = commit(word, first, rest);

		if (result == COMMIT_NO_LANE)
			break;
		if (result <= COMMIT_DROPPED)
			return result == COMMIT_WRITTEN;
		prepare_retry(result);
	}
	return write_without_rseq(word, first, rest);
}

/* Without the module, only the thread itself can say which process it belongs to. */
static bool introduce_thread(void)
{
	struct katra_task_payload task = {
		.pid = process.pid,
		.flags = KATRA_TASK_TARGET | (process.foreign ? KATRA_TASK_FOREIGN_NS : 0),
	};

	sys(prctl, PR_GET_NAME, task.comm);
	return write_identified(KATRA_SPAN_WORD(KATRA_KIND_TASK_NAME, KATRA_PHASE_INSTANT,
						KATRA_PAYLOAD_TASK, sizeof(task)),
				0, &task);
}

/* The id under which the trace has this thread, or 0 if that cannot be asked for. */
static uint32_t traced_tid(void)
{
	struct katra_thread_id id = { .size = sizeof(id) };

	if (load_acquire(&process.barred))
		return process.foreign ? 0 : sys(gettid);
	if (!settings.use_device || device_call(KATRA_IOC_THREAD_ID, &id))
		return sys(gettid);
	return id.tid;
}

/* On failure the caller gives up its event: a dropped introduction has been counted for it. */
bool thread_ready(void)
{
	uint32_t stamp, tid;

	if (!process_attached())
		return false;
	stamp = load_acquire(&process.stamp);
	if (stamp && thread.stamp == stamp)
		return true;
	if (in_vfork_child())
		return false;

	tid = traced_tid();
	if (!tid)
		return false;

	thread.quick_stamp = NO_STAMP;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread.header = (uint64_t)tid << 32;
	thread.rseq = rseq_area();
	if (!settings.use_device && !introduce_thread())
		return false;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	thread.stamp = stamp;
	return true;
}

static __attribute__((noinline)) bool write_slowly(uint32_t word, uint64_t first, const void *rest)
{
	if (!thread_ready()) {
		if (load_acquire(&process.barred) && process.session && !traced_tid())
			count_missed(1);
		return false;
	}
	if (thread.rseq && ring_warm_up(false) && process.counter && thread.stamp) {
		thread.quick_session = process.session;
		thread.quick_stamp = thread.stamp;
	}
	return write_identified(word, first, rest);
}

static inline bool write_quickly(uint32_t word, uint64_t first, const void *rest)
{
	if (likely(thread.quick_stamp == process.stamp && process.session == wanted_session())) {
		int result = lane_commit(word | thread.header, first, rest, 0, thread.rseq,
					 &process.warm_ring);

		if (likely(result <= COMMIT_DROPPED))
			return result == COMMIT_WRITTEN;
		prepare_retry(result);
	}
	return write_slowly(word, first, rest);
}

bool write_record(uint32_t word, uint64_t first, const void *rest)
{
	return write_quickly(word, first, rest);
}

void write_otherwise(uint32_t word, uint64_t first, const void *rest)
{
	write_quickly(word, first, rest ?: zeros);
}

uint64_t write_key_otherwise(uint32_t word, uint64_t span, uint64_t key)
{
	write_quickly(word, span, &(struct katra_named_payload){ key });
	return span;
}

#ifdef __x86_64__
KATRA_ASSERT_OFFSET(katra_control, session, CONTROL_SESSION);
KATRA_ASSERT_OFFSET(process, warm_ring, PROCESS_RING);
KATRA_ASSERT_OFFSET(process, session, PROCESS_SESSION);
KATRA_ASSERT_OFFSET(process, stamp, PROCESS_SESSION + 4);
KATRA_ASSERT_OFFSET(process, statistics[KATRA_STAT_RESTARTS], PROCESS_RESTARTS);
KATRA_ASSERT_OFFSET(thread, quick_session, THREAD_QUICK);
KATRA_ASSERT_OFFSET(thread, quick_stamp, THREAD_QUICK + 4);
KATRA_ASSERT_OFFSET(thread, header, THREAD_HEADER);
KATRA_ASSERT_OFFSET(thread, rseq, THREAD_RSEQ);
#else
void katra_write(uint32_t word, uint64_t first, const void *rest)
	__attribute__((alias("write_otherwise")));
uint64_t write_key(uint32_t word, uint64_t span, uint64_t key)
	__attribute__((alias("write_key_otherwise")));
#endif

uint32_t katra_thread_id(void)
{
	return thread_ready() ? thread.header >> 32 : 0;
}

/*
 * Each thread counts in a range of its own. A signal handler that interrupts the increment may get
 * the same id, but is done with it first.
 */
uint64_t katra_span_id(void)
{
	static uint32_t ranges;

	if (unlikely(!(uint32_t)thread.span))
		thread.span = 1ULL << 63 |
			      (uint64_t)__atomic_add_fetch(&ranges, 1, __ATOMIC_RELAXED) << 32;
	return ++thread.span;
}

/* A copy of the library that is not attached has sent no name, and so passes the zone on. */
uint64_t katra_write_zone(uint64_t key, const char *name)
{
	if (unlikely(!is_sent(key) || process.session != wanted_session() ||
		     !(uint32_t)thread.span))
		return katra_write_text(KATRA_KIND_ZONE, KATRA_PHASE_BEGIN, name, 0);
	return write_key(KATRA_SPAN_WORD(KATRA_KIND_ZONE, KATRA_PHASE_BEGIN, KATRA_PAYLOAD_NAMED,
					 sizeof(struct katra_named_payload)),
			 ++thread.span, key);
}

uint32_t katra_statistic(enum katra_statistic which)
{
	if ((size_t)which >= ARRAY_SIZE(process.statistics))
		return 0;
	return __atomic_load_n(&process.statistics[which], __ATOMIC_RELAXED);
}

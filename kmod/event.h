/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probes use to tell whether a task is recorded, and to write to the kernel lane.
 *
 * Unless it says otherwise, each function here needs interrupts off. That shuts out the lane's
 * other writers, keeps the caller on its CPU (tracepoints no longer do), and is an RCU read side.
 */
#ifndef _KATRA_EVENT_H
#define _KATRA_EVENT_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/percpu.h>
#include <linux/smp.h>

#include <katra/views.h>

#include "compat.h"
#include "session.h"

/* In any context. */
static __always_inline u64 katra_now(const struct katra_session *session)
{
	return likely(session->counter) ? get_cycles() : ktime_get_mono_fast_ns();
}

/* The ns from @start to @end, which another CPU may have read as slightly earlier. */
static __always_inline u64 katra_elapsed(const struct katra_session *session, u64 start, u64 end)
{
	return end > start ? mul_u64_u64_shr(end - start, session->ns_per_tick, 32) : 0;
}

/* The first word of a record with the optional fields @flags and a body of @size bytes in all. */
#define KATRA_BODY_WORD(kind, phase, payload, flags, size) \
	KATRA_WORD(kind, 0, phase, payload, sizeof(struct katra_record) + (size), flags)

#define KATRA_INSTANT_WORD(kind, payload, flags, size) \
	KATRA_BODY_WORD(KATRA_KIND_##kind, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_##payload, \
			flags, size)

/* Returns false if the record was dropped. */
static __always_inline bool katra_write_at(struct katra_session *session, u64 time, u32 word,
					   u32 tid, const void *body)
{
	const struct katra_lane_writer *lane = &this_cpu_ptr(session->cpus)->lane;
	struct katra_record *record;
	u32 head;

	lockdep_assert_irqs_disabled();
	record = katra_lane_reserve(lane, KATRA_WORD_SIZE(word), &head);
	if (unlikely(!record))
		return false;
	*record = (struct katra_record) { word, tid, time };
	memcpy((void *)record + sizeof(*record), body, KATRA_WORD_SIZE(word) - sizeof(*record));
	katra_lane_commit(lane, head);
	return true;
}

static __always_inline bool katra_write(struct katra_session *session, u32 word, u32 tid,
					const void *body)
{
	return katra_write_at(session, katra_now(session), word, tid, body);
}

/* Sends @text unless this lane has carried it. Returns false if it was dropped. */
bool katra_write_string(struct katra_session *session, const char *text, u64 key);

/* Writes a task event of @kind that gives @entry the name @comm. */
void katra_write_task(struct katra_session *session, struct katra_task *entry, enum katra_kind kind,
		      const char *comm, u32 parent_tid);

/* The id under which a task that is not recorded appears. */
u32 katra_visible_tid(struct katra_session *session, struct task_struct *task);

/* The same, and sends its name if that is allowed. */
u32 katra_bystander(struct katra_session *session, struct task_struct *task);

/* In any context. Adds @task to the table, or counts it as untracked and returns NULL. */
struct katra_task *katra_follow(struct katra_session *session, struct task_struct *task,
				bool member);

/* The same for a task that a system-wide session comes across. */
struct katra_task *katra_follow_stranger(struct katra_session *session, struct task_struct *task);

/* These three are called with interrupts on. */
void katra_call_with_lane(struct katra_session *session, smp_call_func_t write, void *data);
void katra_write_mark(struct katra_session *session, enum katra_kind kind);
void katra_name_targets(struct katra_session *session);

/* The spans that a thread can be in. None of them nests in itself. */
enum katra_span {
	KATRA_SPAN_SYSCALL,
	KATRA_SPAN_RECLAIM,
	KATRA_SPAN_COMPACTION,
	KATRA_SPAN_FENCE,
};

/* In any context. Begins or ends a span of the current task, if that is recorded. */
void katra_write_span(struct katra_session *session, enum katra_span span, enum katra_phase phase,
		      const union katra_raw_view *view);

static __always_inline bool katra_permitted(const struct katra_session *session,
					    const struct katra_task *entry)
{
	return session->owner.privileged ||
	       (!READ_ONCE(entry->dropped) &&
		katra_owner_may_record(&session->owner,
				       rcu_dereference_sched(entry->task->real_cred)));
}

/* @entry, which may be NULL, if its task may be recorded now. The trace then has its name. */
static __always_inline struct katra_task *katra_admit(struct katra_session *session,
						      struct katra_task *entry)
{
	if (!entry || !katra_permitted(session, entry))
		return NULL;
	if (unlikely(!READ_ONCE(entry->named)))
		katra_write_task(session, entry, KATRA_KIND_TASK_NAME, entry->task->comm, 0);
	return entry;
}

/* The entry of @task if it is a target that may be recorded now. */
static __always_inline struct katra_task *katra_recorded(struct katra_session *session,
							 struct task_struct *task)
{
	struct katra_task *entry = katra_targets_find(&session->targets, task);

	if (!entry && unlikely(session->system_wide))
		entry = katra_follow_stranger(session, task);
	return katra_admit(session, entry);
}

#endif /* _KATRA_EVENT_H */

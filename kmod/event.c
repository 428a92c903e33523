// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/string.h>

#include "event.h"

#define PIECE_MAX 128

static bool write_piece(struct katra_session *session, const char *text, u64 key, u32 total,
			u32 offset)
{
	u32 length = min_t(u32, total - offset, PIECE_MAX);
	struct {
		struct katra_string_payload string;
		char text[PIECE_MAX];
	} body = { { key, total, offset, length } };
	u32 size = sizeof(body.string) + ALIGN(length, 8);

	memcpy(body.text, text + offset, length);
	return katra_write(session, KATRA_INSTANT_WORD(STRING, STRING, 0, size), 0, &body);
}

bool katra_write_string(struct katra_session *session, const char *text, u64 key)
{
	u64 *sent = &this_cpu_ptr(session->cpus)->strings[hash_64(key, KATRA_CACHE_BITS)];
	u32 total, offset;

	if (*sent == key)
		return true;
	total = strnlen(text, KATRA_STRING_MAX);
	for (offset = 0; offset < total; offset += PIECE_MAX) {
		if (!write_piece(session, text, key, total, offset))
			return false;
	}
	*sent = key;
	return true;
}

/* @comm may be changing, and need not be terminated. */
static bool write_task(struct katra_session *session, enum katra_kind kind, u32 tid,
		       struct katra_task_payload *payload, const char *comm)
{
	strscpy_pad(payload->comm, comm, sizeof(payload->comm));
	return katra_write(session, KATRA_BODY_WORD(kind, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_TASK,
						    0, sizeof(*payload)), tid, payload);
}

static u32 kernel_flag(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD ? KATRA_TASK_KERNEL : 0;
}

static u32 signal_flag(const struct task_struct *task, enum katra_kind kind)
{
	if (kind != KATRA_KIND_TASK_EXIT)
		return 0;
	switch (task->exit_code & 0x7f) {
	case SIGSEGV:
	case SIGABRT:
	case SIGBUS:
	case SIGILL:
	case SIGFPE:
	case SIGTRAP:
		return KATRA_TASK_CRASHED;
	case 0:
		return 0;
	default:
		return KATRA_TASK_KILLED;
	}
}

void katra_write_task(struct katra_session *session, struct katra_task *entry, enum katra_kind kind,
		      const char *comm, u32 parent_tid)
{
	struct katra_task_payload payload = {
		.pid = entry->pid,
		.parent_tid = parent_tid,
		.flags = KATRA_TASK_TARGET | kernel_flag(entry->task) |
			 signal_flag(entry->task, kind) |
			 (READ_ONCE(entry->dropped) ? KATRA_TASK_DROPPED : 0),
	};

	WRITE_ONCE(entry->named, write_task(session, kind, entry->tid, &payload, comm));
}

static u32 tid_in(struct task_struct *task, struct pid_namespace *ns)
{
	return ns == &init_pid_ns ? task->pid : task_pid_nr_ns(task, ns);
}

static u32 pid_in(struct task_struct *task, struct pid_namespace *ns)
{
	return ns == &init_pid_ns ? task->tgid : task_tgid_nr_ns(task, ns);
}

u32 katra_visible_tid(struct katra_session *session, struct task_struct *task)
{
	if (!task->pid)
		return KATRA_TID_IDLE;
	if (!kernel_flag(task) &&
	    !katra_owner_may_name(&session->owner, rcu_dereference_sched(task->real_cred)))
		return KATRA_TID_OTHER;
	return tid_in(task, session->pid_ns) ?: KATRA_TID_OTHER;
}

u32 katra_bystander(struct katra_session *session, struct task_struct *task)
{
	u64 comm[TASK_COMM_LEN / sizeof(u64)], mark, *named;
	u32 tid = katra_visible_tid(session, task);

	if (tid == KATRA_TID_IDLE || tid == KATRA_TID_OTHER)
		return tid;

	memcpy(comm, task->comm, sizeof(comm));
	mark = (comm[0] * GOLDEN_RATIO_64 + comm[1]) * GOLDEN_RATIO_64 + tid;
	named = &this_cpu_ptr(session->cpus)->names[hash_32(tid, KATRA_CACHE_BITS)];
	if (unlikely(*named != mark)) {
		struct katra_task_payload payload = {
			.pid = pid_in(task, session->pid_ns),
			.flags = kernel_flag(task),
		};

		if (write_task(session, KATRA_KIND_TASK_NAME, tid, &payload, (char *)comm))
			*named = mark;
	}
	return tid;
}

struct katra_task *katra_follow(struct katra_session *session, struct task_struct *task,
				bool member)
{
	u32 tid = tid_in(task, session->pid_ns);
	struct katra_task *entry;

	/* The idle task, and those outside the recorder's pid namespace. */
	if (!tid)
		return NULL;
	entry = katra_targets_add(&session->targets, task, tid, pid_in(task, session->pid_ns),
				  member);
	if (!entry)
		atomic_inc(&session->untracked);
	return entry;
}

/* This meets the same task at each of its events, so it only sees to it that the count is not 0. */
struct katra_task *katra_follow_stranger(struct katra_session *session, struct task_struct *task)
{
	if (!katra_targets_full(&session->targets))
		return katra_follow(session, task, false);
	if (task->pid && !atomic_read(&session->untracked))
		atomic_inc(&session->untracked);
	return NULL;
}

/*
 * For a record that belongs to no CPU. Calls @write with interrupts off and waits for it, on
 * another CPU if this one came online too late to have a lane.
 */
void katra_call_with_lane(struct katra_session *session, smp_call_func_t write, void *data)
{
	const struct katra_lane_writer *lanes = session->kernel.lanes;
	int cpu = get_cpu(), other;

	for_each_online_cpu(other) {
		if (lanes[cpu].size)
			break;
		cpu = other;
	}
	smp_call_function_single(cpu, write, data, true);
	put_cpu();
}

struct mark {
	struct katra_session *session;
	struct task_struct *author;
	enum katra_kind kind;
};

static void write_mark(void *data)
{
	const struct mark *mark = data;
	const u32 word = KATRA_BODY_WORD(mark->kind, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_NONE, 0, 0);
	struct katra_task *entry = katra_targets_find(&mark->session->targets, mark->author);

	katra_write(mark->session, word, entry ? entry->tid : KATRA_TID_OTHER, "");
}

void katra_write_mark(struct katra_session *session, enum katra_kind kind)
{
	struct mark mark = { session, current, kind };

	katra_call_with_lane(session, write_mark, &mark);
}

struct unnamed {
	struct katra_session *session;
	struct katra_task *entry;
};

static void write_name(void *data)
{
	const struct unnamed *unnamed = data;
	struct katra_session *session = unnamed->session;
	struct katra_task *entry = unnamed->entry;

	/* The lock holds back the entry's removal, and so the task's freeing. */
	raw_spin_lock(&session->targets.lock);
	if (entry->task && !entry->exited && katra_permitted(session, entry))
		katra_write_task(session, entry, KATRA_KIND_TASK_NAME, entry->task->comm, 0);
	raw_spin_unlock(&session->targets.lock);
}

/* For those that came, or were renamed, while nothing was being recorded. */
void katra_name_targets(struct katra_session *session)
{
	struct katra_targets *targets = &session->targets;
	struct katra_task *entry;

	for (entry = targets->entries; entry < targets->entries + targets->capacity; entry++) {
		struct unnamed unnamed = { session, entry };

		if (READ_ONCE(entry->task) && !READ_ONCE(entry->named))
			katra_call_with_lane(session, write_name, &unnamed);
	}
}

static void write_span(struct katra_session *session, enum katra_span span, enum katra_phase phase,
		       const union katra_raw_view *view)
{
	static const u8 kinds[] = {
		[KATRA_SPAN_SYSCALL] = KATRA_KIND_SYSCALL,
		[KATRA_SPAN_RECLAIM] = KATRA_KIND_RECLAIM,
		[KATRA_SPAN_COMPACTION] = KATRA_KIND_COMPACTION,
		[KATRA_SPAN_FENCE] = KATRA_KIND_DMA_FENCE_WAIT,
	};
	struct katra_task *entry = katra_recorded(session, current);
	struct {
		u64 span;
		struct katra_raw_payload raw;
	} body;

	/* An end whose begin came before the recording would pair with nothing. */
	if (!entry || (phase == KATRA_PHASE_END && !(entry->open_spans & BIT(span))))
		return;
	entry->open_spans &= ~BIT(span);
	if (phase == KATRA_PHASE_BEGIN)
		entry->open_spans |= BIT(span);

	body.span = BIT_ULL(62) | (u64)span << 32 | entry->tid;
	body.raw = view->payload;
	katra_write(session, KATRA_BODY_WORD(kinds[span], phase, KATRA_PAYLOAD_RAW, KATRA_HAS_SPAN,
					     sizeof(body)), entry->tid, &body);
}

void katra_write_span(struct katra_session *session, enum katra_span span, enum katra_phase phase,
		      const union katra_raw_view *view)
{
	unsigned long flags;

	if (!READ_ONCE(session->recording) || !in_task())
		return;
	local_irq_save(flags);
	write_span(session, span, phase, view);
	local_irq_restore(flags);
}

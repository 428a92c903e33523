/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is a set of probes. Each session registers its own, with itself as their data, so they
 * exist only while it does. Probes never allocate or sleep.
 */
#ifndef _KATRA_PROBES_H
#define _KATRA_PROBES_H

#include <linux/tracepoint.h>

#include "session.h"

struct katra_probe {
	const char *tracepoint;
	void *function;
};

/*
 * Most tracepoints are not exported, and looking one up by name loses its type. This defines
 * @variable for tracepoint @name, and has the compiler check @func against the kernel's prototype.
 */
#define KATRA_PROBE(variable, name, func) __KATRA_PROBE(variable, name, func)
#define __KATRA_PROBE(variable, name, func) \
	static inline void __maybe_unused check_##variable(void) \
	{ \
		check_trace_callback_type_##name(func); \
	} \
	static const struct katra_probe variable = { #name, func }

#define KATRA_SOURCE_PROBES 4

struct katra_source {
	const char *name;
	u32 groups;	/* any of these turns it on */
	/* All or none are registered. A source without any is one that this kernel lacks. */
	const struct katra_probe *probes[KATRA_SOURCE_PROBES];
	/*
	 * Optional: an earlier source whose probes, if it runs, do the work of these. With static
	 * calls a tracepoint's only probe is called directly, so a second one costs more.
	 */
	const struct katra_source *served_by;
	/* Optional. Before its probes are registered; -ENOENT if the kernel lacks something. */
	int (*start)(struct katra_session *session);
	/* Optional. After a start that succeeded, once no probe is running any more. */
	void (*stop)(struct katra_session *session);
};

extern const struct katra_source katra_task_source, katra_name_source, katra_sched_source,
	katra_cpufreq_source, katra_fault_source, katra_block_source, katra_reclaim_source,
	katra_memcg_source, katra_compaction_source, katra_fence_source, katra_syscall_source,
	katra_uring_source, katra_stack_source, katra_dirty_source, katra_gpu_source;

struct tracepoint *katra_builtin_tracepoint(const char *name);
bool katra_tracepoint_skipped(const char *tracepoint);

/* The first is for a session that nobody else can reach yet; the others need its setup mutex. */
int katra_probes_follow_tasks(struct katra_session *session);
int katra_probes_start(struct katra_session *session, struct katra_start *report);
void katra_probes_stop(struct katra_session *session);

/* sources/fault.c */
int katra_faults_init(void);
void katra_faults_exit(void);

/* sources/block.c. With interrupts off: the span of the request that is waking a task, or 0. */
u64 katra_block_waker(struct katra_session *session);

/* sources/dirty.c. With interrupts off, for the thread @tid that has been throttled. */
void katra_write_dirty_writer(struct katra_session *session, u32 tid);

#endif /* _KATRA_PROBES_H */

// SPDX-License-Identifier: GPL-2.0
/* Finding tracepoints, and registering a session's sources on them. */
#include <linux/module.h>
#include <linux/string.h>

#include "probes.h"

static char skip_tracepoints[256];
module_param_string(skip_tracepoints, skip_tracepoints, sizeof(skip_tracepoints), 0644);
MODULE_PARM_DESC(skip_tracepoints, "Tracepoints that new sessions treat as missing, parted by commas");

/* The first two keep the table of targets right, and so run from a session's creation. */
#define NR_TASK_SOURCES 2

static const struct katra_source *const sources[] = {
	&katra_task_source,
	&katra_name_source,
	&katra_block_source,
	&katra_dirty_source,	/* like the block source, before the probes that use it */
	&katra_sched_source,
	&katra_cpufreq_source,
	&katra_fault_source,
	&katra_reclaim_source,
	&katra_memcg_source,
	&katra_compaction_source,
	&katra_fence_source,
	&katra_syscall_source,
	&katra_uring_source,
	&katra_stack_source,
	&katra_gpu_source,
};

struct search {
	const char *name;
	struct tracepoint *found;
};

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *katra_builtin_tracepoint(const char *name)
{
	struct search search = { name };

	for_each_kernel_tracepoint(match_name, &search);
	return search.found;
}

static struct tracepoint *tracepoint_of(const struct katra_probe *probe)
{
	return katra_builtin_tracepoint(probe->tracepoint);
}

bool katra_tracepoint_skipped(const char *tracepoint)
{
	char list[sizeof(skip_tracepoints)], *rest = list, *name;

	kernel_param_lock(THIS_MODULE);
	strscpy(list, skip_tracepoints, sizeof(list));
	kernel_param_unlock(THIS_MODULE);
	while ((name = strsep(&rest, ",\n"))) {
		if (!strcmp(name, tracepoint))
			return true;
	}
	return false;
}

static bool is_served(const struct katra_session *session, const struct katra_source *source)
{
	int i;

	for_each_set_bit(i, &session->sources, ARRAY_SIZE(sources)) {
		if (sources[i] == source->served_by)
			return true;
	}
	return false;
}

/* How many of the probes of @source are registered for @session. */
static int nr_probes(const struct katra_session *session, const struct katra_source *source)
{
	int count = 0;

	if (is_served(session, source))
		return 0;
	while (count < KATRA_SOURCE_PROBES && source->probes[count])
		count++;
	return count;
}

/* In reverse: a source lists first the probes that clean up after the others. */
static void unregister_probes(struct katra_session *session, const struct katra_source *source,
			      int count)
{
	while (count--)
		tracepoint_probe_unregister(tracepoint_of(source->probes[count]),
					    source->probes[count]->function, session);
}

static int register_probes(struct katra_session *session, const struct katra_source *source)
{
	int i;

	for (i = 0; i < nr_probes(session, source); i++) {
		struct tracepoint *tracepoint = tracepoint_of(source->probes[i]);
		int ret = -ENOENT;

		if (tracepoint && !katra_tracepoint_skipped(tracepoint->name))
			ret = tracepoint_probe_register(tracepoint, source->probes[i]->function,
							session);
		if (ret) {
			unregister_probes(session, source, i);
			tracepoint_synchronize_unregister();
			return ret;
		}
	}
	return 0;
}

static int start_source(struct katra_session *session, int index)
{
	const struct katra_source *source = sources[index];
	int ret;

	if (!source->start && !source->probes[0])
		return -ENOENT;
	ret = source->start ? source->start(session) : 0;
	if (ret)
		return ret;
	ret = register_probes(session, source);
	if (!ret)
		__set_bit(index, &session->sources);
	else if (source->stop)
		source->stop(session);
	return ret;
}

int katra_probes_follow_tasks(struct katra_session *session)
{
	int i, ret = 0;

	for (i = 0; !ret && i < NR_TASK_SOURCES; i++)
		ret = start_source(session, i);
	return ret == -ENOENT ? -EOPNOTSUPP : ret;
}

int katra_probes_start(struct katra_session *session, struct katra_start *report)
{
	u32 wanted = session->groups & ~(session->stacks ? 0 : KATRA_GROUP_STACK);
	size_t length = 0;
	int i;

	lockdep_assert_held(&session->setup);
	for (i = NR_TASK_SOURCES; i < ARRAY_SIZE(sources); i++) {
		u32 groups = sources[i]->groups & wanted;
		int ret = groups ? start_source(session, i) : 0;

		if (ret && ret != -ENOENT)
			return ret;
		if (ret) {
			report->missing |= groups;
			length += scnprintf(report->sources + length,
					    sizeof(report->sources) - length,
					    length ? " %s" : "%s", sources[i]->name);
		}
	}
	return 0;
}

void katra_probes_stop(struct katra_session *session)
{
	int i;

	lockdep_assert_held(&session->setup);
	if (!session->sources)
		return;
	for (i = ARRAY_SIZE(sources); i--;) {
		if (test_bit(i, &session->sources))
			unregister_probes(session, sources[i], nr_probes(session, sources[i]));
	}
	tracepoint_synchronize_unregister();
	for_each_set_bit(i, &session->sources, ARRAY_SIZE(sources)) {
		if (sources[i]->stop)
			sources[i]->stop(session);
	}
	session->sources = 0;
}

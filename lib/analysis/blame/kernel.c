// SPDX-License-Identifier: MIT
#include "analysis/blame/kernel.h"

#include "analysis/code/finding.h"

/* The recorder looks at the cgroup within 50 ms of a long frame, unless it is held up itself. */
#define LOOKED_WITHIN_NS (250 * NS_PER_MS)

/* A thread that only got the lock before this one passes it on within a few intervals. */
#define HANDOVERS_MAX 8
#define HANDOVER_INTERVALS 4

const struct note *find_throttling(const struct timeline *timeline, const struct route *route,
				   uint64_t growth_ns)
{
	uint64_t ns = 0;

	for_each_note(&timeline->notes, note, NOTE_THROTTLED, route->start,
		      add_capped(route->end, LOOKED_WITHIN_NS)) {
		ns = add_capped(ns, note->value);
		if (mostly(ns, growth_ns))
			return note;
		if (note->time >= route->end)
			break;
	}
	return NULL;
}

void say_quota(struct sentence *sentence, const struct evidence *evidence)
{
	const char *cgroup = text_of(sentence, evidence->throttled->key);

	say(sentence, "got no CPU, because its cgroup%s%s had used up its CPU quota",
	    cgroup ? " " : "", cgroup ?: "");
	if (cgroup)
		blame(sentence, cgroup);
}

/* " in write of save.dat" */
static void say_file_call(struct sentence *sentence, const struct interval *wait)
{
	const char *file = text_of(sentence, wait->owner.role == ROLE_FILE ? wait->owner.key :
					     wait->fault_start		   ? wait->fault_file :
									     wait->peer);

	say_call(sentence, wait);
	if (!file)
		return;
	say(sentence, " %s %s", wait->call.role || syscalls[wait->wait.syscall].name ? "of" : "on",
	    file);
	blame(sentence, file);
}

const struct note *find_dirty_writer(const struct timeline *timeline,
				     const struct evidence *evidence)
{
	const struct interval *wait = evidence_blamed(evidence);

	for_each_note(&timeline->notes, note, NOTE_DIRTY_WRITER, wait->end - 1,
		      MAX(evidence->frame->route.end, wait->end))
		if (note->tid == wait->tid)
			return note;
	return NULL;
}

void say_dirty_pages(struct sentence *sentence, const struct evidence *evidence)
{
	const struct note *writer = find_dirty_writer(sentence->timeline, evidence);
	const struct interval *wait = evidence_blamed(evidence);

	say(sentence, "was throttled");
	say_file_call(sentence, wait);
	say_origin(sentence, sentence->finding);
	say(sentence, ", because too many dirty pages were waiting for the disk");
	if (!writer)
		return;
	if (link_of(sentence, writer->value).pid == wait->pid) {
		say(sentence, "; the game had written most of them itself");
		return;
	}
	blame(sentence, text_of(sentence, writer->key) ?: "another user's task");
	say(sentence, "; %s had written most of them", sentence->culprit);
}

void say_journal(struct sentence *sentence, const struct evidence *evidence)
{
	say(sentence, "waited for the file system's journal");
	say_file_call(sentence, evidence_blamed(evidence));
}

void say_rcu(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *wait = evidence_blamed(evidence);

	say(sentence, "waited for an RCU grace period of the kernel");
	if (syscalls[wait->wait.syscall].name)
		blame(sentence, syscalls[wait->wait.syscall].name);
	say_file_call(sentence, wait);
}

static const struct interval *own_wait_for_lock(const struct timeline *timeline,
						const struct interval *at, uint64_t since)
{
	for (int i = 0; at && at->end > since && i < HANDOVER_INTERVALS; i++) {
		if (known_sites[at->wait.known_site].cause == CAUSE_MMAP_LOCK)
			return at;
		at = timeline_interval(timeline, at->prev);
	}
	return NULL;
}

void say_mmap_lock(struct sentence *sentence, const struct evidence *evidence)
{
	const struct timeline *timeline = sentence->timeline;
	const struct interval *wait = evidence_blamed(evidence), *last = wait, *holder, *earlier;
	const struct sample *sample;

	say(sentence, "waited");
	say_call(sentence, wait);
	say_origin(sentence, sentence->finding);
	say(sentence, ", for the lock on the process's memory map (mmap_lock)");
	holder = timeline_interval(timeline, wait->waker.interval);
	for (int i = 0;
	     i < HANDOVERS_MAX && (earlier = own_wait_for_lock(timeline, holder, wait->start));
	     i++) {
		last = earlier;
		holder = timeline_interval(timeline, last->waker.interval);
	}
	if (last->waker.kind != WAKER_TASK)
		return;
	blame(sentence, task_name(sentence, last->waker.tid).text);
	say(sentence, ", which %s held", sentence->culprit);
	sample = samples_last(&timeline->samples, last->waker.tid, last->start, last->end);
	if (holder && holder->call.role)
		say(sentence, " in %.*s", NAME_BYTES_MAX,
		    scope_name(timeline->dictionary, &holder->call));
	else if (sample && syscall_name(timeline->dictionary, sample->syscall))
		say(sentence, " in %s", syscall_name(timeline->dictionary, sample->syscall));
}

void say_split_lock(struct sentence *sentence, const struct evidence *evidence)
{
	say(sentence,
	    "was made to wait by the kernel, as a penalty for an atomic operation across two cache lines (a split lock)");
}

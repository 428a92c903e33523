// SPDX-License-Identifier: MIT
#include "analysis/blame/storage.h"

#include <inttypes.h>
#include <string.h>

static void say_disk(struct sentence *sentence, const struct share *share, const char *words)
{
	if (text_of(sentence, share->disk))
		say(sentence, ", %s%s %s", share->completed_ns ? "" : "probably ", words,
		    text_of(sentence, share->disk));
}

void say_fault(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct share *share = &evidence->shares[0];
	const char *file = text_of(sentence, interval->fault_file);

	if (file)
		blame(sentence, file);
	else if (interval->fault_on_swap)
		blame(sentence, "swapped-out memory");
	say(sentence, "faulted");
	if (share->count > 1)
		say(sentence, " %" PRIu64 " times", share->count);
	say(sentence, " on %s", sentence->culprit[0] ? sentence->culprit : "an unknown mapping");
	say_disk(sentence, share, "read from");
}

bool woken_by_program(const struct timeline *timeline, const struct interval *wait)
{
	const struct ktr_thread *waker = dictionary_thread(timeline->dictionary, wait->waker.tid);

	return wait->waker.kind == WAKER_TASK &&
	       (wait->waker.tid == KATRA_TID_OTHER ||
		(waker && waker->pid != wait->pid && !(waker->flags & KATRA_TASK_KERNEL)));
}

bool is_kernels_file(const char *path)
{
	return !strncmp(path, "/proc/", strlen("/proc/")) ||
	       !strncmp(path, "/sys/", strlen("/sys/"));
}

const char *file_of(const struct timeline *timeline, const struct interval *interval)
{
	bool has_file = interval->owner.role == ROLE_FILE || interval->owner.role == ROLE_SEARCH;

	return text_in(timeline, has_file ? interval->owner.key : interval->peer);
}

static bool reads_cache(const struct interval *interval, const char *file)
{
	return interval->owner.kind == KATRA_KIND_FILE_READ && file && !is_kernels_file(file) &&
	       strncmp(file, "/dev/", strlen("/dev/")) != 0;
}

void say_file(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct share *share = &evidence->shares[0];
	const char *file = file_of(sentence->timeline, interval);

	say(sentence, "%s %s", mostly(share->idle_ns, share->ns) ? "waited for" : "was held up by",
	    file ?: "an unnamed file");
	say_call(sentence, interval);
	if (file)
		blame(sentence, file);
	if (interval->thread.watched && !mostly(share->idle_ns, share->ns) && !share->disk)
		say(sentence, ", %swith no disk involved",
		    reads_cache(interval, file) ? "from the page cache and " : "");
	say_disk(sentence, share, "on");
	if (!share->disk && woken_by_program(sentence->timeline, interval))
		say(sentence, ", until %s woke it", task_name(sentence, interval->waker.tid).text);
}

uint32_t doubt_disk(const struct evidence *evidence)
{
	const struct share *share = &evidence->shares[0];

	return doubt_if(mostly(share->idle_ns, share->ns) &&
				share->completed_ns < share->idle_ns / 2,
			DOUBT_NO_COMPLETION);
}

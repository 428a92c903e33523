// SPDX-License-Identifier: MIT
#include "analysis/blame/bursts.h"

#include "analysis/code/finding.h"
#include "analysis/code/names.h"

/* The child of a fork takes as long again to throw its copy away, which looks like its own time. */
#define FORK_MATTERS(all_ns) ((all_ns) / 10)

void say_search(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct route *route = &evidence->frame->route;
	const char *folder = text_of(sentence, interval->owner.key), *name = NULL;
	uint64_t scans = 0, misses = 0;

	for_each_note(&sentence->timeline->notes, note, NOTE_SEARCH, route->start, route->end)
	{
		if (note->tid != interval->tid || note->key != interval->owner.key)
			continue;
		scans += note->scans;
		misses += note->value;
		name = text_of(sentence, note->sample) ?: name;
	}
	say(sentence, "%s %s%s", scans || !misses ? "scanned" : "searched",
	    folder ? "the folder " : "a folder", folder ?: "");
	if (folder)
		blame(sentence, folder);
	if (scans > 1)
		say(sentence, " %s times", format_count(scans).text);
	if (misses)
		say(sentence, ", %s %s failed look-up%s", scans ? "after" : "with",
		    format_count(misses).text, misses > 1 ? "s" : "");
	if (misses && name)
		say(sentence, " %s %s", misses > 1 ? "such as" : "of", name);
	if (interval->owner.kind == KATRA_KIND_PATH_TRANSLATION)
		say(sentence, ", as Wine does for a name that is missing or differs in case");
}

static bool forks(const struct share *share)
{
	const struct interval *interval = step_blamed(&share->longest);

	return interval && interval->owner.role == ROLE_SUBPROCESS &&
	       interval->owner.variant == KATRA_CALLS_FORK;
}

const struct share *find_fork(const struct evidence *evidence)
{
	uint64_t all_ns = 0;

	for (size_t i = 0; i < evidence->count; i++)
		all_ns += evidence->shares[i].ns;
	for (size_t i = 0; i < evidence->count; i++)
		if (forks(&evidence->shares[i]) && evidence->shares[i].ns > FORK_MATTERS(all_ns))
			return &evidence->shares[i];
	return NULL;
}

static void say_command(struct sentence *sentence, const struct interval *interval)
{
	const char *command = interval->owner.role == ROLE_SUBPROCESS ?
				      text_of(sentence, interval->owner.key) :
				      NULL;
	struct link child = link_of(sentence, interval->waker.tid);

	if (!command && interval->waker.kind == WAKER_CHILD)
		command = child.name;
	if (!command) {
		say(sentence, "waited for a child process");
		return;
	}
	say(sentence, "waited for the command \"%s\"", command);
	blame(sentence, command);
}

void say_subprocess(struct sentence *sentence, const struct evidence *evidence)
{
	const struct share *fork = find_fork(evidence), *command = NULL;
	const char *size = fork ? text_of(sentence, step_blamed(&fork->longest)->owner.key) : NULL;

	for (size_t i = evidence->count; i--;)
		if (&evidence->shares[i] != fork && step_blamed(&evidence->shares[i].longest) &&
		    !forks(&evidence->shares[i]))
			command = &evidence->shares[i];
	if (fork || !command)
		say(sentence, "forked its process%s%s%s", size ? " of " : "", size ?: "",
		    command ? ", and " : "");
	if (command)
		say_command(sentence, step_blamed(&command->longest));
	if (fork || !command)
		snprintf(sentence->culprit, sizeof(sentence->culprit), "fork%s%.32s",
			 size ? " of " : "", size ?: "");
}

const char *find_library(const struct timeline *timeline, const struct evidence *evidence)
{
	const struct path_step *step = &evidence->shares[0].longest;
	const struct route *route = &evidence->frame->route;
	const struct note *longest = NULL, *last = NULL;
	uint64_t most = 0;

	/* A load has no event for its end, so take the one after which the thread loaded nothing
	 * for longest. */
	for_each_note(&timeline->notes, note, NOTE_LIBRARY, route->start - 1, step->end)
	{
		if (note->tid != step_blamed_tid(step))
			continue;
		if (last && note->time - last->time > most) {
			most = note->time - last->time;
			longest = last;
		}
		last = note;
	}
	if (last && step->end - last->time >= most)
		longest = last;
	return longest ? text_in(timeline, longest->key) : NULL;
}

/* Code inside the loader is the library's own, and code outside it asked for the library. */
static void say_load_code(struct sentence *sentence, const struct suspect *suspect)
{
	const struct ktr_stack *stack = suspect->stack;
	size_t caller = stack->count;

	while (caller && kind_of_frame(&stack->frames[caller - 1]) != CODE_LOADER)
		caller--;
	if (suspect->lead < caller && kind_of_frame(&stack->frames[suspect->lead]) == CODE_GAME) {
		say(sentence, ", whose start-up ran ");
		say_code(sentence, stack, suspect->lead);
	}
	while (caller < stack->count && kind_of_frame(&stack->frames[caller]) != CODE_GAME)
		caller++;
	if (caller < stack->count) {
		say(sentence, "; the load came from ");
		say_code(sentence, stack, caller);
	}
}

void say_library_load(struct sentence *sentence, const struct evidence *evidence)
{
	const char *library = find_library(sentence->timeline, evidence);
	const struct suspect *suspect = &sentence->finding->suspect;

	say(sentence, "loaded %s%s", library ? "the library " : "a library", library ?: "");
	blame(sentence, library ?: "a library");
	if (evidence->cause == CAUSE_PAGE_FAULT || evidence->cause == CAUSE_FILE_IO)
		say(sentence, " from the disk");
	if (suspect->stack)
		say_load_code(sentence, suspect);
}

// SPDX-License-Identifier: MIT
#include "analysis/blame/bursts.h"

#include <string.h>

#include "analysis/code/finding.h"
#include "analysis/code/names.h"

/* The child of a fork takes as long again to throw its copy away, which looks like its own time. */
#define FORK_MATTERS(all_ns) ((all_ns) / 10)

static size_t common_folder(const char *a, size_t length, const char *b)
{
	size_t same = 0;

	while (same < length && a[same] == b[same])
		same++;
	if (same == length && (!b[same] || b[same] == '/'))
		return same;
	while (same && a[--same] != '/')
		;
	return same;
}

/* Sums the culprit's searches of the folder @key, or of any with 0. */
static struct search sum_searches(const struct timeline *timeline, const struct evidence *evidence,
				  uint64_t key)
{
	const struct interval *interval = evidence_blamed(evidence);
	const struct route *route = &evidence->frame->route;
	struct search sum = { .folder = text_in(timeline, interval->owner.key) ?: "" };

	sum.length = strlen(sum.folder);
	for_each_note(&timeline->notes, note, NOTE_SEARCH, route->start, route->end) {
		if (note->tid != interval->tid || (key && note->key != key))
			continue;
		sum.slices++;
		sum.scans += note->scans;
		sum.misses += note->value;
		sum.name = text_in(timeline, note->sample) ?: sum.name;
		sum.length =
			common_folder(sum.folder, sum.length, text_in(timeline, note->key) ?: "");
	}
	return sum;
}

struct search find_search(const struct timeline *timeline, const struct evidence *evidence)
{
	struct search all = sum_searches(timeline, evidence, 0);
	struct search one = sum_searches(timeline, evidence, evidence_blamed(evidence)->owner.key);

	all.tree = all.slices && !mostly(one.slices, all.slices);
	return all.tree ? all : one;
}

void say_search(struct sentence *sentence, const struct evidence *evidence)
{
	const struct interval *interval = evidence_blamed(evidence);
	struct search search = find_search(sentence->timeline, evidence);
	uint64_t scans = search.scans, misses = search.misses;
	const char *name = search.name;

	say(sentence, "%s ", scans || !misses ? "scanned" : "searched");
	if (search.length) {
		snprintf(sentence->culprit, sizeof(sentence->culprit), "%.*s", (int)search.length,
			 search.folder);
		say(sentence, "%s %s", search.tree ? "folders below" : "the folder",
		    sentence->culprit);
	} else {
		say(sentence, "%s", search.tree ? "folders" : "a folder");
	}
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
	size_t commands = 0;
	const char *size = fork ? text_of(sentence, step_blamed(&fork->longest)->owner.key) : NULL;

	for (size_t i = evidence->count; i--;) {
		if (step_blamed(&evidence->shares[i].longest) && !forks(&evidence->shares[i])) {
			command = &evidence->shares[i];
			commands++;
		}
	}
	if (fork || !command)
		say(sentence, "forked its process%s%s%s", size ? " of " : "", size ?: "",
		    command ? ", and " : "");
	if (command)
		say_command(sentence, step_blamed(&command->longest));
	if (command && command->count > 2)
		say(sentence, ", in %s waits", format_count(command->count).text);
	if (commands > 1)
		say(sentence, ", and for %zu more", commands - 1);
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
	for_each_note(&timeline->notes, note, NOTE_LIBRARY, route->start - 1, step->end) {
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

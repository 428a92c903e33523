// SPDX-License-Identifier: MIT
#include "analysis/blame/sentence.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "analysis/code/known.h"

/* In the place of a name that such a thread only inherited from the game's. */
#define DRIVER_THREAD "driver thread"

/* A thread that matters to a hitch has a stack among this many recent ones. */
#define RECENT_SAMPLES 8192

void say(struct sentence *sentence, const char *format, ...)
{
	size_t room = sizeof(sentence->text) - sentence->length;
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(sentence->text + sentence->length, room, format, args);
	va_end(args);
	sentence->length += MIN((size_t)MAX(length, 0), room - 1);
}

void blame(struct sentence *sentence, const char *culprit)
{
	snprintf(sentence->culprit, sizeof(sentence->culprit), "%s", culprit);
}

/* A long text keeps its end, which in a path is the file's name. */
const char *text_in(const struct timeline *timeline, uint64_t key)
{
	const char *text = key ? dictionary_text(timeline->dictionary, key) : NULL;

	return text ? text + excess(strlen(text), TEXT_MAX - 1) : NULL;
}

static bool has_namesake_in_game(const struct timeline *timeline, const struct ktr_thread *thread)
{
	map_for_each(&timeline->threads, slot) {
		const struct interval *now = &((const struct thread *)slot->value)->now;
		const struct ktr_thread *other = dictionary_thread(timeline->dictionary, now->tid);

		if (other && other != thread && other->pid == thread->pid &&
		    (now->thread.own_calls || other->tid == other->pid) &&
		    !strncmp(other->name, thread->name, KATRA_COMM_SIZE))
			return true;
	}
	return false;
}

/* A thread has its creator's name until it takes one, and many of a driver's never do. */
static bool passes_for_the_games(const struct timeline *timeline, const struct ktr_thread *thread)
{
	const struct samples *samples = &timeline->samples;
	uint64_t first = MAX(samples_first(samples), excess(samples->next, RECENT_SAMPLES));

	for (uint64_t i = samples->next; i > first && thread->tid != thread->pid; i--) {
		const struct sample *sample = sample_at(samples, i - 1);
		const struct ktr_stack *stack =
			sample->tid == thread->tid ?
				dictionary_stack(timeline->dictionary, sample->key) :
				NULL;

		if (stack && stack->whole)
			return is_drivers_stack(stack) && has_namesake_in_game(timeline, thread);
	}
	return false;
}

struct link link_of(const struct sentence *sentence, uint32_t tid)
{
	const struct ktr_thread *thread = dictionary_thread(sentence->timeline->dictionary, tid);
	struct link link = { .tid = tid, .name = "thread" };

	if (thread)
		link.pid = thread->pid;
	if (thread && passes_for_the_games(sentence->timeline, thread))
		strcpy(link.name, DRIVER_THREAD);
	else if (thread && thread->name[0])
		memcpy(link.name, thread->name, sizeof(link.name) - 1);
	return link;
}

struct short_text task_name(const struct sentence *sentence, uint32_t tid)
{
	struct short_text name = { "another user's task" };

	if (tid != KATRA_TID_OTHER)
		snprintf(name.text, sizeof(name.text), "%s (%" PRIu32 ")",
			 link_of(sentence, tid).name, tid);
	return name;
}

struct short_text helper_name(const struct sentence *sentence, uint32_t tid)
{
	const struct ktr_thread *thread = dictionary_thread(sentence->timeline->dictionary, tid);
	struct short_text name = task_name(sentence, tid);

	if (thread && tid != thread->pid && has_namesake_in_game(sentence->timeline, thread))
		snprintf(name.text, sizeof(name.text), DRIVER_THREAD " (%" PRIu32 ")", tid);
	return name;
}

void say_call(struct sentence *sentence, const struct interval *interval)
{
	static const char *const loops[] = {
		[SPIN_PAUSE] = "a spin loop",
		[SPIN_YIELD] = "a loop of yields",
		[SPIN_POLL] = "a loop of short sleeps",
	};
	const char *syscall = syscalls[interval->wait.syscall].name;

	if (interval->wait.inferred)
		say(sentence, " in %s", loops[interval->wait.spin]);
	else if (interval->call.kind == KATRA_KIND_SYNC_WAIT && interval->state == THREAD_RUNNING)
		say(sentence, " while it began or ended a wait");
	else if (interval->call.role)
		say(sentence, " %s %.*s", scope_words(&interval->call).place, TEXT_MAX,
		    scope_name(sentence->timeline->dictionary, &interval->call));
	else if (interval->state != THREAD_RUNNING && syscall)
		say(sentence, " in %s", syscall);
}

void say_owner(struct sentence *sentence, const struct interval *interval)
{
	if (!interval->owner.role) {
		say_call(sentence, interval);
		return;
	}
	blame(sentence, scope_name(sentence->timeline->dictionary, &interval->owner));
	say(sentence, " in %s", sentence->culprit);
}

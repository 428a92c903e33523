// SPDX-License-Identifier: MIT
#include "analysis/blame/sentence.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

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
const char *text_of(const struct sentence *sentence, uint64_t key)
{
	const char *text = key ? dictionary_text(sentence->timeline->dictionary, key) : NULL;

	return text ? text + excess(strlen(text), TEXT_MAX - 1) : NULL;
}

struct link link_of(const struct sentence *sentence, uint32_t tid)
{
	const struct ktr_thread *thread = dictionary_thread(sentence->timeline->dictionary, tid);
	struct link link = { .tid = tid, .name = "thread" };

	if (thread)
		link.pid = thread->pid;
	if (thread && thread->name[0])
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

void say_call(struct sentence *sentence, const struct interval *interval)
{
	const char *syscall = syscalls[interval->wait.syscall].name;

	if (interval->call.role)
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

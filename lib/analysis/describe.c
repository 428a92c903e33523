// SPDX-License-Identifier: MIT
/* Puts a wait chain into words. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analysis/explain.h"
#include "util/text.h"

#define TEXT_MAX 400

struct sentence {
	const struct timeline *timeline;
	size_t length;
	char text[4 * TEXT_MAX];
	char culprit[TEXT_MAX];
};

static PRINTF_LIKE(2, 3) void say(struct sentence *sentence, const char *format, ...)
{
	size_t room = sizeof(sentence->text) - sentence->length;
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(sentence->text + sentence->length, room, format, args);
	va_end(args);
	sentence->length += MIN((size_t)MAX(length, 0), room - 1);
}

static void blame(struct sentence *sentence, const char *culprit)
{
	snprintf(sentence->culprit, sizeof(sentence->culprit), "%s", culprit);
}

/* A long text keeps its end, which in a path is the file's name. */
static const char *text_of(const struct sentence *sentence, uint64_t key)
{
	const char *text = key ? ktr_string(sentence->timeline->reader, key) : NULL;

	return text ? text + excess(strlen(text), TEXT_MAX - 1) : NULL;
}

static struct link link_of(const struct timeline *timeline, uint32_t tid)
{
	const struct ktr_thread *thread = ktr_thread(timeline->reader, tid);
	struct link link = { .tid = tid, .name = "thread" };

	if (thread)
		link.pid = thread->pid;
	if (thread && thread->name[0])
		memcpy(link.name, thread->name, sizeof(link.name) - 1);
	return link;
}

static struct short_text task_name(const struct timeline *timeline, uint32_t tid)
{
	struct short_text name = { "another user's task" };

	if (tid != KATRA_TID_OTHER)
		snprintf(name.text, sizeof(name.text), "%s (%" PRIu32 ")",
			 link_of(timeline, tid).name, tid);
	return name;
}

/* " on a mutex", " in read" or nothing. */
static void say_call(struct sentence *sentence, const struct stint *stint)
{
	const char *name = stint->call.role ? scope_name(sentence->timeline, &stint->call) : NULL;

	if (stint->call.kind == KATRA_KIND_SYNC_WAIT && name)
		say(sentence, " on %s %s", name[0] == 'e' ? "an" : "a", name);
	else if (stint->call.kind == KATRA_KIND_SERVER_CALL && name)
		say(sentence, " in the request %.*s", TEXT_MAX, name);
	else if (name)
		say(sentence, " in %.*s", TEXT_MAX, name);
	else if (stint->state != THREAD_RUNNING && syscalls[stint->syscall].name)
		say(sentence, " in %s", syscalls[stint->syscall].name);
}

static void say_owner(struct sentence *sentence, const struct stint *stint)
{
	if (!stint->owner.role) {
		say_call(sentence, stint);
		return;
	}
	blame(sentence, scope_name(sentence->timeline, &stint->owner));
	say(sentence, " in %s", sentence->culprit);
}

static void say_site(struct sentence *sentence, const struct stint *stint)
{
	if (text_of(sentence, stint->site))
		say(sentence, ", at the kernel's %s", text_of(sentence, stint->site));
}

static void say_disk(struct sentence *sentence, const struct share *share, const char *words)
{
	if (text_of(sentence, share->disk))
		say(sentence, ", %s%s %s", share->completed_ns ? "" : "probably ", words,
		    text_of(sentence, share->disk));
}

static void say_others(struct sentence *sentence, const struct evidence *evidence, const char *what)
{
	size_t others = 0;

	for (size_t i = 1; i < evidence->count; i++)
		others += evidence->shares[i].key &&
			  evidence->shares[i].ns > evidence->shares[0].ns / 10;
	if (others)
		say(sentence, " and %zu%s other %s%s", others,
		    others == SHARES_MAX - 1 ? " or more" : "", what, others > 1 ? "s" : "");
}

/* OpenGL numbers its shaders and programs alike, so the call tells which this is. */
static void say_gl_compile(struct sentence *sentence, const struct stint *stint,
			   const struct evidence *evidence)
{
	const char *call = scope_name(sentence->timeline, &stint->owner);
	bool links = strstr(call, "Program") || strstr(call, "Link");

	say(sentence, "%s", links ? "linked" : "compiled");
	if (stint->owner.value)
		say(sentence, " %s %" PRIu64, links ? "shader program" : "shader",
		    (uint64_t)stint->owner.value);
	else
		say(sentence, " a %s", links ? "shader program" : "shader");
	say_others(sentence, evidence, "shader");
	say_owner(sentence, stint);
}

static void say_compile(struct sentence *sentence, const struct stint *stint,
			const struct evidence *evidence)
{
	const char *name = timeline_pipeline_name(sentence->timeline, stint);
	char *pipeline = name ? xasprintf("pipeline \"%.*s\"", TEXT_MAX / 2, name) :
				xasprintf("pipeline %016" PRIx64, stint->owner.key);
	bool known = name || stint->owner.key;

	say(sentence, "compiled %s", known ? pipeline : "a pipeline");
	say_others(sentence, evidence, "pipeline");
	say_owner(sentence, stint);
	if (known)
		blame(sentence, pipeline);
	free(pipeline);
}

static void say_fault(struct sentence *sentence, const struct stint *stint,
		      const struct evidence *evidence)
{
	const struct share *share = &evidence->shares[0];
	const char *file = text_of(sentence, stint->fault_file);

	if (file)
		blame(sentence, file);
	else if (stint->flags & FAULT_SWAP)
		blame(sentence, "swapped-out memory");
	say(sentence, "faulted");
	if (share->count > 1)
		say(sentence, " %" PRIu64 " times", share->count);
	say(sentence, " on %s", sentence->culprit[0] ? sentence->culprit : "an unknown mapping");
	say_others(sentence, evidence, "file");
	say_disk(sentence, share, "read from");
}

static void say_file(struct sentence *sentence, const struct stint *stint,
		     const struct evidence *evidence)
{
	const struct share *share = &evidence->shares[0];
	const char *file =
		stint->owner.role == ROLE_FILE ? text_of(sentence, stint->owner.key) : NULL;

	say(sentence, "%s %s", share->idle_ns > share->ns / 2 ? "waited for" : "was held up by",
	    file ?: "an unnamed file");
	say_others(sentence, evidence, "file");
	say_call(sentence, stint);
	if (file)
		blame(sentence, file);
	say_disk(sentence, share, "on");
}

static void say_rivals(struct sentence *sentence, const struct evidence *evidence)
{
	const struct share *shares = evidence->shares;

	if (!shares[0].key) {
		say(sentence, "was ready to run but got no CPU, as under a CPU quota");
		return;
	}
	blame(sentence, task_name(sentence->timeline, shares[0].key).text);
	say(sentence, "was kept off the CPU by %s", sentence->culprit);
	for (size_t i = 1; i < MIN(evidence->count, 3); i++)
		if (shares[i].key && shares[i].ns >= shares[0].ns / 3)
			say(sentence, " and %s", task_name(sentence->timeline, shares[i].key).text);
}

static void say_server(struct sentence *sentence, const struct step *step)
{
	static const char *const states[] = { "was busy", "was busy", "was kept off the CPU",
					      "was blocked" };
	const struct stint *stint = step->chain[step->blamed];

	if (stint->flags & IS_SERVER) {
		say(sentence, "%s",
		    stint->flags & WAIT_STOPPED ? "was stopped" : states[stint->state]);
		stint = step->blamed ? step->chain[step->blamed - 1] : stint;
	} else if (stint->flags & WOKEN_BY_SERVER) {
		say(sentence, "waited for %s",
		    task_name(sentence->timeline, stint->waker_tid).text);
	} else {
		say(sentence, "waited for wineserver");
	}
	blame(sentence, "wineserver");
	if (stint->owner.role == ROLE_SERVER && text_of(sentence, stint->owner.key)) {
		blame(sentence, text_of(sentence, stint->owner.key));
		say(sentence, " during the request %s", sentence->culprit);
	}
}

static void say_waker(struct sentence *sentence, const struct stint *stint, const char *verb)
{
	if (!(stint->flags & WOKEN_BY_TASK))
		return;
	blame(sentence, task_name(sentence->timeline, stint->waker_tid).text);
	say(sentence, " until %s %s it", sentence->culprit, verb);
}

static void say_work(struct sentence *sentence, const struct stint *stint, const char *verb)
{
	say(sentence, "%s", verb);
	if (stint->call.role && stint->call.kind != KATRA_KIND_SYNC_WAIT)
		blame(sentence, scope_name(sentence->timeline, &stint->call));
	else if (text_of(sentence, stint->zone))
		blame(sentence, text_of(sentence, stint->zone));
	say_call(sentence, stint);
}

static void say_wait(struct sentence *sentence, const struct share *share, enum cause cause)
{
	const struct stint *stint = share->longest.chain[share->longest.blamed];
	const struct stint *end = share->longest.chain[share->longest.depth];

	if (cause == CAUSE_SLEEP) {
		say(sentence, "%s", timed_out(end) || timed_out(stint) ? "timed out" : "slept");
		if (share->count > 1)
			say(sentence, " %" PRIu64 " times", share->count);
		say_call(sentence, stint);
	} else if (cause == CAUSE_BLOCKED) {
		say(sentence, "was blocked");
		say_call(sentence, stint);
		say_waker(sentence, stint, "woke");
		say_site(sentence, stint);
	} else {
		say(sentence, "waited for the %s", cause == CAUSE_PACING ? "display" : "GPU");
		say_owner(sentence, stint);
		if (end != stint)
			say(sentence, ", served by %s",
			    task_name(sentence->timeline, end->tid).text);
		else if (cause == CAUSE_PACING)
			say_waker(sentence, stint, "woke");
	}
}

static void say_cause(struct sentence *sentence, const struct evidence *evidence, enum cause cause)
{
	const struct share *share = &evidence->shares[0];
	const struct stint *stint = share->longest.chain[share->longest.blamed];
	uint64_t bytes = is_opengl(&stint->owner) ? stint->owner.value : stint->owner.key;

	switch (cause) {
	case CAUSE_PIPELINE_COMPILE:
		if (is_opengl(&stint->owner))
			say_gl_compile(sentence, stint, evidence);
		else
			say_compile(sentence, stint, evidence);
		break;
	case CAUSE_GPU_ALLOC:
		say(sentence, "was held up");
		say_owner(sentence, stint);
		if (bytes && stint->owner.kind != KATRA_KIND_D3D12)
			say(sentence, " of %s", format_bytes(bytes).text);
		break;
	case CAUSE_CPU_WORK:
		say_work(sentence, stint, "ran on the CPU");
		break;
	case CAUSE_PREEMPTED:
		say_rivals(sentence, evidence);
		break;
	case CAUSE_PAGE_FAULT:
		say_fault(sentence, stint, evidence);
		break;
	case CAUSE_FILE_IO:
		say_file(sentence, stint, evidence);
		break;
	case CAUSE_RECLAIM:
		say(sentence, "had to %s memory before it could allocate",
		    stint->owner.kind == KATRA_KIND_COMPACTION ? "compact" : "reclaim");
		break;
	case CAUSE_WINESERVER:
		say_server(sentence, &share->longest);
		break;
	case CAUSE_STOPPED:
		say(sentence, "was %s", stint->flags & WAIT_STOPPED ? "stopped" : "frozen");
		say_waker(sentence, stint, "resumed");
		break;
	case CAUSE_UNKNOWN:
		say_work(sentence, stint, "ran or waited");
		break;
	default:
		say_wait(sentence, share, cause);
	}
	if (text_of(sentence, stint->zone))
		say(sentence, ", in zone \"%s\"", text_of(sentence, stint->zone));
}

static struct link *add_link(struct sentence *sentence, uint32_t tid, struct hitch *hitch)
{
	struct link *link = vector_add(&hitch->chain);

	*link = link_of(sentence->timeline, tid);
	link->text = xstrndup(sentence->text, sentence->length);
	sentence->length = 0;
	return link;
}

static void conclude(struct sentence *sentence, uint32_t tid, struct hitch *hitch)
{
	const struct link *link = add_link(sentence, tid, hitch);

	hitch->detail = xasprintf("%s %s", task_name(sentence->timeline, tid).text, link->text);
	hitch->culprit = xstrdup(sentence->culprit[0] ? sentence->culprit : link->name);
}

void describe(const struct timeline *timeline, const struct evidence *evidence, struct hitch *hitch)
{
	const struct step *step = &evidence->shares[0].longest;
	const struct stint *end = step->chain[step->blamed];
	struct sentence sentence = { timeline };
	uint64_t ns = 0;

	for (unsigned int i = 0; i < step->blamed; i++) {
		if (step->chain[i]->flags & WAIT_UNBORN) {
			say(&sentence, "did not exist yet, and waited");
		} else {
			say(&sentence, "waited");
			say_call(&sentence, step->chain[i]);
		}
		add_link(&sentence, step->chain[i]->tid, hitch);
	}
	if (end)
		say_cause(&sentence, evidence, hitch->cause);
	else
		say(&sentence, "left no events");
	for (size_t i = 0; i < evidence->count; i++)
		if (!i || hitch->cause == CAUSE_PREEMPTED || hitch->cause == CAUSE_PAGE_FAULT ||
		    hitch->cause == CAUSE_FILE_IO || hitch->cause == CAUSE_PIPELINE_COMPILE)
			ns += evidence->shares[i].ns;
	say(&sentence, " (%s)", format_duration(ns).text);
	if (evidence->minor_faults)
		say(&sentence, ", and had about %s minor page faults",
		    format_count((evidence->minor_faults + 50) / 100 * 100).text);
	conclude(&sentence, end ? end->tid : step->tid, hitch);
}

void describe_plainly(const struct timeline *timeline, const char *text, struct hitch *hitch)
{
	struct sentence sentence = { timeline };

	say(&sentence, "%s", text);
	conclude(&sentence, hitch->frame.tid, hitch);
}

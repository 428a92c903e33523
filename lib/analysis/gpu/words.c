// SPDX-License-Identifier: MIT
#include "analysis/gpu/words.h"

#include <inttypes.h>

/* A frame's work may depend on moves that the frame before it asked for. */
#define MOVES_LEAD_NS (50 * NS_PER_MS)

struct short_text gpu_user_name(const struct timeline *timeline, uint32_t pid, uint32_t tid)
{
	const struct ktr_thread *task = dictionary_thread(timeline->dictionary, pid);
	struct short_text name = { "another user's program" };

	if (pid == KATRA_TID_OTHER)
		return name;
	if (pid == KATRA_TID_IDLE)
		return (struct short_text){ "an unknown program" };
	if (!task || !task->name[0])
		task = dictionary_thread(timeline->dictionary, tid);
	snprintf(name.text, sizeof(name.text), "%.15s (%" PRIu32 ")",
		 task && task->name[0] ? task->name : "process", pid);
	return name;
}

static void say_labels(struct sentence *sentence, const struct gpu_submit *submit)
{
	const char *zone = text_of(sentence, submit->zone);
	bool any = false;

	for (size_t i = 0; i < SUBMIT_LABELS; i++) {
		const char *label = text_of(sentence, submit->labels[i]);

		if (!label)
			continue;
		say(sentence, "%s\"%.*s\"", any ? " and " : ", labelled ", NAME_BYTES_MAX, label);
		if (!any)
			blame(sentence, label);
		any = true;
	}
	if (zone)
		say(sentence, ", in zone \"%.*s\"", NAME_BYTES_MAX, zone);
}

void say_own_work(struct sentence *sentence, const struct division *division,
		  const struct gpu_submit *submit, uint64_t start)
{
	const char *ring = division->job ? text_of(sentence, division->job->ring_name) : NULL;

	say(sentence, "; the GPU spent %s on the game's own work",
	    format_duration(division->own_ns).text);
	if (ring)
		say(sentence, ", on %s", ring);
	if (!submit)
		return;
	if (mostly(division->longest_ns, division->own_ns))
		say(sentence, ", mostly on the submit");
	else
		say(sentence, ", and %s of it on the submit",
		    format_duration(division->longest_ns).text);
	say(sentence, " that %s made ", task_name(sentence, submit->tid).text);
	if (submit->time >= start)
		say(sentence, "%s into the frame", format_duration(submit->time - start).text);
	else
		say(sentence, "%s before the frame", format_duration(start - submit->time).text);
	say_labels(sentence, submit);
}

void say_moves(struct sentence *sentence, const struct gpu_log *log, uint64_t ns, uint64_t start,
	       uint64_t end, uint64_t *budget)
{
	const struct gpu_move *move;
	uint64_t moves = 0, evictions = 0;

	for_each_recent(&log->moves, move, excess(start, MOVES_LEAD_NS), end, budget) {
		moves++;
		evictions += move->evicts;
	}
	say(sentence, "; the driver spent %s moving ", format_duration(ns).text);
	if (moves)
		say(sentence, "%s buffer%s", format_count(moves).text, moves > 1 ? "s" : "");
	else
		say(sentence, "buffers");
	if (evictions && evictions < moves)
		say(sentence, ", %s of them", format_count(evictions).text);
	if (evictions)
		say(sentence, " out of video memory");
}

void say_rival(struct sentence *sentence, const struct rival *rival, bool beside)
{
	const char *ring = text_of(sentence, rival->ring_name);

	blame(sentence, gpu_user_name(sentence->timeline, rival->pid, rival->tid).text);
	say(sentence, "; the game's work %s %s for %s",
	    beside ? "shared the GPU with" : "stood behind that of", sentence->culprit,
	    format_duration(rival->ahead_ns + rival->beside_ns).text);
	if (ring && !beside)
		say(sentence, ", on %s", ring);
}

void say_sampled_rival(struct sentence *sentence, const struct katra_client_payload *use)
{
	snprintf(sentence->culprit, sizeof(sentence->culprit), "%.15s (%" PRIu32 ")",
		 text_of(sentence, use->program) ?: "process", use->pid);
	say(sentence, "; %s had the GPU for %s of the %s around then, far more than before",
	    sentence->culprit, format_duration(use->busy_ns).text,
	    format_duration(use->period_ns).text);
}

void say_heap(struct sentence *sentence, const struct heap_level *level, bool fresh)
{
	say(sentence, "; video memory");
	if (fresh)
		say(sentence, " had just run out%s", level->budget ? ", and" : "");
	else if (level->full)
		say(sentence, " was full, and");
	if (level->budget)
		say(sentence, " stood at %s of a budget of %s", format_bytes(level->usage).text,
		    format_bytes(level->budget).text);
	else if (!fresh)
		say(sentence, " has no known budget");
	if (fresh && level->refused)
		say(sentence, "; an allocation failed");
	if (fresh && level->passed_over)
		say(sentence, "%s system memory was taken instead", level->refused ? ", and" : ";");
}

static void say_compositor(struct sentence *sentence, const struct held *held)
{
	const char *name = text_of(sentence, held->compositor);

	blame(sentence, name ?: "the compositor");
	say(sentence, "the compositor");
	if (name)
		say(sentence, " (%s)", name);
}

void say_held(struct sentence *sentence, const struct held *held, uint64_t presented, bool dropped)
{
	say(sentence, ", but ");
	if (held->by_gpu) {
		blame(sentence, "the GPU");
		say(sentence, "the GPU finished it only %s later",
		    format_duration(excess(held->ready, presented)).text);
	} else {
		say_compositor(sentence, held);
		if (dropped)
			say(sentence, " dropped it");
		else
			say(sentence, " showed it only %s later",
			    format_duration(excess(held->shown, presented)).text);
	}
	say(sentence, ", and the picture stood still for %s", format_duration(held->still_ns).text);
}

void say_held_earlier(struct sentence *sentence, const struct held *held)
{
	say(sentence, "; ");
	say_compositor(sentence, held);
	say(sentence, " had frame %" PRIu64 " by then, but let the picture stand still for %s",
	    held->frame, format_duration(held->still_ns).text);
}

// SPDX-License-Identifier: MIT
#include "record/flight/triggers.h"

#include <stdio.h>

#include "trace/dictionary.h"
#include "util/macros.h"
#include "util/text.h"

#define SPACING_NS NS_PER_S
#define AFTERMATH_NS NS_PER_S
#define SAME_CRASH_NS NS_PER_S

static uint64_t after_last(const struct triggers *triggers, uint64_t spacing_ns)
{
	return triggers->taken_ns ? triggers->taken_ns + MAX(spacing_ns, SPACING_NS) : 0;
}

static void demand(struct triggers *triggers, const char *text)
{
	triggers->waiting.hitch = false;
	triggers->waiting.due_ns = after_last(triggers, 0);
	snprintf(triggers->waiting.text, sizeof(triggers->waiting.text), "%s", text);
}

void triggers_request(struct triggers *triggers, const char *text)
{
	if (!triggers_pending(triggers) || triggers->waiting.hitch)
		demand(triggers, text);
}

/* Half a window apart, snapshots miss no hitch, and hold none more than twice or so. */
void triggers_hitch(struct triggers *triggers, const struct long_frame *worst,
		    uint64_t first_start_ns)
{
	uint64_t half = triggers->window_ns / 2, end_ns = worst->start_ns + worst->duration_ns;
	struct trigger *waiting = &triggers->waiting;

	if (!triggers_pending(triggers)) {
		waiting->hitch = true;
		waiting->due_ns = MAX(end_ns + MIN(half, AFTERMATH_NS), after_last(triggers, half));
	}
	if (!waiting->worst.duration_ns)
		waiting->first_start_ns = first_start_ns;
	if (worst->duration_ns <= waiting->worst.duration_ns)
		return;
	waiting->worst = *worst;
	if (waiting->hitch)
		snprintf(waiting->text, sizeof(waiting->text), "a %s of %s",
			 worst->freeze ? "freeze" : "frame",
			 format_duration(worst->duration_ns).text);
}

void triggers_crash(struct triggers *triggers, uint32_t pid, uint64_t now_ns)
{
	if (pid != triggers->crashed && now_ns > triggers->crashed_ns + SAME_CRASH_NS)
		demand(triggers, KTR_TRIGGER_CRASH);
	triggers->crashed = pid;
	triggers->crashed_ns = now_ns;
}

bool triggers_pending(const struct triggers *triggers)
{
	return triggers->waiting.text[0];
}

bool triggers_due(const struct triggers *triggers, uint64_t now_ns)
{
	return triggers_pending(triggers) && now_ns >= triggers->waiting.due_ns;
}

struct trigger triggers_take(struct triggers *triggers, uint64_t now_ns)
{
	struct trigger taken = triggers->waiting;

	triggers->waiting = (struct trigger){ 0 };
	triggers->taken_ns = now_ns;
	return taken;
}

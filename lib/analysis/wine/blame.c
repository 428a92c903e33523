// SPDX-License-Identifier: MIT
#include "analysis/wine/blame.h"

void say_wineserver(struct sentence *sentence, const struct evidence *evidence)
{
	static const char *const states[] = {
		[THREAD_UNKNOWN] = "was busy",
		[THREAD_RUNNING] = "was busy",
		[THREAD_RUNNABLE] = "was kept off the CPU",
		[THREAD_BLOCKED] = "was blocked",
	};
	const struct path_step *step = &evidence->shares[0].longest;
	const struct interval *interval = step_blamed(step);

	if (interval->thread.server) {
		say(sentence, "%s",
		    interval->wait.stopped ? "was stopped" : states[interval->state]);
		interval = step->blamed ? step->chain[step->blamed - 1] : interval;
	} else if (interval->waker.traits.server) {
		say(sentence, "waited for %s", task_name(sentence, interval->waker.tid).text);
	} else {
		say(sentence, "waited for wineserver");
	}
	blame(sentence, "wineserver");
	if (interval->owner.role == ROLE_SERVER && text_of(sentence, interval->owner.key)) {
		blame(sentence, text_of(sentence, interval->owner.key));
		say(sentence, " during the request %s", sentence->culprit);
	}
}

uint32_t wineserver_doubts(const struct path_step *step)
{
	for (unsigned int i = 0; i < step->depth; i++)
		if (step->chain[i]->waker.guessed)
			return doubt_if(step->cause != CAUSE_WINESERVER, DOUBT_SIGNALLER);
	return 0;
}

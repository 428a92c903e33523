// SPDX-License-Identifier: MIT
/* Follows the command's descendants: for as long as one may be the game, and to say what ran. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "record/drain/properties.h"
#include "record.h"
#include "util/clock.h"
#include "views/report/no_frames.h"

/* How long a recording outlasts its command and its last frame, by what still runs. */
#define WAIT_FOR_ANY_NS NS_PER_S /* short, because it may be a daemon */
#define WAIT_FOR_GAME_NS (10 * NS_PER_S) /* it may be starting, loading, or in a long hitch */

/* Looks are frequent at first, for programs that fail at once, and never take much of a CPU. */
#define LOOK_PERIOD_MAX_NS (250 * NS_PER_MS)
#define LOOK_PERIODS_IN_AGE 16
#define LOOK_PERIOD_IN_COSTS 20

#define NAMED_MAX 4

void follow_start(struct recording *recording)
{
	const struct record_options *options = recording->options;

	if (options->argv)
		family_start_own(&recording->follow.family);
	else if (options->pid)
		family_start_at(&recording->follow.family, options->pid);
}

static bool has_frames(const struct recording *recording)
{
	return watch_frames(&recording->watch);
}

static void look(struct recording *recording)
{
	struct follow *follow = &recording->follow;
	uint64_t now = monotonic_ns(), cost = clock_ns(CLOCK_THREAD_CPUTIME_ID), period;

	family_look(&follow->family);
	if (!has_frames(recording))
		survey_update(&follow->survey, &follow->family, &recording->session);
	cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cost;
	period = MIN((now - recording->recorder.started_ns) / LOOK_PERIODS_IN_AGE,
		     LOOK_PERIOD_MAX_NS);
	follow->next_look_ns = now + MAX(period, cost * LOOK_PERIOD_IN_COSTS);
}

/* Without the module, the pid of one in another pid namespace is not known. */
static bool presenter_may_live(const struct recording *recording)
{
	pid_t pid = (pid_t)recording->watch.presenter;

	if (!has_frames(recording))
		return false;
	if (!pid)
		return !family_is_gone(&recording->follow.family);
	return !kill(pid, 0) || errno != ESRCH;
}

static void tell_of_going_on(struct recording *recording)
{
	struct program game = { .pid = recording->watch.presenter };

	name_program(&game);
	progress_clear(&recording->progress);
	if (!recording->options->quiet)
		notice("%s has exited, but %s presents frames, so the recording goes on",
		       recording->options->subject, game.name[0] ? game.name : "a descendant");
	recording->follow.told = true;
}

void follow_update(struct recording *recording)
{
	struct follow *follow = &recording->follow;
	uint64_t now = monotonic_ns(), frames = watch_frames(&recording->watch);
	bool paused = recording->recorder.stats.state == KATRA_SESSION_PAUSED;

	if (frames != follow->frames || (frames && paused)) {
		follow->frame_ns = now;
		if (follow->exit_ns && !follow->told && presenter_may_live(recording))
			tell_of_going_on(recording);
	}
	follow->frames = frames;
	/* While frames come there is nothing to find out, and the game is left in peace. */
	if (follow->family.root && now >= follow->next_look_ns &&
	    (!frames || (follow->exit_ns && now >= follow->frame_ns + LOOK_PERIOD_MAX_NS)))
		look(recording);
}

uint64_t follow_next_ns(const struct recording *recording)
{
	const struct follow *follow = &recording->follow;

	/* The end of a descendant raises no signal. */
	if (follow->exit_ns && monotonic_ns() >= follow->frame_ns + LOOK_PERIOD_MAX_NS)
		return follow->next_look_ns;
	/* A family that makes no events is not about to change. */
	return follow->family.root && !follow->frames && recording->recorder.drain.busy ?
		       follow->next_look_ns :
		       UINT64_MAX;
}

static bool only_services_are_left(const struct family *family)
{
	for (size_t i = 0; i < family->members.count; i++)
		if (!relative_is_service(&family->members.items[i]))
			return false;
	return family->members.count;
}

static bool game_may_come(struct recording *recording)
{
	struct follow *follow = &recording->follow;
	uint64_t now = monotonic_ns(), patience = WAIT_FOR_ANY_NS;

	if (!follow->exit_ns) {
		follow->exit_ns = now;
		look(recording);
	}
	/* Such a game need not be a descendant: a Flatpak's is started through a portal. */
	if (presenter_may_live(recording) && now < follow->frame_ns + WAIT_FOR_GAME_NS)
		return true;
	if (family_is_gone(&follow->family))
		return false;
	if (recording->options->follow)
		return true;
	/* A flight recorder must save a crash while it still has the time before it. */
	if (recording->child.crashed || only_services_are_left(&follow->family))
		return false;
	if (!has_frames(recording) && survey_sees(&follow->survey, FACTS_GRAPHICS | FACT_WINE))
		patience = WAIT_FOR_GAME_NS;
	return now < MAX(follow->exit_ns, follow->frame_ns) + patience;
}

bool follow_goes_on(struct recording *recording)
{
	if (recording->child.deadline_ns)
		return false;
	if (game_may_come(recording))
		return true;
	look(recording);
	recording->follow.gave_up = true;
	return false;
}

static void name_survivors(const struct recording *recording)
{
	const struct family *family = &recording->follow.family;
	char names[NAMED_MAX * sizeof(", 123456789012345 (pid 1234567890)")] = "";
	size_t count = 0;

	for (size_t i = 0; i < family->members.count; i++) {
		const struct relative *process = &family->members.items[i];
		size_t length = strlen(names);

		if (!process->zombie && !relative_is_service(process) && count++ < NAMED_MAX)
			snprintf(names + length, sizeof(names) - length, "%s%s (pid %d)",
				 length ? ", " : "", process->name, process->pid);
	}
	if (count)
		notice("%s has exited and left these running, unrecorded: %s%s; if the game is among them, or is yet to start, record with --follow",
		       recording->options->subject, names, count > NAMED_MAX ? " and more" : "");
}

static struct census take_census(const struct recording *recording)
{
	const struct follow *follow = &recording->follow;

	if (has_frames(recording))
		return (struct census){ 0 };
	return survey_census(&follow->survey, follow->gave_up);
}

char **follow_describe(const struct recording *recording, char **properties)
{
	const struct census census = take_census(recording);

	return properties_set_census(properties, &census);
}

void follow_explain(const struct recording *recording)
{
	const struct census census = take_census(recording);

	/* One of the whole system is not expected to have any. */
	if (has_frames(recording) || !recording->follow.family.root)
		return;
	if (recording->child.status && !recording->child.deadline_ns)
		notice("%s failed with status %d", recording->options->subject,
		       recording->child.status);
	notice("no frames were recorded. %s", explain_no_frames(&census).text);
}

void follow_finish(struct recording *recording)
{
	const struct census census = take_census(recording);

	if (recording->follow.gave_up)
		name_survivors(recording);
	/* The reason is part of the summary, but this one deserves a warning without it. */
	if (recording->options->quiet && census_has_barred_game(&census))
		follow_explain(recording);
}

void follow_free(struct follow *follow)
{
	family_free(&follow->family);
	survey_free(&follow->survey);
}

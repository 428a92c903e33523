// SPDX-License-Identifier: MIT
#include "record/observe/schedule.h"

#include "util/macros.h"

/* Looks grow rarer as a frame goes on: their error stays a small share of its length. */
#define LOOK_PERIOD(age_ns) MIN(MAX((age_ns) / 32, NS_PER_MS), 100 * NS_PER_MS)
#define SURVEY_PERIOD(age_ns) MIN(MAX((age_ns) / 4, 10 * NS_PER_MS), NS_PER_S)

/* Later than this, the observer was kept off the CPU itself, or had spent its allowance. */
#define LATE_NS (10 * NS_PER_MS)

/* The longest rests while frames come, and while perf's buffers fill. */
#define ROUND_PERIOD_NS (100 * NS_PER_MS)
#define BUFFER_PERIOD_NS (25 * NS_PER_MS)

/* Without frames, rests grow to this. A program rings at its first frame, and after a stall. */
#define CALM_MAX_NS NS_PER_S

/* The shortest between hitches. A menu can have thousands of frames a second. */
#define REST_MIN_NS NS_PER_MS

/*
 * Looks may take a quarter of a CPU during a hitch, and 2% in the long run, as when every other
 * frame is overdue. The allowance can be saved up.
 */
#define SHARE_IN_HITCH 4
#define SHARE_IN_ALL 50
#define SAVED_NS (30 * NS_PER_S)

struct turn schedule_turn(struct schedule *schedule, uint64_t now, uint64_t due_ns, enum urge urge)
{
	bool overdue = urge == URGE_LOOK || (urge != URGE_END && now >= due_ns);
	struct turn turn = { .last = schedule->looking && !overdue };

	if (!schedule->looking && (!overdue || (urge != URGE_LOOK && now < schedule->rested_ns)))
		return turn;
	if (schedule->looking && overdue && !urge && now < schedule->next_ns)
		return turn;
	turn.since_ns = schedule->looking ? schedule->looked_ns : MIN(due_ns, now);
	if (!schedule->looking) {
		turn.late = now - turn.since_ns > LATE_NS;
		schedule->began_ns = now;
		schedule->surveyed_ns = 0;
	}
	turn.looks = true;
	/* Most overdue frames end before a second look, and are not worth a survey. */
	if (turn.last)
		turn.surveys = schedule->surveyed_ns;
	else if (schedule->looking)
		turn.surveys =
			now >= schedule->surveyed_ns + SURVEY_PERIOD(now - schedule->began_ns);
	if (turn.surveys)
		schedule->surveyed_ns = now;
	schedule->looking = !turn.last;
	schedule->looked_ns = now;
	schedule->next_ns = now + LOOK_PERIOD(now - schedule->began_ns);
	return turn;
}

void schedule_charge(struct schedule *schedule, uint64_t now, uint64_t cost_ns)
{
	schedule->paid_until = MAX(schedule->paid_until, now) + cost_ns * SHARE_IN_ALL;
	schedule->rested_ns =
		MAX(now + cost_ns * (SHARE_IN_HITCH - 1), excess(schedule->paid_until, SAVED_NS));
	schedule->next_ns = MAX(schedule->next_ns, schedule->rested_ns);
}

void schedule_note_round(struct schedule *schedule, bool busy)
{
	schedule->calm_ns =
		busy ? 0 : MIN(MAX(schedule->calm_ns, BUFFER_PERIOD_NS) * 2, CALM_MAX_NS);
}

uint64_t schedule_next(const struct schedule *schedule, uint64_t now, uint64_t due_ns,
		       bool has_buffers)
{
	uint64_t rested_ns = MAX(schedule->rested_ns, now + REST_MIN_NS);
	uint64_t look_ns = schedule->looking ? schedule->next_ns : MAX(due_ns, rested_ns);
	uint64_t rest_ns = has_buffers ? BUFFER_PERIOD_NS : ROUND_PERIOD_NS;

	if (schedule->looking || due_ns == UINT64_MAX)
		rest_ns = MAX(rest_ns, schedule->calm_ns);
	return MIN(look_ns, now + rest_ns);
}

// SPDX-License-Identifier: MIT
#include "analysis/cause.h"

#define ROW(id, ...) { __VA_ARGS__ },

static const struct {
	const char *name, *label, *advice;
} causes[] = { CAUSES(ROW) };

static const struct {
	const char *name, *text;
} doubts[] = { DOUBTS(ROW) };

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

const char *cause_label(enum cause cause)
{
	return causes[cause].label;
}

const char *cause_advice(enum cause cause)
{
	return causes[cause].advice;
}

const char *advice_for(enum cause cause, unsigned int doubts_had)
{
	if (cause == CAUSE_UNKNOWN && doubts_had & 1U << DOUBT_LOST)
		return "Events were lost. Record again with a larger --lane-size.";
	if (cause == CAUSE_UNKNOWN && doubts_had & 1U << DOUBT_NO_KERNEL)
		return "The time went outside the calls that katra records. Record with the kernel module loaded to see where.";
	return cause_advice(cause);
}

const char *doubt_name(enum doubt doubt)
{
	return doubts[doubt].name;
}

const char *doubt_text(enum doubt doubt)
{
	return doubts[doubt].text;
}

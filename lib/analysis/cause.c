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

const char *doubt_name(enum doubt doubt)
{
	return doubts[doubt].name;
}

const char *doubt_text(enum doubt doubt)
{
	return doubts[doubt].text;
}

// SPDX-License-Identifier: MIT
#include "analysis/cause.h"

#include "util/alloc.h"

#define ROW(id, ...) { __VA_ARGS__ },
/* Spelt out, so that a cause which lacks one of its texts does not compile. */
#define CAUSE_ROW(id, name, label, title, meaning, player, developer) \
	{ name, label, title, meaning, player, developer },

static const struct {
	const char *name, *label, *title, *meaning, *player, *developer;
} causes[] = { CAUSES(CAUSE_ROW) };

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

const char *cause_title(enum cause cause)
{
	return causes[cause].title;
}

const char *cause_meaning(enum cause cause)
{
	return causes[cause].meaning;
}

struct advice cause_advice(enum cause cause)
{
	return (struct advice){ causes[cause].player, causes[cause].developer };
}

char *advice_text(struct advice advice)
{
	return xasprintf("Player: %s Developer: %s", advice.player, advice.developer);
}

const char *doubt_name(enum doubt doubt)
{
	return doubts[doubt].name;
}

const char *doubt_text(enum doubt doubt)
{
	return doubts[doubt].text;
}

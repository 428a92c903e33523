/* SPDX-License-Identifier: MIT */
/* What is at the other end of a socket, a pipe or a device, told by the name that the preload gave.
 */
#ifndef KATRA_ANALYSIS_BLAME_PEERS_H
#define KATRA_ANALYSIS_BLAME_PEERS_H

#include "analysis/blame/sentence.h"

struct peer {
	const char *const *patterns;
	const char *words; /* NULL if the name says it all */
	struct advice advice;
	bool vague; /* anything could be behind it */
};

/* NULL if the interval is in no slow call, or the trace lacks the name. */
const struct peer *peer_of(const struct timeline *timeline, const struct interval *interval);

/* "@lead the X server", which is then blamed, or nothing. */
bool say_peer(struct sentence *sentence, const struct interval *interval, const char *lead);

#endif

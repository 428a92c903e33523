/* SPDX-License-Identifier: MIT */
/* What the torture test and its writers share, in a file that all of them map. */
#ifndef KATRA_SELFTESTS_TORTURE_H
#define KATRA_SELFTESTS_TORTURE_H

#include <katra/record.h>
#include <katra/vocabulary.h>

#define TORTURE_KIND KATRA_KIND_KATRA_GRAPH_OP
#define MAX_STREAMS 8192

/* The records of one thread, or of its signal handler, numbered from 0. */
struct stream {
	__u32 tid;
	__u32 begun;
	__u32 done;
	__u32 pad[13];
};

struct board {
	__u32 streams_used;
	__u32 stop;
	__u32 restarts;
	__u32 fallbacks;
	__u32 pad[12];
	struct stream streams[MAX_STREAMS];
};

/* A record's span is its stream and its number. All the rest of it follows from those. */
static inline __u64 torture_word(__u64 span, unsigned int index)
{
	__u64 mixed = (span + index) * 0x9e3779b97f4a7c15ULL;

	return mixed ^ mixed >> 29;
}

static inline unsigned int torture_words(__u64 span)
{
	__u64 dice = torture_word(span, 99);

	return (dice >> 8) % (dice % 8 ? 8 : (KATRA_RECORD_MAX - 24) / 8 + 1);
}

#endif

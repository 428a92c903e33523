// SPDX-License-Identifier: MIT
#include "analysis/frames/gpu_cover.h"

#include <string.h>

#include "util/macros.h"

/* When full, it forgets its older half. */
static void insert(struct gpu_cover *cover, unsigned int at, struct gpu_piece piece)
{
	const unsigned int half = GPU_COVER_PIECES / 2;
	struct gpu_piece *pieces = cover->pieces;

	memmove(pieces + at + 1, pieces + at, (cover->count++ - at) * sizeof(piece));
	pieces[at] = piece;
	if (cover->count == GPU_COVER_PIECES) {
		memcpy(pieces, pieces + half, half * sizeof(piece));
		cover->count = half;
	}
}

bool gpu_cover_take(struct gpu_cover *cover, struct gpu_piece *work, struct gpu_piece *taken)
{
	const struct gpu_piece *pieces = cover->pieces;
	unsigned int at = cover->count;

	while (at && pieces[at - 1].end > work->start)
		at--;
	for (; at < cover->count && pieces[at].start <= work->start; at++)
		work->start = pieces[at].end;
	if (work->start >= work->end)
		return false;
	*taken = *work;
	if (at < cover->count)
		taken->end = MIN(work->end, pieces[at].start);
	work->start = taken->end;
	insert(cover, at, *taken);
	return true;
}

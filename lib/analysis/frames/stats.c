// SPDX-License-Identifier: MIT
#include "analysis/frames/stats.h"

#define BUCKET_BITS 10
#define BUCKETS (1 << BUCKET_BITS)

void histogram_add(struct histogram *histogram, uint64_t ns)
{
	int octave = 63 - __builtin_clzll(ns | BUCKETS) - BUCKET_BITS + (ns >= BUCKETS);
	struct bucket *bucket;

	if (!histogram->octaves[octave])
		histogram->octaves[octave] = xcalloc(BUCKETS, sizeof(*bucket));
	bucket = &histogram->octaves[octave][(ns >> MAX(octave - 1, 0)) % BUCKETS];
	bucket->count++;
	bucket->total += ns;
	histogram->stats.frames++;
	histogram->stats.total_ns += ns;
	histogram->stats.max_ns = MAX(histogram->stats.max_ns, ns);
}

/* The mean of the @count slowest frames; @last is the fastest of them. */
static uint64_t slowest(const struct histogram *histogram, uint64_t count, uint64_t *last)
{
	uint64_t left = count, total = 0;

	for (int octave = 63; octave >= 0; octave--) {
		for (int i = BUCKETS - 1; histogram->octaves[octave] && left && i >= 0; i--) {
			const struct bucket *bucket = &histogram->octaves[octave][i];
			uint64_t taken = MIN(left, bucket->count);

			if (!taken)
				continue;
			*last = bucket->total / bucket->count;
			total += taken * *last;
			left -= taken;
		}
	}
	return total / count;
}

struct frame_stats histogram_finish(struct histogram *histogram)
{
	struct frame_stats stats = histogram->stats;
	uint64_t frames = stats.frames, unused, quartile = 0;

	if (frames) {
		stats.average_ns = stats.total_ns / frames;
		slowest(histogram, frames / 2 + 1, &stats.median_ns);
		slowest(histogram, frames / 4 + 1, &stats.spread_ns);
		slowest(histogram, frames * 3 / 4 + 1, &quartile);
		stats.spread_ns -= quartile;
		slowest(histogram, frames / 100 + 1, &stats.p99_ns);
		slowest(histogram, frames / 1000 + 1, &stats.p999_ns);
		stats.low1_ns = slowest(histogram, (frames + 99) / 100, &unused);
		stats.low01_ns = slowest(histogram, (frames + 999) / 1000, &unused);
	}
	for (size_t i = 0; i < ARRAY_SIZE(histogram->octaves); i++)
		free(histogram->octaves[i]);
	return stats;
}

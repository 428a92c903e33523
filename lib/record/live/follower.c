// SPDX-License-Identifier: MIT
#include "record/live/follower.h"

#include <sys/resource.h>
#include <unistd.h>

#include "code/symbols/keep.h"
#include "trace/bytes.h"
#include "util/clock.h"

/* A small part of the half second between chunks. */
#define LOOK_US 50000

/* The game comes first, but a busy machine still leaves a tenth of a thread's share. */
#define NICENESS 10

/* If the frames after a chunk have no ruling by then, something is going on. */
#define RULING_WAIT_NS (CALM_MARGIN_NS + NS_PER_S)
#define RULING_LOOK_US 250000

/* The first second of each such period is read whole, as a sample of the normal frames. */
#define SAMPLE_PERIOD_NS (32 * NS_PER_S)

/* Returns false at the end. The look after a recorder has gone shows all that it wrote. */
static bool await_news(struct follower *follower)
{
	struct feed_reader *feed = &follower->feed;
	bool goes_on = !feed->header.ended && follower->caught_up(follower->context);

	if (goes_on && follower->wait)
		follower->wait(follower->context);
	else if (goes_on)
		usleep(LOOK_US);
	return feed_look(feed) && (goes_on || feed->place < feed->header.head);
}

/* The last chunks may not have got into the feed, as when its folder is full. Returns false. */
static bool tell_of_the_rest(struct follower *follower)
{
	struct feed_reader *feed = &follower->feed;

	if (feed->header.ended && feed->header.events > feed->events)
		follower->fell_behind(follower->context, feed->header.events - feed->events);
	feed->events = feed->header.events;
	return false;
}

/* Returns false at the end. It keeps the chunk's digest, if that is one chunk. */
static bool take_chunk(struct follower *follower, struct ktr_delivery *delivery)
{
	unsigned int digests = 0;

	for (;;) {
		uint64_t missed = 0;

		while (!(delivery->chunk = feed_take(&follower->feed, &missed)))
			if (!await_news(follower))
				return false;
		delivery->missed += missed;
		follower->digest.count =
			digests == 1 && !delivery->missed ? follower->digest.count : 0;
		if (delivery->chunk->type != KTR_CHUNK_DIGEST)
			return true;
		if (!digests++)
			bytes_append(&follower->digest, delivery->chunk,
				     ktr_chunk_bytes(delivery->chunk));
	}
}

static bool may_skim(struct follower *follower, const struct ktr_summary *so_far,
		     const struct ktr_chunk *chunk)
{
	if (!follower->calm || !follower->digest.count || !ktr_chunk_is_busy(chunk) ||
	    !so_far->chunks || (chunk->start_ns - so_far->start_ns) % SAMPLE_PERIOD_NS < NS_PER_S)
		return false;
	while (!calm_is_known(follower->calm, chunk->end_ns) && !follower->feed.header.ended &&
	       monotonic_ns() < chunk->end_ns + RULING_WAIT_NS) {
		usleep(RULING_LOOK_US);
		feed_look(&follower->feed);
	}
	return calm_holds(follower->calm, chunk->start_ns, chunk->end_ns);
}

static bool supply(void *context, struct ktr_reader *reader, struct ktr_delivery *delivery)
{
	struct follower *follower = context;

	if (!take_chunk(follower, delivery)) {
		if (delivery->missed)
			follower->fell_behind(follower->context, delivery->missed);
		return tell_of_the_rest(follower);
	}
	if (may_skim(follower, ktr_summary(reader), delivery->chunk))
		delivery->digest = (const struct ktr_chunk *)follower->digest.items;
	else
		addresses_of_chunk(&ktr_dictionary(reader)->symbols, delivery->chunk);
	if (!ktr_summary(reader)->chunks) {
		follower->unseen = delivery->missed;
		return true;
	}
	delivery->after_gap = delivery->missed;
	if (delivery->missed)
		follower->fell_behind(follower->context, delivery->missed);
	return true;
}

struct ktr_reader *follower_open(struct follower *follower, int board)
{
	char **properties;

	/* This changes only the calling thread, and what it starts. */
	if (getpriority(PRIO_PROCESS, 0) < NICENESS)
		setpriority(PRIO_PROCESS, 0, NICENESS);
	follower->feed.fd = board;
	while (!(properties = feed_properties(&follower->feed))) {
		follower->feed.place = follower->feed.header.head;
		if (!await_news(follower))
			return NULL;
	}
	follower->feed.place = 0;
	follower->reader = ktr_open_stream((const char *const *)properties, NULL, supply, follower);
	free(properties);
	demand_start(&follower->names, ktr_dictionary(follower->reader));
	return ktr_summary(follower->reader)->chunks ? follower->reader : NULL;
}

void follower_close(struct follower *follower)
{
	ktr_close(follower->reader);
	demand_free(&follower->names);
	free(follower->feed.copy.items);
	free(follower->digest.items);
}

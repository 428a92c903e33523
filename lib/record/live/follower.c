// SPDX-License-Identifier: MIT
#include "record/live/follower.h"

#include <sys/resource.h>
#include <unistd.h>

#include "code/symbols/keep.h"

/* A small part of the half second between chunks. */
#define LOOK_US 50000

/* The game comes first, but a busy machine still leaves a tenth of a thread's share. */
#define NICENESS 10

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

static bool supply(void *context, struct ktr_reader *reader, struct ktr_delivery *delivery)
{
	struct follower *follower = context;

	while (!(delivery->chunk = feed_take(&follower->feed, &delivery->missed)))
		if (!await_news(follower))
			return tell_of_the_rest(follower);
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
}

// SPDX-License-Identifier: MIT
#include "screen.h"

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/clock.h"

#define REFRESH_NS (10 * NS_PER_MS)
#define STALL_NS (200 * NS_PER_MS)
#define FRAMES_MAX 4096

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all of these */
static struct {
	uint64_t id;
	uint64_t refresh_ns; /* the first that can show it */
} frames[FRAMES_MAX];
static size_t count, first; /* the latter of this swapchain */
static uint64_t stalled_until, last_id;
static unsigned int waiters;
static bool gone;

/* As a driver does that takes itself apart at exit. */
static void write_truth(void)
{
	FILE *out = fopen(getenv("CARD_TRUTH") ?: "/dev/null", "we");

	pthread_mutex_lock(&lock);
	if (waiters || !out)
		abort();
	gone = true;
	for (size_t i = 0; i < count; i++) {
		bool replaced = i + 1 < count && frames[i + 1].refresh_ns == frames[i].refresh_ns;

		fprintf(out, "%" PRIu64 " %" PRIu64 " %d\n", frames[i].id, frames[i].refresh_ns,
			replaced);
	}
	pthread_mutex_unlock(&lock);
	fclose(out);
}

static bool stalls_at(size_t frame)
{
	char *list = getenv("CARD_STALLS"), *end;

	for (; list && *list; list = end)
		if (strtoul(list, &end, 10) == frame)
			return true;
	return false;
}

void screen_present(uint64_t id)
{
	uint64_t now;

	pthread_mutex_lock(&lock);
	now = monotonic_ns();
	if (!count)
		atexit(write_truth);
	if ((id && id <= last_id) || count == FRAMES_MAX)
		errx(1, "card: the present id %" PRIu64 " follows %" PRIu64, id, last_id);
	if (stalls_at(count))
		stalled_until = now + STALL_NS;
	last_id = id ?: last_id;
	frames[count].id = id;
	frames[count++].refresh_ns = (MAX(now, stalled_until) / REFRESH_NS + 1) * REFRESH_NS;
	pthread_mutex_unlock(&lock);
}

bool screen_wait(uint64_t id, uint64_t timeout_ns)
{
	uint64_t deadline = add_capped(monotonic_ns(), timeout_ns), shown = 0;
	struct timespec until;

	pthread_mutex_lock(&lock);
	for (size_t i = first; i < count; i++)
		if (frames[i].id == id)
			shown = frames[i].refresh_ns;
	if (!shown || gone)
		abort();
	waiters++;
	pthread_mutex_unlock(&lock);
	until = (struct timespec){ (time_t)(MIN(shown, deadline) / NS_PER_S),
				   (long)(MIN(shown, deadline) % NS_PER_S) };
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL))
		;
	pthread_mutex_lock(&lock);
	waiters--;
	pthread_mutex_unlock(&lock);
	return shown <= deadline;
}

void screen_close(void)
{
	pthread_mutex_lock(&lock);
	if (waiters)
		errx(1, "card: a swapchain ends while a thread waits on it");
	first = count;
	last_id = 0;
	pthread_mutex_unlock(&lock);
}

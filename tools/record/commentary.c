// SPDX-License-Identifier: MIT
/* A thread that follows the feed as any watcher does, so that the draining never waits for it. */
#include "commentary.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "record/live/follower.h"
#include "record/output/latest.h"
#include "util/clock.h"
#include "util/text.h"
#include "views/report/headline.h"
#include "views/report/report.h"

/* The part of --max-size that hitches' snapshots leave free. */
#define PAGE_PART 4

/* The line grows old without a new chunk. */
#define LINE_PERIOD_NS NS_PER_S

struct commentary {
	const struct record_options *options;
	int board;
	pthread_t thread;
	sem_t chunks;
	bool ended; /* atomic */

	/* The thread's, until it is joined. */
	struct follower follower;
	struct line line;
	struct page_file page;
	uint64_t missed;
	char *verdict; /* NULL unless there is a page with frames */
};

static void take_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	struct commentary *commentary = context;

	if (hitch)
		ticker_add(&commentary->line.ticker, hitch);
}

static bool caught_up(void *context)
{
	struct commentary *commentary = context;

	line_update(&commentary->line);
	return !load_acquire(&commentary->ended);
}

static void await_chunk(void *context)
{
	struct commentary *commentary = context;
	struct timespec until = timespec_of(monotonic_ns() + LINE_PERIOD_NS);

	sem_clockwait(&commentary->chunks, CLOCK_MONOTONIC, &until);
	while (!sem_trywait(&commentary->chunks))
		;
}

static void fell_behind(void *context, uint64_t events)
{
	((struct commentary *)context)->missed += events;
}

static struct analysis *write_page(struct commentary *commentary, struct ktr_reader *reader,
				   const struct analysis_options *hooks)
{
	const struct record_options *options = commentary->options;
	FILE *out = page_open(&commentary->page, options->path, options->max_size / PAGE_PART);
	struct analysis *analysis = report_html(out, reader, hooks, options->subject);

	fclose(out);
	if (analysis->frames)
		commentary->verdict = headline_verdict(analysis);
	return analysis;
}

static void *comment(void *context)
{
	struct commentary *commentary = context;
	const struct analysis_options hooks = { .on_frame = take_frame, .context = commentary };
	struct ktr_reader *reader = follower_open(&commentary->follower, commentary->board);

	if (reader)
		analysis_free(commentary->options->page ? write_page(commentary, reader, &hooks) :
							  analyse(reader, &hooks));
	line_update(&commentary->line);
	follower_close(&commentary->follower);
	return NULL;
}

void commentary_start(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct commentary *commentary;
	int cause;

	if (!options->live_path && !options->page)
		return;
	commentary = xcalloc(1, sizeof(*commentary));
	commentary->options = options;
	commentary->board = recording->board.fd;
	commentary->follower = (struct follower){ caught_up, fell_behind, commentary, await_chunk,
						  .names.held = recording->session.held };
	if (recording->watch.finds_calm)
		commentary->follower.calm = &recording->watch.calm;
	commentary->line.path = options->live_path;
	commentary->page.fd = -1;
	sem_init(&commentary->chunks, 0, 0);
	cause = recording->feed->header.property_bytes ?
			pthread_create(&commentary->thread, NULL, comment, commentary) :
			ENOSPC;
	if (!cause) {
		recording->commentary = commentary;
		return;
	}
	notice("cannot follow the recording's feed: %s; there will be no %s", strerror(cause),
	       options->live_path ? "live line" : "page for the session");
	free(commentary);
}

void commentary_wake(struct recording *recording)
{
	if (recording->commentary)
		sem_post(&recording->commentary->chunks);
}

static void keep_page(const struct recording *recording, const struct commentary *commentary)
{
	const struct record_options *options = recording->options;
	struct error error;
	char *path = page_keep(&commentary->page,
			       excess(options->max_size, recording->snapshot_bytes), &error);

	if (!path) {
		failure(&error);
		return;
	}
	latest_set(recording->properties, options->path, path);
	if (!options->quiet) {
		notice("wrote %s for the whole session: %.*s", path,
		       (int)strcspn(commentary->verdict, "\n"), commentary->verdict);
		fputs("  katra report --open   # shows that page\n", stderr);
	}
	free(path);
}

void commentary_finish(struct recording *recording)
{
	struct commentary *commentary = recording->commentary;

	if (!commentary)
		return;
	store_release(&commentary->ended, true);
	commentary_wake(recording);
	pthread_join(commentary->thread, NULL);
	if (commentary->missed + commentary->follower.unseen)
		notice("the live analysis fell behind and missed %s events, with any hitches among them",
		       format_count(commentary->missed + commentary->follower.unseen).text);
	if (commentary->verdict)
		keep_page(recording, commentary);
	page_close(&commentary->page);
	free(commentary->verdict);
	free(commentary);
}

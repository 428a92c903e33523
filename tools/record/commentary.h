/* SPDX-License-Identifier: MIT */
/* What the recorder makes of its own feed: the line of --live, and a flight recording's page. */
#ifndef KATRA_TOOLS_RECORD_COMMENTARY_H
#define KATRA_TOOLS_RECORD_COMMENTARY_H

#include <stdio.h>

#include "record.h"
#include "views/live/ticker.h"

/* commentary.c */
void commentary_start(struct recording *recording); /* once the feed has its properties */
void commentary_wake(struct recording *recording); /* after each chunk */
void commentary_finish(struct recording *recording); /* once the feed and the keeper have ended */

/* line.c */
struct line {
	const char *path; /* NULL for none */
	struct ticker ticker;
	struct ticker_line written;
	int last_cause;
};

int line_check(const char *path, const char *trace, struct error *error);
void line_update(struct line *line);

/* page.c */
struct page_file {
	const char *base;
	int fd;
	int cause; /* of the first failure */
	uint64_t bytes; /* also those beyond the limit, which are dropped */
	uint64_t limit;
};

/* Close the stream before page_keep(), which also tells of any failure. */
FILE *page_open(struct page_file *page, const char *base, uint64_t limit);

/* Returns the name that it gave the page, for the caller to free, or NULL. */
char *page_keep(const struct page_file *page, uint64_t room, struct error *error);
void page_close(struct page_file *page);

#endif

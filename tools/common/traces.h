/* SPDX-License-Identifier: MIT */
/* The traces of one recording that a command's operands stand for: files, folders, or none. */
#ifndef KATRA_TOOLS_TRACES_H
#define KATRA_TOOLS_TRACES_H

#include "names.h"
#include "trace/join.h"

/* Empty when zeroed. */
struct traces {
	VECTOR(const char *) paths; /* then NULL */
	char *name; /* of them all, for messages */
	char *page; /* with no operands: the session's page, if it has one */
	struct join join;
};

/* `page` may be set even after a failure. Without operands it takes the latest recording. */
int traces_find(struct traces *traces, char **operands, struct error *error);

struct ktr_reader *traces_open(struct traces *traces, struct name_options *names,
			       struct error *error);

/* Once all has been read: whether one of them could not be opened when its turn came. */
int traces_check(const struct traces *traces, struct error *error);
void traces_free(struct traces *traces);

#endif

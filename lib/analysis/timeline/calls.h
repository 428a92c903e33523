/* SPDX-License-Identifier: MIT */
/* What each kind of span means, and what it is called. */
#ifndef KATRA_ANALYSIS_TIMELINE_CALLS_H
#define KATRA_ANALYSIS_TIMELINE_CALLS_H

#include "analysis/timeline/waits.h"
#include "trace/dictionary.h"
#include "trace/event.h"

/* What being inside a span says about a thread's time. */
enum role {
	ROLE_NONE,
	ROLE_QUIET, /* only timed */
	ROLE_ZONE,
	ROLE_CALL,
	/* From here on, a role gives the time a cause. */
	ROLE_COMPILE,
	ROLE_ALLOC,
	ROLE_GPU,
	ROLE_PRESENT,
	ROLE_FILE,
	ROLE_SERVER,
	ROLE_RECLAIM,
	ROLE_SEARCH,
	ROLE_SUBPROCESS,
};

/* What is kept of a span. */
struct scope {
	uint64_t key; /* a name or path, a pipeline's hash, a size, or a lock's address */
	/* One word, so that a scope is built in registers. */
	uint64_t role : 8;
	uint64_t kind : 8;
	uint64_t variant : 8; /* the kind's call, or its type of wait or pipeline */
	uint64_t value : 40; /* of an OpenGL call, whose key is its name: a size or an object */
};

static inline bool is_opengl(const struct scope *scope)
{
	return scope->kind >= KATRA_KIND_GL_SWAP && scope->kind <= KATRA_KIND_GL_UPLOAD;
}

static inline bool waits_for_signal(const struct scope *scope)
{
	return scope->kind == KATRA_KIND_SYNC_WAIT && scope->variant == KATRA_SYNC_SIGNAL;
}

/* The address of the lock that the call waits on, or 0. Wine's futex for a thread is no lock. */
static inline uint64_t lock_of(const struct scope *call)
{
	return call->kind == KATRA_KIND_SYNC_WAIT && call->variant != KATRA_SYNC_ALERT ? call->key :
											 0;
}

/* Its role is ROLE_NONE if the span describes work that holds no thread. */
struct scope scope_of(const struct syscall_index *syscall_index, const struct ktr_event *event);

/* Whether only the program's own threads make this call. A driver's threads call libc alone. */
bool scope_is_own_call(const struct scope *scope);

/* The same for a `begin` event. */
bool begins_own_call(const struct ktr_event *begin);

const char *scope_name(struct dictionary *dictionary, const struct scope *scope);

/* Equal for scopes that have the same name. */
uint64_t scope_name_key(const struct scope *scope);

/* How people are told of a call. Each goes with its name. */
struct call_words {
	const char *before, *after; /* in a list of calls */
	const char *place; /* in a sentence: "in", "on a" */
};

struct call_words scope_words(const struct scope *scope);

#endif

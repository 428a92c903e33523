/* SPDX-License-Identifier: MIT */
/*
 * The recent past of every thread, as stints: stretches in which nothing about it changed.
 *
 * Finished stints go into one ring and are known by their sequence number. Each links to its
 * thread's previous stint, and a wait also to the stint of the thread that ended it. Links only
 * point back, so following them always ends.
 */
#ifndef KATRA_ANALYSIS_TIMELINE_H
#define KATRA_ANALYSIS_TIMELINE_H

#include "analysis/analysis.h"
#include "analysis/waits.h"
#include "util/map.h"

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
};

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

/* The first few are properties of a thread, which its stints inherit. */
enum stint_flag {
	IS_WATCHED = 1 << 0, /* the kernel records its every switch */
	IS_APP = 1 << 1, /* it has made calls that a driver's threads do not */
	IS_SERVER = 1 << 2, /* wineserver */
	WAIT_UNINTERRUPTIBLE = 1 << 3,
	WAIT_IO = 1 << 4,
	WAIT_STOPPED = 1 << 5,
	WAIT_UNBORN = 1 << 6, /* the time before it was created */
	WOKEN_BY_TASK = 1 << 7,
	WOKEN_BY_SERVER = 1 << 8,
	WOKEN_BY_HARDIRQ = 1 << 9,
	WOKEN_BY_COMPLETION = 1 << 10,
	BEHIND_KIN = 1 << 11, /* its rival works for the same driver */
	FAULT_SWAP = 1 << 12,
	FAULT_ENDS = 1 << 13,
	SPANS_LOST = 1 << 14,
	SPANS_MENDED = 1 << 15,
	RIVALS_UNSURE = 1 << 16, /* others may have had more of the CPU */
	SIGNALLER_UNSURE = 1 << 17, /* wineserver may have ended it on another's behalf */
	WAIT_TIMED_OUT = 1 << 18, /* by its own result */
	WAIT_RETRIED = 1 << 19, /* another Windows wait followed, before any present */
	IS_COPY = 1 << 20, /* of a stint's first part; only a wait links to it */
};

#define THREAD_FLAGS (IS_WATCHED | IS_APP | IS_SERVER)

struct stint {
	uint64_t start;
	uint64_t end;
	uint64_t prev; /* 0 for none */
	uint64_t waker;
	uint64_t fault_start; /* from here on it was in a major fault; 0 for none */
	uint64_t fault_file;
	uint64_t zone; /* the innermost zone's name */
	union {
		uint64_t run_ns; /* running: the stay on a CPU that minor_faults is for */
		uint64_t disk; /* blocked */
		uint32_t rivals[2]; /* runnable: who had the CPU; 0 for nobody */
	};
	uint64_t site;
	struct scope owner; /* the innermost span that gives a cause */
	struct scope call; /* the innermost call */
	uint32_t tid;
	uint32_t pid;
	uint32_t waker_tid;
	uint32_t flags;
	uint32_t minor_faults;
	uint8_t state;
	uint8_t syscall;
	uint8_t site_class;
};

#define OPEN_SPANS 20

struct open_span {
	uint64_t id;
	uint64_t start;
	struct scope scope;
};

struct thread {
	struct stint now; /* not yet in the ring */
	uint64_t signal; /* its stint that ended with a sync_signal */
	uint64_t timeout; /* its last Windows wait, if that timed out */
	uint64_t switched; /* when it last got or left a CPU */
	uint16_t cpu; /* on which it waits for its turn */
	bool woken_early; /* before it had left the CPU */
	bool rasteriser;
	bool brief; /* a kernel thread or the recorder: its turns on a CPU are short */
	char name[KATRA_COMM_SIZE];
	unsigned int depth;
	struct open_span spans[OPEN_SPANS];
};

/* A long compile, read or fault: something that another thread might spin on. */
struct errand {
	uint64_t end;
	uint64_t duration;
	uint32_t tid;
};

#define RECENT 64
#define THREADS_MAX 16384
#define THREAD_CACHE 256
#define CPUS_MAX 4096

/* What wineserver has in hand. */
struct relay {
	uint32_t clients[RECENT]; /* whose request may be unanswered, oldest first */
	unsigned int count;
	uint32_t first; /* the one of them that woke it; 0 for none */
	uint64_t idle_until;
	bool woken_by_request;
};

struct timeline {
	struct ktr_reader *reader;
	bool scheduler;
	bool memory_stalls; /* faults and reclaim were recorded */
	struct syscall_index syscalls;

	struct stint *ring;
	uint64_t size; /* a power of two */
	uint64_t first; /* no earlier stint is in the ring */
	uint64_t next;

	struct map threads;
	struct thread *thread_cache[THREAD_CACHE]; /* by the low bits of the id */
	struct cpu **cpus;
	struct map calls;
	struct map barriers;

	/* Before these times, events may be missing. Each can lie in the future. */
	uint64_t states_since;
	uint64_t spans_since;
	uint64_t loss_end;

	/* Searches that input could make long draw on this, and every event adds to it. */
	uint64_t credit;

	struct relay relay;
	struct errand errand;
	struct {
		uint64_t span, disk;
	} requests[RECENT];
	struct pipeline {
		uint64_t id, hash, name, time;
		uint32_t pid, tid;
	} pipelines[RECENT];
	unsigned int pipeline_count;
};

void timeline_init(struct timeline *timeline, struct ktr_reader *reader);
void timeline_free(struct timeline *timeline);

/* Doubles the ring, unless it is as large as it may get. */
bool timeline_grow(struct timeline *timeline);

static inline struct stint *timeline_stint(const struct timeline *timeline, uint64_t sequence)
{
	if (sequence < timeline->first || timeline->next - sequence > timeline->size)
		return NULL;
	return &timeline->ring[sequence & (timeline->size - 1)];
}

static inline bool spend(uint64_t *credit, uint64_t amount)
{
	if (*credit < amount)
		return false;
	*credit -= amount;
	return true;
}

/* A map's key for an id or an address that is unique only within its process. */
static inline uint64_t process_key(uint32_t pid, uint64_t id)
{
	return id ^ pid * 0x9e3779b97f4a7c15ULL;
}

struct thread *timeline_find_thread(struct timeline *timeline, uint32_t tid);

/* Makes the thread if it is new. It lasts until timeline_forget() or timeline_trim(). */
static inline struct thread *timeline_thread(struct timeline *timeline, uint32_t tid)
{
	struct thread *thread = timeline->thread_cache[tid % THREAD_CACHE];

	return likely(thread && thread->now.tid == tid) ? thread :
							  timeline_find_thread(timeline, tid);
}

void timeline_rename(struct timeline *timeline, struct thread *thread);
void timeline_forget(struct timeline *timeline, uint32_t tid);

/* Forgets all threads if there are too many. */
void timeline_trim(struct timeline *timeline);

/* Ends the thread's stint with an event that proves that it was in @state. */
void timeline_close(struct timeline *timeline, struct thread *thread, uint64_t time,
		    enum thread_state state);

/* The same for the thread of a program's own event, and returns that thread. */
struct thread *timeline_split(struct timeline *timeline, const struct ktr_event *event);

/* Puts a finished stint that is no thread's own into the ring, and returns its sequence number. */
uint64_t timeline_add(struct timeline *timeline, const struct stint *stint);

/* Starts a stint in another state. */
void timeline_open(struct thread *thread, enum thread_state state);

void timeline_note_errand(struct timeline *timeline, uint32_t tid, uint64_t end, uint64_t duration);

/* lost, pause, resume and clock_epoch */
void timeline_gap(struct timeline *timeline, const struct ktr_event *event);

/* sched.c */
void timeline_kernel_event(struct timeline *timeline, const struct ktr_event *event);

/* locks.c: must see the end of a wait before timeline_end() does. */
void timeline_lock_event(struct timeline *timeline, const struct ktr_event *event);

/* relay.c */
void relay_request(struct relay *relay, uint32_t tid);
void relay_answer(struct relay *relay, uint32_t tid);
/* @wait is wineserver's own, and has just ended. */
void relay_server_wakeup(struct timeline *timeline, const struct stint *wait, uint64_t time);
/* @wait is on Windows objects, and links to wineserver, which has just ended it. */
void relay_wakeup(struct timeline *timeline, struct stint *wait, uint64_t time);
void relay_wait_begin(struct timeline *timeline, struct thread *thread);
void relay_wait_end(struct timeline *timeline, struct thread *thread, const struct ktr_event *end);

/* spans.c */
void timeline_begin(struct timeline *timeline, const struct ktr_event *event);
void timeline_end(struct timeline *timeline, const struct ktr_event *event);
void timeline_note_pipeline(struct timeline *timeline, const struct ktr_event *event);
const char *timeline_pipeline_name(const struct timeline *timeline, const struct stint *compile);

/* Returns the thread's last stint, which ends at the present. */
uint64_t timeline_present(struct timeline *timeline, const struct ktr_event *event);

/* calls.c */
struct scope scope_of(const struct timeline *timeline, const struct ktr_event *event);
const char *scope_name(const struct timeline *timeline, const struct scope *scope);
void calls_add(struct timeline *timeline, const struct scope *scope, uint64_t duration);
void calls_finish(struct timeline *timeline, struct analysis *analysis);

#endif

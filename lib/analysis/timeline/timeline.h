/* SPDX-License-Identifier: MIT */
/*
 * The recent past of every thread.
 *
 * Finished intervals go into one ring and are known by their sequence number. Each links to its
 * thread's previous interval, and a wait also to the interval of the thread that ended it. Links
 * to a previous interval only point back. Those to wakers may form a circle, so count the hops.
 */
#ifndef KATRA_ANALYSIS_TIMELINE_TIMELINE_H
#define KATRA_ANALYSIS_TIMELINE_TIMELINE_H

#include "analysis/timeline/interval.h"
#include "analysis/timeline/notes.h"
#include "analysis/timeline/pipelines.h"
#include "analysis/timeline/samples.h"

#define OPEN_SPANS 20
#define THREADS_MAX 16384
#define THREAD_CACHE 256

/* A job passes through only a few threads on its way to the one that does it. */
#define HOPS_KEPT 4

/* Spinning on a shorter job would hardly make a frame late. */
#define LONG_JOB_NS (4 * NS_PER_MS)

struct open_span {
	uint64_t id;
	uint64_t start;
	struct scope scope;
};

struct thread {
	struct interval now; /* not yet in the ring */
	uint64_t signal; /* when it last wrote a sync_signal */
	uint64_t switched; /* when it last got or left a CPU */
	uint64_t born; /* its process, if the trace shows that */
	uint64_t signalled; /* when it was last sent a signal, ... */
	uint32_t signaller; /* ... and by whom */
	uint64_t handled; /* when a signal last came that found it in no wait for one */
	uint32_t woken_by[HOPS_KEPT]; /* who ended its last wait, who had woken that one, ... */
	uint32_t holder; /* of the mutex, when its latest sync_wait began; 0 if unknown */
	uint16_t cpu; /* on which it waits for its turn */
	bool woken_early; /* before it had left the CPU */
	bool software_gpu;
	bool takes_commands; /* a runtime's thread to which the game hands its work */
	bool kernel;
	bool brief; /* a kernel thread or the recorder: its turns on a CPU are short */
	char name[KATRA_COMM_SIZE];
	unsigned int depth;
	struct open_span spans[OPEN_SPANS];
};

struct timeline {
	struct dictionary *dictionary;
	enum source source;
	bool scheduler; /* switches are recorded */
	bool wakers; /* so is who ends each wait; else only the shims can tell */
	bool memory_stalls; /* so are faults and reclaim */
	bool polled_frames; /* a thread that presents is polled, whatever the source */
	struct syscall_index syscalls;

	struct interval *ring;
	uint64_t size; /* a power of two */
	uint64_t first; /* no earlier interval is in the ring */
	uint64_t next;

	struct map threads;
	struct thread *thread_cache[THREAD_CACHE]; /* by the low bits of the id */

	/* Before these times, events may be missing. Each can lie in the future. */
	uint64_t states_since;
	uint64_t spans_since;
	uint64_t loss_end;
	uint64_t stack_loss_end;
	uint64_t skimmed_until;

	/* How many steps are left for searches that input could make long. */
	uint64_t budget;

	uint64_t presented; /* the time of the last present */
	struct pipelines pipelines;
	struct samples samples;
	struct notes notes;
};

void timeline_init(struct timeline *timeline, struct dictionary *dictionary);
void timeline_free(struct timeline *timeline);

/* A game that is no descendant of the recorder is polled, even if its launcher is not. */
static inline enum source timeline_source(const struct timeline *timeline)
{
	return timeline->polled_frames ? SOURCE_PROC : timeline->source;
}

/* Doubles the ring, unless it is as large as it may get. */
bool timeline_grow(struct timeline *timeline);

static inline struct interval *timeline_interval(const struct timeline *timeline, uint64_t sequence)
{
	if (sequence < timeline->first || timeline->next - sequence > timeline->size)
		return NULL;
	return &timeline->ring[sequence & (timeline->size - 1)];
}

static inline bool spend(uint64_t *budget, uint64_t amount)
{
	if (*budget < amount)
		return false;
	*budget -= amount;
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

/* Looks the thread up in the dictionary again. */
void timeline_rename(struct timeline *timeline, uint32_t tid);
void timeline_forget(struct timeline *timeline, uint32_t tid);

/* Forgets all threads if there are too many. */
void timeline_trim(struct timeline *timeline);

/* Ends the thread's interval with an event that proves that it was in @state. */
void timeline_close(struct timeline *timeline, struct thread *thread, uint64_t time,
		    enum thread_state state);

/* The same for the thread of a program's own event, and returns that thread. */
struct thread *timeline_split(struct timeline *timeline, const struct ktr_event *event);

/* If @time lies inside a finished interval, that keeps only the part from then on. */
void timeline_divide(struct timeline *timeline, struct interval *interval, uint64_t time);

/*
 * Cuts the thread's finished intervals at @time, so that those after it can be marked. Returns the
 * latest one, or NULL.
 */
struct interval *timeline_since(struct timeline *timeline, const struct thread *thread,
				uint64_t time);

/* Puts a finished interval that is no thread's own into the ring, and returns its number. */
uint64_t timeline_add(struct timeline *timeline, const struct interval *interval);

/* Starts an interval in another state. */
static inline void timeline_open(struct interval *now, enum thread_state state)
{
	now->state = state;
	now->wait = (struct wait){ 0 };
	now->waker = (struct waker){ 0 };
	now->stay = (struct stay){ 0 };
}

/* @waker ends a wait of @thread. A runtime waits for work in Windows' calls, and for its driver in
 * libc's. */
static inline void timeline_note_feeder(const struct thread *thread, struct thread *waker)
{
	const struct scope *call = &thread->now.call;

	if (likely(!thread->takes_commands) || thread->now.owner.role ||
	    waker->now.thread.runtime || waker->now.pid != thread->now.pid)
		return;
	if (call->kind == KATRA_KIND_SYNC_WAIT &&
	    (call->variant == KATRA_SYNC_ALERT || call->variant == KATRA_SYNC_EVENT))
		waker->now.thread.feeds_runtime = true;
}

/* The thread has just finished something, for which another may have been spinning. */
static inline void timeline_note_finish(struct timeline *timeline, const struct thread *thread)
{
	struct interval *last = timeline_interval(timeline, thread->now.prev);

	if (last)
		last->finishes = true;
}

/* Takes a lost, stacks_lost, pause, resume or clock_epoch event. */
void timeline_gap(struct timeline *timeline, const struct ktr_event *event);

#endif

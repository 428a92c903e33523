// SPDX-License-Identifier: MIT
#include "analysis/blame/evidence.h"

#include "analysis/blame/causes.h"

/* The mean of this many normal frames is steady enough to tell what grew. */
#define NORMAL_WALKS 6

/* Fewer minor faults than this cost a millisecond at most. One took 22 us in an emulated guest. */
#define MINOR_FAULTS_MIN 1000
#define MINOR_FAULT_MAX_NS (100 * NS_PER_US)

/* Sums the steps of one cause: by thread, and once the thread is known, by object. */
struct tally {
	enum cause cause;
	bool by_object;
	bool normal; /* a normal frame is being walked */
	uint32_t tid;
	struct evidence *evidence;
};

static uint64_t object_of(enum cause cause, const struct interval *interval)
{
	const struct cause_rule *rule = cause_rule(cause);

	if (!interval)
		return UINT64_MAX;
	return rule->object ? rule->object(interval) : 0;
}

/* When the table is full, a step takes the place of a share that is smaller than itself. */
static struct share *find_share(const struct tally *tally, uint64_t key, uint64_t ns)
{
	struct evidence *evidence = tally->evidence;
	struct share *share = evidence->shares;

	for (size_t i = 0; i < evidence->count; i++) {
		if (evidence->shares[i].key == key)
			return &evidence->shares[i];
		if (evidence->shares[i].ns < share->ns)
			share = &evidence->shares[i];
	}
	if (tally->normal)
		return NULL;
	if (evidence->count < SHARES_MAX)
		share = &evidence->shares[evidence->count++];
	else if (share->ns >= ns)
		return NULL;
	*share = (struct share){ .key = key };
	return share;
}

static void add(const struct tally *tally, const struct path_step *step, uint64_t key, uint64_t ns)
{
	const struct interval *interval = step_end(step);
	struct share *share = find_share(tally, key, ns);

	if (share && tally->normal)
		share->normal_ns += ns;
	if (!share || tally->normal)
		return;
	share->ns += ns;
	if (step->end - step->start > share->longest.end - share->longest.start)
		share->longest = *step;
	if (!interval)
		return;
	share->count += step->cause == CAUSE_PAGE_FAULT ? interval->fault_ends : step->idle;
	if (interval->state == THREAD_RUNNABLE && interval->competitors.unsure)
		share->unsure_ns += ns;
	if (interval->state != THREAD_BLOCKED)
		return;
	share->idle_ns += ns;
	share->completed_ns += interval->waker.kind == WAKER_DISK ? ns : 0;
	share->disk = interval->disk ?: share->disk;
}

static void tally_step(void *context, const struct path_step *step)
{
	const struct tally *tally = context;
	const struct interval *interval = step_blamed(step);
	uint32_t tid = interval ? interval->tid : step->tid;
	uint64_t ns = step->end - step->start;

	if (step->cause != tally->cause || (tally->by_object && tid != tally->tid))
		return;
	if (!tally->by_object) {
		add(tally, step, tid, ns);
	} else if (interval && step->cause == CAUSE_PREEMPTED) {
		add(tally, step, interval->competitors.last, ns - ns / 2);
		add(tally, step, interval->competitors.first, ns / 2);
	} else {
		add(tally, step, object_of(step->cause, interval), ns);
	}
}

static int by_growth(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	uint64_t grew_a = excess(a->ns, a->normal_ns), grew_b = excess(b->ns, b->normal_ns);

	return ORDER(grew_b, grew_a) ?: ORDER(b->ns, a->ns) ?: ORDER(a->key, b->key);
}

/* A frame that is explained without being late is compared with none. */
static size_t normal_walks(const struct inquiry *inquiry, const struct walked_frame *frame)
{
	if (frame == inquiry->frame && !frame->frame.late)
		return 0;
	return MIN(NORMAL_WALKS, inquiry->normal_count);
}

static void take_tally(const struct inquiry *inquiry, const struct walked_frame *frame,
		       struct tally *tally)
{
	struct evidence *evidence = tally->evidence;
	size_t walks = normal_walks(inquiry, frame);

	evidence->count = 0;
	tally->normal = false;
	walk(inquiry->timeline, &frame->route, inquiry->budget, tally_step, tally);
	if (evidence->count < 2)
		return;
	tally->normal = true;
	for (size_t i = 0; i < walks; i++)
		walk(inquiry->timeline, &inquiry->normal[i]->route, inquiry->budget, tally_step,
		     tally);
	for (size_t i = 0; walks && i < evidence->count; i++)
		evidence->shares[i].normal_ns /= walks;
	qsort(evidence->shares, evidence->count, sizeof(struct share), by_growth);
}

struct fault_count {
	uint32_t tid;
	uint64_t longest_run_ns; /* the count of a longer run says too little about one frame */
	uint64_t work_ns;
	double faults;
};

static void count_faults(void *context, const struct path_step *step)
{
	const struct interval *interval = step_end(step);
	struct fault_count *count = context;
	uint64_t ns = step->end - step->start;

	if (step->cause != CAUSE_CPU_WORK || step->tid != count->tid)
		return;
	count->work_ns += ns;
	if (interval->stay.minor_faults && interval->stay.ns &&
	    interval->stay.ns <= count->longest_run_ns)
		count->faults += (double)interval->stay.minor_faults * (double)ns /
				 (double)interval->stay.ns;
}

/* The thread's minor faults on the path, if those beyond normal could account for its work. */
static uint64_t find_minor_faults(const struct inquiry *inquiry, const struct walked_frame *frame,
				  uint32_t tid)
{
	uint64_t duration = frame->frame.duration_ns;
	struct fault_count here = { tid, add_capped(duration, duration / 2) }, normal = here;
	size_t walks = normal_walks(inquiry, frame);
	double more;

	walk(inquiry->timeline, &frame->route, inquiry->budget, count_faults, &here);
	if (here.faults < MINOR_FAULTS_MIN)
		return 0;
	for (size_t i = 0; i < walks; i++)
		walk(inquiry->timeline, &inquiry->normal[i]->route, inquiry->budget, count_faults,
		     &normal);
	more = here.faults - normal.faults / (double)MAX(walks, 1);
	if (more < MINOR_FAULTS_MIN || more * MINOR_FAULT_MAX_NS < (double)here.work_ns)
		return 0;
	return (uint64_t)here.faults;
}

void gather_evidence(const struct inquiry *inquiry, const struct walked_frame *frame,
		     enum cause cause, struct evidence *evidence)
{
	struct tally tally = { .cause = cause, .evidence = evidence };

	evidence->frame = frame;
	evidence->cause = cause;
	evidence->minor_faults = 0;
	take_tally(inquiry, frame, &tally);
	if (!evidence->count)
		return;
	tally.tid = evidence->shares[0].key;
	tally.by_object = true;
	take_tally(inquiry, frame, &tally);
	if (cause == CAUSE_CPU_WORK)
		evidence->minor_faults = find_minor_faults(inquiry, frame, tally.tid);
}

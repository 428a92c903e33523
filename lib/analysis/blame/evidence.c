// SPDX-License-Identifier: MIT
#include "analysis/blame/evidence.h"

#include "analysis/blame/causes.h"
#include "analysis/blame/profile.h"

/* Fewer minor faults than this cost a millisecond at most. One took 22 us in an emulated guest. */
#define MINOR_FAULTS_MIN 1000
#define MINOR_FAULT_MAX_NS (100 * NS_PER_US)

/* Sums the steps of one cause: by thread, and once the thread is known, by object. */
struct counting {
	enum cause cause;
	bool by_object;
	uint32_t tid;
	struct evidence *evidence;
};

size_t divide_step(const struct path_step *step, struct portion *portions)
{
	const struct cause_rule *rule = cause_rule(step->cause);
	const struct interval *interval = step_blamed(step);
	uint64_t ns = step->end - step->start;

	if (interval && step->cause == CAUSE_PREEMPTED) {
		portions[0] = (struct portion){ interval->competitors.last, ns - ns / 2 };
		portions[1] = (struct portion){ interval->competitors.first, ns / 2 };
		return 2;
	}
	portions[0] = (struct portion){ interval ? 0 : UINT64_MAX, ns };
	if (interval && rule->object)
		portions[0].object = rule->object(interval);
	return 1;
}

/* When the table is full, a step takes the place of a share that is smaller than itself. */
static struct share *find_share(const struct counting *counting, uint64_t key, uint64_t ns)
{
	struct evidence *evidence = counting->evidence;
	struct share *share = evidence->shares;

	for (size_t i = 0; i < evidence->count; i++) {
		if (evidence->shares[i].key == key)
			return &evidence->shares[i];
		if (evidence->shares[i].ns < share->ns)
			share = &evidence->shares[i];
	}
	if (evidence->count < SHARES_MAX)
		share = &evidence->shares[evidence->count++];
	else if (share->ns >= ns)
		return NULL;
	*share = (struct share){ .key = key };
	return share;
}

/* A wait comes in pieces if the recorder begins or ends its polling during it. */
static bool is_same_wait(const struct interval *earlier, const struct interval *later)
{
	return later && later->start == earlier->end && later->state != earlier->state;
}

static void add(const struct counting *counting, const struct path_step *step, uint64_t key,
		uint64_t ns)
{
	const struct interval *interval = step_end(step);
	struct share *share = find_share(counting, key, ns);

	if (!share)
		return;
	share->ns += ns;
	if (step->end - step->start > share->longest.end - share->longest.start)
		share->longest = *step;
	if (!interval)
		return;
	if (step->cause == CAUSE_PAGE_FAULT) {
		share->count += interval->fault_ends;
	} else if (step->idle) {
		share->count += !is_same_wait(interval, share->counted);
		share->counted = interval;
	}
	if (interval->state == THREAD_RUNNABLE && interval->competitors.unsure)
		share->unsure_ns += ns;
	if (interval->state != THREAD_BLOCKED)
		return;
	share->idle_ns += ns;
	share->completed_ns += interval->waker.kind == WAKER_DISK ? ns : 0;
	share->disk = interval->disk ?: share->disk;
}

static void count_step(void *context, const struct path_step *step)
{
	const struct counting *counting = context;
	struct portion portions[PORTIONS_MAX];

	if (step->cause != counting->cause)
		return;
	if (!counting->by_object)
		add(counting, step, step_blamed_tid(step), step->end - step->start);
	else if (step_blamed_tid(step) == counting->tid)
		for (size_t i = 0, count = divide_step(step, portions); i < count; i++)
			add(counting, step, portions[i].object, portions[i].ns);
}

static int by_growth(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	uint64_t grew_a = excess(a->ns, a->normal_ns), grew_b = excess(b->ns, b->normal_ns);

	return ORDER(grew_b, grew_a) ?: ORDER(b->ns, a->ns) ?: ORDER(a->key, b->key);
}

static void count_up(const struct inquiry *inquiry, const struct walked_frame *frame,
		     struct counting *counting)
{
	struct evidence *evidence = counting->evidence;

	evidence->count = 0;
	walk(inquiry->timeline, &frame->route, inquiry->budget, count_step, counting);
	if (evidence->count < 2)
		return;
	if (is_compared(inquiry, frame))
		profile_update(inquiry);
	for (size_t i = 0; is_compared(inquiry, frame) && i < evidence->count; i++) {
		struct share *share = &evidence->shares[i];

		share->normal_ns =
			counting->by_object ?
				profile_of_object(inquiry->profile, counting->cause, counting->tid,
						  share->key) :
				profile_of_thread(inquiry->profile, counting->cause, share->key);
		share->normal_ns = evidence_allowance(evidence, share->ns, share->normal_ns);
	}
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
	size_t walks = is_compared(inquiry, frame) ? inquiry->walkable_count : 0;
	double more;

	walk(inquiry->timeline, &frame->route, inquiry->budget, count_faults, &here);
	if (here.faults < MINOR_FAULTS_MIN)
		return 0;
	for (size_t i = 0; i < walks; i++)
		walk(inquiry->timeline, &inquiry->walkable[i]->route, inquiry->budget, count_faults,
		     &normal);
	more = here.faults - normal.faults / (double)MAX(walks, 1);
	if (more < MINOR_FAULTS_MIN || more * MINOR_FAULT_MAX_NS < (double)here.work_ns)
		return 0;
	return (uint64_t)here.faults;
}

void gather_evidence(const struct inquiry *inquiry, const struct walked_frame *frame,
		     enum cause cause, bool slack, struct evidence *evidence)
{
	struct counting counting = { .cause = cause, .evidence = evidence };

	evidence->frame = frame;
	evidence->cause = cause;
	evidence->slack = slack;
	evidence->minor_faults = 0;
	evidence->spin = NULL;
	evidence->known_peer = false;
	evidence->finisher = 0;
	evidence->busier = 0;
	evidence->throttled = NULL;
	evidence->rival_guessed = false;
	evidence->pressed = false;
	count_up(inquiry, frame, &counting);
	if (!evidence->count)
		return;
	counting.tid = evidence->shares[0].key;
	counting.by_object = true;
	count_up(inquiry, frame, &counting);
	if (cause == CAUSE_CPU_WORK)
		evidence->minor_faults = find_minor_faults(inquiry, frame, counting.tid);
}

// SPDX-License-Identifier: MIT
/* Walks an explained frame again, for the detail that every frame's walk leaves out. */
#include <stdio.h>
#include <string.h>

#include "analysis/explain.h"

#define NORMAL_WALKS 6
#define MINOR_FAULTS_MIN 1000
#define MINOR_FAULT_MAX_NS (100 * NS_PER_US) /* one took 22 us in an emulated guest */

/* Sums the steps of one cause: by thread, and once the thread is known, by object. */
struct tally {
	enum cause cause;
	bool by_object;
	bool normal; /* a normal frame is being walked */
	uint32_t tid;
	struct evidence *evidence;
};

static uint64_t object_of(const struct step *step, const struct stint *stint)
{
	uint64_t place = stint->zone ^ stint->call.kind ^ (uint64_t)stint->call.variant << 8;

	switch (step->cause) {
	case CAUSE_PAGE_FAULT:
		return stint->fault_file;
	case CAUSE_CPU_WORK:
	case CAUSE_UNKNOWN:
		return place;
	case CAUSE_SLEEP:
	case CAUSE_BLOCKED:
		return place ^ stint->call.key ^ stint->syscall << 16 ^
		       (uint64_t)stint->waker_tid << 32;
	case CAUSE_GPU_ALLOC:
	case CAUSE_GPU_WAIT:
	case CAUSE_PACING:
		return stint->owner.kind ^ (is_opengl(&stint->owner) ? stint->owner.key : 0);
	case CAUSE_PIPELINE_COMPILE:
		return stint->owner.key ^ stint->owner.value;
	case CAUSE_FILE_IO:
		return stint->owner.key;
	default:
		return 0;
	}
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

static void add(const struct tally *tally, const struct step *step, uint64_t key, uint64_t ns)
{
	const struct stint *stint = step->chain[step->depth];
	struct share *share = find_share(tally, key, ns);

	if (share && tally->normal)
		share->normal_ns += ns;
	if (!share || tally->normal)
		return;
	share->ns += ns;
	if (step->end - step->start > share->longest.end - share->longest.start)
		share->longest = *step;
	if (!stint)
		return;
	share->count +=
		step->cause == CAUSE_PAGE_FAULT ? !!(stint->flags & FAULT_ENDS) : step->idle;
	share->unsure_ns += stint->flags & RIVALS_UNSURE ? ns : 0;
	if (stint->state != THREAD_BLOCKED)
		return;
	share->idle_ns += ns;
	share->completed_ns += stint->flags & WOKEN_BY_COMPLETION ? ns : 0;
	share->disk = stint->disk ?: share->disk;
}

static void tally_step(void *context, const struct step *step)
{
	const struct tally *tally = context;
	const struct stint *stint = step->chain[step->blamed];
	uint32_t tid = stint ? stint->tid : step->tid;
	uint64_t ns = step->end - step->start;

	if (step->cause != tally->cause || (tally->by_object && tid != tally->tid))
		return;
	if (!tally->by_object) {
		add(tally, step, tid, ns);
	} else if (stint && step->cause == CAUSE_PREEMPTED) {
		add(tally, step, stint->rivals[1], ns - ns / 2);
		add(tally, step, stint->rivals[0], ns / 2);
	} else {
		add(tally, step, stint ? object_of(step, stint) : UINT64_MAX, ns);
	}
}

static int by_growth(const void *left, const void *right)
{
	const struct share *a = left, *b = right;
	uint64_t grew_a = excess(a->ns, a->normal_ns), grew_b = excess(b->ns, b->normal_ns);

	return ORDER(grew_b, grew_a) ?: ORDER(b->ns, a->ns) ?: ORDER(a->key, b->key);
}

/* A frame that is explained without being late is compared with none. */
static size_t normal_walks(const struct inquiry *inquiry, const struct walked *frame)
{
	if (frame == inquiry->frame && !frame->frame.late)
		return 0;
	return MIN(NORMAL_WALKS, inquiry->normal_count);
}

static void take_tally(const struct inquiry *inquiry, const struct walked *frame,
		       struct tally *tally)
{
	struct evidence *evidence = tally->evidence;
	size_t walks = normal_walks(inquiry, frame);

	evidence->count = 0;
	tally->normal = false;
	walk(inquiry->timeline, &frame->route, inquiry->credit, tally_step, tally);
	if (evidence->count < 2)
		return;
	tally->normal = true;
	for (size_t i = 0; i < walks; i++)
		walk(inquiry->timeline, &inquiry->normal[i]->route, inquiry->credit, tally_step,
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

static void count_faults(void *context, const struct step *step)
{
	const struct stint *stint = step->chain[step->depth];
	struct fault_count *count = context;
	uint64_t ns = step->end - step->start;

	if (step->cause != CAUSE_CPU_WORK || step->tid != count->tid)
		return;
	count->work_ns += ns;
	if (stint->minor_faults && stint->run_ns && stint->run_ns <= count->longest_run_ns)
		count->faults += (double)stint->minor_faults * (double)ns / (double)stint->run_ns;
}

/* The thread's minor faults on the path, if those beyond normal could account for its work. */
static uint64_t find_minor_faults(const struct inquiry *inquiry, const struct walked *frame,
				  uint32_t tid)
{
	uint64_t duration = frame->frame.duration_ns;
	struct fault_count here = { tid, add_capped(duration, duration / 2) }, normal = here;
	size_t walks = normal_walks(inquiry, frame);
	double more;

	walk(inquiry->timeline, &frame->route, inquiry->credit, count_faults, &here);
	if (here.faults < MINOR_FAULTS_MIN)
		return 0;
	for (size_t i = 0; i < walks; i++)
		walk(inquiry->timeline, &inquiry->normal[i]->route, inquiry->credit, count_faults,
		     &normal);
	more = here.faults - normal.faults / (double)MAX(walks, 1);
	if (more < MINOR_FAULTS_MIN || more * MINOR_FAULT_MAX_NS < (double)here.work_ns)
		return 0;
	return (uint64_t)here.faults;
}

void gather_evidence(const struct inquiry *inquiry, const struct walked *frame, enum cause cause,
		     struct evidence *evidence)
{
	struct tally tally = { .cause = cause, .evidence = evidence };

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

struct splitter {
	struct hitch *hitch;
	size_t most;
	struct segment longest[CAUSE_COUNT];
};

static bool extend(struct segment *later, const struct segment *earlier)
{
	if (later->tid != earlier->tid || later->cause != earlier->cause ||
	    later->state != earlier->state || later->depth != earlier->depth)
		return false;
	later->start_ns = earlier->start_ns;
	later->duration_ns += earlier->duration_ns;
	return true;
}

static void add_segment(void *context, const struct step *step)
{
	const struct stint *stint = step->chain[step->depth];
	struct splitter *splitter = context;
	struct hitch *hitch = splitter->hitch;
	struct segment segment = {
		.start_ns = step->start,
		.duration_ns = step->end - step->start,
		.tid = step->tid,
		.cause = step->cause,
		.state = stint ? stint->state : THREAD_UNKNOWN,
		.depth = step->depth,
	};

	if (segment.duration_ns > splitter->longest[step->cause].duration_ns)
		splitter->longest[step->cause] = segment;
	if (hitch->summed)
		return;
	if (hitch->segments.count &&
	    extend(&hitch->segments.items[hitch->segments.count - 1], &segment))
		return;
	hitch->summed = hitch->segments.count == splitter->most;
	*vector_add(&hitch->segments) = segment;
}

static void sum_segments(const struct splitter *splitter, struct hitch *hitch)
{
	uint64_t time = hitch->frame.start_ns;

	hitch->segments.count = 0;
	for (int cause = 0; cause < CAUSE_COUNT; cause++) {
		struct segment sum = splitter->longest[cause];

		sum.tid = sum.duration_ns ? sum.tid : hitch->frame.tid;
		sum.cause = cause;
		sum.start_ns = time;
		sum.duration_ns = hitch->frame.cause_ns[cause];
		time += sum.duration_ns;
		if (sum.duration_ns)
			*vector_add(&hitch->segments) = sum;
	}
}

void gather_segments(const struct inquiry *inquiry, struct hitch *hitch)
{
	struct splitter splitter = { hitch, inquiry->max_segments };
	struct segment *items;
	size_t count;

	walk(inquiry->timeline, &inquiry->frame->route, inquiry->credit, add_segment, &splitter);
	if (hitch->summed)
		sum_segments(&splitter, hitch);
	count = hitch->segments.count;
	items = xcalloc(count, sizeof(*items));
	for (size_t i = 0; i < count; i++)
		items[i] = hitch->segments.items[hitch->summed ? i : count - 1 - i];
	free(hitch->segments.items);
	hitch->segments.items = items;
	hitch->segments.room = count;
}

static int by_length(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	if (a->duration_ns != b->duration_ns)
		return ORDER(b->duration_ns, a->duration_ns);
	return ORDER(a->start_ns, b->start_ns) ?: ORDER(a->tid, b->tid);
}

static int by_thread(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: ORDER(a->start_ns, b->start_ns);
}

static void keep_longest(struct hitch *hitch, size_t most)
{
	vector_sort(&hitch->activities, by_length);
	hitch->activities.count = MIN(hitch->activities.count, most);
}

static void add_activity(const struct timeline *timeline, const struct stint *stint, uint64_t end,
			 size_t most, struct hitch *hitch)
{
	uint64_t start = MAX(stint->start, hitch->frame.start_ns);
	const char *label = NULL;
	struct activity *activity;

	end = MIN(end, hitch->frame.start_ns + hitch->frame.duration_ns);
	if (start >= end || (stint->flags & (WAIT_UNBORN | IS_COPY)) ||
	    (!stint->state && !stint->call.role && !stint->zone))
		return;
	if (stint->fault_start && stint->state == THREAD_BLOCKED)
		label = "page fault";
	else if (stint->call.role)
		label = scope_name(timeline, &stint->call);
	else if (stint->zone)
		label = ktr_string(timeline->reader, stint->zone);
	else if (stint->state == THREAD_BLOCKED)
		label = syscalls[stint->syscall].name;
	if (hitch->activities.count / 2 >= most)
		keep_longest(hitch, most);
	activity = vector_add(&hitch->activities);
	*activity = (struct activity){ start, end - start, stint->tid, stint->state };
	snprintf(activity->label, sizeof(activity->label), "%s", label ?: "");
}

void gather_activities(const struct timeline *timeline, const struct walked *frame,
		       uint64_t *credit, size_t most, struct hitch *hitch)
{
	uint64_t first = MAX(frame->first, excess(timeline->next, timeline->size));

	if (!spend(credit, timeline->next - first + timeline->threads.size))
		return;
	for (uint64_t i = MAX(first, timeline->first); i < timeline->next; i++) {
		const struct stint *stint = timeline_stint(timeline, i);

		add_activity(timeline, stint, stint->end, most, hitch);
	}
	map_for_each(&timeline->threads, slot) {
		const struct thread *thread = slot->value;

		if (thread->now.start >= timeline->states_since)
			add_activity(timeline, &thread->now, UINT64_MAX, most, hitch);
	}
	keep_longest(hitch, most);
	vector_sort(&hitch->activities, by_thread);
}

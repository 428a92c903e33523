// SPDX-License-Identifier: MIT
#include "analysis/gpu/blame.h"

#include <inttypes.h>

#include "analysis/blame/describe.h"
#include "analysis/blame/sentence.h"
#include "analysis/gpu/division.h"
#include "analysis/gpu/samples.h"
#include "analysis/gpu/words.h"

/* Shorter steps of the path are not worth a search among the jobs. */
#define WAIT_MIN_NS (100 * NS_PER_US)

/* A part of the wait must have grown by this much of the whole's growth to be its reason. */
#define ACCOUNTS_FOR(growth_ns) ((growth_ns) / 2)
#define CLOSE_SECOND(growth_ns) ((growth_ns) / 2)

/* The layer asks for the budget at a present, ten times a second. */
#define BUDGET_LAG_NS (150 * NS_PER_MS)

/* A shortage explains what follows this soon. A step's start is known less exactly. */
#define SHORTAGE_LEAD_NS (250 * NS_PER_MS)
#define STEP_LEAD_NS (2 * NS_PER_S)

struct dividing {
	const struct inquiry *inquiry;
	enum cause cause;
	uint32_t pid;
	struct division division;
};

static bool is_gpus(enum cause cause)
{
	return cause == CAUSE_GPU_WAIT || cause == CAUSE_PACING;
}

/* A driver makes room inside the call that needs it, and may wait there for its copies. */
static bool moved_in_call(const struct inquiry *inquiry, const struct path_step *step)
{
	const struct interval *interval = step_blamed(step);
	const struct gpu_move *move;

	if (!interval || (interval->call.kind != KATRA_KIND_VK_QUEUE_SUBMIT &&
			  interval->owner.role != ROLE_ALLOC))
		return false;
	for_each_recent(&inquiry->gpu->moves, move, step->start, step->end, inquiry->gpu->budget)
		if (move->tid == interval->tid)
			return true;
	return false;
}

static void divide_path_step(void *context, const struct path_step *step)
{
	struct dividing *dividing = context;
	const struct inquiry *inquiry = dividing->inquiry;

	if (step->cause != dividing->cause || step->end - step->start < WAIT_MIN_NS)
		return;
	if (moved_in_call(inquiry, step))
		dividing->division.moving_ns += step->end - step->start;
	else if (is_gpus(step->cause))
		divide_wait(inquiry->gpu, dividing->pid, step->start, step->end,
			    inquiry->gpu->budget, &dividing->division);
}

static struct division divide_frames(const struct inquiry *inquiry, enum cause cause,
				     const struct walked_frame *const *frames, size_t count)
{
	struct dividing dividing = { inquiry, cause, inquiry->frame->frame.pid };

	for (size_t i = 0; i < count; i++)
		walk(inquiry->timeline, &frames[i]->route, inquiry->budget, divide_path_step,
		     &dividing);
	return dividing.division;
}

/* What grew in a wait, against the mean of the normal frames. */
struct growth {
	uint64_t own_ns, moving_ns, rival_ns;
	const struct rival *rival;
	bool beside; /* the rival worked on another ring */
	bool shared; /* the process's own work had company */
};

static struct growth compare(const struct division *here, const struct division *normal,
			     uint64_t frames)
{
	struct growth growth = { excess(here->own_ns, normal->own_ns / frames),
				 excess(here->moving_ns, normal->moving_ns / frames),
				 .shared = mostly(here->shared_ns, here->own_ns) };

	for (size_t i = 0; i < here->rival_count; i++) {
		const struct rival *rival = &here->rivals[i];
		struct rival usual = *(division_rival(normal, rival->pid) ?: &(struct rival){ 0 });
		uint64_t ahead_ns = excess(rival->ahead_ns, usual.ahead_ns / frames);
		uint64_t beside_ns = excess(rival->beside_ns, usual.beside_ns / frames);

		/* A program that is always there is no reason for one frame's work to take longer.
		 */
		if (usual.beside_ns > normal->own_ns) {
			growth.own_ns += beside_ns;
			growth.shared = true;
			beside_ns = 0;
		}
		if (ahead_ns + beside_ns > growth.rival_ns) {
			growth.rival_ns = ahead_ns + beside_ns;
			growth.rival = rival;
			growth.beside = beside_ns > ahead_ns;
		}
	}
	return growth;
}

/* What is being added to a hitch. */
struct answer {
	const struct inquiry *inquiry;
	struct hitch *hitch;
	struct sentence sentence;
	enum cause cause;
	uint32_t doubts;
};

/* Returns whether the GPU's own record accounts for the growth. */
static bool blame_division(struct answer *answer, const struct division *here,
			   const struct growth *growth, uint64_t start, uint64_t end)
{
	const struct inquiry *inquiry = answer->inquiry;
	uint64_t most = MAX(growth->own_ns, MAX(growth->moving_ns, growth->rival_ns));
	uint64_t rest = growth->own_ns + growth->moving_ns + growth->rival_ns - most;

	if (!most ||
	    most + rest < ACCOUNTS_FOR(MIN(answer->hitch->growth_ns, answer->hitch->lost_ns)))
		return false;
	answer->doubts |= doubt_if(rest >= CLOSE_SECOND(most), DOUBT_MIXED);
	if (most == growth->own_ns) {
		answer->cause = CAUSE_GPU_WAIT;
		answer->doubts |= doubt_if(growth->shared, DOUBT_GPU_SHARED);
		say_own_work(&answer->sentence, here,
			     division_submit(inquiry->gpu, here, inquiry->gpu->budget), start);
	} else if (most == growth->moving_ns) {
		answer->cause = CAUSE_GPU_MEMORY;
		say_moves(&answer->sentence, inquiry->gpu, here->moving_ns, start, end,
			  inquiry->gpu->budget);
	} else {
		answer->cause = CAUSE_GPU_RIVAL;
		answer->doubts |= doubt_if(growth->beside, DOUBT_GPU_SHARED);
		say_rival(&answer->sentence, growth->rival, growth->beside);
	}
	return true;
}

static uint64_t onset_of(const struct inquiry *inquiry)
{
	return inquiry->alike_count ? inquiry->alike.start : inquiry->frame->route.start;
}

static void blame_sampled_rival(struct answer *answer)
{
	const struct inquiry *inquiry = answer->inquiry;
	const struct route *route = &inquiry->frame->route;
	const struct gpu_loss loss = {
		inquiry->frame->frame.pid, onset_of(inquiry),	route->start, route->end,
		answer->hitch->growth_ns,  inquiry->alike_count
	};
	struct katra_client_payload rival;

	if (!find_sampled_rival(inquiry->gpu, &loss, inquiry->gpu->budget, &rival))
		return;
	answer->sentence.length = 0;
	answer->cause = CAUSE_GPU_RIVAL;
	answer->doubts = 1U << DOUBT_GPU_SAMPLED;
	say_sampled_rival(&answer->sentence, &rival);
}

/* A heap that was as full in the normal frames is worth a word, but is not what changed. */
static void blame_heap(struct answer *answer)
{
	const struct inquiry *inquiry = answer->inquiry;
	const struct heap_level *level =
		heaps_at(&inquiry->gpu->heaps, inquiry->frame->frame.pid,
			 inquiry->frame->route.end + BUDGET_LAG_NS, inquiry->gpu->budget);
	uint64_t lead_ns = inquiry->alike_count ? STEP_LEAD_NS : SHORTAGE_LEAD_NS;
	bool on_gpu = answer->cause == CAUSE_GPU_WAIT || answer->cause == CAUSE_GPU_ALLOC;
	bool fresh = level && level->short_at && level->short_at + lead_ns >= onset_of(inquiry);

	if (!level)
		return;
	answer->hitch->video_usage = level->usage;
	answer->hitch->video_budget = level->budget;
	if (answer->cause == CAUSE_GPU_MEMORY ||
	    ((fresh || level->full) && (on_gpu || inquiry->alike_count)))
		say_heap(&answer->sentence, level, fresh);
	if (fresh && on_gpu) {
		answer->cause = CAUSE_GPU_MEMORY;
		answer->doubts |= 1U << DOUBT_GPU_SAMPLED;
	}
}

static uint32_t doubts_of_display(const struct held *held)
{
	return doubt_if(held->roughly, DOUBT_SHOWN_ROUGHLY) |
	       doubt_if(held->unsure, DOUBT_NOT_READY);
}

static void conclude(struct answer *answer)
{
	struct hitch *hitch = answer->hitch;
	struct link *last = &hitch->chain.items[hitch->chain.count - 1];
	char **texts[] = { &hitch->detail, &last->text };

	for (size_t i = 0; answer->sentence.length && i < ARRAY_SIZE(texts); i++) {
		char *longer = xasprintf("%s%.*s", *texts[i], (int)answer->sentence.length,
					 answer->sentence.text);

		free(*texts[i]);
		*texts[i] = longer;
	}
	if (answer->cause == CAUSE_GPU_MEMORY)
		blame(&answer->sentence, "video memory");
	if (answer->sentence.culprit[0]) {
		free(hitch->culprit);
		hitch->culprit = xstrdup(answer->sentence.culprit);
	}
	/* Where the game happened to wait is of no account when another program held it up. */
	if (answer->cause == CAUSE_GPU_RIVAL || answer->cause == CAUSE_COMPOSITOR) {
		free(hitch->code.function);
		hitch->code.function = NULL;
	}
	/* What the wait was for is no longer in doubt. */
	if (answer->cause != hitch->cause)
		hitch->doubts &=
			~(1U << DOUBT_NO_WAKER | 1U << DOUBT_OUTSIDE | 1U << DOUBT_SPINNING);
	hitch->doubts |= answer->doubts;
	hitch->cause = answer->cause;
}

static bool may_be_gpus(const struct gpu_log *log, enum cause cause)
{
	if (is_gpus(cause))
		return log->jobs.next || log->batches.next || log->moves.next;
	return log->moves.next &&
	       (cause == CAUSE_GPU_ALLOC || cause == CAUSE_CPU_WORK || cause == CAUSE_BLOCKED);
}

/* Returns whether there is nothing to be learnt from coarser evidence. */
static bool blame_path(struct answer *answer, const struct walked_frame *source, enum cause on_path)
{
	const struct inquiry *inquiry = answer->inquiry;
	struct division here, normal;
	struct growth growth;

	if (!may_be_gpus(inquiry->gpu, on_path))
		return false;
	here = divide_frames(inquiry, on_path, &source, 1);
	normal = divide_frames(inquiry, on_path, inquiry->walkable, inquiry->walkable_count);
	growth = compare(&here, &normal, MAX(inquiry->walkable_count, 1));
	/* A count that was cut short would make anything seem to have grown. */
	if (!*inquiry->budget || !*inquiry->gpu->budget)
		return true;
	if (!blame_division(answer, &here, &growth, source->route.start, source->route.end))
		return here.by_jobs;
	/* A wait for the swapchain ends with the display, and only by way of that with the GPU. */
	answer->doubts |= doubt_if(on_path == CAUSE_PACING, DOUBT_QUEUED);
	return here.by_jobs;
}

void refine_by_gpu(const struct inquiry *inquiry, const struct walked_frame *source,
		   enum cause on_path, struct hitch *hitch)
{
	struct answer answer = { inquiry, hitch, { inquiry->timeline }, hitch->cause };
	const struct held *held = &inquiry->frame->held;
	bool by_jobs = false;

	if (!inquiry->frame->frame.late)
		return;
	/* A compile that the stacks have shown stays one, though the GPU's thread made it. */
	if (hitch->cause == on_path || hitch->cause == CAUSE_GPU_WAIT)
		by_jobs = blame_path(&answer, source, on_path);
	if (answer.cause == CAUSE_PACING && !held->by_gpu && held->lost_ns &&
	    held->lost_ns >= ACCOUNTS_FOR(hitch->growth_ns)) {
		answer.cause = CAUSE_COMPOSITOR;
		answer.doubts |= doubts_of_display(held);
		say_held_earlier(&answer.sentence, held);
	}
	if (is_gpus(answer.cause) && !by_jobs)
		blame_sampled_rival(&answer);
	blame_heap(&answer);
	conclude(&answer);
}

void explain_by_display(const struct inquiry *inquiry, struct hitch *hitch)
{
	const struct walked_frame *walked = inquiry->frame;
	const struct held *held = &walked->held;
	struct answer answer = { inquiry, hitch, { inquiry->timeline } };
	struct division here = { 0 }, normal = { 0 };
	struct growth growth;

	hitch->cause = answer.cause = held->by_gpu ? CAUSE_GPU_WAIT : CAUSE_COMPOSITOR;
	hitch->lost_ns = hitch->growth_ns = held->lost_ns;
	answer.doubts = doubts_of_display(held) | doubt_if(walked->lossy, DOUBT_LOST);
	describe_plainly(inquiry->timeline, "presented it on time", hitch);
	say_held(&answer.sentence, held, walked->route.end, walked->frame.fate == FRAME_DROPPED);
	if (held->by_gpu) {
		divide_wait(inquiry->gpu, walked->frame.pid, walked->route.end, held->ready,
			    inquiry->gpu->budget, &here);
		for (size_t i = 0; i < inquiry->walkable_count; i++) {
			const struct route *route = &inquiry->walkable[i]->route;

			divide_wait(inquiry->gpu, walked->frame.pid, route->start, route->end,
				    inquiry->gpu->budget, &normal);
		}
		growth = compare(&here, &normal, MAX(inquiry->walkable_count, 1));
		blame_division(&answer, &here, &growth, walked->route.start, held->ready);
		blame_heap(&answer);
	}
	conclude(&answer);
	hitch->certainty = hitch->doubts ? CERTAINTY_PROBABLE : CERTAINTY_CERTAIN;
	hitch->advice = cause_advice(hitch->cause);
}

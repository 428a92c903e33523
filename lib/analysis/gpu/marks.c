// SPDX-License-Identifier: MIT
/* What the GPU and the display did during one frame, for a drawing. */
#include <inttypes.h>

#include "analysis/gpu/blame.h"
#include "analysis/gpu/words.h"

/* More than a drawing can tell apart. */
#define MARKS_MAX 512

struct marking {
	const struct inquiry *inquiry;
	struct hitch *hitch;
	uint64_t start, end;
};

static struct gpu_mark *add_mark(struct marking *marking, enum gpu_mark_kind kind, uint64_t start,
				 uint64_t end, const char *lane)
{
	struct gpu_mark *mark;

	if (end < marking->start || start > marking->end || end < start ||
	    marking->hitch->gpu_marks.count == MARKS_MAX)
		return NULL;
	start = MAX(start, marking->start);
	mark = vector_add(&marking->hitch->gpu_marks);
	*mark = (struct gpu_mark){ start, MIN(end, marking->end) - start, kind };
	snprintf(mark->lane, sizeof(mark->lane), "%s", lane);
	return mark;
}

static void mark_display(struct marking *marking)
{
	const struct inquiry *inquiry = marking->inquiry;
	const struct display_news *news;

	for_each_recent(&inquiry->gpu->news, news, marking->start, marking->end + GPU_NEWS_NS,
			inquiry->gpu->budget) {
		struct gpu_mark *mark;

		if (news->pid && news->pid != inquiry->frame->frame.pid)
			continue;
		mark = add_mark(marking, news->pid ? MARK_SHOWN : MARK_VBLANK, news->when,
				news->when, news->pid ? "frames shown" : "vblanks");
		if (mark)
			snprintf(mark->label, sizeof(mark->label), "%s %" PRIu64,
				 news->pid ? "frame" : "CRTC", news->number);
	}
}

/* Returns whether the game has any. */
static bool mark_jobs(struct marking *marking)
{
	const struct inquiry *inquiry = marking->inquiry;
	const struct gpu_job *job;
	bool any = false;

	for_each_recent(&inquiry->gpu->jobs, job, marking->start, marking->end + GPU_NEWS_NS,
			inquiry->gpu->budget) {
		bool own = job->pid == inquiry->frame->frame.pid;
		struct gpu_mark *mark =
			add_mark(marking,
				 job->moves ? MARK_MOVE :
				 own	    ? MARK_OWN :
					      MARK_RIVAL,
				 job->started, job->time,
				 text_in(inquiry->timeline, job->ring_name) ?: "ring");

		any |= own;
		if (mark)
			snprintf(mark->label, sizeof(mark->label), "%s",
				 job->moves ?
					 "moving memory" :
					 gpu_user_name(inquiry->timeline, job->pid, job->tid).text);
	}
	return any;
}

static void mark_batches(struct marking *marking)
{
	const struct inquiry *inquiry = marking->inquiry;
	const struct gpu_batch *batch;

	for_each_recent(&inquiry->gpu->batches, batch, marking->start, marking->end + GPU_NEWS_NS,
			inquiry->gpu->budget)
		if (batch->pid == inquiry->frame->frame.pid)
			add_mark(marking, MARK_OWN, batch->started, batch->ended, "GPU");
}

void gather_gpu_marks(const struct inquiry *inquiry, struct hitch *hitch)
{
	const struct walked_frame *walked = inquiry->frame;
	struct marking marking = { inquiry, hitch, walked->route.start,
				   MAX(walked->route.end, walked->held.shown) };
	const struct gpu_move *move;

	mark_display(&marking);
	if (!mark_jobs(&marking))
		mark_batches(&marking);
	for_each_recent(&inquiry->gpu->moves, move, marking.start, marking.end,
			inquiry->gpu->budget)
		add_mark(&marking, MARK_MOVE, move->time, move->time, "buffers moved");
}

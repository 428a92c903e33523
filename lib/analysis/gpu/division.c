// SPDX-License-Identifier: MIT
#include "analysis/gpu/division.h"

/* A driver that submits on the caller's thread queues the job before the call returns. */
#define SUBMIT_MAX_NS (500 * NS_PER_MS)

/* Each present and wait reads back what has ended. So by a submit this much later, all of it is. */
#define READ_BACK_NS (100 * NS_PER_MS)

/* One wait, and the job that ended it. */
struct wait_on {
	const struct gpu_log *log;
	uint64_t *budget;
	const struct gpu_job *last;
	uint64_t start; /* from when a job of the process was waiting for that job's ring */
	const struct gpu_job *longest; /* of its own */
	uint64_t longest_ns;
};

const struct rival *division_rival(const struct division *division, uint32_t pid)
{
	for (size_t i = 0; i < division->rival_count; i++)
		if (division->rivals[i].pid == pid)
			return &division->rivals[i];
	return NULL;
}

static void add_rival(struct division *division, const struct gpu_job *job, uint64_t ahead_ns,
		      uint64_t beside_ns)
{
	struct rival *rival = (struct rival *)division_rival(division, job->pid);

	if (!rival && division->rival_count == RIVALS_MAX)
		return;
	if (!rival) {
		rival = &division->rivals[division->rival_count++];
		*rival = (struct rival){ job->pid, job->tid, .ring_name = job->ring_name };
	}
	rival->ahead_ns += ahead_ns;
	rival->beside_ns += beside_ns;
}

static bool is_rivals(const struct wait_on *wait, const struct gpu_job *job)
{
	return job->pid != wait->last->pid && job->pid != KATRA_TID_IDLE && !job->moves;
}

static void add_own(struct wait_on *wait, const struct gpu_job *job, uint64_t ns,
		    struct division *division)
{
	division->own_ns += ns;
	if (ns > wait->longest_ns) {
		wait->longest_ns = ns;
		wait->longest = job;
	}
}

/* Returns for how long the ring stood idle. */
static uint64_t divide_ring(struct wait_on *wait, struct division *division)
{
	uint64_t idle_ns = excess(wait->last->time, wait->start);
	const struct gpu_job *job;

	for_each_recent(&wait->log->jobs, job, wait->start, wait->last->time, wait->budget) {
		uint64_t ns = overlap(job->started, job->time, wait->start, wait->last->time);

		if (job->ring != wait->last->ring)
			continue;
		idle_ns = excess(idle_ns, ns);
		if (job->moves)
			division->moving_ns += ns;
		else if (is_rivals(wait, job))
			add_rival(division, job, ns, 0);
		else if (job->pid == wait->last->pid)
			add_own(wait, job, ns, division);
	}
	return idle_ns;
}

/* A job that is kept from an idle ring depends on one of another ring. Moves come first. */
static void divide_idle(struct wait_on *wait, uint64_t idle_ns, struct division *division)
{
	const struct gpu_job *job, *last = wait->last;

	for (int moves = 1; moves >= 0; moves--) {
		for_each_recent(&wait->log->jobs, job, wait->start, last->started, wait->budget) {
			uint64_t ns =
				MIN(idle_ns, excess(job->time, MAX(job->started, wait->start)));

			if (job->ring == last->ring || job->device != last->device ||
			    job->moves != moves || (!moves && job->pid != last->pid))
				continue;
			idle_ns -= ns;
			if (moves)
				division->moving_ns += ns;
			else
				add_own(wait, job, ns, division);
		}
	}
}

/*
 * Under xe and nouveau each program has rings of its own, and firmware takes turns among them.
 * A job that came later than ours may only have been waiting for ours.
 */
static void divide_longest(const struct wait_on *wait, struct division *division)
{
	const struct gpu_job *job, *own = wait->longest;
	uint64_t from = MAX(own->started, wait->start), left_ns = wait->longest_ns, shared_ns = 0;

	for_each_recent(&wait->log->jobs, job, from, own->time + GPU_NEWS_NS, wait->budget) {
		uint64_t ns = MIN(left_ns, overlap(job->started, job->time, from, own->time));

		if (!ns || !job->draws || job->ring == own->ring || job->device != own->device ||
		    !is_rivals(wait, job))
			continue;
		if (job->started >= own->started) {
			shared_ns += ns;
			continue;
		}
		add_rival(division, job, 0, ns);
		division->own_ns -= ns;
		left_ns -= ns;
	}
	division->shared_ns += MIN(shared_ns, left_ns);
}

static bool divide_by_jobs(const struct gpu_log *log, uint32_t pid, uint64_t start, uint64_t end,
			   uint64_t *budget, struct division *division)
{
	struct wait_on wait = { log, budget, .start = UINT64_MAX };
	const struct gpu_job *job;

	for_each_recent(&log->jobs, job, start, end, budget)
		if (job->pid == pid)
			wait.last = job;
	if (!wait.last)
		return false;
	for_each_recent(&log->jobs, job, start, end, budget)
		if (job->pid == pid && job->ring == wait.last->ring)
			wait.start = MIN(wait.start, MAX(job->queued, start));
	divide_idle(&wait, divide_ring(&wait, division), division);
	if (wait.longest && wait.longest->draws)
		divide_longest(&wait, division);
	if (wait.longest_ns > division->longest_ns) {
		division->longest_ns = wait.longest_ns;
		division->job = wait.longest;
		division->batch = NULL;
	}
	division->by_jobs = true;
	return true;
}

/* Queues work side by side, so the sum can pass the wait's length. */
static void divide_by_batches(const struct gpu_log *log, uint32_t pid, uint64_t start, uint64_t end,
			      uint64_t *budget, struct division *division)
{
	const struct gpu_batch *batch;
	uint64_t own_ns = 0;

	for_each_recent(&log->batches, batch, start, end + GPU_NEWS_NS, budget) {
		uint64_t ns = overlap(batch->started, batch->ended, start, end);

		if (batch->pid == pid && batch->submitted > end + READ_BACK_NS)
			break;
		/* The wait was not for work that went on well after it. */
		if (batch->pid != pid || excess(batch->ended, end) > ns / 4)
			continue;
		own_ns += ns;
		if (ns > division->longest_ns) {
			division->longest_ns = ns;
			division->job = NULL;
			division->batch = batch;
		}
	}
	division->own_ns += MIN(own_ns, end - start);
}

void divide_wait(const struct gpu_log *log, uint32_t pid, uint64_t start, uint64_t end,
		 uint64_t *budget, struct division *division)
{
	if (!divide_by_jobs(log, pid, start, end, budget, division))
		divide_by_batches(log, pid, start, end, budget, division);
}

const struct gpu_submit *division_submit(const struct gpu_log *log, const struct division *division,
					 uint64_t *budget)
{
	const struct gpu_batch *batch = division->batch;
	const struct gpu_job *job = division->job;
	const struct gpu_submit *submit;
	uint64_t time = job ? job->queued : batch ? batch->submitted : 0;

	/* A batch has its time from inside its submit. */
	for_each_recent_before(&log->submits, submit, time, budget) {
		if (time - submit->time > SUBMIT_MAX_NS)
			break;
		if (job ? submit->tid == job->tid :
			  batch && submit->pid == batch->pid && submit->span == batch->span)
			return submit;
	}
	return NULL;
}

uint64_t gpu_ready_at(const struct gpu_log *log, uint32_t pid, uint64_t since, uint64_t presented,
		      uint64_t shown, uint64_t *budget)
{
	const struct gpu_batch *batch;
	const struct gpu_job *job;
	uint64_t ready = 0;

	for_each_recent(&log->jobs, job, since, shown, budget)
		if (job->pid == pid && job->queued <= presented)
			ready = job->time;
	for_each_recent(&log->batches, batch, since, shown + GPU_NEWS_NS, budget)
		if (batch->pid == pid && batch->submitted <= presented && batch->ended <= shown)
			ready = MAX(ready, batch->ended);
	return ready;
}

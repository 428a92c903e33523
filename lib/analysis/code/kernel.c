// SPDX-License-Identifier: MIT
/* Tells whether CPU work was the kernel's, and in which syscall. */
#include "analysis/code/finding.h"

/* One sum for each syscall_key(); the first is for the kernel's time outside any call. */
#define SUMS (2 * (KTR_SYSCALL_NUMBERS + 1))

/* With no sample in this much running, chance is an unlikely reason. */
#define UNSAMPLED_MIN_NS (8 * NS_PER_MS)

static bool add_samples(const struct inquiry *inquiry, const struct route *route, uint32_t tid,
			double weight, double *sums)
{
	const struct samples *samples = &inquiry->timeline->samples;
	uint64_t first = samples_after(samples, route->start);
	uint64_t last = samples_after(samples, route->end);
	unsigned int count = 0;

	if (!spend(inquiry->budget, (last - first) / 16))
		return false;
	for (uint64_t i = first; i < last; i++) {
		const struct sample *sample = sample_at(samples, i);

		if (sample->tid != tid || sample->activity < KATRA_ACTIVITY_KERNEL ||
		    sample->cause != CAUSE_CPU_WORK)
			continue;
		sums[sample->syscall] += (double)sample->path_ns * weight;
		count++;
	}
	return count >= SAMPLES_ENOUGH;
}

/* An ordinary user's perf events drop the samples that fall into the kernel. */
static void find_unsampled_time(const struct timeline *timeline, const struct evidence *evidence,
				uint64_t growth_ns, struct finding *finding)
{
	const struct route *route = &evidence->frame->route;
	const struct samples *samples = &timeline->samples;
	const struct share *share = &evidence->shares[0];
	uint64_t sampled_ns = 0, last = samples_after(samples, route->end), missing_ns;

	if (evidence_blamed(evidence)->thread.polled || timeline->stack_loss_end > route->start)
		return;
	for (uint64_t i = samples_after(samples, route->start); i < last; i++)
		if (sample_at(samples, i)->tid == share->longest.tid &&
		    !sample_at(samples, i)->wait &&
		    sample_at(samples, i)->activity < KATRA_ACTIVITY_KERNEL)
			sampled_ns += sample_at(samples, i)->path_ns;
	missing_ns = excess(share->ns, sampled_ns);
	finding->in_user = !mostly(missing_ns, growth_ns);
	finding->in_kernel = !finding->in_user && missing_ns >= UNSAMPLED_MIN_NS;
}

void find_kernel_time(const struct inquiry *inquiry, const struct evidence *evidence,
		      uint64_t growth_ns, struct finding *finding)
{
	uint32_t tid = evidence->shares[0].longest.tid;
	size_t normals = is_compared(inquiry, evidence->frame) ? inquiry->normal_count : 0,
	       most = 0;
	double *sums;

	if (evidence->cause != CAUSE_CPU_WORK || !inquiry->timeline->samples.next ||
	    !evidence_blamed(evidence))
		return;
	if (inquiry->timeline->source != SOURCE_MODULE) {
		find_unsampled_time(inquiry->timeline, evidence, growth_ns, finding);
		return;
	}
	sums = xcalloc(SUMS, sizeof(*sums));
	if (add_samples(inquiry, &evidence->frame->route, tid, 1, sums)) {
		for (size_t i = 0; i < normals; i++)
			add_samples(inquiry, &inquiry->normal[i]->route, tid,
				    -1.0 / (double)normals, sums);
		for (size_t i = 1; i < SUMS; i++)
			most = sums[i] > sums[most] ? i : most;
		finding->in_kernel = sums[most] > (double)growth_ns / 2;
	}
	if (finding->in_kernel && most)
		finding->syscall = syscall_name(inquiry->timeline->dictionary, most) ?: "a syscall";
	free(sums);
}

// SPDX-License-Identifier: MIT
#include "analysis/gpu/samples.h"

/* The recorder looks once a second. A much longer period says too little about one frame. */
#define PERIOD_MAX_NS (2500 * NS_PER_MS)

/* The rival's use must have risen by this much of the loss, and to this many times what it was. */
#define ACCOUNTS_FOR 0.75
#define RISE_MIN 2

/* A client whose reading is costly is read less often. */
#define SILENCE_MAX_NS (10 * NS_PER_S)

#define PROGRAMS_MAX 32

/* One program's samples whose periods touch the frame, as one. */
struct suspect {
	struct katra_client_payload use;
	uint64_t first_ns; /* the time of the first */
};

/* The latest sample of the program up to @time. With a @device of 0, of any GPU that it used. */
static const struct gpu_sample *sample_before(const struct gpu_log *log, uint32_t pid,
					      uint32_t device, uint64_t time, uint64_t *budget)
{
	const struct gpu_sample *sample;

	for_each_recent_before(&log->samples, sample, time, budget) {
		if (time - sample->time > SILENCE_MAX_NS)
			break;
		if (sample->use.pid == pid &&
		    (device ? sample->use.device_id == device : sample->use.busy_ns > 0))
			return sample;
	}
	return NULL;
}

static size_t list_suspects(const struct gpu_log *log, const struct gpu_loss *loss, uint32_t device,
			    uint64_t *budget, struct suspect *suspects)
{
	const struct gpu_sample *sample;
	size_t count = 0;

	for_each_recent(&log->samples, sample, loss->start, loss->end + PERIOD_MAX_NS, budget) {
		const struct katra_client_payload *use = &sample->use;
		size_t at = 0;

		if (use->pid == loss->pid || use->device_id != device ||
		    use->period_ns > PERIOD_MAX_NS ||
		    excess(sample->time, use->period_ns) >= loss->end)
			continue;
		while (at < count && suspects[at].use.pid != use->pid)
			at++;
		if (at < count) {
			suspects[at].use.period_ns += use->period_ns;
			suspects[at].use.busy_ns =
				add_capped(suspects[at].use.busy_ns, use->busy_ns);
		} else if (count < PROGRAMS_MAX) {
			suspects[count++] = (struct suspect){ *use, sample->time };
		}
	}
	return count;
}

/* How much more than before the program had the GPU, against what would account for the loss. */
static double weight_of(const struct gpu_log *log, const struct gpu_loss *loss,
			const struct suspect *suspect, uint64_t *budget)
{
	const struct katra_client_payload *use = &suspect->use;
	const struct gpu_sample *before =
		sample_before(log, use->pid, use->device_id, loss->onset, budget);
	const struct gpu_sample *known =
		before ?: sample_before(log, use->pid, use->device_id, suspect->first_ns, budget);
	double usual = 0, needed = (double)loss->ns;

	/* A sample without a period is the first of a program that may have been as busy before. */
	if (known && !known->use.period_ns)
		return 0;
	if (before)
		usual = (double)before->use.busy_ns / (double)before->use.period_ns *
			(double)use->period_ns;
	if (loss->lasting)
		needed *= (double)use->period_ns / (double)(loss->end - loss->start + 1);
	if ((double)use->busy_ns < RISE_MIN * usual)
		return 0;
	return ((double)use->busy_ns - usual) / (needed + 1);
}

bool find_sampled_rival(const struct gpu_log *log, const struct gpu_loss *loss, uint64_t *budget,
			struct katra_client_payload *rival)
{
	/* It shows which GPU is the game's, and that the usual use of that GPU is known. */
	const struct gpu_sample *game = sample_before(log, loss->pid, 0, loss->onset, budget);
	struct suspect suspects[PROGRAMS_MAX];
	size_t count = game ? list_suspects(log, loss, game->use.device_id, budget, suspects) : 0;
	double most = ACCOUNTS_FOR;

	for (size_t i = 0; i < count; i++) {
		double weight = weight_of(log, loss, &suspects[i], budget);

		if (weight > most) {
			most = weight;
			*rival = suspects[i].use;
		}
	}
	return most > ACCOUNTS_FOR;
}

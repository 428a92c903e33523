// SPDX-License-Identifier: MIT
#include "analysis/timeline/samples.h"

/* Enough for the frames of a spell, and those around it, on a dozen busy threads. */
#define SAMPLES_MAX (1U << 17)
#define SAMPLES_MIN (1U << 10)

/* No sampling period is longer. */
#define PERIOD_MAX_NS NS_PER_S

/* A shorter wait has no stack, and one that has comes within this many stacks of its wakeup. */
#define WAIT_MIN_NS NS_PER_MS
#define WAIT_SEARCH 512

bool samples_add(struct samples *samples, const struct ktr_event *event)
{
	const struct katra_named_payload *stack = KTR_PAYLOAD(event, NAMED, named);
	bool wait = event->kind == KATRA_KIND_WAIT_STACK;

	if (!stack || stack->value <= 0 || event->origin == KTR_FROM_USER)
		return false;
	if (samples->next == samples->size && samples->size < SAMPLES_MAX) {
		samples->size = MAX(2 * samples->size, SAMPLES_MIN);
		samples->ring = xreallocarray(samples->ring, samples->size, sizeof(struct sample));
	}
	*sample_at(samples, samples->next++) = (struct sample){
		.time = event->time,
		.key = stack->key,
		.ns = wait ? (uint64_t)stack->value : MIN((uint64_t)stack->value, PERIOD_MAX_NS),
		.tid = event->tid,
		.syscall = event->resource.domain == KATRA_DOMAIN_SYSCALL ?
				   syscall_key(event->resource.id,
					       event->call == KATRA_ACTIVITY_COMPAT_SYSCALL) :
				   0,
		.activity = event->call,
		.wait = wait,
	};
	return true;
}

/* A wait has room only for the low bits of the number, which are more than the ring needs. */
#define NOTED (1U << (WAIT_STACK_BITS - 1))

void samples_note_wait(const struct samples *samples, struct interval *wait)
{
	if (wait->state == THREAD_BLOCKED)
		wait->wait.stack = NOTED | (samples->next - 1) % NOTED;
}

static struct sample *noted_stack(const struct samples *samples, const struct interval *wait)
{
	uint64_t age = (samples->next - 1 - wait->wait.stack) % NOTED;
	struct sample *sample = sample_at(samples, samples->next - 1 - age);

	return age < samples->size && sample->wait && sample->tid == wait->tid ? sample : NULL;
}

uint64_t samples_after(const struct samples *samples, uint64_t time)
{
	uint64_t low = samples_first(samples), high = samples->next;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (sample_at(samples, middle)->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct sample *samples_last(const struct samples *samples, uint32_t tid, uint64_t start,
			    uint64_t end)
{
	uint64_t last = samples_after(samples, end);

	for (uint64_t i = last; i > MAX(samples_first(samples), excess(last, WAIT_SEARCH)); i--) {
		struct sample *sample = sample_at(samples, i - 1);

		if (sample->time < start)
			break;
		if (sample->tid == tid && !sample->wait)
			return sample;
	}
	return NULL;
}

struct sample *samples_of_wait(const struct samples *samples, const struct interval *wait)
{
	uint64_t first;

	if (wait->wait.stack)
		return noted_stack(samples, wait);
	if (!samples->next || wait->end - wait->start < WAIT_MIN_NS)
		return NULL;
	if (wait->wait.inferred)
		return samples_last(samples, wait->tid, wait->start,
				    wait->start + (wait->end - wait->start) / 2);
	first = samples_after(samples, wait->end - 1);
	for (uint64_t i = first; i < MIN(samples->next, first + WAIT_SEARCH); i++) {
		struct sample *sample = sample_at(samples, i);

		if (sample->tid == wait->tid && sample->wait)
			return excess(sample->time, sample->ns) < wait->end ? sample : NULL;
	}
	return NULL;
}

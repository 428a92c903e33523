// SPDX-License-Identifier: MIT
/* Hands out brackets, and turns their timestamps into events on the CPU's clock. */
#include "gpu.h"

#include <stdlib.h>

#define CALIBRATION_INTERVAL_NS NS_PER_S
#define UTILIZATION_WINDOW_NS (100 * NS_PER_MS)

struct gpu_timer {
	struct queue *queue;

	/* For the thread that submits, of which Vulkan allows one at a time. */
	struct bracket_pool pool;
	void *scratch;
	size_t scratch_size;
	uint32_t untimed;
	uint64_t submit_ns;

	/* Never held across a submit or a wait. */
	pthread_mutex_t lock;
	struct bracket *free;
	struct bracket *pending, **last_pending; /* in the order of submission */
	uint64_t anchor_ticks, anchor_ns; /* one moment on both clocks */
	bool calibrated;
	uint32_t session; /* of the three below */
	uint64_t idle_since; /* 0 when unknown */
	uint64_t window_start, window_busy;
};

static bool timing_gpu(void)
{
	return katra_group_enabled(KATRA_GROUP_GPU);
}

static void calibrate(struct device *device, struct gpu_timer *timer, uint64_t now)
{
	static const VkCalibratedTimestampInfoEXT clocks[] = {
		{ VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL,
		  VK_TIME_DOMAIN_DEVICE_EXT },
		{ VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL,
		  VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT },
	};
	uint64_t times[2], deviation;

	if (!device->has_calibration ||
	    (timer->calibrated && now < timer->anchor_ns + CALIBRATION_INTERVAL_NS))
		return;
	if (device->next.GetCalibratedTimestampsEXT(device->handle, 2, clocks, times, &deviation))
		return;
	/* The thread was preempted between the two clocks: try again with the next batch. */
	if (deviation > NS_PER_MS)
		return;
	timer->anchor_ticks = times[0];
	timer->anchor_ns = times[1];
	timer->calibrated = true;
}

/* The counter may have as few as 36 bits, and then wraps within the hour. */
static int64_t ns_between(const struct device *device, const struct gpu_timer *timer, uint64_t from,
			  uint64_t to)
{
	unsigned int unused = 64 - MIN(timer->queue->timestamp_bits, 64);
	int64_t ticks = (int64_t)((to - from) << unused) >> unused;

	return (int64_t)((double)ticks * device->properties.limits.timestampPeriod);
}

/*
 * Work starts after its submit and has ended by now. Without calibration, those two bounds are
 * all that is known: the anchor moves when one is broken, and so settles on the quickest start.
 */
static void place(struct device *device, struct gpu_timer *timer, const struct bracket *bracket,
		  uint64_t *start, uint64_t *end)
{
	int64_t duration = MAX(ns_between(device, timer, *start, *end), 0);
	int64_t now = monotonic_ns(), at = 0;

	calibrate(device, timer, now);
	if (timer->anchor_ns)
		at = timer->anchor_ns + ns_between(device, timer, timer->anchor_ticks, *start);
	at = MIN(at, now - duration);
	at = MAX(at, (int64_t)bracket->submit_ns);
	if (!timer->calibrated) {
		timer->anchor_ticks = *start;
		timer->anchor_ns = at;
	}
	*start = at;
	*end = MIN(at + duration, now);
}

static void send_counter(const struct gpu_timer *timer, unsigned int kind, uint64_t cause,
			 enum katra_gpu_counter counter, uint64_t value)
{
	katra_write_event(&(struct katra_event){
		.kind = kind,
		.phase = KATRA_PHASE_COUNTER,
		.causes = { cause },
		.resource = RESOURCE(QUEUE, timer->queue->id),
		.payload_type = KATRA_PAYLOAD_GPU,
		.payload = &(struct katra_gpu_payload){ .counter = counter, .value = value },
	});
}

static void send_utilization(struct gpu_timer *timer, uint64_t start, uint64_t end)
{
	uint64_t length = end - timer->window_start;

	timer->window_busy += end - start;
	if (length < UTILIZATION_WINDOW_NS)
		return;
	send_counter(timer, KIND(GPU_UTILIZATION), 0, KATRA_GPU_UTILIZATION_PERCENT,
		     (timer->window_busy * 100 + length / 2) / length);
	timer->window_start = end;
	timer->window_busy = 0;
}

static void send_work(struct gpu_timer *timer, const struct bracket *bracket, uint64_t start,
		      uint64_t end)
{
	uint64_t span = bracket->submit_span;
	uint32_t flags = timer->calibrated ? 0 : KATRA_VK_GPU_ESTIMATED;

	/* A GPU starts on a batch before it has finished the last. That time counts once. */
	start = MAX(start, timer->idle_since);
	end = MAX(end, start);
	emit_values(CALL(VK_GPU_WORK, OTHER), RESOURCE(QUEUE, timer->queue->id), span,
		    VIEW(gpu_work, .start_ns = start, .duration_ns = end - start,
			 .submit_ns = bracket->submit_ns, .flags = flags,
			 .untimed = bracket->untimed));
	send_counter(timer, KIND(GPU_TIMESTAMP), span, KATRA_GPU_TIMESTAMP, end);

	/* After work that was not timed, nobody knows whether the queue was idle. */
	if (timer->session != bracket->session || bracket->untimed || !timer->idle_since) {
		timer->session = bracket->session;
		timer->window_start = start;
		timer->window_busy = 0;
	} else if (start > timer->idle_since) {
		send_counter(timer, KIND(GPU_IDLE_BUBBLE), span, KATRA_GPU_IDLE_BUBBLE_NS,
			     start - timer->idle_since);
	}
	send_utilization(timer, start, end);
	timer->idle_since = end;
}

static void collect_locked(struct device *device, struct gpu_timer *timer)
{
	struct bracket *bracket;
	uint64_t start, end;

	while ((bracket = timer->pending) && bracket_read(bracket, &start, &end)) {
		if (timing_gpu() && bracket->session == katra_session()) {
			place(device, timer, bracket, &start, &end);
			send_work(timer, bracket, start, end);
		} else {
			timer->idle_since = 0;
		}
		timer->pending = bracket->next;
		if (!timer->pending)
			timer->last_pending = &timer->pending;
		bracket->next = timer->free;
		timer->free = bracket;
	}
}

void gpu_collect(struct device *device)
{
	for (uint32_t i = 0; timing_gpu() && i < device->queue_count; i++) {
		struct gpu_timer *timer = load_acquire(&device->queues[i].timer);

		if (timer && !pthread_mutex_trylock(&timer->lock)) {
			collect_locked(device, timer);
			pthread_mutex_unlock(&timer->lock);
		}
	}
}

static void destroy_timer(struct device *device, struct gpu_timer *timer)
{
	bracket_pool_destroy(device, &timer->pool);
	pthread_mutex_destroy(&timer->lock);
	free(timer->scratch);
	free(timer);
}

static struct gpu_timer *create_timer(struct device *device, struct queue *queue)
{
	struct gpu_timer *timer = calloc(1, sizeof(*timer));

	if (!timer)
		return NULL;
	timer->queue = queue;
	timer->last_pending = &timer->pending;
	pthread_mutex_init(&timer->lock, NULL);
	if (!bracket_pool_init(device, &timer->pool, queue->family)) {
		/* The game is short of memory. Do not compete for it at every submit. */
		queue->timestamp_bits = 0;
		destroy_timer(device, timer);
		return NULL;
	}
	store_release(&queue->timer, timer);
	return timer;
}

/* The program has waited for its batches, and the brackets are part of them. */
void gpu_destroy(struct device *device)
{
	gpu_collect(device);
	for (uint32_t i = 0; i < device->queue_count; i++)
		if (device->queues[i].timer)
			destroy_timer(device, device->queues[i].timer);
}

void *gpu_begin(struct timing *timing, struct device *device, struct queue *queue, size_t size)
{
	struct gpu_timer *timer;

	*timing = (struct timing){ .device = device, .last = &timing->first };
	if (!queue || !queue->timestamp_bits)
		return NULL;
	timer = queue->timer;
	if (!timing_gpu()) {
		/* This is a pause, and no loss: all that matters is that the queue was not idle. */
		if (timer)
			timer->untimed = MAX(timer->untimed, 1);
		return NULL;
	}
	if (!timer)
		timer = create_timer(device, queue);
	if (!timer)
		return NULL;
	if (size > timer->scratch_size) {
		free(timer->scratch);
		timer->scratch = malloc(size);
		timer->scratch_size = timer->scratch ? size : 0;
		timer->untimed += !timer->scratch;
	}
	timing->timer = timer;
	timer->submit_ns = monotonic_ns();
	return timer->scratch;
}

struct bracket *gpu_bracket(struct timing *timing, bool possible)
{
	struct gpu_timer *timer = timing->timer;
	struct bracket *bracket = NULL;

	if (possible) {
		pthread_mutex_lock(&timer->lock);
		collect_locked(timing->device, timer);
		bracket = timer->free;
		if (bracket)
			timer->free = bracket->next;
		pthread_mutex_unlock(&timer->lock);
		if (!bracket)
			bracket = bracket_new(timing->device, &timer->pool);
	}
	if (!bracket) {
		timer->untimed++;
		return NULL;
	}
	bracket_clear(bracket);
	bracket->next = NULL;
	bracket->session = katra_session();
	bracket->submit_ns = timer->submit_ns;
	bracket->untimed = timer->untimed;
	timer->untimed = 0;
	*timing->last = bracket;
	timing->last = &bracket->next;
	return bracket;
}

void gpu_end(struct timing *timing, uint64_t submit_span, VkResult result)
{
	struct gpu_timer *timer = timing->timer;

	if (!timing->first)
		return;
	for (struct bracket *bracket = timing->first; bracket; bracket = bracket->next)
		bracket->submit_span = submit_span;
	pthread_mutex_lock(&timer->lock);
	if (result == VK_SUCCESS) {
		*timer->last_pending = timing->first;
		timer->last_pending = timing->last;
	} else {
		timer->untimed += timing->first->untimed;
		*timing->last = timer->free;
		timer->free = timing->first;
	}
	pthread_mutex_unlock(&timer->lock);
}

// SPDX-License-Identifier: MIT
/*
 * usage: schedules valid|garbage SEEDS TRACE
 *
 * Property tests of the walk. In any trace, a frame's segments must tile it. In a valid schedule
 * they must also agree, tick by tick, with the path as defined without any walk: from the
 * presenting thread, go to the waker for as long as the thread in hand is blocked.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "forge.h"
#include "views/report/report.h"
#include "trace/names.h"

#define THREADS 7
#define TICKS 6000
#define TICK_NS 100000
#define FUTEX 202
#define GARBAGE_EVENTS 4000

#define CHECK(condition) \
	((void)((condition) || (errx(1, "seed %" PRIu64 ": not so: %s", seed, #condition), 0)))

static uint64_t seed, explained, deepest;
static bool valid;

/* Thread 0 is the idle task. */
static uint8_t states[TICKS][THREADS], wakers[TICKS][THREADS];

static void wake(int tick, uint32_t waker, uint32_t woken)
{
	if (!woken || states[tick][woken] != THREAD_BLOCKED)
		return;
	forge_wakeup(waker, woken);
	states[tick][woken] = THREAD_RUNNABLE;
	while (tick-- && states[tick][woken] == THREAD_BLOCKED)
		wakers[tick][woken] = waker;
}

static uint32_t reschedule(int tick, uint16_t cpu, uint32_t prev)
{
	uint32_t next = dice(THREADS);
	bool blocks = prev && dice(3), early = blocks && !dice(8);

	if (states[tick][next] != THREAD_RUNNABLE)
		next = 0;
	if (!next && !blocks)
		return prev;
	if (early)
		forge_wakeup(0, prev);
	forge_switch(cpu, prev, next, blocks ? KATRA_STATE_SLEEPING : KATRA_STATE_RUNNABLE, FUTEX);
	states[tick][prev] = blocks && !early ? THREAD_BLOCKED : THREAD_RUNNABLE;
	states[tick][next] = THREAD_RUNNING;
	return next;
}

static void simulate(void)
{
	uint32_t running[4] = { 0 }, cpus = 1 + dice(4), rarity = 2 + dice(40);
	uint64_t frames[2] = { 0 };

	memset(wakers, 0, sizeof(wakers));
	memset(states[0], THREAD_RUNNABLE, THREADS);
	for (int tick = 0; tick < TICKS; tick++, forge_time += TICK_NS) {
		uint16_t cpu = dice(cpus);
		uint32_t tid = running[cpu];

		if (tick)
			memcpy(states[tick], states[tick - 1], THREADS);
		if (tid && tid <= 2 && !dice(rarity))
			forge_present(tid, tid, frames[tid - 1]++);
		if (tid || !dice(4))
			wake(tick, tid, dice(THREADS));
		/* A wakeup may find its thread still running, and then no switch follows. */
		if (tid && !dice(20))
			forge_wakeup(0, tid);
		if (!tid || !dice(3))
			running[cpu] = reschedule(tick, cpu, tid);
	}
}

static uint64_t awkward_number(void)
{
	static const uint64_t edges[] = { UINT64_MAX, INT64_MAX, UINT32_MAX, 1ULL << 63, 202, 35 };

	if (!dice(12))
		return edges[dice(ARRAY_SIZE(edges))];
	return dice(dice(4) ? THREADS : 50 * TICK_NS);
}

static void add_garbage(void)
{
	static const uint8_t usual[][2] = {
#define USUAL(kind, payload) { KATRA_KIND_##kind, KATRA_PAYLOAD_##payload }
		USUAL(CONTEXT_SWITCH, SWITCH),
		USUAL(CONTEXT_SWITCH, SWITCH),
		USUAL(SCHEDULER_WAKEUP, WAKEUP),
		USUAL(SCHEDULER_WAKEUP, WAKEUP),
		USUAL(VK_PRESENT, PRESENT),
		USUAL(PRESENT, PRESENT),
		USUAL(PAGE_FAULT, FAULT),
		USUAL(BLOCK_IO, BLOCK),
		USUAL(TASK_FORK, TASK),
		USUAL(TASK_EXIT, TASK),
		USUAL(SYNC_WAIT, SYNC),
		USUAL(SYNC_SIGNAL, SYNC),
		USUAL(THREAD_WAKEUP, THREAD),
		USUAL(VK_PIPELINE_CREATE, VULKAN),
		USUAL(VK_WAIT, VULKAN),
		USUAL(FILE_READ, FILE),
		USUAL(VK_QUEUE_PRESENT, VULKAN),
		USUAL(VK_GPU_WORK, VULKAN),
		USUAL(ZONE, NAMED),
		USUAL(SERVER_CALL, NAMED),
		USUAL(WAIT_SITE, NAMED),
		USUAL(RECLAIM, RAW),
		USUAL(KATRA_DECOMPRESS, DECOMPRESS),
		USUAL(KATRA_SUBSYSTEM_STATE, KATRA),
	};
	const uint8_t *pick = usual[dice(ARRAY_SIZE(usual))];
	struct ktr_event event = { .kind = pick[0], .payload_type = pick[1] };
	union ktr_payload payload = { 0 };
	const struct ktr_field *field;

	if (!dice(10)) {
		event.kind = dice(180);
		event.payload_type = dice(KATRA_PAYLOAD_STRING);
	} else if (!dice(1000)) {
		event = (struct ktr_event){ .kind = KATRA_KIND_LOST,
					    .payload_type = KATRA_PAYLOAD_LOSS };
	}
	event.tid = dice(50) ? dice(THREADS) : awkward_number();
	event.cpu = awkward_number();
	event.origin = dice(8) ? KTR_FROM_KERNEL : dice(3);
	event.call = dice(64);
	event.phase = dice(4);
	event.span = dice(3);
	event.request = dice(4) ? 0 : dice(4);
	event.causes[dice(2)] = dice(4) ? 0 : dice(3);
	event.resource = (struct katra_resource){ dice(20) ? 0 : dice(100), dice(4) };
	for (size_t left = ktr_payload_fields(event.payload_type, &field); left--; field++) {
		uint64_t value = field->size == 1 && dice(2) ? dice(32) : awkward_number();

		memcpy((char *)&payload + field->offset, &value, MIN(field->size, sizeof(value)));
	}
	forge_event(event, payload);
	forge_time += dice(3) ? dice(TICK_NS) : 0;
	if (!dice(2000))
		forge_time += dice(UINT64_MAX - forge_time) / 2;
}

static void check_segment(const struct frame *frame, const struct segment *segment)
{
	static const enum cause causes[] = { [THREAD_RUNNING] = CAUSE_CPU_WORK,
					     [THREAD_RUNNABLE] = CAUSE_PREEMPTED,
					     [THREAD_BLOCKED] = CAUSE_SLEEP };

	for (uint64_t ns = 0; ns < segment->duration_ns; ns += TICK_NS) {
		uint64_t tick = (segment->start_ns + ns - NS_PER_S) / TICK_NS;
		uint32_t tid = frame->tid, depth = 0;

		for (; wakers[tick][tid]; depth++)
			tid = wakers[tick][tid];
		CHECK(segment->tid == tid);
		CHECK(segment->depth == depth);
		CHECK(segment->state == states[tick][tid]);
		CHECK(segment->cause == causes[states[tick][tid]]);
	}
}

static void check_frame(void *context, const struct frame *frame, const struct hitch *hitch)
{
	uint64_t time = frame->start_ns, total = 0, cause_ns[CAUSE_COUNT] = { 0 };
	/* Sleeps that happen to look like a polling loop lead off the true path. */
	bool exact = valid && hitch && !(hitch->doubts & 1U << DOUBT_BUSY_WAIT);

	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		CHECK(!__builtin_add_overflow(total, frame->cause_ns[cause], &total));
	CHECK(total == frame->duration_ns);
	if (!hitch)
		return;
	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *segment = &hitch->segments.items[i];

		CHECK(segment->start_ns == time && segment->duration_ns);
		time += segment->duration_ns;
		cause_ns[segment->cause] += segment->duration_ns;
		deepest = MAX(deepest, segment->depth);
		if (exact)
			check_segment(frame, segment);
	}
	CHECK(time == frame->start_ns + frame->duration_ns);
	CHECK(!exact || !memcmp(cause_ns, frame->cause_ns, sizeof(cause_ns)));
	CHECK(hitch->chain.count && hitch->detail[0]);
	CHECK(hitch->cause != CAUSE_UNKNOWN || hitch->certainty == CERTAINTY_UNCERTAIN);
	explained++;
}

static void write_trace(const char *path)
{
	static const char *const names[] = { "game", "wineserver", "llvmpipe-0" };

	dice_state = seed;
	forge_open(path, valid || dice(4) ? "yes" : "no", "x86_64");
	for (uint32_t tid = 1; tid < THREADS; tid++)
		forge_thread(tid, 1, valid || dice(6) ? KATRA_TASK_TARGET : 0,
			     names[valid ? 0 : dice(3)]);
	if (valid)
		simulate();
	while (!valid && forge_events < GARBAGE_EVENTS)
		add_garbage();
	forge_close();
}

static void check_trace(const char *path, FILE *sink)
{
	/* Every frame above the median is explained. */
	struct analysis_options options = { { 1, 1 }, true, 3, 50, check_frame };
	struct analysis *analysis;
	struct ktr_reader *reader;
	struct error error;

	reader = ktr_open(path, &error);
	if (!reader)
		errx(1, "%s", error.text);
	analysis = analyse(reader, &options);
	report_text(sink, analysis, 100);
	report_frames_text(sink, analysis, reader);
	report_json(sink, analysis);
	analysis_free(analysis);
	ktr_close(reader);
}

int main(int argc, char **argv)
{
	FILE *sink = fopen("/dev/null", "we");

	if (argc != 4 || !sink)
		errx(2, "usage: schedules valid|garbage SEEDS TRACE");
	valid = !strcmp(argv[1], "valid");
	for (seed = strtoull(argv[2], NULL, 10); seed; seed--) {
		write_trace(argv[3]);
		check_trace(argv[3], sink);
	}
	printf("%" PRIu64 " %" PRIu64 "\n", explained, deepest);
	return fclose(sink);
}

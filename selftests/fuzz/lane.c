// SPDX-License-Identifier: MIT
/*
 * The input is what a program does to the user lanes, between passes of the drain. Whatever that
 * is, the trace must read back whole and in order, with the kernel lane's records intact.
 */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "record/drain/drain.h"
#include "fuzz.h"
#include "trace/file.h"

#define LANES 3 /* a CPU, an offline CPU and a spare */
#define OFFLINE 1
#define GUARD 1024

/* The first three follow the origins of FORM_RECORDS, so that both targets have the same seeds. */
enum action {
	APPEND = KTR_FROM_RECORDER,
	SCRIBBLE,
	SET_INDEX,
	KERNEL_WRITES,
	CLOCKS_PART,
	PASS,
	ACTIONS
};

static struct fake_ring {
	struct katra_ring header;
	struct katra_lane table[LANES];
	struct katra_lane_head heads[LANES];
	struct {
		char before[GUARD];
		char data[KATRA_LANE_MIN];
		char after[GUARD];
	} lanes[LANES];
} user, kernel;

static struct katra_clock_pair now;
static uint64_t kernel_written;

uint64_t session_now(const struct session *session)
{
	return now.time;
}

static void read_clock(const struct session *session, struct katra_clock_pair *pair)
{
	*pair = now;
}

static void let_pass(uint32_t ticks)
{
	now.time += ticks;
	now.monotonic_ns += ticks / 3;
}

static struct ring lay_out(struct fake_ring *ring)
{
	ASAN_UNPOISON_MEMORY_REGION(ring, sizeof(*ring));
	memset(ring, 0, sizeof(*ring));
	for (size_t i = 0; i < LANES; i++) {
		uint32_t size = i == OFFLINE ? 0 : KATRA_LANE_MIN;

		ring->table[i].size = size;
		ring->table[i].head_offset = (char *)&ring->heads[i] - (char *)ring;
		ring->table[i].data_offset = ring->lanes[i].data - (char *)ring;
		ASAN_POISON_MEMORY_REGION(&ring->lanes[i], sizeof(ring->lanes[i]));
		ASAN_UNPOISON_MEMORY_REGION(ring->lanes[i].data, size);
	}
	return (struct ring){ (char *)ring, sizeof(*ring), LANES - 1, LANES, ring->table };
}

static bool append(struct fake_ring *ring, size_t lane, const union ktr_record *record)
{
	uint32_t size = MAX(KATRA_WORD_SIZE(record->header.word), sizeof(record->header));
	uint32_t head = ring->heads[lane].head & ~7U, at = head % KATRA_LANE_MIN;
	uint32_t pad = at + size > KATRA_LANE_MIN ? KATRA_LANE_MIN - at : 0;
	char *data = ring->lanes[lane].data;

	if ((uint64_t)(head - ring->table[lane].tail) + pad + size > ring->table[lane].size) {
		ring->heads[lane].dropped++;
		return false;
	}
	if (pad)
		memcpy(data + at, &(uint32_t){ KATRA_KIND_PAD }, sizeof(uint32_t));
	memcpy(data + (pad ? 0 : at), record, size);
	ring->heads[lane].head = head + pad + size;
	return true;
}

static void kernel_writes(void)
{
	struct ktr_event event = { .kind = KATRA_KIND_MARK,
				   .time = now.time,
				   .span = kernel_written };
	union ktr_record record;

	ktr_event_pack(&event, &record);
	kernel_written += append(&kernel, 0, &record);
}

static void act(struct drain *drain, struct byte_range *input)
{
	unsigned int action = take_number(input, 1) % ACTIONS, lane = take_number(input, 1) % LANES;
	union ktr_record record;
	size_t at;

	switch (action) {
	case 0 ... APPEND:
		take_record(input, &record);
		let_pass(record.header.time);
		record.header.time = now.time + ((int64_t)record.header.time >> 32);
		if (!append(&user, lane, &record))
			drain_pass(drain, false);
		break;
	case SCRIBBLE:
		at = take_number(input, 2) % (KATRA_LANE_MIN - 3);
		if (lane != OFFLINE)
			take_bytes(input, user.lanes[lane].data + at, 4);
		break;
	case SET_INDEX:
		at = take_number(input, 1) % 3;
		((uint32_t *)&user.heads[lane])[at] += take_number(input, 4);
		break;
	case KERNEL_WRITES:
		kernel_writes();
		break;
	case CLOCKS_PART:
		now.monotonic_ns += take_number(input, 4);
		break;
	default:
		let_pass(take_number(input, 4));
		drain_pass(drain, false);
	}
}

static void check_trace(void)
{
	uint64_t time = 0, events = 0, kernel_read = 0, lost = 0;
	const struct ktr_event *event;
	struct ktr_reader *reader;
	struct error error;

	reader = ktr_open(scratch_path(), &error);
	CHECK(reader);
	for (; (event = ktr_next(reader)); events++) {
		CHECK(event->time >= time);
		time = event->time;
		if (event->origin == KTR_FROM_KERNEL)
			CHECK(event->kind == KATRA_KIND_MARK && event->span == kernel_read++);
		if (event->origin == KTR_FROM_RECORDER && event->kind == KATRA_KIND_LOST)
			lost += event->payload->as_loss.count;
	}
	CHECK(kernel_read == kernel_written);
	CHECK(ktr_summary(reader)->complete && !ktr_summary(reader)->damaged_chunks);
	CHECK(ktr_summary(reader)->events == events && ktr_summary(reader)->lost == lost);
	ktr_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct session_ops ops = { .read_clock = read_clock };
	struct session session = { &ops, .user = lay_out(&user), .kernel_ring = lay_out(&kernel) };
	struct ktr_file *file = ktr_file_start(scratch_file(), "trace", NULL);
	struct ktr_writer *writer = ktr_writer_new(ktr_file_sink, file);
	struct byte_range input = { data, data + size };
	struct error error;
	struct drain drain;

	/* Ahead of the real clock, which would otherwise decide how long a loss lasts. */
	now = (struct katra_clock_pair){ .time = 1ULL << 40, .monotonic_ns = 1ULL << 60 };
	kernel_written = 0;
	ktr_writer_hurry(writer, true);
	drain_init(&drain, &session, writer);
	while (input.at < input.end)
		act(&drain, &input);
	kernel_writes();
	drain_pass(&drain, true);

	drain_free(&drain);
	ktr_writer_free(writer);
	CHECK(!ktr_file_finish(file, NULL, &error));
	check_trace();
	return 0;
}

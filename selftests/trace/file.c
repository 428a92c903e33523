// SPDX-License-Identifier: MIT
/* Seeded random events through the writer and the reader: whole, cut short and damaged. */
#include <kselftest_harness.h>

#include "trace/file.h"
#include "trace/names.h"
#include "trace/reader.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define EVENTS 60000
#define PER_CHUNK 5000

static uint64_t random64(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	return mixed ^ mixed >> 31;
}

/* Event @index, with values of every width, and of kinds and payloads that are not known yet. */
static uint32_t make_record(size_t index, union ktr_record *record)
{
	uint64_t state = index, dice = random64(&state);
	unsigned int flags = dice & 0x1f, type = (dice >> 5) % 32, kind = (dice >> 10) % 4 * 60;
	unsigned int size = 16 + KATRA_OPTIONAL_SIZE(flags) + ktr_payload_size(type);

	size = index % 97 ? size : KATRA_RECORD_MAX;
	for (size_t i = 2; i < size / 8; i++)
		record->words[i] = (uint64_t)((int64_t)random64(&state) >> random64(&state) % 64);
	record->header = (struct katra_record){
		.word = KATRA_WORD(kind, dice >> 12 & 1, dice >> 14 & 3, type, size, flags),
		.tid = 100 + (dice >> 16) % 3,
		.time = 1000000 + index * 1000 + (dice >> 20) % 1000,
	};
	return KTR_SOURCE((dice >> 40) % 300, KTR_FROM_USER);
}

static bool is_event(const struct ktr_event *event, size_t index)
{
	union ktr_record expected, got;
	uint32_t source = make_record(index, &expected);

	ktr_event_pack(event, &got);
	return source == KTR_SOURCE(event->cpu, event->origin) &&
	       !memcmp(&expected, &got, KATRA_WORD_SIZE(expected.header.word));
}

/* clang-format off */
FIXTURE(trace) {
	int fd;
	char path[32];
	struct ktr_file *file;
	struct ktr_writer *writer;
	struct ktr_reader *reader;
	struct error error;
};
/* clang-format on */

FIXTURE_SETUP(trace)
{
	self->fd = memfd_create("trace", 0);
	snprintf(self->path, sizeof(self->path), "/proc/self/fd/%d", self->fd);
	self->file =
		ktr_file_start(self->fd, self->path, (const char *[]){ "kernel", "yes", NULL });
	self->writer = ktr_writer_new(ktr_file_sink, self->file);
}

FIXTURE_TEARDOWN(trace)
{
	ktr_close(self->reader);
}

static struct ktr_reader *reopen(FIXTURE_DATA(trace) * self)
{
	if (self->writer) {
		ktr_writer_free(self->writer);
		ktr_file_finish(self->file, NULL, &self->error);
		self->writer = NULL;
	}
	ktr_close(self->reader);
	self->reader = ktr_open(self->path, &self->error);
	return self->reader;
}

/* In batches of every size. */
static void write_events(struct ktr_writer *writer, size_t count)
{
	static struct ktr_entry batch[KTR_BATCH];
	size_t held = 0, batches = 0;

	for (size_t i = 0; i < count; i++) {
		bool last = i % PER_CHUNK == PER_CHUNK - 1;

		batch[held].source = make_record(i, &batch[held].record);
		if (held++ == batches % KTR_BATCH || last || i == count - 1) {
			ktr_write_batch(writer, batch, held);
			held = 0;
			batches++;
		}
		if (last)
			ktr_writer_seal(writer);
	}
}

TEST_F(trace, gives_back_every_bit)
{
	const struct ktr_event *event;
	size_t count = 0;

	write_events(self->writer, EVENTS);
	ASSERT_NE(NULL, reopen(self));
	while ((event = ktr_next(self->reader)))
		ASSERT_TRUE(is_event(event, count++));
	EXPECT_EQ(EVENTS, count);
	EXPECT_EQ(EVENTS, ktr_summary(self->reader)->events);
	EXPECT_TRUE(ktr_summary(self->reader)->complete);
	EXPECT_EQ(SOURCE_MODULE, ktr_source(self->reader));
}

/* As the drain does: in a run if the writer takes it, or else in a batch. */
TEST_F(trace, runs_give_back_every_bit_too)
{
	static const bool stops[KATRA_KIND_PAD] = { [60] = true };
	uint64_t kinds[KATRA_KIND_PAD] = { 0 };
	struct ktr_run run = {
		.until = UINT64_MAX, .clock.slope = 1ULL << 32, .stops = stops, .kinds = kinds
	};
	const struct ktr_event *event;
	struct ktr_entry entry;
	size_t count = 0;

	for (size_t i = 0; i < EVENTS; i++) {
		run.source = entry.source = make_record(i, &entry.record);
		run.start = (const char *)&entry.record;
		run.size = KATRA_WORD_SIZE(entry.record.header.word) - 8;
		ASSERT_EQ(0, ktr_write_run(self->writer, &run));
		run.size += 8;
		if (!ktr_write_run(self->writer, &run))
			ktr_write_batch(self->writer, &entry, 1);
	}
	ASSERT_NE(NULL, reopen(self));
	while ((event = ktr_next(self->reader)))
		ASSERT_TRUE(is_event(event, count++));
	EXPECT_EQ(EVENTS, count);
	EXPECT_EQ(0, kinds[60]);
	EXPECT_GT(kinds[120], 100);
}

TEST_F(trace, cut_anywhere_gives_every_whole_chunk)
{
	size_t previous = EVENTS, sizes_seen = 0;

	write_events(self->writer, EVENTS);
	ASSERT_NE(NULL, reopen(self));
	for (off_t size = lseek(self->fd, 0, SEEK_END) - 1; size >= 16; size -= 1 + size / 12) {
		const struct ktr_event *event;
		size_t count = 0;

		ASSERT_EQ(0, ftruncate(self->fd, size));
		ASSERT_NE(NULL, reopen(self));
		while ((event = ktr_next(self->reader)))
			ASSERT_TRUE(is_event(event, count++));
		EXPECT_FALSE(ktr_summary(self->reader)->complete);
		EXPECT_EQ(0, ktr_summary(self->reader)->damaged_chunks);
		if (!sizes_seen++)
			EXPECT_EQ(EVENTS, count);
		EXPECT_LE(count, previous);
		EXPECT_LE(previous - count, 2 * PER_CHUNK);
		previous = count;
	}
	EXPECT_EQ(0, previous);
}

static void flip(int fd, off_t offset)
{
	char byte = 0;

	if (pread(fd, &byte, 1, offset) != 1 || pwrite(fd, &(char){ (char)~byte }, 1, offset) != 1)
		abort();
}

/* Returns how many sound events were read, or 0 if one was not what was written. */
static size_t read_around_damage(struct ktr_reader *reader, uint64_t *lost)
{
	const struct ktr_event *event;
	size_t count = 0;

	*lost = 0;
	while ((event = ktr_next(reader))) {
		if (event->origin == KTR_FROM_RECORDER)
			*lost += event->payload->as_loss.count;
		else if (is_event(event, (event->time - 1000000) / 1000))
			count++;
		else
			return 0;
	}
	return count;
}

TEST_F(trace, a_damaged_byte_costs_its_chunk_and_is_counted)
{
	uint64_t state = 1, lost;
	off_t size;

	write_events(self->writer, EVENTS);
	ASSERT_NE(NULL, reopen(self));
	size = lseek(self->fd, 0, SEEK_END);
	for (int i = 0; i < 20; i++) {
		off_t offset = 200 + (off_t)(random64(&state) % (size - 2000));
		size_t count;

		flip(self->fd, offset);
		ASSERT_NE(NULL, reopen(self));
		count = read_around_damage(self->reader, &lost);
		EXPECT_EQ(EVENTS, count + lost);
		EXPECT_LT(0, lost);
		EXPECT_GE(PER_CHUNK, lost);
		flip(self->fd, offset);
	}
}

TEST_F(trace, without_its_index_a_damaged_header_costs_one_chunk)
{
	struct ktr_chunk chunk;
	off_t offset = sizeof(struct ktr_header);
	uint64_t lost;

	write_events(self->writer, EVENTS);
	ASSERT_NE(NULL, reopen(self));
	for (int i = 0; i < 4; i++, offset += (off_t)ktr_chunk_bytes(&chunk))
		ASSERT_EQ(sizeof(chunk), pread(self->fd, &chunk, sizeof(chunk), offset));
	ASSERT_EQ(sizeof(chunk), pread(self->fd, &chunk, sizeof(chunk), offset));
	flip(self->fd, offset + 9);
	ASSERT_EQ(0, ftruncate(self->fd, lseek(self->fd, 0, SEEK_END) - 1));
	ASSERT_NE(NULL, reopen(self));
	EXPECT_EQ(EVENTS - chunk.events, read_around_damage(self->reader, &lost));
	EXPECT_EQ(1, lost);
}

static void write_zone(struct ktr_writer *writer, uint64_t time, uint32_t tid,
		       enum katra_phase phase, uint64_t span)
{
	ktr_write_event(writer,
			&(struct ktr_event){
				.time = time,
				.tid = tid,
				.kind = KATRA_KIND_ZONE,
				.phase = phase,
				.span = span,
				.payload_type = KATRA_PAYLOAD_NAMED,
				.payload = &(union ktr_payload){ .as_named = { .key = 10 + span } },
			});
}

TEST_F(trace, a_chunk_stands_alone)
{
	const struct ktr_event *event;

	ktr_write_thread(self->writer, &(struct ktr_thread){ 7, 5, 0, "loader" });
	ktr_write_thread(self->writer, &(struct ktr_thread){ 8, 5, 0, "render" });
	ktr_write_string(self->writer, 11, "still open");
	ktr_write_string(self->writer, 12, "ended by another thread");
	ktr_write_string(self->writer, 13, "again");
	write_zone(self->writer, 100, 7, KATRA_PHASE_BEGIN, 1);
	write_zone(self->writer, 110, 7, KATRA_PHASE_BEGIN, 2);
	write_zone(self->writer, 120, 8, KATRA_PHASE_END, 2);
	write_zone(self->writer, 130, 8, KATRA_PHASE_INSTANT, 3);
	ktr_writer_seal(self->writer);
	write_zone(self->writer, 200, 8, KATRA_PHASE_INSTANT, 3);
	ktr_writer_seal(self->writer);
	ASSERT_NE(NULL, reopen(self));

	/* With the first chunk damaged, nothing can have come from there. */
	flip(self->fd, 200);
	ASSERT_NE(NULL, reopen(self));
	ktr_seek(self->reader, 150);
	event = ktr_open_span(self->reader, 0);
	ASSERT_NE(NULL, event);
	EXPECT_EQ(100, event->time);
	EXPECT_EQ(5, event->pid);
	EXPECT_STREQ("still open", ktr_string(self->reader, event->payload->as_named.key));
	EXPECT_STREQ("loader", ktr_thread(self->reader, 7)->name);
	EXPECT_EQ(NULL, ktr_open_span(self->reader, 1));
	EXPECT_EQ(NULL, ktr_string(self->reader, 12));
	event = ktr_next(self->reader);
	EXPECT_EQ(200, event->time);
	EXPECT_STREQ("again", ktr_string(self->reader, event->payload->as_named.key));
}

TEST_F(trace, a_late_record_is_kept_in_order)
{
	write_zone(self->writer, 500, 7, KATRA_PHASE_INSTANT, 1);
	ktr_writer_seal(self->writer);
	write_zone(self->writer, 400, 7, KATRA_PHASE_INSTANT, 2);
	ASSERT_NE(NULL, reopen(self));
	EXPECT_EQ(500, ktr_next(self->reader)->time);
	EXPECT_EQ(500, ktr_next(self->reader)->time);
}

TEST_F(trace, a_chunk_that_fills_up_within_a_batch_ends_there)
{
	static struct ktr_entry batch[KTR_BATCH];
	const size_t size = KTR_BATCH - 1, batches = 2 * KTR_SHAPES_MAX / size;
	const struct ktr_event *event;
	uint32_t written = 0, read = 0;

	for (size_t i = 0; i < batches; i++) {
		for (size_t j = 0; j < size; j++)
			batch[j].record.header = (struct katra_record){
				.word = KATRA_WORD(KATRA_KIND_MARK, 0, 0, 0, 16, 0),
				.tid = ++written,
			};
		ktr_write_batch(self->writer, batch, size);
	}
	ASSERT_NE(NULL, reopen(self));
	while ((event = ktr_next(self->reader)))
		ASSERT_EQ(++read, event->tid);
	EXPECT_EQ(written, read);
}

#define STACKS 30000
#define MODULES 3

/* Stack @index: some repeat, some are too deep, and together they outgrow the writer's memory. */
static size_t make_stack(size_t index, struct ktr_address *addresses)
{
	uint64_t state = index % 3 ? index : index % 50;
	size_t count = random64(&state) % (index % 100 == 1 ? KTR_STACK_MAX + 40 : 60);

	for (size_t i = 0; i < count; i++) {
		uint64_t dice = i < 5 ? random64(&state) : count - i;

		addresses[i] =
			(struct ktr_address){ dice % (MODULES + 1), dice >> (dice >> 8) % 64 };
	}
	return count;
}

static void write_stacks(struct ktr_writer *writer)
{
	struct ktr_address addresses[KTR_STACK_MAX + 40];
	union ktr_payload payload = { 0 };

	for (char path[] = "/lib/1"; path[5] <= '0' + MODULES; path[5]++)
		ktr_write_module(writer, path, "", KTR_MODULE_ELF);
	for (size_t i = 0; i < STACKS; i++) {
		payload.as_named.key =
			ktr_write_stack(writer, addresses, make_stack(i, addresses), i % 2);
		ktr_write_event(writer, &(struct ktr_event){ .time = i,
							     .kind = KATRA_KIND_STACK_SAMPLE,
							     .payload_type = KATRA_PAYLOAD_NAMED,
							     .payload = &payload });
	}
}

static bool is_stack(const struct ktr_stack *stack, size_t index)
{
	struct ktr_address addresses[KTR_STACK_MAX + 40];
	size_t count = make_stack(index, addresses);
	bool same = stack && stack->count == MIN(count, KTR_STACK_MAX) &&
		    stack->whole == (index % 2 && count <= KTR_STACK_MAX);

	for (size_t i = 0; same && i < stack->count; i++) {
		const struct ktr_module *module = stack->frames[i].module;

		same = stack->frames[i].offset == addresses[i].offset &&
		       (module ? module->name[0] - '0' : 0) == (int)addresses[i].module;
	}
	return same;
}

TEST_F(trace, every_chunk_has_the_stacks_of_its_events)
{
	write_stacks(self->writer);
	for (uint64_t from = 0; from < STACKS; from += STACKS / 3) {
		const struct ktr_event *event;
		size_t count = 0;

		ASSERT_NE(NULL, reopen(self));
		EXPECT_LT(6, ktr_summary(self->reader)->chunks);
		ktr_seek(self->reader, from);
		for (; (event = ktr_next(self->reader)); count++)
			ASSERT_TRUE(is_stack(event_stack(ktr_dictionary(self->reader), event),
					     event->time));
		EXPECT_LE(STACKS - from, count);
	}
}

TEST_F(trace, a_repeated_stack_keeps_its_key)
{
	const struct ktr_address addresses[] = { { 0, 1 }, { 0, 2 } };
	uint64_t key = ktr_write_stack(self->writer, addresses, 2, true);

	EXPECT_NE(key, ktr_write_stack(self->writer, addresses, 2, false));
	EXPECT_NE(key, ktr_write_stack(self->writer, addresses, 1, true));
	ktr_writer_seal(self->writer);
	EXPECT_EQ(key, ktr_write_stack(self->writer, addresses, 2, true));
	ASSERT_NE(NULL, reopen(self));
}

TEST_HARNESS_MAIN

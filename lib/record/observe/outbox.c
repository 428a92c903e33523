// SPDX-License-Identifier: MIT
#include "record/observe/outbox.h"

#include <string.h>
#include <sys/mman.h>

#include "record/session/bell.h"
#include "util/clock.h"

#define EVENT_RING_TOTAL (16U << 20)
#define EVENT_LANE_MOST (2U << 20)

/* Half a second of one busy CPU's samples: opening a library holds the unwinder up for a while. */
#define STACK_LANE_SIZE (4U << 20)

/* Long enough for a pair's own error not to count, and short enough to follow NTP. */
#define BASELINE_NS (100 * NS_PER_MS)

#define TEXTS_KEPT 4096
#define PIECE_MAX \
	(KATRA_RECORD_MAX - sizeof(struct katra_record) - sizeof(struct katra_string_payload))

/* Only the pages that get records take memory. */
static void make_ring(struct ring *ring, struct katra_ring *table)
{
	size_t size = (size_t)table->table_size + table->body_size;
	char *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (base == MAP_FAILED)
		out_of_memory();
	memcpy(base, table, table->table_size);
	ring_adopt(ring, base, size);
	free(table);
}

void outbox_init(struct outbox *outbox, struct session *session)
{
	uint32_t size = lane_size_within(EVENT_RING_TOTAL, EVENT_LANE_MOST);

	*outbox = (struct outbox){ session, .ticks_per_ns = 1 };
	make_ring(&session->kernel_ring, ring_lay_out(size, 1, size));
	if (session->options.groups & KATRA_GROUP_STACK)
		make_ring(&session->stack_ring, ring_lay_out(0, STACK_LANES, STACK_LANE_SIZE));
	session->ops->read_clock(session, &outbox->base);
	outbox->pair = outbox->base;
}

void outbox_free(struct outbox *outbox)
{
	free(outbox->staged.items);
	free(outbox->bytes.items);
	free(outbox->spare_bytes.items);
	map_clear(&outbox->texts, NULL);
}

void outbox_read_clock(struct outbox *outbox)
{
	const struct katra_clock_pair before = outbox->pair, *base = &outbox->base;
	struct katra_clock_pair *pair = &outbox->pair;

	outbox->session->ops->read_clock(outbox->session, pair);
	if (pair->time > base->time && pair->monotonic_ns > base->monotonic_ns)
		outbox->ticks_per_ns = (double)(pair->time - base->time) /
				       (double)(pair->monotonic_ns - base->monotonic_ns);
	if (before.monotonic_ns > base->monotonic_ns + BASELINE_NS &&
	    pair->monotonic_ns > before.monotonic_ns + NS_PER_MS)
		outbox->base = before;
}

/* Never later than the last reading: the drain would take that for damage. */
static uint64_t ticks_at(const struct outbox *outbox, uint64_t ns)
{
	return excess(outbox->pair.time,
		      to_ns((double)excess(outbox->pair.monotonic_ns, ns) * outbox->ticks_per_ns));
}

/* Moves *@head past a pad, if one is needed. */
static void *make_room(const struct ring *ring, uint32_t index, uint32_t size, uint32_t *head)
{
	const struct katra_lane *lane = &ring->lanes[index];
	struct katra_lane_head *state = ring_head(ring, index);
	uint32_t offset = state->head & (lane->size - 1);
	uint32_t pad = lane->size - offset < size ? lane->size - offset : 0;
	char *data = ring->base + lane->data_offset;

	if ((uint64_t)(state->head - load_acquire(ring_tail(ring, index))) + pad + size >
	    lane->size) {
		store_release(&state->dropped, state->dropped + 1);
		return NULL;
	}
	if (pad)
		*(uint32_t *)(data + offset) = KATRA_KIND_PAD;
	*head = state->head + pad;
	return data + (pad ? 0 : offset);
}

static void commit(struct outbox *outbox, const struct ring *ring, uint32_t index, uint32_t head,
		   uint32_t wake_part)
{
	store_release(&ring_head(ring, index)->head, head);
	outbox->sent++;
	outbox->urgent |=
		head - load_acquire(ring_tail(ring, index)) > ring->lanes[index].size / wake_part;
}

static uint32_t lane_of(const struct ring *ring, uint16_t cpu)
{
	return cpu < ring->nr_cpus && ring->lanes[cpu].size ? cpu : ring->nr_cpus;
}

static bool append(struct outbox *outbox, uint16_t cpu, const struct katra_record *record,
		   uint64_t ns)
{
	const struct ring *ring = &outbox->session->kernel_ring;
	uint32_t index = lane_of(ring, cpu), size = KATRA_WORD_SIZE(record->word), head;
	struct katra_record *copy = make_room(ring, index, size, &head);

	if (!copy)
		return false;
	/* Equal times would leave the order of two lanes' records open. */
	outbox->last_ns = MAX(ns, outbox->last_ns + 1);
	memcpy(copy, record, size);
	copy->time = ticks_at(outbox, outbox->last_ns);
	commit(outbox, ring, index, head + size, KATRA_WAKE_PART);
	return true;
}

void outbox_add(struct outbox *outbox, const struct ktr_event *event)
{
	union ktr_record record;

	ktr_event_pack(event, &record);
	*vector_add(&outbox->staged) =
		(struct staged){ event->time, outbox->bytes.count, event->cpu };
	bytes_append(&outbox->bytes, &record, KATRA_WORD_SIZE(record.header.word));
}

void outbox_add_named(struct outbox *outbox, struct ktr_event event, const char *name,
		      uint64_t value)
{
	union ktr_payload payload = { .as_named = { outbox_text(outbox, name), (int64_t)value } };

	event.payload_type = KATRA_PAYLOAD_NAMED;
	event.payload = &payload;
	outbox_add(outbox, &event);
}

uint64_t outbox_text(struct outbox *outbox, const char *text)
{
	uint16_t total = strnlen(text, KATRA_STRING_MAX);
	uint64_t key = katra_hash(text, total);

	if (map_get(&outbox->texts, key))
		return key;
	for (uint16_t offset = 0; offset < total; offset += PIECE_MAX) {
		struct {
			struct katra_record header;
			struct katra_string_payload string;
			char piece[PIECE_MAX];
		} record = { .string = { key, total, offset,
					 MIN((size_t)(total - offset), PIECE_MAX) } };

		memcpy(record.piece, text + offset, record.string.length);
		record.header.word = KATRA_WORD(
			KATRA_KIND_STRING, 0, KATRA_PHASE_INSTANT, KATRA_PAYLOAD_STRING,
			sizeof(record) - PIECE_MAX + ALIGN_UP(record.string.length, 8U), 0);
		if (!append(outbox, KTR_NO_CPU, &record.header, 0))
			return key;
	}
	if (outbox->texts.count == TEXTS_KEPT)
		map_clear(&outbox->texts, NULL);
	map_put(&outbox->texts, key, outbox);
	return key;
}

static int by_time(const void *left, const void *right)
{
	const struct staged *a = left, *b = right;

	return ORDER(a->time, b->time) ?: ORDER(a->at, b->at);
}

uint64_t outbox_send(struct outbox *outbox, uint64_t time)
{
	byte_vector kept_bytes = { outbox->spare_bytes.items, 0, outbox->spare_bytes.room };
	size_t kept = 0;

	vector_sort(&outbox->staged, by_time);
	for (size_t i = 0; i < outbox->staged.count; i++) {
		struct staged staged = outbox->staged.items[i];
		const struct katra_record *record = (const void *)(outbox->bytes.items + staged.at);

		if (staged.time <= time) {
			append(outbox, staged.cpu, record, staged.time);
			continue;
		}
		staged.at = kept_bytes.count;
		outbox->staged.items[kept++] = staged;
		bytes_append(&kept_bytes, record, KATRA_WORD_SIZE(record->word));
	}
	outbox->staged.count = kept;
	outbox->spare_bytes = outbox->bytes;
	outbox->bytes = kept_bytes;
	return ticks_at(outbox, time);
}

void outbox_wake_drain(struct outbox *outbox)
{
	if (outbox->urgent)
		bell_ring(outbox->session->bell);
	outbox->urgent = false;
}

static void count_drops(const struct ring *ring, uint32_t index, uint64_t count)
{
	struct katra_lane_head *state = ring_head(ring, index);

	store_release(&state->dropped, state->dropped + count);
}

void outbox_lose_events(struct outbox *outbox, uint16_t cpu, uint64_t count)
{
	const struct ring *ring = &outbox->session->kernel_ring;

	count_drops(ring, lane_of(ring, cpu), count);
}

void outbox_lose_stacks(struct outbox *outbox, uint64_t count)
{
	const struct ring *ring = &outbox->session->stack_ring;

	count_drops(ring, ring->nr_cpus + LANE_OF_SAMPLES, count);
}

struct katra_stack_record *outbox_begin_stack(struct outbox *outbox, enum stack_lane_use use,
					      uint32_t most)
{
	const struct ring *ring = &outbox->session->stack_ring;

	return make_room(ring, ring->nr_cpus + use, sizeof(struct katra_stack_record) + most,
			 &outbox->stack_head);
}

void outbox_end_stack(struct outbox *outbox, enum stack_lane_use use,
		      struct katra_stack_record *record)
{
	const struct ring *ring = &outbox->session->stack_ring;

	record->size = sizeof(*record);
	for (size_t i = 0; i < KATRA_PARTS; i++)
		record->size += record->parts[i].size;
	if (record->time > outbox->pair.monotonic_ns)
		outbox_read_clock(outbox);
	record->time = ticks_at(outbox, record->time);
	/* The unwinder reads new code's mappings from /proc, which it can only while they last. */
	outbox->urgent |= record->mappings > outbox->newest_code;
	outbox->newest_code = MAX(outbox->newest_code, record->mappings);
	commit(outbox, ring, ring->nr_cpus + use, outbox->stack_head + record->size,
	       KATRA_STACK_WAKE_PART);
}

// SPDX-License-Identifier: MIT
/*
 * Slices and counters, which are nearly all of a large export. protobuf-c would walk its tables
 * twice for each message in them, and take longer than the rest of the export together.
 */
#include "views/export/perfetto.h"
#include "views/export/wire.h"

/* The numbers of the fields of Perfetto's TracePacket, TrackEvent and DebugAnnotation. */
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_EVENT = 11,

	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_CATEGORY = 22,
	EVENT_NAME = 23,
	EVENT_VALUE = 30,
	EVENT_FLOW_OUT = 47,
	EVENT_FLOW_IN = 48,
	EVENT_COLOUR_KEY = 53,

	ANNOTATION_UNSIGNED = 3,
	ANNOTATION_SIGNED = 4,
	ANNOTATION_TEXT = 6,
	ANNOTATION_POINTER = 7,
	ANNOTATION_NAME = 10,
};

enum event_type {
	TYPE_BEGIN = 1,
	TYPE_END,
	TYPE_INSTANT,
	TYPE_COUNTER
};

struct open_event {
	uint64_t time;
	size_t first_byte, packet, event;
};

static struct open_event open_event(byte_vector *out, uint64_t time)
{
	struct open_event open = { time, out->count };

	open.packet = wire_open(out, TRACE_PACKET);
	wire_number(out, PACKET_TIMESTAMP, time);
	wire_number(out, PACKET_SEQUENCE, PERFETTO_SEQUENCE);
	open.event = wire_open(out, PACKET_EVENT);
	return open;
}

static void close_event(struct perfetto *perfetto, const struct open_event *open)
{
	wire_close(&perfetto->packets, open->event);
	wire_close(&perfetto->packets, open->packet);
	perfetto_end_packet(perfetto, open->time, open->first_byte);
}

static ALWAYS_INLINE void put_text(byte_vector *out, uint32_t field, const char *text)
{
	wire_bytes(out, field, text, strlen(text));
}

static void put_argument(struct perfetto *perfetto, const struct argument *argument)
{
	byte_vector *out = &perfetto->packets;
	size_t annotation = wire_open(out, EVENT_ANNOTATION), name;

	if (argument->type == ARGUMENT_TEXT)
		put_text(out, ANNOTATION_TEXT, perfetto_text(&perfetto->base, argument->text));
	else if (argument->type == ARGUMENT_SIGNED)
		wire_number(out, ANNOTATION_SIGNED, argument->number);
	else if (argument->type == ARGUMENT_HEX)
		wire_number(out, ANNOTATION_POINTER, argument->number);
	else
		wire_number(out, ANNOTATION_UNSIGNED, argument->number);
	name = wire_open(out, ANNOTATION_NAME);
	if (argument->of_end)
		bytes_append(out, ARGUMENT_OF_END, strlen(ARGUMENT_OF_END));
	bytes_append(out, argument->name, strlen(argument->name));
	wire_close(out, name);
	wire_close(out, annotation);
}

static void write_end(struct perfetto *perfetto, const struct track *track, uint64_t time)
{
	struct open_event open = open_event(&perfetto->packets, time);

	wire_number(&perfetto->packets, EVENT_TYPE, TYPE_END);
	wire_number(&perfetto->packets, EVENT_TRACK, track->id);
	close_event(perfetto, &open);
}

void perfetto_write_slice(struct viewer *viewer, const struct track *track,
			  const struct slice *slice)
{
	struct perfetto *perfetto = perfetto_of(viewer);
	byte_vector *out = &perfetto->packets;
	struct open_event open = open_event(out, slice->start);

	for (size_t i = 0; slice->arguments && i < slice->arguments->count; i++)
		put_argument(perfetto, &slice->arguments->items[i]);
	wire_number(out, EVENT_TYPE, slice->instant ? TYPE_INSTANT : TYPE_BEGIN);
	wire_number(out, EVENT_TRACK, track->id);
	put_text(out, EVENT_CATEGORY, slice->category);
	put_text(out, EVENT_NAME, perfetto_text(viewer, slice->name));
	for (size_t i = 0; i < slice->flows_out_count; i++)
		wire_fixed64(out, EVENT_FLOW_OUT, slice->flows_out[i]);
	for (size_t i = 0; i < slice->flows_in_count; i++)
		wire_fixed64(out, EVENT_FLOW_IN, slice->flows_in[i]);
	if (slice->colour)
		put_text(out, EVENT_COLOUR_KEY, slice->category);
	close_event(perfetto, &open);
	if (!slice->instant)
		write_end(perfetto, track, slice->start + slice->duration);
}

void perfetto_write_counter(struct viewer *viewer, const struct track *track, const char *name,
			    uint64_t time, int64_t value)
{
	struct perfetto *perfetto = perfetto_of(viewer);
	struct open_event open = open_event(&perfetto->packets, time);

	wire_number(&perfetto->packets, EVENT_TYPE, TYPE_COUNTER);
	wire_number(&perfetto->packets, EVENT_TRACK, track->id);
	wire_number(&perfetto->packets, EVENT_VALUE, value);
	close_event(perfetto, &open);
}

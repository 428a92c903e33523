// SPDX-License-Identifier: MIT
#include "trace/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "trace/stack_section.h"

static bool split_sections(struct decoder *decoder, struct byte_range all)
{
	uint32_t sizes[KTR_SECTIONS];

	if (!range_take(&all, sizes, sizeof(sizes)))
		return false;
	for (size_t i = 0; i < KTR_SECTIONS; i++) {
		if (sizes[i] > (size_t)(all.end - all.at))
			return false;
		decoder->sections[i] = (struct byte_range){ all.at, all.at + sizes[i] };
		all.at += sizes[i];
	}
	decoder->stacks = all;
	return true;
}

void decode_addresses(const uint8_t *contents, size_t size, struct ktr_symbols *symbols)
{
	struct decoder decoder;

	if (split_sections(&decoder, (struct byte_range){ contents, contents + size }))
		stack_section_read(decoder.stacks, symbols, NULL);
}

static bool read_shapes(struct decoder *decoder)
{
	/* The slack lets the last payload be read as a whole union. */
	size_t total = sizeof(union ktr_payload) / 8 + 1;
	struct {
		uint32_t word, tid, origin;
	} stored;
	uint64_t *body;

	decoder->shapes.count = 0;
	while (range_take(&decoder->sections[KTR_SHAPES], &stored, sizeof(stored))) {
		uint32_t words = (KATRA_WORD_SIZE(stored.word) - sizeof(struct katra_record)) / 8;

		if (!ktr_word_valid(stored.word) || stored.origin > KTR_FROM_RECORDER ||
		    decoder->shapes.count == KTR_SHAPES_MAX)
			return false;
		*vector_add(&decoder->shapes) = (struct decoder_shape){
			.event = { .tid = stored.tid, .origin = stored.origin },
			.word = stored.word,
			.words = words,
		};
		total += words;
	}

	vector_reserve(&decoder->bodies, total);
	body = memset(decoder->bodies.items, 0, 8 * total);
	for (size_t i = 0; i < decoder->shapes.count; i++) {
		struct decoder_shape *shape = &decoder->shapes.items[i];

		shape->body = body;
		ktr_event_unpack(&shape->event, shape->word, body);
		body += shape->words;
	}
	return true;
}

bool decoder_start(struct decoder *decoder, const uint8_t *contents, size_t size, uint64_t time)
{
	decoder->time = time;
	return split_sections(decoder, (struct byte_range){ contents, contents + size }) &&
	       read_shapes(decoder);
}

static inline uint64_t get_varint(const uint8_t **at)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 63; shift += 7) {
		uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static inline const uint8_t *get_change(const uint8_t *at, unsigned int length, uint64_t *word)
{
	static const uint64_t masks[16] = {
		0,	    0xff,	  0xffff,	  0xffffff,
		0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
		~0ULL,
	};
	uint64_t zigzag;

	memcpy(&zigzag, at, sizeof(zigzag));
	zigzag &= masks[length];
	*word += zigzag >> 1 ^ -(zigzag & 1);
	return at + length;
}

struct decoder_shape *decoder_next(struct decoder *decoder)
{
	struct byte_range *sections = decoder->sections;
	const uint8_t *control = sections[KTR_CONTROL].at, *values = sections[KTR_VALUES].at;
	uint64_t number = get_varint(&control);
	struct decoder_shape *shape;

	if (unlikely(number / 2 >= decoder->shapes.count))
		return NULL;
	shape = &decoder->shapes.items[number / 2];
	if (number & 1)
		shape->event.cpu = get_varint(&control);
	for (size_t i = 0; i < shape->words; i += 2) {
		uint8_t lengths = *control++;

		values = get_change(values, lengths & 15, &shape->body[i]);
		if (i + 1 < shape->words)
			values = get_change(values, lengths >> 4, &shape->body[i + 1]);
	}
	decoder->time += get_varint(&sections[KTR_TIMES].at);
	sections[KTR_CONTROL].at = control;
	sections[KTR_VALUES].at = values;
	if (unlikely(control > sections[KTR_CONTROL].end || values > sections[KTR_VALUES].end ||
		     sections[KTR_TIMES].at > sections[KTR_TIMES].end ||
		     decoder->time >= KTR_TIME_MAX))
		return NULL;

	shape->event.time = decoder->time;
	if (shape->event.flags == KATRA_HAS_SPAN)
		shape->event.span = shape->body[0];
	else if (shape->event.flags)
		ktr_event_unpack(&shape->event, shape->word, shape->body);
	return shape;
}

void decoder_free(struct decoder *decoder)
{
	free(decoder->shapes.items);
	free(decoder->bodies.items);
}

// SPDX-License-Identifier: MIT
/* The input of flame graph tools: on each line a stack from the thread down, and its weight. */
#include <inttypes.h>
#include <string.h>

#include "util/text.h"
#include "views/export/export.h"

/* The tools add up equal lines, so the sums so far can be written out whenever they take this. */
#define HELD_BYTES_MAX (64U << 20)
#define LINE_OVERHEAD 96

struct line {
	uint64_t ns;
	char text[];
};

struct folder {
	FILE *out;
	struct map lines; /* by a hash of the text */
	size_t bytes;
	byte_vector text;
};

static int by_text(const void *left, const void *right)
{
	const struct line *const *a = left, *const *b = right;

	return strcmp((*a)->text, (*b)->text);
}

static void write_lines(struct folder *folder)
{
	VECTOR(struct line *) lines = { 0 };

	map_for_each(&folder->lines, slot)
		*vector_add(&lines) = slot->value;
	vector_sort(&lines, by_text);
	for (size_t i = 0; i < lines.count; i++) {
		print_text(folder->out, lines.items[i]->text);
		fprintf(folder->out, " %" PRIu64 "\n",
			(uint64_t)(add_capped(lines.items[i]->ns, NS_PER_US / 2) / NS_PER_US));
	}
	free(lines.items);
	map_clear(&folder->lines, free);
	folder->bytes = 0;
}

static void add_name(byte_vector *text, const char *before, const char *name, const char *after)
{
	bytes_append(text, before, strlen(before));
	for (; *name; name++)
		*vector_add(text) = *name == ';' ? ':' : *name;
	bytes_append(text, after, strlen(after));
}

/* Code without a name goes under its module's, and calls within such code count as one. */
static void spell(byte_vector *text, const struct ktr_thread *thread, const struct ktr_stack *stack)
{
	text->count = 0;
	add_name(text, "", thread && *thread->name ? thread->name : "unknown", "");
	if (!stack->whole)
		add_name(text, ";[", "truncated", "]");
	for (size_t i = stack->count; i--;) {
		const struct ktr_frame *frame = &stack->frames[i];

		if (frame->function)
			add_name(text, ";", frame->function, "");
		else if (i + 1 == stack->count || frame[1].function ||
			 frame[1].module != frame->module)
			add_name(text, ";[", frame->module ? frame->module->name : "unknown", "]");
	}
	*vector_add(text) = 0;
}

static void add_line(struct folder *folder, uint64_t ns)
{
	const byte_vector *text = &folder->text;
	struct line *line = map_get_or_add(&folder->lines, katra_hash(text->items, text->count),
					   sizeof(*line) + text->count);

	if (!*line->text) {
		memcpy(line->text, text->items, text->count);
		folder->bytes += text->count + LINE_OVERHEAD;
	}
	line->ns = add_capped(line->ns, ns);
	if (folder->bytes > HELD_BYTES_MAX)
		write_lines(folder);
}

uint64_t export_folded(FILE *out, struct ktr_reader *reader, unsigned int kind)
{
	struct folder folder = { out };
	const struct ktr_event *event;
	uint64_t count = 0;

	while (!ferror_unlocked(out) && (event = ktr_next(reader))) {
		const struct ktr_stack *stack =
			event->kind == kind ? event_stack(ktr_dictionary(reader), event) : NULL;

		if (!stack)
			continue;
		spell(&folder.text, ktr_thread(reader, event->tid), stack);
		add_line(&folder, event->payload->as_named.value);
		count++;
	}
	write_lines(&folder);
	free(folder.text.items);
	return count;
}

// SPDX-License-Identifier: MIT
#include "trace/join.h"

#include <string.h>

#include "trace/format.h"

/* Within one boot, the wall clock drifts less than this from the monotonic one. */
#define DRIFT_NS (2 * NS_PER_S)

static uint64_t hash_of(const char *text)
{
	return text ? katra_hash(text, strlen(text)) : 0;
}

int join_part_read(struct join_part *part, const char *path, struct error *error)
{
	struct ktr_reader *reader = ktr_open(path, error);
	const char *id;

	if (!reader)
		return -1;
	id = ktr_property(reader, RECORDING_PROPERTY);
	*part = (struct join_part){ xstrdup(path), *ktr_summary(reader),
				    hash_of(id ?: ktr_property(reader, "command")), id != NULL };
	ktr_close(reader);
	return 0;
}

/* Older traces go together if they are of one command and one boot, and so share a clock. */
bool is_same_recording(const struct join_part *a, const struct join_part *b)
{
	uint64_t first = a->summary.realtime_ns + b->summary.start_ns;
	uint64_t second = b->summary.realtime_ns + a->summary.start_ns;

	return a->identity == b->identity && a->has_id == b->has_id &&
	       (a->has_id || MAX(first, second) - MIN(first, second) < DRIFT_NS);
}

bool is_part_of(const struct join_part *part, const char *recording)
{
	return part->has_id && part->identity == hash_of(recording);
}

static bool open_next_part(struct join *join)
{
	ktr_close(join->part);
	join->part = NULL;
	if (join->next_part == join->parts.count || join->failed)
		return false;
	join->part =
		join->open(join->context, join->parts.items[join->next_part++].path, &join->error);
	join->failed = !join->part;
	join->next_chunk = 0;
	join->adding = false;
	return join->part;
}

static bool read_chunk(struct join *join)
{
	free(join->chunk);
	join->chunk = NULL;
	while (!join->part || !(join->chunk = ktr_copy_chunk(join->part, join->next_chunk++)))
		if (!open_next_part(join))
			return false;
	return true;
}

static bool supply(void *context, struct ktr_reader *reader, struct ktr_delivery *delivery)
{
	struct join *join = context;
	uint64_t covered_ns = join->covered_ns;

	do {
		if (!read_chunk(join))
			return false;
	} while (!join->adding && covered_ns && join->chunk->end_ns <= covered_ns);
	if (!join->adding) {
		symbols_copy(&ktr_dictionary(reader)->symbols,
			     &ktr_dictionary(join->part)->symbols);
		delivery->after_gap = covered_ns && ktr_summary(join->part)->start_ns > covered_ns;
		/* Snapshots share whole chunks, but a cut has chunks of its own. */
		delivery->overlaps = join->chunk->start_ns < covered_ns;
	}
	join->adding = true;
	join->covered_ns = MAX(covered_ns, join->chunk->end_ns);
	delivery->chunk = join->chunk;
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct join_part *a = left, *b = right;

	return ORDER(a->summary.start_ns, b->summary.start_ns) ?:
		       ORDER(b->summary.end_ns, a->summary.end_ns);
}

/* What one snapshot was taken for says nothing of the whole. */
static bool is_about_one_part(const char *name)
{
	return !strncmp(name, "trigger", strlen("trigger"));
}

struct ktr_reader *join_open(struct join *join)
{
	struct ktr_summary known = { KTR_VERSION, .complete = true };
	VECTOR(const char *) properties = { 0 };
	struct ktr_reader *reader;

	vector_sort(&join->parts, by_start);
	for (size_t i = 0; i < join->parts.count; i++) {
		const struct ktr_summary *summary = &join->parts.items[i].summary;

		known.complete &= summary->complete;
		known.bytes += summary->bytes;
		known.end_ns = MAX(known.end_ns, summary->end_ns);
		known.census = summary->census;
	}
	if (!open_next_part(join))
		return NULL;
	for (const char *const *at = ktr_properties(join->part); *at; at += 2) {
		if (is_about_one_part(at[0]))
			continue;
		*vector_add(&properties) = at[0];
		*vector_add(&properties) = at[1];
	}
	*vector_add(&properties) = NULL;
	reader = ktr_open_stream(properties.items, &known, supply, join);
	free(properties.items);
	return reader;
}

void join_free(struct join *join)
{
	for (size_t i = 0; i < join->parts.count; i++)
		free(join->parts.items[i].path);
	free(join->parts.items);
	ktr_close(join->part);
	free(join->chunk);
}

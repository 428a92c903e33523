// SPDX-License-Identifier: MIT
#include "views/report/details.h"

#include <inttypes.h>
#include <string.h>

#include "util/map.h"
#include "views/report/gpu.h"

#define WORDS_BYTES (3U << 20)
#define THREADS_BYTES (6U << 20)

/*
 * A frame's JSON object. Its first members say in words what happened. The rest, which draw its
 * threads, are much larger and are dropped first.
 */
struct detail {
	uint64_t weight;
	uint64_t start_ns;
	unsigned int group;
	unsigned int rank; /* in its group, from 0 up to DETAILS_PER_CAUSE for all the rest */
	char *text;
	size_t words_size, threads_size;
};

static void write_causes(struct json_writer *json, const char *key, const uint64_t *cause_ns)
{
	json_begin_array(json, key);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		json_put_uint(json, NULL, cause_ns[cause]);
	json_end_array(json);
}

static size_t advice_index(struct details *details, const char *text)
{
	for (size_t i = 0; i < details->advice.count; i++)
		if (details->advice.items[i] == text)
			return i;
	*vector_add(&details->advice) = text;
	return details->advice.count - 1;
}

static void write_words(struct json_writer *json, struct details *details,
			const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	json_put_uint(json, "swapchain", frame->swapchain);
	json_put_uint(json, "frame", frame->number);
	json_put_uint(json, "duration", frame->duration_ns);
	json_put_uint(json, "normal", frame->normal_ns);
	json_put_uint(json, "lost", hitch->lost_ns);
	if (frame->still_ns)
		json_put_uint(json, "still", frame->still_ns);
	json_put_uint(json, "growth", hitch->growth_ns);
	json_put_uint(json, "late", frame->late);
	json_put_uint(json, "play", frame->phase == PHASE_PLAY);
	json_put_uint(json, "inSpell", hitch->in_spell);
	if (frame->unfinished)
		json_put_text(json, "freeze", freeze_end_text(frame->freeze_end));
	json_put_uint(json, "cause", hitch->cause);
	json_put_text(json, "certainty", certainty_name(hitch->certainty));
	json_put_uint(json, "doubts", hitch->doubts);
	write_causes(json, "causes", frame->cause_ns);
	write_causes(json, "normalCauses", hitch->normal_cause_ns);
	json_put_text(json, "culprit", hitch->culprit);
	json_put_text(json, "function", hitch->code.function);
	json_put_uint(json, "player", advice_index(details, hitch->advice.player));
	json_put_uint(json, "developer", advice_index(details, hitch->advice.developer));
	json_begin_array(json, "chain");
	for (size_t i = 0; i < hitch->chain.count; i++) {
		json_begin_array(json, NULL);
		json_put_uint(json, NULL, hitch->chain.items[i].tid);
		json_put_text(json, NULL, hitch->chain.items[i].name);
		json_put_text(json, NULL, hitch->chain.items[i].text);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_name(struct json_writer *json, struct ktr_reader *reader, struct map *named,
		       uint32_t tid)
{
	const struct ktr_thread *thread = ktr_thread(reader, tid);
	char key[sizeof("4294967295")];

	if (!thread || map_put(named, tid, named))
		return;
	snprintf(key, sizeof(key), "%" PRIu32, tid);
	json_put_text(json, key, thread->name);
}

static void write_names(struct json_writer *json, struct ktr_reader *reader,
			const struct hitch *hitch)
{
	struct map named = { 0 };

	json_begin_object(json, "names");
	for (size_t i = 0; i < hitch->segments.count; i++)
		write_name(json, reader, &named, hitch->segments.items[i].tid);
	for (size_t i = 0; i < hitch->activities.count; i++)
		write_name(json, reader, &named, hitch->activities.items[i].tid);
	json_end_object(json);
	map_clear(&named, NULL);
}

static void write_segments(struct json_writer *json, const struct hitch *hitch)
{
	json_begin_array(json, "segments");
	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *segment = &hitch->segments.items[i];

		json_begin_array(json, NULL);
		json_put_uint(json, NULL, segment->tid);
		json_put_uint(json, NULL, segment->duration_ns);
		json_put_uint(json, NULL, segment->state);
		json_put_uint(json, NULL, segment->cause);
		json_end_array(json);
	}
	json_end_array(json);
}

/* A text is spelt out once; after that, it is the index of the activity that has it. */
static void write_once(struct json_writer *json, struct map *seen, const char *text,
		       struct activity *activity, const struct activity *activities)
{
	uint64_t key = katra_hash(text, strlen(text));
	const struct activity *first = map_get(seen, key);

	if (first) {
		json_put_int(json, NULL, first - activities);
	} else {
		json_put_text(json, NULL, text);
		map_put(seen, key, activity);
	}
}

static void write_activities(struct json_writer *json, const struct hitch *hitch)
{
	struct activity *activities = hitch->activities.items;
	struct map labels = { 0 }, files = { 0 };

	json_begin_array(json, "activities");
	for (size_t i = 0; i < hitch->activities.count; i++) {
		struct activity *activity = &activities[i];

		json_begin_array(json, NULL);
		json_put_uint(json, NULL, activity->tid);
		json_put_uint(json, NULL, activity->start_ns - hitch->frame.start_ns);
		json_put_uint(json, NULL, activity->duration_ns);
		json_put_uint(json, NULL, activity->state);
		json_put_uint(json, NULL, activity->waits);
		write_once(json, &labels, activity->label, activity, activities);
		if (activity->file[0])
			write_once(json, &files, activity->file, activity, activities);
		json_end_array(json);
	}
	json_end_array(json);
	map_clear(&labels, NULL);
	map_clear(&files, NULL);
}

static void write_flames(struct json_writer *json, const struct code *code)
{
	json_begin_array(json, "flames");
	for (size_t i = 0; i < code->flames.count; i++) {
		const struct flame *flame = &code->flames.items[i];

		json_begin_array(json, NULL);
		json_put_uint(json, NULL, flame->depth);
		json_put_text(json, NULL, flame->name);
		json_put_uint(json, NULL, flame->ns);
		json_put_uint(json, NULL, flame->normal_ns);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_threads(struct json_writer *json, struct ktr_reader *reader,
			  const struct hitch *hitch)
{
	json_put_uint(json, "tid", hitch->frame.tid);
	json_put_uint(json, "summed", hitch->summed);
	write_names(json, reader, hitch);
	write_segments(json, hitch);
	write_activities(json, hitch);
	write_flames(json, &hitch->code);
	put_gpu_marks(json, hitch);
}

static void capture(struct details *details, struct detail *detail, const struct hitch *hitch,
		    bool with_threads)
{
	struct json_writer json;
	size_t size;
	FILE *out = open_memstream(&detail->text, &size);

	if (!out)
		out_of_memory();
	json_begin_document(&json, out, JSON_COMPACT);
	write_words(&json, details, hitch);
	detail->words_size = ftell(out);
	if (with_threads)
		write_threads(&json, details->reader, hitch);
	detail->threads_size = ftell(out) - detail->words_size;
	json_end_document(&json);
	if (fclose(out))
		out_of_memory();
	details->bytes += detail->words_size + detail->threads_size;
}

static int by_weight(const void *left, const void *right)
{
	const struct detail *a = left, *b = right;

	return ORDER(b->weight, a->weight) ?: ORDER(a->start_ns, b->start_ns);
}

static int by_rank(const void *left, const void *right)
{
	const struct detail *a = left, *b = right;

	return ORDER(a->rank, b->rank) ?: by_weight(a, b);
}

static void sort_by_rank(struct details *details)
{
	unsigned int seen[DETAIL_GROUPS] = { 0 };

	vector_sort(&details->kept, by_weight);
	for (size_t i = 0; i < details->kept.count; i++) {
		struct detail *detail = &details->kept.items[i];

		detail->rank = MIN(seen[detail->group], DETAILS_PER_CAUSE);
		seen[detail->group]++;
	}
	vector_sort(&details->kept, by_rank);
}

static void drop_threads(struct details *details, struct detail *detail)
{
	char *whole = detail->text;

	if (!detail->threads_size)
		return;
	detail->text = xasprintf("%.*s}\n", (int)detail->words_size, whole);
	free(whole);
	details->bytes -= detail->threads_size;
	detail->threads_size = 0;
}

static void trim(struct details *details)
{
	size_t words = 0, threads = 0, count = 0;

	sort_by_rank(details);
	for (size_t i = 0; i < details->kept.count; i++) {
		struct detail *detail = &details->kept.items[i];

		words += detail->words_size;
		threads += detail->threads_size;
		if (threads > THREADS_BYTES || words > WORDS_BYTES) {
			details->threads_floor_ns = MAX(details->threads_floor_ns, detail->weight);
			drop_threads(details, detail);
		}
		if (words > WORDS_BYTES) {
			details->words_floor_ns = MAX(details->words_floor_ns, detail->weight);
			details->bytes -= detail->words_size;
			free(detail->text);
			detail->text = NULL;
		} else {
			count++;
		}
	}
	details->kept.count = count;
}

/* Whether it is among the worst of its group so far. */
static bool enter_worst(struct details *details, const struct detail *detail)
{
	uint64_t *worst = details->worst_ns[detail->group], *least = worst;

	for (size_t i = 1; i < DETAILS_PER_CAUSE; i++)
		if (worst[i] < *least)
			least = &worst[i];
	if (detail->weight <= *least)
		return false;
	*least = detail->weight;
	return true;
}

void details_add(struct details *details, const struct hitch *hitch, bool chosen)
{
	struct detail detail = { chosen ? UINT64_MAX : hitch->lost_ns, hitch->frame.start_ns,
				 2 * hitch->cause + (hitch->frame.phase == PHASE_PLAY) };
	bool leads = enter_worst(details, &detail);

	if (!leads && detail.weight <= details->words_floor_ns)
		return;
	capture(details, &detail, hitch, leads || detail.weight > details->threads_floor_ns);
	*vector_add(&details->kept) = detail;
	if (details->bytes > 2 * (size_t)(WORDS_BYTES + THREADS_BYTES))
		trim(details);
}

void details_finish(struct details *details, struct json_writer *json, const char *key)
{
	trim(details);
	vector_sort(&details->kept, by_weight);
	json_begin_array(json, key);
	for (size_t i = 0; i < details->kept.count; i++) {
		fputs(details->kept.items[i].text, json_put_verbatim(json, NULL));
		free(details->kept.items[i].text);
	}
	json_end_array(json);
	free(details->kept.items);
	json_begin_array(json, "advice");
	for (size_t i = 0; i < details->advice.count; i++)
		json_put_text(json, NULL, details->advice.items[i]);
	json_end_array(json);
	free(details->advice.items);
}

// SPDX-License-Identifier: MIT
#include "views/report/details.h"

#include <inttypes.h>
#include <string.h>

#include "util/map.h"
#include "util/text.h"

#define WORDS_BYTES (3U << 20)
#define THREADS_BYTES (6U << 20)

/* Members of a JSON object. */
struct part {
	char *text;
	size_t size;
};

struct detail {
	uint64_t weight;
	uint64_t start_ns;
	struct part words, threads;
};

static const char *comma(size_t index)
{
	return index ? "," : "";
}

static void write_causes(FILE *out, const char *key, const uint64_t *cause_ns)
{
	fprintf(out, ",\"%s\":[", key);
	for (int cause = 0; cause < CAUSE_COUNT; cause++)
		fprintf(out, "%s%" PRIu64, comma(cause), cause_ns[cause]);
	fputc(']', out);
}

static void write_words(FILE *out, struct ktr_reader *reader, const struct hitch *hitch)
{
	const struct frame *frame = &hitch->frame;

	fprintf(out,
		"\"swapchain\":%" PRIu32 ",\"frame\":%" PRIu64 ",\"duration\":%" PRIu64
		",\"normal\":%" PRIu64 ",\"growth\":%" PRIu64
		",\"late\":%d,\"cause\":%d,\"certainty\":\"%s\",\"doubts\":%" PRIu32,
		frame->swapchain, frame->number, frame->duration_ns, frame->normal_ns,
		hitch->growth_ns, frame->late, hitch->cause, certainty_name(hitch->certainty),
		hitch->doubts);
	write_causes(out, "causes", frame->cause_ns);
	write_causes(out, "normalCauses", hitch->normal_cause_ns);
	fputs(",\"culprit\":", out);
	print_json_string(out, hitch->culprit);
	fputs(",\"chain\":[", out);
	for (size_t i = 0; i < hitch->chain.count; i++) {
		fprintf(out, "%s[%" PRIu32 ",", comma(i), hitch->chain.items[i].tid);
		print_json_string(out, hitch->chain.items[i].name);
		fputc(',', out);
		print_json_string(out, hitch->chain.items[i].text);
		fputc(']', out);
	}
	fputc(']', out);
}

static void write_name(FILE *out, struct ktr_reader *reader, struct map *named, uint32_t tid)
{
	const struct ktr_thread *thread = ktr_thread(reader, tid);

	if (!thread || map_put(named, tid, named))
		return;
	fprintf(out, "%s\"%" PRIu32 "\":", comma(named->count - 1), tid);
	print_json_string(out, thread->name);
}

/* A label is spelt out once; after that, it is the index of the activity that has it. */
static void write_activities(FILE *out, const struct hitch *hitch)
{
	struct activity *activities = hitch->activities.items;
	struct map labels = { 0 };

	for (size_t i = 0; i < hitch->activities.count; i++) {
		struct activity *activity = &activities[i];
		uint64_t key = katra_hash(activity->label, strlen(activity->label));
		const struct activity *first = map_get(&labels, key);

		fprintf(out, "%s[%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%d,", comma(i), activity->tid,
			activity->start_ns - hitch->frame.start_ns, activity->duration_ns,
			activity->state);
		if (first) {
			fprintf(out, "%td", first - activities);
		} else {
			print_json_string(out, activity->label);
			map_put(&labels, key, activity);
		}
		fputc(']', out);
	}
	map_clear(&labels, NULL);
}

static void write_threads(FILE *out, struct ktr_reader *reader, const struct hitch *hitch)
{
	struct map named = { 0 };

	fprintf(out, ",\"tid\":%" PRIu32 ",\"summed\":%d,\"names\":{", hitch->frame.tid,
		hitch->summed);
	for (size_t i = 0; i < hitch->segments.count; i++)
		write_name(out, reader, &named, hitch->segments.items[i].tid);
	for (size_t i = 0; i < hitch->activities.count; i++)
		write_name(out, reader, &named, hitch->activities.items[i].tid);
	map_clear(&named, NULL);
	fputs("},\"segments\":[", out);
	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *segment = &hitch->segments.items[i];

		fprintf(out, "%s[%" PRIu32 ",%" PRIu64 ",%d,%d]", comma(i), segment->tid,
			segment->duration_ns, segment->state, segment->cause);
	}
	fputs("],\"activities\":[", out);
	write_activities(out, hitch);
	fputc(']', out);
}

static void capture(struct details *details, struct part *part, const struct hitch *hitch,
		    void (*writer)(FILE *, struct ktr_reader *, const struct hitch *))
{
	FILE *out = open_memstream(&part->text, &part->size);

	if (!out)
		out_of_memory();
	writer(out, details->reader, hitch);
	if (fclose(out))
		out_of_memory();
	details->bytes += part->size;
}

static int by_weight(const void *left, const void *right)
{
	const struct detail *a = left, *b = right;

	return ORDER(b->weight, a->weight) ?: ORDER(a->start_ns, b->start_ns);
}

static void drop(struct details *details, struct part *part)
{
	details->bytes -= part->size;
	free(part->text);
	*part = (struct part){ 0 };
}

static void trim(struct details *details)
{
	size_t words = 0, threads = 0, count = 0;

	vector_sort(&details->kept, by_weight);
	for (size_t i = 0; i < details->kept.count; i++) {
		struct detail *detail = &details->kept.items[i];

		words += detail->words.size;
		threads += detail->threads.size;
		if (threads > THREADS_BYTES || words > WORDS_BYTES) {
			details->threads_floor_ns = MAX(details->threads_floor_ns, detail->weight);
			drop(details, &detail->threads);
		}
		if (words > WORDS_BYTES) {
			details->words_floor_ns = MAX(details->words_floor_ns, detail->weight);
			drop(details, &detail->words);
		} else {
			count++;
		}
	}
	details->kept.count = count;
}

void details_add(struct details *details, const struct hitch *hitch, bool chosen)
{
	struct detail detail = { chosen ? UINT64_MAX : hitch->lost_ns, hitch->frame.start_ns };

	if (detail.weight <= details->words_floor_ns)
		return;
	capture(details, &detail.words, hitch, write_words);
	if (detail.weight > details->threads_floor_ns)
		capture(details, &detail.threads, hitch, write_threads);
	*vector_add(&details->kept) = detail;
	if (details->bytes > 2 * (size_t)(WORDS_BYTES + THREADS_BYTES))
		trim(details);
}

void details_finish(struct details *details, FILE *out)
{
	trim(details);
	fputc('[', out);
	for (size_t i = 0; i < details->kept.count; i++) {
		struct detail *detail = &details->kept.items[i];

		fprintf(out, "%s{%s%s}\n", comma(i), detail->words.text,
			detail->threads.text ?: "");
		free(detail->words.text);
		free(detail->threads.text);
	}
	fputc(']', out);
	free(details->kept.items);
}

// SPDX-License-Identifier: MIT
/* A frame's critical path as a table, folded if it would be too long to read. */
#include <string.h>

#include "views/report/report.h"
#include "util/text.h"

#define ROWS_SHOWN 20

/* One segment, or once folded, the first of several with the sum of their lengths. */
struct row {
	struct segment segment;
	const char *name;
	uint64_t count;
	bool several_threads;
};

struct table {
	VECTOR(struct row) rows;
	uint64_t least_ns; /* a shorter row is not shown */
};

static int compare_kinds(const struct row *a, const struct row *b)
{
	int order = ORDER(a->segment.cause, b->segment.cause);

	order = order ?: ORDER(a->segment.state, b->segment.state);
	order = order ?: ORDER(a->segment.depth, b->segment.depth);
	return order ?: strcmp(a->name, b->name);
}

static int by_start(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(a->segment.start_ns, b->segment.start_ns);
}

static int by_kind(const void *left, const void *right)
{
	return compare_kinds(left, right) ?: by_start(left, right);
}

static int by_length(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(b->segment.duration_ns, a->segment.duration_ns) ?: by_start(a, b);
}

/* The rows that are long enough to show are few, and cover most of the frame. */
static bool is_readable(const struct table *table, uint64_t frame_ns)
{
	uint64_t shown = 0, hidden_ns = 0;

	for (size_t i = 0; i < table->rows.count; i++) {
		uint64_t ns = table->rows.items[i].segment.duration_ns;

		if (ns < table->least_ns)
			hidden_ns += ns;
		else
			shown++;
	}
	return shown <= ROWS_SHOWN && hidden_ns <= frame_ns / 10;
}

static void fold(struct table *table)
{
	struct row *rows = table->rows.items, *sum = rows;

	vector_sort(&table->rows, by_kind);
	for (size_t i = 1; i < table->rows.count; i++) {
		if (compare_kinds(sum, &rows[i])) {
			*++sum = rows[i];
			continue;
		}
		sum->segment.duration_ns += rows[i].segment.duration_ns;
		sum->count++;
		sum->several_threads |= rows[i].segment.tid != sum->segment.tid;
	}
	table->rows.count = sum - rows + 1;
}

/* Drops all rows but the longest, and returns the sum of those dropped. */
static struct row keep_longest(struct table *table)
{
	struct row rest = { 0 };

	vector_sort(&table->rows, by_length);
	for (; table->rows.count; table->rows.count--) {
		const struct row *last = &table->rows.items[table->rows.count - 1];

		if (table->rows.count <= ROWS_SHOWN && last->segment.duration_ns >= table->least_ns)
			break;
		rest.segment.duration_ns += last->segment.duration_ns;
		rest.count += last->count;
	}
	vector_sort(&table->rows, by_start);
	return rest;
}

static void print_row(FILE *out, const struct row *row, uint64_t origin_ns, bool folded)
{
	const struct segment *segment = &row->segment;

	fprintf(out, "  at %8.2f %8.2f ms", in_ms(segment->start_ns - origin_ns),
		in_ms(segment->duration_ns));
	if (folded)
		fprintf(out, " %6s", format_count(row->count).text);
	fprintf(out, "  %-17s %-8s  %*s", cause_label(segment->cause),
		thread_state_name(segment->state), 2 * segment->depth, "");
	print_thread(out, row->name, segment->tid);
	fputs(row->several_threads ? " and others of that name\n" : "\n", out);
}

void print_path(FILE *out, const struct hitch *hitch, struct ktr_reader *reader)
{
	struct table table = { .least_ns = hitch->frame.duration_ns / 200 };
	struct row rest;
	bool folded;

	for (size_t i = 0; i < hitch->segments.count; i++) {
		const struct segment *segment = &hitch->segments.items[i];
		const struct ktr_thread *thread = ktr_thread(reader, segment->tid);
		const char *name = thread && thread->name[0] ? thread->name : "thread";

		*vector_add(&table.rows) = (struct row){ *segment, name, 1 };
	}
	folded = table.rows.count && !is_readable(&table, hitch->frame.duration_ns);
	if (folded)
		fold(&table);
	rest = keep_longest(&table);

	fputs("\n  critical path", out);
	if (hitch->summed)
		fputs(", summed by cause because of its length", out);
	else if (folded)
		fputs(", with like segments added up", out);
	fprintf(out, "\n  %11s %11s%s  %-17s %-8s  thread\n", folded ? "first" : "start", "length",
		folded ? "  times" : "", "cause", "state");
	for (size_t i = 0; i < table.rows.count; i++)
		print_row(out, &table.rows.items[i], hitch->frame.start_ns, folded);
	if (rest.count)
		fprintf(out, "  %20.2f ms  in %s shorter segment%s\n",
			in_ms(rest.segment.duration_ns), format_count(rest.count).text,
			plural(rest.count, "s"));
	free(table.rows.items);
}

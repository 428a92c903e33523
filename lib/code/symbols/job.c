// SPDX-License-Identifier: MIT
#include "code/symbols/job.h"

#include <string.h>

void job_pack(const struct job *job, byte_vector *out)
{
	bytes_append(out, &job->settings, sizeof(job->settings));
	bytes_add_module(out, &job->module);
	bytes_add_varint(out, job->offsets.count);
	for (size_t i = 0; i < job->offsets.count; i++)
		bytes_add_varint(out, job->offsets.items[i]);
	for (size_t i = 0; i < job->catalogue.files.count; i++)
		bytes_add_module(out, &job->catalogue.files.items[i]);
}

bool job_unpack(struct job *job, struct byte_range in)
{
	uint64_t count;

	if (!range_take(&in, &job->settings, sizeof(job->settings)) ||
	    !range_module(&in, &job->module) || !range_varint(&in, &count))
		return false;
	while (count--)
		if (!range_varint(&in, vector_add(&job->offsets)))
			return false;
	while (in.at < in.end)
		if (!range_module(&in, vector_add(&job->catalogue.files)))
			return false;
	job->functions = xcalloc(job->offsets.count, sizeof(*job->functions));
	return true;
}

size_t job_first_at(const struct job *job, uint64_t offset)
{
	size_t low = 0, high = job->offsets.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (job->offsets.items[middle] < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void job_set_function(struct job *job, size_t index, char *function)
{
	free(job->functions[index]);
	job->functions[index] = function;
}

static void add_short_text(byte_vector *body, const char *text)
{
	if (text)
		bytes_append(body, text, strnlen(text, KTR_NAME_MAX));
	*vector_add(body) = 0;
}

/* Frees @body. */
static void send_reply(struct job *job, enum reply type, byte_vector body)
{
	uint32_t size = 1 + body.count;

	fwrite(&size, sizeof(size), 1, job->out);
	fputc(type, job->out);
	if (body.count)
		fwrite(body.items, 1, body.count, job->out);
	free(body.items);
}

void reply_name(struct job *job, size_t index, const struct ktr_location *locations, size_t count)
{
	size_t kept = MIN(count, KTR_INLINED_MAX);
	byte_vector body = { 0 };

	bytes_add_varint(&body, job->offsets.items[index]);
	bytes_add_varint(&body, kept);
	for (size_t i = 0; i < kept; i++) {
		const struct ktr_location *location = &locations[i + 1 < kept ? i : count - 1];

		add_short_text(&body, location->function);
		add_short_text(&body, location->file);
		bytes_add_varint(&body, location->line);
	}
	send_reply(job, REPLY_NAME, body);
}

void reply_note(struct job *job, const char *format, ...)
{
	byte_vector body = { 0 };
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	add_short_text(&body, text);
	send_reply(job, REPLY_NOTE, body);
	free(text);
}

void reply_end(struct job *job, enum reply end)
{
	send_reply(job, end, (byte_vector){ 0 });
	fflush(job->out);
}

bool take_name(struct ktr_symbols *symbols, struct symbol_module *module, struct byte_range in)
{
	struct ktr_location locations[KTR_INLINED_MAX];
	const struct ktr_symbol *old;
	uint64_t offset, count, line;

	if (!range_varint(&in, &offset) || !range_varint(&in, &count) || !count ||
	    count > KTR_INLINED_MAX)
		return false;
	for (size_t i = 0; i < count; i++) {
		locations[i].function = range_text(&in);
		locations[i].file = range_text(&in);
		if (!locations[i].function || !locations[i].file || !range_varint(&in, &line))
			return false;
		locations[i].line = line;
	}
	old = symbols_find(module, offset);
	if (!old || !old->locations[old->count - 1].line || locations[count - 1].line)
		symbols_name(symbols, module, offset, locations, count);
	return true;
}

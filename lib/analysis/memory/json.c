// SPDX-License-Identifier: MIT
#include "analysis/memory/json.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <yajl/yajl_parse.h>

#include "util/text.h"

#define TEXT_PAGE (64U << 10)
#define LONGEST_KEY 200 /* a key becomes a label, which is repeated for all that is under it */
#define SPACE " \t\r\n"
#define UTF8_MARK "\xef\xbb\xbf"
/* In text mode, Windows puts one byte before each line feed, which shifts all that follows. */
#define UTF16_ADVICE "if a program wrote this UTF-16 in text mode, have it open the file as binary"

struct parser {
	struct json_document *document;
	yajl_handle handle;
	uint32_t open[JSON_MAX_DEPTH];
	unsigned int depth;
	const char *key; /* of the value to come, or NULL */
	bool bare_pairs; /* at the top, keys and values stand in turn without punctuation */
	char_vector scratch;
	char *page;
	size_t page_left;
	char refusal[64];
};

static const char *keep_text(struct parser *parser, const void *text, size_t length)
{
	parser->scratch.count = 0;
	parser->document->escaped_texts += !append_name(&parser->scratch, text, length);
	length = parser->scratch.count;
	if (length > parser->page_left) {
		parser->page_left = MAX(length, TEXT_PAGE);
		parser->page = xreallocarray(NULL, parser->page_left, 1);
		*vector_add(&parser->document->text_pages) = parser->page;
	}
	parser->page_left -= length;
	return memcpy(parser->page + parser->page_left, parser->scratch.items, length);
}

static int add_value(struct parser *parser, struct json value)
{
	if (parser->document->values.count == JSON_MAX_VALUES) {
		snprintf(parser->refusal, sizeof(parser->refusal), "it has more than %s values",
			 format_count(JSON_MAX_VALUES).text);
		return false;
	}
	value.key = parser->key ?: "";
	value.extent = 1;
	value.position = MAX(yajl_get_bytes_consumed(parser->handle), 1) - 1;
	*vector_add(&parser->document->values) = value;
	parser->key = NULL;
	return true;
}

static int on_null(void *parser)
{
	return add_value(parser, (struct json){ .type = JSON_OTHER });
}

static int on_boolean(void *parser, int value)
{
	return on_null(parser);
}

/* A tool that held the numbers as doubles writes 1024.0, 1e+21, or 2^64 rounded up. */
static bool parse_rewritten(const char *digits, uint64_t *number)
{
	double value = strtod(digits, NULL);

	if (!(value >= 0 && value <= 0x1p64) || value != floor(value))
		return false;
	*number = value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
	return true;
}

static int on_number(void *parser, const char *text, size_t length)
{
	struct json value = { .type = JSON_OTHER };
	char digits[40] = "";

	if (length < sizeof(digits)) {
		memcpy(digits, text, length);
		if (parse_u64(digits, &value.number) || parse_rewritten(digits, &value.number))
			value.type = JSON_NUMBER;
	}
	return add_value(parser, value);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	struct parser *parser = context;

	if (length > LONGEST_KEY) {
		for (length = LONGEST_KEY; length && (text[length] & 0xc0) == 0x80;)
			length--;
	}
	parser->key = keep_text(parser, text, length);
	return true;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
	struct parser *parser = context;

	if (parser->bare_pairs && parser->depth == 1 && !parser->key)
		return on_key(parser, text, length);
	return add_value(parser, (struct json){ .type = JSON_STRING,
						.text = keep_text(parser, text, length) });
}

static int open_value(struct parser *parser, enum json_type type)
{
	if (parser->depth == JSON_MAX_DEPTH) {
		snprintf(parser->refusal, sizeof(parser->refusal),
			 "it is nested more than %d levels deep", JSON_MAX_DEPTH);
		return false;
	}
	parser->open[parser->depth++] = parser->document->values.count;
	return add_value(parser, (struct json){ .type = type });
}

static int on_object(void *parser)
{
	return open_value(parser, JSON_OBJECT);
}

static int on_array(void *parser)
{
	return open_value(parser, JSON_ARRAY);
}

static int on_close(void *context)
{
	struct parser *parser = context;
	uint32_t at = parser->open[--parser->depth];

	parser->document->values.items[at].extent = parser->document->values.count - at;
	return true;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

int json_fail(const struct json_document *document, const struct json *value, struct error *error,
	      const char *format, ...)
{
	size_t line = 1, column = 1, end = MIN((size_t)value->position, document->source.count);
	char complaint[512];
	va_list args;

	for (const char *at = document->source.items; end--; at++) {
		bool breaks = *at == '\n' || (*at == '\r' && at[1] != '\n');

		line += breaks;
		column = breaks ? 1 : column + ((*at & 0xc0) != 0x80);
	}
	va_start(args, format);
	vsnprintf(complaint, sizeof(complaint), format, args);
	va_end(args);
	return fail(error, "cannot read %s: line %zu, column %zu: %s", document->path, line, column,
		    complaint);
}

static int fail_at_end(const struct json_document *document, struct error *error, const char *why)
{
	return json_fail(document, &(struct json){ .position = document->source.count }, error,
			 "%s", why);
}

static const char *advice_for(const struct parser *parser, const char *complaint)
{
	const char *start = parser->document->source.items;

	if (!strncmp(start, "\x1f\x8b", 2) || !strncmp(start, "PK\3\4", 4) ||
	    !strncmp(start, "\x28\xb5\x2f\xfd", 4))
		return "the file is compressed, so unpack it first";
	if (parser->document->values.count == 1 && parser->document->was_utf16)
		return UTF16_ADVICE;
	if (parser->document->values.count < 2)
		return "give a JSON dump of VMA or D3D12MA in UTF-8 or UTF-16, or a .ktr trace";
	if (strstr(complaint, "'\\'") || strstr(complaint, "'\\u'"))
		return "VMA before 2.1 does not escape a backslash in a name, so double it";
	if (!strcmp(parser->document->values.items[parser->document->values.count - 1].key, "Name"))
		return "check this name; VMA 3.0.0 cannot write that of a custom pool";
	return "the file is damaged, so write the dump again";
}

static int syntax_error(const struct parser *parser, struct error *error)
{
	struct json at = { .position = MAX(yajl_get_bytes_consumed(parser->handle), 1) - 1 };
	char *message;

	if (*parser->refusal)
		return json_fail(parser->document, &at, error, "%s, which is the limit for a dump",
				 parser->refusal);
	message = (char *)yajl_get_error(parser->handle, false, NULL, 0);
	message[strcspn(message, ".\n")] = '\0';
	json_fail(parser->document, &at, error, "not valid JSON (%s); %s", message,
		  advice_for(parser, message));
	yajl_free_error(parser->handle, (unsigned char *)message);
	return -1;
}

static bool feed(struct parser *parser, const char *text, size_t length)
{
	return yajl_parse(parser->handle, (const unsigned char *)text, length) == yajl_status_ok;
}

/*
 * D3D12MA 2.0 writes a virtual block without the outer braces, and so without the colons and
 * commas between its members. Someone may have put those back by hand.
 */
static int parse(struct parser *parser, struct error *error)
{
	static const char first_key[] = "\"TotalBytes\"";
	const char_vector *source = &parser->document->source;
	const char *start = source->items + strspn(source->items, SPACE);
	bool braceless = !strncmp(start, first_key, strlen(first_key));

	if (braceless) {
		start += strlen(first_key);
		parser->bare_pairs = start[strspn(start, SPACE)] != ':';
	}
	yajl_config(parser->handle, yajl_allow_comments, 1);
	yajl_config(parser->handle, yajl_dont_validate_strings, 1);
	yajl_config(parser->handle, yajl_allow_multiple_values, parser->bare_pairs);
	if (parser->bare_pairs)
		on_object(parser);
	else if (braceless)
		feed(parser, "{", 1);
	if (!feed(parser, source->items, source->count))
		return syntax_error(parser, error);
	if (braceless && !parser->bare_pairs)
		feed(parser, "}", 1);
	if (yajl_complete_parse(parser->handle) != yajl_status_ok ||
	    parser->depth > parser->bare_pairs)
		return fail_at_end(
			parser->document, error,
			"the file ends too early; it was cut short, so write or copy it again");
	if (parser->bare_pairs)
		on_close(parser);
	return 0;
}

static int decode_source(struct json_document *document, struct error *error)
{
	char_vector *source = &document->source;
	const char *form = utf16_form(source);
	int cause = form ? convert_to_utf8(source, form) : 0;

	document->was_utf16 = form;
	/* A program may write the string's terminator too. */
	while (source->count && !source->items[source->count - 1])
		source->count--;
	vector_reserve(source, source->count + 1);
	source->items[source->count] = '\0';
	if (!strncmp(source->items, UTF8_MARK, strlen(UTF8_MARK))) {
		source->count -= strlen(UTF8_MARK);
		memmove(source->items, source->items + strlen(UTF8_MARK), source->count + 1);
	}
	if (cause == EILSEQ)
		return fail_at_end(document, error, "not valid UTF-16; " UTF16_ADVICE);
	/* Half a character at the end is no fault in itself: the parser will tell what is missing.
	 */
	if (cause && cause != EINVAL)
		return fail(error, "cannot convert %s from UTF-16: %s", document->path,
			    strerror(cause));
	return 0;
}

static int read_source(struct json_document *document, FILE *file, struct error *error)
{
	char_vector *source = &document->source;
	struct stat status;
	bool too_large = !fstat(fileno(file), &status) && status.st_size > JSON_MAX_BYTES;

	while (!too_large && !feof(file) && !ferror(file)) {
		if (source->count + TEXT_PAGE > source->room) {
			source->room = MIN(2 * source->room, JSON_MAX_BYTES) + TEXT_PAGE;
			source->items = xreallocarray(source->items, source->room, 1);
		}
		source->count += fread(source->items + source->count, 1, TEXT_PAGE, file);
		too_large = source->count > JSON_MAX_BYTES;
	}
	if (ferror(file))
		return fail(error, "cannot read %s: %s", document->path, strerror(errno));
	if (too_large)
		return fail(
			error,
			"cannot read %s: it is larger than %u MiB, which is the limit for a dump; "
			"write one without the detailed map",
			document->path, JSON_MAX_BYTES >> 20);
	if (decode_source(document, error))
		return -1;
	if (strspn(source->items, SPACE) == source->count)
		return fail(error, "cannot read %s: the file is empty", document->path);
	return 0;
}

int json_read(struct json_document *document, FILE *file, const char *path, struct error *error)
{
	struct parser parser = { .document = document };
	int result;

	*document = (struct json_document){ .path = path };
	if (read_source(document, file, error))
		return -1;
	parser.handle = yajl_alloc(&callbacks, NULL, &parser);
	result = parse(&parser, error);
	yajl_free(parser.handle);
	free(parser.scratch.items);
	return result;
}

void json_free(struct json_document *document)
{
	for (size_t i = 0; i < document->text_pages.count; i++)
		free(document->text_pages.items[i]);
	free(document->text_pages.items);
	free(document->values.items);
	free(document->source.items);
}

const struct json *json_get(const struct json *object, const char *key)
{
	json_object_foreach(object, member) {
		if (!strcmp(member->key, key))
			return member;
	}
	return NULL;
}

const char *json_text(const struct json *object, const char *key)
{
	const struct json *value = json_get(object, key);

	return value && value->type == JSON_STRING ? value->text : NULL;
}

uint64_t json_number(const struct json *object, const char *key)
{
	const struct json *value = json_get(object, key);

	return value && value->type == JSON_NUMBER ? value->number : 0;
}

bool json_equal(const struct json *a, const struct json *b)
{
	if (!a || !b)
		return false;
	for (uint32_t i = 0; i < a->extent; i++) {
		if (a[i].extent != b[i].extent || a[i].type != b[i].type ||
		    strcmp(a[i].key, b[i].key) != 0)
			return false;
		if (a[i].type == JSON_STRING ? strcmp(a[i].text, b[i].text) != 0 :
					       a[i].number != b[i].number)
			return false;
	}
	return true;
}

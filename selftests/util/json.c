// SPDX-License-Identifier: MIT
#include <kselftest_harness.h>
#include <math.h>

#include "util/json.h"

FIXTURE(writer)
{
	struct json_writer json;
	char *text;
	size_t size;
};

FIXTURE_SETUP(writer)
{
	json_begin_document(&self->json, open_memstream(&self->text, &self->size), JSON_SPACED);
}

FIXTURE_TEARDOWN(writer)
{
	free(self->text);
}

#define EXPECT_DOCUMENT(members)                             \
	do {                                                 \
		json_end_document(&self->json);              \
		fclose(self->json.out);                      \
		EXPECT_STREQ("{" members "}\n", self->text); \
	} while (0)

TEST_F(writer, keeps_every_digit_of_64_bits)
{
	json_begin_array(&self->json, "n");
	json_put_uint(&self->json, NULL, 0);
	json_put_uint(&self->json, NULL, UINT64_MAX);
	json_put_int(&self->json, NULL, INT64_MIN);
	json_put_thousandths(&self->json, NULL, 7);
	json_put_thousandths(&self->json, NULL, UINT64_MAX);
	json_end_array(&self->json);
	EXPECT_DOCUMENT("\"n\": [0, 18446744073709551615, -9223372036854775808, 0.007, "
			"18446744073709551.615]");
}

TEST_F(writer, writes_null_for_what_json_lacks)
{
	json_put_number(&self->json, "a", "%.1f", -2.5);
	json_put_number(&self->json, "b", "%.1f", -INFINITY);
	json_put_number(&self->json, "c", "%g", NAN);
	json_put_text(&self->json, "d", NULL);
	EXPECT_DOCUMENT("\"a\": -2.5, \"b\": null, \"c\": null, \"d\": null");
}

TEST_F(writer, escapes_keys_and_texts_for_pages_and_terminals)
{
	json_put_text(&self->json, "<!--\xff",
		      "</script>\033[J\x7f\xc2\x9b\xe2\x80\xa8 é\xe2\x80\"");
	EXPECT_DOCUMENT("\"\\u003c!--\\ufffd\": "
			"\"\\u003c/script>\\u001B[J\\u007f\\u009b\\u2028 é\\ufffd\\ufffd\\\"\"");
}

TEST_F(writer, does_not_take_a_text_for_punctuation)
{
	json_put_text(&self->json, ",", ":");
	json_put_text(&self->json, "\"", "");
	EXPECT_DOCUMENT("\",\": \":\", \"\\\"\": \"\"");
}

TEST_F(writer, breaks_lines_after_commas)
{
	json_begin_array(&self->json, "a");
	for (int i = 0; i < 2; i++) {
		json_break_line(&self->json);
		fputs("{}", json_put_verbatim(&self->json, NULL));
	}
	json_break_line(&self->json);
	json_end_array(&self->json);
	EXPECT_DOCUMENT("\"a\": [\n{},\n{}\n]");
}

TEST_HARNESS_MAIN

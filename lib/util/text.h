/* SPDX-License-Identifier: MIT */
/* Printing text that came from a trace or a dump, and numbers for people. */
#ifndef KATRA_UTIL_TEXT_H
#define KATRA_UTIL_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The length of the valid UTF-8 sequence at @text, whose value goes to @code; else 0. */
int utf8_decode(const char *text, uint32_t *code);

/* @length must not end inside a sequence that goes on. */
bool utf8_valid(const char *text, size_t length);

/* C0 and C1 controls, line separators, and the marks that reorder a line. */
bool is_control_character(uint32_t code);

/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void print_text(FILE *out, const char *text);

/* Returned by value, for use among printf's arguments: format_bytes(n).text. */
struct short_text {
	char text[32];
};

struct short_text format_count(uint64_t count); /* 1,234,567 */
struct short_text format_bytes(uint64_t bytes); /* 1.2 MiB */
struct short_text format_duration(uint64_t ns); /* 16.6 ms */

/* Each takes the whole of @text, or returns false. A size may end in K, M or G (binary). */
bool parse_u64(const char *text, uint64_t *value);
bool parse_size(const char *text, uint64_t *bytes);

/* A decimal number such as 1.5, of @unit_ns each, which comes to less than a century. */
bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *ns);

/* @text as one word of a shell command. The caller frees it. */
char *shell_word(const char *text);

#endif

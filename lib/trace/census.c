// SPDX-License-Identifier: MIT
#include "trace/census.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

#define WORD(id, word) word,
static const char *const words[] = { CENSUS_FACTS(WORD) };

/* Each of these keeps a program's frames from the recorder, whichever way it draws. */
#define FACTS_BARRING                                                                             \
	(FACT_STATIC | FACT_NO_32_BIT_SHIMS | FACT_OTHER_USER | FACT_NO_VARIABLES | FACT_NO_SHM | \
	 FACT_NO_DEVICE)

static bool is_barred(uint32_t facts)
{
	return facts & FACTS_BARRING && !(facts & FACT_JOINED);
}

bool census_has_barred_game(const struct census *census)
{
	for (size_t i = 0; i < census->count; i++)
		if (census->programs[i].facts & FACTS_GRAPHICS &&
		    is_barred(census->programs[i].facts))
			return true;
	return false;
}

unsigned int census_suspicion(uint32_t facts)
{
	bool barred = is_barred(facts);

	if (facts & FACTS_GRAPHICS)
		return barred || facts & FACT_OUTLIVED ? 5 : 4;
	if (barred)
		return 3;
	if (facts & FACT_OUTLIVED)
		return 2;
	return !!(facts & FACT_UNREADABLE);
}

void census_add(struct census *census, const struct census_program *program)
{
	struct census_program *all = census->programs;
	size_t least = 0, at;

	for (size_t i = 0; i < census->count; i++) {
		if (all[i].facts == program->facts && !strcmp(all[i].name, program->name))
			return;
		if (census_suspicion(all[i].facts) < census_suspicion(all[least].facts))
			least = i;
	}
	if (census->count == CENSUS_MAX) {
		if (census_suspicion(program->facts) < census_suspicion(all[least].facts))
			return;
		memmove(all + least, all + least + 1, (--census->count - least) * sizeof(*all));
	}
	for (at = census->count++; at && all[at - 1].first_ns > program->first_ns; at--)
		all[at] = all[at - 1];
	all[at] = *program;
}

char *census_format_facts(const struct census *census)
{
	byte_vector text = { 0 };

	for (size_t i = 0; i < census->count; i++) {
		size_t start = text.count;

		for (size_t fact = 0; fact < ARRAY_SIZE(words); fact++) {
			if (!(census->programs[i].facts & 1U << fact))
				continue;
			if (text.count > start)
				bytes_append(&text, ",", 1);
			bytes_append(&text, words[fact], strlen(words[fact]));
		}
		bytes_append(&text, "\n", 1);
	}
	bytes_append(&text, "", 1);
	return (char *)text.items;
}

char *census_format_names(const struct census *census)
{
	byte_vector text = { 0 };

	for (size_t i = 0; i < census->count; i++) {
		const char *name = census->programs[i].name;

		bytes_append(&text, name, strcspn(name, "\n"));
		bytes_append(&text, "\n", 1);
	}
	bytes_append(&text, "", 1);
	return (char *)text.items;
}

static uint32_t parse_facts(const char *text, const char *end)
{
	uint32_t facts = 0;

	for (size_t length; text < end; text += length + 1) {
		length = strcspn(text, ",\n");
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (length == strlen(words[i]) && !memcmp(text, words[i], length))
				facts |= 1U << i;
	}
	return facts;
}

void census_parse(struct census *census, const char *facts, const char *names)
{
	*census = (struct census){ 0 };
	names = names ?: "";
	for (const char *end; facts && (end = strchr(facts, '\n')) && census->count < CENSUS_MAX;
	     facts = end + 1) {
		struct census_program *program = &census->programs[census->count++];
		int length = (int)strcspn(names, "\n");

		program->facts = parse_facts(facts, end);
		snprintf(program->name, sizeof(program->name), "%.*s", length, names);
		names += length + !!names[length];
	}
}

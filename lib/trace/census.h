/* SPDX-License-Identifier: MIT */
/*
 * A census is what the recorder saw of the programs that ran, while none of them presented frames.
 * It is kept in two properties with a line for each program, so that the names can be left out.
 */
#ifndef KATRA_TRACE_CENSUS_H
#define KATRA_TRACE_CENSUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <katra/payloads.h>

#define CENSUS_FACTS_PROPERTY "programs"
#define CENSUS_NAMES_PROPERTY "program_names"

/* docs/reference/format.md says what each means. */
/* clang-format off */
#define CENSUS_FACTS(X) \
	X(JOINED, "joined") \
	X(PRELOAD, "preload") \
	X(LAYER, "layer") \
	X(VULKAN, "vulkan") \
	X(OPENGL, "opengl") \
	X(DIRECT3D, "direct3d") \
	X(WINE, "wine") \
	X(BRIEF, "brief") \
	X(NO_32_BIT_SHIMS, "no-32-bit-shims") \
	X(STATIC, "static") \
	X(OTHER_USER, "other-user") \
	X(UNREADABLE, "unreadable") \
	X(NO_VARIABLES, "no-variables") \
	X(NO_LD_PRELOAD, "no-ld-preload") \
	X(LAYER_OFF, "layer-off") \
	X(GROUP_OFF, "group-off") \
	X(NO_SHM, "no-shm") \
	X(NO_DEVICE, "no-device") \
	X(OUTLIVED, "outlived")

enum {
#define X(id, word) FACT_INDEX_##id,
	CENSUS_FACTS(X)
#undef X
};

enum census_fact {
#define X(id, word) FACT_##id = 1 << FACT_INDEX_##id,
	CENSUS_FACTS(X)
#undef X
};
/* clang-format on */

#define FACTS_GRAPHICS (FACT_VULKAN | FACT_OPENGL | FACT_DIRECT3D)

#define CENSUS_MAX 16
/* More than its properties take in a file, once they are compressed. */
#define CENSUS_BYTES 768

struct census_program {
	uint32_t facts;
	uint64_t first_ns; /* when it was first seen; only the recorder knows */
	char name[KATRA_COMM_SIZE]; /* empty in an anonymised trace */
};

/* In the order in which they were first seen. */
struct census {
	size_t count;
	struct census_program programs[CENSUS_MAX];
};

/* How much the facts point to a game whose frames were missed; 0 for not at all. */
unsigned int census_suspicion(uint32_t facts);

/* Whether a program loaded a graphics library, but had no way to reach the recorder. */
bool census_has_barred_game(const struct census *census);

/* The same program with the same facts counts once. A full census drops its least suspect. */
void census_add(struct census *census, const struct census_program *program);

/* The values of the two properties, which the caller frees. */
char *census_format_facts(const struct census *census);
char *census_format_names(const struct census *census);

/* Either text may be NULL. A word that this release does not know is skipped. */
void census_parse(struct census *census, const char *facts, const char *names);

#endif

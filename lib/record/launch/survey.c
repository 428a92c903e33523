// SPDX-License-Identifier: MIT
#include "record/launch/survey.h"

#include <string.h>

#include "record/launch/inspect.h"
#include "util/clock.h"

/* A program may unload these again, and often does just before it exits. */
#define FACTS_LASTING (FACTS_GRAPHICS | FACT_GROUP_OFF)

/* For this long ld.so may still be at work, so that a missing shim proves nothing. */
#define LOADING_NS (500 * NS_PER_MS)

/* Bounds the work of one look. A game is never one of so many processes at once. */
#define LIVING_MAX 256

static struct sighting *find(struct survey *survey, const struct relative *process)
{
	for (size_t i = 0; i < survey->living.count; i++) {
		struct sighting *sighting = &survey->living.items[i];

		if (sighting->pid == process->pid && !strcmp(sighting->program.name, process->name))
			return sighting;
	}
	return NULL;
}

static void see(struct survey *survey, const struct relative *process,
		const struct session *session)
{
	struct sighting *sighting = find(survey, process);
	uint32_t facts;

	if ((!sighting && survey->living.count >= LIVING_MAX) || !inspect(process, session, &facts))
		return;
	if (!sighting) {
		sighting = vector_add(&survey->living);
		*sighting = (struct sighting){ process->pid, .program.first_ns = monotonic_ns() };
		memcpy(sighting->program.name, process->name, sizeof(process->name));
	}
	if (monotonic_ns() < sighting->program.first_ns + LOADING_NS && !(facts & FACT_JOINED))
		facts |= FACT_BRIEF;
	sighting->present = true;
	sighting->program.facts = facts | (sighting->program.facts & FACTS_LASTING);
}

void survey_update(struct survey *survey, const struct family *family,
		   const struct session *session)
{
	size_t kept = 0;

	for (size_t i = 0; i < survey->living.count; i++)
		survey->living.items[i].present = false;
	for (size_t i = 0; i < family->members.count; i++)
		if (!relative_is_service(&family->members.items[i]))
			see(survey, &family->members.items[i], session);
	for (size_t i = 0; i < survey->living.count; i++) {
		const struct sighting *sighting = &survey->living.items[i];

		if (sighting->present)
			survey->living.items[kept++] = *sighting;
		else
			census_add(&survey->past, &sighting->program);
	}
	survey->living.count = kept;
}

bool survey_sees(const struct survey *survey, uint32_t facts)
{
	for (size_t i = 0; i < survey->living.count; i++)
		if (survey->living.items[i].program.facts & facts)
			return true;
	return false;
}

struct census survey_census(const struct survey *survey, bool outlived)
{
	struct census census = survey->past;

	for (size_t i = 0; i < survey->living.count; i++) {
		struct census_program program = survey->living.items[i].program;

		program.facts |= outlived ? FACT_OUTLIVED : 0;
		census_add(&census, &program);
	}
	return census;
}

void survey_free(struct survey *survey)
{
	free(survey->living.items);
}

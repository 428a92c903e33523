/* SPDX-License-Identifier: MIT */
/* For the programs that the preload's tests record. They know nothing of katra. */
#ifndef KATRA_SELFTESTS_WORKLOAD_H
#define KATRA_SELFTESTS_WORKLOAD_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                          \
	do {                                                                                      \
		if (!(condition)) {                                                               \
			fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, \
				errno);                                                           \
			exit(1);                                                                  \
		}                                                                                 \
	} while (0)

struct scenario {
	const char *name;
	void (*run)(void);
};

/* Runs those that the command line names. @scenarios ends in an empty one. */
static inline int run_scenarios(const struct scenario *scenarios, char **argv)
{
	while (*++argv) {
		const struct scenario *scenario = scenarios;

		while (scenario->name && strcmp(scenario->name, *argv) != 0)
			scenario++;
		CHECK(scenario->name);
		scenario->run();
	}
	return 0;
}

#endif

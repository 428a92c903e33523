/* SPDX-License-Identifier: MIT */
/* For the Windows programs that the tests record. */
#ifndef KATRA_SELFTESTS_PROGRAM_H
#define KATRA_SELFTESTS_PROGRAM_H

#define COBJMACROS
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define CHECK(condition)                                                                \
	do {                                                                            \
		if (!(condition)) {                                                     \
			fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
			exit(1);                                                        \
		}                                                                       \
	} while (0)

#define OK(call) CHECK((call) == S_OK)
#define SAY(name, value) printf("%s %llu\n", name, (unsigned long long)(value))
#define SAY_OBJECT(object) SAY(#object, (uintptr_t)(object))

#endif

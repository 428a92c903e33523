// SPDX-License-Identifier: MIT
/* The ways in which a process ends in order. Its sums are written first. */
#include <stdlib.h>

#include "sums.h"

__attribute__((destructor)) static void write_last_sums(void)
{
	sums_write_all(true);
}

__attribute__((constructor)) static void watch_quick_exit(void)
{
	at_quick_exit(write_last_sums);
}

#define EXIT_HOOK(name)              \
	HOOK(void, name, int status) \
	{                            \
		write_last_sums();   \
		REAL(name)(status);  \
	}

EXIT_HOOK(_exit)
EXIT_HOOK(_Exit)

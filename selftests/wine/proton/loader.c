// SPDX-License-Identifier: MIT
/* Passes for Wine's loader: it has its symbol, and talks to a wineserver, which is itself. */
#include <unistd.h>

#include "../../preload/workload.h"

__attribute__((visibility("default"))) char wine_main_preload_info;
extern const struct scenario ntdll_scenarios[];

int main(int argc, char **argv)
{
	int requests[2], replies[2];
	char message[64] = "", filler[128] = "";

	CHECK(!pipe(requests) && !pipe(replies));
	CHECK(write(replies[1], filler, sizeof(filler)) == sizeof(filler));
	for (int i = 0; i < 2; i++)
		CHECK(write(requests[1], message, 64) == 64 && read(replies[0], message, 64) == 64);
	return run_scenarios(ntdll_scenarios, argv);
}

// SPDX-License-Identifier: MIT
/* usage: inspect LIBRARY. Loads it as pressure-vessel does, and prints its path. */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);
	struct link_map *map;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		errx(1, "%s", dlerror());
	fputs(map->l_name, stdout);
	return dlclose(library);
}

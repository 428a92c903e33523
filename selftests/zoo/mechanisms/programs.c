// SPDX-License-Identifier: MIT
/* The frame thread starts a program, or loads a library. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define HEAP_SIZE (640 * MIB)
#define SCRIPT "#!/bin/sh\nsleep 0.15\necho done\n"

static void grow_heap(void)
{
	map_memory(HEAP_SIZE, MAP_POPULATE);
}

/* https://github.com/libretro/RetroArch/issues/1349 */
static void poke_screensaver(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		execl("/bin/true", "true", NULL);
		_exit(127);
	}
	MUST(child > 0 && waitpid(child, &status, 0) == child && !status);
}

SCENE(fork, EITHER, grow_heap, .stall = poke_screensaver);

static void write_scripts(void)
{
	write_text("show-toast", SCRIPT);
	write_text("battery-level", SCRIPT);
}

static void show_toast(void)
{
	MUST(!system("./show-toast >/dev/null"));
}

SCENE(system, WAITS, write_scripts, .stall = show_toast);

static void ask_battery_level(void)
{
	FILE *output = popen("./battery-level", "r");
	char line[32];

	MUST(output && fgets(line, sizeof(line), output) && !pclose(output));
}

SCENE(popen, WAITS, write_scripts, .stall = ask_battery_level);

static void load_and_unload(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		errx(1, "%s", dlerror());
	dlclose(library);
}

static void load_codec(void)
{
	load_and_unload("./libcodec.so");
}

SCENE(constructor, RUNS, .stall = load_codec);

static void load_bindings(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;)
		load_and_unload("./libbindings.so");
}

SCENE(relocations, RUNS, .stall = load_bindings);

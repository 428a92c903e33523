// SPDX-License-Identifier: MIT
/*
 * A game whose frames are laid down beforehand, one to a line: "WORK_NS TAIL_NS [STALL HOP...]".
 * A frame works, meets its stall, waits for its turn, works for the tail, and presents.
 */
#include <katra.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "zoo.h"

/* The threads of the scenes come to rest in this time. */
#define SETTLE_US 200000

static struct {
	uint64_t work_ns, tail_ns;
	char *text; /* the scene points into it */
	struct hop *scene;
} frames[FRAMES_MAX];

static struct hop *stage(char *scene)
{
	char *words[WORDS_MAX + 1] = { 0 };

	MUST(scene);
	for (int i = 0; i < WORDS_MAX && scene; i++)
		words[i] = strsep(&scene, " ");
	return hops_start(words + 1, words[0]);
}

static size_t read_script(const char *path)
{
	FILE *file = fopen(path, "re");
	char line[1024], *rest;
	size_t count;

	if (!file)
		err(1, "%s", path);
	for (count = 0; fgets(line, sizeof(line), file); count++) {
		if (count == FRAMES_MAX)
			errx(2, "%s has too many frames", path);
		frames[count].work_ns = strtoull(line, &rest, 10);
		frames[count].tail_ns = strtoull(rest, &rest, 10);
		if (*rest != ' ')
			continue;
		frames[count].text = strndup(rest + 1, strcspn(rest + 1, "\n"));
		frames[count].scene = stage(frames[count].text);
	}
	fclose(file);
	return count;
}

/* When the next frame may be shown, if the last one could be at @last. Lost time stays lost. */
static uint64_t next_turn(const char *pacing, uint64_t last, uint64_t period_ns)
{
	uint64_t now = now_ns();

	if (!strcmp(pacing, "vsync"))
		return (now / period_ns + 1) * period_ns;
	return now > last + period_ns ? now : last + period_ns;
}

int play_script(const char *name, const char *pacing, uint64_t period_ns, const char *path)
{
	bool capped = strcmp(pacing, "uncapped") != 0;
	uint64_t turn = 0;
	size_t count;

	name_thread(name);
	/* Or code that runs for the first time would be read from the host: a stall of its own. */
	MUST(!mlockall(MCL_CURRENT));
	count = read_script(path);
	usleep(SETTLE_US);
	for (size_t i = 0; i < count; i++) {
		spin(frames[i].work_ns);
		if (frames[i].scene)
			hops_call(frames[i].scene);
		if (capped) {
			turn = next_turn(pacing, turn, period_ns);
			sleep_until(turn);
		}
		spin(frames[i].tail_ns);
		katra_frame_mark();
	}
	for (size_t i = 0; i < count; i++)
		hops_end(frames[i].scene);
	return 0;
}

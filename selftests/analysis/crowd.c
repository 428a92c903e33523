// SPDX-License-Identifier: MIT
/*
 * usage: crowd SHAPE EVENTS TRACE
 *
 * Writes a large trace, and prints its numbers of frames and hitches. The shape `game` is a usual
 * one. The others each press on a limit of the analysis.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forge.h"
#include "util/macros.h"

#define RENDER 1
#define FUTEX 202

static const struct shape {
	const char *name;
	uint64_t jobs; /* in a frame, of 8 events each */
	uint64_t hitch_every;
	uint64_t swapchains;
	uint64_t workers;
	uint64_t first_hitch;
	uint64_t in_a_row;
	uint64_t chore_ms; /* a job in every frame, longer than any stall */
} shapes[] = {
	{ "game", 100, 200, 1, 8, 2, 1 },	   { "hitches", 1, 3, 1, 8, 2, 1 },
	{ "long-frames", 300000, 10, 1, 8, 2, 1 }, { "swapchains", 20000, 10, 32, 8, 2, 1 },
	{ "threads", 100, 200, 1, 50000, 2, 1 },   { "spells", 15000, 60, 1, 8, 40, 16, 2000 },
};

static void zone(uint32_t tid, uint8_t phase, uint64_t name)
{
	forge_event((struct ktr_event){ .tid = tid,
					.kind = KATRA_KIND_ZONE,
					.phase = phase,
					.span = tid,
					.payload_type = KATRA_PAYLOAD_NAMED },
		    (union ktr_payload){ .as_named = { name } });
	forge_time += 1000 + dice(200);
}

static void run_job(uint32_t worker, uint64_t name, uint64_t extra_ns)
{
	zone(RENDER, KATRA_PHASE_BEGIN, name);
	forge_wakeup(RENDER, worker);
	forge_time += 2000;
	forge_switch(0, RENDER, worker, KATRA_STATE_SLEEPING, FUTEX);
	zone(worker, KATRA_PHASE_BEGIN, name);
	forge_time += 50000 + extra_ns;
	zone(worker, KATRA_PHASE_END, name);
	forge_wakeup(worker, RENDER);
	forge_time += 2000;
	forge_switch(0, worker, RENDER, KATRA_STATE_SLEEPING, FUTEX);
	zone(RENDER, KATRA_PHASE_END, name);
}

static void write_frames(const struct shape *shape, uint64_t events)
{
	uint64_t name = forge_text("job"), chore = forge_text("chore"), frame, hitches = 0;

	for (uint32_t tid = RENDER; tid <= RENDER + shape->workers; tid++)
		forge_thread(tid, RENDER, KATRA_TASK_TARGET, tid == RENDER ? "render" : "worker");
	for (frame = 0; forge_events < events; frame++) {
		bool late = frame % shape->hitch_every - shape->first_hitch < shape->in_a_row;
		uint64_t stall = (5 + dice(50)) * NS_PER_MS + shape->jobs * 100000;

		if (shape->chore_ms)
			run_job(RENDER + 1, chore, shape->chore_ms * NS_PER_MS);
		for (uint64_t job = 0; job < shape->jobs; job++)
			run_job(RENDER + 1 + dice(shape->workers), name, late && !job ? stall : 0);
		for (uint64_t swapchain = 0; swapchain < shape->swapchains; swapchain++)
			forge_present(RENDER, swapchain, frame);
		hitches += late;
	}
	printf("%" PRIu64 " %" PRIu64 "\n", (frame - 1) * shape->swapchains,
	       hitches * shape->swapchains);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 4 && i < ARRAY_SIZE(shapes); i++) {
		if (strcmp(argv[1], shapes[i].name) != 0)
			continue;
		forge_open(argv[3], "yes", "x86_64");
		write_frames(&shapes[i], strtoull(argv[2], NULL, 10));
		forge_close();
		return 0;
	}
	errx(2, "usage: crowd SHAPE EVENTS TRACE");
}

// SPDX-License-Identifier: MIT
/*
 * usage: flood EVENTS TRACE
 *
 * Writes the trace of a big game whose every call was kept. Each frame has 1,000 jobs on 64
 * workers, and each job is a zone with four small reads at random places in a file.
 */
#include <err.h>
#include <stdlib.h>

#include "forge.h"

#define MAIN 1000
#define WORKERS 64
#define JOBS 1000
#define READS 4
#define READ_BYTES 256
#define FILE_BYTES (4 << 20)
#define FUTEX 202

static uint64_t spans;

/* Times and offsets vary as a recording's do, since those are what does not compress. */
static void add(struct ktr_event event, uint8_t phase, union ktr_payload payload)
{
	event.phase = phase;
	forge_time += 50 + dice(1000);
	forge_event(event, payload);
}

static void read_file(uint32_t tid, uint64_t path)
{
	struct ktr_event event = { .tid = tid,
				   .kind = KATRA_KIND_FILE_READ,
				   .span = ++spans,
				   .payload_type = KATRA_PAYLOAD_FILE };
	union ktr_payload payload = {
		.as_file = { .file = path, .offset = dice(FILE_BYTES), .length = READ_BYTES }
	};

	add(event, KATRA_PHASE_BEGIN, payload);
	payload.as_file.result = READ_BYTES;
	add(event, KATRA_PHASE_END, payload);
}

static void run_job(uint32_t tid, uint64_t name, uint64_t path)
{
	struct ktr_event zone = { .tid = tid,
				  .kind = KATRA_KIND_ZONE,
				  .span = ++spans,
				  .payload_type = KATRA_PAYLOAD_NAMED };

	add(zone, KATRA_PHASE_BEGIN, (union ktr_payload){ .as_named = { name } });
	for (int i = 0; i < READS; i++)
		read_file(tid, path);
	zone.payload_type = 0;
	add(zone, KATRA_PHASE_END, (union ktr_payload){});
}

static void write_frames(uint64_t events)
{
	uint64_t name = forge_text("job"), path = forge_text("/games/flood/data/level.pak");
	uint32_t running = MAIN;

	for (uint32_t tid = MAIN; tid <= MAIN + WORKERS; tid++)
		forge_thread(tid, MAIN, KATRA_TASK_TARGET, tid == MAIN ? "main" : "worker");
	for (uint64_t frame = 0; forge_events < events; frame++) {
		for (int job = 0; job <= JOBS; job++) {
			uint32_t next = job < JOBS ? MAIN + 1 + dice(WORKERS) : MAIN;

			if (next != running)
				forge_switch(0, running, next, KATRA_STATE_SLEEPING, FUTEX);
			running = next;
			if (job < JOBS)
				run_job(running, name, path);
		}
		forge_present(MAIN, 0, frame);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: flood EVENTS TRACE");
	forge_open(argv[2], "yes", "x86_64");
	write_frames(strtoull(argv[1], NULL, 10));
	forge_close();
	return 0;
}

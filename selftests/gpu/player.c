// SPDX-License-Identifier: MIT
/*
 * usage: player FRAMES [FRAME:EVENT]...
 *
 * A game on the GPU of kmod/tests/gpu.c. It prints a line for each frame: its number, and when its
 * draw began and ended on the ring. The events:
 *	own	the draw is long
 *	rival	it writes to standard output first, and waits for a byte of standard input
 *	move	the driver moves three buffers first
 *	pause, resume
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <katra.h>

#define REST_US 15000

static int gpu;

static void order(const char *line)
{
	if (write(gpu, line, strlen(line)) < 0)
		err(1, "cannot %s", line);
}

static const char *event_of(char **events, unsigned long frame)
{
	for (char *end; *events; events++)
		if (strtoul(*events, &end, 10) == frame && *end == ':')
			return end + 1;
	return "";
}

/* The numbers are TTM's placements: 0 is the system's memory, 1 its mapped part, 2 the card's. */
static void move_buffers(void)
{
	order("amdgpu 0 2");
	order("amdgpu 2 1");
	order("amdgpu 0 1");
	order("xe 2 1 0");
	order("xe 1 2 1");
	order("xe 0 1 0");
	order("amdgpu 1 2");
	order("amdgpu 2 4294967295");
	order("copy 300000");
}

static void wait_for_draw(void)
{
	uint64_t span = katra_span_id();

	katra_emit_none(KATRA_KIND_FENCE_WAIT, KATRA_PHASE_BEGIN, span);
	order("wait");
	katra_emit_none(KATRA_KIND_FENCE_WAIT, KATRA_PHASE_END, span);
}

static void play(const char *event, unsigned long frame)
{
	uint64_t times[2];

	if (!strcmp(event, "rival") && (puts("rival") < 0 || getchar() == EOF))
		errx(1, "the rival has gone");
	if (!strcmp(event, "move"))
		move_buffers();
	if (!strcmp(event, "pause"))
		katra_pause();
	if (!strcmp(event, "resume"))
		katra_resume();
	order(strcmp(event, "own") != 0 ? "draw 2000" : "draw 300000");
	wait_for_draw();
	if (read(gpu, times, sizeof(times)) < 0)
		err(1, "cannot read the draw's times");
	printf("%lu %" PRIu64 " %" PRIu64 "\n", frame, times[0], times[1]);
	katra_frame_mark();
	usleep(REST_US);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: player FRAMES [FRAME:EVENT]...");
	gpu = open("/dev/dri/renderD200", O_RDWR | O_CLOEXEC);
	if (gpu < 0)
		err(1, "cannot open the GPU");
	setlinebuf(stdout);
	for (unsigned long frame = 0; frame < strtoul(argv[1], NULL, 10); frame++)
		play(event_of(argv + 2, frame), frame);
	return 0;
}

/* SPDX-License-Identifier: MIT */
/* A small game with one scene for each way in which real games have been seen to stutter. */
#ifndef KATRA_SELFTESTS_SCENE_H
#define KATRA_SELFTESTS_SCENE_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MS 1000000ULL
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Long enough to stand out from what a busy host does to an emulated guest. */
#define STALL_NS (150 * MS)

#define MUST(condition) ((void)((condition) || (err(1, "%s", #condition), 0)))

/* What the frame thread does in a stall. One in which it did otherwise has not happened. */
enum posture {
	EITHER,
	RUNS,
	WAITS,
};

/* Only the name, and one of stall() and frame(), are needed. */
struct scene {
	const char *name;
	enum posture posture;
	void (*prepare)(void);
	/* Some frames ahead of each stall. What it does to its own frame is not judged. */
	void (*before)(void);
	void (*stall)(void);
	/* For stalls that cannot be timed: is each frame's work, and calls confess(). */
	void (*frame)(unsigned int number);
	/* With frame(): how many to play. Otherwise the scene ends with its last stall. */
	unsigned int frames;

	/* A thread of the game, on the other CPU. It runs job() once for each start_job(). */
	const char *worker;
	void (*job)(void);

	/* A program that is not recorded. It runs open() once, and then serve() in a loop. */
	const char *outsider;
	void (*open)(void);
	void (*serve)(void);
};

#define SCENE(id, ...)                                                                         \
	static const struct scene scene_##id = { .name = #id, __VA_ARGS__ };                   \
	static const struct scene *const entry_##id __attribute__((used, section("scenes"))) = \
		&scene_##id

struct moment {
	uint64_t ns, cpu_ns;
};

/* main.c */
struct moment moment(void);
void confess(struct moment start); /* this frame has stalled since then */
void start_job(void);
bool job_is_running(void);
void await_job(void);
void cue_outsider(void);
void await_cue(void);

/* tools.c */
uint64_t now_ns(void);
void compute(uint64_t ns);
void compute_for_the_stall(void);
void nap(uint64_t ns);
void pin_to(int cpu);
char *map_memory(size_t size, int flags);
int must_open(const char *path, int flags);
void write_text(const char *path, const char *text);
size_t size_for_the_stall(void (*use)(size_t size), size_t most);

static inline uint64_t stall_end(void)
{
	return now_ns() + STALL_NS;
}

#endif

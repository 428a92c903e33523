/* SPDX-License-Identifier: MIT */
/* A game that stalls on request, for real, and says when and on which thread it did. */
#ifndef KATRA_SELFTESTS_ZOO_H
#define KATRA_SELFTESTS_ZOO_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MS 1000000ULL
#define FRAMES_MAX 200000
#define WORDS_MAX 8 /* of a scene */

#define MUST(condition) ((void)((condition) || (err(1, "%s", #condition), 0)))

struct stall;

/*
 * Only run() is on a frame's path. The others may be NULL. It is called do_NAME, and is on the
 * stack for as long as the stall lasts.
 */
struct stall_type {
	const char *name;
	void (*run)(struct stall *stall);
	void (*prepare)(struct stall *stall);
	void (*clean_up)(struct stall *stall);
};

/* TYPE:MS:OBJECT, where the object is a file, a cgroup or a name, as the type needs. */
struct stall {
	const char *text;
	const struct stall_type *type;
	unsigned int ms;
	char object[256];
	int fd;
	void *memory;
	uint64_t start_ns, end_ns;
	int tid;
};

uint64_t now_ns(void);
void sleep_until(uint64_t ns);
void name_thread(const char *name);
void pin_to(int cpu); /* -1 for any */

/*
 * The time is spent in the caller's own code. Where a guest's clock counts instructions, nops pass
 * that time at almost no cost to the host.
 */
static inline __attribute__((always_inline)) void spin(uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end;)
		for (int i = 0; i < 32; i++)
			__asm__ volatile(".rept 500; nop; .endr");
}

/* script.c */
int play_script(const char *name, const char *pacing, uint64_t period_ns, const char *path);

/* stalls.c */
void stall_prepare(struct stall *stall, const char *text);
void stall_run(struct stall *stall);
void stall_clean_up(struct stall *stall);
void stall_report(const struct stall *stall);

/* graphics.c */
extern const struct stall_type graphics_stalls[];
void graphics_open(void);
void graphics_frame(void);

/* hops.c: a chain of threads, given as HOW=NAME words. The last one runs the stall. */
struct hop;
struct hop *hops_start(char **words, const char *stall);
void hops_call(struct hop *hop);
void hops_end(struct hop *hop);
int serve(const char *name, const char *text);

/* outsider.c: a process that is not recorded, reached through two FIFOs in $ZOO_FIFOS. */
int be_outsider(const char *name);
void outsider_connect(void);
void outsider_start(char what, const struct stall *stall);
void outsider_wait(void);

#endif

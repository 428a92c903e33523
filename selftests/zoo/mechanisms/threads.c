// SPDX-License-Identifier: MIT
/* The frame thread and a worker: waits that look like work, and work that looks like a wait. */
#include <katra.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scene.h"

#define STEP_FRAME 60
#define STEP_NS (30 * MS)
#define SUSPEND SIGPWR
#define RESUME SIGXCPU

static atomic_bool animated, collecting;
static pthread_t mutator;

static void animate(void)
{
	compute(STALL_NS);
	animated = true;
}

static void start_animating(void)
{
	animated = false;
	start_job();
}

/* https://github.com/doitsujin/dxvk/issues/763 */
static void finish_by_yielding(void)
{
	for (start_animating(); !animated;)
		sched_yield();
}

SCENE(yield, RUNS, .stall = finish_by_yielding, .worker = "animator", .job = animate);

static void finish_by_pausing(void)
{
	for (start_animating(); !animated;)
#ifdef __x86_64__
		__asm__ volatile("pause");
#else
		__asm__ volatile("yield");
#endif
}

SCENE(spin_pause, RUNS, .stall = finish_by_pausing, .worker = "animator", .job = animate);

/* Its name gives nothing away, as in a stripped game. */
static void draw_crowd(void)
{
	for (start_animating(); !animated;)
		continue;
}

SCENE(spin_bare, RUNS, .stall = draw_crowd, .worker = "animator", .job = animate);

static void finish_by_dozing(void)
{
	for (start_animating(); !animated;)
		usleep(1000);
}

SCENE(short_sleeps, WAITS, .stall = finish_by_dozing, .worker = "animator", .job = animate);

/* It ends just after the worker, as a spin would, but never looks at it. */
static void simulate_beside_worker(void)
{
	start_animating();
	compute(STALL_NS + MS);
}

SCENE(parallel, RUNS, .stall = simulate_beside_worker, .worker = "animator", .job = animate);

static void find_paths(void)
{
	KATRA_ZONE("pathfinding");

	compute(STALL_NS);
}

SCENE(zone, RUNS, .stall = find_paths);

static void upload(void)
{
	compute(STEP_NS);
}

/* https://github.com/doitsujin/dxvk/issues/4436 */
static void draw_with_uploads(unsigned int number)
{
	struct moment start;

	compute(4 * MS);
	if (number < STEP_FRAME)
		return;
	start = moment();
	start_job();
	await_job();
	if (number == STEP_FRAME)
		confess(start);
}

SCENE(step, .frame = draw_with_uploads, .frames = STEP_FRAME + 140, .worker = "uploader",
      .job = upload);

static void on_suspend(int number)
{
	sigset_t all_but_resume;

	sigfillset(&all_but_resume);
	sigdelset(&all_but_resume, RESUME);
	while (collecting)
		sigsuspend(&all_but_resume);
}

static void on_resume(int number)
{
}

static void register_mutator(void)
{
	struct sigaction suspend = { .sa_handler = on_suspend };
	struct sigaction resume = { .sa_handler = on_resume };

	sigfillset(&suspend.sa_mask);
	MUST(!sigaction(SUSPEND, &suspend, NULL) && !sigaction(RESUME, &resume, NULL));
	mutator = pthread_self();
}

/* As Boehm's collector stops the world: https://github.com/Unity-Technologies/bdwgc/issues/59 */
static void collect_garbage(void)
{
	compute(2 * MS);
	collecting = true;
	pthread_kill(mutator, SUSPEND);
	compute(STALL_NS);
	collecting = false;
	pthread_kill(mutator, RESUME);
}

static void sleep_briefly(void)
{
	start_job();
	nap(15 * MS);
}

SCENE(signal_asleep, WAITS, register_mutator, .stall = sleep_briefly, .worker = "collector",
      .job = collect_garbage);

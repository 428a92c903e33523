// SPDX-License-Identifier: MIT
/*
 * usage: game play SCENE STALLS TRUTH
 *        game outsider SCENE
 *
 * Both run in a guest, in the folder that stage.py has made for the scene. The outsider starts
 * first, and closes its standard output when it is ready. TRUTH gets these lines:
 *
 *	thread NAME TID
 *	frame NUMBER END_NS
 *	stall FRAME START_NS END_NS CPU_NS HAPPENED
 */
#include <fcntl.h>
#include <inttypes.h>
#include <katra.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

#define FRAME_THREAD "game-main"
#define WORK_NS (4 * MS)
#define REST_NS (8 * MS)
#define FRAMES_MAX 4000
#define STALLS_MAX 100
/* Each stall has a round of frames to itself. The first round has none. */
#define ROUND 16
#define BEFORE_AT 2
#define STALL_AT 10

extern const struct scene *const __start_scenes[], *const __stop_scenes[];

struct stall {
	unsigned int frame;
	struct moment start, end;
};

static const struct scene *scene;
static sem_t *cue;

static struct {
	sem_t wanted, done;
	atomic_bool running;
	atomic_int tid;
} job;

/* It is written at the end, so that the frames make no calls but the scene's. */
static struct {
	uint64_t frame_ends[FRAMES_MAX];
	struct stall stalls[STALLS_MAX];
	unsigned int frames, stall_count;
} truth;

struct moment moment(void)
{
	struct timespec cpu;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	return (struct moment){ now_ns(), cpu.tv_sec * 1000 * MS + cpu.tv_nsec };
}

void confess(struct moment start)
{
	if (truth.stall_count < STALLS_MAX)
		truth.stalls[truth.stall_count++] = (struct stall){ truth.frames, start, moment() };
}

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

void start_job(void)
{
	while (!sem_trywait(&job.done))
		continue;
	job.running = true;
	sem_post(&job.wanted);
}

bool job_is_running(void)
{
	return job.running;
}

void await_job(void)
{
	while (job.running)
		take(&job.done);
}

static void *run_jobs(void *unused)
{
	prctl(PR_SET_NAME, scene->worker);
	pin_to(1);
	job.tid = gettid();
	for (;;) {
		take(&job.wanted);
		scene->job();
		job.running = false;
		sem_post(&job.done);
	}
	return NULL;
}

void cue_outsider(void)
{
	sem_post(cue);
}

void await_cue(void)
{
	take(cue);
}

static void map_cue(void)
{
	int fd = must_open("cue", O_RDWR | O_CREAT);

	MUST(!ftruncate(fd, sizeof(*cue)));
	cue = mmap(NULL, sizeof(*cue), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(cue != MAP_FAILED);
	close(fd);
}

static void be_outsider(void)
{
	if (!scene->outsider)
		return;
	MUST(!sem_init(cue, true, 0));
	prctl(PR_SET_NAME, scene->outsider);
	pin_to(1);
	if (scene->open)
		scene->open();
	MUST(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
	for (;;)
		scene->serve();
}

static void update(unsigned int number)
{
	struct moment start;

	compute(WORK_NS);
	if (number >= ROUND && number % ROUND == BEFORE_AT && scene->before)
		scene->before();
	if (number < ROUND || number % ROUND != STALL_AT)
		return;
	start = moment();
	scene->stall();
	confess(start);
}

static bool is_over(unsigned int stalls)
{
	if (scene->frames)
		return truth.frames == scene->frames;
	return truth.frames == FRAMES_MAX ||
	       (truth.stall_count >= stalls &&
		truth.frames >= truth.stalls[stalls - 1].frame + ROUND - STALL_AT);
}

static bool happened(const struct stall *stall)
{
	uint64_t ns = stall->end.ns - stall->start.ns;
	uint64_t cpu_ns = stall->end.cpu_ns - stall->start.cpu_ns;

	if (scene->posture == RUNS)
		return cpu_ns > ns - ns / 3;
	return scene->posture == EITHER || cpu_ns < ns / 3;
}

static void write_truth(const char *path)
{
	FILE *file = fopen(path, "we");

	MUST(file);
	fprintf(file, "thread %s %d\n", FRAME_THREAD, gettid());
	if (scene->worker)
		fprintf(file, "thread %s %d\n", scene->worker, job.tid);
	for (unsigned int i = 0; i < truth.frames; i++)
		fprintf(file, "frame %u %" PRIu64 "\n", i, truth.frame_ends[i]);
	for (struct stall *stall = truth.stalls; stall < truth.stalls + truth.stall_count; stall++)
		fprintf(file, "stall %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", stall->frame,
			stall->start.ns, stall->end.ns, stall->end.cpu_ns - stall->start.cpu_ns,
			happened(stall));
	MUST(!fclose(file));
}

static void play(unsigned int stalls)
{
	pthread_t worker;

	/* With huge pages, the scenes about page tables would need more memory than a guest has. */
	MUST(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	prctl(PR_SET_NAME, FRAME_THREAD);
	pin_to(0);
	sem_init(&job.wanted, false, 0);
	sem_init(&job.done, false, 0);
	if (scene->worker)
		MUST(!pthread_create(&worker, NULL, run_jobs, NULL));
	if (scene->prepare)
		scene->prepare();
	while (!is_over(stalls)) {
		(scene->frame ?: update)(truth.frames);
		nap(REST_NS);
		katra_frame_mark();
		truth.frame_ends[truth.frames++] = now_ns();
	}
}

static const struct scene *find_scene(const char *name)
{
	for (const struct scene *const *entry = __start_scenes; entry < __stop_scenes; entry++)
		if (!strcmp((*entry)->name, name))
			return *entry;
	errx(2, "there is no scene %s", name);
}

int main(int argc, char **argv)
{
	bool outsider = argc == 3 && !strcmp(argv[1], "outsider");
	int stalls = argc == 5 && !strcmp(argv[1], "play") ? atoi(argv[3]) : 0;

	if (!outsider && (stalls < 1 || stalls > STALLS_MAX))
		errx(2, "see the usage at the top of main.c");
	/* The scenes take the place of system services, and talk to whatever is in that place. */
	if (strcmp(getenv("KATRA_GUEST") ?: "", "1"))
		errx(1, "the scenes play only in a guest; use selftests/zoo/mechanisms/run");
	scene = find_scene(argv[2]);
	map_cue();
	if (outsider) {
		be_outsider();
		return 0;
	}
	play(stalls);
	write_truth(argv[4]);
	return 0;
}

// SPDX-License-Identifier: MIT
#include "record/stacks/unwinder.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "record/stacks/mappings.h"
#include "util/alloc.h"
#include "util/thread.h"

/* A second's worth from a game that keeps 16 CPUs busy. */
#define JOBS 8192

#define JOIN_NS NS_PER_S

struct unwinder {
	int fd;
	struct mappings *mappings;
	struct held_files *held;
	pthread_t thread;
	bool started;
	sem_t bell;

	/* Counts of jobs. Each has one writer, which stores it with release. */
	size_t added;
	size_t popped;
	size_t done; /* the thread's */
	bool ending;

	struct job jobs[JOBS];
};

_Static_assert((int)KATRA_STACK_X86_64 == UNWIND_X86_64 && (int)KATRA_STACK_I386 == UNWIND_I386 &&
		       (int)KATRA_STACK_ARM64 == UNWIND_ARM64 &&
		       KATRA_STACK_REGISTERS == UNWIND_REGISTERS,
	       "the module and lib/code number ABIs and registers alike");
_Static_assert((int)KATRA_LINK_WINE64 == UNWIND_LINK_WINE64 &&
		       (int)KATRA_LINK_WINE32 == UNWIND_LINK_WINE32 &&
		       (int)KATRA_LINK_WOW64 == UNWIND_LINK_WOW64,
	       "and links too");

static void do_job(struct unwinder *unwinder, struct code *code, struct job *job)
{
	const struct katra_stack_record *record = job->record;
	struct unwind_sample sample = { .abi = record->abi, .link_type = record->link };
	struct unwind_memory *const parts[] = { &sample.stack, &sample.link, &sample.outer };
	const char *bytes = (const char *)(record + 1);
	bool is_sampled =
		record->kind == KATRA_KIND_STACK_SAMPLE && record->activity == KATRA_ACTIVITY_USER;
	struct unwind_stack stack;

	sample.only_sp_and_pc = unwinder->fd < 0 && !is_sampled;
	memcpy(sample.registers, record->registers, sizeof(sample.registers));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		*parts[i] = (struct unwind_memory){ record->parts[i].address, record->parts[i].size,
						    bytes };
		bytes += record->parts[i].size;
	}
	unwind(code, record->pid, &sample, &stack);
	for (size_t i = 0; i < stack.count; i++)
		if (!i || stack.frames[i].module != stack.frames[i - 1].module)
			held_add(unwinder->held, stack.frames[i].module);
	if (unwinder->fd < 0 && is_sampled && stack.count && is_at_spin_hint(&stack.frames[0]))
		job->spins = true;
	job->frames = xmemdup(stack.frames, stack.count, sizeof(*stack.frames));
	job->count = stack.count;
	job->whole = stack.whole;
}

static void *work(void *context)
{
	struct unwinder *unwinder = context;

	pthread_setname_np(pthread_self(), "katra-unwind");
	while (!load_acquire(&unwinder->ending)) {
		size_t number = unwinder->done;
		struct job *job = &unwinder->jobs[number % JOBS];
		struct code *code;

		if (number == load_acquire(&unwinder->added)) {
			mappings_tidy(unwinder->mappings);
			sem_wait(&unwinder->bell);
			continue;
		}
		code = mappings_as_of(unwinder->mappings, job->record->pid, job->record->mappings);
		if (number >= load_acquire(&unwinder->popped))
			do_job(unwinder, code, job);
		store_release(job->tail, job->next_tail);
		store_release(&unwinder->done, number + 1);
	}
	return NULL;
}

struct unwinder *unwinder_new(int fd, struct held_files *held)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	/* Its own, in case it outlasts the session's. */
	unwinder->fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	unwinder->mappings = mappings_new(unwinder->fd);
	unwinder->held = held_share(held);
	sem_init(&unwinder->bell, 0, 0);
	return unwinder;
}

static bool end_thread(struct unwinder *unwinder)
{
	store_release(&unwinder->ending, true);
	sem_post(&unwinder->bell);
	return join_within(unwinder->thread, JOIN_NS);
}

bool unwinder_free(struct unwinder *unwinder)
{
	if (unwinder->started && !end_thread(unwinder))
		return false;
	for (size_t i = 0; i < MIN(unwinder->added, JOBS); i++)
		free(unwinder->jobs[i].frames);
	mappings_free(unwinder->mappings);
	held_free(unwinder->held);
	sem_destroy(&unwinder->bell);
	if (unwinder->fd >= 0)
		close(unwinder->fd);
	free(unwinder);
	return true;
}

size_t unwinder_room(const struct unwinder *unwinder)
{
	size_t done = load_acquire(&unwinder->done);

	return JOBS - (unwinder->added - MIN(unwinder->popped, done));
}

bool unwinder_is_idle(const struct unwinder *unwinder)
{
	return load_acquire(&unwinder->done) == unwinder->added;
}

void unwinder_add(struct unwinder *unwinder, const struct job *jobs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct job *job = &unwinder->jobs[(unwinder->added + i) % JOBS];

		/* Left by a job that was given up while the thread had it in hand. */
		free(job->frames);
		*job = jobs[i];
	}
	store_release(&unwinder->added, unwinder->added + count);
}

void unwinder_wake(struct unwinder *unwinder)
{
	if (unwinder->started)
		sem_post(&unwinder->bell);
	else
		unwinder->started = !pthread_create(&unwinder->thread, NULL, work, unwinder);
}

static const struct job *job_numbered(const struct unwinder *unwinder, size_t number)
{
	return number < unwinder->added ? &unwinder->jobs[number % JOBS] : NULL;
}

const struct job *unwinder_first(const struct unwinder *unwinder)
{
	return job_numbered(unwinder, unwinder->popped);
}

const struct job *unwinder_pending(const struct unwinder *unwinder)
{
	size_t done = load_acquire(&unwinder->done);

	return job_numbered(unwinder, MAX(unwinder->popped, done));
}

bool unwinder_first_is_done(const struct unwinder *unwinder)
{
	return unwinder->popped < load_acquire(&unwinder->done);
}

void unwinder_pop(struct unwinder *unwinder)
{
	struct job *job = &unwinder->jobs[unwinder->popped % JOBS];

	if (unwinder_first_is_done(unwinder)) {
		free(job->frames);
		job->frames = NULL;
	}
	store_release(&unwinder->popped, unwinder->popped + 1);
}

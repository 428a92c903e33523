// SPDX-License-Identifier: MIT
/* usage: bench-writer FD. Times batches of 64-byte events against batches of bare counter reads. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <katra.h>

#include "board.h"
#include "util/clock.h"

#define FILES 8
#define DISABLED_BATCHES 201

static struct bench_board *board;
static cpu_set_t allowed;

struct reads {
	uint64_t files[FILES];
	uint64_t span;
	uint64_t offset;
};

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static double median_ns(uint64_t *batches, size_t count)
{
	size_t middle = count / 2;

	qsort(batches, count, sizeof(*batches), compare);
	return (double)batches[middle] / BATCH;
}

static uint64_t time_counter(void)
{
	uint64_t start = monotonic_ns();

	for (int i = 0; i < BATCH; i++)
		__asm__ volatile("" : : "r"(counter_read()));
	return monotonic_ns() - start;
}

/* Spans as a game's streaming makes them: reads of several sizes, through a few files. */
static __attribute__((noinline)) uint64_t time_events(struct reads *reads)
{
	uint64_t start = monotonic_ns(), span = reads->span, offset = reads->offset;

	for (int i = 0; i < BATCH / 2; i++) {
		uint64_t length = 4096 << (++span * 0x9e3779b97f4a7c15ULL >> 62);
		uint64_t file = reads->files[span / 64 % FILES];

		katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_BEGIN, span,
				&(struct katra_file_payload){ file, offset, length });
		katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_END, span,
				&(struct katra_file_payload){ file, offset, length,
							      .result = (int64_t)length });
		offset += length;
	}
	reads->span = span;
	reads->offset = offset;
	return monotonic_ns() - start;
}

/* Nothing is computed for the event here, so that what is left is the test itself. */
static uint64_t time_disabled(void)
{
	uint64_t start = monotonic_ns();

#pragma GCC unroll 8
	for (int i = 0; i < BATCH; i++)
		katra_emit_file(KATRA_KIND_FILE_READ, KATRA_PHASE_INSTANT, i,
				&(const struct katra_file_payload){ .length = 4096 });
	return monotonic_ns() - start;
}

/* A dropped event is cheaper than a written one, so a writer that sets no rate never drops any. */
static void await_turn(uint64_t start_ns, uint64_t batch)
{
	uint64_t written = __atomic_add_fetch(&board->written, BATCH, __ATOMIC_RELAXED);

	if (board->rate) {
		double due = (double)(batch * BATCH * board->writers) / (double)board->rate;

		while ((double)(monotonic_ns() - start_ns) < due * NS_PER_S)
			sched_yield();
		return;
	}
	while (written > load_acquire(&board->drained) + board->window)
		usleep(50);
}

static void stay_on_a_cpu(size_t index)
{
	size_t skip = index % CPU_COUNT(&allowed);
	cpu_set_t one;

	CPU_ZERO(&one);
	for (int cpu = CPU_SETSIZE; cpu-- && !CPU_COUNT(&one);)
		if (CPU_ISSET(cpu, &allowed) && !skip--)
			CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

static void *write_batches(void *argument)
{
	struct writer_costs *costs = argument;
	uint64_t *clock = calloc(board->batches, 2 * sizeof(*clock)), *emit, start_ns;
	char path[] = "/games/demo/data/level0.pak";
	struct reads reads = { .span = katra_span_id() };

	if (!clock)
		exit(1);
	emit = clock + board->batches;
	stay_on_a_cpu(costs - board->costs);
	for (int i = 0; i < FILES; i++, path[sizeof(path) - 6]++)
		reads.files[i] = katra_string(path);

	start_ns = monotonic_ns();
	for (uint32_t batch = 0; batch < board->batches; batch++) {
		await_turn(start_ns, batch);
		emit[batch] = time_events(&reads);
		clock[batch] = time_counter();
	}
	costs->clock_ns = median_ns(clock, board->batches);
	costs->emit_ns = median_ns(emit, board->batches);
	free(clock);
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t disabled[DISABLED_BATCHES];
	pthread_t threads[MAX_WRITERS];
	uint32_t writers;

	if (argc != 2 || !katra_enabled() || sched_getaffinity(0, sizeof(allowed), &allowed))
		return 2;
	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED,
		     (int)strtol(argv[1], NULL, 10), 0);
	if (board == MAP_FAILED)
		return 2;
	writers = MIN(board->writers, MAX_WRITERS);
	for (uint32_t i = 0; i < writers; i++)
		if (pthread_create(&threads[i], NULL, write_batches, &board->costs[i]))
			return 1;
	for (uint32_t i = 0; i < writers; i++)
		pthread_join(threads[i], NULL);

	katra_detach();
	for (size_t i = 0; i < ARRAY_SIZE(disabled); i++)
		disabled[i] = time_disabled();
	board->costs[0].disabled_ns = median_ns(disabled, ARRAY_SIZE(disabled));
	return 0;
}

// SPDX-License-Identifier: MIT
#include "record/drain/recorder.h"

#include <stdio.h>
#include <stdlib.h>

#include "trace/reader.h"
#include "util/clock.h"
#include "util/files.h"

/* What a recorder that is killed can cost the file. */
#define SEAL_NS (500 * NS_PER_MS)

/* Records wait a pass for their stacks. One comes at this time, so that they make it into the
 * chunk. */
#define BEFORE_SEAL_NS (SEAL_NS - RECORDER_POLL_NS)

/* Each wakeup costs CPU time, so they are rare while the lanes are nearly empty. */
#define PERIOD_MIN_NS (500 * NS_PER_US)
#define PERIOD_MAX_NS (BEFORE_SEAL_NS / 3)
#define PERIOD_IDLE_NS (SEAL_NS / 2) /* after a pass that found nothing */

/* In 1024ths of a lane. */
#define FILL_LOW 32
#define FILL_ALARM (1024 / KATRA_WAKE_PART)
#define FILL_HIGH 128
#define FILL_URGENT 512
#define STACK_FILL_WEIGHT 2

/* One part in this many. */
#define RATE_TOLERANCE 100000

static void count_chunk(void *context, struct ktr_chunk *chunk)
{
	struct recorder *recorder = context;

	recorder->totals.events += chunk->events;
	recorder->totals.lost += chunk->lost;
	recorder->totals.bytes += ktr_chunk_bytes(chunk);
	if (recorder->sink)
		recorder->sink(recorder->sink_context, chunk);
	else
		free(chunk);
}

/* Without the module, nothing tells of a new name that the preload did not see being set. */
static void read_thread_name(struct ktr_thread *thread)
{
	char path[64], name[sizeof(thread->name)] = "";

	snprintf(path, sizeof(path), "/proc/%u/task/%u/comm", thread->pid, thread->tid);
	if (!(thread->flags & KATRA_TASK_FOREIGN_NS) && read_line(path, name, sizeof(name)))
		memcpy(thread->name, name, sizeof(name));
}

static void seal(struct recorder *recorder)
{
	ktr_writer_seal(recorder->drain.writer);
	recorder->sealed_ns = monotonic_ns();
	ktr_writer_set_clock(recorder->drain.writer, recorder->sealed_ns, clock_ns(CLOCK_REALTIME));
}

void recorder_init(struct recorder *recorder, struct session *session, ktr_sink *sink,
		   void *context)
{
	struct ktr_writer *writer = ktr_writer_new(count_chunk, recorder);

	*recorder = (struct recorder){
		.started_ns = monotonic_ns(),
		.period_ns = PERIOD_MIN_NS,
		.sink = sink,
		.sink_context = context,
	};
	if (!session->has_module)
		ktr_writer_on_thread(writer, read_thread_name);
	drain_init(&recorder->drain, session, writer);
	seal(recorder);
}

static void read_stats(struct recorder *recorder)
{
	struct session *session = recorder->drain.session;
	uint32_t untracked = recorder->stats.untracked;

	session->ops->read_stats(session, &recorder->stats);
	if (recorder->stats.untracked != untracked)
		drain_note_loss(&recorder->drain, KTR_SOURCE(KTR_NO_CPU, KTR_FROM_KERNEL),
				KATRA_LOSS_UNTRACKED, recorder->stats.untracked - untracked,
				monotonic_ns());
}

/* Writers read the table's header for each event, so it is left alone while it is nearly right. */
static void allow_sums(const struct drain *drain)
{
	struct katra_ring *table = (struct katra_ring *)drain->session->user.base;
	uint32_t rate = timebase_ticks_per_ms(&drain->timebase), told = table->sum_ticks_per_ms;

	if (rate && !drain->session->options.every_call &&
	    MAX(rate, told) - MIN(rate, told) > rate / RATE_TOLERANCE)
		store_release(&table->sum_ticks_per_ms, rate);
}

static uint64_t next_period(const struct drain *drain, uint64_t period_ns)
{
	/* A stack is a hundred times the size of an event, and its lane fills in bursts. */
	unsigned int fill = MAX(drain->fill, drain->stack_fill / STACK_FILL_WEIGHT);

	if (fill >= FILL_HIGH || (drain->fill >= FILL_ALARM && period_ns >= RECORDER_POLL_NS))
		return MAX(MIN(period_ns, RECORDER_POLL_NS) / 4, PERIOD_MIN_NS);
	if (fill < FILL_LOW)
		return MIN(period_ns * 2, drain->busy ? PERIOD_MAX_NS : PERIOD_IDLE_NS);
	return MIN(period_ns, PERIOD_MAX_NS);
}

void recorder_step(struct recorder *recorder)
{
	read_stats(recorder);
	drain_pass(&recorder->drain, false);
	allow_sums(&recorder->drain);
	if (recorder->drain.timebase.last.monotonic_ns >= recorder->sealed_ns + SEAL_NS)
		seal(recorder);
	ktr_writer_hurry(recorder->drain.writer, recorder->drain.fill >= FILL_URGENT);
	recorder->period_ns = next_period(&recorder->drain, recorder->period_ns);
}

void recorder_sleep(struct recorder *recorder, int fd, uint64_t until_ns)
{
	struct session *session = recorder->drain.session;
	struct pollfd fds[1 + SESSION_ALARMS] = { { fd, POLLIN } };
	uint64_t seal_ns = recorder->sealed_ns + (recorder->drain.busy ? BEFORE_SEAL_NS : SEAL_NS);
	uint64_t ns = excess(MIN(until_ns, seal_ns), monotonic_ns());
	struct timespec timeout;
	size_t count = 1;

	ns = MIN(MAX(ns, RECORDER_POLL_NS), recorder->period_ns);
	if (ns > RECORDER_POLL_NS && !session->ops->arm(session))
		ns = recorder->period_ns = RECORDER_POLL_NS;
	for (size_t i = 0; ns > RECORDER_POLL_NS && i < session->nr_alarms; i++)
		fds[count++] = session->alarms[i];
	timeout = timespec_of(ns);
	ppoll(fds, count, &timeout, NULL);
	for (size_t i = 1; i < count; i++)
		if (fds[i].revents)
			recorder->period_ns = RECORDER_POLL_NS;
}

void recorder_flush(struct recorder *recorder)
{
	read_stats(recorder);
	drain_pass(&recorder->drain, true);
	seal(recorder);
}

void recorder_finish(struct recorder *recorder)
{
	struct session *session = recorder->drain.session;

	if (session->observer)
		session->observer_ops->stop(session->observer);
	session->ops->stop(session);
	drain_await_stacks(&recorder->drain);
	recorder_flush(recorder);
	ktr_writer_free(recorder->drain.writer);
	drain_free(&recorder->drain);
}

// SPDX-License-Identifier: MIT
#include "record/observe/observer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/observe/follow.h"
#include "record/observe/neighbours.h"
#include "record/observe/poll.h"
#include "record/observe/sandbox.h"
#include "record/observe/schedule.h"
#include "record/observe/waits.h"
#include "record/session/bell.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/thread.h"

/* A read of /proc can hang on a process that is stuck in the kernel. The recording must not. */
#define PATIENCE_NS NS_PER_S
#define CATCH_UP_POLL_US 100

/* A round that sends more than this is followed by another soon. */
#define CALM_RECORDS 16

#define MET_MAX 4096

/* How often exited processes are forgotten, and sandboxed ones searched for. */
#define TIDY_PERIOD_NS (500 * NS_PER_MS)

struct met {
	uint32_t pid;
	bool foreign;
};

typedef VECTOR(struct met) met_vector;

struct observer {
	struct session *session;
	struct outbox outbox;
	struct tasks tasks;
	struct follower follower;
	struct poller poller;
	struct neighbours neighbours;
	struct schedule schedule;
	bool must_search; /* for a sandboxed process */
	uint64_t tidied_ns;

	pthread_t thread;
	bool running;
	int bell;
	struct error news; /* from the start */
	bool told_of_crowd;

	pthread_mutex_t lock;
	met_vector met; /* under the lock */

	/* Each has one writer, which stores it with release. */
	uint64_t complete; /* the thread's, as is the next */
	uint64_t answered;
	uint64_t asked; /* counts the requests to catch up */
	uint64_t look_asked; /* the number of the last that wanted a look */
	uint32_t presenter;
	bool ending;
};

static void explain_refusal(int cause, struct error *why_not)
{
	char level[16];

	if ((cause == EACCES || cause == EPERM) && read_line(PARANOID_FILE, level, sizeof(level)) &&
	    strtol(level, NULL, 10) > PARANOID_MOST)
		error_format(why_not,
			     "perf events are refused, as kernel.perf_event_paranoid is %s", level);
	else if (cause == EACCES || cause == EPERM)
		error_format(why_not, "perf events are refused by a sandbox or a security policy");
	else if (cause == ENOMEM)
		error_format(why_not, "perf events need more locked memory (ulimit -l)");
	else if (cause == EMFILE)
		error_format(why_not, "perf events need more open files (ulimit -n)");
	else
		error_format(why_not, "perf events cannot be had: %s", strerror(cause));
}

static bool has_schedstat(void)
{
	struct times times;

	return proc_times((struct thread_id){ getpid(), gettid() }, &times) && times.turns;
}

static enum source probe(enum source most, struct error *why_not)
{
	int cause = most == SOURCE_PERF ? perf_probe() : 0;

	if (most == SOURCE_PERF && !cause)
		return SOURCE_PERF;
	if (cause)
		explain_refusal(cause, why_not);
	if (has_schedstat())
		return SOURCE_PROC;
	if (!cause)
		error_format(why_not, "/proc does not show the times of threads");
	return SOURCE_NONE;
}

enum source observer_probe(struct error *why_not)
{
	return probe(SOURCE_PERF, why_not);
}

static bool is_followed(const struct tasks *tasks, uint32_t traced_pid)
{
	map_for_each(&tasks->processes, slot) {
		const struct process *process = slot->value;

		if (process->foreign && process->traced_pid == traced_pid)
			return true;
	}
	return false;
}

static void admit_newcomers(struct observer *observer, uint64_t now)
{
	id_vector found = { 0 };
	met_vector met;

	pthread_mutex_lock(&observer->lock);
	met = observer->met;
	observer->met = (met_vector){ 0 };
	pthread_mutex_unlock(&observer->lock);
	for (size_t i = 0; i < met.count; i++) {
		if (!met.items[i].foreign)
			poller_admit(&observer->poller, met.items[i].pid);
		else if (!is_followed(&observer->tasks, met.items[i].pid))
			observer->must_search = true;
	}
	free(met.items);

	if (now < observer->tidied_ns + TIDY_PERIOD_NS)
		return;
	observer->tidied_ns = now;
	poller_sweep(&observer->poller);
	if (!observer->must_search)
		return;
	observer->must_search = false;
	sandboxed_processes(basename(session_path(observer->session)), &found);
	for (size_t i = 0; i < found.count; i++)
		poller_admit(&observer->poller, found.items[i]);
	free(found.items);
}

/* On CLOCK_MONOTONIC, or UINT64_MAX. A program can have written anything there. */
static uint64_t frame_due_ns(const struct observer *observer)
{
	const struct session *session = observer->session;
	const struct katra_clock_pair *pair = &observer->outbox.pair;
	uint64_t due = load_acquire(&ring_head(&session->user, 0)->frame_due);

	if (!due || !load_acquire(&session->shared->control.groups))
		return UINT64_MAX;
	return to_ns((double)pair->monotonic_ns +
		     (double)(int64_t)(due - pair->time) / observer->outbox.ticks_per_ns);
}

static void look(struct observer *observer, struct turn turn)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	observer->poller.late = turn.late;
	poller_look(&observer->poller);
	if (!turn.last)
		follow_look(&observer->follower);
	if (turn.surveys)
		neighbours_survey(&observer->neighbours, load_acquire(&observer->presenter));
	if (!turn.last && !turn.late)
		waits_sample_calls(&observer->tasks, turn.since_ns);
	waits_copy_stacks(&observer->tasks);
	if (turn.last) {
		poller_rest(&observer->poller);
		neighbours_rest(&observer->neighbours);
	}
	schedule_charge(&observer->schedule, monotonic_ns(),
			clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

/* Returns when it wants the next round. */
static uint64_t do_round(struct observer *observer, bool ending)
{
	uint64_t asked = load_acquire(&observer->asked), now, due, complete;
	uint64_t sent = observer->outbox.sent;
	bool exact = observer->session->source == SOURCE_PERF;
	enum urge urge = ending							  ? URGE_END :
			 load_acquire(&observer->look_asked) > observer->answered ? URGE_LOOK :
			 asked > observer->answered				  ? URGE_CATCH_UP :
										    URGE_NONE;
	struct turn turn;

	outbox_read_clock(&observer->outbox);
	now = complete = observer->outbox.pair.monotonic_ns;
	due = frame_due_ns(observer);
	turn = schedule_turn(&observer->schedule, now, due, urge);
	observer->follower.overdue = observer->schedule.looking;
	follow_until(&observer->follower, now);
	admit_newcomers(observer, now);
	if (turn.looks) {
		if (observer->complete == UINT64_MAX)
			store_release(&observer->complete, observer->outbox.pair.time);
		look(observer, turn);
		outbox_read_clock(&observer->outbox);
		complete = observer->outbox.pair.monotonic_ns;
		follow_until(&observer->follower, complete);
	}
	/* The next look at a polled thread will tell what it has done since this one. */
	if (observer->schedule.looking && observer->poller.pids.count)
		complete = observer->schedule.looked_ns;
	complete = outbox_send(&observer->outbox, ending ? UINT64_MAX : complete);
	store_release(&observer->complete,
		      !ending && (exact || observer->schedule.looking) ? complete : UINT64_MAX);
	store_release(&observer->answered, asked);
	outbox_wake_drain(&observer->outbox);
	schedule_note_round(&observer->schedule, observer->outbox.sent - sent > CALM_RECORDS ||
							 observer->must_search ||
							 bell_is_ignored(observer->session->bell));
	return schedule_next(&observer->schedule, now, due, exact);
}

/* The bell is the last of the descriptors. */
static void rest_until(struct observer *observer, struct pollfd *fds, size_t count, uint64_t time)
{
	struct timespec timeout = timespec_of(excess(time, monotonic_ns()));
	eventfd_t rings;

	if (ppoll(fds, count, &timeout, NULL) <= 0)
		return;
	if (fds[count - 1].revents)
		eventfd_read(observer->bell, &rings);
	/* An event whose tasks have all exited would be ready for ever. */
	for (size_t i = 0; i < count; i++)
		if (fds[i].revents & POLLHUP)
			fds[i].fd = -1;
}

static void *observe(void *context)
{
	struct observer *observer = context;
	const struct perf *perf = &observer->follower.perf;
	struct pollfd *fds = xcalloc(perf->buffers.count + 1, sizeof(*fds));

	pthread_setname_np(pthread_self(), "katra-observe");
	for (size_t i = 0; i < perf->buffers.count; i++)
		fds[i] = (struct pollfd){ perf->buffers.items[i].fd, POLLIN };
	fds[perf->buffers.count] = (struct pollfd){ observer->bell, POLLIN };
	while (!load_acquire(&observer->ending))
		rest_until(observer, fds, perf->buffers.count + 1, do_round(observer, false));
	do_round(observer, true);
	free(fds);
	return NULL;
}

/* The command has been forked, and keeps the limit that it was meant to have. */
static void allow_more_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void start_perf(struct observer *observer, pid_t pid)
{
	struct session *session = observer->session;
	struct perf *perf = &observer->follower.perf;
	struct error why_not;
	int cause;

	allow_more_files();
	cause = perf_open(perf, pid, session->options.groups);
	if (!cause && !perf->stackless)
		return;
	explain_refusal(cause ?: perf->stackless, &why_not);
	if (cause)
		session->source = SOURCE_PROC;
	error_format(&observer->news, "recording with %s: %s",
		     cause ? source_words(SOURCE_PROC) : "no stacks of running threads",
		     why_not.text);
}

void observer_start(struct observer *observer, pid_t pid)
{
	struct session *session = observer->session;
	int cause;

	if (session->source == SOURCE_PERF)
		start_perf(observer, pid);
	if (session->source == SOURCE_PERF)
		observer->complete = session_now(session);
	else
		poller_admit(&observer->poller, pid);
	cause = pthread_create(&observer->thread, NULL, observe, observer);
	observer->running = !cause;
	if (!cause)
		return;
	perf_close(&observer->follower.perf);
	observer->complete = UINT64_MAX;
	session->source = SOURCE_NONE;
	error_format(&observer->news, "recording with %s: cannot start a thread: %s",
		     source_words(SOURCE_NONE), strerror(cause));
}

const char *observer_take_news(struct observer *observer)
{
	static struct error news;

	news = observer->news;
	observer->news.text[0] = '\0';
	if (!news.text[0] && !observer->told_of_crowd && load_acquire(&observer->poller.crowded)) {
		observer->told_of_crowd = true;
		error_format(
			&news,
			"only %d threads are polled, so a hitch on another may stay unexplained",
			POLLED_THREADS_MAX);
	}
	return news.text[0] ? news.text : NULL;
}

void observer_set_presenter(struct observer *observer, uint32_t pid)
{
	store_release(&observer->presenter, pid);
}

static uint64_t observer_complete_until(const struct observer *observer)
{
	return load_acquire(&observer->complete);
}

static void observer_hurry(struct observer *observer)
{
	eventfd_write(observer->bell, 1);
}

static void observer_catch_up(struct observer *observer, bool look)
{
	uint64_t deadline = monotonic_ns() + PATIENCE_NS, number = observer->asked + 1;

	if (!observer->running || observer->ending)
		return;
	if (look)
		store_release(&observer->look_asked, number);
	store_release(&observer->asked, number);
	observer_hurry(observer);
	while (load_acquire(&observer->answered) < number && monotonic_ns() < deadline)
		usleep(CATCH_UP_POLL_US);
}

static void observer_meet(struct observer *observer, uint32_t pid, bool foreign)
{
	if (!pid || pid > INT32_MAX)
		return;
	pthread_mutex_lock(&observer->lock);
	if (observer->met.count < MET_MAX)
		*vector_add(&observer->met) = (struct met){ pid, foreign };
	pthread_mutex_unlock(&observer->lock);
}

static void observer_stop(struct observer *observer)
{
	if (!observer->running || observer->ending)
		return;
	store_release(&observer->ending, true);
	observer_hurry(observer);
	observer->running = !join_within(observer->thread, PATIENCE_NS);
	if (!observer->running)
		perf_close(&observer->follower.perf);
}

static bool observer_free(struct observer *observer)
{
	observer_stop(observer);
	if (observer->running)
		return false;
	outbox_free(&observer->outbox);
	tasks_free(&observer->tasks);
	poller_free(&observer->poller);
	free(observer->met.items);
	close(observer->bell);
	free(observer);
	return true;
}

static const struct observer_ops ops = {
	.complete_until = observer_complete_until,
	.hurry = observer_hurry,
	.catch_up = observer_catch_up,
	.meet = observer_meet,
	.stop = observer_stop,
	.release = observer_free,
};

void observer_open(struct session *session, enum source most, struct error *why_not)
{
	struct observer *observer;
	int bell;

	if (!most || !(session->options.groups & KATRA_GROUP_SCHED))
		return;
	bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (bell < 0) {
		error_format(why_not, "cannot watch the threads: %s", strerror(errno));
		return;
	}
	session->source = probe(MIN(most, SOURCE_PERF), why_not);
	if (!session->source) {
		close(bell);
		return;
	}
	observer = session->observer = xcalloc(1, sizeof(*observer));
	*observer = (struct observer){
		.session = session,
		.tasks.outbox = &observer->outbox,
		.follower = { &observer->tasks, .time_offset_ns = session->time_offset_ns },
		.poller.tasks = &observer->tasks,
		.neighbours.tasks = &observer->tasks,
		.bell = bell,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.complete = UINT64_MAX,
	};
	session->observer_ops = &ops;
	outbox_init(&observer->outbox, session);
}

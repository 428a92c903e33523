// SPDX-License-Identifier: MIT
#include "collect.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool in_guest(void)
{
	return getenv("KATRA_GUEST");
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		out_of_memory();
	return memory;
}

static void collect(struct collector *collector, const struct ktr_entry *entry)
{
	struct collected *kept;

	if (collector->on_event) {
		struct ktr_event event = ktr_entry_event(entry);

		collector->on_event(&event);
		return;
	}
	kept = xcalloc(1, sizeof(*kept));
	memcpy(&kept->entry.record, &entry->record, KATRA_WORD_SIZE(entry->record.header.word));
	kept->entry.source = entry->source;
	kept->event = ktr_entry_event(&kept->entry);
	kept->entry.source = 0; /* ends the text of the longest string record */
	*vector_add(&collector->events) = kept;
}

/* The drain calls these, believing the collector to be a trace writer. It takes only batches. */
size_t ktr_write_run(struct ktr_writer *writer, const struct ktr_run *run)
{
	return 0;
}

void ktr_write_batch(struct ktr_writer *writer, const struct ktr_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		collect((struct collector *)writer, &entries[i]);
}

void ktr_write_thread(struct ktr_writer *writer, const struct ktr_thread *thread)
{
	abort();
}

void ktr_write_string(struct ktr_writer *writer, uint64_t key, const char *text)
{
	abort();
}

void ktr_write_event(struct ktr_writer *writer, const struct ktr_event *event)
{
	struct collector *collector = (struct collector *)writer;
	const struct katra_loss_payload *loss = KTR_PAYLOAD(event, LOSS, loss);

	if (loss && loss->reason == KATRA_LOSS_DAMAGED)
		collector->damaged += loss->count;
	else if (loss)
		collector->lost[loss->lane] += loss->count;
}

/* The unwinder needs libraries that a foreign guest lacks. A test reads the stack ring itself. */
struct stacks *stacks_new(struct session *session, struct ktr_writer *writer)
{
	return NULL;
}

void stacks_free(struct stacks *stacks)
{
}

uint64_t stacks_pending(const struct stacks *stacks)
{
	return UINT64_MAX;
}

uint64_t stacks_next(const struct stacks *stacks)
{
	return UINT64_MAX;
}

struct stacks_news stacks_collect(struct stacks *stacks, uint64_t latest, bool urgent)
{
	abort();
}

void stacks_skip(struct stacks *stacks)
{
	abort();
}

bool stacks_take(struct stacks *stacks, struct ktr_entry *entry)
{
	abort();
}

static int open_session(struct collector *collector, const struct session_options *options)
{
	struct katra_hello hello;
	int fd;

	if (!in_guest())
		return session_open_shared(&collector->session, options, &collector->error);
	fd = device_open(&hello, &collector->error);
	return fd < 0 ? -1 :
			session_open_device(&collector->session, fd, options, &collector->error);
}

int collector_start(struct collector *collector, const struct session_options *options)
{
	struct session *session = &collector->session;

	if (!open_session(collector, options)) {
		drain_init(&collector->drain, session, (struct ktr_writer *)collector);
		if (!session->ops->start(session, &collector->error))
			return 0;
	}
	printf("# %s\n", collector->error.text);
	return -1;
}

pid_t collector_spawn(struct collector *collector, int (*work)(void *), void *argument)
{
	pid_t child;

	fflush(stdout);
	child = fork();
	if (child)
		return child;
	if (collector->session.ops->join(&collector->session))
		_exit(100);
	/* The session must end with the collector's descriptor, and not with this copy of it. */
	close(collector->session.fd);
	putenv(collector->session.variable);
	_exit(work(argument));
}

int collector_wait(struct collector *collector, pid_t child)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		drain_pass(&collector->drain, false);
		usleep(2000);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void collector_stop(struct collector *collector)
{
	struct katra_stats stats;

	collector->session.ops->stop(&collector->session);
	collector->session.ops->read_stats(&collector->session, &stats);
	drain_pass(&collector->drain, true);
}

pid_t collector_run(struct collector *collector, uint32_t groups, int (*work)(void *),
		    void *argument)
{
	struct session_options options = { groups, best_clock(), .lane_size = 1 << 20 };
	pid_t child;
	int status;

	if (collector_start(collector, &options))
		return -1;
	child = collector_spawn(collector, work, argument);
	status = collector_wait(collector, child);
	collector_stop(collector);
	if (status)
		printf("# the workload ended with status %d\n", status);
	return status ? -1 : child;
}

void collector_free(struct collector *collector)
{
	for (size_t i = 0; i < collector->events.count; i++)
		free(collector->events.items[i]);
	free(collector->events.items);
	drain_free(&collector->drain);
	session_close(&collector->session);
	*collector = (struct collector){ 0 };
}

const struct ktr_event *collector_next(const struct collector *collector, size_t *at,
				       enum katra_kind kind)
{
	while (*at < collector->events.count) {
		const struct ktr_event *event = &collector->events.items[(*at)++]->event;

		if (event->kind == kind)
			return event;
	}
	return NULL;
}

const char *collector_string(const struct collector *collector, uint64_t key)
{
	const struct ktr_event *event;

	for_each_event(collector, event, KATRA_KIND_STRING) {
		const struct katra_string_payload *string = &event->payload->as_string;

		if (string->key == key && string->length == string->total)
			return (const char *)(string + 1);
	}
	return "";
}

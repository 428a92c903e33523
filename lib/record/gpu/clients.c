// SPDX-License-Identifier: MIT
#include "record/gpu/clients.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "record/gpu/fdinfo.h"
#include "util/clock.h"
#include "util/files.h"

#define CLIENTS_MAX 512

/* A process's descriptors are searched at each look while it is this young, and then this often. */
#define SEARCH_NS (10 * NS_PER_S)

/* Some drivers walk a client's buffers under a lock. That may take one part in this many. */
#define REST_FACTOR 200

/* Rest that was not needed counts for this long, so that a look after a long frame can be made. */
#define REST_SAVED_NS (3 * NS_PER_S)

struct process {
	uint64_t young_until;
	uint64_t searched_ns;
	uint64_t listed_ns;
};

struct client {
	uint32_t pid;
	int fd;
	struct drm_usage usage;
	uint64_t read_ns; /* when its usage was so; 0 if that is not known */
	uint64_t rest_until;
	bool gone;
};

static bool read_usage(struct client *client, struct drm_usage *usage)
{
	uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	char path[48], text[4096];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/fdinfo/%d", client->pid, client->fd);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, sizeof(text) - 1);
	close(fd);
	text[MAX(length, 0)] = '\0';
	client->rest_until = MAX(client->rest_until, excess(monotonic_ns(), REST_SAVED_NS)) +
			     (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * REST_FACTOR;
	return fdinfo_parse(text, usage);
}

static bool is_same(const struct drm_usage *a, const struct drm_usage *b)
{
	return a->client == b->client && a->device == b->device;
}

/* A client that was opened after @since had done nothing by then. @since may be 0. */
static void add_client(struct clients *clients, uint32_t pid, int fd, uint64_t since)
{
	struct client client = { pid, fd };

	for (size_t i = 0; i < clients->all.count; i++)
		if (clients->all.items[i]->pid == pid && clients->all.items[i]->fd == fd)
			return;
	if (clients->all.count == CLIENTS_MAX || !read_usage(&client, &client.usage))
		return;
	for (size_t i = 0; i < clients->all.count; i++)
		if (is_same(&clients->all.items[i]->usage, &client.usage))
			return;
	client.rest_until = 0;
	/* Cycles cannot be turned into time without two readings. */
	if (since && !client.usage.engines[0].total_cycles) {
		client.usage.engine_count = 0;
		client.read_ns = since;
	}
	*vector_add(&clients->all) = xmemdup(&client, 1, sizeof(client));
}

static void search_process(struct clients *clients, uint32_t pid, uint64_t since)
{
	const struct dirent *entry;
	char path[32], target[16];
	DIR *listing;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	listing = opendir(path);
	if (!listing)
		return;
	while ((entry = readdir(listing)))
		if (readlinkat(dirfd(listing), entry->d_name, target, sizeof(target)) >
			    (ssize_t)strlen("/dev/dri/") &&
		    !memcmp(target, "/dev/dri/", strlen("/dev/dri/")))
			add_client(clients, pid, (int)strtol(entry->d_name, NULL, 10), since);
	closedir(listing);
}

/* @listed_before: the last look listed every process, so one that is not known is new. */
static void visit(struct clients *clients, uint32_t pid, uint64_t now, bool listed_before)
{
	struct process *process = map_get_or_add(&clients->processes, pid, sizeof(*process));
	bool born = !process->listed_ns && listed_before;
	bool watched = process->searched_ns && process->searched_ns == clients->looked_ns;

	if (process->listed_ns == now)
		return;
	if (born)
		process->young_until = now + SEARCH_NS;
	process->listed_ns = now;
	if (process->searched_ns && now >= process->young_until &&
	    now < process->searched_ns + SEARCH_NS)
		return;
	search_process(clients, pid, born || watched ? clients->looked_ns : 0);
	process->searched_ns = now;
}

static void visit_all(struct clients *clients, uint64_t now)
{
	bool listed_before = clients->listed_ns && clients->listed_ns == clients->looked_ns;
	DIR *listing = opendir("/proc");
	const struct dirent *entry;
	uint64_t *pids;
	size_t count;

	if (!listing)
		return;
	while ((entry = readdir(listing)))
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			visit(clients, strtoul(entry->d_name, NULL, 10), now, listed_before);
	closedir(listing);
	clients->listed_ns = now;
	pids = map_sorted_keys(&clients->processes);
	for (count = clients->processes.count; count--;)
		if (((struct process *)map_get(&clients->processes, pids[count]))->listed_ns != now)
			free(map_remove(&clients->processes, pids[count]));
	free(pids);
}

/* Any will do for a @device of 0. Reading another GPU's clients could wake it from its sleep. */
static bool is_games(const struct clients *clients, uint32_t game, uint32_t device)
{
	for (size_t i = 0; i < clients->all.count; i++) {
		const struct client *client = clients->all.items[i];

		if (client->pid == game && (!device || client->usage.device == device))
			return true;
	}
	return false;
}

static struct client_use *use_of(const struct client *client, client_uses *uses, size_t first)
{
	struct client_use *use;
	char path[32];

	for (use = uses->items + first; use < uses->items + uses->count; use++)
		if (use->payload.pid == client->pid &&
		    use->payload.device_id == client->usage.device)
			return use;
	use = vector_add(uses);
	*use = (struct client_use){ { .pid = client->pid, .device_id = client->usage.device } };
	snprintf(path, sizeof(path), "/proc/%u/comm", client->pid);
	read_line(path, use->name, sizeof(use->name));
	return use;
}

static uint32_t add_kib(uint32_t kib, uint64_t bytes)
{
	return MIN(kib + bytes / 1024, UINT32_MAX);
}

static void sample(struct client *client, client_uses *uses, size_t first)
{
	struct katra_client_payload *sum;
	uint64_t now, period_ns, busy_ns;
	struct drm_usage usage;

	client->gone = !read_usage(client, &usage) || !is_same(&usage, &client->usage);
	if (client->gone)
		return;
	now = monotonic_ns();
	period_ns = client->read_ns ? now - client->read_ns : 0;
	busy_ns = fdinfo_busy_ns(&client->usage, &usage, period_ns);
	client->usage = usage;
	client->read_ns = now;
	sum = &use_of(client, uses, first)->payload;
	sum->period_ns = MAX(sum->period_ns, period_ns);
	sum->busy_ns = MIN(sum->busy_ns + busy_ns, sum->period_ns);
	sum->video_kib = add_kib(sum->video_kib, usage.video_bytes);
	sum->system_kib = add_kib(sum->system_kib, usage.system_bytes);
}

/* A process's clients are summed, so they are read together or not at all. */
static bool is_resting(const struct clients *clients, uint32_t pid, uint64_t now)
{
	for (size_t i = 0; i < clients->all.count; i++)
		if (clients->all.items[i]->pid == pid && clients->all.items[i]->rest_until > now)
			return true;
	return false;
}

static void drop_gone(struct clients *clients)
{
	size_t kept = 0;

	for (size_t i = 0; i < clients->all.count; i++) {
		struct client *client = clients->all.items[i];

		if (client->gone || !map_get(&clients->processes, client->pid))
			free(client);
		else
			clients->all.items[kept++] = client;
	}
	clients->all.count = kept;
}

void clients_look(struct clients *clients, uint32_t game, bool with_game, client_uses *uses)
{
	uint64_t now = monotonic_ns();
	size_t first = uses->count;
	bool *due;

	/* First, so that a file which it shares with another process counts as the game's. */
	visit(clients, game, now, false);
	if (is_games(clients, game, 0))
		visit_all(clients, now);
	due = xcalloc(clients->all.count, sizeof(*due));
	for (size_t i = 0; i < clients->all.count; i++) {
		const struct client *client = clients->all.items[i];

		due[i] = (with_game || client->pid != game) &&
			 is_games(clients, game, client->usage.device) &&
			 !is_resting(clients, client->pid, now);
	}
	for (size_t i = 0; i < clients->all.count; i++)
		if (due[i])
			sample(clients->all.items[i], uses, first);
	free(due);
	drop_gone(clients);
	clients->looked_ns = now;
}

void clients_free(struct clients *clients)
{
	for (size_t i = 0; i < clients->all.count; i++)
		free(clients->all.items[i]);
	free(clients->all.items);
	map_clear(&clients->processes, free);
}

// SPDX-License-Identifier: MIT
/* Starts a namer for each module, and takes its replies until it ends or its time is up. */
#include "code/symbols/naming.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code/symbols/held.h"
#include "code/symbols/job.h"
#include "code/symbols/tool.h"
#include "util/clock.h"

/* A namer that is stuck in a dead file system is not waited for. */
#define DYING_NS (200 * NS_PER_MS)

struct namer {
	const struct naming *naming;
	struct ktr_symbols *symbols;
	struct map *told; /* the hashes of the notes so far */
	char **environment;
	bool tables_only;
	struct symbol_module *module;
	pid_t pid;
	int replies;
	byte_vector unread;
	enum reply end; /* 0 until it has come */
};

static bool spawn(struct namer *namer, const int fds[JOB_FDS])
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int moved[JOB_FDS];
	sigset_t none;
	int cause;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < JOB_FDS; i++) {
		/* Out of the way of the numbers that they are to get. */
		moved[i] = fds[i] < 0 ? -1 : fcntl(fds[i], F_DUPFD_CLOEXEC, JOB_FDS);
		if (moved[i] >= 0)
			posix_spawn_file_actions_adddup2(&actions, moved[i], i);
		else
			posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
	}
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	cause = posix_spawn(&namer->pid, "/proc/self/exe", &actions, &attributes,
			    (char *[]){ NAMER_PROGRAM, NULL }, namer->environment);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	for (int i = 0; i < JOB_FDS; i++)
		if (moved[i] >= 0)
			close(moved[i]);
	return !cause;
}

static int job_file(const struct namer *namer, struct held held)
{
	const struct naming *naming = namer->naming;
	struct job job = {
		.settings = { naming->memory, held.file >= 0, held.folder >= 0, namer->tables_only,
			      naming->debuginfod, naming->expects_files, naming->in_background },
		.module = namer->module->module,
		.offsets = { map_sorted_keys(&namer->module->symbols),
			     namer->module->symbols.count },
	};
	byte_vector packed = { 0 };
	int fd;

	if (naming->catalogue)
		job.catalogue = *naming->catalogue;
	job_pack(&job, &packed);
	fd = file_in_memory(packed.items, packed.count);
	free(packed.items);
	free(job.offsets.items);
	return fd;
}

static bool start(struct namer *namer)
{
	struct held held = held_find(namer->naming->held, &namer->module->module);
	int job = job_file(namer, held), ends[2];
	bool started = false;

	if (job < 0)
		return false;
	if (!pipe2(ends, O_CLOEXEC)) {
		started = spawn(namer, (int[]){ job, ends[1], -1, held.file, held.folder });
		close(ends[1]);
		namer->replies = ends[0];
		if (!started)
			close(ends[0]);
	}
	close(job);
	return started;
}

static void tell_once(const struct namer *namer, const char *text)
{
	if (namer->naming->tell &&
	    !map_put(namer->told, katra_hash(text, strlen(text)), namer->told))
		namer->naming->tell(text);
}

static void take_reply(struct namer *namer, struct byte_range reply)
{
	enum reply type = *reply.at++;
	const char *text = type == REPLY_NOTE ? range_text(&reply) : NULL;

	if (type == REPLY_NAME)
		take_name(namer->symbols, namer->module, reply);
	if (text)
		tell_once(namer, text);
	if (type >= REPLY_FINISHED)
		namer->end = type;
}

/* Returns false if they make no sense. */
static bool take_replies(struct namer *namer)
{
	struct byte_range in = { namer->unread.items, namer->unread.items + namer->unread.count };
	uint32_t size;

	for (struct byte_range rest = in; range_take(&rest, &size, sizeof(size)); rest = in) {
		if (!size || size > REPLY_MAX)
			return false;
		if (size > rest.end - rest.at)
			break;
		take_reply(namer, (struct byte_range){ rest.at, rest.at + size });
		in.at = rest.at + size;
	}
	namer->unread.count = in.end - in.at;
	memmove(namer->unread.items, in.at, namer->unread.count);
	return true;
}

/* Returns whether the namer was gone by @deadline_ns. */
static bool listen_until(struct namer *namer, uint64_t deadline_ns)
{
	byte_vector *unread = &namer->unread;

	for (uint64_t left; (left = excess(deadline_ns, monotonic_ns()));) {
		struct pollfd ready = { namer->replies, POLLIN };
		ssize_t length;

		if (poll(&ready, 1, (int)(left / NS_PER_MS) + 1) <= 0)
			continue;
		vector_reserve(unread, unread->count + REPLY_MAX);
		length = read(namer->replies, unread->items + unread->count, REPLY_MAX);
		if (length <= 0)
			return !length;
		unread->count += length;
		if (!take_replies(namer))
			break;
	}
	return false;
}

static void name_module(struct namer *namer, uint64_t deadline_ns)
{
	const char *trouble = "could not be started";
	char *text;

	if (start(namer)) {
		bool in_time = listen_until(namer, deadline_ns);

		kill(-namer->pid, SIGKILL);
		if (in_time || listen_until(namer, monotonic_ns() + DYING_NS))
			waitpid(namer->pid, NULL, 0);
		close(namer->replies);
		free(namer->unread.items);
		trouble =
			in_time ? "failed: its symbols are too large or damaged" : "took too long";
	}
	if (namer->end)
		return;
	text = xasprintf("some names are missing, since reading %s %s", namer->module->module.name,
			 trouble);
	tell_once(namer, text);
	free(text);
}

/* Steam's overlay, for one, would be loaded into every namer. */
static char **environment_without_preload(void)
{
	VECTOR(char *) kept = { 0 };

	for (char **at = environ; *at; at++)
		if (strncmp(*at, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0)
			*vector_add(&kept) = *at;
	*vector_add(&kept) = NULL;
	return kept.items;
}

static int by_addresses(const void *left, const void *right)
{
	const struct symbol_module *const *a = left, *const *b = right;

	return ORDER((*b)->symbols.count, (*a)->symbols.count) ?: ORDER((*a)->key, (*b)->key);
}

typedef VECTOR(struct symbol_module *) module_vector;

/*
 * Nobody will change these, so their functions are enough. Unpacking libc's debug data would use up
 * the time that the game's own lines need.
 */
static bool is_foreign(const struct ktr_module *module)
{
	static const char *const folders[] = { "/usr/lib", "/lib/", "/lib32/", "/lib64/",
					       "/run/host/" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (!strncmp(module->path, folders[i], strlen(folders[i])))
			return true;
	return !strncmp(module->name, "libkatra", strlen("libkatra"));
}

static bool wants_lines(const struct namer *namer)
{
	return namer->naming->all_lines || !is_foreign(&namer->module->module);
}

/* Leaves in @modules those that have more to give. Each may take half of the time that is left. */
static bool name_modules(struct namer model, module_vector *modules, uint64_t end_ns)
{
	size_t count = modules->count;
	bool finished = true;

	modules->count = 0;
	for (size_t i = 0; i < count; i++) {
		uint64_t now = monotonic_ns();
		struct namer namer = model;

		if (now >= end_ns)
			return false;
		namer.module = modules->items[i];
		name_module(&namer, i + 1 < count ? now + (end_ns - now) / 2 : end_ns);
		if (namer.end == REPLY_MORE && wants_lines(&namer))
			modules->items[modules->count++] = namer.module;
		else
			finished &= namer.end == REPLY_FINISHED || namer.end == REPLY_MORE;
	}
	return finished;
}

bool name_addresses(struct ktr_symbols *symbols, const struct naming *naming)
{
	struct map told = { 0 };
	struct namer model = { naming, symbols, &told, environment_without_preload(),
			       .tables_only = true };
	uint64_t end_ns = monotonic_ns() + naming->time_ns;
	module_vector modules = { 0 };
	bool finished;

	/* Without an id, no file can be known to be the right one. */
	for (size_t i = 0; i < symbols->modules.count; i++)
		if (symbols->modules.items[i]->symbols.count &&
		    *symbols->modules.items[i]->module.id)
			*vector_add(&modules) = symbols->modules.items[i];
	/* If time runs out, what is left is lines rather than functions, and the less busy code. */
	vector_sort(&modules, by_addresses);
	finished = name_modules(model, &modules, end_ns);
	model.tables_only = false;
	finished &= naming->tables_only ? !modules.count : name_modules(model, &modules, end_ns);
	free(modules.items);
	free(model.environment);
	map_clear(&told, NULL);
	return finished && !symbols->overflowed;
}

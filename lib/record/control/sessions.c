// SPDX-License-Identifier: MIT
#include "record/control/sessions.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/launch/sudo.h"
#include "record/control/netlink.h"
#include "util/text.h"

#define MEASURE_US 200000

static int ask_module(session_list *list, struct error *error)
{
	int cause = netlink_list(list);

	return cause ? fail(error, "cannot ask the module for its sessions: %s", strerror(cause)) :
		       0;
}

static struct live_session *on_netlink(const session_list *list, uint32_t id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].on_netlink && list->items[i].vitals.id == id)
			return &list->items[i];
	return NULL;
}

/* Netlink shows neither a session without the module, nor to its user one that sudo started. */
static void add_unlisted(session_list *list, struct live_session *session)
{
	const struct posting *posting = &session->posting;

	session->vitals = posting->vitals;
	if (posting->command.pid)
		session->targets[session->nr_targets++] = posting->command;
	if (posting->presenter.pid && posting->presenter.pid != posting->command.pid)
		session->targets[session->nr_targets++] = posting->presenter;
	*vector_add(list) = *session;
}

/* Anyone can make a file in these folders, so its owner and its lock's holder are checked. */
static bool add_board(session_list *list, int fd)
{
	struct live_session found = { .board = fd }, *listed;
	int holder = board_holder(fd);
	struct stat status;

	if (holder < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
	    (geteuid() && status.st_uid != geteuid()) || !board_read(fd, &found.posting) ||
	    found.posting.ended)
		return false;
	found.uid = status.st_uid;
	found.recorder = holder;
	listed = found.posting.vitals.kernel ? on_netlink(list, found.posting.vitals.id) : NULL;
	if (!listed || listed->board >= 0 || listed->recorder != found.recorder ||
	    (!holder && listed->uid != found.uid)) {
		add_unlisted(list, &found);
		return true;
	}
	listed->board = fd;
	listed->uid = found.uid;
	listed->posting = found.posting;
	listed->vitals.lost = MAX(listed->vitals.lost, found.posting.vitals.lost);
	listed->vitals.fill = MAX(listed->vitals.fill, found.posting.vitals.fill);
	listed->vitals.bytes_per_s = found.posting.vitals.bytes_per_s;
	return true;
}

static int oldest_first(const void *left, const void *right)
{
	const struct live_session *a = left, *b = right;

	return ORDER(b->vitals.age_ns, a->vitals.age_ns);
}

static void add_boards_in(session_list *list, const char *folder)
{
	char *pattern = xasprintf("%s" BOARD_STEM "??????", folder);
	glob_t boards = { 0 };

	glob(pattern, 0, NULL, &boards);
	for (size_t i = 0; i < boards.gl_pathc; i++) {
		int fd = open(boards.gl_pathv[i], O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

		if (fd >= 0 && !add_board(list, fd))
			close(fd);
	}
	globfree(&boards);
	free(pattern);
}

int sessions_find(session_list *list, struct error *error)
{
	const struct shared_folders folders = shared_folders();

	*list = (session_list){ 0 };
	if (ask_module(list, error))
		return -1;
	for (size_t i = 0; i < folders.count; i++)
		add_boards_in(list, folders.paths[i]);
	vector_sort(list, oldest_first);
	return 0;
}

void sessions_free(session_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].board >= 0)
			close(list->items[i].board);
	free(list->items);
}

int sessions_measure(session_list *list, struct error *error)
{
	session_list later = { 0 };
	bool needed = false;
	int result;

	for (size_t i = 0; i < list->count; i++)
		needed |= list->items[i].board < 0;
	if (!needed)
		return 0;
	usleep(MEASURE_US);
	result = ask_module(&later, error);
	for (size_t i = 0; i < later.count; i++) {
		const struct live_session *after = &later.items[i];
		struct live_session *before = on_netlink(list, after->vitals.id);

		if (before && before->board < 0)
			before->vitals.bytes_per_s =
				(double)(after->written - before->written) * NS_PER_S /
				(double)(after->vitals.age_ns - before->vitals.age_ns);
	}
	sessions_free(&later);
	return result;
}

const struct program *session_program(const struct live_session *session)
{
	if (session->posting.presenter.pid)
		return &session->posting.presenter;
	if (session->posting.command.pid)
		return &session->posting.command;
	return session->nr_targets ? &session->targets[0] : NULL;
}

/* The kernel keeps only the start of a long name. */
static bool is_called(const struct program *program, const char *name)
{
	return program->pid && !strncmp(program->name, name, KATRA_COMM_SIZE - 1);
}

static bool is_meant(const struct live_session *session, const char *name)
{
	uint64_t id;
	uid_t user;

	if (!name)
		return session->uid == geteuid() || (sudo_user(&user) && session->uid == user);
	if (parse_u64(name, &id))
		return session->vitals.id == id;
	for (size_t i = 0; i < session->nr_targets; i++)
		if (is_called(&session->targets[i], name))
			return true;
	return is_called(&session->posting.presenter, name);
}

struct live_session *sessions_choose(const session_list *list, const char *name,
				     struct error *error)
{
	struct live_session *chosen = NULL;
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (is_meant(&list->items[i], name)) {
			chosen = &list->items[i];
			count++;
		}
	}
	if (count == 1)
		return chosen;
	if (count && name)
		error_format(error, "'%s' fits %zu sessions; give one's id, from `katra status`",
			     name, count);
	else if (count)
		error_format(error,
			     "you have %zu sessions; give one's id or program, from `katra status`",
			     count);
	else if (name)
		error_format(error, "you have no session '%s'; `katra status` lists them", name);
	else if (list->count)
		error_format(error, "you have no session of your own; give another user's id, "
				    "from `katra status`");
	else
		error_format(error, "you have no session; start one with `katra record`");
	return NULL;
}

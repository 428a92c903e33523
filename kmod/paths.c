// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a path means climbing every mount above the file, and a user can stack a hundred thousand
 * of them. Even taking hold of the task's root waits for a lock that a user can keep busy. So a
 * probe only picks a key, from the file's identity, and a worker sends the text.
 */
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/random.h>
#include <linux/sched/task.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "event.h"
#include "paths.h"

#define KNOWN_BITS	8
#define MAX_WAITING	64

struct request {
	u64 key;
	struct path file;
	struct task_struct *task;	/* for its root */
};

struct katra_paths {
	struct katra_session *session;
	siphash_key_t secret;
	struct work_struct work;
	char text[KATRA_STRING_MAX];	/* the work's, as is the next */
	char root[KATRA_STRING_MAX];

	u64 known[BIT(KNOWN_BITS)];	/* sent, or waiting; without the lock */
	atomic_t reserved;		/* places in `waiting` */

	raw_spinlock_t lock;
	unsigned int count;
	struct request waiting[MAX_WAITING];
};

static u64 *known_slot(struct katra_paths *paths, u64 key)
{
	return &paths->known[hash_64(key, KNOWN_BITS)];
}

u64 katra_path_key(struct katra_paths *paths, const struct path *file)
{
	const struct inode *inode = d_inode(file->dentry);
	/* Inode numbers are reused, so the name counts too. Its hash is salted with an address. */
	struct request request = {
		.key = siphash_4u64(inode->i_sb->s_dev, inode->i_ino, inode->i_generation,
				    READ_ONCE(file->dentry->d_name.hash), &paths->secret),
		.file = *file,
	};

	if (!current->fs || READ_ONCE(*known_slot(paths, request.key)) == request.key)
		return request.key;

	/* Neither reference can be given back here, so the room comes first. */
	if (!atomic_add_unless(&paths->reserved, 1, MAX_WAITING))
		return request.key;
	path_get(file);
	request.task = get_task_struct(current);
	raw_spin_lock(&paths->lock);
	WRITE_ONCE(*known_slot(paths, request.key), request.key);
	paths->waiting[paths->count++] = request;
	raw_spin_unlock(&paths->lock);
	queue_work(katra_workqueue, &paths->work);
	return request.key;
}

/* NULL if the task has exited, or the path is too long. */
static const char *root_of(struct katra_paths *paths, struct task_struct *task)
{
	struct path root = {};
	const char *text;

	task_lock(task);
	if (task->fs)
		get_fs_root(task->fs, &root);
	task_unlock(task);
	if (!root.dentry)
		return NULL;
	text = d_path(&root, paths->root, sizeof(paths->root));
	path_put(&root);
	return IS_ERR(text) ? NULL : text;
}

/* The worker's own root may lie above the task's. NULL if the path is too long. */
static const char *path_within_root(struct katra_paths *paths, const struct request *request)
{
	const char *root = root_of(paths, request->task);
	const char *text = d_path(&request->file, paths->text, sizeof(paths->text));
	size_t length;

	if (IS_ERR(text))
		return NULL;
	length = root ? str_has_prefix(text, root) : 0;
	return length > 1 && text[length] == '/' ? text + length : text;
}

struct answer {
	struct katra_paths *paths;
	const char *text;
	u64 key;
};

static void write_path(void *data)
{
	const struct answer *answer = data;

	if (!katra_write_string(answer->paths->session, answer->text, answer->key))
		WRITE_ONCE(*known_slot(answer->paths, answer->key), 0);
}

static void send_path(struct katra_paths *paths, const struct request *request)
{
	struct answer answer = { paths, path_within_root(paths, request), request->key };

	if (answer.text)
		katra_call_with_lane(paths->session, write_path, &answer);
}

static bool take_request(struct katra_paths *paths, struct request *request)
{
	bool found;

	raw_spin_lock_irq(&paths->lock);
	found = paths->count;
	if (found)
		*request = paths->waiting[--paths->count];
	raw_spin_unlock_irq(&paths->lock);
	return found;
}

static void send_paths(struct work_struct *work)
{
	struct katra_paths *paths = container_of(work, struct katra_paths, work);
	struct request request;

	while (take_request(paths, &request)) {
		atomic_dec(&paths->reserved);
		send_path(paths, &request);
		path_put(&request.file);
		put_task_struct(request.task);
		cond_resched();
	}
}

struct katra_paths *katra_paths_new(struct katra_session *session)
{
	struct katra_paths *paths = kvzalloc(sizeof(*paths), GFP_KERNEL_ACCOUNT);

	if (!paths)
		return NULL;
	paths->session = session;
	get_random_bytes(&paths->secret, sizeof(paths->secret));
	INIT_WORK(&paths->work, send_paths);
	raw_spin_lock_init(&paths->lock);
	return paths;
}

void katra_paths_free(struct katra_paths *paths)
{
	if (!paths)
		return;
	flush_work(&paths->work);
	kvfree(paths);
}

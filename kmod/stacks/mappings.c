// SPDX-License-Identifier: GPL-2.0
/*
 * Lists of where each process has code. No tracepoint tells of a new mapping, so taking a stack
 * looks for signs of change, and has a worker make a new list. A list holds on to its files until
 * the recorder has had the chance to open them. So it does not matter by then whether the process
 * has exited, the file was deleted, or its path means something else outside a container.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kdev_t.h>
#include <linux/nospec.h>
#include <linux/path.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "stacks.h"

/* What a recorder that does not read its lists can make the kernel hold: 4 MiB. */
#define MAX_LISTS	256
#define MAX_HELD	(8 * KATRA_MAPPINGS_MAX)

/* For mappings that are made before the worker runs. */
#define SPARE_ROOM	64

/*
 * A compiler at run time may change the mappings without end. Each one that a list must look at
 * uses this much of the process's allowance, which is about a thousand times what the look takes.
 */
#define MAPPING_COST_NS	(50 * NSEC_PER_USEC)
#define LIST_COST	200		/* in mappings */
#define SAVED_NS	(20ULL * NSEC_PER_SEC)

/* Writable code leaves no sign but the number of mappings, which changes for other reasons too. */
#define RECOUNT_NS	NSEC_PER_SEC

/* Of a millisecond or more each. A process can hold its lock for as long as it likes. */
#define LOCK_TRIES	50

struct held_mapping {
	struct katra_mapping mapping;
	struct path path;		/* not the file, which would keep its locks */
};

struct mapping_list {
	struct mm_struct *mm;		/* until the list is made */
	struct held_mapping *held;	/* NULL if it could not be made */
	u32 pid;
	u32 room;
	u32 count;
	bool owned;			/* the process is one that the owner could debug */
};

struct katra_mapper {
	struct work_struct work;

	/* Serial numbers: lists up to these have been asked for, made, and taken. */
	u64 asked;			/* under `lock` */
	u64 made;			/* the work's, with release */
	u64 taken;			/* under `reading`, and `lock` too to write */
	struct mapping_list lists[MAX_LISTS];

	raw_spinlock_t lock;		/* also guards each process's struct katra_listed */
	u32 held;
	u32 failures;
	bool stopping;			/* someone waits for the work */

	struct mutex reading;		/* for the next, and for `taken` */
	struct mapping_list open;	/* the one that the recorder took last */
};

/* Records carry 32 bits of a serial number, and 0 stands for none. */
static u32 short_serial(u64 serial)
{
	return (u32)serial ?: U32_MAX;
}

static bool has_changed(const struct katra_listed *listed, const struct mm_struct *mm, u64 now)
{
	return !listed->serial || READ_ONCE(listed->new_code) ||
	       listed->exec_vm != READ_ONCE(mm->exec_vm) ||
	       (listed->map_count != READ_ONCE(mm->map_count) && now - listed->time > RECOUNT_NS);
}

static bool ask(struct katra_mapper *mapper, struct katra_task *leader, bool owned, u64 now)
{
	struct katra_listed *listed = &leader->listed;
	struct mm_struct *mm = current->mm;
	u32 count = READ_ONCE(mm->map_count);
	u32 room = min_t(u32, count + SPARE_ROOM, KATRA_MAPPINGS_MAX);
	u64 cost_ns = min_t(u64, (u64)(count + LIST_COST) * MAPPING_COST_NS, SAVED_NS);

	if (mapper->asked - mapper->taken >= MAX_LISTS || mapper->held + room > MAX_HELD ||
	    !katra_afford(&listed->paid_until, now, cost_ns, SAVED_NS))
		return false;
	mmget(mm);
	mapper->held += room;
	mapper->lists[++mapper->asked % MAX_LISTS] = (struct mapping_list) {
		.mm = mm,
		.pid = leader->pid,
		.room = room,
		.owned = owned,
	};
	WRITE_ONCE(listed->new_code, false);
	listed->serial = short_serial(mapper->asked);
	listed->failures = mapper->failures;
	listed->exec_vm = READ_ONCE(mm->exec_vm);
	listed->map_count = count;
	listed->time = now;
	return true;
}

/**
 * katra_mapper_serial() - the list that describes the current process
 * @mapper: the session's
 * @leader: the entry of the process's first thread
 * @owned: whether the session's owner may get at all of the process's files
 *
 * Needs interrupts off, and none of the scheduler's locks held.
 *
 * Return: its serial number, or 0 if there is none and no room for one.
 */
u32 katra_mapper_serial(struct katra_mapper *mapper, struct katra_task *leader, bool owned)
{
	struct katra_listed *listed = &leader->listed;
	u64 now = ktime_get_mono_fast_ns();
	bool asked;
	u32 serial;

	raw_spin_lock(&mapper->lock);
	if (listed->exec_id != current->self_exec_id) {
		listed->exec_id = current->self_exec_id;
		listed->serial = 0;
	}
	asked = (has_changed(listed, current->mm, now) || listed->failures != mapper->failures) &&
		ask(mapper, leader, owned, now);
	serial = listed->serial;
	raw_spin_unlock(&mapper->lock);

	if (asked)
		queue_work(katra_workqueue, &mapper->work);
	return serial;
}

static bool describe(struct held_mapping *held, struct vm_area_struct *vma, bool owned)
{
	const struct path *path = vma->vm_file ? file_user_path(vma->vm_file) : NULL;
	bool executable = vma->vm_flags & VM_EXEC;
	struct katra_mapping *mapping = &held->mapping;
	struct inode *inode = path ? d_inode(path->dentry) : NULL;

	if (inode && !S_ISREG(inode->i_mode))
		inode = NULL;
	if (!executable && (!inode || vma->vm_pgoff || vma->vm_flags & VM_MAYSHARE))
		return false;

	mapping->start = vma->vm_start;
	mapping->size = vma->vm_end - vma->vm_start;
	mapping->flags = executable ? KATRA_MAPPING_EXECUTABLE : 0;
	if (!path && vma->vm_start == (unsigned long)vma->vm_mm->context.vdso)
		mapping->flags |= KATRA_MAPPING_VDSO;
	if (!inode)
		return true;
	mapping->flags |= KATRA_MAPPING_FILE;
	mapping->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	mapping->device = new_encode_dev(inode->i_sb->s_dev);
	mapping->inode = inode->i_ino;
	mapping->version = katra_inode_mtime_ns(inode) + i_size_read(inode) + inode->i_generation;
	/* A handle can be reopened for writing, and nothing but the lack of one guards a memfd. */
	if (!owned && inode->i_mode & 0022)
		return true;
	held->path = *path;
	path_get(&held->path);
	return true;
}

static bool lock_mappings(const struct katra_mapper *mapper, struct mm_struct *mm)
{
	int tries;

	for (tries = 0; tries < LOCK_TRIES; tries++) {
		if (mmap_read_trylock(mm))
			return true;
		if (tries && READ_ONCE(mapper->stopping))
			break;
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	}
	return false;
}

static bool make_list(const struct katra_mapper *mapper, struct mapping_list *list)
{
	VMA_ITERATOR(iterator, list->mm, 0);
	struct vm_area_struct *vma;

	list->held = kvcalloc(list->room, sizeof(*list->held), GFP_KERNEL | __GFP_NOWARN);
	if (!list->held || !lock_mappings(mapper, list->mm)) {
		kvfree(list->held);
		list->held = NULL;
		return false;
	}
	for_each_vma(iterator, vma) {
		list->count += describe(&list->held[list->count], vma, list->owned);
		if (list->count == list->room)
			break;
	}
	mmap_read_unlock(list->mm);
	return true;
}

static void make_lists(struct work_struct *work)
{
	struct katra_mapper *mapper = container_of(work, struct katra_mapper, work);
	u64 serial = mapper->made, asked;

	raw_spin_lock_irq(&mapper->lock);
	asked = mapper->asked;
	raw_spin_unlock_irq(&mapper->lock);

	while (serial++ < asked) {
		struct mapping_list *list = &mapper->lists[serial % MAX_LISTS];

		/* The process's entry may be gone by now, so every process has to ask again. */
		if (!make_list(mapper, list)) {
			raw_spin_lock_irq(&mapper->lock);
			mapper->failures++;
			raw_spin_unlock_irq(&mapper->lock);
		}
		mmput(list->mm);
		/* Pairs with the acquire in take_list(). */
		smp_store_release(&mapper->made, serial);
		cond_resched();
	}
}

static void free_list(struct mapping_list *list)
{
	u32 i;

	for (i = 0; i < list->count; i++)
		path_put(&list->held[i].path);
	kvfree(list->held);
	memset(list, 0, sizeof(*list));
}

static bool take_list(struct katra_mapper *mapper)
{
	free_list(&mapper->open);
	/* Pairs with the release in make_lists(). */
	if (mapper->taken == smp_load_acquire(&mapper->made))
		return false;
	mapper->open = mapper->lists[(mapper->taken + 1) % MAX_LISTS];

	raw_spin_lock_irq(&mapper->lock);
	mapper->taken++;
	mapper->held -= mapper->open.room;
	raw_spin_unlock_irq(&mapper->lock);
	return true;
}

static int copy_list(struct katra_mapper *mapper, struct katra_mappings *args)
{
	struct katra_mapping __user *to = u64_to_user_ptr(args->mappings);
	const struct mapping_list *list = &mapper->open;
	u32 i;

	args->serial = short_serial(mapper->taken);
	args->pid = list->held ? list->pid : 0;
	args->count = min(args->count, list->count);
	for (i = 0; i < args->count; i++) {
		if (copy_to_user(&to[i], &list->held[i].mapping, sizeof(*to)))
			return -EFAULT;
	}
	return 0;
}

int katra_mapper_next(struct katra_mapper *mapper, struct katra_mappings *args)
{
	int ret;

	if (mutex_lock_killable(&mapper->reading))
		return -EINTR;
	ret = take_list(mapper) ? copy_list(mapper, args) : -EAGAIN;
	mutex_unlock(&mapper->reading);
	return ret;
}

/* With O_PATH: whether the caller may read the file is decided when it opens that in turn. */
static int open_path(const struct path *path)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = dentry_open(path, O_PATH, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

int katra_mapper_open(struct katra_mapper *mapper, u32 index)
{
	struct mapping_list *list = &mapper->open;
	int ret = -ENOENT;

	if (mutex_lock_killable(&mapper->reading))
		return -EINTR;
	if (index == KATRA_MAPPING_RELEASE) {
		free_list(list);
		ret = 0;
	} else if (index < list->count) {
		const struct path *path = &list->held[array_index_nospec(index, list->count)].path;

		if (path->dentry)
			ret = open_path(path);
	}
	mutex_unlock(&mapper->reading);
	return ret;
}

struct katra_mapper *katra_mapper_new(void)
{
	struct katra_mapper *mapper = kvzalloc(sizeof(*mapper), GFP_KERNEL_ACCOUNT);

	if (!mapper)
		return NULL;
	INIT_WORK(&mapper->work, make_lists);
	raw_spin_lock_init(&mapper->lock);
	mutex_init(&mapper->reading);
	return mapper;
}

/* Once no more stacks are taken: makes the lists that were asked for. */
void katra_mapper_flush(struct katra_mapper *mapper)
{
	WRITE_ONCE(mapper->stopping, true);
	flush_work(&mapper->work);
}

void katra_mapper_free(struct katra_mapper *mapper)
{
	katra_mapper_flush(mapper);
	while (take_list(mapper))
		cond_resched();
	mutex_destroy(&mapper->reading);
	kvfree(mapper);
}

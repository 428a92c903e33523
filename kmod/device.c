// SPDX-License-Identifier: GPL-2.0
/* /dev/katra: one function for each ioctl. docs/reference/abi.md is their reference. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "client.h"
#include "event.h"
#include "stacks/stacks.h"

union argument {
	u32 size;
	struct katra_hello hello;
	struct katra_create create;
	struct katra_target target;
	struct katra_start start;
	struct katra_stats stats;
	struct katra_clock_pair clock;
	struct katra_attach attach;
	struct katra_thread_id thread_id;
	struct katra_append append;
	struct katra_stack_ring stack_ring;
	struct katra_mappings mappings;
	struct katra_open_mapping open_mapping;
};

static int ioctl_hello(struct katra_client *client, union argument *arg)
{
	struct katra_hello *hello = &arg->hello;

	if (hello->pad)
		return -EINVAL;
	if (!hello->version)
		return -EPROTONOSUPPORT;
	hello->version = min_t(u32, hello->version, KATRA_ABI_VERSION);
	hello->features = 0;
	hello->groups = KATRA_GROUPS_ALL;
	strscpy_pad(hello->release, KATRA_RELEASE, sizeof(hello->release));
	WRITE_ONCE(client->greeted, true);
	return 0;
}

static int ioctl_create(struct katra_client *client, union argument *arg)
{
	struct katra_session *session;

	if (READ_ONCE(client->owned))
		return -EBUSY;
	session = katra_session_create(&arg->create);
	if (IS_ERR(session))
		return PTR_ERR(session);
	if (!cmpxchg_release(&client->owned, NULL, session))
		return 0;
	katra_session_close(session);
	return -EBUSY;
}

static int ioctl_target(struct katra_client *client, union argument *arg)
{
	return arg->target.pid > 0 ? katra_session_target(client->owned, arg->target.pid) : -EINVAL;
}

static int ioctl_start(struct katra_client *client, union argument *arg)
{
	memset_after(&arg->start, 0, size);
	return katra_session_start(client->owned, &arg->start);
}

static int ioctl_stop(struct katra_client *client, union argument *arg)
{
	katra_session_stop(client->owned);
	return 0;
}

static u32 requests(const struct katra_stats *stats)
{
	return stats->snapshot_requests + stats->stop_requests;
}

static int ioctl_stats(struct katra_client *client, union argument *arg)
{
	katra_session_stats(client->owned, &arg->stats);
	WRITE_ONCE(client->owned->requests_seen, requests(&arg->stats));
	return 0;
}

static int ioctl_clock(struct katra_client *client, union argument *arg)
{
	struct katra_session *session = client->owned;
	struct timespec64 offset = {};
	u64 narrowest = U64_MAX, cycles = 0, now = 0;
	int i;

	if (arg->clock.pad)
		return -EINVAL;
	/* Interrupts off would not do: a hypervisor can stop this CPU inside any one bracket. */
	preempt_disable();
	for (i = 0; i < 3; i++) {
		u64 before = get_cycles(), ns = ktime_get_ns();
		u64 width = get_cycles() - before;

		if (width <= narrowest) {
			narrowest = width;
			cycles = before + width / 2;
			now = ns;
		}
	}
	preempt_enable();

	timens_add_monotonic(&offset);
	arg->clock.time = session->counter ? cycles : now;
	arg->clock.monotonic_ns = now + timespec64_to_ns(&offset);
	return 0;
}

static int ioctl_stack_ring(struct katra_client *client, union argument *arg)
{
	int ret;

	mutex_lock(&client->owned->setup);
	ret = katra_stacks_create(client->owned, &arg->stack_ring);
	mutex_unlock(&client->owned->setup);
	return ret;
}

static int ioctl_mappings(struct katra_client *client, union argument *arg)
{
	struct katra_stacks *stacks = katra_session_stacks(client->owned);

	return stacks ? katra_mapper_next(stacks->mapper, &arg->mappings) : -ENODATA;
}

static int ioctl_open_mapping(struct katra_client *client, union argument *arg)
{
	struct katra_stacks *stacks = katra_session_stacks(client->owned);

	return stacks ? katra_mapper_open(stacks->mapper, arg->open_mapping.index) : -ENODATA;
}

static int ioctl_arm(struct katra_client *client, union argument *arg)
{
	return katra_session_arm(client->owned);
}

/* Not under katra_lock: a game must not wait here for whoever holds that. */
static int ioctl_wake(struct katra_client *client, union argument *arg)
{
	int ret = -ENOTCONN;

	spin_lock(&client->lock);
	if (client->attached) {
		katra_bell_ring(&client->attached->bell);
		ret = 0;
	}
	spin_unlock(&client->lock);
	return ret;
}

static int ioctl_attach(struct katra_client *client, union argument *arg)
{
	return katra_client_attach(client, &arg->attach);
}

/* These run under katra_lock, which keeps the attached session live. */

static int ioctl_thread_id(struct katra_client *client, union argument *arg)
{
	struct katra_session *session = client->attached;
	unsigned long flags;

	if (arg->thread_id.pad)
		return -EINVAL;
	arg->thread_id.tid = task_pid_nr_ns(current, session->pid_ns);
	arg->thread_id.pid = task_tgid_nr_ns(current, session->pid_ns);

	/* So that the trace knows the thread before its first event. */
	local_irq_save(flags);
	if (session->recording)
		katra_recorded(session, current);
	local_irq_restore(flags);
	return 0;
}

static int ioctl_pause(struct katra_client *client, union argument *arg)
{
	katra_session_pause(client->attached, true);
	return 0;
}

static int ioctl_resume(struct katra_client *client, union argument *arg)
{
	katra_session_pause(client->attached, false);
	return 0;
}

static int ioctl_snapshot(struct katra_client *client, union argument *arg)
{
	katra_session_request_snapshot(client->attached);
	return 0;
}

static int ioctl_append(struct katra_client *client, union argument *arg)
{
	union {
		struct katra_record header;
		u8 bytes[KATRA_RECORD_MAX];
	} record;
	u32 length = arg->append.length;

	if (length < sizeof(record.header) || length > sizeof(record))
		return -EINVAL;
	if (copy_from_user(&record, u64_to_user_ptr(arg->append.record), length))
		return -EFAULT;
	if (KATRA_WORD_SIZE(record.header.word) != length ||
	    KATRA_WORD_KIND(record.header.word) == KATRA_KIND_PAD)
		return -EINVAL;
	return katra_client_append(client, &record.header, length);
}

enum caller {
	ANYONE,
	GREETED,
	OWNER,
	ATTACHED,
};

struct ioctl {
	int (*run)(struct katra_client *client, union argument *arg);
	enum caller caller;
	u16 size;	/* of the argument in version 1, which is the least accepted; 0 for none */
	bool replies;
};

#define INDEX(request) ((request) - KATRA_IOC_HELLO)

static const struct ioctl ioctls[] = {
	[INDEX(KATRA_IOC_HELLO)] = { ioctl_hello, ANYONE, sizeof(struct katra_hello), true },
	[INDEX(KATRA_IOC_CREATE)] = { ioctl_create, GREETED, sizeof(struct katra_create), true },
	[INDEX(KATRA_IOC_TARGET)] = { ioctl_target, OWNER, sizeof(struct katra_target) },
	[INDEX(KATRA_IOC_START)] = { ioctl_start, OWNER, sizeof(struct katra_start), true },
	[INDEX(KATRA_IOC_STOP)] = { ioctl_stop, OWNER },
	[INDEX(KATRA_IOC_STATS)] = { ioctl_stats, OWNER, sizeof(struct katra_stats), true },
	[INDEX(KATRA_IOC_CLOCK)] = { ioctl_clock, OWNER, sizeof(struct katra_clock_pair), true },
	[INDEX(KATRA_IOC_ATTACH)] = { ioctl_attach, GREETED, sizeof(struct katra_attach), true },
	[INDEX(KATRA_IOC_THREAD_ID)] = { ioctl_thread_id, ATTACHED, sizeof(struct katra_thread_id),
					 true },
	[INDEX(KATRA_IOC_APPEND)] = { ioctl_append, GREETED, sizeof(struct katra_append) },
	[INDEX(KATRA_IOC_PAUSE)] = { ioctl_pause, ATTACHED },
	[INDEX(KATRA_IOC_RESUME)] = { ioctl_resume, ATTACHED },
	[INDEX(KATRA_IOC_SNAPSHOT)] = { ioctl_snapshot, ATTACHED },
	[INDEX(KATRA_IOC_STACK_RING)] = { ioctl_stack_ring, OWNER, sizeof(struct katra_stack_ring),
					  true },
	[INDEX(KATRA_IOC_MAPPINGS)] = { ioctl_mappings, OWNER, sizeof(struct katra_mappings),
					true },
	[INDEX(KATRA_IOC_OPEN_MAPPING)] = { ioctl_open_mapping, OWNER,
					    sizeof(struct katra_open_mapping) },
	[INDEX(KATRA_IOC_ARM)] = { ioctl_arm, OWNER },
	[INDEX(KATRA_IOC_WAKE)] = { ioctl_wake, GREETED },
};

static int copy_argument(union argument *arg, u32 known, const void __user *user)
{
	u32 size;

	if (get_user(size, (const u32 __user *)user))
		return -EFAULT;
	if (size < known || known > sizeof(*arg))
		return -EINVAL;
	return size > PAGE_SIZE ? -E2BIG : copy_struct_from_user(arg, known, user, size);
}

static int run_checked(const struct ioctl *ioctl, struct katra_client *client, union argument *arg)
{
	int ret;

	if (ioctl->caller != ANYONE && !READ_ONCE(client->greeted))
		return -EPROTO;
	/* Pairs with the release in ioctl_create(). */
	if (ioctl->caller == OWNER && !smp_load_acquire(&client->owned))
		return -EPERM;
	if (ioctl->caller != ATTACHED)
		return ioctl->run(client, arg);

	mutex_lock(&katra_lock);
	ret = client->attached ? ioctl->run(client, arg) : -ENOTCONN;
	mutex_unlock(&katra_lock);
	return ret;
}

static long katra_ioctl(struct file *file, unsigned int request, unsigned long address)
{
	void __user *user = (void __user *)address;
	const struct ioctl *ioctl;
	union argument arg;
	int ret;

	if (INDEX(request) >= ARRAY_SIZE(ioctls))
		return -ENOTTY;
	ioctl = &ioctls[array_index_nospec(INDEX(request), ARRAY_SIZE(ioctls))];

	if (ioctl->size)
		ret = copy_argument(&arg, ioctl->size, user);
	else
		ret = address ? -EINVAL : 0;
	if (!ret)
		ret = run_checked(ioctl, file->private_data, &arg);
	if (ret || !ioctl->replies)
		return ret;

	/* A newer caller learns from this how much of its structure was filled in. */
	arg.size = ioctl->size;
	return copy_to_user(user, &arg, min_t(size_t, ioctl->size, sizeof(arg))) ? -EFAULT : 0;
}

static __poll_t katra_poll(struct file *file, poll_table *table)
{
	struct katra_client *client = file->private_data;
	/* Pairs with the release in ioctl_create(). */
	struct katra_session *session = smp_load_acquire(&client->owned);
	struct katra_stats stats;
	__poll_t events = 0;

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->wait, table);
	katra_session_stats(session, &stats);
	if (requests(&stats) != READ_ONCE(session->requests_seen))
		events |= EPOLLIN | EPOLLRDNORM;
	if (katra_bell_has_rung(&session->bell))
		events |= EPOLLPRI;
	return events;
}

static int katra_open(struct inode *inode, struct file *file)
{
	struct katra_client *client = katra_client_new();

	if (IS_ERR(client))
		return PTR_ERR(client);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int katra_release(struct inode *inode, struct file *file)
{
	katra_client_free(file->private_data);
	return 0;
}

static const struct file_operations katra_fops = {
	.owner = THIS_MODULE,
	.open = katra_open,
	.release = katra_release,
	.unlocked_ioctl = katra_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = katra_mmap,
	.poll = katra_poll,
};

/* Root's alone until udev's rule opens it to the group and the seat's user. */
struct miscdevice katra_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &katra_fops,
	.mode = 0660,
};

// SPDX-License-Identifier: GPL-2.0
/* A session's life: created, running or paused, stopped, closed, freed with its last mapping. */
#include <linux/log2.h>
#include <linux/moduleparam.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "client.h"
#include "event.h"
#include "probes.h"
#include "stacks/stacks.h"

static unsigned int max_targets = 8192;
module_param(max_targets, uint, 0644);
MODULE_PARM_DESC(max_targets, "Threads that a new session can follow; a system-wide one four times as many");

DEFINE_MUTEX(katra_lock);	/* session.h says what it guards */
LIST_HEAD(katra_sessions);

static void free_session(struct kref *ref)
{
	struct katra_session *session = container_of(ref, struct katra_session, ref);

	katra_bell_destroy(&session->bell);
	katra_ring_destroy(&session->user);
	katra_quota_uncharge(session);
	put_cred(session->cred);
	put_pid_ns(session->pid_ns);
	put_pid(session->recorder);
	mutex_destroy(&session->setup);
	kfree(session);
}

void katra_session_put(struct katra_session *session)
{
	kref_put(&session->ref, free_session);
}

static bool lane_size_valid(u32 size)
{
	return is_power_of_2(size) && size >= KATRA_LANE_MIN && size <= KATRA_LANE_MAX;
}

static int check_arguments(const struct katra_create *args, bool privileged)
{
	if (args->flags & ~KATRA_CREATE_SYSTEM_WIDE || args->groups & ~KATRA_GROUPS_ALL ||
	    args->clock > KATRA_CLOCK_COUNTER || args->pad ||
	    !lane_size_valid(args->user_lane_size) || !lane_size_valid(args->kernel_lane_size))
		return -EINVAL;
	if (args->clock == KATRA_CLOCK_COUNTER && !katra_counter_hz())
		return -EOPNOTSUPP;
	return args->flags & KATRA_CREATE_SYSTEM_WIDE && !privileged ? -EPERM : 0;
}

static int allocate(struct katra_session *session, const struct katra_create *args,
		    const struct cpumask *cpus)
{
	unsigned int capacity = clamp(READ_ONCE(max_targets), 1U, 1U << 20);
	int cpu, ret;

	ret = katra_quota_charge(session, katra_ring_bytes(cpus, args->user_lane_size) +
					  katra_ring_bytes(cpus, args->kernel_lane_size));
	if (ret)
		return ret;
	ret = katra_ring_init(&session->user, cpus, args->user_lane_size, args->clock);
	if (ret)
		return ret;
	ret = katra_ring_init(&session->kernel, cpus, args->kernel_lane_size, args->clock);
	if (ret)
		return ret;
	katra_ring_set_bell(&session->user, &session->bell, KATRA_WAKE_PART);
	katra_ring_set_bell(&session->kernel, &session->bell, KATRA_WAKE_PART);
	ret = katra_targets_init(&session->targets, capacity * (session->system_wide ? 4 : 1));
	if (ret)
		return ret;

	session->cpus = alloc_percpu_gfp(struct katra_cpu, GFP_KERNEL_ACCOUNT);
	if (!session->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(session->cpus, cpu)->lane = session->kernel.lanes[cpu];
	return 0;
}

static int allocate_for_online_cpus(struct katra_session *session, const struct katra_create *args)
{
	cpumask_var_t cpus;
	int ret;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(cpus, cpu_online_mask);
	ret = allocate(session, args, cpus);
	free_cpumask_var(cpus);
	return ret;
}

static void init_session(struct katra_session *session, const struct katra_create *args,
			 bool privileged)
{
	kref_init(&session->ref);
	mutex_init(&session->setup);
	init_waitqueue_head(&session->wait);
	katra_bell_init(&session->bell, &session->wait);
	INIT_LIST_HEAD(&session->live);
	INIT_LIST_HEAD(&session->clients);
	INIT_LIST_HEAD(&session->charged);
	katra_owner_init(&session->owner, current_cred(), privileged);
	session->cred = get_current_cred();
	get_random_bytes(session->token, sizeof(session->token));
	session->pid_ns = get_pid_ns(task_active_pid_ns(current));
	session->recorder = get_pid(task_tgid(current));
	session->created_ns = ktime_get_ns();
	session->system_wide = args->flags & KATRA_CREATE_SYSTEM_WIDE;
	session->groups = args->groups;
	session->counter = args->clock == KATRA_CLOCK_COUNTER;
	session->ns_per_tick = BIT_ULL(32);
	if (session->counter)
		session->ns_per_tick = div64_u64((u64)NSEC_PER_SEC << 32, katra_counter_hz());
}

struct katra_session *katra_session_create(struct katra_create *args)
{
	bool privileged = katra_current_privileged();
	struct katra_session *session;
	static u32 last_id;
	int ret;

	ret = check_arguments(args, privileged);
	if (ret)
		return ERR_PTR(ret);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session)
		return ERR_PTR(-ENOMEM);
	init_session(session, args, privileged);

	ret = allocate_for_online_cpus(session, args);
	if (!ret)
		ret = katra_probes_follow_tasks(session);
	if (ret) {
		katra_session_close(session);
		return ERR_PTR(ret);
	}

	mutex_lock(&katra_lock);
	session->id = ++last_id ?: ++last_id;
	list_add_tail(&session->live, &katra_sessions);
	mutex_unlock(&katra_lock);

	args->session = session->id;
	args->user = session->user.size;
	args->kernel = session->kernel.size;
	memcpy(args->token, session->token, sizeof(args->token));
	return session;
}

static void set_state(struct katra_session *session, enum katra_session_state state)
{
	lockdep_assert_held(&katra_lock);
	WRITE_ONCE(session->state, state);
	WRITE_ONCE(session->recording_since, katra_now(session));
	WRITE_ONCE(session->recording, state == KATRA_SESSION_RUNNING);
	if (session->recording)
		katra_name_targets(session);
	katra_sampler_arm_all(session);
	katra_clients_update(session);
}

static void stop(struct katra_session *session)
{
	lockdep_assert_held(&session->setup);
	mutex_lock(&katra_lock);
	list_del_init(&session->live);
	set_state(session, KATRA_SESSION_STOPPED);
	mutex_unlock(&katra_lock);

	katra_probes_stop(session);
}

int katra_session_start(struct katra_session *session, struct katra_start *args)
{
	int ret = -EALREADY;

	/* Only a holder of this mutex takes a session out of the first state, or into the last. */
	mutex_lock(&session->setup);
	if (READ_ONCE(session->state) == KATRA_SESSION_CREATED)
		ret = katra_probes_start(session, args);
	if (!ret) {
		mutex_lock(&katra_lock);
		set_state(session, KATRA_SESSION_RUNNING);
		mutex_unlock(&katra_lock);
	} else if (ret != -EALREADY) {
		/* Before a second start can find the sources that this one left running. */
		stop(session);
	}
	mutex_unlock(&session->setup);
	return ret;
}

void katra_session_stop(struct katra_session *session)
{
	mutex_lock(&session->setup);
	stop(session);
	mutex_unlock(&session->setup);
}

/* The recorder's file is gone, and so are its mappings. Programs may still have the user ring. */
void katra_session_close(struct katra_session *session)
{
	u64 bytes = session->kernel.size.table + session->kernel.size.body;

	katra_session_stop(session);
	katra_stacks_destroy(session);
	free_percpu(session->cpus);
	katra_targets_destroy(&session->targets);
	katra_ring_destroy(&session->kernel);
	katra_quota_close(session, bytes);
	katra_session_put(session);
}

/* The marks enclose the pause: a program stops before the first, and goes on after the second. */
void katra_session_pause(struct katra_session *session, bool pause)
{
	if (pause && session->state == KATRA_SESSION_RUNNING) {
		set_state(session, KATRA_SESSION_PAUSED);
		katra_write_mark(session, KATRA_KIND_PAUSE);
	} else if (!pause && session->state == KATRA_SESSION_PAUSED) {
		katra_write_mark(session, KATRA_KIND_RESUME);
		set_state(session, KATRA_SESSION_RUNNING);
	}
}

void katra_session_request_snapshot(struct katra_session *session)
{
	lockdep_assert_held(&katra_lock);
	if (session->recording)
		katra_write_mark(session, KATRA_KIND_SNAPSHOT);
	WRITE_ONCE(session->snapshot_requests, session->snapshot_requests + 1);
	wake_up_interruptible(&session->wait);
}

void katra_session_request_stop(struct katra_session *session)
{
	lockdep_assert_held(&katra_lock);
	WRITE_ONCE(session->stop_requests, session->stop_requests + 1);
	wake_up_interruptible(&session->wait);
}

int katra_session_arm(struct katra_session *session)
{
	katra_bell_arm(&session->bell);
	/* A program that sees its lane armed must find the bell armed. Also for mute_vm_open(). */
	smp_mb();
	katra_ring_arm(&session->user);
	return atomic_read(&session->mute_mappings) ? -EBUSY : 0;
}

/* Without katra_lock, which the recorder would otherwise take at every pass. */
void katra_session_stats(struct katra_session *session, struct katra_stats *stats)
{
	stats->state = READ_ONCE(session->state);
	stats->tasks = READ_ONCE(session->targets.alive);
	stats->untracked = atomic_read(&session->untracked);
	stats->snapshot_requests = READ_ONCE(session->snapshot_requests);
	stats->stop_requests = READ_ONCE(session->stop_requests);
}

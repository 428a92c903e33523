// SPDX-License-Identifier: GPL-2.0
/*
 * Page faults. No tracepoint ends one, and arm64 has none that starts one, so perf's software
 * counters stand in: with a period of 1 they call back for each fault, in the faulting task.
 *
 * The kernel counts as major a fault that had to be retried, which is how a fault waits for I/O or
 * for a locked page. The others are counted at the task's next switch. Under per-VMA locks, a wait
 * for a read that is already in flight counts as minor, so it is caught at its second look-up.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/syscall.h>

#include "event.h"
#include "paths.h"
#include "probes.h"
#include "stacks/stacks.h"

#ifdef KATRA_FAULT_TRACEPOINTS
#include KATRA_FAULT_TRACEPOINTS
#define HAVE_FAULT_TRACEPOINTS true
#else
#define HAVE_FAULT_TRACEPOINTS false
#endif
#ifdef KATRA_HAVE_FILEMAP_FAULT
#include <trace/events/filemap.h>
#endif

#define FAULT_GROUPS (KATRA_GROUP_FAULT | KATRA_GROUP_MINOR_FAULT)

/* Of a fault that was written at its second look-up, a longer rest makes an event of its own. */
#define REST_MIN_NS NSEC_PER_MSEC

static __always_inline u32 faults_so_far(void)
{
	return current->min_flt + current->maj_flt;
}

/* Per task and not per CPU: a fault sleeps, and may migrate. */
static __always_inline void fault_begins(struct katra_session *session, unsigned long address)
{
	struct katra_task *entry = katra_targets_find(&session->targets, current);

	if (!entry)
		return;
	entry->fault_time = katra_now(session);
	entry->fault_address = address;
	entry->fault_number = faults_so_far();
	entry->fault_stage = KATRA_FAULT_BEGUN;
}

/* A library can take another's place and size, but its code must be faulted in before it runs. */
static void note_new_code(struct katra_session *session, unsigned long address,
			  struct pt_regs *regs)
{
	struct katra_task *leader;

	if (address != instruction_pointer(regs) || !user_mode(regs))
		return;
	leader = katra_targets_find(&session->targets, current->group_leader);
	if (leader)
		WRITE_ONCE(leader->listed.new_code, true);
}

#ifdef KATRA_FAULT_TRACEPOINTS
static void probe_user_fault(void *data, unsigned long address, struct pt_regs *regs,
			     unsigned long error_code)
{
	fault_begins(data, address);
	note_new_code(data, address, regs);
}

static void probe_kernel_fault(void *data, unsigned long address, struct pt_regs *regs,
			       unsigned long error_code)
{
	if (in_task() && !pagefault_disabled())
		fault_begins(data, address);
}

KATRA_PROBE(on_user_fault, page_fault_user, probe_user_fault);
KATRA_PROBE(on_kernel_fault, page_fault_kernel, probe_kernel_fault);
#endif

#ifdef CONFIG_PERF_EVENTS

enum counter { COUNT_MAJOR, COUNT_MINOR, COUNT_START, NR_COUNTERS };

struct katra_faults {
	struct katra_session *session;
	struct hlist_node hotplug;
	struct work_struct work;
	/* Only the work writes these. */
	int result;
	struct perf_event *counters[][NR_COUNTERS];
};

static enum cpuhp_state hotplug_state;

static void describe_mapping(struct katra_session *session, struct vm_area_struct *vma,
			     unsigned long address, struct katra_fault_payload *fault)
{
	if (!vma->vm_file) {
		fault->flags |= KATRA_FAULT_ANONYMOUS;
		return;
	}
	fault->offset = ((u64)vma->vm_pgoff << PAGE_SHIFT) + (address & PAGE_MASK) - vma->vm_start;
	fault->file = katra_path_key(session->paths, file_user_path(vma->vm_file));
}

static void write_fault(struct katra_session *session, struct vm_area_struct *vma,
			unsigned long address, u32 flags)
{
	const u32 word = KATRA_INSTANT_WORD(PAGE_FAULT, FAULT, 0,
					    sizeof(struct katra_fault_payload));
	struct katra_task *entry = katra_recorded(session, current);
	struct katra_fault_payload fault = { .flags = flags };
	u64 now;

	if (!entry)
		return;
	if (vma && session->groups & FAULT_GROUPS)
		describe_mapping(session, vma, address, &fault);
	now = katra_now(session);
	if (entry->fault_time)
		fault.duration_ns = katra_elapsed(session, entry->fault_time, now);
	entry->fault_time = now;
	entry->fault_stage = KATRA_FAULT_WRITTEN;
	if (session->groups & FAULT_GROUPS)
		katra_write_at(session, now, word, entry->tid, &fault);
	if (session->stacks)
		katra_stacks_fault_ends(session, fault.duration_ns);
}

static void end_fault(struct katra_session *session, unsigned long address, u32 fault_flags)
{
	struct mm_struct *mm = current->mm;
	unsigned long flags;
	bool locked;

	/*
	 * Rather no file than a wait: this fails while another thread changes the mappings. Under
	 * PREEMPT_RT, taking a path may sleep.
	 */
	locked = !IS_ENABLED(CONFIG_PREEMPT_RT) && mm && address && mmap_read_trylock(mm);
	local_irq_save(flags);
	write_fault(session, locked ? vma_lookup(mm, address) : NULL, address, fault_flags);
	local_irq_restore(flags);
	if (locked)
		mmap_read_unlock(mm);
}

static struct katra_task *faulting_target(struct katra_session *session)
{
	if (!READ_ONCE(session->recording) || !in_task() || current->flags & PF_KTHREAD)
		return NULL;
	return katra_targets_find(&session->targets, current);
}

static unsigned long address_of(const struct perf_sample_data *data)
{
	return data->sample_flags & PERF_SAMPLE_ADDR ? data->addr : 0;
}

static void fault_ends(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	struct katra_session *session = event->overflow_handler_context;
	struct katra_task *entry = faulting_target(session);

	if (!entry)
		return;
	if (entry->fault_stage != KATRA_FAULT_WRITTEN ||
	    katra_elapsed(session, entry->fault_time, katra_now(session)) >= REST_MIN_NS)
		end_fault(session, address_of(data),
			  event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ?
			  KATRA_FAULT_MAJOR : 0);
	entry->fault_time = 0;
	entry->fault_stage = KATRA_FAULT_BEGUN;
}

#ifdef KATRA_HAVE_FILEMAP_FAULT
static void probe_file_fault(void *data, struct address_space *mapping, pgoff_t index)
{
	struct katra_task *entry = faulting_target(data);

	/* The stage outlasts a minor fault, and mlock() and core dumps come here too. */
	if (entry && entry->fault_stage == KATRA_FAULT_WAITED && entry->fault_time &&
	    entry->fault_number == faults_so_far() && !(current->flags & PF_SIGNALED) &&
	    syscall_get_nr(current, current_pt_regs()) < 0)
		end_fault(data, entry->fault_address, KATRA_FAULT_MAJOR);
}

static void probe_map_pages(void *data, struct address_space *mapping, pgoff_t first, pgoff_t last)
{
	probe_file_fault(data, mapping, first);
}

KATRA_PROBE(on_file_fault, mm_filemap_fault, probe_file_fault);
KATRA_PROBE(on_map_pages, mm_filemap_map_pages, probe_map_pages);
#endif

static void fault_starts(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	fault_begins(event->overflow_handler_context, address_of(data));
	note_new_code(event->overflow_handler_context, address_of(data), regs);
}

static bool counter_wanted(const struct katra_session *session, enum counter which)
{
	if (which == COUNT_START)
		return !HAVE_FAULT_TRACEPOINTS;
	return which == COUNT_MAJOR || session->groups & KATRA_GROUP_MINOR_FAULT;
}

static struct perf_event *create_counter(struct katra_session *session, enum counter which, int cpu)
{
	static const u64 configs[] = {
		[COUNT_MAJOR] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
		[COUNT_MINOR] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
		[COUNT_START] = PERF_COUNT_SW_PAGE_FAULTS,
	};
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = configs[which],
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
	};

	return perf_event_create_kernel_counter(&attr, cpu, NULL,
						which == COUNT_START ? fault_starts : fault_ends,
						session);
}

/* Gives each online CPU the counters that it lacks. Going offline has turned a CPU's own off. */
static int arm_counters(struct katra_faults *faults)
{
	int cpu, which, ret = 0;

	for_each_online_cpu(cpu) {
		for (which = 0; which < NR_COUNTERS; which++) {
			struct perf_event **slot = &faults->counters[cpu][which], *counter;

			if (!counter_wanted(faults->session, which) ||
			    (*slot && READ_ONCE((*slot)->state) >= PERF_EVENT_STATE_INACTIVE))
				continue;
			counter = create_counter(faults->session, which, cpu);
			if (IS_ERR(counter)) {
				/* -ENODEV: the CPU is in transit, and the work will run again. */
				if (PTR_ERR(counter) != -ENODEV)
					ret = PTR_ERR(counter);
				continue;
			}
			if (*slot)
				perf_event_release_kernel(*slot);
			*slot = counter;
		}
	}
	return ret;
}

/*
 * In a worker also the first time: perf lets only the privileged count on a whole CPU. What a
 * session's owner gets to see of that is for katra_recorded() to decide.
 */
static void rearm_counters(struct work_struct *work)
{
	struct katra_faults *faults = container_of(work, struct katra_faults, work);

	/* Waits for a hotplug operation that queued this. */
	cpus_read_lock();
	cpus_read_unlock();
	faults->result = arm_counters(faults);
	if (faults->result && faults->session->faults)
		atomic_inc(&faults->session->untracked);
}

/* Creating a counter takes the hotplug lock, so it cannot be done from here. */
static int cpu_comes_online(unsigned int cpu, struct hlist_node *node)
{
	queue_work(system_long_wq, &container_of(node, struct katra_faults, hotplug)->work);
	return 0;
}

static void free_faults(struct katra_faults *faults)
{
	int cpu, which;

	for_each_possible_cpu(cpu) {
		for (which = 0; which < NR_COUNTERS; which++) {
			if (faults->counters[cpu][which])
				perf_event_release_kernel(faults->counters[cpu][which]);
		}
	}
	/* A callback may still be running; perf calls them under RCU. */
	synchronize_rcu();
	katra_paths_free(faults->session->paths);
	kvfree(faults);
}

static int start_faults(struct katra_session *session)
{
	struct katra_faults *faults;
	int ret;

	faults = kvzalloc(struct_size(faults, counters, nr_cpu_ids), GFP_KERNEL_ACCOUNT);
	if (!faults)
		return -ENOMEM;
	session->paths = katra_paths_new(session);
	if (!session->paths) {
		kvfree(faults);
		return -ENOMEM;
	}
	faults->session = session;
	INIT_WORK(&faults->work, rearm_counters);

	queue_work(system_long_wq, &faults->work);
	flush_work(&faults->work);
	ret = faults->result;
	if (!ret) {
		session->faults = faults;
		ret = cpuhp_state_add_instance_nocalls(hotplug_state, &faults->hotplug);
	}
	if (ret) {
		free_faults(faults);
		return ret == -ENOMEM ? ret : -ENOENT;
	}
	/* For a CPU that came up between the two. */
	queue_work(system_long_wq, &faults->work);
	return 0;
}

static void stop_faults(struct katra_session *session)
{
	struct katra_faults *faults = session->faults;

	cpuhp_state_remove_instance_nocalls(hotplug_state, &faults->hotplug);
	cancel_work_sync(&faults->work);
	free_faults(faults);
}

int katra_faults_init(void)
{
	int ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "katra:online", cpu_comes_online,
					  NULL);

	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void katra_faults_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

#else /* CONFIG_PERF_EVENTS */

static int start_faults(struct katra_session *session)
{
	return -ENOENT;
}

static void stop_faults(struct katra_session *session)
{
}

int katra_faults_init(void)
{
	return 0;
}

void katra_faults_exit(void)
{
}

#endif /* CONFIG_PERF_EVENTS */

const struct katra_source katra_fault_source = {
	.name = "page_faults",
	.groups = FAULT_GROUPS | KATRA_GROUP_STACK,
	.probes = {
#ifdef KATRA_FAULT_TRACEPOINTS
		&on_user_fault, &on_kernel_fault,
#endif
#if defined(KATRA_HAVE_FILEMAP_FAULT) && defined(CONFIG_PERF_EVENTS)
		&on_file_fault, &on_map_pages,
#endif
	},
	.start = start_faults,
	.stop = stop_faults,
};

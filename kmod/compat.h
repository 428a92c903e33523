/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernels and architectures that katra builds for. */
#ifndef _KATRA_COMPAT_H
#define _KATRA_COMPAT_H

#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/timex.h>

#include "features.h"

/* Tasks that never run in user mode. Some of them have a process's memory. */
#ifdef PF_USER_WORKER
#define KATRA_PF_NO_USER_CODE (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define KATRA_PF_NO_USER_CODE (PF_KTHREAD | PF_IO_WORKER)
#endif

#ifndef KATRA_HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef KATRA_HAVE_FILE_USER_PATH
static inline const struct path *file_user_path(const struct file *file)
{
	return &file->f_path;
}
#endif

#ifndef KATRA_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

static inline u64 katra_inode_mtime_ns(const struct inode *inode)
{
#ifdef KATRA_HAVE_INODE_GET_MTIME
	struct timespec64 mtime = inode_get_mtime(inode);
#else
	struct timespec64 mtime = inode->i_mtime;
#endif

	return timespec64_to_ns(&mtime);
}

#ifndef KATRA_HAVE_GET_DUMPABLE
#include <linux/sched/exec_state.h>
#endif

/* Whether the task's own user may look into it. Under RCU; task_lock() too, unless current. */
static inline bool katra_task_dumpable(struct task_struct *task)
{
#ifdef KATRA_HAVE_GET_DUMPABLE
	return task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
#else
	return task->mm &&
	       READ_ONCE(rcu_dereference_check(task->exec_state, task == current)->dumpable) ==
		       TASK_DUMPABLE_OWNER;
#endif
}

/*
 * katra_save_stack() gives the innermost return addresses of a task that is not running, at most
 * KATRA_STACK_DEPTH of them. That is enough to get past the scheduler's own functions.
 */
#if defined(KATRA_HAVE_EXPORT_STACK_TRACE_SAVE_TSK)
#include <linux/stacktrace.h>

#define KATRA_STACK_DEPTH 1

static inline unsigned int katra_save_stack(struct task_struct *task, unsigned long *addresses)
{
	return stack_trace_save_tsk(task, addresses, KATRA_STACK_DEPTH, 0);
}
#elif defined(KATRA_HAVE_EXPORT_UNWIND_NEXT_FRAME)
#include <asm/unwind.h>

#define KATRA_STACK_DEPTH 5

static inline unsigned int katra_save_stack(struct task_struct *task, unsigned long *addresses)
{
	struct unwind_state state;
	unsigned int count = 0;

	for (unwind_start(&state, task, NULL, NULL);
	     !unwind_done(&state) && count < KATRA_STACK_DEPTH; unwind_next_frame(&state))
		addresses[count++] = unwind_get_return_address(&state);
	return count;
}
#else
#define KATRA_STACK_DEPTH 1

static inline unsigned int katra_save_stack(struct task_struct *task, unsigned long *addresses)
{
	return 0;
}
#endif

/* The parameters of tracepoints whose prototypes differ. */
#ifdef KATRA_HAVE_NEWTASK_U64
#define KATRA_NEWTASK_PARAMS struct task_struct *task, u64 clone_flags
#else
#define KATRA_NEWTASK_PARAMS struct task_struct *task, unsigned long clone_flags
#endif

#ifdef KATRA_HAVE_EXIT_GROUP_DEAD
#define KATRA_EXIT_PARAMS struct task_struct *task, bool group_dead
#else
#define KATRA_EXIT_PARAMS struct task_struct *task
#endif

#ifdef KATRA_HAVE_RECLAIM_MEMCG
#define KATRA_RECLAIM_BEGIN_PARAMS gfp_t gfp, int order, struct mem_cgroup *memcg
#define KATRA_RECLAIM_END_PARAMS unsigned long pages, struct mem_cgroup *memcg
#else
#define KATRA_RECLAIM_BEGIN_PARAMS int order, gfp_t gfp
#define KATRA_RECLAIM_END_PARAMS unsigned long pages
#endif

#ifdef KATRA_HAVE_IO_URING_SUBMIT_REQ
#define KATRA_URING_SUBMIT io_uring_submit_req
#define KATRA_URING_SUBMIT_PARAMS struct io_kiocb *req
#else
#define KATRA_URING_SUBMIT io_uring_submit_sqe
#define KATRA_URING_SUBMIT_PARAMS struct io_kiocb *req, bool force_nonblock
#endif

#ifdef KATRA_HAVE_IO_URING_COMPLETE_CQE
#define KATRA_URING_COMPLETE_PARAMS struct io_ring_ctx *ctx, void *req, struct io_uring_cqe *cqe
#define KATRA_URING_RESULT (cqe->res)
#else
#define KATRA_URING_COMPLETE_PARAMS \
	void *ctx, void *req, u64 user_data, int res, unsigned int cflags, u64 extra1, u64 extra2
#define KATRA_URING_RESULT res
#endif

#if defined(CONFIG_X86_64)
#include <asm/tsc.h>

/* The header of the tracepoints at the start of a page fault, which arm64 lacks. */
#ifdef KATRA_HAVE_EXCEPTIONS_H
#define KATRA_FAULT_TRACEPOINTS "trace/events/exceptions.h"
#else
#define KATRA_FAULT_TRACEPOINTS "asm/trace/exceptions.h"
#endif

static inline u64 katra_counter_hz(void)
{
	return tsc_khz * 1000ULL;
}

/* For a task that is in a syscall. */
static inline bool katra_in_compat_syscall(struct task_struct *task)
{
	return task_thread_info(task)->status & TS_COMPAT;
}
#elif defined(CONFIG_ARM64)
#include <asm/arch_timer.h>

static inline u64 katra_counter_hz(void)
{
	return arch_timer_get_cntfrq();
}

static inline bool katra_in_compat_syscall(struct task_struct *task)
{
	return is_compat_thread(task_thread_info(task));
}
#else
#error "katra supports x86-64 and arm64"
#endif

#endif /* _KATRA_COMPAT_H */

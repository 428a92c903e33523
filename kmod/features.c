// SPDX-License-Identifier: GPL-2.0
/* Test compiles, run by Kbuild one block at a time. None of this is part of the module. */
#include <linux/types.h>

#define PROBE_TYPE(name, ...) \
	static inline void probe(void *data, __VA_ARGS__) {} \
	static inline void test(void) { check_trace_callback_type_##name(probe); }

#ifdef TEST_VM_FLAGS_SET
#include <linux/mm.h>
static inline void test(struct vm_area_struct *vma) { vm_flags_set(vma, 0); }
#endif

#ifdef TEST_FILE_USER_PATH
#include <linux/fs.h>
static inline const struct path *test(struct file *file) { return file_user_path(file); }
#endif

#ifdef TEST_HRTIMER_SETUP
#include <linux/hrtimer.h>
static inline void test(struct hrtimer *timer) { hrtimer_setup(timer, NULL, 0, 0); }
#endif

#ifdef TEST_INODE_GET_MTIME
#include <linux/fs.h>
static inline struct timespec64 test(struct inode *inode) { return inode_get_mtime(inode); }
#endif

#ifdef TEST_NEWTASK_U64
#include <linux/sched.h>
#include <trace/events/task.h>
PROBE_TYPE(task_newtask, struct task_struct *task, u64 flags)
#endif

#ifdef TEST_EXIT_GROUP_DEAD
#include <trace/events/sched.h>
PROBE_TYPE(sched_process_exit, struct task_struct *task, bool group_dead)
#endif

#ifdef TEST_EXCEPTIONS_H
#include <trace/events/exceptions.h>
#endif

#ifdef TEST_FILEMAP_FAULT
#include <trace/events/filemap.h>
PROBE_TYPE(mm_filemap_fault, struct address_space *mapping, pgoff_t index)
#endif

#ifdef TEST_RECLAIM_MEMCG
#include <trace/events/vmscan.h>
PROBE_TYPE(mm_vmscan_direct_reclaim_end, unsigned long pages, struct mem_cgroup *memcg)
#endif

#ifdef TEST_IO_URING_SUBMIT_REQ
#include <trace/events/io_uring.h>
PROBE_TYPE(io_uring_submit_req, struct io_kiocb *req)
#endif

#ifdef TEST_IO_URING_COMPLETE_CQE
#include <trace/events/io_uring.h>
PROBE_TYPE(io_uring_complete, struct io_ring_ctx *ctx, void *req, struct io_uring_cqe *cqe)
#endif

#ifdef TEST_GET_DUMPABLE
#include <linux/sched/coredump.h>
static inline int test(struct mm_struct *mm) { return get_dumpable(mm); }
#endif

#ifdef TEST_SCHED_JOB_CLIENT
#include <drm/gpu_scheduler.h>
static inline int test(void) { return drm_sched_job_init(NULL, NULL, 1, NULL, 0); }
#endif

#ifdef TEST_SCHED_RUN_QUEUES
#include <drm/gpu_scheduler.h>
static inline u32 test(struct drm_sched_init_args *args) { return args->num_rqs; }
#endif

// SPDX-License-Identifier: GPL-2.0
/*
 * For the selftests: a GPU whose rings are timers, behind the kernel's real scheduler. Each open
 * file of /dev/dri/renderD200 is a client, for one thread at a time. It takes these lines:
 *
 *	draw US			queues a job of so many microseconds, after any copies
 *	copy US			queues one on the copy ring
 *	wait			waits for the last draw
 *	amdgpu FROM TO		fires that driver's tracepoint for a move
 *	xe FROM TO NEW		likewise; NEW is 1 for a buffer without contents
 *
 * Reading gives the last draw's start and end on the ring, as two u64 of CLOCK_MONOTONIC.
 */
#include <drm/gpu_scheduler.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"

#define CREATE_TRACE_POINTS
#include "gpu_trace.h"

/* As amdgpu's rings, these take a second job while the first runs. */
#define RING_DEPTH 2
#define RESIDENT_KIB 65536

enum { DRAW, COPY, RINGS };

struct ring {
	struct drm_gpu_scheduler scheduler;
	struct hrtimer timer;
	spinlock_t lock;	/* for `running` */
	spinlock_t fence_lock;	/* for the fences of its work */
	struct list_head running;
};

/* What the hardware knows of a job. It is freed as its fence. */
struct work {
	struct dma_fence fence;
	struct list_head link;
	u64 duration_ns;
	u64 times[2];
};

struct job {
	struct drm_sched_job base;
	struct work *work;
};

struct client {
	struct drm_sched_entity entities[RINGS];
	struct dma_fence *last[RINGS];
	struct work *last_draw;
	u64 id;
	u64 drawn_ns;		/* of all draws, counted when they are queued */
	u64 busy_until;		/* when they would end, with the ring to themselves */
};

static struct ring rings[RINGS];
static struct miscdevice device;

static const char *fence_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

static void start_first(struct ring *ring)
{
	struct work *work = list_first_entry_or_null(&ring->running, struct work, link);

	if (!work)
		return;
	work->times[0] = ktime_get_ns();
	hrtimer_start(&ring->timer, work->duration_ns, HRTIMER_MODE_REL);
}

static enum hrtimer_restart finish_first(struct hrtimer *timer)
{
	struct ring *ring = container_of(timer, struct ring, timer);
	unsigned long flags;
	struct work *work;

	spin_lock_irqsave(&ring->lock, flags);
	work = list_first_entry(&ring->running, struct work, link);
	list_del(&work->link);
	work->times[1] = ktime_get_ns();
	start_first(ring);
	spin_unlock_irqrestore(&ring->lock, flags);
	dma_fence_signal(&work->fence);
	dma_fence_put(&work->fence);
	return HRTIMER_NORESTART;
}

static struct dma_fence *run_job(struct drm_sched_job *base)
{
	struct ring *ring = container_of(base->sched, struct ring, scheduler);
	struct work *work = container_of(base, struct job, base)->work;
	struct dma_fence *fence = dma_fence_get(&work->fence);
	unsigned long flags;

	dma_fence_get(fence);
	spin_lock_irqsave(&ring->lock, flags);
	list_add_tail(&work->link, &ring->running);
	if (list_is_singular(&ring->running))
		start_first(ring);
	spin_unlock_irqrestore(&ring->lock, flags);
	return fence;
}

static void free_job(struct drm_sched_job *base)
{
	struct job *job = container_of(base, struct job, base);

	drm_sched_job_cleanup(base);
	dma_fence_put(&job->work->fence);
	kfree(job);
}

static const struct drm_sched_backend_ops ring_ops = { .run_job = run_job, .free_job = free_job };

static int init_job(struct job *job, struct client *client, int ring)
{
	struct dma_fence *copy = client->last[COPY];
	int ret;

#ifdef KATRA_HAVE_SCHED_JOB_CLIENT
	ret = drm_sched_job_init(&job->base, &client->entities[ring], 1, client, client->id);
#else
	ret = drm_sched_job_init(&job->base, &client->entities[ring], client);
#endif
	if (ret || ring != DRAW || !copy)
		return ret;
	ret = drm_sched_job_add_dependency(&job->base, dma_fence_get(copy));
	if (ret)
		drm_sched_job_cleanup(&job->base);
	return ret;
}

static void keep_draw(struct client *client, struct work *work)
{
	if (client->last_draw)
		dma_fence_put(&client->last_draw->fence);
	client->last_draw = work;
	if (!work)
		return;
	dma_fence_get(&work->fence);
	WRITE_ONCE(client->busy_until, max(client->busy_until, ktime_get_ns()) + work->duration_ns);
	WRITE_ONCE(client->drawn_ns, client->drawn_ns + work->duration_ns);
}

static int submit(struct client *client, int ring, unsigned int us)
{
	struct work *work = kzalloc(sizeof(*work), GFP_KERNEL);
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);
	int ret = work && job ? init_job(job, client, ring) : -ENOMEM;

	if (ret) {
		kfree(work);
		kfree(job);
		return ret;
	}
	dma_fence_init(&work->fence, &fence_ops, &rings[ring].fence_lock,
		       dma_fence_context_alloc(1), 1);
	work->duration_ns = (u64)us * NSEC_PER_USEC;
	job->work = work;
	if (ring == DRAW)
		keep_draw(client, work);
	drm_sched_job_arm(&job->base);
	dma_fence_put(client->last[ring]);
	client->last[ring] = dma_fence_get(&job->base.s_fence->finished);
	drm_sched_entity_push_job(&job->base);
	return 0;
}

static ssize_t gpu_write(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	struct client *client = file->private_data;
	unsigned int a, b, c;
	char line[48] = "";
	int ret = 0;

	if (size >= sizeof(line) || copy_from_user(line, from, size))
		return -EINVAL;
	if (sscanf(line, "draw %u", &a) == 1)
		ret = submit(client, DRAW, a);
	else if (sscanf(line, "copy %u", &a) == 1)
		ret = submit(client, COPY, a);
	else if (sysfs_streq(line, "wait") && client->last[DRAW])
		ret = dma_fence_wait(client->last[DRAW], true);
	else if (sscanf(line, "amdgpu %u %u", &a, &b) == 2)
		trace_amdgpu_bo_move(NULL, b, a);
	else if (sscanf(line, "xe %u %u %u", &a, &b, &c) == 3)
		trace_xe_bo_move(NULL, b, a, c);
	else
		ret = -EINVAL;
	return ret ?: size;
}

static ssize_t gpu_read(struct file *file, char __user *to, size_t size, loff_t *at)
{
	const struct work *work = ((struct client *)file->private_data)->last_draw;

	if (!work || size != sizeof(work->times))
		return -EINVAL;
	return copy_to_user(to, work->times, size) ? -EFAULT : size;
}

static void gpu_show_fdinfo(struct seq_file *out, struct file *file)
{
	const struct client *client = file->private_data;
	s64 drawn_ns = READ_ONCE(client->drawn_ns);
	s64 to_come_ns = READ_ONCE(client->busy_until) - ktime_get_ns();

	seq_printf(out, "drm-driver:\t%s\ndrm-client-id:\t%llu\n", KBUILD_MODNAME, client->id);
	seq_printf(out, "drm-resident-vram:\t%u KiB\n", RESIDENT_KIB);
	seq_printf(out, "drm-engine-gfx:\t%lld ns\n", max(drawn_ns - max(to_come_ns, 0LL), 0LL));
}

static void free_client(struct client *client, int entities)
{
	while (entities--) {
		if (client->last[entities])
			dma_fence_wait(client->last[entities], false);
		dma_fence_put(client->last[entities]);
		drm_sched_entity_destroy(&client->entities[entities]);
	}
	keep_draw(client, NULL);
	kfree(client);
}

static int gpu_open(struct inode *inode, struct file *file)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL);
	static struct drm_gpu_scheduler *lists[RINGS] = {
		&rings[DRAW].scheduler, &rings[COPY].scheduler
	};
	static atomic64_t last_id;
	int i, ret;

	if (!client)
		return -ENOMEM;
	client->id = atomic64_inc_return(&last_id);
	for (i = 0; i < RINGS; i++) {
		ret = drm_sched_entity_init(&client->entities[i], DRM_SCHED_PRIORITY_NORMAL,
					    &lists[i], 1, NULL);
		if (ret) {
			free_client(client, i);
			return ret;
		}
	}
	file->private_data = client;
	return stream_open(inode, file);
}

static int gpu_release(struct inode *inode, struct file *file)
{
	free_client(file->private_data, RINGS);
	return 0;
}

static const struct file_operations gpu_operations = {
	.owner = THIS_MODULE,
	.open = gpu_open,
	.release = gpu_release,
	.read = gpu_read,
	.write = gpu_write,
	.show_fdinfo = gpu_show_fdinfo,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.nodename = "dri/renderD200",
	.mode = 0666,
	.fops = &gpu_operations,
};

static int init_ring(struct ring *ring, const char *name)
{
	const struct drm_sched_init_args args = {
		.ops = &ring_ops,
#ifdef KATRA_HAVE_SCHED_RUN_QUEUES
		.num_rqs = DRM_SCHED_PRIORITY_COUNT,
#endif
		.credit_limit = RING_DEPTH,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = name,
		.dev = device.this_device,
	};

	spin_lock_init(&ring->lock);
	spin_lock_init(&ring->fence_lock);
	INIT_LIST_HEAD(&ring->running);
	hrtimer_setup(&ring->timer, finish_first, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	return drm_sched_init(&ring->scheduler, &args);
}

/* The scheduler leaks a job that it has not yet come round to freeing. */
static void stop_ring(struct ring *ring)
{
	while (!list_empty_careful(&ring->scheduler.pending_list))
		schedule_timeout_uninterruptible(1);
	hrtimer_cancel(&ring->timer);
	drm_sched_fini(&ring->scheduler);
}

/* The rings need the device, so a test must not open it before the module has loaded. */
static int __init gpu_init(void)
{
	int ret = misc_register(&device);

	if (ret)
		return ret;
	ret = init_ring(&rings[DRAW], "gfx_0.0.0");
	if (ret)
		goto deregister;
	ret = init_ring(&rings[COPY], "sdma0");
	if (!ret)
		return 0;
	stop_ring(&rings[DRAW]);
deregister:
	misc_deregister(&device);
	return ret;
}

static void __exit gpu_exit(void)
{
	stop_ring(&rings[COPY]);
	stop_ring(&rings[DRAW]);
	misc_deregister(&device);
	rcu_barrier();
}

module_init(gpu_init);
module_exit(gpu_exit);

MODULE_DESCRIPTION("A GPU made of timers, for katra's selftests");
MODULE_LICENSE("GPL");

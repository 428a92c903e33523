// SPDX-License-Identifier: GPL-2.0
/*
 * Block I/O, timed at the bio from the submitter's call to its completion. So a stacked device
 * (dm-crypt, LVM) shows the whole of what the submitter waited for, and not its lowest part.
 *
 * Other tasks' reads are followed too, since a target can end up waiting for one. Such a request
 * is written only if its completion wakes a target.
 */
#include <linux/blk-mq.h>
#include <linux/blkdev.h>
#include <linux/kernel_stat.h>
#include <linux/slab.h>
#include <trace/events/block.h>

#include "event.h"
#include "probes.h"

#ifdef CONFIG_BLOCK

#define DISK_BITS 8

/* A completion that is older than this is not what makes a wakeup. */
#define WAKEUP_WITHIN_NS (2 * NSEC_PER_MSEC)

struct katra_disk {
	dev_t device;	/* 0 while free; set last, with release */
	atomic_t depth;
	u64 key;
	char name[DISK_NAME_LEN];
};

struct katra_block {
	struct katra_inflight *inflight;
	raw_spinlock_t lock;	/* for claiming a disk */
	struct katra_disk disks[BIT(DISK_BITS)];
};

static void claim_disk(struct katra_block *block, struct katra_disk *disk, struct gendisk *gendisk)
{
	raw_spin_lock(&block->lock);
	if (!disk->device) {
		strscpy(disk->name, gendisk->disk_name, sizeof(disk->name));
		disk->key = katra_hash(disk->name, strlen(disk->name));
		/* Pairs with find_disk(). */
		smp_store_release(&disk->device, disk_devt(gendisk));
	}
	raw_spin_unlock(&block->lock);
}

static struct katra_disk *find_disk(struct katra_block *block, struct gendisk *gendisk)
{
	dev_t device = disk_devt(gendisk);
	u32 i, home = hash_32(device, DISK_BITS);

	for (i = 0; device && i < ARRAY_SIZE(block->disks); i++) {
		struct katra_disk *disk = &block->disks[(home + i) % ARRAY_SIZE(block->disks)];

		if (unlikely(!READ_ONCE(disk->device)))
			claim_disk(block, disk, gendisk);
		/* Pairs with claim_disk(). */
		if (smp_load_acquire(&disk->device) == device)
			return disk;
	}
	return NULL;
}

static u8 operation(const struct bio *bio)
{
	if (bio_op(bio) == REQ_OP_READ)
		return KATRA_BLOCK_READ;
	if (bio_op(bio) == REQ_OP_WRITE)
		return bio->bi_iter.bi_size ? KATRA_BLOCK_WRITE : KATRA_BLOCK_FLUSH;
	return bio_op(bio) == REQ_OP_DISCARD ? KATRA_BLOCK_DISCARD : KATRA_BLOCK_OTHER;
}

static void note_submission(struct katra_session *session, struct bio *bio)
{
	struct katra_task *entry = in_task() ? katra_recorded(session, current) : NULL;
	struct katra_request request = {
		.bytes = bio->bi_iter.bi_size,
		.tid = entry ? entry->tid : KATRA_TID_OTHER,
		.op = operation(bio),
		.flags = (bio->bi_opf & REQ_RAHEAD ? KATRA_BLOCK_READAHEAD : 0) |
			 (bio->bi_opf & REQ_META ? KATRA_BLOCK_METADATA : 0),
		.of_target = entry,
	};
	enum katra_inflight_result result;

	if (!entry && request.op != KATRA_BLOCK_READ)
		return;
	request.disk = find_disk(session->block, bio->bi_bdev->bd_disk);
	if (!request.disk) {
		atomic_add(request.of_target, &session->untracked);
		return;
	}
	if (entry || session->owner.privileged)
		request.detail = bio->bi_iter.bi_sector;
	request.depth = min_t(int, atomic_inc_return(&request.disk->depth), U16_MAX);
	request.time = katra_now(session);

	result = katra_inflight_add(session->block->inflight, bio, &request);
	if (result == KATRA_INFLIGHT_ADDED)
		return;
	atomic_dec(&request.disk->depth);
	atomic_add(request.of_target, &session->untracked);
}

static void probe_queue(void *data, struct bio *bio)
{
	struct katra_session *session = data;
	unsigned long flags;

	/* With a bio_list, a stacking driver is passing on a bio that has been noted already. */
	if (!READ_ONCE(session->recording) || (in_task() && current->bio_list))
		return;
	local_irq_save(flags);
	note_submission(session, bio);
	local_irq_restore(flags);
}

static void write_request(struct katra_session *session, struct katra_completion *done)
{
	const struct katra_request *request = &done->request;
	struct {
		u64 span;
		struct katra_block_payload block;
	} body = {
		.span = done->span,
		.block = {
			.disk = request->disk->key,
			.sector = request->detail,
			.latency_ns = katra_elapsed(session, request->time, done->time),
			.bytes = request->bytes,
			.device = new_encode_dev(request->disk->device),
			.queue_depth = request->depth,
			.op = request->op,
			.flags = request->flags,
			.error = done->error,
		},
	};

	katra_write_string(session, request->disk->name, request->disk->key);
	katra_write_at(session, done->time,
		       KATRA_INSTANT_WORD(BLOCK_IO, BLOCK, KATRA_HAS_SPAN, sizeof(body)),
		       request->tid, &body);
	done->written = true;
}

/* Tells apart the task, the softirq and each hard interrupt that this CPU runs. */
static unsigned int this_interrupt(void)
{
	if (in_hardirq())
		return 2 + 2 * kstat_cpu_irqs_sum(smp_processor_id());
	return in_serving_softirq() ? 1 : 0;
}

static void note_completion(struct katra_session *session, struct bio *bio, blk_status_t status)
{
	struct katra_cpu *cpu = this_cpu_ptr(session->cpus);
	struct katra_completion *done = &cpu->completion;

	if (!katra_inflight_take(session->block->inflight, bio, &done->request))
		return;
	atomic_dec(&done->request.disk->depth);
	done->span = BIT_ULL(61) | (u64)smp_processor_id() << 44 | ++cpu->completions;
	done->time = katra_now(session);
	done->error = status ? blk_status_to_errno(status) : 0;
	done->interrupt = this_interrupt();
	done->written = false;
	if (done->request.of_target && READ_ONCE(session->recording))
		write_request(session, done);
}

u64 katra_block_waker(struct katra_session *session)
{
	struct katra_completion *done = &this_cpu_ptr(session->cpus)->completion;

	if (!done->span || done->interrupt != this_interrupt() ||
	    katra_elapsed(session, done->time, katra_now(session)) > WAKEUP_WITHIN_NS)
		return 0;
	if (!done->written)
		write_request(session, done);
	return done->span;
}

/* A bio of a request has no completion event of its own. The request may complete in parts. */
static void probe_request_complete(void *data, struct request *rq, blk_status_t status,
				   unsigned int bytes)
{
	struct katra_session *session = data;
	unsigned long flags;
	struct bio *bio;

	local_irq_save(flags);
	__this_cpu_write(session->cpus->completion.span, 0);
	for (bio = rq->bio; bio && bio->bi_iter.bi_size <= bytes; bio = bio->bi_next) {
		bytes -= bio->bi_iter.bi_size;
		note_completion(session, bio, status);
	}
	local_irq_restore(flags);
}

static void probe_bio_complete(void *data, struct request_queue *queue, struct bio *bio)
{
	struct katra_session *session = data;
	unsigned long flags;

	local_irq_save(flags);
	__this_cpu_write(session->cpus->completion.span, 0);
	note_completion(session, bio, bio->bi_status);
	local_irq_restore(flags);
}

static int start_block(struct katra_session *session)
{
	struct katra_block *block = kvzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);

	if (!block)
		return -ENOMEM;
	raw_spin_lock_init(&block->lock);
	block->inflight = katra_inflight_new();
	if (!block->inflight) {
		kvfree(block);
		return -ENOMEM;
	}
	session->block = block;
	return 0;
}

static void stop_block(struct katra_session *session)
{
	kvfree(session->block->inflight);
	kvfree(session->block);
}

KATRA_PROBE(on_request_complete, block_rq_complete, probe_request_complete);
KATRA_PROBE(on_bio_complete, block_bio_complete, probe_bio_complete);
KATRA_PROBE(on_queue, block_bio_queue, probe_queue);

#else /* CONFIG_BLOCK */

u64 katra_block_waker(struct katra_session *session)
{
	return 0;
}

#endif /* CONFIG_BLOCK */

const struct katra_source katra_block_source = {
	.name = "block",
	.groups = KATRA_GROUP_BLOCK,
#ifdef CONFIG_BLOCK
	.probes = { &on_request_complete, &on_bio_complete, &on_queue },
	.start = start_block,
	.stop = stop_block,
#endif
};

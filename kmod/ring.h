/* SPDX-License-Identifier: GPL-2.0 */
/* A ring's memory, and appending to a lane. The ordering rules are in <katra/ring.h>. */
#ifndef _KATRA_RING_H
#define _KATRA_RING_H

#include <linux/cpumask.h>
#include <linux/mm_types.h>

#include <katra/ioctl.h>
#include <katra/record.h>
#include <katra/ring.h>
#include <katra/vocabulary.h>

#include "bell.h"

/* The module's own view of a lane. User space can write the table, so that is never read back. */
struct katra_lane_writer {
	struct katra_lane_head *shared;
	const u32 *tail;
	void *data;
	u32 size;
	u32 wake_fill;		/* at most the size: beyond it, each record rings the bell */
	struct katra_bell *bell;
};

struct katra_ring_memory {
	void *base;
	struct page **pages;
	struct katra_ring_size size;
	struct katra_lane_writer *lanes;	/* nr_cpu_ids of them */
};

u64 katra_ring_bytes(const struct cpumask *cpus, u32 lane_size);
int katra_ring_init(struct katra_ring_memory *ring, const struct cpumask *cpus, u32 lane_size,
		    enum katra_clock clock);
void katra_ring_destroy(struct katra_ring_memory *ring);
void katra_ring_set_bell(struct katra_ring_memory *ring, struct katra_bell *bell, u32 part);
void katra_ring_arm(struct katra_ring_memory *ring);
int katra_ring_map(struct katra_ring_memory *ring, struct vm_area_struct *vma, bool body);
vm_fault_t katra_ring_fault(struct katra_ring_memory *ring, struct vm_fault *vmf,
			    unsigned long index);

static __always_inline void katra_lane_drop(const struct katra_lane_writer *lane)
{
	WRITE_ONCE(lane->shared->dropped, READ_ONCE(lane->shared->dropped) + 1);
}

/**
 * katra_lane_reserve() - find room for a record, or count it as dropped
 * @lane: this CPU's, with its other writers shut out until katra_lane_commit()
 * @size: a multiple of 8
 * @head: set to what katra_lane_commit() needs
 *
 * The head and the tail may hold anything: the result lies within the lane all the same.
 *
 * Return: where the record goes, or NULL.
 */
static __always_inline struct katra_record *
katra_lane_reserve(const struct katra_lane_writer *lane, u32 size, u32 *head)
{
	u32 at = READ_ONCE(lane->shared->head);
	/* Pairs with the reader's release: it is done with the bytes before the tail. */
	u64 used = at - smp_load_acquire(lane->tail);
	u32 offset = at & (lane->size - 8);

	if (unlikely(used + size > lane->wake_fill)) {
		katra_bell_ring(lane->bell);
		if (used + size > lane->size)
			goto drop;
	}
	if (unlikely(offset + size > lane->size)) {
		size += lane->size - offset;
		if (used + size > lane->size)
			goto drop;
		*(u32 *)(lane->data + offset) = KATRA_KIND_PAD;
		offset = 0;
	}
	*head = at + size;
	return lane->data + offset;

drop:
	katra_lane_drop(lane);
	return NULL;
}

static __always_inline void katra_lane_commit(const struct katra_lane_writer *lane, u32 head)
{
	/* Pairs with the reader's acquire: the record is whole before the head covers it. */
	smp_store_release(&lane->shared->head, head);
}

#endif /* _KATRA_RING_H */

// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"

/* Offsets within a ring have 32 bits. */
#define RING_MAX SZ_1G

/* A ring that does not fit must fail, and not set the OOM killer on the game. */
#define RING_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Pages that one fault maps. */
#define FAULT_AROUND 16

static u32 table_size(void)
{
	return PAGE_ALIGN(sizeof(struct katra_ring) + nr_cpu_ids * sizeof(struct katra_lane));
}

static u32 heads_size(void)
{
	return PAGE_ALIGN(nr_cpu_ids * sizeof(struct katra_lane_head));
}

u64 katra_ring_bytes(const struct cpumask *cpus, u32 lane_size)
{
	return table_size() + heads_size() + PAGE_ALIGN((u64)cpumask_weight(cpus) * lane_size);
}

static unsigned long nr_pages(const struct katra_ring_memory *ring)
{
	return (ring->size.table + ring->size.body) >> PAGE_SHIFT;
}

static void lay_out(struct katra_ring_memory *ring, const struct cpumask *cpus, u32 lane_size,
		    enum katra_clock clock)
{
	struct katra_ring *header = ring->base;
	struct katra_lane *table = ring->base + sizeof(*header);
	u32 data = table_size() + heads_size();
	unsigned int cpu;

	*header = (struct katra_ring) {
		.magic = KATRA_RING_MAGIC,
		.nr_cpus = nr_cpu_ids,
		.clock = clock,
		.table_size = ring->size.table,
		.body_size = ring->size.body,
	};
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		struct katra_lane *lane = &table[cpu];

		lane->size = cpumask_test_cpu(cpu, cpus) ? lane_size : 0;
		lane->head_offset = table_size() + cpu * sizeof(struct katra_lane_head);
		lane->data_offset = data;
		ring->lanes[cpu] = (struct katra_lane_writer) {
			.shared = ring->base + lane->head_offset,
			.tail = &lane->tail,
			.data = ring->base + data,
			.size = lane->size,
		};
		data += lane->size;
	}
}

/* @ring starts zeroed. After a failure, too, it needs katra_ring_destroy(). */
int katra_ring_init(struct katra_ring_memory *ring, const struct cpumask *cpus, u32 lane_size,
		    enum katra_clock clock)
{
	u64 bytes = katra_ring_bytes(cpus, lane_size);
	unsigned long i;

	if (bytes > RING_MAX)
		return -EFBIG;
	ring->size.table = table_size();
	ring->size.body = bytes - table_size();
	ring->lanes = kvcalloc(nr_cpu_ids, sizeof(*ring->lanes), GFP_KERNEL_ACCOUNT);
	ring->pages = kvcalloc(nr_pages(ring), sizeof(*ring->pages), GFP_KERNEL_ACCOUNT);
	if (!ring->lanes || !ring->pages)
		return -ENOMEM;

	for (i = 0; i < nr_pages(ring); i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		ring->pages[i] = alloc_page(RING_GFP);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	ring->base = vmap(ring->pages, nr_pages(ring), VM_MAP, PAGE_KERNEL);
	if (!ring->base)
		return -ENOMEM;
	lay_out(ring, cpus, lane_size, clock);
	return 0;
}

void katra_ring_destroy(struct katra_ring_memory *ring)
{
	unsigned long i;

	if (ring->base)
		vunmap(ring->base);
	for (i = 0; ring->pages && i < nr_pages(ring) && ring->pages[i]; i++)
		put_page(ring->pages[i]);
	kvfree(ring->pages);
	kvfree(ring->lanes);
	memset(ring, 0, sizeof(*ring));
}

/* Before the first write. A lane rings @bell once more than one @part of it is full. */
void katra_ring_set_bell(struct katra_ring_memory *ring, struct katra_bell *bell, u32 part)
{
	unsigned int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		ring->lanes[cpu].bell = bell;
		ring->lanes[cpu].wake_fill = ring->lanes[cpu].size / part;
	}
}

/* Asks the same of the programs that write @ring. */
void katra_ring_arm(struct katra_ring_memory *ring)
{
	unsigned int cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		const struct katra_lane_writer *lane = &ring->lanes[cpu];
		u32 room = lane->size - lane->wake_fill;

		if (READ_ONCE(lane->shared->wake_room) != room)
			WRITE_ONCE(lane->shared->wake_room, room);
	}
}

/* Every page is mapped now, so that no write to a lane ever faults. */
int katra_ring_map(struct katra_ring_memory *ring, struct vm_area_struct *vma, bool body)
{
	unsigned long first = body ? ring->size.table >> PAGE_SHIFT : 0;
	unsigned long count = (body ? ring->size.body : ring->size.table) >> PAGE_SHIFT;

	if (vma_pages(vma) != count)
		return -EINVAL;
	return vm_insert_pages(vma, vma->vm_start, ring->pages + first, &count);
}

/* For a mapping of the body that starts out empty. @index counts the body's pages. */
vm_fault_t katra_ring_fault(struct katra_ring_memory *ring, struct vm_fault *vmf,
			    unsigned long index)
{
	unsigned long total = ring->size.body >> PAGE_SHIFT, count;
	struct page **pages = ring->pages + (ring->size.table >> PAGE_SHIFT);
	int ret;

	if (index >= total)
		return VM_FAULT_SIGBUS;
	count = min3(total - index, (vmf->vma->vm_end - vmf->address) >> PAGE_SHIFT,
		     FAULT_AROUND - index % FAULT_AROUND);
	/* This stops at a page that is there already. If that is the first, another thread won. */
	ret = vm_insert_pages(vmf->vma, vmf->address, pages + index, &count);
	return ret && ret != -EBUSY ? vmf_error(ret) : VM_FAULT_NOPAGE;
}

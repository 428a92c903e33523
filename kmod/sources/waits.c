// SPDX-License-Identifier: GPL-2.0
/* Where the kernel holds a thread up on its own account: finding memory, and the GPU's fences. */
#include <linux/dma-fence.h>
#include <linux/mm.h>
#include <linux/swap.h>

struct compact_control;

#include <trace/events/compaction.h>
#include <trace/events/dma_fence.h>
#include <trace/events/vmscan.h>

#include "event.h"
#include "probes.h"

#define EDGE(session, span, phase, name, ...) \
	katra_write_span(session, KATRA_SPAN_##span, KATRA_PHASE_##phase, \
			 &(union katra_raw_view) { .name = { __VA_ARGS__ } })

static void probe_reclaim_begin(void *data, KATRA_RECLAIM_BEGIN_PARAMS)
{
	EDGE(data, RECLAIM, BEGIN, reclaim, .order = order);
}

static void probe_reclaim_end(void *data, KATRA_RECLAIM_END_PARAMS)
{
	EDGE(data, RECLAIM, END, reclaim_end, .pages = pages);
}

KATRA_PROBE(on_reclaim_begin, mm_vmscan_direct_reclaim_begin, probe_reclaim_begin);
KATRA_PROBE(on_reclaim_end, mm_vmscan_direct_reclaim_end, probe_reclaim_end);

const struct katra_source katra_reclaim_source = {
	.name = "reclaim",
	.groups = KATRA_GROUP_RECLAIM,
	.probes = { &on_reclaim_end, &on_reclaim_begin },
};

#ifdef CONFIG_MEMCG
static void probe_memcg_begin(void *data, KATRA_RECLAIM_BEGIN_PARAMS)
{
	EDGE(data, RECLAIM, BEGIN, reclaim, .order = order, .cgroup = true);
}

KATRA_PROBE(on_memcg_begin, mm_vmscan_memcg_reclaim_begin, probe_memcg_begin);
KATRA_PROBE(on_memcg_end, mm_vmscan_memcg_reclaim_end, probe_reclaim_end);
#endif

const struct katra_source katra_memcg_source = {
	.name = "memcg_reclaim",
	.groups = KATRA_GROUP_RECLAIM,
#ifdef CONFIG_MEMCG
	.probes = { &on_memcg_end, &on_memcg_begin },
#endif
};

#ifdef CONFIG_COMPACTION
static void probe_compaction_begin(void *data, struct compact_control *control, unsigned long start,
				   unsigned long end, bool sync)
{
	EDGE(data, COMPACTION, BEGIN, compaction, .synchronous = sync);
}

static void probe_compaction_end(void *data, struct compact_control *control, unsigned long start,
				 unsigned long end, bool sync, int status)
{
	EDGE(data, COMPACTION, END, compaction, .synchronous = sync, .status = status);
}

KATRA_PROBE(on_compaction_begin, mm_compaction_begin, probe_compaction_begin);
KATRA_PROBE(on_compaction_end, mm_compaction_end, probe_compaction_end);
#endif

const struct katra_source katra_compaction_source = {
	.name = "compaction",
	.groups = KATRA_GROUP_RECLAIM,
#ifdef CONFIG_COMPACTION
	.probes = { &on_compaction_end, &on_compaction_begin },
#endif
};

/* Only these two fields are safe: a fence's driver may be gone once it has signalled. */
static void probe_fence_begin(void *data, struct dma_fence *fence)
{
	EDGE(data, FENCE, BEGIN, dma_fence, .context = fence->context, .seqno = fence->seqno);
}

static void probe_fence_end(void *data, struct dma_fence *fence)
{
	EDGE(data, FENCE, END, dma_fence, .context = fence->context, .seqno = fence->seqno);
}

KATRA_PROBE(on_fence_begin, dma_fence_wait_start, probe_fence_begin);
KATRA_PROBE(on_fence_end, dma_fence_wait_end, probe_fence_end);

const struct katra_source katra_fence_source = {
	.name = "dma_fence",
	.groups = KATRA_GROUP_GPU,
	.probes = { &on_fence_end, &on_fence_begin },
};

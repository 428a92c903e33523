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

static void edge(void *session, enum katra_span span, enum katra_phase phase, u64 a, u64 b)
{
	katra_write_span(session, span, phase, &(struct katra_raw_payload) { a, b });
}

static void probe_reclaim_begin(void *data, KATRA_RECLAIM_BEGIN_PARAMS)
{
	edge(data, KATRA_SPAN_RECLAIM, KATRA_PHASE_BEGIN, order, false);
}

static void probe_reclaim_end(void *data, KATRA_RECLAIM_END_PARAMS)
{
	edge(data, KATRA_SPAN_RECLAIM, KATRA_PHASE_END, pages, 0);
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
	edge(data, KATRA_SPAN_RECLAIM, KATRA_PHASE_BEGIN, order, true);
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
	edge(data, KATRA_SPAN_COMPACTION, KATRA_PHASE_BEGIN, sync, 0);
}

static void probe_compaction_end(void *data, struct compact_control *control, unsigned long start,
				 unsigned long end, bool sync, int status)
{
	edge(data, KATRA_SPAN_COMPACTION, KATRA_PHASE_END, sync, status);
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
	edge(data, KATRA_SPAN_FENCE, KATRA_PHASE_BEGIN, fence->context, fence->seqno);
}

static void probe_fence_end(void *data, struct dma_fence *fence)
{
	edge(data, KATRA_SPAN_FENCE, KATRA_PHASE_END, fence->context, fence->seqno);
}

KATRA_PROBE(on_fence_begin, dma_fence_wait_start, probe_fence_begin);
KATRA_PROBE(on_fence_end, dma_fence_wait_end, probe_fence_end);

const struct katra_source katra_fence_source = {
	.name = "dma_fence",
	.groups = KATRA_GROUP_GPU,
	.probes = { &on_fence_end, &on_fence_begin },
};

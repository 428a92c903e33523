/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints with the names and prototypes of those in drivers that no guest can run. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM katra_gpu

#if !defined(_KATRA_GPU_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KATRA_GPU_TRACE_H

#include <linux/tracepoint.h>

struct amdgpu_bo;
struct xe_bo;

TRACE_EVENT(amdgpu_bo_move,
	    TP_PROTO(struct amdgpu_bo *bo, u32 to, u32 from),
	    TP_ARGS(bo, to, from),
	    TP_STRUCT__entry(__field(u32, to)),
	    TP_fast_assign(__entry->to = to;),
	    TP_printk("to %u", __entry->to));

TRACE_EVENT(xe_bo_move,
	    TP_PROTO(struct xe_bo *bo, u32 to, u32 from, bool lacks_source),
	    TP_ARGS(bo, to, from, lacks_source),
	    TP_STRUCT__entry(__field(bool, move_lacks_source)),
	    TP_fast_assign(__entry->move_lacks_source = lacks_source;),
	    TP_printk("lacks source %d", __entry->move_lacks_source));

#endif /* _KATRA_GPU_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH tests
#define TRACE_INCLUDE_FILE gpu_trace
#include <trace/define_trace.h>

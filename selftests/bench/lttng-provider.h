/* SPDX-License-Identifier: MIT */
/* LTTng-UST's counterpart of a span event with the file payload. It includes this several times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng-provider.h"

#if !defined(KATRA_BENCH_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define KATRA_BENCH_PROVIDER_H

#include <lttng/tracepoint.h>

#include <katra/payloads.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, file_read,
	LTTNG_UST_TP_ARGS(int, phase, uint64_t, span, const struct katra_file_payload *, read),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint8_t, phase, phase)
		lttng_ust_field_integer(uint64_t, span, span)
		lttng_ust_field_integer(uint64_t, file, read->file)
		lttng_ust_field_integer(uint64_t, offset, read->offset)
		lttng_ust_field_integer(uint64_t, length, read->length)
		lttng_ust_field_integer(uint32_t, flags, read->flags)
		lttng_ust_field_integer(int64_t, result, read->result)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>

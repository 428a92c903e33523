/* SPDX-License-Identifier: MIT */
/* The perf events that an ordinary user may open on a child, and their buffers. */
#ifndef KATRA_RECORD_OBSERVE_PERF_H
#define KATRA_RECORD_OBSERVE_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "record/session/session.h"
#include "util/alloc.h"

/* Not a divisor of the kernel's tick, so that the two do not keep step. */
#define SAMPLE_PERIOD_NS (1900 * NS_PER_US)
#define MINOR_FAULT_PERIOD 128

/* What every record tells: a sample at its start, and any other at its end. */
struct perf_origin {
	uint32_t pid, tid;
	uint64_t time;
};

struct perf_buffer {
	struct perf_event_mmap_page *page;
	size_t size; /* of the data */
	int fd; /* it is readable when the buffer is half full */
	uint16_t cpu;
	bool has_stacks; /* else it has switches, faults, mappings and tasks */
	bool overflowed; /* one lost record has been counted before the kernel told of any */
	uint64_t head, tail;
	uint64_t next_ns; /* the time of the record at the tail, or UINT64_MAX */
};

struct perf {
	VECTOR(struct perf_buffer) buffers;
	VECTOR(int) fds; /* of all events */
	int stackless; /* the errno that left it without samples, or 0 */
	byte_vector whole; /* a record that wraps around its buffer's end */
};

struct perf_record {
	const struct perf_event_header *header;
	const struct perf_buffer *buffer;
	struct perf_origin origin;
};

/* 0 if this user may have the events, else an errno. */
int perf_probe(void);

/* They follow @pid and its descendants from its next exec on. Returns 0 or an errno. */
int perf_open(struct perf *perf, pid_t pid, uint32_t groups);
void perf_close(struct perf *perf);

struct perf_reader {
	void (*record)(void *context, const struct perf_record *record);
	void (*loss)(void *context, const struct perf_buffer *buffer, uint64_t count);
	void *context;
};

/* Hands on the records up to @until_ns, in time order. Times are outside any time namespace. */
void perf_read(struct perf *perf, uint64_t until_ns, const struct perf_reader *reader);

#endif

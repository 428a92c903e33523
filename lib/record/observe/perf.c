// SPDX-License-Identifier: MIT
#include "record/observe/perf.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include <katra/vocabulary.h>

#include "record/observe/registers.h"

/* Of a CPU's buffer for samples. The one for its other records is a quarter of that. */
#define BUFFER_MOST (1U << 20)
#define BUFFER_LEAST (64U << 10)
#define SWITCH_BUFFER_SHARE 4

/* A sample takes the whole size in its buffer, however little of the stack there is. */
#define STACK_SIZE(buffer_size) MIN(MAX((buffer_size) / 32, 8U << 10), 32U << 10)

/* The kernel's default for perf_event_mlock_kb. */
#define CHARGED_PER_CPU (516U << 10)

/* With less room than this, a switch may not have fitted. */
#define NEARLY_FULL 64

static struct perf_event_attr software_event(uint64_t config, uint64_t period)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = config,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.enable_on_exec = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

/* The event of major faults also brings the records that are no samples. */
static struct perf_event_attr main_event(uint32_t groups)
{
	bool faults = groups & KATRA_GROUP_FAULT;
	struct perf_event_attr attr =
		software_event(faults ? PERF_COUNT_SW_PAGE_FAULTS_MAJ : PERF_COUNT_SW_DUMMY, 1);

	attr.sample_type |= PERF_SAMPLE_ADDR;
	attr.context_switch = 1;
	attr.task = 1;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.mmap = 1;
	attr.mmap_data = faults;
	return attr;
}

static struct perf_event_attr sampling_event(size_t buffer_size)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_CPU_CLOCK, SAMPLE_PERIOD_NS);

	attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.sample_regs_user = SAMPLED_REGISTERS;
	attr.sample_stack_user = STACK_SIZE(buffer_size);
	return attr;
}

static int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_probe(void)
{
	struct perf_event_attr attr = main_event(KATRA_GROUP_FAULT);
	int fd = open_event(&attr, 0, -1);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* Returns its descriptor, or -1. */
static int add_event(struct perf *perf, struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = open_event(&attr, pid, cpu);

	if (fd >= 0)
		*vector_add(&perf->fds) = fd;
	return fd;
}

static int add_buffer(struct perf *perf, struct perf_event_attr attr, pid_t pid, int cpu,
		      size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *base;
	int fd;

	size = MAX(size, page);
	attr.watermark = 1;
	attr.wakeup_watermark = size / 2;
	fd = add_event(perf, attr, pid, cpu);
	if (fd < 0)
		return -1;
	base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED) {
		errno = errno == EPERM ? ENOMEM : errno;
		return -1;
	}
	*vector_add(&perf->buffers) =
		(struct perf_buffer){ base, size, fd, cpu, attr.sample_stack_user };
	return fd;
}

static bool open_on_cpu(struct perf *perf, pid_t pid, int cpu, uint32_t groups, size_t size)
{
	int fd = add_buffer(perf, main_event(groups), pid, cpu, size / SWITCH_BUFFER_SHARE), minor;

	if (fd < 0)
		return errno == ENODEV; /* the CPU is offline */
	if (groups & KATRA_GROUP_FAULT) {
		minor = add_event(perf,
				  software_event(PERF_COUNT_SW_PAGE_FAULTS_MIN, MINOR_FAULT_PERIOD),
				  pid, cpu);
		if (minor < 0 || ioctl(minor, PERF_EVENT_IOC_SET_OUTPUT, fd))
			return false;
	}
	return !(groups & KATRA_GROUP_STACK) ||
	       add_buffer(perf, sampling_event(size), pid, cpu, size) >= 0;
}

/* An inherited event can have a buffer only if it is bound to one CPU. */
static int open_all(struct perf *perf, pid_t pid, uint32_t groups, size_t size)
{
	for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++) {
		if (!open_on_cpu(perf, pid, cpu, groups, size)) {
			int cause = errno;

			perf_close(perf);
			return cause;
		}
	}
	return perf->buffers.count ? 0 : ENODEV;
}

/*
 * The kernel charges the buffers to the user, up to a share for each CPU. io_uring holds that same
 * account against RLIMIT_MEMLOCK, so a part of the limit is left for the game.
 */
static size_t buffer_size(void)
{
	uint64_t cpus = get_nprocs(), size = BUFFER_MOST;
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	while (size > 2 * BUFFER_LEAST && limit.rlim_cur >= BUFFER_MOST &&
	       cpus * MIN(size + size / SWITCH_BUFFER_SHARE, CHARGED_PER_CPU) >
		       limit.rlim_cur / 4 * 3)
		size /= 2;
	return size;
}

int perf_open(struct perf *perf, pid_t pid, uint32_t groups)
{
	size_t size = buffer_size();
	int cause;

	*perf = (struct perf){ 0 };
	while ((cause = open_all(perf, pid, groups, size)) == ENOMEM && size > BUFFER_LEAST)
		size /= 2;
	if (!cause || !(groups & KATRA_GROUP_STACK) ||
	    open_all(perf, pid, groups & ~KATRA_GROUP_STACK, size))
		return cause;
	perf->stackless = cause;
	return 0;
}

void perf_close(struct perf *perf)
{
	for (size_t i = 0; i < perf->buffers.count; i++)
		munmap(perf->buffers.items[i].page,
		       sysconf(_SC_PAGESIZE) + perf->buffers.items[i].size);
	for (size_t i = 0; i < perf->fds.count; i++)
		close(perf->fds.items[i]);
	free(perf->buffers.items);
	free(perf->fds.items);
	free(perf->whole.items);
	memset(perf, 0, sizeof(*perf));
}

/* Records are aligned to words, so no word wraps. */
static const void *word_at(const struct perf_buffer *buffer, uint64_t position)
{
	return (const char *)buffer->page + buffer->page->data_offset +
	       (position & (buffer->size - 1));
}

static struct perf_origin origin_at_tail(const struct perf_buffer *buffer)
{
	const struct perf_event_header *header = word_at(buffer, buffer->tail);
	uint64_t at = buffer->tail + (header->type == PERF_RECORD_SAMPLE ?
					      sizeof(*header) :
					      header->size - sizeof(struct perf_origin));
	const uint32_t *ids = word_at(buffer, at);

	return (struct perf_origin){ ids[0], ids[1], *(const uint64_t *)word_at(buffer, at + 8) };
}

static void peek(struct perf_buffer *buffer)
{
	buffer->next_ns = buffer->tail == buffer->head ? UINT64_MAX : origin_at_tail(buffer).time;
}

/*
 * The kernel tells of a loss only before the next record that fits. By then the events around the
 * gap would have gone into the trace as if none were missing.
 */
static void refresh(struct perf_buffer *buffer, const struct perf_reader *reader)
{
	buffer->head = load_acquire(&buffer->page->data_head);
	if (!buffer->has_stacks && !buffer->overflowed &&
	    buffer->head - buffer->tail > buffer->size - NEARLY_FULL) {
		buffer->overflowed = true;
		reader->loss(reader->context, buffer, 1);
	}
	peek(buffer);
}

static void take(struct perf *perf, struct perf_buffer *buffer, const struct perf_reader *reader)
{
	struct perf_record record = { word_at(buffer, buffer->tail), buffer,
				      origin_at_tail(buffer) };
	size_t size = record.header->size,
	       to_end = buffer->size - (buffer->tail & (buffer->size - 1));

	if (size > to_end) {
		perf->whole.count = 0;
		bytes_append(&perf->whole, record.header, to_end);
		bytes_append(&perf->whole, word_at(buffer, 0), size - to_end);
		record.header = (const void *)perf->whole.items;
	}
	if (record.header->type == PERF_RECORD_LOST) {
		reader->loss(
			reader->context, buffer,
			excess(((const uint64_t *)(record.header + 1))[1], buffer->overflowed));
		buffer->overflowed = false;
	} else {
		reader->record(reader->context, &record);
	}
	buffer->tail += size;
	store_release(&buffer->page->data_tail, buffer->tail);
	peek(buffer);
}

void perf_read(struct perf *perf, uint64_t until_ns, const struct perf_reader *reader)
{
	struct perf_buffer *buffers = perf->buffers.items, *end = buffers + perf->buffers.count;

	for (struct perf_buffer *buffer = buffers; buffer < end; buffer++)
		refresh(buffer, reader);
	while (buffers != end) {
		struct perf_buffer *first = buffers;

		for (struct perf_buffer *buffer = buffers; buffer < end; buffer++)
			first = buffer->next_ns < first->next_ns ? buffer : first;
		if (first->next_ns > until_ns)
			break;
		take(perf, first, reader);
	}
}

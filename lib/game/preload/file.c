// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>

#include "file.h"
#include "game/wine/unix/wine.h"
#include "search.h"

#define SLOW_READ_NS NS_PER_MS
#define QUICK_READS_PER_SAMPLE 64

static THREAD_LOCAL uint32_t quick_reads;
THREAD_LOCAL struct katra_file_payload last_read;

void file_begin(struct file_call *call, enum katra_kind kind)
{
	call->kind = kind;
	call->span = katra_span_id();
	katra_write_file(kind, KATRA_PHASE_BEGIN, call->span, &call->file);
}

static uint64_t position(int fd)
{
	int saved = errno;
	off_t offset = lseek(fd, 0, SEEK_CUR);

	errno = saved;
	return MAX(offset, 0);
}

static void sample_latency(const struct file_call *call, uint64_t took_ns)
{
	struct katra_io_payload io = {
		.latency_ns = took_ns,
		.bytes = call->file.result,
		.op = KATRA_IO_READ,
	};

	if (took_ns >= SLOW_READ_NS || quick_reads++ % QUICK_READS_PER_SAMPLE == 0)
		katra_write_io(KATRA_KIND_FS_LATENCY, KATRA_PHASE_INSTANT, call->span, &io);
}

static bool may_be_summed(enum katra_kind kind, uint64_t length)
{
	return (kind == KATRA_KIND_FILE_READ || kind == KATRA_KIND_FILE_WRITE) &&
	       length <= KATRA_SUMMED_BYTES;
}

/* For a call that was meant for a sum, and turned out long or failed. */
static void begin_late(struct file_call *call, int64_t result, uint64_t took_ns)
{
	if (call->file.offset == (uint64_t)AT_POSITION)
		call->file.offset = excess(position(call->fd), MAX(result, 0) + call->read_ahead);
	call->file.flags |= KATRA_FILE_LATE;
	call->span = katra_span_id();
	katra_write_event(&(struct katra_event){
		.kind = call->kind,
		.phase = KATRA_PHASE_BEGIN,
		.span = call->span,
		.estimate = { took_ns, 100 },
		.payload_type = KATRA_PAYLOAD_FILE,
		.payload = &call->file,
	});
}

void file_end(struct file_call *call, int64_t result)
{
	uint64_t took_ns = 0;

	if (call->sum) {
		call->file.file = call->sum->file;
		if (sum_end(call->sum, result, &took_ns))
			return;
		begin_late(call, result, took_ns);
	} else if (!call->span) {
		return;
	} else if (call->stored && call->started_ns) {
		took_ns = monotonic_ns() - call->started_ns;
		if (result >= 0 && may_be_summed(call->kind, call->file.length))
			sums_note_single(call->file.file, call->started_ns, took_ns);
	}
	call->file.result = result;
	if (result == -1)
		call->file.flags = errno;
	else if (call->stored && call->kind == KATRA_KIND_FILE_READ)
		sample_latency(call, took_ns);
	if (call->kind == KATRA_KIND_FILE_READ)
		last_read = call->file;
	katra_write_file(call->kind, KATRA_PHASE_END, call->span, &call->file);
}

static struct file_call stored_transfer(enum katra_kind kind, int fd, int64_t offset,
					uint64_t length)
{
	return (struct file_call){ .kind = kind,
				   .stored = true,
				   .file = { .offset = offset, .length = length },
				   .fd = fd };
}

ssize_t transfer_end_resumed(struct sum *sum, ssize_t result)
{
	struct file_call call = stored_transfer(sum->kind, sum->use.fd, sum->offset, sum->length);

	call.sum = sum;
	file_end(&call, result);
	return result;
}

/* Returns whether the call gets a span. */
static bool transfer_prepare(struct file_call *call, enum katra_kind kind, int fd, int64_t offset,
			     uint64_t length)
{
	bool is_short = may_be_summed(kind, length);
	struct sum_use use = sum_use(kind, fd);
	struct fd_file file;

	*call = stored_transfer(kind, fd, offset, length);
	if (is_short && (call->sum = sum_find(use)))
		return false;
	file = fd_lookup(fd);
	call->file.file = file.key;
	call->stored = file.type == FD_STORED;
	if (!call->stored) {
		call->file.offset = 0;
		call->file.flags = file.type == FD_STREAM ? KATRA_FILE_STREAM : 0;
		return file.type == FD_BAD ||
		       (file.type == FD_STREAM && kind == KATRA_KIND_FILE_READ);
	}
	if (is_short && (call->sum = sum_begin(use, kind, file.key)))
		return false;
	if (offset == AT_POSITION)
		call->file.offset = position(fd);
	call->started_ns = monotonic_ns();
	return true;
}

void transfer_begin(struct file_call *call, enum katra_kind kind, int fd, int64_t offset,
		    uint64_t length, const void *caller)
{
	if (!transfer_prepare(call, kind, fd, offset, length))
		return;
	if (kind == KATRA_KIND_FILE_READ && call->stored && wine_has_touched(caller, length))
		call->file.flags |= KATRA_FILE_TOUCHED;
	file_begin(call, kind);
}

void stdio_read_begin(struct file_call *call, int fd, size_t buffered, uint64_t length)
{
	bool single = transfer_prepare(call, KATRA_KIND_FILE_READ, fd, AT_POSITION, length);

	call->file.flags |= KATRA_FILE_STDIO;
	if (!single)
		return;
	call->file.offset -= MIN(buffered, call->file.offset);
	file_begin(call, KATRA_KIND_FILE_READ);
}

void open_begin(struct file_call *call, const char *path, int flags)
{
	ssize_t length = readable_length(path);

	*call = (struct file_call){ .started_ns = monotonic_ns(), .file.flags = flags };
	if (length >= 0)
		call->file.file = katra_write_string(path, length);
	file_begin(call, KATRA_KIND_FILE_OPEN);
}

void open_end(struct file_call *call, int base, const char *path, int fd)
{
	if (fd >= 0)
		call->file.file = fd_opened(fd, path, path ? strlen(path) : 0) ?: call->file.file;
	file_end(call, fd);
	if (fd < 0)
		search_missed(call->started_ns, "open", base, path);
}

void close_begin(struct file_call *call, int fd)
{
	struct fd_file file = fd_lookup(fd);

	*call = (struct file_call){ .file.file = file.key };
	if (file.type >= FD_STREAM)
		file_begin(call, KATRA_KIND_FILE_CLOSE);
}

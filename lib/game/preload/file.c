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

static void sample_latency(const struct file_call *call)
{
	struct katra_io_payload io = {
		.latency_ns = monotonic_ns() - call->started_ns,
		.bytes = call->file.result,
		.op = KATRA_IO_READ,
	};

	if (io.latency_ns >= SLOW_READ_NS || quick_reads++ % QUICK_READS_PER_SAMPLE == 0)
		katra_write_io(KATRA_KIND_FS_LATENCY, KATRA_PHASE_INSTANT, call->span, &io);
}

void file_end(struct file_call *call, int64_t result)
{
	if (!call->span)
		return;
	call->file.result = result;
	if (result == -1)
		call->file.flags = errno;
	else if (call->started_ns && call->kind == KATRA_KIND_FILE_READ)
		sample_latency(call);
	if (call->kind == KATRA_KIND_FILE_READ)
		last_read = call->file;
	katra_write_file(call->kind, KATRA_PHASE_END, call->span, &call->file);
}

static uint64_t position(int fd)
{
	int saved = errno;
	off_t offset = lseek(fd, 0, SEEK_CUR);

	errno = saved;
	return MAX(offset, 0);
}

static bool transfer_prepare(struct file_call *call, enum katra_kind kind, int fd, int64_t offset)
{
	struct fd_file file = fd_lookup(fd);

	*call = (struct file_call){ .stored = file.type == FD_STORED, .file.file = file.key };
	if (file.type == FD_NAMELESS || (file.type == FD_STREAM && kind != KATRA_KIND_FILE_READ))
		return false;
	if (file.type == FD_STREAM)
		call->file.flags = KATRA_FILE_STREAM;
	else if (file.type == FD_STORED)
		call->file.offset = offset == AT_POSITION ? position(fd) : (uint64_t)offset;
	if (kind == KATRA_KIND_FILE_READ && file.type == FD_STORED)
		call->started_ns = monotonic_ns();
	return true;
}

void transfer_begin(struct file_call *call, enum katra_kind kind, int fd, int64_t offset,
		    uint64_t length, const void *caller)
{
	if (!transfer_prepare(call, kind, fd, offset))
		return;
	call->file.length = length;
	if (kind == KATRA_KIND_FILE_READ && call->stored && wine_has_touched(caller, length))
		call->file.flags |= KATRA_FILE_TOUCHED;
	file_begin(call, kind);
}

void stdio_read_begin(struct file_call *call, int fd, size_t buffered, uint64_t length)
{
	if (!transfer_prepare(call, KATRA_KIND_FILE_READ, fd, AT_POSITION))
		return;
	call->file.offset -= MIN(buffered, call->file.offset);
	call->file.length = length;
	call->file.flags |= KATRA_FILE_STDIO;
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

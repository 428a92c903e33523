// SPDX-License-Identifier: MIT
/* ReadFile and NtReadFile. A handle's path comes from the read that Wine makes for it. */
#include "dll.h"

struct read {
	uint64_t span;
	unsigned int kind;
	struct katra_file_payload file;
};

static struct read read_begin(unsigned int kind, uint64_t offset, uint64_t length)
{
	struct read read = { katra_span_id(), kind, { .offset = offset, .length = length } };

	katra_windows_call(KATRA_BRIDGE_FORGET_READ, 0, 0, 0, 0);
	katra_write_file(kind, KATRA_PHASE_BEGIN, read.span, &read.file);
	return read;
}

/* @bytes is negative if the caller cannot tell. */
static void read_end(struct read *read, uint32_t error, int64_t bytes)
{
	struct katra_file_payload inner = { 0 };

	katra_windows_call(KATRA_BRIDGE_LAST_READ, ID(&inner), 0, 0, 0);
	read->file.file = inner.file;
	read->file.offset = read->file.offset ?: inner.offset;
	read->file.flags = error;
	read->file.result = error ? -1 : bytes < 0 ? inner.result : bytes;
	katra_write_file(read->kind, KATRA_PHASE_END, read->span, &read->file);
}

FUNCTION(NTSTATUS, L"ntdll.dll", NtReadFile, HANDLE file, HANDLE event, void *apc, void *context,
	 IO_STATUS_BLOCK *io, void *buffer, ULONG length, LARGE_INTEGER *offset, ULONG *key)
{
	struct read read;
	NTSTATUS status;

	if (!recording())
		return ORIGINAL(NtReadFile)(file, event, apc, context, io, buffer, length, offset,
					    key);
	read = read_begin(KATRA_KIND_NT_READ_FILE,
			  offset && offset->QuadPart > 0 ? offset->QuadPart : 0, length);
	status = ORIGINAL(NtReadFile)(file, event, apc, context, io, buffer, length, offset, key);
	/* Once a read has been reported to another thread, that one may have freed its block. */
	read_end(&read, status, status || event || apc || context ? -1 : (int64_t)io->Information);
	return status;
}

FUNCTION(BOOL, L"kernelbase.dll", ReadFile, HANDLE file, void *buffer, DWORD length, DWORD *done,
	 OVERLAPPED *overlapped)
{
	struct read read;
	BOOL succeeded;

	if (!recording())
		return ORIGINAL(ReadFile)(file, buffer, length, done, overlapped);
	read = read_begin(KATRA_KIND_READ_FILE,
			  overlapped ? (uint64_t)overlapped->OffsetHigh << 32 | overlapped->Offset :
				       0,
			  length);
	succeeded = ORIGINAL(ReadFile)(file, buffer, length, done, overlapped);
	read_end(&read, succeeded ? 0 : GetLastError(),
		 succeeded && done && !overlapped ? (int64_t)*done : -1);
	return succeeded;
}

struct function *const file_functions[] = { &function_NtReadFile, &function_ReadFile, NULL };

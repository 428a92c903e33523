// SPDX-License-Identifier: MIT
/* Waits and reads in the current folder, between two marks of its own. */
#include "program.h"

#include <katra_windows.h>
#include <winternl.h>

typedef NTSTATUS WINAPI nt_read_file(HANDLE, HANDLE, void *, void *, IO_STATUS_BLOCK *, void *,
				     ULONG, LARGE_INTEGER *, ULONG *);

static void talk_to_server(void)
{
	KATRA_ZONE("server");
	HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);

	for (int i = 0; i < 5; i++)
		CHECK(SetEvent(event) && ResetEvent(event));
	CHECK(WaitForSingleObject(event, 300) == WAIT_TIMEOUT);
	CHECK(!OpenMutexA(SYNCHRONIZE, FALSE, "no such mutex"));
	Sleep(10);
}

static void look_up_names(void)
{
	KATRA_ZONE("names");

	for (int i = 0; i < 3; i++)
		CHECK(GetFileAttributesA("assets\\missing.pak") == INVALID_FILE_ATTRIBUTES);
	CHECK(GetFileAttributesA("assets\\LEVEL.PAK") != INVALID_FILE_ATTRIBUTES);
	CHECK(GetFileAttributesA("assets\\level.pak") != INVALID_FILE_ATTRIBUTES);
}

static void search_and_park(void)
{
	KATRA_ZONE("bursts");
	CONDITION_VARIABLE never = CONDITION_VARIABLE_INIT;
	SRWLOCK lock = SRWLOCK_INIT;

	for (int i = 0; i < 1000; i++)
		CHECK(GetFileAttributesA("assets\\Gone.dds") == INVALID_FILE_ATTRIBUTES);
	AcquireSRWLockExclusive(&lock);
	CHECK(!SleepConditionVariableSRW(&never, &lock, 10, 0));
}

/* The sizes are those of wineserver's messages, for which these must not be taken. */
static void read_files(void)
{
	nt_read_file *nt_read = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "NtReadFile");
	HANDLE file = CreateFileA("assets\\level.pak", GENERIC_READ | GENERIC_WRITE, 0, NULL,
				  OPEN_EXISTING, 0, NULL);
	KATRA_ZONE("reads");
	IO_STATUS_BLOCK io;
	char buffer[64] = "";
	DWORD done;

	CHECK(WriteFile(file, buffer, 64, &done, NULL));
	SetLastError(1234);
	CHECK(ReadFile(file, buffer, 64, &done, NULL) && done == 64 && GetLastError() == 1234);
	CHECK(!nt_read(file, NULL, NULL, NULL, &io, buffer, 16, &(LARGE_INTEGER){ .QuadPart = 990 },
		       NULL));
	CHECK(!ReadFile((HANDLE)0x7ff0, buffer, 1, &done, NULL));
	CHECK(GetLastError() == ERROR_INVALID_HANDLE);
}

static void read_much(void)
{
	HANDLE file = CreateFileA("assets\\level.pak", GENERIC_READ, FILE_SHARE_READ, NULL,
				  OPEN_EXISTING, 0, NULL);
	void *buffer = VirtualAlloc(NULL, 8 << 20, MEM_COMMIT, PAGE_READWRITE);
	KATRA_ZONE("much");
	DWORD done;

	CHECK(ReadFile(file, buffer, 8 << 20, &done, NULL) && CloseHandle(file));
}

static void emit_own_events(void)
{
	katra_counter("entities", -5000000000LL);
	katra_emit(&(struct katra_event){
		.kind = KATRA_KIND_KATRA_ALLOCATE,
		.request = 77,
		.payload_type = KATRA_PAYLOAD_MEM,
		.payload = &(struct katra_mem_payload){ 1ULL << 40, 16, 3 },
	});
	katra_frame_mark();
	SAY("enabled", katra_enabled());
	SAY("thread", katra_thread_id());
	SAY("windows_thread", GetCurrentThreadId());
	SAY("dll", !!GetModuleHandleA("katra.dll"));
}

static void emit_many(int count)
{
	LARGE_INTEGER start, end, frequency;

	QueryPerformanceFrequency(&frequency);
	QueryPerformanceCounter(&start);
	for (int i = 0; i < count; i++)
		katra_emit_none(KATRA_KIND_KATRA_GRAPH_OP, KATRA_PHASE_INSTANT, i);
	QueryPerformanceCounter(&end);
	SAY("ns_per_event", (end.QuadPart - start.QuadPart) * 1e9 / frequency.QuadPart / count);
}

int main(int argc, char **argv)
{
	talk_to_server();
	look_up_names();
	search_and_park();
	read_much();
	read_files();
	emit_own_events();
	if (argc > 1) {
		KATRA_ZONE("many");

		emit_many(atoi(argv[1]));
	}
	return 0;
}

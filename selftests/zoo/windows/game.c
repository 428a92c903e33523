// SPDX-License-Identifier: MIT
/*
 * A Windows game with wineserver requests in each frame, and a thread that keeps wineserver busy.
 * By turns, a frame waits for a worker's event or for a timeout. Then it prints the worker's id,
 * on which the test stops wineserver, and goes on until there is a file named "done".
 */
#include <katra_windows.h>
#include <stdio.h>

#define CALM_FRAMES 10
#define ROUNDS 5
#define STALL_MS 500

static HANDLE go, done;
static volatile uint32_t worker;

static void ask_server(void)
{
	CloseHandle(CreateEventA(NULL, FALSE, FALSE, NULL));
}

static DWORD WINAPI work(void *unused)
{
	worker = katra_thread_id();
	while (WaitForSingleObject(go, INFINITE) == WAIT_OBJECT_0) {
		for (DWORD start = GetTickCount(); GetTickCount() - start < STALL_MS;)
			continue;
		SetEvent(done);
	}
	return 0;
}

static DWORD WINAPI chatter(void *unused)
{
	for (;;) {
		ask_server();
		Sleep(1);
	}
	return 0;
}

static void calm_frames(void)
{
	for (int i = 0; i < CALM_FRAMES; i++) {
		ask_server();
		Sleep(15);
		katra_frame_mark();
	}
}

int main(void)
{
	go = CreateEventA(NULL, FALSE, FALSE, NULL);
	done = CreateEventA(NULL, FALSE, FALSE, NULL);
	CreateThread(NULL, 0, work, NULL, 0, NULL);
	CreateThread(NULL, 0, chatter, NULL, 0, NULL);
	while (!worker)
		Sleep(1);
	calm_frames();
	for (int i = 0; i < ROUNDS; i++) {
		SignalObjectAndWait(go, done, INFINITE, FALSE);
		calm_frames();
		WaitForSingleObject(done, STALL_MS);
		calm_frames();
	}
	printf("%u\n", worker);
	fflush(stdout);
	while (GetFileAttributesA("done") == INVALID_FILE_ATTRIBUTES)
		calm_frames();
	calm_frames();
	return 0;
}

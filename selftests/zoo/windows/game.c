// SPDX-License-Identifier: MIT
/*
 * A Windows game with one wineserver request in each frame. One frame waits for a worker's event.
 * Later it prints a line, on which the test stops wineserver, and goes on until a frame was long.
 */
#include <katra_windows.h>
#include <stdio.h>

#define CALM_FRAMES 20
#define STALL_MS 500

static HANDLE go, done;

static DWORD WINAPI work(void *unused)
{
	DWORD start;

	WaitForSingleObject(go, INFINITE);
	for (start = GetTickCount(); GetTickCount() - start < STALL_MS;)
		continue;
	SetEvent(done);
	Sleep(INFINITE);
	return 0;
}

/* Returns its time in ms. */
static DWORD frame(void)
{
	DWORD start = GetTickCount();

	CloseHandle(CreateEventA(NULL, FALSE, FALSE, NULL));
	Sleep(15);
	katra_frame_mark();
	return GetTickCount() - start;
}

static void calm_frames(void)
{
	for (int i = 0; i < CALM_FRAMES; i++)
		frame();
}

int main(void)
{
	go = CreateEventA(NULL, FALSE, FALSE, NULL);
	done = CreateEventA(NULL, FALSE, FALSE, NULL);
	CreateThread(NULL, 0, work, NULL, 0, NULL);
	calm_frames();
	SignalObjectAndWait(go, done, INFINITE, FALSE);
	calm_frames();
	puts("stop wineserver");
	fflush(stdout);
	for (int i = 0; i < 1000 && frame() < STALL_MS; i++)
		continue;
	calm_frames();
	return 0;
}

// SPDX-License-Identifier: MIT
/*
 * usage: subject SCENE
 * The program that the stepper walks through, for Linux and for Windows. Its functions have every
 * shape of frame that compilers make.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#endif

#define APART __attribute__((noinline))
#define MAX_CALLS 32

static volatile int sink, three = 3;
static void (*chosen)(void);

static APART int leaf(int number)
{
	return number * sink + 1;
}

static int (*volatile pointer)(int) = leaf;

static APART void touch(void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

static APART int crowded(int number)
{
	int a = pointer(number), b = pointer(a), c = pointer(b), d = pointer(c), e = pointer(d);
	int f = pointer(e), g = pointer(f);

	return pointer(g) + a * b + c * d + e * f + g * number;
}

static APART int tail_calls(int number)
{
	if (number & 1)
		return crowded(number);
	return pointer(crowded(number) + number);
}

static APART int growing(int number)
{
	touch(__builtin_alloca(number * 40));
	return tail_calls(number) + 1;
}

static APART int realigned(int number)
{
	_Alignas(64) char aligned[64];

	touch(aligned);
	touch(__builtin_alloca(number));
	return growing(number) + growing(number + 1);
}

static APART int large(int number)
{
	char room[9000];

	touch(room);
	return crowded(number) + 1;
}

static APART __attribute__((cold)) void rare(void)
{
	sink++;
}

static APART int recursive(int number)
{
	switch (number) {
	case 0:
		return realigned(three) + 1;
	case 1:
		rare();
		sink = large(number);
		break;
	case 2:
		sink = crowded(number);
		break;
	case 3:
		sink = tail_calls(number);
		break;
	case 4:
		sink = growing(number);
		break;
	}
	sink = recursive(number - 1);
	return sink;
}

static int compare(const void *a, const void *b)
{
	return leaf(*(const int *)a) - leaf(*(const int *)b);
}

static APART void shapes(void)
{
	sink = recursive(three + 2);
}

static APART void library(void)
{
	int numbers[] = { 3, 1, 4, 1, 5 };
	char text[32];

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	sink = snprintf(text, sizeof(text), "%d %s", three, "frames");
	sink = (int)strtol(text, NULL, 10);
}

#ifdef __aarch64__
#define BREAKPOINT(calls, count)                                           \
	do {                                                               \
		register void *x0 __asm__("x0") = (calls);                 \
		register long x1 __asm__("x1") = (count);                  \
		__asm__ volatile("brk 0" : : "r"(x0), "r"(x1) : "memory"); \
	} while (0)
#else
#define BREAKPOINT(calls, count) __asm__ volatile("int3" : : "a"(calls), "d"(count) : "memory")
#endif

/* The system's unwinder needs it there. */
#if defined(_WIN32) && !defined(_WIN64)
#define KEEP_FRAME_POINTER() touch(__builtin_frame_address(0))
#else
#define KEEP_FRAME_POINTER()
#endif

static APART void watched(void)
{
	void *calls[MAX_CALLS], **first = calls, **end = calls;

	KEEP_FRAME_POINTER();
#ifdef _WIN32
	end += RtlCaptureStackBackTrace(0, MAX_CALLS, calls, NULL);
#else
	end += backtrace(calls, MAX_CALLS);
#endif
	while (first < end && *first != __builtin_return_address(0))
		first++;
	/* Wine 8 goes on past the thread's start. */
	for (void **at = first; at < end; at++)
		if (!*at)
			end = at;
	BREAKPOINT(first, end - first);
	chosen();
	BREAKPOINT(first, 0);
}

#ifdef _WIN32
static HANDLE event;

static void calls_to_system(void)
{
	LARGE_INTEGER time;

	QueryPerformanceCounter(&time);
	Sleep(1);
	sink = WaitForSingleObject(event, 1);
	/* A Unix call, and no syscall. */
	GetSystemTimePreciseAsFileTime((FILETIME *)&time);
}

static DWORD WINAPI thread(void *unused)
{
	KEEP_FRAME_POINTER();
	watched();
	return 0;
}

static void CALLBACK apc(ULONG_PTR unused)
{
	watched();
	sink++;
}

static LONG CALLBACK handler(EXCEPTION_POINTERS *exception)
{
	watched();
	return EXCEPTION_CONTINUE_SEARCH;
}

static LRESULT CALLBACK window_procedure(HWND window, UINT message, WPARAM wide, LPARAM narrow)
{
	watched();
	return 0;
}

#ifdef _WIN64
void handwritten(void);
#endif

static void play(const char *scene)
{
	KEEP_FRAME_POINTER();
	event = CreateEventA(NULL, FALSE, FALSE, NULL);
	if (!strcmp(scene, "thread")) {
		WaitForSingleObject(CreateThread(NULL, 0, thread, NULL, 0, NULL), INFINITE);
	} else if (!strcmp(scene, "apc")) {
		QueueUserAPC(apc, GetCurrentThread(), 0);
		SleepEx(INFINITE, TRUE);
	} else if (!strcmp(scene, "exception")) {
		AddVectoredExceptionHandler(1, handler);
		*(volatile int *)(intptr_t)three = 0;
		sink++;
	} else if (!strcmp(scene, "callback")) {
		RegisterClassA(
			&(WNDCLASSA){ .lpfnWndProc = window_procedure, .lpszClassName = "a" });
		CreateWindowA("a", "", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
#ifdef _WIN64
	} else if (!strcmp(scene, "handwritten")) {
		chosen = handwritten;
#endif
	}
	watched();
}
#else
static void handler(int number)
{
	sink = crowded(number);
}

static void calls_to_system(void)
{
	struct timespec time;

	/* Stepping is too slow for clock_gettime()'s loop, and breaks arm64's locks, as in raise().
	 */
	clock_getres(CLOCK_MONOTONIC, &time);
	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1000 }, NULL);
	syscall(SYS_tkill, syscall(SYS_gettid), SIGUSR1);
	syscall(SYS_tkill, syscall(SYS_gettid), SIGUSR2);
	sink++;
}

static void *thread(void *unused)
{
	watched();
	return NULL;
}

static void (*compiled)(void (*)(void));

static void through_jit(void)
{
	compiled(shapes);
	sink++;
}

/* A function that keeps a frame pointer, and calls its argument. */
static void compile(void)
{
#if defined(__aarch64__)
	static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					 0xd65f03c0 };
#elif defined(__x86_64__)
	static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
	static const uint8_t code[] = { 0x55, 0x89, 0xe5, 0xff, 0x55, 0x08, 0x5d, 0xc3 };
#endif
	char *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	compiled = (void (*)(void (*)(void)))page;
}

static void play(const char *scene)
{
	pthread_t other;

	/* On i386 the two kinds of handler return in different ways. */
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_SIGINFO },
		  NULL);
	if (!strcmp(scene, "thread")) {
		pthread_create(&other, NULL, thread, NULL);
		pthread_join(other, NULL);
	} else if (!strcmp(scene, "jit")) {
		compile();
		chosen = through_jit;
	}
	watched();
}
#endif

static void everything(void)
{
	shapes();
	library();
	calls_to_system();
	sink++;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	chosen = !strcmp(argv[1], "all") || !strcmp(argv[1], "thread") ? everything : shapes;
	play(argv[1]);
	return 1;
}

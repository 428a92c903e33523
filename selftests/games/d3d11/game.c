// SPDX-License-Identifier: MIT
/* A Direct3D 11 game with planted stalls. ../bin/play starts it, and describes them. */
#include "graphics.h"
#include "program.h"

#include <string.h>

#define NS_PER_MS 1000000LL
#define FRAME_NS (1000 * NS_PER_MS / 60)
#define GAP_FRAMES 60
#define SPELL_FRAMES 20
#define SPELLS_PER_STALL 6
#define READ_BYTES (4 << 20)
#define STEPS_PER_LOOK 100000

struct stall {
	const char *name;
	void (*run)(int64_t deadline);
	int frames;
	/* Another thread does the work, and the game notices only once its queue of frames is full.
	 */
	BOOL deferred;
};

static int64_t stall_ns;
static int frame;
static HANDLE orders, results;
static FILE *truth;

static int64_t now(void)
{
	LARGE_INTEGER count, rate;

	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&rate);
	return (int64_t)((double)count.QuadPart * 1e9 / (double)rate.QuadPart);
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	if (!value) {
		fprintf(stderr, "%s is not set: start this game with play\n", name);
		exit(2);
	}
	return value;
}

/* Each caller has its own factor, or the compiler would make them one function. */
static inline __attribute__((always_inline)) void compute(int64_t deadline, uint32_t factor)
{
	volatile uint32_t state = 1;

	while (now() < deadline)
		for (int i = 0; i < STEPS_PER_LOOK; i++)
			state = state * factor + 1;
}

static __attribute__((noinline)) void plan_routes(int64_t deadline)
{
	compute(deadline, 13);
}

static __attribute__((noinline)) void bake_lights(int64_t deadline)
{
	compute(deadline, 21);
}

static __attribute__((noinline)) void move_crowd(int64_t deadline)
{
	compute(deadline - stall_ns + stall_ns / SPELLS_PER_STALL, 29);
}

static DWORD WINAPI serve(void *unused)
{
	while (WaitForSingleObject(orders, INFINITE) == WAIT_OBJECT_0) {
		bake_lights(now() + stall_ns);
		SetEvent(results);
	}
	return 0;
}

static void await_worker(int64_t deadline)
{
	SetEvent(orders);
	WaitForSingleObject(results, INFINITE);
}

static void sleep_until(int64_t deadline)
{
	int64_t left = deadline - now();

	if (left > 0)
		Sleep((DWORD)((left + NS_PER_MS / 2) / NS_PER_MS));
}

static void read_asset(int64_t deadline)
{
	HANDLE file = CreateFileA(setting("GAME_ASSET"), GENERIC_READ, FILE_SHARE_READ, NULL,
				  OPEN_EXISTING, 0, NULL);
	static char buffer[READ_BYTES];
	DWORD got;

	while (now() < deadline) {
		CHECK(ReadFile(file, buffer, sizeof(buffer), &got, NULL));
		if (!got)
			SetFilePointer(file, 0, NULL, FILE_BEGIN);
	}
	CloseHandle(file);
}

static void link_shader(int64_t deadline)
{
	graphics_use_new_shader();
}

static const struct stall *find_stall(const char *name)
{
	static const struct stall stalls[] = {
		{ "sleep", sleep_until, 1 },	  { "read", read_asset, 1 },
		{ "link", link_shader, 1, TRUE }, { "work", plan_routes, 1 },
		{ "worker", await_worker, 1 },	  { "spell", move_crowd, SPELL_FRAMES },
	};

	for (size_t i = 0; i < ARRAYSIZE(stalls); i++)
		if (!strcmp(name, stalls[i].name))
			return &stalls[i];
	fprintf(stderr, "unknown stall '%s'\n", name);
	exit(2);
}

/* Returns the time that drawing and presenting took. */
static int64_t finish_frame(void)
{
	int64_t start = now(), took;

	graphics_draw(frame++);
	graphics_present();
	took = now() - start;
	sleep_until(start + FRAME_NS);
	return took;
}

static int64_t calm_frames(int count)
{
	int64_t longest = 0;

	for (int i = 0; i < count; i++) {
		int64_t took = finish_frame();

		longest = max(longest, took);
	}
	return longest;
}

static void suffer(const struct stall *stall)
{
	static const char *separator = "";

	for (int i = 0; i < stall->frames; i++) {
		int64_t start = now(), took, later;
		int first = frame;

		stall->run(start + stall_ns);
		took = now() - start;
		later = calm_frames(i + 1 < stall->frames ? 1 : GAP_FRAMES - i);
		fprintf(truth, "%s\n{\"frame\": %d, \"stall\": \"%s\", \"duration_ns\": %lld}",
			separator, first, stall->name, took + (stall->deferred ? later : 0));
		separator = ",";
	}
}

int main(void)
{
	char *names = strdup(setting("GAME_STALLS"));

	stall_ns = strtol(setting("GAME_STALL_MS"), NULL, 10) * NS_PER_MS;
	truth = fopen(setting("GAME_TRUTH"), "wb");
	orders = CreateEventA(NULL, FALSE, FALSE, NULL);
	results = CreateEventA(NULL, FALSE, FALSE, NULL);
	CHECK(names && truth && CreateThread(NULL, 0, serve, NULL, 0, NULL));
	graphics_start();

	fputs("{\"stalls\": [", truth);
	calm_frames(GAP_FRAMES);
	for (const char *name = strtok(names, " "); name; name = strtok(NULL, " "))
		suffer(find_stall(name));
	graphics_end();
	fprintf(truth, "\n], \"presents\": %d}\n", frame);
	free(names);
	return fclose(truth) != 0;
}

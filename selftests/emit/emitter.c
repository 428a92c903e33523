// SPDX-License-Identifier: MIT
/* usage: emitter SCENE [COUNT]. Uses libkatra as a game would, for test_emit.py to check. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <katra.h>

#include "util/clock.h"

#define CHECK(condition)                                                        \
	do {                                                                    \
		if (!(condition)) {                                             \
			fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
			exit(1);                                                \
		}                                                               \
	} while (0)

static long count = 1;

/* Field N of the event with the span S; test_emit.py has the same formula. */
#define V(n) ((span * 16 + (n)) * 0x9e3779b97f4a7c15ULL)
#define EMIT(name, ...)                                                                           \
	katra_emit_##name(kind, span % 4, span, &(struct katra_##name##_payload){ __VA_ARGS__ }), \
		span++

static uint64_t emit_each_payload(unsigned int kind, uint64_t span)
{
	katra_emit_none(kind, span % 4, span), span++;
	EMIT(file, .file = V(0), .offset = V(1), .length = V(2), .flags = V(3), .result = V(4));
	EMIT(mem, .size = V(0), .align = V(1), .arena = V(2));
	EMIT(sync, .kind = V(0), .value = V(1));
	EMIT(thread, .action = V(0), .extra = V(1));
	EMIT(d3d12, V(0), V(1), V(2), V(3));
	EMIT(vulkan, V(0), V(1), V(2), V(3));
	EMIT(gpu, .counter = V(0), .value = V(1));
	EMIT(io, .queue_depth = V(0), .latency_ns = V(1), .bytes = V(2), .op = V(3));
	EMIT(katra, .subsystem = V(0), .state = V(1), .detail = V(2));
	EMIT(shader, .stage = V(0), .input_hash = V(1), .output_hash = V(2));
	EMIT(cache, .layer = V(0), .hit = V(1), .key = V(2), .size = V(3));
	EMIT(present, .frame = V(0), .present_mode = V(1));
	EMIT(decompress, .input_bytes = V(0), .output_bytes = V(1), .format = V(2),
	     .latency_ns = V(3));
	EMIT(raw, V(0), V(1), V(2), V(3));
	return span;
}

static void vocabulary(void)
{
	uint64_t span = 1;

	for (unsigned int kind = 0; kind < 63; kind++) {
		if (kind != KATRA_KIND_D3D12)
			span = emit_each_payload(kind, span);
		for (unsigned int call = 0; kind == KATRA_KIND_D3D12 && call < 19; call++)
			span = emit_each_payload(KATRA_D3D12(call), span);
	}
	printf("%u\n", katra_statistic(KATRA_STAT_FALLBACKS));
}

/* Bit N of the span's low four says whether optional field N is there. */
static void optional(void)
{
	for (uint64_t span = 16; span < 32; span++)
		katra_emit(&(struct katra_event){
			.kind = KATRA_CALL(KATRA_KIND_VK_COPY, span % 15),
			.span = span,
			.request = span & 1 ? V(4) : 0,
			.causes = { span & 2 ? V(5) : 0, span & 2 ? V(6) : 0 },
			.resource = { span & 4 ? V(7) : 0, span & 4 ? 300 : 0 },
			.estimate = { span & 8 ? V(8) : 0, span & 8 ? 75 : 0 },
			.payload_type = KATRA_PAYLOAD_VULKAN,
			.payload = &(struct katra_vulkan_payload){ V(0), V(1), V(2), V(3) },
		});
}

static void names(void)
{
	static char long_name[5000];

	for (size_t i = 0; i + 1 < sizeof(long_name); i++)
		long_name[i] = (char)('a' + i % 26);
	{
		KATRA_ZONE("outer");
		KATRA_ZONE("inner \033[2J\"<b>\xff");
		katra_counter("entities", -5);
	}
	katra_mark(long_name);
	katra_emit_file(KATRA_KIND_FILE_OPEN, KATRA_PHASE_INSTANT, 0,
			&(struct katra_file_payload){ .file = katra_string("/a/level.pak") });
	katra_frame_mark();
	katra_frame_mark();
}

static void literal_zone(void)
{
	KATRA_ZONE("literal \xe9");
}

/* Enough of them for the quick way, and one in a new attachment. */
static void zones(void)
{
	char name[16];

	for (int i = 0; i < 1000; i++) {
		literal_zone();
		snprintf(name, sizeof(name), "varies %d", i % 3);
		katra_zone_end(katra_zone_begin(name));
	}
	katra_detach();
	CHECK(!katra_attach());
	literal_zone();
	katra_zone_end(katra_zone_begin(NULL));
}

static void *mark_in_thread(void *name)
{
	katra_mark(name);
	return NULL;
}

static void mark_from_new_thread(const char *name)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, mark_in_thread, (void *)name));
	CHECK(!pthread_join(thread, NULL));
}

static void wait_for(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && !status);
}

static void paused(void)
{
	pid_t child;

	katra_mark("before");
	CHECK(!katra_pause() && !katra_enabled());
	katra_mark("hidden");
	mark_from_new_thread("hidden");
	child = fork();
	if (!child)
		_exit(katra_enabled());
	wait_for(child);
	usleep(20000);
	CHECK(!katra_resume() && katra_enabled());
	katra_mark("after");
}

static void family(void)
{
	pid_t child;

	katra_mark("parent");
	child = fork();
	if (!child) {
		/* A new thread attaches first, and the forking one must still get its new id. */
		mark_from_new_thread("child's thread");
		katra_mark("child");
		execl("/proc/self/exe", "emitter", "marks", NULL);
		_exit(1);
	}
	wait_for(child);
	katra_mark("parent");
	printf("%d %d\n", getpid(), child);
}

static void marks(void)
{
	for (long i = 0; i < count; i++)
		katra_emit_raw(KATRA_KIND_KATRA_EPOCH, KATRA_PHASE_INSTANT, 0,
			       &(struct katra_raw_payload){ i });
}

static int mapped_rings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int rings = 0;

	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		rings += strstr(line, "rw-s") && !strstr(line, " 00000000 ") &&
			 (strstr(line, "/dev/katra") || strstr(line, "/katra-ring"));
	fclose(maps);
	return rings;
}

static void *write_until_told(void *stop)
{
	while (!load_acquire((int *)stop))
		marks();
	return NULL;
}

/* The ring goes away, again and again, under a thread that is writing to it. */
static void detaching(void)
{
	pthread_t thread;
	int stop = 0;

	katra_detach();
	CHECK(!katra_enabled() && !mapped_rings() && katra_pause() == -ENOTCONN);
	katra_mark("hidden");
	CHECK(!katra_attach() && mapped_rings() == 1);
	katra_mark("back");

	CHECK(!pthread_create(&thread, NULL, write_until_told, &stop));
	for (int i = 0; i < 500; i++) {
		katra_detach();
		CHECK(!katra_attach());
		usleep(100);
	}
	store_release(&stop, 1);
	CHECK(!pthread_join(thread, NULL));
}

/* Every descriptor is closed, and its number used for a file that must stay empty and open. */
static void closing(void)
{
	FILE *file;
	struct stat status;

	katra_mark("before");
	closefrom(3);
	file = tmpfile();
	CHECK(file);
	for (int fd = 4; fd < 1000; fd++)
		CHECK(dup2(fileno(file), fd) == fd);
	errno = EDOM;
	katra_mark("after");
	CHECK(errno == EDOM);
	mark_from_new_thread("thread");
	for (int fd = 3; fd < 1000; fd++)
		CHECK(!fstat(fd, &status) && S_ISREG(status.st_mode) && !status.st_size);
}

static void naps(void)
{
	for (long i = 0; i < count; i++) {
		katra_counter("awake at", (int64_t)monotonic_ns());
		katra_counter("sleeping at", (int64_t)monotonic_ns());
		usleep(20000);
	}
	katra_counter("awake at", (int64_t)monotonic_ns());
}

static void unrecorded(void)
{
	CHECK(!katra_enabled() && !katra_session() && !katra_thread_id());
	CHECK(katra_attach() == -ENOTCONN && katra_snapshot() == -ENOTCONN);
	names();
	katra_write_none(KATRA_KIND_MARK, KATRA_PHASE_INSTANT, 0);
	CHECK(!mapped_rings() && fcntl(900, F_GETFD) < 0);
}

int main(int argc, char **argv)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		SCENE(vocabulary), SCENE(optional),   SCENE(names),	SCENE(paused),
		SCENE(family),	   SCENE(marks),      SCENE(detaching), SCENE(closing),
		SCENE(naps),	   SCENE(unrecorded), SCENE(zones),
	};

	if (argc > 2)
		count = strtol(argv[2], NULL, 10);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}

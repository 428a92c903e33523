// SPDX-License-Identifier: MIT
/* Stalls that are made of many small things, and waits that nobody else is to blame for. */
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "scene.h"

#define SYNCS 100
#define TURNS 30
#define LOBBY_PORT 7777

static const struct sockaddr_un bus = { AF_UNIX, "/run/user/0/bus" };
static void (*overlay_hook)(uint64_t ns);
static pthread_spinlock_t objects;
static char message[32];
static int fd;

static int stream_socket(const void *address, socklen_t size, bool listens)
{
	int stream = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);

	if (listens)
		MUST(!bind(stream, address, size) && !listen(stream, 1));
	else
		MUST(!connect(stream, address, size));
	return stream;
}

static void answer_each_after(uint64_t ns)
{
	int client = accept(fd, NULL, NULL);

	MUST(client >= 0);
	while (recv(client, message, sizeof(message), MSG_WAITALL) > 0) {
		if (ns)
			nap(ns);
		MUST(write(client, message, sizeof(message)) > 0);
	}
	close(client);
}

static void await_answer(void)
{
	MUST(poll(&(struct pollfd){ fd, POLLIN }, 1, 25000) == 1);
	MUST(recv(fd, message, sizeof(message), 0) > 0);
}

/* On a busy host, waking the guest's other CPU would cost as much as an answer does. */
static void listen_as_bus(void)
{
	pin_to(0);
	fd = stream_socket(&bus, sizeof(bus), true);
}

static void serve_bus(void)
{
	answer_each_after(3 * MS);
}

static void connect_to_bus(void)
{
	fd = stream_socket(&bus, sizeof(bus), false);
}

/* https://github.com/libsdl-org/SDL/issues/3907, https://github.com/libsdl-org/SDL/pull/12111 */
static void pump_key_events(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;) {
		MUST(send(fd, message, sizeof(message), 0) > 0);
		await_answer();
	}
}

SCENE(dbus, WAITS, connect_to_bus, .stall = pump_key_events, .outsider = "dbus-daemon",
      .open = listen_as_bus, .serve = serve_bus);

static int lobby_socket(bool listens)
{
	struct sockaddr_in lobby = { AF_INET, htons(LOBBY_PORT), { htonl(INADDR_LOOPBACK) } };

	return stream_socket(&lobby, sizeof(lobby), listens);
}

static void listen_as_lobby(void)
{
	fd = lobby_socket(true);
}

static void serve_lobby(void)
{
	answer_each_after(0);
}

static void connect_to_lobby(void)
{
	fd = lobby_socket(false);
}

/*
 * Nagle's algorithm keeps the body until the header is acknowledged, which the other side delays.
 * https://github.com/godotengine/godot/issues/16187
 */
static void ask_lobby(void)
{
	for (uint64_t end = stall_end(); now_ns() < end;) {
		MUST(send(fd, message, 4, 0) > 0 && send(fd, message, sizeof(message) - 4, 0) > 0);
		await_answer();
	}
}

SCENE(nagle, WAITS, connect_to_lobby, .stall = ask_lobby, .outsider = "mock",
      .open = listen_as_lobby, .serve = serve_lobby);

/* This thread owns the clipboard too: https://github.com/libsdl-org/SDL/issues/3725 */
static void paste_own_text(void)
{
	int ends[2];

	MUST(!pipe2(ends, O_CLOEXEC | O_NONBLOCK));
	MUST(!poll(&(struct pollfd){ ends[0], POLLIN }, 1, STALL_NS / MS));
	close(ends[0]);
	close(ends[1]);
}

SCENE(self_paste, WAITS, .stall = paste_own_text);

static void open_log(void)
{
	fd = must_open("disk/trucks_d3d11.log", O_WRONLY | O_CREAT | O_APPEND);
}

/* https://github.com/doitsujin/dxvk/issues/3231 */
static void warn_of_each_query(void)
{
	static const char line[] = "warn: no such interface\n";

	for (uint64_t end = stall_end(); now_ns() < end;)
		MUST(write(fd, line, sizeof(line) - 1) > 0);
}

SCENE(log_flood, RUNS, open_log, .stall = warn_of_each_query);

static void run_commands(void)
{
	compute(STALL_NS / SYNCS);
}

/* https://github.com/doitsujin/dxvk/pull/2494 */
static void lock_many_buffers(void)
{
	for (int i = 0; i < SYNCS; i++) {
		start_job();
		await_job();
	}
}

SCENE(many_syncs, WAITS, .stall = lock_many_buffers, .worker = "dxvk-cs", .job = run_commands);

static void make_object_table(void)
{
	pthread_spin_init(&objects, PTHREAD_PROCESS_PRIVATE);
}

/* It goes on working long after the frame thread has stopped asking for the lock. */
static void register_objects(void)
{
	for (int i = 0; i < TURNS; i++) {
		pthread_spin_lock(&objects);
		compute(STALL_NS / TURNS);
		pthread_spin_unlock(&objects);
		compute(MS / 20);
	}
	compute(STALL_NS / 2);
}

/* https://github.com/godotengine/godot/pull/123221 */
static void look_up_objects(void)
{
	start_job();
	for (uint64_t end = stall_end(); now_ns() < end;) {
		pthread_spin_lock(&objects);
		pthread_spin_unlock(&objects);
		compute(MS / 10);
	}
}

SCENE(spin_lock, RUNS, make_object_table, await_job, look_up_objects, .worker = "loader",
      .job = register_objects);

static void load_overlay(void)
{
	void *overlay = dlopen("./gameoverlayrenderer.so", RTLD_NOW);

	MUST(overlay && (overlay_hook = dlsym(overlay, "on_input_event")));
}

/* https://github.com/ValveSoftware/Proton/issues/3316 */
static void move_mouse(void)
{
	overlay_hook(STALL_NS);
}

SCENE(overlay, RUNS, load_overlay, .stall = move_mouse);

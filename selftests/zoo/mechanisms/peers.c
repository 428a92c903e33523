// SPDX-License-Identifier: MIT
/* Waits for other programs. Each is a mock whose name says nothing: only its address does. */
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "scene.h"

#define X_SOCKET "/tmp/.X11-unix/X9"
#define WAYLAND_SOCKET "/run/user/0/wayland-9"
#define PULSE_SOCKET "/run/user/0/pulse/native"
#define MATCH_PORT 27015
#define DNS_PORT 53
#define LOG_LINE 128
#define LOG_LINES 64

static int listener, peer = -1;
static char message[32];

static int unix_socket(const char *path, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (listens)
		MUST(!bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, 1));
	else
		MUST(!connect(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

static void answer_late(void)
{
	int client = accept(listener, NULL, NULL);

	MUST(client >= 0);
	while (read(client, message, sizeof(message)) > 0) {
		nap(STALL_NS);
		MUST(write(client, message, sizeof(message)) > 0);
	}
	close(client);
}

static void listen_as_x(void)
{
	listener = unix_socket(X_SOCKET, true);
}

static void connect_to_x(void)
{
	peer = unix_socket(X_SOCKET, false);
}

static void query_pointer(void)
{
	MUST(write(peer, message, sizeof(message)) > 0);
	MUST(poll(&(struct pollfd){ peer, POLLIN }, 1, -1) == 1);
	MUST(recv(peer, message, sizeof(message), 0) > 0);
}

SCENE(x_server, WAITS, connect_to_x, .stall = query_pointer, .outsider = "mock",
      .open = listen_as_x, .serve = answer_late);

static void listen_as_compositor(void)
{
	listener = unix_socket(WAYLAND_SOCKET, true);
}

static void connect_to_compositor(void)
{
	peer = unix_socket(WAYLAND_SOCKET, false);
}

static void make_round_trip(void)
{
	struct iovec data = { message, sizeof(message) };
	struct msghdr header = { .msg_iov = &data, .msg_iovlen = 1 };

	MUST(sendmsg(peer, &header, MSG_DONTWAIT) > 0);
	MUST(ppoll(&(struct pollfd){ peer, POLLIN }, 1, NULL, NULL) == 1);
	MUST(recvmsg(peer, &header, MSG_DONTWAIT) > 0);
}

SCENE(wayland, WAITS, connect_to_compositor, .stall = make_round_trip, .outsider = "mock",
      .open = listen_as_compositor, .serve = answer_late);

static void listen_as_pulse(void)
{
	listener = unix_socket(PULSE_SOCKET, true);
}

static void connect_to_pulse(void)
{
	peer = unix_socket(PULSE_SOCKET, false);
}

static void start_stream(void)
{
	MUST(send(peer, message, sizeof(message), 0) > 0);
	MUST(read(peer, message, sizeof(message)) > 0);
}

SCENE(pulse, WAITS, connect_to_pulse, .stall = start_stream, .outsider = "mock",
      .open = listen_as_pulse, .serve = answer_late);

static int udp_socket(uint16_t port, bool listens)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (listens)
		MUST(!bind(fd, (struct sockaddr *)&address, sizeof(address)));
	else
		MUST(!connect(fd, (struct sockaddr *)&address, sizeof(address)));
	return fd;
}

/* A query that comes back with these flags says that there is no such name. */
static void return_datagram_late(void)
{
	struct sockaddr_in sender;
	socklen_t length = sizeof(sender);
	unsigned char packet[512];
	ssize_t size;

	size = recvfrom(listener, packet, sizeof(packet), 0, (struct sockaddr *)&sender, &length);
	MUST(size >= 4);
	packet[2] = 0x81;
	packet[3] = 0x83;
	nap(STALL_NS);
	MUST(sendto(listener, packet, size, 0, (struct sockaddr *)&sender, length) == size);
}

static void listen_as_match(void)
{
	listener = udp_socket(MATCH_PORT, true);
}

static void join_match(void)
{
	peer = udp_socket(MATCH_PORT, false);
}

static void exchange_inputs(void)
{
	fd_set readable;

	FD_ZERO(&readable);
	FD_SET(peer, &readable);
	MUST(send(peer, message, sizeof(message), 0) > 0);
	MUST(select(peer + 1, &readable, NULL, NULL, &(struct timeval){ .tv_sec = 20 }) == 1);
	MUST(recv(peer, message, sizeof(message), 0) > 0);
}

SCENE(udp, WAITS, join_match, .stall = exchange_inputs, .outsider = "mock", .open = listen_as_match,
      .serve = return_datagram_late);

static void listen_as_name_server(void)
{
	listener = udp_socket(DNS_PORT, true);
}

/* https://github.com/godotengine/godot/issues/53265 */
static void resolve_lobby(void)
{
	struct addrinfo wanted = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM }, *found;

	MUST(getaddrinfo("lobby.test.", NULL, &wanted, &found) == EAI_NONAME);
}

SCENE(name_server, WAITS, resolve_lobby, .stall = resolve_lobby, .outsider = "mock",
      .open = listen_as_name_server, .serve = return_datagram_late);

static void shrink_log_pipe(void)
{
	MUST(fcntl(STDOUT_FILENO, F_SETPIPE_SZ, LOG_LINE * LOG_LINES / 2) > 0);
	setvbuf(stdout, NULL, _IOLBF, 0);
}

/* The outsider's standard input is the game's standard output. */
static void read_log_late(void)
{
	char lines[LOG_LINE * LOG_LINES];

	await_cue();
	nap(STALL_NS);
	MUST(fread(lines, sizeof(lines), 1, stdin) == 1);
}

static void print_warnings(void)
{
	cue_outsider();
	for (int i = 0; i < LOG_LINES; i++)
		printf("%-*s\n", LOG_LINE - 1, "warning: the mesh has no material");
}

SCENE(full_log, WAITS, shrink_log_pipe, .stall = print_warnings, .outsider = "mock",
      .serve = read_log_late);

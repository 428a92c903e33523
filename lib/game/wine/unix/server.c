// SPDX-License-Identifier: MIT
/*
 * Each Wine thread has three pipes to wineserver. It writes a 64-byte request to the first, and
 * reads the reply from the second into the same buffer. If the reply to `select` is "pending", it
 * sleeps in a read of the third. The pipes are learned from that pattern, recording or not.
 */
#include <string.h>
#include <sys/stat.h>

#include "objects.h"
#include "wine.h"

#define MESSAGE_SIZE 64
#define STATUS_PENDING 0x103

/* What the third pipe brings. */
struct wake_up {
	uint64_t cookie;
	uint32_t status, padding;
};

/* A request starts with its number, and a reply with its status. */
static uint32_t first_word(const void *message)
{
	return *(const uint32_t *)message;
}

static THREAD_LOCAL struct {
	bool known; /* request_fd and reply_fd; until then request_fd is a guess */
	bool pending;
	bool knows_wait_fd;
	int request_fd, reply_fd, wait_fd;
	const void *message; /* that awaits its reply */
	uint32_t request;
	uint64_t span, name;
	struct objects awaited; /* by the last request */
} server;

static uint64_t name_key(uint32_t number)
{
	static const char prefix[] = "request ";
	char text[sizeof(prefix) + 10];
	const char *name = request_name(number) ?: numbered(text, sizeof(text), prefix, number);

	return katra_write_string(name, strlen(name));
}

static void write_call(enum katra_phase phase, uint32_t value)
{
	struct katra_named_payload named = { server.name, value };

	katra_write_named(KATRA_KIND_SERVER_CALL, phase, server.span, &named);
}

static void call_begin(const void *message)
{
	server.message = message;
	server.request = first_word(message);
	server.pending = false;
	server.span = 0;
	if (!recording(KATRA_GROUP_WINE))
		return;
	server.name = name_key(server.request);
	server.span = katra_span_id();
	write_call(KATRA_PHASE_BEGIN, server.request);
}

static void call_end(uint32_t status)
{
	server.message = NULL;
	if (server.span)
		write_call(KATRA_PHASE_END, status);
	if (status == STATUS_PENDING && !server.knows_wait_fd && recording_sync()) {
		const char *name = request_name(server.request);

		server.pending = !name || !strcmp(name, "select");
	}
}

bool wine_write(int fd, const struct iovec *vector, int count)
{
	if (count < 1 || (server.known && fd != server.request_fd))
		return false;
	if (!vector || vector->iov_len != MESSAGE_SIZE)
		return server.known;
	if (!server.known) {
		server.request_fd = fd;
		server.message = vector->iov_base;
		return false;
	}
	ntdll_meet();
	call_begin(vector->iov_base);
	handles_request(stamping() ? request_name(server.request) : NULL, vector, count,
			&server.awaited);
	return true;
}

static bool is_pipe(int fd)
{
	struct stat status;
	int saved = errno;
	bool pipe = !fstat(fd, &status) && S_ISFIFO(status.st_mode);

	errno = saved;
	return pipe;
}

static void learn_pipes(int fd, const void *buffer, size_t size)
{
	if (!server.known && size == MESSAGE_SIZE && buffer && buffer == server.message &&
	    fd != server.request_fd && is_pipe(fd) && is_pipe(server.request_fd)) {
		server.known = true;
		server.reply_fd = fd;
		call_begin(buffer);
	}
	if (server.pending && size == sizeof(struct wake_up) && fd != server.reply_fd &&
	    is_pipe(fd)) {
		server.pending = false;
		server.knows_wait_fd = true;
		server.wait_fd = fd;
	}
}

static NOINLINE ssize_t await_objects(read_function *real, int fd, void *buffer, size_t size)
{
	struct object_wait wait = { .objects = server.awaited };
	const struct wake_up *wake_up = buffer;
	ssize_t result;

	object_wait_begin(&wait, NULL);
	result = real(fd, buffer, size);
	object_wait_end(&wait, result == sizeof(*wake_up) ? wake_up->status : STATUS_KERNEL_APC);
	return result;
}

bool wine_read(read_function *real, int fd, void *buffer, size_t size, ssize_t *result)
{
	learn_pipes(fd, buffer, size);
	if (server.known && fd == server.reply_fd) {
		*result = real(fd, buffer, size);
		if (buffer == server.message && *result == MESSAGE_SIZE && stamping())
			handles_reply(request_name(server.request), buffer);
		if (buffer == server.message && *result >= (ssize_t)sizeof(uint32_t))
			call_end(first_word(buffer));
		return true;
	}
	if (server.knows_wait_fd && fd == server.wait_fd && recording_sync()) {
		*result = await_objects(real, fd, buffer, size);
		return true;
	}
	*result = size;
	return bridge_answer(fd, buffer, size);
}

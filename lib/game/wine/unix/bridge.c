// SPDX-License-Identifier: MIT
/* The Unix end of <katra/bridge.h>. */
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "../include/katra/bridge.h"
#include "game/preload/file.h"
#include "wine.h"

#define POINTER(argument) ((const void *)(uintptr_t)(argument))

/* Up to the payload's pointer, an event is laid out alike in 32 and 64 bits. */
static void write_event(const void *theirs, const void *payload)
{
	struct katra_event event = { .payload = payload };

	memcpy(&event, theirs,
	       offsetof(struct katra_event, payload_type) + sizeof(event.payload_type));
	katra_write_event(&event);
}

static uint64_t perform(uint64_t function, const uint64_t *arguments)
{
	switch (function) {
	case KATRA_BRIDGE_WRITE:
		katra_write(arguments[0], arguments[1], POINTER(arguments[2]));
		return 0;
	case KATRA_BRIDGE_WRITE_EVENT:
		write_event(POINTER(arguments[0]), POINTER(arguments[1]));
		return 0;
	case KATRA_BRIDGE_WRITE_STRING:
		return katra_write_string(POINTER(arguments[0]), arguments[1]);
	case KATRA_BRIDGE_WRITE_TEXT:
		return katra_write_text(arguments[0], arguments[1], POINTER(arguments[2]),
					arguments[3]);
	case KATRA_BRIDGE_WRITE_FRAME:
		katra_write_frame();
		return 0;
	case KATRA_BRIDGE_SPAN_ID:
		return katra_span_id();
	case KATRA_BRIDGE_THREAD_ID:
		return katra_thread_id();
	case KATRA_BRIDGE_SESSION:
		return katra_session();
	case KATRA_BRIDGE_PAUSE:
		return katra_pause();
	case KATRA_BRIDGE_RESUME:
		return katra_resume();
	case KATRA_BRIDGE_SNAPSHOT:
		return katra_snapshot();
	case KATRA_BRIDGE_LAST_READ:
		*(struct katra_file_payload *)(uintptr_t)arguments[0] = last_read;
		return 0;
	case KATRA_BRIDGE_FORGET_READ:
		last_read = (struct katra_file_payload){ 0 };
		sums_skip_next();
		return 0;
	case KATRA_BRIDGE_GROUPS:
		return katra_control[0];
	default:
		return 0;
	}
}

/* A 32-bit program on a 64-bit Unix side cannot see the control word, and so always calls. */
static int32_t enter(struct katra_bridge_call *call)
{
	if (call->function > KATRA_BRIDGE_WRITE_FRAME || katra_group_enabled(KATRA_GROUPS_ALL))
		call->result = perform(call->function, call->arguments);
	return 0;
}

static int32_t (*const table[])(struct katra_bridge_call *call) = { enter };

static bool is_dev_zero(int fd)
{
	struct stat status;
	int saved = errno;
	bool zero =
		!fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);

	errno = saved;
	return zero;
}

bool bridge_answer(int fd, void *buffer, size_t size)
{
	struct katra_bridge_hello hello = { KATRA_BRIDGE_MAGIC, (uintptr_t)table,
					    (uintptr_t)katra_control };

	if (size != sizeof(hello) || !is_dev_zero(fd) || !readable(buffer, size) ||
	    memcmp(buffer, &hello.magic, sizeof(hello.magic)) != 0)
		return false;
	memcpy(buffer, &hello, size);
	return true;
}

/* SPDX-License-Identifier: MIT */
/*
 * How Windows code under Wine reaches libkatra; <katra_windows.h> is its user.
 *
 * It reads a struct katra_bridge_hello from /dev/zero, with the magic already in the buffer.
 * Without katra the read clears it. With katra, the preload answers in the kernel's place. Calls
 * then go through Wine's __wine_unix_call(), which makes no syscall. All values are 64 bits wide,
 * so that a 32-bit program can talk to a 64-bit Unix side.
 */
#ifndef KATRA_BRIDGE_H
#define KATRA_BRIDGE_H

#include <stdint.h>

#define KATRA_BRIDGE_MAGIC 0x316e6977617274eULL

struct katra_bridge_hello {
	uint64_t magic;
	uint64_t table; /* the handle for __wine_unix_call(), whose code 0 takes a call */
	uint64_t control; /* the address of katra_control */
};

/* Each is the libkatra function of that name. Append only: programs carry these numbers. */
enum katra_bridge_function {
	KATRA_BRIDGE_WRITE,
	KATRA_BRIDGE_WRITE_EVENT, /* the event, and apart from it the payload */
	KATRA_BRIDGE_WRITE_STRING,
	KATRA_BRIDGE_WRITE_TEXT,
	KATRA_BRIDGE_WRITE_FRAME,
	KATRA_BRIDGE_SPAN_ID,
	KATRA_BRIDGE_THREAD_ID,
	KATRA_BRIDGE_SESSION,
	KATRA_BRIDGE_PAUSE,
	KATRA_BRIDGE_RESUME,
	KATRA_BRIDGE_SNAPSHOT,
	/* For katra.dll: the file payload of the thread's last file_read is copied, or cleared. */
	KATRA_BRIDGE_LAST_READ,
	KATRA_BRIDGE_FORGET_READ,
	KATRA_BRIDGE_GROUPS, /* the first word of katra_control, for those who cannot reach it */
};

struct katra_bridge_call {
	uint64_t function;
	uint64_t arguments[4];
	uint64_t result;
};

#endif

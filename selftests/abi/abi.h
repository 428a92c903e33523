/* SPDX-License-Identifier: MIT */
/* The module's interface, called bare. Unless it says otherwise, a function fails with -errno. */
#ifndef KATRA_SELFTESTS_ABI_H
#define KATRA_SELFTESTS_ABI_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <katra/ioctl.h>
#include <katra/netlink.h>
#include <katra/record.h>
#include <katra/ring.h>
#include <katra/vocabulary.h>

#include "util/macros.h"

#define ROOT 0
#define ALICE 4001
#define BOB 4002

#define PAGE ((size_t)getpagesize())
#define READ_WRITE (PROT_READ | PROT_WRITE)

/* An emulated debug kernel on a busy machine is very slow. */
#define GUEST_TEST(fixture, name) TEST_F_TIMEOUT(fixture, name, 600)
#define NEEDS_GUEST()                                                                   \
	do {                                                                            \
		if (!getenv("KATRA_GUEST"))                                             \
			SKIP(return, "needs the module: run it with selftests/vm/run"); \
	} while (0)

int call(int fd, unsigned int request, void *argument);

/* A descriptor that has said hello. */
int device(void);

/* Arguments for the smallest session. */
struct katra_create small_session(void);

/* Creates the session that @create describes, and returns its descriptor. */
int recorder(struct katra_create *create);

int start(int fd);
int target(int fd, pid_t pid);
struct katra_stats stats_of(int fd);

/* The id of the session that @fd is then attached to, or 0. @token may be NULL. */
int attach(int fd, const uint8_t *token);

/* Appends a mark with the span id @span. */
int append_mark(int fd, uint64_t span);

/* The first gives NULL on failure; the second only tries. */
void *map(int fd, uint32_t offset, size_t size, int protection);
int try_map(int fd, uint32_t offset, size_t size, int protection);

/* Becomes @uid for good, with the capabilities in @keep and the group of the device. */
void become(uid_t uid, uint64_t keep);

/* The status of @child as a shell gives it. */
int status_of(pid_t child);

/* Runs @work in a child of @uid, and returns what it does. */
int as_user(uid_t uid, int (*work)(void *), void *argument);

/* Another process, which answers each byte that it is sent and ends with its parent. */
struct peer {
	pid_t pid;
	int socket;
};

#define PEER_IDLE 0x1 /* it waits for a session, as a shim would */
#define PEER_UNDUMPABLE 0x2

struct peer peer_start(uid_t uid, const char *name, unsigned int flags);
bool peer_ping(const struct peer *peer);

int write_text(const char *path, const char *text);
long read_number(const char *path);

#define PARAMETER(name) "/sys/module/katra/parameters/" name

/* genl.c */
struct genl {
	int fd;
	uint16_t family;
	/* The messages that answered the last request. */
	int replies;
	size_t length;
	char answer[1 << 15];
};

int genl_open(struct genl *genl);

/* Sends @command with @length bytes of attributes, and reads up to the end of the answer. */
int genl_send(struct genl *genl, uint8_t command, uint16_t flags, const void *attributes,
	      size_t length);
int genl_ask(struct genl *genl, uint8_t command, uint32_t session);

/* How many sessions a dump lists. */
int genl_count(struct genl *genl);

#endif

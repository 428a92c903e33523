/* SPDX-License-Identifier: MIT */
/* The part of the preload that knows Wine. */
#ifndef KATRA_WINE_UNIX_H
#define KATRA_WINE_UNIX_H

#include <dirent.h>
#include <sys/uio.h>

#include "game/preload/hook.h"

/* Wine's loader exports this for its preloader, and no other program does. */
extern char wine_main_preload_info __attribute__((weak, visibility("default")));

static inline bool in_wine(void)
{
	return &wine_main_preload_info;
}

typedef ssize_t read_function(int fd, void *buffer, size_t size);

/* server.c. Each says whether the call is part of a conversation that it follows. */
bool wine_write(int fd, const struct iovec *vector, int count);
/* If so, it has made the call. */
bool wine_read(read_function *real, int fd, void *buffer, size_t size, ssize_t *result);

/* handles.c. What the creator of a thread knows of it, and the thread is then given. */
uint64_t wine_thread_expected(void);
void wine_thread_begins(uint64_t thread);

/* translation.c: whether the scan of @path, or without one of @fd, is for a name in another case.
 */
bool translation_begin(const void *caller, int fd, const char *path);
/* Only if so. */
void translation_opened(DIR *folder);
/* For any folder. */
void translation_read(const DIR *folder, bool found);
void translation_closed(const DIR *folder);

/* requests.c: NULL if unknown. */
const char *request_name(uint32_t number);

/* bridge.c: whether the read is a greeting, which it has then answered. */
bool bridge_answer(int fd, void *buffer, size_t size);

/* ntdll.c. To be called between two of a thread's requests to wineserver. */
void ntdll_meet(void);
bool in_ntdll(const void *code);

/* NtReadFile() checks its buffer by writing to each page. For less, that is too quick to matter. */
static inline bool wine_has_touched(const void *caller, uint64_t length)
{
	return length >= 4U << 20 && in_ntdll(caller);
}

/* inject.c. @queue_apc is NtQueueApcThread(). */
void inject(void *queue_apc);

#endif

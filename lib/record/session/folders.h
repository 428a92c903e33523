/* SPDX-License-Identifier: MIT */
/* Where a recorder keeps the files that it shares with the game and with `katra status`. */
#ifndef KATRA_RECORD_FOLDERS_H
#define KATRA_RECORD_FOLDERS_H

#include <stdbool.h>
#include <stddef.h>

/* With a file's name, it must fit the buffer that every released libkatra has. */
#define SHARED_FOLDER_MAX 200

struct shared_folders {
	const char *paths[4];
	size_t count;
};

/* The best first, which is always /dev/shm. */
struct shared_folders shared_folders(void);

bool folder_is_in_memory(const char *path);

#endif

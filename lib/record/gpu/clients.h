/* SPDX-License-Identifier: MIT */
/* Finds the processes that have the game's GPUs open, and reads how much they used them. */
#ifndef KATRA_RECORD_GPU_CLIENTS_H
#define KATRA_RECORD_GPU_CLIENTS_H

#include <stdbool.h>

#include <katra/payloads.h>

#include "util/alloc.h"
#include "util/map.h"

struct client_use {
	struct katra_client_payload payload; /* without its key */
	char name[KATRA_COMM_SIZE];
};

typedef VECTOR(struct client_use) client_uses;

/* Ready when zeroed. */
struct clients {
	struct map processes;
	VECTOR(struct client *) all;
	uint64_t looked_ns, listed_ns;
};

/* Adds to @uses. The game's own files are read only @with_game. This can block in a driver. */
void clients_look(struct clients *clients, uint32_t game, bool with_game, client_uses *uses);
void clients_free(struct clients *clients);

#endif

/* SPDX-License-Identifier: MIT */
/* Writes Perfetto's packets a block at a time, as they are or as a `compressed_packets` each. */
#ifndef KATRA_EXPORT_BLOCKS_H
#define KATRA_EXPORT_BLOCKS_H

#include <stdbool.h>
#include <stdio.h>

#include "util/alloc.h"

/* Perfetto asks that a compressed packet stay under 512 KB. */
#define BLOCK_SIZE_WANTED ((size_t)256 << 10)

/* The field of a file that holds each packet. */
#define TRACE_PACKET 1

struct blocks;

struct blocks *blocks_new(FILE *out, bool compress);

/* Takes whole packets, and leaves @packets empty. They may reach the file later. */
void blocks_write(struct blocks *blocks, byte_vector *packets);

/* Writes what is left, and frees @blocks. */
void blocks_finish(struct blocks *blocks);

#endif

// SPDX-License-Identifier: MIT
/* Waits for a slow disk, which is mounted on disk/, and for others who use it. */
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scene.h"

/* stage.py makes this file, and leaves none of it in the page cache. */
#define PACK "disk/terrain.pak"
#define PACK_SIZE (8 * MIB)
#define TILE (64 * KIB)
#define DOWNLOAD_SIZE (128 * MIB)

static char buffer[MIB];
static const volatile char *mapping;
static atomic_bool reading;
static size_t tile;
static int file;

static void open_pack(void)
{
	file = must_open(PACK, O_RDONLY);
	MUST(!posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM));
}

static void choose_cold_tile(void)
{
	tile += TILE;
	MUST(tile < PACK_SIZE);
}

static void read_tile(void)
{
	char page[4096];

	MUST(pread(file, page, sizeof(page), tile) == sizeof(page));
}

SCENE(cold_read, WAITS, open_pack, choose_cold_tile, read_tile);

static void stream_tile(void)
{
	reading = true;
	read_tile();
}

static void read_tile_second(void)
{
	reading = false;
	start_job();
	do
		compute(5 * MS);
	while (!reading);
	read_tile();
}

SCENE(two_readers, WAITS, open_pack, choose_cold_tile, read_tile_second, .worker = "streamer",
      .job = stream_tile);

static void map_pack(void)
{
	open_pack();
	mapping = mmap(NULL, PACK_SIZE, PROT_READ, MAP_SHARED, file, 0);
	MUST(mapping != MAP_FAILED);
}

static void prefetch_tile(void)
{
	MUST(!posix_fadvise(file, tile, TILE, POSIX_FADV_WILLNEED));
}

/* The page is in the cache, but locked until its read ends, so the fault may count as minor. */
static void touch_prefetched_tile(void)
{
	start_job();
	await_job();
	(void)mapping[tile];
}

SCENE(readahead, WAITS, map_pack, choose_cold_tile, touch_prefetched_tile, .worker = "prefetcher",
      .job = prefetch_tile);

static void open_download(void)
{
	file = must_open("disk/update.part", O_WRONLY | O_CREAT);
}

static void download_piece(void)
{
	static size_t size;

	MUST(pwrite(file, buffer, MIB, size % DOWNLOAD_SIZE) == MIB);
	size += MIB;
}

static void download(void)
{
	await_cue();
	for (;;)
		download_piece();
}

static void open_replay(void)
{
	file = must_open("disk/match.replay", O_WRONLY | O_CREAT);
	cue_outsider();
	/* The kernel needs a moment to learn how slow the disk is. */
	nap(1000 * MS);
}

/* https://github.com/ValveSoftware/SteamOS/issues/900 */
static void append_to_replay(void)
{
	for (uint64_t end = now_ns() + STALL_NS / 2; now_ns() < end;)
		MUST(write(file, buffer, TILE) == TILE);
}

SCENE(dirty_pages, WAITS, open_replay, .stall = append_to_replay, .outsider = "downloader",
      .open = open_download, .serve = download);

static void download_on_cue(void)
{
	await_cue();
	download_piece();
}

static void open_save(void)
{
	file = must_open("disk/slot1.sav", O_WRONLY | O_CREAT);
}

/* With no data of its own to write, it waits only for a commit, which has the download's. */
static void sync_save(void)
{
	MUST(!futimens(file, NULL) && !fsync(file));
}

SCENE(journal, WAITS, open_save, cue_outsider, sync_save, .outsider = "downloader",
      .open = open_download, .serve = download_on_cue);

// SPDX-License-Identifier: MIT
#include "analysis/frames/phases.h"

#include <string.h>

#include "analysis/engine/engine.h"

#define PROCESSES_MAX 4096

/*
 * Games stream files during play too, and those hitches must not be set aside. So loading is a
 * long delay with many files, or a longer one with many bytes, at several times the usual rate.
 */
#define MANY_FILES 32
#define MANY_FILES_NS NS_PER_S
#define MANY_BYTES (128U << 20)
#define MANY_BYTES_NS (3 * NS_PER_S)
#define LOADING_RATE 4

void phases_note_swapchain(struct phases *phases, uint32_t pid, uint64_t number)
{
	uint64_t *play_ns;

	if (map_get(&phases->processes, pid) || phases->processes.count == PROCESSES_MAX)
		return;
	play_ns = map_get_or_add(&phases->processes, pid, sizeof(*play_ns));
	*play_ns = number ? 0 : UINT64_MAX;
}

static bool is_heavy(uint64_t amount, uint64_t least, uint64_t usual, const struct delay *delay)
{
	return amount >= least && (double)amount * (double)delay->usual->ns >=
					  LOADING_RATE * (double)usual * (double)delay->files.ns;
}

/* "load", "Loading level 2" or "level_load", but not "download" or "Payload". */
static bool names_loading(const char *name)
{
	for (const char *at = name; (at = strcasestr(at, "load")); at++)
		if (at == name || strchr(" _-./:", at[-1]) || (*at == 'L' && at[-1] > 'Z'))
			return true;
	return false;
}

static bool is_loading(const struct phases *phases, const struct frame *frame,
		       const struct delay *delay)
{
	const struct epoch *epoch = engine_epoch_of(phases->engine, frame);

	if (epoch && names_loading(epoch->name))
		return true;
	return (delay->files.ns >= MANY_FILES_NS &&
		is_heavy(delay->files.opens, MANY_FILES, delay->usual->opens, delay)) ||
	       (delay->files.ns >= MANY_BYTES_NS &&
		is_heavy(delay->files.bytes, MANY_BYTES, delay->usual->bytes, delay));
}

enum phase phases_find(struct phases *phases, const struct frame *frame, const struct delay *delay)
{
	uint64_t *play_ns = map_get(&phases->processes, frame->pid);

	if (play_ns && !delay->starting)
		*play_ns = MIN(*play_ns, frame->start_ns);
	if (play_ns && frame->start_ns < *play_ns)
		return PHASE_STARTUP;
	return frame->late && is_loading(phases, frame, delay) ? PHASE_LOADING : PHASE_PLAY;
}

void phases_free(struct phases *phases)
{
	map_clear(&phases->processes, free);
}

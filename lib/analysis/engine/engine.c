// SPDX-License-Identifier: MIT
#include "analysis/engine/engine.h"

#include <inttypes.h>

#define EPOCHS_MAX 1024

static char *epoch_name(struct dictionary *dictionary, const struct ktr_event *event, size_t index)
{
	const struct katra_named_payload *named = KTR_PAYLOAD(event, NAMED, named);
	const struct katra_katra_payload *own = KTR_PAYLOAD(event, KATRA, katra);
	const char *name = named ? dictionary_text(dictionary, named->key) : NULL;

	if (!name && own)
		name = dictionary_text(dictionary, own->detail);
	return name ? xstrndup(name, NAME_BYTES_MAX) :
		      xasprintf("epoch %" PRIu64, (uint64_t)(own ? own->detail : index + 1));
}

static void add_epoch(struct engine *engine, struct dictionary *dictionary,
		      const struct ktr_event *event)
{
	struct epoch epoch = { .start_ns = event->time };

	if (event->phase == KATRA_PHASE_END || engine->epochs.count == EPOCHS_MAX)
		return;
	epoch.name = epoch_name(dictionary, event, engine->epochs.count);
	*vector_add(&engine->epochs) = epoch;
}

/* A span counts once, at its end. */
static void add_decompress(struct engine *engine, const struct ktr_event *event)
{
	const struct katra_decompress_payload *work = KTR_PAYLOAD(event, DECOMPRESS, decompress);
	struct decompress_use *use;

	if (!work || event->phase == KATRA_PHASE_BEGIN)
		return;
	use = &engine->decompress[MIN(work->format, DECOMPRESS_FORMATS - 1)];
	use->count++;
	use->input_bytes = add_capped(use->input_bytes, work->input_bytes);
	use->output_bytes = add_capped(use->output_bytes, work->output_bytes);
	use->timed_bytes = add_capped(use->timed_bytes, work->latency_ns ? work->output_bytes : 0);
	use->timed_ns = add_capped(use->timed_ns, work->latency_ns);
}

static void add_lookup(struct engine *engine, const struct ktr_event *event)
{
	const struct katra_cache_payload *cache = KTR_PAYLOAD(event, CACHE, cache);
	struct cache_use *use = &engine->caches[cache ? MIN(cache->layer, CACHE_LAYERS - 1) : 0];

	if (event->phase == KATRA_PHASE_BEGIN)
		return;
	if (event->kind == KATRA_KIND_CACHE_HIT)
		use->hits++;
	else
		use->misses++;
}

void engine_event(struct engine *engine, struct dictionary *dictionary,
		  const struct ktr_event *event)
{
	const struct katra_katra_payload *own = KTR_PAYLOAD(event, KATRA, katra);

	if (event->kind == KATRA_KIND_KATRA_EPOCH) {
		add_epoch(engine, dictionary, event);
	} else if (event->kind == KATRA_KIND_KATRA_DECOMPRESS) {
		add_decompress(engine, event);
	} else if (event->kind != KATRA_KIND_KATRA_SUBSYSTEM_STATE) {
		add_lookup(engine, event);
	} else if (own && own->subsystem < SUBSYSTEMS) {
		engine->subsystems[own->subsystem].changes++;
		engine->subsystems[own->subsystem].state = own->state;
	}
}

struct epoch *engine_epoch_of(const struct engine *engine, const struct frame *frame)
{
	size_t low = 0, high = engine->epochs.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (engine->epochs.items[middle].start_ns < frame->start_ns + frame->duration_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &engine->epochs.items[low - 1] : NULL;
}

void engine_frame(struct engine *engine, const struct frame *frame)
{
	struct epoch *epoch = engine_epoch_of(engine, frame);

	if (!epoch)
		return;
	epoch->frames++;
	epoch->frame_total_ns = add_capped(epoch->frame_total_ns, frame->duration_ns);
	epoch->hitches += frame->late;
}

void engine_finish(struct engine *engine, uint64_t end)
{
	for (size_t i = engine->epochs.count; i--; end = engine->epochs.items[i].start_ns)
		engine->epochs.items[i].duration_ns = excess(end, engine->epochs.items[i].start_ns);
}

// SPDX-License-Identifier: MIT
#include "code/symbols/demand.h"

#include "code/symbols/keep.h"
#include "code/symbols/naming.h"
#include "util/clock.h"

/*
 * Naming may take this long, and a hundredth of the time that has passed. Beyond that, as with a
 * huge game that hitches often, symbol tables must do: they have functions, but no lines.
 */
#define ALLOWANCE_NS (10 * NS_PER_S)
#define ALLOWED_PART 100

static void name_batch(struct demand *demand, struct ktr_symbols *batch)
{
	uint64_t start_ns = monotonic_ns();
	const struct naming naming = {
		.held = demand->held,
		.tables_only = demand->spent_ns >
			       ALLOWANCE_NS + (start_ns - demand->started_ns) / ALLOWED_PART,
		.time_ns = KEEP_NAMING_NS,
		.memory = KEEP_NAMER_MEMORY,
	};

	name_addresses(batch, &naming);
	demand->spent_ns += monotonic_ns() - start_ns;
}

static void name_module(void *context, const struct symbol_module *module, uint64_t offset)
{
	struct demand *demand = context;
	struct symbol_module *asked = symbols_module(&demand->asked, &module->module), *wanted;
	struct ktr_symbols batch = { 0 };

	if (!asked || map_get(&asked->symbols, offset) || !map_get(&module->symbols, offset))
		return;
	wanted = symbols_module(&batch, &module->module);
	map_for_each(&module->symbols, slot) {
		if (map_get(&asked->symbols, slot->key))
			continue;
		symbols_want(&demand->asked, asked, slot->key);
		symbols_want(&batch, wanted, slot->key);
	}
	if (demand->pid)
		held_add_seen_by(demand->held, &module->module, demand->pid);
	name_batch(demand, &batch);
	symbols_copy(&demand->dictionary->symbols, &batch);
	symbols_free(&batch);
}

void demand_start(struct demand *demand, struct dictionary *dictionary)
{
	demand->dictionary = dictionary;
	demand->started_ns = monotonic_ns();
	dictionary->on_unnamed = name_module;
	dictionary->context = demand;
}

void demand_free(struct demand *demand)
{
	symbols_free(&demand->asked);
}

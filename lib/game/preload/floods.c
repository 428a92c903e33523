// SPDX-License-Identifier: MIT
/* Each call adds to a debt that time pays off. A file is flooded while it owes over a second. */
#include <string.h>

#include "floods.h"

#define CALL_COST_NS (NS_PER_S / KATRA_FLOOD_CALLS)

/* So a flood is over a second after its last call. */
#define DEBT_MOST_NS (2 * NS_PER_S)

static struct debt {
	__aligned_u64 file;
	__aligned_u64 paid_ns; /* when it will have been paid */
} debts[256];

static struct debt *debt_of(uint64_t file)
{
	return &debts[(file >> 24) % ARRAY_SIZE(debts)];
}

void flood_count(uint64_t file, uint32_t calls, uint64_t now_ns)
{
	struct debt *debt = debt_of(file);
	uint64_t owed_ns = excess(load_acquire(&debt->paid_ns), now_ns);

	if (load_acquire(&debt->file) != file) {
		if (owed_ns)
			return;
		store_release(&debt->file, file);
	}
	store_release(&debt->paid_ns, now_ns + MIN(owed_ns + calls * CALL_COST_NS, DEBT_MOST_NS));
}

bool is_flooded(uint64_t file, uint64_t now_ns)
{
	const struct debt *debt = debt_of(file);

	return load_acquire(&debt->paid_ns) > now_ns + NS_PER_S &&
	       load_acquire(&debt->file) == file;
}

void floods_forget(void)
{
	memset(debts, 0, sizeof(debts));
}

// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include <sys/syscall.h>

#include "floods.h"
#include "sandbox.h"
#include "sums.h"
#include "terms.h"
#include "wait.h"

/* A thread that floods more files at once writes smaller sums. More threads write single calls. */
#define SUMS_PER_THREAD 8
#define LEDGERS 256

/* With a faster clock, a millisecond and a short call would not fit into a tally. */
#define TICKS_PER_MS_MOST ((1U << TALLY_BYTES_AT) / 5 * 4)

_Static_assert((uint64_t)KATRA_SUMMED_BYTES << (63 - TALLY_CALLS_AT) <
		       1ULL << (TALLY_CALLS_AT - TALLY_BYTES_AT),
	       "a full tally holds its bytes");

/* A thread's sums. They are not in its TLS, since the thread that ends the process writes all. */
struct ledger {
	_Alignas(128) const void *owner; /* atomic; NULL if it is free */
	uint32_t tid;
	uint32_t used; /* of the sums */
	struct katra_sum_terms terms;
	struct sum sums[SUMS_PER_THREAD];
};

/* Mapped at the first flood, and all zero in the child of any fork: the parent writes its sums. */
static struct shelf {
	bool in_use;
	struct ledger ledgers[LEDGERS];
} * shelf;

static bool process_ends;

struct sum sum_is_held = { .use.fd = -1, .use.era = UINT32_MAX };
THREAD_LOCAL struct sum *latest_sum;
THREAD_LOCAL struct ledger *own_ledger;
static THREAD_LOCAL bool skips_next, has_ended;

static struct ledger *ledger_if_any(void)
{
	return own_ledger && own_ledger->owner == &own_ledger ? own_ledger : NULL;
}

static uint64_t ticks(const struct ledger *ledger)
{
	return ledger->terms.counter ? counter_read() : monotonic_ns();
}

static uint64_t ns_of(const struct ledger *ledger, uint64_t count)
{
	uint32_t rate = ledger->terms.ticks_per_ms;

	return count / rate * NS_PER_MS + count % rate * NS_PER_MS / rate;
}

static void write_sum(const struct ledger *ledger, struct sum *sum)
{
	__u64 tally = load_acquire(&sum->tally);
	struct sum taken;

	do {
		if (!tally)
			return;
		taken = *sum;
	} while (!__atomic_compare_exchange_n(&sum->tally, &tally, 0, false, __ATOMIC_ACQ_REL,
					      __ATOMIC_ACQUIRE));
	if (ledger->terms.session != katra_session())
		return;
	flood_count(taken.file, tally >> TALLY_CALLS_AT, monotonic_ns());
	katra_write_sum(taken.kind == KATRA_KIND_FILE_READ ? KATRA_KIND_READ_SUM :
							     KATRA_KIND_WRITE_SUM,
			KATRA_PHASE_INSTANT, 0,
			&(struct katra_sum_payload){
				.file = taken.file,
				.count = tally >> TALLY_CALLS_AT,
				.tid = ledger->tid,
				.bytes = tally % (1ULL << TALLY_CALLS_AT) >> TALLY_BYTES_AT,
				.total_ns = ns_of(ledger, tally % (1U << TALLY_BYTES_AT)),
				.longest_ns = ns_of(ledger, taken.longest),
				.duration_ns = ns_of(ledger, excess(taken.ended, taken.began)),
				.age_ns = ns_of(ledger, excess(ticks(ledger), taken.ended)),
			});
}

void sums_write_own(void)
{
	struct ledger *ledger = ledger_if_any();

	for (uint32_t i = 0; ledger && i < ledger->used; i++) {
		ledger->sums[i].closes = 0;
		if (load_acquire(&ledger->sums[i].tally))
			write_sum(ledger, &ledger->sums[i]);
	}
}

void sums_thread_ends(void)
{
	struct ledger *ledger = ledger_if_any();

	has_ended = true;
	latest_sum = NULL;
	sums_write_own();
	own_ledger = NULL;
	if (ledger)
		store_release(&ledger->owner, NULL);
}

void sums_write_all(bool last)
{
	struct shelf *all = load_acquire(&shelf);

	if (silence.any && silence_holds())
		return;
	if (last) {
		store_release(&process_ends, true);
		fd_note_change();
	}
	for (size_t i = 0; all && i < LEDGERS; i++)
		for (uint32_t j = 0; j < load_acquire(&all->ledgers[i].used); j++)
			write_sum(&all->ledgers[i], &all->ledgers[i].sums[j]);
}

static struct shelf *map_shelf(void)
{
	struct shelf *fresh, *other = NULL;

	if (sandboxed())
		return NULL;
	fresh = plain_map(sizeof(*fresh));
	if (!fresh)
		return NULL;
	fresh->in_use = true;
	if (!plain_syscall(SYS_madvise, (long)fresh, sizeof(*fresh), MADV_WIPEONFORK, 0) &&
	    __atomic_compare_exchange_n(&shelf, &other, fresh, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fresh;
	plain_syscall(SYS_munmap, (long)fresh, sizeof(*fresh), 0, 0);
	return other;
}

static struct ledger *take_ledger(void)
{
	int saved = errno;
	struct shelf *all = load_acquire(&shelf) ?: map_shelf();

	errno = saved;
	if (!all || !watch_exit())
		return NULL;
	/* The floods that a child knows of are its parent's. */
	if (!__atomic_exchange_n(&all->in_use, true, __ATOMIC_RELAXED)) {
		floods_forget();
		return NULL;
	}
	for (struct ledger *ledger = all->ledgers; ledger < all->ledgers + LEDGERS; ledger++) {
		const void *nobody = NULL;

		if (!load_acquire(&ledger->owner) &&
		    __atomic_compare_exchange_n(&ledger->owner, &nobody, &own_ledger, false,
						__ATOMIC_ACQ_REL, __ATOMIC_RELAXED)) {
			own_ledger = ledger;
			return ledger;
		}
	}
	return NULL;
}

/* Returns NULL if the thread's calls cannot be summed now. */
static struct ledger *open_ledger(void)
{
	struct katra_sum_terms terms = { 0 };
	struct ledger *ledger;

	if (katra_sum_terms && !has_ended && !load_acquire(&process_ends))
		katra_sum_terms(&terms);
	if (!terms.ticks_per_ms || terms.ticks_per_ms > TICKS_PER_MS_MOST)
		return NULL;
	ledger = ledger_if_any() ?: take_ledger();
	if (!ledger)
		return NULL;
	if (ledger->terms.session != terms.session)
		sums_write_own();
	ledger->terms = terms;
	ledger->tid = katra_thread_id();
	return ledger;
}

/* The one for this file, or else a spare one, or else the oldest. */
static struct sum *choose_sum(struct ledger *ledger, enum katra_kind kind, uint64_t file)
{
	struct sum *oldest = ledger->sums;

	for (struct sum *sum = ledger->sums; sum < ledger->sums + ledger->used; sum++) {
		if (sum->file == file && sum->kind == kind)
			return sum;
		if (sum->began < oldest->began)
			oldest = sum;
	}
	if (ledger->used == SUMS_PER_THREAD)
		return oldest;
	store_release(&ledger->used, ledger->used + 1);
	return &ledger->sums[ledger->used - 1];
}

static bool hold(void)
{
	if (latest_sum == &sum_is_held)
		return false;
	latest_sum = &sum_is_held;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static void let_go(struct sum *latest)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	latest_sum = latest;
}

struct sum *sum_find(struct sum_use use)
{
	struct ledger *ledger = ledger_if_any();
	uint64_t now;

	if (!ledger || skips_next || !hold())
		return NULL;
	now = ticks(ledger);
	for (struct sum *sum = ledger->sums; sum < ledger->sums + ledger->used; sum++) {
		if (now >= sum->closes) {
			write_sum(ledger, sum);
		} else if (sum_serves(sum, use)) {
			sum->call_began = ticks(ledger);
			return sum;
		}
	}
	let_go(NULL);
	return NULL;
}

struct sum *sum_begin(struct sum_use use, enum katra_kind kind, uint64_t file)
{
	struct ledger *ledger;
	struct sum *sum;

	if (skips_next || !is_flooded(file, monotonic_ns()) || !hold())
		return NULL;
	ledger = open_ledger();
	if (!ledger) {
		sums_write_own();
		let_go(NULL);
		return NULL;
	}
	sum = choose_sum(ledger, kind, file);
	if (sum->file != file || sum->kind != kind || ticks(ledger) >= sum->closes) {
		write_sum(ledger, sum);
		sum->file = file;
		sum->kind = kind;
		sum->longest = 0;
		sum->began = ticks(ledger);
		sum->closes = sum->began + ledger->terms.ticks_per_ms;
	}
	sum->use = use;
	sum->call_began = MAX(ticks(ledger), sum->began);
	return sum;
}

bool sum_end(struct sum *sum, int64_t result, uint64_t *took_ns)
{
	struct ledger *ledger = ledger_if_any();
	uint64_t began = sum->call_began, ended;

	/* A signal's handler has forked. */
	if (!ledger) {
		*took_ns = 0;
		let_go(NULL);
		return false;
	}
	ended = MAX(ticks(ledger), began);
	*took_ns = ns_of(ledger, ended - began);
	if (*took_ns >= KATRA_SUMMED_NS || (uint64_t)result > KATRA_SUMMED_BYTES) {
		skips_next = true;
		let_go(NULL);
		return false;
	}
	sum->longest = MAX(sum->longest, ended - began);
	sum->ended = ended;
	sum_add(sum, ended - began, result);
	let_go(ledger->terms.counter && !ledger->terms.slots && !silence.any ? sum : NULL);
	return true;
}

/* After one long call the next may well be long too, so its begin is written in time. */
void sums_note_single(uint64_t file, uint64_t began_ns, uint64_t took_ns)
{
	if (took_ns >= KATRA_SUMMED_NS) {
		sums_skip_next();
		return;
	}
	skips_next = false;
	flood_count(file, 1, began_ns);
}

void sums_forget_latest(void)
{
	if (hold())
		let_go(NULL);
}

void sums_skip_next(void)
{
	skips_next = true;
	sums_forget_latest();
}

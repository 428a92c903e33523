// SPDX-License-Identifier: GPL-2.0
/* Appending to a lane. It is allocated to the byte, so KASAN sees any write outside it. */
#include <kunit/test.h>
#include <linux/irq_work.h>
#include <linux/prandom.h>

#include "event.h"

#define SIZE KATRA_LANE_MIN

struct fixture {
	struct katra_lane_writer lane;
	struct katra_lane_head shared;
	u32 tail;
	struct katra_session session;
	struct irq_work interrupt;
	u64 next[2];	/* for the task and for the interrupt */
};

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	void *data = kunit_kzalloc(test, SIZE, GFP_KERNEL);

	if (!f || !data)
		return -ENOMEM;
	f->lane = (struct katra_lane_writer) {
		&f->shared, &f->tail, data, SIZE, SIZE / KATRA_WAKE_PART, &f->session.bell
	};
	test->priv = f;
	return 0;
}

/* Returns the record's offset, or -1 if it was dropped. */
static long append(struct fixture *f, u32 size, u32 tid)
{
	struct katra_record *record;
	u32 head;

	record = katra_lane_reserve(&f->lane, size, &head);
	if (!record)
		return -1;
	memset((void *)record, 0xaa, size);
	*record = (struct katra_record) { KATRA_WORD(KATRA_KIND_MARK, 0, 0, 0, size, 0), tid };
	katra_lane_commit(&f->lane, head);
	return (void *)record - f->lane.data;
}

static const struct katra_record *take(struct fixture *f)
{
	const struct katra_record *record = f->lane.data + f->tail % SIZE;

	if (f->tail == READ_ONCE(f->shared.head))
		return NULL;
	if (record->word == KATRA_KIND_PAD) {
		f->tail += SIZE - f->tail % SIZE;
		record = f->lane.data;
	}
	f->tail += KATRA_WORD_SIZE(record->word);
	return record;
}

static void start_at(struct fixture *f, u32 tail, u32 head)
{
	f->tail = tail;
	f->shared.head = head;
}

static void wrap_pads_only_what_does_not_fit(struct kunit *test)
{
	struct fixture *f = test->priv;

	start_at(f, SIZE - 24, SIZE - 24);
	KUNIT_EXPECT_EQ(test, append(f, 24, 0), SIZE - 24);
	KUNIT_EXPECT_EQ(test, f->shared.head, SIZE);

	start_at(f, SIZE - 8, SIZE - 8);
	KUNIT_EXPECT_EQ(test, append(f, 24, 0), 0);
	KUNIT_EXPECT_EQ(test, *(u32 *)(f->lane.data + SIZE - 8), KATRA_KIND_PAD);
	KUNIT_EXPECT_EQ(test, f->shared.head, SIZE + 24);
}

static void wrap_needs_room_for_the_pad(struct kunit *test)
{
	struct fixture *f = test->priv;

	start_at(f, 16, SIZE - 16);
	KUNIT_EXPECT_EQ(test, append(f, 24, 0), -1);
	KUNIT_EXPECT_EQ(test, f->shared.head, SIZE - 16);
	KUNIT_EXPECT_EQ(test, f->shared.dropped, 1);
	f->tail = 24;
	KUNIT_EXPECT_EQ(test, append(f, 24, 0), 0);
}

static void full_lane_counts_each_drop(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 i;

	for (i = 0; i < SIZE / 32 + 10; i++)
		KUNIT_ASSERT_EQ(test, append(f, 32, i), i < SIZE / 32 ? i * 32L : -1);
	KUNIT_EXPECT_EQ(test, f->shared.dropped, 10);
	KUNIT_EXPECT_EQ(test, take(f)->tid, 0);
	KUNIT_EXPECT_EQ(test, append(f, 40, 0), -1);
	KUNIT_EXPECT_EQ(test, append(f, 32, 0), 0);
}

static void offline_lane_only_drops(struct kunit *test)
{
	struct fixture *f = test->priv;

	f->lane.size = 0;
	KUNIT_EXPECT_EQ(test, append(f, 16, 0), -1);
	KUNIT_EXPECT_EQ(test, f->shared.dropped, 1);
}

static u32 any_size(struct rnd_state *random)
{
	return 16 + prandom_u32_state(random) % 62 * 8;
}

static void indices_overflow(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 i, written = 0, taken = 0;
	const struct katra_record *record;
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	start_at(f, -20 * SIZE, -20 * SIZE);
	for (i = 1; i <= 2000; i++) {
		written += append(f, any_size(&random), written) >= 0;
		while (i % 20 == 0 && (record = take(f)))
			KUNIT_ASSERT_EQ(test, record->tid, taken++);
	}
	KUNIT_EXPECT_LT(test, f->shared.head, 1U << 31);
	KUNIT_EXPECT_GT(test, f->shared.dropped, 0);
	KUNIT_EXPECT_EQ(test, taken + f->shared.dropped, 2000);
}

static void hostile_indices_stay_inside(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct rnd_state random;
	u32 i, written = 0;

	prandom_seed_state(&random, 2);
	for (i = 0; i < 20000; i++) {
		u32 head = prandom_u32_state(&random), size = any_size(&random);
		u32 used = prandom_u32_state(&random) % (2 * SIZE) - SIZE / 2;
		long offset;

		start_at(f, head - used, head);
		offset = append(f, size, 0);
		if (offset < 0)
			continue;
		written++;
		KUNIT_ASSERT_TRUE(test, used <= SIZE - size && offset % 8 == 0);
		KUNIT_ASSERT_LE(test, offset + size, SIZE);
	}
	KUNIT_EXPECT_GT(test, written, 5000);
	KUNIT_EXPECT_EQ(test, written + f->shared.dropped, 20000);
}

static void write_next(struct fixture *f, u32 writer)
{
	katra_write(&f->session, KATRA_INSTANT_WORD(MARK, NONE, KATRA_HAS_SPAN, sizeof(u64)),
		    writer, &f->next[writer]);
	f->next[writer]++;
}

static void interrupt(struct irq_work *work)
{
	write_next(container_of(work, struct fixture, interrupt), 1);
}

/* An interrupt is raised during each of the task's writes, and writes to the same lane. */
static void nested_writers_take_turns(struct kunit *test)
{
	struct fixture *f = test->priv;
	const struct katra_record *record;
	u64 seen[2] = {}, wrong = 0;
	unsigned long flags;
	int i;

	f->session.cpus = alloc_percpu(struct katra_cpu);
	KUNIT_ASSERT_TRUE(test, f->session.cpus);
	f->interrupt = IRQ_WORK_INIT_HARD(interrupt);

	migrate_disable();
	this_cpu_ptr(f->session.cpus)->lane = f->lane;
	for (i = 0; i < 1000; i++) {
		local_irq_save(flags);
		irq_work_queue(&f->interrupt);
		write_next(f, 0);
		local_irq_restore(flags);
		irq_work_sync(&f->interrupt);
		while ((record = take(f)))
			wrong += *(const u64 *)(record + 1) != seen[!!record->tid]++;
	}
	migrate_enable();
	free_percpu(f->session.cpus);

	KUNIT_EXPECT_EQ(test, wrong, 0);
	KUNIT_EXPECT_EQ(test, seen[0], 1000);
	KUNIT_EXPECT_EQ(test, seen[1], 1000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(wrap_pads_only_what_does_not_fit),
	KUNIT_CASE(wrap_needs_room_for_the_pad),
	KUNIT_CASE(full_lane_counts_each_drop),
	KUNIT_CASE(offline_lane_only_drops),
	KUNIT_CASE(indices_overflow),
	KUNIT_CASE(hostile_indices_stay_inside),
	KUNIT_CASE(nested_writers_take_turns),
	{}
};

static struct kunit_suite lanes_suite = {
	.name = "katra_lanes",
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(lanes_suite);

MODULE_DESCRIPTION("KUnit suites of katra");
MODULE_LICENSE("GPL");

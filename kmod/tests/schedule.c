// SPDX-License-Identifier: GPL-2.0
/* When samples are taken, on a clock made for the purpose. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "../stacks/schedule.h"

#define MS ((u64)NSEC_PER_MSEC)

struct clock {
	struct katra_schedule schedule;
	struct rnd_state random;
	u64 now;
};

static int set_up(struct kunit *test)
{
	struct clock *clock = kunit_kzalloc(test, sizeof(*clock), GFP_KERNEL);

	if (!clock)
		return -ENOMEM;
	prandom_seed_state(&clock->random, 1);
	test->priv = clock;
	return 0;
}

/* Moves on to the next sample, and returns its weight. */
static u64 step(struct clock *clock, u64 overdue_ns)
{
	clock->now = katra_schedule_next(&clock->schedule, clock->now, overdue_ns,
					 prandom_u32_state(&clock->random));
	return katra_schedule_weight(&clock->schedule, clock->now);
}

/* The samples in the next @length_ns, if the frame is overdue from @due on. */
static unsigned int count(struct clock *clock, u64 length_ns, u64 due)
{
	u64 end = clock->now + length_ns;
	unsigned int samples = 0;

	for (;;) {
		step(clock, clock->now - min(clock->now, due));
		if (clock->now > end)
			return samples;
		samples++;
	}
}

static void a_stall_of_10_ms_has_four_samples_before_it_is_overdue(struct kunit *test)
{
	struct clock *clock = test->priv;
	int i;

	for (i = 0; i < 1000; i++) {
		/* It starts anywhere after the last sample. */
		u64 start = clock->now + prandom_u32_state(&clock->random) % KATRA_SLOT_NS;
		unsigned int samples = 0;

		while (clock->now < start + 10 * MS) {
			samples += clock->now >= start;
			step(clock, 0);
		}
		KUNIT_ASSERT_GE(test, samples, 4);
	}
}

static void work_in_step_with_the_slots_gets_its_share(struct kunit *test)
{
	struct clock *clock = test->priv;
	u64 tenths[10] = {};
	int i;

	for (i = 0; i < 20000; i++) {
		u64 weight = step(clock, 0);

		tenths[clock->now % KATRA_SLOT_NS * 10 / KATRA_SLOT_NS] += weight;
	}
	for (i = 0; i < 10; i++)
		KUNIT_EXPECT_LT(test, abs((s64)(tenths[i] - clock->now / 10)), clock->now / 100);
}

static void the_rate_rises_when_overdue_and_falls_in_a_long_stall(struct kunit *test)
{
	struct clock *clock = test->priv;

	KUNIT_EXPECT_GE(test, count(clock, 16 * MS, 0), 25);
	count(clock, 100 * MS, 0);
	KUNIT_EXPECT_LE(test, count(clock, 1000 * MS, 0), 501);
}

static void a_program_that_is_always_overdue_gains_little(struct kunit *test)
{
	struct clock *clock = test->priv;
	unsigned int samples = 0;
	u64 weights = 0;

	for (; clock->now < 100000 * MS; samples++)
		weights += step(clock, 1);
	KUNIT_EXPECT_LT(test, samples, 100 * 500 * 5 / 4);
	KUNIT_EXPECT_EQ(test, weights, clock->schedule.slot_end);
}

static void a_late_timer_stands_for_the_time_that_it_missed(struct kunit *test)
{
	struct clock *clock = test->priv;

	step(clock, 0);
	KUNIT_EXPECT_EQ(test, katra_schedule_weight(&clock->schedule, 7 * MS), 7 * MS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_stall_of_10_ms_has_four_samples_before_it_is_overdue),
	KUNIT_CASE(work_in_step_with_the_slots_gets_its_share),
	KUNIT_CASE(the_rate_rises_when_overdue_and_falls_in_a_long_stall),
	KUNIT_CASE(a_program_that_is_always_overdue_gains_little),
	KUNIT_CASE(a_late_timer_stands_for_the_time_that_it_missed),
	{}
};

static struct kunit_suite schedule_suite = {
	.name = "katra_sampling",
	.init = set_up,
	.test_cases = cases,
};

kunit_test_suite(schedule_suite);

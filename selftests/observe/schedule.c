// SPDX-License-Identifier: MIT
#include <kselftest_harness.h>

#include "record/observe/schedule.h"
#include "util/clock.h"

static const uint64_t now = 100 * NS_PER_S;

TEST(it_rests_until_the_frame_is_overdue)
{
	const struct schedule schedule = { 0 };
	uint64_t due = now + 20 * NS_PER_MS;

	EXPECT_EQ(due, schedule_next(&schedule, now, due, true));
}

TEST(no_frame_rate_keeps_it_awake)
{
	const struct schedule schedule = { 0 };

	EXPECT_EQ(now + NS_PER_MS, schedule_next(&schedule, now, now + NS_PER_US, true));
}

TEST(calm_lengthens_its_rests_only_while_no_frames_come)
{
	struct schedule schedule = { 0 };

	for (int i = 0; i < 10; i++)
		schedule_note_round(&schedule, false);
	EXPECT_EQ(now + NS_PER_S, schedule_next(&schedule, now, UINT64_MAX, true));
	EXPECT_EQ(now + 25 * NS_PER_MS, schedule_next(&schedule, now, now + NS_PER_S, true));
	schedule_note_round(&schedule, true);
	EXPECT_EQ(now + 25 * NS_PER_MS, schedule_next(&schedule, now, UINT64_MAX, true));
}

TEST_HARNESS_MAIN

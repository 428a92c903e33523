/* SPDX-License-Identifier: MIT */
/* The fixture of the tests that compare the module's events with what a workload did. */
#ifndef KATRA_SELFTESTS_FIXTURE_H
#define KATRA_SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "collect.h"

/* clang-format off */
FIXTURE(recording) {
	struct collector seen;
};

FIXTURE_SETUP(recording)
{
	if (!in_guest())
		SKIP(return, "needs the module: run it with selftests/vm/run");
}

FIXTURE_TEARDOWN(recording)
{
	EXPECT_EQ(0, self->seen.lost[KATRA_LANE_KERNEL]);
	EXPECT_EQ(0, self->seen.damaged);
	collector_free(&self->seen);
}
/* clang-format on */

/* An emulated debug kernel on a busy machine is very slow. */
#define RECORDING_TEST(name) TEST_F_TIMEOUT(recording, name, 300)

#endif

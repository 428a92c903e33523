#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The preload's waits, sleeps and allocations, against what threads.c does."""

import ktest
from spans import numbers, table
from workloads import BUILDS, PROGRAMS, Workload

KINDS = {"mutex": 1, "semaphore": 2, "condvar": 4, "rwlock": 5, "barrier": 6, "join": 7, "futex": 8}


def objects(calls):
    return [(call.end["payload"]["kind"], call["value"]) for call in calls]


class Threads(Workload):
    def run_scenario(self, scenario, build="native", events="-file"):
        calls = self.record(PROGRAMS / f"threads-{build}", scenario, events=events)
        self.of_kind = lambda kind: [call for call in calls if call.kind == kind]
        return calls

    def signals_but_for_joins(self):
        """A thread's end is a signal only if its join has begun by then."""
        return [call for call in self.of_kind("sync_signal")
                if call.end["payload"]["kind"] != KINDS["join"]]

    def check_blocking(self, build):
        self.run_scenario("blocking", build)
        said = numbers(self.output)
        main, waiter = said["main"], said["waiter"]
        signalled = [(KINDS[name], said[name])
                     for name in ("mutex", "rwlock", "semaphore", "condvar", "futex")]
        barrier, join = [(KINDS[name], said[name]) for name in ("barrier", "join")]
        waits = [call for call in self.of_kind("sync_wait") if call["tid"] == waiter]
        signals = self.signals_but_for_joins()
        wakeups = [call for call in self.of_kind("thread_wakeup") if call["tid"] == waiter]

        self.assertEqual(table(self.of_kind("thread_create"), "tid", "action", "extra"),
                         [(waiter, 0, main)])
        self.assertEqual(objects(waits), [*signalled, barrier])
        self.assertEqual(objects(call for call in self.of_kind("sync_wait") if call["tid"] == main),
                         [barrier, join])
        self.assertEqual(objects(signals), signalled)
        self.assertEqual(table(wakeups, "tid", "action", "extra", "span"),
                         [(waiter, 1, main, wait["span"]) for wait in waits[:5]])
        for wait, signal in zip(waits, signals):
            self.assertEqual(signal["tid"], main)
            self.assertTrue(wait.begin["ts_ns"] < signal["ts_ns"] < wait.end["ts_ns"])

    def test_waits_and_who_ended_them(self):
        for build in BUILDS:
            with self.subTest(build):
                self.check_blocking(build)

    def test_what_does_not_block_is_not_recorded(self):
        self.assertEqual(self.run_scenario("uncontended"), [])

    def test_timeouts_and_errors_pass_through(self):
        for build in BUILDS:
            with self.subTest(build):
                calls = self.run_scenario("timeouts", build)
                self.assertEqual([kind for kind, _ in objects(calls)], [1, 4, 4, 2, 1])
                self.assertEqual(calls, self.of_kind("sync_wait"))

    def test_a_cancelled_wait_ends(self):
        self.run_scenario("cancel")
        self.assertCountEqual([kind for kind, _ in objects(self.of_kind("sync_wait"))],
                              [KINDS["condvar"], KINDS["join"]])
        self.assertEqual(self.signals_but_for_joins(), [])

    def test_the_old_condvar_reaches_libc(self):
        for build in BUILDS:
            with self.subTest(build):
                self.assertEqual(self.run_scenario("old_condvar", build), [])

    def test_sleeps(self):
        for build in BUILDS:
            with self.subTest(build):
                calls = self.run_scenario("sleeps", build)
                self.assertEqual(table(calls, "name", "value"), [
                    ("nanosleep", 3000000), ("usleep", 2000000), ("sleep", 0),
                    ("clock_nanosleep", 1000), ("clock_nanosleep", 0), ("select", 1500000),
                    ("poll", 4000000), ("nanosleep", 0)])
                self.assertEqual(calls, self.of_kind("sleep"))
                for call in calls:
                    self.assertGreater(call.duration_ns, call["value"] * 0.9)

    def test_a_short_lived_thread_has_the_name_that_it_was_given(self):
        for build in BUILDS:
            with self.subTest(build):
                self.run_scenario("names", build)
                self.assertEqual(table(self.of_kind("sleep"), "value", "thread"), [
                    (1000, "by-prctl"), (2000, "by-itself"), (3000, "by-another"),
                    (4000, "by-syscall, and")])

    def test_allocations(self):
        for build in BUILDS:
            with self.subTest(build):
                calls = self.run_scenario("allocations", build, events="alloc")
                said = numbers(self.output)
                made = [call for call in self.of_kind("memory_alloc") if call["size"] > 70000]
                self.assertEqual(table(made, "span", "size", "align"), [
                    (said["malloc"], 70001, 0), (said["calloc"], 70002, 0),
                    (said["realloc"], 70003, 0), (said["aligned_alloc"], 70004, 4),
                    (said["posix_memalign"], 70005, 256)])
                # A sanitizer's runtime frees some blocks of its own before main().
                freed = [call for call in calls[calls.index(made[0]):]
                         if call.kind == "memory_free"]
                self.assertEqual(table(freed, "span"),
                                 table([made[i] for i in (0, 2, 1, 3, 4)], "span"))
                for call in freed:
                    self.assertIn(call["size"], range(70001, 70100))

    def test_allocations_are_off_by_default(self):
        self.assertEqual(self.run_scenario("allocations", events="+app"), [])

    def test_the_group_can_be_off(self):
        self.assertEqual(self.run_scenario("blocking", events="-sync"), [])


if __name__ == "__main__":
    ktest.main()

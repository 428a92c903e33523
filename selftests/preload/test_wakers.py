#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Who the preload says has ended a wait without the module, against what wakers.c does."""

import ktest
from spans import table
from workloads import BUILDS, PROGRAMS, Workload

DIRECT, CREATOR = 0, 3
MUTEX, CONDVAR, JOIN = 1, 4, 7


class Wakers(Workload):
    def play(self, scenario, build="native"):
        self.calls = self.record(PROGRAMS / f"wakers-{build}", scenario, events="-file")
        self.waiter, *self.helpers = map(int, self.output.split())

    def of_waiter(self, kind):
        return [call for call in self.calls if call.kind == kind and call["tid"] == self.waiter]

    def test_pipes_eventfds_and_pairs_of_sockets(self):
        for build in BUILDS:
            with self.subTest(build):
                self.play("channels", build)
                wakers = self.of_waiter("waker")
                self.assertEqual(table(wakers, "a", "d"), [(tid, DIRECT) for tid in self.helpers])
                for waker in wakers:
                    self.assertGreater(waker["c"] - waker["b"], 4e6)

    def test_other_writes_are_not_taken_for_the_waker(self):
        self.play("strangers")
        self.assertEqual([call["object_name"] for call in self.of_waiter("slow_call")
                          if call["name"] == "read"][-3:], ["pipe", "eventfd", "unix:"])
        self.assertEqual(self.of_waiter("waker"), [])

    def test_joins_and_creators(self):
        for build in BUILDS:
            with self.subTest(build):
                self.play("joins", build)
                waits = self.of_waiter("sync_wait")
                self.assertEqual(table(self.of_waiter("thread_wakeup"), "span", "extra"),
                                 [(wait["span"], tid) for wait, tid in zip(waits, self.helpers)])
                self.assertEqual([wait.end["payload"]["kind"] for wait in waits], [JOIN] * 4)
                self.assertEqual(table([call for call in self.calls if call.kind == "waker"],
                                       "tid", "a", "d"),
                                 [(tid, self.waiter, CREATOR) for tid in self.helpers])

    def test_a_timeout_counts_only_if_the_call_came_back_in_time(self):
        for build in BUILDS[0], BUILDS[-1]:
            with self.subTest(build):
                self.play("timeouts", build)
                self.assertEqual([wait.end.get("call_index") for wait in self.of_waiter("sync_wait")
                                  if wait.end["payload"]["kind"] == CONDVAR], [1, None])
                # The second wait has given its mutex to the other thread.
                self.assertEqual([call.end["payload"]["kind"]
                                  for call in self.of_waiter("sync_signal")], [MUTEX])


if __name__ == "__main__":
    ktest.main()

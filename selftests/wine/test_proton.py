#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Waits through ntsync, fsync and esync, against the stand-in for Wine in proton/."""

import ctypes
import errno
import unittest

import ktest
import spans
from spans import numbers

PROGRAMS = ktest.BUILD / "selftests/wine/proton"
STATUS_TIMEOUT, SYS_FUTEX_WAITV = 0x102, 449


def has_futex_waitv():
    ctypes.CDLL(None, use_errno=True).syscall(SYS_FUTEX_WAITV, None, 0, 0, None, 0)
    return ctypes.get_errno() == errno.EINVAL


class Waits(unittest.TestCase):
    def check(self, scenario, slow_calls=()):
        for flavour in PROGRAMS.iterdir():
            with self.subTest(flavour.name):
                trace = ktest.scratch() / "test.ktr"
                done = ktest.katra("record", "-q", "--no-kernel", "-o", trace, "--",
                                   flavour / "wine", scenario)
                first, second = numbers(done.stdout).values()
                calls = spans.calls([e for e in ktest.dump(trace) if e["origin"] == "user"])
                waits = [call for call in calls
                         if call.kind == "sync_wait" and call.end["payload"]["kind"] == 0]
                self.assertEqual([(wait["value"], wait.end.get("call_index")) for wait in waits],
                                 [(STATUS_TIMEOUT, 1), (0, None), (1, None)])
                self.assertGreater(waits[0].duration_ns, 15e6)
                told = [[(call.kind, call["a"] or call["extra"]) for call in calls
                         if call.kind in ("waker", "thread_wakeup") and wait.holds(call) and
                         call["tid"] == wait["tid"]] for wait in waits]
                self.assertEqual(told, [[], [("waker", first), ("thread_wakeup", first)],
                                        [("waker", second)]])
                self.assertEqual([call["object_name"] for call in calls
                                  if call["name"] in ("poll", "ppoll")], list(slow_calls))

    def test_esync(self):
        self.check("esync", ["pipe"])

    @unittest.skipUnless(has_futex_waitv(), "needs Linux 5.16")
    def test_fsync(self):
        self.check("fsync")

    @ktest.needs_guest
    def test_ntsync(self):
        ktest.run("modprobe", "ntsync")
        self.check("ntsync")


if __name__ == "__main__":
    ktest.main()

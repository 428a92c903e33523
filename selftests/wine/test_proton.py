#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Waits through ntsync, fsync and esync, against the stand-in for Wine in proton/."""

import ctypes
import errno
import unittest

import ktest
import spans
from spans import numbers, table

PROGRAMS = ktest.BUILD / "selftests/wine/proton"
STATUS_TIMEOUT, SYS_FUTEX_WAITV = 0x102, 449


def has_futex_waitv():
    ctypes.CDLL(None, use_errno=True).syscall(SYS_FUTEX_WAITV, None, 0, 0, None, 0)
    return ctypes.get_errno() == errno.EINVAL


class Waits(unittest.TestCase):
    def check(self, scenario, statuses, slow_calls=()):
        for flavour in PROGRAMS.iterdir():
            with self.subTest(flavour.name):
                trace = ktest.scratch() / "test.ktr"
                done = ktest.katra("record", "-q", "-o", trace, "--", flavour / "wine", scenario)
                calls = spans.calls([e for e in ktest.dump(trace) if e["origin"] == "user"])
                waits = [call for call in calls
                         if call.kind == "sync_wait" and call.end["payload"]["kind"] == 0]
                self.assertEqual([wait["value"] for wait in waits], statuses)
                self.assertGreater(waits[0].duration_ns, 15e6)
                wakeups = [call for call in calls if call.kind == "thread_wakeup"]
                self.assertEqual(table(wakeups, "span", "extra"),
                                 [(waits[1]["span"], numbers(done.stdout)["signaller"])])
                self.assertEqual([call["object_name"] for call in calls
                                  if call["name"] in ("poll", "ppoll")], list(slow_calls))

    def test_esync(self):
        self.check("esync", [STATUS_TIMEOUT, 0, 1], ["pipe"])

    @unittest.skipUnless(has_futex_waitv(), "needs Linux 5.16")
    def test_fsync(self):
        self.check("fsync", [STATUS_TIMEOUT, 0])

    @ktest.needs_guest
    def test_ntsync(self):
        ktest.run("modprobe", "ntsync")
        self.check("ntsync", [STATUS_TIMEOUT, 0, 1])


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Programs that are hard to follow, recorded with the module."""

import re
import shutil
import unittest
from pathlib import Path

import ktest
from spans import numbers, table
from workloads import HAS_I386, PROGRAMS, Workload


@ktest.needs_guest
class WithTheModule(Workload):
    def check_threads_agree(self, calls):
        """The waits of threads.c have the ids under which the scheduler saw them."""
        created, = [call for call in calls if call.kind == "thread_create"]
        waiter, main = created["tid"], created["extra"]
        forks = [event["payload"]["parent_tid"] for event in self.events
                 if event["kind"] == "task_fork" and event["tid"] == waiter]
        self.assertEqual(forks, [main])
        waits = [call for call in calls if call.kind == "sync_wait" and call["tid"] == waiter][:5]
        self.assertEqual(len(waits), 5)
        for wait in waits:
            inside = [event for event in self.events
                      if wait.begin["ts_ns"] < event["ts_ns"] < wait.end["ts_ns"]]
            self.assertIn(waiter, [event["tid"] for event in inside
                                   if event["kind"] == "context_switch"])
            self.assertIn((main, waiter), [(event["tid"], event["payload"]["woken_tid"])
                                           for event in inside
                                           if event["kind"] == "scheduler_wakeup"])
        return waiter

    def sandbox(self):
        """A /usr with libc and the programs alone, and katra's libraries where they were."""
        root = ktest.scratch()
        (root / "usr/bin").mkdir(parents=True)
        for name in "files", "threads":
            shutil.copy(PROGRAMS / f"{name}-native", root / "usr/bin" / name)
        for library in re.findall(r"(/\S+) \(", ktest.run("ldd", root / "usr/bin/files").stdout):
            copy = root / "usr" / Path(library).relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)
        return ["bwrap", "--unshare-pid", "--unshare-user", "--ro-bind", root / "usr", "/usr",
                "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
                "--dev-bind", "/dev", "/dev", "--proc", "/proc", "--bind", self.folder, self.folder,
                "--ro-bind", ktest.BUILD / "lib", ktest.BUILD / "lib"]

    def test_in_bubblewrap(self):
        sandbox = self.sandbox()
        waiter = self.check_threads_agree(self.record(*sandbox, "/usr/bin/threads", "blocking"))
        self.assertNotEqual(waiter, numbers(self.output)["waiter"])
        self.assertEqual(self.reads(self.record(*sandbox, "/usr/bin/files", "once"), "result"),
                         [(3,)])

    @unittest.skipUnless(HAS_I386, "needs x86-64 and the 32-bit compiler")
    def test_32_bits(self):
        waiter = self.check_threads_agree(self.record(PROGRAMS / "threads-i386", "blocking"))
        self.assertEqual(waiter, numbers(self.output)["waiter"])
        self.assertEqual(self.reads(self.record(PROGRAMS / "files-i386", "plain"), "result"),
                         [(100,), (50,), (30,), (30,), (10,)])

    def test_closing_all_fds(self):
        """Also without rseq, when each event needs the device."""
        for tunables in "", "glibc.pthread.rseq=0":
            with self.subTest(tunables):
                calls = self.record(PROGRAMS / "files-native", "close_all",
                                    env={"GLIBC_TUNABLES": tunables})
                self.assertEqual(self.reads(calls, "result"), [(1,), (2,), (3,)])

    def test_clearing_ld_preload(self):
        with ktest.xvfb() as display:
            calls = self.record("env", "-u", "LD_PRELOAD", "sh", "-c",
                                "exec vkcube --c 5 --width 64 --height 64 2>&1", env=display)
        frames = [call for call in calls if call.kind == "vk_present"]
        self.assertEqual(len(frames), 5)
        (thread,), = set(table(frames, "tid"))
        self.assertNotIn("file_open", [call.kind for call in calls if call["thread"] == "vkcube"])
        self.assertIn("context_switch", [event["kind"] for event in self.events
                                         if event["tid"] == thread])


if __name__ == "__main__":
    ktest.main()

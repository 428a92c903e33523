#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Advice follows a hitch's evidence, and not only its cause."""

import ktest
from late import PEER, POLL, Late
from story import HOG, KERNEL, KWORKER, READ, RENDER, WORKER, Story

NOTHING = "nothing to try"


class Advice(Late):
    def advises(self, player, developer=""):
        (hitch,) = self.story.report()["hitches"]
        self.assertIn(player, hitch["advice_player"])
        self.assertIn(developer, hitch["advice_developer"])
        self.assertIn(hitch["advice_player"], hitch["advice"])
        self.assertIn(hitch["advice_developer"], hitch["advice"])

    def read(self, file, disk=None):
        s = self.story
        with s.span("file_read", RENDER, "file", file=file):
            if not disk:
                s.wait(40)
                return
            s.switch(RENDER, RENDER, 0, 2, READ, 2)
            s.wait(40)
            s.event("block_io", RENDER, "block", origin=KERNEL, span=77, disk=disk)
            s.wake(RENDER, 0, 77)

    def test_a_faster_disk_helps_only_where_one_was_used(self):
        for file, disk, player, developer in (
                ("a.pak", "sda", "faster disk", "Read ahead"),
                ("a.pak", None, NOTHING, "No disk was involved"),
                ("a.pak", "zram0", "zram", ""),
                ("/proc/self/smaps", None, NOTHING, "kernel computes"),
                ("/dev/input/event3", None, "Unplug", "udev")):
            with self.late():
                self.read(file, disk)
            self.advises(player, developer)
        with self.late(kernel=False):
            self.read("a.pak")
        self.advises("whether a disk")

    def test_the_competing_task_is_closed_only_if_it_can_be(self):
        for rival, player in ((HOG, "Close or renice"), (0, "No other task"), (WORKER, "taskset"),
                              (KWORKER, "thread of the kernel")):
            with self.late() as s:
                s.switch(RENDER, RENDER, rival)
                s.wait(40)
                s.switch(RENDER, rival, RENDER)
            self.advises(player)

    def test_kernel_data_is_asked_for_only_where_it_is_missing(self):
        for kernel, player in ((True, NOTHING), (False, "more from the kernel")):
            with self.late(kernel) as s, s.span("sync_wait", RENDER, "sync"):
                with s.blocked(syscall=47):
                    s.wait(40)
            self.advises(player)

    def test_a_drive_that_a_program_serves(self):
        with self.late() as s, s.span("file_read", RENDER, "file", file="a.pak"):
            with s.blocked(RENDER, HOG, READ, 2, 2):
                s.wait(40)
        self.expect("file_io", "probable", "until hog (30) woke it")
        self.advises("FUSE")

    def test_windows_sleep_is_no_timeout(self):
        with self.late() as s, s.span("sleep", RENDER, "named", key="Sleep"):
            with s.blocked(syscall=POLL):
                s.wait(40)
        self.advises("frame limiter", "Remove the sleep")

    def test_a_peer_has_its_own(self):
        with self.late() as s, self.slow_call("poll", PEER, "stdout"), s.blocked(syscall=POLL):
            s.wait(40)
        self.advises("Turn logging off", "Log less")

    def test_the_ranking_has_that_of_its_worst_hitch(self):
        s = self.story = Story()
        for disk, extra_ms in (("sda", 10), (None, 20), ("sda", 10)):
            with s.one_frame():
                self.read("a.pak", disk)
                s.wait(extra_ms)
        self.assertIn("No disk", s.report()["ranking"][0]["advice_developer"])
        self.assertRegex(s.text(), r"\n {6}Player: {4}There is nothing.*\n {6}Developer: No disk")


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The preload's file events, against what files.c does."""

import errno
import mmap
import os
import sys
import threading
import time
from collections import Counter

import ktest
from spans import table
from workloads import BUILDS, PROGRAMS, Workload

STREAM, STDIO = 1, 2
FIELDS = "kind", "path", "offset", "length", "flags", "result"


class Files(Workload):
    def run_scenario(self, scenario, build="native", **options):
        return self.record(PROGRAMS / f"files-{build}", scenario, **options)

    def file_calls(self, scenario, build):
        calls = self.run_scenario(scenario, build)
        return [call for call in calls if call["payload_type"] == "file"]

    def test_each_call_with_its_arguments_and_result(self):
        data, new = self.data, str(self.folder / "new")
        for build in BUILDS:
            with self.subTest(build):
                calls = self.file_calls("plain", build)
                address, fd = int(self.output), calls[0]["result"]
                self.assertGreater(fd, 2)
                self.assertEqual(table(calls, *FIELDS), [
                    ("file_open", data, 0, 0, os.O_RDONLY, fd),
                    ("file_read", data, 0, 100, 0, 100),
                    ("file_read", data, 99950, 100, 0, 50),
                    ("file_read", data, 100, 30, 0, 30),
                    ("file_read", data, 7, 30, 0, 30),
                    ("file_read", data, 130, 10, 0, 10),
                    ("memory_map", data, 65536, 20000, mmap.MAP_PRIVATE, address),
                    ("file_close", data, 0, 0, 0, 0),
                    ("memory_unmap", data, address, 20000, 0, 0),
                    ("file_open", new, 0, 0, os.O_WRONLY | os.O_CREAT, fd),
                    ("file_write", new, 0, 11, 0, 11),
                    ("file_write", new, 40, 5, 0, 5),
                    ("file_write", new, 11, 30, 0, 30),
                    ("file_sync", new, 0, 0, 0, 0),
                    ("file_close", new, 0, 0, 0, 0)])
                self.assertEqual(os.stat(new).st_mode & 0o707, 0o600)
                os.unlink(new)

    def test_failures_keep_errno_and_bad_pointers_do_not_crash(self):
        for build in BUILDS:
            with self.subTest(build):
                failed = [call for call in self.file_calls("failures", build)
                          if call["result"] == -1]
                self.assertEqual([(call.kind, call["path"] or None, call["flags"])
                                  for call in failed], [
                    ("file_open", "missing", errno.ENOENT), ("file_open", "missing", errno.ENOENT),
                    ("file_open", None, errno.EFAULT), ("file_open", None, errno.EFAULT),
                    ("file_read", None, errno.EBADF), ("file_read", self.data, errno.EBADF),
                    ("file_write", self.data, errno.EFAULT),
                    ("memory_map", self.data, errno.EACCES)])

    def test_stdio_is_recorded_when_its_buffer_runs_out(self):
        for build in BUILDS:
            with self.subTest(build):
                calls = self.run_scenario("streams", build)
                self.assertEqual(self.reads(calls, "offset", "flags", "result"), [
                    (0, STDIO, 100), (4000, STDIO, 100), (8100, STDIO, 100), (12200, STDIO, 100),
                    (16384, STDIO, 1)])
                self.assertEqual(table([calls[0], calls[-1]], "kind", "path"),
                                 [("file_open", self.data), ("file_close", self.data)])

    def test_pipes_are_left_out_and_devices_marked(self):
        self.assertEqual(table(self.file_calls("nameless", "native")[1:], *FIELDS),
                         [("file_read", "/dev/zero", 0, 24, STREAM, 24)])

    def test_a_number_that_is_reused_gets_its_new_path(self):
        self.assertEqual(self.reads(self.run_scenario("reuse"), "path", "result"),
                         [(self.data if size % 2 else self.other, size) for size in range(1, 7)])

    def test_a_file_opened_while_nothing_was_recorded_has_its_path(self):
        script = """import ctypes, os
katra = ctypes.CDLL("libkatra.so.1")
fd = os.open("data", os.O_RDONLY)
os.read(fd, 1)
assert katra.katra_pause() == 0
os.close(fd)
assert os.open("other", os.O_RDONLY) == fd
os.read(fd, 2)
assert katra.katra_resume() == 0
os.read(fd, 3)
"""
        calls = self.record(sys.executable, "-Sc", script)
        self.assertEqual(self.reads(calls, "path", "offset", "result"),
                         [(self.data, 0, 1), (self.other, 2, 3)])

    def test_a_long_path(self):
        folder = self.folder.joinpath(*["long" * 50] * 10)
        folder.mkdir(parents=True)
        self.use_folder(folder)
        self.assertEqual(self.reads(self.run_scenario("once"), "path"), [(self.data,)])

    def test_a_vfork_child_is_silent_and_a_fork_child_is_not(self):
        for build in BUILDS:
            with self.subTest(build):
                parent, child = self.reads(self.run_scenario("children", build), "path", "result",
                                           "pid")
                self.assertEqual([parent[:2], child[:2]], [(self.data, 2), (self.data, 3)])
                self.assertNotEqual(parent[2], child[2])

    def test_in_a_signal_handler(self):
        sizes = Counter(self.reads(self.run_scenario("signals", flags=["--every-call"]), "result"))
        self.assertEqual(sizes, {(7,): 300, (8,): int(self.output)})

    def test_before_main(self):
        """The first read, from the preinit array, comes before libkatra has attached."""
        self.assertEqual(self.reads(self.run_scenario("early"), "result"), [(2,), (3,)])

    def test_latency_is_sampled(self):
        calls = self.record("dd", f"if={self.data}", "of=/dev/null", "bs=500", "status=none")
        reads = {call["span"]: call for call in calls if call.kind == "file_read"}
        samples = [call for call in calls if call.kind == "fs_latency"]
        quick = [sample for sample in samples if sample["latency_ns"] < 1e6]
        self.assertEqual(len(quick), -(-(len(reads) - len(samples) + len(quick)) // 64))
        self.assertGreater(len(reads), 200)
        for sample in samples:
            self.assertEqual(sample["bytes"], reads[sample["span"]]["result"])
            self.assertGreater(sample["latency_ns"], 0)

    def test_a_span_covers_the_time_blocked(self):
        fifo = self.folder / "fifo"
        os.mkfifo(fifo)

        def write_late():
            with open(fifo, "w") as file:
                time.sleep(0.2)
                file.write("x")

        threading.Thread(target=write_late, daemon=True).start()
        calls = [call for call in self.record("cat", fifo) if call["path"] == str(fifo)]
        self.assertEqual(table(calls[:2], "kind", "flags"),
                         [("file_open", 0), ("file_read", STREAM)])
        self.assertGreater(calls[1].end["ts_ns"] - calls[0].begin["ts_ns"], 0.2e9)

    def test_the_group_can_be_off(self):
        self.assertEqual(self.run_scenario("plain", events="-file"), [])


if __name__ == "__main__":
    ktest.main()

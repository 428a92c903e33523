#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The flight recorder: what takes a snapshot, what one holds, and the limits."""

import json
import signal
import time

import ktest
import live
from live import katra, until


def hitches(trace, least_ms):
    report = json.loads(katra("report", "--json", trace).stdout)
    return [hitch for hitch in report["hitches"] if hitch["duration_ns"] >= least_ms * 1e6]


class Triggers(live.Case):
    """These differ with the module, so a guest runs them too."""

    def test_each_way_of_asking_takes_the_next_number(self):
        (self.folder / "fly-002.ktr").write_text("earlier")
        job = self.start("--flight", 5)
        self.assertEqual(self.files(), ["fly-002.ktr"])
        asks = (lambda: katra("snapshot", job.id), lambda: job.order("snapshot"),
                lambda: job.process.send_signal(signal.SIGUSR1))
        for number, ask in enumerate(asks, 3):
            before = job.order().frame
            ask()
            trace = self.folder / f"fly-00{number}.ktr"
            until(trace.exists)
            self.assertIn(before, self.assert_whole(trace))
            self.assertIn("snapshot", ktest.info(trace)["kinds"])
            self.assertEqual(ktest.info(trace)["kernel"], self.kernel)
        self.assertEqual(job.end("exit 7"), 7)
        self.assertEqual(self.files(), [f"fly-00{number}.ktr" for number in range(2, 6)])
        self.assertEqual((self.folder / "fly-002.ktr").read_text(), "earlier")
        self.assertRegex(job.errors(), r"Next:\n  katra report \S+fly-005.ktr")

    def test_a_crash_leaves_one_snapshot(self):
        job = self.start("--flight", 5)
        last = job.order().frame
        self.assertEqual(job.end(f"raise {signal.SIGSEGV}"), 128 + signal.SIGSEGV)
        self.assertEqual(self.files(), ["fly-001.ktr"])
        self.assertIn(last, self.assert_whole(self.folder / "fly-001.ktr"))
        self.assertIn("a crash", katra("info", self.folder / "fly-001.ktr").stdout)
        self.assertIn("started, crashed.", katra("report", self.folder / "fly-001.ktr").stdout)

    def test_a_pause_is_no_hitch(self):
        job = self.start("--flight", 4, "--on-hitch", 1000)
        job.order("pause")
        time.sleep(1.2)
        job.order("resume")
        job.order()
        self.assertEqual(job.end(), 0)
        self.assertEqual(self.files(), [])


class Flight(live.Case):
    def test_a_hitch_is_explained_with_names_from_long_before(self):
        job = self.start("--flight", 3, "--on-hitch", 900)
        started = job.order()
        time.sleep(3)
        hitch = job.order("read 1000")
        trace = self.folder / "fly-001.ktr"
        until(trace.exists)
        self.assertEqual(job.end(), 0)
        self.assertEqual(self.files(), [trace.name])
        events = ktest.dump(trace)
        self.assertGreater(events[0]["ts_ns"], started.time_ns)
        self.assertGreater(events[-1]["ts_ns"], hitch.time_ns + 0.5e9)
        found, = hitches(trace, 900)
        self.assertEqual(found["cause"], "file_io")
        self.assertIn("castle.pak", found["detail"])
        self.assertIn("puppet", found["detail"])

    def test_frames_are_timed_for_each_swapchain(self):
        job = self.start("--flight", 5, "--on-hitch", 500)
        job.order("windows 600")
        job.end()
        self.assertEqual(self.files(), ["fly-001.ktr"])

    def test_the_window_holds_though_the_recorder_fell_behind(self):
        job = self.start("--flight", 1)
        with job.suspended():
            time.sleep(3)
        events = ktest.dump(self.snapshot(job))
        self.assertTrue(1e9 <= events[-1]["ts_ns"] - events[0]["ts_ns"] <= 2e9,
                        (events[0], events[-1]))

    def test_only_the_signals_of_a_crash_take_a_snapshot(self):
        crashes = ("SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP")
        for name in (*crashes, "SIGKILL", "SIGTERM"):
            job = self.start("--flight", 5, "-o", self.folder / name)
            job.end(f"raise {signal.Signals[name]}")
        wrapper = ["sh", "-c", '"$0"; exit $?', live.puppet()]
        job = self.start("--flight", 5, "-o", self.folder / "wrapped", command=wrapper)
        job.end(f"raise {signal.SIGSEGV}")
        self.assertEqual(self.files(), sorted(f"{name}-001" for name in (*crashes, "wrapped")))

    def test_a_storm_of_requests_is_limited_in_rate_and_none_is_forgotten(self):
        job = self.start("--flight", 5)
        first = last = job.order("snapshot")
        while last.time_ns < first.time_ns + 1.5e9:
            last = job.order("snapshot")
        job.end()
        self.assertLessEqual(len(self.files()), time.monotonic() - first.time_ns / 1e9 + 2)
        self.assertIn(last.frame, self.assert_whole(self.folder / self.files()[-1]))

    def test_snapshots_are_limited_in_total_size(self):
        job = self.start("--flight", 60, "--max-size", "64K")
        self.snapshot(job)
        start = job.order("noise 1000").frame
        until(lambda: job.order().frame > start + 20)
        refused = katra("snapshot", job.id, check=False)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("--max-size", refused.stderr)
        self.assertEqual(job.end(), 0)
        self.assertEqual(self.files(), ["fly-001.ktr"])

    def test_memory_stays_flat_for_a_hundred_windows(self):
        job = self.start("--flight", 0.1, "--no-page")
        start = job.order("noise 1000")

        def memory_after(seconds):
            # Each frame leaves 8 kB that cannot be compressed.
            until(lambda: (now := job.order()).frame > start.frame + 120 * seconds
                  and now.time_ns > start.time_ns + seconds * 1e9)
            return int(live.proc_status(job.pid, "RssAnon"))

        early, late = memory_after(2), memory_after(10)
        print(f"# RssAnon: {early} kB, then {late} kB")
        self.assertLess(late - early, 4096)
        self.assertEqual(self.files(), [])

    def test_memory_is_bounded_before_time_is(self):
        job = self.start("--flight", 60, "--flight-memory", "1M")
        start = job.order("noise 5000").frame
        until(lambda: job.order().frame > start + 60)
        self.assertLess(self.snapshot(job).stat().st_size, (1 << 20) + 4096)
        self.assertIn("shorter than the window", job.errors())

    def test_a_failed_snapshot_is_told_and_the_next_one_works(self):
        folder = self.folder / "gone"
        folder.mkdir()
        job = self.start("--flight", 5, "-o", folder / "fly.ktr")
        folder.rmdir()
        failed = katra("snapshot", job.id, check=False)
        self.assertEqual(failed.returncode, 1)
        self.assertIn("No such file or directory", failed.stderr)
        folder.mkdir()
        self.assert_whole(self.snapshot(job))
        self.assertEqual(job.end(), 1)

    def test_wrong_usage_runs_nothing(self):
        for flags, status, text in (
                ("--flight 0", 2, "above 0"), ("--flight nan", 2, "seconds"),
                ("--flight 1s", 2, "seconds"), ("--on-hitch 50", 2, "add --flight"),
                ("--flight 1 --force", 2, "next free number"), ("--max-size 1", 2, "4K"),
                ("--duration -1", 2, "seconds"), ("-p 1", 2, "takes no command"),
                ("-p x", 2, "id of a process"), ("-a --no-kernel", 2, "needs the module"),
                ("--flight 1 -o missing/fly.ktr", 1, "missing/fly-001.ktr"),
                ("--flight 1 -o missing/", 1, "missing/touch-")):
            with self.subTest(flags):
                done = katra("record", *flags.split(), "--", "touch", "ran", cwd=self.folder,
                             check=False)
                self.assertEqual(done.returncode, status)
                self.assertIn(text, done.stderr)
        self.assertEqual(self.files(), [])


if __name__ == "__main__":
    ktest.main()

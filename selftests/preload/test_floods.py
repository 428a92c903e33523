#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Floods of short calls become sums, against what floods.c and tiny_reads.c do."""

import json
import platform
import subprocess
from collections import Counter

import ktest
from workloads import BUILDS, PROGRAMS, Workload

CALLS, BYTES, THREADS = 5000, 7, 4
FIRST_SINGLES = 1000
LATE, EFAULT = 8, 14
MS = 1000000
GAME = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64") / "tiny-reads"


class Floods(Workload):
    def play(self, *scenarios, build="native", flags=(), before=(), **options):
        self.keep(ktest.record([*before, PROGRAMS / f"floods-{build}", *scenarios], *flags,
                               cwd=self.folder, **options))

    def keep(self, trace):
        self.trace, self.events = trace, ktest.dump(trace)
        self.assertEqual(ktest.info(trace)["lost"], 0)

    def of_file(self, kind, path=None):
        return [event for event in self.events
                if event["kind"] == kind and event["payload"].get("path") == (path or self.data)]

    def sums(self, path=None, verb="read"):
        return [event["payload"] for event in self.of_file(f"{verb}_sum", path)]

    def singles(self, path=None, verb="read"):
        return [event for event in self.of_file(f"file_{verb}", path) if event["phase"] == "end"]

    def counts(self, path=None, verb="read"):
        """The calls of each thread, once it is sure that their bytes agree."""
        calls = Counter(event["tid"] for event in self.singles(path, verb))
        for each in self.sums(path, verb):
            self.assertEqual(each["bytes"], BYTES * each["count"])
            calls[each["tid"]] += each["count"]
        return sorted(calls.values())

    def check(self, *counts, path=None, verb="read"):
        self.assertTrue(self.sums(path, verb))
        self.assertEqual(self.counts(path, verb), list(counts))


class Counts(Floods):
    def test_each_build_and_clock(self):
        for build, clock in *((build, ()) for build in BUILDS), ("native", ["--clock=monotonic"]):
            with self.subTest(build=build, clock=clock):
                self.play("flood", build=build, flags=clock)
                self.check(CALLS)
                self.assertGreaterEqual(len(self.singles()), FIRST_SINGLES)
                for each in self.sums():
                    self.assertLess(0, each["longest_ns"])
                    self.assertLessEqual(each["longest_ns"], min(each["total_ns"], MS // 10))
                    self.assertLessEqual(each["total_ns"], each["duration_ns"])
                    self.assertLessEqual(each["duration_ns"], 1.101 * MS)

    def test_every_call_on_request(self):
        self.play("flood", flags=["--every-call"])
        self.assertEqual((self.sums(), len(self.singles())), ([], CALLS))

    def test_never_below_the_rate(self):
        self.play("slowly")
        self.assertEqual((self.sums(), len(self.singles())), ([], 1200))

    def test_threads_that_end(self):
        self.play("ending_threads")
        self.check(*[CALLS] * 2 * THREADS)

    def test_each_way_to_end_a_process(self):
        for ending in (), ["_exit"], ["quick_exit"], ["exec"], ["fexecve"]:
            with self.subTest(ending):
                self.play("hidden_threads", "flood", *ending)
                self.check(*[CALLS] * (THREADS + 1))

    def test_children_leave_their_parents_sums_alone(self):
        self.play("children")
        self.check(CALLS, CALLS, 2 * CALLS)

    def test_a_kill_takes_only_the_open_sum(self):
        for steps, least in (["rest"], CALLS), (["flood"] * 9, 10 * CALLS - 4096):
            self.play("flood", *steps, "killed", check=False)
            self.assertGreaterEqual(self.counts()[0], least)
        self.play("flood", "rest", "killed", flags=["--events", "file"], check=False)
        self.check(CALLS)

    def test_a_recording_that_ends_first(self):
        trace = ktest.scratch() / "test.ktr"
        with subprocess.Popen([ktest.KATRA, "record", "-q", "--source=none", "-o", trace, "--",
                               PROGRAMS / "floods-native", "flood", "outlast"], cwd=self.folder,
                              stdin=subprocess.PIPE) as recorder:
            ktest.await_info(trace, lambda info: "read_sum" in info["kinds"])
            ktest.until(lambda: self.keep(trace) or self.counts() == [CALLS],
                        lambda: f"the trace has only {self.counts()} calls")
            ktest.katra("stop", recorder.pid)
            self.keep(trace)
        self.check(CALLS)

    def test_files_are_kept_apart(self):
        self.play("two_files")
        self.check(CALLS)
        self.check(2 * CALLS, path=self.other)
        self.play("reused_number")
        self.check(CALLS)
        self.assertEqual((self.sums(self.other), len(self.singles(self.other))), ([], 3))

    def test_stdio_and_writes(self):
        self.play("other_calls")
        self.check(2 * CALLS)
        self.check(CALLS, path=str(self.folder / "out"), verb="write")

    def test_reads_in_a_signal_handler(self):
        output = self.folder / "output"
        with output.open("w") as file:
            self.play("interrupted", stdout=file)
        self.check(int(output.read_text().split()[1]))

    def test_large_and_failed_calls_stay_single(self):
        self.play("large_and_failed")
        self.check(2 * CALLS + 2)
        ends = [(event["payload"]["offset"], event["payload"]["result"], event["payload"]["flags"])
                for event in self.singles() if event["payload"]["length"] != BYTES]
        self.assertEqual(ends, [(11, 20000, 0), (22, -1, EFAULT)])


class Views(Floods):
    def play_one_long(self):
        self.play("one_long", before=[
            "sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {PROGRAMS}/slow_pread.so" exec "$@"', "sh"])

    def test_a_long_call_stays_single(self):
        self.play_one_long()
        self.check(2 * CALLS + 1)
        begin, end = [event for event in self.of_file("file_read")
                      if event["payload"]["offset"] == 4242]
        late_ns = begin["cost_ns"] if begin["payload"]["flags"] & LATE else 0
        self.assertGreater(end["ts_ns"] - begin["ts_ns"] + late_ns, 29 * MS)
        self.assertEqual(end["payload"]["result"], BYTES)

    def test_the_report_counts_and_says_so(self):
        self.play_one_long()
        calls = json.loads(ktest.katra("report", "--json", self.trace).stdout)["calls"]
        read, = [call for call in calls if call["name"] == "read"]
        summed = sum(each["count"] for each in self.sums())
        others = [event for event in self.events if event["kind"] == "file_read" and
                  event["phase"] == "end" and event["payload"].get("path") != self.data]
        self.assertEqual((read["count"], read["summed"]), (2 * CALLS + 1 + len(others), summed))
        self.assertGreater(read["max_ns"], 29 * MS)
        self.assertIn(f"read ({summed:,} of them recorded as sums)",
                      ktest.katra("report", self.trace).stdout)

    def test_an_export_has_the_sums_and_the_long_call(self):
        self.play_one_long()
        ktest.katra("export", "-f", "json", "-o", self.folder / "out.json", self.trace)
        slices = json.loads((self.folder / "out.json").read_text())["traceEvents"]
        self.assertEqual([each["args"]["count"] for each in slices if each["name"] == "read_sum"],
                         [each["count"] for each in self.sums()])
        long, = [each for each in slices if each.get("args", {}).get("offset") == 4242]
        self.assertGreater(long["dur"], 29000)

    def test_a_cut_hides_the_path(self):
        self.play("flood")
        counts = [each["count"] for each in self.sums()]
        ktest.katra("cut", "--anonymize", "-o", self.folder / "cut.ktr", self.trace)
        sums = [event["payload"] for event in ktest.events_of(self.folder / "cut.ktr", "read_sum")]
        self.assertEqual([each["count"] for each in sums], counts)
        self.assertRegex(sums[0]["path"], r"^file-\d+$")


class Answers(Floods):
    """In a guest whose clock counts instructions, so that nothing else makes a frame late."""

    def test_tiny_reads_are_named_with_their_file(self):
        for source in "module", "perf", "none":
            with self.subTest(source):
                trace = self.folder / f"{source}.ktr"
                ktest.run(*ktest.recorder(source), "-qo", trace, "--",
                          GAME, 10000, cwd=self.folder)
                self.keep(trace)
                self.assertGreater(sum(each["count"] for each in self.sums()), 8500)
                report = json.loads(ktest.katra("report", "--json", trace).stdout)
                hitch = max(report["hitches"], key=lambda hitch: hitch["duration_ns"])
                self.assertEqual(hitch["cause"], "file_io")
                self.assertIn(self.data, hitch["detail"])
                self.assertGreater(sum(part["duration_ns"] for part in hitch["segments"]
                                       if part["cause"] == "file_io"), hitch["duration_ns"] / 2)


if __name__ == "__main__":
    ktest.main()

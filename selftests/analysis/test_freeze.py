#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A real program that hangs, and the snapshots that its stutters set off."""

import json
import re
import unittest

import ktest

STUTTER = ktest.BUILD / "selftests/analysis/stutter"


def report_of(trace):
    return json.loads(ktest.katra("report", "--json", trace).stdout)


def record(steps, *flags):
    return ktest.record([STUTTER, *steps.split()], *flags, check=False)


def freezes(trace):
    return [hitch for hitch in report_of(trace)["hitches"] if hitch["freeze"]]


class Freezes(unittest.TestCase):
    def test_a_hang_that_is_killed(self):
        trace = record("40x10 doom=2000 nap=60000")
        (freeze,) = freezes(trace)
        self.assertEqual((freeze["frame"], freeze["freeze"], freeze["cause"]),
                         (40, "killed", "sleep"))
        self.assertGreater(freeze["duration_ns"], 1.5e9)
        self.assertEqual(sum(part["duration_ns"] for part in freeze["segments"]),
                         freeze["duration_ns"])
        self.assertEqual(report_of(trace)["frames"], 39)
        self.assertRegex(ktest.katra("report", trace).stdout, r"^The game froze for .* killed")
        cut = ktest.scratch() / "cut.ktr"
        ktest.katra("cut", "--frame", 40, "-o", cut, trace)
        self.assertEqual(freezes(cut), [freeze])

    def test_the_holder_of_the_mutex_is_named_and_the_killer_is_not(self):
        (freeze,) = freezes(record("40x10 doom=2000 held"))
        self.assertEqual([link["name"] for link in freeze["chain"]], ["stutter", "hoarder"])
        self.assertEqual(freeze["cause"], "sleep")
        self.assertIn("unfinished", freeze["doubts"])

    def test_a_deadlock(self):
        (freeze,) = freezes(record("40x10 doom=2000 deadlock"))
        self.assertRegex(freeze["detail"], r"^hoarder .* mutex that stutter .*in a deadlock")
        self.assertIn("in the same order", freeze["advice"])

    def test_a_busy_loop_that_outlasts_the_recording(self):
        (freeze,) = freezes(record("40x10 spin=4000", "--duration", 3))
        self.assertEqual(freeze["freeze"], "trace_ended")
        self.assertIn(freeze["cause"], ("cpu_work", "preempted") if ktest.GUEST else ("unknown",))

    def test_a_wrapper_that_tidies_up_before_it_tells_of_the_kill(self):
        script = f"{STUTTER} 40x10 doom=2000 nap=60000; status=$?; sleep 0.3; exit $status"
        (freeze,) = freezes(ktest.record(["sh", "-c", script], check=False))
        self.assertEqual((freeze["freeze"], freeze["cause"]), ("killed", "sleep"))

    def test_a_hang_under_timeout(self):
        trace = ktest.record(["timeout", "3", STUTTER, "20x10", "nap=60000"], check=False)
        (freeze,) = freezes(trace)
        self.assertEqual(freeze["freeze"], "killed")

    def test_a_shutdown_is_none(self):
        self.assertEqual(freezes(record("40x10 nap=1500")), [])

    def test_a_wrapper_that_lingers_is_none(self):
        script = f"{STUTTER} 40x10; sleep 1.5; kill -9 $$"
        self.assertEqual(freezes(ktest.record(["sh", "-c", script], check=False)), [])


class Snapshots(unittest.TestCase):
    def fly(self, steps, *flags):
        """Returns each snapshot's report, with the length in ms that its announcement gave."""
        folder = ktest.scratch()
        done = ktest.katra("record", "-o", folder / "fly.ktr", *flags, "--", STUTTER,
                           *steps.split(), check=False)
        told = re.findall(r"wrote (\S+) .* for a \w+ of ([\d.]+) (m?s)", done.stderr)
        self.assertTrue(told, done.stderr)
        return [(report_of(path), float(length) * (1 if unit == "ms" else 1000))
                for path, length, unit in told]

    def test_the_worst_frame_is_announced(self):
        steps = "40x10 1x300 3x10 1x500 40x10"
        report, told = self.fly(steps, "--flight", 10, "--on-hitch", 290)[0]
        (trigger,) = report["triggers"]
        self.assertEqual(trigger["frame"], 44)
        self.assertAlmostEqual(told, trigger["duration_ns"] / 1e6, delta=10)

    def test_a_frame_longer_than_the_window_is_whole(self):
        report, _ = self.fly("40x10 1x2500 40x10", "--flight", 0.5, "--on-hitch", 2000)[0]
        self.assertIn((40, "sleep"), [(each["frame"], each["cause"]) for each in report["hitches"]])

    def test_auto_takes_a_spell(self):
        taken = self.fly("60x10 16x100 60x10", "--flight", 10, "--on-hitch", "auto")
        late = {each["frame"] for report, _ in taken for each in report["hitches"]}
        self.assertLessEqual(set(range(60, 76)), late)
        self.assertGreaterEqual(max(told for _, told in taken), 100)

    def test_auto_does_not_take_a_new_swapchain_for_a_start_up(self):
        steps = "window 60x10 window 3x10 1x900 60x10"
        taken = self.fly(steps, "--flight", 10, "--on-hitch", "auto")
        self.assertGreaterEqual(max(told for _, told in taken), 900)

    def test_auto_takes_a_freeze_with_its_start(self):
        report, _ = self.fly("40x10 doom=2500 nap=60000", "--flight", 0.5, "--on-hitch", "auto")[-1]
        self.assertEqual([(each["frame"], each["cause"]) for each in report["hitches"]
                          if each["freeze"]], [(40, "sleep")])


ktest.main()

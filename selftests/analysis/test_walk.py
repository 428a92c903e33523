#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Properties of the walk on generated schedules, and its cost on large traces."""

import os
import re
import subprocess
import unittest

import ktest

TOOLS = ktest.BUILD / "selftests/analysis"
SHAPES = ("game", "hitches", "long-frames", "swapchains", "threads", "spells")


class Properties(unittest.TestCase):
    def check(self, mode, seeds):
        done = ktest.run(TOOLS / "schedules", mode, seeds, ktest.scratch() / "t.ktr")
        explained, deepest = map(int, done.stdout.split())
        print(f"# {explained} frames explained, with chains of up to {deepest + 1} threads")
        self.assertGreater(explained, 5 * seeds)
        self.assertGreaterEqual(deepest, 2)

    def test_segments_tile_the_frame_and_follow_the_true_path(self):
        self.check("valid", 300)

    def test_the_walk_ends_and_tiles_on_any_input(self):
        self.check("garbage", 300)


def report_on(test, shape, events):
    """Checks the counts and the memory, and returns the CPU seconds."""
    trace = ktest.scratch() / "large.ktr"
    frames, hitches = map(int, ktest.run(TOOLS / "crowd", shape, events, trace).stdout.split())
    with subprocess.Popen([ktest.KATRA, "report", trace], stdout=subprocess.PIPE, text=True) as run:
        text = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    trace.unlink()
    seconds = usage.ru_utime + usage.ru_stime
    print(f"# {shape}, {events:,} events: {seconds:.2f} s, {usage.ru_maxrss >> 10} MiB")
    test.assertEqual(status, 0)
    test.assertRegex(text, re.escape(f"{hitches:,} of {frames:,} frames"))
    test.assertLess(usage.ru_maxrss, 256 << 10)
    if shape in ("game", "hitches"):
        test.assertRegex(text, r"\n  CPU work .* 100% ")
    if shape == "spells":
        test.assertNotIn('in zone "chore"', text)
        test.assertRegex(text, r'16 frames from frame 40 .* CPU work   .*\n.*\n.*\n.*zone "job"')
    return seconds


class Large(unittest.TestCase):
    def test_ten_million_events(self):
        for shape in SHAPES:
            with self.subTest(shape):
                report_on(self, shape, 10_000_000)


class Huge(unittest.TestCase):
    def test_a_hundred_million_events_in_linear_time(self):
        for shape in SHAPES:
            with self.subTest(shape):
                tenth = report_on(self, shape, 10_000_000)
                self.assertLess(report_on(self, shape, 100_000_000), 25 * tenth)


ktest.main()

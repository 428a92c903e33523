#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra diff, on runs whose figures can be worked out by hand."""

import json
import unittest

import ktest
from story import MS, RENDER, SERVER, Story


def game(rounds=1, ms=10, stall=None, kernel=True):
    """A round is 100 frames, one of which may stall."""
    s = Story(kernel)
    s.present()
    for _ in range(rounds):
        s.frames(49, lambda: s.wait(ms))
        if stall:
            stall(s)
        s.frames(51, lambda: s.wait(ms))
    return s


def nap(s):
    s.sleep(200)


def diff(a, b, *flags):
    done = ktest.katra("diff", "--json", *flags, a.save(), b.save(), check=False)
    return done.returncode, json.loads(done.stdout)


def over(result):
    return [name for name, metric in result["metrics"].items() if metric["over"]]


class Diff(unittest.TestCase):
    def test_figures(self):
        status, result = diff(game(), game(2, stall=nap))
        self.assertEqual((status, result["over"]), (0, False))
        figures = {name: (m["a"], m["b"], m["change_percent"])
                   for name, m in result["metrics"].items()}
        self.assertEqual(figures["average"], (10 * MS, 12 * MS, 20))
        self.assertEqual(figures["median"], (10 * MS, 10 * MS, 0))
        self.assertEqual(figures["low1"], (10 * MS, 210 * MS, 2000))
        self.assertEqual(figures["hitches"], (0, 60, None))
        self.assertEqual(figures["lost"], (0, 12_000 * MS, None))
        self.assertEqual(result["b"]["causes"]["sleep"], {
            "hitches_per_minute": 60, "lost_ns_per_minute": 12_000 * MS, "frame_ns": 2 * MS})

    def test_a_longer_run_of_the_same_game_is_no_change(self):
        flags = [f"--threshold={name}=0" for name in ("average", "low1", "hitches", "lost")]
        status, result = diff(game(1, stall=nap), game(7, stall=nap), *flags)
        self.assertEqual((status, over(result)), (0, []))
        self.assertEqual(result["a"]["causes"], result["b"]["causes"])

    def test_thresholds(self):
        steady, slower, stalling = game(), game(ms=11), game(stall=nap)
        for a, b, threshold, expected in (
                (steady, slower, "9.9", ["average", "p99", "low1"]),
                (steady, slower, "10%", []),
                (slower, steady, "0", []),
                (steady, slower, "median=5", ["median"]),
                (steady, stalling, "25", ["low1"]),
                (steady, stalling, "hitches=1000", ["hitches"]),
                (steady, steady, "lost=0", [])):
            status, result = diff(a, b, "--threshold", threshold)
            self.assertEqual((status, over(result)), (int(bool(expected)), expected), threshold)

    def test_text_puts_the_cause_that_grew_first(self):
        faulting = game(stall=lambda s: s.fault(500, RENDER, "a.pak"))
        faulting.thread(RENDER, "\x1b[31m")
        done = ktest.katra("diff", "--threshold", 10, game(stall=nap).save(), faulting.save(),
                           check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"average +12.00 ms +15.00 ms +\+25.0% +over 10%")
        self.assertRegex(done.stdout, r"minute\n  page fault +0.00 ms +30000.00 ms .* 0.0 to 60.0\n"
                         r"  sleep +12000.00 ms +0.00 ms")
        self.assertIn("B is over the threshold in: average, slowest 1%.", done.stdout)
        self.assertNotIn("\x1b", done.stdout)

    def test_the_busiest_process_counts_with_all_its_swapchains(self):
        s = game()
        s.thread(SERVER, "launcher", SERVER)
        for frame in range(121):
            s.wait(10)
            s.event("vk_present", SERVER, "present", resource=(1, 1), frame=frame)
        for _ in range(51):
            s.wait(10)
            s.present(swapchain=2)
        run = diff(game(), s)[1]["b"]
        self.assertEqual((run["process"], run["frames"], run["other_frames"]), ("render", 150, 120))

    def test_it_warns_when_only_one_has_kernel_data(self):
        self.assertIn("Only B has kernel data",
                      ktest.katra("diff", game(kernel=False).save(), game().save()).stdout)

    def test_failures(self):
        good, empty = game().save(), game(0).save()
        for status, words, *args in (
                (1, "has no frames", good, empty), (1, "No such file", "missing.ktr", good),
                (2, "two traces", good), (2, "not a metric", "--threshold=p=1", good, good),
                *((2, "percentage", f"--threshold={bad}", good, good)
                  for bad in ("", "-1", "nan", "5x", "p99="))):
            done = ktest.katra("diff", *args, check=False)
            self.assertEqual((done.returncode, done.stdout), (status, ""), args)
            self.assertIn(words, done.stderr)


ktest.main()

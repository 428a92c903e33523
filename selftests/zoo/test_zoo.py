#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Provokes real hitches in a guest, and checks that katra names the cause and culprit of each."""

import json
import os
import random
import tempfile
import unittest
from collections import Counter
from itertools import accumulate
from pathlib import Path
from unittest import mock

import ktest
from keeper import (ZOO, Game, Outcome, Result, Scene, grade, insist, misnaming, open_zoo,
                    why_no_stall)

HOPS = ("mutex", "condvar", "timed", "futex", "pipe", "eventfd", "join", "pool")
PLAIN = ("work", "sleep", "poll", "timer", "mmap", "read", "hog", "crowd", "stop", "pressure")
# A wait for the next refresh grows by more than the work that missed this one.
VSYNC = Game("marks", "vsync", 140, 200, ("--ratio", "1.7"), late_ratio=1.8)


class Zoo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.seed = int(os.environ.get("KATRA_ZOO_SEED", 1))
        cls.keeper = cls.enterClassContext(open_zoo(cls.seed))


@ktest.needs_guest
class Once(Zoo):
    def check(self, game, *scenes):
        insist(lambda left: self.keeper.play(game, left), scenes)

    def test_on_the_render_thread(self):
        self.check(Game(), *map(Scene, PLAIN), Scene("touch"))

    def test_behind_other_threads(self):
        self.check(Game(pacing="sleep"),
                   Scene("read", ["mutex"]),
                   Scene("hog", ["mutex"]),
                   Scene("mmap", ["condvar", "pipe"]),
                   Scene("work", ["eventfd", "futex"]),
                   Scene("read", ["timed"]),
                   Scene("sleep", ["join"]),
                   Scene("work", ["pool"]),
                   Scene("mmap", ["process"]),
                   Scene("stop", ["mutex", "process"]))

    def test_vulkan_and_decoys(self):
        self.check(Game("vulkan", period_ms=30),
                   Scene("compile"),
                   Scene("compile", ["condvar"]),
                   Scene("gpu"),
                   Scene("free"),
                   Scene("sleep", decoy="compile"),
                   Scene("work", decoy="read"),
                   Scene("mmap", decoy="mmap"),
                   Scene("none", decoy="compile"),
                   Scene("none", decoy="read"))

    def test_presenting_from_its_own_thread(self):
        self.check(Game("threaded", period_ms=30),
                   Scene("compile", ["futex"]),
                   Scene("read"),
                   Scene("work", decoy="compile"))

    def test_missed_vsync(self):
        self.check(VSYNC, Scene("work", ms=70))


class Fairness(unittest.TestCase):
    """The zoo itself."""

    def test_only_a_stall_that_did_not_happen_is_staged_again(self):
        work, sleep = Scene("work"), Scene("sleep")
        absent = Outcome(work, fault="no hitch", no_stall="too short")
        play = mock.Mock(side_effect=[Result([absent, Outcome(sleep)]), Result([Outcome(work)])])
        insist(play, [work, sleep])
        play.assert_called_with([work])
        with self.assertRaisesRegex(AssertionError, "did not happen"):
            insist(lambda scenes: Result([absent]), [work])

    def test_a_wrong_answer_gets_no_second_chance(self):
        work = Scene("work")
        play = mock.Mock(side_effect=[Result([Outcome(work, fault="said sleep")]),
                                      Result([Outcome(work)])])
        with self.assertRaisesRegex(AssertionError, "said sleep"):
            insist(play, [work])

    def test_the_games_clock_says_whether_a_stall_happened(self):
        def verdict(stall, frame):
            presents = list(accumulate([0] + [20] * 10 + [frame] + [20] * 10))
            return why_no_stall(Game(), 203, 203 + stall, presents)

        self.assertEqual(verdict(400, 405), "")
        self.assertIn("not late", verdict(10, 25))
        self.assertIn("something else", verdict(100, 900))

    def test_a_file_that_stays_cached_is_an_error(self):
        with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
            Path(file.name).write_bytes(b"asset")
            with self.assertRaisesRegex(AssertionError, "stays in the page cache"):
                ktest.evict(Path(file.name), patience_s=0)


class Native(unittest.TestCase):
    def test_waits_are_followed_without_the_module(self):
        hops = (*HOPS, "process")
        trace = ktest.record([ZOO, "marks", "sleep", 1, 5, "game",
                              *(f"sleep:400 none:0 {hop}=by-{hop}" for hop in hops)])
        hitches = json.loads(ktest.katra("report", "--json", trace).stdout)["hitches"]
        self.assertEqual([hitch["chain"][-1]["name"] for hitch in hitches
                          if hitch["cause"] == "sleep" and hitch["growth_ns"] > 300e6],
                         [f"by-{hop}" for hop in hops])


def random_scene(dice, game):
    vulkan = game.frames != "marks"
    stall = dice.choice(PLAIN + ("compile", "compile", "gpu", "free") * vulkan)
    hops = dice.choices(HOPS, k=dice.choice((0, 1, 1, 2)))
    if stall in PLAIN and dice.random() < 0.2:
        hops = hops[:1] + ["process"]
    elif stall == "stop":
        hops = []
    decoy = dice.choice(("none", "none", "read", "mmap") + ("compile",) * vulkan)
    return Scene(stall, hops, "none" if stall == "pressure" else decoy, dice.randrange(150, 450))


@ktest.needs_guest
class Hundred(Zoo):
    def play(self, source):
        """Returns the outcomes, none of them certain but wrong, and the invented hitches."""
        self.keeper.source = source
        dice = random.Random(self.seed)
        results = [self.keeper.play(VSYNC, [Scene("work", ms=70) for _ in range(3)])]
        for frames in ("marks", "vulkan", "threaded"):
            for pacing in ("limiter", "sleep", "vsync"):
                game = Game(frames, pacing, dice.randrange(1, 8), dice.randrange(16, 40))
                results.append(self.keeper.play(
                    game, [random_scene(dice, game) for _ in range(13)]))
        outcomes = [outcome for result in results for outcome in result.outcomes]
        missed = [outcome for outcome in outcomes if outcome.fault]
        invented = [hitch for result in results for hitch in result.invented]
        blamed = [outcome for outcome in outcomes if outcome.decoy_blamed]
        for outcome in missed:
            print(f"# {outcome.scene}: {outcome.fault}")
        print(f"# seed {self.seed}: {len(outcomes) - len(missed)} of {len(outcomes)} right;",
              f"{len(blamed)} of {sum(o.scene.decoy != 'none' for o in outcomes)} decoys blamed;",
              f"{sum(r.unprovoked for r in results)} other hitches in",
              f"{sum(r.frames for r in results)} frames, {len(invented)} of them steady")
        grades = Counter(grade(o.fault, o.hitch) for o in outcomes if o.hitch)
        print("# certainty:", dict(grades))
        self.assertGreaterEqual(len(outcomes), 100)
        self.assertEqual(grades["wrong certain"], 0)
        self.assertEqual(blamed, [])
        return outcomes, invented

    def assertShare(self, right, least):
        print(f"# {sum(right)} of {len(right)} count as right")
        self.assertGreaterEqual(sum(right), len(right) * least)


class Accuracy(Hundred):
    def test_a_hundred_hitches(self):
        outcomes, invented = self.play("module")
        self.assertShare([not outcome.fault for outcome in outcomes], 0.95)
        self.assertEqual(invented, [])


class Unprivileged(Hundred):
    """Which frames are late does not depend on the source."""

    def test_perf_events_give_cause_thread_and_function(self):
        self.assertShare([outcome.is_placed and not misnaming(outcome.scene, outcome.hitch)
                          for outcome in self.play("perf")[0]], 0.85)

    def test_proc_gives_cause_and_thread(self):
        self.assertShare([outcome.is_placed for outcome in self.play("proc")[0]], 0.70)


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Provokes real hitches in a guest, and checks that katra names the cause and culprit of each."""

import json
import os
import random
import unittest
from collections import Counter

import ktest
from keeper import ZOO, Game, Scene, open_zoo

HOPS = ("mutex", "condvar", "timed", "futex", "pipe", "eventfd", "join", "pool")
PLAIN = ("work", "sleep", "poll", "timer", "mmap", "read", "hog", "crowd", "stop", "pressure")
# A wait for the next refresh grows by more than the work that missed this one.
VSYNC = Game("marks", "vsync", 140, 200, ("--ratio", "1.7"))


class Zoo(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.seed = int(os.environ.get("KATRA_ZOO_SEED", 1))
        cls.keeper = cls.enterClassContext(open_zoo(cls.seed))


@ktest.needs_guest
class Once(Zoo):
    def check(self, game, *scenes):
        """A busy host can stall the guest for longer than a scene does, so a miss is retried."""
        for _ in range(2):
            result = self.keeper.play(game, scenes)
            self.assertEqual(result.invented, [])
            self.assertEqual([str(o.scene) for o in result.outcomes if o.decoy_blamed], [])
            missed = [outcome for outcome in result.outcomes if outcome.fault]
            for outcome in result.outcomes:
                said = outcome.hitch["detail"] if outcome.hitch else "no hitch"
                print(f"# {outcome.scene}: {outcome.fault or said}")
            scenes = [outcome.scene for outcome in missed]
            if not missed:
                return
        self.fail([f"{outcome.scene}: {outcome.fault}" for outcome in missed])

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


class Native(unittest.TestCase):
    def test_waits_are_followed_without_the_module(self):
        hops = ("mutex", "condvar", "timed", "futex", "pool")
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
class Accuracy(Zoo):
    def test_a_hundred_hitches(self):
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
        print("# certainty:", dict(Counter(
            f"{'wrong' if o.fault else 'right'} {o.hitch['certainty']}"
            for o in outcomes if o.hitch)))
        self.assertGreaterEqual(len(outcomes), 100)
        self.assertLessEqual(len(missed), len(outcomes) * 0.05)
        self.assertEqual(blamed, [])
        self.assertEqual(invented, [])


ktest.main()

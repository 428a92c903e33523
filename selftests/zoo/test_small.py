#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Stalls of 5 to 50 ms, in a guest whose clock counts instructions: how many does katra find?"""

import os
import unittest
from collections import Counter
from random import Random

import ktest
from keeper import grade, open_zoo
from script import MS, Frame, Pace, play, write_script

STEADY, JITTERY = 0.02, 0.2
NAMEABLE_NS = 10 * MS


def nameable(stalls):
    """A stall that was felt counts even if katra missed it, or gave it the wrong cause."""
    return [stall for stall in stalls if stall.scene.function and stall.length_ns >= NAMEABLE_NS
            and (stall.hitch or stall.felt)]


def named(stalls):
    return [stall for stall in stalls if stall.hitch and not stall.misnamed]


def summary(runs):
    stalls = [stall for run in runs for stall in run.stalls]
    felt = [stall for stall in stalls if stall.felt]
    found = [stall for stall in stalls if stall.hitch]
    return (f"found {sum(bool(stall.hitch) for stall in felt)} of {len(felt)} felt and "
            f"{sum(not stall.felt for stall in found)} of {len(stalls) - len(felt)} smaller; "
            f"{sum(not stall.fault for stall in found)} of {len(found)} right; "
            f"{len(named(nameable(stalls)))} of {len(nameable(stalls))} functions named; "
            f"{sum(len(run.false_hitches) for run in runs)} false in "
            f"{sum(run.calm_frames for run in runs)} frames")


def tell(run):
    print(f"# {run.pace}: {summary([run])}")
    for stall in run.stalls:
        if stall.fault or stall.misnamed or (stall.felt and not stall.hitch):
            print(f"#   {stall}: {stall.fault or stall.misnamed or 'missed'}")
    for hitch in run.false_hitches:
        print(f"#   frame {hitch['frame']} had no stall, but took {hitch['duration_ns'] / MS:.1f}",
              f"ms: {hitch['detail']}")


@ktest.needs_guest
class Measured(unittest.TestCase):
    def measure(self, paces, calm, stalls, least_right):
        seed = int(os.environ.get("KATRA_ZOO_SEED", 1))
        keeper, dice, runs = self.enterContext(open_zoo(seed, small=True)), Random(seed), []
        for pace in paces:
            runs.append(play(keeper, pace, write_script(dice, pace, calm, stalls)))
            tell(runs[-1])
        felt = [stall for run in runs for stall in run.stalls if stall.felt]
        found = [stall for run in runs for stall in run.stalls if stall.hitch]
        long = nameable(stall for run in runs for stall in run.stalls)
        short = [stall for stall in found if stall.scene.function and stall.length_ns < NAMEABLE_NS]
        exact = sum(stall.hitch["function"] == stall.scene.function for stall in named(long))
        print(f"# seed {seed}: {summary(runs)}")
        print(f"# {exact} were the function itself; {len(named(short))} of {len(short)} shorter",
              f"stalls named; {sum(not stall.scene.function for stall in found)} had no function")
        grades = Counter(grade(stall.fault, stall.hitch) for stall in found)
        print("# certainty:", dict(grades))

        self.assertEqual(grades["wrong certain"], 0)
        self.assertGreater(len(felt), len(paces) * stalls / 3)
        self.assertGreaterEqual(sum(bool(stall.hitch) for stall in felt), 0.98 * len(felt))
        self.assertLess(sum(len(run.false_hitches) for run in runs),
                        sum(run.calm_frames for run in runs) / 2000)
        self.assertEqual(sum(run.steps for run in runs), 0)
        self.assertGreaterEqual(sum(not stall.fault for stall in found), least_right * len(found))
        self.assertGreater(len(long), len(paces) * stalls / 4)
        self.assertGreaterEqual(len(named(long)), least_right * len(long))


class Few(Measured):
    def test_each_pacing(self):
        self.measure([Pace("limiter", 144, JITTERY), Pace("vsync", 60, STEADY),
                      Pace("uncapped", 100, JITTERY)], calm=400, stalls=30, least_right=0.9)


class Many(Measured):
    def test_each_pacing_rate_and_jitter(self):
        rates = {"limiter": (30, 60, 144), "vsync": (30, 60, 144), "uncapped": (45, 100, 250)}
        self.measure([Pace(pacing, hertz, jitter) for pacing in rates for hertz in rates[pacing]
                      for jitter in (STEADY, JITTERY)], calm=600, stalls=50, least_right=0.95)


class Truth(unittest.TestCase):
    def test_a_stall_adds_what_the_slack_does_not_absorb(self):
        before, frame = Frame(0, 1 * MS), Frame(5 * MS, 0)
        for pacing, added in (("uncapped", [3, 7, 15]), ("limiter", [0, 3, 11]),
                              ("vsync", [0, 10, 20])):
            pace = Pace(pacing, 100, 0)
            self.assertEqual([pace.added_ns(before, frame, ms * MS) / MS for ms in (3, 7, 15)],
                             added)


ktest.main()

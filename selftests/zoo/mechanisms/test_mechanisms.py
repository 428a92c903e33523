#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Records the scenes of answers.py in a guest of their own, and holds katra to their answers."""

import os
import unittest
from itertools import accumulate
from pathlib import Path

import folder
import ktest
from answers import CASES, MAIN, UNPRIVILEGED, Case, choose
from judge import Mark, Stall, Truth, judge, verdict_of

STAGINGS = 3


class Played(unittest.TestCase):
    def score(self, cases):
        """Only a scene in which no stall happened, as on a busy host, is recorded again."""
        place, marks = Path(os.environ.get("KATRA_ZOO_KEEP") or ktest.scratch()), {}
        for _ in range(STAGINGS):
            left = [case for case in cases if not marks.get(case.name)]
            if left:
                self.assertTrue(folder.record(place, left), "a scene was not recorded")
                marks |= {case.name: folder.score(place, case) for case in left}
        for name, scene in marks.items():
            print(*(f"# {line}" for line in folder.scene_lines(name, scene)), sep="\n")
        print(*(f"# {line}" for line in folder.total_lines(marks)), sep="\n")
        self.assertEqual(folder.certain_but_wrong(marks), [], "certain, but wrong")
        return marks

    def play(self, cases):
        marks = self.score(cases)
        self.assertEqual([case.name for case in cases if verdict_of(marks[case.name]) != "right"
                          and not case.limit], [], "not right in most of their stalls")


class Some(Played):
    def test_one_of_each_kind(self):
        self.play(choose(["ci"]))


class Others(Played):
    def test_the_rest(self):
        self.play([case for case in CASES if case.group not in ("ci", *UNPRIVILEGED)])


class Unprivileged(Played):
    def check(self, source, least):
        placed = [one.placed for scene in self.score(choose([source])).values() for one in scene]
        self.assertGreaterEqual(sum(placed), least * len(placed))

    def test_perf_events(self):
        self.check("perf", 0.85)

    def test_proc(self):
        self.check("proc", 0.70)


class Judge(unittest.TestCase):
    CASE = Case("read", "file_io", culprit="a.pak", says=["cached"], never_advises=["faster disk"])

    def marks(self, case=CASE, stall=Stall(5, 0, 100, 0, True), frame_ns=110, **changes):
        ends = list(accumulate([10] * 5 + [frame_ns] + [10] * 5))
        hitch = {"frame": 5, "cause": "file_io", "certainty": "certain", "doubts": [],
                 "detail": "read the cached a.pak", "culprit": "a.pak", "advice": "Read less.",
                 "chain": [{"tid": 7, "text": "read"}]} | changes
        return judge(case, Truth({MAIN: 7}, ends, [stall]), {"hitches": [hitch]})

    def verdict(self, **changes):
        return verdict_of(self.marks(**changes))

    def test_the_right_answer(self):
        self.assertEqual(self.verdict(), "right")

    def test_what_is_false_is_wrong(self):
        for changes in ({"cause": "sleep"}, {"chain": [{"tid": 8, "text": "read"}]},
                        {"advice_player": "Use a Faster Disk."}, {"detail": "in syscall: syscall"}):
            self.assertEqual(self.verdict(**changes), "wrong", changes)

    def test_what_is_of_no_use_is_unknown(self):
        for changes in ({"cause": "unknown"}, {"frame": 6}, {"detail": "read"}, {"culprit": None}):
            self.assertEqual(self.verdict(**changes), "unknown", changes)

    def test_doubt_is_right_only_where_it_is_allowed(self):
        case = Case("spin", "cpu_work", may_doubt=True)
        self.assertEqual(self.verdict(case=case, certainty="probable"), "right")
        self.assertEqual(self.verdict(case=case), "wrong")
        case = Case("read", "file_io", certain=True)
        self.assertEqual(self.verdict(case=case, certainty="probable"), "unknown")

    def test_a_stall_that_did_not_make_its_frame_late_is_not_judged(self):
        self.assertEqual(self.marks(stall=Stall(5, 0, 100, 0, False)), [])
        self.assertEqual(self.marks(stall=Stall(5, 0, 15, 0, True), frame_ns=25), [])
        self.assertEqual(self.marks(frame_ns=300), [])

    def test_one_certain_mistake_spoils_a_scene(self):
        def scene(grade):
            return [Mark(1, "right"), Mark(2, "right"), Mark(3, "wrong", "", {"certainty": grade})]

        self.assertEqual(verdict_of(scene("probable")), "right")
        self.assertEqual(verdict_of(scene("certain")), "wrong")
        self.assertEqual(folder.certain_but_wrong({"a": scene("probable"), "b": scene("certain")}),
                         ["b"])


ktest.main()

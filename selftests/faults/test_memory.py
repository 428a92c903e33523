#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Each allocation that the kernel makes for katra fails in turn. This needs the debug kernel."""

import itertools
from pathlib import Path

import ktest
from rig import PROGRAMS, Case, ticks_in

DEBUG = Path("/sys/kernel/debug")
STRUCK, ATTACHED = 1, 2


@ktest.needs_guest
class Starvation(Case):
    def setUp(self):
        super().setUp()
        for setting in ("failslab/ignore-gfp-wait", "failslab/verbose", "fail_usercopy/verbose",
                        "fail_page_alloc/ignore-gfp-wait", "fail_page_alloc/ignore-gfp-highmem",
                        "fail_page_alloc/min-order", "fail_page_alloc/verbose"):
            self.set(DEBUG / setting, 0)

    def starve(self, step, least):
        done = ktest.run(*self.accounted(), PROGRAMS / "faults-starve", step)
        failures, refusals = map(int, done.stdout.split())
        print(f"# {step}: {failures} failures, {refusals} refusals")
        self.assertGreater(failures, 0)
        self.assertGreaterEqual(refusals, least)
        self.assert_whole(self.record())

    def test_opening_the_device(self):
        self.starve("open", 2)

    def test_creating_and_mapping_a_session(self):
        self.starve("create", 15)

    def test_starting_every_source(self):
        self.starve("start", 15)

    def test_a_second_start_that_waits_for_one_that_fails(self):
        self.assertGreaterEqual(int(ktest.run(PROGRAMS / "faults-rival").stdout), 10)
        self.assert_whole(self.record())

    def test_joining(self):
        self.starve("join", 2)

    def test_asking_over_netlink(self):
        self.starve("get", 1)

    def test_ending_a_session(self):
        self.starve("end", 0)

    def test_a_game_that_attaches(self):
        game = self.record(outside=self.accounted())
        attached = []
        for nth in itertools.count(1):
            result = game.do("starve", nth)
            game.do("burst", 1)
            if result & ATTACHED:
                attached.append(game.ticks - 1)
            if not result & STRUCK:
                break
        print(f"# {nth - 1} failures, {nth - len(attached)} refusals")
        self.assertEqual((result, game.end()), (ATTACHED, 0))
        self.assertLess(len(attached), nth)
        self.assertLessEqual(set(attached), set(ticks_in(ktest.dump(self.trace))))


ktest.main()

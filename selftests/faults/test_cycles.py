#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Sessions and loads of the module, over and over: a few for CI, and many for what adds up."""

import os

import ktest
from rig import MODULE, PROGRAMS, Case, Dialogue, Game


@ktest.needs_guest
class Few(Case):
    sessions, loads = 6, 1

    def test_one_game_through_many_sessions(self):
        accounted = self.accounted()
        game = Game(self, *accounted, env=os.environ | {"KATRA_IDLE": "1"})
        recorder = Dialogue(self, *accounted, PROGRAMS / "faults-cycles", game.pid)
        holdings = set()
        for _ in range(self.sessions):
            before = game.ticks
            self.assertEqual(recorder.ask(), ["started"])
            game.do("burst", 50)
            holdings.add(game.holdings())
            ticks, lost = map(int, recorder.ask())
            game.do("burst", 1)
            self.assertTrue(50 <= ticks < game.ticks - before and not lost, (ticks, lost))
        self.assertEqual(len(holdings), 1, holdings)
        self.assertEqual(game.end(), 0)

    def test_loading_and_unloading(self):
        def load():
            if not MODULE.exists():
                ktest.run("insmod", os.environ["KATRA_MODULE"])

        self.addCleanup(load)
        accounted = self.accounted()
        for _ in range(self.loads):
            ktest.run("rmmod", "katra")
            self.assertFalse(os.path.exists("/dev/katra"))
            load()
            game = self.record("--events", "+block,+reclaim,+io_uring,+gpu", outside=accounted)
            self.assertIn("in use", ktest.run("rmmod", "katra", check=False).stderr)
            self.assert_whole(game)
        with open("/sys/devices/system/cpu/hotplug/states") as states:
            self.assertEqual(states.read().count("katra"), 1)


class Many(Few):
    sessions, loads = 1000, 100


ktest.main()

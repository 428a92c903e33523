#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Without the module, a wait through wineserver leads to the thread that signalled: see waits.c."""

import json
import unittest

import ktest
from programs import Game, needs_wine

FOLLOWED = ("event", "second event", "semaphore", "mutex", "both events", "signal and wait",
            "thread")


@needs_wine
class Waits(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        game = Game("waits.exe")
        cls.trace = game.record()
        cls.workers = [int(word) for word in game.done.stdout.split()[1::2]]

    def frame(self, index):
        report = ktest.katra("report", "--json", "--frame", 10 * index + 9, self.trace)
        return json.loads(report.stdout)["explained"][0]

    def test_each_kind_of_object(self):
        for index, name in enumerate(FOLLOWED):
            with self.subTest(name):
                slept = sum(part["duration_ns"] for part in self.frame(index)["segments"]
                            if (part["cause"], part["tid"]) == ("sleep", self.workers[index]))
                self.assertGreater(slept, 75e6)
                self.assertNotIn("relayed", self.frame(index)["doubts"])

    def test_a_timer_and_a_timeout_have_no_signaller(self):
        for index, cause in enumerate(("blocked", "sleep"), len(FOLLOWED)):
            frame = self.frame(index)
            self.assertGreater(frame["cause_ns"][cause], 100e6)
            self.assertNotIn(self.workers[index], [part["tid"] for part in frame["segments"]
                                                   if part["duration_ns"] > 40e6])


ktest.main()

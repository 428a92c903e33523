#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Under real Wine: wineserver is blamed for its own stall, not for a signal or a timeout."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

import ktest
from keeper import overlap

sys.path.append(str(ktest.ROOT / "selftests/wine"))
from programs import Game, needs_wine  # noqa: E402

STOP_NS = 1_000_000_000


def find_wineserver(prefix):
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text().startswith("wineserver") and \
                    bytes(prefix) in (process / "environ").read_bytes():
                return int(process.name)
        except OSError:
            continue
    raise AssertionError("wineserver is not running")


@needs_wine
@ktest.needs_guest
class Wineserver(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        game, trace = Game("console.exe"), ktest.scratch() / "wine.ktr"
        argv = [ktest.KATRA, "record", "-q", "--require-kernel", "-o", trace, "--", "wine",
                ktest.BUILD / "selftests/zoo/game.exe"]
        cls.addClassCleanup(ktest.run, "wineserver", "--wait", env=game.env)
        with subprocess.Popen(argv, env=os.environ | game.env, cwd=game.folder,
                              stdout=subprocess.PIPE) as run:
            try:
                cls.worker = int(run.stdout.readline())
                cls.server = find_wineserver(game.prefix)
                os.kill(cls.server, signal.SIGSTOP)
                cls.stop = time.monotonic_ns()
                time.sleep(STOP_NS / 1e9)
                os.kill(cls.server, signal.SIGCONT)
            finally:
                (game.folder / "done").touch()
        cls.hitches = json.loads(ktest.katra("report", "--json", trace).stdout)["hitches"]

    def check(self, frames, cause, *words):
        hitches = [hitch for hitch in self.hitches if hitch["frame"] in frames]
        self.assertEqual([hitch["frame"] for hitch in hitches], list(frames))
        for hitch in hitches:
            said = f"{hitch['cause']}: {hitch['detail']} {hitch['cause_ns']}"
            self.assertTrue(hitch["cause"] == cause and all(word in said for word in words), said)

    def test_a_stall(self):
        stall = max(self.hitches, key=lambda hitch: overlap(hitch, self.stop, self.stop + STOP_NS))
        self.check([stall["frame"]], "wineserver", f"({self.server}) was stopped")

    def test_signals(self):
        self.check(range(10, 110, 20), "cpu_work", f"({self.worker}) ran ")

    def test_timeouts(self):
        self.check(range(20, 110, 20), "sleep", "timed out on an event")


ktest.main()

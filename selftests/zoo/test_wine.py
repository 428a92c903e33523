#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Under real Wine: a stall of wineserver is its own, and a signal that it passes on is not."""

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
    def test_a_stall_and_a_signal(self):
        game, trace = Game("console.exe"), ktest.scratch() / "wine.ktr"
        argv = [ktest.KATRA, "record", "-q", "--require-kernel", "-o", trace, "--", "wine",
                ktest.BUILD / "selftests/zoo/game.exe"]
        self.addCleanup(ktest.run, "wineserver", "--wait", env=game.env)
        with subprocess.Popen(argv, env=os.environ | game.env, stdout=subprocess.PIPE) as run:
            self.assertIn(b"stop wineserver", run.stdout.readline())
            server = find_wineserver(game.prefix)
            os.kill(server, signal.SIGSTOP)
            start = time.monotonic_ns()
            time.sleep(STOP_NS / 1e9)
            os.kill(server, signal.SIGCONT)

        report = json.loads(ktest.katra("report", "--json", trace).stdout)
        stall = max(report["hitches"], key=lambda hitch: overlap(hitch, start, start + STOP_NS))
        (waited,) = [hitch for hitch in report["hitches"] if hitch["frame"] == 20]
        print(f"# {stall['detail']}\n# {waited['detail']}")
        self.assertEqual(stall["cause"], "wineserver")
        self.assertIn(f"({server}) was stopped", stall["detail"])
        self.assertEqual(waited["cause"], "cpu_work")
        first, relay, last = (link["tid"] for link in waited["chain"])
        self.assertEqual(relay, server)
        self.assertNotIn(last, (first, server))


ktest.main()

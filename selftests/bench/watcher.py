# SPDX-License-Identifier: MIT
"""What live answers cost, for a game of 60 frames a second with a hitch every few seconds."""

import json
import os
import subprocess
import time

import ktest
from figures import row, whole

ROUNDS = 3
PERIOD_MS, WORK_MS = 16, 4
# The zoo gives each scene about 13 frames, so this is a hitch every five seconds.
CALM = ["none:0 none:0"] * 23
SCENES = [*CALM, "work:60:a none:0", *CALM, "sleep:60 none:0 mutex=m"] * 2 + CALM[:4]
GAME: list[ktest.Word] = [ktest.BUILD / "selftests/zoo/zoo", "marks", "sleep", WORK_MS, PERIOD_MS,
                          "game", *SCENES]


def watch() -> tuple[float, list[float]]:
    """The watcher's share of a CPU, with its namers, and the seconds that each stall took it."""
    trace = ktest.scratch() / "watched.ktr"
    words = [str(word) for word in (ktest.KATRA, "record", "--no-kernel", "-qo", trace, "--",
                                    *GAME)]
    start, delays = time.monotonic(), []
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as game:
        with subprocess.Popen([ktest.KATRA, "watch", "--json", "--wait", str(game.pid)],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
            for hitch in map(json.loads, watcher.stdout or []):
                if hitch["duration_ns"] > 60e6:
                    end_ns = hitch["start_ns"] + hitch["duration_ns"]
                    delays.append((time.monotonic_ns() - end_ns) / 1e9)
            _, watcher.returncode, usage = os.wait4(watcher.pid, 0)
    whole(trace)
    return 100 * (usage.ru_utime + usage.ru_stime) / (time.monotonic() - start), delays


def watching() -> None:
    """Live answers, without the module"""
    rounds = [watch() for _ in range(ROUNDS)]
    row("katra watch", [share for share, _ in rounds], "% of a CPU", most=1)
    row("from a hitch's end to its line", [s for _, delays in rounds for s in delays], "s", most=1)

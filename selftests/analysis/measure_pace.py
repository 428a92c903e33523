#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Measures the rule for late frames on forged traces, and prints a table.

usage: measure_pace.py [LOG.csv...]

The frame times come from logs of PresentMon or MangoHud, or else from kinds of random jitter.
"""

import csv
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

from story import story_of

# A shorter log has no room for stalls after the first level.
FRAMES_MIN = 150
JITTERS: dict[str, Callable[[Random], float]] = {
    "bell curve, 1%": lambda dice: dice.gauss(1, 0.01),
    "bell curve, 5%": lambda dice: dice.gauss(1, 0.05),
    "bell curve, 10%": lambda dice: dice.gauss(1, 0.1),
    "bell curve, 20%": lambda dice: max(dice.gauss(1, 0.2), 0.1),
    "even, 20%": lambda dice: dice.uniform(0.8, 1.2),
    "even, 40%": lambda dice: dice.uniform(0.6, 1.4),
    "log-normal, 20%": lambda dice: dice.lognormvariate(0, 0.2),
    "exponential tail, 5%": lambda dice: 1 + dice.expovariate(20),
}


def report_on(times: Sequence[float]) -> Any:
    return story_of(times).report()


def plant(times: Sequence[float], dice: Random, rounds: int) -> str:
    """Adds 5 to 50 ms to every 50th frame, and counts the stalls of half a frame or more."""
    found = felt = 0
    for _ in range(rounds):
        stalls = {at: dice.uniform(5, 50) for at in range(dice.randrange(40, 90), len(times), 50)}
        report = report_on([ms + stalls.get(at, 0) for at, ms in enumerate(times)])
        late = {hitch["frame"] - 1 for hitch in report["hitches"]}
        for at, ms in stalls.items():
            if ms >= statistics.median(times[at - 15:at + 16]) / 2:
                felt, found = felt + 1, found + (at in late)
    return f"{found} of {felt} ({found / felt:.1%})"


def read_log(path: Path) -> list[list[float]]:
    """The frame times of each swapchain."""
    swapchains, names = defaultdict(list), []
    for row in csv.reader(path.read_text("utf-8-sig", "replace").lower().splitlines()):
        if {"msbetweenpresents", "frametime"} & set(row):
            names = row
        elif names:
            cells = dict(zip(names, row))
            ms = cells.get("msbetweenpresents") or cells.get("frametime") or ""
            if ms.replace(".", "", 1).isdigit() and float(ms):
                swapchains[cells.get("processid"), cells.get("swapchainaddress")].append(float(ms))
    return [times for times in swapchains.values() if len(times) >= FRAMES_MIN]


def measure_log(path: Path) -> None:
    for times in read_log(path):
        report = report_on(times)
        ratios = [hitch["duration_ns"] / hitch["normal_ns"] for hitch in report["hitches"]]
        print(f"{path.name}: {len(times)} frames, median {statistics.median(times):.1f} ms, "
              f"{len(ratios)} late (the mildest {min(ratios, default=0):.2f} times the normal), "
              f"{len(report['steps'])} steps; found {plant(times, Random(1), 10)}")


def measure_jitter(name: str) -> None:
    dice = Random(1)

    def frames(ms: float, count: int) -> list[float]:
        return [ms * JITTERS[name](dice) for _ in range(count)]

    report = report_on(frames(16.7, 40_000))
    found = [f"{hertz} Hz {plant(frames(1000 / hertz, 20_000), dice, 1)}"
             for hertz in (30, 60, 144)]
    print(f"{name}: {report['hitch_count']} false hitches and {len(report['steps'])} steps in "
          f"40,000 frames; found at {', '.join(found)}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        measure_log(Path(argument))
    for jitter in () if sys.argv[1:] else JITTERS:
        measure_jitter(jitter)

# SPDX-License-Identifier: MIT
"""Writes scripts with small stalls for the zoo, and works out what each stall did to its frame.

The truth comes from the script and from the stall's own clock. No frame's time goes into it.
"""

import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import ktest
from keeper import FROM_OUTSIDE, ZOO, Keeper, Scene, misjudgement, misnaming

MS = 1_000_000
STALLS = ("work", "touch", "sleep", "poll", "timer", "mmap", "read", "hog", "crowd", "stop")
# A pool's other threads would take the guest's only CPU from the stall.
HOPS = ("mutex", "condvar", "timed", "futex", "pipe", "eventfd", "join")
# What waking threads and presenting may cost on top of what the script says.
OVERHEAD_NS = MS // 2


@dataclass
class Frame:
    work_ns: int
    tail_ns: int
    scene: Scene | None = None


@dataclass
class Pace:
    """Frame times waver by up to `jitter` of the period, either way."""

    pacing: str
    hertz: int
    jitter: float

    @property
    def period_ns(self) -> int:
        return 1000 * MS // self.hertz

    def __str__(self) -> str:
        return f"{self.pacing} {self.hertz} Hz ±{self.jitter:.0%}"

    def frame(self, dice: Random) -> Frame:
        if self.pacing == "uncapped":
            return Frame(round(self.period_ns * (1 + self.jitter * dice.uniform(-1, 1))), 0)
        # The wait absorbs whatever comes before it, so only the tail makes frame times waver.
        return Frame(round(self.period_ns * dice.uniform(0.4, 0.6)),
                     round(self.period_ns * dice.uniform(0, self.jitter)))

    def added_ns(self, before: Frame, frame: Frame, stall_ns: int) -> int:
        """The stall, less the slack. A display turns what is left into whole refreshes."""
        if self.pacing == "uncapped":
            return stall_ns
        over = max(before.tail_ns + frame.work_ns + stall_ns - self.period_ns, 0)
        return -(-over // self.period_ns) * self.period_ns if self.pacing == "vsync" else over


@dataclass
class Stall:
    scene: Scene
    pace: Pace
    frame: int
    tid: int
    length_ns: int
    added_ns: int
    hitch: Any
    fault: str

    @property
    def felt(self) -> bool:
        return self.added_ns >= self.pace.period_ns / 2

    @property
    def misnamed(self) -> str:
        return misnaming(self.scene, self.hitch) if self.hitch else ""

    def __str__(self) -> str:
        return (f"{self.pace}, frame {self.frame}: {self.scene}, {self.length_ns / MS:.1f} ms, "
                f"adds {self.added_ns / MS:.1f} ms")


@dataclass
class Run:
    pace: Pace
    stalls: list[Stall] = field(default_factory=list)
    calm_frames: int = 0
    false_hitches: list[Any] = field(default_factory=list)
    steps: int = 0


def random_scene(dice: Random) -> Scene:
    """Each doubling of the length is as common as the next, so that the hard ones are many."""
    stall = dice.choice(STALLS)
    hops = dice.choices(HOPS, k=dice.choice((0, 1, 1, 2)))
    if dice.random() < 0.15:
        hops = hops[:1] + ["process"]
    # On one CPU these hold up every thread of a chain at once, so none of them is the one.
    if stall in FROM_OUTSIDE:
        hops = []
    return Scene(stall, hops, ms=round(5 * 10**dice.random()))


def write_script(dice: Random, pace: Pace, calm: int, stalls: int) -> list[Frame]:
    """Calm frames, and then a stall every 8 to 24 frames."""
    frames = [pace.frame(dice) for _ in range(calm)]
    for _ in range(stalls):
        frames += [pace.frame(dice) for _ in range(dice.randint(8, 24))]
        frames[-8].scene = random_scene(dice)
    return frames


def line_of(keeper: Keeper, frame: Frame) -> str:
    scene = []
    if frame.scene:
        stall, _, *hops = keeper.words(frame.scene).split()
        scene = [stall, *hops]
    return " ".join([str(frame.work_ns), str(frame.tail_ns), *scene]) + "\n"


def report_on(trace: Path) -> Any:
    """This guest's clock leaps ahead whenever it idles, as it does while the host reads a file.

    That can use up the recorder's time for finding names. The report then looks for them again,
    so the guest is kept busy meanwhile.
    """
    with subprocess.Popen(["chrt", "--idle", "0", "sh", "-c", "while :; do :; done"]) as busy:
        try:
            return json.loads(ktest.katra("report", "--json", trace).stdout)
        finally:
            busy.kill()


def play(keeper: Keeper, pace: Pace, frames: Sequence[Frame]) -> Run:
    folder = Path(os.environ.get("KATRA_ZOO_KEEP") or ktest.scratch())
    trace = folder / f"{pace.pacing}-{pace.hertz}-{keeper.name()}.ktr"
    script = trace.with_suffix(".script")
    script.write_text("".join(line_of(keeper, frame) for frame in frames))
    done = ktest.katra("record", "--require-kernel", "-o", trace, "--", ZOO, "script",
                       keeper.name(), pace.pacing, pace.period_ns, script, env=keeper.env)
    told = done.stdout
    print("".join(f"# {line}\n" for line in done.stderr.splitlines() if "names" in line), end="")
    trace.with_suffix(".truth").write_text(told)
    for pak in keeper.disk.glob("*.pak"):
        pak.unlink()
    report = report_on(trace)
    assert report["frames"] == len(frames) - 1, (report["frames"], len(frames))
    hitches = {hitch["frame"]: hitch for hitch in report["hitches"]}
    staged = [(number, frame.scene) for number, frame in enumerate(frames) if frame.scene]

    run = Run(pace, calm_frames=report["frames"], steps=len(report["steps"]))
    for (number, scene), line in zip(staged, told.splitlines(), strict=True):
        start, end, pid, tid = map(int, line.split()[1:])
        pair = frames[number - 1], frames[number]
        # A stall that the slack absorbs whole leaves its frame calm.
        if not pace.added_ns(*pair, end - start + OVERHEAD_NS):
            continue
        hitch = hitches.pop(number, None)
        run.calm_frames -= 1
        run.stalls.append(Stall(scene, pace, number, tid, end - start,
                                pace.added_ns(*pair, end - start), hitch,
                                misjudgement(scene, pid, tid, hitch) if hitch else ""))
    run.false_hitches = list(hitches.values())
    return run

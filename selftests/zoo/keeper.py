# SPDX-License-Identifier: MIT
"""Stages scenes in the zoo, and holds katra's report against what the zoo says that it did."""

import bisect
import json
import os
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ktest

ZOO = ktest.BUILD / "selftests/zoo/zoo"
CGROUP = Path("/sys/fs/cgroup/zoo")
WRONG = "wrong:"
CAUSES = {
    "work": "cpu_work", "sleep": "sleep", "poll": "sleep", "timer": "sleep", "mmap": "page_fault",
    "read": "file_io", "hog": "preempted", "crowd": "preempted", "stop": "stopped",
    "pressure": "reclaim", "compile": "pipeline_compile", "gpu": "gpu_wait", "free": "gpu_alloc",
    "touch": "cpu_work",
}
CALLS = {"gpu": "vkWaitForFences", "free": "vkFreeMemory"}
# These hold a thread up wherever it happens to be, so no function of the game is at fault.
FROM_OUTSIDE = ("hog", "crowd", "stop")
STAGINGS = 3


@dataclass
class Scene:
    """The frame loop waits for the stall through the hops. Nothing waits for the decoy."""

    stall: str
    hops: Sequence[str] = ()
    decoy: str = "none"
    ms: int = 400
    culprit: str = ""
    decoy_culprit: str = ""

    @property
    def function(self) -> str | None:
        """The function at fault. It is on its thread's stack for as long as the stall lasts."""
        return None if self.stall in (*FROM_OUTSIDE, "none") else f"do_{self.stall}"

    def __str__(self) -> str:
        decoy = [] if self.decoy == "none" else [f"beside {self.decoy}"]
        return " ".join([self.stall, *(f"via {hop}" for hop in self.hops), *decoy])


@dataclass
class Game:
    frames: str = "marks"
    pacing: str = "limiter"
    work_ms: int = 3
    period_ms: int = 20
    report_flags: Sequence[str] = ()
    # A frame this many times the usual one is late beyond doubt.
    late_ratio: float = 2.1


@dataclass
class Outcome:
    scene: Scene
    hitch: Any = None
    fault: str = ""
    decoy_blamed: bool = False
    no_stall: str = ""

    @property
    def is_placed(self) -> bool:
        """Whether the cause and the thread are right."""
        return bool(self.hitch) and not self.fault.startswith(WRONG)


@dataclass
class Result:
    outcomes: list[Outcome] = field(default_factory=list)
    frames: int = 0
    unprovoked: int = 0
    invented: list[Any] = field(default_factory=list)


def overlap(hitch: Any, start: int, end: int) -> int:
    return int(min(end, hitch["start_ns"] + hitch["duration_ns"]) - max(start, hitch["start_ns"]))


def blames_decoy(scene: Scene, hitch: Any) -> bool:
    """Taking the frame's CPU is the one way in which a decoy can really make it late."""
    return scene.decoy != "none" and hitch["cause"] != "preempted" and (
        hitch["chain"][-1]["name"] == "decoy" or scene.decoy_culprit in hitch["detail"])


def misjudgement(scene: Scene, pid: int, tid: int, hitch: Any) -> str:
    """Empty if the hitch has the stall's cause, thread and culprit."""
    # SIGSTOP stops every thread of its process, so the path may meet it on any of them.
    if scene.stall == "stop" and hitch["chain"][-1]["pid"] == pid:
        tid = hitch["chain"][-1]["tid"]
    said = f"{hitch['cause']}, {hitch['certainty']}: {hitch['detail']} {hitch['cause_ns']}"
    if hitch["cause"] != CAUSES[scene.stall] or f"({tid})" not in hitch["detail"]:
        return f"{WRONG} on thread {tid}, katra said {said}"
    return "" if scene.culprit in hitch["detail"] else f"katra left out the culprit: {said}"


def grade(fault: str, hitch: Any) -> str:
    """An answer is wrong if its cause or thread is, and incomplete if it lacks only a detail."""
    verdict = "wrong" if fault.startswith(WRONG) else "incomplete" if fault else "right"
    return f"{verdict} {hitch['certainty']}"


def misnaming(scene: Scene, hitch: Any) -> str:
    """Empty if katra names the stall's function, or one of the zoo's own that this called.

    Where no function is at fault, it must name none.
    """
    own = [frame["function"] for frame in hitch["stack"] if frame["module"] == ZOO.name]
    right = own[:own.index(scene.function) + 1] if scene.function in own else []
    if hitch["function"] in (right if scene.function else [None]):
        return ""
    return f"in {scene.function}, but katra named {hitch['function']} of {own}: {hitch['detail']}"


def judge(scene: Scene, start: int, end: int, pid: int, tid: int, hitches: list[Any]) -> Outcome:
    if scene.stall == "none":
        return Outcome(scene)
    hitch = max(hitches, key=lambda hitch: overlap(hitch, start, end), default=None)
    if not hitch or overlap(hitch, start, end) < (end - start) / 2:
        return Outcome(scene, fault=f"no hitch for a stall of {(end - start) / 1e6:.0f} ms")
    return Outcome(scene, hitch, misjudgement(scene, pid, tid, hitch) or misnaming(scene, hitch))


def frame_times(presents: list[int]) -> list[int]:
    """By the game's own clock, which it reads just after each present call."""
    return [b - a for a, b in zip(presents, presents[1:])]


def usual_time(times: list[int], frame: int) -> float:
    return statistics.median(times[max(frame - 15, 0):frame + 16])


def was_steady(hitch: Any, presents: list[int]) -> bool:
    first = bisect.bisect(presents, hitch["start_ns"])
    times = frame_times(presents)
    # Within a spell the frames nearby are slow too, so they alone do not make this one steady.
    usual = min(usual_time(times, first), statistics.median(times))
    return first > 0 and max(times[first - 1:first + 1]) < 1.3 * usual


def why_no_stall(game: Game, start: int, end: int, presents: list[int]) -> str:
    """Empty if the stall made its frame late. It asks the game's own clock, and never katra."""
    times = frame_times(presents)
    frame = max(range(len(times)),
                key=lambda i: min(end, presents[i + 1]) - max(start, presents[i]))
    usual = usual_time(times, frame)
    figures = (f"a stall of {(end - start) / 1e6:.0f} ms in a frame of {times[frame] / 1e6:.0f} ms,"
               f" among frames of {usual / 1e6:.0f} ms")
    if times[frame] < game.late_ratio * usual:
        return f"the frame was not late: {figures}"
    # One usual frame is the game's work, and another may be its wait for the next refresh.
    if times[frame] - 2 * usual > 2 * (end - start):
        return f"something else held the frame up for longer: {figures}"
    return ""


def insist(play: Callable[[Sequence[Scene]], Result], scenes: Sequence[Scene]) -> None:
    """Fails on the first wrong answer about a stall that happened.

    On a busy host a stall may fail to happen. Only such a scene is staged again.
    """
    for _ in range(STAGINGS):
        result = play(scenes)
        for outcome in result.outcomes:
            said = outcome.hitch["detail"] if outcome.hitch else "no hitch"
            print(f"# {outcome.scene}: {outcome.fault or said} {outcome.no_stall}".rstrip())
        missed = [outcome for outcome in result.outcomes if outcome.fault]
        wrong = [f"{outcome.scene}: {outcome.fault}" for outcome in missed if not outcome.no_stall]
        wrong += [f"{outcome.scene}: the decoy was blamed"
                  for outcome in result.outcomes if outcome.decoy_blamed]
        wrong += [f"frame {hitch['frame']} was steady, but katra said {hitch['detail']}"
                  for hitch in result.invented]
        assert not wrong, "\n".join(wrong)
        if not missed:
            return
        scenes = [outcome.scene for outcome in missed]
    raise AssertionError(f"these stalls did not happen in {STAGINGS} runs: " +
                         "; ".join(f"{outcome.scene}: {outcome.no_stall}" for outcome in missed))


class Keeper:
    def __init__(self, disk: Path, env: dict[str, str], seed: int) -> None:
        self.disk, self.env, self.random = disk, env, random.Random(seed)
        self.outsider = self.name()
        self.source = "module"

    def name(self) -> str:
        return "".join(self.random.choices("bcdfghjklmnpqrstvwxz", k=7))

    def stall(self, kind: str, ms: int, name: str) -> tuple[str, str]:
        """The zoo's word for a stall, and what a right report of it must name."""
        if kind in ("mmap", "read"):
            path = self.disk / f"{name}.pak"
            path.write_bytes(self.random.randbytes(1 << 12) * 256)
            ktest.evict(path)
            return f"{kind}:{ms}:{path}", path.name
        if kind == "pressure":
            return f"{kind}:{ms}:{CGROUP}", ""
        culprits = {"hog": self.outsider, "crowd": name, "compile": name, **CALLS,
                    "touch": "minor page faults"}
        return f"{kind}:{ms}:{name}", culprits.get(kind, "")

    def words(self, scene: Scene) -> str:
        stall, scene.culprit = self.stall(scene.stall, scene.ms, self.name())
        decoy, scene.decoy_culprit = self.stall(scene.decoy, scene.ms, self.name())
        hops = [f"{hop}={self.name()}" for hop in scene.hops]
        return " ".join([stall, decoy, *hops])

    def record(self, game: Game, scenes: Sequence[Scene], trace: Path) -> str:
        return str(ktest.run(
            *ktest.recorder(self.source), "-o", trace, "--", ZOO, game.frames, game.pacing,
            game.work_ms, game.period_ms, self.name(), *map(self.words, scenes),
            env=self.env).stdout)

    def play(self, game: Game, scenes: Sequence[Scene]) -> Result:
        folder = Path(os.environ.get("KATRA_ZOO_KEEP") or ktest.scratch())
        trace = folder / f"{game.frames}-{self.name()}.ktr"
        told = self.record(game, scenes, trace)
        trace.with_suffix(".truth").write_text(told)
        lines = [line.split() for line in told.splitlines()]
        stalls = [list(map(int, line[1:])) for line in lines if line[0] == "stall"]
        presents = [int(line[1]) for line in lines if line[0] == "frame"]
        report = json.loads(ktest.katra("report", "--json", *game.report_flags, trace).stdout)
        hitches = report["hitches"]
        assert report["source"] == self.source, report["source"]
        assert report["frames"] == len(presents) - 1, (report["frames"], len(presents))
        for hitch in hitches:
            assert sum(part["duration_ns"] for part in hitch["segments"]) == hitch["duration_ns"]

        result = Result(frames=report["frames"])
        for scene, (start, end, pid, tid) in zip(scenes, stalls, strict=True):
            outcome = judge(scene, start, end, pid, tid, hitches)
            outcome.decoy_blamed = any(blames_decoy(scene, hitch) for hitch in hitches)
            if scene.stall != "none":
                outcome.no_stall = why_no_stall(game, start, end, presents)
            result.outcomes.append(outcome)
        others = [hitch for hitch in hitches
                  if not any(hitch is outcome.hitch for outcome in result.outcomes)]
        result.unprovoked = len(others)
        result.invented = [hitch for hitch in others if was_steady(hitch, presents)]
        return result


@contextmanager
def open_zoo(seed: int, small: bool = False) -> Iterator[Keeper]:
    """Sets up a guest's slow disk, X server, cgroup and unrecorded neighbour.

    For small stalls there is no X server, and the disk is faster and has nothing of the host in it.
    """
    disk_ms = 4 if small else 50
    with ExitStack() as stack:
        disk = stack.enter_context(ktest.slow_disk(disk_ms, in_memory=small))
        env = {} if small else stack.enter_context(ktest.xvfb())
        fifos = ktest.scratch()
        os.mkfifo(fifos / "orders")
        os.mkfifo(fifos / "replies")
        with open(disk / "sparse", "wb") as sparse:
            sparse.truncate(256 << 20)
        (CGROUP.parent / "cgroup.subtree_control").write_text("+memory")
        CGROUP.mkdir()
        stack.callback(CGROUP.rmdir)
        env |= {"ZOO_FIFOS": str(fifos), "ZOO_SPARSE": str(disk / "sparse"),
                "ZOO_DISK_MS": str(disk_ms), "MESA_SHADER_CACHE_DISABLE": "true"}
        keeper = Keeper(disk, env, seed)
        outsider = stack.enter_context(
            subprocess.Popen([ZOO, "outsider", keeper.outsider], env=os.environ | env))
        stack.callback(outsider.kill)
        comm = Path(f"/proc/{outsider.pid}/comm")
        ktest.until(lambda: comm.read_text().strip() == keeper.outsider,
                    lambda: "the outsider did not start")
        yield keeper

# SPDX-License-Identifier: MIT
"""A recorded game that tells what it emitted, and the checks that every fault is followed by."""

import os
import platform
import subprocess
import time
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ktest

PROGRAMS = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64")
GAME = PROGRAMS / "faults-game"
TICK = "katra_epoch"
MODULE = Path("/sys/module/katra")
CGROUPS = Path("/sys/fs/cgroup")
FULL, DAMAGED, UNTRACKED, CHUNK, OFFLINE = range(5)
USER_LANE, KERNEL_LANE = range(2)


class Dialogue:
    """A program that answers each line with a line."""

    def __init__(self, case: unittest.TestCase, *argv: ktest.Word, **options: Any) -> None:
        self.process = subprocess.Popen(list(map(str, argv)), text=True, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, **options)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        case.addCleanup(self.process.wait)
        case.addCleanup(self.process.kill)
        case.addCleanup(self.output.close)
        case.addCleanup(self.input.close)

    def ask(self, line: str = "") -> list[str]:
        print(line, file=self.input, flush=True)
        return self.answer()

    def answer(self) -> list[str]:
        words: list[str] = self.output.readline().split()
        assert words, "the program has gone"
        return words


class Game(Dialogue):
    """game.c, at the end of argv. The attributes are as of its last answer."""

    def __init__(self, case: unittest.TestCase, *argv: ktest.Word, **options: Any) -> None:
        self.messages = ktest.scratch() / "stderr"
        with open(self.messages, "w") as stderr:
            super().__init__(case, *argv, GAME, stderr=stderr, **options)
        self.pid = self.ticks = self.now = 0
        self.do("burst", 1)

    def _note(self, words: list[str]) -> int:
        self.pid, self.ticks, self.now, result = map(int, words)
        return result

    def do(self, command: str, number: int) -> int:
        return self._note(self.ask(f"{command} {number}"))

    def end(self) -> int:
        """Sees the game to its own end, and returns the status of argv."""
        self.input.close()
        self._note(self.answer())
        return self.process.wait()

    def holdings(self) -> tuple[int, int]:
        """Its descriptors and its mappings."""
        return (len(os.listdir(f"/proc/{self.pid}/fd")),
                Path(f"/proc/{self.pid}/maps").read_text().count("\n"))


def of_kind(events: list[Any], kind: str) -> list[Any]:
    return [event for event in events if event["kind"] == kind]


def ticks_in(events: list[Any]) -> list[int]:
    return [event["payload"]["a"] for event in of_kind(events, TICK)]


def lost_in(events: list[Any], reason: int, lane: int) -> int:
    return sum(loss["count"] for loss in (event["payload"] for event in of_kind(events, "lost"))
               if (loss["reason"], loss["lane"]) == (reason, lane))


def module_holds() -> list[str]:
    if not ktest.GUEST:
        return []
    users = (MODULE / "refcnt").read_text().strip()
    areas = Path("/proc/vmallocinfo").read_text().splitlines()
    return [f"{users} users"] * (users != "0") + [area for area in areas if "[katra]" in area]


class Case(unittest.TestCase):
    """After each test the module has no user and no ring."""

    def setUp(self) -> None:
        self.trace = ktest.scratch() / "t.ktr"
        self.addCleanup(ktest.until, lambda: not module_holds(), lambda: str(module_holds()))

    def record(self, *flags: ktest.Word, outside: Sequence[ktest.Word] = (),
               inside: Sequence[ktest.Word] = ()) -> Game:
        """The recorder runs under the command outside, and the game under the one inside."""
        return Game(self, *outside, ktest.KATRA, "record", "-fo", self.trace,
                    "--require-kernel" if ktest.GUEST else "--source=none",
                    "--events", "app,sched,fault", "--lane-size", "1M", *flags, "--", *inside)

    def set(self, path: Path, value: ktest.Word) -> None:
        """Writes a setting of the guest's kernel, until the test ends."""
        assert ktest.GUEST
        self.addCleanup(path.write_text, path.read_text())
        path.write_text(str(value))

    def assert_whole(self, game: Game) -> list[Any]:
        """Ends the game, whose every tick must be in the trace, and returns the events."""
        self.assertEqual(game.end(), 0, game.messages.read_text())
        events = ktest.dump(self.trace)
        self.assertEqual(ticks_in(events), list(range(game.ticks)))
        return events

    def accounted(self) -> list[ktest.Word]:
        """A prefix for commands, whose kernel memory must all be back when the test ends.

        kmemleak does not see whole pages, but the module charges each to its caller's cgroup.
        """
        group = CGROUPS / f"faults-{time.monotonic_ns()}"
        (CGROUPS / "cgroup.subtree_control").write_text("+memory")
        group.mkdir()

        def held() -> int:
            stat = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            return int(stat["kernel"]) - int(stat["slab_reclaimable"])

        self.addCleanup(group.rmdir)
        self.addCleanup(lambda: print(f"# {held()} bytes of kernel memory are left"))
        self.addCleanup(ktest.until, lambda: held() <= 32 << 10, lambda: f"{held()} bytes leaked")
        return ["sh", "-c", f'echo $$ >{group}/cgroup.procs && exec "$@"', "sh"]

# SPDX-License-Identifier: MIT
"""A big game's rate of events. This runs in a guest on which a nanosecond is one instruction."""

from pathlib import Path

import ktest
from figures import PROGRAMS, measure, row, whole

SOURCE = ktest.SHARED / "cases/crowd.c"
GAME = PROGRAMS / "bench-crowd"
ASSET, TRACE = Path("/tmp/crowd.pak"), Path("/tmp/crowd.ktr")
FEW, MANY = 150, 450
FRAMES_PER_MINUTE = 3600
RECORD = (ktest.KATRA, "record", "-q", "--require-kernel", "-o", TRACE)


def build() -> bool:
    """On the host. Returns whether the game is among the samples."""
    if SOURCE.exists():
        library = ktest.BUILD / "lib"
        ktest.run("cc", "-O2", "-g", "-pthread", f"-I{ktest.BUILD}/include", SOURCE, "-o", GAME,
                  f"-L{library}", f"-Wl,-rpath,{library}", "-lkatra")
    return SOURCE.exists()


def play(frames: int, *under: ktest.Word) -> float:
    """CPU time: the guest's clock leaps while it waits for a file of the host's."""
    return measure(*under, GAME, frames, ASSET).cpu_ns


def per_frame(*under: ktest.Word) -> float:
    """A short run is taken from a long one, which cancels what starting and ending cost."""
    few = play(FEW, *under)
    return (play(MANY, *under) - few) / (MANY - FEW)


def cost() -> None:
    ASSET.write_bytes(bytes(5 << 20))
    play(2, *RECORD, "-f", "--")
    plain = per_frame()
    row("a frame, unrecorded", [plain / 1e6], "million")

    def added(what: str, *flags: ktest.Word, most: float | None = None) -> None:
        row(what, [100 * (per_frame(*RECORD, *flags, "--") / plain - 1)], "%", most=most)

    added("recording adds", "-f", most=10)
    row("  events a frame", [sum(whole(TRACE).values()) / MANY], "")
    row("  its trace at 60 frames a second",
        [TRACE.stat().st_size / MANY * FRAMES_PER_MINUTE / 2**20], "MiB a minute", most=40)
    added("a flight recording adds", "--flight", 1, most=5)
    added("  with --no-page", "--flight", 1, "--no-page")

# SPDX-License-Identifier: MIT
"""The CPU that the default groups add to a frame, in the game and the recorder together."""

import ktest
from figures import measure, row, whole
from programs import Game


def cost(name: str, frames: int, recorded: bool, display: dict[str, str]) -> float:
    trace = ktest.scratch() / "frames.ktr"
    kernel = "--require-kernel" if ktest.GUEST else "--no-kernel"
    record: list[ktest.Word] = [ktest.KATRA, "record", "-q", kernel, "-o", trace, "--"]
    under = record if recorded else []
    if name == "vkcube":
        usage = measure(*under, "vkcube", "--c", frames, "--width", 64, "--height", 64, env=display)
    else:
        # Wine's services play no part in a frame. A server in the foreground has its CPU counted.
        game = Game("game.exe")
        game.env["WINEDLLOVERRIDES"] += ";wineboot.exe=d"
        usage = measure(*under, "sh", "-c", "wineserver -f -p1 & sleep .5;"
                        f"wine explorer /desktop=bench,128x128 game.exe {frames}; wait",
                        env=game.env | display, cwd=game.folder)
    if recorded and whole(trace)["vk_present"] < frames - 1:
        raise RuntimeError(f"the trace of {name} lacks frames")
    return usage.cpu_ns


def per_frame(name: str, few: int, many: int, rounds: int) -> None:
    """A short run is taken from a long one, which cancels what starting costs."""
    plain, added = [], []
    with ktest.xvfb(glx=name != "vkcube") as display:
        cost(name, few, True, display)
        for _ in range(rounds):
            without, within = ((cost(name, many, recorded, display) -
                                cost(name, few, recorded, display)) / (many - few) / 1000
                               for recorded in (False, True))
            plain.append(without)
            added.append(within - without)
    unit = "k instructions" if ktest.GUEST else "us"
    row(f"a frame of {name}", plain, unit)
    row("  added by recording", added, unit, most=None if ktest.GUEST else 80)

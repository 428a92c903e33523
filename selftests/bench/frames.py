# SPDX-License-Identifier: MIT
"""The CPU that the default groups add to a frame, in the game and the recorder together."""

import ktest
from figures import measure, row, whole
from programs import Game

DEFAULT = "+app"


def cost(name: str, frames: int, events: str, display: dict[str, str]) -> float:
    """Without events, nothing records."""
    trace = ktest.scratch() / "frames.ktr"
    kernel = "--require-kernel" if ktest.GUEST else "--no-kernel"
    record: list[ktest.Word] = [ktest.KATRA, "record", "-q", kernel, "-o", trace]
    under = [*record, "--events", events, "--"] if events else []
    if name == "vkcube":
        usage = measure(*under, "vkcube", "--c", frames, "--width", 64, "--height", 64, env=display)
    else:
        # Wine's services play no part in a frame. A server in the foreground has its CPU counted.
        game = Game("game.exe")
        game.env["WINEDLLOVERRIDES"] += ";wineboot.exe=d"
        usage = measure(*under, "sh", "-c", "wineserver -f -p1 & sleep .5;"
                        f"wine explorer /desktop=bench,128x128 game.exe {frames}; wait",
                        env=game.env | display, cwd=game.folder)
    if events and whole(trace)["vk_present"] < frames - 1:
        raise RuntimeError(f"the trace of {name} lacks frames")
    return usage.cpu_ns


def per_frame(name: str, few: int, many: int, rounds: int) -> None:
    """A short run is taken from a long one, which cancels what starting costs."""
    costs: dict[str, list[float]] = {"": [], DEFAULT: [], "-gpu": []}
    with ktest.xvfb(glx=name != "vkcube") as display:
        cost(name, few, DEFAULT, display)
        for _ in range(rounds):
            for events, each in costs.items():
                each.append((cost(name, many, events, display) -
                             cost(name, few, events, display)) / (many - few) / 1000)
    default, untimed = ([cost - plain for cost, plain in zip(costs[events], costs[""], strict=True)]
                        for events in (DEFAULT, "-gpu"))
    unit = "k instructions" if ktest.GUEST else "us"
    row(f"a frame of {name}", costs[""], unit)
    row("  added by recording", default, unit, most=None if ktest.GUEST else 80)
    row("  the same without GPU timestamps (-gpu)", untimed, unit)

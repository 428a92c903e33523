# SPDX-License-Identifier: MIT
"""What each source of kernel data costs, in a guest on which a nanosecond is one instruction."""

import ktest
from figures import measure, row, whole
from guest import TRACE
from stacks import ROUNDS, percent, play

SOURCES = "none", "proc", "perf", "module"
ZOO = ktest.BUILD / "selftests/zoo/zoo"
HITCHES, HITCH_MS = 5, 100


def under(source: str) -> list[ktest.Word]:
    return [*ktest.recorder(source), "-qfo", TRACE, "--"]


def hitch_ns(source: str) -> float:
    """The CPU time for a frame in which the game sleeps, beyond that for a shorter sleep."""
    def cpu_ns(ms: int) -> float:
        return measure(*under(source), ZOO, "marks", "sleep", 1, 16, "game",
                       *[f"sleep:{ms} none:0"] * HITCHES).cpu_ns

    return (cpu_ns(HITCH_MS) - cpu_ns(0)) / HITCHES


def cost() -> None:
    plain = [play() for _ in range(ROUNDS)]
    for source in SOURCES:
        row(f"{source}: added to a busy game",
            percent([play(*under(source)) for _ in range(ROUNDS)], plain), "%")
        whole(TRACE)
        row(f"  and during a hitch of {HITCH_MS} ms",
            [100 * hitch_ns(source) / (HITCH_MS * 1e6) for _ in range(ROUNDS)], "% of a CPU")

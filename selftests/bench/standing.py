# SPDX-License-Identifier: MIT
"""What a recording costs before any event does: its wakeups, and each process that it follows."""

import ktest
from figures import WORKLOAD, measure, row, whole

ROUNDS = 7
CHILDREN = 200


def recorders() -> dict[str, list[ktest.Word]]:
    if ktest.GUEST:
        return {"the module": [ktest.KATRA, "record", "--require-kernel"]}
    return {name: [ktest.KATRA, "record", f"--source={source}"]
            for name, source in (("perf events", "perf"), ("/proc", "proc"))}


def wakeups() -> None:
    """A short recording of sleep is taken from a long one, which leaves out the start and end."""
    for name, recorder in recorders().items():
        flight = [*recorder, "--flight", "30"]
        for what, words in ((name, recorder), (f"{name}, as a flight recording", flight)):
            short, long = (measure(*words, "-qo", ktest.scratch() / "idle.ktr", "--", "sleep",
                                   seconds) for seconds in (3, 13))
            row(f"with {what}", [(long.wakeups - short.wakeups) / 10], "a second", most=10)


def children() -> None:
    trace = ktest.scratch() / "children.ktr"
    for name, recorder in recorders().items():
        for mode, what in (("spawns", "running true"), ("forks", "a bare fork")):
            bare, added = [], []
            for _ in range(3 if ktest.GUEST else ROUNDS):
                command = (WORKLOAD, mode, CHILDREN)
                bare.append(float(ktest.run(*command).stdout) / 1e6)
                recorded = ktest.run(*recorder, "-qfo", trace, "--", *command).stdout
                added.append(float(recorded) / 1e6 - bare[-1])
                whole(trace)
            row(f"{what}, unrecorded", bare, "ms")
            row(f"  with {name}", added, "ms more", most=None if ktest.GUEST else 0.3)

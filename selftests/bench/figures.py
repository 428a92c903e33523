# SPDX-License-Identifier: MIT
"""Measuring a command, and printing a figure with its spread and its target."""

import contextlib
import ctypes
import os
import platform
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

import ktest

PROGRAMS = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64")
WORKLOAD = PROGRAMS / "bench-workload"
PR_SET_CHILD_SUBREAPER = 36


def row(what: str, values: Sequence[float], unit: str, most: float | None = None,
        least: float | None = None) -> None:
    """Prints the median and the range. A target is judged by the median."""
    median = statistics.median(values)
    digits = 0 if abs(median) >= 100 or median == int(median) else 1 if abs(median) >= 10 else 2
    spread = f"({min(values):,.{digits}f} to {max(values):,.{digits}f})" * (len(values) > 1)
    verdict = ""
    if most is not None:
        verdict = f"at most {most:g}: {'met' if median <= most else 'MISSED'}"
    if least is not None:
        verdict = f"at least {least:g}: {'met' if median >= least else 'MISSED'}"
    line = f"  {what:52}{median:>10,.{digits}f} {unit:14} {spread:23} {verdict}"
    print(line.rstrip(), flush=True)


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]


@dataclass
class Usage:
    cpu_ns: float  # with all its descendants
    wakeups: int
    heap_mib: float  # the most anonymous memory seen, which leaves out the rings
    peak_mib: float


def anonymous_mib(pid: int) -> float:
    with open(f"/proc/{pid}/status") as status:
        return sum(int(line.split()[1]) for line in status if line.startswith("RssAnon")) / 1024


def reap_orphans() -> float:
    """Returns their CPU seconds. Wine starts each program as an orphan."""
    seconds = 0.0
    with contextlib.suppress(ChildProcessError):
        while (orphan := os.wait4(-1, os.WNOHANG))[0]:
            seconds += orphan[2].ru_utime + orphan[2].ru_stime
    return seconds


def measure(*argv: ktest.Word, env: dict[str, str] | None = None,
            cwd: ktest.Word | None = None) -> Usage:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    reap_orphans()
    log = ktest.scratch() / "stderr"
    with log.open("w") as errors:
        process = subprocess.Popen([str(word) for word in argv], env=os.environ | (env or {}),
                                   cwd=cwd and str(cwd) or None, stdout=subprocess.DEVNULL,
                                   stderr=errors)
    heap = 0.0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        heap = max(heap, anonymous_mib(process.pid))
        time.sleep(0.1)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise RuntimeError(f"{argv}: wait status {process.returncode}\n{log.read_text()}")
    return Usage((usage.ru_utime + usage.ru_stime + reap_orphans()) * 1e9, usage.ru_nvcsw, heap,
                 usage.ru_maxrss / 1024)


def whole(trace: ktest.Word) -> dict[str, int]:
    """The counts by kind of a trace that lost nothing: a dropped event is not a cheap one."""
    info = ktest.info(trace)
    if info["lost"] or not info["complete"]:
        raise RuntimeError(f"{trace} lost {info['lost']} events")
    return dict(info["kinds"])

# SPDX-License-Identifier: MIT
"""What an event costs its writer, the recorder and the report, beside LTTng-UST and babeltrace2."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ktest
from figures import PROGRAMS, WORKLOAD, measure, ratios, row, whole

ROUNDS = 5
PEER_EVENTS = 2_000_000
BATCH = 2000
CROWD = ktest.BUILD / "selftests/analysis/crowd"


def bench(*flags: ktest.Word) -> Any:
    return json.loads(ktest.katra("bench", "--json", *flags, check=False).stdout)


@contextmanager
def lttng_daemon() -> Iterator[None]:
    """Uses the machine's daemon if one runs. Nothing here asks it to trace the kernel."""
    def answers() -> bool:
        return not ktest.run("lttng", "--no-sessiond", "list", check=False).returncode

    if answers():
        yield
        return
    with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet"]) as daemon:
        try:
            while daemon.poll() is None and not answers():
                time.sleep(0.1)
            yield
        finally:
            daemon.terminate()


def lttng_event(folder: Path) -> float:
    """Records PEER_EVENTS into folder, and returns the median batch's ns for an event."""
    name = f"katra-bench-{os.getpid()}"
    session = ("--userspace", "--session", name)
    ktest.run("lttng", "create", name, "--output", folder)
    try:
        ktest.run("lttng", "enable-channel", *session, "--subbuf-size=2M", "--num-subbuf=4",
                  "--blocking-timeout=inf", "lanes")
        ktest.run("lttng", "add-context", *session, "--type=vtid")
        ktest.run("lttng", "enable-event", *session, "--channel=lanes", "bench:*")
        ktest.run("lttng", "start", name)
        output = ktest.run(PROGRAMS / "bench-lttng", PEER_EVENTS // BATCH,
                           env={"LTTNG_UST_ALLOW_BLOCKING": "1"}).stdout
    finally:
        ktest.run("lttng", "destroy", name)
    counted = ktest.run("babeltrace2", folder, "-c", "sink.utils.counter", "-p", "step=+0").stdout
    if re.findall(r"(\d+) Event messages", counted) != [str(PEER_EVENTS)]:
        raise RuntimeError(f"LTTng did not deliver every event:\n{counted}")
    return statistics.median(map(float, output.split()))


def events() -> None:
    """A 64-byte event, and the report"""
    cores = len(os.sched_getaffinity(0))
    trace = ktest.scratch() / "game.ktr"
    ktest.run(CROWD, "game", PEER_EVENTS, trace)
    reported = sum(whole(trace).values())
    one, every, peer, decode, report = [], [], [], [], []
    with lttng_daemon():
        for _ in range(ROUNDS):
            folder = ktest.scratch()
            one.append(bench())
            every.append(bench("--writers", cores))
            peer.append(lttng_event(folder))
            decode.append(measure("babeltrace2", folder, "-o", "dummy").cpu_ns / PEER_EVENTS)
            report.append(measure(ktest.KATRA, "report", trace).cpu_ns / reported)
    if any(run["lost"] for run in one + every):
        raise RuntimeError("katra bench lost events")

    clock, emit, off, drain = ([run[name] for run in one]
                               for name in ("clock_ns", "emit_ns", "disabled_ns", "drain_ns"))
    row("a bare read of the counter", clock, "ns")
    row("an event, the recorder draining", ratios(emit, clock), "x the counter", most=1.3)
    row("LTTng-UST, the same fields", ratios(peer, emit), "x katra", least=10)
    row(f"with a writer on each of {cores} cores", ratios([run["emit_ns"] for run in every], emit),
        "x one writer", most=1.1)
    row("an event that is off", ratios(off, clock), "x the counter", most=0.1)
    row("the recorder's CPU for an event", ratios(drain, clock), "x the counter", most=3)
    row("katra report, an event", report, "ns")
    row("babeltrace2, only decoding", ratios(decode, report), "x katra", least=5)


def sustain() -> None:
    """Ten million events a second for a minute"""
    run = bench("--rate", 10_000_000, "--count", 600_000_000)
    row("reached", [run["written"] / run["seconds"] / 1e6], "million/s")
    row("lost", [run["lost"]], "events", most=0)


def flat() -> None:
    """What must not grow"""
    trace = ktest.scratch() / "flat.ktr"
    record = (ktest.KATRA, "record", "-qf", "--no-kernel", "-o", trace, "--")
    singles = []
    for _ in range(ROUNDS):
        singles.append(ktest.run(*record, WORKLOAD, "latency", 400_000).stdout.split())
        whole(trace)
    for column, what in enumerate(("a thread's first event", "p99.99 of single events",
                                   "their median, with a clock read")):
        row(what, [float(run[column]) for run in singles], "ns")

    for count, writers in ((10**7, 2), (10**8, 2), (10**7, 20)):
        usage = measure(ktest.KATRA, "bench", "--count", count, "--writers", writers)
        what = f"recording {count // 10**6} million events from {writers} threads"
        row(what, [bench("--count", count, "--writers", writers)["drain_ns"]], "ns an event")
        row("  its memory beside the rings", [usage.heap_mib], "MiB", most=64)
    for shape, count in (("game", 2 * 10**6), ("game", 2 * 10**7), ("threads", 2 * 10**6)):
        ktest.run(CROWD, shape, count, trace)
        usage = measure(ktest.KATRA, "report", trace)
        threads = "50,000" if shape == "threads" else "8"
        row(f"reporting {count // 10**6} million events from {threads} threads",
            [usage.cpu_ns / sum(whole(trace).values())], "ns an event")
        row("  its memory", [usage.peak_mib], "MiB")

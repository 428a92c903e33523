# SPDX-License-Identifier: MIT
"""The time and the size of a very large export."""

import time

import ktest
from figures import measure, row

EVENTS = 19_000_000
ROUNDS = 3
# A name, its flags, and its targets in seconds and MB.
FORMS: list[tuple[str, list[str], int | None, int | None]] = [
    ("by default", [], 7, 300), ("with --plain", ["--plain"], None, None)]


def export() -> None:
    """19 million events for Perfetto"""
    trace = ktest.scratch() / "flood.ktr"
    out = trace.with_suffix(".pftrace")
    ktest.run(ktest.BUILD / "selftests/export/flood", EVENTS, trace)
    row("the trace", [trace.stat().st_size / 2**20], "MiB")
    for what, flags, seconds_target, size_target in FORMS:
        seconds, usages = [], []
        for _ in range(ROUNDS):
            start = time.monotonic()
            usages.append(measure(ktest.KATRA, "export", *flags, "-o", out, trace))
            seconds.append(time.monotonic() - start)
            size = out.stat().st_size
            out.unlink()
        row(f"exporting it {what}", seconds, "s", most=seconds_target)
        row("  the CPU time of its threads", [usage.cpu_ns / 1e9 for usage in usages], "s")
        row("  its memory", [usage.peak_mib for usage in usages], "MiB")
        row("  the file", [size / 1e6], "MB", most=size_target)

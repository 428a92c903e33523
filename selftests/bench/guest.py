# SPDX-License-Identifier: MIT
"""The module beside ftrace and perf. All of this runs inside a guest."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import ktest
from figures import WORKLOAD, measure, ratios, row, whole

ROUNDS = 3
COUNT = 10_000
TRACING = Path("/sys/kernel/tracing")
TRACE = Path("/tmp/bench.ktr")
RECORD = (ktest.KATRA, "record", "-qf", "--require-kernel", "-o", TRACE)


def rounds(work: str, *under: ktest.Word) -> list[tuple[int, int]]:
    """Each round's instructions and count. The first warms the caches, and is left out."""
    script = f"for i in $(seq 0 {ROUNDS}); do {WORKLOAD} {work} {COUNT}; done"
    lines = ktest.run(*under, "sh", "-c", script).stdout.splitlines()
    return [(int(line.split()[0]), int(line.split()[1])) for line in lines[1:]]


def added(runs: list[tuple[int, int]], plain: list[tuple[int, int]]) -> list[float]:
    return [(cost - base) / count for (cost, count), (base, _) in zip(runs, plain, strict=True)]


def mount_tracefs() -> None:
    if not (TRACING / "set_event").exists():
        ktest.run("mount", "-t", "tracefs", "none", TRACING)


@contextmanager
def ftrace(events: Sequence[str]) -> Iterator[None]:
    mount_tracefs()
    (TRACING / "buffer_size_kb").write_text("32768")
    (TRACING / "set_event").write_text("\n".join(events))
    yield
    (TRACING / "set_event").write_text("")
    if "overrun: 0\n" not in (TRACING / "per_cpu/cpu0/stats").read_text():
        raise RuntimeError("ftrace lost events")
    (TRACING / "trace").write_text("")


def compare(what: str, work: str, group: str, kind: str | None, events: Sequence[str],
            most: float) -> tuple[list[tuple[int, int]], list[float]]:
    plain = rounds(work)
    with ftrace(events):
        peer = added(rounds(work), plain)
    perf = added(rounds(work, "perf", "record", "-qaB", "--no-bpf-event", "--synth=no", "-m16M",
                        "-o", "/tmp/perf.data", "-e", ",".join(events)), plain)
    runs = rounds(work, *RECORD, "--events", group, "--")
    if kind and whole(TRACE)[kind] < sum(count for _, count in runs):
        raise RuntimeError(f"the trace lacks some {kind} events")
    row(what, added(runs, plain), "instructions")
    row("  ftrace", peer, "instructions")
    row("  perf", perf, "instructions")
    row("  katra", ratios(added(runs, plain), peer), "x ftrace", most=most)
    return plain, peer


def probes() -> None:
    ktest.run("modprobe", "null_blk", "irqmode=0")
    plain, peer = compare("a recorded context switch", "switches", "sched", "context_switch",
                          ["sched:sched_switch"], 0.25)
    with subprocess.Popen([*map(str, RECORD), "--", "sh", "-c", "echo; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bystander:
        assert bystander.stdout
        bystander.stdout.readline()
        others = added(rounds("switches"), plain)
    row("a switch between other tasks", others, "instructions")
    row("  katra", ratios(others, peer), "x ftrace", most=0.1)
    compare("a minor fault", "faults", "fault", None, ["exceptions:page_fault_user"], 0.25)
    compare("a block request", "reads", "block", "block_io",
            ["block:block_rq_issue", "block:block_rq_complete"], 0.5)


def size() -> None:
    vkcube = ("vkcube", "--c", 300, "--width", 128, "--height", 128)
    peer, empty = Path("/tmp/peer.dat"), Path("/tmp/empty.dat")
    trace_cmd = ("trace-cmd", "record", "-q", "--compression", "zstd", "-Fc", "-e", "sched_switch",
                 "-e", "sched_waking", "-o")
    mount_tracefs()
    with ktest.xvfb() as env:
        ktest.run(*RECORD, "--", *vkcube, env=env)
        ktest.run(*trace_cmd, peer, *vkcube, env=env)
        ktest.run(*trace_cmd, empty, "true")
    row("vkcube, default groups", [TRACE.stat().st_size / sum(whole(TRACE).values())],
        "bytes/event", most=8)
    events = ktest.run("trace-cmd", "report", peer).stdout.count(" sched_")
    row("  trace-cmd with zstd, less an empty recording",
        [(peer.stat().st_size - empty.stat().st_size) / events], "bytes/event")


def memory() -> None:
    usage = measure(*RECORD, "--", WORKLOAD, "latency", 200_000)
    row("  the recorder's memory beside the rings", [usage.heap_mib], "MiB", most=64)
    row("  with them", [usage.peak_mib], "MiB")

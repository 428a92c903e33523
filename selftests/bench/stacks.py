# SPDX-License-Identifier: MIT
"""What stacks cost, beside perf. This runs in a guest on which a nanosecond is one instruction."""

import os
import shutil
import struct
import time
from pathlib import Path

import ktest
from figures import PROGRAMS, measure, row, whole
from guest import RECORD, TRACE

GAME = PROGRAMS / "bench-game"
ROUNDS = 3
FRAMES, WARM_FRAMES = 180, 60
RATE = 500
PERF_DATA = Path("/tmp/perf.data")
PERF = ("perf", "record", "-qB", "--no-bpf-event", "-e", "cpu-clock", "-F", RATE, "--call-graph",
        "dwarf", "-o", PERF_DATA, "--")


def play(*under: ktest.Word) -> int:
    """The game never idles and there is one CPU, so its time is everybody's work."""
    return int(ktest.run(*under, GAME, FRAMES).stdout)


def percent(runs: list[int], without: list[int]) -> list[float]:
    return [100 * (run / base - 1) for run, base in zip(runs, without, strict=True)]


def perf_unwinding_ns() -> float:
    """For the frames that are measured. Without call graphs, perf script unwinds nothing."""
    times = [time.monotonic_ns()]
    for flags in (["--no-inline"], ["--no-inline", "--hide-call-graph"]):
        ktest.run("perf", "script", "-i", PERF_DATA, "-F", "ip", *flags)
        times.append(time.monotonic_ns())
    return (2 * times[1] - times[0] - times[2]) * FRAMES / (FRAMES + WARM_FRAMES)


def with_huge_debug_data() -> Path:
    """A copy of the game whose .debug_str has grown to 4 GiB, in a sparse file."""
    copy = ktest.scratch() / GAME.name
    shutil.copy(GAME, copy)
    image = copy.read_bytes()
    table, = struct.unpack_from("Q", image, 0x28)
    size, count, names = struct.unpack_from("3H", image, 0x3a)
    names_at, = struct.unpack_from("Q", image, table + names * size + 24)
    header = next(at for at in range(table, table + count * size, size) if
                  image.startswith(b".debug_str\0",
                                   names_at + struct.unpack_from("I", image, at)[0]))
    offset, length = struct.unpack_from("2Q", image, header + 24)
    with copy.open("r+b") as file:
        os.pwrite(file.fileno(), image[offset:offset + length], len(image))
        os.pwrite(file.fileno(), struct.pack("2Q", len(image), 4 << 30), header + 24)
        file.truncate(len(image) + (4 << 30))
    return copy


def cost() -> None:
    plain = [play() for _ in range(ROUNDS)]
    without = [play(*RECORD, "--events", "-stack", "--") for _ in range(ROUNDS)]
    recorded = [play(*RECORD, "--") for _ in range(ROUNDS)]
    kinds = whole(TRACE)
    if "stacks_lost" in kinds:
        raise RuntimeError("stacks were dropped")
    frames = FRAMES + WARM_FRAMES
    stacks = (kinds["stack_sample"] + kinds["wait_stack"]) / frames
    row("a frame, unrecorded", [ns / FRAMES / 1e6 for ns in plain], "million")
    row("  its samples", [kinds["stack_sample"] / frames], "")
    row("  its waits' stacks", [kinds["wait_stack"] / frames], "")
    row("recording without stacks adds", percent(without, plain), "%")
    row("stacks add", percent(recorded, without), "%", most=1)
    row("  for each", [(a - b) / FRAMES / stacks for a, b in zip(recorded, without, strict=True)],
        "instructions")
    perf = [play(*PERF) for _ in range(ROUNDS)]
    row(f"perf record --call-graph dwarf -F {RATE} adds", percent(perf, plain), "%")
    row("  and unwinding its samples later", [100 * perf_unwinding_ns() / plain[0]], "%")


def memory() -> None:
    usage = measure(*RECORD, "--", with_huge_debug_data(), 30,
                    env={"LD_LIBRARY_PATH": str(ktest.BUILD / "lib")})
    row("the recorder, for a game with 4 GiB of debug data", [usage.heap_mib], "MiB", most=128)
    with ktest.xvfb() as env:
        usage = measure(*RECORD, "--", "vkcube", "--c", 100, "--width", 64, "--height", 64, env=env)
    row("  for vkcube, with lavapipe and LLVM", [usage.heap_mib], "MiB", most=128)

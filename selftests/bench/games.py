# SPDX-License-Identifier: MIT
"""What recording adds to the rig's games at 60 frames a second, beside MangoHud with its log.

This runs inside the rig, in a guest on which a nanosecond is one instruction. It adds up the CPU
time of every process but the X server, and takes the median of some late seconds of play.
"""

import contextlib
import itertools
import os
import platform
import statistics
import subprocess
import time
from pathlib import Path

import ktest
from figures import row, whole

GAMES = ["love", "godot", *["dxvk"] * (platform.machine() == "x86_64")]
RATE = 60
FRAME_NS = 1e9 / RATE
# Each of the game's stalls is a second of play. The last ones are not measured.
SECONDS, MEASURED, ENDING = 16, 7, 2
CPUCLOCK_SCHED = 2
UNIT = "k instructions"


def cpu_ns() -> int:
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            pid = int(process.name)
            if pid != os.getpid() and (process / "comm").read_text() != "Xvfb\n":
                total += time.clock_gettime_ns(~pid << 3 | CPUCLOCK_SCHED)
    return total


def per_frame(game: str, *under: ktest.Word, env: dict[str, str] | None = None) -> float:
    """The game ends by adding its presents to its truth, which marks the end of play."""
    truth = ktest.scratch() / "truth.json"
    readings = []
    with subprocess.Popen([*map(str, under), "play", game, *["sleep"] * SECONDS],
                          env=os.environ | {"GAME_STALL_MS": "0", "GAME_TRUTH": str(truth)} |
                          (env or {}), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (truth.exists() and "presents" in truth.read_text()):
            readings.append((time.monotonic_ns(), cpu_ns()))
            time.sleep(1)
    if game == "dxvk":
        ktest.run("wineserver", "--kill", check=False)
        ktest.run("wineserver", "--wait")
    if process.returncode or len(readings) <= MEASURED + ENDING:
        raise RuntimeError(f"{game} under {under} ended after {len(readings)} readings, "
                           f"with status {process.returncode}")
    seconds = itertools.pairwise(readings[-ENDING - MEASURED - 1:-ENDING])
    return FRAME_NS * statistics.median((after - before) / (end - start)
                                        for (start, before), (end, after) in seconds)


def with_katra(game: str, events: str) -> float:
    trace = ktest.scratch() / "game.ktr"
    cost = per_frame(game, ktest.KATRA, "record", "-q", "--require-kernel", "-o", trace,
                     "--events", events, "--")
    kinds = whole(trace)
    if kinds.get("vk_present", 0) + kinds.get("gl_present", 0) < RATE * SECONDS:
        raise RuntimeError(f"the trace of {game} lacks frames")
    return cost


def with_mangohud(game: str, *options: str) -> float:
    logs = ktest.scratch()
    config = ",".join([*options, "autostart_log=1", "log_interval=0", f"output_folder={logs}"])
    cost = per_frame(game, "mangohud", "--dlsym", env={"MANGOHUD_CONFIG": config})
    if sum(log.read_text().count("\n") for log in logs.iterdir()) < RATE * (MEASURED + ENDING):
        raise RuntimeError(f"MangoHud's log of {game} lacks frames")
    return cost


def cost() -> None:
    for game in os.environ.get("KATRA_BENCH_GAMES", " ".join(GAMES)).split():
        plain = per_frame(game)
        added = with_katra(game, "-gpu") - plain
        row(f"a frame of {game}", [plain / 1000], UNIT)
        row("  added by recording, without the GPU's timestamps", [added / 1000], UNIT)
        row("    of the game's own", [100 * added / plain], "%", most=1)
        row("    of the frame's 16.7 ms", [100 * added / FRAME_NS], "%", most=1)
        default = with_katra(game, "+app") - plain
        row("  the GPU's timestamps add", [(default - added) / 1000], UNIT)
        peer = with_mangohud(game) - plain
        row("  MangoHud with its log adds", [peer / 1000], UNIT)
        # The software GPU draws its display. Without one it keeps no log.
        bare = with_mangohud(game, "legacy_layout=0") - plain
        row("    with nothing in its display", [bare / 1000], UNIT)
        row("    katra, with the timestamps", [default / bare], "x that", most=1)

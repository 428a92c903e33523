#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The CPU time that the layer adds to a vkcube frame: bench.py [ROUNDS]"""

import os
import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "lib"))
import ktest  # noqa: E402

FRAMES = 3000
CASES = {"no layer": "app", "vulkan": "vulkan", "vulkan, gpu": "vulkan,gpu"}


def run_vkcube() -> None:
    """Prints the ns of CPU of vkcube's own thread, and of all with lavapipe's. Runs recorded."""
    argv = ["vkcube", "--c", str(FRAMES), "--width", "128", "--height", "128"]
    pid = os.posix_spawnp(argv[0], argv, os.environ)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    own = Path(f"/proc/{pid}/schedstat").read_text().split()[0]
    usage = os.wait4(pid, 0)[2]
    print(own, round((usage.ru_utime + usage.ru_stime) * 1e9))


def measure(events: str, env: dict[str, str]) -> list[float]:
    done = ktest.katra("record", "-o", ktest.scratch() / "bench.ktr", "--no-kernel",
                       "--events", events, "--", __file__, "--child", env=env)
    return [int(word) / FRAMES / 1000 for word in done.stdout.split()[-2:]]


def main(rounds: int) -> None:
    with ktest.xvfb() as env:
        measure("app", env)  # fills the shader cache and the page cache
        runs = [[measure(events, env) for events in CASES.values()] for _ in range(rounds)]
    print(f"{'us of CPU a frame':18}{'vkcube thread':>30}{'whole process':>30}")
    for case, name in enumerate(CASES):
        line = f"{name:18}"
        for column in range(2):
            values = [run[case][column] - (run[0][column] if case else 0) for run in runs]
            low, median, high = statistics.quantiles(values)
            line += f"{median:{'+' if case else ''}.1f} ({low:.1f} to {high:.1f})".rjust(30)
        print(line)
    print(f"Medians and quartiles of {rounds} interleaved rounds of {FRAMES} frames.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--child"]:
        run_vkcube()
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 15)

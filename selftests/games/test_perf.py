#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra's stacks of glmark2 are those that perf record --call-graph dwarf finds.

perf samples the tracepoint of katra's own timer, so both see a thread at the same instruction, and
each pair of stacks is compared address by address. KATRA_GAMES_KEEP names a folder for the traces.
"""

import bisect
import os
import re
import unittest
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import ktest

GAMES = ktest.ROOT / "selftests/games"
SCENES = "build", "shading:shading=phong", "bump:bump-render=normals"
# perf keeps a process's mappings across an exec, and then cannot unwind libc. So it attaches later.
RECORD = """timer=$(awk '$3 == "sample" && $4 == "[katra]" { print $1 }' /proc/kallsyms)
"$@" &
until game=$(pidof glmark2); do kill -0 $! && sleep 1 || exit; done
perf record -q -B -N --no-bpf-event -m 32M -k monotonic --call-graph dwarf,16384 -o perf.data \
    -c 5 -e timer:hrtimer_expire_entry --filter "function == 0x$timer" \
    --proc-map-timeout 600000 -p "$game" && wait $!"""
# An emulated CPU gets from the tracepoint to katra's clock well within this.
SAME_SAMPLE_NS = 1_000_000
# Below this, the agreement would rest on the idle loop.
LEAST_PAIRS = 300


def record(folder):
    scenes = [word for scene in SCENES for word in ("-b", f"{scene}:nframes=20:duration=600")]
    ktest.run(ktest.ROOT / "selftests/vm/run", "-m", 4096, "-d", folder, "--",
              "sh", "-c", RECORD, "sh", GAMES / "run", "--", "katra", "record", "-q",
              "--require-kernel", "-o", "katra.ktr", "--", "glmark2", "--size", "128x128", *scenes)


@cache
def segments(path):
    lines = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", ktest.run("readelf", "-lW", path).stdout)
    return [[int(number, 16) for number in line] for line in lines]


def address(path, offset):
    """perf prints an offset in the file, and katra the address that the linker gave it."""
    return next((offset - start + virtual for start, virtual, size in segments(path)
                 if 0 <= offset - start < size), offset)


def is_system_file(name):
    """perf finds files only under the rig's root."""
    return name and not name.startswith(("[", "libkatra"))


def perf_stacks(data, root):
    text = ktest.run("perf", "script", "-f", "-i", data, "--symfs", root, "--ns", "--no-inline",
                     "-F", "tid,time,ip,dso").stdout
    for tid, time, lines in re.findall(r"^ *(\d+) +([\d.]+): *\n((?:\t.*\n)*)", text, re.M):
        yield int(tid), int(time.replace(".", "")), [
            (Path(path).name, address(root / path[1:], int(offset, 16)))
            for offset, path in re.findall(r"(\w+) \((/usr/(?!lib/modules).*)\)", lines)]


def pairs(folder, root):
    """perf takes every fifth sample, just before katra does."""
    theirs = perf_stacks(folder / "perf.data", root)
    ours = defaultdict(list)
    for event in ktest.dump(folder / "katra.ktr"):
        if event["kind"] == "stack_sample":
            ours[event["tid"]].append(event)
    for tid, time, stack in theirs:
        at = bisect.bisect(ours[tid], time, key=lambda event: event["ts_ns"])
        if at < len(ours[tid]) and ours[tid][at]["ts_ns"] - time < SAME_SAMPLE_NS:
            yield ([(frame["module"], frame["offset"]) for frame in ours[tid][at]["stack"]
                    if is_system_file(frame.get("module")) and not frame.get("inlined")], stack)


def compare(ours, theirs):
    if not theirs:
        return "perf has none"
    if ours == theirs:
        return "equal"
    if ours[:len(theirs)] == theirs:
        return "katra's goes further"
    return "perf's goes further" if theirs[:len(ours)] == ours else "different"


class Glmark2(unittest.TestCase):
    def test_stacks_agree(self):
        folder = Path(os.environ.get("KATRA_GAMES_KEEP") or ktest.scratch())
        root = Path(ktest.run(GAMES / "root").stdout.strip())
        record(folder)
        stacks = list(pairs(folder, root))
        verdicts = Counter(compare(*pair) for pair in stacks)
        print(f"# {dict(verdicts)}; {sum(len(theirs) for _, theirs in stacks)} frames")
        for pair in [pair for pair in stacks if compare(*pair) == "different"][:3]:
            print(f"# katra {pair[0]}\n# perf {pair[1]}")
        self.assertGreater(verdicts["equal"], LEAST_PAIRS)
        self.assertLess(verdicts["different"] + verdicts["perf's goes further"],
                        (len(stacks) - verdicts["perf has none"]) / 100)


ktest.main()

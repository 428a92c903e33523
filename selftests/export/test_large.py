#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What katra export does for a large trace: compression, the warning of its size, and ranges."""

import json
import re
import unittest

import ktest
import scenes
import viewers
from composer import START
from scenes import MS, US, WORKER


def export(trace, *flags):
    """The file, and what was said of it."""
    out = ktest.scratch() / "out.pftrace"
    return out, ktest.katra("export", *flags, "-o", out, trace).stderr


def crowd(events):
    trace = ktest.scratch() / "crowd.ktr"
    ktest.run(ktest.BUILD / "selftests/analysis/crowd", "game", events, trace)
    return trace


def seconds(trace, time):
    """A scene's time, as --from and --to take it."""
    return f"{(START + time - ktest.info(trace)['start_ns']) / 1e9:.9f}"


class Compression(unittest.TestCase):
    def test_it_holds_the_same_packets(self):
        # The second goes round the ring of blocks more than twice.
        for trace, least in (scenes.everything().write(), 1), (crowd(300_000), 33):
            plain, packed = (export(trace, flag)[0] for flag in ("--plain", "--compress"))
            blocks = viewers.inflated_blocks(packed.read_bytes())
            self.assertGreaterEqual(len(blocks), least)
            self.assertLess(max(map(len, blocks)), 500_000)
            self.assertTrue(b"".join(blocks) == plain.read_bytes())
            self.assertLess(packed.stat().st_size, plain.stat().st_size / 3)
            self.assertIn("a Perfetto trace", ktest.katra("info", packed, check=False).stderr)

    def test_only_a_large_trace_gets_it_unasked(self):
        small, large = crowd(3_990_000), crowd(4_010_000)
        for trace, flags, compressed in ((small, [], False), (large, [], True),
                                         (large, ["--plain"], False)):
            out, said = export(trace, *flags)
            with out.open("rb") as file:
                self.assertEqual(b"\x92\x03" in file.read(6), compressed)
            self.assertEqual(("--plain" in said, "viewer" in said), (compressed, False))
            out.unlink()

    def test_a_full_disk_is_reported(self):
        done = ktest.katra("export", "--compress", "-o", "/dev/full", crowd(300_000), check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left", done.stderr)

    def test_lengths_of_one_two_and_three_bytes(self):
        game, names = scenes.Game(), ["n" * length for length in (*range(80, 135), 4000)]
        for at, name in enumerate(names):
            game.zone(at * US, at * US + 1, WORKER, name, span=at + 1)
        for at in range(2000):
            game.zone(MS + at, MS + at + 1, WORKER, "effect", cause=1)
        view = viewers.decode(export(game.write())[0])
        self.assertEqual([each.name for each in view.slices], names + ["effect"] * 2000)
        self.assertEqual(view.flows, [(names[0], "effect")] * 2000)


class Ranges(unittest.TestCase):
    def test_a_range_has_what_touches_it_whole(self):
        trace = scenes.everything().write()
        whole = viewers.decode(export(trace)[0])
        for first, last in (300 * US, 7 * MS), (230 * MS, 300 * MS):
            flags = "--from", seconds(trace, first), "--to", seconds(trace, last)
            first, last = START + first, START + last
            part = viewers.decode(export(trace, *flags)[0])
            self.assertEqual(part.slices, [each for each in whole.slices if each.start <= last
                                           and each.start + each.duration >= first])
            self.assertEqual(part.counters, [each for each in whole.counters
                                             if first <= each[2] <= last])
            self.assertEqual(part.cpus, [each for each in whole.cpus
                                         if first <= each[1] <= last - each[2]])
            events = json.loads(ktest.katra("export", *flags, "-fjson", "-o-", trace).stdout)
            self.assertCountEqual([each["name"] for each in events["traceEvents"]
                                   if each["ph"] in "Xi"], [each.name for each in part.slices])

    def test_too_much_for_the_viewer_brings_a_range_that_fits(self):
        game = scenes.Game()
        game.frames("/data/level.pak")
        name = "n" * 4000
        for at in range(70_000):
            game.add(at * 6 * US, WORKER, "katra_mark", "named", {"key": name})
        trace = game.write()
        said = export(trace, "--compress")[1]
        self.assertRegex(said, r"holds 5\d\d\.\d MiB .* may run out of memory")
        flags = re.findall(r"around the worst hitch, add (.*)", said)[0].split()
        out, said = export(trace, "--compress", *flags)
        self.assertEqual(said, "")
        blocks = viewers.inflated_blocks(out.read_bytes())
        self.assertAlmostEqual(sum(map(len, blocks)) / 2**20, 410, delta=5)
        self.assertAlmostEqual((float(flags[1]) + float(flags[3])) / 2,
                               float(seconds(trace, 230 * MS)), delta=0.001)

    def test_refusals(self):
        trace = scenes.everything().write()
        for args, status, cause in [(["--from", 9], 1, "give an earlier --from"),
                                    (["--from", 0.2, "--to", 0.1], 2, "later than --from"),
                                    (["--to", "soon"], 2, "takes seconds"),
                                    (["-fcsv", "--to", 1], 2, "katra cut"),
                                    (["-fjson", "--compress"], 2, "only for -f perfetto")]:
            done = ktest.katra("export", *args, "-o", trace.with_name("out"), trace, check=False)
            self.assertEqual(done.returncode, status)
            self.assertIn(cause, done.stderr)
        self.assertEqual(list(trace.parent.iterdir()), [trace])


ktest.main()

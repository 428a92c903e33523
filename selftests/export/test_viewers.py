#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The same exact slices, flows, counters and scheduling, whoever reads an export."""

import unittest

import dumps
import ktest
import scenes
import viewers
from browser import Browser
from composer import START
from dumps import KIB, MIB
from scenes import MS, RENDER, US, WORKER

BESIDE = "game 100 (overlapping)"
JOBS = "Job Worker 1"
# Track, name, start and duration.
SLICES = [
    ("game", "already open", -MS, 1010 * US),
    ("game", "outer", MS, MS), ("game", "inner", MS, 100 * US + 1),
    ("game", "request", 1200 * US, 100 * US), (BESIDE, "crossing", 1500 * US, MS),
    ("game", "next", 2 * MS, MS), (BESIDE, "handed over", 3 * MS, MS),
    (JOBS, "job a", 1250 * US, 150 * US), (JOBS, "job b", 1400 * US, 200 * US),
    (JOBS, scenes.HOSTILE + "\ufffd", 4 * MS, MS), (JOBS, "loaded", 5 * MS, 0),
    (JOBS, "sync_wait", 5 * MS + 1, 0), (JOBS, "unfinished", 450 * MS, 10 * MS),
    (JOBS, "context_switch", 950 * US, 0), ("game", "file_read", 201 * MS, 50 * MS),
    ("game", "vk_queue_submit", 6 * MS, 10 * US),
    ("GPU queue 5", "vk_gpu_work", 6100 * US, 700 * US),
    ("vda", "read 8.0 KiB", 6600 * US, 400 * US), ("vda", "read 8.0 KiB", 6800 * US, 300 * US),
    ("Page faults", "major fault", 6550 * US, 650 * US),
    ("Lost events", "events lost: 1,234", 800 * US, 50 * US)]
# CPU, start and duration in us, and task.
CPUS = [
    (0, 0, 100, "game"), (0, 100, 50, "other"), (0, 150, 50, "game"), (0, 200, 0, "other"),
    (0, 200, 120, "not recorded"), (0, 320, 0, "stranger"), (0, 320, 80, "game"),
    (0, 450, 250, "game"), (1, 0, 500, JOBS), (1, 600, 200, JOBS), (1, 800, 100, "not recorded"),
    (1, 900, 0, JOBS), (2, 9000, 192001, "game"), (2, 250999, 209001, "game"),
    (2, 460000, 0, "not recorded")]
# Thread, start, duration, state and waker.
STATES = [
    (RENDER, 200 * US, 100 * US, "S", None), (RENDER, 300 * US, 20 * US, "R", WORKER),
    (RENDER, 400 * US + 1, 50 * US - 1, "R", WORKER), (WORKER, 500 * US, 90 * US, "D", None),
    (WORKER, 590 * US, 10 * US, "R", RENDER), (RENDER, 100 * US, 50 * US, "R", None)]
COUNTERS = [
    ("entities", "", MS, 7), ("entities", "", 2 * MS, -3),
    ("GPU 1 heap 0 usage", "bytes", 3 * MS, 5000), ("GPU 1 heap 0 budget", "bytes", 3 * MS, 9000),
    ("GPU 1 heap 0 allocated", "bytes", 3 * MS, 4096),
    ("gpu_utilization, queue 5", "%", 4 * MS, 85),
    ("CPU 1 frequency", "kHz", 5 * MS, 3200000),
    ("vda queue depth", "count", 7 * MS, 2), ("vda queue depth", "count", 7100 * US, 2)]
FRAMES = [(f"Frame {n}", (10 * n + 50 * (n > 20)) * MS, (10 + 50 * (n == 20)) * MS)
          for n in range(1, 41)]
BLOCK, SHARED, OWN = ("Type 0, block 0 (8.0 MiB)", "Type 0, block 0 (aliased)",
                      "Type 0, dedicated (3.0 MiB)")
MAP = [
    (BLOCK, "vertices (1.0 MiB)", "BUFFER", 0, MIB), (BLOCK, "[free] 1.0 MiB", "FREE", MIB, MIB),
    (SHARED, "bloom (2.0 MiB)", "IMAGE_OPTIMAL", 2 * MIB, 2 * MIB),
    (SHARED, "blur (1.0 MiB)", "IMAGE_OPTIMAL", 2 * MIB, MIB),
    (SHARED, "depth (2.0 MiB)", "IMAGE_LINEAR", 3 * MIB, 2 * MIB),
    (BLOCK, "unnamed BUFFER (1 B)", "BUFFER", 5 * MIB, 1),
    (BLOCK, "[free] 3.0 MiB", "FREE", 5 * MIB + 1, 3 * MIB - 1),
    (OWN, "shadows (3.0 MiB)", "IMAGE_OPTIMAL", 0, 3 * MIB),
    (OWN, "unnamed BUFFER (1.0 KiB)", "BUFFER", 3 * MIB, KIB)]


def export(command, form, source, *flags):
    out = ktest.scratch() / f"export.{form}"
    ktest.katra(command, "-f", form, *flags, "-o", out, source)
    return out


def spaced(name):
    """Spaces are lost in ftrace text."""
    return name.replace("Job_Worker_1", JOBS).replace("not_recorded", "not recorded")


class Viewers(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.trace = scenes.everything().write()
        cls.dump, cls.hostile = dumps.save(dumps.scene()), dumps.save(dumps.hostile())

    def check_slices(self, view):
        by_name = {each.name: each for each in view.slices}
        rest = ("vk_present", "frame", "hitch", "path")
        presents, frames, hitches, path = (
            [each for each in view.slices if each.category == category] for category in rest)
        self.assertCountEqual([(spaced(each.track), each.name, each.start - START, each.duration)
                               for each in view.slices if each.category not in rest], SLICES)
        self.assertEqual(len(presents), 41)
        self.assertCountEqual([(each.name, each.start - START, each.duration) for each in frames],
                              FRAMES)
        hitch, = hitches
        self.assertEqual((hitch.track, hitch.start - START, hitch.duration, hitch.args["cause"]),
                         ("Hitches", 200 * MS, 60 * MS, "file_io"))
        self.assertIn("level.pak", hitch.name)
        self.assertEqual(sum(each.duration for each in path), 60 * MS)
        read = by_name["file_read"]
        self.assertEqual([read.args[key] for key in ("path", "length", "end_result")],
                         ["/data/level.pak", 4096, -5])
        self.assertEqual(by_name["handed over"].args["end_tid"], WORKER)
        self.assertIn("not recorded", by_name["unfinished"].args["note"])

    def check_trace(self, view, unit_in_name=False):
        self.check_slices(view)
        self.assertCountEqual(view.flows, [("request", "job a"), ("request", "job b"),
                                           ("vk_queue_submit", "vk_gpu_work")])
        counters = COUNTERS + [("Frame time", "ns", *frame[1:]) for frame in FRAMES]
        if unit_in_name:
            counters = [(f"{name} {unit or 'value'}", "", *rest) for name, unit, *rest in counters]
        self.assertCountEqual([(name, unit, time - START, value)
                               for name, unit, time, value in view.counters], counters)
        self.assertCountEqual([(*row, spaced(name)) for *row, name in view.cpus],
                              [(cpu, START + start * US, duration * US, name)
                               for cpu, start, duration, name in CPUS])
        for tid, start, *rest in STATES if view.states is not None else []:
            self.assertIn((tid, START + start, *rest), view.states)

    def check_maps(self, form, load):
        view = load(export("mem", form, self.dump))
        self.assertCountEqual([(each.track, each.name, each.category, each.start, each.duration)
                               for each in view.slices], MAP)
        for each in view.slices:
            self.assertEqual((each.args["size"], "aliased" in each.args),
                             (each.duration, each.track == SHARED))
        view = load(export("mem", form, self.hostile))
        self.assertCountEqual([each.args["name"] for each in view.slices
                               if each.category != "FREE"], dumps.HOSTILE)

    def check_tangle(self, load):
        game, zones = scenes.tangle()
        slices = load(export("export", "perfetto", game.write())).slices
        self.assertEqual({each.name: (each.start - START, each.duration) for each in slices
                          if each.category == "katra_zone"}, zones)
        self.assertEqual(len(slices), len(zones) + 70000)
        self.assertEqual({each.track for each in slices if "long" in each.name}, {"other"})

    def test_protobuf_with_an_independent_decoder(self):
        self.check_trace(viewers.decode(export("export", "perfetto", self.trace)))
        self.check_maps("perfetto", viewers.decode)
        self.check_tangle(viewers.decode)

    def test_json_in_catapult(self):
        self.assertTrue(viewers.CATAPULT.is_dir(), "golang-src is missing; run make deps")
        with Browser() as browser:
            viewers.open_catapult(browser)
            self.check_trace(viewers.catapult(browser, export("export", "json", self.trace), MS))
            self.check_maps("json", lambda path: viewers.catapult(browser, path, 1000))

    @unittest.skipUnless(viewers.TRACE_PROCESSOR, "set TRACE_PROCESSOR to Perfetto's importer")
    def test_both_in_perfetto(self):
        with self.subTest("protobuf"):
            self.check_trace(viewers.trace_processor(export("export", "perfetto", self.trace)))
            self.check_maps("perfetto", viewers.trace_processor)
            self.check_tangle(viewers.trace_processor)
        with self.subTest("compressed"):
            self.check_trace(viewers.trace_processor(export("export", "perfetto", self.trace,
                                                            "--compress")))
        with self.subTest("JSON"):
            self.check_trace(viewers.trace_processor(export("export", "json", self.trace)), True)
            self.check_maps("json", lambda path: viewers.trace_processor(path, 1000))


ktest.main()

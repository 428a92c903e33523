#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A real Vulkan game above card.c, a layer whose budget shrinks and whose screen stalls."""

import json
import unittest
from collections import namedtuple

import ktest

MS, MIB = 10**6, 2**20
DISPLAYED, DROPPED, UNKNOWN = range(3)
FOLDER = ktest.BUILD / "selftests/gpu"
ENV = {"VK_LAYER_PATH": str(FOLDER / "layer"), "VK_INSTANCE_LAYERS": "VK_LAYER_KATRA_card"}

Truth = namedtuple("Truth", "id refresh_ns replaced")


def setUpModule():
    ENV.update(unittest.enterModuleContext(ktest.xvfb()))


class Game:
    def __init__(self, frames, *events, flags=(), **env):
        folder = ktest.scratch()
        ktest.record([FOLDER / "game", frames, *events], *flags, output=folder / "game.ktr",
                     env=ENV | env | {"CARD_TRUTH": str(folder / "truth")})
        self.trace, = folder.glob("*.ktr")
        self.truth = [Truth(*map(int, line.split()))
                      for line in (folder / "truth").read_text().splitlines()]
        self.shown = ktest.events_of(self.trace, "frame_shown")
        self.report = json.loads(ktest.katra("report", "--json", self.trace).stdout)


class Display(unittest.TestCase):
    def assert_true_times(self, game, shown=None, first=0):
        """A thread that was late must say so. It may never give a time that is far off."""
        timed = 0
        for event in game.shown if shown is None else shown:
            news = event["payload"]
            truth = game.truth[first + news["frame"]]
            if news["outcome"] == DISPLAYED:
                self.assertTrue(0 <= news["shown_ns"] - truth.refresh_ns <= 4 * MS, (news, truth))
                timed += 1
            elif news["outcome"] == DROPPED:
                self.assertTrue(truth.replaced, (news, truth))
        self.assertGreater(timed, 0)

    def test_a_screen_that_stalls_is_the_compositors_fault(self):
        stalls = range(40, 220, 30)
        game = Game(240, CARD_STALLS=" ".join(map(str, stalls)))
        self.assert_true_times(game)
        self.assertIn(DROPPED, [event["payload"]["outcome"] for event in game.shown])
        hitches = [hitch for hitch in game.report["hitches"] if hitch["cause"] == "compositor"]
        self.assertTrue(hitches, game.report["hitches"])
        for hitch in hitches:
            self.assertTrue(any(0 <= hitch["frame"] - stall <= 10 for stall in stalls), hitch)
            self.assertIn("shown_roughly", hitch["doubts"])

    def test_a_game_keeps_its_own_ids_and_waits(self):
        game = Game(40, GAME_IDS="1")
        ids = [0 if frame % 10 == 9 else 1000 + 3 * frame for frame in range(40)]
        self.assertEqual([truth.id for truth in game.truth], ids)
        self.assert_true_times(game)
        self.assertTrue(all(ids[event["payload"]["frame"]] for event in game.shown))

    def test_no_wait_outlives_its_swapchain_or_the_driver(self):
        game = Game(60, "21:recreate", "51:exit", CARD_STALLS="20 50")
        second = [event for event in game.shown
                  if event["resource"]["id"] == game.report["swapchains"][1]["id"]]
        self.assert_true_times(game, second, 21)

    def test_the_game_is_left_alone_on_nvidia_and_without_the_group(self):
        for game in (Game(5, CARD_VENDOR="0x10de"), Game(5, flags=["--events", "-gpu"])):
            self.assertEqual(({truth.id for truth in game.truth}, game.shown), ({0}, []))
        self.assertTrue(Game(20, CARD_VENDOR="0x10de", GAME_IDS="1").shown)


class Gpu(unittest.TestCase):
    def test_own_work_comes_with_its_labels(self):
        game = Game(110, "30:heavy", "60:heavy", "90:heavy")
        labels = ktest.events_of(game.trace, "vk_submit_label")
        self.assertEqual([label["payload"]["name"] for label in labels[-4:]],
                         ["world, warm-up"] + ["world, shadows"] * 3)
        waits = [hitch for hitch in game.report["hitches"]
                 if hitch["frame"] in (30, 60, 90) and hitch["cause"] == "gpu_wait"]
        # lavapipe's threads are the GPU, and a busy machine keeps them off the CPU.
        self.assertTrue(waits or {hitch["cause"] for hitch in game.report["hitches"]
                                  if hitch["frame"] in (30, 60, 90)} == {"preempted"})
        for hitch in waits:
            self.assertRegex(hitch["detail"], r'own work.* submit that game .* "world, shadows"')

    def test_a_step_comes_with_an_exhausted_heap(self):
        game = Game(130, "0:load", "0:load", "100:load", CARD_SHRINKS="80")
        step = min(game.report["steps"], key=lambda step: abs(step["frame"] - 80))
        self.assertEqual((step["cause"], step["video_usage_bytes"], step["video_budget_bytes"]),
                         ("gpu_memory", 128 * MIB, 100 * MIB), step)
        self.assertIn("128.0 MiB of a budget of 100.0 MiB", step["detail"])
        use = game.report["gpu"]
        self.assertEqual((use["failed_allocations"], use["fallback_allocations"]), (1, 1))

    def test_a_snapshot_has_the_memory_from_before_its_window(self):
        game = Game(150, "0:load", "1:load", "140:snapshot", flags=["--flight", 1])
        self.assertEqual(ktest.events_of(game.trace, "vk_memory_alloc"), [])
        done = ktest.katra("mem", "--json", game.trace)
        totals = json.loads(done.stdout)["totals"]
        self.assertEqual((totals["used_bytes"], totals["named"], totals["heaps"], done.stderr),
                         (128 * MIB, 2, 2, ""))


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra names the stalls that our three games plant, in the frames where they say they did.

This runs inside the rig.
"""

import json
import platform
import unittest
from contextlib import ExitStack

import ktest
import mangohud

STALLS = "sleep", "read", "link"
# An emulated guest has slow frames of its own, of up to 150 ms.
STALL_MS = 1500 if ktest.GUEST else 400
ASSET_BYTES = 64 << 20
# llvmpipe makes a program's machine code at its first draw, and a guest is slowest at that.
LINKS = {"opengl": r"shader program \d+ in gl(LinkProgram|Draw)",
         "vulkan": "pipeline [0-9a-f]{16}"}

needs_wine = unittest.skipUnless(platform.machine() == "x86_64", "the rig has Wine on x86-64 only")


def cold_asset(stack):
    asset = stack.enter_context(ktest.slow_disk()) / "level.pak"
    asset.write_bytes(bytes(ASSET_BYTES))
    ktest.evict(asset)
    return asset


class Game:
    """One recording serves all the tests of a game."""

    launcher, stalls = [], STALLS

    @classmethod
    def setUpClass(cls):
        truth = ktest.scratch() / "truth.json"
        env = {"GAME_TRUTH": str(truth), "GAME_STALL_MS": str(STALL_MS)}
        with ExitStack() as stack:
            if ktest.GUEST:
                env["GAME_ASSET"] = str(cold_asset(stack))
            trace = ktest.record([*cls.launcher, "play", cls.name, *cls.stalls], env=env)
        cls.truth = json.loads(truth.read_text())
        cls.report = json.loads(ktest.katra("report", "--json", trace).stdout)

    def assertNamed(self, name, cause, detail):
        stall, = (stall for stall in self.truth["stalls"] if stall["stall"] == name)
        hitches = {hitch["frame"]: hitch for hitch in self.report["hitches"]}
        self.assertIn(stall["frame"], list(hitches))
        hitch = hitches[stall["frame"]]
        self.assertEqual(hitch["cause"], cause, hitch["detail"])
        self.assertRegex(hitch["detail"], detail)
        # A queue of frames may hide a little of the stall.
        self.assertGreater(hitch["duration_ns"], stall["duration_ns"] / 2)

    def test_frames(self):
        """A frame runs from one present to the next."""
        self.assertEqual([(chain["api"], chain["frames"]) for chain in self.report["swapchains"]],
                         [(self.api, self.truth["presents"] - 1)])

    def test_sleep(self):
        self.assertNamed("sleep", "sleep", self.sleeper)

    def test_read(self):
        self.assertNamed("read", "file_io", r"level\.pak")

    def test_link(self):
        self.assertNamed("link", "pipeline_compile", LINKS[self.api])


class Love(Game, unittest.TestCase):
    name, api, sleeper = "love", "opengl", "love.* slept in nanosleep"


class LoveOnWayland(Love):
    launcher = ["with-wayland"]


class LoveThroughZink(Love):
    launcher = ["with-zink"]


class Godot(Game, unittest.TestCase):
    name, api, sleeper = "godot", "opengl", "godot3.* slept in nanosleep"

    def test_mangohud_agrees_with_the_game(self):
        """The scene cannot count what Godot presents before it starts."""
        log = mangohud.Log()
        truth = log.folder / "truth.json"
        ktest.run("mangohud", "--dlsym", "play", "godot", "sleep",
                  env=log.env | {"GAME_TRUTH": str(truth)})
        self.assertAlmostEqual(log.presents(), json.loads(truth.read_text())["presents"],
                               delta=mangohud.DOUBT)


class WindowsGame(Game):
    stalls = *STALLS, "worker"

    def test_worker(self):
        """Whether the worker mostly ran or waited for a CPU depends on the machine."""
        (hitch,) = (hitch for hitch in self.report["hitches"]
                    if hitch["frame"] == self.truth["stalls"][-1]["frame"])
        game, worker = hitch["chain"][-2:]
        self.assertEqual((game["name"], worker["name"]), ("game.exe", "game.exe"), hitch["chain"])
        self.assertIn("on an event", game["text"])


@needs_wine
class Dxvk(WindowsGame, unittest.TestCase):
    name, api, sleeper = "dxvk", "vulkan", r"game\.exe.* slept in Sleep"


@needs_wine
class Wined3d(WindowsGame, unittest.TestCase):
    name, api, sleeper = "wined3d", "opengl", r"game\.exe.* slept in Sleep"


ktest.main()

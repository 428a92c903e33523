#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra counts the frames of other people's programs as they do, or as MangoHud does.

This runs inside the rig.
"""

import json
import os
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

import ktest
import mangohud

PRESENTS = 40
GLMARK2 = ["--size", "128x128", "--benchmark", f"build:nframes={PRESENTS}:duration=600"]
MANGOHUD = ":".join(rf"/usr/\$LIB/mangohud/libMangoHud_{part}.so" for part in ("dlsym", "opengl"))
VKMARK = ["vkmark", "--size", "128x128", "--benchmark", f"cube:duration={20 if ktest.GUEST else 2}"]


class Case(unittest.TestCase):
    def assertPresents(self, trace, api, presents, doubt=0):
        """A frame runs from one present to the next."""
        report = json.loads(ktest.katra("report", "--json", trace).stdout)
        self.assertEqual([chain["api"] for chain in report["swapchains"]], [api])
        self.assertAlmostEqual(report["swapchains"][0]["frames"], presents - 1, delta=doubt)


class Vkmark(Case):
    def compare(self, *launcher):
        log = mangohud.Log()
        trace = ktest.record([*launcher, "mangohud", *VKMARK], env=log.env)
        self.assertPresents(trace, "vulkan", log.presents(), mangohud.DOUBT)

    def test_x11(self):
        self.compare()

    def test_wayland(self):
        self.compare("with-wayland")


class Glmark2(Case):
    def count(self, *command):
        self.assertPresents(ktest.record([*command, *GLMARK2]), "opengl", PRESENTS)

    def test_glx(self):
        self.count("glmark2")

    def test_es2_on_x11(self):
        self.count("glmark2-es2")

    def test_wayland(self):
        self.count("with-wayland", "glmark2-wayland")

    def test_es2_on_wayland(self):
        self.count("with-wayland", "glmark2-es2-wayland")

    def test_through_zink(self):
        trace = ktest.record(["with-zink", "glmark2", *GLMARK2])
        self.assertEqual(ktest.info(trace)["kinds"]["vk_queue_present"], 2 * PRESENTS)
        self.assertPresents(trace, "opengl", PRESENTS)

    def test_beside_mangohud_in_either_order(self):
        for order in f"{MANGOHUD}:$LD_PRELOAD", f"$LD_PRELOAD:{MANGOHUD}":
            with self.subTest(order):
                log = mangohud.Log()
                trace = ktest.record(["sh", "-c", f'LD_PRELOAD={order} exec "$@"', "sh",
                                      "glmark2", *GLMARK2], env=log.env)
                self.assertAlmostEqual(log.presents(), PRESENTS, delta=mangohud.DOUBT)
                self.assertPresents(trace, "opengl", PRESENTS)

    def test_mangohud_agrees(self):
        """The other tests may therefore trust its log."""
        log = mangohud.Log()
        ktest.run("mangohud", "--dlsym", "glmark2", *GLMARK2, env=log.env)
        self.assertAlmostEqual(log.presents(), PRESENTS, delta=mangohud.DOUBT)


class Neverball(Case):
    def test_title_screen(self):
        log, home = mangohud.Log(), ktest.scratch()
        (home / ".neverball").mkdir()
        (home / ".neverball/neverballrc").write_text("width 160\nheight 120\nreflection 0\n")
        pid = home / "pid"
        command = ["sh", "-c", f"echo $$ >{pid} && exec mangohud --dlsym neverball"]
        with ThreadPoolExecutor() as pool:
            recording = pool.submit(ktest.record, command, env=log.env | {"HOME": str(home)})
            try:
                ktest.until(lambda: recording.done() or log.presents() >= PRESENTS,
                            lambda: "Neverball drew too few frames", patience_s=500)
            finally:
                # SDL turns the signal into a request to quit, which is seen between two frames.
                if not recording.done():
                    os.kill(int(pid.read_text()), signal.SIGTERM)
        self.assertPresents(recording.result(), "opengl", log.presents(), mangohud.DOUBT)


ktest.main()

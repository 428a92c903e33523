#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A program that draws with Mesa, alone and beside overlays."""

import itertools
import json
import platform
import unittest
from pathlib import Path

import ktest
from spans import numbers
from swaps import FLAVOURS, FOLDER, IMMEDIATE, VSYNC, Swaps

DISPLAY = {}
GREEN = 0x00ff00
MIB = 1 << 20
ZINK = {"LIBGL_ALWAYS_SOFTWARE": "1", "LIBGL_KOPPER_DRI2": "1", "GALLIUM_DRIVER": "zink",
        "MESA_LOADER_DRIVER_OVERRIDE": "zink"}


def setUpModule():
    DISPLAY.update(unittest.enterModuleContext(ktest.xvfb(glx=True)), HOME=str(ktest.scratch()))


class Game(unittest.TestCase):
    flavour = "native"

    def command(self, api, way, *scenes):
        """The way is a library to be linked to, or one that game.c knows."""
        build, way = (way, "linked") if way.startswith("lib") else ("opened", way)
        return [FOLDER / self.flavour / f"game-{build}", api, way, *scenes]

    def play(self, *words):
        return Swaps(self.command(*words), env=DISPLAY)

    def beside(self, overlay, api, way, **more):
        """Runs the game with an overlay before katra in LD_PRELOAD, and after it."""
        for order in f"{overlay}:$LD_PRELOAD", f"$LD_PRELOAD:{overlay}":
            yield Swaps(["sh", "-c", f'LD_PRELOAD={order} exec "$@"', "sh",
                         *self.command(api, way, "frames")], env=DISPLAY | more)


class Native(Game):
    def test_every_way_to_reach_the_functions(self):
        for api, ways in (
                ("glx", ("libgl", "libopengl", "dlsym", "default", "next", "glXGetProcAddress",
                         "glXGetProcAddressARB")),
                ("egl", ("libgl", "libopengl", "libgles", "dlsym", "eglGetProcAddress"))):
            for way in ways:
                with self.subTest(api=api, way=way):
                    run = self.play(api, way, "frames")
                    self.assertEqual(numbers(run.output), {"pixel": GREEN})
                    swap = "glXSwapBuffers" if api == "glx" else "eglSwapBuffers"
                    self.assertEqual(run.frames(), [12])
                    self.assertEqual([(call.kind, call["name"]) for call in run.calls],
                                     [("gl_present", None), ("gl_swap", swap)] * 12 +
                                     [("gl_wait", "glFinish")])

    def test_each_window_has_its_own_frames(self):
        for api in "glx", "egl":
            with self.subTest(api):
                self.assertEqual(self.play(api, "dlsym", "windows").frames(), [3, 6, 4])

    def test_swaps_with_damage(self):
        run = self.play("egl", "libgles", "damage")
        self.assertEqual(run.frames(), [2])
        self.assertEqual(run.table("gl_swap", "name"),
                         [("eglSwapBuffersWithDamageKHR",), ("eglSwapBuffersWithDamageEXT",)])

    def test_each_window_has_its_own_interval(self):
        run = self.play("egl", "libgles", "intervals")
        self.assertEqual(run.table("gl_swap", "value"), [(1,), (0,), (1,), (2,), (0,)])
        self.assertEqual([mode for mode, in run.table("gl_present", "present_mode")],
                         [VSYNC, IMMEDIATE, VSYNC, VSYNC, IMMEDIATE])
        windows = run.table("gl_present", "resource")
        self.assertEqual(run.table("gl_swap_interval", "resource", "value"),
                         [(*windows[0], 0), (*windows[2], 2)])

    def test_compiles_and_the_first_calls_after_them(self):
        run = self.play("egl", "libgles", "shaders")
        names = numbers(run.output)
        self.assertEqual(run.table("gl_compile", "name", "value"), [
            *((call, names[shader]) for shader in ("vertex", "fragment")
              for call in ("glCompileShader", "glGetShaderiv")),
            *((call, names["program"]) for call in
              ("glLinkProgram", "glGetUniformLocation", "glUseProgram", "glDrawArrays") * 2)])

    def test_waits_but_no_polls(self):
        run = self.play("glx", "libgl", "waits")
        self.assertEqual([(call.kind, call["name"]) for call in run.calls],
                         [("gl_wait", name) for name in
                          ("glClientWaitSync", "glGetQueryObjectuiv", "glReadPixels", "glFinish")])

    def test_maps_and_big_uploads(self):
        run = self.play("glx", "glXGetProcAddress", "buffers", "textures")
        self.assertEqual([(call.kind, call["name"], call["value"]) for call in run.calls], [
            ("gl_upload", "glBufferData", 4 * MIB),
            ("gl_upload", "glBufferSubData", MIB),
            ("gl_map", "glMapBufferRange", 200),
            ("gl_wait", "glMapBufferRange", 300),
            ("gl_upload", "glTexImage2D", 1024 * 512 * 3),
            ("gl_upload", "glTexSubImage2D", 1000 * 200 * 3),
            ("gl_upload", "glTexStorage3D", 0),
            ("gl_upload", "glTexSubImage3D", 60 * 50 * 40 * 8),
            ("gl_upload", "glCompressedTexImage2D", MIB // 2)])

    def test_beside_a_stand_in_for_steams_overlay(self):
        for way, more in itertools.product(("libgl", "dlsym", "glXGetProcAddressARB"),
                                           ({}, {"OVERLAY_CHAINS": "1"})):
            with self.subTest(way=way, **more):
                for run in self.beside(FOLDER / self.flavour / "overlay.so", "glx", way, **more):
                    self.assertEqual(numbers(run.output), {"pixel": GREEN, "overlay": 12})
                    self.assertEqual(run.frames(), [12])


@unittest.skipUnless("i386" in FLAVOURS, "needs x86-64, the 32-bit compiler and 32-bit Mesa")
class I386(Native):
    flavour = "i386"


class WithOthers(Game):
    def test_beside_mangohud(self):
        folder = f"/usr/lib/{platform.machine()}-linux-gnu/mangohud"
        # From 0.7 on, OpenGL has a library of its own.
        overlay = [*Path(folder).glob("libMangoHud_opengl.so"), f"{folder}/libMangoHud.so"][0]
        mangohud = f"{folder}/libMangoHud_dlsym.so:{overlay}"
        for api, way in ("glx", "libgl"), ("glx", "dlsym"), ("egl", "eglGetProcAddress"):
            with self.subTest(api=api, way=way):
                for run in self.beside(mangohud, api, way):
                    self.assertRegex(run.output, rf"pixel (?!{GREEN}\n)", "no overlay was drawn")
                    self.assertEqual(run.frames(), [12])

    def test_through_zink_a_frame_counts_once(self):
        for events, frames in ("+opengl", (12, 0)), ("-opengl", (0, 12)):
            with self.subTest(events):
                kinds = Swaps(self.command("glx", "dlsym", "frames"), "--events", events,
                              env=DISPLAY | ZINK).info["kinds"]
                self.assertEqual(kinds["vk_queue_present"], 2 * 12)
                self.assertEqual((kinds.get("gl_present", 0), kinds.get("vk_present", 0)), frames)

    def test_a_hitch_takes_a_snapshot(self):
        folder = ktest.scratch()
        ktest.record(self.command("glx", "dlsym", "hitch"), "--flight", 30, "--on-hitch", 1000,
                     output=folder / "fly.ktr", env=DISPLAY)
        report = json.loads(ktest.katra("report", "--json", folder / "fly-001.ktr").stdout)
        self.assertEqual([each["api"] for each in report["swapchains"]], ["opengl"])
        self.assertIn((40, "sleep"), [(each["frame"], each["cause"]) for each in report["hitches"]])


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra names the functions in which the Direct3D 11 game stalls under DXVK, however it is built.

A guest plays each build, and the traces are read here, as a developer reads a player's.
KATRA_GAMES_KEEP names a folder for the builds and the traces.
"""

import json
import os
import platform
import shutil
import unittest
from pathlib import Path

import ktest

GAMES = ktest.ROOT / "selftests/games"
EXE = ktest.BUILD / "selftests/games/game.exe"
BUILDS = "dwarf", "pdb", "stripped"
# On a busy host, an emulated guest has frames of half a second.
STALL_MS = 3000
# The driver goes on compiling in the background, so the new shader comes last.
PLAY = """for build; do
    GAME_EXE=$PWD/$build/game.exe GAME_TRUTH=$build.json katra record -q --require-kernel \
        -o $build.ktr -- play dxvk sleep read work worker link || exit
done"""

needs_wine = unittest.skipUnless(platform.machine() == "x86_64", "the rig has Wine on x86-64 only")


def build_with_pdb(exe):
    runtime = Path(ktest.run("x86_64-w64-mingw32-gcc", "-print-libgcc-file-name").stdout.strip())
    ktest.run("clang", "--target=x86_64-w64-mingw32", "-O2", "-g", "-gcodeview",
              "-fno-optimize-sibling-calls", "-D__USE_MINGW_ANSI_STDIO",
              f"-I{ktest.ROOT}/selftests/wine", *GAMES.glob("d3d11/*.c"), "-fuse-ld=lld",
              f"-L{runtime.parent}", f"-Wl,--pdb={exe.with_suffix('.pdb')}", "-o", exe,
              "-ld3d11", "-ld3dcompiler_47", "-ldxguid")
    # Only the PDB may know the names.
    ktest.run("x86_64-w64-mingw32-strip", exe)


def setUpModule():
    global FOLDER
    FOLDER = Path(os.environ.get("KATRA_GAMES_KEEP") or ktest.scratch())
    if platform.machine() != "x86_64":
        return
    for build in BUILDS:
        (FOLDER / build).mkdir()
    shutil.copy(EXE, FOLDER / "dwarf")
    build_with_pdb(FOLDER / "pdb/game.exe")
    ktest.run("x86_64-w64-mingw32-strip", "-o", FOLDER / "stripped/game.exe", EXE)
    ktest.run(GAMES / "run", "--guest", "-d", FOLDER, "--", "env", f"GAME_STALL_MS={STALL_MS}",
              "sh", "-c", PLAY, "sh", *BUILDS)


def stalls_of(build, *flags):
    """The hitch of each stall, or None."""
    report = json.loads(ktest.katra("report", "--json", *flags, FOLDER / f"{build}.ktr").stdout)
    hitches = {hitch["frame"]: hitch for hitch in report["hitches"]}
    return {stall["stall"]: hitches.get(stall["frame"])
            for stall in json.loads((FOLDER / f"{build}.json").read_text())["stalls"]}


class Build:
    # GCC jumps to Sleep and to WaitForSingleObject, which leaves only the caller on the stack.
    sleeper = waiter = "suffer"

    @classmethod
    def setUpClass(cls):
        cls.stalls = stalls_of(cls.name)

    def assertNamed(self, stall, cause, function):
        hitch = self.stalls[stall]
        self.assertTrue(hitch)
        print(f"# {hitch['detail']}")
        self.assertEqual(hitch["cause"], cause, hitch["detail"])
        self.assertIn(function, hitch["detail"])
        self.assertIn((function, "game.exe", "game.c"),
                      [(frame["function"], frame["module"], Path(frame["file"] or "").name)
                       for frame in hitch["stack"]])
        return hitch

    def test_sleep(self):
        self.assertNamed("sleep", "sleep", self.sleeper)

    def test_read(self):
        self.assertNamed("read", "file_io", "read_asset")

    def test_work(self):
        self.assertNamed("work", "cpu_work", "plan_routes")

    def test_worker(self):
        hitch = self.assertNamed("worker", "cpu_work", "bake_lights")
        self.assertIn(self.waiter, hitch["chain"][-2]["text"])

    def test_a_new_shader_is_a_compile(self):
        self.assertEqual(self.stalls["link"]["cause"], "pipeline_compile", self.stalls["link"])


@needs_wine
class Dwarf(Build, unittest.TestCase):
    name = "dwarf"


@needs_wine
class Pdb(Build, unittest.TestCase):
    name, sleeper, waiter = "pdb", "sleep_until", "await_worker"


@needs_wine
class Stripped(Build, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stalls = stalls_of("stripped", "--symbols", FOLDER / "dwarf")

    def test_without_symbols_there_is_a_module_and_advice(self):
        hitch = stalls_of("stripped")["work"]
        self.assertIn("code in game.exe (+0x", hitch["detail"])
        self.assertIn("--symbols", hitch["advice"])


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The shims in a stand-in for Steam's container, which shows them without the rest of katra."""

import itertools
import json
import shutil
import sys
import unittest

import ktest
from starting import Case, copy_tree

sys.path.append(str(ktest.ROOT / "selftests/wine"))
from programs import Game, needs_wine  # noqa: E402

VESSEL = ktest.ROOT / "selftests/start/vessel"
CLASSES = [(name, folder) for name, folder in (("native", "lib"), ("i386", "lib32"))
           if (ktest.BUILD / f"selftests/vulkan/scene-{name}").exists()]
SCENE_PRESENTS = 19
GAME_SWAPS = 12


class Shims(Case):
    def reads_of(self, path):
        return [event for event in ktest.dump(self.trace) if event["kind"] == "file_read" and
                event["phase"] == "end" and event["payload"].get("path") == str(path)]

    def test_the_preload_records_in_both_classes(self):
        for name in "data", "other":
            (self.folder / name).write_text("x" * 1000)
        for name, _ in CLASSES:
            with self.subTest(name):
                shutil.copy(ktest.BUILD / f"selftests/preload/files-{name}", self.folder / "game")
                done = self.record("-q", VESSEL, "sh", "-ec", "./game once; cat /proc/self/maps")
                self.assertEqual(done.stderr, "")
                self.assertNotIn("libkatra.so", done.stdout)
                self.assertEqual(len(self.reads_of(self.folder / "data")), 1)

    def test_a_shim_that_reaches_no_recorder_stays_idle(self):
        done = self.record("-q", VESSEL, "bwrap", "--bind", "/", "/", "--dev", "/dev", "sh", "-c",
                           "grep -c katra-preload /proc/self/maps; exit 7", check=False)
        self.assertEqual((done.returncode, done.stderr), (7, ""))
        self.assertGreater(int(done.stdout), 0)


class Vulkan(Case):
    @classmethod
    def setUpClass(cls):
        cls.display = cls.enterClassContext(ktest.xvfb())

    def check_cube(self, *vessel, events="+app"):
        done = self.record("-q", "-e", events, *vessel, "vkcube", "--c", 7, env=self.display)
        self.assertEqual(self.count("vk_present"), 7)
        return done

    def test_from_a_folder_that_is_hidden(self):
        self.check_cube(VESSEL)
        self.assertGreater(self.count("file_open"), 0)

    def test_without_the_preload(self):
        self.check_cube(VESSEL, events="vulkan")

    def test_from_the_home_folder_where_both_manifests_are_seen(self):
        self.check_cube(VESSEL, "--share", ktest.BUILD.resolve())

    def test_from_usr_local(self):
        vessel = shutil.copy(VESSEL, self.folder)
        self.katra = ["bwrap", "--dev-bind", "/", "/", "--bind", copy_tree(ktest.scratch()),
                      "/usr/local", "/usr/local/bin/katra"]
        self.check_cube(vessel)
        self.assertGreater(self.count("file_open"), 0)

    def test_from_a_path_with_a_space(self):
        self.katra = [copy_tree(ktest.scratch() / "SD card") / "bin/katra"]
        self.assertNotIn("ld.so", self.check_cube(VESSEL).stderr)
        self.assertGreater(self.count("file_open"), 0)

    def test_a_game_with_its_own_libkatra_shares_it_with_the_shims(self):
        for name, libdir in CLASSES:
            with self.subTest(name):
                game = self.folder / "selftests/vulkan/scene"
                game.parent.mkdir(parents=True, exist_ok=True)
                (self.folder / libdir).mkdir()
                shutil.copy(ktest.BUILD / f"selftests/vulkan/scene-{name}", game)
                shutil.copy(ktest.BUILD / libdir / "libkatra.so.1", self.folder / libdir)
                done = self.record("-q", VESSEL, "env", "LD_DEBUG=bindings", game, "frames",
                                   env=self.display)
                bound = {line.split(" to ")[1].split()[0] for line in done.stderr.splitlines()
                         if "`katra_span_id'" in line}
                self.assertEqual(bound, {f"{game.parent}/../../{libdir}/libkatra.so.1"})
                report = json.loads(ktest.katra("report", "--json", self.trace).stdout)
                self.assertGreater(report["frames"], 0)
                self.assertEqual((self.count("vk_present"), self.count("pause")),
                                 (SCENE_PRESENTS, 1))


class OpenGL(Case):
    def test_in_both_classes_and_in_old_and_new_releases(self):
        with ktest.xvfb(glx=True) as display:
            for (name, _), flags in itertools.product(CLASSES, ([], ["--folders"])):
                with self.subTest(name, flags=flags):
                    shutil.copy(ktest.BUILD / f"selftests/opengl/{name}/game-opened",
                                self.folder / "game")
                    self.record("-q", VESSEL, *flags, "./game", "glx", "dlsym", "frames",
                                env=display)
                    self.assertEqual(self.count("gl_present"), GAME_SWAPS)


class Copies(Case):
    def test_one_copy_maps_the_lanes(self):
        """libkatra and the layer come late, and find the preload's spare copy in use."""
        shutil.copy(ktest.BUILD / "lib/libkatra.so.1", self.folder)
        shutil.copy(ktest.BUILD / "lib/katra/libkatra-vulkan.so", self.folder)
        script = """import ctypes
def lanes():
    return sum("/katra-ring-" in line or "/dev/katra" in line for line in open("/proc/self/maps"))
before = lanes()
ctypes.CDLL("./libkatra-vulkan.so"), ctypes.CDLL("./libkatra.so.1")
print(before, lanes())"""
        before, after = self.record("-q", VESSEL, sys.executable, "-Sc", script).stdout.split()
        self.assertGreater(int(before), 0)
        self.assertEqual(before, after)


@needs_wine
class Wine(unittest.TestCase):
    def test_the_dll_is_loaded_and_reaches_the_bridge(self):
        game = Game("game.exe")
        with ktest.xvfb(glx=True) as display:
            game.env |= display
            game.launcher = (VESSEL, "--share", game.prefix, "--share",
                             (game.prefix / "drive_c").resolve(),
                             "sh", "-c", 'wine "$@" && wineserver --wait', "sh")
            trace = game.record(3, events="+d3d12")
        self.assertEqual(ktest.info(trace)["kinds"]["d3d12_present"], 2 * 3)


if __name__ == "__main__":
    ktest.main()

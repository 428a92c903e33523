#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A recording without frames says why."""

import json
import os
import shutil
import signal
import unittest

import ktest
from starting import STEPS, Case, copy_tree

# Long enough for the recorder to look several times.
LINGER = ["nap", 3000 if ktest.GUEST else 800]
GAME = [STEPS, "frames", 5, *LINGER]
VULKAN = [STEPS, "load", "libvulkan.so.1", *LINGER]
OPENGL = [STEPS, "load", "libGL.so.1", *LINGER]


def words(text):
    return " ".join(text.split())


class NoFrames(Case):
    def why(self, trace=None):
        report = json.loads(ktest.katra("report", "--json", trace or self.trace).stdout)
        return report["why_no_frames"]

    def check(self, reason, *command):
        """The recorder and each view give the same words."""
        done = self.record(*command)
        why = self.why()
        self.assertRegex(why, reason)
        self.assertIn(why, done.stderr)
        self.assertIn(why, words(ktest.katra("report", self.trace).stdout))
        self.assertIn(why, ktest.katra("diff", self.trace, self.trace, check=False).stderr)
        return done


class Barriers(NoFrames):
    def test_a_sandbox(self):
        self.check("steps ran in a sandbox " +
                   ("without /dev/katra" if ktest.GUEST else "with a private /dev/shm"),
                   "bwrap", "--bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--unshare-user",
                   *GAME)

    def test_a_cleared_environment(self):
        self.check(r"steps started without katra's environment.* steps \(Vulkan, no shim\)",
                   "sh", "-c", 'env -i "$@"; true', "sh", *VULKAN)

    def test_a_quiet_recorder_still_warns_of_a_game_that_it_could_not_reach(self):
        self.assertIn("steps started without", self.record("-q", "env", "-i", *VULKAN).stderr)
        self.assertEqual(self.record("-q", "env", "-i", STEPS, *LINGER).stderr, "")

    @unittest.skipIf(os.getuid(), "needs root")
    def test_another_user(self):
        self.check("sleep ran as another user", "setpriv", "--reuid", 65534, "--regid", 65534,
                   "--clear-groups", "sleep", LINGER[1] / 1000)


class Reasons(NoFrames):
    def test_a_static_program(self):
        ktest.run("cc", "-static", "-xc", "-", "-o", self.folder / "game",
                  input="#include <unistd.h>\nint main(void) { usleep(800000); }")
        self.check("game is linked statically", "./game")

    @unittest.skipUnless((ktest.BUILD / "lib32/libkatra.so").exists(), "needs the 32-bit shims")
    def test_a_32_bit_program_without_its_shims(self):
        tree = copy_tree(ktest.scratch())
        shutil.rmtree(tree / "lib32")
        self.katra = [tree / "bin/katra"]
        ktest.run("i686-linux-gnu-gcc", "-xc", "-", "-o", self.folder / "game",
                  input="#include <unistd.h>\nint main(void) { usleep(800000); }")
        self.check("game is a 32-bit program", "./game")

    def test_a_shim_that_was_kept_out(self):
        self.check("steps loaded OpenGL.* LD_PRELOAD", "env", "LD_PRELOAD=", *OPENGL)
        self.check("steps loaded Vulkan.* layer out", "env", "XDG_DATA_DIRS=/usr/share", *VULKAN)
        self.check("steps loaded .* turned off", "--events", "-opengl", *OPENGL)

    def test_nothing_presented(self):
        self.check(r"steps loaded .* presented nothing.* steps \(OpenGL, shim\)", *OPENGL)

    def test_no_graphics(self):
        self.check(r"^No program .*katra_frame_mark.* steps \(shim\)", STEPS, *LINGER)

    def test_a_game_that_is_yet_to_start(self):
        done = self.check("sleep .* still running.* --follow", "sh", "-c",
                          "sleep 1000 >/dev/null 2>&1 & echo $!")
        os.kill(int(done.stdout), signal.SIGKILL)

    def test_of_a_script_and_its_game_the_game_is_named(self):
        self.check("steps started without", "env", "-i", "sh", "-c",
                   f"{STEPS} nap 800; i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done")

    def test_the_suspect_outlasts_a_crowd(self):
        for i in range(30):
            (self.folder / f"helper{i}").symlink_to(STEPS)
        self.check("steps started without", "sh", "-c",
                   f"env -i {STEPS} nap 800; for p in helper*; do ./$p nap 800 & done; wait")
        self.assertEqual(ktest.info(self.trace)["properties"]["program_names"].count("\n"), 16)


class Evidence(NoFrames):
    def test_anonymised_it_keeps_the_reason_and_loses_the_names(self):
        (self.folder / "secret\033[1m").symlink_to(STEPS)
        self.record("env", "-i", "./secret\033[1m", *LINGER)
        self.assertIn("secret\\x1b[1m started", ktest.katra("report", self.trace).stdout)
        cut = self.folder / "cut.ktr"
        ktest.katra("cut", "--anonymise", "-o", cut, self.trace)
        self.assertRegex(self.why(cut), r"program-\d started without katra's environment")
        self.assertNotIn("secret", json.dumps(ktest.info(cut)))

    def test_a_snapshot_has_it(self):
        ktest.katra("record", "--flight", 5, "-o", self.trace, "sh", "-c",
                    f"env -i {STEPS} nap 800; {ktest.KATRA} snapshot $PPID")
        self.assertIn("steps started without", self.why(self.folder / "t-001.ktr"))

    def test_a_trace_with_frames_has_none(self):
        self.assertNotIn("no frames", self.record(STEPS, "nap", 100, "frames", 5).stderr)
        self.assertIsNone(self.why())
        self.assertNotIn("programs", ktest.info(self.trace)["properties"])

    def test_one_present_is_no_frame(self):
        self.record(STEPS, "frames", 1)
        self.assertIn("no two in a row", self.why())


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""OpenGL with the module, also with one that is older than the group."""

import subprocess
import unittest

import ktest
from swaps import FLAVOURS, FOLDER, Swaps

# The first release knows the groups up to bit 15.
OLD_MODULE = {"LD_PRELOAD": str(ktest.BUILD / "selftests/install/other_module.so"),
              "OTHER_MODULE": "0.1.0 1 1 ffff"}


@ktest.needs_guest
class WithTheModule(unittest.TestCase):
    def test_frames(self):
        for flavour in FLAVOURS:
            with self.subTest(flavour):
                run = Swaps(["./loader", "plugins"], cwd=FOLDER / flavour)
                self.assertEqual(run.frames(), [24])

    def test_an_older_module_records_them_too(self):
        for events, frames in ("+app", [24]), ("-opengl", []):
            with self.subTest(events):
                run = Swaps(["./loader", "plugins"], "--events", f"{events},-stack",
                            cwd=FOLDER / "native", env=OLD_MODULE)
                self.assertEqual(run.frames(), frames)
                self.assertNotIn("too old", run.errors + ktest.katra("info", run.trace).stdout)

    def test_a_recording_that_starts_on_a_running_game(self):
        trace = ktest.scratch() / "late.ktr"
        with subprocess.Popen([ktest.KATRA, "run", "--", "./loader", "wait"], cwd=FOLDER / "native",
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as game:
            self.assertEqual(game.stdout.readline(), "swaps 3\n")
            with subprocess.Popen([ktest.KATRA, "record", "-qo", trace, "-p", str(game.pid)]):
                try:
                    ktest.await_info(trace, lambda info: info["events"])
                finally:
                    game.stdin.close()
        self.assertEqual([event["payload"]["frame"] for event in ktest.dump(trace)
                          if event["kind"] == "gl_present"], [3, 4, 5])


if __name__ == "__main__":
    ktest.main()

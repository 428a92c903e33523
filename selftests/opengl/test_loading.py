#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Loading and looking up work as they do without katra. The driver here is a mock."""

import re
import unittest

import ktest
from swaps import FLAVOURS, FOLDER, IMMEDIATE, VSYNC, Swaps


class Native(unittest.TestCase):
    flavour = "native"

    def record(self, case, *flags, env=None, **options):
        folder = FOLDER / self.flavour
        command = ["env", *(f"{name}={value}" for name, value in (env or {}).items()),
                   "./loader", case]
        run = Swaps(command, *flags, cwd=folder, **options)
        self.assertEqual(run.output, ktest.run(*command, cwd=folder).stdout)
        self.assertEqual(run.errors, "")
        return run

    def made(self, run):
        """The swaps that the drivers counted."""
        return [int(count) for count in re.findall(r"^swaps (\d+)$", run.output, re.MULTILINE)]

    def test_a_program_without_opengl_finds_none_and_loads_none(self):
        run = self.record("probes")
        self.assertEqual(re.findall(r"(\w+): found", run.output), ["printf"] * 3)
        self.assertIn("./loader: undefined symbol: glXSwapBuffers", run.output)
        self.assertNotIn("loaded", run.output)

    def test_a_lookup_has_the_scope_of_its_caller(self):
        run = self.record("scopes")
        self.assertIn("default: plugin\nnext: driver\n", run.output)
        self.assertEqual((run.frames(), self.made(run)), ([1], [1]))

    def test_plugins_that_are_linked_to_the_driver(self):
        for env in {}, {"LD_BIND_NOT": 1}:
            with self.subTest(env):
                run = self.record("plugins", env=env)
                self.assertIn(f"1 2 3 4 5 6 7 8 9 10 -11, {(7 << 40) - (1 << 33) - 5}", run.output)
                self.assertEqual((run.frames(), self.made(run)), ([24], [6] * 4))
                self.assertEqual(run.table("gl_wait", "name"),
                                 [("glGetTextureSubImage",), ("glFinish",)] * 12)

    def test_each_driver_gets_its_own_calls_and_an_inner_swap_is_no_frame(self):
        run = self.record("two_drivers")
        self.assertEqual((run.frames(), self.made(run)), ([2, 2], [2, 3]))

    def test_frames_go_on_after_a_jump_out_of_a_swap(self):
        run = self.record("jump_out", whole=False)
        self.assertEqual((run.frames(), self.made(run)), ([2], [2]))

    def test_intervals_of_glx(self):
        run = self.record("intervals")
        self.assertEqual(run.table("gl_swap_interval", "name", "value"),
                         [("glXSwapIntervalSGI", 2), ("glXSwapIntervalEXT", 0),
                          ("glXSwapIntervalEXT", -1)])
        self.assertEqual(run.table("gl_swap", "value"), [(2,), (0,), (-1,)])
        self.assertEqual(run.table("gl_present", "present_mode"),
                         [(VSYNC,), (IMMEDIATE,), (VSYNC,)])

    def test_mesas_vblank_mode_overrides_the_game(self):
        """The game leaves its first window's interval alone, and asks for 0 and 2 in the others."""
        for mode, intervals in enumerate(([0, 0, 0], [0, 0, 2], [1, 0, 2], [1, 1, 2])):
            with self.subTest(mode):
                run = self.record("default_interval", env={"vblank_mode": mode})
                self.assertEqual([value for value, in run.table("gl_swap", "value")], intervals)

    def test_a_window_in_use_outlasts_many_others(self):
        self.assertEqual(self.record("many_windows").frames(), [200] + [1] * 200)

    def test_lookups_while_another_thread_loads(self):
        run = self.record("races")
        self.assertEqual((run.frames(), self.made(run)), ([800], [800]))

    def test_a_child_can_load_what_it_likes_though_its_parent_was_in_a_lookup(self):
        self.record("fork_beside_lookups")

    def test_a_child_can_look_up_though_its_parent_was_walking_the_libraries(self):
        self.record("fork_beside_a_walk")

    def test_a_child_that_loads_a_plugin_is_recorded(self):
        self.assertEqual(self.record("fork_and_draw").frames(), [24])

    def test_the_group(self):
        for events, frames in (("-opengl", []), ("opengl", [24]), ("-file,-sync,-wine", []),
                               ("-file,-sync,-wine,+opengl", [24]), ("-file,-sync", [24])):
            with self.subTest(events):
                self.assertEqual(self.record("plugins", "--events", events).frames(), frames)


@unittest.skipUnless("i386" in FLAVOURS, "needs x86-64, the 32-bit compiler and 32-bit Mesa")
class I386(Native):
    flavour = "i386"


if __name__ == "__main__":
    ktest.main()

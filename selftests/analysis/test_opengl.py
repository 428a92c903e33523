#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Frames of OpenGL windows, and the causes that OpenGL's calls get."""

import unittest

import ktest
from story import MS, RENDER, Story


class Window(Story):
    def present(self, what="gl_present", swapchain=1):
        super().present(what, swapchain)


class Causes(unittest.TestCase):
    def test_each_call_has_the_cause_of_its_vulkan_twin(self):
        for kind, call, value, cause, words in (
                ("gl_compile", "glLinkProgram", 7, "pipeline_compile", "linked shader program 7"),
                ("gl_compile", "glCompileShader", 3, "pipeline_compile", "compiled shader 3"),
                ("gl_compile", "glDrawArrays", 7, "pipeline_compile", "compiled shader program 7"),
                ("gl_wait", "glFinish", 0, "gpu_wait", "waited for the GPU"),
                ("gl_map", "glMapBuffer", 0, "gpu_alloc", "was held up"),
                ("gl_upload", "glBufferData", 64 << 20, "gpu_alloc", "of 64.0 MiB")):
            for kernel in (True, False):
                with self.subTest(call=call, kernel=kernel):
                    s = Window(kernel)
                    with s.one_frame():
                        s.wait(10)
                        with s.span(kind, RENDER, "named", key=call, value=value):
                            s.wait(50)
                    (hitch,) = s.report()["hitches"]
                    self.assertEqual((hitch["cause"], hitch["growth_ns"]), (cause, 50 * MS))
                    self.assertIn(words, hitch["detail"])
                    self.assertIn(f"in {call}", hitch["detail"])

    def test_a_link_is_not_given_the_time_of_other_calls(self):
        s = Window()
        with s.one_frame():
            for call, value, ms in (("glCompileShader", 3, 30), ("glCompileShader", 4, 20),
                                    ("glLinkProgram", 5, 60)):
                with s.span("gl_compile", RENDER, "named", key=call, value=value):
                    s.wait(ms)
        (hitch,) = s.report()["hitches"]
        self.assertEqual(hitch["detail"], "render (10) linked shader program 5 in glLinkProgram "
                                          "(60.0 ms), and spent 50.0 ms on 2 other compiles")


class Sources(unittest.TestCase):
    def count(self, *sources):
        s = Story()
        for frame in range(41):
            for source in sources:
                s.event(source, RENDER, "present", resource=(1, 1), frame=frame)
            s.wait(10)
        return [(each["api"], each["vulkan"], each["frames"]) for each in s.report()["swapchains"]]

    def test_marks_give_way_to_opengl(self):
        self.assertEqual(self.count("present"), [("marks", False, 40)])
        self.assertEqual(self.count("present", "gl_present"), [("opengl", False, 40)])

    def test_a_window_and_a_swapchain_with_one_id_stay_apart(self):
        self.assertEqual(self.count("gl_present", "vk_present"),
                         [("opengl", False, 40), ("vulkan", True, 40)])


if __name__ == "__main__":
    ktest.main()

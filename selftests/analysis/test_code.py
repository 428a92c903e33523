#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Which function a hitch is blamed on, and what known code makes of its cause."""

import random
import unittest

import ktest
from story import IOCTL, LOADER, MS, RENDER, STOPPED, WORKER, Story

MAIN = ("run_frame@game", "main@game", "__libc_start_main@libc.so.6")
DRAW = ("draw_scene@game:draw.c:5", *MAIN)
MEMCPY = "__memcpy_avx_unaligned@libc.so.6"


def work(story, ms, *stack, tid=RENDER):
    for _ in range(ms):
        story.wait(1)
        story.sample(tid, 1, *stack)


class Case(unittest.TestCase):
    def setUp(self):
        self.story = Story()

    def hitch(self, extra, normal=None):
        normal = normal or (lambda: work(self.story, 20, *DRAW))
        with self.story.one_frame(normal):
            normal()
            extra()
        (hitch,) = self.story.report()["hitches"]
        for cause, ns in hitch["cause_ns"].items():
            self.assertEqual(ns, sum(part["duration_ns"] for part in hitch["segments"]
                                     if part["cause"] == cause))
        return hitch

    def wait(self, ms, *stack, tid=RENDER, **how):
        with self.story.blocked(tid, **how):
            self.story.wait(ms)
        self.story.wait_stack(tid, ms, *stack)


class Growth(Case):
    def test_the_function_that_always_takes_most_is_innocent(self):
        stack = ("find_path@game:ai.c:88", "think@game", *MAIN)
        hitch = self.hitch(lambda: work(self.story, 10, *stack))
        self.assertEqual(hitch["detail"],
                         "render (10) ran find_path (ai.c:88), called from think (10.0 ms)")
        self.assertEqual([frame["function"] for frame in hitch["stack"]][:2],
                         ["find_path", "think"])
        self.assertEqual((hitch["stack"][0]["module"], hitch["samples"]), ("game", 10))
        self.assertIn("1 hitch: find_path, render\n", self.story.text())
        self.assertRegex(self.story.text("--frame", 20), r"> find_path +game\+0x\w+ +ai.c:88")

    def test_unless_it_is_the_one_that_grew(self):
        self.assertEqual(self.hitch(lambda: work(self.story, 10, *DRAW))["function"], "draw_scene")

    def test_the_game_leads_and_not_the_library(self):
        def extra():
            work(self.story, 12, MEMCPY, "std::vector<int>::resize@game", "spawn@game", *MAIN)
        hitch = self.hitch(extra, lambda: work(self.story, 20, MEMCPY, *DRAW))
        self.assertEqual(hitch["function"], "spawn")
        self.assertEqual([frame["function"] for frame in hitch["stack"]][:3],
                         ["__memcpy_avx_unaligned", "std::vector<int>::resize", "spawn"])

    def test_growth_in_many_callees_goes_to_their_caller(self):
        def extra():
            for name in "abcd":
                work(self.story, 4, f"{name}@game", "load_zone@game", *MAIN)
        hitch = self.hitch(extra)
        self.assertEqual((hitch["function"], hitch["stack"][0]["function"]), ("load_zone",) * 2)

    def test_a_shared_helper_is_shown_under_the_caller_that_grew(self):
        def extra():
            work(self.story, 2, "sort@game:sort.c:1", *MAIN)
            for line in range(2, 14):
                work(self.story, 1, f"sort@game:sort.c:{line}", "rank@game", *MAIN)
        hitch = self.hitch(extra, lambda: work(self.story, 20, "sort@game:sort.c:1", *MAIN))
        self.assertRegex(hitch["detail"], "ran sort .*, called from rank")

    def test_also_if_chance_moves_its_usual_samples_between_its_callees(self):
        def usual(*callees):
            for callee in callees:
                work(self.story, 10, f"{callee}@libc.so.6", "sort@game", *MAIN)

        with self.story.one_frame(lambda: usual("memcpy", "memcmp")):
            usual("memcpy", "memcpy")
            for callee in "memcpy", "memcmp", "strcmp":
                work(self.story, 5, f"{callee}@libc.so.6", "sort@game", "rank@game", *MAIN)
        (hitch,) = self.story.report()["hitches"]
        self.assertRegex(hitch["detail"], "ran sort.*, called from rank")

    def test_work_off_the_path_counts_for_nothing(self):
        def normal():
            for _ in range(20):
                self.story.sample(WORKER, 1, "unpack@game", "worker@game")
                work(self.story, 1, *DRAW)

        def extra():
            with self.story.span("sync_wait", RENDER, "sync", kind=1):
                with self.story.blocked(by=WORKER):
                    for _ in range(15):
                        self.story.sample(LOADER, 1, "decoy@game")
                        work(self.story, 1, "unpack@game:zip.c:3", "worker@game", tid=WORKER)
                self.story.wait_stack(RENDER, 15, "pthread_mutex_lock@libc.so.6", "stream@game")
        self.assertEqual([link["text"] for link in self.hitch(extra, normal)["chain"]],
                         ["waited on a mutex in stream",
                          "ran unpack (zip.c:3), called from worker (15.0 ms)"])

    def test_noisy_samples_and_cut_stacks(self):
        dice = random.Random(1)

        def noisy(ms, names):
            for _ in range(ms // 2):
                self.story.wait(2)
                stack = (f"{dice.choice(names)}@game:a.c:{dice.randint(1, 9)}", *MAIN)
                self.story.sample(RENDER, 2, *stack[:dice.choice((1, 4, 4, 4))])
        for _ in range(100):
            self.story.frames(16, lambda: noisy(16, ("cull", "draw", "draw", "mix")))
            noisy(10, ("stall",))
        self.story.frames(16, lambda: noisy(16, ("cull", "draw", "draw", "mix")))
        self.assertEqual([hitch["function"] for hitch in self.story.report()["hitches"]],
                         ["stall"] * 100)

    def test_a_stray_sleep_beside_a_longer_one_of_the_limiter(self):
        def nap(ms, function):
            with self.story.span("sleep", RENDER, "named", key="usleep"):
                self.wait(ms, "usleep@libc.so.6", function, *MAIN)
        hitch = self.hitch(lambda: nap(10, "poll_pad@game:pad.c:7"), lambda: nap(16, "limit@game"))
        self.assertEqual(hitch["function"], "poll_pad")
        self.assertIn("in usleep, called from poll_pad (pad.c:7)", hitch["detail"])

    def test_only_its_stack_tells_a_stray_sleep_from_the_limiters(self):
        def frame(work_ms, sleep_ms, function):
            work(self.story, work_ms, *DRAW)
            with self.story.span("sleep", RENDER, "named", key="usleep"):
                self.wait(sleep_ms, "usleep@libc.so.6", function, *MAIN)
        with self.story.one_frame(lambda: frame(17, 16, "limit@game")):
            frame(23, 22, "poll_pad@game")
        (hitch,) = self.story.report()["hitches"]
        self.assertEqual((hitch["cause"], hitch["function"]), ("sleep", "poll_pad"))

    def test_the_function_that_a_stop_happened_to_hit_is_innocent(self):
        hitch = self.hitch(lambda: self.wait(30, *DRAW, by=WORKER, syscall=-1, state=STOPPED))
        self.assertEqual((hitch["cause"], hitch["function"]), ("stopped", None))
        self.assertNotIn("draw_scene", hitch["detail"])

    def test_without_names_the_file_and_the_offset(self):
        def extra():
            for i in range(12):
                work(self.story, 1, f"@UnityPlayer.so+{0x5000 + i:#x}", "@UnityPlayer.so+0x1234")
        hitch = self.hitch(extra)
        self.assertEqual((hitch["function"], hitch["stack"][0]["function"]),
                         ("UnityPlayer.so", None))
        self.assertIn("ran code in UnityPlayer.so (+0x50", hitch["detail"])
        self.assertIn("--symbols", hitch["advice"])

    def test_too_few_samples_are_admitted(self):
        for count, words in ((2, "rests on only 2 samples"), (0, "no stack sample fell")):
            self.story = Story()
            self.story.sample(WORKER, 1, *DRAW)

            def extra():
                for _ in range(count):
                    self.story.wait(5)
                    self.story.sample(RENDER, 5, "rare@game")
                self.story.wait(10 - 5 * count)
            self.assertIn(words, self.hitch(extra, lambda: self.story.wait(10))["detail"])

    def test_a_step_is_named_from_all_its_frames(self):
        self.story.frames(100, lambda: work(self.story, 4, *DRAW))
        self.story.frames(300, lambda: (work(self.story, 4, *DRAW),
                                        work(self.story, 2, "fog@game")))
        (step,) = self.story.report()["steps"]
        self.assertEqual(step["stack"][0]["function"], "fog")
        self.assertNotIn("rests on", step["detail"])

    def test_but_not_from_a_hitch_among_them(self):
        def foggy():
            work(self.story, 4, *DRAW)
            work(self.story, 2, "fog@game")
        self.story.frames(100, lambda: work(self.story, 4, *DRAW))
        for _ in range(4):
            self.story.frames(25, foggy)
            self.story.frames(1, lambda: work(self.story, 400, "unpack@game"))
        self.story.frames(1200, foggy)
        self.assertEqual([step["function"] for step in self.story.report()["steps"]], ["fog"])

    def test_a_name_stays_text(self):
        self.hitch(lambda: work(self.story, 10, "\x1b[2J@game"))
        self.assertNotIn("\x1b", self.story.text() + self.story.text("--frame", 20))


class Known(Case):
    def test_a_compile_at_draw_time_is_no_gpu_wait(self):
        def extra():
            with self.story.span("vk_wait"), self.story.blocked(by=WORKER, syscall=IOCTL):
                work(self.story, 40, "@libLLVM.so.19+0x10", "@libvulkan_lvp.so+0x20", tid=WORKER)
        hitch = self.hitch(extra)
        self.assertEqual((hitch["cause"], hitch["cause_ns"]["pipeline_compile"]),
                         ("pipeline_compile", 40 * MS))
        self.assertIn("worker (11) ran a shader compiler (libLLVM.so.19)", hitch["detail"])

    def test_each_kind(self):
        for cause, words, *stack in (
                ("pipeline_compile", "a shader compiler (d3dcompiler_47.dll), called from material",
                 "@d3dcompiler_47.dll+0x1", "material@game.exe"),
                ("cpu_work", "ran recompile", "@libLLVM.so.19+0x1", "recompile@emulator"),
                ("cpu_work", "the garbage collector", "GC_mark_from@libmono.so", "tick@game"),
                ("library_load", "loaded a library", "@ld-linux.so.2+0x1", "dlopen@libc.so.6"),
                ("cpu_work", "the dynamic linker", "_dl_runtime_resolve@ld-linux-x86-64.so.2"),
                ("cpu_work", "an overlay (libMangoHud.so)", MEMCPY, "@libMangoHud.so+0x1", *MAIN),
                ("cpu_work", "ran flip in libvulkan_radeon.so", "@libvulkan_radeon.so+0x1",
                 "flip@game")):
            self.story = Story()
            hitch = self.hitch(lambda: work(self.story, 15, *stack))
            self.assertEqual(hitch["cause"], cause)
            self.assertIn(words, hitch["detail"])

    def test_a_driver_is_not_ranked_as_the_function_of_a_wait(self):
        def extra():
            with self.story.span("vk_wait"), self.story.blocked(by=WORKER, syscall=IOCTL):
                self.story.wait(40)
            self.story.wait_stack(RENDER, 40, "@libvulkan_lvp.so+0x20", "@d3d11.dll+0x30")
        hitch = self.hitch(extra)
        self.assertEqual((hitch["cause"], hitch["function"]), ("gpu_wait", None))
        self.assertEqual(hitch["stack"][0]["module"], "libvulkan_lvp.so")

    def test_an_overlay_that_only_passes_a_call_on_is_innocent(self):
        hitch = self.hitch(lambda: work(self.story, 15, "@libvulkan_radeon.so+0x1",
                                        "@libMangoHud.so+0x1", "flip@game"))
        self.assertNotIn("overlay", hitch["detail"] + hitch["advice"])

    def test_a_drivers_compiler_thread_is_known_by_its_name(self):
        self.story.thread(WORKER, "game:sh0")

        def extra():
            with self.story.blocked(by=WORKER):
                self.story.wait(30)
        self.assertEqual(self.hitch(extra)["cause"], "pipeline_compile")


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What the GPU's and the display's events come to, in traces with exact times."""

import csv
import json
import unittest

import ktest
import viewers
from browser import Browser
from stories import MIB, GpuStory, displayed
from story import HOG, KERNEL, MS, RENDER

OTHER = 2**32 - 1


def only_hitch(story):
    hitches = story.report()["hitches"]
    assert len(hitches) == 1, hitches
    return hitches[0]


def behind(story, tid=HOG, ring="gfx_0.0.0", own_ring="gfx_0.0.0", device=1, call="vk_wait"):
    """A job that began 1 ms before the game's is done 50 ms later, and the game's after 4 more."""
    story.wait(6)
    story.submit()
    with story.gpu_wait(call):
        story.wait(50)
        story.job(tid, 51, ring=ring, device=device)
        story.wait(4)
        story.job(RENDER, 54, ring=own_ring)


class Case(unittest.TestCase):
    def assert_answer(self, hitch, cause, words, doubts=()):
        self.assertEqual((hitch["cause"], hitch["doubts"]), (cause, list(doubts)), hitch["detail"])
        self.assertIn(words, hitch["detail"])


class Jobs(Case):
    def hitch(self, body, ring="gfx_0.0.0", story=None):
        story = story or GpuStory()
        with story.one_frame(lambda: story.draw(ring=ring)):
            body(story)
        return only_hitch(story)

    def test_own_work_has_its_submit_and_labels(self):
        def body(story):
            story.wait(6)
            story.submit("shadows", "bloom")
            story.wait(1)
            story.submit("menu")
            with story.gpu_wait():
                story.wait(49)
                story.job(RENDER, 50)
                story.wait(1)
                story.job(RENDER, 50)
        hitch = self.hitch(body)
        self.assert_answer(hitch, "gpu_wait", 'that render (10) made 6.0 ms into the frame, '
                                              'labelled "shadows" and "bloom"')
        self.assertEqual(hitch["culprit"], "shadows")

    def test_the_layers_times_do_without_the_module(self):
        self.assert_answer(self.hitch(lambda story: story.draw(60), story=GpuStory(kernel=False)),
                           "gpu_wait", "60.0 ms on the game's own work", ["no_kernel"])

    def test_a_job_ahead_on_the_ring_is_certain(self):
        hitch = self.hitch(behind)
        self.assert_answer(hitch, "gpu_rival", "stood behind that of hog (30) for 50.0 ms")
        self.assertEqual((hitch["culprit"], hitch["cause_ns"]["gpu_rival"]), ("hog (30)", 54 * MS))
        self.assertEqual(self.hitch(lambda story: behind(story, OTHER))["culprit"],
                         "another user's program")

    def test_a_job_of_nobody_known_accuses_nobody(self):
        hitch = self.hitch(lambda story: behind(story, 0))
        self.assertEqual(hitch["cause"], "gpu_wait")
        self.assertNotIn(";", hitch["detail"])

    def test_a_wait_for_the_swapchain_can_be_for_a_rival(self):
        self.assert_answer(self.hitch(lambda story: behind(story, call="vk_acquire")), "gpu_rival",
                           "hog (30)", ["queued"])

    def test_rings_that_firmware_schedules_leave_a_doubt(self):
        self.assert_answer(self.hitch(lambda story: behind(story, HOG, "rcs9", "rcs4"), "rcs4"),
                           "gpu_rival", "shared the GPU with hog (30)", ["gpu_shared"])

    def test_a_job_that_came_later_may_only_have_waited_for_ours(self):
        def body(story):
            story.wait(6)
            with story.gpu_wait():
                story.wait(54)
                story.job(RENDER, 54, ring="rcs4")
            story.wait(1)
            story.job(HOG, 54, ring="rcs9")
        self.assert_answer(self.hitch(body, "rcs4"), "gpu_wait", "own work", ["gpu_shared"])

    def test_an_encoder_or_another_gpu_is_innocent(self):
        for where in ({"ring": "vcn_enc_0.0"}, {"device": 2}):
            self.assert_answer(self.hitch(lambda story: behind(story, **where)), "gpu_wait",
                               "54.0 ms on the game's own work")

    def test_a_rival_that_is_always_there_is_not_what_changed(self):
        def frame(story, own_ms):
            with story.gpu_wait():
                story.wait(30)
                story.job(HOG, 30)
                story.wait(own_ms)
                story.job(RENDER, 30 + own_ms)
        story = GpuStory()
        with story.one_frame(lambda: frame(story, 2)):
            frame(story, 28)
        self.assert_answer(only_hitch(story), "gpu_wait", "own work")

    def test_copies_after_a_move_are_memory_and_others_are_work(self):
        def body(story, mover):
            story.wait(6)
            if mover:
                story.move(mover)
            with story.gpu_wait():
                story.wait(50)
                story.job(mover or RENDER, 50, ring="sdma0")
                story.wait(4)
                story.job(RENDER, 54, 4)
        for mover in RENDER, HOG:
            story = GpuStory()
            story.heaps()
            story.usage(3000, 3500)
            self.assert_answer(self.hitch(lambda story: body(story, mover), story=story),
                               "gpu_memory", "50.0 ms moving 1 buffer out of video memory; video "
                               "memory stood at 2.9 GiB of a budget of 3.4 GiB")
        self.assert_answer(self.hitch(lambda story: body(story, 0)), "gpu_wait", "work, on sdma0")

    def test_a_submit_that_moves_buffers_itself(self):
        def body(story):
            with story.span("vk_queue_submit", RENDER, "vulkan"):
                story.wait(1)
                story.move()
                story.wait(60)
        self.assert_answer(self.hitch(body), "gpu_memory", "moving 1 buffer")

    def test_a_program_cannot_forge_a_job(self):
        story = GpuStory()
        with story.one_frame(story.draw):
            behind(story)
        story.lines = [line.replace(f"\t{HOG}\t0\t{KERNEL}\t", f"\t{HOG}\t0\t0\t")
                       for line in story.lines]
        self.assertEqual(only_hitch(story)["cause"], "gpu_wait")


class Memory(Case):
    def step(self, change, slow=lambda story: story.draw(30), usage=3000):
        story = GpuStory(kernel=False)
        story.heaps()
        story.usage(usage, 4000)
        story.frames(600, story.draw)
        change(story)
        story.frames(200, lambda: slow(story))
        self.report = story.report()
        return self.report["steps"][0]

    def test_a_step_with_a_budget_that_fell(self):
        step = self.step(lambda story: story.usage(3000, 2048))
        self.assert_answer(step, "gpu_memory", "video memory had just run out, and stood at 2.9 GiB"
                           " of a budget of 2.0 GiB", ["no_kernel", "gpu_sampled"])
        self.assertEqual(step["video_budget_bytes"], 2048 * MIB)

    def test_a_refusal_and_its_fallback(self):
        def change(story):
            story.allocate(1)
            story.allocate(0, -2)
            story.allocate(1)
        self.assertIn("an allocation failed, and system memory was taken instead",
                      self.step(change)["detail"])
        self.assertEqual([self.report["gpu"][f"{what}_allocations"]
                          for what in ("failed", "fallback")], [1, 1])

    def test_a_heap_that_was_full_all_along_is_only_mentioned(self):
        self.assert_answer(self.step(lambda story: None, usage=3990), "gpu_wait",
                           "video memory was full", ["no_kernel"])

    def test_a_step_on_the_cpu_keeps_its_cause(self):
        step = self.step(lambda story: story.usage(3000, 2048), lambda story: story.sleep(36))
        self.assertEqual(step["cause"], "sleep")
        self.assertIn("video memory had just run out", step["detail"])

    def test_the_small_mappable_heap_may_be_full(self):
        step = self.step(lambda story: story.usage(256, 256, heap=2))
        self.assertEqual(step["cause"], "gpu_wait")
        self.assertNotIn("video memory", step["detail"])


class Samples(Case):
    def cause(self, before_ms, during_ms, device=1, first_period_ms=500):
        story = GpuStory(kernel=False)
        story.frames(50, story.draw)
        story.client(RENDER, "game", 200, 500)
        story.client(HOG, "blender", before_ms, first_period_ms, device)
        with story.one_frame(story.draw):
            story.draw(50)
            story.client(HOG, "blender", during_ms / 2, 256, device)
            story.draw(54)
            story.client(HOG, "blender", during_ms / 2, 60, device)
        hitch = only_hitch(story)
        return hitch["cause"], hitch["culprit"], hitch["doubts"]

    def test_a_rival_whose_use_rose_by_enough(self):
        self.assertEqual(self.cause(5, 103),
                         ("gpu_rival", "blender (30)", ["no_kernel", "gpu_sampled"]))

    def test_but_not_a_steady_or_small_one_or_one_elsewhere_or_just_met(self):
        for arguments in (250, 240), (5, 40), (5, 103, 2), (0, 103, 1, 0):
            self.assertEqual(self.cause(*arguments)[0], "gpu_wait", arguments)


PRESENTS = [10 * frame for frame in range(100)]
EVEN = [time + 7 for time in PRESENTS]


def stalled(**options):
    """Frames 50 to 53 are dropped, so that frame 49 stays for 50 ms."""
    return displayed(PRESENTS, EVEN[:50] + [None] * 4 + EVEN[54:], **options)


class Display(Case):
    def test_dropped_frames_are_one_hitch_however_late_the_news(self):
        for lag_ms in 0, 100:
            hitch = only_hitch(stalled(news_lag_ms=lag_ms))
            self.assert_answer(hitch, "compositor", "presented it on time, but the compositor "
                               "(kwin_wayland) dropped it, and the picture stood still for 50.0 ms")
            self.assertEqual([hitch[key] for key in ("frame", "culprit", "lost_ns", "duration_ns")],
                             [50, "kwin_wayland", 40 * MS, 10 * MS])

    def test_news_that_lags_by_many_frames_is_waited_for(self):
        presents = [10 * frame for frame in range(200)]
        shown = [None if 120 <= frame < 124 else time + 7 for frame, time in enumerate(presents)]
        self.assertEqual(only_hitch(displayed(presents, shown, 300))["frame"], 120)

    def test_one_missed_refresh_may_be_the_games_own_timing(self):
        hitch = only_hitch(displayed(PRESENTS, EVEN[:50] + [time + 10 for time in EVEN[50:]]))
        self.assert_answer(hitch, "compositor", "showed it only 17.0 ms later", ["not_ready"])

    def test_a_frame_that_the_gpu_finished_late_is_not_the_compositors(self):
        ready = {frame: 541 + frame / 100 for frame in range(50, 55)}
        self.assert_answer(only_hitch(stalled(ready=ready)), "gpu_wait",
                           "the GPU finished it only 41.5 ms later")

    def test_a_late_present_is_not_counted_again_on_the_display(self):
        presents = PRESENTS[:50] + [time + 40 for time in PRESENTS[50:]]
        hitch = only_hitch(displayed(presents, [time + 7 for time in presents]))
        self.assertEqual((hitch["frame"], hitch["cause"]), (50, "cpu_work"))

    def test_a_game_that_waits_behind_the_held_frame_has_the_one_hitch(self):
        story = GpuStory()
        story.present()
        for frame in range(1, 80):
            with story.gpu_wait("vk_acquire"):
                story.wait(58 if frame == 41 else 8)
            story.news(frame - 1, story.now)
            story.wait(2)
            story.present()
        hitch = only_hitch(story)
        self.assertEqual((hitch["frame"], hitch["cause"]), (41, "compositor"))
        self.assertIn("had frame 40 by then", hitch["detail"])

    def test_a_present_call_that_was_slow_itself_does_not_accuse_the_compositor(self):
        for slow_ms, causes in (14, []), (60, ["pacing"]):
            story = GpuStory(kernel=False)
            for frame in range(80):
                call_ms = slow_ms if frame == 40 else 1
                story.present()
                with story.span("vk_queue_present", RENDER, "vulkan"):
                    story.wait(call_ms)
                story.wait(2)
                story.news(frame, story.now)
                story.wait(max(18 - call_ms, 0))
            self.assertEqual([hitch["cause"] for hitch in story.report()["hitches"]], causes)

    def test_drops_are_normal_above_the_refresh_rate(self):
        presents = [2.5 * frame for frame in range(400)]
        report = displayed(presents, [None if frame % 4 else time + 2
                                      for frame, time in enumerate(presents)]).report()
        swapchain, = report["swapchains"]
        self.assertEqual(report["hitches"], [])
        self.assertEqual([swapchain[key] for key in ("timed_by", "frames", "dropped", "median_ns")],
                         ["display", 399, 300, 10 * MS])
        self.assertEqual(swapchain["presents"]["median_ns"], 2.5 * MS)

    def test_a_hidden_window_is_no_hitch(self):
        presents = [10 * frame for frame in range(200)]
        report = displayed(presents, [None if 50 <= frame < 150 else time + 7
                                      for frame, time in enumerate(presents)]).report()
        self.assertEqual((report["hitches"], report["swapchains"][0]["max_ns"]), ([], 10 * MS))

    def test_times_on_another_clock_are_ignored(self):
        story = GpuStory()
        for frame in range(50):
            story.wait(10)
            story.present()
            story.news(frame, story.now + (-1) ** frame * 500 * MS)
        self.assertEqual(story.report()["swapchains"][0]["timed_by"], "present")

    def test_the_text_says_whose_times_they_are(self):
        text = stalled().text()
        self.assertIn("worst 50.0", text)
        self.assertIn("These are the display's times: 95 frames shown, 4 dropped.", text)
        self.assertIn("frame 50   held back: a picture of 50.0 ms (normal 10.0)   compositor", text)


class Views(unittest.TestCase):
    def export(self, story, form):
        out = ktest.scratch() / "out"
        ktest.katra("export", "-f", form, "-o", out, story.save())
        return out

    def test_the_csv_has_presentmons_display_columns(self):
        with open(self.export(stalled(), "csv"), newline="") as file:
            rows = {row["Frame"]: [row[key] for key in (
                "MsBetweenDisplayChange", "MsUntilDisplayed", "MsAnimationError", "Dropped")]
                for row in csv.DictReader(file)}
        self.assertEqual((rows["49"], rows["50"], rows["54"]), (
            ["10.000000", "7.000000", "0.000000", "0"], ["NA", "NA", "NA", "1"],
            ["50.000000", "7.000000", "0.000000", "0"]))

    def test_perfetto_gets_rings_and_the_display(self):
        story = GpuStory()
        with story.one_frame(story.draw):
            behind(story)
            story.move()
            story.event("vblank", 0, "raw", origin=KERNEL, c=MS)
        story.wait(3)
        story.news(40, story.now)
        slices = {(each.track, each.name, each.duration)
                  for each in viewers.decode(self.export(story, "perfetto")).slices}
        self.assertLessEqual({("GPU 1 gfx_0.0.0", "hog", 51 * MS), ("CRTC 0", "vblank", 0),
                              ("GPU 1 gfx_0.0.0", "render", 4 * MS),
                              ("Buffers moved", "out of video memory", 0),
                              ("Display", "Frame 40 until shown", 3 * MS)}, slices)

    def test_the_page_draws_the_rings_and_the_display(self):
        rival = GpuStory()
        rival.thread(HOG, "<img src=x>", HOG, target=False)
        with rival.one_frame(rival.draw):
            behind(rival)
        page = ktest.scratch() / "report.html"
        marks = ("gpuTracks.rows.flatMap(row => row.marks.map(mark => "
                 "[row.name, mark.label, mark.start / 1e6, mark.duration / 1e6]))")
        with Browser(1280, 1500) as browser:
            ktest.katra("report", "--html", page, rival.save())
            browser.open(page)
            self.assertIn(["gfx_0.0.0", "<img src=x> (30)", 5, 51], browser.eval(marks))
            self.assertEqual(browser.eval(
                "'#' + [...gpuTracks.canvas.getContext('2d').getImageData(gpuTracks.view.toX(5e7), "
                "31, 1, 1).data.slice(0, 3)].map(byte => byte.toString(16).padStart(2, 0)).join('')"
            ), browser.eval("katra.colour('gpu_rival')"))
            ktest.katra("report", "--html", page, stalled().save())
            browser.open(page)
            self.assertIn(["frames shown", "frame 54", 57, 0], browser.eval(marks))
            self.assertIn("left the picture standing for", browser.text("#heading"))
            self.assertIn("These are the display's times", browser.text("#bound"))
            self.assertEqual((browser.errors, browser.eval("document.images.length")), ([], 0))

    def test_a_shared_trace_names_no_other_program(self):
        story = stalled()
        story.client(HOG, "blender", 5, 500)
        out = ktest.scratch() / "cut.ktr"
        ktest.katra("cut", "--anonymize", "-o", out, story.save())
        self.assertNotRegex(json.dumps(ktest.dump(out)), "blender|kwin")
        self.assertIn("compositor", ktest.katra("report", out).stdout)


ktest.main()

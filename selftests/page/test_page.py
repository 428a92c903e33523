#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The report's page in Chromium, held against the JSON report."""

import json
import time
import unittest

import ktest
from browser import Browser
from story import HOG, LOADER, RENDER, SLEEPING, WORKER, Story, story_of


def setUpModule():
    global browser
    browser = unittest.enterModuleContext(Browser(1280, 1500))


def troubled(path="textures/level1.pak", name="loader"):
    """Frames 20, 61 and 102 are late."""
    s = Story()
    s.thread(LOADER, name)
    with s.one_frame():
        s.wait(10)
        with s.span("katra_zone", WORKER, "named", key=name), \
                s.span("sync_wait", RENDER, "sync", kind=1):
            with s.blocked(by=LOADER):
                s.fault(80, LOADER, path)
    with s.one_frame():
        s.wait(10)
        s.sleep(40)
    with s.one_frame():
        s.wait(10)
        s.switch(RENDER, RENDER, HOG)
        s.wait(60)
        s.switch(RENDER, HOG, RENDER)
    return s


class Case(unittest.TestCase):
    def open(self, trace, *flags):
        self.page = ktest.scratch() / "report.html"
        self.assertEqual(ktest.katra("report", "--html", self.page, *flags, trace).stdout, "")
        browser.open(self.page)

    def tearDown(self):
        self.assertEqual(browser.errors, [])
        self.assertLessEqual(len(browser.requests), 1)

    def middle(self, number):
        """Where a frame is in the graph."""
        return browser.eval(f"(i => graph.view.toX((graph.frames.starts[i] + graph.frames.end(i))"
                            f" / 2))(graph.frames.numbers.indexOf({number}))")

    def click_frame(self, number):
        box = browser.box("#graph")
        browser.click(box["x"] + self.middle(number), box["y"] + 140)

    def pixel(self, canvas, x, y):
        return browser.eval(f"[...byId('{canvas}').getContext('2d').getImageData({x}, {y}, 1, 1)"
                            ".data].map(byte => byte.toString(16).padStart(2, 0)).join('')")

    def colour(self, name):
        return browser.eval(f"katra.colour('{name}')")[1:] + "ff"

    def span(self):
        return browser.eval("graph.view.end - graph.view.start")


class Page(Case):
    def test_it_opens_on_the_verdict_and_the_worst_hitch(self):
        self.open(troubled().save())
        self.assertEqual(browser.text("h1"),
                         "3 of 122 frames were late, which lost 180.0 ms in a recording of 1.4 s")
        self.assertRegex(browser.text("#ranking"), r"(?s)page fault\t80.0 ms\t44%\t1\t"
                         r"textures/level1.pak.*madvise.*preempted\t60.0 ms.*sleep\t40.0 ms")
        self.assertEqual(browser.text("#chain"),
                         "render (10) waited on a mutex for loader (12), which faulted on "
                         "textures/level1.pak, read from dm-0 (80.0 ms).")
        self.assertRegex(browser.text("#statistics"), r"(?s)10.0 ms\nmedian.*90.0 ms\nworst")
        self.assertEqual(browser.eval("histogram.bins.map(bin => bin.frames).filter(Boolean)"),
                         [119, 1, 1, 1])

    def test_spells_steps_freezes_and_start_up_each_have_their_place(self):
        story = story_of([10, 900] + [10] * 100 + [50] * 20 + [10] * 100)
        story.frames(300, lambda: (story.wait(10), story.sleep(10)))
        story.sleep(7000)
        self.open(story.save())
        self.assertRegex(browser.text("h1"), r"^The game froze for 7.0 s.*from 10.0 to 20.0")
        self.assertRegex(browser.text("#changes"), r"10.0 ms . 20.0 ms\tsleep\trender.* slept")
        rows = [row.split("\t")[:2] for row in browser.text("#worst").strip().splitlines()[1:]]
        self.assertEqual(rows, [["523", "over 7000.0 ms"], ["20 frames from 103", "50.0 ms each"]])
        self.assertIn("2\t900.0 ms", browser.text("#apart"))
        self.assertIn("never ended", browser.text("#heading"))
        self.assertIn("held down by sleeps", browser.text("#normal"))

    def test_a_flame_graph_shows_what_grew(self):
        story = Story()

        def work(ms, name):
            story.wait(ms)
            story.sample(RENDER, ms, f"{name}@game", "main@game")
        with story.one_frame(lambda: work(10, "draw")):
            work(10, "draw")
            work(30, "<b>load</b>")
        self.open(story.save())
        boxes = "Object.fromEntries([...byId('flames').children].map(box => " \
            "[box.textContent, [box.style.width, box.style.background.match(/[0-9.]+%/)[0]]]))"
        self.assertEqual(browser.eval(boxes), {"main": ["100%", "75%"], "draw": ["25%", "0%"],
                                               "<b>load</b>": ["75%", "100%"]})
        self.assertIn("<b>load</b>, render", browser.text("#ranking"))
        browser.eval("document.querySelector('.blamed').click()")
        self.assertEqual({name: box[0] for name, box in browser.eval(boxes).items()},
                         {"main": "100%", "<b>load</b>": "100%"})

    def test_a_drivers_nameless_frames_are_one_box(self):
        story = Story()
        with story.one_frame():
            for site in range(4):
                story.wait(10)
                story.sample(RENDER, 10, "@d3d11.dll+0x9", f"@d3d11.dll+{0x10 + site:#x}",
                             "@d3d11.dll+0x20", "@game+0x30", "@game+0x40")
        self.open(story.save())
        self.assertEqual(browser.eval("[...byId('flames').children].map(box => box.textContent)"),
                         ["game+0x40", "game+0x30", "d3d11.dll"])

    def test_a_crowd_of_idle_threads_is_left_out(self):
        story = Story()
        for tid in range(100, 130):
            story.thread(tid, "service")
            story.switch(tid, tid, 0, SLEEPING)
        with story.one_frame():
            story.wait(40)
        self.open(story.save())
        self.assertEqual(browser.eval("threads.rows.length"), 12)
        self.assertRegex(browser.text("#caveats"), r"\d+ quieter threads are left out")

    def test_a_click_draws_each_hitch_s_critical_path_over_its_threads(self):
        story = troubled()
        self.open(story.save())
        for hitch in reversed(story.report()["hitches"]):
            self.click_frame(hitch["frame"])
            self.assertIn(f"Frame {hitch['frame']},", browser.text("#heading"))
            self.assertEqual(self.pixel("graph", self.middle(hitch["frame"]), 140),
                             self.colour(hitch["cause"]))
            for part in hitch["segments"]:
                at = part["start_ns"] - hitch["start_ns"] + part["duration_ns"] / 2
                x, y = browser.eval(f"[threads.view.toX({at}), "
                                    f"threads.rows.find(row => row.tid === {part['tid']}).y + 4]")
                self.assertEqual(self.pixel("threads", x, y), self.colour(part["cause"]))
        self.assertEqual(browser.eval("threads.rows.map(row => row.name)"),
                         ["render (10)", "loader (12)", "worker (11)"])
        box = browser.box("#threads")
        browser.hover(box["x"] + 800, box["y"] + 30)
        self.assertRegex(browser.text(".tooltip"),
                         r"render \(10\)\s+blocked\s+80.0 ms\s+in\s+mutex")

    def test_the_keyboard_and_the_wheel(self):
        self.open(troubled().save())
        for key, number in (("n", 61), ("n", 102), ("n", 20), ("p", 102)):
            browser.press(key)
            self.assertIn(f"Frame {number},", browser.text("#heading"))
        browser.eval("document.querySelector('#ranking tbody tr:last-child').focus()")
        browser.press("Enter")
        self.assertIn("Frame 61,", browser.text("#heading"))
        whole, box = self.span(), browser.box("#graph")
        browser.eval("byId('graph').focus()")
        browser.press("w")
        self.assertAlmostEqual(self.span(), whole / 1.5, 3)
        browser.wheel(box["x"] + 600, box["y"] + 50, -500)
        self.assertLess(self.span(), whole / 3)
        browser.press("0")
        self.assertEqual(self.span(), whole)

    def test_light_and_dark(self):
        self.open(troubled().save())
        self.addCleanup(browser.set_dark, False)
        looks = []
        for dark in (False, True):
            browser.set_dark(dark)
            looks.append((browser.eval("getComputedStyle(document.body).backgroundColor"),
                          self.pixel("graph", self.middle(20), 4)))
            self.assertEqual(looks[-1][1], self.colour("text"))
        self.assertNotEqual(looks[0][0], looks[1][0])
        self.assertNotEqual(looks[0][1], looks[1][1])

    def test_markup_stays_text(self):
        path, name = "</script><!--<img src=x onerror=alert(1)>&amp;\"\\", "<u>x</u>"
        trace = troubled(path, name).save()
        self.open(trace.rename(trace.with_name("<u>.ktr")))
        self.assertIn(f"{name} (12), which faulted on {path},", browser.text("#chain"))
        box = browser.box("#graph")
        browser.hover(box["x"] + self.middle(20), box["y"] + 140)
        for place in ("#ranking", "#worst", ".tooltip"):
            self.assertIn(path, browser.text(place))
        self.assertIn(name, browser.text("#tables"))
        self.assertIn("<u>.ktr", browser.text("#source"))
        self.assertEqual(browser.eval("document.querySelectorAll('img, u').length"), 0)

    def test_a_chosen_frame_that_is_not_late(self):
        self.open(troubled().save(), "--frame", 7)
        self.assertRegex(browser.text("#heading"), "Frame 7,.*not late")
        self.assertIn("render (10) ran on the CPU", browser.text("#chain"))

    def test_swapchains_and_gaps(self):
        s = Story(kernel=False)
        s.frames(30)
        s.event("pause", origin=2)
        s.wait(500)
        s.event("resume", origin=2)
        s.frames(30)
        s.frames(5, lambda: (s.wait(20), s.present(swapchain=2)))
        self.open(s.save())
        self.assertRegex(browser.text("#notes"), "(?s)no kernel data.*Not measured: 1 frame ")
        self.assertEqual(browser.eval("[28, 29].map(i => graph.frames.starts[i])"),
                         [280_000, 800_000])
        browser.eval("byId('swapchain').value = 1; byId('swapchain').onchange()")
        self.assertEqual(browser.eval("[...graph.frames.durations]"), [20_000] * 4)

    def test_no_frames(self):
        s = Story()
        s.sleep(5)
        self.open(s.save())
        self.assertIn("No frames", browser.text("h1"))
        self.open(ktest.record(["env", "-i", "sleep", 1]))
        self.assertIn("sleep started without katra's environment", browser.text("#notes"))

    def test_failures_leave_files_alone(self):
        trace, page = troubled().save(), ktest.scratch() / "old.html"
        page.write_text("old")
        for status, *flags in ((1, trace), (1, page, "--frame", 999), (2, page, "--json")):
            self.assertEqual(ktest.katra("report", "--html", *flags, trace, check=False).returncode,
                             status)
        self.assertEqual((page.read_text(), ktest.info(trace)["complete"]), ("old", True))


class Hour(Case):
    def test_an_hour_stays_small_and_says_what_it_left_out(self):
        trace = ktest.scratch() / "hour.ktr"
        ktest.run(ktest.BUILD / "selftests/page/hour", trace)
        report = json.loads(ktest.katra("report", "--json", trace).stdout)
        self.open(trace)
        began = time.monotonic()
        browser.open(self.page)
        seconds = time.monotonic() - began
        paint = browser.eval("(start => (graph.view.paint(), performance.now() - start))"
                             "(performance.now())")
        print(f"# {report['frames']:,} frames, {report['hitch_count']:,} hitches: "
              f"{self.page.stat().st_size >> 20} MiB, opens in {seconds:.1f} s, "
              f"paints in {paint:.0f} ms; {browser.text('#kept')}")
        self.assertLess(self.page.stat().st_size, 13 << 20)
        self.assertEqual(browser.eval("[graph.frames.count, graph.frames.hitches.length]"),
                         [report["frames"], report["hitch_count"]])
        ranked = sorted(report["hitches"], key=lambda hitch: -hitch["lost_ns"])
        drawn = browser.eval("worst.filter(each => each.segments).map(each => each.frame)")
        self.assertEqual(drawn, [hitch["frame"] for hitch in ranked[:len(drawn)]])
        self.assertGreater(len(drawn), 1000)
        self.assertIn(f"threads of the worst {len(drawn):,} of", browser.text("#kept"))

        mildest = ranked[-1]
        at = (mildest["start_ns"] - report["start_ns"]) / 1000
        browser.eval(f"graph.view.show({at - 2e5}, {at + 2e5})")
        self.click_frame(mildest["frame"])
        self.assertIn(f"Frame {mildest['frame']}, at {at / 1e6:.2f} s", browser.text("#heading"))
        self.assertIn(f"--frame {mildest['frame']} --html", browser.text("#caveats"))
        self.open(trace, "--frame", mildest["frame"])
        self.assertEqual(browser.eval("threads.path.map(part => part.duration)"),
                         [part["duration_ns"] for part in mildest["segments"]])


ktest.main()

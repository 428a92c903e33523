#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The report's page in Chromium, held against the JSON report."""

import json
import math
import time
import unittest

import ktest
from browser import Browser
from stories import mixed, troubled
from story import LOADER, READ, RENDER, SLEEPING, WORKER, Story, story_of

DESKTOP, PHONE = (1280, 1500), (390, 844)


def setUpModule():
    global browser
    browser = unittest.enterModuleContext(Browser(*DESKTOP))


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

    def frame(self):
        """The number of the selected frame, as the page tells it."""
        return int(browser.text("#heading").split("Frame ")[1].split(",")[0])

    def frames_after(self, keys):
        return [(browser.press(key), self.frame())[1] for key in keys]

    def view(self):
        return browser.eval("[graph.view.start, graph.view.end]")

    def span(self):
        return browser.eval("graph.view.end - graph.view.start")


class Page(Case):
    def test_it_opens_on_the_verdict_and_the_worst_hitch(self):
        self.open(troubled().save())
        self.assertEqual(browser.text("h1"),
                         "3 of 122 frames were late, which lost 180.0 ms in a recording of 1.4 s")
        self.assertRegex(browser.text("#ranking"), r"(?s)1 hitch, 80.0 ms lost, 44%.*page fault.*"
                         r"textures/level1.pak.*madvise.*60.0 ms lost.*preempted.*40.0 ms.*sleep")
        self.assertRegex(browser.text("#heading"), "^Worst hitch Frame 20,")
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
        self.assertRegex(browser.text("#changes"), r"(?s)The game froze for 7.0 s, up to the end.*"
                         r"What to try.*slowed from 100 fps to 50 fps \(10.0 ms . 20.0 ms a frame.*"
                         r"render.* slept.*What to try")
        self.assertLess(browser.box("#changes")["y"], browser.box("#ranking")["y"])
        rows = [row.split("\t")[:2] for row in browser.text("#worst").strip().splitlines()[1:]]
        self.assertEqual(rows, [["523", "over 7000.0 ms"], ["20 frames from 103", "50.0 ms each"]])
        self.assertIn("2\t900.0 ms", browser.text("#apart"))
        self.assertIn("never ended", browser.text("#heading"))
        self.assertIn("held down by sleeps", browser.text("#normal"))
        browser.click_on("#changes .finding:last-child button")
        self.assertRegex(browser.text("#frame"), r"(?s)From then on: The game, or.*What to try")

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

    def test_threads_are_ordered_by_their_part_and_idle_ones_are_folded(self):
        for kernel in (True, False):
            story = Story(kernel)
            for tid in range(100, 120):
                story.thread(tid, "services.exe")
                story.event("sync_wait", tid, "sync", phase="begin", span=tid, kind=1)
                story.switch(tid, tid, 0, SLEEPING)
            with story.one_frame():
                story.wake(100)
                story.wait(0.1)
                story.switch(100, 100, 0, SLEEPING)
                story.switch(WORKER, 0, WORKER)
                with story.span("katra_zone", WORKER, "named", key="audio"):
                    story.wait(5)
                story.switch(WORKER, WORKER, 0, SLEEPING)
                story.sleep(40)
            self.open(story.save())
            names = "threads.rows.map(row => row.name)"
            self.assertEqual(browser.eval(names), ["render (10)", "worker (11)"])
            self.assertEqual(browser.text("#idle"), "Show 20 idle threads")
        browser.click_on("#idle")
        self.assertEqual(len(browser.eval(names)), 22)
        self.assertEqual(browser.text("#idle"), "Hide 20 idle threads")

    def test_the_path_s_table_names_the_call_and_the_file(self):
        story = Story()
        with story.one_frame():
            with story.span("file_read", RENDER, "file", file="deep/" * 20 + "boss.ogg"):
                story.disk_wait(30, RENDER, READ)
            with story.blocked(by=LOADER):
                story.fault(50, LOADER, "level1.pak")
        self.open(story.save())
        browser.click_on("#steps summary")
        self.assertRegex(browser.text("#path"), r"30.0 ms\tfile I/O.*\tread: \.\.\..*/boss.ogg\n"
                         r".*50.0 ms\tpage fault.*loader \(12\)\tpage fault: level1.pak")

    def test_fast_frames_stay_above_the_floor(self):
        # The first are too few to make a step, and the median is the slow frames' in both.
        for fast in (30, 700):
            self.open(story_of([10] * fast + [100] * 800).save())
            self.assertNotEqual(self.pixel("graph", self.middle(15), 135), "00000000")

    def test_the_histogram_s_hitches_read_true_on_its_axis(self):
        story = Story()
        story.frames(3000, lambda: story.wait(30))
        for _ in range(309):
            story.frames(9)
            story.wait(10)
            story.sleep(20)
            story.present()
        self.open(story.save())
        index, frames, late = browser.eval(
            "histogram.bins.map((bin, at) => [at, bin.frames, bin.late.reduce((a, b) => a + b)])"
            ".find(([, , late]) => late)")
        self.assertGreater(min(late, frames - late), 300)
        column = browser.eval(f"[...byId('histogram').getContext('2d').getImageData("
                              f"histogram.view.toX({index} + 0.4), 0, 1, 240).data]")
        height = [bytes(column[at:at + 4]).hex() for at in range(0, 960, 4)].count(
            self.colour("sleep"))
        self.assertAlmostEqual(height, 232 * math.log(2 * late) / math.log(2 * frames), delta=2)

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
        browser.eval("document.querySelector('#worst tbody tr:last-child').focus()")
        browser.press("Enter")
        self.assertIn("Frame 61,", browser.text("#heading"))
        whole, box = self.span(), browser.box("#graph")
        browser.press("w")
        self.assertAlmostEqual(self.span(), whole / 1.5, 3)
        browser.wheel(box["x"] + 600, box["y"] + 50, -500)
        self.assertLess(self.span(), whole / 3)
        browser.press("0")
        self.assertEqual(self.span(), whole)
        browser.click_on("#zoom-in")
        self.assertAlmostEqual(self.span(), whole / 2, 3)
        start = self.view()[0]
        browser.press("d")
        self.assertGreater(self.view()[0], start)
        browser.click_on("#zoom-out")
        self.assertAlmostEqual(self.span(), whole, 3)

    def test_the_wheel_scrolls_the_page_when_it_cannot_zoom(self):
        self.addCleanup(browser.resize, *DESKTOP)
        browser.resize(1280, 800)
        self.open(troubled().save())
        box, before = browser.box("#graph"), browser.eval("scrollY")
        browser.wheel(box["x"] + 600, box["y"] + 50, 200)
        browser.until(f"scrollY >= {before} + 199")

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
        browser.click_on("#ranking .finding")
        browser.click_on("#steps summary")
        self.assertIn(path, browser.text("#path"))
        self.assertEqual(browser.eval("location.hash"), "#frame=20&cause=page_fault")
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


class Player(Case):
    def test_it_leads_with_plain_words_and_what_to_try(self):
        story = troubled()
        self.open(story.save())
        first = story.report()["ranking"][0]
        self.assertRegex(browser.text("#ranking .finding"),
                         r"(?s)^Data was not in memory yet.*until the system had fetched it")
        self.assertEqual(browser.text("#ranking .try"), f"What to try: {first['advice_player']}")
        look = "(style => [style.color, parseFloat(style.fontSize)])(getComputedStyle({}))"
        advice = browser.eval(look.format("document.querySelector('#ranking .try')"))
        body = browser.eval(look.format("document.body"))
        self.assertEqual(advice[0], body[0])
        self.assertGreater(advice[1], body[1])
        self.assertRegex(browser.text("#terms"), r"(?s)dm-0\nLinux's name for a disk.*"
                         r"faulted\n.*page fault.*mutex\na lock")

    def test_every_cause_has_its_own_words_and_colour(self):
        self.open(troubled().save())
        causes = browser.eval("data.causes.map(each => [each.title, each.meaning, "
                              "katra.colour(each.name)])")
        for column in zip(*causes):
            self.assertEqual(len(set(filter(None, column))), len(causes))

    def test_each_hitch_has_its_own_advice_and_only_the_worst_is_called_so(self):
        story = troubled()
        with story.one_frame():
            story.wait(10)
            with story.blocked(by=LOADER):
                story.switch(LOADER, LOADER, 0, SLEEPING)
                story.wait(30)
                story.wake(LOADER)
                story.event("page_fault", LOADER, "fault", origin=1, flags=3, duration_ns=30000000)
        self.open(story.save())
        hitches = story.report()["hitches"]
        self.assertEqual(hitches[0]["cause"], hitches[3]["cause"])
        self.assertNotEqual(hitches[0]["advice"], hitches[3]["advice"])
        for hitch in hitches:
            self.assertEqual(browser.text("#advice").split("\n\n"), [
                f"What to try: {hitch['advice_player']}",
                f"For the developer: {hitch['advice_developer']}"])
            self.assertEqual("Worst hitch" in browser.text("#heading"), hitch["frame"] == 20)
            browser.press("n")

    def test_only_start_up_went_wrong(self):
        self.open(story_of([10, 900] + [10] * 100).save())
        self.assertRegex(browser.text("#ranking"), "(?s)^Why .* during start-up.*What to try")

    def test_a_long_list_of_steps_is_folded_and_starts_with_the_worst(self):
        self.open(story_of(ms for ms in (20, 40, 20, 80, 20, 50) for _ in range(8000 // ms)).save())
        self.assertRegex(browser.text("#changes .title"), "slowed from 50 fps to 13 fps")
        self.assertNotIn("sped up", browser.text("#changes"))
        browser.click_on("#changes summary")
        self.assertEqual(browser.text("#changes").count("sped up"), 2)

    def test_a_step_that_starts_with_a_hitch_is_shown_as_the_step(self):
        story = story_of([20] * 400 + [400] + [40] * 200)
        report = story.report()
        self.assertEqual(report["steps"][0]["frame"], report["hitches"][0]["frame"])
        self.open(story.save())
        browser.click_on("#changes .title")
        self.assertIn("slowed from 50 fps to 25 fps", browser.text("#meaning"))

    def test_the_summary_is_copied_as_text_that_stays_text(self):
        self.open(troubled("a```` [x](y) \x1b[2J\u202e\u2028# @all").save())
        browser.call("Browser.grantPermissions",
                     permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.addCleanup(browser.call, "Browser.resetPermissions")
        browser.click_on("#copy")
        browser.until("byId('copied').textContent.startsWith('Copied')")
        text = browser.eval("navigator.clipboard.readText()")
        self.assertEqual(text, browser.eval("byId('summary').value"))
        lines = text.splitlines()
        self.assertEqual((lines[0], lines[-1]), ("`" * 5, "`" * 5))
        self.assertRegex(lines[1], "^katra: 3 of 122 frames were late")
        self.assertIn("  Worst culprit: a```` [x](y) \ufffd[2J\ufffd\ufffd# @all", lines)
        self.assertRegex(text, r"(?s)\(page fault\): 1 hitch, 80.0 ms lost, 44%.*madvise.*"
                         r"Frame 20, at 0.19 s, took 90.0 ms.*render \(10\) waited on a mutex")

        browser.eval("navigator.clipboard.writeText = () => Promise.reject(new Error())")
        browser.click_on("#copy")
        browser.until("byId('copied').textContent.includes('copy it yourself')")
        self.assertEqual(browser.eval("byId('summary').selectionEnd"), len(text))


class Navigation(Case):
    """In mixed(), the hitches at 20, 100, 180 and so on are sleeps, and those between preempted."""

    @classmethod
    def setUpClass(cls):
        cls.trace = mixed().save()

    def test_a_cause_filters_the_graph_the_list_and_the_keys(self):
        self.open(self.trace)
        browser.click_on("#ranking [data-cause=preempted]")
        self.assertEqual(self.frame(), 300)
        self.assertEqual(self.frames_after("nnpp"), [60, 140, 60, 300])
        self.assertEqual([row.split("\t")[0] for row in browser.text("#worst tbody").splitlines()],
                         ["300", "220", "140", "60"])
        self.assertEqual(self.pixel("graph", self.middle(60), 140), self.colour("preempted"))
        self.assertNotEqual(self.pixel("graph", self.middle(20), 140), self.colour("sleep"))
        self.assertEqual(browser.text("#position"), "hitch 4 of 4")
        browser.click_on("#legend [data-cause=sleep]")
        self.assertEqual(self.frames_after("pp"), [180, 100])
        browser.click_on("#unfilter")
        self.assertEqual(self.frames_after("n"), [140])
        self.assertEqual(self.pixel("graph", self.middle(60), 140), self.colour("preempted"))

    def test_the_address_holds_the_hitch_and_the_filter(self):
        self.open(self.trace)
        self.click_frame(100)
        self.assertEqual(browser.eval("location.hash"), "#frame=100")
        browser.reload()
        self.assertEqual(self.frame(), 100)
        browser.open(self.page, "#frame=60&cause=preempted")
        self.assertEqual(self.frames_after("n"), [140])
        browser.eval("location.hash = 'frame=7'")
        browser.until("byId('heading').textContent.includes('Frame 7,')")
        browser.open(self.page, "#frame=9999&swapchain=length&cause=<img src=x>%")
        self.assertEqual((self.frame(), browser.text("#position")), (300, "hitch 8 of 8"))

    def test_go_to_frame(self):
        self.open(self.trace)
        for typed, number in ((" 140 ", 140), ("0.105 s", 11), ("0:00.055", 6)):
            browser.press("g")
            browser.call("Input.insertText", text=typed)
            browser.press("Enter")
            self.assertEqual(self.frame(), number)
        self.assertEqual(browser.eval("location.hash"), "#frame=6")
        whole = self.span()
        browser.type("#number", "9999")
        self.assertEqual(self.frames_after(["n", "w", "Enter"]), [6, 6, 6])
        self.assertEqual(self.span(), whole)
        self.assertIn("a number from 1 to 319", browser.text("#no-frame"))

    def test_next_and_previous_start_from_the_view(self):
        self.open(self.trace)
        for button, number in (("#next", 100), ("#previous", 180)):
            self.click_frame(20)
            browser.eval("graph.view.show(graph.frames.starts[80], graph.frames.starts[200])")
            before = self.view()
            browser.click_on(button)
            self.assertEqual((self.frame(), self.view()), (number, before))
            browser.press("0")

    def test_the_keys_cross_swapchains(self):
        story = Story()
        for swapchain in (1, 2, 1):
            for index in range(41):
                story.wait(10)
                if index == 20:
                    story.sleep(40)
                story.present(swapchain=swapchain)
        self.open(story.save())
        hitches = [(each["swapchain"], each["frame"]) for each in story.report()["hitches"]]
        self.assertEqual({swapchain for swapchain, _ in hitches}, {0, 1})
        browser.open(self.page, f"#frame={hitches[0][1]}")
        for hitch in hitches[1:] + hitches[:2]:
            browser.press("n")
            self.assertEqual((int(browser.eval("byId('swapchain').value")), self.frame()), hitch)
        while browser.eval("swapchain") == 0:
            browser.press("n")
        before = self.frame()
        browser.reload()
        self.assertEqual((browser.eval("swapchain"), self.frame()), (1, before))


class Phone(Case):
    def setUp(self):
        self.addCleanup(browser.resize, *DESKTOP)
        browser.resize(*PHONE, touch=True)

    def test_nothing_is_off_the_screen(self):
        story = troubled("textures/" + "a_long_name_without_spaces" * 4 + ".pak")
        story.frames(600, lambda: (story.wait(10), story.sleep(10)))
        self.open(story.save())
        self.assertLess(browser.eval(
            "document.querySelector('.try').getBoundingClientRect().bottom"), PHONE[1])
        browser.eval("byId('steps').open = true")
        browser.click_on("#copy")
        self.assertIn("a_long_name", browser.text("#ranking .culprit"))
        self.assertEqual(browser.overflow(), [])
        self.assertGreater(browser.eval("threads.view.width - threads.view.left"), 200)

    def test_a_finger_selects_and_zooms(self):
        self.open(troubled().save())
        whole, box = self.span(), browser.box("#graph")
        browser.tap(box["x"] + self.middle(61) + 14, box["y"] + 100)
        self.assertEqual(self.frame(), 61)
        browser.pinch(box["x"] + 200, box["y"] + 100, 60, 180)
        self.assertAlmostEqual(whole / self.span(), 3, 1)
        self.assertEqual(self.frame(), 61)
        box = browser.box("#threads")
        browser.tap(box["x"] + 300, box["y"] + 30)
        self.assertRegex(browser.text(".tooltip"), r"render \(10\)\s+blocked")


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
        drawn = browser.eval("recording.worst.filter(each => each.segments)"
                             ".map(each => each.frame)")
        rare = [hitch for hitch in ranked if hitch["cause"] == "stopped"]
        self.assertEqual(rare, ranked[-len(rare):])
        self.assertEqual(drawn, [each["frame"] for each in ranked[:len(drawn) - len(rare)] + rare])
        self.assertGreater(len(drawn), 1000)
        self.assertIn(f"threads of {len(drawn):,} of", browser.text("#kept"))

        self.assertIn("a recording of 60 min 0 s", browser.text("h1"))
        self.assertLessEqual({"10:00", "30:00", "55:00"}, set(browser.drawn_texts("graph.view")))
        browser.click_on("#ranking [data-cause=stopped]")
        self.assertEqual(self.frame(), rare[0]["frame"])
        self.assertIn("was stopped", browser.text("#chain"))
        self.assertIn("stopped", browser.eval("threads.path.map(part => part.cause.name)"))
        browser.press("Escape")

        mildest = ranked[-len(rare) - 1]
        at = (mildest["start_ns"] - report["start_ns"]) / 1000
        browser.eval(f"graph.view.show({at - 2e5}, {at + 2e5})")
        self.click_frame(mildest["frame"])
        self.assertIn(f"Frame {mildest['frame']}, at {at // 6e7:.0f}:{at % 6e7 / 1e6:05.2f},",
                      browser.text("#heading"))
        self.assertIn("What to try", browser.text("#advice"))
        self.assertIn(f"--frame {mildest['frame']} --html", browser.text("#caveats"))
        self.open(trace, "--frame", mildest["frame"])
        self.assertEqual(browser.eval("threads.path.map(part => part.duration)"),
                         [part["duration_ns"] for part in mildest["segments"]])


ktest.main()

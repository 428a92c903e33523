#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Which frames are late: spikes, missed refreshes, spells, steps, freezes and phases."""

import json
import os
import random
import unittest

import ktest
from story import HOG, KERNEL, LOADER, MS, NANOSLEEP, RECORDER, RENDER, SLEEPING, WORKER, Story
from story import story_of


def late_in(times, *flags):
    """The indices into times of the late frames."""
    return [hitch["frame"] - 1 for hitch in story_of(times).report(*flags)["hitches"]]


def steps_in(report):
    return [(step["frame"], step["before_ns"] / MS, step["after_ns"] / MS)
            for step in report["steps"]]


JITTERS = {
    "steady": lambda dice: dice.gauss(1, 0.01),
    "bell curve of 10%": lambda dice: dice.gauss(1, 0.1),
    "even 20%": lambda dice: dice.uniform(0.8, 1.2),
    "20% up or down": lambda dice: dice.choice((0.8, 1.2)),
    "bell curve of 20%": lambda dice: max(dice.gauss(1, 0.2), 0.1),
}


class Spikes(unittest.TestCase):
    def test_the_limit_of_a_steady_game(self):
        for normal, on_time, late in ((10, 13.9, 14), (33, 42.8, 43), (7, 9.9, 10), (1, 3.9, 4)):
            times = [normal] * 40 + [on_time] + [normal] * 40 + [late] + [normal] * 40
            self.assertEqual(late_in(times), [81], normal)

    def test_a_missed_refresh_is_always_late(self):
        dice = random.Random(1)
        for hertz in (30, 60, 90, 144, 240, 360, 540):
            for every in (25, 3, 2):
                times = [(1 + (i % every == 1)) * dice.gauss(1000 / hertz, 0.02)
                         for i in range(500)]
                self.assertEqual(late_in(times), list(range(1, 500, every)), (hertz, every))

    def test_jitter_is_no_hitch(self):
        dice = random.Random(2)
        for name, jitter in JITTERS.items():
            report = story_of([16.7 * jitter(dice) for _ in range(10_000)]).report()
            print(f"# {name}: {report['hitch_count']} false hitches in 10,000 frames")
            self.assertLess(report["hitch_count"], 5, name)
            self.assertEqual(report["steps"], [], name)

    def test_stalls_of_half_a_frame_are_found(self):
        dice = random.Random(3)
        for name in ("steady", "even 20%"):
            for normal in (33.3, 16.7, 6.9, 3):
                stalls = {at: dice.uniform(5, 50) for at in range(40, 4000, 15)}
                late = set(late_in([normal * JITTERS[name](dice) + stalls.get(at, 0)
                                    for at in range(4000)]))
                felt = {at for at, ms in stalls.items() if ms >= normal / 2}
                self.assertGreaterEqual(len(felt & late), 0.98 * len(felt), (name, normal))
                self.assertLessEqual(late, set(stalls), (name, normal))

    def test_presents_in_pairs_and_a_slow_swell_are_no_hitches(self):
        swell = [10 + 5 * (1 - abs(i - 100) / 100) for i in range(200)]
        self.assertEqual(late_in([1, 32] * 200), [])
        self.assertEqual(late_in([10] * 100 + swell + [10] * 100), [])

    def test_a_stall_in_every_other_frame_does_not_become_the_normal(self):
        for slow in (33.3, 50, 100):
            report = story_of([16.7] * 300 + [slow, 16.7] * 300 + [16.7] * 600).report()
            self.assertEqual((report["hitch_count"], report["steps"]), (300, []), slow)

    def test_frames_that_catch_up_do_not_become_the_normal(self):
        self.assertEqual(late_in([10] * 100 + [3000] + [0.1] * 299 + [10] * 100), [100])

    def test_a_given_ratio_or_margin_replaces_the_rule(self):
        for normal, slow, flags, count in (
                (10, 19.99, ("--ratio", 2), 0), (10, 20, ("--ratio", 2), 1),
                (1, 4.99, ("--ratio", 2), 0), (10, 19.99, ("--margin", 1), 0),
                (1, 3, ("--margin", 2), 1), (10, 11, ("--ratio", 1.1, "--margin", 0), 1)):
            late = late_in([normal] * 20 + [slow] + [normal] * 20, *flags)
            self.assertEqual(len(late), count, (normal, slow, flags))
        self.assertEqual(len(late_in([10] * 50 + [100] * 30 + [10] * 50, "--ratio", 3)), 30)


class Spells(unittest.TestCase):
    def test_every_frame_is_late_against_the_normal_around_the_spell(self):
        for before in (5, 100):
            for count in (4, 15, 16, 45):
                report = story_of([10] * before + [100] * count + [10] * 100).report()
                self.assertEqual([(each["frame"], each["normal_ns"], each["spell"])
                                  for each in report["hitches"]],
                                 [(before + 1 + i, 10 * MS, before + 1) for i in range(count)])
                (spell,) = report["spells"]
                self.assertEqual((spell["hitches"], spell["lost_ns"], report["lost_ns"]),
                                 (count, count * 90 * MS, count * 90 * MS))
                self.assertEqual((report["steps"], report["periodic"]), ([], []))

    def test_it_is_shown_once_with_what_grew(self):
        story = Story()

        def frame(extra):
            with story.span("katra_zone", RENDER, "named", key="draw"):
                story.wait(20)
            with story.span("katra_zone", RENDER, "named", key="physics"):
                story.wait(1 + extra)
        for count, extra in ((50, 0), (80, 15), (50, 0)):
            story.frames(count, lambda: frame(extra))
        report, text = story.report(), story.text()
        self.assertEqual({each["culprit"] for each in report["hitches"] + report["spells"]},
                         {"physics"})
        self.assertIn("80 frames from frame 50   36.0 ms each (normal 21.0)   CPU work", text)
        self.assertEqual(text.count('in zone "physics"'), 1)

    def test_its_sleeps_are_not_taken_for_a_limiter(self):
        story = story_of([10] * 100)
        story.frames(30, lambda: story.sleep(110))
        story.frames(100)
        self.assertEqual(story.report()["swapchains"][0]["bound"], "cpu")

    def test_slower_frames_never_lower_the_lost_time(self):
        dice = random.Random(4)
        for _ in range(40):
            normal, jitter = dice.choice((4, 7, 16.7, 33.3)), JITTERS[dice.choice(list(JITTERS))]
            times = [normal * jitter(dice) + 40 * (dice.random() < 0.02) for _ in range(500)]
            count = dice.randint(1, int(600 / normal))
            first = dice.randint(5, 300 - count)
            losses = []
            for factor in (1, 2.5, 3.5, 5):
                slowed = [ms + normal * (factor - 1) * (first <= at < first + count)
                          for at, ms in enumerate(times)]
                losses.append(story_of(slowed).report()["lost_ns"])
            self.assertEqual(losses, sorted(losses), (normal, first, count))

    def test_a_longer_spell_is_never_better_for_diff(self):
        traces = [story_of([10] * 100 + [100] * count + [10] * 600).save()
                  for count in (0, 15, 16, 40, 49, 80, 290)]
        for better, worse in zip(traces, traces[1:]):
            metrics = json.loads(ktest.katra("diff", "--json", better, worse).stdout)["metrics"]
            for name in ("lost", "hitches"):
                self.assertGreater(metrics[name]["b"], metrics[name]["a"], name)

    def test_a_drop_of_any_length_loses_no_less_than_a_shorter_one(self):
        losses = [story_of([10] * 100 + [100] * count + [10] * 600).report()["steps"][0]["lost_ns"]
                  for count in (60, 290, 310, 900)]
        self.assertEqual(losses, [count * 90 * MS for count in (60, 290, 300, 300)])

    def test_a_step_that_both_runs_have_does_not_drown_their_hitches(self):
        one, two = (story_of([menu] * 300 + [16] * 600 + [16 + ms] + [16] * 100).save()
                    for menu, ms in ((2, 50), (3, 100)))
        metrics = json.loads(ktest.katra("diff", "--json", one, two).stdout)["metrics"]
        self.assertAlmostEqual(metrics["lost"]["change_percent"], 100, delta=10)

    def test_diff_divides_by_the_time_without_the_hitches(self):
        one, two = (story_of([10] * 299 + [10 + ms] + [10] * 300).save() for ms in (3000, 6000))
        metrics = json.loads(ktest.katra("diff", "--json", one, two).stdout)["metrics"]
        self.assertAlmostEqual(metrics["lost"]["change_percent"], 100)
        self.assertAlmostEqual(metrics["hitches"]["change_percent"], 0)


class Steps(unittest.TestCase):
    def test_a_lasting_change_has_its_true_levels(self):
        story = story_of([10] * 200 + [100] * 80 + [10] * 600)
        report = story.report()
        self.assertEqual(steps_in(report), [(201, 10, 100), (281, 100, 10)])
        self.assertEqual(report["hitches"], [])
        self.assertIn("The frame time stepped 2 times", story.text().splitlines()[1])

    def test_the_recovery_is_told_after_few_frames_and_near_the_end(self):
        for slow, count, after in ((250, 25, 600), (1000, 21, 600), (100, 60, 40)):
            report = story_of([10] * 200 + [slow] * count + [10] * after).report()
            self.assertEqual(steps_in(report), [(201, 10, slow), (201 + count, slow, 10)])

    def test_hitches_just_after_it_are_judged_against_the_new_level(self):
        for old, new in ((10, 25), (25, 10)):
            report = story_of([old] * 300 + [new] * 20 + [2 * new] + [new] * 600).report()
            self.assertEqual([(each["frame"], each["normal_ns"]) for each in report["hitches"]],
                             [(321, new * MS)])

    def test_a_few_long_hitches_make_none(self):
        report = story_of([10] * 100 + [4000] * 3 + [10] * 100).report()
        self.assertEqual((report["hitch_count"], report["steps"]), (3, []))

    def test_it_is_explained_like_a_hitch(self):
        story = story_of([10] * 100)

        def slow():
            story.wait(10)
            with story.span("sync_wait", RENDER, "sync", kind=1), story.blocked(by=LOADER):
                with story.span("file_read", LOADER, "file", file="music.ogg"):
                    story.disk_wait(20, LOADER, 0)
        story.frames(200, slow)
        story.frames(600)
        for step in story.report()["steps"]:
            self.assertEqual((step["cause"], step["culprit"], step["growth_ns"]),
                             ("file_io", "music.ogg", 20 * MS))
            self.assertEqual([link["name"] for link in step["chain"]], ["render", "loader"])
        self.assertRegex(story.text(), r"(?s)Lasting changes.*After it.*music.ogg.*Before it")


class Freezes(unittest.TestCase):
    def ended(self, seconds, flags, by=0):
        story = story_of([10] * 50)
        with story.blocked(by=by):
            story.wait(1000 * seconds)
        story.event("task_exit", RENDER, "task", origin=KERNEL, pid=RENDER, flags=flags,
                    comm="render")
        story.wait(9000)
        story.event("katra_mark", HOG)
        return [(each["freeze"], each["duration_ns"] / 1e9, each["chain"][-1]["name"])
                for each in story.report()["hitches"]]

    def test_an_exit_in_order_may_take_longer_than_one_by_a_signal(self):
        self.assertEqual(self.ended(4, 1), [])
        self.assertEqual(self.ended(8, 1), [("closed", 8, "render")])
        self.assertEqual(self.ended(0.9, 0x21), [])
        self.assertEqual(self.ended(2, 0x21), [("killed", 2, "render")])

    def test_the_thread_that_ends_the_process_was_not_waited_for(self):
        self.assertEqual(self.ended(8, 0x11, by=WORKER), [("killed", 8, "render")])

    def test_without_kernel_data_the_threads_own_events_show_it(self):
        story = story_of([10] * 50, kernel=False)
        story.sleep(8000)
        (freeze,) = story.report()["hitches"]
        self.assertEqual((freeze["duration_ns"], freeze["cause"]), (8000 * MS, "sleep"))
        self.assertNotIn("None of", story.text())

    def test_diff_does_not_pass_a_run_that_hung(self):
        story = story_of([10] * 50, kernel=False)
        sound = story.save()
        story.sleep(8000)
        done = ktest.katra("diff", "--json", "--threshold", 10, sound, story.save(), check=False)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(json.loads(done.stdout)["metrics"]["worst"]["b"], 8000 * MS)

    def test_silence_that_has_a_reason_is_none(self):
        reasons = (lambda: story.event("vk_destroy", resource=(1, 1)), lambda: story.lose(10, 0),
                   lambda: story.event("pause", origin=KERNEL), lambda: None)
        for reason in reasons:
            story = story_of([10] * 50)
            reason()
            story.switch(RENDER, RENDER, 0, SLEEPING, NANOSLEEP)
            story.wait(9000)
            story.event("frame_overdue", RENDER, "raw", origin=RECORDER)
            self.assertEqual(story.report()["hitch_count"], reason is reasons[-1])

    def test_a_window_that_another_replaced_is_none(self):
        story = story_of([10] * 50)
        for _ in range(600):
            story.wait(10)
            story.present(swapchain=2)
        self.assertEqual(story.report()["hitches"], [])


class Phases(unittest.TestCase):
    def story(self):
        story = story_of([10, 900, 10, 300] + [10] * 50 + [40] + [10] * 50)
        for flags, ms in ((os.O_RDONLY, 2000), (os.O_RDONLY, 200), (os.O_RDWR, 2000)):
            for i in range(40):
                with story.span("file_open", RENDER, "file", file=f"level/{i}", flags=flags):
                    story.wait(0.1)
            story.frames(1, lambda: story.sleep(ms))
            story.frames(50)
        return story

    def test_start_up_and_loading_are_listed_apart(self):
        report, text = self.story().report(), self.story().text()
        self.assertEqual([each["phase"] for each in report["hitches"]],
                         ["startup", "startup", "play", "loading", "play", "play"])
        self.assertEqual(sum(each["lost_ns"] for each in report["phases"].values()),
                         report["lost_ns"])
        self.assertIn("3 came during start-up and loading. The 3 during play", text)
        self.assertRegex(text, r"(?s)Worst hitches.*frame 55 .*Start-up and loading.*frame 106 ")

    def test_a_trace_that_begins_in_the_middle_has_no_start_up(self):
        story = Story()
        story.frame = 5000
        story.frames(2)
        story.frames(1, lambda: story.wait(900))
        story.frames(40)
        self.assertEqual([each["phase"] for each in story.report()["hitches"]], ["play"])

    def test_an_epoch_can_name_a_loading_screen(self):
        story = story_of([10] * 40)
        for name in ("Loading level 2", "download depot", "levelLoad"):
            story.event("katra_epoch", RENDER, "named", key=name)
            story.frames(1, lambda: story.wait(50))
            story.frames(40)
        self.assertEqual([each["phase"] for each in story.report()["hitches"]],
                         ["loading", "play", "loading"])

    def test_a_range_narrows_the_report_but_not_the_verdicts(self):
        story = self.story()
        whole, part = story.report(), story.report("--from", 1.5, "--to", 2)
        self.assertEqual(part["hitches"], whole["hitches"][2:3])
        self.assertEqual((part["frames"], part["calls"]), (47, []))
        self.assertIn("in a range of 500.0 ms", story.text("--from", 1.5, "--to", 2))
        for status, words, *flags in ((1, "only", "--from", 99), (2, "later", "--to", 0),
                                      (2, "takes seconds", "--from", "1:30")):
            done = ktest.katra("report", *flags, story.save(), check=False)
            self.assertEqual(done.returncode, status)
            self.assertIn(words, done.stderr)


class NormalFrames(unittest.TestCase):
    def test_their_parts_and_their_limit(self):
        story = Story()

        def frame():
            with story.blocked(by=WORKER), story.span("katra_zone", WORKER, "named", key="cull"):
                story.wait(4)
            story.sleep(12)
        story.frames(100, frame)
        (swapchain,) = story.report()["swapchains"]
        self.assertEqual([(part["cause"], part["thread"], part["place"], part["duration_ns"] / MS)
                          for part in swapchain["parts"]],
                         [("sleep", "render", "usleep", 12),
                          ("cpu_work", "worker", "zone: cull", 4)])
        self.assertRegex(story.text(), r"(?s)^None of.*held by a limiter.*worker, zone: cull")

    def test_uneven_presents_are_not_put_down_to_vsync(self):
        for spread, words in ((0, "held by vsync"), (2, "limited by presenting")):
            story, dice = Story(), random.Random(5)

            def frame():
                with story.span("vk_acquire"), story.blocked():
                    story.wait(8 + dice.uniform(-spread, spread))
            story.frames(100, frame)
            self.assertIn(words, story.report()["swapchains"][0]["limit"])


ktest.main()

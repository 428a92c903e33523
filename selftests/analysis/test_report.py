#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Everything in a report but the causes: frames, statistics, patterns, engines and the command."""

import math
import random
import statistics
import unittest

import ktest
from story import LOADER, MS, RECORDER, RENDER, WORKER, Story, story_of


class Frames(unittest.TestCase):
    def test_statistics_match_a_sort(self):
        dice = random.Random(1)
        times = [round(dice.lognormvariate(2.5, 0.5), 4) for _ in range(4321)]
        (got,) = story_of(times).report()["swapchains"]
        times.sort()
        want = {"average_ns": statistics.mean(times), "max_ns": times[-1],
                "low1_ns": statistics.mean(times[-44:]), "low01_ns": statistics.mean(times[-5:])}
        for name, share in (("median_ns", 0.5), ("p99_ns", 0.99), ("p999_ns", 0.999)):
            want[name] = times[math.ceil(share * len(times)) - 1]
        for name, ms in want.items():
            self.assertAlmostEqual(got[name] / MS, ms, delta=ms / 1000, msg=name)
        self.assertEqual((got["frames"], got["bound"]), (4321, "cpu"))

    def test_the_first_and_the_last_frame_can_be_late(self):
        hitches = story_of([50] + [10] * 5 + [50]).report()["hitches"]
        self.assertEqual([hitch["frame"] for hitch in hitches], [1, 7])

    def test_swapchains_are_apart_and_vulkan_replaces_marks(self):
        story = Story()
        for i in range(60):
            story.wait(10)
            story.present("present", 9)
            story.present(swapchain=1)
            if i % 3 == 0:
                story.present(swapchain=2)
        report = story.report()
        self.assertEqual([(s["id"], s["frames"], s["median_ns"]) for s in report["swapchains"]],
                         [(1, 59, 10 * MS), (2, 19, 30 * MS)])
        self.assertEqual(report["hitches"], [])

    def test_bounds(self):
        for kind, bound in (("vk_wait", "gpu"), ("vk_acquire", "paced")):
            story = Story()

            def frame():
                story.wait(3)
                with story.span(kind), story.blocked():
                    story.wait(7)
            story.frames(40, frame)
            self.assertEqual(story.report()["swapchains"][0]["bound"], bound)


class Patterns(unittest.TestCase):
    def test_a_period(self):
        story = story_of(([10] * 46 + [40]) * 8 + [10] * 9 + [70] + [10] * 20)
        (rhythm,) = story.report()["periodic"]
        self.assertEqual((rhythm["period_ns"], rhythm["hitches"]), (500 * MS, 8))
        self.assertIn("recur every 500.0 ms", story.text())

    def test_no_period_in_scattered_hitches_or_a_burst(self):
        dice = random.Random(2)
        scattered = [40 if dice.random() < 0.02 else 10 for _ in range(2000)]
        for times in (scattered, [10] * 30 + [40] * 8 + [10] * 30):
            report = story_of(times).report()
            self.assertGreater(len(report["hitches"]), 7)
            self.assertEqual((report["periodic"], report["steps"]), ([], []))

    def test_a_lasting_step_is_no_hitch(self):
        story = story_of([10] * 100)
        story.frames(100, lambda: (story.wait(10), story.sleep(15)))
        report = story.report()
        self.assertEqual(report["hitches"], [])
        self.assertEqual([(s["frame"], s["before_ns"], s["after_ns"], s["cause"])
                          for s in report["steps"]], [(101, 10 * MS, 25 * MS, "sleep")])


class Engine(unittest.TestCase):
    def test_a_request_follows_its_latest_causes(self):
        story = Story()
        with story.span("katra_graph_op", RENDER, request=7):
            with story.span("io_read", LOADER, request=7) as read:
                with story.span("katra_allocate", WORKER, request=7) as allocate:
                    story.wait(2)
                story.wait(10)
            with story.span("katra_decompress", WORKER, request=7, causes=(allocate, read)):
                story.wait(5)
        (request,) = story.report()["requests"]
        self.assertEqual([(step["name"], step["duration_ns"] / MS) for step in request["path"]],
                         [("io_read", 12), ("katra_decompress", 5)])
        self.assertIn("request 7   17.0 ms", story.text())

    def test_epochs_caches_decompression_and_subsystems(self):
        story = story_of([10] * 20)
        story.event("katra_epoch", RENDER, "named", key="level 2")
        story.frames(30)
        story.frames(1, lambda: story.wait(50))
        for kind in ("cache_hit", "cache_hit", "cache_hit", "cache_miss"):
            story.event(kind, RENDER, "cache", layer=3)
        story.event("katra_decompress", RENDER, "decompress", input_bytes=1 << 20, format=2,
                    output_bytes=4 << 20, latency_ns=8 * MS)
        story.event("katra_subsystem_state", RENDER, "katra", subsystem=5, state=3)
        report, text = story.report(), story.text()
        self.assertEqual([(e["name"], e["frames"], e["hitches"]) for e in report["epochs"]],
                         [("level 2", 31, 1)])
        self.assertEqual(report["caches"], {"SPIR-V": {"hits": 3, "misses": 1}})
        self.assertEqual(report["subsystems"], {"io": "native_default"})
        for words in ("75.0% hit rate", "500.0 MiB/s", "1 of 16 reported a state, 1 native"):
            self.assertIn(words, text)

    def test_a_pipeline_cache_that_never_hit_has_no_rate(self):
        story = story_of([10] * 20)
        story.event("cache_miss", RENDER, "cache", layer=4)
        self.assertNotIn("hit rate", story.text())
        story.event("cache_hit", RENDER, "cache", layer=4)
        self.assertIn("50.0% hit rate", story.text())

    def test_the_gpu_is_busy_once_however_many_queues_work(self):
        for batches, share in (([(0, 6), (4, 4), (1, 2)], 80), ([(2, 1), (0, 4)], 40),
                               ([(0, 13)], 100)):
            story = story_of([])
            for _ in range(200):
                start = story.now
                story.wait(10)
                for at, ms in batches:
                    story.event("vk_gpu_work", RENDER, "vulkan", a=start + at * MS, b=ms * MS,
                                c=start)
                story.present()
            self.assertIn(f"GPU busy {share}%", " ".join(story.text().split()))


class Command(unittest.TestCase):
    def test_causes_are_ranked_by_time_lost(self):
        story = story_of(([10] * 20 + [30]) * 3 + [10] * 20)
        story.frames(1, lambda: story.sleep(100))
        report = story.report()
        self.assertEqual([(r["cause"], r["hitches"], r["lost_ns"] / MS) for r in report["ranking"]],
                         [("sleep", 1, 90), ("cpu_work", 3, 60)])
        self.assertEqual([(c["name"], c["count"], c["total_ns"]) for c in report["calls"]],
                         [("usleep", 1, 100 * MS)])
        self.assertRegex(story.text(), r"^4 of 84 frames were late.*\n\n  sleep ")

    def test_any_frame_can_be_explained(self):
        story = story_of([10] * 30)
        (frame,) = story.report("--frame", 7)["explained"]
        self.assertEqual((frame["frame"], frame["late"], frame["cause"]), (7, False, "cpu_work"))
        self.assertRegex(story.text("--frame", 7), r"(?s)not late.*10.00 ms  CPU work +running")

    def test_a_path_that_repeats_itself_is_folded(self):
        for rounds in (50, 1000):
            story = Story()
            for tid in range(100, 150):
                story.thread(tid, "job")
            with story.one_frame():
                for i in range(rounds):
                    story.wait(50 / rounds)
                    with story.blocked(by=100 + i % 50):
                        story.wait(100 / rounds)
                story.sleep(5)
            rows = story.text("--frame", 20).split("critical path")[1].splitlines()[2:]
            self.assertEqual([" ".join(row.split()[2:]) for row in rows], [
                f"50.00 ms {rounds:,} CPU work running render (10)",
                f"100.00 ms {rounds:,} CPU work running job (100) and others of that name",
                "5.00 ms 1 sleep blocked render (10)"])
            (frame,) = story.report("--frame", 20)["explained"]
            self.assertEqual(len(frame["segments"]), 2 * rounds + 1)

    def test_a_folded_path_keeps_its_longest_rows(self):
        story = Story()
        with story.one_frame():
            for i in range(1, 41):
                story.thread(100 + i, f"job{i}")
                with story.blocked(by=100 + i):
                    story.wait(i)
        rows = story.text("--frame", 20).split("critical path")[1].splitlines()[2:]
        self.assertEqual([row.split()[-2] for row in rows[:-1]], [f"job{i}" for i in range(21, 41)])
        self.assertEqual(rows[-1].strip(), "210.00 ms  in 20 shorter segments")

    def test_text_from_the_trace_stays_text(self):
        story, name = Story(), "\x1b[2J</script>\""
        story.thread(RENDER, name)
        with story.one_frame(), story.span("katra_zone", RENDER, "named", key=name):
            story.wait(50)
        self.assertEqual(story.report()["hitches"][0]["culprit"], name)
        self.assertNotIn("</script>", story.text("--json"))
        self.assertNotIn("\x1b", story.text() + story.text("--frame", 20))

    def test_a_trace_without_frames(self):
        story = Story()
        story.sleep(1)
        self.assertIn("katra_frame_mark()", story.text())
        self.assertEqual(story.report()["frames"], 0)

    def test_errors(self):
        trace = story_of([10] * 5).save()
        for status, words, *args in ((1, "cannot explain frame 99", "--frame", 99, trace),
                                     (2, "--frame takes", "--frame", "x", trace),
                                     (2, "--ratio takes", "--ratio", "nan", trace),
                                     (2, "no trace was given"), (1, "/nonesuch", "/nonesuch")):
            done = ktest.katra("report", *args, check=False, cwd=(empty := ktest.scratch()),
                               env={"XDG_STATE_HOME": str(empty)})
            self.assertEqual((done.returncode, done.stdout), (status, ""))
            self.assertIn(words, done.stderr)


class Info(unittest.TestCase):
    def test_the_modules_groups_are_not_listed_without_it(self):
        trace = ktest.record(["true"], "--events", "sched,gpu,sync,io_uring,minor_fault")
        self.assertEqual(ktest.info(trace)["properties"]["groups"], "app,gpu,sync")
        self.assertIn("groups    app,gpu,sync\n", ktest.katra("info", trace).stdout)

    def test_dropped_stacks_are_no_lost_events(self):
        story = story_of([10] * 5)
        story.event("stacks_lost", 0, "loss", origin=RECORDER, count=7, lane=3)
        info = ktest.info(story.save())
        self.assertEqual((info["lost"], info["stacks_lost"]), (0, 7))

    def test_a_dash_is_standard_input(self):
        trace = story_of([10] * 5).save()
        done = ktest.run("sh", "-c", '"$0" info - <"$1"', ktest.BUILD / "bin/katra", trace)
        self.assertEqual(done.stdout, ktest.katra("info", trace).stdout)


ktest.main()

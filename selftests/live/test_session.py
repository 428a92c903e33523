#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A flight recording as a whole: its page, its snapshots read as one, and the latest recording."""

import json
import os
import platform
import re
import shutil
import signal
import unittest

import ktest
import live
from live import frames_in, katra, until
from watching import is_stall, play_on, report, stall


def page_data(page):
    text = page.read_text()
    return json.JSONDecoder().raw_decode(text, text.index('{"causes":'))[0]


def frames_on(page):
    return [run["number"] + i for run in page_data(page)["runs"]
            for i in range(len(run["durations"]))]


def stalls(result):
    return [hitch for hitch in result["hitches"] if is_stall(hitch)]


class Case(live.Case):
    def setUp(self):
        super().setUp()
        self.home = ktest.scratch()
        self.page = self.folder / "fly.html"
        opener = self.home / "xdg-open"
        opener.write_text('#!/bin/sh\necho "opened $*"\n')
        opener.chmod(0o755)
        self.env = {"XDG_STATE_HOME": str(self.home), "PATH": f"{self.home}:{os.environ['PATH']}"}

    def start(self, *flags, **options):
        return super().start(*flags, env=os.environ | self.env, **options)

    def report(self, *args, **options):
        return katra("report", *args, **{"env": self.env, "cwd": self.home} | options)

    def short_session(self, *flags):
        game = self.start("--flight", 5, *flags)
        play_on(game)
        game.order("snapshot")
        self.assertEqual(game.end(), 0)
        return game


class Whole(Case):
    def test_the_page_has_every_frame_and_the_snapshots_count_each_once(self):
        game = self.start("--flight", 2)
        stall(game)
        first, second = self.snapshot(game), self.snapshot(game)
        stall(game)
        unsaved = game.order()
        until(lambda: game.order().time_ns > unsaved.time_ns + 3.1e9)
        stall(game)
        third = self.snapshot(game)
        last = game.order().frame
        self.assertEqual(game.end(), 0)

        numbers = frames_on(self.page)
        self.assertEqual(numbers, list(range(1, len(numbers) + 1)))
        self.assertGreaterEqual(len(numbers), last)
        details = json.dumps(page_data(self.page)["details"])
        self.assertIn("castle.pak", details)
        ranking = page_data(self.page)["report"]["ranking"]
        self.assertGreaterEqual(next(r["hitches"] for r in ranking if r["cause"] == "file_io"), 3)
        self.assertIn(f"wrote {self.page} for the whole session", game.errors())

        parts = [set(frames_in(trace)) for trace in (first, second, third)]
        held = set.union(*parts)
        self.assertNotIn(unsaved.frame, held)
        joined = report(third, first, second, first)
        # A frame needs the present before it, and a file may end between a counter and its present.
        expected = len([frame for frame in held if frame - 1 in held])
        self.assertAlmostEqual(joined["frames"], expected, delta=2)
        alone = {hitch["frame"] for trace in (first, second, third)
                 for hitch in stalls(report(trace))}
        self.assertEqual([hitch["frame"] for hitch in stalls(joined)], sorted(alone))
        self.assertLess(max(hitch["duration_ns"] for hitch in joined["hitches"]),
                        report(third)["start_ns"] - report(second)["end_ns"] + 1e9)
        self.assertEqual(report(self.folder), joined)
        self.assertEqual(json.loads(self.report("--json").stdout), joined)
        self.assertEqual(self.report("--open").stdout, f"opened {self.page}\n")

    def test_overlapping_cuts_give_the_whole_traces_frames(self):
        game = self.start()
        stall(game)
        game.end()
        whole = report(self.output)
        length = (whole["end_ns"] - whole["start_ns"]) / 1e9
        cuts = self.home / "a.ktr", self.home / "b.ktr"
        katra("cut", "--to", f"{length * 0.9:.3f}", "-o", cuts[0], self.output)
        katra("cut", "--from", f"{length * 0.1:.3f}", "-o", cuts[1], self.output)
        joined = report(*cuts)
        self.assertEqual((joined["frames"], joined["swapchains"][0]["total_ns"]),
                         (whole["frames"], whole["swapchains"][0]["total_ns"]))
        self.assertEqual(len(stalls(joined)), 1)
        done = self.report("--html", cuts[1], *cuts, check=False)
        self.assertIn("it is the input", done.stderr)


class Several(Case):
    def test_an_earlier_session_is_kept_and_is_not_mixed_in(self):
        self.short_session()
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        self.short_session()
        self.assertEqual({path: path.read_bytes() for path in before}, before)
        self.assertEqual(self.report("--open").stdout, f"opened {self.folder}/fly.2.html\n")
        old, new = self.folder / "fly-001.ktr", self.folder / "fly-002.ktr"
        done = self.report("--json", self.folder)
        self.assertEqual(json.loads(done.stdout), report(new))
        self.assertIn("not the 1 trace of earlier ones", done.stderr)
        done = self.report(old, new, check=False)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("of different recordings", done.stderr)

    def test_the_latest_recording_may_be_one_file_or_none(self):
        done = self.report(check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn("no recording yet", done.stderr)
        self.assertIn("no trace in that folder", self.report(self.folder, check=False).stderr)
        game = self.start()
        last = play_on(game)
        game.end()
        self.assertFalse(self.page.exists())
        self.assertEqual(json.loads(self.report("--json").stdout), report(self.output))
        opened = re.fullmatch(r"opened (.*)\n", self.report("--open").stdout)[1]
        self.assertIn(last, frames_on(self.home / opened))
        (self.home / "xdg-open").write_text("#!/bin/sh\nexit 3\n")
        done = self.report("--open", "--html", "mine.html", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"open /\S+/mine.html in a browser")
        self.output.unlink()
        self.assertIn("has been moved", self.report(check=False).stderr)

    def test_old_snapshots_are_joined_too(self):
        old = ktest.ROOT / "selftests/trace/version-1.ktr"
        self.assertEqual(report(old, old)["events"], report(old)["events"])


class Bounds(Case):
    def test_the_page_counts_towards_the_size(self):
        game = self.short_session("--max-size", "64K")
        self.assertFalse(self.page.exists())
        self.assertIn("outgrow its share of --max-size", game.errors())

    def test_hitches_leave_room_on_a_disk_for_a_request(self):
        """The disk has 64 MiB, of which 1 is free."""
        small = ["bwrap", "--dev-bind", "/", "/", "--size", 64 << 20, "--tmpfs", self.folder]
        if not shutil.which("bwrap") or ktest.run(*small, "true", check=False).returncode:
            self.skipTest("bubblewrap cannot make a namespace here")
        fill = ["sh", "-c", 'fallocate -l 63M "$0/full" && exec "$@"', self.folder]
        game = self.job("record", "--source=none", "--flight", 2, "--on-hitch", 300, "-o",
                        self.output, "--", live.puppet(), under=[*small, *fill])
        stall(game)
        until(lambda: "of a hitch: it would leave less than 1.3 MiB free" in game.errors())
        self.assertNotIn("wrote", game.errors())
        game.order("snapshot")
        self.assertEqual(game.end(), 0)
        self.assertIn("wrote 1 snapshot", game.errors())

    def test_no_page_on_request_nor_any_file_from_a_killed_recorder(self):
        self.short_session("--no-page")
        game = self.start("--flight", 5)
        until(lambda: (game.session() or {}).get("age_ns", 0) > 1e9)
        game.process.send_signal(signal.SIGKILL)
        game.wait()
        self.assertEqual(os.listdir(self.folder), ["fly-001.ktr"])


@ktest.needs_guest
class Busy(unittest.TestCase):
    """In a guest whose clock counts instructions, so that only the game makes a frame late."""

    def play(self, *flags):
        folder = ktest.scratch()
        game = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64")
        ktest.record([game / "flight-busy"], "--flight", 1, *flags, output=folder / "fly.ktr")
        self.assertEqual(frames_on(folder / "fly.html"), list(range(1, 501)))
        return page_data(folder / "fly.html")

    def test_calm_seconds_are_skimmed_and_the_answers_stay(self):
        whole, skimmed = self.play("--live", ktest.scratch() / "line"), self.play()
        self.assertNotIn("skimmed_ns", whole["report"])
        self.assertGreater(skimmed["report"]["skimmed_ns"], 3e9)
        for page in whole, skimmed:
            report = page["report"]
            self.assertEqual([(rank["cause"], rank["hitches"]) for rank in report["ranking"]],
                             [("sleep", 1)])
            self.assertEqual(report["lost_events"], 0)
            self.assertAlmostEqual(report["swapchains"][0]["cause_ns"]["sleep"], 9.8e9, delta=4e8)
        self.assertEqual(*([rank["unsure"] for rank in page["report"]["ranking"]]
                           for page in (whole, skimmed)))


ktest.main()

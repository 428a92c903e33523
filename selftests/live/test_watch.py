#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra watch: its answers, its three forms, and that the recording never depends on it."""

import fcntl
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios

import ktest
import live
from live import katra, until
from watching import is_stall, play_on, report, stall

ZOO = ktest.BUILD / "selftests/zoo/zoo"
SCENES = ("work:200:a none:0", "sleep:200 none:0 mutex=m", "timer:200 work:200:d",
          "touch:200 none:0", "work:200:b none:0 condvar=c pipe=p", "poll:200 none:0")
RING_BYTES = 4 << 20


class Case(live.Case):
    def watch(self, recording, *flags, **options):
        watcher = self.job("watch", *flags, recording.id, **options)
        until(lambda: "watching session" in watcher.errors())
        return watcher

    def rest(self, watcher):
        return [json.loads(line) for line in iter(watcher.line, "")]

    def await_stall(self, watcher):
        return next(filter(is_stall, map(json.loads, iter(watcher.line, ""))))


class Zoo(Case):
    zoo = ZOO

    def watch_zoo(self, *flags, before=()):
        """The zoo starts once it is being watched."""
        game = self.job("record", "-o", self.output, *flags, "--", *before, "sh", "-c",
                        'read -r go && exec "$@" >/dev/null', "sh", self.zoo, "marks", "sleep", 3,
                        16, "game", *SCENES)
        watcher = self.watch(game, "--json")
        game.send("go")
        seen = self.rest(watcher)
        self.assertEqual((game.wait(), watcher.wait()), (0, 0), game.errors() + watcher.errors())
        return seen

    def assert_stalls_named(self, hitches):
        """Not each of them: on a busy machine, one may have waited longer for a CPU."""
        named = {frame["function"] for hitch in hitches for frame in hitch["stack"]}
        self.assertTrue(named & {"do_work", "do_sleep", "do_timer", "do_poll"}, named)


class Answers(Zoo):
    def test_they_equal_the_reports_on_the_zoo(self):
        seen, final = self.watch_zoo(), report(self.output)
        self.assertEqual(seen, final["hitches"])
        self.assertGreaterEqual(len([h for h in seen if h["duration_ns"] > 150e6]), len(SCENES))
        if final["source"] in ("module", "perf"):
            self.assert_stalls_named(seen)


class Sandbox(Zoo):
    def test_its_code_is_named(self):
        """Here the game's path exists only in its own mount namespace."""
        inside = self.folder / "inside"
        inside.mkdir()
        bwrap = ["bwrap", "--dev-bind", "/", "/", "--bind", ktest.BUILD, inside]
        if not shutil.which("bwrap") or ktest.run(*bwrap, "true", check=False).returncode:
            self.skipTest("bubblewrap cannot make a namespace here")
        self.zoo = inside / ZOO.relative_to(ktest.BUILD)
        seen = self.watch_zoo(before=bwrap)
        if report(self.output)["source"] not in ("module", "perf"):
            self.skipTest("there are no stacks here")
        self.assert_stalls_named(seen)


class Forms(Case):
    def test_a_flight_recording_is_explained_while_it_runs_and_from_before_the_watcher(self):
        game = self.start("--flight", 1)
        stall(game)
        watcher = self.watch(game, "--json")
        first = self.await_stall(watcher)
        stall(game)
        self.assertGreater(self.await_stall(watcher)["frame"], first["frame"])
        self.assertEqual((first["cause"], self.files()), ("file_io", []))
        self.assertEqual((game.end(), watcher.wait()), (0, 0))

    def test_a_pipe_gets_lines_and_then_the_reports_ranking(self):
        game = self.start()
        watcher = self.watch(game)
        stall(game)
        game.end()
        text = "".join(iter(watcher.line, ""))
        self.assertRegex(text, r"(?m)^ +0:\d\d  [\d.]+ ms \(normal .*\n {8}.*castle\.pak")
        final = report(self.output)
        self.assertRegex(text, rf"\n{final['hitch_count']:,} hitch(es)? in {final['frames']:,} fr")
        self.assertNotIn("\033", text)

    def test_a_terminal_has_the_ranking_above_and_no_control_from_the_trace(self):
        hostile = self.folder / "a\033]0;x\a"
        hostile.symlink_to(live.puppet())
        game = self.start(command=[hostile])
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 200, 80, 0, 0))
        with subprocess.Popen([ktest.KATRA, "watch", str(game.id)], stdout=theirs, stderr=theirs,
                              env=os.environ | {"TERM": "xterm"}) as watcher:
            os.close(theirs)
            self.addCleanup(watcher.kill)
            stall(game)
            text = b""
            while not re.search(rb"(?s)hitch.* lost.*file I/O.*\(normal .*castle\.pak", text):
                text += os.read(ours, 1 << 16)
            watcher.kill()
        self.assertIn(rb"a\x1b]0;x\x07", text)
        self.assertNotIn(b"\033]", text)

    def test_it_can_wait_for_a_recording(self):
        name = self.folder / f"late{os.getpid()}"
        name.symlink_to(live.puppet())
        watcher = self.job("watch", "--json", "--wait", name.name)
        done = katra("watch", name.name, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"no session '{name.name}'", done.stderr)
        stall(self.start(command=[name]))
        self.assertEqual(self.await_stall(watcher)["cause"], "file_io")


class Independence(Case):
    def test_a_stopped_or_killed_watcher_costs_nothing_and_counts_what_it_missed(self):
        game = self.start("--lane-size", "16M")
        slow, killed = self.watch(game, "--json"), self.watch(game)
        stall(game)
        self.await_stall(slow)
        killed.process.kill()
        with slow.suspended():
            game.order("noise 4000")
            until(lambda: self.output.stat().st_size > RING_BYTES * 1.25)
            game.order("noise 0")
            stall(game)
            play_on(game)
            self.assertEqual(game.end(), 0)
        seen = self.rest(slow)
        self.assertEqual(slow.wait(), 0)
        self.assertRegex(slow.errors(), r"fell behind and missed [1-9][\d,]+ events")
        final = report(self.output)
        self.assertEqual((final["complete"], final["lost_events"]), (True, 0))
        self.assertEqual(list(filter(is_stall, seen))[-1]["frame"],
                         list(filter(is_stall, final["hitches"]))[-1]["frame"])
        real = {(hitch["frame"], hitch["duration_ns"]) for hitch in final["hitches"]}
        self.assertLessEqual({(h["frame"], h["duration_ns"]) for h in seen if is_stall(h)}, real)

    def test_it_ends_with_a_recorder_that_is_killed(self):
        game = self.start()
        watcher = self.watch(game, "--json")
        game.process.send_signal(signal.SIGKILL)
        self.rest(watcher)
        self.assertEqual(watcher.wait(), 1)
        self.assertIn("died before it finished", watcher.errors())


@ktest.needs_guest
class Owner(Case):
    def test_only_the_owner_can_watch(self):
        ktest.set_device_mode(self, 0o666)
        game = self.start("--flight", 5, **live.as_user(1000))
        for who, complaint in ((live.as_user(1001), "no session"), ({}, "only its owner")):
            done = katra("watch", "--json", game.id, check=False, **who)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(complaint, done.stderr)
        watcher = self.watch(game, "--json", **live.as_user(1000))
        stall(game)
        self.assertIn("duration_ns", next(map(json.loads, iter(watcher.line, ""))))


ktest.main()

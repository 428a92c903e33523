#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra record as a user meets it: its command, its file, its signals and its messages."""

import json
import os
import pty
import re
import signal
import subprocess
import unittest

import ktest

EMITTER = ktest.BUILD / "selftests" / os.environ.get("KATRA_ARCH", "x86_64") / "emitter"
RECORD = [ktest.BUILD / "bin/katra-record", *["--require-kernel"] * ktest.GUEST]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = ktest.scratch()
        self.trace = self.folder / "t.ktr"

    def record(self, *args, **options):
        return ktest.run(*RECORD, "-o", self.trace, *args, check=False, **options)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


class Command(Case):
    def test_status_and_streams_are_the_commands(self):
        done = self.record("--", "sh", "-c", "cat; echo err >&2; exit 7", input="in")
        self.assertEqual((done.returncode, done.stdout), (7, "in"))
        self.assertIn("err\n", done.stderr)
        self.assertRegex(done.stderr, r"wrote \S+t.ktr .* 0 frames, [\d,]+ events, 0 lost")
        self.assertRegex(done.stderr, r"Next:\n +katra \w+ +\S+t.ktr")
        self.assertEqual(self.record("sh", "-c", "kill -SEGV $$").returncode, 128 + signal.SIGSEGV)

    def test_the_command_inherits_no_descriptor_and_no_signal_setting(self):
        probe = ["sh", "-c", "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd"]
        lines = self.record(*probe).stdout.split("\n")
        self.assertEqual([line for line in lines if line != "900"],
                         ktest.run(*probe).stdout.split("\n"))

    def test_a_missing_command_leaves_the_folder_as_it_was(self):
        self.record("true")
        before = self.trace.read_bytes()
        for command, remedy in [("no-such-game", "command not found; install it"),
                                (self.trace, "executable"), ("./nothing", "check its path")]:
            done = self.record(command)
            self.assertEqual(done.returncode, 1)
            self.assertIn(remedy, done.stderr)
            self.assertEqual((self.files(), self.trace.read_bytes()), (["t.ktr"], before))

    def test_wrong_usage(self):
        for args, complaint in [([], "no command"), (["--events", "+shed", "true"], "'shed'"),
                                (["--lane-size", "5000", "true"], "power of two"),
                                (["--frobnicate", "true"], "--frobnicate")]:
            done = self.record(*args)
            self.assertEqual(done.returncode, 2)
            self.assertIn(complaint, done.stderr)
        self.assertEqual(self.files(), [])

    def test_groups(self):
        for events, expected in [("file,sync", "app,file,sync"), ("-all,+alloc", "alloc")]:
            self.record("--events", events, "true")
            self.assertEqual(ktest.info(self.trace)["properties"]["groups"], expected)
        self.record("--events", "-app", EMITTER, "marks")
        self.assertNotIn("katra_epoch", ktest.info(self.trace)["kinds"])

    def test_text_stays_text_in_a_terminal(self):
        self.record(EMITTER, "names", "\033[31m")
        for command in ("dump", "info"):
            output = ktest.katra(command, self.trace).stdout
            self.assertIn("\\x1b[", output)
            self.assertNotIn("\033", output)


class File(Case):
    def test_an_earlier_trace_is_kept(self):
        for count in (1, 2, 3):
            done = self.record(EMITTER, "marks", count)
        self.assertIn("t.2.ktr", done.stderr)
        self.assertEqual([ktest.info(self.folder / name)["kinds"]["katra_epoch"]
                          for name in self.files()], [1, 2, 3])
        self.record("--force", EMITTER, "marks", 4)
        self.assertEqual(len(self.files()), 3)
        self.assertEqual(ktest.info(self.trace)["kinds"]["katra_epoch"], 4)

    def test_another_file_is_left_alone(self):
        self.trace.write_text("my notes")
        done = self.record("--force", "touch", self.folder / "ran")
        self.assertEqual((done.returncode, self.files()), (1, ["t.ktr"]))
        self.assertIn("not a trace", done.stderr)
        self.assertEqual(self.trace.read_text(), "my notes")

    def test_an_unwritable_file_stops_it_before_the_command(self):
        done = self.record("-o", self.folder / "no/t.ktr", "touch", self.folder / "ran")
        self.assertEqual((done.returncode, self.files()), (1, []))
        self.assertIn("choose another file with -o", done.stderr)

    def test_the_default_name(self):
        ktest.run(*RECORD, "true", cwd=self.folder)
        self.assertRegex(" ".join(self.files()), r"^true-\d{8}-\d{6}\.ktr$")

    def test_when_the_disk_is_full_the_command_goes_on(self):
        done = self.record("-o", "/dev/full", "sh", "-c",
                           f"{EMITTER} marks; sleep 1; {EMITTER} marks; echo finished")
        self.assertEqual((done.returncode, done.stdout), (1, "finished\n"))
        self.assertIn("No space left", done.stderr)


class Terminal(Case):
    def test_the_live_line_and_ctrl_c(self):
        child, terminal = pty.fork()
        if not child:
            os.environ["TERM"] = "xterm"
            os.execv(RECORD[0], list(map(str, [*RECORD, "-o", self.trace, EMITTER, "naps", 10**6])))
        shown = b""
        while not re.search(rb"frames +[1-9][\d,]* events", shown):
            shown += os.read(terminal, 4096)
        os.write(terminal, b"\x03")
        while b"Next:" not in shown:
            shown += os.read(terminal, 4096)
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 130)
        self.assertRegex(shown, rb"recording 0:\d\d +0 frames +[\d,]+ events +0 lost +[\d.]+ K?i?B")
        info = ktest.info(self.trace)
        self.assertTrue(info["complete"])
        self.assertIn(f"{info['events']:,} events".encode(), shown.split(b"wrote")[1])

    def start(self, script):
        recorder = subprocess.Popen([*RECORD, "-o", self.trace, "sh", "-c", script], text=True,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                    stderr=subprocess.DEVNULL)
        self.addCleanup(recorder.communicate)
        self.assertEqual(recorder.stdout.readline(), "ready\n")
        return recorder

    def test_a_signal_to_the_recorder_reaches_the_command(self):
        recorder = self.start("trap 'exit 9' TERM; echo ready; while :; do sleep .05; done")
        recorder.terminate()
        self.assertEqual(recorder.wait(), 9)
        self.assertTrue(ktest.info(self.trace)["complete"])

    def test_a_killed_recorder_leaves_the_game_running_and_a_file_that_opens(self):
        recorder = self.start(f"{EMITTER} marks 5; echo ready; read _; {EMITTER} marks; echo alive")
        ktest.await_info(self.trace, lambda info: "katra_epoch" in info["kinds"])
        recorder.kill()
        recorder.wait()
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        self.assertEqual(recorder.stdout.readline(), "alive\n")
        info = ktest.info(self.trace)
        self.assertEqual((info["complete"], info["kinds"]["katra_epoch"]), (False, 5))


class WithoutTheModule(Case):
    def test_it_warns_once_and_records_the_programs_events(self):
        done = self.record(EMITTER, "marks", 3)
        self.assertEqual(done.stderr.count("modprobe katra"), 1)
        info = ktest.info(self.trace)
        self.assertEqual((info["kernel"], info["kinds"]["katra_epoch"]), (False, 3))

    def test_another_recording_does_not_take_its_file_for_abandoned(self):
        """The unwinder opens and closes what the game has mapped, which ends a process's locks."""
        zoo = ktest.BUILD / "selftests/zoo/zoo"
        done = self.record("sh", "-c", f"{zoo} marks sleep 1 5 game 'sleep:100 none:0' >/dev/null;"
                           f"env -u LD_PRELOAD katra record -q -o {self.folder}/other.ktr true;"
                           'test -e "$KATRA_SHARED" && echo kept')
        self.assertEqual(done.stdout, "kept\n")

    def test_require_kernel(self):
        done = self.record("--require-kernel", "touch", self.folder / "ran")
        self.assertEqual((done.returncode, self.files()), (1, []))
        self.assertIn("modprobe katra", done.stderr)

    def test_bench_gives_its_figures_and_loses_nothing(self):
        result = json.loads(ktest.katra("bench", "--json", "--count", 200000).stdout)
        self.assertEqual((result["written"], result["lost"]), (200000, 0))
        for name in ("clock_ns", "emit_ns", "disabled_ns", "drain_ns"):
            self.assertGreater(result[name], 0)


ktest.main()

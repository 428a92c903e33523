#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Commands that start the game and exit."""

import json
import os
import re
import signal
import subprocess
import sys
import unittest

import ktest
from starting import KERNEL, STEPS, Case

sys.path.append(str(ktest.ROOT / "selftests/wine"))
from programs import Game, needs_wine  # noqa: E402

DAEMON = "sleep 1000 >/dev/null 2>&1 & echo $!"
# In a recorded script. Natively other tests' sessions run too, and the id is the recorder's pid.
SESSION = "" if ktest.GUEST else "$PPID"


class Launchers(Case):
    def launch(self, script, *flags):
        """The script prints the pid of each daemon that it leaves."""
        done = self.record(*flags, "sh", "-c", f"{script}; exit 7", check=False)
        self.daemons = [int(pid) for pid in done.stdout.split()]
        for pid in self.daemons:
            os.kill(pid, signal.SIGKILL)
        self.assertEqual(done.returncode, 7, done.stderr)
        return done.stderr

    def test_it_goes_on_through_a_long_hitch_and_ends_with_the_game(self):
        said = self.launch(f"{DAEMON}; up=$({STEPS} frames 5 say up outlive $$ frames 5 nap 1500 "
                           "frames 10 &)")
        self.assertEqual(self.frames(), 20)
        self.assertIn("sh has exited, but steps presents frames", said)

    def test_a_game_in_its_own_session_and_pid_namespace(self):
        self.launch(f"(setsid unshare --pid --fork {STEPS} frames 5 say up nap 1500 frames 5 &) "
                    "| read up")
        self.assertEqual(self.frames(), 10)

    def test_a_daemon_is_named_and_left_running(self):
        said = self.launch(f"{STEPS} frames 5; {DAEMON}", "-q")
        self.assertEqual(re.findall(r"(\w+) \(pid (\d+)\)", said), [("sleep", str(*self.daemons))])
        self.assertIn("--follow", said)

    def test_status_names_a_program_after_a_brief_one_has_presented(self):
        self.launch(f"{STEPS} nap 20 frames 1; sleep 0.6; {ktest.KATRA} status --json >status")
        session, = [session for session in
                    json.loads((self.folder / "status").read_text())["sessions"]
                    if session.get("output") == str(self.trace)]
        self.assertIn(session["program"]["name"], ("sh", "steps"))

    def test_nothing_is_said_when_nothing_is_left(self):
        self.assertEqual(self.launch(f"{STEPS} frames 5 & wait", "-q"), "")

    def test_follow_waits_for_a_slow_starter(self):
        said = self.launch(f"{STEPS} outlive $$ nap 1500 frames 5 & true", "--follow")
        self.assertEqual(self.frames(), 5)
        self.assertNotIn("--follow", said)

    def test_one_that_has_loaded_graphics_is_given_longer(self):
        self.launch(f"up=$({STEPS} load libvulkan.so.1 say up outlive $$ nap 1500 frames 5 &)")
        self.assertEqual(self.frames(), 5)

    def test_follow_does_not_wait_for_a_child_that_katra_inherits(self):
        self.katra = ["bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash", ktest.KATRA]
        self.launch(f"{STEPS} outlive $$ frames 5 & true", "--follow")
        self.assertEqual(self.frames(), 5)

    def test_a_signal_ends_the_following_and_the_status_stays(self):
        with subprocess.Popen([ktest.KATRA, "record", "-q", KERNEL, "--follow", "-o", self.trace,
                               "sh", "-c", f"({STEPS} outlive $$; {DAEMON}) & exit 7"],
                              stdout=subprocess.PIPE) as recorder:
            self.addCleanup(os.kill, int(recorder.stdout.readline()), signal.SIGKILL)
            recorder.terminate()
        self.assertEqual(recorder.returncode, 7)
        self.assertTrue(ktest.info(self.trace)["complete"])


class Flight(Case):
    """The launcher has gone by the time that anything happens."""

    def fly(self, steps, *flags, then="true"):
        """Returns what each snapshot was taken for, and how many presents it has."""
        done = ktest.katra("record", KERNEL, "--flight", 60, *flags, "-o", self.trace, "sh", "-c",
                           f"({STEPS} frames 5 say up outlive $$ {steps} &) | read up; {then}",
                           cwd=self.folder, timeout=300)
        for pid in done.stdout.split():
            os.kill(int(pid), signal.SIGKILL)
        infos = [ktest.info(path) for path in sorted(self.folder.glob("t-*.ktr"))]
        return [(info["properties"]["trigger"], info["kinds"]["present"]) for info in infos]

    def test_a_hitch(self):
        (trigger, presents), = self.fly("nap 1500 frames 5", "--on-hitch", 1400)
        self.assertRegex(trigger, "^a frame of")
        self.assertEqual(presents, 10)

    def test_a_crash(self):
        self.assertEqual(self.fly(f"frames 5 raise {signal.SIGSEGV}"), [("a crash", 10)])

    def test_a_crash_beside_a_daemon(self):
        self.assertEqual(self.fly(f"frames 5 raise {signal.SIGABRT}", then=DAEMON),
                         [("a crash", 10)])

    def test_a_kill_is_no_crash(self):
        self.assertEqual(self.fly(f"raise {signal.SIGKILL}"), [])

    def test_a_request(self):
        request = f"({STEPS} outlive $$; {ktest.KATRA} snapshot {SESSION} >&2) &"
        self.assertEqual(self.fly("", "--follow", then=request), [("a request", 5)])


@needs_wine
class Wine(unittest.TestCase):
    def start(self, *flags):
        game, trace = Game("game.exe"), ktest.scratch() / "t.ktr"
        game.launcher = ("wine", "start", "/b")
        with ktest.xvfb(glx=True) as display:
            game.env |= display
            done = game.run(20, under=(ktest.KATRA, "record", KERNEL, *flags, "-o", trace))
        self.assertEqual(ktest.info(trace)["kinds"]["vk_present"], 20)
        return done.stderr

    def test_with_follow(self):
        self.start("--follow")

    def test_without(self):
        """Wine's own services outlive the game, and are not worth a word."""
        self.assertNotIn("--follow", self.start())


if __name__ == "__main__":
    ktest.main()

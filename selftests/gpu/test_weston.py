#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Real programs under a real compositor, which is stopped for some refreshes. Runs in the rig."""

import json
import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

import ktest

MS = 10**6
DISPLAYED, DROPPED = range(2)
PRESENTED = re.compile(r"wp_presentation_feedback.\d+\.presented\(0, (\d+), (\d+),")


class Weston:
    """What the tests of each backend share."""

    backend = ()
    stop_s, patience_s, stops = 0.3, 60, 3

    def setUp(self):
        socket = f"wayland-{os.getpid()}"
        self.folder = ktest.scratch()
        log = self.folder / "weston.log"
        self.weston = subprocess.Popen(
            ["weston", *self.backend, "--renderer=pixman", "--shell=kiosk", "--idle-time=0",
             f"--socket={socket}", f"--log={log}"], env=os.environ | {"LIBSEAT_BACKEND": "noop"})
        self.addCleanup(self.weston.wait)
        self.addCleanup(self.weston.terminate)
        ktest.until(Path(os.environ["XDG_RUNTIME_DIR"], socket).exists, log.read_text,
                    self.patience_s)
        self.env = os.environ | {"WAYLAND_DISPLAY": socket, "WAYLAND_DEBUG": "client"}

    def answers(self):
        """libwayland's own account of the compositor's answers, on the compositor's clock."""
        return [int(s) * 10**9 + int(ns) for s, ns in PRESENTED.findall(self.log.read_text())]

    def await_frames(self, count):
        wanted = len(self.answers()) + count
        ktest.until(lambda: len(self.answers()) >= wanted, lambda: self.log.read_text()[-3000:],
                    self.patience_s, self.patience_s / 500)

    def play(self, *command):
        """Returns when Weston was stopped."""
        self.trace, self.log = self.folder / "game.ktr", self.folder / "game.log"
        stopped = []
        with open(self.log, "w") as log, subprocess.Popen(
                [ktest.KATRA, "record", "-o", self.trace, "--", *command], env=self.env,
                stdout=subprocess.DEVNULL, stderr=log, start_new_session=True) as recorder:
            try:
                self.await_frames(30)
                for _ in range(self.stops):
                    start = time.monotonic_ns()
                    self.weston.send_signal(signal.SIGSTOP)
                    time.sleep(self.stop_s)
                    self.weston.send_signal(signal.SIGCONT)
                    stopped.append((start, time.monotonic_ns()))
                    self.await_frames(20)
            finally:
                self.weston.send_signal(signal.SIGCONT)
                os.killpg(recorder.pid, signal.SIGTERM)
        return stopped

    def check(self, *command):
        stopped = self.play(*command)
        shown = [event["payload"] for event in ktest.events_of(self.trace, "frame_shown")]
        times = [news["shown_ns"] for news in shown if news["outcome"] == DISPLAYED]
        answers = self.answers()
        self.assertIn(len(answers) - len(times), range(3))
        offsets = sorted(ours - theirs for ours, theirs in zip(times, answers))
        self.assertLess(offsets[-len(offsets) // 4] - offsets[len(offsets) // 4], MS)
        self.assertEqual({news["name"] for news in shown}, {"weston"})

        report = json.loads(ktest.katra("report", "--json", self.trace).stdout)
        self.assertEqual(report["swapchains"][-1]["timed_by"], "display")
        self.assertGreater(report["swapchains"][-1]["max_ns"], self.stop_s * 0.9e9)
        causes = []
        for start, end in stopped:
            during = [hitch for hitch in report["hitches"] if hitch["lost_ns"] > (end - start) / 2
                      and start - (end - start) < hitch["start_ns"] < end]
            self.assertLessEqual(len(during), 1, during)
            causes += [(hitch["cause"], hitch["culprit"]) for hitch in during]
        # A stop that comes between a refresh and its answer leaves no frame waiting.
        self.assertIn(("compositor", "weston"), causes, report["hitches"])
        self.assertLessEqual({cause for cause, _ in causes}, {"compositor", "pacing"})
        return times


class Headless(Weston, unittest.TestCase):
    backend = ("--backend=headless", "--no-config", "--width=160", "--height=120")

    def test_vulkan(self):
        self.check("vkcube", "--wsi", "wayland", "--width", "160", "--height", "120")

    def test_egl(self):
        self.check("weston-simple-egl")


@ktest.needs_guest
class Vkms(Weston, unittest.TestCase):
    stop_s, patience_s = 3, 400

    def setUp(self):
        ktest.run("modprobe", "vkms")
        self.addCleanup(ktest.run, "rmmod", "vkms")
        config = ktest.scratch() / "weston.ini"
        config.write_text("[core]\nrequire-input=false\n[output]\nname=Virtual-1\nmode=640x480\n")
        self.backend = ("--backend=drm", f"--config={config}")
        super().setUp()

    def test_frames_are_shown_at_the_kernels_vblanks(self):
        times = self.check("weston-simple-egl")
        vblanks = [event["ts_ns"] - (event["payload"]["c"] + 2**63) % 2**64 + 2**63
                   for event in ktest.events_of(self.trace, "vblank")]
        errors = sorted(min(abs(shown - vblank) for vblank in vblanks) for shown in times)
        self.assertLess(errors[len(errors) // 2], MS)


ktest.main()

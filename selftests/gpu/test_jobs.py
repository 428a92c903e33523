#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The kernel's own GPU scheduler, driven by kmod/tests/gpu.c, whose ring's times are the truth."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

import ktest

MS, MIB, NOBODY, OTHER = 10**6, 2**20, 65534, 2**32 - 1
PLAYER = ktest.BUILD / "selftests/gpu/player"
DEVICE = "/dev/dri/renderD200"


def load_driver():
    ktest.run("modprobe", "gpu-sched")
    ktest.run("insmod", Path(os.environ["KATRA_MODULE"]).with_name("katra_gpu.ko"))


def unload_driver():
    ktest.run("rmmod", "katra_gpu", "gpu_sched")


def this_program():
    return f"{Path('/proc/self/comm').read_text().strip()} ({os.getpid()})"


class Game:
    """Records the player. This process is its rival."""

    def __init__(self, frames, *events, flags=("--require-kernel",), user=0):
        folder = ktest.scratch()
        folder.chmod(0o777)
        self.trace = folder / "game.ktr"
        self.draws = {}
        argv = [ktest.KATRA, "record", "-o", self.trace, *flags, "--", PLAYER, frames, *events]
        with open(DEVICE, "wb", buffering=0) as gpu, \
                subprocess.Popen(list(map(str, argv)), stdin=subprocess.PIPE, text=True, bufsize=1,
                                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, user=user,
                                 group=user, extra_groups=[]) as recorder:
            for line in recorder.stdout:
                if line == "rival\n":
                    gpu.write(b"draw 400000")
                    print(end="x", file=recorder.stdin, flush=True)
                else:
                    frame, start, end = map(int, line.split())
                    self.draws[frame] = start, end
        assert recorder.returncode == 0 and len(self.draws) == frames
        self.report = json.loads(ktest.katra("report", "--json", self.trace).stdout)
        self.hitches = {hitch["frame"]: hitch for hitch in self.report["hitches"]}

    def events(self, kind):
        return ktest.events_of(self.trace, kind)


@ktest.needs_guest
class WithDriver(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        load_driver()
        cls.addClassCleanup(unload_driver)


class Causes(WithDriver):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.game = Game(100, "30:own", "55:rival", "80:move")

    def test_each_job_has_the_rings_own_time(self):
        jobs = [event for event in self.game.events("gpu_job")
                if event["pid"] != os.getpid() and event["payload"]["ring_name"] == "gfx_0.0.0"]
        self.assertEqual(len(jobs), len(self.game.draws))
        errors = []
        for job, (start, end) in zip(jobs, self.game.draws.values()):
            self.assertLessEqual(job["ts_ns"] - job["payload"]["on_ring_ns"], start + MS)
            self.assertGreaterEqual(job["payload"]["latency_ns"], job["payload"]["on_ring_ns"])
            errors.append(abs(job["ts_ns"] - end))
        self.assertLess(sorted(errors)[len(errors) // 2], MS)
        self.assertEqual(self.game.report["lost_events"], 0)

    def test_the_games_own_work(self):
        hitch = self.game.hitches[30]
        self.assertEqual(hitch["cause"], "gpu_wait", hitch)
        self.assertRegex(hitch["detail"], r"on the game's own work, on gfx_0\.0\.0")

    def test_another_program_is_named(self):
        hitch = self.game.hitches[55]
        self.assertEqual((hitch["cause"], hitch["culprit"]), ("gpu_rival", this_program()), hitch)

    def test_memory_being_moved(self):
        hitch = self.game.hitches[80]
        self.assertEqual(hitch["cause"], "gpu_memory", hitch)
        self.assertIn("moving 3 buffers, 2 of them out of video memory", hitch["detail"])
        self.assertEqual([(move["payload"]["a"], move["payload"]["b"])
                          for move in self.game.events("gpu_move")], [(1, 0), (1, 0), (0, 1)])

    def test_no_other_frame_is_blamed_on_them(self):
        self.assertEqual([frame for frame, hitch in self.game.hitches.items()
                          if hitch["cause"] in ("gpu_rival", "gpu_memory")], [55, 80])


class Samples(WithDriver):
    def test_without_the_module_fdinfo_names_the_rival(self):
        game = Game(400, "170:rival", "260:own", "350:rival", flags=["--no-kernel"])
        clients = game.events("gpu_client")
        mine = [event["payload"] for event in clients if event["payload"]["pid"] == os.getpid()]
        self.assertEqual({sample["video_kib"] for sample in mine}, {65536})
        self.assertGreater(sum(sample["busy_ns"] for sample in mine), 0)
        self.assertEqual(game.events("gpu_job"), [])
        blamed = {frame: hitch["culprit"] for frame, hitch in game.hitches.items()
                  if hitch["cause"] == "gpu_rival"}
        self.assertTrue(blamed, game.hitches)
        self.assertLessEqual(blamed.items(), {170: this_program(), 350: this_program()}.items())


@ktest.needs_guest
class Module(unittest.TestCase):
    def with_driver(self):
        load_driver()
        self.addCleanup(unload_driver)

    def test_a_driver_may_come_and_go(self):
        module = Path(os.environ["KATRA_MODULE"]).with_name("katra_gpu.ko")
        once = f"modprobe gpu-sched && insmod {module} && {PLAYER} 5 2:move"
        trace = ktest.record(["sh", "-ec", f"{once}; rmmod katra_gpu gpu_sched; {once}"],
                             "--events", "gpu")
        unload_driver()
        info = ktest.info(trace)
        self.assertEqual((info["kinds"]["gpu_job"], info["kinds"]["gpu_move"], info["lost"]),
                         (12, 6, 0))

    def test_a_driver_may_go_while_sessions_start_and_stop(self):
        loop = f"while {ktest.KATRA} record -q -o /dev/null --events gpu -- sleep 0.1; do :; done"
        with subprocess.Popen(["sh", "-c", loop], start_new_session=True) as sessions:
            try:
                for _ in range(5):
                    load_driver()
                    ktest.run(PLAYER, 3, "1:move")
                    unload_driver()
                self.assertIsNone(sessions.poll())
            finally:
                os.killpg(sessions.pid, signal.SIGKILL)

    def test_a_machine_without_a_driver_lacks_nothing(self):
        done = ktest.katra("record", "-o", trace := ktest.scratch() / "t.ktr", "--", "true")
        self.assertNotIn("gpu", done.stderr.lower().replace(str(ktest.ROOT), ""))
        self.assertFalse({"gpu_job", "gpu_move", "vblank"} & set(ktest.info(trace)["kinds"]))

    def test_another_users_jobs_are_anonymous(self):
        self.with_driver()
        ktest.set_device_mode(self, 0o666)
        game = Game(60, "30:rival", user=NOBODY)
        self.assertEqual((game.hitches[30]["cause"], game.hitches[30]["culprit"]),
                         ("gpu_rival", "another user's program"))
        self.assertEqual(sum(job["tid"] == OTHER for job in game.events("gpu_job")), 1)
        self.assertNotIn(os.getpid(), [event["pid"] for event in ktest.dump(game.trace)])

    def test_others_jobs_are_not_shown_to_a_program_that_has_none(self):
        self.with_driver()
        with subprocess.Popen([PLAYER, "100000"], stdout=subprocess.DEVNULL) as other:
            try:
                self.assertNotIn("gpu_job", ktest.info(ktest.record(["sleep", "1"]))["kinds"])
                self.assertIsNone(other.poll())
            finally:
                other.kill()

    def test_a_pause_or_the_group_turns_them_off(self):
        self.with_driver()
        self.assertEqual(len(Game(12, "3:pause", "5:move", "8:resume").events("gpu_job")), 7)
        self.assertEqual(Game(3, flags=["--events", "-gpu"]).events("gpu_job"), [])


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra status, snapshot and stop, the bounds of a run, and each pair of them at once."""

import json
import signal
import time
from pathlib import Path

import ktest
import live
from live import katra, until


class Commands(live.Case):
    def test_status_tells_what_the_game_does(self):
        job = self.start("--flight", 5)
        start = job.order()
        session = until(lambda: (each := job.session())["frames"] > 100 and each)
        end = job.order()
        self.assertEqual(session["program"], {"pid": start.pid, "name": "puppet"})
        self.assertEqual(session["targets"], [session["program"]])
        self.assertEqual([session[key] for key in ("state", "kernel", "lost", "output")],
                         ["recording", self.kernel, 0, str(self.output)])
        self.assertLessEqual(session["frames"], end.frame + 1)
        self.assertTrue(0 < session["frames_per_s"] <= 210, session)
        self.assertGreater(session["events_per_s"], 1.9 * session["frames_per_s"])
        self.assertGreater(session["bytes_per_s"], 16 * session["events_per_s"])
        self.assertIn(f"session {job.id}: puppet ({start.pid}), recording", katra("status").stdout)

    def test_watch_follows_a_pause_and_a_stop(self):
        job = self.start()
        watch = self.job("status", "--watch", "--json")

        def state():
            return [each["state"] for each in json.loads(watch.line())["sessions"]
                    if each["recorder_pid"] == job.pid]

        job.order("pause")
        until(lambda: state() == ["paused"])
        katra("stop", job.id)
        until(lambda: not state())
        self.assert_whole(self.output)

    def test_status_counts_losses_as_the_file_does(self):
        job = self.start("--lane-size", "4K", "--events", "app")
        job.order("noise 1000")
        job.order("noise 0")
        until(lambda: job.session()["lost"] > 800)
        job.order("pause")
        time.sleep(1)
        lost = job.session()["lost"]
        job.end()
        self.assertEqual(ktest.info(self.output)["lost"], lost)

    def test_stop_leaves_the_game_running_and_its_status_intact(self):
        job = self.start()
        before = job.order().frame
        refused = katra("snapshot", job.id, check=False)
        self.assertEqual(refused.returncode, 1)
        self.assertIn("not a flight recording", refused.stderr)
        self.assertEqual(katra("stop", job.id).stdout, f"{self.output}\n")
        self.assertIn(before, self.assert_whole(self.output))
        self.assertIsNone(job.session())
        self.assertIn("no session", katra("stop", job.id, check=False).stderr)
        self.assertGreater(job.order().frame, before)
        self.assertEqual(job.end("exit 9"), 9)

    def test_duration_ends_the_recording_and_not_the_game(self):
        job = self.start("--duration", 1.5)
        until(lambda: "no longer recorded" in job.errors())
        self.assertLess(self.assert_whole(self.output)[-1], job.order().frame)
        self.assertRegex(job.errors(), r"fly.ktr \(.*\): (1\.[5-9]|[2-9]\.\d) s")
        self.assertEqual(job.end("exit 3"), 3)

    def test_max_size_is_kept_to(self):
        job = self.start("--max-size", "600K")
        job.order("noise 1000")
        until(lambda: "no longer recorded" in job.errors())
        self.assertTrue(300 << 10 < self.output.stat().st_size <= 600 << 10)
        info = ktest.info(self.output)
        self.assertTrue(info["complete"])
        self.assertIn(f"{info['events']:,} events", job.errors())
        self.assertEqual(job.end(), 0)


class Pairs(live.Case):
    """A suspended recorder finds both things waiting when it goes on."""

    def test_two_sessions_with_one_name_for_their_snapshots(self):
        other = self.folder / "other-game"
        other.symlink_to(live.puppet())
        jobs = self.start("--flight", 5), self.start("--flight", 5, "--no-kernel", command=[other])
        self.assertRegex(katra("stop", check=False).stderr, r"you have \d+ sessions")
        with jobs[0].suspended(), jobs[1].suspended():
            asks = [self.request("snapshot", job) for job in jobs]
        paths = [Path(ask.line().strip()) for ask in asks]
        self.assertEqual(sorted(path.name for path in paths), ["fly-001.ktr", "fly-002.ktr"])
        for job, path in zip(jobs, paths):
            self.assertEqual({event["pid"] for event in ktest.dump(path)
                              if event["kind"] == "present"}, {job.order().pid})
        until(lambda: jobs[1].session()["targets"])
        katra("stop", "other-game")
        self.assertEqual([bool(job.session()) for job in jobs], [True, False])

    def test_two_snapshots(self):
        job = self.start("--flight", 5)
        with job.suspended():
            asks = [self.request("snapshot", job) for _ in range(2)]
        self.assertEqual([ask.line() for ask in asks], [f"{self.folder}/fly-001.ktr\n"] * 2)

    def test_a_snapshot_and_each_way_of_ending(self):
        def die(job, order):
            pid = job.order().pid
            job.send(order)
            until(lambda: live.proc_status(pid, "State") == "Z")

        endings = {"stop": lambda job: self.request("stop", job),
                   "signal": lambda job: job.process.terminate(),
                   "exit": lambda job: die(job, "exit 0"),
                   "crash": lambda job: die(job, f"raise {signal.SIGSEGV}")}
        for name, end in endings.items():
            with self.subTest(name):
                job = self.start("--flight", 9, "-o", self.folder / f"{name}.ktr")
                with job.suspended():
                    last = job.order().frame
                    ask = self.request("snapshot", job)
                    end(job)
                self.assertEqual(ask.wait(), 0, ask.errors())
                self.assertIn(last, self.assert_whole(Path(ask.line().strip())))

    def test_two_stops_and_the_end_of_the_game(self):
        job = self.start()
        with job.suspended():
            stops = [self.request("stop", job) for _ in range(2)]
            self.assertTrue(job.session())
            job.send("exit 5")
        self.assertEqual([stop.line() for stop in stops], [f"{self.output}\n"] * 2)
        self.assertEqual(job.wait(), 5)
        self.assert_whole(self.output)

    def test_a_stop_and_a_signal(self):
        job = self.start()
        with job.suspended():
            stop = self.request("stop", job)
            job.process.terminate()
        self.assertEqual((stop.wait(), job.wait()), (0, 128 + signal.SIGTERM))
        self.assert_whole(self.output)

    def test_a_hitch_and_a_stop(self):
        job = self.start("--flight", 9, "--on-hitch", 300)
        with job.suspended():
            hitch = job.order("read 400")
            job.order()
            stop = self.request("stop", job)
        self.assertEqual(stop.wait(), 0)
        self.assertIn(hitch.frame + 1, self.assert_whole(self.folder / self.files()[-1]))

    def test_a_snapshot_and_a_pause(self):
        job = self.start("--flight", 9)
        paused = job.order("pause")
        self.assertEqual(self.assert_whole(self.snapshot(job))[-1], paused.frame)

    def test_requests_and_the_death_of_the_recorder(self):
        job = self.start("--flight", 5)
        with job.suspended():
            asks = [self.request(verb, job) for verb in ("snapshot", "stop")]
            job.process.kill()
        self.assertEqual([ask.wait() for ask in asks], [1, 1])
        self.assertIn("ended first", asks[0].errors())
        self.assertIn("died", asks[1].errors())
        self.assertIsNone(job.session())
        job.order()


if __name__ == "__main__":
    ktest.main()

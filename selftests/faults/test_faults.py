#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Things go wrong around a recording. The game goes on, and the file says what it lacks."""

import itertools
import os
import signal
import time
from pathlib import Path

import ktest
from rig import (FULL, KERNEL_LANE, MODULE, OFFLINE, TICK, UNTRACKED, USER_LANE, Case, lost_in,
                 of_kind, ticks_in)

CPU1 = Path("/sys/devices/system/cpu/cpu1/online")
WORKERS_CPUS = Path("/sys/devices/virtual/workqueue/cpumask")
CLOCKS = Path("/sys/devices/system/clocksource/clocksource0")


class Signals(Case):
    def kill_recorder(self, after_s):
        """Returns the seconds at the end that the file lacks."""
        game = self.record()
        time.sleep(after_s)
        game.do("burst", 1)
        killed = game.now
        game.process.kill()
        game.process.wait()
        game.do("burst", 40_000)
        self.assertEqual(game.end(), -signal.SIGKILL)

        self.assertIn("incomplete", ktest.katra("report", self.trace).stderr)
        events = ktest.dump(self.trace)
        ticks = ticks_in(events)
        self.assertEqual(ticks, list(range(len(ticks))))
        return (killed - of_kind(events, TICK)[-1]["payload"]["b"]) / 1e9 if ticks else after_s

    def test_a_killed_recorder_costs_the_last_second(self):
        # A busy machine can hold up any one recorder for longer than that.
        for after_s in (1.4, 1.9, 2.4, 2.9):
            missing = self.kill_recorder(after_s)
            print(f"# the file lacks the last {missing:.2f} s")
            if missing < 1:
                return
        self.fail("each file lacked more than a second")

    def test_a_stopped_recorder_counts_what_the_game_could_not_write(self):
        game = self.record("--lane-size", "64K")
        game.process.send_signal(signal.SIGSTOP)
        os.waitpid(game.process.pid, os.WUNTRACED)
        game.do("burst", 20_000)
        game.process.send_signal(signal.SIGCONT)
        ktest.await_info(self.trace, lambda info: info["lost"])
        game.do("burst", 10)
        self.assertEqual(game.end(), 0)

        events = ktest.dump(self.trace)
        ticks, lost = ticks_in(events), lost_in(events, FULL, USER_LANE)
        self.assertGreater(lost, 15_000)
        self.assertEqual(len(ticks) + lost, game.ticks)
        self.assertEqual(ticks, sorted(set(ticks)))
        self.assertEqual(ticks[-10:], list(range(game.ticks - 10, game.ticks)))
        self.assertIn("found a lane full", ktest.katra("info", self.trace).stdout)

    def test_a_game_killed_while_it_writes_leaves_a_whole_file(self):
        game = self.record("--lane-size", "64K")
        print("burst 1000000000000", file=game.input, flush=True)
        time.sleep(0.05)
        os.kill(game.pid, signal.SIGKILL)
        self.assertEqual(game.process.wait(), 128 + signal.SIGKILL)

        events = ktest.dump(self.trace)
        ticks = ticks_in(events)
        self.assertTrue(ktest.info(self.trace)["complete"])
        self.assertEqual(ticks, sorted(set(ticks)))
        self.assertEqual(ticks[:game.ticks], list(range(game.ticks)))
        self.assertGreaterEqual(len(ticks) + lost_in(events, FULL, USER_LANE), ticks[-1] + 1)
        self.assertEqual({event["payload"]["reason"] for event in of_kind(events, "lost")} - {FULL},
                         set())
        if ktest.GUEST:
            self.assertEqual([event["tid"] for event in of_kind(events, "task_exit")], [game.pid])


@ktest.needs_guest
class Disk(Case):
    def setUp(self):
        super().setUp()
        ktest.run("mount", "-t", "tmpfs", "-o", "size=64k", "small", self.trace.parent)
        self.addCleanup(ktest.run, "umount", self.trace.parent)

    def play_until_full(self, game):
        def complained():
            game.do("burst", 2000)
            return "No space left on device" in game.messages.read_text()

        ktest.until(complained, game.messages.read_text)
        game.do("burst", 40_000)
        self.assertEqual(game.end(), 1)

    def test_the_disk_fills_up(self):
        game = self.record()
        ktest.await_info(self.trace, lambda info: TICK in info["kinds"])
        self.play_until_full(game)
        self.assertEqual(os.statvfs(self.trace).f_bfree, 0)
        self.assertIn("incomplete", ktest.katra("report", self.trace).stderr)
        ticks = ticks_in(ktest.dump(self.trace))
        self.assertTrue(ticks)
        self.assertEqual(ticks, list(range(len(ticks))))

    def test_the_disk_is_full_from_the_start(self):
        self.trace.with_name("filler").write_bytes(bytes(64 << 10))
        game = self.record()
        self.play_until_full(game)
        self.assertIn("nothing was saved", game.messages.read_text())


@ktest.needs_guest
class Hotplug(Case):
    def fault_on(self, game, cpu, mib):
        self.assertEqual(game.do("pin", cpu), 0)
        self.assertEqual(game.do("fault", mib), 0)

    def faults(self, events):
        """A fault that goes on for a millisecond after its read makes two events in a row."""
        places = [(event["cpu"], event["payload"]["offset"] >> 20)
                  for event in of_kind(events, "page_fault")
                  if event["payload"].get("path") == "/dev/vda"]
        runs = [(place, len(list(run))) for place, run in itertools.groupby(places)]
        self.assertEqual([place for place, count in runs if count > 2], [])
        return [place for place, _ in runs]

    def bring_up(self):
        """The module gives the CPU its fault counters from a work item, a moment later."""
        CPU1.write_text("1")
        time.sleep(0.5)

    def test_the_games_cpu_goes_and_comes_back(self):
        self.set(CPU1, 1)
        game = self.record()
        self.fault_on(game, 1, 0)
        for turn in range(3):
            print("burst 3000", file=game.input, flush=True)
            CPU1.write_text("0")
            game.answer()
            self.fault_on(game, 0, 1 + turn)
            self.bring_up()
            self.assertEqual(game.do("pin", 1), 0)
        self.fault_on(game, 1, 4)
        events = self.assert_whole(game)
        self.assertEqual(self.faults(events), [(1, 0), (0, 1), (0, 2), (0, 3), (1, 4)])
        self.assertEqual(of_kind(events, "lost"), [])

    def test_a_cpu_that_was_offline_at_the_start_has_its_events_counted(self):
        self.set(CPU1, 0)
        game = self.record()
        self.bring_up()
        self.fault_on(game, 1, 1)
        game.do("burst", 1000)
        self.fault_on(game, 0, 2)
        self.assertEqual(game.end(), 0)

        events = ktest.dump(self.trace)
        lost = lost_in(events, OFFLINE, USER_LANE)
        self.assertGreaterEqual(lost, 1000)
        self.assertEqual(len(ticks_in(events)) + lost, game.ticks)
        self.assertGreater(lost_in(events, OFFLINE, KERNEL_LANE), 0)
        self.assertEqual({event["cpu"] for event in of_kind(events, "lost")}, {1})
        self.assertEqual(self.faults(events), [(0, 2)])
        self.assertIn("offline", ktest.katra("info", self.trace).stdout)
        self.assertNotIn("--lane-size", game.messages.read_text())

    def test_a_cpu_without_a_lane_leaves_paths_and_pauses_to_another(self):
        self.set(CPU1, 0)
        game = self.record()
        self.bring_up()
        self.set(WORKERS_CPUS, 2)
        self.fault_on(game, 0, 1)
        self.assertEqual(game.do("pin", 1), 0)
        game.do("pause", 10)
        self.assertEqual(game.end(), 0)

        events = ktest.dump(self.trace)
        self.assertEqual(self.faults(events), [(0, 1)])
        self.assertEqual([len(of_kind(events, kind)) for kind in ("pause", "resume")], [1, 1])


@ktest.needs_guest
class Storm(Case):
    def test_more_children_than_the_table_holds(self):
        self.set(MODULE / "parameters/max_targets", 16)
        game = self.record()
        self.assertEqual(game.do("storm", 100), 100)
        # An entry is free again a grace period after its task was reaped.
        time.sleep(1)
        calm = game.do("burst", 1) or game.now
        self.assertEqual(game.do("storm", 3), 3)
        events = self.assert_whole(game)

        forks = [event["ts_ns"] > calm for event in of_kind(events, "task_fork")]
        self.assertEqual((forks.count(False), forks.count(True)), (15, 3))
        self.assertEqual(lost_in(events, UNTRACKED, KERNEL_LANE), 100 - 15)
        self.assertIn("could not be followed", ktest.katra("info", self.trace).stdout)
        self.assertNotIn("--lane-size", game.messages.read_text())


@ktest.needs_guest
class Clocks(Case):
    def check_times(self, game, ahead_s=0):
        """Each tick lies between the game's readings of its clock, ahead_s before the trace's."""
        time.sleep(0.15)
        game.do("burst", 2)
        events = self.assert_whole(game)
        self.assertEqual(of_kind(events, "lost") + of_kind(events, "clock_epoch"), [])
        ticks = of_kind(events, TICK)
        for tick, following in zip(ticks, ticks[1:]):
            seen = tick["ts_ns"] + ahead_s * 10**9
            self.assertGreater(seen, tick["payload"]["b"] - 500_000)
            self.assertLess(seen, following["payload"]["b"] + 500_000)
        self.assertLess(of_kind(events, "task_exec")[0]["ts_ns"], ticks[0]["ts_ns"])
        self.assertGreaterEqual(of_kind(events, "task_exit")[0]["ts_ns"], ticks[-1]["ts_ns"])
        self.assertLess(abs(ktest.info(self.trace)["realtime_ns"] - time.time_ns()), 600 * 10**9)

    def test_time_namespaces(self):
        def shifted(seconds):
            return ["unshare", "--time", "--fork", "--monotonic", seconds] if seconds else []

        for flags in ([], ["--clock", "monotonic"]):
            for recorder_s, game_s in ((5000, 0), (5000, 2000)):
                with self.subTest(flags=flags, recorder_s=recorder_s, game_s=game_s):
                    game = self.record(*flags, outside=shifted(recorder_s), inside=shifted(game_s))
                    self.check_times(game, game_s - recorder_s if game_s else 0)

    def test_the_clock_follows_the_clocksource(self):
        source = (CLOCKS / "current_clocksource").read_text().strip()
        self.check_times(self.record())
        self.assertEqual(ktest.info(self.trace)["properties"]["clock"],
                         "counter" if source in ("tsc", "arch_sys_counter") else "monotonic")

    def test_the_clocksource_changes_during_a_recording(self):
        game = self.record()
        time.sleep(0.1)
        self.set(CLOCKS / "current_clocksource",
                 (CLOCKS / "available_clocksource").read_text().split()[-1])
        time.sleep(0.1)
        events = self.assert_whole(game)
        self.assertLess(abs(of_kind(events, TICK)[-1]["ts_ns"] - game.now), 10**9)


ktest.main()

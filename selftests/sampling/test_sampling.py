#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Stacks in whole recordings. nm says which function an offset lies in."""

import ctypes
import functools
import json
import os
import platform
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import ktest

PROGRAMS = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64")
GAME = PROGRAMS / "sampling-game"
GAME32 = ktest.BUILD / "selftests/i386/sampling-game"
PLUGINS = sorted(PROGRAMS.glob("sampling-*.so"))
PTRACE_SEIZE, PTRACE_INTERRUPT, PTRACE_DETACH, WALL = 0x4206, 0x4207, 17, 0x40000000


@functools.cache
def symbols(program):
    rows = [line.split() for line in ktest.run("nm", "-S", program).stdout.splitlines()]
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4]


def calls(event, program=GAME):
    """The functions of one file in an event's stack, innermost first."""
    return [name for frame in event["stack"] if frame["module"] == program.name
            and not frame.get("inlined")
            for start, size, name in symbols(program) if 0 <= frame["offset"] - start < size]


def events_of(trace, *kinds):
    """Python is slow in a guest, so only these lines are parsed."""
    lines = ktest.katra("dump", "--json", trace).stdout.splitlines()
    return [json.loads(line) for line in lines if any(f'"kind": "{k}"' in line for k in kinds)]


def weight_ms(events):
    return sum(event["payload"]["value"] for event in events) / 1e6


def record(*argv):
    """The trace, and the words of each line that the program printed."""
    trace = ktest.scratch() / "test.ktr"
    said = ktest.katra("record", "-o", trace, "--require-kernel", "--", *argv).stdout
    return trace, [line.split() for line in said.splitlines()]


@ktest.needs_guest
class Sampling(unittest.TestCase):
    def check_weight(self, samples, spent):
        cpu_ms, wall_ms = map(float, spent)
        self.assertGreater(weight_ms(samples), 0.6 * cpu_ms)
        self.assertLess(weight_ms(samples), 1.4 * wall_ms)

    def test_samples_and_waits_show_what_each_frame_did(self):
        trace, (simulating, stalling) = record(GAME, "frames")
        self.assertNotIn("stacks_lost", ktest.info(trace)["kinds"])
        events = events_of(trace, "stack_sample", "wait_stack", "present")
        samples = [event for event in events if event["kind"] == "stack_sample"]

        def within(function, chosen):
            return [e for e in chosen if calls(e)[-4:] == [function, "frames", "main", "_start"]]

        self.check_weight(within("stall", samples), stalling)
        self.check_weight(within("simulate", samples), simulating)
        self.assertTrue(all(event["stack_whole"] for event in within("stall", samples)))
        waits = [event for event in events if event["kind"] == "wait_stack"]
        self.assertGreaterEqual(len(within("limit", waits)), 50)

        # Each lies between the presents that the program made around it.
        frame = 1
        for event in events:
            frame += event["kind"] == "present"
            if event["kind"] != "present" and "stall" in calls(event):
                self.assertEqual(frame % 12, 0)

    def check_thread(self, game):
        trace, (working,) = record(game, "thread")
        events = events_of(trace, "stack_sample", "wait_stack")
        mine = [event for event in events if "work" in calls(event, game)]
        self.check_weight([event for event in mine if event["kind"] == "stack_sample"], working)
        self.assertTrue(all(e["stack_whole"] and e["tid"] != e["pid"] for e in mine))
        waits = [calls(event, game) for event in events if event["kind"] == "wait_stack"]
        self.assertIn(["limit", "work"], waits)
        self.assertIn(["thread", "main", "_start"], waits)

    def test_a_second_thread(self):
        self.check_thread(GAME)

    @unittest.skipUnless(GAME32.exists(), "needs a 32-bit compiler")
    def test_a_32_bit_program(self):
        self.check_thread(GAME32)

    def test_a_deleted_library_in_a_sandbox_and_the_one_that_takes_its_place(self):
        folder = ktest.scratch()
        # Outside the sandbox, the same paths lead to another file.
        for plugin in PLUGINS:
            shutil.copy(GAME, folder / plugin.name)
        script = f'mount -t tmpfs none {folder} && cp "$@" {folder} && {GAME} plugins {folder}/*'
        trace, runs = record("unshare", "-m", "sh", "-c", script, "sh", *PLUGINS)
        self.assertEqual(runs[0][0], runs[1][0], "the second did not take the first one's place")

        events = events_of(trace, "stack_sample", "wait_stack")
        for plugin, other, (_, start, end) in zip(PLUGINS, PLUGINS[::-1], runs, strict=True):
            during = [event for event in events if int(start) < event["ts_ns"] < int(end)]
            inside = [event for event in during if calls(event, plugin) == ["plugin_run"]]
            self.assertGreater(weight_ms(inside), 30)
            self.assertTrue(all(calls(e)[-3:] == ["plugins", "main", "_start"] for e in inside))
            self.assertFalse([event for event in during if calls(event, other)])

    def test_a_long_fault(self):
        with ktest.slow_disk(20) as folder:
            (folder / "level.pak").write_bytes(bytes(4096))
            ktest.evict(folder / "level.pak")
            trace = ktest.record([GAME, "touch", folder / "level.pak"])
        events = events_of(trace, "page_fault", "wait_stack")
        fault = next(e for e in events if e["payload"].get("path") == str(folder / "level.pak"))
        stack = events[events.index(fault) + 1]
        self.assertEqual(calls(stack), ["touch", "main", "_start"])
        self.assertEqual(stack["payload"]["value"], fault["payload"]["duration_ns"])

    def test_turned_off(self):
        kinds = ktest.info(ktest.record([GAME, "thread"], "--events", "-stack"))["kinds"]
        self.assertFalse({"stack_sample", "wait_stack"} & set(kinds))

    def check_stacks_without_switches(self, *flags):
        trace = ktest.record([GAME, "thread"], *flags)
        self.assertNotIn("context_switch", ktest.info(trace)["kinds"])
        self.assertTrue([e for e in events_of(trace, "stack_sample") if "work" in calls(e)])
        self.assertIn(["limit", "work"], [calls(e) for e in events_of(trace, "wait_stack")])

    def test_without_the_schedulers_events(self):
        self.check_stacks_without_switches("--events", "-sched")

    def test_on_a_kernel_that_lacks_one_of_the_schedulers_tracepoints(self):
        skipped = Path("/sys/module/katra/parameters/skip_tracepoints")
        self.addCleanup(skipped.write_text, "\n")
        skipped.write_text("sched_waking")
        self.check_stacks_without_switches()

    def start(self, *argv, **options):
        process = subprocess.Popen([str(word) for word in argv], text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def test_a_running_game_and_an_unwinder_that_is_stuck(self):
        game = self.start(GAME, "busy", stdout=subprocess.PIPE,
                          env=os.environ | {"KATRA_IDLE": "1"})
        game.stdout.readline()
        trace = ktest.scratch() / "test.ktr"
        recorder = self.start(ktest.KATRA, "record", "-o", trace, "-p", game.pid,
                              stderr=subprocess.PIPE)
        ktest.await_info(trace, lambda info: "stack_sample" in info["kinds"])

        tid = next(int(task.name) for task in Path(f"/proc/{recorder.pid}/task").iterdir()
                   if (task / "comm").read_text() == "katra-unwind\n")
        ptrace = ctypes.CDLL(None).ptrace
        self.assertEqual(ptrace(PTRACE_SEIZE, tid, 0, 0) | ptrace(PTRACE_INTERRUPT, tid, 0, 0), 0)
        os.waitpid(tid, WALL)
        ktest.await_info(trace, lambda info: "stacks_lost" in info["kinds"])
        ptrace(PTRACE_DETACH, tid, 0, 0)
        freed_ns = time.monotonic_ns()
        frames = ktest.info(trace)["kinds"]["present"]
        ktest.await_info(trace, lambda info: info["kinds"]["present"] > frames + 300)
        recorder.send_signal(signal.SIGINT)
        self.assertRegex(recorder.stderr.read(), r" 0 lost\n.* stacks were dropped")

        events = events_of(trace, "stack_sample", "present")
        numbers = [event["payload"]["frame"] for event in events if event["kind"] == "present"]
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertIn(["simulate", "busy", "main", "_start"],
                      [calls(e) for e in events if "stack" in e and e["ts_ns"] > freed_ns])


@ktest.needs_guest
class Pools(unittest.TestCase):
    """In a guest whose clock counts instructions, so that each wait lasts as long as it asks."""

    def waits(self, workers):
        """The lengths in ms of each worker's waits that have a stack, and how many have a site."""
        events = events_of(record(GAME, "pool", workers)[0], "wait_stack", "wait_site")
        lengths = {}
        for event in events:
            if event["kind"] == "wait_stack" and calls(event) == ["idle"]:
                lengths.setdefault(event["tid"], []).append(event["payload"]["value"] / 1e6)
        self.assertEqual(len(lengths), workers)
        return lengths.values(), sum(event["kind"] == "wait_site" and event["tid"] in lengths
                                     for event in events)

    def test_a_few_threads_have_every_wait_described(self):
        lengths, sites = self.waits(2)
        self.assertEqual(([len(each) for each in lengths], sites), ([100, 100], 200))

    def test_a_crowd_has_its_unusual_waits_described_and_a_part_of_the_rest(self):
        lengths, sites = self.waits(32)
        self.assertEqual(sum(map(len, lengths)), sites)
        self.assertLess(sites, 600)
        for each in lengths:
            self.assertGreaterEqual(len(each), 3)
            self.assertGreater(each[-1], 9)


if __name__ == "__main__":
    ktest.main()

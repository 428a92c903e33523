#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A recorder that sleeps for long misses nothing, and a small program does not notice the ring."""

import platform
import resource
import shutil
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ktest

X86 = platform.machine() == "x86_64"
PROGRAMS = ktest.BUILD / "selftests" / ("x86_64" if X86 else "arm64")
BURSTER = PROGRAMS / "burster"
NO_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
MCL_CURRENT, MCL_FUTURE = 1, 2


def idle_wakeups(*flags):
    """How often a second the threads of a recorder go to sleep, once its command does nothing."""
    def count():
        return sum(int(line.split()[1]) for path in Path(f"/proc/{pid}/task").glob("*/status")
                   for line in path.read_text().splitlines() if line.startswith("voluntary"))

    # The recorder opens the program now and then, which waits for the host if a guest shares it.
    shell = shutil.copy("/bin/sh", ktest.scratch())
    with subprocess.Popen([ktest.KATRA, "record", "-qo", ktest.scratch() / "idle.ktr", *flags, "--",
                           shell, "-c", "echo; read line"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as recorder:
        pid = recorder.pid
        recorder.stdout.readline()
        time.sleep(2)
        before, start = count(), time.monotonic()
        time.sleep(2)
        return (count() - before) / (time.monotonic() - start)


def together(function, cases):
    """They mostly sleep. An emulated guest is too slow for several at once."""
    with ThreadPoolExecutor(1 if ktest.GUEST else len(cases)) as pool:
        return list(pool.map(lambda case: function(*case), cases))


def output_of(command, *flags):
    with open(ktest.scratch() / "out", "w+") as out:
        trace = ktest.record(command, *flags, stdout=out)
        out.seek(0)
        return trace, [float(word) for word in out.read().split()]


class Sleep(unittest.TestCase):
    def test_an_idle_recorder_wakes_ten_times_a_second_at_most(self):
        sources = ["--require-kernel"] if ktest.GUEST else ["--source=perf", "--source=proc"]
        cases = [[source, *flight] for source in sources for flight in ([], ["--flight", "10"])]
        for flags, rate in zip(cases, together(idle_wakeups, cases)):
            self.assertTrue(0 < rate <= 10, (flags, rate))

    def test_nothing_is_lost_when_a_burst_begins(self):
        def burst(program, scene, env):
            # The mute writer brings its own libkatra, which the preload must not replace.
            return ktest.info(ktest.record(["env", "-u", "LD_PRELOAD", program, scene], "--events",
                                           "app", "--lane-size", "256K", env=env))

        cases = [(BURSTER, "bursts", {}), (BURSTER, "bursts", NO_RSEQ),
                 (PROGRAMS / "burster-mute", "old_bursts", {}),
                 *[(ktest.BUILD / "selftests/i386/burster", "bursts", {})] * X86]
        for case, info in zip(cases, together(burst, cases)):
            self.assertEqual((info["lost"], info["kinds"]["katra_epoch"]), (0, 28080), case)

    def test_a_sandboxed_program_makes_no_call_to_wake_it(self):
        info = ktest.info(ktest.record([BURSTER, "sandboxed_bursts"], "--events", "app,file",
                                       "--lane-size", "256K"))
        self.assertEqual((info["lost"], info["kinds"]["katra_epoch"]), (0, 28080))

    @unittest.skipIf(ktest.GUEST, "the module needs no observer")
    def test_the_first_frames_wake_the_observer(self):
        trace = ktest.record([BURSTER, "late_first_frames"], "--source=proc")
        events = ktest.dump(trace)
        start, end = [event["ts_ns"] for event in events if event["kind"] == "present"][-2:]
        self.assertTrue([event for event in events
                         if event["kind"] == "context_switch" and start < event["ts_ns"] < end])


@ktest.needs_guest
class Sandboxed(unittest.TestCase):
    """The program's filter kills it for an ioctl. One thread writes 5 events, and a new one 10."""

    def record(self, *before, env=None):
        trace = ktest.record([*before, BURSTER, "sandboxed_thread"], "--events", "app,file",
                             env=env)
        return ktest.info(trace)["lost"], [event for event in ktest.dump(trace)
                                           if event["kind"] == "katra_epoch"]

    def test_a_new_thread_has_its_own_id(self):
        lost, events = self.record()
        self.assertEqual((lost, [event["tid"] == event["pid"] for event in events]),
                         (0, [True] * 5 + [False] * 10))

    def test_in_a_pid_namespace_its_events_are_counted_as_lost(self):
        lost, events = self.record("unshare", "--pid", "--fork")
        self.assertEqual((lost, [event["tid"] == event["pid"] for event in events]),
                         (10, [True] * 5))

    def test_without_rseq_all_are(self):
        self.assertEqual(self.record(env=NO_RSEQ), (15, []))

    def test_it_outlives_the_recording(self):
        with subprocess.Popen([ktest.KATRA, "record", "-qo", ktest.scratch() / "t.ktr",
                               "--require-kernel", "--", BURSTER, "sandboxed_survivor"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as recorder:
            self.assertEqual(recorder.stdout.readline(), "ready\n")
            recorder.kill()
            recorder.wait()
            recorder.stdin.close()
            self.assertEqual(recorder.stdout.read(), "alive\n")


class Small(unittest.TestCase):
    def test_the_ring_is_mapped_in_full_only_by_a_busy_process(self):
        cold, warm = output_of([BURSTER, "pages"], "--events", "app", "--lane-size", "4M")[1]
        self.assertLess(cold, 1024)
        self.assertGreaterEqual(warm, 4096)

    @unittest.skipUnless(resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] >= 8 << 20,
                         "the limit on locked memory is too low for any program")
    def test_mlockall_does_what_it_would_without_the_ring(self):
        for flags, limit_kib, lane, result in ((MCL_CURRENT, 8192, "8M", 0),
                                               (MCL_CURRENT | MCL_FUTURE, 8192, "8M", 0),
                                               (MCL_CURRENT | MCL_FUTURE, 8192, "256K", 0),
                                               (MCL_CURRENT | MCL_FUTURE, 64, "8M", -1)):
            command = [*ktest.UNPRIVILEGED, BURSTER, "locking", flags, limit_kib]
            alone = [float(word) for word in ktest.run(*command).stdout.split()]
            trace, recorded = output_of(command, "--lane-size", lane)
            self.assertEqual(alone[0], result)
            self.assertEqual(recorded, alone, (flags, limit_kib, lane))
            info = ktest.info(trace)
            self.assertEqual((info["lost"], info["kinds"]["katra_epoch"]), (0, 2000))
        info = ktest.info(ktest.record([*ktest.UNPRIVILEGED, BURSTER, "locking_child"],
                                       "--events", "app,file", "--lane-size", "8M"))
        self.assertEqual((info["lost"], info["kinds"].get("katra_epoch")), (0, 2000))


ktest.main()

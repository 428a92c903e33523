#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Records without the module, in a guest: from perf events, or else from /proc."""

import json
import os
import platform
import signal
import subprocess
import sys
import time
import unittest
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import ktest

GAME = ktest.BUILD / "selftests" / platform.machine().replace("aarch64", "arm64") / "observe-game"
SOURCES = "perf", "proc"
PREV_TARGET, NEXT_TARGET, PREEMPTED, RUNNABLE, UNSEEN = 4, 8, 1, 0, 9
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")

# It takes the first CPU for itself, a moment after each order.
RIVAL = """
import ctypes, os, time
ctypes.CDLL(None).prctl(15, b"rival")
os.sched_setaffinity(0, {0})
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
print(flush=True)
while open("rival").read():
    time.sleep(0.05)
    end = time.monotonic() + 0.8
    while time.monotonic() < end:
        pass
"""


class Played:
    """A recording of the game, and what the game itself says of it."""

    def __init__(self, trace, told, warnings=""):
        self.trace, self.warnings = trace, warnings
        lines = [line.split() for line in told.splitlines() if line != "asleep"]
        self.times = {name: (int(start), int(end)) for name, start, end in lines}
        self.report = json.loads(ktest.katra("report", "--json", trace).stdout)

    def hitch(self, scene):
        middle = sum(self.times[scene]) // 2
        hitch, = (hitch for hitch in self.report["hitches"]
                  if 0 <= middle - hitch["start_ns"] < hitch["duration_ns"])
        print(f"# {self.report['source']}, {hitch['certainty']}: {hitch['detail']}")
        return hitch


@ktest.needs_guest
class Case(unittest.TestCase):
    def setUp(self):
        self.folder = ktest.scratch()
        self.folder.chmod(0o777)
        self.trace = self.folder / "trace.ktr"
        self.set("kernel/perf_event_paranoid", 2)

    def set(self, sysctl, value):
        path = Path("/proc/sys", sysctl)
        self.addCleanup(path.write_text, path.read_text())
        path.write_text(str(value))

    def play(self, source, *scenes, around=(), within=(), cwd=None):
        done = ktest.run(*around, *ktest.recorder(source), "-qfo", self.trace, "--", *within, GAME,
                         *scenes, cwd=cwd or self.folder)
        played = Played(self.trace, done.stdout, done.stderr)
        self.assertEqual(played.times["signals"], (0, 0))
        return played

    def expect(self, played, scene, cause, *words):
        hitch = played.hitch(scene)
        self.assertEqual(hitch["cause"], cause, hitch["detail"])
        for word in words:
            self.assertIn(word, hitch["detail"])
        return hitch

    @contextmanager
    def outsider(self, *argv, **options):
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **options) as process:
            try:
                yield process
            finally:
                process.kill()


def times_of(trace, start, end):
    """For each thread's name, the ns for which it was running, queued and blocked."""
    sums, states, names = defaultdict(Counter), {}, {}

    def enter(tid, state, time_ns):
        before, since = states.get(tid, (None, 0))
        time_ns = max(time_ns, since)
        sums[tid][before] += max(min(time_ns, end) - max(since, start), 0)
        states[tid] = state, time_ns

    for event in ktest.dump(trace):
        payload, at = event["payload"], event["ts_ns"] - event.get("cost_ns", 0)
        if event["kind"] == "task_name":
            names[event["tid"]] = payload["comm"]
        elif event["kind"] == "scheduler_wakeup":
            if states.get(payload["woken_tid"], [None])[0] == "blocked":
                enter(payload["woken_tid"], "queued", at)
        elif event["kind"] == "context_switch":
            if payload["flags"] & PREV_TARGET:
                ready = payload["state"] == RUNNABLE or payload["flags"] & PREEMPTED
                state = None if payload["state"] == UNSEEN else "queued" if ready else "blocked"
                enter(event["tid"], state, at)
            if payload["flags"] & NEXT_TARGET:
                enter(payload["next_tid"], "running", at)
    return {name: sums[tid] for tid, name in names.items()}


class Agreement(Case):
    """The module records the other recorder's game too, as its descendant.

    The two time a switch at different points of it, so this needs a clock that no host disturbs.
    """

    def check(self, source, tolerance):
        truth = self.folder / "module.ktr"
        played = self.play(source, "mix", around=(*ktest.recorder("module"), "-qo", truth, "--",
                                                  "env", "-u", "KATRA_TOKEN"))
        self.assertEqual(played.report["source"], source)
        # Polling begins once the frame is overdue, and finds each new thread at its next look.
        start, end = played.times["mix"]
        start, end = start + (end - start) // 8, end - (end - start) // 8
        theirs, ours = (times_of(trace, start, end) for trace in (truth, self.trace))
        for name in "left", "right", "dozer":
            for state in "running", "queued", "blocked":
                print(f"# {name} {state}: {theirs[name][state] / 1e6:.1f} ms by the module,",
                      f"{ours[name][state] / 1e6:.1f} by {source}")
                self.assertAlmostEqual(ours[name][state], theirs[name][state],
                                       delta=tolerance * (end - start), msg=f"{name} {state}")
        self.assertGreater(theirs["left"]["queued"], (end - start) / 4)
        self.assertGreater(theirs["dozer"]["blocked"], (end - start) / 4)

    def test_perf_events(self):
        self.check("perf", 0.005)

    def test_proc(self):
        self.check("proc", 0.03)


class Stalls(Case):
    def test_code_is_named_through_frame_pointers(self):
        played = self.play("perf", "work", "nap", "populate")
        self.expect(played, "work", "cpu_work", "compute")
        self.expect(played, "populate", "cpu_work", "populate", "in the kernel")
        hitch = self.expect(played, "nap", "sleep", "nap_in_large_frame")
        functions = [frame["function"] for frame in hitch["stack"]]
        self.assertEqual(functions[functions.index("nap_in_large_frame"):][:4],
                         ["nap_in_large_frame", "nap", "play", "main"])

    def test_being_in_a_call_is_not_being_held_up_by_it(self):
        os.mkfifo(self.folder / "rival")
        pack = Path("/dev/shm/observed.pak")
        pack.write_bytes(bytes(1 << 20))
        self.addCleanup(pack.unlink)
        with self.outsider(sys.executable, "-c", RIVAL, cwd=self.folder) as rival:
            rival.stdout.readline()
            for source in SOURCES:
                # The recorder needs a CPU too, and the rival takes the first.
                played = self.play(source, "outrun", "nap", "oversleep",
                                   around=("taskset", "-c", "1"))
                for scene in "outrun", "oversleep":
                    hitch = self.expect(played, scene, "preempted", f"rival ({rival.pid})")
                    self.assertIn("guessed_rival", hitch["doubts"])
                    self.assertNotRegex(hitch["advice"], "faster disk|Remove the sleep")

    def test_ctrl_z_stops_the_recorder_too(self):
        def states(*pids):
            return {Path(f"/proc/{pid}/stat").read_text().split(") ")[1][0] for pid in pids}

        for source in SOURCES:
            words = [*ktest.recorder(source), "-qfo", self.trace, "--", GAME, "suspend"]
            with self.outsider(*words, process_group=0) as job:
                self.assertEqual(job.stdout.readline(), "asleep\n")
                os.killpg(job.pid, signal.SIGTSTP)
                ktest.until(lambda: states(job.pid) == {"T"}, lambda: "the recorder did not stop")
                time.sleep(1)
                os.killpg(job.pid, signal.SIGCONT)
                told = job.stdout.read()
                self.assertEqual(job.wait(), 0)
            hitch = self.expect(Played(self.trace, told), "suspend", "stopped")
            self.assertNotIn("Remove the sleep", hitch["advice"])


class Settings(Case):
    def doctor(self):
        done = ktest.run(*NOBODY, ktest.KATRA, "doctor", "--json", check=False)
        check, = (check for check in json.loads(done.stdout)["checks"]
                  if check["name"] == "kernel data")
        return check

    def as_nobody(self, *flags):
        ktest.set_device_mode(self, 0o600)
        done = ktest.run(*NOBODY, ktest.KATRA, "record", *flags, "-fo", self.trace, "--", GAME,
                         "work", "nap", cwd=self.folder, env={"HOME": str(self.folder)})
        return Played(self.trace, done.stdout, done.stderr)

    def test_upstreams_default_gives_perf_events(self):
        self.set("kernel/yama/ptrace_scope", 1)
        played = self.as_nobody()
        self.assertIn("without the module, with kernel data from perf events", played.warnings)
        self.assertEqual((played.report["source"], ktest.info(self.trace)["kernel"]),
                         ("perf", False))
        self.assertIn("perf events", ktest.katra("report", self.trace).stdout)
        self.expect(played, "nap", "sleep", "nap_in_large_frame")
        self.assertIsNone(self.doctor()["fix"])

    def test_debians_default_gives_proc(self):
        self.set("kernel/perf_event_paranoid", 3)
        played = self.as_nobody()
        self.assertIn("kernel.perf_event_paranoid is 3", played.warnings)
        self.assertEqual(played.report["source"], "proc")
        hitch = self.expect(played, "work", "cpu_work")
        self.assertEqual((hitch["certainty"], hitch["function"]), ("probable", None))
        self.expect(played, "nap", "sleep", "nap_in_large_frame")
        self.assertEqual(self.doctor()["fix"], "sudo sysctl kernel.perf_event_paranoid=2")

    def test_a_strict_yama_costs_the_stacks_of_waits(self):
        self.set("kernel/yama/ptrace_scope", 2)
        played = self.as_nobody()
        self.expect(played, "work", "cpu_work", "compute")
        self.assertIsNone(self.expect(played, "nap", "sleep")["function"])
        self.assertEqual(self.doctor()["fix"], "sudo sysctl kernel.yama.ptrace_scope=1")

    def test_the_source_can_be_chosen_or_turned_off(self):
        for source, cause in ("proc", "cpu_work"), ("none", "unknown"):
            played = self.as_nobody("--source", source)
            self.assertEqual(played.report["source"], source)
            self.expect(played, "work", cause)
        self.assertNotIn("context_switch", ktest.info(self.trace)["kinds"])


class Places(Case):
    OWN_IDS = ("unshare", "--user", "--pid", "--fork", "--mount-proc")

    def test_a_descendant_in_its_own_pid_namespace(self):
        played = self.play("perf", "work", "nap", within=self.OWN_IDS)
        self.assertEqual(played.report["source"], "perf")
        self.expect(played, "work", "cpu_work", "observe-game (1)", "compute")
        self.expect(played, "nap", "sleep", "nap_in_large_frame")

    def test_a_game_that_is_no_descendant_is_polled(self):
        """As Flatpak's portal does, somebody else starts the game with the environment."""
        self.set("kernel/yama/ptrace_scope", 1)
        for sandbox in (), self.OWN_IDS:
            words = [*ktest.recorder("perf"), "-qfo", self.trace, "--", "sh", "-c",
                     'echo "$KATRA_SHARED"; cat']
            with self.outsider(*words, stdin=subprocess.PIPE) as job:
                env = {"KATRA_SHARED": job.stdout.readline().strip()}
                told = ktest.run(*ktest.UNPRIVILEGED, *sandbox, GAME, "nap", "work", env=env).stdout
                job.stdin.close()
                self.assertEqual(job.wait(), 0)
            played = Played(self.trace, told)
            self.assertEqual(played.report["source"], "proc")
            self.assertIn("polled", self.expect(played, "work", "cpu_work")["doubts"])

    def test_a_fault_has_its_file_and_whoever_else_used_the_disk(self):
        with ktest.slow_disk(100) as disk:
            for name in "cold.pak", "other":
                (disk / name).write_bytes(os.urandom(1 << 20) * (1 if name == "cold.pak" else 64))
            reader = f"while :; do dd if={disk}/other of=/dev/null iflag=direct bs=1M; done"
            with self.outsider(*ktest.UNPRIVILEGED, "sh", "-c", reader, process_group=0,
                               stderr=subprocess.DEVNULL) as other:
                try:
                    for source, words in ("perf", ["cold.pak"]), ("proc", []):
                        ktest.evict(disk / "cold.pak")
                        self.expect(self.play(source, "fault", cwd=disk), "fault", "page_fault",
                                    "called from fault", "meanwhile, dd (", *words)
                finally:
                    os.killpg(other.pid, signal.SIGKILL)
                    time.sleep(0.5)


class Limits(Case):
    def test_no_locked_memory(self):
        self.set("kernel/perf_event_mlock_kb", 0)
        for limit, note, source in (0, "from /proc", "proc"), (48 << 10, "no stacks of", "perf"):
            played = self.play("perf", "work", around=("prlimit", f"--memlock={limit}"))
            self.assertRegex(played.warnings, f"{note}.*: perf events need more locked memory")
            self.assertEqual(played.report["source"], source)
            self.expect(played, "work", "cpu_work")

    def test_few_descriptors(self):
        notes = ""
        for limit in 12, 14, 16:
            played = self.play("perf", "nap", around=("prlimit", f"--nofile={limit}"))
            self.expect(played, "nap", "sleep")
            notes += played.warnings
        self.assertIn("perf events need more open files", notes)

    def test_the_game_keeps_its_limit_of_descriptors(self):
        done = ktest.run("prlimit", "--nofile=100:1000", *ktest.recorder("perf"), "-qo", self.trace,
                         "--", "sh", "-c", "ulimit -n; ls /proc/self/fd")
        self.assertEqual(done.stdout.split(), ["100", "0", "1", "2", "3"])

    def test_thousands_of_threads(self):
        for source in SOURCES:
            played = self.play(source, "crowd", "work")
            self.assertEqual("threads are polled" in played.warnings, source == "proc")
            # An emulated CPU can spend the whole allowance for looks on that crowd.
            self.assertIn(played.hitch("work")["cause"],
                          ["cpu_work"] + ["unknown"] * (source == "proc"))

    def test_what_the_kernel_drops_is_counted(self):
        played = self.play("perf", "flood", within=("taskset", "-c", "0"))
        info = ktest.info(self.trace)
        self.assertGreater(info["lost"], 0)
        self.assertGreaterEqual(info["lost"] + info["kinds"]["context_switch"], 2 * 12000)
        self.assertIn("lost_events", played.hitch("flood")["doubts"])

    def test_nothing_is_recorded_during_a_pause(self):
        self.play("perf", "hush")
        kinds = [event["kind"] for event in ktest.dump(self.trace)]
        pause, resume = kinds.index("pause"), kinds.index("resume")
        self.assertEqual(kinds[pause + 1:resume], [])
        self.assertIn("context_switch", kinds[resume:])


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Slow calls, bursts, children and signals, against what peers.c, bursts.c and processes.c do."""

import functools
import signal

import ktest
from spans import numbers, table
from workloads import BUILDS, PROGRAMS, Workload

PEER, RESOLVE, SEARCH, YIELD, DEVICE, FORK, COMMAND = range(7)
SYNC_SIGNAL = 9
MS = 1000000


def in_each_build(test):
    @functools.wraps(test)
    def run(self):
        for self.build in BUILDS:
            with self.subTest(self.build):
                test(self)
    return run


class Calls(Workload):
    build = "native"

    def play(self, program, scenario, *before, events="+app"):
        """Keeps the calls of the program's own process."""
        calls = self.record("env", *before, PROGRAMS / f"{program}-{self.build}", scenario,
                            events=events)
        first = min((call["pid"] for call in calls), default=0)
        self.calls = [call for call in calls if call["pid"] == first]

    def of_kind(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def slow(self, *purposes):
        return [call for call in self.of_kind("slow_call") if call["purpose"] in purposes]


class Peers(Calls):
    def waits(self, scenario, **options):
        self.play("peers", scenario, **options)
        return table(self.slow(PEER), "name", "object_name", "timed_out")

    @in_each_build
    def test_each_kind_of_other_end(self):
        waits = [wait for wait in self.waits("kinds") if wait[0] == "poll"]
        said = numbers(self.output)
        self.assertEqual(waits, [("poll", name, 1) for name in (
            "unix:socket (sound-server)", f"unix:@katra-test-{said['pid']} (sound-server)",
            "unix:", f"udp:127.0.0.1:{said['udp']}", f"tcp:127.0.0.1:{said['tcp']}", "udp:",
            "netlink:", "pipe", "eventfd", "timerfd", "inotify", "/dev/null")])

    def test_the_duration_reaches_back_to_the_start(self):
        self.waits("kinds")
        opened, wait = self.of_kind("file_open")[-1], self.slow(PEER)[-1]
        self.assertGreater(wait["duration_ns"], 10 * MS)
        self.assertGreater(wait["ts_ns"] - wait["duration_ns"], opened["ts_ns"] - MS // 10)

    @in_each_build
    def test_the_ready_descriptor_or_else_the_first(self):
        self.assertEqual(self.waits("multiplexers"), [
            ("ppoll", "eventfd", 1), ("select", "eventfd", 1), ("epoll_wait", "epoll", 1),
            ("poll", "pipe", 0), ("pselect", "pipe", 0)])

    @in_each_build
    def test_transfers(self):
        self.assertEqual(self.waits("transfers"), [
            *((name, "unix:", 1) for name in ("recv", "recvfrom", "recvmsg", "send", "sendmsg")),
            ("read", "pipe", 0), ("read", "pipe", 0), ("write", "pipe", 0)])

    def test_a_connection_that_is_never_made(self):
        self.assertIn(("connect", "unix:busy", 1), self.waits("connecting"))

    @in_each_build
    def test_a_log_that_nobody_reads(self):
        self.assertEqual(self.waits("logging"), [
            ("printf", "stderr", 0), ("fflush", "stdout", 0), ("fwrite", "stdout", 0)])

    @in_each_build
    def test_locks_on_files(self):
        self.assertEqual(self.waits("locks"),
                         [(name, f"lock:{self.data}", 0) for name in ("flock", "fcntl")])

    @in_each_build
    def test_hosts_and_devices(self):
        mock = PROGRAMS / f"mock_libc-{self.build.split('-')[0]}.so"
        self.play("peers", "mocked", "sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{mock} exec "$@"', "-")
        self.assertEqual(table(self.slow(RESOLVE), "name", "object_name", "timed_out"), [
            ("getaddrinfo", "slow.invalid", 0), ("getaddrinfo", "dead.invalid", 1),
            ("gethostbyname", "old.invalid", 0), ("getnameinfo", "2001:db8:0:1::a", 0),
            ("getnameinfo", "192.0.2.7", 0)])
        self.assertEqual(table(self.slow(DEVICE), "name", "object_name"), [("ioctl", "/dev/null")])

    @in_each_build
    def test_quick_calls_and_bad_pointers_give_no_event(self):
        self.assertEqual(self.waits("quick"), [])

    @in_each_build
    def test_a_read_can_be_cancelled(self):
        self.assertEqual(self.waits("cancel"), [])

    @in_each_build
    def test_a_program_under_its_own_seccomp_filter_lives(self):
        self.assertEqual(self.waits("confined"), [("poll", None, 1)])

    def test_they_belong_to_the_group_sync(self):
        self.assertEqual(self.waits("transfers", events="-sync"), [])
        self.assertIn(("write", "pipe", 0), self.waits("transfers", events="-file"))


class Bursts(Calls):
    def setUp(self):
        super().setUp()
        self.assets = self.folder / "assets"
        self.assets.mkdir()
        for number in range(500):
            (self.assets / f"{number}.dds").touch()

    def slices(self, scenario, purpose):
        self.play("bursts", scenario)
        slices = self.slow(purpose)
        self.assertGreater(len(slices), 2)
        for before, after in zip(slices, slices[1:]):
            self.assertGreaterEqual(after["duration_ns"], MS)
            self.assertGreater(after["ts_ns"] - after["duration_ns"], before["ts_ns"] - MS // 2)
        return slices

    def check_total(self, slices, field, each=1):
        """A busy machine breaks a burst, and each piece loses its end."""
        made = numbers(self.output)["calls"] * each
        self.assertTrue(made / 2 < sum(call[field] for call in slices) <= made)
        self.assertGreater(sum(call["duration_ns"] for call in slices), 15 * MS)

    @in_each_build
    def test_scans_after_failed_look_ups(self):
        slices = self.slices("scans", SEARCH)
        self.assertEqual(set(table(slices, "object_name")), {(str(self.assets),)})
        self.assertEqual({call["sample_name"] for call in slices if call["count"]}, {"Missing.DDS"})
        self.check_total(slices, "count")
        self.check_total(slices, "scans")

    def test_one_long_scan_is_in_slices(self):
        slices = self.slices("one_scan", SEARCH)
        self.assertEqual(set(table(slices, "object_name", "count")), {(str(self.assets), 0)})

    @in_each_build
    def test_failed_look_ups_alone(self):
        slices = self.slices("misses", SEARCH)
        self.assertEqual(set(table(slices, "object_name", "sample_name", "scans")),
                         {(str(self.assets), "gone", 0)})
        self.check_total(slices, "count", each=5)

    @in_each_build
    def test_yields(self):
        self.check_total(self.slices("yields", YIELD), "count")

    def test_found_files_and_calls_between_other_work_are_no_burst(self):
        """One call can still fill a slice, if its thread loses the CPU in it."""
        self.play("bursts", "no_bursts")
        self.assertLess(len(self.slow(SEARCH)), 5)


class Processes(Calls):
    def children(self, scenario):
        self.play("processes", scenario)
        return table(self.of_kind("subprocess"), "name", "purpose", "object_name")

    @in_each_build
    def test_a_fork_has_its_size_and_a_wait_its_command(self):
        fork, *waits = self.children("forks")
        self.assertEqual(fork[:2], ("fork", FORK))
        self.assertRegex(fork[2], r"^[6-9]\d MiB$")
        self.assertEqual(waits, [("wait", COMMAND, "/bin/sh -c exit $#"),
                                 ("waitpid", COMMAND, "true by vector")])
        self.assertEqual(len([event for event in self.events if event["kind"] == "subprocess"]), 6)

    @in_each_build
    def test_commands(self):
        line = "sleep 0.1; echo a"
        self.assertEqual(self.children("commands"), [
            ("system", COMMAND, "exit 3"), ("popen", COMMAND, line), ("pclose", COMMAND, line),
            ("posix_spawn", COMMAND, "sleep 0.01"), ("waitid", COMMAND, "sleep 0.01")])
        self.assertEqual(table(self.slow(COMMAND), "name", "object_name"), [("read", line)])

    @in_each_build
    def test_dlopen_still_knows_its_caller(self):
        self.play("processes", "libraries")
        self.assertEqual(table(self.of_kind("library_load"), "name"),
                         [(f"$ORIGIN/mock_libc-{self.build.split('-')[0]}.so",), ("libnone.so",)])

    @in_each_build
    def test_a_thread_that_signals_stop_and_start(self):
        self.play("processes", "signals")
        said = numbers(self.output)
        main, waiter = said["main"], said["waiter"]
        self.assertEqual(table(self.of_kind("signal_send"), "a", "b", "c"), [
            (signal.SIGUSR1, waiter, main), (signal.SIGUSR2, waiter, main),
            (signal.SIGUSR2, 0, main), (signal.SIGUSR2, main, main), (signal.SIGUSR2, 0, main)])
        wait, = self.of_kind("sync_wait")
        self.assertEqual((wait["tid"], wait.end["payload"]["kind"]), (waiter, SYNC_SIGNAL))
        self.assertEqual(table(self.of_kind("thread_wakeup"), "span", "extra"),
                         [(wait["span"], main)])


if __name__ == "__main__":
    ktest.main()

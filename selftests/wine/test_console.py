#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Wine's Unix side, Windows file reads and <katra_windows.h>, against what console.c does."""

import re
import shutil
import unittest

import ktest
from programs import FLAVOURS, PROGRAMS, Game, needs_wine
from spans import numbers, table

STATUS_PENDING, STATUS_INVALID_HANDLE, STATUS_NOT_FOUND = 0x103, 0xc0000008, 0xc0000034
STATUS_TIMEOUT, ERROR_INVALID_HANDLE = 0x102, 6
SYNC_ALERT, FILE_TOUCHED = 10, 4


@needs_wine
class Console64(unittest.TestCase):
    flavour = "native"
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        if cls.flavour not in FLAVOURS:
            raise unittest.SkipTest("needs the 32-bit compilers")
        cls.game = Game("console.exe", cls.flavour)
        cls.game.env["WINEDEBUG"] = "-all,+server"
        cls.calls = cls.game.calls(events="+d3d12")
        cls.said = numbers(cls.game.done.stdout)

    def within(self, zone, *kinds):
        outer, = [call for call in self.calls if call.kind == "katra_zone" and
                  call.begin["payload"]["name"] == zone]
        return [call for call in self.calls if outer.holds(call) and call.kind in kinds]

    def test_requests_are_those_that_wineserver_logged(self):
        logged = re.findall(rf"(?m)^{self.said['windows_thread']:04x}: (\w+)\(.*\)$",
                            self.game.done.stderr)
        recorded = [call["name"] for call in self.calls if call.kind == "server_call"]
        self.assertGreater(len(logged), 50)
        self.assertEqual(recorded[-len(logged):], logged)

    def test_requests_have_their_status(self):
        calls = [call for call in self.within("server", "server_call")
                 if call["name"] != "open_directory"]
        self.assertEqual(table(calls, "name", "value"), [
            ("create_event", 0), *[("event_op", 0)] * 10, ("select", STATUS_PENDING),
            ("open_mutex", STATUS_NOT_FOUND)])

    def test_a_wait_and_a_sleep_are_not_wineservers_time(self):
        wait, sleep = self.within("server", "sync_wait", "sleep")
        self.assertEqual((wait.kind, wait.end["payload"]["kind"], wait["value"], sleep.kind),
                         ("sync_wait", 0, STATUS_TIMEOUT, "sleep"))
        self.assertEqual(sleep["name"], "Sleep")
        select, = [call for call in self.within("server", "server_call")
                   if call["name"] == "select"]
        self.assertLess(select.end["ts_ns"], wait.begin["ts_ns"])
        self.assertGreater(wait.end["ts_ns"] - select.begin["ts_ns"], 290e6)

    def test_folder_scans(self):
        scans = self.within("names", "path_translation")
        self.assertEqual(table(scans, "result"), [(-1,), (-1,), (-1,), (0,)])
        self.assertEqual(table(scans[:3], "length"), [(len([".", "..", "level.pak"]),)] * 3)
        for scan in scans:
            self.assertTrue(scan["path"].endswith(f"{self.game.folder}/assets"), scan["path"])

    def test_many_scans_are_a_search(self):
        slices = self.within("bursts", "slow_call")
        self.assertGreater(sum(call["scans"] for call in slices), 100)
        self.assertIn("Gone.dds", [call["sample_name"] for call in slices])
        self.assertTrue(any(call["object_name"].endswith("/assets") for call in slices))

    def test_a_condition_variable_waits_on_the_threads_own_futex(self):
        self.assertEqual({call.end["payload"]["kind"]
                          for call in self.within("bursts", "sync_wait")}, {SYNC_ALERT})

    def test_a_large_read_says_that_wine_has_touched_its_buffer(self):
        self.assertEqual(table(self.within("much", "file_read"), "length", "flags")[0],
                         (8 << 20, FILE_TOUCHED))

    def test_reads_at_each_layer(self):
        path = str(self.game.folder / "assets/level.pak")
        reads = self.within("reads", "read_file", "nt_read_file", "file_read")
        self.assertEqual(table(reads, "kind", "path", "offset", "length", "flags", "result"), [
            ("file_read", path, 64, 64, 0, 64),
            ("nt_read_file", path, 64, 64, 0, 64),
            ("read_file", path, 64, 64, 0, 64),
            ("file_read", path, 990, 16, 0, 10),
            ("nt_read_file", path, 990, 16, 0, 10),
            ("nt_read_file", None, 0, 1, STATUS_INVALID_HANDLE, -1),
            ("read_file", None, 0, 1, ERROR_INVALID_HANDLE, -1)])
        self.assertTrue(reads[2].holds(reads[1]) and reads[1].holds(reads[0]))

    def test_the_programs_own_events(self):
        counter, allocate, frame = [call for call in self.calls if call.kind in (
            "katra_counter", "katra_allocate", "present")]
        self.assertEqual(table([counter], "name", "value", "tid"),
                         [("entities", -5000000000, self.said["thread"])])
        self.assertEqual(table([allocate], "request", "size", "align", "arena"),
                         [(77, 1 << 40, 16, 3)])
        self.assertEqual(frame["frame"], 0)

    def test_newer_methods_of_a_d3d12_in_the_games_folder(self):
        """Against a mock, which is loaded by hand, unloaded and loaded again."""
        game = Game("loader.exe", self.flavour)
        for name in "d3d12.dll", "dxgi.dll":
            shutil.copy(PROGRAMS / self.flavour / "mock_d3d12.dll", game.folder / name)
        game.env["WINEDLLOVERRIDES"] += ";d3d12,dxgi=n"
        calls = [call for call in game.calls(events="d3d12") if call["payload_type"] == "d3d12"]
        self.assertEqual(table(calls, "kind", "b", "c", "d"), 2 * [
            ("d3d12_pso_create", 2, 0, 0x80000000 | 47),
            ("command_list_create", 3, 0, 0x80000000 | 51),
            ("d3d12_resource_create", 640, 480, 0x80000000 | 76),
            ("d3d12_resource_create", 640, 480, 0x80000000 | 77),
            ("d3d12_present", 2, 0, 0)])


class Console32(Console64):
    flavour = "i386"


@needs_wine
class WithoutTheDll(unittest.TestCase):
    def test_by_default_nothing_is_loaded_and_the_header_works(self):
        game = Game("console.exe")
        kinds = {call.kind for call in game.calls()}
        self.assertEqual(numbers(game.done.stdout)["dll"], 0)
        self.assertLessEqual({"katra_zone", "server_call", "path_translation", "file_read"}, kinds)
        self.assertFalse({"read_file", "nt_read_file"} & kinds)

    def test_an_event_makes_no_syscall(self):
        def syscalls(events):
            game, log = Game("console.exe"), ktest.scratch() / "strace.log"
            game.launcher = ("strace", "-o", log, "wine")
            self.assertEqual(ktest.info(game.record(events))["kinds"]["katra_graph_op"], events)
            return log.read_text().count("\n")

        self.assertLess(syscalls(10001) - syscalls(1), 1000)

    def test_the_header_without_katra(self):
        said = numbers(Game("console.exe").run().stdout)
        self.assertEqual([said["enabled"], said["thread"], said["dll"]], [0, 0, 0])

    def test_the_installed_header_is_c_and_cxx(self):
        source = '#include <katra_windows.h>\nint main() { KATRA_ZONE("z"); katra_mark("m"); }\n'
        for compiler in (["x86_64-w64-mingw32-gcc", "-xc"],
                         ["clang", "--target=x86_64-w64-mingw32", "-xc++"]):
            ktest.run(*compiler, "-Wall", "-Wextra", "-Werror", f"-I{ktest.BUILD}/include", "-c",
                      "-o", ktest.scratch() / "a.o", "-", input=source)


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Addresses get the names that the source gave them, or none."""

import http.server
import json
import os
import platform
import random
import shutil
import subprocess
import threading
import unittest
from contextlib import contextmanager
from pathlib import Path

import ktest
from builds import LINES, call_in, copy, elf, instructions, keep, mingw, msvc, names

UNNAMED = [(None, None)]
STREAM = [("Level::Stream", LINES["Stream"])]
DECOMPRESS = [("pak::checksum", LINES["checksum"]), ("pak::Reader<int>::next", LINES["next"]),
              ("decompress", LINES["decompress"])]
FULL = [STREAM, DECOMPRESS]
PDB = [STREAM, [("pak::checksum", None), ("pak::Reader<int>::next", None), DECOMPRESS[-1]]]
TABLE = [[("Level::Stream", None)], [("decompress", None)]]
EXPORTS = [TABLE[0], UNNAMED]
NONE = [UNNAMED, UNNAMED]
NO_TOOLS = {"PATH": "/nonexistent"}

needs_x86 = unittest.skipUnless(platform.machine() == "x86_64", "mingw is installed only on x86-64")


def calls(build):
    return [call_in(build, "Stream"), call_in(build, "decompress")]


def kept(build, module=None, **options):
    """What a recording of module, a copy of build, carries."""
    trace, _ = keep(module or build, calls(build), **options)
    assert "names_unfinished" not in ktest.info(trace)["properties"]
    return names(ktest.dump(trace))


def read(trace, *flags, **options):
    done = ktest.katra("dump", "--json", *flags, trace, **options)
    return names(list(map(json.loads, done.stdout.splitlines()))), done.stderr


def from_a_player(build, strip="strip"):
    """A trace of a stripped copy, which is gone."""
    stripped = copy(build, *strip.split())
    return keep(stripped, calls(build), "rm", stripped)[0]


def split(build, prefix=""):
    """A stripped copy, with a link to its debug file beside it."""
    module = copy(build)
    debug = module.with_name("separate.dbg")
    ktest.run(f"{prefix}objcopy", "--only-keep-debug", module, debug)
    ktest.run(f"{prefix}objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", module)
    return module, debug


class Elf(unittest.TestCase):
    def test_dwarf_gives_inlined_functions_and_lines(self):
        for flags, compiler in [((), "g++"), (("-gdwarf-4",), "g++"), (("-gz",), "g++"),
                                (("-gsplit-dwarf",), "g++"), (("-flto",), "g++"),
                                (("-Wl,--build-id=none",), "g++"), ((), "clang++"),
                                (("--target=i686-linux-gnu", "-fuse-ld=lld"), "clang++"),
                                (("--target=aarch64-linux-gnu", "-fuse-ld=lld"), "clang++")]:
            with self.subTest(flags=flags, compiler=compiler):
                self.assertEqual(kept(elf(*flags, compiler=compiler), env=NO_TOOLS), FULL)

    def test_every_instruction_of_a_real_program_agrees_with_llvm(self):
        offsets = [offset for offset, symbol, text in instructions(ktest.KATRA)
                   if not symbol.endswith("@plt")][::7]
        ours = ktest.dump(keep(ktest.KATRA, offsets)[0])
        answers = ktest.run("llvm-symbolizer", "--output-style=JSON", "--functions=short", "-e",
                            ktest.KATRA, input="".join(f"{offset}\n" for offset in offsets),
                            env={"DEBUGINFOD_URLS": ""}).stdout.splitlines()
        compared = 0
        for event, answer in zip(ours, answers, strict=True):
            theirs = json.loads(answer)["Symbol"]
            if theirs[-1]["FunctionName"]:
                compared += 1
                self.assertEqual(
                    [(each["function"], Path(each.get("file", "")).name, each.get("line", 0))
                     for each in event["stack"]],
                    [(each["FunctionName"], Path(each["FileName"]).name, each["Line"])
                     for each in theirs], hex(event["stack"][0]["offset"]))
        self.assertGreater(compared, 5000)

    def test_tables_name_only_what_they_cover(self):
        self.assertEqual(kept(elf(), copy(elf(), "strip", "--strip-debug")), TABLE)
        self.assertLess(call_in(elf(), "first_export"), call_in(elf(), "decompress"))
        self.assertEqual(kept(elf(), copy(elf(), "strip")), EXPORTS)

    def test_mini_debug_info(self):
        mini = copy(elf(), "objcopy", "--only-keep-debug")
        ktest.run("strip", "--strip-debug", mini)
        ktest.run("xz", mini)
        module = copy(elf(), "objcopy", "--strip-all", f"--add-section=.gnu_debugdata={mini}.xz")
        self.assertEqual(kept(elf(), module), TABLE)

    def test_a_linked_debug_file_of_the_same_build(self):
        for flags in ((), ("-Wl,--build-id=none",)):
            module, debug = split(elf(*flags))
            self.assertEqual(kept(elf(*flags), module), FULL)
            shutil.copy(split(elf(*flags, version=2))[1], debug)
            trace, told = keep(module, calls(elf(*flags)))
            self.assertEqual(read(trace)[0], EXPORTS)
            self.assertIn("separate.dbg is not used", told)

    def test_what_dwz_moved_to_a_shared_file(self):
        first, second = copy(elf()), copy(elf(version=2))
        shared = first.with_name("shared.debug")
        ktest.run("dwz", "-m", shared, "-r", first, second)
        self.assertEqual(kept(elf(), first), FULL)
        shutil.copy(elf(), shared)
        self.assertEqual(kept(elf(), first), TABLE)

    def test_symbols_lose_their_mangling_and_their_parameters(self):
        expected = {
            "_ZN4core3ptr13drop_in_place17h0123456789abcdefE": "core::ptr::drop_in_place",
            "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
            "_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0.cold":
                "std::vector<int, std::allocator<int> >::push_back",
            "_ZN3Pak4nameB5cxx11Ev": "Pak::name", "_ZNK4FuncclEi": "Func::operator()",
            "_Z3maxIiET_S0_S0_": "max<int>", "inflate.part.0": "inflate",
            "main.coldStart": "main.coldStart", "_Znot_mangled": "_Znot_mangled"}
        source = "".join(f'.type "{name}", %function\n"{name}": .skip 16\n.size "{name}", 16\n'
                         for name in expected) + ".type no_size, %function\nno_size: .skip 16\n"
        module = ktest.scratch() / "libnames.so"
        ktest.run("cc", "-shared", "-nostdlib", "-xassembler", "-o", module, "-", input=source)
        start = int(ktest.run("nm", "-n", module).stdout.split()[0], 16)
        trace, _ = keep(module, range(start + 15, start + 16 * len(expected) + 16, 16))
        self.assertEqual([stack[0][0] for stack in read(trace)[0]], [*expected.values(), None])


@needs_x86
class Windows(unittest.TestCase):
    def test_mingw(self):
        for arch in ("x86_64", "i686"):
            with self.subTest(arch):
                build, prefix = mingw(arch, "-Wl,--build-id"), f"{arch}-w64-mingw32-"
                self.assertEqual(kept(build), FULL)
                self.assertEqual(kept(build, split(build, prefix)[0]), FULL)
                self.assertEqual(kept(build, copy(build, prefix + "strip", "-g")), TABLE)

    def test_an_export_names_only_the_function_that_it_starts(self):
        for flag in ("--strip-all", "--discard-all"):
            build = mingw("x86_64")
            self.assertEqual(kept(build, copy(build, "x86_64-w64-mingw32-strip", "-g", flag)),
                             EXPORTS)
            build = mingw("i686")
            self.assertEqual(kept(build, copy(build, "i686-w64-mingw32-strip", "-g", flag)), NONE)
        self.assertEqual(kept(msvc(), copy(msvc())), EXPORTS)

    def test_pdb(self):
        self.assertEqual(kept(msvc()), PDB)
        self.assertEqual(kept(msvc("i686")), PDB)

    def test_what_lies_between_functions_has_no_name(self):
        last = instructions(msvc())[-1][0]
        self.assertEqual(read(keep(msvc(), [0, last + 16, 1 << 40])[0])[0], [UNNAMED] * 3)

    def test_a_stale_pdb_beside_the_game_is_not_used(self):
        module = copy(msvc())
        shutil.copy(msvc(version=2).with_suffix(".pdb"), module.parent)
        trace, told = keep(module, calls(msvc()))
        self.assertEqual(read(trace)[0], EXPORTS)
        self.assertIn("game.pdb is not used: it is of another build", told)

    def test_without_llvm_tables_still_serve_and_a_later_report_does_the_rest(self):
        mangled = [[("?Stream@Level@@QEAAXHPEBD@Z", None)], UNNAMED]
        for build, expected, later in ((mingw("x86_64"), TABLE, FULL), (msvc(), mangled, PDB)):
            trace, told = keep(build, calls(build), env=NO_TOOLS)
            self.assertIn("install llvm", told)
            self.assertEqual(read(trace, env=NO_TOOLS)[0], expected)
            self.assertEqual(read(trace), (later, ""))
        self.assertIn("llvm-symbolizer is missing",
                      ktest.katra("doctor", env=NO_TOOLS, check=False).stdout)
        self.assertNotIn("llvm-symbolizer is missing", ktest.katra("doctor", check=False).stdout)

    def test_symbols_for_a_players_trace(self):
        for flags in ((), ("-Wl,--build-id",)):
            trace = from_a_player(mingw("x86_64", *flags), "x86_64-w64-mingw32-strip")
            self.assertEqual(read(trace, "--symbols", mingw("x86_64", *flags).parent), (FULL, ""))
            found, told = read(trace, "--symbols", mingw("x86_64", *flags, version=2).parent)
            self.assertEqual(found, EXPORTS)
            self.assertIn("another build", told)

    def test_a_pdb_alone_serves_under_any_name(self):
        trace = from_a_player(msvc(), "true")
        right = copy(msvc().with_suffix(".pdb"), name="Shipping Win64 \u00e9.PDB")
        stale = copy(msvc(version=2).with_suffix(".pdb"))
        self.assertEqual(read(trace, "--symbols", stale.parent, "--symbols", right), (PDB, ""))
        found, told = read(trace, "--symbols", stale.parent)
        self.assertEqual(found, EXPORTS)
        self.assertIn(f"{stale} is not used: it is of another build", told)


class Recording(unittest.TestCase):
    def test_a_deleted_or_replaced_library_keeps_its_names(self):
        for change in (["rm"], ["mv", copy(elf(version=2))]):
            module = copy(elf())
            self.assertEqual(read(keep(module, calls(elf()), *change, module)[0]), (FULL, ""))

    def test_a_library_that_was_overwritten_gives_no_wrong_names(self):
        module = copy(elf())
        self.assertEqual(read(keep(module, calls(elf()), "cp", elf(version=2), module)[0])[0], NONE)

    def test_after_the_recorder_was_killed(self):
        module = copy(elf())
        trace, _ = keep(module, calls(elf()), room=0)
        self.assertEqual(read(trace)[0], FULL)
        ktest.katra("cut", "--from=0", "-o", trace.with_name("cut.ktr"), trace)
        shutil.copy(elf(version=2), module)
        found, told = read(trace)
        self.assertEqual(found, NONE)
        self.assertIn(f"{module} is not used: it is of another build", told)
        self.assertEqual(read(trace.with_name("cut.ktr")), (FULL, ""))

    def test_another_machines_system_files_differ_without_a_word(self):
        program = Path("/usr/bin/true")
        trace, _ = keep(program, calls(elf()), room=0)
        done = ktest.run("bwrap", "--dev-bind", "/", "/", "--ro-bind", elf(), program,
                         ktest.KATRA, "dump", trace)
        self.assertNotIn("is not used", done.stderr)

    def test_names_that_do_not_fit_are_left_for_the_report(self):
        trace, _ = keep(elf(), calls(elf()), room=300)
        self.assertEqual(ktest.info(trace)["modules"][0]["named"], 0)
        self.assertEqual(read(trace), (FULL, ""))

    def test_a_path_from_a_trace_opens_only_a_regular_file(self):
        module = copy(elf())
        trace, _ = keep(module, calls(elf()), "rm", module, room=0)
        os.mkfifo(module)
        writer = threading.Thread(target=lambda: open(module, "wb").close())
        writer.start()
        found, opened = read(trace)[0], not writer.is_alive()
        os.close(os.open(module, os.O_RDONLY | os.O_NONBLOCK))
        writer.join()
        self.assertEqual((found, opened), (NONE, False))

    @needs_x86
    def test_a_tool_that_hangs_costs_only_its_own_names(self):
        tool = ktest.scratch() / "llvm-symbolizer"
        tool.write_text("#!/bin/sh\nexec /bin/sleep 1000\n")
        tool.chmod(0o755)
        build = mingw("x86_64")
        trace, told = keep(build, calls(build), env={"PATH": str(tool.parent)})
        self.assertIn("game.dll took too long", told)
        self.assertEqual(read(trace, env=NO_TOOLS)[0], TABLE)

    def test_damaged_files_give_fewer_names(self):
        builds = [elf(), *([mingw("x86_64"), msvc().with_suffix(".pdb")]
                           if platform.machine() == "x86_64" else [])]
        dice = random.Random(1)
        for build in builds:
            program = msvc() if build.suffix == ".pdb" else build
            trace = from_a_player(program, "true" if program != build else "llvm-strip")
            for attempt in range(8):
                data = bytearray(build.read_bytes())
                for _ in range(len(data) // 100):
                    data[dice.randrange(1024, len(data))] = dice.randrange(256)
                damaged = ktest.scratch() / build.name
                damaged.write_bytes(data[:len(data) * (attempt + 1) // 4])
                self.assertEqual(len(read(trace, "--symbols", damaged)[0]), 2)


@contextmanager
def container():
    """Yields a process that is number 1, with a /tmp of its own."""
    argv = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--unshare-pid", "--as-pid-1",
            "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield int(ktest.run("pgrep", "-P", process.pid).stdout)


class Jit(unittest.TestCase):
    MAP = ("7f0000001000 20 Player:Update ()\n0x7f0000001040\t0x10\tJS:*tick /srv/game.js:12\r\n"
           "garbage\n\n7f0000002000 10 first\n7f0000002008 10 second\n7f0000003000 10 unfinis")
    EXPECTED = {0x1000: "Player:Update ()", 0x101f: "Player:Update ()", 0x1020: None,
                0x1044: "JS:*tick /srv/game.js:12", 0x2004: "first", 0x200c: None,
                0x2014: "second", 0x3000: None}
    ADDRESSES = [0x7f0000000000 + offset for offset in EXPECTED]

    def functions(self, trace, *flags):
        return [stack[0][0] for stack in read(trace, *flags)[0]]

    def test_a_map_names_what_it_covers_once(self):
        path = Path(f"/tmp/perf-{os.getpid()}.map")
        path.write_text(self.MAP)
        self.addCleanup(path.unlink)
        for room in (1 << 20, 0):
            trace, _ = keep("[jit]", self.ADDRESSES, pid=os.getpid(), room=room)
            self.assertEqual(self.functions(trace), list(self.EXPECTED.values()))
        os.utime(path, (1e9, 1e9))
        self.assertEqual(set(self.functions(trace)), {None})
        self.assertEqual(self.functions(trace, "--symbols", copy(path)),
                         list(self.EXPECTED.values()))

    def test_files_of_a_container_that_has_ended(self):
        with container() as pid:
            Path(f"/proc/{pid}/root/tmp/perf-1.map").write_text(self.MAP)
            trace, _ = keep("[jit]", self.ADDRESSES, "kill", "-9", pid, pid=pid)
        self.assertEqual(self.functions(trace), list(self.EXPECTED.values()))
        with container() as pid:
            for path in split(elf()):
                shutil.copy(path, f"/proc/{pid}/root/tmp")
            trace, _ = keep("/tmp/libgame.so", calls(elf()), "kill", "-9", pid, pid=pid)
        self.assertEqual(read(trace), (FULL, ""))


@contextmanager
def server(contents):
    """Yields the environment for a debuginfod on loopback, and the paths that it was asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200 if contents else 404)
            self.send_header("Content-Length", str(len(contents)))
            self.end_headers()
            self.wfile.write(contents)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.02,)).start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{mock.server_port}", "no_proxy": "*",
                   "DEBUGINFOD_CACHE_PATH": str(ktest.scratch())}, asked
        finally:
            mock.shutdown()


class Later(unittest.TestCase):
    def test_symbols_are_found_by_id_wherever_they_are(self):
        trace = from_a_player(elf())
        self.assertEqual(read(trace), (EXPORTS, ""))
        root = ktest.scratch()
        (root / "a b/c").mkdir(parents=True)
        (root / "loop").symlink_to(root)
        os.mkfifo(root / "libgame.fifo")
        shutil.copy(elf(version=2), root)
        (root / "a b/c/renamed").symlink_to(split(elf())[1])
        self.assertEqual(read(trace, "--symbols", root), (FULL, ""))
        self.assertEqual(read(trace, "--symbols", ktest.scratch(), "--symbols", elf()), (FULL, ""))

    def test_a_game_without_a_build_id(self):
        build = elf("-Wl,--build-id=none")
        for offered in (build, split(build)[0]):
            self.assertEqual(read(from_a_player(build), "--symbols", offered.parent), (FULL, ""))

    def test_the_user_learns_why_nothing_was_added(self):
        trace = from_a_player(elf())
        found, told = read(trace, "--symbols", elf(version=2).parent)
        self.assertEqual(found, EXPORTS)
        for build in (elf(), elf(version=2)):
            self.assertIn(ktest.run("readelf", "-n", build).stdout.split()[-1], told)
        self.assertIn("found no program", read(trace, "--symbols", ktest.scratch())[1])
        done = ktest.katra("report", "--symbols", "/nonexistent", trace, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("/nonexistent: No such file", done.stderr)

    def test_a_poorer_file_takes_no_names_away(self):
        module = copy(elf())
        trace, _ = keep(module, calls(elf()), "rm", module)
        self.assertEqual(read(trace, "--symbols", copy(elf(), "strip"))[0], FULL)

    def test_every_command_takes_symbols_and_cut_keeps_them(self):
        trace, symbols = from_a_player(elf()), f"--symbols={elf().parent}"
        self.assertIn("decompress;pak::Reader<int>::next;pak::checksum 1000",
                      ktest.katra("export", "-ffolded", "-o-", symbols, trace).stdout)
        module, = json.loads(ktest.katra("info", "--json", symbols, trace).stdout)["modules"]
        self.assertEqual([module[key] for key in ("addresses", "named", "with_lines")], [2, 2, 2])
        masked, named = trace.with_name("masked.ktr"), trace.with_name("named.ktr")
        ktest.katra("cut", "--anonymise", "-o", masked, trace)
        ktest.katra("cut", symbols, "-o", named, masked)
        self.assertEqual(read(named), (FULL, ""))

    def test_debuginfod(self):
        trace = from_a_player(elf())
        build_id = ktest.run("readelf", "-n", elf()).stdout.split()[-1]
        with server(split(elf())[1].read_bytes()) as (env, asked):
            self.assertEqual(read(trace, "--debuginfod", env=env), (FULL, ""))
        self.assertEqual(asked, [f"/buildid/{build_id}/debuginfo"])
        for contents, complaint in ((b"", ""), (elf(version=2).read_bytes(), "another build")):
            with server(contents) as (env, asked):
                found, told = read(trace, "--debuginfod", env=env)
            self.assertEqual((found, bool(told)), (EXPORTS, bool(complaint)))
            self.assertIn(complaint, told)
        self.assertIn("no server is named", ktest.katra(
            "dump", "--debuginfod", trace, env={"DEBUGINFOD_URLS": ""}, check=False).stderr)

    def test_no_server_is_asked_without_the_option(self):
        stripped = copy(elf(), "strip")
        with server(elf().read_bytes()) as (env, asked):
            for room in (1 << 20, 0):
                trace, _ = keep(stripped, calls(elf()), room=room, env=env)
                self.assertEqual(read(trace, env=env)[0], EXPORTS)
                self.assertEqual(read(trace, "--symbols", stripped, env=env)[0], EXPORTS)
        self.assertEqual(asked, [])


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Every command takes its input and names its output in the same ways."""

import bz2
import gzip
import json
import lzma
import os
import pty
import re
import shutil
import socket
import subprocess
import tarfile
import unittest
import zipfile

import dumps
import ktest
from composer import Composer

MS = 1_000_000
# Each ends where its input goes.
COMMANDS = (["report", "--json"], ["info", "--json"], ["dump"], ["export", "-f", "json", "-o", "-"],
            ["mem", "--json"], ["mem", "--frame", "1,last"], ["diff", "--json", "t.ktr"],
            ["cut", "--anonymise", "-o", "/dev/stdout"])
MANGOHUD = """os,cpu,gpu,ram,kernel,driver,cpuscheduler
SteamOS,AMD Custom APU 0405,AMD Custom GPU 0405,15160000,6.5.0,Mesa 24.1,schedutil
fps,frametime,cpu_load,gpu_load,elapsed
60.1,16.63,20,71,16630000
"""


def setUpModule():
    global folder, trace, dump
    game = Composer()
    game.thread(10, 10, "render")
    for frame in range(300):
        game.add(frame * 10 * MS, 10, "vk_memory", "vulkan", {"a": 4096, "c": 1},
                 resource=("memory", frame + 1))
        game.present(frame * 10 * MS + 1, 10, frame)
        # Hard to compress, so that the trace is larger than a pipe's buffer.
        game.zone(frame * 10 * MS + 2, frame * 10 * MS + 3, 10, os.urandom(400).hex())
    folder = ktest.scratch()
    trace = game.write().rename(folder / "t.ktr")
    dump = json.dumps(dumps.vma3(dumps.pool([dumps.block(4096, dumps.entry(0, 64))])), indent=1)


def shell(script, *words, **options):
    """In the script, "$@" is katra with the words."""
    return ktest.run("bash", "-c", script, "bash", ktest.KATRA, *words, cwd=folder, timeout=60,
                     **options)


def katra(*words, **options):
    return ktest.katra(*words, cwd=folder, timeout=60, **options)


class Streams(unittest.TestCase):
    def test_each_way_gives_what_the_file_gives(self):
        def output(script, command):
            text = shell(f"set -o pipefail; {script} | cat", *command, text=False).stdout
            return re.sub(rb"/dev/(stdin|fd/\d+)|fifo", b"t.ktr", text)

        os.mkfifo(folder / "fifo")
        for command in COMMANDS:
            expected = output('"$@" t.ktr', command)
            self.assertGreater(len(expected), 100)
            for script in ('"$@" - <t.ktr', 'cat t.ktr | "$@" -', '"$@" <(cat t.ktr)',
                           'cat t.ktr >fifo & "$@" fifo',
                           '{ head -c3 t.ktr; sleep .02; tail -c+4 t.ktr; } | "$@" /dev/stdin'):
                with self.subTest(command=command, script=script):
                    self.assertEqual(output(script, command), expected)

    def test_a_socket_that_does_not_block(self):
        ours, theirs = socket.socketpair()
        theirs.setblocking(False)
        with ours, theirs, subprocess.Popen([ktest.KATRA, "info", "--json", "-"], stdin=theirs,
                                            stdout=subprocess.PIPE) as reader:
            self.assertRaises(subprocess.TimeoutExpired, reader.wait, 0.1)
            ours.sendall(trace.read_bytes())
            ours.close()
            self.assertEqual(json.load(reader.stdout), ktest.info(trace))

    def test_a_file_is_read_from_where_its_last_reader_stopped(self):
        done = shell('{ echo title; cat t.ktr; } >titled; { read -r; "$@" -; } <titled', "info",
                     "--json")
        self.assertEqual(json.loads(done.stdout), ktest.info(trace))

    def test_a_pipe_that_ends_early_is_an_incomplete_trace(self):
        self.assertIn("incomplete", shell('head -c-1 t.ktr | "$@" -', "report").stderr)

    def test_a_dump_needs_no_temporary_folder(self):
        done = katra("mem", "--json", "-", input=dump, env={"TMPDIR": "/missing"})
        self.assertEqual(json.loads(done.stdout)["totals"]["used_bytes"], 64)

    def test_the_copy_leaves_nothing_behind(self):
        temporary = ktest.scratch()
        shell('cat t.ktr | "$@" -', "info", env={"TMPDIR": str(temporary)})
        self.assertEqual(list(temporary.iterdir()), [])

    def test_refusals(self):
        for script, status, cause in (
                ('true | "$@" report -', 1, "it is empty"),
                ('"$@" report - <&-', 1, "it is closed"),
                ('yes | "$@" report -', 1, "not a katra trace"),
                ('cat t.ktr | "$@" diff - /dev/stdin', 2, "only one of the two"),
                ('cat t.ktr | "$@" mem - -', 2, "only one of the two"),
                ('cat t.ktr | TMPDIR=/missing "$@" report -', 1, "copy of /dev/stdin in /missing"),
                ('ulimit -f 8; cat t.ktr | "$@" report -', 1, "File too large"),
                ('"$@" cut --anonymise -o t.ktr - <t.ktr', 1, "it is the input"),
                ('"$@" report --html t.ktr - <t.ktr', 1, "it is the input")):
            with self.subTest(script):
                done = shell(script, check=False)
                self.assertEqual(done.returncode, status)
                self.assertIn(cause, done.stderr)

    def test_a_terminal_is_not_waited_for(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        self.assertIn("a terminal", katra("report", "-", stdin=ends[1], check=False).stderr)


class Foreign(unittest.TestCase):
    def complaint(self, name, commands=COMMANDS):
        """What each of the commands says, from the file and from a pipe."""
        said = set()
        for command in commands:
            done = katra(*command, name, check=False)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            said.add(done.stderr)
        (text,) = said
        piped = shell('cat "$NAME" | "$@" -', *commands[0], env={"NAME": name}, check=False)
        self.assertIn(re.search(r"it is (a compressed tar|)([^;]*)", text)[2].replace(
            " archive", ""), piped.stderr)
        return text

    def test_the_advice_unpacks_a_trace(self):
        data = trace.read_bytes()
        (folder / "my bug.ktr.gz").write_bytes(gzip.compress(data))
        (folder / "my bug.ktr.xz").write_bytes(lzma.compress(data))
        ktest.run("zstd", trace, "-o", folder / "my bug.ktr.zst")
        for name, mode in ("bug.tar", "w"), ("bug.TAR.GZ", "w:gz"):
            with tarfile.open(folder / name, mode) as archive:
                archive.add(trace, "my bug.ktr")
        for name, kind in (("my bug.ktr.gz", "gzip"), ("my bug.ktr.xz", "xz"), ("bug.tar", "tar"),
                           ("my bug.ktr.zst", "zstd"), ("bug.TAR.GZ", "compressed tar")):
            with self.subTest(name):
                advice = re.search(f"it is .*{kind}.*; unpack it first, with: (.*)",
                                   self.complaint(name))
                shell(advice[1])
                self.assertEqual((folder / "my bug.ktr").read_bytes(), data)
                (folder / "my bug.ktr").unlink()

    def test_the_advice_unpacks_a_trace_that_kept_its_name(self):
        data = trace.read_bytes()
        for suffix, packed in ("gz", gzip.compress(data)), ("xz", lzma.compress(data)):
            (folder / "kept.ktr").write_bytes(packed)
            advice = re.search(f"rename it to kept.ktr.{suffix} and unpack it first, with: (.*)",
                               self.complaint("kept.ktr"))
            (folder / "kept.ktr").rename(folder / f"kept.ktr.{suffix}")
            shell(advice[1])
            self.assertEqual((folder / "kept.ktr").read_bytes(), data)

    def test_a_cut_does_not_pass_for_an_archive(self):
        self.assertIn("is a trace, and no .gz file",
                      katra("cut", "--anonymise", "-o", "cut.ktr.gz", trace).stderr)

    def test_others_are_named_whatever_they_are_called(self):
        with zipfile.ZipFile(folder / "zip", "w") as archive:
            archive.write(trace)
        for form in "perfetto", "json", "csv":
            katra("export", "-f", form, "-o", form, trace)
        katra("report", "--html", "html", trace)
        for contents, words in (
                ("zip", "a zip archive; unpack it first, with: unzip x.ktr"),
                ("perfetto", "a Perfetto trace; open it at ui.perfetto.dev"),
                ("json", "Catapult's JSON"), ("csv", "a table of frames"), ("html", "a web page"),
                (bz2.compress(b"trace"), "bzip2 -dk x.ktr"),
                (MANGOHUD.encode(), "a MangoHud log"),
                (f"v1\n0.8.1\n-----SYSTEM INFO-----\n{MANGOHUD}".encode(), "katra record"),
                (MANGOHUD.replace(",", ";").replace("\n", "\r\n").encode("utf-16"), "MangoHud"),
                (re.sub(r"([^,\n]+),?", '"\\1"\t', MANGOHUD).encode(), "a MangoHud log"),
                (trace.read_bytes().replace(b"\r\n", b"\n"), "changed in transit"),
                (ktest.KATRA, "a program or a core dump")):
            with self.subTest(words):
                if isinstance(contents, bytes):
                    (folder / "x.ktr").write_bytes(contents)
                else:
                    shutil.copy(folder / contents, folder / "x.ktr")
                self.assertIn(words, self.complaint("x.ktr"))

    def test_a_dump_is_sent_to_mem(self):
        others = [command for command in COMMANDS if command[0] != "mem"]
        for start, encoding in ("", "utf-8"), ("\n", "utf-8"), ("", "utf-8-sig"), ("", "utf-16"):
            with self.subTest(encoding):
                (folder / "it's.json").write_text(start + dump, encoding)
                advice = re.search(r"a memory dump.*: katra (mem .*)",
                                   self.complaint("it's.json", others))
                self.assertIn("Test GPU", shell(f'"$@" {advice[1]}').stdout)


class Outputs(unittest.TestCase):
    def export(self, name, *flags):
        out = ktest.scratch() / name
        katra("export", *flags, "-o", out, trace)
        return out.read_bytes()

    def test_the_suffix_chooses_in_any_case(self):
        for form, names in (("csv", ["x.CSV", "x.json.Csv"]), ("json", ["x.JSON"]),
                            ("perfetto", ["x", "x.PFTRACE", "x.perfetto-trace", "x.pb", "v1.2"])):
            expected = self.export("x.xlsx", "-f", form.upper())
            for name in names:
                self.assertEqual(self.export(name), expected, name)

    def test_another_formats_suffix_is_refused(self):
        out = ktest.scratch()
        for name in "x.xlsx", "x.HTML", "x.json.gz", "x.pftrace.zst", "x.txt", "x.ktr":
            done = katra("export", "-o", out / name, trace, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(f"writes no .{name.split('.')[-1]} files", done.stderr)
        self.assertEqual(list(out.iterdir()), [])

    def test_mem_says_that_text_goes_under_a_formats_name(self):
        out = ktest.scratch()
        self.assertIn("gets plain text", katra("mem", "-o", out / "map.HTML", trace).stderr)
        self.assertEqual(katra("mem", "-o", out / "map.txt", trace).stderr, "")

    def test_a_recording_goes_into_a_folder(self):
        for flags, ending in ([], ""), (["--flight", 5], "-001"):
            for slash in "", "/":
                out = ktest.scratch() / "my traces"
                out.mkdir()
                katra("record", *flags, "-o", f"{out}{slash}", "--", "sh", "-c", "kill -SEGV $$",
                      check=False)
                (written,) = (path for path in out.parent.rglob("*") if path != out)
                self.assertRegex(str(written), rf"/my traces/sh-\d{{8}}-\d{{6}}{ending}\.ktr$")
                self.assertTrue(ktest.info(written)["complete"])


ktest.main()

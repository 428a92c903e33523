#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Stacks in dump, info, export and cut."""

import json
import unittest
from pathlib import Path

import ktest
import viewers
from story import MS, RENDER, WORKER, Story

STORED = Path(__file__).parents[1] / "trace/stacks.ktr"
GAME, LIBC = "/home/secret/game/game", "/usr/lib/libc.so.6"
MAIN = f"main@{GAME}+0x10:/home/secret/src/main.c:7"
COPY = (f"memcpy@{LIBC}+0x20", f"inlined Pak::operator/@{GAME}:C:\\secret\\pak.h:3",
        f"decompress@{GAME}+0x30:/home/secret/src/chunk.c:88", MAIN)
UNITY = ("@/secret/UnityPlayer.so+0x1234", "@/secret/UnityPlayer.so+0x2000", "@+0x99")
SCRIPT = ("JS:tick /home/secret/a.js@/tmp/perf-7.map+0x7f00", MAIN)
HOSTILE = "a;b\x1b[2J \"<x>"


def scene():
    story = Story()
    story.ids = {GAME: "ab" * 20, "/tmp/perf-7.map": "000003e8" * 4}
    with story.one_frame():
        for frames in (COPY, COPY, SCRIPT, (f"{HOSTILE}@{GAME}+0x40",)):
            story.wait(10)
            story.sample(RENDER, 2.5, *frames)
        story.sample(WORKER, 1, *UNITY, whole=False)
        story.wait_stack(WORKER, 7, f"read@{LIBC}+0x50", MAIN)
    return story.save()


def stacks(trace):
    return [(event["kind"], event["ts_ns"], event["stack_whole"], event["stack"])
            for event in ktest.dump(trace) if "stack" in event]


def folded(trace, *flags):
    return ktest.katra("export", "-f", "folded", "-o", "-", *flags, trace).stdout.splitlines()


def perfetto_samples(path):
    """Each one's thread, time and frames. An id must be defined once, and before it is used."""
    tables, samples = {number: {} for number in (5, 6, 7, 16, 17, 19)}, []
    for packet in viewers.Message(path.read_bytes()).all(1):
        for interned in packet.all(12):
            for number, table in tables.items():
                for entry in interned.all(number):
                    assert table.setdefault(entry[1], entry) is entry
        for sample in packet.all(66):
            frames = [tables[6][number] for number in tables[7][sample[4]].fields[2]]
            samples.append((sample[3], packet[8], [
                (tables[5][frame[2]][2].decode(), tables[17][tables[19][frame[3]][7]][2].decode(),
                 frame[4]) for frame in frames]))
    return samples


class Views(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.trace = scene()

    def test_dump(self):
        self.assertEqual(stacks(self.trace)[0][3][:3], [
            {"module": "libc.so.6", "offset": 0x20, "function": "memcpy"},
            {"module": "game", "offset": 0x30, "function": "Pak::operator/",
             "file": "C:\\secret\\pak.h", "line": 3, "inlined": True},
            {"module": "game", "offset": 0x30, "function": "decompress",
             "file": "/home/secret/src/chunk.c", "line": 88}])
        text = ktest.katra("dump", self.trace).stdout
        self.assertIn("\tUnityPlayer.so+0x2000\n\t?+0x99\n\t...\n", text)
        self.assertIn("\tgame+0x40 a;b\\x1b[2J", text)

    def test_a_stored_trace_with_stacks_opens_whole(self):
        self.assertEqual(stacks(STORED), stacks(self.trace))
        self.assertEqual(ktest.info(STORED)["modules"], ktest.info(self.trace)["modules"])

    def test_info(self):
        modules = ktest.info(self.trace)["modules"]
        self.assertEqual(modules[0], {"path": GAME, "id": "ab" * 20, "type": "elf", "addresses": 3,
                                      "named": 3, "with_lines": 2})
        self.assertRegex(ktest.katra("info", self.trace).stdout,
                         r"\n +2 +0 +0  /secret/UnityPlayer.so \(none\)\n")

    def test_folded(self):
        self.assertEqual(folded(self.trace), [
            'render;a:b\\x1b[2J "<x> 2500', "render;main;JS:tick /home/secret/a.js 2500",
            "render;main;decompress;Pak::operator/;memcpy 5000",
            "worker;[truncated];[unknown];[UnityPlayer.so] 1000"])
        self.assertEqual(folded(self.trace, "--waits"), ["worker;main;read 7000"])
        self.assertIn("no stack samples", ktest.katra("export", "-ffolded", "-o-",
                                                      STORED.with_name("version-1.ktr")).stderr)

    def test_perfetto(self):
        out = self.trace.with_name("out.pftrace")
        ktest.katra("export", "-o", out, self.trace)
        samples, game = perfetto_samples(out), GAME[1:]
        self.assertEqual([sample[:2] for sample in samples],
                         [(RENDER, ms * MS) for ms in (1210, 1220, 1230, 1240)] +
                         [(WORKER, 1240 * MS)])
        self.assertEqual(samples[1][2], [
            ("main", game, 0x10), ("decompress", game, 0x30), ("Pak::operator/", game, 0x30),
            ("memcpy", LIBC[1:], 0x20)])
        self.assertEqual(samples[4][2][-1][0], "UnityPlayer.so+0x1234")
        wait, = [each for each in viewers.decode(out).slices if each.category == "wait_stack"]
        self.assertEqual((wait.track, wait.start, wait.duration, wait.args),
                         ("worker 11 (waits)", 1233 * MS, 7 * MS, {"stack": "read\nmain"}))
        events = json.loads(ktest.katra("export", "-fjson", "-o-", self.trace).stdout)
        self.assertIn({"stack": "read\nmain"}, [each.get("args") for each in events["traceEvents"]])

    def test_a_cut_has_the_stacks_and_names_that_it_needs(self):
        out = ktest.scratch() / "cut.ktr"
        ktest.katra("cut", "--frame=20", "-o", out, self.trace)
        self.assertEqual(stacks(out), stacks(self.trace))
        story = Story()
        story.sample(RENDER, 1, *COPY)
        story.frames(200)
        story.sample(RENDER, 1, MAIN)
        ktest.katra("cut", "--from=1.9", "-o", out, story.save())
        self.assertEqual([(each["path"], each["addresses"], each["named"])
                          for each in ktest.info(out)["modules"]], [(GAME, 1, 1)])

    def test_anonymise_drops_folders_and_keeps_code(self):
        out = ktest.scratch() / "cut.ktr"
        ktest.katra("cut", "--anonymise", "-o", out, self.trace)
        for trace, private in ((self.trace, True), (out, False)):
            contents = ktest.run(ktest.BUILD / "selftests/fuzz/unpack", "contents", trace,
                                 text=False).stdout
            self.assertEqual([word in contents for word in (b"secret", b"000003e8", b"memcpy")],
                             [private, private, True])
        self.assertEqual(folded(out)[1:3], ["render;main;decompress;Pak::operator/;memcpy 5000",
                                            "render;main;function-1 2500"])
        self.assertEqual([frame.get("file") for frame in stacks(out)[0][3]],
                         [None, "pak.h", "chunk.c", "main.c"])
        self.assertEqual(ktest.info(out)["modules"][0]["id"], "ab" * 20)


ktest.main()

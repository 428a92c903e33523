#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra export's table, and how the command treats its files."""

import csv
import json
import unittest

import ktest
import scenes
import viewers


def table(name="game", file="/data/level.pak"):
    game = scenes.Game(name)
    game.frames(file)
    return ktest.katra("export", "-f", "csv", "-o", "-", game.write()).stdout


class Export(unittest.TestCase):
    def test_a_row_for_each_frame(self):
        rows = list(csv.DictReader(table().splitlines()))
        self.assertEqual([(int(row["Frame"]), float(row["MsBetweenPresents"]), row["Cause"])
                          for row in rows],
                         [(n, 60, "file_io") if n == 20 else (n, 10, "") for n in range(1, 41)])
        late = rows[19]
        self.assertEqual([late[key] for key in ("Application", "ProcessID", "SyncInterval", "Hitch",
                                                "CPUStartTime", "TimeInSeconds", "MsGPUBusy")],
                         ["game", "100", "1", "1", "191.000000", "0.251000000", "NA"])
        self.assertIn("level.pak", late["Detail"])
        self.assertAlmostEqual(float(late["MsCPUBusy"]) + float(late["MsCPUWait"]), 60)

    def test_formulas_stay_text(self):
        for name, shown in [("=1+1", "'=1+1"), (" @SUM(A1)", " '@SUM(A1)"), ("-2", "'-2"),
                            ('a",+1;=2', "a\",+1;'=2"), ("\t=1\x1b[2J", "\\x09=1\\x1b[2J")]:
            rows = list(csv.reader(table(name, '/x",=cmd|;=1').splitlines()))
            self.assertEqual({(row[0], len(row)) for row in rows[1:]}, {(shown, len(rows[0]))})
            self.assertIn("/x\",=cmd|;'=1", rows[20][16])

    def test_slow_calls_reach_back_and_children_go_by_their_call(self):
        game, ms, tid = scenes.Game(), scenes.MS, scenes.RENDER
        game.add(0, tid, "library_load", "named", {"key": "libmod.so"})
        game.add(ms, tid, "signal_send", "raw", {"a": 30, "b": scenes.WORKER})
        game.add(9 * ms, tid, "slow_call", "calls",
                 {"call": "poll", "object": "udp:", "duration_ns": 7 * ms})
        for at, phase in (10, "begin"), (15, "end"):
            game.add(at * ms, tid, "subprocess", "calls",
                     {"call": "system", "object": "sync", "purpose": 6}, phase=phase, span=1)
        events = json.loads(ktest.katra("export", "-f", "json", "-o", "-", game.write()).stdout)
        named = {each["name"]: each for each in events["traceEvents"] if each["ph"] in "Xi"}
        self.assertEqual(named["library_load"]["args"]["name"], "libmod.so")
        self.assertEqual(named["signal_send"]["args"]["signal_name"], "PWR")
        self.assertEqual([(each["ts"] - named["library_load"]["ts"], each["dur"],
                           each["args"]["object_name"], each["args"]["purpose_name"])
                          for each in (named["poll"], named["system"])],
                         [(2000, 7000, "udp:", "peer"), (10000, 5000, "sync", "command")])

    def test_suffix_chooses_the_format(self):
        trace = scenes.everything().write()
        for name, start in (("a.json", b"{"), ("a.csv", b"A"), ("a.pftrace", b"\n")):
            ktest.katra("export", "-o", trace.with_name(name), trace)
            self.assertEqual(trace.with_name(name).read_bytes()[:1], start)

    def test_cut_trace_gives_a_warning_and_what_it_has(self):
        trace = scenes.everything().write()
        trace.write_bytes(trace.read_bytes()[:-8])
        done = ktest.katra("export", "-f", "json", "-o", "-", trace)
        self.assertIn("incomplete", done.stderr)
        self.assertIn("Frame 40", [each["name"] for each in json.loads(done.stdout)["traceEvents"]])

    def test_garbage_gives_well_formed_files(self):
        for seed in range(8):
            trace = scenes.garbage(seed).write()
            out = trace.with_name("out")
            ktest.katra("export", "-f", "perfetto", "-o", out, trace)
            slices = viewers.decode(out).slices
            events = json.loads(ktest.katra("export", "-f", "json", "-o", "-", trace).stdout)
            self.assertEqual(sum(each["ph"] in "Xi" for each in events["traceEvents"]), len(slices))
            done = ktest.katra("mem", "--json", trace, check=False)
            self.assertTrue(json.loads(done.stdout) if done.returncode == 0 else
                            done.returncode == 1 and "katra: cannot" in done.stderr)

    def test_another_trace_is_not_replaced(self):
        trace = scenes.everything().write()
        other = trace.with_name("other.ktr")
        other.write_bytes(trace.read_bytes())
        for command in (["export", "-o"], ["report", "--html"]):
            done = ktest.katra(*command, other, trace, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn("it is a trace", done.stderr)
            self.assertEqual(other.read_bytes(), trace.read_bytes())

    def test_failures(self):
        trace = scenes.everything().write()
        before, out = trace.read_bytes(), trace.with_name("out")
        for args, status, cause in [(["-o", trace, trace], 1, "it is the input"),
                                    (["-o", out, scenes.__file__], 1, "trace"),
                                    (["-o", out / "below", trace], 1, "No such file"),
                                    ([trace], 2, "no output"),
                                    (["-f", "xml", "-o", out, trace], 2, "not a format")]:
            done = ktest.katra("export", *args, check=False)
            self.assertEqual(done.returncode, status)
            self.assertIn(cause, done.stderr)
        self.assertEqual((list(trace.parent.iterdir()), trace.read_bytes()), ([trace], before))


ktest.main()

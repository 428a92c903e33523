#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""libkatra from a program's call to katra dump, in each of the ways that a record can travel."""

import csv
import os
import platform
import shutil
import unittest

import ktest

X86 = platform.machine() == "x86_64"
PROGRAMS = ktest.BUILD / "selftests" / ("x86_64" if X86 else "arm64")
EMITTER = PROGRAMS / "emitter"
NO_RSEQ = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}
WRITERS = [(program, env) for program in [EMITTER, *[ktest.BUILD / "selftests/i386/emitter"] * X86]
           for env in ({}, NO_RSEQ)]
PHASES = ["instant", "begin", "end", "counter"]

# Each field's width in bits; negative for a signed one.
FOUR = dict(a=64, b=64, c=64, d=64)
PAYLOADS = {
    "none": {},
    "file": dict(file=64, offset=64, length=64, flags=32, result=-64),
    "mem": dict(size=64, align=32, arena=32),
    "sync": dict(kind=32, value=64),
    "thread": dict(action=32, extra=64),
    "d3d12": FOUR,
    "vulkan": FOUR,
    "gpu": dict(counter=32, value=64),
    "io": dict(queue_depth=32, latency_ns=64, bytes=64, op=32),
    "katra": dict(subsystem=16, state=16, detail=64),
    "shader": dict(stage=32, input_hash=64, output_hash=64),
    "cache": dict(layer=8, hit=8, key=64, size=64),
    "present": dict(frame=64, present_mode=32),
    "decompress": dict(input_bytes=64, output_bytes=64, format=32, latency_ns=64),
    "raw": FOUR,
}


def value(span, field, bits=64):
    number = (span * 16 + field) * 0x9e3779b97f4a7c15 % (1 << abs(bits))
    return number - (1 << 64) if bits < 0 and number >> 63 else number


def play(scene, *flags, program=EMITTER, env=None, groups="app"):
    """Returns the events and the program's output."""
    with open(ktest.scratch() / "out", "w+") as out:
        trace = ktest.record([program, *scene.split()], "--events", groups, *flags, env=env,
                             stdout=out)
        out.seek(0)
        return ktest.dump(trace), out.read()


def own(events):
    return [event for event in events if event["origin"] == "user"]


def marks(events):
    return [event["payload"]["name"] for event in events if event["kind"] == "katra_mark"]


def kinds():
    return [line.split() for line in ktest.katra("kinds").stdout.splitlines()]


class Vocabulary(unittest.TestCase):
    @ktest.needs_shared
    def test_indices_and_names_are_the_given_ones(self):
        with open(ktest.SHARED / "vocabulary.tsv") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        expected = {(row["index"], row["name"], row["scope"]) for row in rows
                    if row["table"] == "kind" and row["name"] != "d3d12"}
        expected |= {("13." + row["index"], row["name"], "windows_facing") for row in rows
                     if row["table"] == "d3d12_call"}
        self.assertEqual({tuple(line[:3]) for line in kinds() if float(line[0]) < 128}, expected)

        prefixes = dict(d3d12_call="", vulkan_call="vulkan_", promotion_state="promotion_")
        checks = [f"_Static_assert(KATRA_{prefixes.get(row['table'], row['table'] + '_').upper()}"
                  f"{row['name'].upper()} == {row['index']}, \"\");" for row in rows]
        ktest.run("cc", "-fsyntax-only", "-I", ktest.BUILD / "include", "-xc", "-",
                  input="\n".join(["#include <katra.h>", *checks]))

    def test_a_cxx_program_can_use_the_library(self):
        program = ktest.scratch() / "program"
        ktest.run("c++", "-std=c++11", "-Wall", "-Wextra", "-Werror", "-I", ktest.BUILD / "include",
                  "-xc++", "-", "-o", program, "-L", ktest.BUILD / "lib", "-lkatra",
                  f"-Wl,-rpath,{ktest.BUILD}/lib",
                  input='#include <katra.h>\nint main() { KATRA_ZONE("z"); katra_mark("C++"); }')
        self.assertEqual(marks(play("", program=program)[0]), ["C++"])

    def test_the_compiler_hashes_only_a_literal_name(self):
        def assembly(compiler, name, *flags, before=""):
            source = (f"#include <katra.h>\n{before}\n"
                      f"void f(const char *name) {{ KATRA_ZONE({name}); }}")
            return ktest.run(compiler, "-O2", "-Wall", "-Werror", "-I", ktest.BUILD / "include",
                             *flags, "-xc", "-S", "-o", "-", "-", input=source).stdout

        for compiler in filter(shutil.which, ("cc", "clang")):
            literal = assembly(compiler, '"Renderer::DrawOpaqueGeometry01"')
            self.assertIn("katra_write_zone", literal)
            self.assertNotIn("mul", literal)
            self.assertNotRegex(assembly(compiler, "name"), "katra_write_zone|strlen")
            # Such a program would take a missing weak function for a present one.
            self.assertNotIn("katra_write_zone", assembly(compiler, '"z"', "-fno-pie"))
            self.assertIn("katra_write_", assembly(compiler, '"z"', "-std=gnu89", "-w"))
            self.assertIn("katra_write_", assembly(
                compiler, '"z"', before='__attribute__((target("general-regs-only")))'))

    def test_a_program_runs_with_a_library_that_has_no_literal_zones(self):
        folder = ktest.scratch()
        (folder / "map").write_text("KATRA_1 { global: katra_*; local: katra_write_zone; *; };")
        objects = (ktest.BUILD / "obj/native/lib/game/libkatra").glob("*.o")
        ktest.run("cc", "-shared", "-o", folder / "libkatra.so.1", *objects,
                  f"-Wl,--version-script,{folder}/map")
        self.assertNotIn("katra_write_zone", ktest.run("nm", "-D", folder / "libkatra.so.1").stdout)
        events, _ = play("zones", env={"LD_PRELOAD": str(folder / "libkatra.so.1")})
        self.assertEqual(own(events)[-4]["payload"]["name"], "literal \ufffd")

    def test_views_lie_over_the_payload_in_c_and_cxx(self):
        source = """#include <katra/views.h>
            int main(void) {
                struct katra_vulkan_payload old = { 1, 2, 3ULL << 32, 4 };
                union katra_vulkan_view view = { .payload = old };
                union katra_raw_view raw = { .frequency = { .khz = 5, .cpu = 6, .unused = {} } };
                return !(view.object.usage == 2 && view.object.format == 3 && raw.payload.b == 6);
            }"""
        program = ktest.scratch() / "program"
        for compiler in (["cc", "-xc"], ["c++", "-std=c++20", "-xc++"]):
            ktest.run(*compiler, "-Wall", "-Wextra", "-Werror", "-I", ktest.BUILD / "include", "-",
                      "-o", program, input=source)
            ktest.run(program)

    def test_the_library_needs_libc_alone(self):
        dynamic = ktest.run("readelf", "-d", ktest.BUILD / "lib/libkatra.so").stdout
        needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
        self.assertEqual([name for name in needed if not name.startswith("ld-")], ["libc.so.6]"])


class Trip(unittest.TestCase):
    def each_writer(self, scene):
        for program, env in WRITERS:
            yield (f"{program.parent.name} {env}", env, *play(scene, program=program, env=env))

    def test_every_kind_and_payload(self):
        names = [line[1] for line in kinds() if float(line[0]) < 128]
        self.assertEqual(len(names), 81)
        expected = []
        for name in names:
            for payload, fields in PAYLOADS.items():
                span = len(expected) + 1
                expected.append((name, PHASES[span % 4], span, payload,
                                 {field: value(span, n, bits)
                                  for n, (field, bits) in enumerate(fields.items())}))
        for label, env, events, fallbacks in self.each_writer("vocabulary"):
            seen = [(e["kind"], e["phase"], e["span"], e["payload_type"], e["payload"])
                    for e in own(events)]
            self.assertEqual(len(seen), len(expected), label)
            for got, wanted in zip(seen, expected):
                self.assertEqual(got, wanted, label)
            self.assertEqual(int(fallbacks) >= len(expected), bool(env), label)

    def test_optional_fields(self):
        for label, _, events, _ in self.each_writer("optional"):
            self.assertEqual([event["span"] for event in own(events)], list(range(16, 32)), label)
            for event in own(events):
                span = event["span"]
                self.assertEqual(
                    [event.get(name) for name in ("request", "causes", "resource", "cost_ns",
                                                  "confidence")],
                    [value(span, 4) if span & 1 else None,
                     [value(span, 5), value(span, 6)] if span & 2 else None,
                     {"domain": 300, "id": value(span, 7)} if span & 4 else None,
                     value(span, 8) if span & 8 else None, 75 if span & 8 else None], label)
                self.assertEqual(event.get("call_index", 0), span % 15)
                self.assertEqual(event["payload"], {f: value(span, n) for n, f in enumerate(FOUR)})

    def test_zones_counters_frames_and_strings(self):
        events = own(play("names")[0])
        long_name = "".join(chr(ord("a") + i % 26) for i in range(4096))
        self.assertEqual(
            [(e["kind"], e["phase"], e["payload"].get("name") or e["payload"].get("path"))
             for e in events],
            [("katra_zone", "begin", "outer"),
             ("katra_zone", "begin", 'inner \033[2J"<b>\ufffd'),
             ("katra_counter", "counter", "entities"),
             ("katra_zone", "end", None), ("katra_zone", "end", None),
             ("katra_mark", "instant", long_name), ("file_open", "instant", "/a/level.pak"),
             ("present", "instant", None), ("present", "instant", None)])
        self.assertEqual([e["span"] for e in events[:2]], [events[4]["span"], events[3]["span"]])
        self.assertNotEqual(events[0]["span"], events[1]["span"])
        self.assertEqual(events[2]["payload"]["value"], -5)
        self.assertEqual([e["payload"]["frame"] for e in events[-2:]], [0, 1])

    def test_zones_with_literal_and_varying_names(self):
        expected = [name for i in range(1000) for name in ("literal \ufffd", f"varies {i % 3}")]
        for label, _, events, _ in self.each_writer("zones"):
            begins, ends = own(events)[::2], own(events)[1::2]
            self.assertEqual([event["payload"].get("name") for event in begins],
                             [*expected, expected[0], None], label)
            self.assertEqual([(event["phase"], event["span"]) for event in ends],
                             [("end", event["span"]) for event in begins], label)
            self.assertEqual(len({event["span"] for event in begins}), len(begins), label)

    def test_nothing_is_recorded_during_a_pause(self):
        events, _ = play("paused", groups="all")
        order = [event["kind"] for event in events]
        self.assertEqual(order.index("resume"), order.index("pause") + 1)
        self.assertEqual(marks(events), ["before", "after"])

    def test_fork_and_exec(self):
        for label, _, events, output in self.each_writer("family"):
            parent, child = map(int, output.split())
            self.assertEqual([(e["payload"].get("name"), e["pid"], e["tid"] == e["pid"])
                              for e in own(events)],
                             [("parent", parent, True), ("child's thread", child, False),
                              ("child", child, True), (None, child, True),
                              ("parent", parent, True)], label)

    def test_a_program_that_reuses_every_descriptor(self):
        for label, _, events, _ in self.each_writer("closing"):
            self.assertEqual(marks(events), ["before", "after", "thread"], label)

    def test_detaching_under_a_writer(self):
        for env in ({}, NO_RSEQ):
            events, _ = play("detaching", "--lane-size", "4K", env=env)
            self.assertEqual(marks(events), ["back"])
            self.assertFalse([e for e in events if e["kind"] == "lost" and e["payload"]["reason"]])

    def test_dlclose_after_a_write(self):
        events, _ = play(str(ktest.BUILD / "lib/libkatra.so.1"), program=PROGRAMS / "unloader")
        self.assertEqual([event["payload"]["frame"] for event in own(events)], list(range(20)))

    def test_without_a_session_nothing_happens(self):
        ktest.run(EMITTER, "unrecorded")
        ktest.run(EMITTER, "unrecorded", env={"KATRA_SHARED": "/nonexistent"})

    def test_a_full_lane_is_counted_exactly_in_the_file(self):
        events, _ = play("marks 200000", "--lane-size", "4K")
        losses = [e for e in events if e["kind"] == "lost" and e["payload"]["lane"] == 0]
        numbers = [event["payload"]["a"] for event in own(events)]
        self.assertTrue(losses)
        self.assertEqual(len(numbers) + sum(e["payload"]["count"] for e in losses), 200000)
        self.assertEqual(numbers, sorted(set(numbers)))
        # Each hole in the numbers lies in an interval that the file declares.
        for before, after in zip(own(events), own(events)[1:]):
            if after["payload"]["a"] != before["payload"]["a"] + 1:
                self.assertTrue(any(e["ts_ns"] <= after["ts_ns"] and before["ts_ns"] <=
                                    e["ts_ns"] + e["payload"]["duration_ns"] for e in losses))


class Time(unittest.TestCase):
    def check(self, command, *flags, offset_s=0):
        """Events lie between the program's own readings, with the kernel's switches in order."""
        trace = ktest.record([*command, EMITTER, "naps", 10], "--events", "sched", *flags)
        events = ktest.dump(trace)
        times = [event["ts_ns"] for event in events]
        self.assertEqual(times, sorted(times))
        naps = [event for event in events if event["kind"] == "katra_counter"]
        self.assertEqual(len(naps), 21)
        slack = 500_000 if ktest.GUEST else 50_000
        for event, following in zip(naps, naps[1:]):
            seen = event["ts_ns"] + offset_s * 10**9
            self.assertGreaterEqual(seen, event["payload"]["value"] - slack)
            self.assertLessEqual(seen, following["payload"]["value"] + slack)
        if not ktest.GUEST:
            return

        tid, story = naps[0]["tid"], ""
        self.assertEqual(naps[0]["thread"], "emitter")
        for event in events[events.index(naps[0]):events.index(naps[-1]) + 1]:
            payload = event["payload"]
            if event["kind"] == "katra_counter":
                story += payload["name"][0]
            elif event["kind"] == "context_switch" and event["tid"] == tid:
                story += "O" if payload["state"] == 1 else "o"
            elif event["kind"] == "context_switch" and payload["next_tid"] == tid:
                story += "I"
        # awake, sleeping, Out asleep, In; and between any two, out and In for another reason
        self.assertRegex(story.replace("oI", ""), r"^(a(OI)*s(OI)*){10}a$")
        self.assertGreaterEqual(story.replace("oI", "").count("sOI"), 5)

    def test_default_clock(self):
        self.check([])

    def test_monotonic_clock(self):
        self.check([], "--clock", "monotonic")

    @unittest.skipUnless(os.geteuid() == 0, "making a namespace needs root")
    def test_in_a_pid_namespace(self):
        self.check(["unshare", "--pid", "--fork", "--mount-proc"])

    @unittest.skipUnless(os.geteuid() == 0, "making a namespace needs root")
    def test_in_a_time_namespace(self):
        for flags in ([], ["--clock", "monotonic"]):
            self.check(["unshare", "--time", "--fork", "--monotonic", 5000], *flags, offset_s=5000)


ktest.main()

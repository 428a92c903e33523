#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Unwinds at every instruction of a program, and compares with the calls that were seen."""

import json
import os
import platform
import re
import shutil
import sys
import unittest

import ktest

sys.path.insert(0, str(ktest.ROOT / "selftests/wine"))
import programs  # noqa: E402

HERE = ktest.ROOT / "selftests/code"
ARCH = platform.machine().replace("aarch64", "arm64")
TOOLS = ktest.BUILD / "selftests" / ARCH

on_x86 = unittest.skipUnless(ARCH == "x86_64", "needs x86-64")


def build(compiler, *flags, name="subject"):
    program = ktest.scratch() / name
    ktest.run(compiler, "-O2", HERE / "subject.c", "-o", program, *flags)
    return program


class Steps(unittest.TestCase):
    def step(self, *command, env=None):
        steps = ktest.scratch() / "steps"
        self.addCleanup(steps.unlink, missing_ok=True)
        # Wine's server would hold a pipe open.
        with open(steps.with_name("log"), "w+") as log:
            done = ktest.run(TOOLS / "code-stepper", steps, *command, env=env, check=False,
                             stdout=log, stderr=log)
            log.seek(0)
            self.assertEqual(done.returncode, 0, log.read())
        return steps

    def judge(self, steps, *flags, short=0.0, gapped=0.0, good="exact"):
        """No frame may be wrong. short and gapped are the shares of samples that may lack some."""
        with open(steps) as file:
            done = ktest.run(TOOLS / "code-judge", *flags, ktest.scratch(), stdin=file)
        counts = json.loads(done.stdout)
        why = f"{counts}\n{done.stderr}"
        print(f"# {counts[good]} of {counts['steps']} stacks are right and complete")
        self.assertGreater(counts["steps"], 50)
        self.assertEqual(counts[good] + counts["shorter"] + counts["gapped"], counts["steps"], why)
        self.assertLessEqual(counts["shorter"], short * counts["steps"], why)
        self.assertLessEqual(counts["gapped"], gapped * counts["steps"], why)
        self.assertLessEqual(counts["falsely_whole"], counts["gapped"], why)
        self.assertGreaterEqual(counts["whole"], counts[good], why)
        return counts


class Elf(Steps):
    # Only x86-64 describes its PLT, vDSO and epilogues in full.
    short = 0.0 if ARCH == "x86_64" else 0.03

    def test_gcc(self):
        program = build("gcc")
        for scene in "all", "thread":
            modules = self.judge(self.step(program, scene), short=self.short)["modules"]
        self.assertLessEqual({"libc.so.6", "[vdso]"}, set(modules))
        self.assertTrue([name for name in modules if name.startswith("ld-linux")])
        notes = ktest.run("readelf", "-n", program).stdout
        self.assertEqual([modules["subject"]], re.findall(r"Build ID: (\w+)", notes))

    def test_clang(self):
        self.judge(self.step(build("clang"), "all"), short=self.short)

    def test_no_search_table(self):
        program = build("gcc", "-static", "-Wl,--no-eh-frame-hdr")
        self.assertNotIn("GNU_EH_FRAME", ktest.run("readelf", "-l", program).stdout)
        self.judge(self.step(program, "all"), short=self.short)

    def test_addresses_apart_from_file_offsets(self):
        program = build("gcc", "-Wl,-z,noseparate-code,--section-start=.text=0x765430")
        self.judge(self.step(program, "shapes"), short=self.short)

    def test_debug_frame(self):
        """backtrace() cannot read it, so the truth lacks the outer calls."""
        program = build("gcc", "-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
        self.judge(self.step(program, "shapes"), good="longer", short=self.short)

    def test_jit(self):
        counts = self.judge(self.step(build("gcc"), "jit"), short=0.03, gapped=0.01)
        self.assertIn("[jit]", counts["modules"])

    def test_stripping_keeps_a_hashed_id(self):
        def id_of(program):
            return self.judge(self.step(program, "shapes"), short=self.short)["modules"]["subject"]

        program = build("gcc", "-g", "-Wl,--build-id=none")
        before = id_of(program)
        ktest.run("strip", program)
        self.assertEqual(id_of(program), before)
        self.assertNotEqual(id_of(build("gcc", "-O1", "-Wl,--build-id=none")), before)

    @on_x86
    def test_i386(self):
        """Some of glibc's assembly pushes a register without saying so."""
        program = build("i686-linux-gnu-gcc")
        for scene in "all", "thread":
            self.assertIn("[vdso]", self.judge(self.step(program, scene), short=0.02)["modules"])

    @on_x86
    def test_i386_without_its_vdso(self):
        steps = self.step(build("i686-linux-gnu-gcc"), "all")
        self.assertEqual(self.judge(steps, "--no-vdso", short=0.08)["modules"]["[vdso]"], "")


class Sampled(unittest.TestCase):
    def test_a_large_program_against_libdw(self):
        source = ktest.scratch() / "slow.cc"
        source.write_text("#include <regex>\nauto f(char *text) { return std::regex(text); }")
        counts = json.loads(ktest.run(TOOLS / "code-sampler", "clang++", "-O1", "-c", source,
                                      "-o", source.with_suffix(".o")).stdout)
        print(f"# {counts}")
        self.assertGreater(counts["samples"], 100)
        self.assertEqual(counts["different"], 0)
        self.assertLess(counts["shorter"], 0.02 * counts["samples"])
        # ld.so's first function has no table, so the samples before main() are not whole.
        self.assertGreater(counts["whole"], 0.8 * counts["samples"])


@on_x86
class Arm64(Steps):
    def test_in_a_guest(self):
        program = build("aarch64-linux-gnu-gcc", "-static", "-mbranch-protection=pac-ret")
        scenes = "all", "thread", "jit"
        shutil.copy(ktest.BUILD / "selftests/arm64/code-stepper", program.parent)
        ktest.run(ktest.ROOT / "selftests/vm/run", "-a", "arm64", "-c", 1, "--no-module",
                  "--timeout", 300, "-d", program.parent, "--", "sh", "-ec",
                  "; ".join(f"./code-stepper {scene} {program} {scene}" for scene in scenes))
        for scene in scenes:
            self.judge(program.parent / scene, short=0.03, gapped=0.01 * (scene == "jit"))


@programs.needs_wine
class Windows(Steps):
    """In the rig there is no compiler, so the build has made the programs."""

    folder = ktest.BUILD / "selftests/code"

    @classmethod
    def setUpClass(cls):
        cls.env = {} if "KATRA_RIG" in os.environ else programs.Game("console.exe").env
        cls.addClassCleanup(ktest.run, "wineserver", "--wait", env=cls.env)
        cls.addClassCleanup(ktest.run, "wineserver", "--kill", env=cls.env, check=False)

    def play(self, name, scene):
        # The other loader would start the program in a new process.
        loader = "/usr/lib/wine/wine64" if name == "subject64.exe" else "wine"
        return self.step(loader, self.folder / name, scene, env=self.env)


class Windows64(Windows):
    # mingw's stack probe has no entry in .pdata, and is a large part of these short runs.
    short = 0.05

    def test_across_the_boundary(self):
        for scene in "all", "thread":
            steps = self.play("subject64.exe", scene)
            counts = self.judge(steps, short=0.02)
            self.assertGreater(counts["crossings"], 500)
        self.assertEqual(self.judge(steps, "--anonymous", short=0.02), counts)

    def test_id(self):
        counts = self.judge(self.play("subject64.exe", "shapes"), short=self.short)
        self.assertEqual(counts["modules"]["subject64.exe"], "0123456789abcdef02468ace13579bdf1")

    def test_frames_of_other_compilers(self):
        self.judge(self.play("subject64.exe", "handwritten"))

    def test_apc_and_exception(self):
        for scene in "apc", "exception":
            self.judge(self.play("subject64.exe", scene), short=self.short)

    def test_window_procedure(self):
        """Wine 8 leaves no way back from it, so there every stack must end early."""
        old = programs.is_wine_8()
        self.judge(self.play("subject64.exe", "callback"), short=1 if old else self.short)


class Windows32(Windows):
    def test_across_the_boundary(self):
        counts = self.judge(self.play("subject32.exe", "all"), short=0.02)
        self.assertGreater(counts["crossings"], 500)

    def test_frame_pointers(self):
        """A function without a frame hides its caller."""
        self.judge(self.play("subject32-bare.exe", "shapes"), gapped=0.25)


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The archive of make dist, on systems that have nothing else, in a home folder with a space."""

import json
import os
import platform
import re
import shlex
import shutil
import unittest

import ktest
from installed import VERSION, findings, make, readme_block
from ktest import run

HOME = "/home/deck's user"
TOP = f"katra-{VERSION}"
X86 = platform.machine() == "x86_64"
FLAVOURS = ["native", "i386"] if X86 else ["native"]
PACKAGING = ktest.ROOT / "tools/packaging/dist"


def setUpModule():
    global archive, programs, tree
    out = ktest.scratch()
    make("dist", f"DIST_OUT={out}")
    (archive,) = out.iterdir()
    programs = ktest.BUILD / "obj-dist" / os.path.basename(run(PACKAGING / "root").stdout.strip())
    run(PACKAGING / "make", programs, "dist-programs")
    tree = ktest.scratch().resolve() / "SD card" / TOP
    tree.parent.mkdir()
    run("tar", "-xf", archive, "-C", tree.parent)


def elf_files():
    return [path for path in tree.rglob("*")
            if path.is_file() and not path.is_symlink() and path.read_bytes()[:4] == b"\x7fELF"]


class Contents(unittest.TestCase):
    def test_files(self):
        self.assertEqual(archive.name, f"{TOP}-{platform.machine()}.tar.gz")
        self.assertEqual(os.listdir(tree.parent), [TOP])
        shims = ["libkatra-preload.so", "libkatra-vulkan.so"] + ["katra.dll"] * X86
        for name in ("README", "bin/katra-record", "share/man/man1/katra-record.1",
                     "share/doc/katra/players/install.md", f"src/{TOP}/dkms.conf",
                     "libexec/katra/install-module",
                     *(f"{lib}/katra/{shim}" for lib in ["lib"] + ["lib32"] * X86
                       for shim in shims)):
            self.assertTrue((tree / name).is_file(), name)

    def test_nothing_needs_more_than_glibc_2_31(self):
        self.assertGreaterEqual(len(elf_files()), 5)
        for path in elf_files():
            for library in ktest.needed_libraries(path):
                self.assertRegex(library, r"^lib(c|m|dl|rt|pthread|katra)\.so", path)
            needs = run("readelf", "-V", path).stdout.partition("Version needs")[2]
            self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 31, path)

    def test_each_linked_library_has_its_licence(self):
        flags = run("make", "-s", "-C", ktest.ROOT, "--eval", "libraries: ; @echo $(TOOL_LDLIBS)",
                    "libraries").stdout
        notices = tree / "share/doc/katra/third-party"
        for name in set(re.findall(r"-l(\S+)", flags)) - {"m"} | {"bz2"}:
            text = (notices / ("zlib1g" if name == "z" else f"lib{name}")).read_text()
            self.assertRegex(text, r"(?is)^From the Debian source package \S+ \S+.*copyright")
        self.assertTrue((notices / "LGPL-2.1").exists())


class Debian11(unittest.TestCase):
    """As a user who is not root, with the system read-only."""

    release, packages = 11, ()

    def setUp(self):
        self.root = run(ktest.ROOT / "selftests/install/root", self.release,
                        *self.packages).stdout.strip()
        self.home = ktest.scratch()
        shutil.copy(archive, self.home)
        shutil.copytree(programs / "selftests", self.home / "tests")
        for name in "data", "other":
            (self.home / name).write_text("x" * 1000)
        self.unpack, self.doctor, self.report = readme_block("If you play")
        self.shell(self.unpack)

    def shell(self, script, env={}, mounts=(), **options):
        return run("env", "-i", "PATH=/usr/bin:/bin", f"HOME={HOME}",
                   *(f"{name}={value}" for name, value in env.items()), "bwrap", "--unshare-user",
                   "--unshare-pid", "--uid", 1000, "--gid", 1000, "--ro-bind", self.root, "/",
                   "--dev", "/dev", "--proc", "/proc", "--ro-bind", "/sys", "/sys",
                   "--tmpfs", "/tmp", "--tmpfs", "/home", "--bind", self.home, HOME,
                   "--chdir", HOME, *mounts, "bash", "-c", script, timeout=300, **options)

    def katra(self, arguments, **options):
        return self.shell(f"{TOP}/bin/katra {arguments}", **options)

    def kinds(self, command, **options):
        done = self.katra(f"record -qfo t.ktr -- {command}", **options)
        self.assertNotIn("ld.so", done.stderr)
        return json.loads(self.katra("info --json t.ktr").stdout)["kinds"]

    def test_the_readme_for_players(self):
        (line,) = re.findall(r"(?m)^ +(.*%command%)$", self.shell(self.doctor).stdout)
        self.shell(line.replace("%command%", "tests/install/game-native"))
        self.assertRegex(self.shell(self.report).stdout, r"frame 40 +[\d.]+ ms")

    def test_the_lines_for_lutris_and_heroic(self):
        lines = json.loads(self.katra("doctor --json").stdout)["launch"]
        for number, words in enumerate((
                shlex.split(lines["lutris"]),
                [lines["heroic_wrapper"], *shlex.split(lines["heroic_arguments"])]), 1):
            self.shell(shlex.join([*words, f"tests/install/game-{FLAVOURS[-1]}"]))
            report = json.loads(self.katra(f"report --json game-00{number}.ktr").stdout)
            self.assertIn(40, [hitch["frame"] for hitch in report["hitches"]])

    def test_doctor(self):
        checks = findings(self.katra("doctor --json"))
        for name in ["preload"] + ["32-bit shims"] * X86:
            self.assertEqual(checks[name]["status"], "ok")
        self.assertEqual(checks["rseq"]["status"], "ok" if self.release > 11 else "note")
        self.assertEqual(shlex.split(checks["module"]["fix"]),
                         ["sudo", f"{HOME}/{TOP}/libexec/katra/install-module"])
        refusal = self.shell(checks["module"]["fix"].removeprefix("sudo"), check=False)
        self.assertIn("it needs root", refusal.stderr)

    def test_the_preload_records_in_both_classes(self):
        for flavour in FLAVOURS:
            with self.subTest(flavour):
                self.assertIn("file_read", self.kinds(f"tests/install/game-{flavour}"))
                self.assertIn("sync_wait", self.kinds(f"tests/preload/threads-{flavour} blocking"))
                self.kinds(f"tests/preload/allocator-{flavour}")

    def test_a_game_gets_nothing_but_the_shims(self):
        def loaded(prefix):
            maps = self.shell(f"{prefix} cat /proc/self/maps").stdout
            return set(re.findall(r"/(lib[a-z-]+?)(?:-2\.31)?\.so", maps))

        record = f"{TOP}/bin/katra record -qfo t.ktr --"
        self.assertEqual(loaded(record) - loaded("") - {"libdl", "libpthread", "librt"},
                         {"libkatra", "libkatra-preload"})
        self.assertNotIn("LD_LIBRARY_PATH", self.shell(f"{record} env").stdout)
        probe = "tests/install/probe stat stat64 lstat fstatat closefrom"
        self.assertEqual(self.shell(f"{record} {probe}").stdout, self.shell(probe).stdout)

    def test_the_other_commands(self):
        self.kinds("tests/install/game-native")
        for command, words in (("export -f json -o - t.ktr", "traceEvents"),
                               ("report --html - t.ktr", "</html>"), ("diff t.ktr t.ktr", "frame")):
            self.assertIn(words, self.katra(command).stdout)
        self.katra("export -o t.pftrace t.ktr")
        # On a busy machine it loses events, and says so with its status.
        self.assertIn("a 64-byte event", self.katra("bench", check=False).stdout)


class Debian12(Debian11):
    release = 12


class Debian13(Debian11):
    release = 13


class Debian11WithMesa(Debian11):
    packages = ("mesa-vulkan-drivers", "vulkan-tools", "libgl1-mesa-dri", "mesa-utils")

    def test_vulkan_and_opengl(self):
        with ktest.xvfb(glx=True) as display:
            options = {"mounts": ("--bind", "/tmp/.X11-unix", "/tmp/.X11-unix"),
                       "env": {"DISPLAY": display["DISPLAY"], "LIBGL_ALWAYS_SOFTWARE": 1}}
            # This Mesa's Vulkan cannot present without a GPU.
            self.assertIn("vk_device", self.kinds("vulkaninfo"))
            gears = self.kinds("sh -c 'timeout 5 glxgears; true'", **options)
            self.assertGreater(gears["gl_present"], 1)


class SteamsContainer(unittest.TestCase):
    def test_the_layer_and_both_preloads_get_in(self):
        folder = ktest.scratch().resolve()
        (folder / "data").write_text("x")
        for flavour in FLAVOURS:
            shutil.copy(programs / f"selftests/install/game-{flavour}", folder)
        for flags in [], ["--folders"]:
            with self.subTest(flags), ktest.xvfb() as display:
                done = run(tree / "bin/katra-record", "-qfo", "t.ktr", "--",
                           ktest.ROOT / "selftests/start/vessel", *flags, "sh", "-ec",
                           "vkcube --c 7; for game in ./game-*; do $game; done", cwd=folder,
                           env=display)
                self.assertNotIn("ld.so", done.stderr)
                self.assertEqual(ktest.info(folder / "t.ktr")["kinds"]["vk_present"], 7)
                readers = {event["pid"] for event in ktest.dump(folder / "t.ktr")
                           if event["payload"].get("path") == str(folder / "data")}
                self.assertEqual(len(readers), len(FLAVOURS))


if __name__ == "__main__":
    ktest.main()

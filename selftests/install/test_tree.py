#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The installed tree, made with DESTDIR so that nothing here touches the system."""

import os
import platform
import re
import shlex
import unittest

import ktest
from installed import PACKAGES, VERSION, check_example, findings, make, manual_block
from ktest import run

HAS_I386 = (ktest.BUILD / "lib32/libkatra.so").exists()
needs_i386 = unittest.skipUnless(HAS_I386, "the 32-bit library was not built")


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def commands():
    return re.findall(r"^  (\w+) ", ktest.katra("--help").stdout, re.MULTILINE)


def long_options(command):
    text = ktest.katra(command, "--help").stdout
    terms = re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE)
    return set(re.findall(r"--[\w-]+", " ".join(terms)))


def setUpModule():
    global tree, katra
    stage = ktest.scratch()
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/katra", umask=0o077)
    tree = (stage / "opt/katra").rename(ktest.scratch() / "moved")
    katra = tree / "bin/katra"


class Tree(unittest.TestCase):
    def test_files(self):
        self.assertLessEqual({
            "bin/katra-record", f"lib/libkatra.so.1.{VERSION}", "include/katra.h",
            f"src/katra-{VERSION}/dkms.conf", "share/man/man1/katra-record.1",
            "lib/udev/rules.d/70-katra.rules", "lib/modules-load.d/katra.conf",
            "share/bash-completion/completions/katra-record"}, set(files(tree)))

    def test_all_is_readable_and_nothing_leads_outside(self):
        for path in tree.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(tree), path)
            self.assertIn(path.stat().st_mode & 0o777, (0o644, 0o755), path)

    def test_a_moved_tree_uses_its_own_shims(self):
        trace = ktest.scratch() / "cube.ktr"
        with ktest.xvfb() as env:
            done = run(tree / "bin/katra-record", "-o", trace, "--", "vkcube", "--c", 10,
                       env=env | {"LD_DEBUG": "files"})
        loaded = re.findall(r"calling init: (.*libkatra.*)", done.stderr)
        self.assertEqual(sorted(os.path.relpath(os.path.realpath(path), tree) for path in loaded),
                         ["lib/katra/libkatra-preload.so", "lib/katra/libkatra-vulkan.so",
                          f"lib/libkatra.so.1.{VERSION}"])
        self.assertEqual(ktest.info(trace)["kinds"]["vk_present"], 10)
        checks = findings(run(katra, "doctor", "--json", check=False))
        self.assertIn(f"finds it in {tree}", checks["vulkan layer"]["text"])

    def test_uninstall_leaves_what_was_there(self):
        stage = ktest.scratch() / "it's staged"
        (stage / "usr/bin").mkdir(parents=True)
        (stage / "usr/share").mkdir(mode=0o750)
        (stage / "usr/bin/other").touch()
        before = files(stage)
        place = (f"DESTDIR={stage}", "PREFIX=/usr")
        make("install", *place)
        (stage / "usr/bin/dropped").touch()
        with open(stage / "usr/share/katra/installed", "a") as installed:
            installed.write("bin/dropped\n")
        make("install", *place)
        self.assertFalse((stage / "usr/bin/dropped").exists(), "an upgrade removes old files")
        make("uninstall", *place)
        self.assertEqual(files(stage), before)
        self.assertEqual((stage / "usr/share").stat().st_mode & 0o777, 0o750)
        self.assertIn("give the PREFIX", make("uninstall", *place, check=False).stderr)

    def test_a_relative_prefix_is_refused(self):
        stage = ktest.scratch()
        done = make("install", f"DESTDIR={stage}/", "PREFIX=here", check=False)
        self.assertIn("PREFIX must start with /", done.stderr)
        self.assertEqual(files(stage), [])

    def test_the_packages_hold_the_tree_once(self):
        folder = ktest.scratch()
        make("deb", f"DEB_OUT={folder}")
        packed = []
        for package in PACKAGES:
            (deb,) = folder.glob(f"{package}_{VERSION}_*.deb")
            packed += re.findall(r"^[^d].*? \./usr/(\S+?)(?:\.gz)?(?: ->.*)?$",
                                 run("dpkg-deb", "-c", deb).stdout, re.MULTILINE)
        expected = {name for name in files(tree)
                    if (tree / name).is_symlink() or not (tree / name).is_dir()}
        expected -= {"share/katra/installed", "libexec/katra/uninstall",
                     "libexec/katra/install-module"}
        expected |= {f"share/doc/{package}/{name}" for package in PACKAGES
                     for name in ("copyright", "changelog")}
        self.assertEqual(sorted(packed), sorted(expected))


class Example(unittest.TestCase):
    def build_and_record(self, libdir, *compiler):
        folder = ktest.scratch()
        (folder / "game.c").write_text(manual_block("c"))
        flags = run("pkg-config", "--cflags", "--libs", f"katra = {VERSION}",
                    env={"PKG_CONFIG_PATH": f"{tree}/{libdir}/pkgconfig"}).stdout
        run(*compiler, "-Wall", "-Wextra", "-Werror", "game.c", "-o", "game", *shlex.split(flags),
            f"-Wl,-rpath,{tree}/{libdir}", cwd=folder)
        run(katra, "record", "-o", "game.ktr", "--", "./game", cwd=folder)
        check_example(katra, folder / "game.ktr")

    def test_c(self):
        self.build_and_record("lib", "cc")

    def test_cxx(self):
        self.build_and_record("lib", "c++", "-x", "c++")

    if platform.machine() == "x86_64":
        @needs_i386
        def test_32_bit(self):
            self.build_and_record("lib32", "i686-linux-gnu-gcc")


class Manual(unittest.TestCase):
    def page(self, name, section=1):
        done = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=9999n",
                   tree / f"share/man/man{section}/{name}.{section}")
        self.assertEqual(done.stderr, "")
        return done.stdout

    def test_each_page_has_every_word_of_the_help(self):
        overview = self.page("katra")
        for command in commands():
            with self.subTest(command):
                self.assertIn(f"katra-{command}(1)", overview)
                words = ktest.katra(command, "--help").stdout.split()[1:]
                page = re.sub(r"(?m)^[A-Z]+$", "", self.page(f"katra-{command}"))
                self.assertIn(" ".join(words), " ".join(page.split()))

    def test_libkatra_is_described_as_its_header_has_it(self):
        page = self.page("libkatra", 3)
        synopsis, description = re.search(r"(?s)SYNOPSIS(.*)Compile and(.*)", page).groups()
        header = tree / "include/katra.h"
        code = run("cc", "-E", "-P", "-I", header.parent, header).stdout
        functions = set(re.findall(r"\b(katra_(?!write|zone_cleanup)\w+)\(", code))
        self.assertEqual(set(re.findall(r"\b(katra_\w+)\(", description)), functions)
        macros = set(re.findall(r"#define (KATRA_\w+)\(", header.read_text()))
        helpers = {"KATRA_SPAN_WORD", "KATRA_DEFINE_EMIT", "KATRA_PASTE", "KATRA_PASTE_"}
        self.assertEqual(set(re.findall(r"(KATRA_\w+)\(", description)), macros - helpers)
        for constant in re.findall(r"KATRA_\w+\b(?!\()", description):
            self.assertRegex(code, rf"\b{constant}\b")
        # A prototype that differs from the header's does not compile.
        run("cc", "-fsyntax-only", "-Werror", "-I", header.parent, "-xc", "-",
            input=synopsis.replace("KATRA_ZONE(name);", ""))

    def test_libkatras_example(self):
        source, commands = re.search(r"(?s)in one of them\.(.*)Save it.*report:(.*)NOTES",
                                     self.page("libkatra", 3)).groups()
        folder = ktest.scratch()
        (folder / "game.c").write_text(source)
        env = {"PKG_CONFIG_PATH": f"{tree}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{tree}/lib",
               "PATH": f"{tree}/bin:{os.environ['PATH']}"}
        self.assertIn("load level", run("sh", "-ec", commands, cwd=folder, env=env).stdout)


class Completion(unittest.TestCase):
    def complete(self, program, *words):
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
                  '_katra "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        done = run("bash", "-c", script, tree / "share/bash-completion/completions/katra",
                   tree / "bin" / program, *words)
        self.assertEqual(done.stderr, "")
        return set(done.stdout.split())

    def test_commands_and_their_options(self):
        self.assertEqual(self.complete("katra", "") - {"--help", "--version"}, set(commands()))
        for command in commands():
            self.assertEqual(self.complete("katra", command, "--"),
                             long_options(command) | {"--help"})
        self.assertEqual(self.complete("katra-record", "--req"), {"--require-kernel"})

    def test_values(self):
        self.assertEqual(self.complete("katra", "record", "-e", "-gpu,+sys"), {"-gpu,+syscall"})
        self.assertEqual(self.complete("katra", "export", "-f", ""),
                         {"perfetto", "json", "csv", "folded"})
        self.assertEqual(self.complete("katra", "record", "-o", ""), set(), "bash offers files")
        self.assertIn("vkcube", self.complete("katra-record", "-q", "--", "vkcu"))


class Module(unittest.TestCase):
    def test_plain_make_builds_it_where_there_are_headers(self):
        headers = run(ktest.ROOT / "selftests/vm/kernel", "6.1", "headers").stdout.strip()
        out = ktest.scratch()
        make(f"-j{os.cpu_count()}", f"KDIR={headers}", f"MODULE_OUT={out}")
        self.assertTrue((out / "katra.ko").exists())
        sources = {name for name in files(out) if (out / name).is_symlink()}
        self.assertEqual(sources - set(files(tree / f"src/katra-{VERSION}")), set())

    def test_make_and_dkms_use_the_kernels_own_tools(self):
        kernel = ktest.scratch()
        (kernel / "Makefile").write_text("modules:\n\t@echo $(MAKEOVERRIDES)\n")
        dkms = f'kernel_source_dir={kernel}; . {ktest.ROOT}/dkms.conf; eval "${{MAKE[0]}} -s"'
        for options, for_make, for_dkms in ((["CC_IS_GCC"], [], []),
                                            (["CC_IS_CLANG"], ["CC=clang"], []),
                                            (["LD_IS_LLD"], ["LD=ld.lld"], []),
                                            (["CC_IS_CLANG", "LD_IS_LLD"], ["LLVM=1"], ["LLVM=1"])):
            (kernel / ".config").write_text("".join(f"CONFIG_{name}=y\n" for name in options))
            said = (make("module", f"KDIR={kernel}", f"MODULE_OUT={ktest.scratch()}").stdout,
                    run("bash", "-c", dkms).stdout)
            self.assertEqual([re.findall(r"\b(?:CC|LD|LLVM)=\S+", each) for each in said],
                             [for_make, for_dkms])


if __name__ == "__main__":
    ktest.main()

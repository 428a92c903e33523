#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The module builds without a warning for every kernel, architecture and compiler."""

import unittest

import ktest


def build(*args):
    done = ktest.run(ktest.ROOT / "selftests/vm/module", *args, "W=1", "KCFLAGS=-Werror")
    assert "warning" not in done.stderr.lower(), done.stderr
    return ktest.run("readelf", "-h", "-p", ".comment", done.stdout.strip()).stdout


class Gcc(unittest.TestCase):
    def test_6_1(self):
        self.assertIn("GCC", build("-k", "6.1"))

    def test_latest(self):
        self.assertIn("GCC", build("-k", "latest"))

    def test_arm64(self):
        self.assertIn("AArch64", build("-a", "arm64"))

    def test_x86_64(self):
        self.assertIn("X86-64", build("-a", "x86_64"))


class Clang(unittest.TestCase):
    def test_6_12(self):
        self.assertIn("clang", build("-k", "6.12", "CC=clang"))

    def test_it_is_chosen_for_a_kernel_that_was_built_with_it(self):
        headers = ktest.run(ktest.ROOT / "selftests/vm/kernel", "6.12", "clang-headers").stdout
        out = ktest.scratch()
        ktest.run("make", "-s", "-C", ktest.ROOT, "module", f"KDIR={headers.strip()}",
                  f"MODULE_OUT={out}")
        self.assertIn("clang", ktest.run("readelf", "-p", ".comment", out / "katra.ko").stdout)


ktest.main()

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


ktest.main()

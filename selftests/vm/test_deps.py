#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""selftests/deps picks the right packages. These tests install nothing."""

import platform
import unittest

import ktest

RELEASE = platform.freedesktop_os_release()["VERSION_ID"]
NATIVE = ktest.run("dpkg", "--print-architecture").stdout.strip()
PACKAGES = f"""# a comment
section: build
dpkg
awk  # installed under another name
for-build
section: demo
for-demo [{NATIVE}]
for-others [s390x]
for-release ({RELEASE})
for-older [{NATIVE}] (9)
section: test
dpkg:s390x
for-both [s390x {NATIVE}]
"""


def missing(*args):
    packages = ktest.scratch() / "packages"
    packages.write_text(PACKAGES)
    return set(ktest.run(ktest.ROOT / "selftests/deps", "--list", *args,
                         env={"KATRA_PACKAGES": str(packages), "KATRA_NO_DEPS": ""}).stdout.split())


class Deps(unittest.TestCase):
    def test_all(self):
        self.assertEqual(missing(), {"for-build", "for-demo", "for-release", "dpkg:s390x",
                                     "for-both"})

    def test_sections(self):
        self.assertEqual(missing("build"), {"for-build"})
        self.assertEqual(missing("demo"), {"for-build", "for-demo", "for-release"})


ktest.main()

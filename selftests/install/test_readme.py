#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The README's lines for developers, typed by a user of a newly installed Debian."""

import os
import shutil
import unittest

import ktest
from installed import copy_sources, manual_block, readme_block
from ktest import run

# The mounts end with the namespace.
ENTER = """mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"
    exec env -i PATH=/usr/sbin:/usr/bin chroot "$0" "$@" """
COMPILE = "cc game.c -o game -Ibuild/include -Lbuild/lib -lkatra -Wl,-rpath,$PWD/build/lib"
MIRROR = ". selftests/vm/common.sh; . selftests/vm/debian.sh; mirror ''"


@unittest.skipUnless(os.geteuid() == 0, "debootstrap needs root")
class Developer(unittest.TestCase):
    def follow(self, suite):
        root = ktest.scratch() / "root"
        run("debootstrap", "--variant=minbase", "--include=sudo", suite, root,
            run("bash", "-c", MIRROR, cwd=ktest.ROOT).stdout.strip())
        enter = ("unshare", "--mount", "--pid", "--fork", "sh", "-ec", ENTER, root)
        shutil.copy("/etc/hosts", root / "etc")
        (root / "etc/sudoers.d/user").write_text("user ALL=NOPASSWD: ALL\n")
        (root / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")
        run(*enter, "useradd", "--create-home", "user")
        (copy_sources(root / "home/user/katra") / "game.c").write_text(manual_block("c"))
        run(*enter, "chown", "-R", "user", "/home/user")

        for line in readme_block("If you make games"):
            if "./game" in line:
                line = f"{COMPILE} && {line}"
            done = run(*enter, "su", "-", "user", "-c", f"cd katra && {line}", input="y\n")
        self.assertIn("load level", done.stdout)

    def test_debian_12(self):
        self.follow("bookworm")

    def test_debian_13(self):
        self.follow("trixie")


if __name__ == "__main__":
    ktest.main()

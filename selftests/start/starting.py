# SPDX-License-Identifier: MIT
"""What the tests of starting and following a game share."""

import os
import shutil
import unittest
from pathlib import Path
from typing import Any

import ktest

PROGRAMS = ktest.BUILD / "selftests" / os.environ.get("KATRA_ARCH", "x86_64")
STEPS = PROGRAMS / "steps"
KERNEL = "--require-kernel" if ktest.GUEST else "--no-kernel"


def copy_tree(to: Path) -> Path:
    for part in "bin", "lib", "lib32", "share":
        if (ktest.BUILD / part).exists():
            shutil.copytree(ktest.BUILD / part, to / part, symlinks=True)
    return to


class Case(unittest.TestCase):
    """Each test has a folder of its own, in which its commands run."""

    def setUp(self) -> None:
        self.folder = ktest.scratch().resolve()
        self.trace = self.folder / "t.ktr"
        self.katra: list[ktest.Word] = [ktest.KATRA]

    def record(self, *args: ktest.Word, **options: Any) -> ktest.Process:
        return ktest.run(*self.katra, "record", KERNEL, "-fo", self.trace, *args, cwd=self.folder,
                         timeout=300, **options)

    def frames(self) -> int:
        return self.count("present")

    def count(self, kind: str) -> int:
        return int(ktest.info(self.trace)["kinds"].get(kind, 0))

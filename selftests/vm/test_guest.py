#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A guest has what the other tests count on."""

import time
import unittest
from pathlib import Path

import ktest


@ktest.needs_guest
class Guest(unittest.TestCase):
    def test_modprobe(self):
        ktest.run("modprobe", "-r", "katra")
        self.assertFalse(Path("/sys/module/katra").exists())
        ktest.run("modprobe", "katra")
        self.assertTrue(Path("/sys/module/katra").exists())

    def test_slow_disk(self):
        with ktest.slow_disk(100) as folder:
            (folder / "file").write_text("data")
            ktest.evict(folder / "file")
            start = time.monotonic()
            self.assertEqual((folder / "file").read_text(), "data")
            self.assertGreater(time.monotonic() - start, 0.09)


ktest.main()

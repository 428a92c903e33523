#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""A guest has what the other tests count on."""

import os
import platform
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

    def test_every_cpu_is_there(self):
        self.assertEqual(os.sched_getaffinity(0), {0, 1})

    def test_no_second_cpu_without_the_cure_for_qemu(self):
        """With two CPUs, any patch of the kernel's code may leave a fatal int3 behind."""
        if platform.machine() != "x86_64":
            self.skipTest("only QEMU's x86-64 has this fault")
        log = ktest.run("dmesg").stdout
        self.assertIn("smp: Brought up 1 node, 1 CPU\n", log)
        self.assertLess(log.index("katra_qemu: "), log.index("Booting Node 0 Processor 1"))

    def test_slow_disk(self):
        with ktest.slow_disk(100) as folder:
            (folder / "file").write_text("data")
            ktest.evict(folder / "file")
            start = time.monotonic()
            self.assertEqual((folder / "file").read_text(), "data")
            self.assertGreater(time.monotonic() - start, 0.09)


ktest.main()

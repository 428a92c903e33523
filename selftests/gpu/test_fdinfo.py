#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Reads DRM fdinfo in the words of each driver's own show_fdinfo()."""

import unittest

import ktest

MS, KIB, MIB = 10**6, 2**10, 2**20
HEAD = "pos:\t0\nflags:\t02100002\ndrm-driver:\t{}\ndrm-client-id:\t7\ndrm-pdev:\t0000:03:00.0\n"
OLD_AMDGPU = HEAD.format("amdgpu") + """drm-memory-vram:\t2048 KiB
drm-memory-gtt: \t512 KiB
drm-memory-cpu: \t64 KiB
amd-memory-visible-vram:\t2048 KiB
drm-engine-gfx:\t{} ns
drm-engine-dec:\t{} ns
"""
AMDGPU = OLD_AMDGPU + """drm-total-vram:\t9 MiB
drm-resident-vram:\t2 MiB
drm-resident-gtt:\t512 KiB
drm-resident-gds:\t4096
"""
I915 = HEAD.format("i915") + """drm-resident-system0:\t12 MiB
drm-resident-local0:\t300 KiB
drm-resident-stolen-local0:\t1 MiB
drm-engine-render:\t{} ns
drm-engine-video:\t{} ns
drm-engine-capacity-video:\t2
"""
XE = HEAD.format("xe") + """drm-resident-system:\t0
drm-resident-gtt:\t192 KiB
drm-resident-vram0:\t23992 KiB
drm-cycles-rcs:\t{0}
drm-total-cycles-rcs:\t{1}
drm-cycles-bcs:\t{1}
drm-total-cycles-bcs:\t{1}
drm-engine-capacity-ccs:\t4"""


def usage(before, after):
    done = ktest.run(ktest.BUILD / "selftests/gpu/usage", before, after, check=False)
    assert done.returncode in (0, 1), done
    return tuple(map(int, done.stdout.split()))


class Fdinfo(unittest.TestCase):
    def test_each_driver_gives_its_drawing_time_and_memory(self):
        for text, video, system in ((OLD_AMDGPU, 2 * MIB, 512 * KIB), (AMDGPU, 2 * MIB, 512 * KIB),
                                    (I915, 300 * KIB, 12 * MIB)):
            self.assertEqual(usage(text.format(5 * MS, 0), text.format(255 * MS, 900 * MS))[:3],
                             (250 * MS, video, system), text)

    def test_cycles_become_time(self):
        self.assertEqual(usage(XE.format(100, 7000), XE.format(600, 9000))[:3],
                         (250 * MS, 23992 * KIB, 192 * KIB))

    def test_an_engine_is_listed_only_once_it_has_run(self):
        idle = OLD_AMDGPU.split("drm-engine", maxsplit=1)[0]
        self.assertEqual(usage(idle, OLD_AMDGPU.format(3 * MS, 0))[0], 3 * MS)

    def test_counters_that_fall_or_leap_stay_within_the_period(self):
        self.assertEqual(usage(I915.format(9 * MS, 0), I915.format(MS, 0))[0], 0)
        self.assertEqual(usage(I915.format(0, 0), I915.format(2**70, 0))[0], 1000 * MS)

    def test_gpus_are_told_apart_by_their_address(self):
        first = I915.format(0, 0)
        second = first.replace("03:00.0", "00:02.0")
        self.assertNotEqual(usage(first, first)[3], usage(second, second)[3])

    def test_a_driver_that_counts_nothing_is_no_client(self):
        for text in (HEAD.format("nvidia-drm"), "", "drm-", "drm-engine-gfx:" + "9" * 5000):
            self.assertEqual(usage(text, text), ())


ktest.main()

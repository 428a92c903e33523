#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Holds the probes that no compiler can check against each kernel's own trace headers."""

import re
import unittest
from pathlib import Path

import ktest

SCHEDULER = "scheduler/gpu_scheduler_trace.h"
# The header, the event's names, and our probe's file and function.
PROBES = [(SCHEDULER, "drm_sched_job_queue|drm_sched_job", "jobs.c", "probe_queued"),
          (SCHEDULER, "drm_sched_job_run|drm_run_job", "jobs.c", "probe_run"),
          (SCHEDULER, "drm_sched_job_done|drm_sched_process_job", "jobs.c", "probe_done"),
          ("amd/amdgpu/amdgpu_trace.h", "amdgpu_bo_move", "amdgpu.c", "probe_move"),
          ("xe/xe_trace_bo.h", "xe_bo_move", "xe.c", "probe_move"),
          ("drm_trace.h", "drm_vblank_event", "vblank.c", "probe_vblank")]


def types_of(parameters):
    return [re.sub(r"\w+$|\s", "", each.strip()).replace("uint32_t", "u32")
            for each in parameters.split(",")]


class Prototypes(unittest.TestCase):
    def check(self, kernel, lacks=None):
        done = ktest.run(ktest.ROOT / "selftests/vm/kernel", kernel, "source")
        source = Path(done.stdout.strip())
        for header, names, file, function in PROBES:
            if file == lacks:
                continue
            ours = (ktest.ROOT / "kmod/gpu" / file).read_text()
            theirs = (source / "drivers/gpu/drm" / header).read_text()
            event = re.search(rf"(?:TRACE_EVENT\(|DEFINE_EVENT\(\w+, )({names}),\s+"
                              r"TP_PROTO\(([^)]*)\)(.*?)\n\);", theirs, re.DOTALL)
            probe = re.search(rf"{function}\(void \*data, ([^)]*)\)", ours)
            self.assertIn(f'"{event[1]}"', ours)
            self.assertEqual(types_of(probe[1]), types_of(event[2]), event[1])
            if function == "probe_move":
                self.assertRegex(event[2], r"new_placement,.*old_placement")
                self.assertIn("u32 to, u32 from", probe[1])
            for field in re.findall(r'\.field = "(\w+)"', ours):
                self.assertRegex(event[3], rf"__field\(\w+, {field}\)")

    def test_6_1(self):
        self.check("6.1", lacks="xe.c")

    def test_6_12(self):
        self.check("6.12")

    def test_latest(self):
        self.check("latest")


ktest.main()

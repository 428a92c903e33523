#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Runs the libFuzzer targets: briefly with a fixed seed and count, or for minutes each."""

import os
import re
import resource
import time
import unittest

import ktest
import seeds

PROGRAMS = ktest.BUILD / "selftests/fuzz"
FINDINGS = ktest.BUILD / "fuzz"


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Targets:
    """Each target has to reach a number of edges, or it has stopped at the door."""

    @classmethod
    def setUpClass(cls):
        ktest.run("make", "-s", "-j2", "-C", ktest.ROOT, "fuzzers")
        FINDINGS.mkdir(exist_ok=True)
        cls.corpus = cls.corpus or ktest.scratch()
        seeds.gather(cls.corpus, cls.tests)

    def fuzz(self, target, edges):
        started, used = time.monotonic(), cpu_seconds()
        log = ktest.run(PROGRAMS / target, self.corpus / target, *self.limits(target),
                        f"-max_len={seeds.LARGEST}", "-timeout=60", "-malloc_limit_mb=256",
                        "-rss_limit_mb=1024", "-print_funcs=0", "-reload=0",
                        f"-artifact_prefix={FINDINGS}/{target}-",
                        env={"UBSAN_OPTIONS": "print_stacktrace=1"}).stderr
        runs, reached = map(int, re.search(r"#(\d+)\s+DONE +cov: (\d+)", log).groups())
        print(f"# {target}: {runs:,} runs reached {reached:,} edges in "
              f"{time.monotonic() - started:.0f} s, {cpu_seconds() - used:.0f} s of CPU")
        self.assertGreater(reached, edges)

    def test_lane(self):
        self.fuzz("lane", 400)

    def test_trace(self):
        self.fuzz("trace", 2500)

    def test_names(self):
        self.fuzz("names", 250)

    def test_dump(self):
        self.fuzz("dump", 800)

    def test_code(self):
        self.fuzz("code", 500)


class Short(Targets, unittest.TestCase):
    corpus = None
    tests = ["analysis/test_report.py", "export/test_export.py", "memory/test_views.py",
             "symbols/test_views.py"]

    def limits(self, target):
        runs = dict(lane=2000, trace=1500, dump=5000, names=2000, code=1000)
        return ["-seed=1", f"-runs={runs[target]}"]


class Long(Targets, unittest.TestCase):
    corpus = FINDINGS / "corpus"
    tests = [*Short.tests, "analysis/test_causes.py", "memory/test_dumps.py",
             "memory/test_trace.py", "gpu/test_answers.py"]

    def limits(self, target):
        return [f"-max_total_time={os.environ.get('KATRA_FUZZ_SECONDS', 600)}"]


ktest.main()

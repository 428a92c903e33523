#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""What the recorder itself leaves in a trace."""

import shutil
import unittest

import ktest

BUILT = ktest.BUILD / "selftests/symbols"


@ktest.needs_guest
class Guest(unittest.TestCase):
    def record(self, script, *flags, **options):
        """The script runs when the plugin has done its work, with the plugin's path in $0."""
        folder = ktest.scratch()
        plugin = shutil.copy(BUILT / "plugin.so", folder)
        ktest.record([BUILT / "player", plugin, "sh", "-c", script, plugin], *flags,
                     output=folder / "game.ktr", cwd=folder, **options)
        return sorted(folder.glob("*.ktr"))

    def check(self, trace):
        stacks = [line.rpartition(" ") for line in
                  ktest.katra("export", "-ffolded", "-o-", trace).stdout.splitlines()]
        self.assertGreater(sum(int(us) for stack, _, us in stacks
                               if ";main;plugin_work" in stack), 500_000, stacks)

    def test_a_recording_names_a_library_that_was_deleted(self):
        trace, = self.record('rm "$0"')
        self.check(trace)

    def test_so_does_a_snapshot(self):
        trace, = self.record('rm "$0"; kill -USR1 $PPID; until [ -e *.ktr ]; do sleep 1; done',
                             "--flight=60")
        self.check(trace)

    def test_names_keep_within_max_size(self):
        trace, = self.record("true", "--max-size=16K")
        self.assertLessEqual(trace.stat().st_size, 16 << 10)
        self.assertTrue(any(module["named"] for module in ktest.info(trace)["modules"]))

    def test_a_report_finds_what_a_killed_recorder_did_not(self):
        trace, = self.record("sleep 2; kill -KILL $PPID", check=False)
        self.assertFalse(ktest.info(trace)["complete"])
        self.check(trace)


ktest.main()

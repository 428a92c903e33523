#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""selftests/run counts every way in which a test can go wrong."""

import time
import unittest
from pathlib import Path

import ktest

UNITTESTS = """
import ktest, unittest
class Cases(unittest.TestCase):
    def test_passes(self): pass
    def test_fails(self): self.fail("planted\\nok 9 not a result")
    def test_skips(self): self.skipTest("planted")
    def test_subtests(self):
        for n in range(3):
            with self.subTest(n): self.assertNotEqual(n, 1)
class Fixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("planted")
    def test_never_runs(self): pass
ktest.main()
"""


def run_list(text, *args):
    folder = ktest.scratch()
    (folder / "area").mkdir()
    (folder / "area/tests.list").write_text(text)
    return ktest.run(ktest.ROOT / "selftests/run", "--lists", folder, *args, check=False,
                     env={"KATRA_NO_BUILD": "1"})


class Runner(unittest.TestCase):
    def expect(self, command, passed, failed, skipped, says=""):
        done = run_list(f"native quick {command}\n")
        self.assertEqual(done.stdout.splitlines()[-1],
                         f"{passed} passed, {failed} failed, {skipped} skipped", done.stdout)
        self.assertEqual(done.returncode, 1 if failed else 0)
        self.assertIn(says, done.stdout)
        return done.stdout

    def test_counts(self):
        self.expect(r"printf '1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP why\n'", 1, 1, 1, "c: why")

    def test_whole_program_skipped(self):
        self.expect("echo '1..0 # SKIP no disk'; exit 4", 0, 0, 1, "all: no disk")

    def test_exit_status(self):
        self.expect("echo 1..1; echo ok 1; exit 3", 1, 1, 0, "exit status 3")

    def test_missing_plan(self):
        self.expect("echo ok 1", 1, 1, 0, "no TAP plan")

    def test_short_of_plan(self):
        self.expect("echo 1..2; echo ok 1", 1, 1, 0, "planned 2 tests and ran 1")

    def test_empty_plan(self):
        self.expect("echo 1..0", 0, 1, 0, "has no tests")

    def test_timeout(self):
        self.expect("timeout=1 sleep 100", 0, 1, 0, "timed out after 1 s")

    def test_interrupt_is_not_ignored(self):
        self.expect("echo 1..1; kill -INT $$; echo ok 1", 0, 1, 0, "exit status 130")

    def test_leftovers_are_removed(self):
        note = ktest.scratch() / "note"
        self.expect(f"sleep 900 & echo $! $TMPDIR >{note}; echo 1..1; echo ok 1", 1, 0, 0)
        pid, scratch = note.read_text().split()
        self.assertFalse(Path(scratch).exists())
        deadline = time.monotonic() + 30
        while ktest.run("cat", f"/proc/{pid}/cmdline", check=False).stdout:
            self.assertLess(time.monotonic(), deadline)

    def test_unittest(self):
        script = ktest.scratch() / "cases.py"
        script.write_text(UNITTESTS)
        self.expect(f"python3 {script}", 1, 3, 1, "OSError: planted")

    def test_the_summary_repeats_what_each_failure_printed(self):
        output = self.expect(r"printf '1..2\n# \150armless\nok 1 a\n# \143ause\nnot ok 2 b\n'",
                             1, 1, 0)
        summary = output[output.index("\nFAIL ["):]
        self.assertIn("    | cause\n", summary)
        self.assertNotIn("harmless", summary)

    def test_the_summary_repeats_a_crash(self):
        output = self.expect(r"printf '\143rashed\n'; exit 1", 0, 1, 0)
        self.assertIn("    | crashed\n", output[output.index("\nFAIL ["):])

    def test_selection(self):
        text = "native quick one\nnative,6.1 ci two\nnative all three\n"
        for args, expected in (([], "one two two"), (["--quick"], "one"), (["-w6.1"], "two"),
                               (["--all", "t"], "two two three"), (["area"], "one two two")):
            lines = run_list(text, "--list", *args).stdout.splitlines()
            self.assertEqual(" ".join(line.split()[-1] for line in lines), expected)

    def test_bad_list(self):
        done = run_list("# comment\n6.2 ci true\n")
        self.assertEqual(done.returncode, 1)
        self.assertIn("tests.list:2: unknown place '6.2'", done.stderr)


ktest.main()

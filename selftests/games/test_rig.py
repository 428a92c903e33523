#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""selftests/games/run carries a command in and its results out."""

import unittest

import ktest

RUN = ktest.ROOT / "selftests/games/run"
WORDS = ["", "it's", '"$HOME" `id` \\', "two\nlines", "*", "-d", "--guest"]


class Native(unittest.TestCase):
    flags = []
    has_module = False

    def test_round_trip(self):
        folder = ktest.scratch() / "a b"
        folder.mkdir()
        script = ('printf "<%s>" "$@"; echo oops >&2; . /etc/os-release; echo $VERSION_ID >debian;'
                  "command -v katra >katra; test ! -e /dev/katra || : >module; sleep 900 & exit 42")
        done = ktest.run(RUN, *self.flags, "-d", folder, "--", "sh", "-c", script, "sh", *WORDS,
                         check=False)
        self.assertEqual((done.returncode, done.stdout), (42, "<%s>" * len(WORDS) % tuple(WORDS)))
        self.assertEqual(done.stderr.splitlines()[-1], "oops")
        self.assertEqual((folder / "debian").read_text(), "13\n")
        self.assertEqual((folder / "katra").read_text(), f"{ktest.KATRA}\n")
        self.assertTrue((folder / "module").exists() or not self.has_module)

    def test_wrong_usage(self):
        for args in ([], ["--"], ["--nonsense", "true"]):
            self.assertEqual(ktest.run(RUN, *self.flags, *args, check=False).returncode, 2, args)


class Guest(Native):
    flags = ["--guest"]
    has_module = True


ktest.main()

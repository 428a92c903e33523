#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""selftests/vm/run carries a command in and its results out, and notices a sick kernel."""

import shutil
import unittest

import ktest

VM = ktest.ROOT / "selftests/vm"


def guest(*args, **options):
    return ktest.run(VM / "run", "--no-module", *args, check=False,
                     env={"KATRA_NO_BUILD": "1"} | options.pop("env", {}), **options)


def planted_module(kernel):
    folder = ktest.scratch()
    shutil.copy(VM / "planted.c.in", folder / "planted.c")
    (folder / "Kbuild").write_text("obj-m := planted.o\n")
    ktest.run("make", "-C", ktest.run(VM / "kernel", kernel, "headers").stdout.strip(),
              f"M={folder}", "modules")
    return folder / "planted.ko"


class Stock(unittest.TestCase):
    def test_round_trip_without_virtiofs(self):
        share = ktest.scratch() / "a b,'c"
        share.mkdir()
        outside = ktest.scratch() / "outside"
        outside.write_text("host")
        words = ["", "it's", '"$HOME" `id` \\', "two\nlines", "*", "-k"]
        script = (f'printf "<%s>" "$@"; seq 50000; echo oops >/dev/stderr; cat {outside} >copy;'
                  f"echo guest >{outside}; sleep 900 & exit 42")
        done = guest("-d", share, "--", "sh", "-c", script, "sh", *words,
                     env={"KATRA_TRANSPORT": "9p"})
        self.assertEqual((done.returncode, done.stderr), (42, "oops\n"))
        self.assertEqual(done.stdout, "".join(f"<{word}>" for word in words)
                         + "".join(f"{n}\n" for n in range(1, 50001)))
        self.assertEqual((share / "copy").read_text(), "host")
        self.assertEqual(outside.read_text(), "host")

    def test_warning_fails_the_run(self):
        done = guest("--", "insmod", planted_module("6.12"), "bug=warn")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "reported a bug: .*WARNING:.*planted")

    def test_timeout(self):
        done = guest("--timeout", 1, "--", "sleep", 900)
        self.assertEqual(done.returncode, 1)
        self.assertIn("did not finish in 1 s", done.stderr)

    def test_wrong_usage(self):
        for args in (["-k", "5.4", "true"], ["-c", "0", "true"], ["-a", "mips", "true"], [],
                     ["--clock", "sundial", "true"], ["--nonsense", "true"]):
            self.assertEqual(guest(*args).returncode, 2, args)


class Debug(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.module = planted_module("debug")

    def expect(self, bug, report):
        done = guest("-k", "debug", "--", "insmod", self.module, f"bug={bug}")
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertRegex(done.stderr, f"reported a bug: .*{report}")

    def test_no_bug(self):
        done = guest("-k", "debug", "--", "insmod", self.module)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_use_after_free(self):
        self.expect("freed", "KASAN: slab-use-after-free")

    def test_lock_order(self):
        self.expect("order", "circular locking")

    def test_atomic_sleep(self):
        self.expect("sleep", "sleeping function")

    def test_leak(self):
        self.expect("leak", "unreferenced object")


ktest.main()

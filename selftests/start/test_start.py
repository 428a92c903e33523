#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The game starts, whatever is wrong with the machine or with katra's own streams."""

import json
import os
import unittest

import ktest
from starting import STEPS, Case, copy_tree

STEAM = {"SteamAppId": "480"}
# Prints what a process inherits.
PROBE = ["/bin/sh", "-c", "env | grep -v ^_=; grep -E '^Sig(Blk|Ign)' /proc/self/status;"
         "ls /proc/self/fd; exit 7"]


class SharedMemory(Case):
    def confine(self, *mounts):
        """Nothing is writable but the test's folder and these."""
        self.katra = ["bwrap", "--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--unsetenv",
                      "TMPDIR", "--unsetenv", "XDG_RUNTIME_DIR", *mounts,
                      "--ro-bind", ktest.BUILD.resolve(), ktest.BUILD.resolve(),
                      "--bind", self.folder, self.folder, ktest.KATRA]

    def test_another_folder_stands_in_and_the_cause_is_named(self):
        for shm, cause in [(["--tmpfs", "/dev/shm", "--remount-ro", "/dev/shm"], "Read-only.*,rw"),
                           (["--size", 4096, "--tmpfs", "/dev/shm"], "No space.*make room"),
                           (["--tmpfs", "/dev"], "No such file.*should be a tmpfs")]:
            with self.subTest(cause):
                self.confine(*shm, "--tmpfs", "/tmp")
                done = self.record("sh", "-c", f"{STEPS} frames 5; {ktest.KATRA} status --json")
                self.assertRegex(done.stderr, f"cannot use /dev/shm: {cause}.* are in /tmp\n")
                self.assertEqual(self.frames(), 5)
                self.assertEqual([session["output"] for session in
                                  json.loads(done.stdout)["sessions"]], [str(self.trace)])

    def test_with_nowhere_to_go(self):
        self.confine("--ro-bind", "/dev/shm", "/dev/shm")
        done = self.record("echo", "ran", check=False)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertIn("Read-only file system", done.stderr)
        self.assertNotIn("make room", done.stderr)
        self.assertEqual(self.record("echo", "ran", env=STEAM).stdout, "ran\n")


class Steam(Case):
    def check_runs_untouched(self, complaint, *command, start=()):
        done = ktest.run(*start, *command, *PROBE, env=STEAM, cwd=self.folder, check=False)
        self.assertIn(complaint, done.stderr)
        self.assertIn("will run without being recorded", done.stderr)
        alone = ktest.run(*start, *PROBE, env=STEAM, cwd=self.folder, check=False)
        self.assertEqual((done.returncode, done.stdout), (7, alone.stdout))

    def test_a_file_that_cannot_be_written(self):
        self.check_runs_untouched("-o", ktest.KATRA, "record", "-o", "no/t.ktr", "--")
        self.check_runs_untouched("no/", ktest.KATRA, "record", "--flight", 5, "-o", "no/t.ktr")

    def test_wrong_options(self):
        record = ktest.BUILD / "bin/katra-record"
        self.check_runs_untouched("--frobnicate", record, "--frobnicate", "--")
        self.check_runs_untouched("--flight takes", record, "--flight", "long", "-o", STEPS)
        self.check_runs_untouched("add --flight", record, "--on-hitch", 50)
        self.check_runs_untouched("'shed'", ktest.KATRA, "run", "-e", "+shed", "--")

    def test_a_broken_installation(self):
        tree = copy_tree(ktest.scratch())
        (tree / "lib/katra/libkatra-preload.so").unlink()
        self.check_runs_untouched("cannot preload", tree / "bin/katra", "record")
        self.assertEqual(os.listdir(self.folder), [])

    def test_a_limit_that_raises_a_signal(self):
        self.check_runs_untouched("ulimit -f", ktest.KATRA, "record", "--no-kernel",
                                  start=("prlimit", "--fsize=8192"))

    def test_when_the_game_is_not_run(self):
        for status, *flags in [(1, "--require-kernel", "-o", "no/t.ktr"), (0, "--help"),
                               (2, "--frobnicate", "--require")]:
            done = ktest.katra("record", *flags, "--", "touch", "ran", env=STEAM, cwd=self.folder,
                               check=False)
            self.assertEqual((done.returncode, os.listdir(self.folder)), (status, []))

    def test_a_game_that_fails_is_run_once(self):
        done = self.record("sh", "-c", "echo ran; exit 3", env=STEAM, check=False)
        self.assertEqual((done.returncode, done.stdout), (3, "ran\n"))
        done = self.record("no-such-game", env=STEAM, check=False)
        self.assertEqual((done.returncode, done.stderr.count("katra:")), (1, 1))


class ClosedStreams(Case):
    def closing(self, fds):
        return ["sh", "-c", 'exec "$@" ' + " ".join(f"{fd}>&-" for fd in fds), "sh"]

    def game(self):
        return ["sh", "-c", 'for fd in 0 1 2; do test -e /proc/$$/fd/$fd && open="$open $fd"; done;'
                f"echo $open >open; {STEPS} frames 3"]

    def test_the_trace_is_whole_and_the_game_finds_them_closed(self):
        kernel = ["--require-kernel"] * ktest.GUEST
        for fds in [0], [1], [2], [0, 1, 2]:
            with self.subTest(fds):
                # The second recording has the first one's file to tell of.
                ktest.run(*self.closing(fds), ktest.KATRA, "record", *kernel, "-o", self.trace,
                          *self.game(), cwd=self.folder, input="")
                info = ktest.info(self.trace)
                self.assertEqual((info["complete"], info["damaged_chunks"], self.frames()),
                                 (True, 0, 3))
                self.assertEqual((self.folder / "open").read_text().split(),
                                 [str(fd) for fd in range(3) if fd not in fds])

    def test_run_under_a_low_limit_of_descriptors(self):
        ktest.run("prlimit", "--nofile=64", *self.closing([0, 2]), ktest.KATRA, "run", *self.game(),
                  cwd=self.folder)
        self.assertEqual((self.folder / "open").read_text(), "1\n")

    def test_no_warning_lands_in_a_file_that_is_written(self):
        self.record(STEPS, "frames", 5)
        self.trace.write_bytes(self.trace.read_bytes()[:-1])
        for *command, output in [("export", "-f", "csv", "-o", "out.csv"),
                                 ("report", "--html", "out.html"),
                                 ("cut", "--anonymise", "-o", "out.ktr")]:
            path = self.folder / output
            self.assertIn("incomplete", ktest.katra(*command, path, self.trace).stderr)
            expected = path.read_bytes()
            for fds in [2], [0, 2], [0, 1, 2]:
                path.unlink()
                ktest.run(*self.closing(fds), ktest.KATRA, *command, path, self.trace)
                self.assertEqual(path.read_bytes(), expected)

    def test_one_that_is_needed_is_a_failure(self):
        for fd, command, complaint in (1, ["kinds"], "cannot write"), (0, ["info", "-"], "closed"):
            done = ktest.run(*self.closing([fd]), ktest.KATRA, *command, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn(complaint, done.stderr)


@unittest.skipUnless((ktest.BUILD / "lib32/libkatra.so").exists(), "needs the 32-bit shims")
class EmptyPreload(unittest.TestCase):
    def test_the_doctor_sees_it_and_make_replaces_it_once_there_is_a_compiler(self):
        def verdict():
            said = ktest.run(tree / "bin/katra", "doctor", "--json", check=False).stdout
            return next((check["status"], "empty" in check["text"])
                        for check in json.loads(said)["checks"] if check["name"] == "32-bit shims")

        tree = copy_tree(ktest.scratch())
        preload = tree / "lib32/katra/libkatra-preload.so"
        preload.unlink()
        make = ("make", "-sC", ktest.ROOT, f"B={tree}", "CFLAGS=-O0", preload)
        ktest.run(*make, "CC_i386=no-such-compiler")
        self.assertEqual(verdict(), ("problem", True))
        ktest.run(*make)
        self.assertEqual(verdict(), ("ok", False))


if __name__ == "__main__":
    ktest.main()

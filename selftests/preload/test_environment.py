#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""How the preload gets into a program, and what it leaves alone."""

import os
import re
import shutil

import ktest
from workloads import BUILDS, PROGRAMS, Workload

FILES = PROGRAMS / "files-native"


class Environment(Workload):
    def move_tree(self, name):
        tree = ktest.scratch() / name
        for part in "bin", "lib", "lib32", "share":
            if (ktest.BUILD / part).exists():
                shutil.copytree(ktest.BUILD / part, tree / part, symlinks=True)
        self.katra = tree / "bin/katra"
        return tree

    def test_it_needs_libc_alone(self):
        libraries = list(ktest.BUILD.glob("lib*/katra/libkatra-preload.so"))
        self.assertTrue(libraries)
        for library in libraries:
            self.assertEqual(ktest.needed_libraries(library), ["libc.so.6"])

    def test_the_shims_work_with_a_games_own_first_libkatra(self):
        """A later function would go to the shim's spare copy, so the first list never grows."""
        first = {"attach", "control", "detach", "pause", "resume", "session", "snapshot", "span_id",
                 "statistic", "thread_id", "write", "write_event", "write_frame", "write_string",
                 "write_text"}
        # These do no harm in a copy that is not attached.
        first |= {"go_mute", "mlockall", "slot_enter", "sum_terms"}
        for shim in "preload", "vulkan":
            symbols = ktest.run("readelf", "-rW", ktest.BUILD / f"lib/katra/libkatra-{shim}.so")
            needed = set(re.findall(r" katra_(\w+)@", symbols.stdout))
            self.assertIn("control", needed)
            self.assertLessEqual(needed, first)

    def test_a_moved_tree_serves_both_classes_in_silence(self):
        script = "; ".join(f"{PROGRAMS}/files-{build} once" for build in BUILDS)
        for name in "moved", "with a space":
            with self.subTest(name):
                tree = self.move_tree(name)
                calls = self.record("sh", "-ec", f"{script}; cat /proc/self/maps")
                self.assertEqual(self.reads(calls, "result"), [(3,)] * len(BUILDS))
                self.assertIn(f"{tree}/lib/libkatra.so.1", self.output)

    def test_a_path_with_a_space_outlasts_a_scripts_library_path(self):
        self.move_tree("with a space")
        calls = self.record("env", "LD_LIBRARY_PATH=lib", FILES, "once")
        self.assertEqual(self.reads(calls, "result"), [(3,)])

    def test_no_link_is_put_where_others_could_replace_it(self):
        tree, tmp = self.move_tree("with a space"), ktest.scratch()
        links = tmp / f"katra-links-{os.geteuid()}"
        links.mkdir()
        links.chmod(0o777)
        done = ktest.run("bwrap", "--dev-bind", "/", "/", "--bind", tmp, "/tmp", "--bind", tree,
                         tree, self.katra, "record", "-q", "--no-kernel", "-o", "/tmp/t.ktr", "--",
                         "cat", "/proc/self/maps", cwd="/")
        self.assertEqual(list(links.iterdir()), [])
        self.assertIn(f"{tree}/lib/katra/libkatra-preload.so", done.stdout)

    def test_a_path_that_cannot_be_preloaded_is_refused(self):
        self.move_tree("a:b")
        done = ktest.run(self.katra, "record", "-o", self.folder / "t.ktr", "--", "true",
                         check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("ld.so takes no path with ':'", done.stderr)

    def test_the_games_own_preload_still_runs(self):
        calls = self.record(FILES, "once", env={"LD_PRELOAD": str(PROGRAMS / "own_preload.so")})
        self.assertEqual(self.output, "own preload\n")
        self.assertEqual([call.kind for call in calls if call["path"] == self.data],
                         ["file_open", "file_read", "file_close"])

    def test_it_is_left_out_when_its_groups_are_off(self):
        self.record("sh", "-c", "echo $LD_PRELOAD", events="-file,-sync,-wine",
                    env={"LD_PRELOAD": ""})
        self.assertEqual(self.output, "\n")

    def test_a_program_with_addresssanitizer_starts(self):
        program = self.folder / "sanitized"
        (self.folder / "options.c").write_text(
            'const char *__asan_default_options(void) { return "detect_leaks=0"; }')
        for sources, start in ([], ["env", "ASAN_OPTIONS="]), (["options.c"], []):
            ktest.run("gcc", "-D_GNU_SOURCE", "-fsanitize=address", "-o", program, *sources,
                      ktest.ROOT / "selftests/preload/files.c", cwd=self.folder)
            self.assertEqual(self.reads(self.record(*start, program, "once"), "result"), [(3,)])

    def test_a_games_own_allocator_is_not_entered_while_it_starts(self):
        for build in BUILDS:
            with self.subTest(build):
                self.record(PROGRAMS / f"allocator-{build}")

    def test_a_program_that_closes_all_its_fds(self):
        self.assertEqual(self.reads(self.record(FILES, "close_all"), "result"), [(1,), (2,), (3,)])


if __name__ == "__main__":
    ktest.main()

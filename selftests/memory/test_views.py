#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""katra mem's text and JSON, its comparisons, and the care it takes of files."""

import json
import os
import resource
import unittest

import ktest
from dumps import (HOSTILE, KIB, MIB, allocations, block, entry, hostile, pool, read, save, scene,
                   vma3)


def lines(*args):
    return [" ".join(line.split()) for line in ktest.katra("mem", *args).stdout.splitlines()]


class Views(unittest.TestCase):
    def test_text(self):
        shown = lines(save(scene()))
        for line in ["held 11.0 MiB; blocks: 1, dedicated allocations: 2",
                     "used 7.0 MiB; allocations: 7, named: 5, aliased: 3",
                     "fragmented 25% of the free bytes lie outside their block's largest range",
                     "7.0 MiB 11.0 MiB 128.0 MiB 512.0 MiB 25% 1.0 GiB Heap 0 (DEVICE_LOCAL)",
                     "4.0 MiB 8.0 MiB 5 3.0 MiB 25% Type 0, block 0",
                     "6.0 MiB 3 IMAGE_OPTIMAL", "1.0 KiB 2 (unnamed)"]:
            self.assertIn(line, shown)
        self.assertEqual(shown[shown.index("Largest allocations") + 2],
                         "3.0 MiB - IMAGE_OPTIMAL shadows (Type 0, dedicated)")
        aliased = shown[shown.index("Aliased allocations") + 2:shown.index("By type") - 1]
        self.assertEqual([line.split()[4] for line in aliased], ["bloom", "depth", "blur"])
        self.assertIn("and 4 more; --top shows more", lines("--top", 2, save(scene())))

    def test_over_budget(self):
        dump = scene()
        dump["MemoryInfo"]["Heap 0"]["Budget"]["BudgetBytes"] = 64 * MIB
        self.assertIn("200% 1.0 GiB OVER BUDGET: Heap 0", "\n".join(lines(save(dump))))

    def test_growth(self):
        before = save(vma3(pool([block(MIB, entry(0, KIB, "same"), entry(KIB, 4 * KIB, "gone"),
                                       entry(8 * KIB, KIB, "leak"))])))
        after = save(vma3(pool([block(MIB, entry(0, KIB, "same"), entry(8 * KIB, KIB, "leak"))],
                               [entry(None, 2 * MIB, "leak", "IMAGE_LINEAR")])))
        growth = read(before, after)["growth"]
        self.assertEqual(growth["by_name"],
                         [{"name": "leak", "allocations": 1, "bytes": 2 * MIB},
                          {"name": "gone", "allocations": -1, "bytes": -4 * KIB}])
        self.assertEqual(growth["by_heap"],
                         [{"name": "Heap 0", "allocations": 0, "bytes": 2 * MIB}])
        self.assertEqual(growth["totals"]["used_bytes"], 2 * MIB - 4 * KIB)
        self.assertEqual(lines(before, after)[-2:],
                         ["+2.0 MiB 1.0 KiB 2.0 MiB +1 leak", "-4.0 KiB 4.0 KiB 0 B -1 gone"])

    def test_hostile_names_stay_text(self):
        path = save(hostile())
        for args in ([path], ["--json", path], [save(scene()), path]):
            self.assertNotRegex(ktest.katra("mem", *args).stdout, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        self.assertIn("\\x1b]0;title\\x07", ktest.katra("mem", path).stdout)
        self.assertEqual([each["name"] for each in allocations(read(path))], HOSTILE)

    def test_standard_input(self):
        done = ktest.katra("mem", "--json", "-", input=json.dumps(scene()))
        self.assertEqual(json.loads(done.stdout)["totals"]["aliased"], 3)

    def test_wrong_usage(self):
        path = save(scene())
        for args in ([], [path] * 3, ["-f", "csv", "-o", "-", path], ["-f", "json", path],
                     ["--json", "--html", "-", path], ["--frame", 1, path], ["--frame", "x", path],
                     ["--html", "-", path, path], ["--top", -1, path]):
            with self.subTest(args):
                self.assertEqual(ktest.katra("mem", *args, check=False).returncode, 2)


class Output(unittest.TestCase):
    def test_never_replaces_its_input(self):
        path = save(scene())
        path.with_name("soft").symlink_to(path)
        os.link(path, path.with_name("hard"))
        for name in (path.name, "soft", "hard"):
            done = ktest.katra("mem", "--html", path.with_name(name), path, check=False)
            self.assertEqual(done.returncode, 1)
            self.assertIn("it is the input", done.stderr)
        self.assertEqual(json.loads(path.read_text()), scene())

    def test_a_page_does_not_replace_another_dump(self):
        path = save(scene())
        other = path.with_name("menu.json")
        other.write_bytes(path.read_bytes())
        self.assertEqual(ktest.katra("mem", "--html", other, path, check=False).returncode, 1)
        self.assertEqual(other.read_bytes(), path.read_bytes())

    def test_failure_leaves_the_old_file(self):
        def small_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (KIB, KIB))

        out = ktest.scratch() / "map"
        out.write_text("old")
        summary = save({"Stats": {"AllocationCount": 0}})
        for args, options, cause in [
                (["--html", out, save(scene())], {"preexec_fn": small_disk}, "File too large"),
                (["-f", "json", "-o", out, summary], {}, "summary")]:
            done = ktest.katra("mem", *args, check=False, **options)
            self.assertEqual(done.returncode, 1)
            self.assertIn(cause, done.stderr)
            self.assertEqual((list(out.parent.iterdir()), out.read_text()), ([out], "old"))

    def test_writes_through_a_link_and_keeps_the_mode(self):
        real = ktest.scratch() / "real"
        real.touch(0o600)
        real.with_name("link").symlink_to(real)
        ktest.katra("mem", "--json", "-o", real.with_name("link"), save(scene()))
        self.assertEqual(json.loads(real.read_text())["totals"]["blocks"], 1)
        self.assertEqual(real.stat().st_mode & 0o777, 0o600)


ktest.main()

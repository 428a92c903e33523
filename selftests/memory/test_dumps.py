#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The dump reader: each writer's shape, each encoding, and bad input."""

import gzip
import json
import random
import unittest

import ktest
from dumps import KIB, MIB, allocations, block, entry, pool, read, save, scene, stats, vma3

KEYS = ("heaps blocks dedicated allocations free_ranges used_bytes unused_bytes "
        "largest_free_bytes named aliased").split()
SAMPLES = {"vma2-sample.json": (3, 2, 0, 4, 3, 8062124, 59046740, 33554432, 0, 0),
           "vma3-sample.json": (2, 5, 64, 132, 11, 73401500, 127990628, 33550336, 64, 0)}


def totals(result):
    return tuple(result["totals"][key] for key in KEYS)


def names(dump):
    return [each["name"] for each in allocations(read(save(dump)))]


def saved_forms(text):
    windows = text.replace("\n", "\r\n")
    forms = {f"{codec}{' with a mark' * bool(mark)}": (mark + windows).encode(codec)
             for codec in ("utf-8", "utf-16-le")
             for mark in ("", "\ufeff")}
    return forms | {
        "big-endian": ("\ufeff" + text).encode("utf-16-be"),
        "with its terminator": (text + "\0").encode("utf-16"),
        "with a comment": ("// before the fix\n" + text).encode(),
        "old Mac lines": text.replace("\n", "\r").encode(),
        "minified and sorted": json.dumps(json.loads(text), sort_keys=True).encode(),
    }


def old_stats(blocks, count, ranges, used, unused):
    return {"Blocks": blocks, "Allocations": count, "UnusedRanges": ranges, "UsedBytes": used,
            "UnusedBytes": unused}


def d3d12(default_pools, total, custom=None):
    def heap(*types):
        return {"Budget": {"BudgetBytes": 900, "UsageBytes": 90},
                "MemoryPools": {name: {} for name in types}}

    return {"General": {"API": "Direct3D 12", "GPU": "GPU"}, "Total": total,
            "MemoryInfo": {"L0": heap("UPLOAD", "READBACK", "CUSTOM"),
                           "L1": heap("DEFAULT", "CUSTOM")},
            "DefaultPools": default_pools, "CustomPools": custom or {}}


class Shapes(unittest.TestCase):
    @ktest.needs_shared
    def test_samples_in_every_saved_form(self):
        for name, expected in SAMPLES.items():
            path = ktest.SHARED / "memory-dumps" / name
            result = read(path)
            self.assertEqual(totals(result), expected)
            for form, data in saved_forms(path.read_text()).items():
                with self.subTest(name=name, form=form):
                    self.assertEqual(read(save(data)), result)

    def test_names_survive_every_saved_form(self):
        dump = vma3(pool([block(KIB, entry(0, 16, "caf\u00e9 \u20ac"))]))
        for form, data in saved_forms(json.dumps(dump, indent=1, ensure_ascii=False)).items():
            with self.subTest(form):
                self.assertEqual(names(data), ["caf\u00e9 \u20ac"])

    def test_escapes_and_wide_characters(self):
        dump = vma3(pool([block(KIB, entry(0, 16, "a/\u6728\U0001f333\t"), entry(16, 1, "x\0y"))]))
        expected = ["a/\u6728\U0001f333\t", "x\ufffdy"]
        self.assertEqual(names(json.dumps(dump).replace("/", "\\/").encode("utf-16")), expected)
        self.assertEqual(names(json.dumps(dump, ensure_ascii=False).encode("utf-16")), expected)

    def test_names_that_are_not_utf8_keep_their_bytes(self):
        # In CP1251 the first two letters happen to be valid UTF-8.
        given = {"A": "Её 2 щита".encode("cp1251"), "B": b"caf\xe9", "C": "щит".encode()}
        text = json.dumps(vma3(pool([block(KIB, *(entry(16 * i, 16, f"<{key}>")
                                                  for i, key in enumerate(given)))]))).encode()
        for key, name in given.items():
            text = text.replace(f"<{key}>".encode(), name)
        done = ktest.katra("mem", "--json", save(text))
        self.assertEqual([each["name"] for each in allocations(json.loads(done.stdout))],
                         [r"\xc5\xb8 2 \xf9\xe8\xf2\xe0", r"caf\xe9", "щит"])
        self.assertRegex(done.stderr, r"^katra: warning: .*not UTF-8 \(2\).*\n$")

    def test_a_long_key_is_cut_between_characters(self):
        done = ktest.katra("mem", save(json.dumps(scene() | {"a" + "щ" * 200: 1})))
        self.assertEqual(done.stderr, "")

    def test_block_count_includes_dedicated_and_pool_names_repeat(self):
        custom = pool([block(KIB, entry(0, 24))], [entry(None, 100, "own")], Name="0")
        result = read(save(vma3(pool([], [entry(None, 7)]), custom, custom)))
        self.assertEqual(totals(result), (1, 2, 3, 5, 2, 255, 2000, 1000, 2, 0))
        self.assertEqual([each["name"] for each in result["heaps"][0]["pools"]], [None, "0", "0"])

    def test_only_custom_pools(self):
        dump = vma3(pool(), pool([block(KIB, entry(0, 24))], Name="0 - mine"))
        del dump["DefaultPools"]
        self.assertEqual(totals(read(save(dump))), (1, 1, 0, 1, 1, 24, 1000, 1000, 0, 0))

    def test_repeated_keys_are_all_read(self):
        text = json.dumps(vma3(pool([block(64, entry(0, 1)), block(64, entry(0, 2))])))
        self.assertEqual(read(save(text.replace('"1": {', '"0": {')))["totals"]["used_bytes"], 3)

    def test_summary(self):
        dump = vma3(pool([block(KIB, entry(24, 100))], [entry(None, 7)]))
        del dump["DefaultPools"], dump["CustomPools"]
        path = save(dump)
        result = read(path)
        self.assertEqual(totals(result), (1, 2, 0, 2, 2, 107, 924, 900, 0, 0))
        self.assertEqual((result["summary"], result["heaps"][0]["totals"]["used_bytes"]),
                         (True, 107))
        self.assertIn("detailed map", ktest.katra("mem", path).stdout)

    def test_vma2_with_objects_and_with_lists(self):
        held = block(KIB, entry(0, 24, UserData="named"), entry(24, 8, UserData="0000000000F5D987"),
                     entry(32, 8, UserData="0x7f00beef"))
        for wrap in (lambda item: {"7": item}, lambda item: [item]):
            heap = {"Size": 1 << 30, "Budget": {"Usage": 5, "Budget": 6}, "Type 2": {"Flags": []}}
            result = read(save({
                "Total": old_stats(3, 4, 2, 140, 1048), "Heap 0": {"Size": 1}, "Heap 1": heap,
                "DedicatedAllocations": {"Type 2": [entry(None, 100, UserData="own")]},
                "DefaultPools": {"Type 2": {"Blocks": wrap(held)}},
                "Pools": wrap({"MemoryTypeIndex": 2, "Blocks": wrap(block(64))})}))
            self.assertEqual(totals(result), (2, 2, 1, 4, 2, 140, 1048, 984, 2, 0))
            self.assertEqual([(each["name"], each.get("data")) for each in allocations(result)],
                             [("named", None), (None, "0000000000F5D987"), (None, "0x7f00beef"),
                              ("own", None)])
            self.assertEqual([(each["budget_bytes"], len(each["pools"]))
                              for each in result["heaps"]], [(None, 0), (6, 2)])

    def test_vma2_summary(self):
        dump = {"Total": old_stats(1, 2, 1, 24, 40), "Heap 0": {"Size": 99}}
        self.assertEqual(totals(read(save(dump))), (1, 1, 0, 2, 1, 24, 40, 40, 0, 0))

    def test_d3d12_custom_pools_find_their_heap(self):
        pools = [pool([block(size, entry(0, 8, kind="TEXTURE2D", CustomData=255))], Name=name,
                      Flags=[64, f"MEMORY_POOL_{name}"]) for name, size in (("L1", 64), ("L0", 32))]
        dump = d3d12({}, stats(*pools), {"CUSTOM": pools})
        result = read(save(json.dumps(dump).encode("utf-16")))
        self.assertEqual([(heap["name"], each["name"], each["flags"]) for heap in result["heaps"]
                          for each in heap["pools"]],
                         [("L0", "L0", "0x40 MEMORY_POOL_L0"), ("L1", "L1", "0x40 MEMORY_POOL_L1")])
        self.assertEqual({(each["type"], each["data"]) for each in allocations(result)},
                         {("TEXTURE2D", "0xff")})

    def test_d3d12_tier_1_lists_committed_allocations_three_times(self):
        committed = [entry(None, 100, "twin"), entry(None, 100, "twin")]
        held = block(KIB, entry(0, 24))
        pools = {f"{heap} - {part}": pool([held], committed) for heap in ("DEFAULT", "UPLOAD")
                 for part in ("Buffers", "Textures", "Textures RT/DS")}
        result = read(save(d3d12(pools, stats(pool([held] * 6, committed * 2)))))
        self.assertEqual(totals(result), (2, 6, 4, 10, 6, 544, 6000, 1000, 4, 0))
        self.assertEqual([heap["totals"]["dedicated"] for heap in result["heaps"]], [2, 2])

    def test_early_d3d12(self):
        dump = {"Total": old_stats(4, 4, 2, 332, 1056), "DEFAULT": {}, "UPLOAD": {},
                "Budget": {"GPU": {"BudgetBytes": 9}, "CPU": {"BudgetBytes": 8}}}
        self.assertEqual(totals(read(save(dump)))[:6], (2, 4, 0, 4, 2, 332))
        result = read(save(dump | {"DetailedMap": {
            "DefaultPools": {"DEFAULT - Buffers": {"Blocks": {"0": block(KIB, entry(0, 24))}}},
            "CommittedAllocations": {"DEFAULT": [], "UPLOAD": [entry(None, 100, "upload")]},
            "Pools": {"DEFAULT": [{"Name": "0", "Blocks": {"0": block(64, entry(0, 8))},
                                   "CommittedAllocations": [entry(None, 200)]}]}}}))
        self.assertEqual(totals(result), (2, 2, 2, 4, 2, 332, 1056, 1000, 1, 0))
        self.assertEqual([(heap["name"], heap["budget_bytes"], heap["totals"]["used_bytes"])
                          for heap in result["heaps"]], [("CPU", 8, 100), ("GPU", 9, 232)])

    def test_virtual_blocks(self):
        held = block(KIB, {"Offset": 8, "Size": 16, "CustomData": "0x1"})
        bare = "".join(json.dumps(key) + json.dumps(value) for key, value in held.items())
        forms = {"VMA": {"Stats": stats(pool([held])), "Details": held},
                 "VMA summary": {"Stats": stats(pool([held]))},
                 "D3D12MA": json.dumps(held).encode("utf-16-le"),
                 "D3D12MA 2.0": bare.encode("utf-16-le"),
                 "without braces": json.dumps(held)[1:-1]}
        for form, dump in forms.items():
            with self.subTest(form):
                self.assertEqual(totals(read(save(dump))), (0, 1, 0, 1, 2, 16, 1008, 1000, 0, 0))

    def test_numbers_are_exact_to_64_bits(self):
        dump = vma3(pool([block(2**62, entry(2**53 + 1, 2**53 + 3, Usage=2**63 + 1))]))
        dump["MemoryInfo"]["Heap 0"] |= {"Budget": {"BudgetBytes": 2**64 - 3}, "Flags": ["A", 8]}
        result = read(save(dump))
        heap, (only,) = result["heaps"][0], allocations(result)
        self.assertEqual((heap["budget_bytes"], heap["flags"]), (2**64 - 3, "A 0x8"))
        self.assertEqual((only["offset"], only["size"], only["usage"]),
                         (2**53 + 1, 2**53 + 3, 2**63 + 1))

    def test_neighbouring_free_ranges_stay_apart(self):
        held = block(64, entry(0, 16), entry(16, 16, kind="FREE"))
        self.assertEqual(totals(read(save(vma3(pool([held])))))[4:8], (2, 16, 48, 32))

    def test_aliasing_agrees_with_counting_bytes(self):
        dice = random.Random(1)
        spans = [[(dice.randrange(200), dice.randrange(1, 40)) for _ in range(dice.randrange(14))]
                 for _ in range(150)]
        blocks = [block(256, *(entry(*span) for span in sorted(each))) for each in spans]
        for each in blocks:
            dice.shuffle(each["Suballocations"])
        result = read(save(vma3(pool(blocks))))
        for each, found in zip(spans, result["heaps"][0]["pools"][0]["blocks"], strict=True):
            users = [sum(start <= byte < start + size for start, size in each)
                     for byte in range(256)]
            self.assertEqual(found["totals"]["unused_bytes"], users.count(0))
            self.assertEqual(sorted((one["offset"], one["size"], one["aliased"])
                                    for one in found["ranges"] if one["type"] != "FREE"),
                             sorted((start, size, max(users[start:start + size]) > 1)
                                    for start, size in each))


class BadInput(unittest.TestCase):
    def refusal(self, dump):
        done = ktest.katra("mem", dump if hasattr(dump, "name") else save(dump), check=False)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertRegex(done.stderr, r"^katra: cannot [^\n]*\n$")
        return done.stderr

    def test_cut_anywhere(self):
        text = json.dumps(scene(), indent=2)
        for end in range(1, len(text), 41):
            lines = text[:end].split("\n")
            self.assertIn(f"line {len(lines)}, column {len(lines[-1]) + 1}: the file ends",
                          self.refusal(text[:end].encode("utf-16" if end % 2 else "utf-8")))

    def test_foreign_files(self):
        for data, expected in [(b"", "empty"), (b"\xef\xbb\xbf \n", "empty"),
                               (b"\n<xml>", "line 2, column 1: not valid JSON"),
                               (b"\x89PNG\r\n\x1a\n", "line 1, column 1: not valid JSON"),
                               (gzip.compress(b"{}"), "compressed"),
                               (b'\n {"events": []}', "line 2, column 2: this JSON is no"),
                               (b"[1]", "no dump"), (b'{"Total": 5}', "no dump"),
                               (json.dumps(scene()) * 2, "trailing garbage")]:
            with self.subTest(expected):
                self.assertIn(expected, self.refusal(data))
        self.assertIn("Is a directory", self.refusal(ktest.scratch()))
        self.assertIn("No such file", self.refusal(ktest.scratch() / "none"))

    def test_other_encodings_are_refused(self):
        text = json.dumps(scene(), indent=1)
        for data, expected in [(text.encode("utf-32"), "in UTF-8 or UTF-16"),
                               (b"\xff" + text.encode(), "in UTF-8 or UTF-16"),
                               (text.encode("utf-16").replace(b"\n", b"\r\n"), "text mode"),
                               ('{\n"\ud800"'.encode("utf-16", "surrogatepass"),
                                "line 2, column 2: not valid UTF-16"),
                               (text.encode("utf-16")[:-1], "cut short")]:
            with self.subTest(expected):
                self.assertIn(expected, self.refusal(data))

    def test_writers_that_broke_their_json(self):
        text = json.dumps(vma3(pool(), pool([block(8, entry(0, 8, "NAME"))], Name="POOL")))
        self.assertRegex(self.refusal(text.replace("NAME", "data\\level")),
                         f"column {text.index('NAME') + 5}: .*VMA before 2.1")
        self.assertIn("VMA 3.0.0", self.refusal(text.replace('"POOL"', '"0" - ""mine""')))
        self.assertIn("invalid character", self.refusal(text.replace("NAME", "a\x01")))

    def test_impossible_values(self):
        text = json.dumps(vma3(pool([block(KIB, entry(8, 777))])), indent=1)
        line = text[:text.index('"Size": 777')].count("\n") + 1
        for size in ("-1", "1.5", '"777"', "null", "1" + "0" * 30):
            self.assertRegex(self.refusal(text.replace('"Size": 777', f'"Size": {size}')),
                             f'line {line}, .*"Size" is not a whole number')
        for size in (1017, 2**64 - 1):
            self.assertIn("do not fit", self.refusal(text.replace(": 777", f": {size}")))
        self.assertIn('no "Offset"', self.refusal(text.replace('"Offset"', '"Start"')))
        self.assertIn("2^64", self.refusal(vma3(pool([], [entry(None, 2**63)] * 2))))

    def test_limits(self):
        self.assertIn("column 33: it is nested more than 32", self.refusal("[" * 1000000))
        huge = save("{")
        with huge.open("r+b") as file:
            file.truncate(256 * MIB + 1)
        self.assertIn("larger than 256 MiB", self.refusal(huge))
        self.assertIn("more than 256 memory types",
                      self.refusal(scene() | {"DefaultPools": {n: {} for n in range(300)}}))

    def test_totals_that_disagree(self):
        for key, what in [("AllocationBytes", "24 used bytes, but states 25"),
                          ("AllocationCount", "1 allocations, but states 2"),
                          ("BlockCount", "1 blocks and dedicated allocations, but states 2"),
                          ("BlockBytes", "1000 unused bytes, but states 1001"),
                          ("UnusedRangeCount", "1 free ranges, but states 2")]:
            dump = vma3(pool([block(KIB, entry(0, 24))]))
            dump["Total"][key] += 1
            done = ktest.katra("mem", "--json", save(dump))
            self.assertRegex(done.stderr, f"katra: warning: .*{what}")
            self.assertEqual(json.loads(done.stdout)["totals"]["used_bytes"], 24)

    def test_d3d12_that_swapped_offset_and_size(self):
        held = block(KIB, entry(0, 24), entry(24, 100), entry(124, 8))
        dump = d3d12({"DEFAULT": pool([held])}, stats(pool([held])))
        for each in held["Suballocations"][:3]:
            each["Offset"], each["Size"] = each["Size"], each["Offset"]
        self.assertRegex(ktest.katra("mem", save(dump)).stderr, "warning: .*but states 132")

    def test_linear_pool_without_its_last_free_range(self):
        dump = vma3(pool([block(KIB, entry(0, 24))]))
        dump["DefaultPools"]["Type 0"]["Blocks"]["0"]["Suballocations"].pop()
        done = ktest.katra("mem", "--json", save(dump))
        self.assertIn("do not add up", done.stderr)
        self.assertEqual(json.loads(done.stdout)["totals"]["unused_bytes"], 1000)


ktest.main()

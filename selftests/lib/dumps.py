# SPDX-License-Identifier: MIT
"""Makes dumps in the shapes that VMA and D3D12MA write, and reads them with katra mem."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ktest

Json = dict[str, Any]
KIB, MIB = 1 << 10, 1 << 20
HOSTILE = ["</script><img src=x onerror=alert(1)><!--", "\x1b]0;title\x07\x1b[2J\x9b1m",
           '=HYPERLINK("x","y")']


def entry(offset: int | None, size: int, name: str = "", kind: str = "BUFFER", **more: Any) -> Json:
    """An offset of None makes a dedicated allocation."""
    return ({} if offset is None else {"Offset": offset}) | {"Type": kind, "Size": size} | (
        {"Name": name} if name else {}) | more


def block(size: int, *entries: Json) -> Json:
    """Adds the free ranges between the entries, which come in the order of their offsets."""
    listed, end = [], 0
    for each in entries:
        if each["Offset"] > end:
            listed.append(entry(end, each["Offset"] - end, kind="FREE"))
        listed.append(each)
        end = max(end, each["Offset"] + each["Size"])
    if end < size:
        listed.append(entry(end, size - end, kind="FREE"))
    free = [each["Size"] for each in listed if each.get("Type") == "FREE"]
    return {"TotalBytes": size, "UnusedBytes": sum(free), "Allocations": len(listed) - len(free),
            "UnusedRanges": len(free), "Suballocations": listed}


def pool(blocks: Sequence[Json] = (), dedicated: Sequence[Json] = (), **more: Any) -> Json:
    return more | {"Blocks": {str(index): each for index, each in enumerate(blocks)},
                   "DedicatedAllocations": list(dedicated)}


def stats(*pools: Json) -> Json:
    blocks = [each for one in pools for each in one["Blocks"].values()]
    dedicated = [each["Size"] for one in pools for each in one["DedicatedAllocations"]]
    entries = [each for one in blocks for each in one["Suballocations"]]
    free = [each["Size"] for each in entries if each.get("Type") == "FREE"]
    return {"BlockCount": len(blocks) + len(dedicated),
            "BlockBytes": sum(each["TotalBytes"] for each in blocks) + sum(dedicated),
            "AllocationCount": len(entries) - len(free) + len(dedicated),
            "AllocationBytes": sum(each["Size"] for each in entries) - sum(free) + sum(dedicated),
            "UnusedRangeCount": len(free)} | (
                {"UnusedRangeSizeMax": max(free)} if len(free) > 1 else {})


def vma3(default: Json, *custom: Json) -> Json:
    total = stats(default, *custom)
    heap = {"Flags": ["DEVICE_LOCAL"], "Size": 1 << 30, "Stats": total,
            "Budget": {"BudgetBytes": 512 * MIB, "UsageBytes": 128 * MIB},
            "MemoryPools": {"Type 0": {"Flags": ["DEVICE_LOCAL"], "Stats": total}}}
    return {"General": {"API": "Vulkan", "GPU": "Test GPU"}, "Total": dict(total),
            "MemoryInfo": {"Heap 0": heap}, "DefaultPools": {"Type 0": default},
            "CustomPools": {"Type 0": list(custom)} if custom else {}}


def scene() -> Json:
    """One block of 8 MiB, in which three allocations alias, and two dedicated allocations."""
    return vma3(pool([block(8 * MIB, entry(0, MIB, "vertices", Usage=0x82),
                            entry(2 * MIB, 2 * MIB, "bloom", "IMAGE_OPTIMAL", Usage=0x14),
                            entry(2 * MIB, MIB, "blur", "IMAGE_OPTIMAL"),
                            entry(3 * MIB, 2 * MIB, "depth", "IMAGE_LINEAR"),
                            entry(5 * MIB, 1))],
                     [entry(None, 3 * MIB, "shadows", "IMAGE_OPTIMAL"), entry(None, KIB)]))


def hostile() -> Json:
    dump = vma3(pool([block(4 * KIB, *(entry(index * KIB, KIB, name, CustomData=name)
                                       for index, name in enumerate(HOSTILE)))]),
                pool([block(KIB)], Name="".join(HOSTILE)))
    dump["General"]["GPU"] = dump["MemoryInfo"]["Heap 0"]["Flags"][0] = "".join(HOSTILE)
    return dump


def save(dump: Json | str | bytes) -> Path:
    if isinstance(dump, dict):
        dump = json.dumps(dump, indent=2, ensure_ascii=False)
    path = ktest.scratch() / "dump.json"
    path.write_bytes(dump.encode() if isinstance(dump, str) else dump)
    return path


def read(*args: ktest.Word) -> Any:
    """What katra mem --json gives, which must come without a warning."""
    done = ktest.katra("mem", "--json", *args)
    assert not done.stderr, done.stderr
    return json.loads(done.stdout)


def allocations(result: Any) -> list[Any]:
    pools = [one for heap in result["heaps"] for one in heap["pools"]]
    return [each for one in pools
            for ranges in [*(held["ranges"] for held in one["blocks"]), one["dedicated"]]
            for each in ranges if each["type"] != "FREE"]

# SPDX-License-Identifier: MIT
"""A folder of recorded scenes: SCENE.ktr, SCENE.truth, and the builds of the game that played."""

import hashlib
import json
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import ktest
from answers import Case
from judge import GRADES, VERDICTS, Mark, Truth, advice_of, judge, verdict_of

HERE = Path(__file__).resolve().parent
BUILT = ktest.BUILD / "selftests/zoo/mechanisms"

Marks = dict[str, list[Mark]]


def this_build() -> str:
    game = BUILT / "game"
    return hashlib.sha256(game.read_bytes()).hexdigest()[:12] if game.exists() else ""


def symbols(folder: Path) -> list[ktest.Word]:
    """Only if the game has been built anew: the option also changes how libraries are named."""
    builds = folder / "builds"
    return [] if os.listdir(builds) == [this_build()] else ["--symbols", builds]


def record(folder: Path, cases: Sequence[Case], stalls: int = 3, kernel: str = "6.12") -> bool:
    """Boots one guest for all the scenes. False if any of them was not recorded."""
    if os.environ.get("KATRA_NO_BUILD") != "1":
        ktest.BUILD.mkdir(exist_ok=True)
        subprocess.run(["flock", ktest.BUILD / ".lock", "make", "-s", f"-j{os.cpu_count()}", "-C",
                        ktest.ROOT, "mechanisms"], check=True)
    shutil.copytree(BUILT, folder / "builds" / this_build(), dirs_exist_ok=True)
    for case in cases:
        (folder / f"{case.name}.truth").unlink(missing_ok=True)
    return not subprocess.run(
        [ktest.ROOT / "selftests/vm/run", "-k", kernel, "-d", folder, "--", HERE / "stage.py",
         folder.resolve(), str(stalls), *(case.name for case in cases)],
        env=os.environ | {"KATRA_NO_BUILD": "1"}).returncode


def has(folder: Path, case: Case) -> bool:
    return (folder / f"{case.name}.truth").exists()


def score(folder: Path, case: Case) -> list[Mark]:
    truth = Truth.parse((folder / f"{case.name}.truth").read_text())
    report = json.loads(ktest.katra("report", "--json", *symbols(folder),
                                    folder / f"{case.name}.ktr").stdout)
    assert report["frames"] == len(truth.frame_ends) - 1, f"{case.name} has lost frames"
    return judge(case, truth, report)


def describe(one: Mark, verbose: bool) -> Iterator[str]:
    yield f"    frame {one.frame}: {one.verdict}{one.why and ', as '}{one.why}"
    if one.answer:
        doubts = "".join(f" {doubt}" for doubt in one.answer["doubts"])
        yield f"      {one.answer['cause']}, {one.grade}{doubts}: {one.answer['detail']}"
    if one.answer and verbose:
        yield f"      culprit: {one.answer['culprit']}"
        yield from (f"      chain: {link['text']}" for link in one.answer["chain"])
        yield from (f"      advice: {line}" for line in advice_of(one.answer).splitlines() if line)


def scene_lines(name: str, marks: Sequence[Mark], verbose: bool = False) -> Iterator[str]:
    """Unless verbose, it shows one stall for each way in which the answers fell short."""
    tally = Counter(f"{one.verdict} {one.grade}" for one in marks)
    yield f"{name:24} {verdict_of(marks):9}" + ", ".join(f"{n} {how}" for how, n in tally.items())
    faulty = {(one.why, one.grade): one for one in marks if one.why}
    for one in marks if verbose else faulty.values():
        yield from describe(one, verbose)


def total_lines(marks: Marks) -> Iterator[str]:
    tally = Counter((one.grade, one.verdict) for scene in marks.values() for one in scene)
    yield f"{'stalls':10}" + "".join(f"{title:>9}" for title in (*VERDICTS, "accuracy"))
    for grade in (*GRADES, "no hitch"):
        counts = [tally[grade, verdict] for verdict in VERDICTS]
        accuracy = f"{counts[0] / sum(counts):.0%}" if sum(counts) else "-"
        yield f"{grade:10}" + "".join(f"{cell:>9}" for cell in (*counts, accuracy))
    stalls = [one for scene in marks.values() for one in scene]
    yield f"{sum(one.placed for one in stalls)} of {len(stalls)} have the right cause and thread"
    scenes = Counter(map(verdict_of, marks.values()))
    yield f"{len(marks)} scenes: " + ", ".join(
        f"{scenes[verdict]} {verdict}" for verdict in (*VERDICTS, "no stall"))


def certain_but_wrong(marks: Marks) -> list[str]:
    return [name for name, scene in marks.items()
            if any(one.verdict == "wrong" and one.grade == "certain" for one in scene)]

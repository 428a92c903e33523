# SPDX-License-Identifier: MIT
"""What the tests of an installed katra share."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

import ktest

VERSION = re.findall(r'PACKAGE_VERSION="(.*)"', (ktest.ROOT / "dkms.conf").read_text())[0]
PACKAGES = ("katra", "katra-dkms", "libkatra1", "libkatra-dev")
# What a make further up, or the runner, would pass on.
PLAIN = {"MAKEFLAGS": "", "MAKELEVEL": "0", "DESTDIR": ""}


def make(*words: ktest.Word, folder: Path = ktest.ROOT, **options: Any) -> ktest.Process:
    return ktest.run("make", "-s", "-C", folder, *words, env=PLAIN, **options)


def manual_block(language: str) -> str:
    page = (ktest.ROOT / "docs/developers/instrumenting.md").read_text()
    (block,) = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return str(block)


def readme_block(heading: str) -> list[str]:
    """The commands after the paragraph that starts so."""
    page = (ktest.ROOT / "README.md").read_text()
    (block,) = re.findall(rf"\*\*{heading}(?:.+\n)+\n((?:    .*\n)+)", page)
    return [line.strip() for line in block.splitlines()]


def copy_sources(to: Path) -> Path:
    """The checkout as it is now, without what was built in it."""
    shutil.copytree(ktest.ROOT, to, ignore=lambda folder, _:
                    ["build", ".git"] if Path(folder) == ktest.ROOT else [])
    return to


def check_example(katra: ktest.Word, trace: Path) -> None:
    """The trace holds all that the manual's example writes, and its stall is explained."""
    kinds = json.loads(ktest.run(katra, "info", "--json", trace).stdout)["kinds"]
    counts = [kinds.get(kind) for kind in ("katra_zone", "katra_counter", "katra_mark")]
    assert counts == [2 * 121, 120, 1], kinds
    hitches = json.loads(ktest.run(katra, "report", "--json", trace).stdout)["hitches"]
    assert any(hitch["duration_ns"] >= 400e6 and "load level" in json.dumps(hitch)
               for hitch in hitches), hitches


def findings(done: ktest.Process) -> dict[str, Any]:
    """The checks of `katra doctor --json`, by name."""
    result = json.loads(done.stdout)
    problems = sum(check["status"] == "problem" for check in result["checks"])
    assert (result["problems"], done.returncode) == (problems, min(problems, 1)), done
    return {check["name"]: check for check in result["checks"]}

# SPDX-License-Identifier: MIT
"""Turns a command's TAP output and exit status into results."""

import re
from typing import Literal, NamedTuple

Verdict = Literal["passed", "failed", "skipped"]

PLAN = re.compile(r"1\.\.(\d+)\s*(?:#\s*SKIP\S*\s*(.*))?", re.IGNORECASE)
TEST = re.compile(r"(not )?ok\b\s*\d*\s*(?:- )?(.*?)\s*(?:#\s*(SKIP)\S*\s*(.*))?", re.IGNORECASE)
KSFT_SKIP = 4


class Result(NamedTuple):
    verdict: Verdict
    name: str
    why: str = ""
    notes: tuple[str, ...] = ()
    """The comment lines since the result before it."""


def parse(lines: list[str], status: int) -> list[Result]:
    """Plans add up, so a command may run several programs. Indented subtests are left out."""
    results = []
    plans = []
    notes: list[str] = []
    ran = 0
    for line in lines:
        if plan := PLAN.fullmatch(line):
            plans.append(int(plan[1]))
            if not plans[-1] and plan[2] is not None:
                results.append(Result("skipped", "all", plan[2]))
        elif line.startswith(("ok", "not ok")) and (test := TEST.fullmatch(line)):
            ran += 1
            verdict: Verdict = "failed" if test[1] else "skipped" if test[3] else "passed"
            results.append(Result(verdict, test[2], test[4] or "", tuple(notes)))
            notes = []
        elif line.startswith("#") and line.strip("# "):
            notes.append(line.removeprefix("#").removeprefix(" "))
        elif line.startswith("Bail out!"):
            results.append(Result("failed", "command", line))

    verdicts = {result.verdict for result in results}
    if status and "failed" not in verdicts and (status, verdicts) != (KSFT_SKIP, {"skipped"}):
        results.append(Result("failed", "command", f"exit status {status}"))
    elif not plans:
        results.append(Result("failed", "command", "printed no TAP plan"))
    elif sum(plans) != ran:
        results.append(Result("failed", "command", f"planned {sum(plans)} tests and ran {ran}"))
    elif not results:
        results.append(Result("failed", "command", "has no tests"))
    return results

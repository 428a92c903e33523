# SPDX-License-Identifier: MIT
"""Holds katra's answers against the right ones.

An answer is wrong if it has another cause, thread or culprit, or says something that is false.
It is unknown if it is true but of no use: there is no hitch, katra does not know, or the summary
or the advice leaves out what the reader needs.
"""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from answers import NEVER_ADVISED_WITH_MODULE, NEVER_SAID, Case

VERDICTS = ("right", "wrong", "unknown")
GRADES = ("certain", "probable", "uncertain")
# These causes say that the trace does not show why.
SHRUGS = ("unknown", "blocked")
# Where katra puts a step may be this many frames off.
STEP_SLACK = 5


@dataclass
class Stall:
    frame: int
    start_ns: int
    end_ns: int
    cpu_ns: int
    happened: int


@dataclass
class Truth:
    threads: dict[str, int] = field(default_factory=dict)
    frame_ends: list[int] = field(default_factory=list)
    stalls: list[Stall] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> "Truth":
        truth = cls()
        for kind, *words in map(str.split, text.splitlines()):
            if kind == "thread":
                truth.threads[words[0]] = int(words[1])
            elif kind == "frame":
                truth.frame_ends.append(int(words[1]))
            else:
                truth.stalls.append(Stall(*map(int, words)))
        return truth

    def counts(self, stall: Stall) -> bool:
        """Whether the stall, and no whim of a busy host, made its frame late. katra has no say."""
        times = [b - a for a, b in zip(self.frame_ends, self.frame_ends[1:])]
        usual, length = statistics.median(times), stall.end_ns - stall.start_ns
        rest = times[stall.frame - 1] - length
        return bool(stall.happened) and length > 2 * usual and rest - usual < length / 3


@dataclass
class Mark:
    frame: int
    verdict: str
    why: str = ""
    answer: Any = None
    placed: bool = False

    @property
    def grade(self) -> str:
        return str(self.answer["certainty"]) if self.answer else "no hitch"


def summary_of(answer: Any) -> str:
    return "\n".join([answer["detail"], answer["culprit"] or "",
                      *(link["text"] for link in answer["chain"])])


def advice_of(answer: Any) -> str:
    return "\n".join(answer.get(key) or ""
                     for key in ("advice", "advice_player", "advice_developer"))


def found(patterns: Sequence[str], text: str) -> list[str]:
    return [pattern for pattern in patterns if re.search(pattern, text, re.IGNORECASE)]


def falsehoods(case: Case, truth: Truth, answer: Any) -> Iterator[str]:
    if answer["cause"] not in (*case.cause.split("|"), *SHRUGS):
        yield f"the cause is {case.cause}"
    if case.thread and answer["cause"] not in SHRUGS and \
            answer["chain"][-1]["tid"] != truth.threads[case.thread]:
        yield f"the thread is {case.thread}"
    for words in found([*case.never_says, *NEVER_SAID], summary_of(answer)):
        yield f"it says /{words}/"
    useless = NEVER_ADVISED_WITH_MODULE if case.source == "module" else ()
    for words in found([*case.never_advises, *useless], advice_of(answer)):
        yield f"it advises /{words}/"


def omissions(case: Case, answer: Any) -> Iterator[str]:
    if answer["cause"] not in case.cause.split("|"):
        yield f"the cause is {case.cause}"
    if not found([case.culprit], answer["culprit"] or ""):
        yield f"the culprit is /{case.culprit}/"
    for needed, text, verb in ((case.says, summary_of(answer), "say"),
                               (case.advises, advice_of(answer), "advise")):
        yield from (f"it does not {verb} /{words}/" for words in needed if not found([words], text))
    if case.certain and answer["certainty"] != "certain":
        yield f"it has doubts: {' '.join(answer['doubts'])}"


def is_placed(case: Case, truth: Truth, answer: Any) -> bool:
    """Whether the cause and the thread are right, whatever is missing besides."""
    return bool(answer) and answer["cause"] in case.cause.split("|") and \
        (not case.thread or answer["chain"][-1]["tid"] == truth.threads[case.thread])


def mark(case: Case, truth: Truth, frame: int, answer: Any) -> Mark:
    if not answer:
        return Mark(frame, "unknown", "the report does not have it")
    if case.may_doubt and answer["certainty"] != "certain":
        return Mark(frame, "right", answer=answer)
    for verdict, faults in (("wrong", falsehoods(case, truth, answer)),
                            ("unknown", omissions(case, answer))):
        if why := "; ".join(faults):
            return Mark(frame, verdict, why, answer)
    return Mark(frame, "right", answer=answer)


def judge(case: Case, truth: Truth, report: Any) -> list[Mark]:
    """A mark for each stall that happened."""
    def answer(stall: Stall) -> Any:
        answers, slack = (report["steps"], STEP_SLACK) if case.step else (report["hitches"], 0)
        return next((one for one in answers if abs(one["frame"] - stall.frame) <= slack), None)

    marks = [mark(case, truth, stall.frame, answer(stall)) for stall in truth.stalls
             if case.step or truth.counts(stall)]
    for one in marks:
        one.placed = one.verdict == "right" or is_placed(case, truth, one.answer)
    return marks


def verdict_of(marks: Sequence[Mark]) -> str:
    """Of a whole scene. It is right if most of its stalls are, and none is certain but wrong."""
    verdicts = [one.verdict for one in marks]
    if not marks:
        return "no stall"
    if any(one.verdict == "wrong" and one.grade == "certain" for one in marks):
        return "wrong"
    if 2 * verdicts.count("right") > len(marks):
        return "right"
    return "wrong" if "wrong" in verdicts else "unknown"

# SPDX-License-Identifier: MIT
"""Pairs the begins and ends of ktest.dump()."""

from dataclasses import dataclass
from typing import Any


@dataclass
class Call:
    """A span, or an instant as a span of no length."""

    begin: Any
    end: Any

    def __getitem__(self, field: str) -> Any:
        """A field of the end's payload, or else of the end itself; None if it has none."""
        return self.end["payload"].get(field, self.end.get(field))

    @property
    def kind(self) -> str:
        return str(self.end["kind"])

    @property
    def duration_ns(self) -> int:
        return int(self.end["ts_ns"] - self.begin["ts_ns"])

    def holds(self, other: "Call") -> bool:
        """Whether the other was made inside this one, on its thread."""
        return bool(other is not self and self["tid"] == other["tid"] and
                    self.begin["ts_ns"] <= other.begin["ts_ns"] and
                    other.end["ts_ns"] <= self.end["ts_ns"])


def calls(events: list[Any], whole: bool = True) -> list[Call]:
    """In the order of their ends. With whole, each span must have both its halves."""
    begun, found = {}, []
    for event in events:
        key = event["tid"], event["kind"], event.get("span")
        if event["phase"] == "begin":
            begun[key] = event
        elif event["phase"] != "end":
            found.append(Call(event, event))
        elif whole or key in begun:
            found.append(Call(begun.pop(key), event))
    assert not (whole and begun), f"spans without an end: {list(begun.values())[:3]}"
    return found


def table(rows: list[Call], *fields: str) -> list[tuple[Any, ...]]:
    return [tuple(row[field] for field in fields) for row in rows]


def numbers(output: str) -> dict[str, int]:
    """Reads a program's lines of NAME NUMBER."""
    return {name: int(value) for name, value in map(str.split, output.splitlines())}

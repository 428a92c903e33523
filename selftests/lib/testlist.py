# SPDX-License-Identifier: MIT
"""Reads the tests.list files."""

import re
from dataclasses import dataclass
from pathlib import Path

# Slowest first, which is the order in which they are started.
PLACES = ("6.12", "debug", "6.1", "latest", "icount", "cross", "hpet", "native")
TIERS = ("quick", "ci", "all")
DEFAULT_TIMEOUT = 600


class ListError(Exception):
    """A line of a tests.list is malformed."""


@dataclass(frozen=True)
class Command:
    area: str
    place: str
    tier: str
    timeout: int
    text: str

    def matches(self, pattern: str) -> bool:
        """An area's name selects that area alone; other text is looked for in the command."""
        return pattern.rstrip("/") == self.area or pattern in self.text


def parse_line(area: str, line: str) -> list[Command]:
    match = re.fullmatch(r"(\S+)\s+(\S+)\s+(?:timeout=(\d+)\s+)?(\S.*)", line)
    if not match:
        raise ListError("expected WHERE TIER COMMAND")
    places, tier, timeout, text = match.groups()
    for place in places.split(","):
        if place not in PLACES:
            raise ListError(f"unknown place '{place}'; use {', '.join(PLACES)}")
    if tier not in TIERS:
        raise ListError(f"unknown tier '{tier}'; use {', '.join(TIERS)}")
    return [Command(area, place, tier, int(timeout or DEFAULT_TIMEOUT), text)
            for place in places.split(",")]


def load(folder: Path) -> list[Command]:
    commands = []
    for path in sorted(folder.glob("*/tests.list")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            line = line.strip()
            if not line or line.startswith("#"):
                continue
            try:
                commands += parse_line(path.parent.name, line)
            except ListError as error:
                raise ListError(f"{path}:{number}: {error}") from None
    return commands

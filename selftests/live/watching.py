# SPDX-License-Identifier: MIT
"""What the tests of live answers share."""

import json
from typing import Any

import ktest
import live

# Far more than a busy machine adds to a frame.
STALL_MS = 400
# More than the frames that a late one is judged against, on either side.
CONTEXT_FRAMES = 40


def report(*operands: ktest.Word, **options: Any) -> Any:
    return json.loads(live.katra("report", "--json", *operands, **options).stdout)


def is_stall(hitch: Any) -> bool:
    return bool(hitch["duration_ns"] >= STALL_MS * 1e6 and "castle.pak" in hitch["detail"])


def play_on(game: live.Job) -> int:
    """Returns the number of the puppet's frame, once it has presented some more."""
    first = game.order().frame
    return int(live.until(lambda: (now := game.order().frame) > first + CONTEXT_FRAMES and now))


def stall(game: live.Job) -> None:
    play_on(game)
    game.order(f"read {STALL_MS}")
    play_on(game)

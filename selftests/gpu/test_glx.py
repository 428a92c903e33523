#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Display times under GLX, against a mock of Mesa that dies of any wait which would block."""

import unittest

import ktest


def play(interval=1, *flags, **env):
    """The times that the trace has, and those that the driver had."""
    trace = ktest.scratch() / "glx.ktr"
    done = ktest.katra("record", "-o", trace, *flags, "--", ktest.BUILD / "selftests/gpu/glx/game",
                       interval, env=env)
    truth = {int(frame): int(us) * 1000 for frame, us in map(str.split, done.stdout.splitlines())}
    return {event["payload"]["frame"]: event["payload"]["shown_ns"]
            for event in ktest.dump(trace) if event["kind"] == "frame_shown"}, truth


class Glx(unittest.TestCase):
    def test_each_frame_gets_its_own_time_whether_or_not_mesa_counts_anew(self):
        for env in ({}, {"GLX_FORGETS": "1"}):
            shown, truth = play(**env)
            self.assertEqual(shown, {frame: truth[frame]
                                     for frame in (*range(5, 38), *range(45, 78))}, env)

    def test_nothing_is_asked_where_the_answer_could_block_or_mislead(self):
        self.assertEqual(play(0)[0], {})
        self.assertEqual(play(GLX_VENDOR="NVIDIA Corporation")[0], {})
        self.assertEqual(play(1, "--events", "-gpu")[0], {})


ktest.main()

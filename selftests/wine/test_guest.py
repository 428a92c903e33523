#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""One recording of a D3D12 program holds every layer, down to the scheduler."""

import json
import unittest

import ktest
import spans
from programs import Game, needs_wine

FRAMES = 4
KINDS = "d3d12_present", "vk_queue_present", "server_call", "context_switch", "scheduler_wakeup"


@needs_wine
@ktest.needs_guest
class Timeline(unittest.TestCase):
    def test_from_d3d12_present_to_the_switch_into_wineserver(self):
        game = Game("game.exe")
        # A program gives Wine's desktop ten seconds to start, which a slow guest overruns.
        game.launcher = ("wine", "explorer", "/desktop=test,128x128")
        # Wine's services would double the time, and the program needs none of them.
        game.env["WINEDLLOVERRIDES"] += ";wineboot.exe=d"
        with ktest.xvfb(glx=True) as display:
            game.env |= display
            trace = game.record(FRAMES, events="sched,vulkan,wine,d3d12")
        self.assertEqual(ktest.info(trace)["lost"], 0)

        # Python is slow here, so it parses only the lines of the two threads.
        lines = ktest.katra("dump", "--json", trace).stdout.splitlines()
        server, thread = (json.loads(next(line for line in reversed(lines) if text in line))["tid"]
                          for text in ('"thread": "wineserver', '"kind": "d3d12_present"'))
        calls = spans.calls([json.loads(line) for line in lines if f'"tid": {thread},' in line or
                             f'"next_tid": {server},' in line], whole=False)
        presents, inner, requests, switches, wakeups = (
            [call for call in calls if call.kind == kind] for kind in KINDS)

        self.assertEqual([sum(map(call.holds, inner)) for call in presents], [1] * FRAMES)
        wakeups = [call for call in wakeups if call["woken_tid"] == server]
        switches = [call for call in switches if call["next_tid"] == server]
        served = [request for request in requests
                  if request.begin["ts_ns"] > presents[0].begin["ts_ns"] and
                  any(request.holds(wakeup) and wakeup["ts_ns"] < switch["ts_ns"] < request["ts_ns"]
                      for wakeup in filter(request.holds, wakeups) for switch in switches)]
        self.assertTrue(served, "no request woke wineserver and saw it run")


if __name__ == "__main__":
    ktest.main()

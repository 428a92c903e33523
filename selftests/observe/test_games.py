#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The rig's games, recorded without the module and with no privilege. This runs inside the rig."""

import json
import platform
import re
import unittest

import ktest

STALLS = "sleep", "read", "work", "worker", "link"
CAUSES = {"sleep": "sleep", "read": "file_io", "work": "cpu_work", "worker": "cpu_work",
          "link": "pipeline_compile"}
# LÖVE and Godot run scripts, so what can be named there is the engine's own code.
ENGINES = {"love": r"love|luajit", "godot": r"godot"}
# GCC jumps to Sleep from suffer, which is inlined in main, and the rig cannot read a PE's DWARF.
FUNCTIONS = {"sleep": "main", "read": "read_asset", "work": "plan_routes", "worker": "bake_lights"}
GAMES = [*ENGINES, *["dxvk", "wined3d"] * (platform.machine() == "x86_64")]


def is_placed(name, hitch):
    """The game's first thread has every stall, but for the worker's and the driver's."""
    last = hitch["chain"][-1]
    return hitch["cause"] == CAUSES[name] and \
        (name == "link" or (last["tid"] == last["pid"]) == (name != "worker"))


def is_named(game, name, hitch):
    if name == "link":
        return bool(hitch["stack"])
    if game in ENGINES:
        return any(re.search(ENGINES[game], frame["module"] or "") for frame in hitch["stack"])
    own = [frame["function"] for frame in hitch["stack"] if frame["module"] == "game.exe"]
    return FUNCTIONS[name] in own[:1 if name == "sleep" else 2]


class Frames(unittest.TestCase):
    def test_a_game_is_whole_with_whichever_source_this_machine_has(self):
        truth = ktest.scratch() / "truth.json"
        trace = ktest.record(["play", GAMES[-1], "sleep"], "--source=perf",
                             env={"GAME_TRUTH": str(truth)})
        report = json.loads(ktest.katra("report", "--json", trace).stdout)
        self.assertEqual(report["frames"], json.loads(truth.read_text())["presents"] - 1)
        self.assertEqual("context_switch" in ktest.info(trace)["kinds"], report["source"] != "none")


class Games(unittest.TestCase):
    def play(self, source):
        """For each stall, whether its cause and thread are right, and whether its function is."""
        for game in GAMES:
            truth = ktest.scratch() / "truth.json"
            trace = ktest.record(["play", game, *STALLS], "--source", source,
                                 env={"GAME_TRUTH": str(truth), "GAME_STALL_MS": "400"})
            report = json.loads(ktest.katra("report", "--json", trace).stdout)
            if report["source"] != source:
                self.skipTest(f"this machine does not allow {source}")
            hitches = {hitch["frame"]: hitch for hitch in report["hitches"]}
            for stall in json.loads(truth.read_text())["stalls"]:
                name, hitch = stall["stall"], hitches.get(stall["frame"])
                placed = bool(hitch) and is_placed(name, hitch)
                named = placed and is_named(game, name, hitch)
                said = f"{hitch['certainty']}: {hitch['detail']}" if hitch else "no hitch"
                print(f"# {game} {name}: {'named' if named else 'placed' if placed else 'MISSED'},",
                      said)
                self.assertFalse(hitch and not placed and hitch["certainty"] == "certain", said)
                yield placed, named

    def assertShare(self, right, least):
        print(f"# {sum(right)} of {len(right)} are right")
        self.assertGreaterEqual(sum(right), least * len(right))

    def test_perf_events_give_cause_thread_and_function(self):
        self.assertShare([named for _, named in self.play("perf")], 0.85)

    def test_proc_gives_cause_and_thread(self):
        self.assertShare([placed for placed, _ in self.play("proc")], 0.70)


ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The module finds the Windows side of a thread that is in Wine's Unix code."""

import json
import unittest

import ktest
from programs import FLAVOURS, Game, needs_wine


@needs_wine
@ktest.needs_guest
class Wine(unittest.TestCase):
    def test_a_stack_leads_from_libc_to_the_program(self):
        for flavour in FLAVOURS:
            with self.subTest(flavour):
                game = Game("console.exe", flavour)
                game.env["WINEDLLOVERRIDES"] += ";wineboot.exe=d"
                lines = ktest.katra("dump", "--json", game.record(20000)).stdout.splitlines()
                stacks = [[frame["module"] for frame in json.loads(line)["stack"]] for line in lines
                          if '"module": "console.exe"' in line]
                crossing = [modules for modules in stacks if "ntdll.so" in modules and
                            modules.index("ntdll.so") < modules.index("console.exe")]
                self.assertTrue(crossing, stacks)
                self.assertEqual({modules[-1] for modules in crossing}, {"ntdll.dll"})


if __name__ == "__main__":
    ktest.main()

#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Both pages open, draw and answer in Firefox, at a desktop's width and at a phone's."""

import unittest

import ktest
from browser import OVERFLOW
from dumps import save, scene
from firefox import Firefox
from stories import troubled

WIDTHS = (1280, 390)
ENTER, RIGHT = "\ue007", "\ue014"


def setUpModule():
    global firefox
    firefox = unittest.enterModuleContext(Firefox())


def has_colour(canvas, name):
    """Whether any pixel of a canvas has this colour of the page."""
    return firefox.eval(f"""(canvas => {{
        const colour = getComputedStyle(canvas).getPropertyValue("--{name}").trim();
        const bytes = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        const wanted = [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
        for (let at = 0; at < bytes.length; at += 4)
            if (wanted.every((byte, index) => bytes[at + index] === byte))
                return true;
        return false;
    }})(document.querySelector("{canvas}"))""")


class Smoke(unittest.TestCase):
    def test_the_report(self):
        page = ktest.scratch() / "report.html"
        ktest.katra("report", "--html", page, troubled().save())
        for width in WIDTHS:
            firefox.open(page, width, "#frame=61")
            self.assertEqual((firefox.eval("innerWidth"), firefox.eval(OVERFLOW)), (width, []))
            self.assertIn("Frame 61,", firefox.text("#heading"))
            for canvas in ("#graph", "#threads", "#histogram"):
                self.assertTrue(has_colour(canvas, "sleep"), canvas)
            firefox.type("#graph", "n")
            self.assertIn("Frame 102,", firefox.text("#heading"))
            firefox.click_on("#ranking [data-cause=page_fault] button")
            self.assertFalse(has_colour("#graph", "sleep"))
            firefox.type("#number", "7" + ENTER)
            self.assertEqual(firefox.eval("location.hash"), "#frame=7&cause=page_fault")
            firefox.click_on("#copy")
            self.assertIn("3 of 122 frames",
                          firefox.eval("document.querySelector('#summary').value"))

    def test_the_memory_map(self):
        dump = save(scene())
        ktest.katra("mem", "--html", dump.with_suffix(".html"), dump)
        for width in WIDTHS:
            firefox.open(dump.with_suffix(".html"), width)
            self.assertEqual((firefox.eval("innerWidth"), firefox.eval(OVERFLOW)), (width, []))
            self.assertTrue(has_colour("#map", "series-0"))
            firefox.type("#map", RIGHT)
            self.assertIn("vertices", firefox.text("#details"))
            firefox.type("#search", "bl")
            self.assertIn("2 found", firefox.text("#matches"))


ktest.main()

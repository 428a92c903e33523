#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The memory map in Chromium, driven as a user would."""

import unittest

import ktest
from browser import Browser
from dumps import HOSTILE, KIB, MIB, block, entry, hostile, pool, save, scene, vma3

LABELS, RULER, ROW = 230, 24, 24


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, dump, axis):
        path = save(dump)
        self.page = path.with_suffix(".html")
        ktest.katra("mem", "--html", self.page, path)
        self.browser.open(self.page)
        self.box, self.axis = self.browser.box("#map"), axis

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])

    def place(self, line, offset):
        """Where an offset is while the whole axis shows. Line 0 is the heap's name."""
        return (self.box["x"] + LABELS + (self.box["width"] - LABELS) * offset / self.axis,
                self.box["y"] + RULER + ROW * line + 4)

    def tip(self, line, offset):
        self.browser.hover(*self.place(line, offset))
        return self.browser.text(".tooltip").split("\n")

    def pixel(self, line, offset, down=0):
        x, y = self.place(line, offset)
        return self.browser.eval(f"""Array.from(document.getElementById("map").getContext("2d")
            .getImageData({x - self.box["x"]}, {y - self.box["y"] + down}, 1, 1).data)""")

    def test_hover(self):
        self.open(scene(), 8 * MIB)
        self.assertEqual(self.tip(1, MIB / 2), [
            "vertices", "size", "1,048,576 B (1.0 MiB)", "offset", "0 B", "type", "BUFFER",
            "usage", "TRANSFER_DST VERTEX", "in", "Type 0, block 0"])
        self.assertEqual(self.tip(1, 1.5 * MIB)[0], "Free")
        bloom = self.tip(2, 3.5 * MIB)
        self.assertEqual((bloom[0], bloom[-2:]), ("bloom", ["aliases", "blur, depth"]))
        self.assertEqual([self.tip(3, at * MIB)[0] for at in (2.5, 4)], ["blur", "depth"])
        self.assertEqual(self.tip(4, MIB)[0], "shadows")
        self.assertEqual(self.tip(4, 6 * MIB), [""])

    def test_colours(self):
        self.open(scene(), 8 * MIB)
        buffer, image, linear = self.pixel(1, MIB / 2), self.pixel(4, MIB), self.pixel(3, 4 * MIB)
        self.assertEqual(len({tuple(each) for each in (buffer, image, linear)}), 3)
        self.assertEqual(self.pixel(2, 3 * MIB), image)
        red = self.pixel(2, 3 * MIB, 16)
        self.assertGreater(red[0], 3 * red[1])
        self.assertEqual(self.pixel(4, MIB, 16), image)
        self.browser.set_dark(True)
        self.addCleanup(self.browser.set_dark, False)
        self.assertNotEqual(self.pixel(2, 3 * MIB, 16), red)

    def test_zoom_and_pan(self):
        self.open(scene(), 8 * MIB)
        self.browser.wheel(*self.place(1, 0), -700)
        self.assertEqual(self.tip(1, 7 * MIB)[0], "vertices")
        self.browser.drag(*self.place(1, 7 * MIB), *self.place(1, MIB))
        self.assertEqual(self.tip(1, 7 * MIB)[0], "Free")
        self.assertEqual(self.tip(1, MIB)[0], "vertices")
        self.browser.click_on("#reset")
        self.browser.click(*self.place(3, 2.5 * MIB))
        self.assertEqual(self.tip(3, 5 * MIB)[0], "blur")
        self.browser.press("0")
        self.assertEqual(self.tip(3, 4.5 * MIB)[0], "depth")

    def test_search(self):
        self.open(scene(), 8 * MIB)
        self.browser.type("#search", "BL")
        self.assertRegex(self.browser.text("#matches"), "^2 found, 3.0 MiB")
        self.assertEqual([self.pixel(*at)[3] == 255 for at in ((2, 3 * MIB), (4, MIB))],
                         [True, False])
        self.browser.type("#search", "nothing")
        self.assertEqual(self.browser.text("#matches"), "No name matches")

    def test_hostile_names_stay_text(self):
        self.open(hostile(), 4 * KIB)
        self.assertEqual([self.tip(1, (index + 0.5) * KIB)[0] for index in range(3)], HOSTILE)
        self.assertIn(HOSTILE[0], self.browser.text("#largest"))
        self.assertIn(HOSTILE[0], self.browser.text("#origin"))
        self.assertEqual(self.browser.eval("[document.images.length, document.scripts.length]"),
                         [0, 3])

    def test_summary(self):
        self.open({key: value for key, value in scene().items() if "Pools" not in key}, 1)
        self.assertIn("summary", self.browser.text("#warnings"))
        self.assertIn("25%", self.browser.text("#heaps"))

    def test_100000_allocations(self):
        blocks = [block(64 * MIB, *(entry(index * 2 * KIB, KIB, f"mesh {number}.{index}")
                                    for index in range(25000))) for number in range(4)]
        self.open(vma3(pool(blocks)), 64 * MIB)
        # Counted, not timed: a repaint must not draw the allocations one by one.
        fills = self.browser.eval("""(() => {
            const prototype = CanvasRenderingContext2D.prototype, fill = prototype.fillRect;
            let count = 0;
            prototype.fillRect = function (...args) { count++; fill.apply(this, args); };
            view.paint();
            return count;
        })()""")
        self.assertLess(fills, 100)
        self.assertEqual([self.pixel(line, 30 * MIB) for line in range(1, 5)],
                         [[0x74, 0xae, 0xf2, 255]] * 4)
        self.browser.type("#search", "mesh 3.24998")
        self.browser.press("Enter")
        self.assertEqual(self.tip(4, 32 * MIB)[:5], ["mesh 3.24998", "size", "1,024 B (1.0 KiB)",
                                                     "offset", "51,195,904 B (48.8 MiB)"])


ktest.main()

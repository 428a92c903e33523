#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The memory map in Chromium, driven as a user would."""

import unittest

import ktest
from browser import Browser
from dumps import HOSTILE, KIB, MIB, block, entry, hostile, pool, save, scene, vma3

RULER, ROW, CAPTION = 24, 24, 16
LONG_NAME = "streamed_textures_of_the_open_world_" * 6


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
        self.left = self.browser.eval("view.left")

    def tearDown(self):
        self.assertEqual(self.browser.errors, [])
        self.assertEqual(self.browser.requests, [self.page.as_uri()])

    def place(self, line, offset):
        """Where an offset is while the whole axis shows. Line 0 is the heap's name."""
        return (self.box["x"] + self.left + (self.box["width"] - self.left) * offset / self.axis,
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

    def test_a_name_s_row_finds_just_that_name(self):
        names = ["tex1"] * 8 + ["tex10", "Tex1"] * 7 + ['"a" ', ""]
        self.open(vma3(pool([block(MIB, *(entry(index * KIB, KIB, name, "IMAGE_OPTIMAL")
                                          for index, name in enumerate(names)))])), MIB)
        for row in range(1, 6):
            place = f"#by-name tbody tr:nth-child({row})"
            self.browser.click_on(place)
            self.assertEqual(self.browser.text("#matches").split()[0],
                             self.browser.text(f"{place} td:nth-child(2)"))
        for typed, count in (("tex1", 22), (" tex10 ", 7), ("Unnamed IMAGE", 1), ("(unnamed)", 1),
                             ('"a', 1)):
            self.browser.type("#search", typed)
            self.assertRegex(self.browser.text("#matches"), f"^{count} found", typed)

    def details(self):
        return self.browser.text("#details").split("\n")

    def test_details_by_keyboard(self):
        self.open(scene(), 8 * MIB)
        for key, name in (("ArrowRight", "vertices"), ("ArrowRight", "Free"),
                          ("ArrowLeft", "vertices"), ("ArrowDown", "bloom"), ("ArrowDown", "blur"),
                          ("ArrowRight", "depth"), ("ArrowRight", "depth"), ("ArrowUp", "bloom")):
            self.browser.press(key)
            self.assertEqual(self.details()[0], name)
        self.assertEqual(self.details(), self.tip(2, 3.5 * MIB))
        self.browser.press("Enter")
        self.assertEqual(self.browser.eval("[view.start, view.end]"), [MIB, 5 * MIB])

    def test_on_a_phone(self):
        self.addCleanup(self.browser.resize, 1280, 900)
        self.browser.resize(390, 844, touch=True)
        self.open(vma3(pool([block(8 * MIB, entry(4 * MIB, MIB, LONG_NAME))]),
                       pool([block(MIB)], Name=LONG_NAME)), 8 * MIB)
        self.assertGreater(self.browser.eval("view.width - view.left"), 330)
        x, y = self.box["x"] + self.box["width"] * 4.5 / 8, self.box["y"] + RULER
        self.browser.pinch(x, y + 20, 60, 120)
        self.assertAlmostEqual(self.browser.eval("view.end - view.start") / MIB, 4, 1)
        self.browser.tap(x, y + (ROW + CAPTION) + CAPTION + ROW / 2)
        self.assertEqual(self.details()[:3], [LONG_NAME, "size", "1,048,576 B (1.0 MiB)"])
        self.assertLessEqual(self.browser.eval("byId('details').getBoundingClientRect().bottom"),
                             844.5)
        self.assertEqual(self.browser.overflow(), [])
        self.assertRegex(self.labels(), r"Type 0, pool[^|]*\u2026\|, block 0\|1.0 MiB")

    def labels(self):
        return "|".join(self.browser.drawn_texts("view"))

    def test_long_pool_names_keep_the_block_s_number_and_the_total_is_there(self):
        self.open(vma3(pool(), pool([block(MIB, entry(0, KIB)), block(2 * MIB)], Name=LONG_NAME)),
                  2 * MIB)
        self.assertRegex(self.labels(), r"streamed_[^|]*\u2026\|, block 0\|.*\|, block 1\|")
        self.assertRegex(self.browser.text("#tiles"), "^3.0 MiB\nheld\n1.0 KiB\nused")

    def test_the_wheel_scrolls_the_rows_when_it_cannot_zoom(self):
        self.open(vma3(pool([block(MIB)] * 100)), MIB)
        self.browser.wheel(*self.place(3, MIB / 2), 200)
        self.browser.until("byId('scroller').scrollTop > 199")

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

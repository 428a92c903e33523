#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Times katra mem, and its page in Chromium, on a dump of 100,000 allocations."""

import time

import ktest
from browser import Browser
from dumps import KIB, MIB, block, entry, pool, save, vma3

# The median of 41 repaints, each forced to its pixels, zooming from the whole to a thousandth.
REPAINT = """(() => {
    const times = Array.from({length: 41}, (_, step) => {
        const start = performance.now();
        view.show(0, view.max / 2 ** (step / 4));
        view.paint();
        view.canvas.getContext("2d").getImageData(0, 0, 1, 1);
        return performance.now() - start;
    }).sort((a, b) => a - b);
    return [times[20], times[40]];
})()"""

dump = save(vma3(pool([block(16 * MIB, *(entry(index * 4 * KIB, 3 * KIB, f"mesh {number}.{index}")
                                         for index in range(4000))) for number in range(25)])))
page = dump.with_suffix(".html")
start = time.monotonic()
ktest.katra("mem", "--html", page, dump)
print(f"{dump.stat().st_size / 1e6:.0f} MB of dump to {page.stat().st_size / 1e6:.1f} MB of page: "
      f"{time.monotonic() - start:.2f} s")
with Browser() as browser:
    start = time.monotonic()
    browser.open(page)
    print(f"opening it: {time.monotonic() - start:.2f} s")
    print("a repaint: {:.1f} ms, at worst {:.1f} ms".format(*browser.eval(REPAINT)))

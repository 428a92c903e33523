#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Prints the CPU time of katra mem, and of its page in Chromium, for 100,000 allocations."""

import os

import ktest
from browser import Browser
from dumps import KIB, MIB, block, entry, pool, save, vma3

REPAINTS = 50


def page_seconds(browser: Browser) -> float:
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return next(float(each["value"]) for each in metrics if each["name"] == "ThreadTime")


def repaint_ms(browser: Browser, zoom: int) -> float:
    """Reading a pixel makes the browser finish the drawing, on the page's own thread."""
    start = page_seconds(browser)
    browser.eval(f"""for (let i = 0; i < {REPAINTS}; i++) {{
        view.show(0, view.max / {zoom});
        view.paint();
        view.canvas.getContext("2d").getImageData(0, 0, 1, 1);
    }}""")
    return (page_seconds(browser) - start) * 1000 / REPAINTS


def main() -> None:
    dump = save(vma3(pool([block(16 * MIB, *(entry(at * 4 * KIB, 3 * KIB, f"mesh {number}.{at}")
                                             for at in range(4000))) for number in range(25)])))
    page = dump.with_suffix(".html")
    ktest.katra("mem", "--html", page, dump)
    print(f"{dump.stat().st_size / 1e6:.0f} MB of dump to {page.stat().st_size / 1e6:.1f} MB of "
          f"page: {os.times().children_user + os.times().children_system:.2f} s")
    with Browser() as browser:
        browser.open(page)
        browser.call("Performance.enable")
        for zoom in (1, 4, 16, 64, 256, 1024):
            print(f"a repaint, zoomed {zoom} times: {repaint_ms(browser, zoom):.1f} ms")


main()

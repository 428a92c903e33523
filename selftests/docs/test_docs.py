#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The manual's links and paths lead somewhere, and so do the code's references to the manual."""

import re
import unittest

import ktest
from ktest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CODE = ("include", "kmod", "lib", "selftests", "tools")

# Folders of an installed tree, which look like the sources' own.
INSTALLED = {"lib/udev/", "lib/modules-load.d/", "lib/sysusers.d/"}


def links(page):
    return [link for link in re.findall(r"\]\(([^)]+)\)", page.read_text()) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def paths(page):
    found = re.findall(rf"(?<![\w/.-])(?:{'|'.join(CODE)}|docs|\.ci)/[\w/.-]*", page.read_text())
    return [path.rstrip(".") for path in found]


class Manual(unittest.TestCase):
    maxDiff = None

    def test_links(self):
        broken = []
        for page in PAGES:
            for link in links(page):
                file, _, anchor = link.partition("#")
                target = page.parent / file if file else page
                if not target.exists() or anchor and anchor not in anchors(target):
                    broken.append((page.name, link))
        self.assertEqual(broken, [])

    def test_paths(self):
        self.assertEqual([(page.name, path) for page in PAGES for path in paths(page)
                          if path not in INSTALLED and not (ROOT / path).exists()], [])

    def test_every_page_is_linked_from_the_readme(self):
        linked = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
        self.assertEqual([page for page in PAGES[1:] if page not in linked], [])

    def test_references_in_the_code(self):
        files = [file for folder in CODE for file in (ROOT / folder).rglob("*")
                 if file.is_file() and "__pycache__" not in file.parts]
        named = {(file, page) for file in files for page in re.findall(
            r"\b(?:docs|share/doc/katra)/([\w/-]+\.md)", file.read_text(errors="replace"))}
        self.assertTrue(named)
        self.assertEqual([each for each in named if not (ROOT / "docs" / each[1]).exists()], [])

    def test_the_architecture_names_each_folder_once(self):
        named = paths(ROOT / "docs/internals/architecture.md")
        folders = [f"{folder.relative_to(ROOT)}/"
                   for pattern in ("kmod/*", "lib/*", "lib/*/*", "tools/*")
                   for folder in ROOT.glob(pattern) if folder.is_dir() and any(folder.iterdir())]
        self.assertEqual([folder for folder in folders if named.count(folder) != 1], [])


if __name__ == "__main__":
    ktest.main()

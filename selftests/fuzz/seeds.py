# SPDX-License-Identifier: MIT
"""The fuzzers' first inputs: the traces and dumps that other tests give to katra.

As a program, it runs one such test file and keeps its inputs: seeds.py FOLDER TEST [NAME...]
"""

import hashlib
import runpy
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ktest

HELPERS = ":".join(f"{ktest.ROOT}/selftests/{name}" for name in ("lib", "analysis", "export"))
LARGEST = 16 << 10
COMMANDS = 17  # as many as trace.c has
FILE, CONTENTS, RECORDS = range(3)
NO_KERNEL = 0x40


def save(folder: Path, data: bytes) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(data).hexdigest()).write_bytes(data[:LARGEST])


def keep_inputs(folder: Path, test: str, names: list[str]) -> None:
    katra = ktest.katra

    def keeping(*args: ktest.Word, **options: Any) -> ktest.Process:
        for path in args:
            if isinstance(path, Path) and path.is_file() and path.stat().st_size <= LARGEST:
                save(folder, path.read_bytes())
        return katra(*args, **options)

    ktest.katra = keeping
    sys.argv = [test, *names]
    sys.path.insert(0, str(Path(test).parent))
    runpy.run_path(test, run_name="__main__")


def forms(trace: Path) -> Iterator[tuple[int, bytes]]:
    yield FILE, trace.read_bytes()
    for form, name in ((CONTENTS, "contents"), (RECORDS, "records")):
        done = ktest.run(ktest.BUILD / "selftests/fuzz/unpack", name, trace, text=False,
                         check=False)
        if done.stdout:
            yield form, done.stdout


def gather_tables(folder: Path) -> None:
    save(folder, b"1000 20 first\n0x1010 0x40 second (int)\n")
    for arch in ("x86_64", "i686"):
        dll = ktest.scratch() / "game.dll"
        ktest.run("clang++", f"--target={arch}-w64-mingw32", "-O2", "-DVERSION=1", "-c", "-o",
                  dll.with_suffix(".o"), ktest.ROOT / "selftests/symbols/game.cpp")
        ktest.run("lld-link", "/lldmingw", "/dll", "/noentry", "/safeseh:no", "/debug:symtab",
                  f"/out:{dll}", dll.with_suffix(".o"))
        save(folder, dll.read_bytes())


def modules() -> Iterator[bytes]:
    """Small ELF and PE files, from each compiler that the machine has."""
    module, source = ktest.scratch() / "module.dll", f"{ktest.ROOT}/selftests/code"
    elf = [f"{source}/subject.c", "-shared", "-nostdlib", "-s",
           "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"]
    pe = [f"{source}/subject.c", "-shared", "-nostartfiles", "-s", "-Dmain=entry",
          "-D__USE_MINGW_ANSI_STDIO=0", "-Wl,--build-id,-e,0,--disable-auto-import"]
    for compiler, *flags in (["gcc", *elf], ["i686-linux-gnu-gcc", *elf],
                             ["gcc", *elf, "-Wl,--no-eh-frame-hdr,--build-id=none"],
                             ["aarch64-linux-gnu-gcc", *elf, "-mbranch-protection=pac-ret"],
                             ["x86_64-w64-mingw32-gcc", *pe, f"{source}/handwritten.S"],
                             ["i686-w64-mingw32-gcc", *pe]):
        if shutil.which(compiler):
            ktest.run(compiler, "-Os", "-o", module, *flags)
            yield module.read_bytes()


def gather(corpus: Path, tests: Sequence[str]) -> None:
    """Fills a folder for each target under corpus."""
    for module in modules():
        save(corpus / "code", module)
    inputs = ktest.scratch()
    gather_tables(corpus / "names")
    for test in tests:
        file, *names = test.split()
        ktest.run(sys.executable, __file__, inputs, ktest.ROOT / "selftests" / file, *names,
                  env={"PYTHONPATH": HELPERS})
    for number, path in enumerate(sorted(inputs.iterdir())):
        if not path.read_bytes().startswith(b"\x89KTR"):
            save(corpus / "dump", path.read_bytes())
            continue
        # Records cannot carry stacks.
        best = CONTENTS if b"stack_sample" in ktest.katra("info", path, check=False,
                                                          text=False).stdout else RECORDS
        for form, data in forms(path):
            if form == RECORDS:
                save(corpus / "lane", data)
            for command in range(COMMANDS) if form == best else [number % COMMANDS]:
                flags = NO_KERNEL * ((number + command) % 5 == 0)
                save(corpus / "trace", bytes([command, form | flags]) + data)


if __name__ == "__main__":
    keep_inputs(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])

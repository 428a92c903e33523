# SPDX-License-Identifier: MIT
"""Builds game.cpp in many ways, and asks katra what its addresses are called."""

import functools
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ktest

SOURCE = Path(__file__).with_name("game.cpp")
LINES = {match[1]: number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
         if (match := re.search(r"line:(\w+)", text))}
KEEPER = ktest.BUILD / "selftests/symbols/keeper"
ANY_ROOM = 1 << 40
COMMON = ("-O2", "-g", "-fno-exceptions", "-fno-rtti")

Names = list[tuple[str | None, int | None]]  # function and line, the innermost first


@functools.cache
def elf(*flags: str, compiler: str = "g++", version: int = 1) -> Path:
    path = ktest.scratch() / "libgame.so"
    ktest.run(compiler, *COMMON, f"-DVERSION={version}", "-shared", "-fPIC", "-nostdlib",
              "-fvisibility=hidden", "-fno-toplevel-reorder" if compiler == "g++" else "-w",
              "-Wl,--build-id", *flags, "-o", path, SOURCE, cwd=path.parent)
    return path


@functools.cache
def mingw(arch: str, *flags: str, version: int = 1) -> Path:
    """Debian's C++ compiler for mingw is large, so Clang compiles and mingw's binutils link."""
    path = ktest.scratch() / "game.dll"
    ktest.run("clang++", f"--target={arch}-w64-mingw32", *COMMON, f"-DVERSION={version}", "-c",
              "-o", path.with_suffix(".o"), SOURCE)
    ktest.run(f"{arch}-w64-mingw32-gcc", "-shared", "-nostdlib", "-Wl,-e,0", *flags, "-o", path,
              path.with_suffix(".o"))
    path.with_suffix(".o").unlink()
    return path


@functools.cache
def msvc(arch: str = "x86_64", version: int = 1) -> Path:
    """Its PDB is beside it."""
    path = ktest.scratch() / "game.dll"
    ktest.run("clang++", f"--target={arch}-pc-windows-msvc", *COMMON, "-gcodeview",
              f"-DVERSION={version}", "-c", "-o", path.with_suffix(".obj"), SOURCE)
    ktest.run("lld-link", "/dll", "/noentry", "/nodefaultlib", "/debug",
              r"/pdbaltpath:C:\build\game.pdb", f"/out:{path}", f"/map:{path}.map",
              path.with_suffix(".obj"))
    return path


def copy(path: Path, *tool: ktest.Word, name: str = "") -> Path:
    """In a folder of its own, and changed by tool."""
    copied = Path(shutil.copy(path, ktest.scratch() / (name or path.name)))
    if tool:
        ktest.run(*tool, copied)
    return copied


@functools.cache
def instructions(path: Path) -> list[tuple[int, str, str]]:
    """By a disassembler: each one's offset, the symbol before it, and its text."""
    base = re.search(r"ImageBase: (\w+)", ktest.run("llvm-readobj", "-h", path).stdout)
    start = int(base[1], 16) if base else 0
    linker_map = Path(f"{path}.map")
    symbols = {int(address, 16): name for name, address in re.findall(
        r"^ 0001:\w+ +(\S+) +(\w{16})", linker_map.read_text(), re.MULTILINE)
    } if linker_map.exists() else {}
    found, symbol = [], ""
    for line in ktest.run("llvm-objdump", "-d", "--no-show-raw-insn", path).stdout.splitlines():
        if match := re.fullmatch(r"\w+ <(.*)>:", line):
            symbol = match[1]
        elif match := re.match(r" *(\w+):\s+(.*)", line):
            symbol = symbols.get(int(match[1], 16), symbol)
            found.append((int(match[1], 16) - start, symbol, match[2]))
    return found


def call_in(path: Path, function: str) -> int:
    """The offset of the function's last call."""
    return [offset for offset, symbol, text in instructions(path)
            if function in symbol and re.match(r"call|bl\b", text)][-1]


def keep(module: ktest.Word, offsets: Iterable[int], *then: ktest.Word, pid: int = 0,
         room: int = ANY_ROOM, **options: Any) -> tuple[Path, str]:
    """The trace, and what the user was told."""
    trace = ktest.scratch() / "game.ktr"
    done = ktest.run(KEEPER, trace, pid, module, room, *then,
                     input="".join(f"{offset}\n" for offset in offsets), **options)
    return trace, done.stderr


def names(events: list[Any]) -> list[Names]:
    return [[(frame.get("function"), frame.get("line")) for frame in event["stack"]]
            for event in events]

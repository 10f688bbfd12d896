"""Results as text or JSON. Results go to standard output, and remarks to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..api import Rom
from ..diagnostics import listed, plural, printable


def note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr)


def print_table(rows: Sequence[Sequence[str]], alignments: str, indent: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{a}{w}}" for cell, a, w in zip(row, alignments, widths, strict=True))
        print(printable(indent + "  ".join(cells).rstrip()))


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(warning, file=sys.stderr)


def print_rom(rom: Rom, folder: Path, as_json: bool) -> None:
    print_warnings(rom.warnings)
    period, bound = rom.cycles_per_iteration, rom.lower_bound
    if as_json:
        names: dict[str, Any] = {
            "name": rom.name,
            "target": rom.target,
            "curve": rom.curve,
            "folder": str(folder),
        }
        pace = {"cycles_per_iteration": period, "lower_bound": bound} if bound else {}
        names |= {"entries": rom.entries} | ({"curves": rom.curves} if rom.curves else {})
        names |= {"rewrites": rom.rewrites} if rom.rewrites else {}
        print(json.dumps({"words": rom.words, "cycles": rom.cycles, **pace, **names}))
        return
    entries = {
        name: "no fixed cycle count" if cycles is None else plural(cycles, "cycle")
        for name, cycles in rom.entries.items()
    }
    is_alone = len(entries) == 1
    what = " on ".join(
        filter(None, (rom.name if is_alone else f"{len(entries)} entries", rom.curve))
    )
    size = ", ".join([plural(rom.words, "word"), *[entries[rom.name]] * is_alone])
    print(printable(f"{what} for {rom.target}: {size} -> {folder}"))
    for name, cycles in {} if is_alone else entries.items():
        print(f"  {name}: {cycles}")
    for rewrite in rom.rewrites:
        print(printable(rewrite))
    if rom.curves:
        print(f"the same program serves {listed(rom.curves)}")
    if bound:
        pace = f"{plural(period, 'cycle')} per iteration" if period else "no loop"
        print(f"{pace}; lower bound {bound:,}" + " (optimal)" * (bound == (period or rom.cycles)))


def print_list(kind: str, items: Mapping[str, str], as_json: bool) -> None:
    if as_json:
        for name, description in items.items():
            print(json.dumps({"kind": kind, "name": name, "description": description}))
        return
    width = max(map(len, items))
    print(f"{kind}:", *(f"  {name:<{width}}  {text}" for name, text in items.items()), sep="\n")

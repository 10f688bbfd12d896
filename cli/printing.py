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
    """Print rows in columns. `alignments` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{a}{w}}" for cell, a, w in zip(row, alignments, widths, strict=True))
        print(printable(indent + "  ".join(cells).rstrip()))


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(warning, file=sys.stderr)


def print_rom(rom: Rom, folder: Path, as_json: bool) -> None:
    """Print the warnings and the summary of a ROM that was saved in `folder`."""
    print_warnings(rom.warnings)
    if as_json:
        print(json.dumps(_rom_record(rom, folder)))
        return
    is_alone = len(rom.entries) == 1
    title = rom.name if is_alone else f"{len(rom.entries)} entries"
    if rom.curve:
        title += f" on {rom.curve}"
    size = plural(rom.words, "word")
    if is_alone:
        size += f", {_cycles_text(rom.entries[rom.name])}"
    print(printable(f"{title} for {rom.target}: {size} -> {folder}"))
    if not is_alone:
        for name, cycles in rom.entries.items():
            print(f"  {name}: {_cycles_text(cycles)}")
    for rewrite in rom.rewrites:
        print(printable(rewrite))
    if rom.curves:
        print(f"the same program serves {listed(rom.curves)}")
    if bound := rom.lower_bound:
        period = rom.cycles_per_iteration
        pace = f"{plural(period, 'cycle')} per iteration" if period else "no loop"
        remark = " (optimal)" if bound == (period or rom.cycles) else ""
        print(f"{pace}; lower bound {bound:,}{remark}")


def _cycles_text(cycles: int | None) -> str:
    return "no fixed cycle count" if cycles is None else plural(cycles, "cycle")


def _rom_record(rom: Rom, folder: Path) -> dict[str, Any]:
    record: dict[str, Any] = {"words": rom.words, "cycles": rom.cycles}
    if rom.lower_bound:
        record["cycles_per_iteration"] = rom.cycles_per_iteration
        record["lower_bound"] = rom.lower_bound
    record |= {
        "name": rom.name,
        "target": rom.target,
        "curve": rom.curve,
        "folder": str(folder),
        "entries": rom.entries,
    }
    if rom.curves:
        record["curves"] = rom.curves
    if rom.rewrites:
        record["rewrites"] = rom.rewrites
    return record


def print_list(kind: str, items: Mapping[str, str], as_json: bool) -> None:
    if as_json:
        for name, description in items.items():
            print(json.dumps({"kind": kind, "name": name, "description": description}))
        return
    width = max(map(len, items))
    print(f"{kind}:", *(f"  {name:<{width}}  {text}" for name, text in items.items()), sep="\n")

"""Results as text or JSON. Results go to standard output, and remarks to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..api import JobResult, Rom
from ..diagnostics import listed, plural, printable
from .ports import PortMonitor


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


def print_jobs(
    jobs: Iterable[JobResult],
    as_json: bool,
    sums_up: bool,
    monitor: PortMonitor | None = None,
    agreed_with: str | None = None,
) -> bool:
    """Whether all have passed."""
    total, failed, last = 0, 0, None
    for job in jobs:
        _print_job(job, as_json, monitor)
        total, failed, last = total + 1, failed + (not job.passed), job.result
    if sums_up:
        summary = f"{plural(total, 'job')}: {total - failed:,} passed, {failed:,} failed"
        if last and (elapsed := last.delivered_at):
            summary += f"; {elapsed:,} cycles with the bus, or {elapsed / total:,.1f} a job"
        print(summary, file=sys.stderr)
    if agreed_with and last:
        has_stopped = last.status == "error" and last.address is not None
        remark = (
            "the comparison ends there" if has_stopped else f"{agreed_with} agrees at every step"
        )
        print(remark, file=sys.stderr)
    return not failed


def _print_job(job: JobResult, as_json: bool, monitor: PortMonitor | None) -> None:
    opening = monitor.end_job() if monitor else "{"
    result, prefix = job.result, "" if job.line is None else f"line {job.line}: "
    outputs = {name: hex(value) for name, value in result.outputs.items()}
    expected = {name: hex(v) if isinstance(v, int) else v for name, v in job.mismatches.items()}
    if as_json:
        record: dict[str, Any] = {
            "status": result.status,
            "outputs": outputs,
            "cycles": result.cycles,
        }
        more = {"line": job.line, "error": result.error, "address": result.address}
        more["delivered_at"] = result.delivered_at
        record |= {key: value for key, value in more.items() if value is not None}
        record |= {"passed": job.passed} | ({"mismatches": expected} if expected else {})
        print(opening + json.dumps(record)[1:])
    else:
        values = [f"{name} = {value}" for name, value in outputs.items()]
        if state := result.controller:
            flags = f"Z = {state.zero:d}, C = {state.carry:d}"
            values = [] if monitor else values  # it has printed them as they came
            values += [
                f"at {state.address:03X}: s0..sF = {state.registers.hex(' ').upper()}, {flags}"
            ]
        summary = f"{prefix}{result.status} after {plural(result.cycles, 'cycle')}"
        if result.delivered_at is not None:
            summary += f", delivered in cycle {result.delivered_at:,}"
        print(summary, *values, sep="\n" if job.line is None else "  ")
    if result.error:
        print(f"{prefix}error at {result.error}", file=sys.stderr)
    for name, value in expected.items():
        got = outputs.get(
            name, "nothing" if name != "status" and result.controller else result.status
        )
        print(
            f"{prefix}mismatch: {name} should be {value}, but the ROM gave {got}", file=sys.stderr
        )


def print_list(kind: str, items: Mapping[str, str], as_json: bool) -> None:
    if as_json:
        for name, description in items.items():
            print(json.dumps({"kind": kind, "name": name, "description": description}))
        return
    width = max(map(len, items))
    print(f"{kind}:", *(f"  {name:<{width}}  {text}" for name, text in items.items()), sep="\n")

"""Files of synthesised areas: the one that ships, and the user's.

A figure is stored under the digest of its circuit, so it is never found for another one.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ..analysis.campaigns import Workers, parts_of
from ..diagnostics import UserError
from ..files import read_source
from ..files.documents import decoded
from ..files.outputs import update_file
from ..hardware.synthesis import SynthesisInput, synthesise

FORMAT = 1
SHIPPED = Path(__file__).with_name("areas.json")

Count = Annotated[int, Meta(ge=0, le=1 << 40)]


class StoredArea(Struct, frozen=True, forbid_unknown_fields=True):
    machine: str
    """For people."""
    circuit: str
    tool: str
    luts: Annotated[int, Meta(ge=1, le=1 << 40)]
    flip_flops: Count
    dsps: Count
    brams: Count


class _File(Struct, forbid_unknown_fields=True):
    format: int
    areas: list[StoredArea]


def read_areas(path: Path) -> dict[str, StoredArea]:
    """By circuit. A file that is missing or empty has none."""
    if not os.path.lexists(path) or not (source := read_source(path)).text.strip():
        return {}
    hint = "check that --synthesise names the right file; a file that is missing is made again"
    stored = decoded(source, _File, FORMAT, "file of areas", "the file of areas", hint)
    return {area.circuit: area for area in stored.areas}


def add_area(path: Path, area: StoredArea) -> None:
    def with_area() -> bytes:
        areas = read_areas(path) | {area.circuit: area}
        return msgspec.json.format(msgspec.json.encode(_File(FORMAT, list(areas.values())))) + b"\n"

    update_file(path, with_area)


def synthesise_into(
    path: Path, circuits: Sequence[tuple[str, SynthesisInput]], workers: Workers
) -> Iterator[str | None]:
    """Adds each machine's area as it comes, and then gives None; or else why there is none."""
    for area in parts_of(_Syntheses(circuits), workers):
        if isinstance(area, StoredArea):
            add_area(path, area)
        yield area if isinstance(area, str) else None


@dataclass(frozen=True)
class _Syntheses:
    circuits: Sequence[tuple[str, SynthesisInput]]

    @property
    def chunks(self) -> int:
        return len(self.circuits)

    def run(self, number: int) -> StoredArea | str:
        machine, circuit = self.circuits[number]
        try:
            done = synthesise(circuit)
        except UserError as error:
            return error.diagnostics[0].message
        counts = (done.counts[unit] for unit in ("LUTs", "flip-flops", "DSPs", "BRAMs"))
        return StoredArea(machine, circuit.digest, done.tool, *counts)

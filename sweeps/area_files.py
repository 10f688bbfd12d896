"""Files of synthesised areas: the one that ships, and the user's.

An area is stored under a digest of the Verilog and its settings (`SynthesisInput.digest`). So once
the circuit changes, its old area is no longer found.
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
from ..files.documents import DocumentKind, decoded
from ..files.outputs import update_file
from ..hardware.synthesis import SynthesisInput, synthesise

FORMAT = 1
SHIPPED = Path(__file__).with_name("areas.json")

_DOCUMENT = DocumentKind(
    FORMAT,
    "file of areas",
    "the file of areas",
    "check that --synthesise names the right file; a file that is missing is made again",
)

Count = Annotated[int, Meta(ge=0, le=1 << 40)]


class StoredArea(Struct, frozen=True, forbid_unknown_fields=True):
    machine: str
    """The target and its overrides, for people who read the file."""
    circuit: str
    """The digest of the circuit."""
    tool: str
    luts: Annotated[int, Meta(ge=1, le=1 << 40)]
    flip_flops: Count
    dsps: Count
    brams: Count


class _File(Struct, forbid_unknown_fields=True):
    format: int
    areas: list[StoredArea]


def read_areas(path: Path) -> dict[str, StoredArea]:
    """The areas in a file, by circuit. A file that is missing or empty has none."""
    if not os.path.lexists(path):
        return {}
    source = read_source(path)
    if not source.text.strip():
        return {}
    return {area.circuit: area for area in decoded(source, _File, _DOCUMENT).areas}


def add_area(path: Path, area: StoredArea) -> None:
    def with_area() -> bytes:
        areas = read_areas(path) | {area.circuit: area}
        return msgspec.json.format(msgspec.json.encode(_File(FORMAT, list(areas.values())))) + b"\n"

    update_file(path, with_area)


def synthesise_into(
    path: Path, circuits: Sequence[tuple[str, SynthesisInput]], workers: Workers
) -> Iterator[str | None]:
    """Synthesise named circuits, and add each area to the file as it comes.

    For each circuit this yields None, or the reason why it has no area.
    """
    for area in parts_of(_Syntheses(circuits), workers):
        if isinstance(area, StoredArea):
            add_area(path, area)
            yield None
        else:
            yield area


@dataclass(frozen=True)
class _Syntheses:
    """Named circuits as work in chunks. Each gives its area, or why it has none."""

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

"""`manifest.json`: all that a build folder says about its memory files."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..diagnostics import Source, Span, UserError
from ..fields import BinaryField, Field, PrimeField
from ..isa import Entry, Image, Location, Memory, Origin, Port, Status, Target, restore_target
from ..isa.microecc.alu import setup_data
from ..isa.microecc.memory import blank_memories, location_of, slot_at
from ..simulator import clobbered

FORMAT = 1
NAME = "manifest.json"

Hex = Annotated[str, Meta(pattern="^0x[0-9a-fA-F]{1,1024}$")]
Natural = Annotated[int, Meta(ge=0)]
Symbol = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_.\[\]]*\Z")]


class Place(Struct):
    memory: str
    address: Natural
    words: Natural
    slot: str


class PortRecord(Struct):
    name: Symbol
    type: Literal["field", "scalar", "bit"]
    bits: Annotated[int, Meta(ge=1, le=1 << 16)]
    place: Place | None
    encoding: Literal["plain", "montgomery"]
    secret: bool
    random: bool
    checked: bool
    default: Hex | None


class StatusRecord(Struct):
    place: Place
    codes: dict[str, int]


class EntryRecord(Struct):
    name: Symbol
    address: Natural
    cycles: int | None
    inputs: list[PortRecord]
    outputs: list[PortRecord]
    status: StatusRecord | None
    clobbers: list[str]


class MemoryRecord(Struct):
    file: str
    width: int
    depth: int
    defined: list[tuple[Natural, Natural]]
    """First and last address of each stretch that holds more than filler."""


class FieldRecord(Struct):
    kind: Literal["prime", "binary"]
    modulus: Hex


class CurveRecord(Struct):
    name: str
    constants: dict[str, Hex]


class Recipe(Struct):
    """How the image was made."""

    curve: CurveRecord | None = None
    parameters: dict[str, str] = {}
    level: str | None = None


class Manifest(Struct):
    format: int
    target: dict[str, Any]
    field: FieldRecord | None
    curve: CurveRecord | None
    parameters: dict[str, str]
    level: str | None
    words: int
    entries: Annotated[list[EntryRecord], Meta(min_length=1)]
    memories: dict[str, MemoryRecord]
    labels: dict[Symbol, int]
    lines: dict[int, str]
    """The `file:line` behind each address."""
    files: dict[str, str]
    """The SHA-256 of each file that ucurve wrote, and may therefore replace."""

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.curve, self.parameters, self.level)

    def text(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class _Version(Struct):
    format: int


def curve_record(name: str, numbers: Mapping[str, int]) -> CurveRecord:
    return CurveRecord(name, {key: hex(value) for key, value in numbers.items() if value >= 0})


def describe(
    image: Image, recipe: Recipe, cycles: Mapping[str, int | None], files: dict[str, str]
) -> Manifest:
    field = image.field
    kind = "binary" if isinstance(field, BinaryField) else "prime"
    memories = {
        name: MemoryRecord(f"{name}.mem", m.width, len(m.words), _stretches(m.written))
        for name, m in image.memories.items()
    }
    return Manifest(
        format=FORMAT,
        target=msgspec.to_builtins(image.target),
        field=field and FieldRecord(kind, hex(field.modulus)),
        curve=recipe.curve,
        parameters=recipe.parameters,
        level=recipe.level,
        words=len(image.program.written),
        entries=[_entry_record(image, entry, cycles[entry.name]) for entry in image.entries],
        memories=memories,
        labels=image.labels,
        lines={address: str(origin) for address, origin in image.origins.items()},
        files=files,
    )


def parse(source: Source) -> Manifest:
    text = source.text.encode(errors="replace")
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            message = f"this build folder is in format {version}, not {FORMAT}"
            raise UserError(message, Span(source, 0, 0), "a later format needs a later ucurve")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, RecursionError) as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        start = len(text[: int(place[1])].decode(errors="ignore")) if place else 0
        raise _damaged(source, str(error), start) from None


def saved_target(
    manifest: Manifest, source: Source, overrides: Mapping[str, object] | None = None
) -> Target:
    return restore_target(manifest.target, source, overrides)


def restore(manifest: Manifest, source: Source, fill: Callable[[str, Memory], None]) -> Image:
    """`fill` reads the words of each memory, which already knows its shape."""
    target = saved_target(manifest, source)
    memories = blank_memories(target)
    if memories.keys() != manifest.memories.keys():
        raise _damaged(source, "its memories are not those of its target")
    for name, memory in memories.items():
        for first, last in manifest.memories[name].defined:
            memory.written.update(range(first, min(last + 1, len(memory.words))))
        fill(f"{name}.mem", memory)
    field: Field | None = None
    if manifest.field:
        kind = BinaryField if manifest.field.kind == "binary" else PrimeField
        if (field := kind(int(manifest.field.modulus, 16))).modulus < 3:
            raise _damaged(source, "its modulus is too small")
        setup_data(field, target, Span(source, 0, 0))

    def location(place: Place | None) -> Location | None:
        if place is None:
            return None
        found = Location(place.memory, place.address, place.words)
        if place.memory in memories.keys() - {"program"} and place.words:
            slot = slot_at(found)
            if location_of(slot, target) == found and not target.slot_objection(slot):
                return found
        raise _damaged(source, f"{place.memory}[{place.address}] is not a slot")

    def port(r: PortRecord) -> Port:
        default = None if r.default is None else int(r.default, 16)
        flags = r.secret, r.random, r.checked
        return Port(r.name, r.type, r.bits, location(r.place), r.encoding, *flags, default)

    entries = [
        Entry(
            record.name,
            record.address,
            tuple(map(port, record.inputs)),
            tuple(map(port, record.outputs)),
            location(record.status and record.status.place),
        )
        for record in manifest.entries
    ]
    places = {
        address: re.fullmatch(r"(.*):(\d{1,10})", at) for address, at in manifest.lines.items()
    }
    origins = {address: Origin(at[1], int(at[2])) for address, at in places.items() if at}
    return Image(target, field, memories, entries, manifest.labels, origins)


def _entry_record(image: Image, entry: Entry, cycles: int | None) -> EntryRecord:
    codes = {status.name.lower(): status.value for status in Status}
    return EntryRecord(
        entry.name,
        entry.address,
        cycles,
        [_port_record(port) for port in entry.inputs],
        [_port_record(port) for port in entry.outputs],
        entry.status and StatusRecord(_place(entry.status), codes),
        [_place(location).slot for location in clobbered(image, entry)],
    )


def _port_record(p: Port) -> PortRecord:
    default, place = (
        None if p.default is None else hex(p.default),
        p.location and _place(p.location),
    )
    return PortRecord(
        p.name, p.type, p.bits, place, p.encoding, p.secret, p.random, p.checked, default
    )


def _place(location: Location) -> Place:
    return Place(*location, str(slot_at(location)))


def _stretches(addresses: Iterable[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(addresses)), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(group) for _, group in runs)]


def _damaged(source: Source, reason: str, start: int = 0) -> UserError:
    span = Span(source, start, start + 1)
    return UserError(
        f"the manifest is damaged: {reason}", span, "restore it, or build into a new folder"
    )

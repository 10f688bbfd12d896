"""`manifest.json`: all that a build folder says about its memory files."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..diagnostics import Source, Span, UserError
from ..fields import BinaryField, Field, PrimeField
from ..files.documents import decoded
from ..isa import Entry, Image, Location, Memory, Origin, Port, Status, Target, restore_target
from ..isa.image import ByteOrder
from ..isa.names import nameable_places, names_text, read_names
from ..simulator import Core
from . import names

if TYPE_CHECKING:
    from ..language import Curve

FORMAT = 1
NAME = "manifest.json"
_RESTORE = "restore it, or build into a new folder"

Hex = Annotated[str, Meta(pattern="^0x[0-9a-fA-F]{1,1024}$")]
Natural = Annotated[int, Meta(ge=0)]
Symbol = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]]*\Z")]


class PlaceRecord(Struct):
    memory: str
    address: Natural
    words: Natural
    slot: str


class PortRecord(Struct):
    name: Symbol
    type: Literal["field", "scalar", "bit"]
    bits: Annotated[int, Meta(ge=1, le=1 << 16)]
    place: PlaceRecord | None
    encoding: Literal["plain", "montgomery"]
    secret: bool
    random: bool
    checked: bool
    default: Hex | None
    wiring: tuple[Annotated[int, Meta(ge=0, le=1 << 16)] | None, ...] = ()
    byte_order: ByteOrder | None = None
    """None in a folder of 0.1.0."""


class StatusRecord(Struct):
    place: PlaceRecord
    codes: dict[str, int]


class EntryRecord(Struct):
    name: Symbol
    address: Natural
    cycles: int | None
    inputs: list[PortRecord]
    outputs: list[PortRecord]
    status: StatusRecord | None
    clobbers: list[str]
    returns: bool = False
    wipes: bool = False


class MemoryRecord(Struct):
    file: str
    width: int
    depth: int
    defined: list[tuple[Natural, Natural]]
    """First and last address of each stretch that holds more than filler."""
    filler: Natural = 0


class FieldRecord(Struct):
    kind: Literal["prime", "binary"]
    modulus: Hex


class CurveRecord(Struct):
    name: str
    constants: dict[str, Hex]
    shape: str = ""
    """Empty in a folder of 0.1.0."""

    @property
    def order(self) -> int:
        """Its `n`, or 0 if it has none."""
        return int(self.constants.get("n", "0"), 16)


class ScheduleRecord(Struct):
    """For a program without a loop, the bound is on the whole run."""

    cycles_per_iteration: int | None
    lower_bound: int


class SourceRecord(Struct):
    """What it takes to read the copies of the sources as the build read them."""

    main: str
    curve_file: str
    curve: str
    settings: dict[str, str]
    """The parameters that were given."""
    uses: dict[str, dict[str, str]] = {}
    """By copy and by path: the copy that a `use` stands for, where the path does not lead to it."""


class RewriteRecord(Struct):
    """Arithmetic that the formula search has replaced. The counts are such as `8M + 10A`."""

    formulas: list[str]
    place: str
    """The `file:line` at which it begins."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{', '.join(self.formulas) or self.place}: {self.before} -> {self.after}"


class Recipe(Struct):
    """How the image was made."""

    curve: CurveRecord | None = None
    parameters: dict[str, str] = {}
    level: str | None = None
    schedule: ScheduleRecord | None = None
    curves: list[str] = []
    """All that its program memory serves, if it was built for any curve."""
    source: SourceRecord | None = None
    wiping: list[str] = []
    """The entries that clear data memory on every exit."""
    rewrites: list[RewriteRecord] = []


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
    schedule: ScheduleRecord | None = None
    curves: list[str] = []
    name: Annotated[str, Meta(pattern=names.PATTERN)] | None = None
    templates: list[str] = []
    """The `files` that are filled templates, of this build or an earlier one."""
    source: SourceRecord | None = None
    names: dict[int, str] = {}
    """The source's names at each address, as the assembly's comments spell them."""
    variables: dict[Symbol, PlaceRecord] = {}
    rewrites: list[RewriteRecord] = []
    checksum: str = ""
    """The SHA-256 of this file with an empty `checksum`, by which a rebuild sees an edit."""

    @property
    def recipe(self) -> Recipe:
        wiping = [entry.name for entry in self.entries if entry.wipes]
        return Recipe(
            self.curve,
            self.parameters,
            self.level,
            self.schedule,
            self.curves,
            self.source,
            wiping,
            self.rewrites,
        )

    def text(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def curve_record(curve: "Curve") -> CurveRecord:
    constants = {key: hex(value) for key, value in curve.numbers.items() if value >= 0}
    return CurveRecord(curve.name, constants, curve.shape)


def describe(
    image: Image, recipe: Recipe, core: Core, files: dict[str, str], name: str | None
) -> Manifest:
    field = image.field
    kind = "binary" if isinstance(field, BinaryField) else "prime"
    prefix = names.prefix_of(name)
    memories = {
        key: MemoryRecord(
            f"{prefix}{key}.mem", m.width, len(m.words), _stretches(m.written), m.filler
        )
        for key, m in image.memories.items()
    }
    return Manifest(
        format=FORMAT,
        target=image.target.table(),
        field=field and FieldRecord(kind, hex(field.modulus)),
        curve=recipe.curve,
        parameters=recipe.parameters,
        level=recipe.level,
        words=image.words,
        entries=[_entry_record(image.target, entry, core, recipe) for entry in image.entries],
        memories=memories,
        labels=image.labels,
        lines={address: str(origin) for address, origin in image.origins.items()},
        files=files,
        schedule=recipe.schedule,
        curves=recipe.curves,
        name=name,
        source=recipe.source,
        names={
            address: names_text(found, image.target, image.origins.get(address))
            for address, found in image.names.items()
        },
        variables={key: _place(image.target, at) for key, at in image.variables.items()},
        rewrites=recipe.rewrites,
    )


def parse(source: Source) -> Manifest:
    return decoded(source, Manifest, FORMAT, "build folder", "the manifest", _RESTORE)


def saved_target(
    manifest: Manifest, source: Source, overrides: Mapping[str, object] | None = None
) -> Target:
    return restore_target(manifest.target, source, overrides)


def restore(manifest: Manifest, source: Source, fill: Callable[[str, Memory], None]) -> Image:
    """`fill` reads the words of each memory, which already knows its shape."""
    target = saved_target(manifest, source)
    memories = target.blank_memories()
    if memories.keys() != manifest.memories.keys():
        raise _damaged(source, "its memories are not those of its target")
    for name, memory in memories.items():
        for first, last in manifest.memories[name].defined:
            memory.written.update(range(first, min(last + 1, len(memory.words))))
        memory.filler = manifest.memories[name].filler % (1 << memory.width)
        memory.words[:] = [memory.filler] * len(memory.words)
        if not names.is_inside(file := manifest.memories[name].file):
            raise _damaged(source, f"the file of memory `{name}` is not within the folder")
        fill(file, memory)
    field: Field | None = None
    if manifest.field:
        kind = BinaryField if manifest.field.kind == "binary" else PrimeField
        if (field := kind(int(manifest.field.modulus, 16))).modulus < 3:
            raise _damaged(source, "its modulus is too small")
        target.require_field(field, Span(source, 0, 0))

    def location(place: PlaceRecord | None) -> Location | None:
        if place is None and not target.HAS_STREAMS:
            raise _damaged(source, "a port has no place")
        if place is None:
            return None
        if target.holds(found := Location(place.memory, place.address, place.words)):
            return found
        raise _damaged(source, f"{place.memory}[{place.address}] is not a slot")

    def port(r: PortRecord) -> Port:
        default = None if r.default is None else int(r.default, 16)
        where, flags = location(r.place), (r.secret, r.random, r.checked)
        return Port(
            r.name, r.type, r.bits, where, r.encoding, *flags, default, r.wiring, r.byte_order
        )

    entries = [
        Entry(
            record.name,
            record.address,
            tuple(map(port, record.inputs)),
            tuple(map(port, record.outputs)),
            record.status and location(record.status.place),
            record.returns,
        )
        for record in manifest.entries
    ]
    places = {
        address: re.fullmatch(r"(.*):(\d{1,10})", at) for address, at in manifest.lines.items()
    }
    origins = {address: Origin(at[1], int(at[2])) for address, at in places.items() if at}
    nameable, start = nameable_places(target) if manifest.names else {}, Span(source, 0, 1)
    source_names = {
        address: tuple(read_names(text, nameable, origins.get(address), start))
        for address, text in manifest.names.items()
    }
    variables = {k: Location(p.memory, p.address, p.words) for k, p in manifest.variables.items()}
    notes = manifest.labels, origins, source_names, variables
    return Image(target, field, memories, entries, *notes)


def _place(target: Target, location: Location) -> PlaceRecord:
    return PlaceRecord(*location, target.name_of(location))


def _entry_record(target: Target, entry: Entry, core: Core, recipe: Recipe) -> EntryRecord:
    place = partial(_place, target)

    def port(p: Port) -> PortRecord:
        default = None if p.default is None else hex(p.default)
        where, flags = p.location and place(p.location), (p.secret, p.random, p.checked)
        return PortRecord(
            p.name, p.type, p.bits, where, p.encoding, *flags, default, p.wiring, p.byte_order
        )

    codes = {status.name.lower(): status.value for status in Status}
    return EntryRecord(
        entry.name,
        entry.address,
        core.constant_cycles(entry),
        list(map(port, entry.inputs)),
        list(map(port, entry.outputs)),
        entry.status and StatusRecord(place(entry.status), codes),
        list(map(target.name_of, core.clobbered(entry))),
        entry.returns,
        entry.name in recipe.wiping,
    )


def _stretches(addresses: Iterable[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(addresses)), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(group) for _, group in runs)]


def _damaged(source: Source, reason: str) -> UserError:
    return UserError(f"the manifest is damaged: {reason}", Span(source, 0, 1), _RESTORE)

"""The records of `manifest.json`, which has all that a build folder says about its memory files.

The fields are a stored format: every later release must read them, so a new one needs a default.
`describing.py` makes a manifest from an image, and `restoring.py` makes the image again.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ..diagnostics import Source
from ..files.documents import DocumentKind, decoded
from ..isa.image import ByteOrder
from .names import PATTERN

if TYPE_CHECKING:
    from ..language import Curve

FORMAT = 1
NAME = "manifest.json"
DOCUMENT = DocumentKind(
    FORMAT, "build folder", "the manifest", "restore it, or build into a new folder"
)

Hex = Annotated[str, Meta(pattern="^0x[0-9a-fA-F]{1,1024}$")]
Natural = Annotated[int, Meta(ge=0)]
Symbol = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]]*\Z")]


class PlaceRecord(Struct):
    """A location in data memory. `slot` is the target's name for it."""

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
    """The byte order, which a folder of release 0.1.0 does not state."""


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
    """The slots that a run may change."""
    returns: bool = False
    wipes: bool = False
    """Whether the entry clears data memory on every exit."""


class MemoryRecord(Struct):
    file: str
    width: int
    depth: int
    defined: list[tuple[Natural, Natural]]
    """First and last address of each stretch that holds more than filler."""
    filler: Natural = 0
    """The word at every address that the build does not define."""


class FieldRecord(Struct):
    kind: Literal["prime", "binary"]
    modulus: Hex


class CurveRecord(Struct):
    name: str
    constants: dict[str, Hex]
    shape: str = ""
    """The curve's shape, which a folder of release 0.1.0 leaves empty."""

    @property
    def order(self) -> int:
        """The curve's `n`, or 0 if it has none."""
        return int(self.constants.get("n", "0"), 16)


class ScheduleRecord(Struct):
    """The length of the loop's schedule, and a lower bound on it.

    A program without a loop has no such length, and its bound is on the whole run.
    """

    cycles_per_iteration: int | None
    lower_bound: int


class SourceRecord(Struct):
    """What it takes to read the copies of the sources as the build read them."""

    main: str
    curve_file: str
    curve: str
    settings: dict[str, str]
    """The values of the `param`s that the user set, or that fitting chose."""
    uses: dict[str, dict[str, str]] = {}
    """For each copy, the copies that the paths in its `use` statements stand for.

    A path is listed only if it does not lead to the right copy by itself, as an absolute path does
    not.
    """


class RewriteRecord(Struct):
    """Arithmetic that the formula search has replaced. The counts are such as `8M + 10A`."""

    formulas: list[str]
    place: str
    """The `file:line` at which the arithmetic begins."""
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
    """The curves that the program memory serves, if it was built with `--any-curve`."""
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
    name: Annotated[str, Meta(pattern=PATTERN)] | None = None
    templates: list[str] = []
    """The `files` that are filled templates, of this build or an earlier one."""
    source: SourceRecord | None = None
    names: dict[int, str] = {}
    """The source's names at each address, in the form of the assembly's comments."""
    variables: dict[Symbol, PlaceRecord] = {}
    rewrites: list[RewriteRecord] = []
    checksum: str = ""
    """The SHA-256 of this file with an empty `checksum`, by which a rebuild sees an edit."""

    @property
    def recipe(self) -> Recipe:
        wiping = [entry.name for entry in self.entries if entry.wipes]
        return Recipe(
            curve=self.curve,
            parameters=self.parameters,
            level=self.level,
            schedule=self.schedule,
            curves=self.curves,
            source=self.source,
            wiping=wiping,
            rewrites=self.rewrites,
        )

    def text(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def curve_record(curve: "Curve") -> CurveRecord:
    constants = {key: hex(value) for key, value in curve.numbers.items() if value >= 0}
    return CurveRecord(curve.name, constants, curve.shape)


def parse(source: Source) -> Manifest:
    return decoded(source, Manifest, DOCUMENT)

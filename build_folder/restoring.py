"""Makes an image again from its manifest. The manifest may have been edited, so it is checked."""

import re
from collections.abc import Callable

from ..diagnostics import Source, Span, UserError
from ..fields import BinaryField, Field, PrimeField
from ..isa import (
    Entry,
    Image,
    Location,
    Memory,
    Origin,
    Port,
    Target,
    require_field,
    restore_target,
)
from ..isa.names import nameable_places, read_names
from .manifest import DOCUMENT, EntryRecord, Manifest, PlaceRecord, PortRecord
from .names import is_inside

Fill = Callable[[str, Memory], None]
"""A function that reads the words of a memory from the file of that name."""


def restore_image(manifest: Manifest, source: Source, fill: Fill) -> Image:
    """The image that a manifest describes. `source` is its text, for errors to point into."""
    target = restore_target(manifest.target, source, None)
    memories = _memories(manifest, target, source, fill)
    field = _field(manifest, target, source)
    entries = [_entry(record, target, source) for record in manifest.entries]
    origins = _origins(manifest)
    nameable = nameable_places(target) if manifest.names else {}
    names = {
        address: tuple(read_names(text, nameable, origins.get(address), Span(source, 0, 1)))
        for address, text in manifest.names.items()
    }
    variables = {
        name: Location(place.memory, place.address, place.words)
        for name, place in manifest.variables.items()
    }
    return Image(target, field, memories, entries, manifest.labels, origins, names, variables)


def _memories(manifest: Manifest, target: Target, source: Source, fill: Fill) -> dict[str, Memory]:
    memories = target.blank_memories()
    if memories.keys() != manifest.memories.keys():
        raise _damaged(source, "its memories are not those of its target")
    for name, memory in memories.items():
        record, depth = manifest.memories[name], len(memory.words)
        for first, last in record.defined:
            memory.written.update(range(first, min(last + 1, depth)))
        memory.filler = record.filler % (1 << memory.width)
        memory.words[:] = [memory.filler] * depth
        if not is_inside(record.file):
            raise _damaged(source, f"the file of memory `{name}` is not within the folder")
        fill(record.file, memory)
    return memories


def _field(manifest: Manifest, target: Target, source: Source) -> Field | None:
    if not manifest.field:
        return None
    kind = BinaryField if manifest.field.kind == "binary" else PrimeField
    field = kind(int(manifest.field.modulus, 16))
    if field.modulus < 3:
        raise _damaged(source, "its modulus is too small")
    require_field(target, field, Span(source, 0, 0))
    return field


def _entry(record: EntryRecord, target: Target, source: Source) -> Entry:
    return Entry(
        name=record.name,
        address=record.address,
        inputs=tuple(_port(port, target, source) for port in record.inputs),
        outputs=tuple(_port(port, target, source) for port in record.outputs),
        status=_location(record.status.place, target, source) if record.status else None,
        returns=record.returns,
    )


def _port(record: PortRecord, target: Target, source: Source) -> Port:
    if record.place is None and not target.HAS_STREAMS:
        raise _damaged(source, "a port has no place")
    return Port(
        name=record.name,
        type=record.type,
        bits=record.bits,
        location=_location(record.place, target, source) if record.place else None,
        encoding=record.encoding,
        secret=record.secret,
        random=record.random,
        checked=record.checked,
        default=None if record.default is None else int(record.default, 16),
        wiring=record.wiring,
        byte_order=record.byte_order,
    )


def _location(place: PlaceRecord, target: Target, source: Source) -> Location:
    location = Location(place.memory, place.address, place.words)
    if not target.holds(location):
        raise _damaged(source, f"{place.memory}[{place.address}] is not a slot")
    return location


def _origins(manifest: Manifest) -> dict[int, Origin]:
    """The source line of each address. A text that is no `file:line` is ignored."""
    origins: dict[int, Origin] = {}
    for address, text in manifest.lines.items():
        if match := re.fullmatch(r"(.*):(\d{1,10})", text):
            origins[address] = Origin(match[1], int(match[2]))
    return origins


def _damaged(source: Source, reason: str) -> UserError:
    return UserError(f"the manifest is damaged: {reason}", Span(source, 0, 1), DOCUMENT.hint)

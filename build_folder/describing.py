"""Makes the manifest that describes an image."""

from collections.abc import Iterable

from ..fields import BinaryField, Field
from ..isa import Entry, Image, Location, Port, Status, Target
from ..isa.names import names_text
from ..simulator import Core
from .manifest import (
    FORMAT,
    EntryRecord,
    FieldRecord,
    Manifest,
    MemoryRecord,
    PlaceRecord,
    PortRecord,
    Recipe,
    StatusRecord,
)
from .names import prefix_of


def describe(image: Image, recipe: Recipe, core: Core, name: str | None = None) -> Manifest:
    """The manifest of an image, as yet without the digests of any files.

    `core` finds each entry's cycles and clobbers. `name` is the build's `--name`.
    """
    target = image.target
    memories = {
        key: MemoryRecord(
            file=f"{prefix_of(name)}{key}.mem",
            width=memory.width,
            depth=len(memory.words),
            defined=_stretches(memory.written),
            filler=memory.filler,
        )
        for key, memory in image.memories.items()
    }
    return Manifest(
        format=FORMAT,
        target=target.table(),
        field=_field_record(image.field) if image.field else None,
        curve=recipe.curve,
        parameters=recipe.parameters,
        level=recipe.level,
        words=image.words,
        entries=[_entry_record(target, entry, core, recipe) for entry in image.entries],
        memories=memories,
        labels=image.labels,
        lines={address: str(origin) for address, origin in image.origins.items()},
        files={},
        schedule=recipe.schedule,
        curves=recipe.curves,
        name=name,
        source=recipe.source,
        names={
            address: names_text(names, target, image.origins.get(address))
            for address, names in image.names.items()
        },
        variables={key: _place_record(target, at) for key, at in image.variables.items()},
        rewrites=recipe.rewrites,
    )


def _field_record(field: Field) -> FieldRecord:
    return FieldRecord("binary" if isinstance(field, BinaryField) else "prime", hex(field.modulus))


def _place_record(target: Target, location: Location) -> PlaceRecord:
    return PlaceRecord(*location, slot=target.name_of(location))


def _port_record(target: Target, port: Port) -> PortRecord:
    return PortRecord(
        name=port.name,
        type=port.type,
        bits=port.bits,
        place=_place_record(target, port.location) if port.location else None,
        encoding=port.encoding,
        secret=port.secret,
        random=port.random,
        checked=port.checked,
        default=None if port.default is None else hex(port.default),
        wiring=port.wiring,
        byte_order=port.byte_order,
    )


def _entry_record(target: Target, entry: Entry, core: Core, recipe: Recipe) -> EntryRecord:
    status = None
    if entry.status:
        codes = {each.name.lower(): each.value for each in Status}
        status = StatusRecord(_place_record(target, entry.status), codes)
    return EntryRecord(
        name=entry.name,
        address=entry.address,
        cycles=core.constant_cycles(entry),
        inputs=[_port_record(target, port) for port in entry.inputs],
        outputs=[_port_record(target, port) for port in entry.outputs],
        status=status,
        clobbers=[target.name_of(location) for location in core.clobbered(entry)],
        returns=entry.returns,
        wipes=entry.name in recipe.wiping,
    )


def _stretches(addresses: Iterable[int]) -> list[tuple[int, int]]:
    """The first and the last address of each run of consecutive addresses."""
    stretches: list[tuple[int, int]] = []
    for address in sorted(addresses):
        if stretches and stretches[-1][1] == address - 1:
            stretches[-1] = stretches[-1][0], address
        else:
            stretches.append((address, address))
    return stretches

"""Checks a manifest against the words, the source and the assembly in its folder.

This covers the keys that can be compared. An entry's `cycles` and `clobbers` need a proof, and
whether the ports are where the manifest says is part of the equivalence with the source.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

from ...analysis.validation.equivalence import interface_flaw
from ...analysis.validation.footprints import Promise
from ...build_folder.manifest import EntryRecord, Manifest, curve_record
from ...isa import CoprocessorTarget, Entry, Image, Location, Port, Status
from ...language import Program
from ...language.types import leaves


class Claims:
    """Compares the claims of a manifest with the image, the sources and the assembly.

    `programs` are the entries' sources, if there are any. `assembled` is the image that the
    folder's assembly gives, or None if that assembly is missing or no longer describes this ROM.
    """

    def __init__(
        self,
        manifest: Manifest,
        image: Image,
        programs: Sequence[Program] | None,
        assembled: Image | None,
    ) -> None:
        self._manifest = manifest
        self._image = image
        self._programs = {program.routine.name: program for program in programs or ()}
        self._assembled = assembled
        self._records = dict(zip(image.entries, manifest.entries, strict=True))
        self._places = {image.target.name_of(place): place for place in image.target.all_slots()}

    def flaws(self, entry: Entry) -> Iterator[str]:
        """What is wrong with the entry's record, or with the keys that all entries share."""
        yield from self._in_memories()
        yield from self._in_recipe()
        yield from self._in_record(entry, self._records[entry])
        yield from self._in_defaults(entry)
        if program := self._programs.get(entry.name):
            yield from self._against_curve(program)
            yield from self._against_routine(entry, program)
        if self._assembled:
            yield from _against_assembly(entry, self._image, self._assembled)

    def promise(self, entry: Entry) -> Promise:
        """The cycles and the clobbers that the manifest states for an entry, for the prover."""
        record = self._records[entry]
        clobbers = {place for name in record.clobbers if (place := self._place_named(name))}
        if self._programs:
            # Compiled code must preserve a register that holds an input's default, unless an output
            # goes there. That holds even if the manifest lists the register as clobbered.
            outputs = {port.location for port in entry.outputs}
            clobbers -= {port.location for port in self._resident_ports()} - outputs
        return Promise(record.cycles, clobbers)

    def _in_memories(self) -> Iterator[str]:
        manifest, image = self._manifest, self._image
        for name, record in manifest.memories.items():
            memory = image.memories[name]
            width, depth = memory.width, len(memory.words)
            if (record.width, record.depth) != (width, depth):
                stated = f"{record.depth:,} of {record.width}"
                yield f"`{name}` has {depth:,} words of {width} bits, and not {stated}"
            if record.filler != memory.filler:
                yield f"the `filler` of `{name}` is wider than its words"
            if any(not first <= last < depth for first, last in record.defined):
                yield f"a `defined` range of `{name}` lies outside it"
                continue
            defined = {a for first, last in record.defined for a in range(first, last + 1)}
            if omitted := memory.written - defined:
                yield f"word {min(omitted)} of `{name}` is neither `defined` nor the `filler`"
        if manifest.words != image.words:
            yield f"the program has {image.words:,} `words`, and not {manifest.words:,}"

    def _in_recipe(self) -> Iterator[str]:
        manifest = self._manifest
        if manifest.level and not manifest.source:
            yield "it has a `level`, as a compiled ROM has, but no `source`"
        if manifest.curves and (not manifest.curve or manifest.curve.name not in manifest.curves):
            yield "its own `curve` is not among its `curves`"

    def _in_record(self, entry: Entry, record: EntryRecord) -> Iterator[str]:
        target, field = self._image.target, self._image.field
        if [each.name for each in self._image.entries].count(entry.name) > 1:
            yield "another entry has the same name"
        places = [port.place for port in (*record.inputs, *record.outputs) if port.place]
        if record.status:
            places.append(record.status.place)
            for status in Status:
                name = status.name.lower()
                if record.status.codes.get(name) != status:
                    yield f"the code of the status `{name}` is {status.value}"
            if len(record.status.codes) > len(Status):
                yield f"the status has only {len(Status)} `codes`"
        for place in places:
            name = target.name_of(Location(place.memory, place.address, place.words))
            if place.slot != name:
                yield f"word {place.address} of `{place.memory}` is {name}, and not {place.slot}"
        for name in record.clobbers:
            if not self._place_named(name):
                yield f"its `clobbers` name {name}, which is no place"
        for port in (*entry.inputs, *entry.outputs):
            bits = port.bits
            if port.type == "bit":
                bits = 1
            elif port.type == "field" and field:
                bits = field.bits
            if port.bits != bits:
                yield f"`{port.name}` has {bits} `bits`, and not {port.bits}"

    def _in_defaults(self, entry: Entry) -> Iterator[str]:
        for port in self._resident_ports():
            assert port.location
            memory, address, words = port.location
            held = self._image.memories[memory].read(address, words)
            if port in entry.inputs and held != port.default:
                place = self._image.target.name_of(port.location)
                default = f"the default of `{port.name}` is {port.default:#x}"
                yield f"{place} holds {held:#x}, and {default}"

    def _resident_ports(self) -> Iterator[Port]:
        """A coprocessor's inputs that a host need not load, since their defaults are preloaded."""
        if not isinstance(self._image.target, CoprocessorTarget):
            return
        for entry in self._image.entries:
            for port in entry.inputs:
                place = port.location
                is_held = place and place.address in self._image.memories[place.memory].written
                if is_held and port.default is not None:
                    yield port

    def _against_curve(self, program: Program) -> Iterator[str]:
        manifest, curve = self._manifest, program.curve
        if curve.field != self._image.field:
            yield "the source works in another `field`"
        if not manifest.curve or manifest.curve.name != curve.name:
            yield f"the source's `curve` is {curve.name}"
            return
        if manifest.curve.shape not in ("", curve.shape):
            yield f"the curve's `shape` is {curve.shape} in the source"
        stated, actual = manifest.curve.constants, curve_record(curve).constants
        for name in sorted(stated.keys() | actual.keys()):
            if name not in stated or name not in actual:
                side = "source" if name in actual else "manifest"
                yield f"only the {side} has the curve's `{name}`"
            elif int(stated[name], 16) != int(actual[name], 16):
                yield f"the curve's `{name}` is {actual[name]} in the source"
        for name, value in curve.context.parameters.items():
            if manifest.parameters.get(name, value.span.text) != value.span.text:
                yield f"the parameter `{name}` is {value.span.text} in the source"

    def _against_routine(self, entry: Entry, program: Program) -> Iterator[str]:
        routine = program.routine
        if flaw := interface_flaw(entry, routine, can_reject=entry.status is not None):
            yield flaw
            return
        parameters = [*routine.inputs, *routine.outputs] if routine.is_program else routine.outputs
        ports = [*entry.inputs, *entry.outputs] if routine.is_program else entry.outputs
        secrets = {name for p in parameters if p.secret for name, _ in leaves(p.type, p.name)}
        for port in ports:
            if port.secret and port.name not in secrets:
                yield f"`{port.name}` is secret only in the manifest"
        if not routine.is_program:
            for port in entry.inputs:
                if not port.secret:
                    yield f"`{port.name}` is not `secret`, as every input of a routine is"

    def _place_named(self, name: str) -> Location | None:
        if name in self._places:
            return self._places[name]
        # On a Kummer machine, assembly may keep an element at any address.
        target = self._image.target
        memory, _, address = name.removesuffix("]").partition("[")
        if not (address.isascii() and address.isdecimal()) or len(address) > 10:
            return None
        place = Location(memory, int(address), target.usable_slots()[0].words)
        return place if target.holds(place) and target.name_of(place) == name else None


def _against_assembly(entry: Entry, image: Image, assembled: Image) -> Iterator[str]:
    """How an entry differs from what the folder's assembly declares."""
    where = f"in {image.target.ASSEMBLY}"
    if assembled.field != image.field:
        yield f"the `field` is another {where}"
    declared = next((each for each in assembled.entries if each.name == entry.name), None)
    if not declared:
        yield f"there is no such entry {where}"
        return
    for key in ("address", "status", "returns"):
        if getattr(entry, key) != getattr(declared, key):
            yield f"its `{key}` is another {where}"
    for key in ("inputs", "outputs"):
        ports, others = getattr(entry, key), getattr(declared, key)
        if [port.name for port in ports] != [port.name for port in others]:
            yield f"its `{key}` are others {where}"
            continue
        for port, stated in zip(ports, others, strict=True):
            # Assembly that states no byte order leaves it to the curve.
            other = replace(stated, byte_order=stated.byte_order or port.byte_order)
            for flag in (each.name for each in fields(Port)):
                if getattr(port, flag) != getattr(other, flag):
                    yield f"`{port.name}` has another `{flag.replace('location', 'place')}` {where}"
    for name, address in image.labels.items():
        if assembled.labels.get(name, address) != address:
            yield f"the label `{name}` has another address {where}"

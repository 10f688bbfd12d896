"""A Kummer-style accelerator, as its target file describes it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from ...diagnostics import brief, plural
from ...fields import BinaryField, Field
from ..description import Conflict, Description
from ..encoding import BitField, Encoding, EncodingTable, bit_fields
from ..memory import KEY, PROGRAM, Location, Memory
from .instructions import KummerForm, KummerInstruction, KummerOpcode, Unit, UnitKind, UnitMode
from .sections import (
    Cycles,
    KummerDataSection,
    KummerFields,
    KummerKeySection,
    KummerOpcodes,
    KummerProgramSection,
    Modes,
    UnitCodes,
    Units,
)

SPARE_BITS = 2
"""How much wider than the prime an element must be."""

DEFAULT_MODES = {
    UnitMode.SUB: "add",
    UnitMode.CS1: "cs0",
    UnitMode.ADVANCE: "hold",
    UnitMode.UNLESS_DONE: "always",
}
"""The name of each mode's opposite, which holds where the mode is not given."""


class KummerTarget(Description, frozen=True, kw_only=True, dict=True):
    """An accelerator with one or two clusters, each of which has units and a data memory."""

    ENGINE = "kummer"
    HAS_FIXED_TIMING = True

    program: KummerProgramSection
    data: KummerDataSection
    key: KummerKeySection
    units: Units
    fields: KummerFields
    opcodes: KummerOpcodes
    unit_codes: UnitCodes
    modes: Modes
    cycles: Cycles

    @property
    def slot_bits(self) -> int:
        return self.data.element_bits

    @property
    def words_per_slot(self) -> int:
        """The words of an element, which is also the number of cycles that it takes on the bus."""
        return self.data.element_bits // self.data.word_bits

    @property
    def clusters(self) -> int:
        return 2 if self.units.cswap == "v3" else 1

    @property
    def data_memories(self) -> list[str]:
        return ["data"] if self.clusters == 1 else [f"data_{n}" for n in range(self.clusters)]

    @property
    def longest_wait(self) -> int:
        return (1 << self.word_fields["immediate"].width) - 1

    def count(self, kind: UnitKind) -> int:
        """How many units of that kind a cluster has."""
        return 1 if kind is UnitKind.CSWAP else getattr(self.units, kind)

    def latency(self, kind: UnitKind) -> int:
        return getattr(self.cycles, kind)

    def duration(self, instruction: KummerInstruction) -> int:
        """The cycles for which an instruction holds the controller and the bus."""
        opcode, unit, _ = instruction.form
        if unit and opcode is KummerOpcode.WRITE:
            return self.words_per_slot * unit.kind.results
        if unit:
            return self.words_per_slot
        if opcode is KummerOpcode.WAIT:
            return instruction.operands[0]
        return self.cycles.jump if opcode is KummerOpcode.JUMP else 1

    @property
    def can_branch(self) -> bool:
        return False

    def blank_memories(self) -> dict[str, Memory]:
        data = self.data
        return {
            PROGRAM: Memory(self.program.word_bits, [0] * self.program.depth),
            **{name: Memory(data.word_bits, [0] * data.depth) for name in self.data_memories},
        }

    def location(self, address: int, cluster: int = 0) -> Location:
        return Location(self.data_memories[cluster], address, self.words_per_slot)

    def holds(self, location: Location) -> bool:
        memory, address, words = location
        if memory == KEY:
            return 0 <= address < address + words <= self.key.bits
        is_element = memory in self.data_memories and words == self.words_per_slot
        return is_element and not self.address_violation(address)

    def name_of(self, location: Location) -> str:
        return f"{location.memory}[{location.address}]"

    def usable_slots(self) -> list[Location]:
        addresses = range(0, self.data.depth - self.words_per_slot + 1, self.words_per_slot)
        return [self.location(a, cluster) for cluster in range(self.clusters) for a in addresses]

    def overlap(self, one: Location, other: Location) -> bool:
        """Whether the addresses are equal: a WRITE stores to that address in every cluster."""
        return one.address == other.address

    def field_violation(self, field: Field) -> str | None:
        bits = self.data.element_bits
        if isinstance(field, BinaryField):
            return f"cannot work in GF(2^{field.bits}): it has prime fields only"
        if field.modulus % 2 == 0:
            return "cannot reduce modulo an even number"
        if field.bits > bits - SPARE_BITS:
            return (
                f"cannot reduce modulo {brief(field.modulus)}: the prime has {field.bits} bits, "
                f"and its {bits}-bit elements leave room for {bits - SPARE_BITS}"
            )
        return None

    @cached_property
    def word_fields(self) -> dict[str, BitField]:
        return bit_fields(self.fields, "fields", "program.word_bits", self.program.word_bits)

    @cached_property
    def all_units(self) -> list[Unit]:
        return [Unit(kind, number) for kind in UnitKind for number in range(self.count(kind))]

    def units_of(self, opcode: KummerOpcode) -> Sequence[Unit | None]:
        """The units that an opcode may name; only None, if it names no unit."""
        return self.all_units if opcode in (KummerOpcode.READ, KummerOpcode.WRITE) else [None]

    def mode_choices(self, opcode: KummerOpcode, unit: Unit | None) -> tuple[UnitMode, ...]:
        """The modes that may be given to an opcode with that unit."""
        if opcode is KummerOpcode.JUMP:
            return (UnitMode.UNLESS_DONE,)
        if opcode is not KummerOpcode.READ or not unit or unit.kind is UnitKind.MULT:
            return ()
        if unit.kind is UnitKind.ADDSUB:
            return (UnitMode.SUB,)
        return (UnitMode.CS1, UnitMode.ADVANCE) if self.clusters > 1 else (UnitMode.ADVANCE,)

    def encode(self, instruction: KummerInstruction) -> int:
        return self._encodings.encode(_title(instruction.form), instruction.operands)

    def decode(self, word: int) -> KummerInstruction | None:
        """The instruction that a word encodes, legal or not; None if it encodes none."""
        decoded = self._encodings.decode(word)
        if decoded is None:
            return None
        title, operands = decoded
        return KummerInstruction(self._forms[title], tuple(operands))

    def violation(self, instruction: KummerInstruction) -> str | None:
        """Why the machine cannot carry out `instruction`, if it cannot."""
        (opcode, unit, _), operands = instruction.form, instruction.operands
        if unit:
            return next(filter(None, map(self.address_violation, operands)), None)
        if opcode is KummerOpcode.WAIT and not 1 <= operands[0] <= self.longest_wait:
            return f"a WAIT lasts 1 to {self.longest_wait} cycles"
        if opcode is KummerOpcode.JUMP and not 0 <= operands[0] < self.program.depth:
            return f"the jump leaves the {self.program.depth} words of program memory"
        return None

    def address_violation(self, address: int) -> str | None:
        """Why no element can lie at that address, if none can."""
        if 0 <= address <= self.data.depth - self.words_per_slot:
            return None
        size, depth = plural(self.words_per_slot, "word"), self.data.depth
        return f"an element of {size} at {brief(address)} is outside the {depth} words of data"

    @cached_property
    def _forms(self) -> dict[str, KummerForm]:
        """Every form that the machine has, by the name that `_title` gives it."""
        return {_title(form): form for opcode in KummerOpcode for form in self._forms_of(opcode)}

    def _forms_of(self, opcode: KummerOpcode) -> Iterator[KummerForm]:
        for unit in self.units_of(opcode):
            off_or_on = [(None, mode) for mode in self.mode_choices(opcode, unit)]
            for modes in product(*off_or_on):
                yield KummerForm(opcode, unit, tuple(filter(None, modes)))

    @cached_property
    def _encodings(self) -> EncodingTable:
        encodings = [self._encoding(form) for form in self._forms.values()]
        return EncodingTable(encodings, ("unit_codes", "modes", "units.addsub", "units.mult"))

    def _encoding(self, form: KummerForm) -> Encoding:
        opcode, unit, modes = form
        fields, key = self.word_fields, f"opcodes.{opcode.name}"
        # Each part is a field, a value for it, and the key that gives that value.
        parts = [("opcode", getattr(self.opcodes, opcode.name), key)]
        if unit:
            codes = getattr(self.unit_codes, unit.kind)
            code = codes[unit.number] if isinstance(codes, list) else codes
            parts.append(("unit", code, f"unit_codes.{unit.kind}"))
        for mode in self.mode_choices(opcode, unit):
            name = mode if mode in modes else DEFAULT_MODES[mode]
            parts.append(("mode", getattr(self.modes, name), f"modes.{name}"))
        fixed: dict[BitField, int] = {}
        for name, value, set_by in parts:
            fields[name].require(value, f"{name} {value}", set_by)
            fixed[fields[name]] = fixed.get(fields[name], 0) | value
        return Encoding(_title(form), key, fixed, [fields[role] for role in form.roles])

    def validate(self) -> None:
        """Raises `Conflict` if the values cannot describe one machine."""
        data, fields = self.data, self.word_fields
        if data.element_bits % data.word_bits or self.words_per_slot > data.depth:
            message = "an element is not a whole number of words within data memory"
            hint = "make `data.element_bits` a multiple of `data.word_bits`"
            raise Conflict(message, hint, "data.element_bits", "data.word_bits", "data.depth")
        for role in ("a", "b"):
            fields[role].require(data.depth - 1, f"address {data.depth - 1}", "data.depth")
        last = self.program.depth - 1
        fields["immediate"].require(last, f"address {last}", "program.depth")
        for kind in UnitKind:
            if self.latency(kind) < self.words_per_slot:
                message = f"`cycles.{kind}` ends before the operands have arrived"
                hint = f"an element takes {plural(self.words_per_slot, 'cycle')} on the bus"
                raise Conflict(message, hint, f"cycles.{kind}", "data.word_bits")
        for kind in (UnitKind.ADDSUB, UnitKind.MULT):
            if (codes := len(getattr(self.unit_codes, kind))) < self.count(kind):
                message = f"`unit_codes.{kind}` numbers only {plural(codes, 'unit')}"
                hint = "list a code for each, and widen `fields.unit` if they do not fit"
                raise Conflict(message, hint, f"units.{kind}", f"unit_codes.{kind}")
        _ = self._encodings  # making the table finds overlaps


def _title(form: KummerForm) -> str:
    """A form's name in the table of encodings and in messages, such as `READ addsub0, sub`."""
    return " ".join(form.formatted().split())

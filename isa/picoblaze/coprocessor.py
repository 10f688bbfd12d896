"""The target file of a coprocessor: one or two PicoBlazes, with a datapath on their ports."""

from functools import cached_property
from math import ceil
from typing import Annotated, Literal

from msgspec import Meta, structs

from ...fields import BinaryField, Field
from ..description import Conflict, Natural, Positive, Section
from ..encoding import BitField, Bits, Encoding, EncodingTable, bit_fields
from ..memory import PROGRAM, Location, Memory
from .commands import Command, CommandOpcode
from .instructions import REGISTERS, WORD_BITS
from .target import CoreSection, PicoblazeTarget

DATA = "data"
"""The name of the register array."""
CONTROLLER = "controller"
"""The `memory` of a `Location` that is one of the controllers' own registers."""
_DEGREES = range(8, 257)


class Cores(CoreSection, frozen=True):
    """The `controller` table of a coprocessor, which also says how many controllers there are."""

    count: Literal[1, 2]


class DatapathSection(Section, frozen=True):
    polynomial: Annotated[tuple[Annotated[int, Meta(ge=0, le=1 << 16)], ...], Meta(min_length=1)]
    """The exponents of the terms of the field's polynomial."""
    digit: Annotated[int, Meta(ge=1, le=82)]
    """The bits of a factor that the digit-serial multiplier takes in each cycle."""
    registers: Annotated[int, Meta(ge=2)]
    subtract_cycles: Annotated[int, Meta(ge=1, le=256)]


class CommandFields(Section, frozen=True):
    """A command's bit fields. Its high byte is `port_id`, and its low byte is `out_port`."""

    opcode: Bits
    source: Bits
    test: Bits
    stop: Bits
    destination: Bits


class CommandOpcodes(Section, frozen=True):
    LOAD: Natural
    ADD: Natural
    SQUARE: Natural
    MUL: Natural
    SELECT: Natural
    SUB: Natural
    BIT: Natural
    BYTE: Natural


class BusSection(Section, frozen=True):
    """The timing of the bus between the host and the coprocessor."""

    transfer_cycles: Positive
    transfers: Positive
    """The transfers that one operand takes."""


class CoprocessorTarget(PicoblazeTarget, frozen=True, kw_only=True, dict=True):
    """One or two controllers that send commands to a datapath with an accumulator."""

    ENGINE = "coprocessor"

    controller: Cores
    datapath: DatapathSection
    fields: CommandFields
    opcodes: CommandOpcodes
    bus: BusSection

    @cached_property
    def field(self) -> BinaryField:
        return BinaryField(sum(1 << exponent for exponent in set(self.datapath.polynomial)))

    @property
    def slot_bits(self) -> int:
        return self.field.bits

    @property
    def programs(self) -> tuple[str, ...]:
        return (PROGRAM,) if self.controller.count == 1 else (PROGRAM, f"{PROGRAM}_1")

    def blank_memories(self) -> dict[str, Memory]:
        programs = {name: Memory(WORD_BITS, [0] * self.program.depth) for name in self.programs}
        return programs | {DATA: Memory(self.slot_bits, [0] * self.datapath.registers)}

    def location(self, register: int) -> Location:
        return Location(DATA, register, 1)

    def holds(self, location: Location) -> bool:
        number = location.address
        return location == self.location(number) and 0 < number < self.datapath.registers

    def name_of(self, location: Location) -> str:
        return f"s{location.address:X}" if location.memory == CONTROLLER else f"r{location.address}"

    def usable_slots(self) -> list[Location]:
        return list(map(self.location, range(1, self.datapath.registers)))

    def other_reservable(self) -> list[Location]:
        return [Location(CONTROLLER, number, 1) for number in range(REGISTERS)]

    def field_violation(self, field: Field) -> str | None:
        if field == self.field:
            return None
        return f"works in its own GF(2^{self.slot_bits}), and no other field"

    def latency(self, opcode: CommandOpcode) -> int:
        """The least cycles from the write strobe of this command to that of the next."""
        if opcode is CommandOpcode.MUL:
            return ceil(self.slot_bits / self.datapath.digit)
        return self.datapath.subtract_cycles if opcode is CommandOpcode.SUB else 1

    @cached_property
    def layout(self) -> dict[str, BitField]:
        """The bit fields of a command, by name."""
        return bit_fields(self.fields, "fields", "fields", 16)

    @property
    def offsets(self) -> range:
        """The offsets that BYTE can add. Its source field holds one in two's complement."""
        half = 1 << (self.layout["source"].width - 1)
        return range(-half, half)

    def encode_command(self, command: Command) -> tuple[int, int]:
        """The `port_id` and the `out_port` of the OUTPUT that sends a command."""
        opcode, *numbers = command
        return divmod(self._commands.encode(opcode.name, numbers), 0x100)

    def byte_port(self, offset: int) -> int:
        """The `port_id` of the BYTE command that adds `offset` to the byte on `out_port`."""
        port, _ = self.encode_command(Command(CommandOpcode.BYTE, offset % len(self.offsets)))
        return port

    def decode_command(self, port: int, data: int) -> Command | None:
        """The command that an OUTPUT of `data` to `port` sends; None if it is illegal."""
        # For BYTE, `out_port` is data and holds no fields, so `port_id` is decoded alone first.
        if decoded := self._commands.decode(port << 8):
            name, (offset, *_) = decoded
            if name == CommandOpcode.BYTE.name:
                offsets = self.offsets
                if offset not in offsets:  # it is negative, in two's complement
                    offset -= len(offsets)
                return Command(CommandOpcode.BYTE, (data + offset) & 0xFF)
        if not (decoded := self._commands.decode(port << 8 | data)):
            return None
        name, (source, destination, tests, stops) = decoded
        if max(source, destination) >= self.datapath.registers:
            return None
        return Command(CommandOpcode[name], source, destination, bool(tests), bool(stops))

    @cached_property
    def _commands(self) -> EncodingTable:
        layout = self.layout
        operands = [layout[name] for name in ("source", "destination", "test", "stop")]
        return EncodingTable(
            [
                Encoding(name, f"opcodes.{name}", {layout["opcode"]: number}, operands)
                for name, number in structs.asdict(self.opcodes).items()
            ]
        )

    def validate(self) -> None:
        super().validate()
        if self.slot_bits not in _DEGREES or not self.field.is_field():
            hint = f"give the exponents of one of degree {_DEGREES[0]} to {_DEGREES[-1]}"
            problem = "is reducible" if self.slot_bits in _DEGREES else "is too short or too long"
            raise Conflict(f"this polynomial {problem}", hint, "datapath.polynomial")
        for name, field in self.layout.items():
            in_port = name in ("opcode", "source")
            is_in_its_byte = field.low >= 8 if in_port else field.high < 8
            if not is_in_its_byte:
                byte = "port_id, bits 15:8" if in_port else "out_port, bits 7:0"
                raise Conflict(
                    f"`{field.key}` is in the wrong byte", f"put it in {byte}", field.key
                )
            if name in ("source", "destination"):
                last = self.datapath.registers - 1
                field.require(last, f"register {last}", "datapath.registers")
            elif name in ("test", "stop") and field.width > 1:
                raise Conflict(f"`{field.key}` is one bit", 'write it as "7"', field.key)
        for name, number in structs.asdict(self.opcodes).items():
            self.layout["opcode"].require(number, f"opcode {number}", f"opcodes.{name}")
        _ = self._commands  # making it finds overlaps

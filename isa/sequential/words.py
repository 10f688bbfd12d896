"""The instruction words of a described core: its encoder and its decoder."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from ...diagnostics import did_you_mean
from ..description import Conflict
from ..encoding import BitField, Encoding, EncodingTable, require_disjoint
from .instructions import Instruction, Opcode, Role, Slot

if TYPE_CHECKING:
    from .target import SequentialTarget


class WordLayout:
    """Making one checks that the fields and the opcodes fit together."""

    def __init__(self, target: SequentialTarget) -> None:
        self._target = target
        self._fields = target.word_fields
        program = target.program
        self._parity = None
        if program.parity != "none":
            self._parity = self._field("parity", "program.parity")
            if self._parity.width != 1:
                raise Conflict("`fields.parity` must be one bit", None, "fields.parity")
        ignored = self._parity.mask if self._parity else 0
        if program.ignored_bits == "unused":
            ignored = (1 << program.word_bits) - 1
        elif program.ignored_bits != "none":
            word = "program.word_bits", program.word_bits
            ignored |= BitField.parse(
                "program.ignored_bits", program.ignored_bits, *word, True
            ).mask
        if target.has_bundles:
            ignored = (1 << program.word_bits) - 1
        self.encodings = {name: self._encoding(o) for name, o in target.instruction_set.items()}
        # A bundle holds one instruction at most of each group.
        groups: dict[object, list[Encoding]] = {}
        for name, opcode in target.instruction_set.items():
            group = (opcode.stores, opcode.starts) if target.has_bundles else None
            groups.setdefault(group, []).append(self.encodings[name])
        selectors = ["classes", "fields.class"]
        self._tables = [EncodingTable(each, selectors, ignored) for each in groups.values()]

    def encode(self, instruction: Instruction) -> int:
        values: list[int] = []
        for operand, given in zip(instruction.opcode.operands, instruction.operands, strict=True):
            if not isinstance(given, Slot):
                values.append(given % len(operand.values))
            elif f"{operand.name}_bank" in self._fields:
                values += operand.banks.index(given.bank), given.number
            else:
                values.append(given.number)
        word = self.encodings[instruction.opcode.name].word(values)
        if self._parity and not self._has_right_parity(word):
            word ^= self._parity.mask
        return word

    def decode(self, word: int) -> Instruction | None:
        """The instruction that `word` spells, legal or not."""
        return self._decode(word, self._tables[0])

    def decode_bundle(self, word: int) -> list[Instruction]:
        """All that `word` spells. Starts come first, since they read before the stores write."""
        found = filter(None, (self._decode(word, table) for table in self._tables))
        return sorted(found, key=lambda instruction: bool(instruction.opcode.stores))

    def _decode(self, word: int, table: EncodingTable) -> Instruction | None:
        decoded = table.decode(word)
        if decoded is None or (self._parity and not self._has_right_parity(word)):
            return None
        opcode, values = self._target.instruction_set[decoded[0]], iter(decoded[1])
        operands: list[Slot | int] = []
        for operand in opcode.operands:
            if operand.role is Role.SLOT:
                code = next(values) if f"{operand.name}_bank" in self._fields else 0
                if code >= len(operand.banks):
                    return None
                operands.append(Slot(operand.banks[code], next(values)))
            else:
                value = next(values)
                operands.append(value if value in operand.values else value - len(operand.values))
        return Instruction(opcode, tuple(operands))

    def _has_right_parity(self, word: int) -> bool:
        return word.bit_count() % 2 == (self._target.program.parity == "odd")

    def _field(self, name: str, key: str) -> BitField:
        if name not in self._fields:
            hint = did_you_mean(name, self._fields, f'add it, as in fields.{name} = "3:0"')
            raise Conflict(f"there is no field `{name}`", hint, key, f"fields.{name}")
        return self._fields[name]

    def _encoding(self, opcode: Opcode) -> Encoding:
        target, name = self._target, opcode.name
        definition = target.instructions[name]
        key = f"opcodes.{name}" if name in target.opcodes else f"instructions.{name}"
        fixed: dict[BitField, int] = {}

        def fix(field_name: str, value: int, what: str, where: str) -> None:
            field = self._field(field_name, where)
            field.require(value, what, where)
            fixed[field] = value

        if isinstance(number := target.number_of(name), int):
            fix("opcode", number, f"opcode {number}", key)
        if definition.class_ and "class" in self._fields:
            where = f"classes.{definition.class_}"
            if definition.class_ not in target.classes:
                raise Conflict(f"`{where}` is missing", "add it", f"instructions.{name}", "classes")
            fix("class", target.classes[definition.class_], "the class", where)
        for field_name, value in definition.sets.items():
            fix(field_name, value, f"the value {value}", f"instructions.{name}.sets")
        if not fixed:
            raise Conflict(f"{name} has no opcode", "give it one, as in opcode = 5", key)

        fields: list[BitField] = []
        for operand in opcode.operands:
            field = self._fields[operand.name]
            if operand.role is Role.SLOT:
                last = target.data.slots - 1
                field.require(last, f"slot number {last}", "data.slots")
                if bank := self._fields.get(f"{operand.name}_bank"):
                    fields.append(bank)
            elif operand.role is Role.TARGET and not operand.is_relative:
                last = target.program.depth - 1
                advice = "; if it holds a distance, name it in `branches.relative`"
                field.require(last, f"address {last}", "program.depth", advice)
            fields.append(field)
        distinct = self._without_shared_banks(opcode, fields)
        require_disjoint([*fixed, *distinct, *filter(None, [self._parity])], name)
        return Encoding(name, key, fixed, fields, shares_bits=len(distinct) < len(fields))

    def _without_shared_banks(self, opcode: Opcode, fields: Sequence[BitField]) -> list[BitField]:
        """Two operands may have the same bank bits, if the bank rule always makes those agree."""
        banks = {
            operand: self._fields[f"{operand.name}_bank"]
            for operand in opcode.operands
            if operand.role is Role.SLOT and f"{operand.name}_bank" in self._fields
        }
        shared: set[BitField] = set()
        for (one, first), (other, second) in combinations(banks.items(), 2):
            if first.mask == second.mask and all(
                first.place(one.banks.index(choice[one.name]))
                == second.place(other.banks.index(choice[other.name]))
                for choice in self._target.bank_choices(opcode)
            ):
                shared.add(second)
        return [field for field in fields if field not in shared]

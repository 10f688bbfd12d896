"""The instruction words of a described core: its encoder and its decoder."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from ...diagnostics import did_you_mean
from ..description import Conflict
from ..encoding import BitField, Encoding, EncodingTable, require_disjoint
from .instructions import Instruction, Opcode, Role, Slot
from .tables import SequentialTables


class WordLayout:
    """The encoder and decoder of a core. Making one checks that fields and opcodes fit together."""

    def __init__(
        self, target: SequentialTables, instruction_set: Mapping[str, Opcode], has_bundles: bool
    ) -> None:
        self._target = target
        self._instruction_set = instruction_set
        self._fields = target.word_fields
        self._parity = self._parity_field()
        ignored = self._ignored_bits(has_bundles)
        self.encodings = {name: self._encoding(each) for name, each in instruction_set.items()}
        # A bundle holds at most one instruction of each group, so each group is decoded apart.
        groups: dict[object, list[Encoding]] = {}
        for name, opcode in instruction_set.items():
            group = (opcode.stores, opcode.starts) if has_bundles else None
            groups.setdefault(group, []).append(self.encodings[name])
        selectors = ["classes", "fields.class"]
        self._tables = [EncodingTable(each, selectors, ignored) for each in groups.values()]

    def _parity_field(self) -> BitField | None:
        if self._target.program.parity == "none":
            return None
        field = self._field("parity", "program.parity")
        if field.width != 1:
            raise Conflict("`fields.parity` must be one bit", None, "fields.parity")
        return field

    def _ignored_bits(self, has_bundles: bool) -> int:
        """The bits that may have any value in an instruction that does not use them."""
        written, word_bits = self._target.program.ignored_bits, self._target.program.word_bits
        ignored = self._parity.mask if self._parity else 0
        if written not in ("none", "unused"):
            key = "program.ignored_bits"
            field = BitField.parse(key, written, "program.word_bits", word_bits, may_be_split=True)
            ignored |= field.mask
        if written == "unused" or has_bundles:
            return (1 << word_bits) - 1
        return ignored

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
        """The instruction that a word encodes, legal or not; None if it encodes none."""
        return self._decode(word, self._tables[0])

    def decode_bundle(self, word: int) -> list[Instruction]:
        """The instructions in a word. Starts come first, since they read before stores write."""
        found = filter(None, (self._decode(word, table) for table in self._tables))
        return sorted(found, key=lambda instruction: bool(instruction.opcode.stores))

    def _decode(self, word: int, table: EncodingTable) -> Instruction | None:
        decoded = table.decode(word)
        if decoded is None or (self._parity and not self._has_right_parity(word)):
            return None
        mnemonic, numbers = decoded
        opcode, values = self._instruction_set[mnemonic], iter(numbers)
        operands: list[Slot | int] = []
        for operand in opcode.operands:
            if operand.role is Role.SLOT:
                code = next(values) if f"{operand.name}_bank" in self._fields else 0
                if code >= len(operand.banks):
                    return None
                operands.append(Slot(operand.banks[code], next(values)))
            else:
                value = next(values)
                if value not in operand.values:  # a negative distance, in two's complement
                    value -= len(operand.values)
                operands.append(value)
        return Instruction(opcode, tuple(operands))

    def _has_right_parity(self, word: int) -> bool:
        parity = "odd" if word.bit_count() % 2 else "even"
        return parity == self._target.program.parity

    def _field(self, name: str, key: str) -> BitField:
        """The field of that name, which the value at `key` needs."""
        if name not in self._fields:
            hint = did_you_mean(name, self._fields, f'add it, as in fields.{name} = "3:0"')
            raise Conflict(f"there is no field `{name}`", hint, key, f"fields.{name}")
        return self._fields[name]

    def _encoding(self, opcode: Opcode) -> Encoding:
        name = opcode.name
        key = f"opcodes.{name}" if name in self._target.opcodes else f"instructions.{name}"
        fixed = self._fixed_fields(name, key)
        fields = self._operand_fields(opcode)
        distinct = self._without_shared_banks(opcode, fields)
        used = [*fixed, *distinct]
        if self._parity:
            used.append(self._parity)
        require_disjoint(used, name)
        return Encoding(name, key, fixed, fields, shares_bits=len(distinct) < len(fields))

    def _fixed_fields(self, name: str, key: str) -> dict[BitField, int]:
        """The fields that identify an instruction, with their values.

        `key` is where the target file gives the instruction's opcode, for an error to point at.
        """
        target = self._target
        definition = target.instructions[name]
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
        return fixed

    def _operand_fields(self, opcode: Opcode) -> list[BitField]:
        """The fields of an instruction's operands. A slot's bank field precedes its number."""
        target = self._target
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
        return fields

    def _without_shared_banks(self, opcode: Opcode, fields: Sequence[BitField]) -> list[BitField]:
        """The fields, less each bank field that only repeats an earlier one.

        Two operands may have the same bank bits, if the bank rule always makes those agree.
        """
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

"""Writes test programs that take every instruction of a described core through its edge values.

Each result gets a slot of its own, so a test bench that only dumps memory at the end still shows
which instruction went wrong.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, cycle, repeat
from random import Random

from ...diagnostics import UserError
from ...fields import Field
from ...isa import SequentialTarget, text
from ...isa.sequential.alu import Alu
from ...isa.sequential.expressions import IN_FIELD, Expression, WordOperator, variables_in
from ...isa.sequential.generation import SECOND_MODULUS
from ...isa.sequential.instructions import Instruction, Opcode, Operand, Role, Slot
from ...isa.sequential.meaning import LEGAL, RECEIVED, SENT, TAKEN, Control
from ...isa.sequential.samples import edge_values

_TRIES = 400
"""To find operands that an instruction's `requires` allows, or that make it jump."""
_FARTHEST = 300
"""Words that a jump is made to cross."""
_ROOMS_FILLED = (1, 1, 1, 0.7, 0.6, 0.4, 0.3, 0.15)
"""The first programs begin with idle words, so that their jumps have high addresses."""

Case = tuple[Opcode, dict[str, int]]
"""An instruction, and the values that some of its operands must have."""


def programs_for(target: SequentialTarget, field: Field, count: int, seed: int) -> Iterator[str]:
    """As assembly. Each operand gets each edge value, and each instruction `count` more cases."""
    random = Random(seed)
    operands = _Operands(target, field, random)
    opcodes = list(target.instruction_set.values())
    stops = [o for o in opcodes if o.control is Control.STOP and not o.meaning.is_conditional]
    if not stops and not target.host_gives_length:
        hint = 'add an instruction that does "stop()", or set `program.host_gives_length`'
        raise UserError(f"no run on {target.name} can end", hint=hint)
    cases: list[Case] = []
    for opcode in (each for each in opcodes if each not in stops):
        for operand in (each for each in opcode.operands if each.name in opcode.meaning.reads):
            cases += [(opcode, {operand.name: value}) for value in operands.edges(opcode, operand)]
        cases += [(opcode, {})] * count
    random.shuffle(cases)
    endings = cycle(stops or [None])
    rooms = chain(_ROOMS_FILLED, repeat(0))
    while cases:
        program, share = _Program(target, operands, random), next(rooms)
        if share:
            cases += [(opcode, {}) for opcode in opcodes if opcode.target]
        while cases and program.add(cases[-1]):
            cases.pop()
        if program.is_empty:
            name = cases[-1][0].name
            raise UserError(f"{target.name} has too few slots or words for a test of {name}")
        yield program.assembly(field, next(endings), share)


class _Operands:
    """Chooses the values that an instruction reads."""

    def __init__(self, target: SequentialTarget, field: Field, random: Random) -> None:
        self._target = target
        self._size = field.size
        self._random = random
        self.second_modulus = 3  # which counts only if data memory holds one
        if target.stores_second_modulus:  # one that fills its slot, so that sums overflow
            top = 1 << target.slot_bits
            self.second_modulus = random.randrange(top // 2 + 1, top, 2)
        self._unit = Alu.for_field(field, target, second_modulus=self.second_modulus).unit()

    def edges(self, opcode: Opcode, operand: Operand) -> list[int]:
        high = self._highest(opcode, operand)
        positions = [1 << n for n in (7, 8, 15, 16, 31, 32, 63, 64) if 1 << n <= high]
        size = min(map(self._size_of, opcode.meaning.moduli), default=self._size)
        return list(dict.fromkeys([*edge_values(high, size), *positions]))

    def draw(self, opcode: Opcode, operand: Operand, others: list[int]) -> int:
        random, high = self._random, self._highest(opcode, operand)
        kind, others = random.randrange(5), [value for value in others if value <= high]
        if kind == 0 and others:
            return random.choice(others)
        if kind == 1:
            return random.choice(self.edges(opcode, operand))
        return random.randint(0, high) >> (random.randrange(high.bit_length()) if kind == 2 else 0)

    def gives(self, opcode: Opcode, values: dict[str, int], name: str) -> bool:
        """One of its bits, such as `LEGAL`. It counts as set if the instruction has none."""
        meaning = opcode.meaning
        if name not in meaning.results:
            return True
        results = meaning.function(self._unit, *(values.get(each, 0) for each in meaning.reads))
        return bool(dict(zip(meaning.results, results, strict=True))[name])

    def _highest(self, opcode: Opcode, operand: Operand) -> int:
        """What the ALU makes of an operand beyond the modulus is mostly left open."""
        if operand.role is Role.IMMEDIATE:
            return operand.values[-1]
        for part in opcode.meaning.parts:
            is_strict = part.operator in IN_FIELD and part.detail.reduced_operands
            if is_strict and operand.name in (each.detail for each in variables_in([part])):
                return self._size_of(part.operands[-1]) - 1
        return (1 << self._target.slot_bits) - 1

    def _size_of(self, modulus: Expression) -> int:
        """How many values are reduced for a modulus; for a choice of two, for both."""
        if modulus.operator is WordOperator.SELECT:
            return min(map(self._size_of, modulus.operands[1:]))
        if modulus.detail == SECOND_MODULUS:
            return self.second_modulus
        return modulus.value or self._size


class _Full(Exception):
    pass


class _Program:
    def __init__(self, target: SequentialTarget, operands: _Operands, random: Random) -> None:
        self._target = target
        self._operands = operands
        self._random = random
        self._free = random.sample(target.general_slots, len(target.general_slots))
        self._data: dict[Slot, int] = {}
        self._lines: list[str] = []
        self._subroutines: list[str] = []
        self._ports: list[str] = []
        self._filler = self._idle_instruction()

    @property
    def is_empty(self) -> bool:
        return not self._lines

    def add(self, case: Case) -> bool:
        """Says whether there was room."""
        ports = len(self._ports)
        try:
            lines, subroutine = self._test(*case)
            # Labels count as words here, which leaves room for the end.
            if (
                len(self._lines + self._subroutines + lines + subroutine) + 2
                > self._target.program.depth
            ):
                raise _Full
        except _Full:
            del self._ports[ports:]
            return False
        self._lines += lines
        self._subroutines += subroutine
        return True

    def assembly(self, field: Field, stop: Opcode | None, share: float) -> str:
        """The program's text. Idle words come first, and fill that share of the spare room."""
        ending = [stop.name] if stop else []
        if self._target.host_gives_length:  # where no jump may lead to the last word
            ending = [self._filler or ending[0], *ending]
        data = [text.data_line(slot, value) for slot, value in sorted(self._data.items())]
        lines = [*self._lines, *ending, *self._subroutines]
        room = self._target.program.depth - sum(not line.endswith(":") for line in lines)
        lines[:0] = self._fillers(int(share * room))
        code = [line if line.endswith(":") else text.instruction_line(line) for line in lines]
        header = text.header_lines(self._target, field)
        if self._target.stores_second_modulus:
            header.append(f".second_modulus {self._operands.second_modulus:#x}")
        return "\n".join([*header, *data, ".entry test", *self._ports, *code, ""])

    def _test(self, opcode: Opcode, given: dict[str, int]) -> tuple[list[str], list[str]]:
        """The lines of one test, and those of the subroutine that it calls."""
        label, instruction_set = f"test_{len(self._lines)}", self._target.instruction_set.values()
        if opcode.control in (Control.CALL, Control.RETURN):
            call, back = (
                opcode
                if opcode.control is control
                else next((o for o in instruction_set if o.control is control), None)
                for control in (Control.CALL, Control.RETURN)
            )
            if not (call and back and self._target.return_levels):
                return [], []
            levels = self._target.return_levels
            levels = min(self._random.choice([1, levels]), self._target.program.depth // 8 + 1)
            body: list[str] = []
            for level in range(levels):
                deeper = (
                    self._with_flags(call, {}, f"{label}_{level + 1}") if level + 1 < levels else []
                )
                body += [
                    f"{label}_{level}:",
                    *deeper,
                    *self._fillers(1),
                    *self._with_flags(back, {}),
                ]
            return self._with_flags(call, {}, f"{label}_0"), body
        if opcode.unit:
            return self._start_and_store(opcode, given), []
        if opcode.target is None:
            return self._with_flags(opcode, given), []
        *setting, jump = self._with_flags(opcode, given, "{}")
        reach = min(opcode.target.values.stop, self._target.program.depth // 4, _FARTHEST)
        farthest = max(1, reach - 5)
        gap = self._fillers(
            self._random.choice([1, 1, self._random.randint(1, farthest), farthest])
        )
        lines = [*self._fillers(1), *setting, jump.format(label)]
        if not opcode.meaning.writes and self._random.randrange(2):  # forwards, backwards, and out
            back = [f"{label}_back:", jump.format(f"{label}_out")]
            return [
                *lines,
                *back,
                *gap,
                f"{label}:",
                jump.format(f"{label}_back"),
                f"{label}_out:",
            ], []
        return [*lines, *gap, f"{label}:"], []

    def _start_and_store(self, opcode: Opcode, given: dict[str, int]) -> list[str]:
        """The store comes in the first cycle that the unit allows."""
        target, name = self._target, opcode.unit
        start, store = (
            opcode
            if getattr(opcode, role)
            else self._random.choice(
                [each for each in target.instruction_set.values() if getattr(each, role) == name]
            )
            for role in ("starts", "stores")
        )
        unit, started = (
            target.units[name],
            self._with_flags(start, given if start is opcode else {}),
        )
        stored = self._instruction(store, {}).text()
        if unit.interlocked:
            return [*started, stored]
        before = self._idle_for(unit.latency - target.cycles_of([start]), unit.result == "exact")
        after = self._idle_for(target.pipeline.intervals[name] - unit.latency, is_exact=False)
        return [*started, *before, stored, *after]

    def _idle_for(self, cycles: int, is_exact: bool) -> list[str]:
        if cycles <= 0:
            return []
        for opcode in self._target.instruction_set.values():
            if not opcode.meaning.results and isinstance(opcode.cycles, int):
                count, rest = divmod(-cycles, self._target.cycles_of([opcode]))
                if not (rest and is_exact):
                    return [opcode.name] * -count
        hint = 'add one that does nothing, with does = ""'
        raise UserError(
            f"{self._target.name} has no instruction to wait {cycles} cycles with", hint=hint
        )

    def _fillers(self, count: int) -> list[str]:
        return [self._filler] * count if self._filler else []

    def _idle_instruction(self) -> str | None:
        """One that may run any number of times, and changes no flag if that can be."""
        plain = [
            opcode
            for opcode in self._target.instruction_set.values()
            if not (opcode.control or opcode.uses_stream or opcode.registers_read)
            if not opcode.works_in_place and not opcode.unit
        ]
        simplest = min(plain, key=lambda opcode: len(opcode.registers_written), default=None)
        with suppress(_Full):
            return simplest and self._instruction(simplest, {}, may_alias=False).text()
        return None

    def _with_flags(
        self, opcode: Opcode, given: dict[str, int], label: str | None = None
    ) -> list[str]:
        """The instruction, after others that set the core's registers which it reads."""
        lines: list[str] = []
        for name in opcode.registers_read:
            setters = [
                each
                for each in self._target.instruction_set.values()
                if name in each.registers_written and not each.registers_read and not each.control
            ]
            if not setters:
                raise UserError(f"{opcode.name} reads `{name}`, and no instruction just sets that")
            lines.append(self._instruction(self._random.choice(setters), {}).text())
        return [*lines, self._instruction(opcode, given).text(label)]

    def _instruction(
        self, opcode: Opcode, given: dict[str, int], may_alias: bool = True
    ) -> Instruction:
        choices = self._target.bank_choices(opcode)
        in_memory = [
            c for c in choices if all(c.get(n, "") in self._target.data.banks for n in given)
        ]
        patience = 0 if given else self._random.choice([0, _TRIES // 2])
        for attempt in range(_TRIES):
            banks, values = self._random.choice(in_memory or choices), dict[str, int]()
            fixed: dict[str, Slot] = {}
            for operand in (each for each in opcode.operands if each.name in opcode.meaning.reads):
                name, bank = operand.name, banks.get(operand.name, "")
                table = [slot for slot in self._target.fixed_values if slot.bank == bank]
                is_free = name not in given and operand not in opcode.results
                by_chance = is_free and self._random.randrange(8) == 0
                if table and (by_chance or bank not in self._target.data.banks):
                    fixed[name] = self._random.choice(table)
                    values[name] = self._target.fixed_values[fixed[name]]
                elif name in given and attempt < _TRIES // 2:
                    values[name] = given[name]
                else:
                    values[name] = self._operands.draw(opcode, operand, list(values.values()))
            # Few random operands make a branch jump, so half the cases wait for some that do.
            is_dull = attempt < patience and not self._operands.gives(opcode, values, TAKEN)
            if self._operands.gives(opcode, values, LEGAL) and not is_dull:
                return self._placed(opcode, banks, values, fixed, may_alias)
        raise UserError(f"no random operands meet what {opcode.name} requires")

    def _placed(
        self,
        opcode: Opcode,
        banks: dict[str, str],
        values: dict[str, int],
        slots: dict[str, Slot],
        may_alias: bool,
    ) -> Instruction:
        for name in (each.name for each in opcode.sources if each.name not in slots):
            slots[name] = self._take(banks[name])
            self._data[slots[name]] = values[name]
        for name in (each.name for each in opcode.results if each.name not in slots):
            read = [
                slot for slot in slots.values() if slot.bank == banks[name] and slot in self._data
            ]
            overwrites = (
                may_alias and read and len(opcode.results) == 1 and not self._random.randrange(8)
            )
            slots[name] = read[0] if overwrites else self._take(banks[name])
        port, word = (
            f"stream, scalar[{self._target.slot_bits}]",
            self._random.getrandbits(self._target.slot_bits),
        )
        if RECEIVED in opcode.meaning.reads:
            self._ports.append(f".input in_{len(self._ports)}, {port}, default = {word:#x}")
        if SENT in opcode.meaning.results:
            self._ports.append(f".output out_{len(self._ports)}, {port}")
        placed = (slots.get(each.name) or values.get(each.name, 0) for each in opcode.operands)
        return Instruction(opcode, tuple(placed))

    def _take(self, bank: str) -> Slot:
        if (slot := next((each for each in self._free if each.bank == bank), None)) is None:
            raise _Full
        self._free.remove(slot)
        return slot

"""Writes test programs that take every instruction of a described core through its edge values.

Most results get a slot of their own, so a test bench that only dumps memory at the end still shows
which instruction went wrong.
"""

from collections.abc import Iterator
from itertools import chain, cycle, repeat
from random import Random

from ...diagnostics import UserError
from ...fields import Field
from ...isa import SequentialTarget, text
from ...isa.sequential.instructions import Instruction, Opcode, Operand, Slot
from ...isa.sequential.meaning import LEGAL, RECEIVED, SENT, TAKEN, Control
from .operands import OperandValues

_TRIES = 400
"""The most draws of operands in search of some that meet a `requires`, or make a branch jump."""
_FARTHEST = 300
"""The most words that a jump is made to cross."""
_PADDING_SHARES = (1, 1, 1, 0.7, 0.6, 0.4, 0.3, 0.15)
"""For each of the first programs, the fraction of its unused words that become padding.

The padding is idle instructions at the start of the program. It pushes the tests to high addresses,
so that the jumps among them exercise the upper address bits.
"""

Case = tuple[Opcode, dict[str, int]]
"""An instruction, and the values that some of its operands must have."""


def programs_for(target: SequentialTarget, field: Field, count: int, seed: int) -> Iterator[str]:
    """Yields the assembly text of as many programs as the tests need.

    Each operand gets each edge value, and each instruction gets `count` random cases besides.
    """
    random = Random(seed)
    operands = OperandValues(target, field, random)
    opcodes = list(target.instruction_set.values())
    stops = [o for o in opcodes if o.control is Control.STOP and not o.meaning.is_conditional]
    if not stops and not target.host_gives_length:
        hint = 'add an instruction that does "stop()", or set `program.host_gives_length`'
        raise UserError(f"no run on {target.name} can end", hint=hint)
    cases: list[Case] = []
    for opcode in opcodes:
        if opcode not in stops:
            cases += _cases_for(opcode, operands, count)
    random.shuffle(cases)
    endings = cycle(stops or [None])
    padding_shares = chain(_PADDING_SHARES, repeat(0))
    while cases:
        program = _TestProgram(target, operands, random)
        padding_share = next(padding_shares)
        # A padded program gets one more case for each jump instruction, to test it there.
        if padding_share:
            cases += [(opcode, {}) for opcode in opcodes if opcode.target]
        while cases and program.add(cases[-1]):
            cases.pop()
        if program.is_empty:
            opcode, _ = cases[-1]
            raise UserError(f"{target.name} has too few slots or words for a test of {opcode.name}")
        yield program.assembly(field, next(endings), padding_share)


def _cases_for(opcode: Opcode, operands: OperandValues, count: int) -> list[Case]:
    cases: list[Case] = []
    for operand in _read_operands(opcode):
        cases += [(opcode, {operand.name: value}) for value in operands.edges(opcode, operand)]
    return cases + [(opcode, {})] * count


def _read_operands(opcode: Opcode) -> list[Operand]:
    return [operand for operand in opcode.operands if operand.name in opcode.meaning.reads]


def _is_label(line: str) -> bool:
    return line.endswith(":")


class _Full(Exception):
    """The program has no slot left for a test."""


class _TestProgram:
    """One program, to which tests are added until its slots or its words run out."""

    def __init__(self, target: SequentialTarget, operands: OperandValues, random: Random) -> None:
        self._target = target
        self._operands = operands
        self._random = random
        self._free = random.sample(target.general_slots, len(target.general_slots))
        self._data: dict[Slot, int] = {}
        """The initial value of each slot that a test reads."""
        self._lines: list[str] = []
        self._subroutines: list[str] = []
        self._ports: list[str] = []
        self._filler = self._idle_instruction()
        """An instruction to use as an idle word, or None if none could be made."""

    @property
    def is_empty(self) -> bool:
        return not self._lines

    def add(self, case: Case) -> bool:
        """Adds the test of a case, and returns whether there was room for it."""
        port_count = len(self._ports)
        try:
            lines, subroutine = self._test(*case)
            # Labels are counted as words, which errs on the safe side. The 2 is for the ending.
            size = len(self._lines) + len(self._subroutines) + len(lines) + len(subroutine)
            fits = size + 2 <= self._target.program.depth
        except _Full:
            lines, subroutine, fits = [], [], False
        if fits:
            self._lines += lines
            self._subroutines += subroutine
        else:
            del self._ports[port_count:]
        return fits

    def assembly(self, field: Field, stop: Opcode | None, padding_share: float) -> str:
        """The program's text. It begins with idle words, `padding_share` of those left unused."""
        ending = [stop.name] if stop else []
        # Such a core may forbid jumps to the last word, and the last test may end with a label.
        if self._target.host_gives_length:
            spare_word = [self._filler] if self._filler else ending
            ending = [*spare_word, *ending]
        data = [text.data_line(slot, value) for slot, value in sorted(self._data.items())]
        lines = [*self._lines, *ending, *self._subroutines]
        words = [line for line in lines if not _is_label(line)]
        spare = self._target.program.depth - len(words)
        lines = self._fillers(int(padding_share * spare)) + lines
        code = [line if _is_label(line) else text.instruction_line(line) for line in lines]
        header = text.header_lines(self._target, field)
        if self._target.stores_second_modulus:
            header.append(f".second_modulus {self._operands.second_modulus:#x}")
        return "\n".join([*header, *data, ".entry test", *self._ports, *code, ""])

    def _test(self, opcode: Opcode, given: dict[str, int]) -> tuple[list[str], list[str]]:
        """The lines of one test, and those of the subroutines that it calls."""
        label = f"test_{len(self._lines)}"
        if opcode.control in (Control.CALL, Control.RETURN):
            return self._call_test(opcode, label)
        if opcode.unit:
            return self._unit_test(opcode, given), []
        if opcode.target is not None:
            return self._jump_test(opcode, given, label), []
        return self._with_flags(opcode, given), []

    def _call_test(self, opcode: Opcode, label: str) -> tuple[list[str], list[str]]:
        """A call, and the subroutines that it nests: one, or as many as the return stack holds."""

        def opcode_for(control: Control) -> Opcode | None:
            candidates = (opcode, *self._target.instruction_set.values())
            return next((each for each in candidates if each.control is control), None)

        call, return_ = opcode_for(Control.CALL), opcode_for(Control.RETURN)
        if not (call and return_ and self._target.return_levels):
            return [], []
        levels = self._random.choice([1, self._target.return_levels])
        levels = min(levels, self._target.program.depth // 8 + 1)
        subroutines: list[str] = []
        for level in range(levels):
            subroutines.append(f"{label}_{level}:")
            if level + 1 < levels:
                subroutines += self._with_flags(call, {}, f"{label}_{level + 1}")
            subroutines += self._fillers(1)
            subroutines += self._with_flags(return_, {})
        return self._with_flags(call, {}, f"{label}_0"), subroutines

    def _jump_test(self, opcode: Opcode, given: dict[str, int], label: str) -> list[str]:
        """A jump over idle words. Half the jumps that write nothing are also tested backwards."""
        assert opcode.target is not None
        # The jump is written with "{}" as its label, so that it can be aimed at several.
        *flag_setting, jump_template = self._with_flags(opcode, given, "{}")
        jump_to = jump_template.format
        reach = min(opcode.target.values.stop, self._target.program.depth // 4, _FARTHEST)
        farthest = max(1, reach - 5)
        distance = self._random.choice([1, 1, self._random.randint(1, farthest), farthest])
        gap = self._fillers(distance)
        start = [*self._fillers(1), *flag_setting, jump_to(label)]
        if opcode.meaning.writes or self._random.randrange(2) == 0:
            return [*start, *gap, f"{label}:"]
        return [
            *start,
            f"{label}_back:",
            jump_to(f"{label}_out"),
            *gap,
            f"{label}:",
            jump_to(f"{label}_back"),
            f"{label}_out:",
        ]

    def _unit_test(self, opcode: Opcode, given: dict[str, int]) -> list[str]:
        """An instruction that starts a functional unit, and one that stores the unit's result.

        `opcode` is one or both of the two. The store comes as early as the unit allows.
        """
        target, name = self._target, opcode.unit
        opcodes = target.instruction_set.values()
        start = store = opcode
        if not opcode.starts:
            start = self._random.choice([each for each in opcodes if each.starts == name])
        if not opcode.stores:
            store = self._random.choice([each for each in opcodes if each.stores == name])
        unit = target.units[name]
        started = self._with_flags(start, given if start is opcode else {})
        stored = self._instruction(store, {}).text()
        if unit.interlocked:
            return [*started, stored]
        before = self._wait(
            unit.latency - target.cycles_of([start]), is_exact=unit.result == "exact"
        )
        after = self._wait(target.pipeline.intervals[name] - unit.latency, is_exact=False)
        return [*started, *before, stored, *after]

    def _wait(self, cycles: int, is_exact: bool) -> list[str]:
        """Instructions that do nothing for at least so many cycles, or for exactly so many."""
        if cycles <= 0:
            return []
        for opcode in self._target.instruction_set.values():
            if not opcode.meaning.results and isinstance(opcode.cycles, int):
                count, rest = divmod(cycles, self._target.cycles_of([opcode]))
                if rest == 0:
                    return [opcode.name] * count
                if not is_exact:
                    return [opcode.name] * (count + 1)
        hint = 'add one that does nothing, with does = ""'
        raise UserError(
            f"{self._target.name} has no instruction to wait {cycles} cycles with", hint=hint
        )

    def _fillers(self, count: int) -> list[str]:
        return [self._filler] * count if self._filler else []

    def _idle_instruction(self) -> str | None:
        """An instruction that may run any number of times, and writes as few flags as possible."""
        plain = [
            opcode
            for opcode in self._target.instruction_set.values()
            if not (opcode.control or opcode.uses_stream or opcode.registers_read)
            if not opcode.works_in_place and not opcode.unit
        ]
        simplest = min(plain, key=lambda opcode: len(opcode.registers_written), default=None)
        if simplest is None:
            return None
        try:
            return self._instruction(simplest, {}, may_alias=False).text()
        except _Full:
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
        """An instruction whose operands meet its `requires`, with the `given` values if they do.

        With `may_alias`, the result sometimes goes to the slot of a source.
        """
        choices = self._target.bank_choices(opcode)
        in_memory = [
            banks
            for banks in choices
            if all(banks.get(name, "") in self._target.data.banks for name in given)
        ]
        # Random operands seldom make a branch jump. So half of the random cases spend their first
        # draws looking for operands that do.
        tries_for_jump = 0 if given else self._random.choice([0, _TRIES // 2])
        for attempt in range(_TRIES):
            banks = self._random.choice(in_memory or choices)
            uses_given = attempt < _TRIES // 2  # the given values may break the `requires`
            values, fixed = self._draw_operands(opcode, banks, given, uses_given)
            if attempt < tries_for_jump and not self._operands.sets_bit(opcode, values, TAKEN):
                continue
            if self._operands.sets_bit(opcode, values, LEGAL):
                slots = self._assign_slots(opcode, banks, values, fixed, may_alias)
                self._declare_stream_ports(opcode)
                operands = (slots.get(o.name) or values.get(o.name, 0) for o in opcode.operands)
                return Instruction(opcode, tuple(operands))
        raise UserError(f"no random operands meet what {opcode.name} requires")

    def _draw_operands(
        self, opcode: Opcode, banks: dict[str, str], given: dict[str, int], uses_given: bool
    ) -> tuple[dict[str, int], dict[str, Slot]]:
        """A value for each operand that is read, and the slots of those that are constants.

        An operand reads a constant of the hardware if its bank is a table of constants, and
        otherwise now and then.
        """
        values: dict[str, int] = {}
        fixed: dict[str, Slot] = {}
        for operand in _read_operands(opcode):
            name, bank = operand.name, banks.get(operand.name, "")
            constants = [slot for slot in self._target.fixed_values if slot.bank == bank]
            is_free = name not in given and operand not in opcode.results
            by_chance = is_free and self._random.randrange(8) == 0
            if constants and (by_chance or bank not in self._target.data.banks):
                fixed[name] = self._random.choice(constants)
                values[name] = self._target.fixed_values[fixed[name]]
            elif name in given and uses_given:
                values[name] = given[name]
            else:
                values[name] = self._operands.draw(opcode, operand, list(values.values()))
        return values, fixed

    def _assign_slots(
        self,
        opcode: Opcode,
        banks: dict[str, str],
        values: dict[str, int],
        fixed: dict[str, Slot],
        may_alias: bool,
    ) -> dict[str, Slot]:
        """Gives each operand a slot, and loads the sources. Some results overwrite a source."""
        slots = dict(fixed)
        for name in (source.name for source in opcode.sources):
            if name not in slots:
                slots[name] = self._take_slot(banks[name])
                self._data[slots[name]] = values[name]
        may_alias = may_alias and len(opcode.results) == 1
        for name in (result.name for result in opcode.results):
            if name in slots:
                continue
            loaded = [s for s in slots.values() if s.bank == banks[name] and s in self._data]
            if may_alias and loaded and self._random.randrange(8) == 0:
                slots[name] = loaded[0]
            else:
                slots[name] = self._take_slot(banks[name])
        return slots

    def _declare_stream_ports(self, opcode: Opcode) -> None:
        """Declares a port for the word that the instruction receives or sends, if it does."""
        port = f"stream, scalar[{self._target.slot_bits}]"
        word = self._random.getrandbits(self._target.slot_bits)
        if RECEIVED in opcode.meaning.reads:
            self._ports.append(f".input in_{len(self._ports)}, {port}, default = {word:#x}")
        if SENT in opcode.meaning.results:
            self._ports.append(f".output out_{len(self._ports)}, {port}")

    def _take_slot(self, bank: str) -> Slot:
        for slot in self._free:
            if slot.bank == bank:
                self._free.remove(slot)
                return slot
        raise _Full

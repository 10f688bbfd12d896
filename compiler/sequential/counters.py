"""Finds a hardware loop counter, such as a decrement-and-branch instruction.

A counter is a conditional branch that changes the register or slot which it tests, together with a
way to load the first value.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ...isa.sequential.instructions import Opcode, Role
from ...isa.sequential.meaning import TAKEN, Control
from .machine import InstructionSet

_MOST_ROUNDS = 1 << 16


class LoopCounter(NamedTuple):
    """How a hardware counter runs a loop for a given number of rounds."""

    branch: Opcode
    setter: Opcode | None
    """The instruction that loads the counter, or None if the branch counts in a slot."""
    start: int
    """What to give the setter, or to put into the slot."""


class Counters:
    """Finds and caches the hardware counters of one machine."""

    def __init__(self, machine: InstructionSet) -> None:
        self._machine = machine
        jumps = (opcode for opcode in machine.cycles if opcode.control is Control.JUMP)
        self._branches = sorted(filter(_counts, jumps), key=machine.cycles.__getitem__)
        self.for_rounds = cache(self.for_rounds)

    def for_rounds(self, rounds: int) -> LoopCounter | None:
        """The cheapest counter that gives so many rounds, if there is one.

        Each likely start is tried by running the instructions, so nothing needs a proof.
        """
        if rounds > _MOST_ROUNDS:
            return None
        for branch in self._branches:
            for counter in self._candidates(branch, rounds):
                if self._gives_rounds(counter, rounds):
                    return counter
        return None

    def _candidates(self, branch: Opcode, rounds: int) -> Iterator[LoopCounter]:
        """The likely starts: the counter may count down or up, and may be off by one."""
        machine = self._machine
        (cell,) = branch.meaning.writes
        size = 1 << machine.target.registers.get(cell, machine.target.slot_bits)
        setters = [None] if branch.results else [o for o in machine.cycles if _sets(o, cell)]
        for setter in setters:
            limit = machine.traits.integer_modulus
            if setter and setter.operands[0].role is Role.IMMEDIATE:
                limit = setter.operands[0].values.stop
            for count in (rounds, rounds - 1, rounds + 1):
                for start in (count % size, -count % size):
                    if start < limit:
                        yield LoopCounter(branch, setter, start)

    def _gives_rounds(self, counter: LoopCounter, rounds: int) -> bool:
        """Whether the counter's branch is taken after every round but the last."""
        unit, meaning = self._machine.unit, counter.branch.exact
        (cell,) = counter.branch.meaning.writes
        count = counter.start
        if counter.setter:
            count = counter.setter.exact.function(unit, count)[0]
        for left in reversed(range(rounds)):
            results = dict(zip(meaning.results, meaning.function(unit, count), strict=True))
            if bool(results[TAKEN]) != (left > 0):
                return False
            count = results[cell]
        return True


def _counts(branch: Opcode) -> bool:
    """Whether a branch can count: it is conditional, and reads and writes just one place."""
    meaning = branch.meaning
    return meaning.is_conditional and len(meaning.results) == 2 and meaning.reads == meaning.writes


def _sets(opcode: Opcode, register: str) -> bool:
    """Whether an instruction does nothing but set the register from its one operand."""
    names = [operand.name for operand in opcode.operands]
    meaning = opcode.meaning
    return len(names) == 1 and list(meaning.results) == [register] and meaning.reads == names

"""Translation validation of a scheduled block: its words must do what its operations do in turn.

The check shares nothing with the search. It issues the words by the machine's own rules, with value
numbers in place of data, and compares what every place holds at the end.
"""

from collections.abc import Hashable, Iterator, Sequence

from ....diagnostics import InternalError
from ....isa import FixedControlTarget
from ....isa.fixed_control.bundles import Stall
from ....isa.refusals import Fault
from ....isa.sequential.instructions import Instruction, Opcode
from ....isa.sequential.meaning import RECEIVED, SENT
from ....isa.sequential.pipeline import Action, actions_of
from ..code import Step
from ..lines import WordLine
from ..machine import InstructionSet
from ..slots import Allocation

_STREAM = "(stream)"
"""A pseudo-place for the stream to and from the host. Every transfer reads and writes it, so
transfers in another order get other value numbers."""


def audit_words(
    operations: Sequence[WordLine],
    words: Sequence[WordLine],
    allocation: Allocation,
    machine: InstructionSet,
) -> None:
    """Raises `InternalError` if the words differ from the operations, or break a timing rule."""
    value_numbers: dict[Hashable, int] = {}
    expected, found = _Places(value_numbers, machine), _Places(value_numbers, machine)
    for line in operations:
        expected.carry_out(_instruction(line.step, allocation))
    try:
        for action in _actions(words, allocation, machine):
            found.carry_out(action)
    except Fault as fault:
        raise InternalError(f"the scheduler's words break a rule: {fault}") from None
    for place in (expected.held.keys() | found.held.keys()) - set(machine.target.pipeline.cells):
        if expected.value_in(place) != found.value_in(place):
            line = operations[0].step.span.line
            raise InternalError(
                f"the scheduled block at line {line} leaves another value in {place}"
            )


def _instruction(step: Step, allocation: Allocation) -> Instruction:
    operands = (
        each if isinstance(each, int) else allocation.possible_slots(each)[0]
        for each in step.operands
    )
    return Instruction(step.opcode, tuple(operands))


def _actions(
    words: Sequence[WordLine], allocation: Allocation, machine: InstructionSet
) -> Iterator[Action]:
    """What the words do, in the order in which it takes effect. Raises `Fault` at a broken rule."""
    target = machine.target
    pipeline, timing = target.pipeline, target.pipeline.settled
    bundles = [[_instruction(s, allocation) for s in (w.step, *w.parallel)] for w in words]
    if isinstance(target, FixedControlTarget) and target.has_bundles:
        issues = _bundle_issues(bundles, [word.other_bits for word in words], target)
    else:
        issues = [(bundle, machine.unit.cycles(bundle[0].opcode)) for bundle in bundles]
    cycles = 0
    for instructions, stay in issues:
        issue = pipeline.issue(timing, [each.opcode for each in instructions], stay)
        timing, cycles = issue.timing, cycles + issue.wait + stay
        yield from actions_of(instructions, issue)
    if cycles != sum(word.duration or 0 for word in words):
        raise Fault(f"they take {cycles} cycles, which is not what the scheduler has counted")
    for (name, unit), ages in zip(pipeline.units.items(), timing.ages, strict=True):
        if ages and not unit.interlocked:
            raise Fault(f"`{name}` is still busy at the end of the block")


def _bundle_issues(
    bundles: Sequence[Sequence[Instruction]], other_bits: Sequence[int], target: FixedControlTarget
) -> list[tuple[list[Instruction], int]]:
    """The instructions and the cycles of each issue of a word. A word may be issued twice.

    The bundles are encoded and decoded again, so that instructions which cannot share a word are
    noticed.
    """
    issuing, stall = target.issuing, Stall.NONE
    issued: list[tuple[int, int]] = []  # each word, with its cycles
    for bundle, word in zip(bundles, other_bits, strict=True):
        for instruction in bundle:
            if instruction.opcode.unit:
                word |= target.encode(instruction)
        opcodes = [each.opcode for each in issuing.instructions_in(word)]
        cycles, stall = issuing.stay(word, opcodes, stall, target.dispatch_cycles)
        issued += [(word, each) for each in cycles]
    if stall is not Stall.NONE:
        raise Fault("the last word stalls")
    following = [*(word for word, _ in issued[1:]), 0]
    return [
        (issuing.instructions_in(issuing.as_taken(word, cycles, next_word)), cycles)
        for (word, cycles), next_word in zip(issued, following, strict=False)
    ]


class _Places:
    """The value number that each slot, register and cell of a unit holds.

    Two instances that share `value_numbers` give equal computations equal numbers.
    """

    def __init__(self, value_numbers: dict[Hashable, int], machine: InstructionSet) -> None:
        self.held: dict[Hashable, int] = {}
        self._value_numbers = value_numbers
        self._wholes: dict[Opcode, Opcode] = {
            start: whole for whole in machine.target.operations.values() for start, _ in whole.pairs
        }
        """The whole operation that each start begins, whichever unit it uses."""

    def value_in(self, place: Hashable) -> int:
        return self.held[place] if place in self.held else self._number_of(("at first", place))

    def carry_out(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        values = [self.value_in(cell) for cell in instruction.read]
        if opcode.stores:
            self.held[instruction.written[0]] = values[0]
            return
        if isinstance(instruction, Action):
            for older, newer in instruction.shifts:
                self.held[older] = self.value_in(newer)
        written: list[Hashable] = list(instruction.written)
        if RECEIVED in opcode.meaning.reads or SENT in opcode.meaning.results:
            values.append(self.value_in(_STREAM))
            written.append(_STREAM)
        immediates = [each for each in instruction.operands if isinstance(each, int)]
        operation = self._wholes.get(opcode, opcode), tuple(values), tuple(immediates)
        for number, place in enumerate(written):
            self.held[place] = self._number_of((operation, number))

    def _number_of(self, description: Hashable) -> int:
        return self._value_numbers.setdefault(description, len(self._value_numbers))

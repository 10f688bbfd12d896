"""Register allocation for the datapath: numbers its registers, and expands the copies that remain.

Residents, which hold constants, default inputs and the status, get numbers that nothing else uses.
The other registers are coalesced and coloured.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import count

from ...isa.picoblaze.commands import CommandOpcode
from ..machine.coalescing import Groups
from ..machine.code import Mark, Node, Register, inner_blocks, registers_in
from ..machine.colouring import colour
from ..machine.liveness import Liveness
from .code import Cell, CommandStep, ControllerCode, Copies, Resident, Source, loading, nodes_in

Numbers = Mapping[Cell, int]
"""The number that each cell has among the datapath's registers."""


def allocate(code: ControllerCode, liveness: Liveness, highest: int, reserved: Set[int]) -> Numbers:
    """Numbers the cells, and drops from the code the stores that nothing reads.

    If the code does not fit, the numbers go beyond `highest`, and the caller sees by how much.
    Coalescing can need more registers, so code that does not fit is tried again without it.
    """
    _drop_dead_stores(code, liveness)
    cells = list(dict.fromkeys(_mentioned(code)))
    variables = registers_in(cells)
    residents = _resident_numbers(cells, highest, {*reserved, *(each.pin for each in variables)})
    barred = {*reserved, *residents.values()}

    conflicts = {
        each: liveness.conflicts.get(each, set()).intersection(variables) for each in variables
    }
    attempts: list[Numbers] = []
    for merged in (_copies_by_frequency(code), []):
        groups = Groups(conflicts)
        groups.merge_along(merged)
        numbers = colour(groups, lambda _: (n for n in count(1) if n not in barred))
        assert numbers is not None
        attempts.append({**residents, **numbers})
        if max(attempts[-1].values(), default=0) <= highest:
            break
    return min(attempts, key=lambda numbers: max(numbers.values(), default=0))


def _copies_by_frequency(code: ControllerCode) -> list[tuple[Register, Register]]:
    """The source and the result of each copy between registers, the most frequent first."""
    copies = [(node, frequency) for node, frequency in code.weighted() if isinstance(node, Copies)]
    copies.sort(key=lambda pair: -pair[1])
    pairs: list[tuple[Register, Register]] = []
    for node, _ in copies:
        for result, source in node.pairs():
            if isinstance(result, Register) and isinstance(source, Register):
                pairs.append((source, result))
    return pairs


def _resident_numbers(cells: Sequence[Cell], highest: int, barred: Set[int]) -> dict[Cell, int]:
    """Numbers the residents, upwards from 1.

    Inputs that have a default count down from `highest` instead, so that their places do not depend
    on the constants.
    """
    residents = [cell for cell in cells if isinstance(cell, Resident)]
    inputs = [cell for cell in residents if cell.name and cell.value is not None]
    downwards = (number for number in range(highest, 1, -1) if number not in barred)
    numbers: dict[Cell, int] = dict(zip(inputs, downwards, strict=False))
    upwards = (n for n in count(1) if n not in barred and n not in numbers.values())
    return numbers | {cell: next(upwards) for cell in residents if cell not in numbers}


def _drop_dead_stores(code: ControllerCode, liveness: Liveness) -> None:
    for node, register in liveness.dead:
        if isinstance(node, CommandStep):
            node.destination = None
        elif isinstance(node, Copies):
            del node.sources[register]


def _mentioned(code: ControllerCode) -> Iterator[Cell]:
    """Every cell of the code, in the code's order so that a build always gives the same numbers."""
    yield from (entry.status for entry in code.entries if entry.status)
    yield from (param for routine in code.routines for param in routine.params)
    for node in (node for body in code.bodies for node in nodes_in(body)):
        named: Sequence[Source | None] = ()
        if isinstance(node, CommandStep):
            named = node.source, node.destination
        elif isinstance(node, Copies):
            named = *node.sources.values(), *node.sources
        yield from (source for source in named if isinstance(source, Cell))


def expand_copies(nodes: list[Node], numbers: Numbers) -> None:
    """Replaces each parallel copy by commands, in place and at any depth.

    On the way, a command that only stores or tests the accumulator joins the one before it.
    """
    expanded: list[Node] = []
    for node in nodes:
        for region in inner_blocks(node):
            expand_copies(region, numbers)
        replacements = _one_by_one(node, numbers) if isinstance(node, Copies) else [node]
        for new in replacements:
            last = next((each for each in reversed(expanded) if not isinstance(each, Mark)), None)
            if not (last and _absorb(last, new, numbers)):
                expanded.append(new)
    has_code = not all(isinstance(node, Mark) for node in expanded)
    nodes[:] = expanded if has_code else []


def _absorb(last: Node, step: Node, numbers: Numbers) -> bool:
    """Merges `step` into the command `last` before it, if it can, and gives whether it did.

    A LOAD from the accumulator only stores, tests or stops, and most commands can do that
    themselves. A LOAD of what `last` has just stored is first changed to read the accumulator, and
    stays so even if it cannot be merged.
    """
    if not isinstance(last, CommandStep) or not isinstance(step, CommandStep):
        return False
    if step.opcode is not CommandOpcode.LOAD:
        return False
    stored = numbers[last.destination] if last.destination else None
    if isinstance(step.source, Cell) and numbers[step.source] == stored:
        step.source = None
    if step.source or last.opcode is CommandOpcode.BYTE or (step.destination and stored):
        return False
    # The flag of a SUB is its borrow, and not whether the result is zero.
    if step.tests and (last.tests or last.opcode is CommandOpcode.SUB):
        return False
    last.destination = last.destination or step.destination
    last.tests = last.tests or step.tests
    last.stops = step.stops
    last.flag_names += step.flag_names
    return True


def _one_by_one(copies: Copies, numbers: Numbers) -> Iterator[CommandStep]:
    """Sequentialises a parallel copy: no register is overwritten before it has been read.

    A cycle needs no spare register, since in GF(2^m) three sums exchange two values.
    """
    span = copies.span

    def number(source: Source) -> int | None:
        return numbers[source] if isinstance(source, Cell) else None

    def without_trivial(sources: Mapping[Cell, Source]) -> dict[Cell, Source]:
        return {cell: source for cell, source in sources.items() if numbers[cell] != number(source)}

    waiting = without_trivial(copies.sources)
    while waiting:
        needed = set(map(number, waiting.values()))
        register = next((r for r in waiting if numbers[r] not in needed), next(iter(waiting)))
        source = waiting.pop(register)
        yield loading(source, span)
        if numbers[register] not in needed:
            yield CommandStep(CommandOpcode.LOAD, None, span, register)
            continue
        assert isinstance(source, Cell)
        # The accumulator holds s, and the register r. The sums give s + r, then s, then r.
        for read, written in ((register, source), (register, register), (source, source)):
            yield CommandStep(CommandOpcode.ADD, read, span, written)
        # What the register held now lies in the source.
        waiting = without_trivial(
            {r: source if number(s) == numbers[register] else s for r, s in waiting.items()}
        )

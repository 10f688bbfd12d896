"""Numbers the datapath's registers, and spells out the copies that remain."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import count

from ...isa.picoblaze.commands import CommandOpcode
from ..machine.coalescing import Groups
from ..machine.code import Mark, Node, Register, inner_blocks, registers_in
from ..machine.colouring import colour
from ..machine.liveness import Liveness
from .code import Cell, CommandStep, ControllerCode, Copies, Resident, Source, loading, nodes_in

Numbers = Mapping[Cell, int]


def allocate(code: ControllerCode, liveness: Liveness, highest: int, reserved: Set[int]) -> Numbers:
    """Drops the stores that nothing reads. The numbers go beyond `highest` if they must."""
    _drop_dead_stores(code, liveness)
    cells = list(dict.fromkeys(_mentioned(code)))
    variables = registers_in(cells)
    residents = _resident_numbers(cells, highest, {*reserved, *(each.pin for each in variables)})
    barred = {*reserved, *residents.values()}

    moves = [(node, frequency) for node, frequency in code.weighted() if isinstance(node, Copies)]
    copies = [pair for node, _ in sorted(moves, key=lambda move: -move[1]) for pair in node.pairs()]
    pairs = [(b, a) for a, b in copies if isinstance(a, Register) and isinstance(b, Register)]
    conflicts = {
        each: liveness.conflicts.get(each, set()).intersection(variables) for each in variables
    }
    attempts: list[Numbers] = []
    for merged in (pairs, []):
        groups = Groups(conflicts)
        groups.merge_along(merged)
        numbers = colour(groups, lambda _: (n for n in count(1) if n not in barred))
        assert numbers is not None
        attempts.append({**residents, **numbers})
        if max(attempts[-1].values(), default=0) <= highest:
            break
    return min(attempts, key=lambda numbers: max(numbers.values(), default=0))


def _resident_numbers(cells: Sequence[Cell], highest: int, barred: Set[int]) -> dict[Cell, int]:
    """The inputs that have a default count down from `highest`, so that no constant moves them."""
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
    """In the order of the code, so that a build always gives the same numbers."""
    yield from (entry.status for entry in code.entries if entry.status)
    yield from (param for routine in code.routines for param in routine.params)
    for node in (node for body in code.bodies for node in nodes_in(body)):
        named: Sequence[Source | None] = ()
        if isinstance(node, CommandStep):
            named = node.source, node.destination
        elif isinstance(node, Copies):
            named = *node.sources.values(), *node.sources
        yield from (source for source in named if isinstance(source, Cell))


def spell_out_copies(nodes: list[Node], numbers: Numbers) -> None:
    """In place. A command that only stores or tests the accumulator joins the one before it."""
    old, nodes[:] = list(nodes), []
    for node in old:
        for region in inner_blocks(node):
            spell_out_copies(region, numbers)
        for new in _one_by_one(node, numbers) if isinstance(node, Copies) else [node]:
            last = next((each for each in reversed(nodes) if not isinstance(each, Mark)), None)
            if not (last and _absorbs(last, new, numbers)):
                nodes.append(new)
    if all(isinstance(node, Mark) for node in nodes):
        nodes.clear()


def _absorbs(last: Node, step: Node, numbers: Numbers) -> bool:
    if not (
        isinstance(last, CommandStep)
        and isinstance(step, CommandStep)
        and step.opcode is CommandOpcode.LOAD
    ):
        return False
    stored = last.destination and numbers[last.destination]
    if isinstance(step.source, Cell) and numbers[step.source] == stored:
        step.source = None
    if step.source or last.opcode is CommandOpcode.BYTE or (step.destination and stored):
        return False
    if step.tests and (last.tests or last.opcode is CommandOpcode.SUB):
        return False
    last.destination = last.destination or step.destination
    last.tests, last.stops = last.tests or step.tests, step.stops
    last.flag_names += step.flag_names
    return True


def _one_by_one(copies: Copies, numbers: Numbers) -> Iterator[CommandStep]:
    """No register is overwritten before it is read. Three sums exchange two registers."""
    span = copies.span

    def number(source: Source) -> int | None:
        return numbers[source] if isinstance(source, Cell) else None

    waiting = dict(copies.sources)
    while waiting := {r: source for r, source in waiting.items() if numbers[r] != number(source)}:
        needed = set(map(number, waiting.values()))
        register = next((r for r in waiting if numbers[r] not in needed), next(iter(waiting)))
        source = waiting.pop(register)
        yield loading(source, span)
        if numbers[register] not in needed:
            yield CommandStep(CommandOpcode.LOAD, None, span, register)
            continue
        assert isinstance(source, Cell)
        for read, written in ((register, source), (register, register), (source, source)):
            yield CommandStep(CommandOpcode.ADD, read, span, written)
        waiting = {r: source if number(s) == numbers[register] else s for r, s in waiting.items()}

"""Numbers the datapath's registers, and spells out the copies that remain."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import count

from ...isa.picoblaze.commands import Opcode
from ..coalescing import Groups
from .code import Code, Copies, Loop, Mark, Node, Register, Source, Step, loading, regions, walk
from .liveness import Liveness

Numbers = Mapping[Register, int]


def allocate(code: Code, liveness: Liveness, highest: int, reserved: Set[int]) -> Numbers:
    """The numbers go beyond `highest` if no way was found to stay within it."""
    registers = list(dict.fromkeys(_mentioned(code)))
    variables = [register for register in registers if not register.is_resident]
    barred = {*reserved, *(register.pin for register in variables)}
    free = (number for number in count(1) if number not in barred)
    residents = {register: next(free) for register in registers if register.is_resident}
    barred.update(residents.values())
    copies = [copy for body in code.bodies for copy in _copies(body, 0)]
    pairs = [(a, b) for _, a, b in sorted(copies, key=lambda copy: -copy[0])]
    attempts: list[Numbers] = []
    for merged in (pairs, []):
        groups = Groups({r: liveness.conflicts.get(r, set()) for r in variables})
        groups.merge_along(merged)
        numbers = {groups.leader[register]: register.pin for register in variables if register.pin}
        for leader in (groups.leader[register] for register in variables):
            if leader not in numbers:
                taken = barred.union(numbers.get(other) for other in groups.conflicts[leader])
                numbers[leader] = next(number for number in count(1) if number not in taken)
        attempts.append(residents | {r: numbers[groups.leader[r]] for r in variables})
        if max(attempts[-1].values(), default=0) <= highest:
            break
    return min(attempts, key=lambda numbers: max(numbers.values(), default=0))


def _mentioned(code: Code) -> Iterator[Register]:
    """In the order of the code, so that a build always gives the same numbers."""
    yield from (code.status for entry in code.entries if entry.has_status)
    yield from (param for routine in (*code.entries, *code.subroutines) for param in routine.params)
    for node in (node for body in code.bodies for node in walk(body)):
        named: Sequence[Source | None] = ()
        if isinstance(node, Step):
            named = node.source, node.destination
        elif isinstance(node, Copies):
            named = *node.sources.values(), *node.sources
        yield from (source for source in named if isinstance(source, Register))


def _copies(nodes: Sequence[Node], depth: int) -> Iterator[tuple[int, Register, Register]]:
    for node in nodes:
        for register, source in node.sources.items() if isinstance(node, Copies) else ():
            if isinstance(source, Register) and not (source.is_resident or register.is_resident):
                yield depth, source, register
        for region in regions(node):
            yield from _copies(region, depth + isinstance(node, Loop))


def spell_out_copies(nodes: list[Node], numbers: Numbers) -> None:
    """In place. A command that only stores or tests the accumulator joins the one before it."""
    old, nodes[:] = list(nodes), []
    for node in old:
        for region in regions(node):
            spell_out_copies(region, numbers)
        for new in _one_by_one(node, numbers) if isinstance(node, Copies) else [node]:
            last = next((each for each in reversed(nodes) if not isinstance(each, Mark)), None)
            if not (last and _absorbs(last, new, numbers)):
                nodes.append(new)
    if all(isinstance(node, Mark) for node in nodes):
        nodes.clear()


def _absorbs(last: Node, step: Node, numbers: Numbers) -> bool:
    if not (isinstance(last, Step) and isinstance(step, Step) and step.opcode is Opcode.LOAD):
        return False
    stored = last.destination and numbers[last.destination]
    if isinstance(step.source, Register) and numbers[step.source] == stored:
        step.source = None
    if step.source or last.opcode is Opcode.BYTE or (step.destination and stored):
        return False
    if step.tests and (last.tests or last.opcode is Opcode.SUB):
        return False
    last.destination = last.destination or step.destination
    last.tests, last.stops = last.tests or step.tests, step.stops
    last.flag_names += step.flag_names
    return True


def _one_by_one(copies: Copies, numbers: Numbers) -> Iterator[Step]:
    """No register is overwritten before it is read. Three sums exchange two registers."""
    span = copies.span

    def number(source: Source) -> int | None:
        return numbers[source] if isinstance(source, Register) else None

    waiting = dict(copies.sources)
    while waiting := {r: source for r, source in waiting.items() if numbers[r] != number(source)}:
        needed = set(map(number, waiting.values()))
        register = next((r for r in waiting if numbers[r] not in needed), next(iter(waiting)))
        source = waiting.pop(register)
        yield loading(source, span)
        if numbers[register] not in needed:
            yield Step(Opcode.LOAD, None, span, register)
            continue
        assert isinstance(source, Register)
        for read, written in ((register, source), (register, register), (source, source)):
            yield Step(Opcode.ADD, read, span, written)
        waiting = {r: source if number(s) == numbers[register] else s for r, s in waiting.items()}

"""Clears all that an entry may have written, secret or not, on each way out."""

from collections.abc import Iterable, Iterator, Sequence

from ...diagnostics import Span
from ...isa.picoblaze.commands import Opcode
from .allocation import Numbers
from .code import Byte, Call, Code, Node, Register, Step, walk


def add_wiping(code: Code, numbers: Numbers) -> None:
    """In place, once the copies are spelt out."""
    for returns in (False, True):
        every: list[Register] = []
        for entry in code.entries:
            if entry.interface.wipes and entry.interface.returns == returns:
                used = [*entry.params, *_written(entry.body)]
                every += used
                kept = {numbers[output] for output in entry.outputs}
                entry.body += _clearing(used, kept, numbers, entry.span)
        code.rejections.get(returns, [])[:0] = _clearing(every, set(), numbers, code.status.span)


def _written(nodes: Sequence[Node]) -> Iterator[Register]:
    bodies = [nodes]
    for node in (node for body in bodies for node in walk(body)):
        if isinstance(node, Step) and node.destination:
            yield node.destination
        elif isinstance(node, Call) and not any(node.routine.body is body for body in bodies):
            bodies.append(node.routine.body)


def _clearing(used: Iterable[Register], kept: set[int], numbers: Numbers, span: Span) -> list[Node]:
    places = {numbers[register]: register for register in used if not register.is_resident}
    stores = [Step(Opcode.LOAD, None, span, places[n]) for n in sorted(places.keys() - kept)]
    return [Step(Opcode.BYTE, Byte(0), span), *stores] if stores else []

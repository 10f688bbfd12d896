"""The controllers' lines to one PSM source, in the order in which they run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...isa import CoprocessorTarget, Entry, Origin, Port, text
from ...isa.picoblaze import text as psm
from ..backend import Interface
from .allocation import Numbers
from .code import Code, Register, Routine
from .lines import Line
from .sequencing import Programs


def addresses(programs: Programs) -> list[int]:
    """Where each entry starts, for both controllers alike; and then the end."""
    found = [0]
    for lines in programs.entries:
        owners = [line.controller for line in lines if line.mnemonic]
        found.append(found[-1] + max(owners.count(0), owners.count(1)))
    return found


def assembly(
    code: Code,
    numbers: Numbers,
    programs: Programs,
    interfaces: Sequence[Interface],
    target: CoprocessorTarget,
) -> str:
    comment, *header = text.header_lines(target, target.field)
    header += [
        text.data_line(f"r{number}", register.value, comment=register.name or "")
        for register, number in numbers.items()
        if register.value is not None
    ]
    source = [comment, *map(psm.declaration_line, header)]
    controllers = range(target.controller.count)
    parts = zip(code.entries, interfaces, programs.entries, addresses(programs), strict=False)
    for routine, interface, lines, address in parts:
        entry = _entry(routine, interface, address, code.status, numbers, target)
        moves = [
            Line("ADDRESS", operand=f"{address:03X}", controller=n) for n in controllers if address
        ]
        source += ["", *_rendered(moves, interface)]
        source += map(psm.declaration_line, text.entry_lines(entry, target.name_of))
        source += _rendered(lines, interface)
    return "\n".join(source) + "\n"


def _entry(
    routine: Routine,
    interface: Interface,
    address: int,
    status: Register,
    numbers: Numbers,
    target: CoprocessorTarget,
) -> Entry:
    def placed(ports: Sequence[Port], registers: Sequence[Register]) -> tuple[Port, ...]:
        pairs = zip(ports, registers, strict=True)
        return tuple(replace(port, location=target.location(numbers[r])) for port, r in pairs)

    inputs = placed(interface.inputs, routine.params)
    outputs = placed(interface.outputs, routine.results)
    return Entry(routine.name, address, inputs, outputs, target.location(numbers[status]))


def _rendered(lines: Sequence[Line], interface: Interface) -> Iterator[str]:
    origin = None
    for line in lines:
        if line.span:
            here = Origin(interface.file_name(line.span.source), line.span.line)
            if origin != (origin := here):
                yield psm.origin_line(origin)
        texts = [f"{line.label}:"] * bool(line.label)
        texts += [text.instruction_line(line.text, line.comment)] * bool(line.text)
        yield from map(psm.second_line, texts) if line.controller else texts

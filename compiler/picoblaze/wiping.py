"""Clears all that an entry may have written, secret or not, on each way out."""

from collections.abc import Sequence

from ...diagnostics import Span
from ...isa.picoblaze.commands import CommandOpcode
from ..machine.code import Node, Register
from ..machine.wiping import all_but, by_place, filled_by
from .allocation import Numbers
from .code import Byte, CommandStep, ControllerCode


def add_wiping(code: ControllerCode, numbers: Numbers) -> None:
    """Adds the clearing to the entries and to their rejections, once the copies are expanded."""
    for returns in (False, True):
        wipers = [e for e in code.entries if e.interface.wipes and e.interface.returns == returns]
        every = all_but(filled_by(wipers, numbers), ())
        if returns in code.rejections:
            code.rejections[returns][:0] = _clearing(every, code.status.span)
        for entry in wipers:
            others = all_but(filled_by([entry], numbers), by_place(entry.outputs, numbers))
            entry.body += _clearing(others, entry.span)


def _clearing(registers: Sequence[Register], span: Span) -> list[Node]:
    if not registers:
        return []
    stores = [CommandStep(CommandOpcode.LOAD, None, span, register) for register in registers]
    return [CommandStep(CommandOpcode.BYTE, Byte(0), span), *stores]

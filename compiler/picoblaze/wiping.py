"""Clears all that an entry may have written, secret or not, on each way out."""

from collections.abc import Sequence

from ...diagnostics import Span
from ...isa.picoblaze.commands import CommandOpcode
from ..machine.code import Node, Register
from ..machine.wiping import all_but, by_place, filled_by
from .allocation import Numbers
from .code import Byte, CommandStep, ControllerCode


def add_wiping(code: ControllerCode, numbers: Numbers) -> None:
    """In place, once the copies are spelt out."""
    for returns in (False, True):
        wipers = [e for e in code.entries if e.interface.wipes and e.interface.returns == returns]
        every = all_but(filled_by(wipers, numbers), ())
        code.rejections.get(returns, [])[:0] = _clearing(every, code.status.span)
        for entry in wipers:
            others = all_but(filled_by([entry], numbers), by_place(entry.outputs, numbers))
            entry.body += _clearing(others, entry.span)


def _clearing(registers: Sequence[Register], span: Span) -> list[Node]:
    stores = [CommandStep(CommandOpcode.LOAD, None, span, register) for register in registers]
    return [CommandStep(CommandOpcode.BYTE, Byte(0), span), *stores] if stores else []

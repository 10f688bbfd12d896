"""MicroECC's instructions in assembly."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...diagnostics import Span, UserError
from ...isa.microecc.instructions import Form, Instruction, Opcode, Slot
from ...isa.microecc.target import MicroeccTarget
from ..assembly import Assembly, Encoder
from ..expansion import operands
from ..parser import Statement, Term
from ..symbols import Literal, Scope
from .slots import Banks, slot_of

if TYPE_CHECKING:
    from ...language import Curve


class MicroeccAssembly(Assembly[Banks]):
    def __init__(self, target: MicroeccTarget, curve: Curve | None) -> None:
        super().__init__(Banks(target), curve)

    def _read_instruction(self, statement: Statement, scope: Scope) -> Callable[[], Encoder]:
        assert statement.operation
        name, target = statement.keyword.upper(), self._data.target
        if name == "MOV":
            opcode = Opcode.IADD if target.has(Opcode.IADD) else Opcode.ADD
            zero = Term(statement.span, "number", Literal(0))
            terms = (*operands(statement, 2, 2, "result, a"), zero)
        elif name in Opcode.__members__ and target.has(opcode := Opcode[name]):
            roles = opcode.form.value
            terms = operands(statement, len(roles), len(roles), ", ".join(roles))
        else:
            known = ["MOV", *(opcode.name for opcode in Opcode if target.has(opcode))]
            raise self._unknown(statement.operation, known)
        return partial(self._resolve, opcode, terms, scope, statement.span)

    def _resolve(
        self, opcode: Opcode, terms: tuple[Term, ...], scope: Scope, span: Span
    ) -> Encoder:
        target = self._data.target
        if opcode.form is Form.JUMP:
            jump = Instruction(opcode, target=self._program_address(terms[0], scope))
            return lambda: target.encode(jump)
        values = [scope.evaluate(term) for term in terms]
        places = self._data.operands(opcode, values, [term.span for term in terms])
        unplaced = tuple(Slot(place.bank, target.general_slots[0]) for place in places)
        if reason := target.objection(Instruction(opcode, unplaced)):
            raise UserError(reason, span, "move the result or an operand to the other bank")
        return lambda: target.encode(Instruction(opcode, tuple(map(slot_of, places))))

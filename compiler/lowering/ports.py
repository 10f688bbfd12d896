"""Lowers entries: their inputs are checked and converted, and their outputs converted back."""

from collections.abc import Sequence

from ...fields import Field
from ...language import tree as t
from ...language import types
from ...language.types import leaves, value_count
from .. import operations
from ..backend import Traits
from ..ir import (
    Block,
    Function,
    Kind,
    Op,
    Operand,
    Type,
    Value,
    integer,
)
from .statements import StatementLowering
from .survey import TreeSurvey, checks_inputs
from .values import ir_type
from .variables import named


def lower(entries: Sequence[t.Routine], field: Field, traits: Traits, shares: bool) -> Function:
    """An entry takes and gives a plain integer for each simple part of a port.

    A formula's field elements stay as the machine holds them, if it can be called. With `shares`,
    more of what several entries have in common becomes a subroutine.
    """
    first = entries[0]
    lowering = EntryLowering(field, traits, first.span, TreeSurvey(entries if shares else ()))
    if len(entries) == 1:
        return Function(first.name, first.span, lowering.entry(first))
    ops = [Op(Kind.ENTRY, [], [], e.span, e.name, (lowering.entry(e),)) for e in entries]
    return Function(first.name, first.span, Block([], ops, []))


class EntryLowering(StatementLowering):
    def entry(self, routine: t.Routine) -> Block:
        def outside(type: types.Type) -> Type:
            is_native = type is types.FIELD and not routine.is_program
            is_native = is_native and operations.ELEMENT_PORTS in self._traits.operations
            return Type.FIELD if is_native else Type.INTEGER

        ports = [(p, name, type) for p in routine.inputs for name, type in leaves(p.type, p.name)]
        params = [Value(outside(type), name) for _, name, type in ports]
        checks = checks_inputs(routine, self._traits)
        widest = (1 << self._traits.slot_bits) - (not self._traits.is_generic)

        def fill() -> list[Operand]:
            for param, (port, _, type) in zip(params, ports, strict=True):
                self.span, limit = port.span, value_count(type, self.field.size)
                if (checks or isinstance(type, types.Residue)) and limit <= widest:
                    self._reject(self.emit(Kind.GREATER, param, integer(limit - 1)))
            inputs: list[Operand] = []
            for param, (port, name, type) in zip(params, ports, strict=True):
                self.span = port.span
                value = self._convert(param, ir_type(type))
                if isinstance(type, types.Residue):
                    modulus = self._traits.modulus(type.modulus)
                    value = self.emit(Kind.TO_RESIDUE, value, detail=modulus)
                inputs.append(named(value, name))
            self.span = routine.span
            self._note_arguments(routine, inputs, None)
            run = self._call if self._survey.is_shared(routine) else self._body
            outputs = run(routine, inputs)
            parts = [(port.span, type) for port in routine.outputs for _, type in leaves(port.type)]
            results: list[Operand] = []
            for value, (self.span, type) in zip(outputs, parts, strict=True):
                results.append(self._convert(self._plain(value, type), outside(type)))
            return results

        return self.region(params, fill)

"""Lowers entries: their inputs are checked and converted, and their outputs converted back."""

from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import Span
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
    """The IR of the entries.

    An entry takes and gives a plain integer for each simple part of a port, such as a coordinate.
    The exception is a formula on a target with `ELEMENT_PORTS`, whose field elements stay as the
    machine holds them. With `shares`, a routine that several entries call may become a subroutine
    even if it is not pure (see `TreeSurvey.is_shared`).
    """
    first = entries[0]
    lowering = EntryLowering(field, traits, first.span, TreeSurvey(entries if shares else ()))
    if len(entries) == 1:
        return Function(first.name, first.span, lowering.entry(first))
    ops = [Op(Kind.ENTRY, [], [], e.span, e.name, (lowering.entry(e),)) for e in entries]
    return Function(first.name, first.span, Block([], ops, []))


class _PortPart(NamedTuple):
    """A simple part of a port, such as one coordinate of a point."""

    name: str
    type: types.Type
    span: Span


def _parts_of(ports: Sequence[t.Parameter]) -> list[_PortPart]:
    return [
        _PortPart(name, type, port.span)
        for port in ports
        for name, type in leaves(port.type, port.name)
    ]


class EntryLowering(StatementLowering):
    """The top layer, which lowers a routine together with its ports."""

    def entry(self, routine: t.Routine) -> Block:
        parts = _parts_of(routine.inputs)
        params = [Value(self._port_type(routine, part), part.name) for part in parts]

        def fill() -> list[Operand]:
            pairs = list(zip(params, parts, strict=True))
            for param, part in pairs:
                self._check_range(routine, param, part)
            inputs = [self._input(param, part) for param, part in pairs]
            self.span = routine.span
            self._note_arguments(routine, inputs, None)
            if self._survey.is_shared(routine):
                results = self._call(routine, inputs)
            else:
                results = self._body(routine, inputs)
            outputs = zip(results, _parts_of(routine.outputs), strict=True)
            return [self._output(routine, value, part) for value, part in outputs]

        return self.region(params, fill)

    def _port_type(self, routine: t.Routine, part: _PortPart) -> Type:
        """The type in which the host or the caller holds a part."""
        is_element = part.type is types.FIELD and not routine.is_program
        if is_element and operations.ELEMENT_PORTS in self._traits.operations:
            return Type.FIELD
        return Type.INTEGER

    def _check_range(self, routine: t.Routine, param: Value, part: _PortPart) -> None:
        """Rejects an input outside its type, if the entry checks its inputs or it is a residue."""
        self.span = part.span
        if not checks_inputs(routine, self._traits) and not isinstance(part.type, types.Residue):
            return
        limit = value_count(part.type, self.field.size)
        slot_limit = 1 << self._traits.slot_bits
        # A type that fills its slot needs no check. Under --any-curve it gets one anyway, since the
        # same code must serve curves for which the type is narrower.
        if limit < slot_limit or (limit == slot_limit and self._traits.is_generic):
            self._reject(self.emit(Kind.GREATER, param, integer(limit - 1)))

    def _input(self, param: Value, part: _PortPart) -> Operand:
        """Converts an input to the form in which the code works on it."""
        self.span = part.span
        value = self._convert(param, ir_type(part.type))
        if isinstance(part.type, types.Residue):
            modulus = self._traits.modulus(part.type.modulus)
            value = self.emit(Kind.TO_RESIDUE, value, detail=modulus)
        return named(value, part.name)

    def _output(self, routine: t.Routine, value: Operand, part: _PortPart) -> Operand:
        """Converts a result to the form in which the host or the caller takes it."""
        self.span = part.span
        return self._convert(self._plain(value, part.type), self._port_type(routine, part))

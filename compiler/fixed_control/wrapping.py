"""Turns a routine into an entry, so that the sequential back end can compile it on its own.

The entry's ports are pinned to the slots that `linking.py` has chosen.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import Span
from ...fields import Field
from ...isa import FixedControlTarget, Port
from ...language import tree as t
from ...language.types import leaves, value_count
from ..backend import Interface
from ..building import Rewriter
from ..ir import Block, Function, Kind, Op, Operand, Type, Value
from ..ranges import Interval
from ..request import Request
from .linking import Linkage, SharedVariable
from .routes import Endpoint


class RoutineEntry(NamedTuple):
    """A routine as a program of its own, ready for the shared passes."""

    main: Function
    interface: Interface
    ranges: list[Interval]
    """The values that each parameter can have."""

    @staticmethod
    def empty(name: str, span: Span, request: Request) -> "RoutineEntry":
        interface = Interface(name, span, [], [], request.file_name, is_routine=True)
        return RoutineEntry(Function(name, span, Block([], [], [])), interface, [])


def as_entry(
    function: Function, formula: t.Routine, linkage: Linkage, field: Field, request: Request
) -> RoutineEntry:
    """Wraps a routine's function, so that it converts the ports which the host has in plain form.

    Parameters that share a variable become one input.
    """
    name, body, target = function.name, function.body, request.target
    assert isinstance(target, FixedControlTarget)
    inputs = [linkage.variable(Endpoint.parameter(name, n)) for n in range(len(body.params))]
    outputs = [linkage.variable(Endpoint.result(name, n)) for n in range(len(body.results))]
    params: dict[SharedVariable, Value] = {}
    ranges: dict[SharedVariable, Interval] = {}
    types = (type for port in formula.inputs for _, type in leaves(port.type))
    for variable, param, type in zip(inputs, body.params, types, strict=True):
        params.setdefault(
            variable, Value(Type.INTEGER if variable.is_plain else param.type, param.name)
        )
        ranges.setdefault(variable, Interval(0, value_count(type, field.size) - 1))
    rewriter = _Wrapper(function, field)

    def fill() -> list[Operand]:
        pairs = zip(inputs, body.params, strict=True)
        arguments = [rewriter.converted(params[variable], param.type) for variable, param in pairs]
        results = zip(outputs, rewriter.splice(body, arguments), strict=True)
        return [rewriter.converted(x, Type.INTEGER if v.is_plain else x.type) for v, x in results]

    def port(variable: SharedVariable) -> Port:
        assert variable.slot
        place = target.location(variable.slot)
        return Port(
            str(variable.slot), "scalar", target.slot_bits, place, random=variable.is_masked
        )

    main = Function(name, function.span, rewriter.region(list(params.values()), fill))
    ports = list(map(port, params)), list(map(port, outputs))
    interface = Interface(name, function.span, *ports, request.file_name, is_routine=True)
    return RoutineEntry(main, interface, list(ranges.values()))


class _Wrapper(Rewriter):
    """Copies a routine's body, with conversions between plain numbers and field elements."""

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(main, field)
        self._plain_forms: dict[Operand, Operand] = {}
        """The number that each converted input arrived as, so that it need not be converted
        back."""

    def converted(self, value: Operand, type: Type) -> Operand:
        if value.type is type:
            return value
        if type is Type.INTEGER:
            return self._plain_forms.get(value) or self.emit(Kind.TO_INTEGER, value)
        element = self.emit(Kind.TO_FIELD, value)
        self._plain_forms[element] = value
        return element

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.TO_INTEGER:
            return [self.converted(operands[0], Type.INTEGER)]
        return super().rewrite(op, operands)

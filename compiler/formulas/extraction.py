"""Whole formulas as circuits, for `ucurve optimise`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...diagnostics import Span, UserError
from ...fields import Field
from ...language import tree as t
from ...language.types import INTEGER, leaves
from .. import operations
from ..backend import Traits
from ..inline import inline
from ..ir import Const, Function, Operand, Type
from ..lowering import lower
from ..plan import Plan, Preset
from ..secrecy import infer_secrecy
from .circuit import Circuit, CircuitBuilder
from .optimiser import expanded_copy
from .protection import protected_operations
from .regions import OPERATIONS


class FormulaCircuit(NamedTuple):
    """A formula as a circuit, with one input or output for each field element of its ports."""

    circuit: Circuit
    names: dict[int, str]
    """The source's name for each node that has one."""
    spans: set[Span]
    """The places in the source of the formula's operations."""


def arithmetic_of(formula: t.Routine, field: Field, traits: Traits) -> FormulaCircuit | None:
    """A formula's circuit, or None if it has more than sums and products of field elements."""
    if has_open_scalars(formula):
        return None
    main = expanded_copy(_inlined(formula, field, traits), field, traits, for_size=False)
    body = main.body
    if any(port.type is not Type.FIELD for port in (*body.params, *body.results)):
        return None
    if any(op.kind not in OPERATIONS or op.is_ordered for op in body.ops):
        return None
    builder = CircuitBuilder(field, len(body.params))
    nodes: dict[Operand, int] = {param: number for number, param in enumerate(body.params)}

    def node(operand: Operand) -> int:
        return builder.constant(operand.value) if isinstance(operand, Const) else nodes[operand]

    names: dict[int, str] = {}
    for op in body.ops:
        (result,) = op.results
        nodes[result] = builder.gate(OPERATIONS[op.kind], *map(node, op.operands))
        if result.name:
            names[nodes[result]] = result.name
    outputs = tuple(map(node, body.results))
    circuit = Circuit(len(body.params), tuple(builder.nodes), outputs)
    return FormulaCircuit(circuit, names, {op.span for op in body.ops})


def protected_spans(entries: Sequence[t.Routine], field: Field, traits: Traits) -> set[Span]:
    """The places in the source of all arithmetic that a protection of an entry depends on."""
    spans: set[Span] = set()
    for entry in entries:
        if has_open_scalars(entry):
            continue
        main = _inlined(entry, field, traits)
        ports = [port for port in entry.inputs for _ in leaves(port.type)]
        inputs = list(zip(ports, main.inputs, strict=True))
        # The analysis runs only because it marks the `if`s to balance. If it refuses the entry, the
        # error is left for a build of that entry to report.
        with suppress(UserError):
            secrets = [x for port, x in inputs if port.secret or not entry.is_program]
            infer_secrecy(main, secrets)
        protected = protected_operations(main, [x for port, x in inputs if port.random])
        spans.update(op.span for op in protected)
    return spans


def has_open_scalars(routine: t.Routine) -> bool:
    """Whether a port holds a scalar with no declared width.

    Such a routine can be compiled only as part of its caller.
    """
    ports = routine.inputs + routine.outputs
    return any(part == INTEGER for port in ports for _, part in leaves(port.type))


def _inlined(routine: t.Routine, field: Field, traits: Traits) -> Function:
    """A routine's IR for a machine without calls or lanes, whose ports take field elements."""
    traits = replace(traits, operations={operations.ELEMENT_PORTS}, lanes=1)
    return inline(lower([routine], field, traits, shares=False), field, Plan(Preset.PLAIN), traits)

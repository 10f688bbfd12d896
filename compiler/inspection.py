"""Tells an editor what the compiler knows of each variable: its range, and whether it is secret.

The entries are lowered with a probe at each use of a variable. The compiler's own range and secrecy
analyses then run on that IR, and their results are read off at the probes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..diagnostics import Span
from ..fields import Field
from ..language import tree as t
from ..language.types import flatten, leaves, value_count
from .backend import Traits
from .ir import Block, Function, Kind, Op, Operand
from .lowering.ports import EntryLowering
from .lowering.survey import TreeSurvey
from .ranges import Bounds, Interval, Ranges
from .ranges.intervals import union
from .secrecy import infer_secrecy


class Knowledge(NamedTuple):
    """What holds of a value whenever a run comes to one place in the source."""

    bounds: Bounds
    secret_input: str | None
    """The name of a secret input that the value may depend on."""


def inspect(entries: Sequence[t.Routine], field: Field, traits: Traits) -> dict[Span, Knowledge]:
    """What is known at each place where the entries, or their callees, use or assign a variable."""
    span = entries[0].span
    lowering = _WatchingLowering(field, traits, span, TreeSurvey(()))
    ops = [Op(Kind.ENTRY, [], [], span, each.name, (lowering.entry(each),)) for each in entries]
    main = Function("", span, Block([], ops, []))
    ports = [port for entry in entries for port in entry.inputs]
    parts = [(port, type) for port in ports for _, type in leaves(port.type)]
    inputs = [Interval(0, value_count(type, field.size) - 1) for _, type in parts]
    ranges = Ranges(main, inputs, field.size, Interval(0, traits.integer_modulus - 1))
    pairs = zip(main.inputs, parts, strict=True)
    secrets = infer_secrecy(main, [value for value, (port, _) in pairs if port.secret])

    known: dict[Span, Knowledge] = {}
    for probe in lowering.probes:
        if probe not in ranges.at:  # it is never reached
            continue
        bounds = ranges.at[probe][0] if len(probe.operands) == 1 else None
        secret = next((secrets[x].name for x in probe.operands if x in secrets), None)
        if earlier := known.get(probe.span):  # inlining and unrolling repeat a place
            bounds = union(bounds, earlier.bounds)
            secret = secret or earlier.secret_input
        known[probe.span] = Knowledge(bounds, secret)
    return known


class _WatchingLowering(EntryLowering):
    """Adds a probe at each use of a variable: an operation that only reads it."""

    def __init__(self, field: Field, traits: Traits, span: Span, survey: TreeSurvey) -> None:
        super().__init__(field, traits, span, survey)
        self.probes: list[Op] = []

    def _expression(self, node: t.Expression) -> Any:
        value = super()._expression(node)
        is_member = isinstance(node, t.Apply) and node.operator is t.Operator.MEMBER
        if isinstance(node, t.Variable) or is_member:
            self._probe(node.span, value)
        return value

    def _store(self, place: t.Place, path: list[Operand], value: Any, first: int) -> None:
        super()._store(place, path, value, first)
        self._probe(place.span, value)
        self._probe(place.variable.span, self._variables.value(place.variable))

    def _round(self, node: t.For, index: Operand) -> list[Operand]:
        self._probe(node.variable.span, index)
        return super()._round(node, index)

    def _body(self, routine: t.Routine, arguments: Sequence[Operand]) -> list[Operand]:
        self._probe_ports(routine.inputs, arguments)
        results = super()._body(routine, arguments)
        self._probe_ports(routine.outputs, results)
        return results

    def _probe_ports(self, ports: Sequence[t.Parameter], parts: Sequence[Operand]) -> None:
        remaining = iter(parts)
        for port in ports:
            self._probe(port.span, tuple(next(remaining) for _ in leaves(port.type)))

    def _probe(self, span: Span, value: Any) -> None:
        self.probes.append(Op(Kind.CHECK, flatten(value), [], span))
        self.ops.append(self.probes[-1])

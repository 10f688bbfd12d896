"""Cuts the IR into regions: connected pieces of field arithmetic, each of which is one circuit.

A region lies within one basic block. (It is not one of the IR's nested blocks, which are called
regions too.)

A region may reach across a *route*: a connected group of swaps, selections and moves between lanes,
whose data all comes from the region and goes only back into it. The route's operands are outputs of
the circuit, and its results are inputs. No other code sees these values, so the search may multiply
them all by one constant (`task.Freedom`).
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from ...fields import Field
from ...graphs import reachable
from ..ir import LOOPS, Block, Const, Function, Kind, Op, Operand, Type, Value
from .circuit import Circuit, CircuitBuilder, Operation
from .task import Freedom

OPERATIONS: dict[Kind, Operation] = {Kind.ADD: "add", Kind.SUB: "sub", Kind.MUL: "mul"}
_ROUTING = (Kind.SWAP, Kind.SELECT, Kind.PACK, Kind.LANE)
"""Operations that only move values, so that a common factor passes through them."""
_MOST_OPERATIONS = 160
"""A larger piece is cut into several."""

Route = list[Op]
"""Connected routing operations, which take values from a region and give them back to it."""


class RegionOutput(NamedTuple):
    """A value that a region computes for a route, or for code outside it."""

    value: Value
    route: Route | None
    """The route that reads the value. None stands for all its other readers."""


@dataclass(eq=False)
class Region:
    """A piece of arithmetic in the IR, and its circuit, whose inputs and outputs are in order."""

    ops: list[Op]
    frequency: float
    """An estimate of the number of times that the region runs."""
    inputs: list[Value]
    invariants: tuple[int, ...]
    """The numbers of the inputs that no round of the loop around it changes."""
    outputs: list[RegionOutput]
    routes: list[Route]
    circuit: Circuit
    values: dict[int, Value]
    """The value of each of the circuit's gates."""

    @property
    def freedoms(self) -> tuple[Freedom, ...]:
        """A freedom for each route: all that it moves may be scaled together."""
        freedoms: list[Freedom] = []
        for route in self.routes:
            weights = [(n, 1) for n, output in enumerate(self.outputs) if output.route is route]
            inputs = [n for n, value in enumerate(self.inputs) if value.op in route]
            freedoms.append(Freedom(tuple(weights), tuple(inputs)))
        return tuple(freedoms)


def regions_of(main: Function, field: Field, protected: Container[Op]) -> list[Region]:
    """The regions of a function and its callees, which leave out the protected operations."""
    finder = _Finder(main, field, protected)
    frequencies = {main: 1.0}
    for function in _callers_first(main):
        for block, frequency, loop in _blocks(function.body, frequencies[function], None, field):
            finder.look_at(block, frequency, loop)
            for call in (op for op in block.ops if op.kind is Kind.CALL):
                frequencies[call.detail] = frequencies.get(call.detail, 0) + frequency
    return finder.regions


def _callers_first(main: Function) -> list[Function]:
    """The functions, with callers first. A caller reaches more than any of its callees."""
    return sorted(main.with_callees(), key=lambda function: -len(function.with_callees()))


def _blocks(
    block: Block, frequency: float, loop: Op | None, field: Field
) -> Iterator[tuple[Block, float, Op | None]]:
    """Yields each block, with its frequency and the loop whose body it is, if any."""
    yield block, frequency, loop
    for op in block.ops:
        # A loop that is not counted is guessed to run once for each bit of the field.
        rounds = op.detail.rounds if op.kind is Kind.LOOP else field.bits
        for inner in op.regions:
            if op.kind in LOOPS:
                yield from _blocks(inner, frequency * min(rounds, 1 << 20), op, field)
            else:
                yield from _blocks(inner, frequency, None, field)


class _Finder:
    def __init__(self, main: Function, field: Field, protected: Container[Op]) -> None:
        self.regions: list[Region] = []
        self._field = field
        self._protected = protected
        self._uses = Counter(operand for op in main.walk() for operand in op.operands)
        self._uses.update(result for block in main.blocks() for result in block.results)

    def look_at(self, block: Block, frequency: float, loop: Op | None) -> None:
        """Adds the regions of one block. `loop` is the loop whose body it is, if any."""
        varying = _varying_in(block) if loop else None
        for stretch in self._stretches(block):
            for ops, routes in self._pieces(stretch):
                self.regions.append(self._region(ops, routes, frequency, varying))

    def _stretches(self, block: Block) -> list[list[Op]]:
        """For each basic block within `block`, the list of its unprotected field operations."""
        stretches: list[list[Op]] = [[]]
        for op in block.ops:
            if op.regions:
                stretches.append([])
            elif op not in self._protected and op.results and op.results[0].type is Type.FIELD:
                stretches[-1].append(op)
        return stretches

    def _pieces(self, stretch: list[Op]) -> Iterator[tuple[list[Op], list[Route]]]:
        """Yields the arithmetic and the routes of each connected piece of one basic block."""
        arithmetic = [op for op in stretch if op.kind in OPERATIONS]
        reads = Counter(operand for op in arithmetic for operand in op.operands)
        made = {op.results[0] for op in arithmetic}
        routes = _connected([op for op in stretch if op.kind in _ROUTING], by_operands=False)
        routes = [route for route in routes if self._is_enclosed(route, made, reads)]
        routing = {op for route in routes for op in route}
        members = [op for op in stretch if op.kind in OPERATIONS or op in routing]
        for piece in _connected(members, by_operands=True):
            ops = [op for op in piece if op not in routing]
            if len(ops) <= _MOST_OPERATIONS:
                yield ops, [route for route in routes if route[0] in piece]
                continue
            size = ceil(len(ops) / ceil(len(ops) / _MOST_OPERATIONS))
            for start in range(0, len(ops), size):
                yield ops[start : start + size], []

    def _is_enclosed(self, route: Route, made: set[Value], reads: Counter[Operand]) -> bool:
        """Whether all that a route moves comes from the arithmetic, and goes only back into it.

        `made` has the results of the arithmetic, and `reads` counts its operands.
        """
        results = {result for op in route for result in op.results}
        operands = Counter(x for op in route for x in op.operands if x.type is Type.FIELD)
        if not all(operand in made or operand in results for operand in operands):
            return False
        return all(self._uses[result] == reads[result] + operands[result] for result in results)

    def _region(
        self, ops: list[Op], routes: list[Route], frequency: float, varying: set[Operand] | None
    ) -> Region:
        made = [op.results[0] for op in ops]
        reads = Counter(operand for op in ops for operand in op.operands)
        inputs = [x for x in reads if isinstance(x, Value) and x not in made]
        outputs = self._outputs(made, reads, routes)
        invariants: tuple[int, ...] = ()
        if varying is not None:
            invariants = tuple(n for n, value in enumerate(inputs) if value not in varying)

        builder = CircuitBuilder(self._field, len(inputs))
        nodes: dict[Operand, int] = {value: number for number, value in enumerate(inputs)}
        for op in ops:
            left, right = (
                builder.constant(x.value) if isinstance(x, Const) else nodes[x] for x in op.operands
            )
            nodes[op.results[0]] = builder.gate(OPERATIONS[op.kind], left, right)
        output_nodes = tuple(nodes[output.value] for output in outputs)
        circuit = Circuit(len(inputs), tuple(builder.nodes), output_nodes)
        values = {nodes[value]: value for value in made}
        return Region(ops, frequency, inputs, invariants, outputs, routes, circuit, values)

    def _outputs(
        self, made: list[Value], reads: Counter[Operand], routes: list[Route]
    ) -> list[RegionOutput]:
        """An output for each route that reads a value, and one more if other code does."""
        outputs: list[RegionOutput] = []
        for value in made:
            readers = reads[value]
            for route in routes:
                if count := sum(op.operands.count(value) for op in route):
                    outputs.append(RegionOutput(value, route))
                    readers += count
            if self._uses[value] > readers:
                outputs.append(RegionOutput(value, None))
        return outputs


def _varying_in(body: Block) -> set[Operand]:
    """The values of a loop's body that may differ from round to round."""
    varying: set[Operand] = set(body.params)
    for op in body.ops:
        if op.has_effect or not varying.isdisjoint(op.reads()):
            varying.update(op.results)
    return varying


def _connected(ops: list[Op], by_operands: bool) -> list[list[Op]]:
    """The connected components of the operations, each in the order of the code.

    Two operations are joined if one reads a field element that the other makes, or, with
    `by_operands`, if both read the same.
    """
    neighbours: dict[Op, list[Op]] = {op: [] for op in ops}
    owners: dict[Value, Op] = {}
    for op in ops:
        for operand in op.operands:
            if isinstance(operand, Value) and operand.type is Type.FIELD:
                if owner := owners.get(operand):
                    neighbours[op].append(owner)
                    neighbours[owner].append(op)
                elif by_operands:
                    owners[operand] = op
        owners.update(dict.fromkeys(op.results, op))

    leaders: dict[Op, Op] = {}
    components: dict[Op, list[Op]] = {}
    for op in ops:
        if op not in leaders:
            leaders.update(dict.fromkeys(reachable([op], neighbours.__getitem__), op))
        components.setdefault(leaders[op], []).append(op)
    return list(components.values())

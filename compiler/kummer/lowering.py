"""IR with at most one loop, to a graph.

The machine has nothing but field elements. So a scalar becomes its residue and a bit 0 or 1, and a
choice that CSWAP cannot make becomes a product with that bit.
"""

from collections.abc import Sequence
from functools import partial

from ...diagnostics import Span
from ...fields import Field
from ...isa import Port
from ...isa.kummer.target import KummerTarget
from ..ir import MODULAR, Const, Function, Kind, Op, Operand, Type, Value, carried, integer
from .building import GraphBuilder, Site
from .graph import Cell, DataflowGraph, Home, Part
from .inputs import Inputs
from .key import KeyState
from .lanes import LaneBuilder, Ref, packed_values
from .naming import name_operations
from .refusals import cannot
from .sequencing import sequence
from .swaps import Swaps
from .wiring import Wiring


def lower_to_graph(
    main: Function, inputs: Sequence[Port], target: KummerTarget, field: Field, stretches: bool
) -> DataflowGraph:
    loop = next((op for op in main.body.ops if op.kind is Kind.LOOP), None)
    wiring = Wiring(main, loop, inputs, target, stretches)
    return _Lowering(main, loop, inputs, wiring, GraphBuilder(target, field)).graph()


class _Lowering:
    def __init__(
        self,
        main: Function,
        loop: Op | None,
        ports: Sequence[Port],
        wiring: Wiring,
        builder: GraphBuilder,
    ) -> None:
        self._main = main
        self._loop = loop
        self._wiring = wiring
        self._inputs = Inputs(main.body.params, ports, wiring.placed_ports(), builder)
        self._key = KeyState(wiring, loop)
        self._builder = builder
        self._swaps = Swaps(self._builder, self._key, (loop or main).span)
        self._lanes = LaneBuilder(self._builder, self._swaps)
        self._packed = packed_values(main)
        self._has_lanes = bool(self._packed)
        self._refs: dict[Operand, Ref] = {}
        self._parts: dict[Op, Part] = {}
        part = Part.BEFORE
        for op in main.body.ops:
            if op is loop:
                self._parts |= dict.fromkeys(op.regions[0].ops, Part.LOOP)
                part = Part.AFTER
            else:
                self._parts[op] = part

    def graph(self) -> DataflowGraph:
        main, builder, wiring = self._main, self._builder, self._wiring
        for op in self._parts:  # bits, scalars and conversions wait until they are needed
            is_field_work = op.results[0].type is Type.FIELD and op.kind is not Kind.TO_FIELD
            if is_field_work and op.results[0] not in self._refs:
                self._lower(op)
        outputs = [self._ref(result, main.span) for result in main.body.results]
        followings = [carry.following() for carry in builder.carries]  # this may add carries
        self._inputs.place_unused(main.span)
        builder.sections[Part.BEFORE].advances = wiring.skipped
        builder.sections[Part.LOOP].advances = wiring.advances * wiring.repeats
        for operation in builder.sections[Part.LOOP].operations:
            operation.epoch *= wiring.repeats
        graph = DataflowGraph(
            main.name,
            main.span,
            builder.sections,
            self._loop.detail.rounds if self._loop else 0,
            self._inputs.homes,
            wiring.placed_ports(),
            [Home(ref.cell, ref.lane or 0) for ref in outputs],
        )
        name = partial(name_operations, graph, main, self._refs, self._packed, builder.field.size)
        return sequence(graph, builder, followings, (self._loop or main).span, name)

    def _ref(self, operand: Operand, span: Span) -> Ref:
        if isinstance(operand, Const):
            return Ref(self._builder.constant(operand.value))
        if operand not in self._refs:
            if operand in self._inputs:
                cell, cluster = self._inputs.home(operand, span)
                self._refs[operand] = Ref(cell, cluster if self._has_lanes else None)
            elif operand.op and operand.op in self._parts:
                self._lower(operand.op)
            elif self._loop and operand is self._loop.regions[0].params[0]:
                self._refs[operand] = Ref(self._count(self._loop))
            else:
                self._carry(operand)
        return self._refs[operand]

    def _lower(self, op: Op) -> None:
        site = Site(self._parts[op], op.span, op.is_ordered)
        for result, ref in zip(op.results, self._results(op, site), strict=True):
            self._refs[result] = ref
            if not ref.cell.contents:
                ref.cell.name = ref.cell.name or result.name

    def _results(self, op: Op, site: Site) -> Sequence[Ref]:
        if op.results[0].type is Type.BIT and (parity := self._key.parity(op.results[0])):
            return [Ref(self._swaps.mask(parity, site))]
        match op.kind:
            case Kind.SWAP | Kind.SELECT:
                return self._choose(op, site)[: len(op.results)]
            case Kind.PACK:
                return [Ref(self._pack(op.operands, site))]
            case Kind.LANE if op.operands[0] in self._packed:
                return [Ref(self._ref(op.operands[0], op.span).cell, op.detail)]
            case Kind.LANE | Kind.TO_FIELD | Kind.TO_INTEGER:
                return [self._ref(op.operands[0], op.span)]
            case Kind.GREATER if op.operands[1] == integer(0) and self._inputs.is_bit(
                op.operands[0]
            ):
                return [self._ref(op.operands[0], op.span)]
            case Kind.EQUAL | Kind.GREATER:
                hint = "only bits of inputs can steer it; leave tests, and `%`, to the host"
                raise cannot(self._builder.target, "compare", op.span, hint)
            case kind if kind in MODULAR:
                hint = "it has only its field; leave this to the host"
                raise cannot(self._builder.target, "work modulo another number", op.span, hint)
            case _:
                refs = [self._ref(operand, op.span) for operand in op.operands]
                cells, lane = self._lanes.aligned(refs, site, op.results[0] in self._packed)
                return [Ref(self._arithmetic(op.kind, cells[0], cells[-1], site), lane)]

    def _arithmetic(self, kind: Kind, a: Cell, b: Cell, site: Site) -> Cell:
        builder = self._builder
        match kind:
            case Kind.ADD:
                return builder.add(a, b, site)
            case Kind.SUB:
                return builder.subtract(a, b, site)
            case Kind.MUL | Kind.AND:
                return builder.multiply(a, b, site)
            case Kind.NOT:
                return builder.subtract(builder.constant(1), a, site)
            case Kind.XOR:
                return self._swaps.differ(a, b, site)
            case Kind.OR:
                return builder.subtract(builder.add(a, b, site), builder.multiply(a, b, site), site)
        raise AssertionError(f"{kind} should have been spelt out")

    def _choose(self, op: Op, site: Site) -> Sequence[Ref]:
        """The results of a swap; a selection's is the first."""
        condition, *pair = op.operands
        is_swap, builder = op.kind is Kind.SWAP, self._builder
        parity, pair = self._key.parity(condition), pair if is_swap else pair[::-1]
        if self._has_lanes and parity and self._inputs.are_free(pair):
            cell = self._pack(pair, site)
            a, b = Ref(cell, 0), Ref(cell, 1)
        else:
            a, b = (self._ref(x, op.span) for x in pair)
        if parity:
            if not is_swap and (chosen := self._lanes.select(parity, b, a, site)):
                return [chosen]
            if refs := self._lanes.swap(parity, a, b, site):
                return refs
            if cells := self._swaps.swap(parity, a.cell, b.cell, site):
                return [Ref(cell) for cell in cells]
        refs = [a, b, self._ref(condition, op.span)]
        (x, y, mask), lane = self._lanes.aligned(refs, site, op.results[0] in self._packed)
        change = builder.multiply(mask, builder.subtract(y, x, site), site)
        first = Ref(builder.add(x, change, site), lane)
        return [first, Ref(builder.subtract(y, change, site), lane)] if is_swap else [first]

    def _pack(self, pair: Sequence[Operand], site: Site) -> Cell:
        if self._inputs.are_free(pair):
            return self._inputs.side_by_side(pair, site.span)
        first, second = (self._ref(operand, site.span) for operand in pair)
        return self._lanes.pack(first, second, site)

    def _carry(self, value: Value) -> None:
        """Values that travel as the lanes of one cell are carried in one."""
        loop, builder = self._loop, self._builder
        assert loop
        before, inside = Site(Part.BEFORE, loop.span), Site(Part.LOOP, loop.span)
        rows = {row[1]: row for row in carried(loop)}
        own = next(current for _, current, _, final in rows.values() if value in (current, final))
        currents = self._partners(
            own, [c for c in rows if c not in self._refs and c not in self._packed]
        )
        firsts, _, followings, finals = zip(*(rows[current] for current in currents), strict=True)

        def gathered(operands: Sequence[Operand], site: Site) -> Cell:
            if self._has_lanes:
                return self._pack([operands[0], operands[-1]], site)
            return self._ref(operands[0], site.span).cell

        first = gathered(firsts, before)
        carry = builder.carry(first, lambda: gathered(followings, inside), loop.span)
        carry.current.name = own.name
        for lane, (current, final) in enumerate(zip(currents, finals, strict=True)):
            self._refs[current] = Ref(carry.current, lane if len(currents) > 1 else None)
            self._refs[final] = self._refs[current]._replace(cell=carry.final)

    def _count(self, loop: Op) -> Cell:
        """The loop's index, which costs an addition in each round."""
        builder, inside = self._builder, Site(Part.LOOP, loop.span)
        first, step = builder.constant(loop.detail.first), builder.constant(loop.detail.step)
        index = builder.carry(first, lambda: builder.add(index.current, step, inside), loop.span)
        return index.current

    def _partners(self, own: Value, free: list[Value]) -> Sequence[Value]:
        """`own` and the other of the `free` values that it is packed or swapped with, by lane."""
        for op in self._parts if self._has_lanes else ():
            if op.kind in (Kind.PACK, Kind.SWAP, Kind.SELECT):
                pair = op.operands[-2:][:: -1 if op.kind is Kind.SELECT else 1]
                others = [value for value in free if value in pair]
                if own in others and len(others) == 2:
                    return sorted(others, key=pair.index)
        return [own]

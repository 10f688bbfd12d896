"""Lowers IR with at most one loop, and no calls or branches, to a graph of unit operations.

The machine has nothing but field elements. So a scalar becomes its residue and a bit 0 or 1, and a
choice that CSWAP cannot make becomes a product with that bit. Bits and scalars are lowered only on
demand, because most of them merely steer swaps or count positions in the key.
"""

from collections.abc import Sequence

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
from .sequencing import rename_cells, sequence
from .swaps import Swaps
from .wiring import Wiring


def lower_to_graph(
    main: Function, inputs: Sequence[Port], target: KummerTarget, field: Field, stretches: bool
) -> DataflowGraph:
    """The graph of an entry. `stretches` lets the host repeat the bits of the key."""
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
        """The values that stand for a pair of values, one in each lane."""
        self._has_lanes = bool(self._packed)
        self._refs: dict[Operand, Ref] = {}
        """The place of each value that has been lowered so far."""
        self._parts = _parts_of(main, loop)

    def graph(self) -> DataflowGraph:
        main, builder, wiring = self._main, self._builder, self._wiring
        for op in self._parts:  # bits, scalars and conversions wait until they are needed
            is_field_work = op.results[0].type is Type.FIELD and op.kind is not Kind.TO_FIELD
            if is_field_work and op.results[0] not in self._refs:
                self._lower(op)
        outputs = [self._ref(result, main.span) for result in main.body.results]
        # Building a carry's value for the next round may append further carries to the list. The
        # comprehension then visits those too.
        followings = [carry.following() for carry in builder.carries]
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
        renaming = sequence(graph, builder, followings, (self._loop or main).span)
        name_operations(graph, main, self._refs, self._packed, builder.field.size)
        rename_cells(graph, renaming)
        return graph

    def _ref(self, operand: Operand, span: Span) -> Ref:
        """The place of an operand, which is lowered first if it has none yet."""
        if isinstance(operand, Const):
            return Ref(self._builder.constant(operand.value))
        if operand not in self._refs:
            if operand in self._inputs:
                cell, cluster = self._inputs.home(operand, span)
                self._refs[operand] = Ref(cell, cluster if self._has_lanes else None)
            elif operand.op and operand.op in self._parts:
                self._lower(operand.op)
            elif self._loop and operand is self._loop.regions[0].params[0]:
                self._refs[operand] = Ref(self._loop_index(self._loop))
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
        """Builds the graph's operations for one of the IR, and returns where its results are."""
        if op.results[0].type is Type.BIT and (parity := self._key.parity(op.results[0])):
            return [Ref(self._swaps.mask(parity, site))]
        match op.kind:
            case Kind.SWAP | Kind.SELECT:
                return self._choice(op, site)
            case Kind.PACK:
                return [Ref(self._pack(op.operands, site))]
            case Kind.LANE if op.operands[0] in self._packed:
                return [Ref(self._ref(op.operands[0], op.span).cell, op.detail)]
            case Kind.LANE | Kind.TO_FIELD | Kind.TO_INTEGER:
                return [self._ref(op.operands[0], op.span)]
            case Kind.GREATER if self._tests_input_bit(op):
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

    def _tests_input_bit(self, greater: Op) -> bool:
        """Whether a comparison is `x > 0` for an input of type `bit`, which is just x."""
        left, right = greater.operands
        return right == integer(0) and self._inputs.is_bit(left)

    def _arithmetic(self, kind: Kind, a: Cell, b: Cell, site: Site) -> Cell:
        """Arithmetic in the field, or logic on bits that are 0 or 1 in it. NOT ignores `b`."""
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
                return self._swaps.xor(a, b, site)
            case Kind.OR:
                return builder.subtract(builder.add(a, b, site), builder.multiply(a, b, site), site)
        raise AssertionError(f"{kind} should have been expanded")

    def _choice(self, op: Op, site: Site) -> Sequence[Ref]:
        """The results of a swap or a selection: by CSWAP if it can, and otherwise by a product."""
        parity, pair = self._key.parity(op.operands[0]), _swapped_pair(op)
        if self._has_lanes and parity and self._inputs.are_free(pair):
            cell = self._pack(pair, site)
            a, b = Ref(cell, 0), Ref(cell, 1)
        else:
            a, b = (self._ref(operand, op.span) for operand in pair)
        if parity:
            if op.kind is Kind.SELECT and (chosen := self._lanes.select(parity, b, a, site)):
                return [chosen]
            if refs := self._lanes.swap(parity, a, b, site):
                return refs[: len(op.results)]
            if cells := self._swaps.swap(parity, a.cell, b.cell, site):
                return [Ref(cell) for cell in cells[: len(op.results)]]
        return self._choice_by_product(op, a, b, site)

    def _choice_by_product(self, op: Op, a: Ref, b: Ref, site: Site) -> Sequence[Ref]:
        """Computes `a + bit * (b - a)`, and for a swap `b - bit * (b - a)` too."""
        builder = self._builder
        refs = [a, b, self._ref(op.operands[0], op.span)]
        (x, y, mask), lane = self._lanes.aligned(refs, site, op.results[0] in self._packed)
        change = builder.multiply(mask, builder.subtract(y, x, site), site)
        results = [Ref(builder.add(x, change, site), lane)]
        if op.kind is Kind.SWAP:
            results.append(Ref(builder.subtract(y, change, site), lane))
        return results

    def _pack(self, pair: Sequence[Operand], site: Site) -> Cell:
        """A cell with one of the pair in each lane."""
        if self._inputs.are_free(pair):
            return self._inputs.side_by_side(pair, site.span)
        first, second = (self._ref(operand, site.span) for operand in pair)
        return self._lanes.pack(first, second, site)

    def _carry(self, value: Value) -> None:
        """Lowers the loop-carried value of which `value` is the current or the final form.

        Two values that are packed or swapped together are carried as the lanes of one cell.
        """
        loop = self._loop
        assert loop
        first_of: dict[Value, Operand] = {}
        following_of: dict[Value, Operand] = {}
        final_of: dict[Value, Value] = {}
        for first, current, following, final in carried(loop):
            first_of[current], following_of[current], final_of[current] = first, following, final
        own = next(current for current, final in final_of.items() if value in (current, final))
        free = [each for each in final_of if each not in self._refs and each not in self._packed]
        currents = self._with_partner(own, free)

        def gathered(form_of: dict[Value, Operand], part: Part) -> Cell:
            if self._has_lanes:  # a value without a partner goes into both lanes
                pair = [form_of[currents[0]], form_of[currents[-1]]]
                return self._pack(pair, Site(part, loop.span))
            return self._ref(form_of[own], loop.span).cell

        first = gathered(first_of, Part.BEFORE)
        carry = self._builder.carry(first, lambda: gathered(following_of, Part.LOOP), loop.span)
        carry.current.name = own.name
        for position, current in enumerate(currents):
            lane = position if len(currents) > 1 else None
            self._refs[current] = Ref(carry.current, lane)
            self._refs[final_of[current]] = Ref(carry.final, lane)

    def _loop_index(self, loop: Op) -> Cell:
        """The loop's index, which costs an addition in each round."""
        builder, inside = self._builder, Site(Part.LOOP, loop.span)
        first, step = builder.constant(loop.detail.first), builder.constant(loop.detail.step)
        index = builder.carry(first, lambda: builder.add(index.current, step, inside), loop.span)
        return index.current

    def _with_partner(self, own: Value, free: list[Value]) -> Sequence[Value]:
        """The values that share a cell with `own`, in the order of their lanes, `own` included.

        `free` has the loop-carried values that are not packed and have no cell yet. The partner is
        one of those that is packed or swapped with `own`. Without a partner, `own` is alone.
        """
        if not self._has_lanes:
            return [own]
        for op in self._parts:
            if op.kind in (Kind.PACK, Kind.SWAP, Kind.SELECT):
                pair = op.operands if op.kind is Kind.PACK else _swapped_pair(op)
                members = [value for value in free if value in pair]
                if own in members and len(members) == 2:
                    return sorted(members, key=pair.index)
        return [own]


def _parts_of(main: Function, loop: Op | None) -> dict[Op, Part]:
    """The section of each operation but the loop itself, in the order of the program."""
    parts: dict[Op, Part] = {}
    part = Part.BEFORE
    for op in main.body.ops:
        if op is loop:
            parts |= dict.fromkeys(op.regions[0].ops, Part.LOOP)
            part = Part.AFTER
        else:
            parts[op] = part
    return parts


def _swapped_pair(op: Op) -> list[Operand]:
    """The pair that a swap exchanges. A selection is the first result of swapping its pair."""
    if op.kind is Kind.SELECT:
        _, if_set, if_clear = op.operands
        return [if_clear, if_set]
    return op.operands[1:]

"""IR with at most one loop, to a graph.

The machine has nothing but field elements. So a scalar becomes its residue and a bit 0 or 1, and a
choice that CSWAP cannot make becomes a product with that bit.
"""

from collections.abc import Sequence

from ...diagnostics import Span, UserError
from ...fields import Field
from ...isa import Port
from ...isa.kummer.target import KummerTarget
from ..ir import Const, Function, Kind, Op, Operand, Type, Value, carried, integer, made_by
from .building import GraphBuilder, Site
from .graph import Cell, Graph, Home, Input, Part
from .key import Key
from .lanes import Lanes, Ref
from .sequencing import sequence
from .swaps import Swaps
from .wiring import Wiring


def lower_to_graph(
    main: Function, inputs: Sequence[Port], target: KummerTarget, field: Field, stretches: bool
) -> Graph:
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
        self._ports = ports
        self._wiring = wiring
        self._in_key = wiring.placed_ports()
        self._key = Key(wiring, loop)
        self._builder = builder
        self._swaps = Swaps(self._builder, self._key, (loop or main).span)
        self._lanes = Lanes(self._builder, self._swaps)
        self._has_lanes = any(op.kind is Kind.PACK for op in main.walk())
        self._refs: dict[Operand, Ref] = {}
        self._homes: dict[int, Home] = {}
        self._parts: dict[Op, Part] = {}
        part = Part.BEFORE
        for op in main.body.ops:
            if op is loop:
                self._parts |= dict.fromkeys(op.regions[0].ops, Part.LOOP)
                part = Part.AFTER
            else:
                self._parts[op] = part

    def graph(self) -> Graph:
        main, builder, wiring = self._main, self._builder, self._wiring
        for op in self._parts:  # bits, scalars and conversions wait until they are needed
            is_field_work = op.results[0].type is Type.FIELD and op.kind is not Kind.TO_FIELD
            if is_field_work and op.results[0] not in self._refs:
                self._lower(op)
        outputs = [self._ref(result, main.span) for result in main.body.results]
        followings = [carry.following() for carry in builder.carries]  # this may add carries
        for number, value in enumerate(main.body.params):
            if number not in self._in_key:
                self._ref(value, main.span)
        builder.sections[Part.BEFORE].advances = wiring.skipped
        builder.sections[Part.LOOP].advances = wiring.advances * wiring.repeats
        for operation in builder.sections[Part.LOOP].operations:
            operation.epoch *= wiring.repeats
        rounds = self._loop.detail.rounds if self._loop else 0
        homes = [Home(ref.cell, ref.lane or 0) for ref in outputs]
        graph = Graph(
            main.name, main.span, builder.sections, rounds, set(), self._homes, homes, self._in_key
        )
        return sequence(graph, builder, followings, (self._loop or main).span)

    def _ref(self, operand: Operand, span: Span) -> Ref:
        if isinstance(operand, Const):
            return Ref(self._builder.constant(operand.value))
        if operand not in self._refs:
            if operand in self._main.body.params:
                self._place_inputs([operand], span)
            elif operand.op in self._parts:
                assert operand.op
                self._lower(operand.op)
            else:
                self._carry(operand)
        return self._refs[operand]

    def _lower(self, op: Op) -> None:
        site = Site(self._parts[op], op.span, op.kept)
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
            case Kind.LANE:
                return [Ref(self._ref(op.operands[0], op.span).cell, op.detail)]
            case Kind.TO_FIELD | Kind.TO_INTEGER:
                return [self._ref(op.operands[0], op.span)]
            case Kind.GREATER if op.operands[1] == integer(0) and self._is_bit(op.operands[0]):
                return [self._ref(op.operands[0], op.span)]
            case Kind.EQUAL | Kind.GREATER:
                hint = "only the bits of an input can steer it; let the host compare"
                raise self._cannot("compare", op.span, hint)
            case _:
                cells, lane = self._lanes.aligned(
                    [self._ref(x, op.span) for x in op.operands], site
                )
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
        if self._has_lanes and parity and all(self._is_unplaced(operand) for operand in pair):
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
        (x, y, mask), lane = self._lanes.aligned([a, b, self._ref(condition, op.span)], site)
        change = builder.multiply(mask, builder.subtract(y, x, site), site)
        first = Ref(builder.add(x, change, site), lane)
        return [first, Ref(builder.subtract(y, change, site), lane)] if is_swap else [first]

    def _pack(self, pair: Sequence[Operand], site: Site) -> Cell:
        leaves = list(map(_unconverted, pair))
        has_input = any(isinstance(leaf, Value) for leaf in leaves)
        if has_input and leaves[0] is not leaves[1] and all(map(self._is_unplaced, leaves)):
            return self._place_inputs(leaves, site.span)
        first, second = (self._ref(operand, site.span) for operand in pair)
        return self._lanes.pack(first, second, site)

    def _is_unplaced(self, operand: Operand) -> bool:
        leaf = _unconverted(operand)
        return isinstance(leaf, Const) or (
            leaf in self._main.body.params and leaf not in self._refs
        )

    def _is_bit(self, operand: Operand) -> bool:
        params = self._main.body.params
        return operand in params and self._ports[params.index(operand)].type == "bit"

    def _place_inputs(self, leaves: Sequence[Operand], span: Span) -> Cell:
        """A cell whose clusters the host fills with these inputs, or that hold these constants."""
        cell = Cell()
        for cluster, leaf in enumerate(leaves):
            if isinstance(leaf, Const):
                cell.contents += self._builder.constant(leaf.value).contents[:1]
                continue
            number = self._main.body.params.index(leaf)
            if number in self._in_key:
                hint = "the host can give the same value as a second input"
                raise self._cannot(
                    f"compute with `{leaf.name}`, whose bits are in its key", span, hint
                )
            cell.name, cell.contents = leaf.name, (*cell.contents, Input(number))
            self._homes[number] = Home(cell, cluster)
            self._refs[leaf] = Ref(cell, cluster if self._has_lanes else None)
        cell.contents += (None,) * (self._builder.target.clusters - len(leaves))
        return cell

    def _carry(self, value: Value) -> None:
        """Values that travel as the lanes of one cell are carried in one."""
        loop, builder = self._loop, self._builder
        assert loop
        before, inside = Site(Part.BEFORE, loop.span), Site(Part.LOOP, loop.span)
        if value is loop.regions[0].params[0]:
            first, step = builder.constant(loop.detail.first), builder.constant(loop.detail.step)
            index = builder.carry(
                first, lambda: builder.add(index.current, step, inside), loop.span
            )
            self._refs[value] = Ref(index.current)
            return
        rows = {row[1]: row for row in carried(loop)}
        own = next(current for _, current, _, final in rows.values() if value in (current, final))
        currents = self._partners(own, [current for current in rows if current not in self._refs])
        firsts, _, followings, finals = zip(*(rows[current] for current in currents), strict=True)

        def gathered(operands: Sequence[Operand], site: Site) -> Cell:
            if self._has_lanes:
                return self._pack([operands[0], operands[-1]], site)
            return self._ref(operands[0], site.span).cell

        carry = builder.carry(
            gathered(firsts, before), lambda: gathered(followings, inside), loop.span
        )
        carry.current.name = own.name
        for lane, (current, final) in enumerate(zip(currents, finals, strict=True)):
            self._refs[current] = Ref(carry.current, lane if len(currents) > 1 else None)
            self._refs[final] = self._refs[current]._replace(cell=carry.final)

    def _partners(self, own: Value, free: list[Value]) -> Sequence[Value]:
        for op in self._parts if self._has_lanes else ():
            pair = op.operands[-2:][:: -1 if op.kind is Kind.SELECT else 1]
            others = [value for value in free if value in pair]
            if (
                op.kind in (Kind.PACK, Kind.SWAP, Kind.SELECT)
                and own in others
                and len(others) == 2
            ):
                return sorted(others, key=pair.index)
        return [own]

    def _cannot(self, what: str, span: Span, hint: str) -> UserError:
        return UserError(f"target {self._builder.target.name} cannot {what}", span, hint)


def _unconverted(operand: Operand) -> Operand:
    conversion = made_by(operand, Kind.TO_FIELD)
    return conversion.operands[0] if conversion else operand

"""Checks that the IR is well formed. The tests run it after every pass."""

from collections.abc import Sequence

from ..diagnostics import InternalError
from .ir import CONDITIONS, LOOPS, Block, Function, Kind, Op, Operand, Type, Value, types_of

_TAKE_BITS = {Kind.NOT, Kind.AND, Kind.OR, Kind.XOR, Kind.REJECT, Kind.CHECK, Kind.IF}
_TAKE_ALIKE = {Kind.ADD, Kind.SUB, Kind.MUL, Kind.WORD_XOR}


def verify(main: Function, after: str) -> None:
    """Raises an internal error, which blames the pass `after`, unless the IR is well formed.

    Every value must be defined once, before its uses and in their scope, and all types must agree.
    """
    verifier = _Verifier(after)
    for function in main.with_callees():
        verifier.block(function.body, set())


class _Verifier:
    def __init__(self, after: str) -> None:
        self._after = after
        self._made: set[Value] = set()

    def block(self, block: Block, visible: set[Value]) -> None:
        own = list(block.params)
        self._define(block.params, visible)
        for op in block.ops:
            self._use(op.operands, visible)
            for region in op.regions:
                self.block(region, visible)
            self._require(_is_well_typed(op), f"the {op.kind.name} at {op.span} is ill-typed")
            self._require(all(r.op is op for r in op.results), "a value has lost its operation")
            self._define(op.results, visible)
            own += op.results
        self._use(block.results, visible)
        visible.difference_update(own)

    def _define(self, values: Sequence[Value], visible: set[Value]) -> None:
        self._require(self._made.isdisjoint(values), "a value is made twice")
        self._made.update(values)
        visible.update(values)

    def _use(self, operands: Sequence[Operand], visible: set[Value]) -> None:
        for operand in operands:
            if isinstance(operand, Value):
                self._require(operand in visible, f"`{operand.name}` is used where it is not made")

    def _require(self, holds: bool, flaw: str) -> None:
        if not holds:
            raise InternalError(f"after the pass `{self._after}`, {flaw}")


def _is_well_typed(op: Op) -> bool:
    operands, results = types_of(op.operands), types_of(op.results)
    if op.kind in _TAKE_BITS and set(operands) != {Type.BIT}:
        return False
    if op.kind in LOOPS:
        (body,) = op.regions
        if op.kind is Kind.LOOP:
            taken, given = [Type.INTEGER, *operands], operands
        else:
            taken, given = operands, [*operands, Type.BIT]
        return (types_of(body.params), types_of(body.results), results) == (taken, given, operands)
    match op.kind:
        case Kind.IF:
            return all(types_of(arm.results) == results for arm in op.regions)
        case Kind.CALL:
            body = op.detail.body
            return (types_of(body.params), types_of(body.results)) == (operands, results)
        case Kind.SELECT | Kind.SWAP:
            return operands == [Type.BIT, results[0], results[-1]]
        case Kind.EQUAL | Kind.GREATER if operands[0] is not operands[1]:
            return False
    if op.kind in _TAKE_ALIKE:
        return operands == results * 2
    return op.kind not in CONDITIONS or results == [Type.BIT]

"""Tools that make IR.

A `Builder` appends operations to a block, with constant folding and value numbering. A `Rewriter`
copies a whole function through a builder. Most passes are rewriters that override `rewrite` for the
few operations that they change, and so leave their input as it was.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from ..diagnostics import Span
from ..diagnostics.numbers import within_limit
from ..fields import Field, PrimeField
from .ir import (
    COMMUTATIVE,
    CONDITIONS,
    LOOPS,
    MODULAR,
    Bindings,
    Block,
    Const,
    Function,
    Kind,
    Modulus,
    Note,
    Op,
    Operand,
    Type,
    Value,
    integer,
    types_of,
)

_ON_INTEGERS: dict[Kind, Callable[..., int]] = {
    Kind.ADD: operator.add,
    Kind.SUB: operator.sub,
    Kind.MUL: operator.mul,
    Kind.WORD_XOR: operator.xor,
    Kind.REMAINDER: operator.mod,
    Kind.SLICE: lambda a, position, width: (a >> max(position, 0)) % (1 << width),
    Kind.TO_INTEGER: int,
    Kind.BIT: lambda a, position: a >> max(position, 0) & 1,
    Kind.EQUAL: operator.eq,
    Kind.GREATER: operator.gt,
    Kind.IS_SET: bool,
    Kind.NOT: operator.not_,
    Kind.AND: operator.and_,
    Kind.OR: operator.or_,
    Kind.XOR: operator.xor,
}


_LANE_MOVES = (Kind.PACK, Kind.LANE)


class Builder:
    """Appends operations to a block, folds constants, and reuses what is already computed."""

    shares_field_work = False
    """Whether equal field operations are merged. Those on bits and integers always are."""

    def __init__(self, field: Field, span: Span) -> None:
        self.field = field
        self.span = span
        """The place in the source that new operations are given."""
        self.in_ordered_block = False
        self.ops: list[Op] = []
        """The operations of the block that is being filled."""
        self.is_naming = True
        """Whether the source's names are recorded for the debugger.

        They are not recorded in speculated code, which may run although the source would skip it.
        """
        self._notes: list[Note] = []
        """The notes that wait for the next operation."""
        self._available: dict[tuple[Any, ...], Sequence[Operand]] = {}
        """The results that are in scope, by the kind, operands and detail of their operation."""

    def emit(self, kind: Kind, *operands: Operand, detail: Any = None) -> Operand:
        """Gives the result of an operation that has one result and no regions.

        The operation is appended only if its result is neither a constant nor already available.
        """
        type = _result_type(kind, operands)
        if kind is Kind.SELECT and isinstance(operands[0], Const):
            return operands[1] if operands[0].value else operands[2]
        if all(isinstance(operand, Const) for operand in operands):
            is_field_arithmetic = type is Type.FIELD and kind is not Kind.TO_FIELD
            if kind in _LANE_MOVES:
                if len(set(operands)) == 1:  # one constant serves all lanes
                    return operands[0]
            elif not (self.in_ordered_block and is_field_arithmetic):
                return Const(type, self._fold(kind, type, operands, detail))
        return self.shared(kind, operands, [type], detail)[0]

    def swap(self, condition: Operand, a: Operand, b: Operand) -> Sequence[Operand]:
        """Gives (b, a) if the condition is set, and (a, b) if it is clear."""
        if isinstance(condition, Const):
            return (b, a) if condition.value else (a, b)
        return self.shared(Kind.SWAP, (condition, a, b), [a.type, b.type])

    def to_form(self, plain: Operand, modulus: Modulus) -> Operand:
        """Converts a number below the modulus to the form in which the machine holds residues."""
        if modulus.radix == 1:
            return plain
        radix_squared = integer(modulus.stored(modulus.radix))
        return self.emit(Kind.MOD_MUL, plain, radix_squared, detail=modulus)

    def from_residue(self, residue: Operand, modulus: Modulus) -> Operand:
        """Converts a residue from the machine's form to a plain number."""
        if modulus.radix == 1:
            return residue
        return self.emit(Kind.MOD_MUL, residue, integer(1), detail=modulus)

    def shared(
        self, kind: Kind, operands: Sequence[Operand], types: Sequence[Type], detail: Any = None
    ) -> Sequence[Operand]:
        """Gives the results of an equal operation that may be reused, or else of a new one."""
        is_ordered = self.in_ordered_block and Type.BIT not in types and kind not in _LANE_MOVES
        if is_ordered or (Type.FIELD in types and not self.shares_field_work):
            return self.append(kind, operands, types, detail, is_ordered=is_ordered)
        key = (kind, frozenset(operands) if kind in COMMUTATIVE else tuple(operands), detail)
        if key not in self._available:
            self._available[key] = self.append(kind, operands, types, detail)
        return self._available[key]

    def append(
        self,
        kind: Kind,
        operands: Sequence[Operand],
        types: Sequence[Type] = (),
        detail: Any = None,
        regions: Sequence[Block] = (),
        is_ordered: bool = False,
    ) -> list[Value]:
        """Appends an operation just as it is given, and gives its results, of these `types`."""
        for region in regions:
            assert types_of(region.results[: len(types)]) == list(types)
        results = [Value(type) for type in types]
        op = Op(kind, list(operands), results, self.span, detail, tuple(regions), is_ordered)
        if self._notes:
            op.notes, self._notes = tuple(self._notes), []
        self.ops.append(op)
        return results

    def name(self, operand: Operand, bindings: Bindings, recent: Sequence[Op] = ()) -> None:
        """Gives an operand names from the source, which hold from here on.

        If one of the `recent` operations defines the operand, they hold from its definition.
        """
        if not self.is_naming:
            return
        if isinstance(operand, Value) and operand.op in recent:
            operand.bindings += bindings
        else:
            self._notes.append(Note(operand, bindings))

    def region(self, params: list[Value], fill: Callable[[], Sequence[Operand]]) -> Block:
        """Builds a nested block: `fill` emits its operations, and returns its results."""
        outer_ops, outer_notes = self.ops, self._notes
        span, in_ordered_block = self.span, self.in_ordered_block
        outer_count = len(self._available)

        self.ops, self._notes = [], []
        results = list(fill())
        block = Block(params, self.ops, results, tuple(self._notes))

        while len(self._available) > outer_count:  # the block's own values go out of scope
            self._available.popitem()
        self.ops, self._notes = outer_ops, outer_notes
        self.span, self.in_ordered_block = span, in_ordered_block
        return block

    def _fold(self, kind: Kind, type: Type, operands: Sequence[Any], detail: Any) -> int:
        """The value of an operation whose operands are all constants."""
        if kind in MODULAR:
            return _fold_modular(kind, operands[0].value, operands[-1].value, detail)
        values = [operand.value for operand in operands]
        if detail is not None:
            values.append(detail)
        if type is not Type.FIELD:
            return within_limit(int(_ON_INTEGERS[kind](*values)), self.span)
        field = self.field
        in_field: dict[Kind, Callable[..., int]] = {
            Kind.ADD: field.add,
            Kind.SUB: field.subtract,
            Kind.MUL: field.multiply,
            Kind.POWER: field.power,
            Kind.SQUARINGS: lambda a, count: field.power(a, 1 << count),
            Kind.TO_FIELD: field.element,
        }
        return in_field[kind](*values)


def _fold_modular(kind: Kind, a: int, b: int, modulus: Modulus) -> int:
    ring = PrimeField(modulus.value)
    inverse_radix = ring.power(modulus.radix, -1)
    match kind:
        case Kind.MOD_ADD:
            return ring.add(a, b)
        case Kind.MOD_SUB:
            return ring.subtract(a, b)
        case Kind.MOD_MUL:
            return ring.multiply(a * b, inverse_radix)
        case Kind.MOD_POWER:
            return modulus.stored(ring.power(a * inverse_radix, b))
        case Kind.MOD_INVERSE:
            return ring.power(a, -1)
        case Kind.TO_RESIDUE:
            return modulus.stored(a)
        case _:
            return ring.element(a)


def _result_type(kind: Kind, operands: Sequence[Operand]) -> Type:
    if kind in CONDITIONS:
        return Type.BIT
    if kind is Kind.TO_FIELD:
        return Type.FIELD
    if kind is Kind.TO_INTEGER:
        return Type.INTEGER
    return operands[-1].type


_NOT_FOLDED = {Kind.BELOW, Kind.REJECT, Kind.CHECK, Kind.CALL, Kind.IF, Kind.ENTRY, *LOOPS}
"""The operations that `emit` cannot make, since they have regions or not exactly one result."""


class Rewriter(Builder):
    """Copies a function and its callees. A pass overrides `rewrite` for what it changes."""

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(field, main.span)
        self.main = main
        self.replacements: dict[Value, Operand] = {}
        """For each value of the old code, the operand that stands for it in the new."""
        self._functions: dict[Function, Function] = {}

    def run(self) -> Function:
        return self.function(self.main)

    def function(self, old: Function) -> Function:
        """The copy of a function, which is made at the first request."""
        if old not in self._functions:
            outer, self._available = self._available, {}
            self._functions[old] = Function(old.name, old.span, self.block(old.body))
            self._available = outer
        return self._functions[old]

    def block(self, old: Block) -> Block:
        """The copy of a block."""
        params = old.fresh_params()
        return self.region(params, lambda: self.splice(old, params))

    def splice(self, block: Block, arguments: Sequence[Operand] = ()) -> list[Operand]:
        """Rewrites the operations of `block` into the current block, and gives its results."""
        replacements = self.replacements
        replacements.update(zip(block.params, arguments, strict=True))
        span, in_ordered_block = self.span, self.in_ordered_block
        for op in block.ops:
            self.span, self.in_ordered_block = op.span, op.is_ordered
            if op.notes:
                self._copy_notes(op.notes)
            first = len(self.ops)
            results = self.rewrite(op, self.replaced(op.operands))
            for old, new in zip(op.results, results, strict=True):
                replacements[old] = new
                if isinstance(new, Value) and new.name is None:
                    new.name = old.name
                if old.bindings:
                    self.name(new, old.bindings, self.ops[first:])
        self._copy_notes(block.notes)
        self.span, self.in_ordered_block = span, in_ordered_block
        return self.replaced(block.results)

    def speculated(self, arm: Block) -> list[Operand]:
        """Splices an arm of an `if` without its names, since the source may take the other."""
        was_naming, self.is_naming = self.is_naming, False
        results = self.splice(arm)
        self.is_naming = was_naming
        return results

    def _copy_notes(self, notes: Sequence[Note]) -> None:
        if self.is_naming:
            self._notes += [Note(self.replacement_of(old), bindings) for old, bindings in notes]

    def replacement_of(self, old: Operand) -> Operand:
        """The operand of the new code that stands for one of the old."""
        return self.replacements[old] if isinstance(old, Value) else old

    def replaced(self, operands: Sequence[Operand]) -> list[Operand]:
        """The operands of the new code that stand for these of the old."""
        return [self.replacements[x] if isinstance(x, Value) else x for x in operands]

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        """Emits the new code for an old operation, and gives what replaces its results.

        `operands` belong to the new code, and `op.operands` to the old.
        """
        if op.kind is Kind.SWAP:
            return self.swap(*operands)
        if op.kind not in _NOT_FOLDED:
            return [self.emit(op.kind, *operands, detail=op.detail)]
        if op.kind is Kind.IF and isinstance(operands[0], Const):
            if_set, if_clear = op.regions
            return self.splice(if_set if operands[0].value else if_clear)
        detail = self.function(op.detail) if op.kind is Kind.CALL else op.detail
        regions = [self.block(region) for region in op.regions]
        return self.append(op.kind, operands, types_of(op.results), detail, regions, op.is_ordered)

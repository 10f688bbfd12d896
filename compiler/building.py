"""Making IR, and remaking it: most passes copy a function through a `Rewriter`."""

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


class Builder:
    """Appends operations to a block. It folds constants, and reuses what is already computed."""

    shares_field_work = False
    """Bits and integers are always shared; field operations only by the optimiser."""

    def __init__(self, field: Field, span: Span) -> None:
        self.field = field
        self.span = span
        self.in_ordered_block = False
        self.ops: list[Op] = []
        self.is_naming = True
        """Not in code that runs whether or not the source would run it."""
        self._notes: list[Note] = []
        self._available: dict[tuple[Any, ...], Sequence[Operand]] = {}

    def emit(self, kind: Kind, *operands: Operand, detail: Any = None) -> Operand:
        """An operation with one result and no regions."""
        type = _result_type(kind, operands)
        if kind is Kind.SELECT and isinstance(operands[0], Const):
            return operands[1 if operands[0].value else 2]
        is_constant = all(isinstance(operand, Const) for operand in operands)
        if is_constant and kind in (Kind.PACK, Kind.LANE):
            if len(set(operands)) == 1:
                return operands[0]
        elif is_constant and not (
            self.in_ordered_block and type is Type.FIELD and kind is not Kind.TO_FIELD
        ):
            return Const(type, self._fold(kind, type, operands, detail))
        return self.shared(kind, operands, [type], detail)[0]

    def swap(self, condition: Operand, a: Operand, b: Operand) -> Sequence[Operand]:
        if isinstance(condition, Const):
            return (b, a) if condition.value else (a, b)
        return self.shared(Kind.SWAP, (condition, a, b), [a.type, b.type])

    def to_form(self, plain: Operand, modulus: Modulus) -> Operand:
        """A number below the modulus, as the machine holds a residue."""
        if modulus.radix == 1:
            return plain
        return self.emit(
            Kind.MOD_MUL, plain, integer(modulus.stored(modulus.radix)), detail=modulus
        )

    def from_residue(self, residue: Operand, modulus: Modulus) -> Operand:
        if modulus.radix == 1:
            return residue
        return self.emit(Kind.MOD_MUL, residue, integer(1), detail=modulus)

    def shared(
        self, kind: Kind, operands: Sequence[Operand], types: Sequence[Type], detail: Any = None
    ) -> Sequence[Operand]:
        is_ordered = (
            self.in_ordered_block and Type.BIT not in types and kind not in (Kind.PACK, Kind.LANE)
        )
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
        for region in regions:
            assert [value.type for value in region.results[: len(types)]] == list(types)
        results = [Value(type) for type in types]
        op = Op(kind, list(operands), results, self.span, detail, tuple(regions), is_ordered)
        if self._notes:
            op.notes, self._notes = tuple(self._notes), []
        self.ops.append(op)
        return results

    def name(self, operand: Operand, bindings: Bindings, made_by: Sequence[Op] = ()) -> None:
        """The names hold from here on; or from its making, if that was one of these operations."""
        if not self.is_naming:
            return
        if isinstance(operand, Value) and operand.op in made_by:
            operand.bindings += bindings
        else:
            self._notes.append(Note(operand, bindings))

    def region(self, params: list[Value], fill: Callable[[], Sequence[Operand]]) -> Block:
        """The block that `fill` emits, with what it returns as the results."""
        outer, span, in_ordered_block, known = (
            self.ops,
            self.span,
            self.in_ordered_block,
            len(self._available),
        )
        self.ops, notes, self._notes = [], self._notes, []
        results = list(fill())
        block, self._notes = Block(params, self.ops, results, tuple(self._notes)), notes
        while len(self._available) > known:
            self._available.popitem()
        self.ops, self.span, self.in_ordered_block = outer, span, in_ordered_block
        return block

    def _fold(self, kind: Kind, type: Type, operands: Sequence[Any], detail: Any) -> int:
        if kind in MODULAR:
            return _fold_modular(kind, operands[0].value, operands[-1].value, detail)
        values = [operand.value for operand in operands] + ([] if detail is None else [detail])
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
    unscale = ring.power(modulus.radix, -1)
    match kind:
        case Kind.MOD_ADD:
            return ring.add(a, b)
        case Kind.MOD_SUB:
            return ring.subtract(a, b)
        case Kind.MOD_MUL:
            return ring.multiply(a * b, unscale)
        case Kind.MOD_POWER:
            return modulus.stored(ring.power(a * unscale, b))
        case Kind.MOD_INVERSE:
            return ring.power(a, -1)
        case Kind.TO_RESIDUE:
            return modulus.stored(a)
        case _:
            return ring.element(a)


def _result_type(kind: Kind, operands: Sequence[Operand]) -> Type:
    if kind in CONDITIONS:
        return Type.BIT
    if kind in (Kind.TO_FIELD, Kind.TO_INTEGER):
        return Type.FIELD if kind is Kind.TO_FIELD else Type.INTEGER
    return operands[-1].type


_VERBATIM = {Kind.BELOW, Kind.REJECT, Kind.CHECK, Kind.CALL, Kind.IF, Kind.ENTRY, *LOOPS}


class Rewriter(Builder):
    """Copies a function and its callees. A pass overrides `rewrite` for what it changes."""

    def __init__(self, main: Function, field: Field) -> None:
        super().__init__(field, main.span)
        self.main = main
        self.replacements: dict[Value, Operand] = {}
        self._functions: dict[Function, Function] = {}

    def run(self) -> Function:
        return self.function(self.main)

    def function(self, old: Function) -> Function:
        if old not in self._functions:
            outer, self._available = self._available, {}
            self._functions[old] = Function(old.name, old.span, self.block(old.body))
            self._available = outer
        return self._functions[old]

    def block(self, old: Block) -> Block:
        params = [Value(param.type, param.name) for param in old.params]
        return self.region(params, lambda: self.splice(old, params))

    def splice(self, block: Block, arguments: Sequence[Operand] = ()) -> list[Operand]:
        """Rewrite the operations of `block` into the current one, and give its results."""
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
        """Splices an arm of an `if`. It may not be the one that the source takes."""
        was_naming, self.is_naming = self.is_naming, False
        results = self.splice(arm)
        self.is_naming = was_naming
        return results

    def _copy_notes(self, notes: Sequence[Note]) -> None:
        for operand, bindings in notes if self.is_naming else ():
            new = self.replacements[operand] if isinstance(operand, Value) else operand
            self._notes.append(Note(new, bindings))

    def replaced(self, operands: Sequence[Operand]) -> list[Operand]:
        return [self.replacements[x] if isinstance(x, Value) else x for x in operands]

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind is Kind.SWAP:
            return self.swap(*operands)
        if op.kind not in _VERBATIM:
            return [self.emit(op.kind, *operands, detail=op.detail)]
        if op.kind is Kind.IF and isinstance(operands[0], Const):
            return self.splice(op.regions[not operands[0].value])
        detail = self.function(op.detail) if op.kind is Kind.CALL else op.detail
        regions = [self.block(region) for region in op.regions]
        return self.append(
            op.kind, operands, [r.type for r in op.results], detail, regions, op.is_ordered
        )

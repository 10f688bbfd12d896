"""Takes integers to residues, in the way that their ranges allow.

Long division does a small quotient best, and `integers.py` spells that out. A larger one takes the
multiplier, or a loop over the bits. A sum or a product that the machine cannot hold is computed
on residues, so that `(a*b + c) % m` needs no wide integer.
"""

from collections.abc import Sequence

from ...diagnostics import UserError, brief
from ...fields import Field
from .. import operations
from ..backend import Traits
from ..building import Rewriter
from ..deadcode import remove_dead_code
from ..ir import MODULAR, Const, Function, Kind, Modulus, Op, Operand, Value, integer
from ..ranges import Bounds, Interval, Ranges

_QUOTIENT_BITS, _QUOTIENT_BITS_WITH_MULTIPLIER = 32, 2
"""The most for which long division is written out."""
_ON_RESIDUES = {Kind.ADD: Kind.MOD_ADD, Kind.SUB: Kind.MOD_SUB, Kind.MUL: Kind.MOD_MUL}


def reduce_integers(
    main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
) -> Function:
    """`inputs` are the ranges of what the host may load."""
    if not any(op.kind in (Kind.REMAINDER, *MODULAR) for op in main.walk()):
        return main
    return remove_dead_code(_Reducer(main, field, traits, inputs).run(), keep_field_work=True)


class _Reducer(Rewriter):
    def __init__(
        self, main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
    ) -> None:
        super().__init__(main, field)
        self._traits = traits
        self._inputs = set(main.inputs)
        self._at = Ranges(main, inputs, field.size, Interval(0, traits.integer_modulus - 1)).at

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind in MODULAR and op.detail.value > self._traits.integer_modulus:
            most = brief(self._traits.integer_modulus - 1)
            message = f"target {self._traits.name} cannot work modulo {brief(op.detail.value)}"
            raise UserError(message, op.span, f"its integers run from 0 to {most}")
        if op.kind not in (Kind.TO_RESIDUE, Kind.REMAINDER):
            return super().rewrite(op, operands)
        if op not in self._at:  # never reached, so any value will do
            return [integer(0)]
        (dividend,), (bounds,) = op.operands, self._at[op]
        if op.kind is Kind.TO_RESIDUE:
            return [self._residue(dividend, bounds, op.detail)]
        modulus = self._traits.modulus(op.detail)
        is_beyond = not 1 < modulus.value <= self._traits.integer_modulus
        if is_beyond or self._suits_division(dividend, bounds, modulus):
            return super().rewrite(op, operands)
        return [self.from_residue(self._residue(dividend, bounds, modulus), modulus)]

    def _residue(self, old: Operand, bounds: Bounds, modulus: Modulus) -> Operand:
        """The residue of an operand of the old code, in the machine's form."""
        (value,) = self.replaced([old])
        if isinstance(value, Const):
            return integer(modulus.stored(value.value))
        is_held = self._is_held(old, bounds)
        if is_held and modulus.takes_words:
            return self.emit(Kind.TO_RESIDUE, value, detail=modulus)
        if not self._suits_division(old, bounds, modulus):
            step = old.op if isinstance(old, Value) else None
            if step and step.kind in _ON_RESIDUES and not is_held:
                pairs = zip(step.operands, self._at[step], strict=True)
                parts = [self._residue(*pair, modulus) for pair in pairs]
                return self.emit(_ON_RESIDUES[step.kind], *parts, detail=modulus)
            if is_held and bounds:
                width = integer(bounds.high.bit_length())
                return self.to_form(self.emit(Kind.MOD_SCAN, value, width, detail=modulus), modulus)
        return self.to_form(self.emit(Kind.REMAINDER, value, detail=modulus.value), modulus)

    def _is_held(self, old: Operand, bounds: Bounds) -> bool:
        """Whether a slot can hold the integer itself."""
        traits = self._traits
        limit = 1 << traits.slot_bits if old in self._inputs else traits.integer_modulus
        return bool(bounds and bounds.within(limit)) and self._can_multiply(old)

    def _can_multiply(self, old: Operand) -> bool:
        """False if the sum or the product has a product of two scalars, and the target has none."""
        if operations.INTEGER_PRODUCT in self._traits.operations:
            return True
        seen, pending = set[Op](), [old]
        while pending:
            step = part.op if isinstance(part := pending.pop(), Value) else None
            if step and step.kind in _ON_RESIDUES and step not in seen:
                if step.kind is Kind.MUL and all(isinstance(x, Value) for x in step.operands):
                    return False
                seen.add(step)
                pending += step.operands
        return True

    def _suits_division(self, old: Operand, bounds: Bounds, modulus: Modulus) -> bool:
        """Whether `integers.py` can take the remainder, in a few steps."""
        if bounds is None or not self._can_multiply(old):
            return False
        m, limit = modulus.value, self._traits.integer_modulus
        quotient = bounds.high // m - bounds.low // m
        bits = _QUOTIENT_BITS_WITH_MULTIPLIER if modulus.takes_words else _QUOTIENT_BITS
        if quotient >> bits and m.bit_count() > 1:
            return False
        if bounds.high - min(0, bounds.low // m * m) < limit:
            return True
        step = old.op if isinstance(old, Value) else None
        if not step or step.kind not in (Kind.ADD, Kind.SUB):
            return False
        first, second = self._at[step]
        if isinstance(step.operands[1], Const):
            return bool(first and first.within(limit))
        return bool(first and second and first.within(m) and second.within(m))

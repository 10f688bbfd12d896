"""Reduces integers modulo m, by the method that suits the range of each.

If the quotient has few bits, long division is best, and the `%` is left for `integers.py` to
expand. A larger quotient needs the target's multiplier, or else a loop over the integer's bits. A
sum or a product that is too wide for the machine is computed on residues, so that `(a*b + c) % m`
needs no wide integer.
"""

from collections.abc import Sequence

from ...diagnostics import UserError, brief
from ...fields import Field
from ...graphs import post_order
from .. import operations
from ..backend import Traits
from ..building import Rewriter
from ..deadcode import remove_dead_code
from ..ir import MODULAR, Const, Function, Kind, Modulus, Op, Operand, Value, integer
from ..ranges import Bounds, Interval, Ranges
from ..ranges.intervals import is_within

_QUOTIENT_BITS, _QUOTIENT_BITS_WITH_MULTIPLIER = 32, 2
"""The most bits of a quotient for which long division is written out."""
_ON_RESIDUES = {Kind.ADD: Kind.MOD_ADD, Kind.SUB: Kind.MOD_SUB, Kind.MUL: Kind.MOD_MUL}


def reduce_integers(
    main: Function, field: Field, traits: Traits, inputs: Sequence[Interval]
) -> Function:
    """Rewrites conversions to residues, and wide remainders. `inputs` bound `main.inputs`."""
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
        machine_range = Interval(0, traits.integer_modulus - 1)
        self._bounds_at = Ranges(main, inputs, field.size, machine_range).at

    def rewrite(self, op: Op, operands: list[Operand]) -> Sequence[Operand]:
        if op.kind in MODULAR and op.detail.value > self._traits.integer_modulus:
            most = brief(self._traits.integer_modulus - 1)
            message = f"target {self._traits.name} cannot work modulo {brief(op.detail.value)}"
            raise UserError(message, op.span, f"its integers run from 0 to {most}")
        if op.kind not in (Kind.TO_RESIDUE, Kind.REMAINDER):
            return super().rewrite(op, operands)
        if op not in self._bounds_at:  # never reached, so any value will do
            return [integer(0)]
        (dividend,) = op.operands
        (bounds,) = self._bounds_at[op]
        if op.kind is Kind.TO_RESIDUE:
            return [self._residue(dividend, bounds, op.detail)]
        modulus = self._traits.modulus(op.detail)
        is_unsuitable = not 1 < modulus.value <= self._traits.integer_modulus
        if is_unsuitable or self._suits_division(dividend, bounds, modulus):
            return super().rewrite(op, operands)
        return [self.from_residue(self._residue(dividend, bounds, modulus), modulus)]

    def _residue(self, old: Operand, bounds: Bounds, modulus: Modulus) -> Operand:
        """The residue of an operand of the old code, in the machine's form.

        A sum may be of any length, so its tree is walked with a stack: an operation waits in
        `pending` below its operands, and finds their residues on top of `residues`.
        """
        pending: list[tuple[Operand, Bounds] | Kind] = [(old, bounds)]
        residues: list[Operand] = []
        while pending:
            item = pending.pop()
            if isinstance(item, Kind):
                second, first = residues.pop(), residues.pop()
                residues.append(self.emit(item, first, second, detail=modulus))
            elif step := self._step_on_residues(*item, modulus):
                pending.append(_ON_RESIDUES[step.kind])
                pending += reversed(list(zip(step.operands, self._bounds_at[step], strict=True)))
            else:
                residues.append(self._reduced_whole(*item, modulus))
        return residues.pop()

    def _step_on_residues(self, old: Operand, bounds: Bounds, modulus: Modulus) -> Op | None:
        """The sum or product that gives an operand, if that must be computed on residues."""
        step = _arithmetic_step(old)
        if not step or isinstance(self.replacement_of(old), Const):
            return None
        if self._fits_a_slot(old, bounds) or self._suits_division(old, bounds, modulus):
            return None
        return step

    def _reduced_whole(self, old: Operand, bounds: Bounds, modulus: Modulus) -> Operand:
        """The residue of an operand that is first computed as an integer."""
        value = self.replacement_of(old)
        if isinstance(value, Const):
            return integer(modulus.stored(value.value))
        fits_a_slot = self._fits_a_slot(old, bounds)
        if fits_a_slot and modulus.takes_words:
            return self.emit(Kind.TO_RESIDUE, value, detail=modulus)
        if fits_a_slot and bounds and not self._suits_division(old, bounds, modulus):
            width = integer(bounds.high.bit_length())
            return self.to_form(self.emit(Kind.MOD_SCAN, value, width, detail=modulus), modulus)
        return self.to_form(self.emit(Kind.REMAINDER, value, detail=modulus.value), modulus)

    def _fits_a_slot(self, old: Operand, bounds: Bounds) -> bool:
        """Whether the target can compute the integer itself, and hold it in a slot."""
        traits = self._traits
        limit = 1 << traits.slot_bits if old in self._inputs else traits.integer_modulus
        return is_within(bounds, limit) and self._can_multiply(old)

    def _can_multiply(self, old: Operand) -> bool:
        """Whether the target can do every product in the arithmetic that defines an integer."""
        if operations.INTEGER_PRODUCT in self._traits.operations:
            return True
        steps = map(_arithmetic_step, post_order(old, _last_operand_first))
        products = (step for step in steps if step and step.kind is Kind.MUL)
        return all(any(isinstance(x, Const) for x in product.operands) for product in products)

    def _suits_division(self, old: Operand, bounds: Bounds, modulus: Modulus) -> bool:
        """Whether `integers.py` can compute this remainder, and would need only a few steps."""
        if bounds is None or not self._can_multiply(old):
            return False
        m, limit = modulus.value, self._traits.integer_modulus
        quotient = bounds.high // m - bounds.low // m
        bits = _QUOTIENT_BITS_WITH_MULTIPLIER if modulus.takes_words else _QUOTIENT_BITS
        if quotient.bit_length() > bits and m.bit_count() > 1:
            return False
        lift = max(0, -(bounds.low // m) * m)  # the multiple of m that makes it non-negative
        if bounds.high + lift < limit:
            return True
        # The value may have wrapped around, so the remainder must follow from its operands.
        step = old.op if isinstance(old, Value) else None
        if not step or step.kind not in (Kind.ADD, Kind.SUB):
            return False
        first, second = self._bounds_at[step]
        if isinstance(step.operands[1], Const):
            return is_within(first, limit)
        return is_within(first, m) and is_within(second, m)


def _arithmetic_step(operand: Operand) -> Op | None:
    """The sum, difference or product that defines an operand, if one does."""
    op = operand.op if isinstance(operand, Value) else None
    return op if op and op.kind in _ON_RESIDUES else None


def _last_operand_first(operand: Operand) -> list[Operand]:
    """The operands of the arithmetic that defines an operand, in reverse.

    A long sum nests to the left, so in this order a search meets its terms without first
    descending through the whole sum.
    """
    step = _arithmetic_step(operand)
    return step.operands[::-1] if step else []

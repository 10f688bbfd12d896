"""Chooses the second modulus, for a target that stores one beside the field's."""

from collections import Counter
from collections.abc import Sequence

from ...isa import SequentialTarget, Target
from ...isa.sequential.checks import is_modulus
from ...language import Program
from ...language import tree as t
from ...language.types import Residue

_SUM, _PRODUCT = 1, 100
"""The rough relative savings on a sum and on a product, compared with the code of `serial.py`."""


def second_modulus_for(programs: Sequence[Program], target: Target) -> int:
    """The modulus to give the target's multiplier, beside the field's.

    Among the moduli that the target can take, the one with the most arithmetic in the source is
    chosen. If there is none, the curve's order is tried. The last resort is 3, as a placeholder.
    """
    curve = programs[0].curve
    work = Counter[int]()
    for routine in {each for program in programs for each in t.called_at_run_time(program.routine)}:
        for node in t.descendants(routine.body):
            if isinstance(node, t.Apply):
                work += _work_of(node)
    wanted = sorted(work, key=lambda modulus: (-work[modulus], modulus))
    if isinstance(target, SequentialTarget):
        for modulus in (*wanted, curve.order or 0):
            if is_modulus(modulus, target) and modulus != curve.field.size:
                return modulus
    return 3


def _work_of(node: t.Apply) -> Counter[int]:
    """Maps the modulus of one operation to the work that a multiplier would save on it."""
    last = node.operands[-1]
    if node.operator is t.Operator.REMAINDER and isinstance(last, t.Constant):
        return Counter({last.value: _SUM})
    if not isinstance(node.type, Residue):
        return Counter()
    modulus = node.type.modulus
    if node.operator is t.Operator.POWER and isinstance(last, t.Constant):
        exponent = modulus if last.value < 0 else last.value
        return Counter({modulus: _PRODUCT * exponent.bit_length()})
    return Counter({modulus: _PRODUCT if node.operator is t.Operator.MULTIPLY else _SUM})

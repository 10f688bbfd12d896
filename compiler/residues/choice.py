"""Chooses the second modulus, for a target that stores one."""

from collections import Counter
from collections.abc import Sequence

from ...isa import SequentialTarget, Target
from ...isa.sequential.checks import is_modulus
from ...language import Program
from ...language import tree as t
from ...language.types import Residue

_SUM, _PRODUCT = 1, 100
"""Roughly what the multiplier saves on each, over the fallback."""


def second_modulus_for(programs: Sequence[Program], target: Target) -> int:
    """The modulus to give the target's multiplier, beside the field's.

    Of those that the target can take, it is the one with the most work written in it, or else the
    curve's order, or else 3.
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
    """The work that a multiplier would save on one operation, under the modulus that it is in."""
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

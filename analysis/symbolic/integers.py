"""Asks Z3 about integers. To it a product in the field is just some element.

Whatever is left out of a question allows more solutions, so "there is none" can be trusted.
"""

from collections import deque
from collections.abc import Iterable
from functools import cache
from typing import Any

import z3

from ...fields import BinaryField
from .algebra import Algebra
from .terms import (
    Bit,
    Choice,
    Comparison,
    Condition,
    Decision,
    Linear,
    Product,
    Term,
    Value,
)

_NEAR, _FAR = (3, 8), 1000
"""How deep the quick attempts look, and the full one."""
_MOST_TERMS = 4000
_WORK = 200_000, 3_000_000
"""In Z3's own units, which do not depend on the computer."""
_MILLISECONDS = 20_000
"""Only for work that Z3 fails to count."""
_LARGEST_COEFFICIENT = 1 << 64
_HIGHEST_POWER = 8


class Integers:
    """Questions are SMT-LIB text, which Z3 reads much faster than Python can build its objects."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._context = z3.Context()
        self._meaning = cache(self._meaning)
        self.is_impossible = cache(self.is_impossible)

    def is_impossible(self, condition: Condition, in_full: bool) -> bool:
        depths = [_FAR] if in_full else _NEAR
        return any(self._solved(condition, depth)[0] == z3.unsat for depth in depths)

    def example(self, condition: Condition, wanted: Iterable[Term]) -> dict[Term, int] | None:
        """Values that may meet the condition, for those of the `wanted` that it is about."""
        outcome, solver, seen = self._solved(condition, _FAR)
        if outcome != z3.sat:
            return None
        model: Any = solver.model()
        variables = {term: z3.Int(_text(term), self._context) for term in wanted if term in seen}
        return {term: model.eval(each, True).as_long() for term, each in variables.items()}

    def _solved(self, condition: Condition, depth: int) -> tuple[Any, z3.Solver, set[Term]]:
        """It follows definitions to this depth, and only the farthest look into bits."""
        declarations = ["(declare-fun bit (Int Int) Int)"]
        facts, seen = [f"(= {_text(condition)} 1)"], set[Term]()
        pending = deque[tuple[Value, int]]([(condition, 0)])
        while pending:
            term, level = pending.popleft()
            if not isinstance(term, Term) or term in seen:
                continue
            seen.add(term)
            declarations.append(f"(declare-const {(name := _text(term))} Int)")
            if term.bounds:
                facts.append(f"(<= {_text(term.bounds[0])} {name} {_text(term.bounds[1])})")
            is_division = type(term) is Bit and type(term.position) is int
            is_wanted = level < depth and len(seen) < _MOST_TERMS and depth >= _FAR * is_division
            if is_wanted and (meaning := self._meaning(term)):
                facts.append(f"(= {name} {meaning})")
                if type(term) is Decision and level == 0:  # the condition itself is wanted whole
                    pending.extendleft((part, 0) for part in term.parts)
                else:
                    pending.extend((part, level + 1) for part in term.parts)
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_WORK[depth == _FAR], timeout=_MILLISECONDS)
        solver.from_string(f"{' '.join(declarations)} (assert (and {' '.join(facts)}))")
        return solver.check(), solver, seen

    def _meaning(self, term: Term) -> str | None:
        """Its definition, if Z3 can make use of one."""
        parts = list(map(_text, term.parts))
        match term:
            case Linear() if not isinstance(term.ring, BinaryField):
                weights, field = term.coefficients, (0, self._algebra.field.size - 1)
                is_wide = max(map(abs, weights.values())) > _LARGEST_COEFFICIENT
                if term.ring and (is_wide or sum(part.bounds == field for part in weights) > 2):
                    return None  # most likely arithmetic in the field, and slow to reason about
                addends = " ".join(f"(* {_text(c)} {_text(part)})" for part, c in weights.items())
                total = f"(+ {_text(term.constant)} {addends})"
                return f"(mod {total} {term.ring.modulus})" if term.ring else total
            case Product() if not term.ring and sum(n for _, n in term.written) <= _HIGHEST_POWER:
                return f"(* 1 {' '.join(_text(p) for p, n in term.written for _ in range(n))})"
            case Choice() | Decision():
                return "(ite (= {} 1) {} {})".format(*parts)
            case Comparison():
                return "(ite ({} {} {}) 1 0)".format("=" if term.is_equality else ">", *parts)
            case Bit() if isinstance(term.position, int):
                return f"(mod (div {parts[0]} {1 << term.position}) 2)"
            case Bit():
                return "(bit {} {})".format(*parts)
            case _:
                return None


def _text(value: Value) -> str:
    if isinstance(value, Term):
        return f"t{value.number}"
    return f"{value:d}" if value >= 0 else f"(- {-value})"

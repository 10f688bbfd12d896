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
    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._context = z3.Context()
        whole = z3.IntSort(self._context)
        self._bit = z3.Function("bit", whole, whole, whole)
        self._variable = cache(self._variable)
        self._facts, self._meaning = cache(self._facts), cache(self._meaning)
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
        return {t: model.eval(self._variable(t), True).as_long() for t in wanted if t in seen}

    def _solved(self, condition: Condition, depth: int) -> tuple[Any, z3.Solver, set[Term]]:
        """It follows definitions to this depth, and only the farthest look into bits."""
        facts, seen = [self._number(condition) == 1], set[Term]()
        pending = deque[tuple[Value, int]]([(condition, 0)])
        while pending:
            term, level = pending.popleft()
            if not isinstance(term, Term) or term in seen:
                continue
            seen.add(term)
            is_defined = level < depth and len(seen) < _MOST_TERMS
            is_defined &= depth == _FAR or type(term) is not Bit or type(term.position) is not int
            facts.append(self._facts(term, is_defined))
            if is_defined and self._meaning(term) is not None:
                is_logic = type(term) is Decision and level == 0
                (pending.extendleft if is_logic else pending.extend)(
                    (part, level + (not is_logic)) for part in term.parts
                )
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_WORK[depth == _FAR], timeout=_MILLISECONDS)
        for fact in facts:  # `add` would take ten times as long to check its arguments
            z3.Z3_solver_assert(self._context.ref(), solver.solver, fact.as_ast())
        return solver.check(), solver, seen

    def _variable(self, term: Term) -> Any:
        return z3.Int(term.number, self._context)

    def _number(self, value: Value) -> Any:
        return self._variable(value) if isinstance(value, Term) else z3.IntVal(value, self._context)

    def _facts(self, term: Term, is_defined: bool) -> Any:
        """Its bounds, and its definition if that is wanted and Z3 can make use of one."""
        own, meaning = self._variable(term), self._meaning(term) if is_defined else None
        facts = [own >= term.bounds[0], own <= term.bounds[1]] if term.bounds else []
        return z3.And(*facts, *[] if meaning is None else [own == meaning], self._context)

    def _meaning(self, term: Term) -> Any:
        number = self._number
        match term:
            case Linear() if not isinstance(term.ring, BinaryField):
                weights, field = term.coefficients, (0, self._algebra.field.size - 1)
                is_wide = max(map(abs, weights.values())) > _LARGEST_COEFFICIENT
                if term.ring and (is_wide or sum(part.bounds == field for part in weights) > 2):
                    return None  # most likely arithmetic in the field, and slow to reason about
                total: Any = z3.Sum([number(part) * c for part, c in weights.items()])
                total += term.constant
                return total % term.ring.modulus if term.ring else total
            case Product() if not term.ring and sum(n for _, n in term.written) <= _HIGHEST_POWER:
                return z3.Product([number(p) for p, n in term.written for _ in range(n)])
            case Choice() | Decision():
                test, if_set, if_clear = map(number, term.parts)
                return z3.If(test == 1, if_set, if_clear)
            case Comparison():
                a, b = map(number, term.parts)
                return z3.If(a == b if term.is_equality else a > b, number(1), number(0))
            case Bit() if isinstance(term.position, int):
                return number(term.whole) / (1 << term.position) % 2
            case Bit():
                return self._bit(*map(number, term.parts))
            case _:
                return None

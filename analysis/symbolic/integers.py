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

_TERMS = 200, 4000
"""How many a first and a full attempt look at."""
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
        self._facts = cache(self._facts)
        self.is_impossible = cache(self.is_impossible)

    def is_impossible(self, condition: Condition, in_full: bool) -> bool:
        return self._solved(condition, in_full)[0] == z3.unsat

    def example(self, condition: Condition, wanted: Iterable[Term]) -> dict[Term, int] | None:
        """Values that may meet the condition, for those of the `wanted` that it is about."""
        outcome, solver, seen = self._solved(condition, in_full=True)
        if outcome != z3.sat:
            return None
        model: Any = solver.model()
        return {t: model.eval(self._variable(t), True).as_long() for t in wanted if t in seen}

    def _solved(self, condition: Condition, in_full: bool) -> tuple[Any, z3.Solver, set[Term]]:
        """Unless `in_full`, it stops early, and knows nothing of an integer's bits."""
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_WORK[in_full], timeout=_MILLISECONDS)
        solver.add(self._number(condition) == 1)
        seen, pending = set[Term](), deque[Value]([condition])
        while pending:
            if isinstance(term := pending.popleft(), Term) and term not in seen:
                seen.add(term)
                bounds, definition = self._facts(term)
                solver.add(*bounds)
                is_wanted = len(seen) <= _TERMS[in_full] and (in_full or type(term) is not Bit)
                if definition is not None and is_wanted:
                    solver.add(definition)
                    pending.extend(term.parts)
        return solver.check(), solver, seen

    def _variable(self, term: Term) -> Any:
        return z3.Int(term.number, self._context)

    def _number(self, value: Value) -> Any:
        return self._variable(value) if isinstance(value, Term) else z3.IntVal(value, self._context)

    def _facts(self, term: Term) -> tuple[list[Any], Any]:
        """Its bounds, and its definition if Z3 can make use of one."""
        own, meaning = self._variable(term), self._meaning(term)
        bounds = [own >= term.bounds[0], own <= term.bounds[1]] if term.bounds else []
        return bounds, None if meaning is None else own == meaning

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

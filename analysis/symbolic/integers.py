"""Asks Z3 about integers. To it a product in the field is just some element.

Whatever is left out of a question allows more solutions, so "there is none" can be trusted.
"""

from collections import deque
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import z3

from ...fields import BinaryField
from .algebra import Algebra
from .terms import (
    Bit,
    Choice,
    ComparisonTerm,
    Condition,
    Decision,
    LinearTerm,
    Product,
    Term,
    Value,
)

_NEAR, _FAR = (2, 3, 8), 1000
"""How deep the quick attempts look, and the full one."""
_MOST_TERMS = 4000
_WORK = 200_000, 3_000_000
"""In Z3's own units, which do not depend on the computer."""
_MILLISECONDS = 20_000
"""Only for work that Z3 fails to count."""
_LARGEST_COEFFICIENT = 1 << 64
_HIGHEST_POWER = 8
_ANSWERS_KEPT = 256


class Integers:
    """Questions are SMT-LIB text, which Z3 reads much faster than Python can build its objects."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._context = z3.Context()
        self.is_impossible = cache(self.is_impossible)
        self._is_unsatisfiable = lru_cache(_ANSWERS_KEPT)(self._is_unsatisfiable)

    def is_impossible(self, condition: Condition, in_full: bool) -> bool:
        depths = [_FAR] if in_full else _NEAR
        questions = (self._question(condition, depth)[0] for depth in depths)
        return any(self._is_unsatisfiable(question, in_full) for question in questions)

    def example(self, condition: Condition, wanted: Iterable[Term]) -> dict[Term, int] | None:
        """Values that may meet the condition, for those of the `wanted` that it is about."""
        question, names = self._question(condition, _FAR)
        solver = self._solver(question, True)
        if solver.check() != z3.sat:
            return None
        model: Any = solver.model()
        variables = {term: z3.Int(names[term], self._context) for term in wanted if term in names}
        return {term: model.eval(each, True).as_long() for term, each in variables.items()}

    def _is_unsatisfiable(self, question: str, in_full: bool) -> bool:
        return self._solver(question, in_full).check() == z3.unsat

    def _solver(self, question: str, in_full: bool) -> z3.Solver:
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_WORK[in_full], timeout=_MILLISECONDS)
        solver.set("arith.enable_hnf", False)  # these cuts heed neither limit, and can take hours
        solver.from_string(question)
        return solver

    def _question(self, condition: Condition, depth: int) -> tuple[str, dict[Term, str]]:
        """The text that asserts the condition, and the names of the terms in it.

        It follows definitions to this depth, and only the farthest look into bits. Terms are
        named in the order in which they come up, so the rounds of a loop ask the same question.
        """
        names: dict[Term, str] = {}

        def text(value: Value) -> str:
            if isinstance(value, Term):
                return names.setdefault(value, f"t{len(names)}")
            return _numeral(value)

        facts, seen = [f"(= {text(condition)} 1)"], set[Term]()
        pending = deque[tuple[Value, int]]([(condition, 0)])
        while pending:
            term, level = pending.popleft()
            if not isinstance(term, Term) or term in seen:
                continue
            seen.add(term)
            if term.bounds:
                facts.append(f"(<= {text(term.bounds[0])} {text(term)} {text(term.bounds[1])})")
            is_division = type(term) is Bit and type(term.position) is int
            is_wanted = level < depth and len(seen) < _MOST_TERMS and depth >= _FAR * is_division
            if is_wanted and (meaning := self._meaning(term)):
                facts.append(f"(= {text(term)} {meaning.format(*map(text, term.parts))})")
                if type(term) is Decision and level == 0:  # the condition itself is wanted whole
                    pending.extendleft((part, 0) for part in term.parts)
                else:
                    pending.extend((part, level + 1) for part in term.parts)
        declarations = " ".join(f"(declare-const {name} Int)" for name in names.values())
        assertion = f"(assert (and {' '.join(facts)}))"
        return f"(declare-fun bit (Int Int) Int) {declarations} {assertion}", names

    def _meaning(self, term: Term) -> str | None:
        """Its definition, if Z3 can make use of one, as a format for the names of its parts."""
        match term:
            case LinearTerm() if not isinstance(term.ring, BinaryField):
                weights, field = term.coefficients, (0, self._algebra.field.size - 1)
                is_wide = max(map(abs, weights.values())) > _LARGEST_COEFFICIENT
                if term.ring and (is_wide or sum(part.bounds == field for part in weights) > 2):
                    return None  # most likely arithmetic in the field, and slow to reason about
                addends = " ".join(f"(* {_numeral(c)} {{}})" for c in weights.values())
                total = f"(+ {_numeral(term.constant)} {addends})"
                return f"(mod {total} {term.ring.modulus})" if term.ring else total
            case Product() if not term.ring and sum(n for _, n in term.written) <= _HIGHEST_POWER:
                powers = [f" {{{place}}}" * n for place, (_, n) in enumerate(term.written)]
                return f"(* 1{''.join(powers)})"
            case Product() if term.ring and not term.is_element and _is_small(term, term.ring.size):
                powers = [f" {{{place}}}" * n for place, (_, n) in enumerate(term.written)]
                return f"(mod (* 1{''.join(powers)}) {term.ring.size})"
            case Choice() | Decision():
                return "(ite (= {} 1) {} {})"
            case ComparisonTerm():
                return "(ite (= {} {}) 1 0)" if term.is_equality else "(ite (> {} {}) 1 0)"
            case Bit() if isinstance(term.position, int):
                return f"(mod (div {{}} {1 << term.position}) 2)"
            case Bit():
                return "(bit {} {})"
            case _:
                return None


def _is_small(product: Product, modulus: int) -> bool:
    degree = sum(exponent for _, exponent in product.written)
    return modulus < _LARGEST_COEFFICIENT and degree <= _HIGHEST_POWER


def _numeral(number: int) -> str:
    return f"{number:d}" if number >= 0 else f"(- {-number})"

"""Asks the SMT solver Z3 whether a condition on integers can hold.

A query is an abstraction of the condition. It has the definitions of terms only to some depth, and
a product in the field is just some element. Whatever is left out allows more solutions, so "there
is none" can be trusted, while a solution may be spurious.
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

_QUICK_DEPTHS = (2, 3, 8)
"""How deep the queries of a quick attempt follow definitions, one after the other."""
_FULL_DEPTH = 1000
_MOST_TERMS = 4000
"""The most terms whose definitions one query includes."""
_QUICK_WORK, _FULL_WORK = 200_000, 3_000_000
"""The limits on a query in Z3's own units, which do not depend on the computer."""
_MILLISECONDS = 20_000
"""The time limit on a query, which matters only for work that Z3 fails to count."""
_LARGEST_COEFFICIENT = 1 << 64
_HIGHEST_POWER = 8
_CACHED_ANSWERS = 256


class IntegerSolver:
    """Queries Z3 in SMT-LIB text, which it reads much faster than Python builds its objects."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._context = z3.Context()
        self.is_impossible = cache(self.is_impossible)
        self._is_unsatisfiable = lru_cache(_CACHED_ANSWERS)(self._is_unsatisfiable)

    def is_impossible(self, condition: Condition, in_full: bool) -> bool:
        """Whether Z3 refutes the condition, in one deep query or else in a few shallow ones."""
        depths = [_FULL_DEPTH] if in_full else _QUICK_DEPTHS
        queries = (self._query(condition, depth)[0] for depth in depths)
        return any(self._is_unsatisfiable(query, in_full) for query in queries)

    def example(self, condition: Condition, wanted: Iterable[Term]) -> dict[Term, int] | None:
        """Values that may meet the condition, for the `wanted` terms that occur in it."""
        query, names = self._query(condition, _FULL_DEPTH)
        solver = self._solver(query, in_full=True)
        if solver.check() != z3.sat:
            return None
        model: Any = solver.model()
        variables = {term: z3.Int(names[term], self._context) for term in wanted if term in names}
        return {term: model.eval(each, True).as_long() for term, each in variables.items()}

    def _is_unsatisfiable(self, query: str, in_full: bool) -> bool:
        return self._solver(query, in_full).check() == z3.unsat

    def _solver(self, query: str, in_full: bool) -> z3.Solver:
        solver = z3.SimpleSolver(self._context)
        solver.set(rlimit=_FULL_WORK if in_full else _QUICK_WORK, timeout=_MILLISECONDS)
        solver.set("arith.enable_hnf", False)  # these cutting planes ignore both limits
        solver.from_string(query)
        return solver

    def _query(self, condition: Condition, depth: int) -> tuple[str, dict[Term, str]]:
        """The text that asserts the condition, and the names of the terms in it.

        The text follows definitions to this depth, and only at the full depth those of bits at
        fixed positions. Terms are named in the order in which they come up, so the rounds of a loop
        make the same query.
        """
        names: dict[Term, str] = {}

        def text(value: Value) -> str:
            if isinstance(value, Term):
                return names.setdefault(value, f"t{len(names)}")
            return _numeral(value)

        facts = [f"(= {text(condition)} 1)"]
        seen: set[Term] = set()
        pending = deque[tuple[Value, int]]([(condition, 0)])
        while pending:
            term, level = pending.popleft()
            if not isinstance(term, Term) or term in seen:
                continue
            seen.add(term)
            if term.bounds:
                facts.append(f"(<= {text(term.bounds[0])} {text(term)} {text(term.bounds[1])})")
            is_wanted = level < depth and len(seen) < _MOST_TERMS
            if type(term) is Bit and type(term.position) is int and depth < _FULL_DEPTH:
                is_wanted = False  # its definition is a division, which is slow
            if is_wanted and (definition := self._definition(term)):
                facts.append(f"(= {text(term)} {definition.format(*map(text, term.parts))})")
                if type(term) is Decision and level == 0:  # the top diagram has no depth limit
                    pending.extendleft((part, 0) for part in term.parts)
                else:
                    pending.extend((part, level + 1) for part in term.parts)
        declarations = " ".join(f"(declare-const {name} Int)" for name in names.values())
        assertion = f"(assert (and {' '.join(facts)}))"
        return f"(declare-fun bit (Int Int) Int) {declarations} {assertion}", names

    def _definition(self, term: Term) -> str | None:
        """A term's definition, as a template for its parts' names, or None if Z3 cannot use it."""
        match term:
            case LinearTerm() if not isinstance(term.ring, BinaryField):
                if term.ring and self._seems_field_arithmetic(term):
                    return None  # slow to reason about
                addends = " ".join(f"(* {_numeral(c)} {{}})" for c in term.coefficients.values())
                total = f"(+ {_numeral(term.constant)} {addends})"
                return f"(mod {total} {term.ring.modulus})" if term.ring else total
            case Product() if not term.ring and _degree(term) <= _HIGHEST_POWER:
                return _product_template(term)
            case Product() if term.ring and not term.is_element and _is_small(term, term.ring.size):
                return f"(mod {_product_template(term)} {term.ring.size})"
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

    def _seems_field_arithmetic(self, total: LinearTerm) -> bool:
        """Whether a sum has a very large coefficient, or more than two elements as addends."""
        if max(map(abs, total.coefficients.values())) > _LARGEST_COEFFICIENT:
            return True
        any_element = (0, self._algebra.field.size - 1)
        return len([part for part in total.coefficients if part.bounds == any_element]) > 2


def _product_template(product: Product) -> str:
    """A product with each factor repeated for its exponent, such as `(* 1 {0} {0} {1})`."""
    powers = [f" {{{place}}}" * exponent for place, (_, exponent) in enumerate(product.written)]
    return f"(* 1{''.join(powers)})"


def _degree(product: Product) -> int:
    return sum(exponent for _, exponent in product.written)


def _is_small(product: Product, modulus: int) -> bool:
    return modulus < _LARGEST_COEFFICIENT and _degree(product) <= _HIGHEST_POWER


def _numeral(number: int) -> str:
    return f"{number:d}" if number >= 0 else f"(- {-number})"

"""Polynomials over the integers or modulo a prime, with relations that make some symbols roots."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import islice
from typing import Any

from sympy.polys.domains import ZZ
from sympy.polys.rings import ring

Polynomial = Any
"""An element of a sympy ring."""
_PRODUCTS_AT_ONCE = 20_000
"""About how many products of terms are computed between two checks of the deadline."""
_GCD_TERMS, _GCD_DEGREE = 24, 12
"""The most terms, and the highest degree, for which `are_coprime` computes a gcd."""


class OutOfSymbols(Exception):
    """The ring has no symbol left, and the work must start again in a larger one."""


@cache
def _ring(symbols: int) -> Any:
    return ring([f"s{index}" for index in range(symbols)], ZZ)[0]


class Polynomials:
    """Arithmetic in a sympy ring with `symbols` generators. A modulus of 0 means the integers."""

    def __init__(self, modulus: int, symbols: int, check_deadline: Callable[[], object]) -> None:
        """`check_deadline` is called during long work, and stops it by raising."""
        self.modulus = modulus
        self.ring = _ring(symbols)
        self.names: list[str] = []
        self.check_deadline = check_deadline
        self._relations: list[tuple[int, Sequence[Polynomial]]] = []
        """The index of each symbol that is a root, with the coefficients of its polynomial."""

    def symbol(self, name: str) -> Polynomial:
        if len(self.names) == self.ring.ngens:
            raise OutOfSymbols
        self.names.append(name)
        return self.ring.gens[len(self.names) - 1]

    def root(self, coefficients: Sequence[Polynomial], name: str) -> Polynomial:
        """A new symbol, for any root of the polynomial with these coefficients, lowest first."""
        self._relations.append((len(self.names), coefficients))
        return self.symbol(name)

    def trimmed(self, f: Polynomial) -> Polynomial:
        """The polynomial with its coefficients reduced by the modulus."""
        if not (modulus := self.modulus):
            return f
        return f.new({powers: rest for powers, c in f.items() if (rest := c % modulus)})

    def product(self, f: Polynomial, g: Polynomial) -> Polynomial:
        """The product. A large one is made in pieces, so that the deadline can stop it."""
        self.check_deadline()
        if f is g and self.modulus == 2:
            return f.new({tuple(2 * power for power in powers): c for powers, c in f.items()})
        if len(f) * len(g) <= _PRODUCTS_AT_ONCE:
            return self.trimmed(f * g)
        f, g = sorted((f, g), key=len)
        total: dict[Any, int] = {}
        terms = iter(f.items())
        while piece := dict(islice(terms, _PRODUCTS_AT_ONCE // len(g) + 1)):
            self.check_deadline()
            for powers, c in (f.new(piece) * g).items():
                total[powers] = total.get(powers, 0) + c
        return self.trimmed(f.new({powers: c for powers, c in total.items() if c}))

    def power(self, f: Polynomial, exponent: int) -> Polynomial:
        """A positive power, by square and multiply."""
        result = f
        for bit in f"{exponent:b}"[1:]:
            result = self.product(result, result)
            if bit == "1":
                result = self.product(result, f)
        return result

    def are_coprime(self, fs: Sequence[Polynomial]) -> bool:
        """Whether the polynomials are shown to share no factor.

        The answer is False where it is hard to tell: modulo a prime, with roots, or for long ones.
        """
        monomials = [powers for f in fs for powers in f]
        has_roots = any(powers[index] for powers in monomials for index, _ in self._relations)
        is_long = len(monomials) > _GCD_TERMS or max(map(sum, monomials)) > _GCD_DEGREE
        if self.modulus or has_roots or is_long:
            return False
        return reduce(lambda f, g: f.gcd(g), filter(None, fs)).is_ground

    def vanishes(self, f: Polynomial) -> bool:
        """Whether the polynomial is zero for every choice of the roots.

        A relation has only earlier symbols, so the roots are eliminated from the latest back.
        """
        pending = [f]
        for index, relation in reversed(self._relations):
            pending = [c for g in pending for c in self._remainder(g, index, relation) if c]
        return not any(pending)

    def _remainder(
        self, f: Polynomial, index: int, relation: Sequence[Polynomial]
    ) -> list[Polynomial]:
        """The coefficients, in one symbol, of what pseudo-division by its relation leaves."""
        *tail, leading = relation
        rows: dict[int, Polynomial] = {}
        for powers, c in f.items():
            rest = (*powers[:index], 0, *powers[index + 1 :])
            rows.setdefault(powers[index], self.ring.zero)[rest] = c
        # `rows` has the coefficient of each power of the symbol. Each round of pseudo-division must
        # multiply all rows by `leading`. That is done lazily: `done` says up to which round a row
        # has been multiplied.
        rounds = 0
        done: dict[int, int] = {}

        def taken(power: int) -> Polynomial:
            """Removes a row, and gives it with the multiplications that it has missed."""
            row, behind = rows.pop(power, self.ring.zero), rounds - done.get(power, 0)
            is_ready = not row or not behind or leading == 1
            return row if is_ready else self.product(row, self.power(leading, behind))

        while rows and (degree := max(rows)) >= len(tail):
            if top := taken(degree):
                rounds += 1
                for power, c in enumerate(tail, degree - len(tail)):
                    if c:
                        rows[power] = self.trimmed(taken(power) - self.product(top, c))
                        done[power] = rounds
        # A row may still lack a power of `leading`, which does not change whether it is zero.
        return list(rows.values())

"""Evaluates the contracts of formulas and programs: their `requires`, `ensures` and `accepts`.

This folder takes a checked routine and its curve. It finds inputs that meet the `requires`, runs
the routine on them, and gives a `Breach` if the `ensures` is false. Random inputs are almost never
on a curve, so the assumptions are first turned into equations (`assumptions.py`), which are then
solved (`solving.py`).

The evaluator works over any `Domain`: numbers for a test, terms for finding the equations, and
rational functions for the prover in `analysis/proving`. Every build tests contracts, so nothing
here imports sympy.

Read `trials.py` first, which tests a formula. `testing.py` tests a whole program, on the jobs of
`jobs.py`.

The words that these modules share:

- An *instance* is one set of values for a routine's inputs and the curve's parameters.
- A *ghost* is a value that a contract declares with `given`, and that the body does not get.
- A *zero* is a term that must equal 0. That is how an equation is stored.
- A *pole* is a division by zero, or a read of the coordinates of the point at infinity.
- A *degenerate* input is one of the rare inputs on which a correct formula may fail.
- The *simple parts* of a value are its field elements, bits and scalars, such as `P.X`.
"""

from .breaches import Breach
from .testing import ContractTest, SourceRunner
from .trials import require_contracts

__all__ = ["Breach", "ContractTest", "SourceRunner", "require_contracts"]

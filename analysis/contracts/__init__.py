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
"""

from .breaches import Breach
from .testing import ContractTest, SourceRunner
from .trials import require_contracts

__all__ = ["Breach", "ContractTest", "SourceRunner", "require_contracts"]

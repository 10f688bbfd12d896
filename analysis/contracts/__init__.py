"""Contracts, evaluated on numbers. Every build does so, so nothing here imports sympy."""

from .breaches import Breach
from .testing import ContractTest, SourceRunner
from .trials import require_contracts

__all__ = ["Breach", "ContractTest", "SourceRunner", "require_contracts"]

"""Contracts, evaluated on numbers. Every build does so, so nothing here imports sympy."""

from .breaches import Breach
from .domains import Meaningless
from .jobs import Job, breach, contract_jobs
from .trials import require_contracts

__all__ = ["Breach", "Job", "Meaningless", "breach", "contract_jobs", "require_contracts"]

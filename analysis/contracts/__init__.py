"""Contracts, evaluated on numbers. Every build does so, so nothing here imports sympy."""

from .breaches import Breach
from .testing import ContractTest, SourceRunner
from .trials import require_contracts

__all__ = ["Breach", "ContractTest", "SourceRunner", "require_contracts"]

from .domains import Meaningless  # noqa


def contract_jobs(program):  # noqa
    return iter(ContractTest(program.routine, program.curve.geometry).jobs)


def breach(program, job, outputs):  # noqa
    return ContractTest(program.routine, program.curve.geometry).breach(job, outputs)

"""ucurve from Python. The names below are public; every other module may change.

from ucurve import api

rom = api.build("hamburg_ladder", "microecc16", curve="p256")
result = rom.run({"k": 12345})
rom.save("build/p256")

The functions here take keyword arguments, and hand them as records to `workflows`, which does the
work. Start with `building.py`, which makes a `Rom`, and `rom.py`, which has what one can do.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..diagnostics import InternalError, UserError
from ..jobs.job import JobResult
from ..simulator import Peripheral, Result
from ..workflows.assembling import disasm
from ..workflows.builtin import available, show
from ..workflows.converting import Conversion, convert
from ..workflows.importing import import_formula
from ..workflows.proving import prove
from ..workflows.verifying import Verdict, Verification
from .building import asm, build
from .rom import Rom, load

if TYPE_CHECKING:
    from ..report import report
    from ..workflows.conformance import Comparison, compare, stimulus
    from ..workflows.evaluating import evaluate
    from ..workflows.optimising import Optimised
    from .exploring import explore
    from .optimising import optimise

_ON_DEMAND = {
    "Comparison": "ucurve.workflows.conformance",
    "compare": "ucurve.workflows.conformance",
    "stimulus": "ucurve.workflows.conformance",
    "evaluate": "ucurve.workflows.evaluating",
    "Optimised": "ucurve.workflows.optimising",
    "optimise": "ucurve.api.optimising",
    "explore": "ucurve.api.exploring",
    "report": "ucurve.report",
}
"""The public names whose modules are slow to import, with those modules."""

__all__ = [
    "Comparison",
    "Conversion",
    "InternalError",
    "JobResult",
    "Optimised",
    "Peripheral",
    "Result",
    "Rom",
    "UserError",
    "Verdict",
    "Verification",
    "asm",
    "available",
    "build",
    "compare",
    "convert",
    "disasm",
    "evaluate",
    "explore",
    "import_formula",
    "load",
    "optimise",
    "prove",
    "report",
    "show",
    "stimulus",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)

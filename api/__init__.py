"""ucurve from Python. The names below are public; every other module may change.

from ucurve import api

rom = api.build("hamburg_ladder", "microecc16", curve="p256")
result = rom.run({"k": 12345})
rom.save("build/p256")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..diagnostics import InternalError, UserError
from ..simulator import Peripheral, Result
from .assembling import asm, disasm
from .building import build
from .builtin import available, show
from .converting import Conversion, convert
from .importing import import_formula
from .jobs import JobResult
from .proving import prove
from .rom import Rom, load
from .verifying import Verdict, Verification

if TYPE_CHECKING:
    from .conformance import Comparison, compare, stimulus
    from .evaluating import evaluate
    from .exploring import explore
    from .optimising import Optimised, optimise
    from .reporting import report

_ON_DEMAND = {"evaluate": ".evaluating", "explore": ".exploring", "report": ".reporting"}
_ON_DEMAND |= dict.fromkeys(["Optimised", "optimise"], ".optimising")
_ON_DEMAND |= dict.fromkeys(["Comparison", "compare", "stimulus"], ".conformance")
"""Their modules are slow to import."""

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
    return getattr(import_module(_ON_DEMAND[name], __name__), name)

"""ucurve from Python. The names below are public; every other module may change.

from ucurve import api

rom = api.build("hamburg_ladder", "microecc16", curve="p256")
result = rom.run({"k": 12345})
rom.save("build/p256")
"""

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

__all__ = [
    "Conversion",
    "InternalError",
    "JobResult",
    "Peripheral",
    "Result",
    "Rom",
    "UserError",
    "Verdict",
    "Verification",
    "asm",
    "available",
    "build",
    "convert",
    "disasm",
    "import_formula",
    "load",
    "prove",
    "show",
]

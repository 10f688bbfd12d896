"""Runs an image, bit for bit and cycle for cycle."""

from .microecc.core import Core
from .microecc.survey import clobbered, constant_cycles
from .result import Result

__all__ = ["Core", "Result", "clobbered", "constant_cycles"]

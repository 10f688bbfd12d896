"""The `.uc` language: grammar, checker, interpreter and group laws."""

from .curves import Curve
from .frontend import Program, load_curve, load_program, load_programs
from .interpreter import Outcome

__all__ = ["Curve", "Outcome", "Program", "load_curve", "load_program", "load_programs"]

"""The front end of the `.uc` language, and the interpreter that defines its meaning.

It takes a source and a curve, and gives a `Program`: a typed tree (`tree.py`) with its names
resolved and its constants folded for that curve. The compiler and the analyses start from that
tree, and their results are compared with `interpreter.py`.

Read `frontend.py` first. `parser.py` turns text into the tree of `syntax.py`, with `layout.py`,
`notation.py` and `recovery.py`. The type checker runs from `routines.py` through `statements.py`
and `expressions.py` to `values.py`, and asks `context.py` for the global names. `advice.py`,
`rewriting.py` and `foreign.py` only write the hints of errors.
"""

from .curves import Curve
from .frontend import Program, load_curve, load_program, load_programs
from .interpreter import Outcome

__all__ = ["Curve", "Outcome", "Program", "load_curve", "load_program", "load_programs"]

"""Lowering: takes the checked tree of one or more entries, and gives their IR.

The passes know only field elements, integers and bits, in SSA form. So points and arrays are
flattened into their parts, variables become SSA values, and statements that branch or loop become
operations with regions. A call stays a call only if its formula can be a subroutine.

One object does the work, built up in layers that each extend the one before: `values.py`,
`expressions.py`, `statements.py` and `ports.py`. Read `ports.py` first, which has `lower`.
"""

from .ports import lower
from .survey import checks_inputs

__all__ = ["checks_inputs", "lower"]

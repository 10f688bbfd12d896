"""Checked tree to IR. Compound values are flattened, and variables become SSA values."""

from .ports import lower
from .survey import checks_inputs

__all__ = ["checks_inputs", "lower"]

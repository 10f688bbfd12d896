"""The `explore` workflow: builds a grid of machines and programs, and sets time against area."""

from .points import DesignPoint
from .sweep import explore

__all__ = ["DesignPoint", "explore"]

"""Long work in numbered chunks: on all cores or on a cluster, and with a journal to resume from."""

from .journal import Journal
from .runner import Progress, parts_of, run_campaign
from .workers import Work, Workers

__all__ = ["Journal", "Progress", "Work", "Workers", "parts_of", "run_campaign"]

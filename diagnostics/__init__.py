"""Source texts, spans in them, and the errors and warnings that point at a span.

Every other folder reports bad input as a `UserError`, so that each message has a place, a cause and
a hint in one layout. Read `errors.py` first. `limits.py` has the sizes beyond which input is
refused.
"""

from .errors import Diagnostic, InternalError, UserError, did_you_mean, listed, plural
from .numbers import assignments, brief, parse_integer
from .spans import Source, Span, printable

__all__ = [
    "Diagnostic",
    "InternalError",
    "Source",
    "Span",
    "UserError",
    "assignments",
    "brief",
    "did_you_mean",
    "listed",
    "parse_integer",
    "plural",
    "printable",
]

"""Reading text, source spans, and the errors that point into them."""

from .errors import Diagnostic, InternalError, UserError, did_you_mean, listed, plural
from .numbers import assignments, brief, parse_integer
from .reading import files_read, noting_reads, open_text, read_bytes, read_source, reading_copies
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
    "files_read",
    "listed",
    "noting_reads",
    "open_text",
    "parse_integer",
    "plural",
    "printable",
    "read_bytes",
    "read_source",
    "reading_copies",
]

"""The exit statuses of the command."""

import sys
from typing import NoReturn

FAILED = 1
"""A check has failed, or ucurve itself is at fault."""
REFUSED = 2
"""An argument or a file is wrong."""
INTERRUPTED = 130


def exit_with_verdict(passed: bool) -> NoReturn:
    sys.exit(0 if passed else FAILED)

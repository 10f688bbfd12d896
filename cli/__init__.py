"""The `ucurve` command: arguments in, text and an exit status out.

Start with `commands.py`, which lists the commands. Each reads its arguments, calls `api` or a
workflow, and prints the result. `main` below turns every exception into a message. Slow modules are
imported inside the commands that need them, so that the others start quickly.
"""

import gc
import io
import os
import sys
from typing import NoReturn

from ..diagnostics import InternalError, UserError
from .status import FAILED, INTERRUPTED, REFUSED


def main() -> None:
    gc.set_threshold(50_000)  # compiling makes many small objects, and few of them are garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        from .commands import app  # here, so that Ctrl-C is caught while it loads

        app(prog_name="ucurve")
    except UserError as error:
        _fail(str(error), REFUSED)
    except KeyboardInterrupt:
        _fail("interrupted", INTERRUPTED)
    except OSError as error:
        _fail(f"error: {error.filename or 'output'}: {error.strerror}", REFUSED)
    except Exception as error:
        if os.environ.get("UCURVE_TRACEBACK"):
            raise
        what = error if isinstance(error, InternalError) else repr(error)
        advice = "this is a fault in ucurve; UCURVE_TRACEBACK=1 shows where"
        _fail(f"internal error: {what}\n  note: {advice}", FAILED)
    finally:
        gc.freeze()  # spares a last collection, which takes long once the solver is loaded


def _fail(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)

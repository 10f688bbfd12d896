"""Work that does not end well, for a child process to import."""

import os
import time

from ucurve.diagnostics import UserError
from ucurve.workflows.verifying.checking import Question, run_checks


def in_one_product():
    """Python runs no other thread and no signal handler meanwhile."""
    import gmpy2

    yield gmpy2.powmod(3, 1 << 10_000_000, (1 << 1_000_000) - 1)


def taking_memory():
    held = b"x" * (300 << 20)
    time.sleep(60)
    yield len(held)


def out_of_memory():
    yield bytearray(1 << 60)


def killed():
    yield os._exit(9)


def refusing():
    yield "first"
    raise UserError("no good", hint="mend it")


def faulty():
    yield {}["missing"]


def at_check(check, *arguments):
    for item in run_checks(*arguments):
        yield item
        if isinstance(item, Question) and item.check == check:
            raise MemoryError

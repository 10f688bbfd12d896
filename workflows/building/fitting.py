"""Finds values of a source's `param`s with which its programs fit their target.

A `param` may list fallback values after `else`. They are tried in turn.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ...analysis.contracts import require_contracts
from ...diagnostics import UserError
from ...language import Program
from ...language.frontend import alternative_settings

Result = TypeVar("Result")


def first_that_fits(
    programs: list[Program],
    parameters: Mapping[str, object],
    load: Callable[[Mapping[str, object]], list[Program]],
    compile_: Callable[[list[Program]], Result],
) -> tuple[list[Program], dict[str, str], Result]:
    """Compile `programs`; if they do not fit, load and compile them with each fallback in turn.

    Returns the programs that fit, the `param` values that were chosen for them, and their code. If
    none fit, the last error of compilation is raised.
    """
    try:
        return programs, {}, compile_(programs)
    except UserError as first:  # too many words or slots, or a scalar that is too wide
        refusal = first
    for settings in alternative_settings(programs[0]):
        try:
            smaller = load({**parameters, **settings})
        except UserError:
            continue  # these values do not suit the curve, or those that the user has set
        require_contracts(smaller)
        try:
            return smaller, settings, compile_(smaller)
        except UserError as error:
            refusal = error
    raise refusal

"""Refuses a field that does not fit its target, with a hint on what to do about it.

An override or another target is suggested only after loading it has shown that it takes the field.
"""

from math import ceil

from ..diagnostics import Source, Span, UserError
from ..fields import BinaryField, Field
from .catalogue import load_target, restore_target
from .description import Description
from .kummer.target import SPARE_BITS, KummerTarget
from .picoblaze.coprocessor import CoprocessorTarget
from .sequential.target import SequentialTarget

_GENERAL_TARGETS = ("ecc256", "ecc384", "ecc576")
"""The built-in targets that take any field that is narrow enough, the narrowest first."""


def require_field(target: Description, field: Field, span: Span | None) -> None:
    """Raises `UserError` if the target cannot work in `field`."""
    if violation := target.field_violation(field):
        raise UserError(f"target {target.name} {violation}", span, _remedies(target, field))


def _remedies(target: Description, field: Field) -> str:
    """A hint with the override that makes `target` take the field, and a target that does."""
    options: list[str] = []
    override = _override_for(target, field)
    if override and _takes(target, field, *override):
        key, value = override
        is_list = "[" in value  # which a shell may take for a pattern
        options.append(f'add -p "{key}={value}"' if is_list else f"add -p {key}={value}")
    for name in _GENERAL_TARGETS:
        if not load_target(name).field_violation(field):
            options.append(f"use -t {name}")
            break
    return ", or ".join([*options, "choose another curve with -c"])


def _override_for(target: Description, field: Field) -> tuple[str, str] | None:
    """The key and the value of an override that may make the target fit the field."""
    if isinstance(target, CoprocessorTarget) and isinstance(field, BinaryField):
        exponents = [str(n) for n in range(field.bits, -1, -1) if field.modulus >> n & 1]
        return "datapath.polynomial", f"[{','.join(exponents)}]"
    if isinstance(target, KummerTarget):
        bits, step = field.bits + SPARE_BITS, target.data.word_bits
    elif isinstance(target, SequentialTarget):
        bits, step = field.bits, target.data.word_bits or 8
    else:
        return None
    return "data.element_bits", str(ceil(bits / step) * step)


def _takes(target: Description, field: Field, key: str, value: str) -> bool:
    """Whether the target, with that override, loads and can work in the field."""
    try:
        changed = restore_target(target.table(), Source(target.name, ""), {key: value})
    except UserError:
        return False
    return not changed.field_violation(field)

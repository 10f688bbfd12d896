"""Estimates a target's latencies when the user changes the element width and gives no new ones.

`derived_layer` takes the layers before and after the change, and gives one more layer. Each value
in that layer has a citation under `assumed`, which says how it was derived. A latency is scaled as
a whole, as if it had no fixed overhead, and so errs on the slow side.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import NamedTuple

from .description import DERIVED, Description
from .kummer.target import KummerTarget
from .layers import Layer, nested_table, values_in
from .sequential.expressions import Expression, WordOperator
from .sequential.instructions import Opcode, Role
from .sequential.target import SequentialTarget
from .toml_text import Table

_ELEMENT, _WORD = "data.element_bits", "data.word_bits"
_PASS = "a pass grows with the words of an element"
_PRODUCT = "a product grows with the square of the words of an element"
_TURNS = "a product takes a turn for each digit of an element"
"""The wording of the three rules. A pass is an operation that goes over an element once."""


class _Scaling(NamedTuple):
    """The factor by which the value of a key grows, and the rule behind that factor."""

    key: str
    factor: Fraction
    rule: str


def derived_layer(
    target: Description, below: Sequence[Layer], above: Sequence[Layer]
) -> Layer | None:
    """The layer of values that follow if `above` changes the width; None if there are none.

    A latency that `above` sets is left alone. `target` is the machine as all its layers state it,
    and tells what each latency is for.
    """
    before, after = values_in(below), values_in([*below, *above])
    values: Table = {}
    rules: dict[str, str] = {}
    scalings: Sequence[_Scaling] = ()
    if isinstance(target, KummerTarget) and _differ(before, after, _ELEMENT):
        scalings = list(_kummer_scalings(before, after))
    elif isinstance(target, SequentialTarget) and _differ(before, after, _ELEMENT, _WORD):
        scalings = list(_sequential_scalings(target, after, _growth(before, after)))
        if (bit := _bit_for_upper_words(target)) is not None:
            values["reduction.fields.upper"] = bit
            rules["reduction.fields.upper"] = "a spare bit, since i and ii cannot name every word"
    stated = {key.lower() for layer in above for key in layer.keys}
    for key, factor, rule in scalings:
        if key.lower() not in stated and _is_positive(after.get(key)):
            values[key] = ceil(after[key] * factor)
            rules[key] = f"{after[key]} times {factor}, as {rule}"
    if not values:
        return None
    citations = {key: DERIVED + rule for key, rule in rules.items()}
    return replace(above[-1], table=nested_table([*values.items(), ("assumed", citations)]))


def _differ(before: Table, after: Table, *keys: str) -> bool:
    """Whether the value of one of the keys has changed."""
    if not all(_is_positive(each.get(_ELEMENT)) for each in (before, after)):
        return False  # a file that leaves the width to those that extend it
    return any(before.get(key, after.get(key)) != after.get(key) for key in keys)


def _is_positive(value: object) -> bool:
    return isinstance(value, int) and value > 0


def _growth(before: Table, after: Table) -> Fraction:
    """The factor by which an element grows: in words, or in bits if that factor is greater.

    The factor is at least 1, since nothing is assumed to get faster.
    """
    bits = Fraction(after[_ELEMENT], before[_ELEMENT])
    words = bits
    if _is_positive(before.get(_WORD)) and _is_positive(after.get(_WORD)):
        words *= Fraction(before[_WORD], after[_WORD])
    return max(bits, words, Fraction(1))


def _kummer_scalings(before: Table, after: Table) -> Iterator[_Scaling]:
    """The factors for a Kummer machine's latencies.

    The threads of its multiplier take turns. A wider product needs more turns of the same length.
    """
    growth = _growth(before, after)
    for name in ("addsub", "addsub_interval", "cswap", "cswap_interval"):
        yield _Scaling(f"cycles.{name}", growth, _PASS)
    key = "cycles.mult_passes"
    yield _Scaling(key, growth, _TURNS)
    if _is_positive(before.get(key)) and _is_positive(after.get(key)):
        turns = max(ceil(before[key] * growth), after[key])
        yield _Scaling("cycles.mult", Fraction(turns, before[key]), _TURNS)


def _sequential_scalings(
    target: SequentialTarget, values: Table, growth: Fraction
) -> Iterator[_Scaling]:
    """The factor for each latency among `values`, by what the instructions with that latency do.

    A product grows with the square of `growth`, any other work on an element with `growth` itself,
    and the rest, such as a jump, not at all.
    """
    for key in values:
        names = _instructions_timed_by(key, target)
        if names is None:
            continue
        opcodes = [target.instruction_set[name] for name in names if name in target.instruction_set]
        if any(_is_quadratic(part) for opcode in opcodes for part in opcode.meaning.parts):
            yield _Scaling(key, growth**2, _PRODUCT)
        elif not opcodes or any(map(_touches_element, opcodes)):
            yield _Scaling(key, growth, _PASS)


def _instructions_timed_by(key: str, target: SequentialTarget) -> list[str] | None:
    """The instructions whose latency a key sets; None if the key is no latency that may grow."""
    match key.split("."):
        case ["cycles", "dispatch" | "illegal"]:
            return None
        case ["cycles", cost, *_]:
            return [name for name, each in target.instructions.items() if each.cycles == cost]
        case ["instructions", name, "cycles"] | ["bundles", "stalls", name]:
            return [name]
        case ["units", unit, "latency" | "interval" | "spacing"]:
            return [name for name, each in target.instruction_set.items() if each.starts == unit]
        case _:
            return None


def _is_quadratic(part: Expression) -> bool:
    """Whether an operation multiplies or divides two unknowns. One with a constant is linear."""
    if part.operator in (WordOperator.MULTIPLY, WordOperator.DIVIDE, WordOperator.REMAINDER):
        return all(operand.value is None for operand in part.operands)
    return part.operator is WordOperator.PRODUCT


def _touches_element(opcode: Opcode) -> bool:
    has_slot = any(operand.role is Role.SLOT for operand in opcode.operands)
    return has_slot or opcode.uses_stream or opcode.meaning.uses_field


def _bit_for_upper_words(target: SequentialTarget) -> str | None:
    """The bit of a reduction command to use as its `upper` field; None if none is needed or free.

    The field is needed once a product has more words than the fields `i` and `ii` can number.
    """
    if target.alu != "solinas" or target.reduction is None or "upper" in target.command_fields:
        return None
    fields = target.command_fields
    if fields["i"].width != fields["ii"].width or fields["i"].holds(2 * target.words_per_slot - 1):
        return None
    for bit in range(target.data_word_bits):
        if not any(field.mask >> bit & 1 for field in fields.values()):
            return str(bit)
    return None

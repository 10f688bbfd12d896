"""Turns the `instructions` of a target file into opcodes, and checks each against the others."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from ...diagnostics import Source, UserError
from ..description import Conflict
from .expressions import Expression, WordOperator, apply, constant, variable
from .generation import FIELD_SIZE, SECOND_MODULUS
from .instructions import Opcode, Operand, Role
from .meaning import (
    LEGAL,
    RECEIVED,
    SENT,
    Control,
    Meaning,
    MeaningVocabulary,
    read_meaning,
    read_number,
)
from .sections import Definition, Number

if TYPE_CHECKING:
    from .target import SequentialTarget

T = TypeVar("T")

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
RESERVED = (FIELD_SIZE, "p2", "width")
REDUCED_FACTORS = {"ideal": 0, "montgomery": 1, "solinas": 2}
"""How many operands of a product each ALU needs below the modulus."""
_HABITS_OF_HDL = {
    r"<<|>>": "a shift is written a * 2^n, or a // 2^n",
    r"\[[^\]]*:": "bits 7:0 of a are written a[0..8]",
    r"[&|~]|!(?!=)": "write `and`, `or`, `xor` and `not`",
    r"\?": "write select(c, a, b)",
}


def read_opcode(target: SequentialTarget, name: str) -> Opcode:
    definition, key = target.instructions[name], f"instructions.{name}"
    if not NAME.fullmatch(name):
        raise Conflict(f"`{name[:50]}` is no mnemonic", "use letters, digits and `_`", key)
    roles = _roles(target, definition, f"{key}.operands")
    widths = {each: _field_width(target, each, key) for each in roles}
    bits = target.slot_bits
    stores = {each: bits for each, role in roles.items() if role is Role.SLOT} | target.registers
    stores |= dict.fromkeys(target.units, bits)
    immediates = {each: widths[each] for each, role in roles.items() if role is Role.IMMEDIATE}
    context = tuple(stores.items()), tuple(immediates.items()), _moduli(target), bits, target.alu

    meaning = exact = _meaning(key, "does", definition.does, definition.requires, *context)
    if meaning.target:
        roles[meaning.target] = Role.TARGET
    _check_uses(meaning, roles, target, key)

    def variant(part: str, text: str) -> Meaning:
        other = _meaning(key, part, text, definition.requires, *context)
        if _outline(other) != _outline(meaning):
            hint = "both must read and write the same operands, and jump alike"
            raise Conflict(f"`{part}` does not suit `does`", hint, f"{key}.{part}")
        return other

    if definition.exactly:
        exact = variant("exactly", definition.exactly)
    if definition.beyond:
        exact = _outside_domain(exact, meaning.domain, variant("beyond", definition.beyond))
    if definition.taken and not meaning.is_conditional:
        hint = "put the whole cost in `cycles`"
        raise Conflict(f"{name} is no conditional branch", hint, f"{key}.taken")
    operands = tuple(_operand(target, each, role, widths[each]) for each, role in roles.items())
    cost, units = _cost(target, definition, key), _units_of(meaning, roles, target, key)
    return Opcode(name, operands, meaning, exact, cost, definition.taken, *units)


def _outside_domain(within: Meaning, domain: Expression, beyond: Meaning) -> Meaning:
    results = {
        name: apply(WordOperator.SELECT, domain, value, beyond.results[name])
        for name, value in within.results.items()
    }
    return replace(within, results=results)


def _units_of(
    meaning: Meaning, roles: Mapping[str, Role], target: SequentialTarget, key: str
) -> tuple[str, str]:
    """The unit that an instruction starts, and the one whose result it stores."""
    started = [name for name in meaning.writes if name in target.units]
    stored = [name for name in meaning.reads if name in target.units]
    if started:
        if stored or meaning.results.keys() - {started[0], LEGAL} or RECEIVED in meaning.reads:
            hint = f'a start does nothing else, as in "{started[0]} = product(a, b)"'
            raise Conflict(f"this is more than a start of `{started[0]}`", hint, f"{key}.does")
        return started[0], ""
    if stored:
        (name, value), *others = meaning.results.items()
        if others or roles.get(name) is not Role.SLOT or value.detail != stored[0]:
            hint = f'a store does nothing else, as in "d = {stored[0]}"'
            raise Conflict(f"this is more than a store from `{stored[0]}`", hint, f"{key}.does")
        return "", stored[0]
    return "", ""


def _moduli(target: SequentialTarget) -> tuple[tuple[str, Expression], ...]:
    """What `p` stands for, and `p2` if the core has a second modulus."""
    word = (1 << target.slot_bits) - 1
    moduli = {"p": variable(FIELD_SIZE, word + 1, low=2)}
    if target.modulus:
        moduli["p"] = constant(target.modulus)
    if target.fixed_second_modulus:
        moduli["p2"] = constant(target.fixed_second_modulus)
    elif target.stores_second_modulus:
        moduli["p2"] = variable(SECOND_MODULUS, word, low=3)
    return tuple(moduli.items())


def number_in(given: Number, key: str, names: Mapping[str, int]) -> int:
    if isinstance(given, int):
        return given
    return _located(lambda: read_number(Source(key, given), names))


def _located(read: Callable[[], T]) -> T:
    """Errors in a text become conflicts at its key, which is the name of its `Source`."""
    try:
        return read()
    except UserError as error:
        first = error.diagnostics[0]
        assert first.span
        key = first.span.source.name
        text = first.span.source.text
        hints = (hint for habit, hint in _HABITS_OF_HDL.items() if re.search(habit, text))
        raise Conflict(first.message, next(hints, first.hint), key, within=first.span) from None


@lru_cache(maxsize=1024)
def _meaning(
    key: str,
    part: str,
    does: str,
    requires: str,
    stores: tuple[tuple[str, int], ...],
    immediates: tuple[tuple[str, int], ...],
    moduli: tuple[tuple[str, Expression], ...],
    bits: int,
    alu: str,
) -> Meaning:
    """`stores` and `immediates` are names with their widths."""
    word = (1 << bits) - 1
    values = {name: variable(name, (1 << width) - 1) for name, width in immediates}
    values.update(moduli)
    values["width"] = constant(bits)
    vocabulary = MeaningVocabulary(
        {name: variable(name, (1 << width) - 1) for name, width in stores},
        values,
        variable(RECEIVED, word),
        REDUCED_FACTORS[alu],
    )
    condition = Source(f"{key}.requires", requires) if requires else None
    return _located(lambda: read_meaning(Source(f"{key}.{part}", does), condition, vocabulary))


def _roles(target: SequentialTarget, definition: Definition, key: str) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for text in re.findall(r"[^,\s]+", definition.operands):
        name = text.removeprefix("#")
        if not NAME.fullmatch(name):
            raise Conflict(f"`{text[:50]}` is no operand", 'write them as in "d, a, #n"', key)
        if name in (*roles, *target.registers, *target.units, *RESERVED):
            raise Conflict(f"the name `{name}` is taken", "give the operand another", key)
        roles[name] = Role.SLOT if text == name else Role.IMMEDIATE
    return roles


def _field_width(target: SequentialTarget, name: str, key: str) -> int:
    if name not in target.word_fields:
        hint = f'say where it lies in the word, as in fields.{name} = "7:0"'
        raise Conflict(
            f"the operand `{name}` has no field", hint, f"{key}.operands", f"fields.{name}"
        )
    return target.word_fields[name].width


def _check_uses(
    meaning: Meaning, roles: Mapping[str, Role], target: SequentialTarget, key: str
) -> None:
    used = {*meaning.reads, *meaning.writes}
    if meaning.target in (*used, *target.registers):
        hint = "give the address an operand of its own"
        raise Conflict(f"`{meaning.target}` is both an address and a value", hint, f"{key}.does")
    for name in roles:
        if name not in used and name != meaning.target:
            hint = "correct `does`, or leave it out of `operands`"
            raise Conflict(f"`does` makes no use of the operand `{name}`", hint, f"{key}.does")
    if meaning.control in (Control.CALL, Control.RETURN) and SENT in meaning.results:
        raise Conflict("a call or a return cannot send", "make two instructions", f"{key}.does")


def _outline(meaning: Meaning) -> object:
    results = meaning.results.keys() - {LEGAL}
    return set(meaning.reads), results, meaning.control, meaning.target


def _operand(target: SequentialTarget, name: str, role: Role, width: int) -> Operand:
    if role is Role.SLOT:
        bank_field = target.word_fields.get(f"{name}_bank")
        return Operand(name, role, target.all_banks[: 1 << bank_field.width if bank_field else 1])
    if role is Role.TARGET and name in target.branches.relative:
        return Operand(name, role, values=range(-(1 << width - 1), 1 << width - 1))
    return Operand(name, role, values=range(1 << width))


def _cost(target: SequentialTarget, definition: Definition, key: str) -> int | Mapping[str, int]:
    if isinstance(definition.cycles, int):
        return definition.cycles
    cost = target.cycles.get(definition.cycles)
    if cost is None:
        name = key.removeprefix("instructions.")
        hint = f"set `cycles.{definition.cycles}`"
        raise Conflict(f"{name} has no latency", hint, f"{key}.cycles", f"opcodes.{name}")
    return cost

"""Turns each entry of a target file's `instructions` into an `Opcode`, and checks it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ...diagnostics import Source
from ..description import Conflict
from .embedded import errors_as_conflicts
from .expressions import Expression, WordOperator, apply, constant, variable
from .generation import FIELD_SIZE, SECOND_MODULUS
from .instructions import Opcode, Operand, Role
from .meaning import LEGAL, RECEIVED, SENT, Control, Meaning, MeaningVocabulary, read_meaning
from .sections import Definition
from .tables import SequentialTables

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
RESERVED = (FIELD_SIZE, "p2", "width")
"""The names that every `does` may read, and that no operand or register can have."""
REDUCED_FACTORS = {"ideal": 0, "montgomery": 1, "solinas": 2}
"""For each kind of ALU, how many of a product's two factors must be below the modulus."""


class _Context(NamedTuple):
    """All that the meaning of an instruction's text depends on, in a form that a cache can hash."""

    stores: tuple[tuple[str, int], ...]
    """The names that a `does` may assign, with their widths: slot operands, registers and units."""
    immediates: tuple[tuple[str, int], ...]
    """The immediate operands, each with its width."""
    moduli: tuple[tuple[str, Expression], ...]
    """The expressions that `p`, and `p2` if there is one, stand for."""
    slot_bits: int
    alu: str


def read_opcode(target: SequentialTables, name: str) -> Opcode:
    """The opcode that `instructions.NAME` describes. Raises `Conflict` if that is not sound."""
    definition, key = target.instructions[name], f"instructions.{name}"
    if not NAME.fullmatch(name):
        raise Conflict(f"`{name[:50]}` is no mnemonic", "use letters, digits and `_`", key)
    roles = _roles(target, definition, f"{key}.operands")
    widths = {each: _field_width(target, each, key) for each in roles}
    context = _context(target, roles, widths)
    meaning = _meaning(key, "does", definition.does, definition.requires, context)
    if meaning.target:
        roles[meaning.target] = Role.TARGET
    _check_uses(meaning, roles, target, key)
    exact = _exact_meaning(definition, meaning, key, context)
    if definition.taken and not meaning.is_conditional:
        hint = "put the whole cost in `cycles`"
        raise Conflict(f"{name} is no conditional branch", hint, f"{key}.taken")
    operands = tuple(_operand(target, each, role, widths[each]) for each, role in roles.items())
    cycles = _cost(target, definition, key)
    starts, stores = _units_of(meaning, roles, target, key)
    return Opcode(name, operands, meaning, exact, cycles, definition.taken, starts, stores)


def _context(
    target: SequentialTables, roles: Mapping[str, Role], widths: Mapping[str, int]
) -> _Context:
    bits = target.slot_bits
    slots = {name: bits for name, role in roles.items() if role is Role.SLOT}
    stores = slots | target.registers | dict.fromkeys(target.units, bits)
    immediates = [(name, widths[name]) for name, role in roles.items() if role is Role.IMMEDIATE]
    return _Context(tuple(stores.items()), tuple(immediates), _moduli(target), bits, target.alu)


def _exact_meaning(
    definition: Definition, meaning: Meaning, key: str, context: _Context
) -> Meaning:
    """The meaning that the hardware really has, which the simulator follows.

    The text of `exactly`, if there is one, replaces `does`. The text of `beyond`, if there is one,
    gives the results for operands outside `meaning.domain`, of which `does` promises nothing.
    """

    def variant(part: str, text: str) -> Meaning:
        other = _meaning(key, part, text, definition.requires, context)
        if _outline(other) != _outline(meaning):
            hint = "both must read and write the same operands, and jump alike"
            raise Conflict(f"`{part}` does not suit `does`", hint, f"{key}.{part}")
        return other

    exact = variant("exactly", definition.exactly) if definition.exactly else meaning
    if not definition.beyond:
        return exact
    beyond = variant("beyond", definition.beyond)
    results = {
        name: apply(WordOperator.SELECT, meaning.domain, value, beyond.results[name])
        for name, value in exact.results.items()
    }
    return replace(exact, results=results)


def _units_of(
    meaning: Meaning, roles: Mapping[str, Role], target: SequentialTables, key: str
) -> tuple[str, str]:
    """The unit that an instruction starts, and the unit whose result it stores; "" for none."""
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


def _moduli(target: SequentialTables) -> tuple[tuple[str, Expression], ...]:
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


@lru_cache(maxsize=1024)
def _meaning(key: str, part: str, text: str, requires: str, context: _Context) -> Meaning:
    """The meaning of `text`, which is the `part` (such as `does`) of the instruction at `key`."""
    values = {name: _unsigned(name, bits) for name, bits in context.immediates}
    values.update(context.moduli)
    values["width"] = constant(context.slot_bits)
    vocabulary = MeaningVocabulary(
        stores={name: _unsigned(name, bits) for name, bits in context.stores},
        values=values,
        received=_unsigned(RECEIVED, context.slot_bits),
        reduced_factors=REDUCED_FACTORS[context.alu],
    )
    condition = Source(f"{key}.requires", requires) if requires else None
    with errors_as_conflicts():
        return read_meaning(Source(f"{key}.{part}", text), condition, vocabulary)


def _unsigned(name: str, bits: int) -> Expression:
    return variable(name, (1 << bits) - 1)


def _roles(target: SequentialTables, definition: Definition, key: str) -> dict[str, Role]:
    """The role of each operand. A jump's target counts as a slot until `does` has been read."""
    roles: dict[str, Role] = {}
    for text in re.findall(r"[^,\s]+", definition.operands):
        name = text.removeprefix("#")
        if not NAME.fullmatch(name):
            raise Conflict(f"`{text[:50]}` is no operand", 'write them as in "d, a, #n"', key)
        if name in (*roles, *target.registers, *target.units, *RESERVED):
            raise Conflict(f"the name `{name}` is taken", "give the operand another", key)
        roles[name] = Role.SLOT if text == name else Role.IMMEDIATE
    return roles


def _field_width(target: SequentialTables, name: str, key: str) -> int:
    if name not in target.word_fields:
        hint = f'say where it lies in the word, as in fields.{name} = "7:0"'
        raise Conflict(
            f"the operand `{name}` has no field", hint, f"{key}.operands", f"fields.{name}"
        )
    return target.word_fields[name].width


def _check_uses(
    meaning: Meaning, roles: Mapping[str, Role], target: SequentialTables, key: str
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
    """What a meaning reads and writes, and how it jumps. `exactly` and `beyond` must keep these."""
    results = meaning.results.keys() - {LEGAL}
    return set(meaning.reads), results, meaning.control, meaning.target


def _operand(target: SequentialTables, name: str, role: Role, width: int) -> Operand:
    if role is Role.SLOT:
        bank_field = target.word_fields.get(f"{name}_bank")
        bank_count = 1 << bank_field.width if bank_field else 1
        return Operand(name, role, target.all_banks[:bank_count])
    if role is Role.TARGET and name in target.branches.relative:
        half = 1 << (width - 1)
        return Operand(name, role, values=range(-half, half))
    return Operand(name, role, values=range(1 << width))


def _cost(target: SequentialTables, definition: Definition, key: str) -> int | Mapping[str, int]:
    if isinstance(definition.cycles, int):
        return definition.cycles
    cost = target.cycles.get(definition.cycles)
    if cost is None:
        name = key.removeprefix("instructions.")
        hint = f"set `cycles.{definition.cycles}`"
        raise Conflict(f"{name} has no latency", hint, f"{key}.cycles", f"opcodes.{name}")
    return cost

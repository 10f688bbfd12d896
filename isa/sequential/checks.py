"""Checks that the tables of a sequential core's description fit together."""

from collections.abc import Collection
from itertools import combinations

from ...diagnostics import did_you_mean
from ..description import Conflict
from ..encoding import require_disjoint
from .definitions import NAME, RESERVED
from .expressions import Expression, WordOperator
from .generation import SET_UP
from .meaning import Control
from .target import SequentialTarget

_COST_CASES = {
    "solinas": (("base",), ("p192", "p224", "p256", "p384")),
    "montgomery": (("prime", "binary"), ()),
    "ideal": (("prime", "binary"), ()),
}
"""The cases that a table of cycles must have, and those that it may have, by ALU."""


def check_target(target: SequentialTarget) -> None:
    """Raises `Conflict` at the first mistake in the description."""
    _check_names(target)
    _check_unused_keys(target)
    _check_banks(target)
    _check_data(target)
    _check_arithmetic(target)
    _check_instructions(target)
    _check_cycles(target)
    _check_units(target)
    if target.alu == "solinas":
        _check_reduction(target)


def _check_names(target: SequentialTarget) -> None:
    for name in target.opcodes:
        if name not in target.instructions:
            hint = did_you_mean(name, target.instructions, f"describe it in `instructions.{name}`")
            raise Conflict(f"unknown instruction `{name}`", hint, f"opcodes.{name}")
    for first, second in combinations(target.instructions, 2):
        if first.upper() == second.upper():
            hint = "assembly ignores the case of a mnemonic"
            raise Conflict(f"{first} and {second} are one name", hint, f"instructions.{second}")
    for kind, names in (("register", target.registers), ("unit", target.units)):
        for name in names:
            is_taken = name in (*RESERVED, "sent", "input") or target.slot_named(name)
            if not NAME.fullmatch(name) or is_taken:
                raise Conflict(f"a {kind} cannot be called `{name[:50]}`", None, f"{kind}s.{name}")


def _check_unused_keys(target: SequentialTarget) -> None:
    """Refuses a key that no instruction uses, since that is most likely misspelt."""
    definitions = target.instructions.values()
    operands = {name for each in definitions for name in NAME.findall(each.operands)}
    fields = {"opcode", "class", "parity", *(name for each in definitions for name in each.sets)}
    fields |= operands | {f"{name}_bank" for name in operands}
    costs = {"dispatch", "illegal", *(str(each.cycles) for each in definitions)}
    _require_known("fields", target.fields, fields)
    _require_known("classes", target.classes, {each.class_ for each in definitions})
    _require_known("cycles", target.cycles, costs)
    for name in target.branches.relative:
        if name not in operands:
            hint = did_you_mean(name, operands)
            raise Conflict(f"no instruction has an operand `{name}`", hint, "branches.relative")


def _require_known(table: str, given: Collection[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            key = f"{table}.{name}"
            hint = did_you_mean(
                key, [f"{table}.{each}" for each in known], "no instruction uses it"
            )
            raise Conflict(f"unknown key `{key}`", hint, key)


def _check_banks(target: SequentialTarget) -> None:
    if len(set(target.data.banks)) < len(target.data.banks):
        raise Conflict("two banks have one letter", None, "data.banks")
    _ = target.fixed_values  # working them out checks them
    for key in ("forbidden_banks", "allowed_banks"):
        for pattern in getattr(target.data, key):
            if unknown := set(pattern) - {"-", *target.all_banks}:
                message = f"`data.{key}` names the bank {min(unknown)}, which the core lacks"
                raise Conflict(message, f"its banks are {target.all_banks}", f"data.{key}")


def _check_data(target: SequentialTarget) -> None:
    if target.slot_bits % target.data_word_bits:
        hint = "make `data.element_bits` a multiple of `data.word_bits`"
        keys = "data.element_bits", "data.word_bits"
        raise Conflict("an element is not a whole number of words", hint, *keys)
    for name, area in target.areas.items():
        if not area or area[-1] >= target.data.slots:
            message = f"`map.{name}` is not within the {target.data.slots} slots of a bank"
            hint = "move it; an area is written [first, last]"
            raise Conflict(message, hint, f"map.{name}", "data.slots")
    for (first, one), (second, other) in combinations(target.areas.items(), 2):
        if shared := set(one) & set(other):
            message = f"`map.{first}` and `map.{second}` overlap at slot {min(shared)}"
            raise Conflict(message, "move one of them", f"map.{first}", f"map.{second}")


def _check_arithmetic(target: SequentialTarget) -> None:
    modulus = target.modulus
    if target.alu != "ideal":
        if modulus or target.montgomery_radix != 1 or not target.data.preloaded:
            message = f"a {target.alu} ALU reads its field from preloaded data memory"
            raise Conflict(message, 'set alu = "ideal"', "alu", "arithmetic", "data.preloaded")
    elif target.map:
        raise Conflict("an ideal ALU has no `map`", "leave it out", "alu", "map")
    if modulus is not None and not is_modulus(modulus, target):
        hint = 'it must be odd, and fit a slot; or write "any"'
        raise Conflict("this is no modulus", hint, "arithmetic.modulus")
    _check_second_modulus(target)
    if target.montgomery_radix.bit_count() != 1 or target.montgomery_radix < 1:
        raise Conflict("Montgomery's R must be a power of two", None, "arithmetic.radix")


def is_modulus(number: int, target: SequentialTarget) -> bool:
    """Whether the ALU can be set up for that number as its modulus."""
    return number % 2 == 1 and 3 <= number < 1 << target.slot_bits


def _check_second_modulus(target: SequentialTarget) -> None:
    fixed, key = target.fixed_second_modulus, "arithmetic.second_modulus"
    if fixed is not None and target.alu != "ideal":
        message = f"a {target.alu} ALU is built for no modulus"
        raise Conflict(message, 'set alu = "ideal", or use `map.second_modulus`', key, "alu")
    if fixed is not None and not is_modulus(fixed, target):
        raise Conflict("this is no modulus", "it must be odd, and fit a slot", key)
    if target.stores_second_modulus and target.alu != "montgomery":
        hint = 'fast reduction suits one prime; set alu = "montgomery"'
        raise Conflict("this ALU has no second modulus", hint, "map.second_modulus", "alu")
    if target.alu == "ideal":
        return
    for opcode in target.instruction_set.values():
        if not all(map(_is_set_up, opcode.meaning.moduli)):
            hint = "give it p, p2, or a `select` between them"
            message = f"a {target.alu} ALU works only modulo what data memory sets it up for"
            raise Conflict(message, hint, f"instructions.{opcode.name}.does")


def _is_set_up(modulus: Expression) -> bool:
    """Whether an expression is `p`, `p2`, or a selection between those."""
    if modulus.operator is WordOperator.SELECT:
        return all(map(_is_set_up, modulus.operands[1:]))
    return modulus.detail in SET_UP


def _check_instructions(target: SequentialTarget) -> None:
    if not target.instruction_set:
        hint = 'add one, as in instructions.END = { opcode = 0, does = "stop()", cycles = 1 }'
        raise Conflict("the core has no instructions", hint, "instructions")
    for opcode in target.instruction_set.values():
        key = f"instructions.{opcode.name}"
        if not target.bank_choices(opcode):
            message = f"the bank rule leaves no way to write {opcode.name}"
            raise Conflict(message, None, "data.forbidden_banks", "data.allowed_banks", key)
        if opcode.control in (Control.CALL, Control.RETURN) and opcode.meaning.is_conditional:
            raise Conflict("a call or a return cannot have a condition", None, f"{key}.does")
    _ = target.words  # making the layout checks the encodings


def _check_cycles(target: SequentialTarget) -> None:
    required, optional = _COST_CASES[target.alu]
    for name in ("dispatch", "illegal"):
        if isinstance(target.cycles.get(name), dict):
            raise Conflict(f"`cycles.{name}` must be one number", None, f"cycles.{name}")
    for name, cost in target.cycles.items():
        if not isinstance(cost, dict):
            continue
        if unknown := cost.keys() - {*required, *optional}:
            case = min(unknown)
            hint = did_you_mean(case, required + optional)
            key = f"cycles.{name}.{case}"
            raise Conflict(f"a {target.alu} ALU has no `{key}`", hint, key, "alu")
        if missing := set(required) - cost.keys():
            case = min(missing)
            hint = f"add it, or give `cycles.{name}` as one number"
            raise Conflict(f"`cycles.{name}.{case}` is missing", hint, f"cycles.{name}")
    for opcode in target.instruction_set.values():
        costs = [opcode.cycles] if isinstance(opcode.cycles, int) else opcode.cycles.values()
        if target.dispatch_cycles + min(costs) == 0:
            hint = "give it `cycles`, or set `cycles.dispatch`, which every instruction pays"
            keys = f"instructions.{opcode.name}", "cycles.dispatch"
            raise Conflict(f"{opcode.name} takes no time", hint, *keys)


def _check_units(target: SequentialTarget) -> None:
    opcodes = target.instruction_set.values()
    for name, unit in target.units.items():
        key = f"units.{name}"
        if target.alu != "ideal":
            raise Conflict(f"a {target.alu} ALU has no `units`", 'set alu = "ideal"', key, "alu")
        if name in target.registers:
            raise Conflict(f"`{name}` is both a unit and a register", "rename one", key)
        if not any(opcode.starts == name for opcode in opcodes):
            hint = f'add one, with does = "{name} = product(a, b)" or the like'
            raise Conflict(f"no instruction starts `{name}`", hint, key)
        if not any(opcode.stores == name for opcode in opcodes):
            hint = f'add one, with does = "d = {name}"'
            raise Conflict(f"no instruction stores the result of `{name}`", hint, key)
        if unit.interlocked and unit.result == "exact":
            hint = "a store that waits for its result needs no exact cycle; drop one of the keys"
            keys = f"{key}.interlocked", f"{key}.result"
            raise Conflict(f"`{name}` is both interlocked and exact", hint, *keys)
    for opcode in opcodes:
        if opcode.unit and not isinstance(opcode.cycles, int):
            hint = "give one number; the unit's `latency` says how long it works"
            key = f"instructions.{opcode.name}.cycles"
            raise Conflict(f"the cycles of {opcode.name} cannot depend on the field", hint, key)


def _check_reduction(target: SequentialTarget) -> None:
    if target.reduction is None:
        hint = "copy it from `ucurve show microecc16`"
        raise Conflict("a solinas ALU needs a `reduction` table", hint, "alu")
    if 32 % target.data_word_bits:
        message = "fast reduction needs data words of 8, 16 or 32 bits"
        raise Conflict(message, "choose one of those widths", "data.word_bits")
    fields = target.command_fields
    require_disjoint(list(fields.values()), "a reduction command")
    if "upper" in fields and (fields["upper"].width > 1 or fields["i"].width != fields["ii"].width):
        message = "`reduction.fields.upper` must be one bit, and `i` as wide as `ii`"
        keys = (fields[name].key for name in ("upper", "i", "ii"))
        raise Conflict(message, "it is the top bit of both", *keys)

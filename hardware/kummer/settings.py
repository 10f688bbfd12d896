"""The macros that fit the Kummer core to a target and a prime.

The core has three kinds of unit: AddSub, Mult and CSWAP. The target fixes each unit's latency.
Where the logic is faster, a delay line adds the difference, which is the unit's *slack*.
"""

from collections.abc import Sequence

from msgspec import structs

from ...diagnostics import UserError
from ...isa.image import Image
from ...isa.kummer.target import KummerTarget
from ..macros import HOST_WORD_BITS, Macros, index_bits, literal

DIGIT_BITS = 34
"""The most bits that AddSub takes in a cycle, and Mult in a pass."""

# The depths of the pipelines, in cycles. The comment at the top of each unit's Verilog explains
# them.
ADDSUB_STAGES = 2
CSWAP_STAGES = 2
MULT_STAGES = 12
SHORTEST_RING = 8
"""The fewest cycles between two turns of one thread of Mult."""


def settings(image: Image[KummerTarget]) -> Macros:
    """The core's macros. A target whose latencies the logic cannot meet is refused."""
    target = image.target
    if image.field is None:
        message = "the Kummer core is built for one prime, and this program names none"
        raise UserError(message, None, "choose a curve with `.curve` or -c")
    if target.data.word_bits > HOST_WORD_BITS:
        message = f"the host port cannot reach the {target.data.word_bits}-bit words of data memory"
        raise UserError(message, None, f"set `data.word_bits` to {HOST_WORD_BITS} or less")
    prime = image.field.characteristic
    return {
        **_sizes(target),
        **_encoding(target),
        "MODULUS": literal(target.slot_bits, prime),
        "JUMP_CYCLES": target.cycles.jump,
        **_addsub(target),
        **_cswap(target),
        **_mult(target, prime),
    }


def _sizes(target: KummerTarget) -> Macros:
    depths = {"PROGRAM": target.program.depth, "DATA": target.data.depth, "KEY": target.key.bits}
    macros: Macros = {
        "INSTRUCTION_BITS": target.program.word_bits,
        "ELEMENT_BITS": target.data.element_bits,
        "WORD_BITS": target.data.word_bits,
        "ELEMENT_WORDS": target.words_per_slot,
        "CLUSTERS": target.clusters,
        "ADDSUBS": target.units.addsub,
        "MULTS": target.units.mult,
    }
    for memory, depth in depths.items():
        macros[f"{memory}_DEPTH"] = depth
        macros[f"{memory}_ADDRESS_BITS"] = index_bits(depth)
    return macros


def _encoding(target: KummerTarget) -> Macros:
    fields, units, codes, modes = target.word_fields, target.units, target.unit_codes, target.modes
    macros: Macros = {}
    for name, field in fields.items():
        macros[f"{name.upper()}_LOW"] = field.low
        macros[f"{name.upper()}_BITS"] = field.width
    for name, opcode in structs.asdict(target.opcodes).items():
        macros[f"OPCODE_{name}"] = literal(fields["opcode"].width, opcode)
    macros["ADDSUB_CODES"] = _packed(fields["unit"].width, codes.addsub[: units.addsub])
    macros["MULT_CODES"] = _packed(fields["unit"].width, codes.mult[: units.mult])
    macros["CSWAP_CODE"] = literal(fields["unit"].width, codes.cswap)
    for name, mode in structs.asdict(modes).items():
        # Only a core with two clusters encodes the modes `cs0` and `cs1`. On any other, their
        # numbers need not even fit the field.
        is_absent = name in ("cs0", "cs1") and target.clusters == 1
        macros[f"MODE_{name.upper()}"] = literal(fields["mode"].width, 0 if is_absent else mode)
    return macros


def _addsub(target: KummerTarget) -> Macros:
    words, digits = target.words_per_slot, _ceil_div(target.slot_bits, DIGIT_BITS)
    if words < digits:  # otherwise the bus keeps two READs far enough apart
        why = f"AddSub takes {DIGIT_BITS} bits in a cycle"
        _require(target, "cycles.addsub_interval", digits, why)
    why = f"AddSub gathers its operands, and then takes {DIGIT_BITS} bits in a cycle"
    return {
        "ADDSUB_DIGITS": digits,
        "ADDSUB_DIGIT_BITS": _ceil_div(target.slot_bits, digits),
        "ADDSUB_SLACK": _require(target, "cycles.addsub", words + digits + ADDSUB_STAGES, why),
    }


def _cswap(target: KummerTarget) -> Macros:
    why = "CSWAP's operands pass through the memory's register and the bus's"
    return {
        "CSWAP_VERSION": int(target.units.cswap.removeprefix("v")),
        "CSWAP_SLACK": _require(target, "cycles.cswap", CSWAP_STAGES, why),
    }


def _mult(target: KummerTarget, prime: int) -> Macros:
    """The macros of Mult, a Montgomery multiplier that works on several products at once.

    Each product under way is a *thread*. The threads take turns in one pipeline, for `slot` cycles
    each, and one turn of every thread makes a *ring*. In each turn, or *pass*, a thread multiplies
    one *digit* of a by all of b, which enters one *limb* in a cycle.
    """
    bits, slot, passes = target.slot_bits, target.cycles.mult_slot, target.cycles.mult_passes
    why = f"Mult takes {DIGIT_BITS} bits of an operand in a pass"
    _require(target, "cycles.mult_passes", _ceil_div(bits, DIGIT_BITS), why)
    _require(target, "cycles.mult_slot", 2, "the last cycle of a thread's turn is for the carries")
    why = f"a thread's turns must be {SHORTEST_RING} cycles apart, and `cycles.mult_slot` is {slot}"
    _require(target, "units.threads", _ceil_div(SHORTEST_RING, slot), why)

    digit_bits = _ceil_div(bits, passes)
    limb_bits = max(digit_bits, _ceil_div(bits, slot - 1))
    limbs = _ceil_div(bits, limb_bits)
    ring = target.units.threads * slot
    least = target.words_per_slot + (passes - 1) * ring + limbs + MULT_STAGES
    why = f"Mult starts a product's passes {ring} cycles apart"
    return {
        "MULT_THREADS": target.units.threads,
        "MULT_SLOT": slot,
        "MULT_PASSES": passes,
        "MULT_DIGIT_BITS": digit_bits,
        "MULT_LIMBS": limbs,
        "MULT_LIMB_BITS": limb_bits,
        "MULT_SLACK": _require(target, "cycles.mult", least, why),
        "MONTGOMERY_CONSTANT": literal(digit_bits, pow(-prime, -1, 1 << digit_bits)),
    }


def _require(target: KummerTarget, key: str, least: int, why: str) -> int:
    """Requires that the target's `key` is at least `least`, and returns the slack."""
    table, name = key.split(".")
    value: int = getattr(getattr(target, table), name)
    if value < least:
        message = f"the Verilog core cannot be built with `{key}` = {value}: {why}"
        raise UserError(message, None, f"set `{key}` to {least} or more")
    return value - least


def _ceil_div(whole: int, piece: int) -> int:
    return -(-whole // piece)


def _packed(bits: int, values: Sequence[int]) -> str:
    """One literal that holds values of this width, with the first in the lowest bits."""
    return literal(bits * len(values), sum(value << bits * n for n, value in enumerate(values)))

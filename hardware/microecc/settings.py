"""The macros that fit the MicroECC core to a target."""

from msgspec import to_builtins

from ...diagnostics import UserError
from ...isa.image import Image
from ...isa.layers import family_layer, leaves
from ...isa.sequential.sections import Definition
from ...isa.sequential.solinas import lower_words
from ...isa.sequential.target import SequentialTarget
from ..macros import HOST_WORD_BITS, Macros, flag, index_bits, literal
from .timing import cycle_settings

HOST_WORDS = 1 << 16
SOLINAS_SCRATCH_SLOTS = 3
"""The slots for a double-length product and its folded sum."""
OPTIONAL_OPCODES = ("IADD", "ISUB", "IN", "OUT")
COMMAND_FLAGS = ("use_i", "use_ii", "subtract_ii", "end_of_word", "end_of_table")
EXTENSIONS = {
    name: Definition(class_="alu", operands="result, a, b", does=does, cycles=cycles)
    for name, does, cycles in (
        ("SEL", "result = select(flag, a, b)", "select"),
        ("ADDN", "result = sum(a, b, p2)", "second_add"),
        ("SUBN", "result = difference(a, b, p2)", "second_add"),
        ("MULN", "result = product(a, b, p2)", "second_mul"),
    )
}
"""What the Verilog can do beyond MicroECC. A target may have any of them, with any opcode."""
ADDRESSED_AREAS = (
    *("modulus", "scratch", "commands", "inverse", "degree"),
    *("second_modulus", "second_inverse"),
)


def settings(image: Image[SequentialTarget]) -> Macros:
    """The core's macros. Each is defined for either ALU, so that all the files always compile."""
    target = image.target
    _require_microecc(target)
    _require_sizes(target)
    return {
        "MONTGOMERY": flag(target.alu == "montgomery"),
        **_sizes(target),
        **_instruction_word(target),
        **_memory_map(target),
        **_command_word(target),
        **cycle_settings(image),
    }


def _require_microecc(target: SequentialTarget) -> None:
    if reason := _departure(target):
        raise UserError(
            f"ucurve has no Verilog for {target.name}: {reason}",
            hint="to test the description against your own core, use `ucurve stimulus`",
        )


def _departure(target: SequentialTarget) -> str | None:
    """The first way in which a target differs from what the Verilog implements, if any."""
    if target.family != "microecc" or target.alu == "ideal":
        return "it is not a MicroECC with one of our two ALUs"
    family = {key for key, _ in leaves(family_layer(target.family).table)}
    extensions = tuple(f"instructions.{name}." for name in EXTENSIONS)
    for key, _ in leaves(target.table()):
        if key == "program.word_price" or key.startswith(extensions):
            continue
        if key.startswith(("instructions.", "registers.", "constants.")) or key in family:
            return f"`{key}` is not MicroECC's"
    for name in sorted(EXTENSIONS.keys() & target.instruction_set.keys()):
        if key := _difference(target.instructions[name], EXTENSIONS[name]):
            return f"`instructions.{name}.{key}` is not ecc256's"
    optional = ("IN", "OUT") if target.alu == "montgomery" else OPTIONAL_OPCODES
    for name in target.instructions:
        if name not in target.instruction_set and name not in (*optional, *EXTENSIONS):
            return f"it lacks {name}"
    for name, field in target.word_fields.items():
        is_wide_bank = name.endswith("_bank") and field.width > 1
        if name != "opcode" and (len(field.parts) > 1 or field.is_inverted or is_wide_bank):
            return f"`{field.key}` is not a plain range of bits"
    for name in ("result_bank", "a_bank", "b_bank"):
        if name not in target.word_fields:
            return f"it lacks `fields.{name}`"
    return None


def _difference(described: Definition, built: Definition) -> str | None:
    """The first key, other than the opcode, in which two definitions differ."""
    expected, found = to_builtins(built), to_builtins(described)
    keys = (key for key in expected | found if key != "opcode")
    return next((key for key in keys if expected.get(key) != found.get(key)), None)


def _require_sizes(target: SequentialTarget) -> None:
    data = target.data
    if target.data_word_bits > HOST_WORD_BITS:
        message = f"the core's host port cannot reach words of {target.data_word_bits} bits"
        raise UserError(message, hint=f"set `data.word_bits` to {HOST_WORD_BITS} or less")
    if _bank_depth(target) > HOST_WORDS:
        message = f"the core's host port cannot reach banks of {_bank_depth(target):,} words"
        most = HOST_WORDS // target.words_per_slot
        raise UserError(message, hint=f"set `data.slots` to {most} or less")
    is_montgomery = target.alu == "montgomery"
    if is_montgomery:
        what, least = "the field's degree", data.element_bits.bit_length()
    else:
        what, least = "BIT's index", _bit_index_bits(target)
    if target.data_word_bits < least:
        message = (
            f"the core reads {what} from one word, and {target.data_word_bits} bits are too few"
        )
        raise UserError(message, hint=f"set `data.word_bits` to {least} or more")
    if not is_montgomery and len(target.areas["scratch"]) < SOLINAS_SCRATCH_SLOTS:
        message = "the core's scratch space must hold a double-length product and its folded sum"
        raise UserError(message, hint=f"give `map.scratch` {SOLINAS_SCRATCH_SLOTS} slots or more")


def _sizes(target: SequentialTarget) -> Macros:
    return {
        "PROGRAM_WORD_BITS": target.program.word_bits,
        "PROGRAM_DEPTH": target.program.depth,
        "PC_BITS": index_bits(target.program.depth),
        "RETURN_LEVELS": max(target.program.return_levels, 1),
        "ELEMENT_BITS": target.data.element_bits,
        "WORD_BITS": target.data_word_bits,
        "WORDS": target.words_per_slot,
        "SLOT_BITS": index_bits(target.data.slots),
        "BANK_DEPTH": _bank_depth(target),
        "ADDRESS_BITS": index_bits(_bank_depth(target)),
        "BIT_INDEX_BITS": _bit_index_bits(target),
    }


def _instruction_word(target: SequentialTarget) -> Macros:
    bits, encodings = target.program.word_bits, target.words.encodings
    macros: Macros = {"OPCODE_MASK": literal(bits, encodings["END"].fixed_mask)}
    for name in (*target.instructions, *EXTENSIONS):
        pattern = encodings[name].pattern if name in encodings else 0
        macros[f"OPCODE_{name}"] = literal(bits, pattern)
    for name in (*OPTIONAL_OPCODES, *EXTENSIONS):
        macros[f"HAS_{name}"] = flag(name in target.instruction_set)
    for name, field in target.word_fields.items():
        if name not in ("class", "opcode"):
            macros[f"{name.upper()}_LOW"] = field.low
    return macros


def _memory_map(target: SequentialTarget) -> Macros:
    words = target.words_per_slot
    starts = {name: area[0] * words for name, area in target.areas.items()}
    lowest = target.reduction.lowest_correction if target.reduction else 0
    # A Solinas reduction ends by adding a stored correction, chosen by the signed overflow v. The
    # core finds it v slots from the address of correction 0. Addresses wrap around, so that address
    # may lie outside the table.
    zero_correction = starts.get("corrections", 0) - lowest * words
    return {
        **{f"{name.upper()}_ADDRESS": starts.get(name, 0) for name in ADDRESSED_AREAS},
        "ZERO_CORRECTION_ADDRESS": zero_correction % (1 << index_bits(_bank_depth(target))),
        "COMMAND_WORDS": len(target.areas.get("commands", ())) * words,
    }


def _command_word(target: SequentialTarget) -> Macros:
    """The layout of a Solinas reduction command. The Montgomery ALU gets placeholders.

    The fields `i` and `ii` each name a word of the double-length product. If they are too narrow to
    name every word, the `upper` bit reaches the words from `FIRST_UPPER_WORD` on.
    """
    fields = target.command_fields if target.alu == "solinas" else {}
    macros: Macros = {
        f"{name.upper()}_LOW": fields[name].low if fields else 0
        for name in ("i", "ii", *COMMAND_FLAGS)
    }
    enough = index_bits(2 * target.words_per_slot)
    for name in ("i", "ii"):
        macros[f"{name.upper()}_BITS"] = min(fields[name].width, enough) if fields else 1
    has_upper = "upper" in fields and lower_words(target) < 2 * target.words_per_slot
    macros["UPPER_LOW"] = fields["upper"].low if has_upper else 0
    macros["FIRST_UPPER_WORD"] = lower_words(target) if has_upper else 0
    return macros


def _bank_depth(target: SequentialTarget) -> int:
    return target.data.slots * target.words_per_slot


def _bit_index_bits(target: SequentialTarget) -> int:
    """The width of BIT's index: the low byte of its operand, or more if an element needs it."""
    return max(index_bits(target.data.element_bits), 8)

"""Checks that the target gives each instruction as many cycles as the Verilog's logic needs.

A target's cycle counts leave out the *dispatch*, the cycles that every instruction spends on
fetching and decoding. The macros include it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import UserError
from ...isa.image import Image
from ...isa.sequential.alu import NAMED_PRIMES
from ...isa.sequential.solinas import commands_for
from ...isa.sequential.target import SequentialTarget, memory_of
from ..macros import Macros, flag

LEAST_DISPATCH = 2
"""The fewest cycles of dispatch: one to decode a word, and one to fetch the next."""

NIST_PRIMES = {name: prime for prime, name in NAMED_PRIMES.items()}


class Latency(NamedTuple):
    """One cycle count of the target, with its key in the target file and its macro."""

    key: str
    macro: str
    given: int
    """The cycles that the target gives, on top of the dispatch."""
    needed: int
    """The cycles that the logic needs, for the whole instruction."""


class _Case(NamedTuple):
    """One entry of a table of cycles, such as `cycles.mul.binary`."""

    name: str | None
    """The entry's name, or None if the cost is one number and no table."""
    key: str
    macro: str
    cycles: int


def cycle_settings(image: Image[SequentialTarget]) -> Macros:
    """The macros for the cycles of whole instructions, with their dispatch.

    A case that the target does not name gets 0.
    """
    target = image.target
    dispatch = target.dispatch_cycles
    latencies = list(_latencies(image))
    _require_time(dispatch, latencies)
    cases = [f"{name}_{case}" for name in ("MUL", "ADD") for case in ("binary", *NIST_PRIMES)]
    optional = ("integer", "io", "select", "second_add", "second_mul")
    cycles = {name.upper(): 0 for name in (*cases, *optional)}
    cycles |= {latency.macro: dispatch + latency.given for latency in latencies}
    most_commands = len(target.areas.get("commands", ())) * target.words_per_slot
    pays_for_commands = target.alu == "solinas" and isinstance(target.cycles["mul"], dict)
    return {
        "CYCLE_BITS": (max(cycles.values()) + most_commands + 2).bit_length(),
        "DISPATCH_CYCLES": dispatch,
        **{f"{macro}_CYCLES": count for macro, count in cycles.items()},
        "MUL_PAYS_FOR_COMMANDS": flag(pays_for_commands),
    }


def _require_time(dispatch: int, latencies: list[Latency]) -> None:
    """Reports every cycle count that is too small for the logic."""
    limits = [("cycles.dispatch", dispatch, LEAST_DISPATCH)]
    limits += [(each.key, each.given, each.needed - dispatch) for each in latencies]
    errors = [
        UserError(
            f"`{key}` is {given}, but the core's logic needs {least} cycles",
            hint=f"set it to {least} or more",
        )
        for key, given, least in limits
        if given < least
    ]
    if errors:
        raise UserError.of_all(errors)


def _latencies(image: Image[SequentialTarget]) -> Iterator[Latency]:
    target = image.target
    one_pass, two_passes = _scan(target, passes=1), _scan(target, passes=2)
    for case in _cases(target, "mul"):
        yield Latency(case.key, case.macro, case.cycles, _product(image, case.name))
    for case in _cases(target, "add"):
        needed = one_pass if case.name == "binary" else two_passes
        yield Latency(case.key, case.macro, case.cycles, needed)
    used = {target.instructions[name].cycles for name in target.instruction_set}
    needs = dict.fromkeys(("test", "io", "integer", "select"), one_pass)
    if target.stores_second_modulus:
        needs |= {"second_add": two_passes, "second_mul": _product(image, "prime")}
    for name, needed in needs.items():
        if name in used:
            given = target.cycles[name]
            if not isinstance(given, int):
                raise UserError(f"the core's logic needs `cycles.{name}` to be one number")
            yield Latency(f"cycles.{name}", name.upper(), given, needed)


def _cases(target: SequentialTarget, name: str) -> Iterator[_Case]:
    """The cases of `cycles.NAME` that can arise on this target."""
    cost = target.cycles[name]
    assert cost is not None
    if isinstance(cost, int):
        yield _Case(None, f"cycles.{name}", name.upper(), cost)
        return
    for case, given in cost.items():
        if case in NIST_PRIMES and NIST_PRIMES[case].bit_length() > target.slot_bits:
            continue
        macro = name if case in ("base", "prime") else f"{name}_{case}"
        yield _Case(case, f"cycles.{name}.{case}", macro.upper(), given)


def _scan(target: SequentialTarget, passes: int) -> int:
    """The cycles of an instruction that only passes over its operands' words.

    Each pass takes a cycle for each word. Three more cycles set up, and four drain the pipeline.
    """
    return 3 + passes * target.words_per_slot + 4


def _product(image: Image[SequentialTarget], case: str | None) -> int:
    """The cycles that the logic needs for MUL, in one case of `cycles.mul`."""
    target = image.target
    words = target.words_per_slot
    final_scan = _scan(target, passes=2) - 2  # the instruction is decoded already
    if target.alu == "montgomery":
        steps_in_round = max(words, 3) + 2 + words
        multiplication = 2 + words * steps_in_round + words + 3
        return multiplication if case == "binary" else multiplication + final_scan
    if case is None:
        commands = _table_length(image)
    elif case == "base":
        commands = 0  # MUL gets a further cycle for each command that it runs
    else:
        commands = len(commands_for(NIST_PRIMES[case], target))
    return 2 + (words * words + 5) + (commands + 7) + final_scan


def _table_length(image: Image[SequentialTarget]) -> int:
    """The number of commands that MUL runs with the image's own data, in the bank that has more."""
    target = image.target
    area, words = target.areas["commands"], target.words_per_slot
    end_of_table = target.command_fields["end_of_table"]

    def length(bank: str) -> int:
        table = image.memories[memory_of(bank)].words[area.start * words : area.stop * words]
        ends = (count for count, word in enumerate(table, 1) if end_of_table.extract(word))
        return next(ends, 0)

    return max(map(length, target.data.banks))

"""Makes every jump reach its target, on a core whose jumps are short or have forbidden targets.

A jump that is too short goes by way of an island, which is another jump. Code that runs through
an island's place must jump over it.
"""

from dataclasses import replace

from ...diagnostics import UserError
from ...isa.sequential.meaning import Control
from .lines import Listing, WordLine, control_line, words_of
from .machine import InstructionSet

_SLACK = 8
"""Words of its reach that a jump leaves for the islands of others."""


def bring_within_reach(listing: Listing, machine: InstructionSet) -> UserError | None:
    """Changes the listing. Gives the reason, if there is no way."""
    target, origin = machine.target, machine.placement.origin
    while len(words := words_of(listing)) <= machine.traits.words:
        addresses, address = dict[str, int](), origin
        for line in listing:
            if isinstance(line, str):
                addresses[line] = address
            else:
                address += 1
        forbidden = target.forbidden_destinations(address - 1)
        for address, line in enumerate(words, origin):
            if line.target is None:
                continue
            destination = addresses[line.target]
            if destination in forbidden:
                error = _move_aside(listing, line.target, words[destination - origin], machine)
            elif target.target_value(line.step.opcode, address, destination) is None:
                error = _add_island(listing, words, address - origin, destination - origin, machine)
            else:
                continue
            if error:
                return error
            break
        else:
            break
    return None


def _move_aside(
    listing: Listing, label: str, landing: WordLine, machine: InstructionSet
) -> UserError | None:
    """Moves a label off a forbidden address."""
    if landing is listing[-1]:
        listing.append(replace(landing, frequency=0, is_backstop=True, before=(), after=()))
        return None
    if landing.is_balanced:
        return _out_of_reach(landing, machine)
    position = listing.index(label)
    while (
        position
        and isinstance(listing[position - 1], str)
        and " " not in str(listing[position - 1])
    ):
        position -= 1  # past the other labels of that word, but not an entry's
    listing.insert(position, control_line(machine, Control.JUMP, landing.step.span, 1, label))
    return None


def _add_island(
    listing: Listing, words: list[WordLine], start: int, end: int, machine: InstructionSet
) -> UserError | None:
    """Between the word at `start` and its target, as far from it as it can jump."""
    line, operand = words[start], words[start].step.opcode.target
    assert operand
    is_plain_jump = line.is_balanced and not line.step.opcode.meaning.is_conditional
    if not operand.is_relative or not machine.jumps or is_plain_jump:
        return _out_of_reach(line, machine)
    reach = (
        operand.values.stop
        - min(_SLACK, operand.values.stop // 4)
        - machine.target.branches.counted_from
    )
    places = range(min(start + reach, end - 1), start, -1)
    if end < start:
        places = range(max(start - reach + 2, end + 1), start - 1)
    places = [n for n in places if not words[n - 1].is_balanced and not words[n].is_balanced]
    free = [n for n in places[: len(places) // 2] if words[n - 1].leaves]
    if not places or words[end].is_balanced:
        return _out_of_reach(line, machine)
    previous, span, island = (
        words[(free or places)[0] - 1],
        line.step.span,
        f"island_{len(listing)}",
    )
    lines: Listing = [
        island,
        control_line(machine, Control.JUMP, span, line.frequency * line.taken, line.target),
    ]
    if not previous.leaves:
        past = control_line(machine, Control.JUMP, span, previous.frequency, f"past_{island}")
        lines = [past, *lines, f"past_{island}"]
    position = next(n for n, each in enumerate(listing) if each is previous) + 1
    listing[position:position] = lines
    line.target = island
    return None


def _out_of_reach(line: WordLine, machine: InstructionSet) -> UserError:
    message = f"the program does not fit: no jump of {machine.target.name} can go where this must"
    return UserError(message, line.step.span, "make the code that it passes over shorter")

"""Branch relaxation, for a core whose jumps are short or have forbidden targets.

It takes a listing, and adds words until every jump reaches its target. A jump that is too short
goes to an island: a plain jump that is inserted on the way, and leads on to the target. If the code
before an island would fall into it, a further jump over the island is inserted too.
"""

from dataclasses import replace

from ...diagnostics import UserError
from ...isa.sequential.meaning import Control
from .lines import Listing, WordLine, control_line, words_of
from .machine import InstructionSet

_SLACK = 8
"""How many words short of a jump's full reach its island is put, so that the jump still reaches
when other islands are inserted in between."""


def bring_within_reach(listing: Listing, machine: InstructionSet) -> UserError | None:
    """Changes the listing until every jump reaches its target, or the ROM is full.

    Gives the error for a jump that cannot be helped. Another plan may not have that jump.
    """
    try:
        while len(words_of(listing)) <= machine.traits.words:
            # Each repair moves the words after it, so the addresses are found anew.
            if not _repair_first_jump(listing, machine):
                break
    except _OutOfReach as failure:
        name = machine.target.name
        message = f"the program does not fit: no jump of {name} can go where this must"
        return UserError(message, failure.span, "make the code that it passes over shorter")
    return None


class _OutOfReach(Exception):
    """A jump cannot be made to reach its target."""

    def __init__(self, line: WordLine) -> None:
        self.span = line.step.span


def _repair_first_jump(listing: Listing, machine: InstructionSet) -> bool:
    """Helps the first jump that cannot reach its target, and gives whether there was one."""
    target, origin = machine.target, machine.placement.origin
    words, positions = words_of(listing), _label_positions(listing)
    forbidden = target.forbidden_destinations(origin + len(words) - 1)
    for start, line in enumerate(words):
        if line.target is None:
            continue
        end = positions[line.target]
        if origin + end in forbidden:
            _move_aside(listing, line.target, words[end], machine)
            return True
        if target.target_value(line.step.opcode, origin + start, origin + end) is None:
            _add_island(listing, words, start, end, machine)
            return True
    return False


def _label_positions(listing: Listing) -> dict[str, int]:
    """How many words come before each label."""
    positions: dict[str, int] = {}
    words = 0
    for line in listing:
        if isinstance(line, str):
            positions[line] = words
        else:
            words += 1
    return positions


def _move_aside(listing: Listing, label: str, landing: WordLine, machine: InstructionSet) -> None:
    """Moves a label off a forbidden address. `landing` is the word that it labels."""
    if landing is listing[-1]:
        # The program's last word may be a forbidden target, so a spare word is put after it.
        listing.append(replace(landing, frequency=0, is_backstop=True, before=(), after=()))
        return
    if landing.is_balanced:
        raise _OutOfReach(landing)
    # A jump to the label, inserted just before it, moves the label on by one word.
    position = listing.index(label)
    while position > 0 and _is_inner_label(listing[position - 1]):
        position -= 1
    listing.insert(position, control_line(machine, Control.JUMP, landing.step.span, 1, label))


def _is_inner_label(line: WordLine | str) -> bool:
    """Whether a line is a label, but not that of an entry, which alone has a space in it."""
    return isinstance(line, str) and " " not in line


def _add_island(
    listing: Listing, words: list[WordLine], start: int, end: int, machine: InstructionSet
) -> None:
    """Sends the jump at position `start` to its target at `end` by way of an island."""
    line, span = words[start], words[start].step.span
    previous = words[_island_position(words, start, end, machine) - 1]
    island = f"island_{len(listing)}"
    onward = control_line(machine, Control.JUMP, span, line.frequency * line.taken, line.target)
    lines: Listing = [island, onward]
    if not previous.leaves:
        past = control_line(machine, Control.JUMP, span, previous.frequency, f"past_{island}")
        lines = [past, *lines, f"past_{island}"]
    position = next(n for n, each in enumerate(listing) if each is previous) + 1
    listing[position:position] = lines
    line.target = island


def _island_position(words: list[WordLine], start: int, end: int, machine: InstructionSet) -> int:
    """The position of the word before which an island goes: as far as the jump can reach.

    A place that no code runs through is preferred, if it is in the farther half. No island can
    lie in a balanced arm, or lead to one, since it would add time to one path only.
    """
    line = words[start]
    opcode = line.step.opcode
    assert opcode.target
    is_balanced_jump = line.is_balanced and not opcode.meaning.is_conditional
    if not opcode.target.is_relative or not machine.jumps or is_balanced_jump:
        raise _OutOfReach(line)
    longest = opcode.target.values.stop
    reach = longest - min(_SLACK, longest // 4) - machine.target.branches.counted_from
    if end < start:
        farthest_first = range(max(start - reach + 2, end + 1), start - 1)
    else:
        farthest_first = range(min(start + reach, end - 1), start, -1)
    places = [n for n in farthest_first if not (words[n - 1].is_balanced or words[n].is_balanced)]
    if not places or words[end].is_balanced:
        raise _OutOfReach(line)
    farther_half = places[: len(places) // 2]
    return next((n for n in farther_half if words[n - 1].leaves), places[0])

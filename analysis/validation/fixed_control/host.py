"""Checks an entry's ports and writes against what the host of its command expects.

That host is fixed in the RTL, and so cannot adapt to the places that a ROM chooses.
"""

from collections.abc import Iterator, Set

from ....isa import KEY, Entry, FixedControlTarget, Image, Port
from ....isa.fixed_control.target import KEPT


def interface_flaws(
    image: Image[FixedControlTarget], entry: Entry, written: Set[object]
) -> Iterator[str]:
    """The entry's violations of the host's rules. `written` are the slots that it may write."""
    target = image.target
    command = target.commands[entry.name]
    for address in target.controller.zero_words:
        if image.program.words[address]:
            yield f"word {address} must be 0"
    for slot in [*target.host_constants, *target.kept_by(entry.name)]:
        if slot in written:
            yield f"it overwrites {slot}, which the host does not load again"
    for ports, places in ((entry.inputs, command.inputs), (entry.outputs, command.outputs)):
        for port in ports:
            place = target.place_of_port(places, port.name)
            if place is None:
                yield f"the host knows no port `{port.name}` of `{entry.name}`"
            elif place == KEPT:
                yield from _flaws_of_kept(image, port)
            elif port.location != _location(target, entry, place):
                yield f"the host has `{port.name}` in {place}"
            elif (port.encoding == "montgomery") != (port.name in command.montgomery):
                form = "Montgomery" if port.name in command.montgomery else "plain"
                yield f"the host has `{port.name}` in {form} form"


def _location(target: FixedControlTarget, entry: Entry, place: str) -> object:
    if place == KEY:
        return target.key_place(target.key_rounds(entry.name))
    return target.location(target.general_slot(place, ""))


def _flaws_of_kept(image: Image[FixedControlTarget], port: Port) -> Iterator[str]:
    """The flaws of a port that stays in the core between commands.

    The host must not write to the port's place, and all entries must agree on its place and form.
    """
    target = image.target
    if port.location in [target.location(slot) for slot in target.host_slots]:
        yield f"`{port.name}` is kept where the host writes"
    for entry in image.entries:
        command = target.commands[entry.name]
        for ports, places in ((entry.inputs, command.inputs), (entry.outputs, command.outputs)):
            for other in ports:
                is_same = (
                    other.name == port.name and target.place_of_port(places, port.name) == KEPT
                )
                if is_same and (other.location, other.encoding) != (port.location, port.encoding):
                    yield f"`{entry.name}` keeps `{port.name}` in another place or form"

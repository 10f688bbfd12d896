"""Writes the controllers' lines as one PSM source, in the order in which they run."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from ...isa import CoprocessorTarget, DebugName, Entry, Location, Origin, Port, text
from ...isa.names import When, with_names
from ...isa.picoblaze import text as psm
from ...isa.picoblaze.coprocessor import CONTROLLER
from ...isa.picoblaze.instructions import REGISTERS
from .. import naming
from ..backend import Interface
from ..machine.code import MachineEntry
from .allocation import Numbers
from .code import Cell, ControllerCode, Resident
from .lines import ControllerLine, Places
from .sequencing import Programs


def addresses(programs: Programs, origin: int) -> list[int]:
    """The address of each entry, which is the same for both controllers; and last, the end."""
    found = [origin]
    for lines in programs.entries:
        owners = [line.controller for line in lines if line.mnemonic]
        found.append(found[-1] + max(owners.count(0), owners.count(1)))
    return found


class PicoblazeEmitter:
    """Writes the assembly.

    `reserved` are the controllers' registers that the code must not touch. Sequencing knows only
    how many there are, and leaves that many unused from s1 on. The emitter renames all registers so
    that the unused ones are the reserved ones. If s5 is reserved, s1 becomes s5, s2 becomes s1, and
    so on up to s5, which becomes s4.
    """

    def __init__(self, numbers: Numbers, target: CoprocessorTarget, reserved: Set[int]) -> None:
        self._numbers = numbers
        self._target = target
        first, *others = (number for number in range(REGISTERS) if number not in reserved)
        self._renamed = [first, *sorted(reserved), *others]

    def assembly(self, code: ControllerCode, programs: Programs, origin: int) -> str:
        target = self._target
        comment, *header = text.header_lines(target, target.field)
        header += [
            text.data_line(f"r{number}", register.value, comment=register.name or "")
            for register, number in self._numbers.items()
            if isinstance(register, Resident) and register.value is not None
        ]
        source = [comment, *map(psm.declaration_line, header)]
        parts = zip(code.entries, programs.entries, addresses(programs, origin), strict=False)
        for entry, lines, address in parts:
            directives: list[ControllerLine] = []
            if address != 0:
                directives = [
                    ControllerLine("ADDRESS", operand=f"{address:03X}", controller=n)
                    for n in range(target.controller.count)
                ]
            declarations = text.entry_lines(self._entry(entry), target.name_of)
            source += ["", *self._rendered(directives, entry.interface)]
            source += map(psm.declaration_line, declarations)
            source += self._rendered(lines, entry.interface)
        return "\n".join(source) + "\n"

    def _entry(self, entry: MachineEntry) -> Entry:
        """The declaration of an entry, with the places that allocation gave its ports."""

        def placed(port: Port, register: Cell) -> Port:
            return replace(port, location=self._target.location(self._numbers[register]))

        inputs = tuple(map(placed, entry.interface.inputs, entry.params))
        outputs = tuple(map(placed, entry.interface.outputs, entry.outputs))
        place = self._target.location(self._numbers[entry.status]) if entry.status else None
        return Entry(entry.name, 0, inputs, outputs, place, entry.interface.returns)

    def _rendered(self, lines: Sequence[ControllerLine], interface: Interface) -> Iterator[str]:
        """The text of some lines, with their origins and debug names."""
        origin = None
        for line in lines:
            if line.span:
                here = Origin(interface.file_name(line.span.source), line.span.line)
                if here != origin:
                    origin = here
                    yield psm.origin_line(origin)
            if line.register is not None:
                line = line._replace(register=self._renamed[line.register])
            texts: list[str] = []
            if line.label:
                texts.append(f"{line.label}:")
            if line.text:
                texts.append(text.instruction_line(line.text, line.comment))
            if line.before or line.after:
                names = self._names(line, interface)
                texts[-1] = with_names(texts[-1], names, self._target, origin)
            if line.controller != 0:
                texts = [psm.second_line(each) for each in texts]
            yield from texts

    def _names(self, line: ControllerLine, interface: Interface) -> list[DebugName]:
        def debug_names(places: Places, when: When) -> Iterator[DebugName]:
            for place, bindings in places:
                if isinstance(place, Location) and place.memory == CONTROLLER:
                    place = place._replace(address=self._renamed[place.address])
                yield from naming.placed(bindings, place, interface.file_name, when=when)

        return naming.latest(
            [*debug_names(line.before, "before"), *debug_names(line.after, "after")]
        )

"""What the debugger shows."""

from collections.abc import Callable

from ..analysis.debugging.debugger import Debugger
from ..analysis.debugging.lookup import Shown, Subjects
from ..analysis.debugging.stops import Watch
from ..diagnostics import UserError, listed, plural, printable
from ..isa import Origin
from .tracing import number

FORMATS = ("", "/x", "/d", "/raw")
_AROUND = 4


class Inspector:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._code = debugger.code

    @property
    def file(self) -> str | None:
        """The one that a line number alone refers to: the entry's, where it is compiled."""
        debugger = self._debugger
        if routine := self._code.routines.get(debugger.entry.name):
            return routine.start.file
        origin = debugger.position and debugger.position.origin
        return origin and origin.file

    def print_hits(self, numbers: list[int]) -> None:
        for each in numbers:
            stop = self._debugger.stops[each]
            print(
                f"{'watch' if isinstance(stop, Watch) else 'breakpoint'} {each}, hit {stop.hits:,}"
            )
            if isinstance(stop, Watch):
                self.print_values(stop.subjects)

    def print_position(self) -> None:
        code, position = self._code, self._debugger.position
        assert position
        step, origin = position
        if origin:
            line = code.source_lines(origin.file, [origin.line]).get(origin.line, "").strip()
            scope = code.routine_at(origin)
            print(
                f"{code.origin_text(origin)}{f' in {scope}' * bool(scope)}:  {line[:160]}".rstrip()
            )
        instruction = code.instruction(step.address, step.command)
        print(f"  cycle {step.cycle:,}, address {code.address_text(step.address)}:  {instruction}")

    def print_calls(self) -> None:
        code, position = self._code, self._debugger.position
        for address in reversed(position.step.calls if position else ()):
            origin = code.image.origins.get(address)
            scope = code.routine_at(origin)
            where = f", {code.origin_text(origin)}" * bool(origin) + f" in {scope}" * bool(scope)
            print(f"called from address {code.address_text(address)}{where}")

    def print_source(self, origin: Origin | None) -> None:
        position = self._debugger.position
        if not origin:
            raise UserError("this instruction has no source line", hint="`where` shows it")
        around = range(origin.line - _AROUND, origin.line + _AROUND + 1)
        if not (lines := self._code.source_lines(origin.file, around)):
            message = f"the build folder has no copy of {self._code.origin_text(origin)}"
            raise UserError(message, hint="check the line's number")
        for line, text in lines.items():
            is_here = position and position.origin == Origin(origin.file, line)
            print(f"{'=>' if is_here else '':2} {line:>4}  {text}".rstrip())

    def print_stops(self) -> None:
        for each, stop in self._debugger.stops.items():
            what = f"watch {each} on" if isinstance(stop, Watch) else f"breakpoint {each} at"
            since = f", from hit {stop.first_hit:,} on" * (stop.first_hit > 1)
            print(printable(f"{what} {stop.title}{since}: {plural(stop.hits, 'hit')}"))
        if not self._debugger.stops:
            print("there are none")

    def print_values(self, subjects: Subjects, style: str = "", is_one: bool = False) -> None:
        shown = self._debugger.lookup.show(subjects, self._debugger.scope)
        spell: Callable[[int], str] = str if style == "/d" else number
        for each in shown:
            value = each.stored if style == "/raw" else each.value
            if value is None:
                print(f"{each.name} has no value yet")
            else:
                print(printable(f"{each.name} = {spell(value)}  ({self._history(each)})"))
            if each.if_scaled is not None and style != "/raw":
                print(f"{each.name} / R = {spell(each.if_scaled)}")
        if is_one and len({each.origin for each in shown if each.value is not None}) > 1:
            print("these parts come from different assignments")
        if not shown:
            print("there are none")

    def _history(self, shown: Shown) -> str:
        debugger, parts = self._debugger, [self._code.origin_text(shown.origin)]
        parts.append("from the start" if shown.cycle is None else f"cycle {shown.cycle:,}")
        if shown.place == shown.name:
            names = debugger.lookup.names_in(shown.name, debugger.scope)
            parts.append(f"holds {listed(names, 4)}" * bool(names))
        elif shown.place:
            parts.append(f"{'in' if shown.is_held else 'no longer in'} {shown.place}")
        elif shown.cycle is not None:
            parts.append("a constant")
        return ", ".join(filter(None, parts))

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
"""The lines that `list` shows on each side of the one asked for."""


class Inspector:
    """Prints a debugger's state: its position, its stops, the source and values."""

    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        self._code = debugger.code

    @property
    def file(self) -> str | None:
        """The file that a bare line number refers to: the entry's, or else the current one."""
        debugger = self._debugger
        if routine := self._code.routines.get(debugger.entry.name):
            return routine.start.file
        origin = debugger.position and debugger.position.origin
        return origin and origin.file

    def print_hits(self, numbers: list[int]) -> None:
        for each in numbers:
            stop = self._debugger.stops[each]
            kind = "watch" if isinstance(stop, Watch) else "breakpoint"
            print(f"{kind} {each}, hit {stop.hits:,}")
            if isinstance(stop, Watch):
                self.print_values(stop.subjects)

    def print_position(self) -> None:
        code, position = self._code, self._debugger.position
        assert position
        step, origin = position
        if origin:
            line = code.source_lines(origin.file, [origin.line]).get(origin.line, "").strip()
            where = code.origin_text(origin)
            if scope := code.routine_at(origin):
                where += f" in {scope}"
            print(f"{where}:  {line[:160]}".rstrip())
        instruction = code.instruction(step.address, step.command)
        print(f"  cycle {step.cycle:,}, address {code.address_text(step.address)}:  {instruction}")

    def print_calls(self) -> None:
        code, position = self._code, self._debugger.position
        if not position:
            return
        for address in reversed(position.step.calls):
            text = f"called from address {code.address_text(address)}"
            origin = code.image.origins.get(address)
            if origin:
                text += f", {code.origin_text(origin)}"
            if scope := code.routine_at(origin):
                text += f" in {scope}"
            print(text)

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
            since = f", from hit {stop.first_hit:,} on" if stop.first_hit > 1 else ""
            print(printable(f"{what} {stop.title}{since}: {plural(stop.hits, 'hit')}"))
        if not self._debugger.stops:
            print("there are none")

    def print_values(self, subjects: Subjects, style: str = "", is_one: bool = False) -> None:
        """Print values in one of `FORMATS`. `is_one` marks them as parts of one variable."""
        shown = self._debugger.lookup.show(subjects, self._debugger.scope)
        as_text: Callable[[int], str] = str if style == "/d" else number
        for each in shown:
            value = each.stored if style == "/raw" else each.value
            if value is None:
                print(f"{each.name} has no value yet")
            else:
                print(printable(f"{each.name} = {as_text(value)}  ({self._history(each)})"))
            if each.if_scaled is not None and style != "/raw":
                print(f"{each.name} / R = {as_text(each.if_scaled)}")
        if is_one and len({each.origin for each in shown if each.value is not None}) > 1:
            print("these parts come from different assignments")
        if not shown:
            print("there are none")

    def _history(self, shown: Shown) -> str:
        """The remark on a value: where and when it was assigned, and where it is now."""
        debugger, parts = self._debugger, [self._code.origin_text(shown.origin)]
        parts.append("from the start" if shown.cycle is None else f"cycle {shown.cycle:,}")
        if shown.place == shown.name:
            if names := debugger.lookup.names_in(shown.name, debugger.scope):
                parts.append(f"holds {listed(names, 4)}")
        elif shown.place:
            parts.append(f"{'in' if shown.is_held else 'no longer in'} {shown.place}")
        elif shown.cycle is not None:
            parts.append("a constant")
        return ", ".join(filter(None, parts))

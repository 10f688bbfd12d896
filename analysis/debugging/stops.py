"""What may stop a run: breakpoints and watches."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ...diagnostics import UserError, did_you_mean
from ...isa import Origin
from ...simulator.tracing import Executed
from .code import CodeMap
from .lookup import Subjects
from .values import Key, Known


@dataclass
class Stop:
    """A breakpoint or a watch."""

    title: str
    first_hit: int = 1
    """The number of the first hit that stops the run. Earlier ones are only counted."""
    hits: int = 0

    def reset(self) -> None:
        self.hits = 0

    def is_hit(self, step: Executed, lap: int) -> bool:
        """Whether the stop is hit before this instruction.

        `lap` numbers the stretches of the run in which no address repeats, so it grows with each
        iteration of a loop.
        """
        raise NotImplementedError

    def note(self, step: Executed, fresh: Collection[Known]) -> None:
        """Takes note of an instruction that has run, and of the names that it gave values to."""


@dataclass(kw_only=True)
class AtAddress(Stop):
    address: int

    def is_hit(self, step: Executed, lap: int) -> bool:
        return step.address == self.address


@dataclass(kw_only=True)
class AtCycle(Stop):
    """A breakpoint before the instruction that is at work in a given cycle."""

    cycle: int

    def is_hit(self, step: Executed, lap: int) -> bool:
        return not self.hits and (step.settled > self.cycle)


@dataclass(kw_only=True)
class AtLine(Stop):
    """A breakpoint at a source line.

    A scheduler mixes the instructions of several lines, so only the line's first instruction in
    each lap is a hit.
    """

    origin: Origin
    addresses: Collection[int]
    follows: Collection[int] = ()
    """For a line without instructions: the addresses after which its variables have their values.

    The instruction that runs next after one of these counts as the line's.
    """
    results: frozenset[Key] = frozenset()
    """The variables that the line assigns, if unrolling or inlining has copied the line.

    The copies may all run in one lap. Once one copy has assigned all these variables, the next copy
    is a new hit.
    """
    _lap_of_hit: int | None = None
    _is_due: bool = False
    """Whether the previous instruction was one of `follows`."""
    _missing: set[Key] = field(default_factory=set[Key])
    """The `results` that the current copy of the line has not assigned yet."""

    def reset(self) -> None:
        self.hits, self._lap_of_hit, self._is_due = 0, None, False

    def is_hit(self, step: Executed, lap: int) -> bool:
        if not (self._is_due or step.address in self.addresses) or lap == self._lap_of_hit:
            return False
        self._lap_of_hit, self._missing = lap, set(self.results)
        return True

    def note(self, step: Executed, fresh: Collection[Known]) -> None:
        self._is_due = step.address in self.follows
        if self._missing and step.address in self.addresses:
            self._missing -= {known.key for known in fresh if known.origin == self.origin}
            if not self._missing:
                self._lap_of_hit = None


@dataclass(kw_only=True)
class Watch(Stop):
    """A stop that is hit when the values of its subjects change."""

    subjects: Subjects
    state: Callable[[Subjects], object]
    last: object = None

    def reset(self) -> None:
        self.hits, self.last = 0, self.state(self.subjects)

    def is_hit(self, step: Executed, lap: int) -> bool:
        before, self.last = self.last, self.state(self.subjects)
        return before != self.last


def breakpoint_at(text: str, code: CodeMap, file: str | None) -> tuple[Stop, str]:
    """Parses the place of a breakpoint. A line number alone is in `file`.

    The result is the breakpoint and a remark, which is empty unless it had to move to a later line.
    """
    image = code.image
    labels = image.labels | {entry.name: entry.address for entry in image.entries}
    labels |= {
        label: at for at, row in code.rows.items() for label in row.labels if label not in labels
    }
    first, _, rest = text.partition(" ")
    if first == "cycle" and rest:
        cycle = count_in(rest, "a cycle", least=0)
        return AtCycle(f"cycle {cycle:,}", cycle=cycle), ""
    if text.startswith("*"):
        address = code.address_in(text[1:].strip())
        return AtAddress(f"address {code.address_text(address)}", address=address), ""
    if text in labels:
        title = f"{text}, address {code.address_text(labels[text])}"
        return AtAddress(title, address=labels[text]), ""
    if text in code.routines:
        return _at_routine(text, code), ""
    if origin := line_in(text, code, file):
        line = _next_line_with_code(origin, code)
        remark = "" if line == origin.line else f"line {origin.line} has no code of its own"
        return _at_line(Origin(origin.file, line), code), remark
    usage = "give a label, a formula, FILE:LINE, LINE, *ADDRESS or `cycle N`"
    hint = did_you_mean(text, [*labels, *code.routines], usage)
    raise UserError(f"there is no label `{text[:60]}`", hint=hint)


def line_in(text: str, code: CodeMap, file: str | None) -> Origin | None:
    """Parses `FILE:LINE`, or a line of `file`. The result is None if the text is neither."""
    named, _, number = text.rpartition(":")
    if not (number.strip().isdecimal() and len(number) < 12):
        return None
    if named:
        file = code.file_named(named.strip())
    if not file:
        raise UserError("this ROM has no source lines", hint="give a label, or *ADDRESS")
    return Origin(file, int(number))


def count_in(text: str, what: str, least: int = 1) -> int:
    """Parses a whole number. `what` names it in the error message."""
    digits = text.replace(",", "").replace("_", "")
    if not (digits.isdecimal() and len(digits) < 20 and int(digits) >= least):
        raise UserError(f"`{text[:40]}` is not {what}", hint=f"give a whole number from {least} on")
    return int(digits)


def _next_line_with_code(origin: Origin, code: CodeMap) -> int:
    lines = code.lines_with_code(origin.file)
    for line in lines:
        if line >= origin.line:
            return line
    message = f"there is no code at or after {code.origin_text(origin)}"
    raise UserError(message, hint=f"the last is on line {lines[-1]}" if lines else None)


def _at_routine(name: str, code: CodeMap) -> Stop:
    """A breakpoint at the first line of a routine's body that has code, or else at its heading."""
    routine = code.routines[name]
    file, heading = routine.start.file, routine.start.line
    inside = [line for line in code.lines_with_code(file) if line in routine.lines]
    if not inside:
        raise UserError(f"`{name}` has no code", hint="it is unused, or optimised away")
    first = next((line for line in inside if line != heading), heading)
    return _at_line(Origin(file, first), code)


def _at_line(origin: Origin, code: CodeMap) -> Stop:
    """A breakpoint at a line.

    A line without instructions, such as an inlined call, is wherever its names get their values.
    """
    instructions, names = code.addresses_of(origin), code.image.names
    named_before: set[int] = set()
    named_after: set[tuple[int, Key]] = set()
    for address in instructions or names:
        for name in names.get(address, ()):
            if name.origin != origin:
                continue
            if name.when == "before":
                named_before.add(address)
            else:
                named_after.add((address, (name.scope, name.name)))
    title = code.origin_text(origin)
    if not instructions:
        follows = {address for address, _ in named_after}
        return AtLine(title, origin=origin, addresses=named_before, follows=follows)
    results = frozenset(key for _, key in named_after)
    if len(results) < len(named_after):  # a name is given twice, so the line has several copies
        return AtLine(title, origin=origin, addresses=instructions, results=results)
    return AtLine(title, origin=origin, addresses=instructions)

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
    title: str
    first_hit: int = 1
    hits: int = 0

    def reset(self) -> None:
        self.hits = 0

    def is_hit(self, step: Executed, serial: int) -> bool:
        """Before an instruction. `serial` grows whenever the run comes to an address again."""
        raise NotImplementedError

    def note(self, step: Executed, fresh: Collection[Known]) -> None:
        """After an instruction, which gave these names."""


@dataclass(kw_only=True)
class AtAddress(Stop):
    address: int

    def is_hit(self, step: Executed, serial: int) -> bool:
        return step.address == self.address


@dataclass(kw_only=True)
class AtCycle(Stop):
    """It stops before the instruction that is at work then."""

    cycle: int

    def is_hit(self, step: Executed, serial: int) -> bool:
        return not self.hits and (step.settled > self.cycle)


@dataclass(kw_only=True)
class AtLine(Stop):
    """A scheduler mixes the instructions of several lines. Only the first of them is a hit."""

    origin: Origin
    addresses: Collection[int]
    follows: Collection[int]
    """It is also at whatever comes after one of these."""
    results: frozenset[Key]
    """If it has several copies: the names that each gives. With them all, the next may begin."""
    _serial: int | None = None
    _is_due: bool = False
    _missing: set[Key] = field(default_factory=set[Key])

    def reset(self) -> None:
        self.hits, self._serial, self._is_due = 0, None, False

    def is_hit(self, step: Executed, serial: int) -> bool:
        if not (self._is_due or step.address in self.addresses) or serial == self._serial:
            return False
        self._serial, self._missing = serial, set(self.results)
        return True

    def note(self, step: Executed, fresh: Collection[Known]) -> None:
        self._is_due = step.address in self.follows
        if self._missing and step.address in self.addresses:
            self._missing -= {known.key for known in fresh if known.origin == self.origin}
            self._serial = self._serial if self._missing else None


@dataclass(kw_only=True)
class Watch(Stop):
    subjects: Subjects
    state: Callable[[Subjects], object]
    last: object = None

    def reset(self) -> None:
        self.hits, self.last = 0, self.state(self.subjects)

    def is_hit(self, step: Executed, serial: int) -> bool:
        before, self.last = self.last, self.state(self.subjects)
        return before != self.last


def breakpoint_at(text: str, code: CodeMap, file: str | None) -> tuple[Stop, str]:
    """With a remark, if it had to move. A line alone is in `file`."""
    image, (first, _, rest) = code.image, text.partition(" ")
    labels = image.labels | {entry.name: entry.address for entry in image.entries}
    labels |= {
        label: at for at, row in code.rows.items() for label in row.labels if label not in labels
    }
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
        lines = code.lines_with_code(origin.file)
        if (line := next((n for n in lines if n >= origin.line), None)) is None:
            message = f"there is no code at or after {code.origin_text(origin)}"
            raise UserError(message, hint=f"the last is on line {lines[-1]}" if lines else None)
        remark = f"line {origin.line} has no code of its own" * (line != origin.line)
        return _at_line(Origin(origin.file, line), code), remark
    usage = "give a label, a formula, FILE:LINE, LINE, *ADDRESS or `cycle N`"
    hint = did_you_mean(text, [*labels, *code.routines], usage)
    raise UserError(f"there is no label `{text[:60]}`", hint=hint)


def line_in(text: str, code: CodeMap, file: str | None) -> Origin | None:
    named, _, number = text.rpartition(":")
    if not (number.strip().isdecimal() and len(number) < 12):
        return None
    if not (file := code.file_named(named.strip()) if named else file):
        raise UserError("this ROM has no source lines", hint="give a label, or *ADDRESS")
    return Origin(file, int(number))


def count_in(text: str, what: str, least: int = 1) -> int:
    digits = text.replace(",", "").replace("_", "")
    if not (digits.isdecimal() and len(digits) < 20 and int(digits) >= least):
        raise UserError(f"`{text[:40]}` is not {what}", hint=f"give a whole number from {least} on")
    return int(digits)


def _at_routine(name: str, code: CodeMap) -> Stop:
    """At the first line of its body that has code."""
    start, lines, *_ = code.routines[name]
    inside = [line for line in code.lines_with_code(start.file) if line in lines]
    if not inside:
        raise UserError(f"`{name}` has no code", hint="it is unused, or optimised away")
    return _at_line(Origin(start.file, inside[inside[0] == start.line and len(inside) > 1]), code)


def _at_line(origin: Origin, code: CodeMap) -> Stop:
    """A line without instructions, such as an inlined call, is where it gives its names."""
    own, names = code.addresses_of(origin), code.image.names
    given = {
        (address, name.when == "before", (name.scope, name.name))
        for address in own or names
        for name in names.get(address, ())
        if name.origin == origin
    }
    results = [key for _, is_before, key in given if not is_before]
    return AtLine(
        code.origin_text(origin),
        origin=origin,
        addresses=own or {address for address, is_before, _ in given if is_before},
        follows=() if own else {address for address, is_before, _ in given if not is_before},
        results=frozenset(results if own and len(set(results)) < len(results) else ()),
    )

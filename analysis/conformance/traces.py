"""The trace that a test bench prints, and its comparison with a run of the simulator.

A line that begins with `pc=` is an instruction that has run, and one that begins with `end` is the
state afterwards. Any other line is the bench's own, and is passed over.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...diagnostics import Source, Span, UserError, did_you_mean, limits, plural
from ...isa import Image, SequentialTarget
from ...simulator import follower_for
from ...simulator.following import Observer
from ...simulator.tracing import Executed

_LINE = re.compile(r"^[ \t#]*(?:end\b|(?=pc[ \t]*[=:]))(?P<rest>.*)", re.I | re.M)
_ITEM = re.compile(r"(?P<name>[^\s,;=:]+)(?:[ \t]*[=:][ \t]*(?P<value>[^\s,;]+))?")
_COUNTS = ("pc", "cycle", "cycles")
"""The items that are decimal. All others are hexadecimal."""

Values = dict[str, int | None]
"""None has an x or a z among its digits."""


class Trace(NamedTuple):
    steps: list[Values]
    end: Values

    @property
    def size(self) -> int:
        """How many results it shows."""
        return sum(name not in _COUNTS for values in (*self.steps, self.end) for name in values)


class Difference(NamedTuple):
    address: int
    what: str


@dataclass
class ExpectedTrace(Observer):
    """What the simulator does with a test."""

    steps: list[Executed] = field(default_factory=list[Executed])
    initial: Mapping[str, int | None] = field(default_factory=dict[str, int | None])
    widths: Mapping[str, int] = field(default_factory=dict[str, int])
    cycles: int = 0
    error: Difference | None = None

    @staticmethod
    def of(image: Image[SequentialTarget]) -> "ExpectedTrace":
        follower, (entry,) = follower_for(image), image.entries
        # A bench may dump the memory behind a fixed slot, which no instruction sees.
        fixed = set(map(str, image.target.fixed_values))
        run = ExpectedTrace(
            initial={n: follower.peek(n) for n in follower.widths if n not in fixed}
        )
        inputs = {port.name: port.default for port in entry.inputs}
        result = follower.run(entry, inputs, limits.MAX_CYCLES, [run])
        run.widths, run.cycles = follower.widths, result.cycles
        if result.error:
            run.error = Difference(result.address or 0, f"the simulator fails: {result.error}")
        return run

    def after(self, step: Executed) -> None:
        self.steps.append(step)

    def lines(self) -> Iterator[str]:
        """As a trace."""
        final = dict(self.initial)
        for step in self.steps:
            final |= step.writes
            yield " ".join([f"pc={step.address} cycle={step.cycle}", *_spelt(step.writes)])
        yield f"end cycles={self.cycles}"
        yield from (f"end {item}" for item in _spelt(final))

    def difference(self, trace: Trace) -> Difference | None:
        """The first instruction that the trace shows to differ."""
        held, writers = dict(self.initial), dict[str, int]()
        for number, step in enumerate(self.steps):
            held |= step.writes
            writers |= dict.fromkeys(step.writes, number)
            if trace.steps and (difference := self._at_step(number, trace.steps, held)):
                return difference
        if self.error:
            return self.error
        if len(trace.steps) > len(self.steps):
            extra = trace.steps[len(self.steps)]["pc"]
            return Difference(
                self.steps[-1].address, f"the run should end, and the core goes to {extra}"
            )
        for name in sorted(trace.end, key=lambda name: writers.get(name, len(self.steps))):
            expected = self.cycles if name == "cycles" else held.get(name)
            if what := _mismatch(name, trace.end[name], expected):
                return Difference(self.steps[writers.get(name, -1)].address, f"at the end, {what}")
        return None

    def _at_step(self, number: int, steps: list[Values], held: Values) -> Difference | None:
        step, previous = self.steps[number], self.steps[max(0, number - 1)].address
        if number == len(steps):
            return Difference(previous, f"the trace ends, and the simulator goes to {step.address}")
        found = steps[number]
        if found["pc"] != step.address:
            return Difference(
                previous, f"the core goes to {found['pc']}, and the simulator to {step.address}"
            )
        start, first = found.get("cycle"), steps[0].get("cycle")
        if start is not None and first is not None and start - first != step.cycle:
            excess = start - first - step.cycle
            way = "more" if excess > 0 else "fewer"
            what = f"the core takes {plural(abs(excess), 'cycle')} {way} than described"
            return Difference(previous, what)
        for name in found:
            if name not in _COUNTS and (what := _mismatch(name, found[name], held.get(name))):
                return Difference(step.address, what)
        return None


def _spelt(values: Mapping[str, int | None]) -> list[str]:
    return [f"{name}={value:x}" for name, value in values.items() if value is not None]


def _mismatch(name: str, found: int | None, expected: int | None) -> str | None:
    """What the simulator has never written may be anything."""
    if expected is None or found == expected:
        return None
    form = "," if name in _COUNTS else "#x"
    shown = "undefined" if found is None else format(found, form)
    return f"{name} is {shown} on the core, and {expected:{form}} in the simulator"


def read_trace(source: Source, places: Mapping[str, int]) -> Trace:
    """`places` are the names that it may use."""
    trace, names = Trace([], {}), {name.lower(): name for name in (*places, *_COUNTS)}
    for line in _LINE.finditer(source.text):
        values: Values = {}
        for item in _ITEM.finditer(source.text, *line.span("rest")):
            span, name = Span(source, *item.span()), names.get(item["name"].lower())
            if name is None:
                hint = did_you_mean(item["name"], names.values(), "name a slot, as in R3=1f")
                raise UserError(f"the core has no place `{item['name'][:40]}`", span, hint)
            values[name] = _number(item["value"] or "", name in _COUNTS, span)
        if "pc" in values:
            trace.steps.append(values)
        else:
            trace.end.update(values)
    if not trace.size:
        hint = "print lines such as `pc=3 R4=1f`, or `end R4=1f`"
        raise UserError(f"{source.name} shows no result of any instruction", hint=hint)
    return trace


def _number(text: str, is_count: bool, span: Span) -> int | None:
    if is_count and re.fullmatch(r"[0-9]{1,18}", text):
        return int(text)
    if not is_count and (digits := re.fullmatch(r"(?:0x)?([0-9a-fxz][0-9a-fxz_]*)", text.lower())):
        return None if re.search("[xz]", digits[1]) else int(digits[1].replace("_", ""), 16)
    raise UserError(f"expected a {'decimal' if is_count else 'hexadecimal'} number", span)

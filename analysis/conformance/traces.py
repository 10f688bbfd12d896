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
"""Values by name. A value is None if its digits have an x or a z."""


class Trace(NamedTuple):
    """What a test bench printed: the values after each instruction, and those at the end."""

    steps: list[Values]
    end: Values

    @property
    def size(self) -> int:
        """The number of results that the trace shows."""
        return sum(len(values.keys() - _COUNTS) for values in (*self.steps, self.end))


class Difference(NamedTuple):
    """How the core differs from the simulator, and the address of the instruction to blame."""

    address: int
    what: str


@dataclass
class ExpectedTrace(Observer):
    """What the simulator does with a test."""

    steps: list[Executed] = field(default_factory=list[Executed])
    initial: Mapping[str, int | None] = field(default_factory=dict[str, int | None])
    """The value of each place before the run, or None if it was never written."""
    widths: Mapping[str, int] = field(default_factory=dict[str, int])
    cycles: int = 0
    error: Difference | None = None
    """The rule of the target that the simulated run broke, if any."""

    @staticmethod
    def of(image: Image[SequentialTarget]) -> "ExpectedTrace":
        """Simulates a test program."""
        follower = follower_for(image)
        (entry,) = image.entries
        # A slot with a hardware constant is not compared: a bench may dump the RAM word at its
        # address, which no instruction can read.
        fixed = set(map(str, image.target.fixed_values))
        initial = {place: follower.peek(place) for place in follower.widths if place not in fixed}
        run = ExpectedTrace(initial=initial)
        inputs = {port.name: port.default for port in entry.inputs}
        result = follower.run(entry, inputs, limits.MAX_CYCLES, [run])
        run.widths, run.cycles = follower.widths, result.cycles
        if result.error:
            run.error = Difference(result.address or 0, f"the simulator fails: {result.error}")
        return run

    def after(self, step: Executed) -> None:
        self.steps.append(step)

    def lines(self) -> Iterator[str]:
        """The lines that a correct core's test bench would print."""
        final = dict(self.initial)
        for step in self.steps:
            final |= step.writes
            yield " ".join([f"pc={step.address} cycle={step.cycle}", *_formatted(step.writes)])
        yield f"end cycles={self.cycles}"
        yield from (f"end {item}" for item in _formatted(final))

    def difference(self, trace: Trace) -> Difference | None:
        """The first instruction that the trace shows to differ."""
        held = dict(self.initial)
        last_writers: dict[str, int] = {}
        for number, step in enumerate(self.steps):
            held |= step.writes
            last_writers |= dict.fromkeys(step.writes, number)
            if trace.steps and (difference := self._at_step(number, trace.steps, held)):
                return difference
        return self.error or self._at_end(trace, held, last_writers)

    def _at_end(
        self, trace: Trace, held: Values, last_writers: Mapping[str, int]
    ) -> Difference | None:
        """Compares the final states, and blames the instruction that first wrote a wrong value.

        `held` is the simulator's final state. `last_writers` has, for each place, the number of the
        step that wrote it last.
        """
        if len(trace.steps) > len(self.steps):
            extra = trace.steps[len(self.steps)]["pc"]
            what = f"the run should end, and the core goes to {extra}"
            return Difference(self.steps[-1].address, what)
        for name in sorted(trace.end, key=lambda name: last_writers.get(name, len(self.steps))):
            expected = self.cycles if name == "cycles" else held.get(name)
            if what := _mismatch(name, trace.end[name], expected):
                writer = self.steps[last_writers.get(name, -1)]
                return Difference(writer.address, f"at the end, {what}")
        return None

    def _at_step(self, number: int, steps: list[Values], held: Values) -> Difference | None:
        """Compares one step. A wrong address or cycle is blamed on the instruction before it."""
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


def _formatted(values: Mapping[str, int | None]) -> list[str]:
    return [f"{name}={value:x}" for name, value in values.items() if value is not None]


def _mismatch(name: str, found: int | None, expected: int | None) -> str | None:
    """Says how a value differs, if it does.

    A place that the simulator never wrote may hold anything.
    """
    if expected is None or found == expected:
        return None
    form = "," if name in _COUNTS else "#x"
    shown = "undefined" if found is None else format(found, form)
    return f"{name} is {shown} on the core, and {expected:{form}} in the simulator"


def read_trace(source: Source, places: Mapping[str, int]) -> Trace:
    """Parses a test bench's output. `places` has the names that the trace may use."""
    trace = Trace([], {})
    names = {name.lower(): name for name in (*places, *_COUNTS)}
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
    """Parses a decimal count, or a hexadecimal value, which is None if it has an x or a z."""
    if is_count:
        if not re.fullmatch(r"[0-9]{1,18}", text):
            raise UserError("expected a decimal number", span)
        return int(text)
    match = re.fullmatch(r"(?:0x)?([0-9a-fxz][0-9a-fxz_]*)", text.lower())
    if not match:
        raise UserError("expected a hexadecimal number", span)
    digits = match[1].replace("_", "")
    return None if re.search("[xz]", digits) else int(digits, 16)

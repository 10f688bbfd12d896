"""One run's inputs, and what is expected of it."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from ..diagnostics import Span, UserError, brief, did_you_mean, listed, parse_integer, plural
from ..fields import Field
from ..isa import Entry, Image, PicoblazeTarget, Port
from ..simulator import Result
from ..simulator.picoblaze.ports import port_name
from .byte_strings import bytes_in, number_of, refuse_bare_hexadecimal

STATUS = "status"
_UPDATED = "'"
"""After its name, it tells an output from the input that it updates."""
_STATUSES = ("ok", "rejected", "alarm", "error")
_NAME = re.compile(r"[A-Za-z_][A-Za-z_. ]{0,23}(\d|\[\d+\])?'?")
_HEXADECIMAL = re.compile(r"[xX]?[0-9a-fA-F_ ]{2,}")

Given = int | str | bytes | Sequence[int]
"""Only a PicoBlaze's input port takes several values."""
Cell = tuple[str, Given, Span | None]
"""A name as written, its value, and where that stands."""
Explanation = Callable[[Mapping[str, int], str], str | None]
"""Says why a job with those inputs has that status, if the source gives it the same."""


@dataclass
class Job:
    inputs: dict[str, Any] = field(default_factory=dict[str, Any])
    expected: dict[str, int] = field(default_factory=dict[str, int])
    expected_status: str | None = None
    line: int | None = None
    violation: str | None = None
    """What it breaks of the program's assumptions. Whatever the ROM makes of it is no result."""
    outputs: Sequence[Port] = ()
    explain: Explanation = lambda *_: None


@dataclass(frozen=True)
class JobAssumptions:
    """What a program asks of a job, beyond the types of its ports."""

    points: Sequence[set[str]] = ()
    """Inputs that take their defaults together, or not at all."""
    broken_by: Callable[[Mapping[str, int]], str | None] = lambda _: None
    explain: Explanation = lambda *_: None
    optional: Collection[str] = ()
    """Inputs that a job may leave without a value."""


@dataclass(frozen=True)
class JobResult:
    """One row of a job file."""

    line: int | None
    result: Result
    mismatches: dict[str, int | str]
    """What the row expected of each output, or of the status, where that is not what came."""
    passed: bool
    """Nothing mismatched, and the status is the expected one, or else `ok`."""
    warnings: Sequence[str] = ()
    """From `evaluate`: what it breaks of the contract."""


def judged(job: Job, result: Result) -> JobResult:
    result = replace(result, ports=job.outputs)
    if result.status in ("rejected", "alarm") and not result.reason:
        result = replace(result, reason=job.explain(job.inputs, result.status))
    if job.violation and result.status == "ok":
        result = replace(result, status="error", outputs={}, error=job.violation)
    wrong: dict[str, int | str] = {
        name: value for name, value in job.expected.items() if result.outputs.get(name) != value
    }
    if job.expected_status not in (None, result.status):
        wrong["status"] = job.expected_status or ""
    passed = not wrong and result.status == (job.expected_status or "ok")
    return JobResult(job.line, result, wrong, passed)


class JobMaker:
    """Holds the user's values against the ports of one entry."""

    def __init__(
        self, entry: Entry, field: Field | None, slot_bits: int, assumptions: JobAssumptions
    ) -> None:
        self.has_secrets = any(port.secret or port.random for port in entry.inputs)
        """If so, errors show no value: a misplaced separator can move a key to any column."""
        self._assumptions = assumptions
        self._field = field
        self._slot_bits = slot_bits
        self._entry = entry
        self._inputs = {port.name: port for port in entry.inputs}
        self._ports = dict(self._inputs)
        for port in entry.outputs:
            self._ports[port.name + _UPDATED if port.name in self._inputs else port.name] = port
        self.names = list(dict.fromkeys([*self._ports, STATUS]))

    def find(self, written: str) -> str | None:
        """Letter case matters only where it tells two names apart."""
        if written in self.names:
            return written
        alike = [name for name in self.names if name.lower() == written.lower()]
        return alike[0] if len(alike) == 1 else None

    def require(self, written: str, span: Span | None) -> str:
        if name := self.find(written):
            return name
        inputs, outputs = listed(self._inputs), listed(port.name for port in self._entry.outputs)
        hint = did_you_mean(
            written,
            self.names,
            f"its inputs are {inputs or 'none'}; its outputs are {outputs or 'none'}",
        )
        shown = "of that name" if self.hides(written) else f"`{written[:60]}`"
        raise UserError(f"`{self._entry.name}` has no input or output {shown}", span, hint)

    def hides(self, text: str) -> bool:
        """Whether messages must not show this text, since it may be a secret or a part of one."""
        return self.has_secrets and not self.find(text) and not is_plain_word(text)

    def job(
        self, cells: Iterable[Cell], row: Span | None = None, otherwise: Mapping[str, int] = {}
    ) -> Job:
        """`otherwise` has inputs for where `cells` have none. They come before the defaults."""
        explain, seen = self._assumptions.explain, set[str]()
        job = Job(line=row and row.line, outputs=self._entry.outputs, explain=explain)
        for written, value, span in cells:
            name = self.require(written, span)
            if name in seen:
                raise UserError(f"`{name}` is given twice", span, "keep one of the values")
            seen.add(name)
            if name != STATUS or name in self._ports:
                self._enter(job, name, value, span)
            elif str(value).lower() in _STATUSES:
                job.expected_status = str(value).lower()
            else:
                raise UserError("this is not a status", span, did_you_mean(str(value), _STATUSES))
        self._require_whole_points(seen, row)
        for name, port in self._inputs.items():
            if name not in job.inputs and name not in self._assumptions.optional:
                job.inputs[name] = otherwise[name] if name in otherwise else self._absent(port, row)
        job.violation = self._assumptions.broken_by(job.inputs)
        return job

    def plain_job(self, values: Mapping[str, Given], otherwise: Mapping[str, int] = {}) -> Job:
        """One that expects nothing. `otherwise` has inputs for where `values` has none."""
        job = self.job([(name, value, None) for name, value in values.items()], None, otherwise)
        if job.expected or job.expected_status:
            name = next(iter(job.expected), STATUS)
            raise UserError(f"`{name}` is not an input", hint="only inputs can be given here")
        return job

    def _require_whole_points(self, given: set[str], row: Span | None) -> None:
        for point in self._assumptions.points:
            present = [name for name in self._inputs if name in point and name in given]
            defaults = [
                name
                for name, port in self._inputs.items()
                if name in point and name not in given and port.default is not None
            ]
            if present and defaults:
                message = f"this job gives {listed(present)}, but not {listed(defaults)}"
                hint = "their defaults belong to another point; give all of them, or none"
                raise UserError(message, row, hint)

    def _enter(self, job: Job, name: str, value: Given, span: Span | None) -> None:
        port = self._ports[name]
        data = bytes_in(value.strip(), name, span) if isinstance(value, str) else value
        if isinstance(data, bytes | bytearray):
            number = number_of(bytes(data), port, span)
        else:
            if isinstance(value, str):
                refuse_bare_hexadecimal(value.strip(), port, span)
            number = self._integer(name, value, span)
        if name in self._inputs:
            job.inputs[name] = self._fitting(self._inputs[name], number, span)
        else:
            job.expected[name.removesuffix(_UPDATED)] = number

    def _integer(self, name: str, value: object, span: Span | None) -> int:
        if isinstance(value, str):
            subject = f"the value of `{name}`" if self.has_secrets else None
            return parse_integer(value.strip(), span, subject)
        if isinstance(value, int):
            return int(value)
        hint = "give an integer, or a 0x text"
        raise UserError(f"the value of `{name}` is not a whole number", span, hint)

    def _absent(self, port: Port, row: Span | None) -> int:
        if port.random:
            import secrets  # slow to import, and few programs need it

            is_factor = port.type == "field"  # a random Z must not be zero
            return is_factor + secrets.randbelow(port.value_count(self._field) - is_factor)
        if port.default is None:
            hint = f"give it as {port.name}=VALUE" + ", or in this row" * bool(row)
            raise UserError(f"the input `{port.name}` has no value", row, hint)
        return port.default

    def _fitting(self, port: Port, value: int, span: Span | None) -> int:
        slot_bits = self._slot_bits
        if 0 <= value < port.loadable_count(self._field, slot_bits):
            return value
        if port.checked:
            hint = f"its slot holds {slot_bits} bits"
        elif port.type == "field" and self._field:
            hint = f"a field element lies between 0 and {brief(self._field.size - 1)}"
        else:
            hint = f"it has {plural(port.bits, 'bit')}"
        raise UserError(f"the value of `{port.name}` is out of range", span, hint)


class _PortJobMaker(JobMaker):
    """A controller alone declares nothing: a job names its ports by their numbers."""

    def __init__(self, image: Image, entry: Entry) -> None:
        super().__init__(entry, None, image.target.slot_bits, JobAssumptions())
        self.names = ["in_00", "out_00", "outk_0", STATUS]

    def find(self, written: str) -> str | None:
        return port_name(written) or super().find(written)

    def require(self, written: str, span: Span | None) -> str:
        if name := self.find(written):
            return name
        hint = "feed port 0A as in_0A=0x12,0x34; expect its last write as out_0A=5, or outk_A=5"
        raise UserError(f"`{written[:60]}` names no port", span, hint)

    def _enter(self, job: Job, name: str, value: Given, span: Span | None) -> None:
        parts = re.split(r"\s*,\s*|\s+", value.strip()) if isinstance(value, str) else value
        values = [
            self._integer(name, v, span)
            for v in (parts if isinstance(parts, Sequence) else [parts])
        ]
        is_input = name.startswith("in_")
        if not values or not all(0 <= v <= 0xFF for v in values) or (values[1:] and not is_input):
            hint = "a port takes 0 to 255" + ", or several such values" * is_input
            raise UserError(f"the value of `{name}` is out of range", span, hint)
        if is_input:
            job.inputs[name] = values
        else:
            job.expected[name] = values[0]


def job_maker(image: Image, entry: Entry, assumptions: JobAssumptions | None = None) -> JobMaker:
    if type(image.target) is PicoblazeTarget:
        return _PortJobMaker(image, entry)
    return JobMaker(entry, image.field, image.target.slot_bits, assumptions or JobAssumptions())


def is_plain_word(text: str) -> bool:
    """Whether it looks like a name, and not like a number in any base."""
    return bool(_NAME.fullmatch(text)) and not _HEXADECIMAL.fullmatch(text)


def only_job(jobs: Iterable[Job]) -> Job:
    first, *others = [*islice(jobs, 2)] or [None]
    if others or not first:
        raise UserError("a waveform shows one job", hint="give its inputs as NAME=VALUE")
    return first

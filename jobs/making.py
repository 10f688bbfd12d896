"""Makes jobs from the names and values that a user gives, by the ports of an entry.

An unknown name, a value out of range and a missing input are refused here. No message shows a text
that may be a secret.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from ..diagnostics import Span, UserError, brief, did_you_mean, listed, parse_integer, plural
from ..fields import Field
from ..isa import Entry, Image, PicoblazeTarget, Port
from ..simulator.picoblaze.ports import port_name
from .byte_strings import bytes_in, number_of, refuse_bare_hexadecimal
from .job import STATUS, Cell, Given, Job, JobAssumptions

_UPDATED = "'"
"""The suffix that tells an output from the input of the same name: `x'` is the output `x`."""
_STATUSES = ("ok", "rejected", "alarm", "error")
_NAME = re.compile(r"[A-Za-z_][A-Za-z_. ]{0,23}(\d|\[\d+\])?'?")
_HEXADECIMAL = re.compile(r"[xX]?[0-9a-fA-F_ ]{2,}")


class JobMaker:
    """Makes the jobs of one entry, and checks the user's values against its ports."""

    def __init__(
        self, entry: Entry, field: Field | None, slot_bits: int, assumptions: JobAssumptions
    ) -> None:
        self.has_secrets = any(port.secret or port.random for port in entry.inputs)
        """Whether errors must hide every value, also those of public inputs.

        A misplaced separator in a job file can move a key into any column.
        """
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
        """The port, or the status, that a name stands for; None if there is none.

        Letter case matters only where it tells two names apart.
        """
        if written in self.names:
            return written
        alike = [name for name in self.names if name.lower() == written.lower()]
        return alike[0] if len(alike) == 1 else None

    def require(self, written: str, span: Span | None) -> str:
        """The port, or the status, that a name stands for. An unknown name is refused."""
        if name := self.find(written):
            return name
        inputs = listed(self._inputs) or "none"
        outputs = listed(port.name for port in self._entry.outputs) or "none"
        hint = did_you_mean(
            written, self.names, f"its inputs are {inputs}; its outputs are {outputs}"
        )
        shown = "of that name" if self.hides(written) else f"`{written[:60]}`"
        raise UserError(f"`{self._entry.name}` has no input or output {shown}", span, hint)

    def hides(self, text: str) -> bool:
        """Whether messages must not show this text, since it may be a secret or a part of one."""
        return self.has_secrets and not self.find(text) and not is_plain_word(text)

    def job(
        self, cells: Iterable[Cell], row: Span | None = None, fallbacks: Mapping[str, int] = {}
    ) -> Job:
        """Make the job that has these cells. `row` is its place in a job file.

        An input without a cell takes its value from `fallbacks`. Failing that, a `random` input is
        drawn, and any other takes its default.
        """
        line = row.line if row else None
        job = Job(line=line, outputs=self._entry.outputs, explain=self._assumptions.explain)
        seen: set[str] = set()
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
            if name in job.inputs or name in self._assumptions.optional:
                continue
            if name in fallbacks:
                job.inputs[name] = fallbacks[name]
            else:
                job.inputs[name] = self._drawn_or_default(port, row)
        job.violation = self._assumptions.broken_by(job.inputs)
        return job

    def plain_job(self, values: Mapping[str, Given], fallbacks: Mapping[str, int] = {}) -> Job:
        """Make a job that has only inputs. An expected output among `values` is refused."""
        job = self.job([(name, value, None) for name, value in values.items()], None, fallbacks)
        if job.expected or job.expected_status:
            name = next(iter(job.expected), STATUS)
            raise UserError(f"`{name}` is not an input", hint="only inputs can be given here")
        return job

    def _require_whole_points(self, given: set[str], row: Span | None) -> None:
        """Refuse a job that gives some coordinates of a point, and leaves others to defaults."""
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
        """Put a value into the job, as an input or as an expected output."""
        port = self._ports[name]
        data = bytes_in(value.strip(), name, span) if isinstance(value, str) else value
        if isinstance(data, bytes | bytearray):
            number = number_of(bytes(data), port, span)
        else:
            if isinstance(value, str):
                refuse_bare_hexadecimal(value.strip(), port, span)
            number = self._integer(name, value, span)
        if name in self._inputs:
            job.inputs[name] = self._in_range(self._inputs[name], number, span)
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

    def _drawn_or_default(self, port: Port, row: Span | None) -> int:
        """The value of an input that the job leaves out."""
        if port.random:
            import secrets  # slow to import, and few programs need it

            least = 1 if port.type == "field" else 0  # a random Z must not be zero
            return least + secrets.randbelow(port.value_count(self._field) - least)
        if port.default is None:
            hint = f"give it as {port.name}=VALUE"
            if row:
                hint += ", or in this row"
            raise UserError(f"the input `{port.name}` has no value", row, hint)
        return port.default

    def _in_range(self, port: Port, value: int, span: Span | None) -> int:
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
    """Makes jobs for a PicoBlaze alone, which declares no ports: a job names them by number."""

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
        if isinstance(value, str):
            parts = re.split(r"\s*,\s*|\s+", value.strip())
        elif isinstance(value, Sequence):
            parts = value
        else:
            parts = [value]
        values = [self._integer(name, part, span) for part in parts]
        is_input = name.startswith("in_")
        has_right_count = len(values) >= 1 if is_input else len(values) == 1
        if not has_right_count or not all(0 <= each <= 0xFF for each in values):
            hint = "a port takes 0 to 255"
            if is_input:
                hint += ", or several such values"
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
    """Whether a text looks like a name, and not like a number in any base."""
    return bool(_NAME.fullmatch(text)) and not _HEXADECIMAL.fullmatch(text)

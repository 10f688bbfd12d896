"""What a `Rom` holds. The workflows take this, so that the public class shows none of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..assembler import Disassembly, disassembly_of
from ..diagnostics import UserError, did_you_mean
from ..isa import Entry, Image, PicoblazeTarget
from ..jobs.job import Job, JobAssumptions, JobResult, judged
from ..jobs.making import JobMaker, job_maker
from ..simulator import Core, Result, core_for
from .provenance import Provenance


@dataclass
class RomContents:
    """A ROM's image, what it was made from, and the warnings that work on it has given."""

    image: Image
    provenance: Provenance
    warnings: list[str] = field(default_factory=list[str])
    surveyor: Core | None = None
    """The simulator that ran the build's self-check. None for a ROM that had no self-check.

    It has already worked out each entry's cycle count, so `surveyed` asks it in preference to a new
    one.
    """
    _assumptions: dict[str, JobAssumptions] = field(default_factory=dict, init=False)

    @cached_property
    def core(self) -> Core:
        """The simulator for the user's runs. Its data memory lasts from one run to the next."""
        return core_for(self.image)

    @cached_property
    def disassembly(self) -> Disassembly:
        return disassembly_of(self.image)

    @property
    def surveyed(self) -> Core:
        """The simulator to ask about all runs of an entry at once.

        It tells the cycle count, the slots that a run may change, and any error that every run
        meets.
        """
        return self.surveyor or self.core

    @property
    def cycles(self) -> int | None:
        """The cycle count of the first entry, or None if it depends on the inputs."""
        return self.surveyed.constant_cycles(self.image.entries[0])

    @property
    def assembly(self) -> str:
        return self.provenance.assembly or self.disassembly.assembly()

    @property
    def order(self) -> int:
        """The order of the curve's generator, or 0 if that is not known."""
        curve = self.provenance.recipe.curve
        return curve.order if curve else 0

    @property
    def has_ports(self) -> bool:
        """Whether the target is a PicoBlaze alone, whose I/O ports are free for peripherals."""
        return type(self.image.target) is PicoblazeTarget

    def require_ports(self) -> None:
        if not self.has_ports:
            hint = "only a PicoBlaze alone has"
            raise UserError(f"target {self.image.target.name} has no free ports", hint=hint)

    def entry(self, name: str | None = None) -> Entry:
        """The entry of that name, or by default the first."""
        entries = {entry.name: entry for entry in self.image.entries}
        if name is not None and name not in entries:
            raise UserError(f"there is no entry `{name}`", hint=did_you_mean(name, entries))
        return self.image.entries[0] if name is None else entries[name]

    def job_maker(self, entry: Entry) -> JobMaker:
        """The maker of the entry's jobs, which checks them against what its source assumes."""
        return job_maker(self.image, entry, self.assumptions(entry))

    def assumptions(self, entry: Entry) -> JobAssumptions:
        if entry.name not in self._assumptions:
            self._assumptions[entry.name] = self._assumed_by(entry)
        return self._assumptions[entry.name]

    def _assumed_by(self, entry: Entry) -> JobAssumptions:
        if not self.provenance.recipe.source:
            return self._assumed_without_source(entry)
        from ..jobs.assumptions import assumptions_of  # which loads the language

        try:
            programs = self.provenance.programs([entry]) or ()
        except UserError as error:  # a ROM runs without its sources
            problem = error.diagnostics[0].message
            self.warnings.append(f"warning: `requires` is not checked, because {problem}")
            return self._assumed_without_source(entry)
        program = next((each for each in programs if each.routine.is_program), None)
        return assumptions_of(program) if program else JobAssumptions()

    def _assumed_without_source(self, entry: Entry) -> JobAssumptions:
        """Assume only that the inputs which default to the generator's coordinates are a point."""
        curve = self.provenance.recipe.curve
        constants = curve.constants if curve else {}
        generator = {int(value, 16) for name, value in constants.items() if name.startswith("G.")}
        point = {port.name for port in entry.inputs if port.default in generator}
        return JobAssumptions(points=[point])

    def located(self, result: Result) -> Result:
        """The result, with the place in the listing and the source line added to its error."""
        if not result.error:
            return result
        place = self.disassembly.place(result.address or 0, result.origin)
        cause, newline, details = result.error.partition("\n")
        if line := self.provenance.excerpt(result.origin):
            cause += f"\n    {line}"
        return replace(result, error=f"{place}: {cause}{newline}{details}")

    def judged(self, job: Job, result: Result) -> JobResult:
        """Compare a result with what its job expects, and give any error its place."""
        return judged(job, self.located(result))

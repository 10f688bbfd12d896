"""What a `Rom` holds. The workflows take this, so that the public class shows none of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ..assembler import Disassembly, disassembly_of
from ..diagnostics import UserError, did_you_mean
from ..isa import Entry, Image, PicoblazeTarget
from ..jobs.job import JobAssumptions, JobMaker, job_maker
from ..simulator import Core, Result, core_for
from .provenance import Provenance


@dataclass
class RomContents:
    image: Image
    made: Provenance
    warnings: list[str] = field(default_factory=list[str])
    surveyor: Core | None = None
    """A used core, which has already found what holds for every run."""
    _assumptions: dict[str, JobAssumptions] = field(default_factory=dict, init=False)

    @cached_property
    def core(self) -> Core:
        return core_for(self.image)

    @cached_property
    def disassembly(self) -> Disassembly:
        return disassembly_of(self.image)

    @property
    def surveyed(self) -> Core:
        return self.surveyor or self.core

    @property
    def cycles(self) -> int | None:
        """The cycle count of the first entry, or None if it depends on the inputs."""
        return self.surveyed.constant_cycles(self.image.entries[0])

    @property
    def assembly(self) -> str:
        return self.made.assembly or self.disassembly.assembly()

    @property
    def order(self) -> int:
        """Of the curve's generator, or 0 if that is not known."""
        curve = self.made.recipe.curve
        return curve.order if curve else 0

    @property
    def has_ports(self) -> bool:
        return type(self.image.target) is PicoblazeTarget

    def require_ports(self) -> None:
        if not self.has_ports:
            hint = "only a PicoBlaze alone has"
            raise UserError(f"target {self.image.target.name} has no free ports", hint=hint)

    def entry(self, name: str | None = None) -> Entry:
        entries = {entry.name: entry for entry in self.image.entries}
        if name is not None and name not in entries:
            raise UserError(f"there is no entry `{name}`", hint=did_you_mean(name, entries))
        return self.image.entries[0] if name is None else entries[name]

    def job_maker(self, entry: Entry) -> JobMaker:
        """Makes the entry's jobs, and holds them against what its source assumes."""
        return job_maker(self.image, entry, self.assumptions(entry))

    def assumptions(self, entry: Entry) -> JobAssumptions:
        if entry.name not in self._assumptions:
            self._assumptions[entry.name] = self._assumed_by(entry)
        return self._assumptions[entry.name]

    def _assumed_by(self, entry: Entry) -> JobAssumptions:
        if self.made.recipe.source:
            from ..jobs.assumptions import assumptions_of  # which loads the language

            try:
                programs = self.made.programs([entry]) or ()
            except UserError as error:  # a ROM runs without its sources
                problem = error.diagnostics[0].message
                self.warnings.append(f"warning: `requires` is not checked, because {problem}")
            else:
                program = next((p for p in programs if p.routine.is_program), None)
                return assumptions_of(program) if program else JobAssumptions()
        curve = self.made.recipe.curve
        constants = curve.constants.items() if curve else ()
        generator = {int(value, 16) for name, value in constants if name.startswith("G.")}
        return JobAssumptions([{port.name for port in entry.inputs if port.default in generator}])

    def located(self, result: Result) -> Result:
        """With its error's place in the listing and the source."""
        if not result.error:
            return result
        place = self.disassembly.place(result.address or 0, result.origin)
        line = self.made.excerpt(result.origin)
        excerpt = f"\n    {line}" * bool(line)
        first, newline, rest = result.error.partition("\n")
        return replace(result, error=f"{place}: {first}{excerpt}{newline}{rest}")

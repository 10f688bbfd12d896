"""The `optimise` workflow: a long search for cheaper formulas, whose result is a source again."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ...analysis.campaigns import Workers
from ...compiler import traits_for
from ...diagnostics import limits, printable
from ...files import StrPath
from ...files.outputs import OutputFile, OutputKind
from ...isa import Target
from ...language.frontend import parameter_texts
from ..building import BuildOptions, build_contents, require_effort
from ..targets import find_target
from .checking import Workspace, broken_caller, proved
from .editing import Replacement, edited
from .formatting import simple_names
from .measuring import Measure, measured
from .searching import Candidate, FormulaSearch, Progress
from .subjects import OptimisableFormula, entries_of, formulas_of

_HEADING = "# Written by `ucurve optimise`"
_SOURCE = OutputKind("source", f"^{_HEADING}".encode(), "name another file with -o")


class Change(NamedTuple):
    """A formula that was replaced. The counts are such as `8M + 10A`."""

    formula: str
    before: str
    after: str
    scaled: list[str]
    """The outputs that now have another scale."""
    requires: list[str]
    """What its contract has gained, since the search relied on it."""


class Gain(NamedTuple):
    """An entry with its formulas as written, as a build finds them, and from the new file."""

    entry: str
    written: Measure
    built: Measure
    found: Measure


@dataclass
class Optimised:
    changes: list[Change] = field(default_factory=list[Change])
    gains: list[Gain] = field(default_factory=list[Gain])
    notices: list[str] = field(default_factory=list[str])


def optimise(
    source: StrPath,
    target: StrPath | Target,
    output: StrPath,
    *,
    curve: StrPath | None = None,
    program: str | Sequence[str] = (),
    routine: str | Sequence[str] = (),
    parameters: Mapping[str, object] | None = None,
    overrides: Mapping[str, object] | None = None,
    effort: float = 1,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Optimised:
    """Write `source` to `output`, with the cheapest formulas that a search finds for the target.

    `jobs` processes share the search; None is one for each core. `progress` hears what is being
    done, how far, and the best formulas. `KeyboardInterrupt` ends only the search.
    """
    require_effort(effort)
    machine, workers = find_target(target, overrides), Workers(jobs)
    curve_name = None if curve is None else os.fspath(curve)
    entries = entries_of(os.fspath(source), curve_name, program, routine, parameters)
    result, chosen = Optimised(), entries[0].curve
    read = [*machine.files, *(each.path for each in entries[0].sources if each.path)]
    destination = OutputFile(Path(output), _SOURCE, read, result.notices.append)
    for entry in entries:  # so that what cannot be built is refused at once, in the user's own file
        quick = BuildOptions(
            source, machine, curve_name or entry.curve.name, level="1", parameters=parameters or {}
        )
        build_contents(quick.for_entry(entry.routine))
    traits = traits_for(machine, chosen)
    with limits.room_for_nesting(), TemporaryDirectory() as folder:
        settings, report = parameter_texts(parameters or {}), progress or (lambda *_: None)
        space = Workspace(Path(folder, "source.uc"), entries, curve_name, settings)
        formulas, remarks = formulas_of(entries, traits)
        result.notices += remarks
        search = FormulaSearch(formulas, chosen.field, traits.prices(False))
        try:
            search.run(effort, workers, report)
        except KeyboardInterrupt:
            result.notices.append("the search was interrupted; these are the best formulas so far")
        chooser = _Chooser(search, space, machine, result.notices)
        for done, formula in enumerate(formulas):
            report("checking", done / (len(formulas) + 1), search.summary())
            chooser.add(formula)
        report("checking", len(formulas) / (len(formulas) + 1), search.summary())
        chooser.write(destination)  # now, since what follows takes long and only drops formulas
        result.gains = chooser.judge()
        chooser.write(destination)
    result.changes = [choice.change for choice in chooser.choices]
    return result


class _Choice(NamedTuple):
    replacement: Replacement
    change: Change


class _Chooser:
    """Takes for each formula the best candidate that passes all checks."""

    def __init__(
        self, search: FormulaSearch, space: Workspace, target: Target, notices: list[str]
    ) -> None:
        self.choices: list[_Choice] = []
        self._search = search
        self._space = space
        self._target = target
        self._notices = notices

    def add(self, formula: OptimisableFormula) -> None:
        name, before = formula.routine.name, self._search.counts(formula.written.circuit)
        for candidate in self._search.candidates(formula):
            after = self._search.counts(candidate.circuit)
            comment = f"Found for {printable(self._target.name)}: {before} -> {after}."
            if not (replacement := proved(formula, candidate, comment, self._space)):
                self._notices.append(f"`{name}` in {after} is not used: it could not be proved")
                continue
            together = [*(choice.replacement for choice in self.choices), replacement]
            caller = broken_caller(together, self._space) if any(candidate.licence) else None
            if caller:
                reason = f"`{caller}` may rely on more than its contract says"
                self._notices.append(f"`{name}` in {after} is not used: {reason}")
                continue
            change = Change(
                name, before, after, _scaled(formula, candidate), [*replacement.requires]
            )
            self.choices.append(_Choice(replacement, change))
            return

    def judge(self) -> list[Gain]:
        """Drops the formulas with which an entry gets slower than a plain build makes it."""
        space, target = self._space, self._target
        written = measured([], space, target, keep_formulas=True)
        built = found = measured([], space, target)

        def loss(measures: Mapping[str, Measure]) -> int:
            return sum(max(0, each.cycles - built[name].cycles) for name, each in measures.items())

        if self.choices:
            found = measured([choice.replacement for choice in self.choices], space, target)
        for choice in list(self.choices):
            if loss(found):
                others = [each for each in self.choices if each is not choice]
                without = measured([each.replacement for each in others], space, target)
                if loss(without) < loss(found):
                    self.choices, found = others, without
                    name, after = choice.change.formula, choice.change.after
                    self._notices.append(f"`{name}` in {after} is not used: it builds no faster")
        if loss(found):
            self.choices, found = [], built
        return [Gain(name, written[name], built[name], found[name]) for name in built]

    def write(self, destination: OutputFile) -> None:
        entry, settings = self._space.entries[0], self._space.settings
        main, replacements = entry.sources[0], [choice.replacement for choice in self.choices]
        text = edited(main, replacements, settings, destination.path.parent)
        if text.startswith(_HEADING):
            text = text.split("\n", 1)[1].lstrip("\n")
        options = [f"-t {self._target.name}", f"-c {entry.curve.name}"]
        options += [f"-D {name}={value}" for name, value in settings.items()]
        heading = printable(f"{_HEADING} from {Path(main.name).name}, for {' '.join(options)}.")
        destination.write(
            f"{heading}\n\n{text}".encode(errors="surrogateescape"), makes_folder=True
        )


def _scaled(formula: OptimisableFormula, candidate: Candidate) -> list[str]:
    outputs, scaled = simple_names(formula.routine.outputs), set[int]()
    for freedom, scale in zip(formula.freedoms, candidate.scales, strict=False):
        if scale != 1 or formula.is_reduced:
            scaled.update(number for number, _ in freedom.weights)
    return list(dict.fromkeys(outputs[number].split(".")[0] for number in sorted(scaled)))

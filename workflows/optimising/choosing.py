"""Chooses among the formulas that the search found, and writes the source that has them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import printable
from ...files.outputs import OutputFile, OutputKind
from ...isa import Target
from .checking import Workspace, broken_caller, proved
from .editing import Replacement, edited
from .formatting import simple_names
from .measuring import Measure, measured
from .searching import Candidate, FormulaSearch
from .subjects import OptimisableFormula

_HEADING = "# Written by `ucurve optimise`"
OPTIMISED_SOURCE = OutputKind("source", f"^{_HEADING}".encode(), "name another file with -o")


class Change(NamedTuple):
    """A formula that was replaced. The counts are such as `8M + 10A`."""

    formula: str
    before: str
    after: str
    scaled: list[str]
    """The outputs that now have another scale."""
    requires: list[str]
    """The claims that its contract has gained, since the search relied on them."""


class Gain(NamedTuple):
    """An entry's cycles in three builds."""

    entry: str
    written: Measure
    """The cost with the formulas exactly as written, as under --keep-formulas."""
    built: Measure
    """The cost in a plain build of the source, which has a short formula search of its own."""
    found: Measure
    """In a plain build of the new file."""


class _Choice(NamedTuple):
    replacement: Replacement
    change: Change


class Chooser:
    """Takes for each formula the best candidate that passes all checks.

    It adds to `notices` why a candidate is not used.
    """

    def __init__(
        self, search: FormulaSearch, workspace: Workspace, target: Target, notices: list[str]
    ) -> None:
        self._choices: list[_Choice] = []
        self._search = search
        self._workspace = workspace
        self._target = target
        self._notices = notices

    @property
    def changes(self) -> list[Change]:
        return [choice.change for choice in self._choices]

    def choose_for(self, formula: OptimisableFormula) -> None:
        """Take the formula's cheapest candidate that is proved, and that breaks no caller."""
        name, before = formula.routine.name, self._search.counts(formula.written.circuit)
        for candidate in self._search.candidates(formula):
            after = self._search.counts(candidate.circuit)
            comment = f"Found for {printable(self._target.name)}: {before} -> {after}."
            replacement = proved(formula, candidate, comment, self._workspace)
            if not replacement:
                self._reject(name, after, "it could not be proved")
                continue
            if candidate.licence.scales or candidate.licence.assumes:
                together = [*_replacements(self._choices), replacement]
                if caller := broken_caller(together, self._workspace):
                    self._reject(name, after, f"`{caller}` may rely on more than its contract says")
                    continue
            scaled = _scaled_outputs(formula, candidate)
            change = Change(name, before, after, scaled, list(replacement.requires))
            self._choices.append(_Choice(replacement, change))
            return

    def drop_slower(self) -> list[Gain]:
        """Drop the new formulas that make an entry slower than a plain build of the source.

        Returns each entry's cycles with the formulas that remain.
        """
        workspace, target = self._workspace, self._target
        written = measured([], workspace, target, keep_formulas=True)
        built = found = measured([], workspace, target)

        def loss(measures: Mapping[str, Measure]) -> int:
            return sum(max(0, each.cycles - built[name].cycles) for name, each in measures.items())

        if self._choices:
            found = measured(_replacements(self._choices), workspace, target)
        for choice in list(self._choices):
            if not loss(found):
                break
            others = [each for each in self._choices if each is not choice]
            without = measured(_replacements(others), workspace, target)
            if loss(without) < loss(found):
                self._choices, found = others, without
                self._reject(choice.change.formula, choice.change.after, "it builds no faster")
        if loss(found):
            self._choices, found = [], built
        return [Gain(name, written[name], built[name], found[name]) for name in built]

    def write(self, destination: OutputFile) -> None:
        """Write the source with the chosen formulas, under a heading that says how it was made."""
        entry, settings = self._workspace.entries[0], self._workspace.settings
        main = entry.sources[0]
        text = edited(main, _replacements(self._choices), settings, destination.path.parent)
        if text.startswith(_HEADING):  # that of an earlier run
            text = text.split("\n", 1)[1].lstrip("\n")
        options = [f"-t {self._target.name}", f"-c {entry.curve.name}"]
        options += [f"-D {name}={value}" for name, value in settings.items()]
        heading = printable(f"{_HEADING} from {Path(main.name).name}, for {' '.join(options)}.")
        content = f"{heading}\n\n{text}".encode(errors="surrogateescape")
        destination.write(content, makes_folder=True)

    def _reject(self, formula: str, counts: str, reason: str) -> None:
        self._notices.append(f"`{formula}` in {counts} is not used: {reason}")


def _replacements(choices: list[_Choice]) -> list[Replacement]:
    return [choice.replacement for choice in choices]


def _scaled_outputs(formula: OptimisableFormula, candidate: Candidate) -> list[str]:
    """The names of the outputs to which a candidate gives another scale."""
    scaled: set[int] = set()
    for freedom, scale in zip(formula.freedoms, candidate.scales, strict=False):
        if scale != 1 or formula.is_reduced:
            scaled.update(number for number, _ in freedom.weights)
    outputs = simple_names(formula.routine.outputs)
    return list(dict.fromkeys(outputs[number].split(".")[0] for number in sorted(scaled)))

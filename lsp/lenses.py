"""Computes the code lens above each routine: its operations, its cycles, and whether it is proved.

This runs in a child process, which the server stops when the text changes.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..diagnostics import Diagnostic, UserError, limits, plural
from ..graphs import reachable
from ..language import syntax as s
from ..language.modules import Module
from .checking import CheckedRoutine, check_file
from .project import SETTINGS_FILE, Project, Settings

_SECONDS_FOR_A_PROOF = 30
_VERDICTS = {"skipped": "no contract", "tested": "tested, not proved", "unknown": "not proved"}


@dataclass(frozen=True)
class Lens:
    """What is known of one routine so far. An empty part is still being worked out."""

    key: str
    """The digest that `keys_of` gives the routine."""
    operations: str | None = ""
    """The count of field operations; None for a program, whose work depends on its inputs."""
    cycles: str = ""
    verdict: str = ""
    diagnostics: tuple[Diagnostic, ...] = ()
    """A broken contract, or why a program does not build."""

    @property
    def is_finished(self) -> bool:
        return bool(self.cycles and self.verdict)

    @property
    def title(self) -> str:
        parts = [self.operations, self.cycles, self.verdict, "" if self.is_finished else "working"]
        return " | ".join(filter(None, parts))


def keys_of(module: Module, settings: str) -> dict[s.Routine, str]:
    """The key of each routine's lens: a digest of all that the lens depends on.

    An edit to a routine changes only the keys of that routine and of those that name it.
    """
    words = _words_of_declarations(module)
    shared = [each for each in module.declarations if not isinstance(each, s.Routine)]
    used = [each.source.text for each in module.all_used]

    def named_by(declaration: s.Declaration) -> Iterator[s.Declaration]:
        for word in words[declaration]:
            yield from module.by_name.get(word, ())

    keys: dict[s.Routine, str] = {}
    for routine in module.own(s.Routine):
        needed = reachable([routine, *shared], named_by)
        facts = routine.name.text, settings, used, [words[each] for each in needed]
        keys[routine] = hashlib.sha256(repr(facts).encode()).hexdigest()
    return keys


def _words_of_declarations(module: Module) -> dict[s.Declaration, list[str]]:
    """The tokens, without comments, from the line of each declaration up to that of the next."""
    text, declarations = module.source.text, module.declarations
    starts = [module.source.line_starts[each.span.line - 1] for each in declarations]
    ends = [*starts[1:], len(text)]
    words: dict[s.Declaration, list[str]] = {}
    for declaration, start, end in zip(declarations, starts, ends, strict=False):
        # If the next one begins on the same line, the rest of the file stands in for this one.
        own = text[start : max(end, declaration.span.end)] if start < end else text[start:]
        words[declaration] = re.findall(r"\w+|\S|\n", re.sub(r"#.*", "", own).strip())
    return words


def settings_text(settings: Settings, project: Project) -> str:
    """The settings, with the text of the files that they name and of the open target files."""
    texts = [repr(settings)]
    for name in (settings.target, settings.curve):
        with suppress(UserError):
            texts.append(project.read(Path(name)).text if Path(name).suffix else "")
    return repr([texts, [text for name, text in project.unsaved.items() if name.endswith(".toml")]])


def lenses_of(path: Path, project: Project, finished: Collection[str]) -> Iterator[Lens]:
    """Yields each lens whose key is not in `finished`: with its verdict, then with its cycles too.

    Formulas come before programs, and within each group, all proofs before any build.
    """
    checked, settings = check_file(path, project), project.settings_for(path)
    if not checked.module:
        return
    keys = keys_of(checked.module, settings_text(settings, project))
    # A routine that is written for several shapes has been checked once for each.
    versions: dict[str, list[CheckedRoutine]] = {}
    for each in checked.routines:
        if (key := keys[each.subject.declaration]) not in finished:
            versions.setdefault(key, []).append(each)
    with limits.room_for_nesting():
        for are_programs in (False, True):
            lenses = [
                Lens(key)
                for key, same in versions.items()
                if same[0].routine.is_program == are_programs
            ]
            for number, lens in enumerate(lenses):
                lenses[number] = _with_verdict(lens, versions[lens.key])
                yield lenses[number]
            for lens in lenses:
                yield _with_cycles(lens, versions[lens.key][0], path, project)


def _with_verdict(lens: Lens, versions: list[CheckedRoutine]) -> Lens:
    """Adds the result of the proof. A formula for several shapes has a verdict for each."""
    from ..analysis.proving import prove_subject  # the server itself needs none of this

    proofs = [prove_subject(each.subject, "", _SECONDS_FOR_A_PROOF) for each in versions]
    verdicts = [_VERDICTS.get(proof.verdict, proof.verdict) for proof in proofs]
    if len(set(verdicts)) > 1:
        verdicts = [f"{verdict} on {p.on}" for verdict, p in zip(verdicts, proofs, strict=True)]
    breaches = (proof.witness or proof.counterexample for proof in proofs)
    diagnostics = tuple(breach.error().diagnostics[0] for breach in breaches if breach)
    first = versions[0]
    operations = None if first.routine.is_program else _operations(first, proofs[0].cost)
    verdict = ", ".join(dict.fromkeys(verdicts))
    return replace(lens, operations=operations, verdict=verdict, diagnostics=diagnostics)


def _operations(checked: CheckedRoutine, cost: dict[str, int] | None) -> str:
    """The text for a formula's cost, which is counted on a random run if the proof gave none."""
    from ..analysis.contracts.domains import Unsupported
    from ..analysis.contracts.trials import Trials
    from ..analysis.proving.costs import cost_of, cost_text

    if cost is None:
        trials = Trials(checked.routine, checked.geometry)
        with suppress(UserError, Unsupported):
            trials.at_random(1)
            if trials.example:
                cost = cost_of(checked.routine, checked.geometry, trials.example)
    if cost is None:
        return ""
    return cost_text(cost) or "no field operations"


def _with_cycles(lens: Lens, checked: CheckedRoutine, path: Path, project: Project) -> Lens:
    """Adds the cycles of a build for the project's target, or the reason why there is none."""
    from ..workflows.building import BuildOptions, build_contents

    settings = project.settings_for(path)
    if not settings.target:
        return replace(lens, cycles=f"for cycles, name a target in {SETTINGS_FILE}")
    if lens.diagnostics:
        return replace(lens, cycles="not built")
    routine, target = checked.routine, Path(settings.target).stem
    curve = checked.curve.name.text
    if checked.curve.span.source.path == Path(settings.curve):
        curve = settings.curve
    options = BuildOptions(path, settings.target, curve, overlay=project.unsaved)
    try:
        built = build_contents(options.for_entry(routine))
    except UserError as error:
        # A formula that cannot be built alone may still be right, as when a `scalar` input has no
        # width. So only a program's errors are shown as diagnostics.
        shown = tuple(error.diagnostics) if routine.is_program else ()
        cycles = f"not built for {target}: {error.diagnostics[0].message}"
        return replace(lens, cycles=cycles, diagnostics=shown)
    count = "no fixed cycle count" if built.cycles is None else plural(built.cycles, "cycle")
    return replace(lens, cycles=f"{count} on {target}")

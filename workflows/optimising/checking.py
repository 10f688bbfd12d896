"""Decides whether a found formula may replace a written one. Nothing of the search is trusted."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...analysis.contracts import ContractTest, SourceRunner, require_contracts
from ...analysis.contracts.domains import Unsupported
from ...analysis.proving import Proof, prove_subject
from ...compiler.formulas.extraction import has_open_scalars
from ...compiler.formulas.fingerprints import small_fraction
from ...diagnostics import UserError
from ...language import Program, load_programs
from ...language import syntax as s
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.subjects import subjects_reached
from ..proving import TIMEOUT
from .editing import Replacement, edited, renamed
from .formatting import body_lines, constant_text, simple_names
from .searching import Candidate
from .subjects import OptimisableFormula, all_routines, has_dormant_protection, relied_on

_MOST_JOBS_COMPARED = 300


class Workspace(NamedTuple):
    """A file in which versions of the source are tried, and what they are tried with."""

    file: Path
    entries: Sequence[Program]
    """As they are written."""
    curve: str | None
    settings: Mapping[str, str]

    def write(self, replacements: Sequence[Replacement], more: str = "") -> None:
        text = edited(self.entries[0].sources[0], replacements, {}, self.file.parent)
        self.file.write_text(text + more, "utf-8", "surrogateescape")

    def load(self, routine: t.Routine | str) -> Program:
        """What the file has under that name."""
        name = routine if isinstance(routine, str) else routine.name
        is_program = not isinstance(routine, str) and routine.is_program
        names = ([name], []) if is_program else ([], [name])
        return load_programs(
            self.file, self.curve or self.entries[0].curve.name, *names, self.settings
        )[0]


def proved(
    formula: OptimisableFormula, candidate: Candidate, comment: str, space: Workspace
) -> Replacement | None:
    """The candidate as text, with as few new `requires` as its proofs need.

    It must meet the formula's contract. It must also give the written values, times constants that
    are not 0, so that it has no exceptional input that the written formula had not.
    """
    curve, name = space.entries[0].curve, formula.routine.name
    ports = {
        p.name for p in formula.routine.inputs + formula.routine.outputs + formula.routine.ghosts
    }
    named = {each.text: curve.numbers[each.text] for each in curve.context.shape.parameters}
    named = {key: value for key, value in named.items() if key not in ports}
    body = [f"# {comment}", *body_lines(formula, candidate.circuit, curve.field, named)]
    is_scaled = any(scale != 1 for scale in candidate.scales)
    reference = renamed(formula.declaration, f"{name}_as_written")
    is_reduced = candidate.licence.scales and formula.is_reduced
    # The text of a formula from another file may call others that this file hides.
    if is_reduced or formula.declaration.span.source is not space.entries[0].sources[0]:
        circuit = formula.reduced if is_reduced else formula.written.circuit
        lines = body_lines(formula, circuit, curve.field, named)
        reference = Replacement(formula.declaration, (), lines).text(f"{name}_as_written")
    for requires, pins_curve in _requirements(formula, named, ports, space):
        replacement = Replacement(formula.declaration, requires, body)
        comparison = _comparison(formula, candidate, requires, named, space)
        space.write([replacement], f"\n{reference}\n\n{comparison}\n")
        # With the same values, it meets its contract if the written formula did.
        verdicts = ("proved",) if is_scaled or is_reduced else ("proved", "skipped", "unknown")
        agreement = _proof(f"{name}_agrees", space)
        if agreement.verdict != "proved" or not (pins_curve or agreement.on == curve.shape):
            continue
        if _proof(name, space).verdict in verdicts:
            return replacement
    return None


def _requirements(
    formula: OptimisableFormula, named: Mapping[str, int], ports: set[str], space: Workspace
) -> Iterator[tuple[list[str], bool]]:
    """Sets of claims to add, the weakest first; each with whether only this curve can meet them.

    What the search took from the curve and the `param`s may not hold for others.
    """
    space.write([])
    curve, field = space.entries[0].curve, space.entries[0].curve.field
    settings = space.load(formula.routine).parameters
    if is_guarded := has_dormant_protection(space.entries):
        settings = space.entries[0].parameters
    parameters = [
        f"{key} == {text if text.isalnum() else f'({text})'}" for key, text in settings.items()
    ]
    if [each.text for each in formula.declaration.domain] == [curve.name]:
        yield parameters, True
        return
    given = [claim.span.one_line for claim in formula.declaration.contract.requires]
    claims = {f"{key} == {constant_text(value, field, {})}": value for key, value in named.items()}
    claims = {claim: value for claim, value in claims.items() if claim not in given}
    small = [claim for claim, value in claims.items() if not value or small_fraction(value, field)]
    if not is_guarded:
        yield parameters, False
        for claim in small:
            yield [*parameters, claim], False
        if len(small) > 1:
            yield parameters + small, False
    if field.characteristic == 2:  # z^m is the rest of the field's polynomial
        same_field = f"field(0x2)^{field.bits} == {field.modulus - field.size:#x}"
    else:
        same_field = f"p == {field.modulus:#x}"
    if "p" not in ports and len(named) == len(curve.context.shape.parameters):
        yield [*parameters, *claims, same_field], True


def _comparison(
    formula: OptimisableFormula,
    candidate: Candidate,
    requires: Sequence[str],
    named: Mapping[str, int],
    space: Workspace,
) -> str:
    """A formula whose contract says that the found outputs are multiples of the written."""
    routine, declaration, field = formula.routine, formula.declaration, space.entries[0].curve.field
    outputs = simple_names(routine.outputs)
    factors = [1] * len(outputs)
    for freedom, scale in zip(formula.freedoms, candidate.scales, strict=False):
        for number, weight in freedom.weights:
            factors[number] = field.multiply(factors[number], field.power(scale, weight))
    gaps = [
        f"found_{output} - ({constant_text(factor, field, named)}) * written_{output}"
        for output, factor in zip(outputs, factors, strict=True)
    ]
    inputs = ", ".join(map(_declared, declaration.inputs))
    lines = [f"formula {routine.name}_agrees({inputs}) -> (the_gaps: field[{len(gaps)}])"]
    if declaration.domain:
        lines.append(f"on {', '.join(each.text for each in declaration.domain)}")
    lines += [f"given {_declared(port)}" for port in declaration.ghosts]
    assumed = [claim.span.text for claim in declaration.contract.requires]
    lines += [f"requires {claim}" for claim in (*assumed, *requires)]
    lines += [f"ensures the_gaps[{number}] == 0" for number in range(len(gaps))]
    arguments = ", ".join(port.name for port in routine.inputs)
    lines.append("{")
    for side, callee in (("written", f"{routine.name}_as_written"), ("found", routine.name)):
        results = ", ".join(f"{side}_{port.name}" for port in routine.outputs)
        lines.append(f"{results} = {callee}({arguments})")
    return "\n".join([*lines, f"the_gaps = [{', '.join(gaps)}]", "}"])


def _declared(port: s.Parameter) -> str:
    sizes = "".join(f"[{size.span.text}]" for size in port.type.sizes)
    return f"{port.name.text}: {port.type.name.text}{sizes}"


def _proof(name: str, space: Workspace) -> Proof:
    try:
        *_, subject = subjects_reached([space.load(name)])
    except UserError:
        return Proof(name, "unreadable", space.file.name)
    return prove_subject(subject, space.file.name, TIMEOUT)


def broken_caller(replacements: Sequence[Replacement], space: Workspace) -> str | None:
    """The name of a routine that relies on more than the contracts of the replaced formulas say.

    Each must still meet its contract, and give what it gave in the outputs that this leaves out.
    """
    space.write(replacements)
    replaced = {each.declaration.span for each in replacements}
    for old in all_routines(space.entries):
        if has_open_scalars(old) or replaced.isdisjoint(relied_on(old)):
            continue
        try:
            new = space.load(old)
            require_contracts([new])
        except UserError:
            return old.name
        if old.span not in replaced and not _does_as_well(
            old, new, space.entries[0].curve.geometry
        ):
            return old.name
    return None


def _does_as_well(old: t.Routine, new: Program, geometry: Geometry) -> bool:
    test = ContractTest(new.routine, new.curve.geometry)
    before, after = SourceRunner(old, geometry), SourceRunner(new.routine, new.curve.geometry)
    try:
        if old.ensures and test.first_breach(after, lambda *_: None):
            return False
        stride = 1 + len(test.jobs) // _MOST_JOBS_COMPARED
        results = [(before(job), after(job)) for job in test.jobs[::stride]]
    except Unsupported:
        return False
    judged = {name for claim in old.ensures for name in t.names_in(claim)} if test.passes else set()
    others = simple_names([port for port in old.outputs if port.name not in judged])
    accepted = [(a, b) for a, b in results if a is not None and b is not None]
    if not accepted or any((a is None) != (b is None) for a, b in results):
        return False
    return all(a[name] == b[name] for a, b in accepted for name in others)

"""Decides whether a found formula may replace a written one. Nothing of the search is trusted.

The candidate is written out as source text and read back. The prover then compares that text with
the written formula, and checks it against the contract. Callers are tested on sample jobs.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...analysis.contracts import ContractTest, SourceRunner, require_contracts
from ...analysis.contracts.domains import Unsupported
from ...analysis.proving import Proof, prove_subject
from ...compiler.formulas.extraction import has_open_scalars
from ...compiler.formulas.fingerprints import small_fraction
from ...diagnostics import Source, UserError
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
    """A temporary file for trying versions of the source, with the options to load them with."""

    file: Path
    entries: Sequence[Program]
    """The entries, as the user wrote them."""
    curve: str | None
    settings: Mapping[str, str]
    """The text of each `param` value that the user has set."""

    @property
    def main(self) -> Source:
        """The user's source file."""
        return self.entries[0].sources[0]

    def write(self, replacements: Sequence[Replacement], more: str = "") -> None:
        """Write the source with these replacements, and with `more` text after it."""
        text = edited(self.main, replacements, {}, self.file.parent)
        self.file.write_text(text + more, "utf-8", "surrogateescape")

    def load(self, name: str, is_program: bool = False) -> Program:
        """The formula or program of that name, as the file now has it."""
        programs, routines = ([name], []) if is_program else ([], [name])
        curve = self.curve or self.entries[0].curve.name
        return load_programs(self.file, curve, programs, routines, self.settings)[0]


def proved(
    formula: OptimisableFormula, candidate: Candidate, comment: str, workspace: Workspace
) -> Replacement | None:
    """The candidate as text, with as few new `requires` as its proofs need; None if they fail.

    Two things are checked:
    - Each output equals that of the written formula, times a constant that is not 0. So the
      candidate has no exceptional input that the written formula did not have. If common factors
      were divided out, the comparison is with the `reduced` circuit.
    - The candidate meets the formula's contract.
    """
    curve, routine = workspace.entries[0].curve, formula.routine
    ports = {port.name for port in routine.inputs + routine.outputs + routine.ghosts}
    shape_parameters = [each.text for each in curve.context.shape.parameters]
    # The curve's parameters, such as `a`, that the new body can name, as no port hides them.
    named = {name: curve.numbers[name] for name in shape_parameters if name not in ports}
    body = [f"# {comment}", *body_lines(formula, candidate.circuit, curve.field, named)]
    is_reduced = candidate.licence.scales and formula.is_reduced
    reference = _reference(formula, is_reduced, named, workspace)
    if is_reduced or any(scale != 1 for scale in candidate.scales):
        good_verdicts = ("proved",)
    else:  # with the same values, it meets its contract if the written formula did
        good_verdicts = ("proved", "skipped", "unknown")
    for requires, pins_curve in _requirements(formula, named, ports, workspace):
        replacement = Replacement(formula.declaration, requires, body)
        comparison = _comparison(formula, candidate, requires, named, workspace)
        workspace.write([replacement], f"\n{reference}\n\n{comparison}\n")
        agreement = _proof(f"{routine.name}_agrees", workspace)
        # The proof must cover every curve of the shape, unless the claims admit only this one.
        if agreement.verdict != "proved" or not (pins_curve or agreement.on == curve.shape):
            continue
        if _proof(routine.name, workspace).verdict in good_verdicts:
            return replacement
    return None


def _reference(
    formula: OptimisableFormula, is_reduced: bool, named: Mapping[str, int], workspace: Workspace
) -> str:
    """The text of `NAME_as_written`, the formula that a candidate is compared with."""
    name = f"{formula.routine.name}_as_written"
    # The text of a formula from another file may call others that this file hides.
    if not is_reduced and formula.declaration.span.source is workspace.main:
        return renamed(formula.declaration, name)
    circuit = formula.reduced if is_reduced else formula.written.circuit
    lines = body_lines(formula, circuit, workspace.entries[0].curve.field, named)
    return Replacement(formula.declaration, (), lines).text(name)


def _requirements(
    formula: OptimisableFormula, named: Mapping[str, int], ports: set[str], workspace: Workspace
) -> Iterator[tuple[list[str], bool]]:
    """Yields the sets of claims to try as further `requires`, the weakest first.

    The search worked with the numbers of one curve and one setting of the `param`s, so its result
    may be right only if, say, `a == -3`. Each set comes with a flag that says whether this curve is
    the only one to meet it.
    """
    workspace.write([])
    curve, field = workspace.entries[0].curve, workspace.entries[0].curve.field
    settings = workspace.load(formula.routine.name).parameters
    is_guarded = has_dormant_protection(workspace.entries)
    # With other `param`s or another curve, a `check`, `ordered` or `reject` that is skipped now
    # could run, and depend on this formula. So the claims must fix all `param`s and the curve.
    if is_guarded:
        settings = workspace.entries[0].parameters
    parameters = [
        f"{name} == {text}" if text.isalnum() else f"{name} == ({text})"
        for name, text in settings.items()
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
    # A binary field is identified by its polynomial: z^m equals the polynomial's lower terms.
    if field.characteristic == 2:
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
    workspace: Workspace,
) -> str:
    """The text of `NAME_agrees`, a formula that calls both the written and the found formula.

    Its outputs are the differences `found - factor * written`, and it ensures that all are 0.
    """
    routine, declaration, field = (
        formula.routine,
        formula.declaration,
        workspace.entries[0].curve.field,
    )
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
    """A parameter's declaration, with its type and nothing else."""
    sizes = "".join(f"[{size.span.text}]" for size in port.type.sizes)
    return f"{port.name.text}: {port.type.name.text}{sizes}"


def _proof(name: str, workspace: Workspace) -> Proof:
    try:
        *_, subject = subjects_reached([workspace.load(name)])
    except UserError:
        return Proof(name, "unreadable", workspace.file.name)
    return prove_subject(subject, workspace.file.name, TIMEOUT)


def broken_caller(replacements: Sequence[Replacement], workspace: Workspace) -> str | None:
    """The name of a routine that relies on more than the replaced formulas' contracts, if any.

    Each caller must still meet its own contract, and give the same values as before in the outputs
    that this contract does not speak of.
    """
    workspace.write(replacements)
    replaced = {each.declaration.span for each in replacements}
    geometry = workspace.entries[0].curve.geometry
    for old in all_routines(workspace.entries):
        if has_open_scalars(old) or replaced.isdisjoint(relied_on(old)):
            continue
        try:
            new = workspace.load(old.name, old.is_program)
            require_contracts([new])
        except UserError:
            return old.name
        if old.span not in replaced and not _does_as_well(old, new, geometry):
            return old.name
    return None


def _does_as_well(old: t.Routine, new: Program, geometry: Geometry) -> bool:
    """Whether, on sample jobs, the new routine meets the contract and otherwise acts as the old."""
    test = ContractTest(new.routine, new.curve.geometry)
    before, after = SourceRunner(old, geometry), SourceRunner(new.routine, new.curve.geometry)
    try:
        if old.ensures and test.first_breach(after, lambda *_: None):
            return False
        stride = 1 + len(test.jobs) // _MOST_JOBS_COMPARED
        results = [(before(job), after(job)) for job in test.jobs[::stride]]
    except Unsupported:
        return False
    if any((was is None) != (now is None) for was, now in results):
        return False  # only one of the two accepts that job
    accepted = [(was, now) for was, now in results if was is not None and now is not None]
    if not accepted:
        return False
    # An output that the tested contract mentions may change. All others must stay the same.
    in_contract: set[str] = set()
    if test.passes:
        in_contract = {name for claim in old.ensures for name in t.names_in(claim)}
    others = simple_names([port for port in old.outputs if port.name not in in_contract])
    return all(was[name] == now[name] for was, now in accepted for name in others)

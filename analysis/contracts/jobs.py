"""A program's contract as a judge of jobs that ran elsewhere, such as on a ROM."""

from collections.abc import Iterator, Mapping
from itertools import cycle

from ...diagnostics import limits
from ...language import Program
from ...language.types import assemble, flatten, leaves, value_count
from .breaches import Breach, by_name, judge
from .domains import Meaningless, Unsupported
from .field_evaluator import Instance, Refused
from .sampling import Sampler

_MOST_FAILURES = 100
_SIGN_GUESSES = 16
_KINDS = ("default", "scalars", "random", "scalars", "elements", "scalars", "random")


class Job(dict[str, int]):
    """Inputs by name. It remembers how they were made, such as the values of `given`."""

    instance: Instance


def contract_jobs(program: Program) -> Iterator[Job]:
    """Seeded edge and random jobs that meet `requires`. It ends only if it finds none."""
    routine, failures = program.routine, 0
    sampler = Sampler(routine, program.curve.geometry)
    defaults = {
        name: part
        for p in routine.inputs
        if p.default is not None
        for (name, _), part in zip(leaves(p.type, p.name), flatten(p.default), strict=True)
    }
    for kind in cycle(_KINDS):
        given = defaults if kind == "default" else None
        try:
            with limits.deep_recursion():
                instance = sampler.draw(given, kind == "scalars", kind == "elements")
        except Unsupported:
            return
        failures = 0 if instance else failures + 1
        if failures > _MOST_FAILURES:
            return
        if instance:
            job = Job(by_name(routine.inputs, instance.variables))
            job.instance = instance
            yield job


def breach(
    program: Program, inputs: Mapping[str, int], outputs: Mapping[str, int]
) -> Breach | None:
    """None if `ensures` holds for a job that ended with the status `ok`.

    Raises `Meaningless` if that checks nothing: there is no `ensures`, it cannot be evaluated,
    the inputs do not meet `requires`, or a point is not on the curve. A program must meet its
    contract on all inputs, but a formula only on those at which it does not degenerate.
    """
    routine = program.routine
    if not routine.ensures:
        raise Meaningless
    sampler = Sampler(routine, program.curve.geometry)
    results = [
        assemble(p.type, (outputs[name] for name, _ in leaves(p.type, p.name)))
        for p in routine.outputs
    ]
    try:
        with limits.deep_recursion():
            evaluator = sampler.evaluator(_instance(program, sampler, inputs), limits.OPERATIONS)
            if not routine.is_program:
                evaluator.outcome(routine)  # only to see whether it divides by zero
            found = judge(routine, evaluator, evaluator.on_exit(routine, results))
    except (Refused, Unsupported) as reason:
        raise Meaningless from reason
    if found and found.is_degenerate and not routine.is_program:
        raise Meaningless
    return found


def _instance(program: Program, sampler: Sampler, inputs: Mapping[str, int]) -> Instance:
    parameters, size = program.routine.inputs, program.curve.field.size
    if isinstance(inputs, Job) and inputs == by_name(parameters, inputs.instance.variables):
        return inputs.instance
    parts = [part for p in parameters for part in leaves(p.type, p.name)]
    if all(inputs[name] < value_count(type, size) for name, type in parts):
        for _ in range(_SIGN_GUESSES):
            if instance := sampler.draw({name: inputs[name] for name, _ in parts}):
                return instance
    raise Meaningless

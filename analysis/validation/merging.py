"""Merges two states into one, and notes how an observer could tell which way a run went.

Where the two states differ in a cell, the merged one holds a choice on the branch's condition.
Where they differ in their cycles, opcodes or addresses, the branch becomes a `Suspect`, which
`timing.py` judges once it is known what is secret.
"""

from collections.abc import Sequence
from enum import StrEnum
from functools import reduce
from typing import NamedTuple

from ..symbolic.algebra import Algebra
from ..symbolic.terms import INTEGERS, Condition, Value
from .forks import Fork, Forks, shared_forks
from .machine import History, SymbolicMachine, SymbolicState, unique_history


class Aspect(StrEnum):
    """Something that an observer can see of a run."""

    CYCLES = "cycles"
    OPCODES = "opcodes"
    ADDRESSES = "addresses"


class Suspect(NamedTuple):
    """A possible leak, at the branch or the loop with this address.

    `timing.py` takes it for a leak if `cause` depends on a secret, and each of the `paths` can be
    taken by a job that is not rejected.
    """

    aspect: Aspect
    address: int
    cause: Value
    """The value that an observer may learn of: a branch's condition, or the time of a round."""
    paths: tuple[Condition, ...]
    """The path conditions of the runs that look different."""
    is_summed: bool = False
    """Whether the time is part of `varying_cycles`, where a later branch may make up for it."""


def merged(
    machine: SymbolicMachine, suspects: list[Suspect], one: SymbolicState, other: SymbolicState
) -> SymbolicState:
    """The state for the jobs of both. Appends to `suspects` what tells the two apart."""
    algebra = machine.algebra
    shared = shared_forks([one.forks, other.forks])
    own, others = one.forks.after(len(shared)), other.forks.after(len(shared))
    own_way, other_way = _way(algebra, own), _way(algebra, others)
    fork = next(iter(own + others), Fork(machine.address, 1, 1))
    condition = _separator(algebra, [fork.condition, own_way], one, other)

    # The fork stays open if some paths that parted there have not arrived yet.
    any_way = algebra.either(own_way, other_way)
    forks = shared if any_way == 1 else Forks(shared, fork._replace(condition=any_way))
    state = SymbolicState(
        control=one.control,
        cells={},
        path=algebra.either(one.path, other.path),
        forks=forks,
        has_ended=one.has_ended,
        cycles=other.cycles,
        varying_cycles=_varying_cycles(algebra, condition, one, other),
        opcodes=_merged_history(one.opcodes, other.opcodes),
        addresses=_merged_history(one.addresses, other.addresses),
        rank=one.rank,
        counted=one.counted | other.counted,
        loops_done=one.loops_done | other.loops_done,
        last_address=one.last_address,
        passed=one.passed,
        written=one.written | other.written,
    )

    paths = one.path, other.path
    if state.varying_cycles != other.varying_cycles:
        suspects.append(Suspect(Aspect.CYCLES, fork.address, condition, paths, is_summed=True))
    if state.opcodes is not one.opcodes:
        suspects.append(Suspect(Aspect.OPCODES, fork.address, condition, paths))
    if state.addresses is not one.addresses:
        suspects.append(Suspect(Aspect.ADDRESSES, fork.address, condition, paths))

    machine.state = state
    _merge_cells(machine, condition, one, other)
    return state


def _merge_cells(
    machine: SymbolicMachine, condition: Condition, one: SymbolicState, other: SymbolicState
) -> None:
    """Fills the machine's state with the cells that both states have."""
    for cell, value in one.cells.items():
        alternative = other.cells.get(cell)
        if alternative == value:
            machine.state.cells[cell] = value
        elif alternative is not None:
            value = machine.refined_earlier(value, one.path)
            alternative = machine.refined_earlier(alternative, other.path)
            machine.join(cell, machine.algebra.choice(condition, value, alternative))


def _way(algebra: Algebra, forks: Sequence[Fork]) -> Condition:
    """The condition for taking all these forks."""
    return reduce(algebra.both, (fork.condition for fork in forks), 1)


def _separator(
    algebra: Algebra, candidates: Sequence[Condition], one: SymbolicState, other: SymbolicState
) -> Condition:
    """The condition on which to choose between the values of `one` and those of `other`.

    It is the first candidate that is true in `one` and false in `other`, or else the whole path
    condition of `one`.
    """
    for test in candidates:
        if (algebra.decided(test, one.path), algebra.decided(test, other.path)) == (True, False):
            return test
    return one.path


def _varying_cycles(
    algebra: Algebra, condition: Condition, one: SymbolicState, other: SymbolicState
) -> Value:
    """The merged state's time beyond `other.cycles`.

    The result is a sum where it can be, so that branches which make up for each other cancel.
    """
    own, others = one.varying_cycles, other.varying_cycles
    if own == others and one.cycles == other.cycles:
        return own
    excess = algebra.sum([(own, 1), (others, -1), (one.cycles - other.cycles, 1)], INTEGERS)
    excess = algebra.flattened(excess)
    if not isinstance(excess, int) or isinstance(condition, int):
        return algebra.choice(condition, algebra.sum([(others, 1), (excess, 1)], INTEGERS), others)
    # Of a condition and its negation, always add the same one, so that such addends can cancel.
    if condition.default:
        return algebra.sum(
            [(others, 1), (excess, 1), (algebra.negation(condition), -excess)], INTEGERS
        )
    return algebra.sum([(others, 1), (condition, excess)], INTEGERS)


def _merged_history(one: History, other: History) -> History:
    return one if _are_alike(one, other) else unique_history()


def _are_alike(one: History, other: History) -> bool:
    while one is not other:
        if one is None or other is None or one[1] != other[1]:
            return False
        one, other = one[0], other[0]
    return True

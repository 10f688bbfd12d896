"""Joins two states into one, and notes how an observer could tell which way a run went."""

from collections.abc import Sequence
from enum import StrEnum
from functools import reduce
from typing import NamedTuple

from ..symbolic.algebra import Algebra
from ..symbolic.terms import Condition, Value
from .forks import Fork, Forks, shared_forks
from .machine import History, SymbolicMachine, SymbolicState


class Aspect(StrEnum):
    CYCLES = "cycles"
    OPCODES = "opcodes"
    ADDRESSES = "addresses"


class Suspect(NamedTuple):
    """A leak, if the cause is secret and each of the paths can go on to a result."""

    aspect: Aspect
    address: int
    cause: Value
    paths: tuple[Condition, ...]
    is_summed: bool = False
    """It is part of `varying_cycles`, where a later branch may make up for it."""


def merged(
    machine: SymbolicMachine, suspects: list[Suspect], one: SymbolicState, other: SymbolicState
) -> SymbolicState:
    algebra = machine.algebra
    shared = shared_forks([one.forks, other.forks])
    own, others = one.forks.after(len(shared)), other.forks.after(len(shared))
    ways = _way(algebra, own), _way(algebra, others)
    fork = next(iter(own + others), Fork(machine.address, 1, 1))
    condition = next(
        (test for test in (fork.condition, ways[0]) if _separates(algebra, test, one, other)),
        one.path,
    )
    either_way = algebra.either(*ways)
    state = SymbolicState(
        one.control,
        {},
        algebra.either(one.path, other.path),
        shared if either_way == 1 else Forks(shared, fork._replace(condition=either_way)),
        one.has_ended,
        other.cycles,
        _varying_cycles(algebra, condition, one, other),
        one.opcodes if _are_alike(one.opcodes, other.opcodes) else (None, object()),
        one.addresses if _are_alike(one.addresses, other.addresses) else (None, object()),
        one.rank,
        one.counted | other.counted,
        one.loops_done | other.loops_done,
        one.last_address,
        one.passed,
        one.written | other.written,
    )
    differences = {
        Aspect.CYCLES: state.varying_cycles != other.varying_cycles,
        Aspect.OPCODES: state.opcodes is not one.opcodes,
        Aspect.ADDRESSES: state.addresses is not one.addresses,
    }
    for aspect in filter(differences.get, Aspect):
        paths = one.path, other.path
        suspects.append(Suspect(aspect, fork.address, condition, paths, aspect is Aspect.CYCLES))
    machine.state = state
    for cell, value in one.cells.items():
        if (alternative := other.cells.get(cell)) == value:
            state.cells[cell] = value
        elif alternative is not None:
            value = machine.refined_earlier(value, one.path)
            alternative = machine.refined_earlier(alternative, other.path)
            machine.join(cell, algebra.choice(condition, value, alternative))
    return state


def _way(algebra: Algebra, forks: Sequence[Fork]) -> Condition:
    return reduce(algebra.both, (fork.condition for fork in forks), 1)


def _separates(algebra: Algebra, test: Condition, one: SymbolicState, other: SymbolicState) -> bool:
    return (algebra.decided(test, one.path), algebra.decided(test, other.path)) == (True, False)


def _varying_cycles(
    algebra: Algebra, condition: Condition, one: SymbolicState, other: SymbolicState
) -> Value:
    """A sum where it can be, so that branches which make up for each other cancel."""
    own, others = one.varying_cycles, other.varying_cycles
    if own == others and one.cycles == other.cycles:
        return own
    excess = algebra.sum([(own, 1), (others, -1), (one.cycles - other.cycles, 1)], None)
    excess = algebra.flattened(excess)
    if not isinstance(excess, int) or isinstance(condition, int):
        return algebra.choice(condition, algebra.sum([(others, 1), (excess, 1)], None), others)
    if condition.default:
        return algebra.sum([(others, 1), (excess, 1), (algebra.negation(condition), -excess)], None)
    return algebra.sum([(others, 1), (condition, excess)], None)


def _are_alike(one: History, other: History) -> bool:
    while one is not other:
        if one is None or other is None or one[1] != other[1]:
            return False
        one, other = one[0], other[0]
    return True

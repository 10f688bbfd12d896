"""Finds the arithmetic that must stay as it is written, because a countermeasure relies on it.

Countermeasures against faults and leakage are redundant on purpose, so the search would remove
them. It would merge the two sides of a consistency check, or cancel a random mask. It could also
change one of two arms that are written to do the same sequence of operations.
"""

from collections.abc import Collection, Iterable, Iterator
from random import Random

from ...fields import Field
from ...graphs import reachable
from ..deadcode import needed_by
from ..ir import Block, Function, Kind, Op, Operand, Timing, Type, Value
from .circuit import Circuit

_ARITHMETIC = (Kind.ADD, Kind.SUB, Kind.MUL)


def protected_operations(main: Function, masks: Collection[Value]) -> set[Op]:
    """The operations that the search must leave alone. `masks` are the random inputs."""
    guards = [op for op in main.walk() if _guards_against_faults(op)]
    protected = {op for op in main.walk() if op.is_ordered}
    protected.update(node for node in needed_by(main, guards) if isinstance(node, Op))
    protected.update(_compared(main), _masked(main, masks))
    for op in main.walk():
        if op.kind is Kind.IF and op.detail is Timing.BALANCED and _are_uniform(*op.regions):
            protected.update(inner for arm in op.regions for inner in _all_within(arm))
    return protected


def cancels_an_input(circuit: Circuit, field: Field) -> bool:
    """Whether an output is computed from an input and yet does not depend on it, like a mask."""
    random, supports = Random(0), circuit.supports()
    # The pairs of an input and an output in which a change of the input has not shown yet.
    unaffected = {(number, output) for output in circuit.outputs for number in supports[output]}
    for _ in range(1 + 64 // field.bits):  # in a small field, values agree by chance
        point = [random.randrange(field.size) for _ in range(circuit.inputs)]
        usual = circuit.values(field, point)
        for number in sorted({number for number, _ in unaffected}):
            changed = [*point[:number], random.randrange(field.size), *point[number + 1 :]]
            values = circuit.values(field, changed)
            unaffected -= {
                (number, each) for each in circuit.outputs if values[each] != usual[each]
            }
    return bool(unaffected)


def _guards_against_faults(op: Op) -> bool:
    """Whether an operation is a `check`, or a `reject` that is ordered or leaky.

    Such a test may detect faults by an invariant that the whole computation maintains, so every
    operation that the test depends on is protected.
    """
    if op.kind is Kind.REJECT:
        return op.is_ordered or op.detail is Timing.LEAKY
    return op.kind is Kind.CHECK


def _compared(main: Function) -> list[Op]:
    """The comparisons, and the straight-line code that leads to them."""

    def sources(op: Op) -> list[Op]:
        definitions = (each.op for each in op.operands if isinstance(each, Value))
        return [each for each in definitions if each and not each.regions]

    return reachable((op for op in main.walk() if op.kind in (Kind.EQUAL, Kind.GREATER)), sources)


def _masked(main: Function, masks: Collection[Value]) -> set[Op]:
    """The straight-line operations that depend on a random input, other than through a bit."""
    masked: set[Operand] = set(masks)
    found: set[Op] = set()
    for op in main.body.walk():
        if not op.regions and not masked.isdisjoint(op.operands):
            found.add(op)
            masked.update(result for result in op.results if result.type is not Type.BIT)
            if op.kind is Kind.CALL:
                found.update(op.detail.walk())
    return found


def _are_uniform(one: Block, other: Block) -> bool:
    """Whether two different formulas have the same sequence of sums and products."""
    first, second = (list(_arithmetic(_all_within(arm))) for arm in (one, other))
    if [op.kind is Kind.MUL for op in first] != [op.kind is Kind.MUL for op in second]:
        return False
    return [op.span for op in first] != [op.span for op in second]


def _all_within(block: Block) -> Iterator[Op]:
    """Yields a block's operations as if all its calls were inlined."""
    for op in block.walk():
        yield op
        if op.kind is Kind.CALL:
            yield from _all_within(op.detail.body)


def _arithmetic(ops: Iterable[Op]) -> Iterator[Op]:
    return (op for op in ops if op.kind in _ARITHMETIC and op.results[0].type is Type.FIELD)

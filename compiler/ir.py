"""The intermediate representation (IR): typed SSA with structured regions.

A `Function` has a `Block` of `Op`s, and each `Value` is defined once, as the result of an operation
or as a parameter of a block. There are no jumps. A branch or a loop is one operation that holds its
arms or its body as nested blocks, its regions. A region may read the values of the blocks around
it, and hands values out only as its results, so the IR needs no phi nodes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from ..diagnostics import Span, brief
from ..graphs import reachable


class Type(Enum):
    FIELD = auto()
    INTEGER = auto()
    BIT = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and every pass keys tables by these


class Kind(Enum):
    """What an operation does. Each comment gives the operands, and after a `;` the `detail`."""

    ADD = auto()  # a, b: in the field or as integers, like SUB and MUL
    SUB = auto()
    MUL = auto()
    WORD_XOR = auto()  # a, b: integers, bit by bit
    POWER = auto()  # a; the exponent
    SQUARINGS = auto()  # a; how many
    REMAINDER = auto()  # a; the modulus
    SLICE = auto()  # a, lowest position; the width
    TO_FIELD = auto()  # an integer
    TO_INTEGER = auto()  # a field element

    # The `detail` of each operation in this group is its Modulus.
    MOD_ADD = auto()  # a, b: residues
    MOD_SUB = auto()  # a, b: residues
    MOD_MUL = auto()  # a, b: residues. Gives a * b / radix
    MOD_POWER = auto()  # a, a positive constant
    MOD_INVERSE = auto()  # a residue in plain form, and so is the result
    TO_RESIDUE = auto()  # an integer
    MOD_SCAN = auto()  # an integer, its constant width: the remainder, found bit by bit

    BIT = auto()  # a, position
    EQUAL = auto()  # a, b
    GREATER = auto()  # a, b
    IS_SET = auto()  # an integer that is known to be 0 or 1
    NOT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SELECT = auto()  # bit, if set, if clear
    SWAP = auto()  # bit, a, b: gives (b, a) if the bit is set
    PACK = auto()  # a value for each lane: gives one that all lanes work on in lock-step
    LANE = auto()  # such a value; which lane's to take
    BELOW = auto()  # a; a limit. The compiler must show that 0 <= a < limit
    REJECT = auto()  # bit; Timing.LEAKY if the source says so
    CHECK = auto()  # bit

    CALL = auto()  # arguments; the Function
    IF = auto()  # bit; its Timing. Two regions, for set and for clear
    LOOP = auto()  # initial values; a LoopCount. The body takes (index, *values), gives values
    REPEAT = auto()  # initial values; its Timing. The body takes values, gives (*values, again)
    ENTRY = auto()  # nothing; a name. One of several programs: its region takes and gives ports

    __hash__ = object.__hash__


COMMUTATIVE = {Kind.ADD, Kind.MUL, Kind.WORD_XOR, Kind.EQUAL, Kind.AND, Kind.OR, Kind.XOR}
COMMUTATIVE |= {Kind.MOD_ADD, Kind.MOD_MUL}
MODULAR = {kind for kind in Kind if kind.name.startswith("MOD_")} | {Kind.TO_RESIDUE}
_TESTS = {Kind.BIT, Kind.EQUAL, Kind.GREATER, Kind.IS_SET}
CONDITIONS = _TESTS | {Kind.NOT, Kind.AND, Kind.OR, Kind.XOR}
LOOPS = {Kind.LOOP, Kind.REPEAT}
_EFFECTS = {Kind.REJECT, Kind.CHECK, Kind.BELOW, Kind.ENTRY, Kind.REPEAT}
"""The operations that stay even if their results are unused. A REPEAT might never end."""


class Timing(Enum):
    """What the run time of a branch or a loop may reveal."""

    PUBLIC = auto()
    """The time may vary, since no secret is known to steer the operation."""
    LEAKY = auto()
    """The source says `leaky`, and so accepts that the time reveals the condition."""
    BALANCED = auto()
    """Both arms must take the same time."""


class LoopCount(NamedTuple):
    """The indexes of a counted loop: `first`, `first + step`, and so on, `rounds` in all."""

    first: int
    step: int
    rounds: int

    @staticmethod
    def down_to_zero(rounds: int) -> LoopCount:
        return LoopCount(rounds - 1, -1, rounds)

    @property
    def last(self) -> int:
        return self.first + self.step * (self.rounds - 1)


class Modulus(NamedTuple):
    """A modulus other than the field's, and how the target works in it."""

    value: int
    has_multiplier: bool = False
    """Whether the target has instructions to multiply, add and subtract modulo `value`."""
    radix: int = 1
    """Montgomery's R: the machine holds each residue multiplied by it."""
    takes_words: bool = False
    """Whether the multiplier accepts an unreduced operand.

    If so, a single product converts any integer that fits in a slot to its residue.
    """

    def stored(self, integer: int) -> int:
        """The residue of an integer, in the form in which the machine holds it."""
        return integer * self.radix % self.value

    def __str__(self) -> str:
        return brief(self.value)


class Const(NamedTuple):
    type: Type
    value: int


class Binding(NamedTuple):
    """A name that the source gives to a value, for the debugger. See `naming.py`."""

    scope: str
    name: str
    span: Span
    modulus: int | None = None
    """The modulus, if the value is a residue in Montgomery form."""


Bindings = tuple[Binding, ...]


@dataclass(eq=False, slots=True)
class Value:
    """An SSA value. `op` is the operation that defines it, or None for a block's parameter."""

    type: Type
    name: str | None = None
    op: Op | None = field(default=None, repr=False)
    bindings: Bindings = ()


Operand = Value | Const


class Note(NamedTuple):
    """A record for the debugger: from this point between operations, an operand has these names."""

    operand: Operand
    bindings: Bindings


@dataclass(eq=False, slots=True)
class Op:
    """One operation. `Kind` says what its operands, `detail` and regions are."""

    kind: Kind
    operands: list[Operand]
    results: list[Value]
    span: Span
    detail: Any = None
    regions: tuple[Block, ...] = ()
    is_ordered: bool = False
    """Whether the operation is from an `ordered` block. No pass may change, merge, move or drop it.
    """
    notes: tuple[Note, ...] = ()
    """The notes that stand just before the operation."""
    has_effect: bool = field(init=False)
    """Whether the operation, or one that it contains or calls, must run even if it is unused."""

    def __post_init__(self) -> None:
        inside = (self.detail.body,) if self.kind is Kind.CALL else self.regions
        self.has_effect = (
            self.is_ordered
            or self.kind in _EFFECTS
            or any(op.has_effect for block in inside for op in block.ops)
        )
        for result in self.results:
            result.op = self

    def reads(self) -> list[Value]:
        """The values that the operation reads: its operands, and those its regions capture."""
        found = dict.fromkeys(value for value in self.operands if isinstance(value, Value))
        for region in self.regions:
            found.update(dict.fromkeys(region.captured()))
        return list(found)


@dataclass(eq=False, slots=True)
class Block:
    """A sequence of operations: a function's, a loop's or an entry's body, or an arm of an `if`."""

    params: list[Value]
    ops: list[Op]
    results: list[Operand]
    notes: tuple[Note, ...] = ()
    """The notes that follow the last operation."""

    def walk(self) -> Iterator[Op]:
        """Yields every operation, each before those in its regions. Calls are not followed."""
        pending = self.ops[::-1]
        while pending:
            op = pending.pop()
            yield op
            for region in reversed(op.regions):
                pending += reversed(region.ops)

    def callees(self) -> list[Function]:
        """The function of each call in the block, at any depth."""
        return [op.detail for op in self.walk() if op.kind is Kind.CALL]

    def kinds(self) -> set[Kind]:
        """The kinds of all operations that may run in the block, or in a function it calls."""
        kinds = {op.kind for op in self.walk()}
        for callee in set(self.callees()):
            kinds.update(op.kind for op in callee.walk())
        return kinds

    def fresh_params(self) -> list[Value]:
        """New values with the types and names of the parameters, for a copy of the block."""
        return [Value(param.type, param.name) for param in self.params]

    def captured(self) -> list[Value]:
        """The values that the block reads but does not define. One may be listed twice."""
        own = {*self.params, *(result for op in self.ops for result in op.results)}
        used = [value for op in self.ops for value in op.reads()] + self.results
        return [value for value in used if isinstance(value, Value) and value not in own]


@dataclass(eq=False)
class Function:
    name: str
    span: Span
    body: Block

    @property
    def entries(self) -> list[Block]:
        """The bodies of the main function's programs: its ENTRY regions, or its own body."""
        return [op.regions[0] for op in self.body.ops if op.kind is Kind.ENTRY] or [self.body]

    @property
    def inputs(self) -> list[Value]:
        """The parameters of all entries, in order."""
        return [param for entry in self.entries for param in entry.params]

    def with_callees(self) -> list[Function]:
        """This function, and then every function that it may call, directly or not."""
        return reachable([self], lambda function: function.body.callees())

    def blocks(self) -> list[Block]:
        """The bodies of this function and its callees, and then all their regions."""
        bodies = [function.body for function in self.with_callees()]
        return bodies + [region for op in self.walk() for region in op.regions]

    def walk(self) -> Iterator[Op]:
        """Yields every operation of this function and of its callees."""
        return (op for function in self.with_callees() for op in function.body.walk())


def integer(value: int) -> Const:
    return Const(Type.INTEGER, value)


def bit(value: int) -> Const:
    return Const(Type.BIT, int(value))


def made_by(operand: Operand, kind: Kind) -> Op | None:
    """The operation that defines `operand`, if it is of that kind and is not ordered."""
    op = operand.op if isinstance(operand, Value) else None
    return op if op and op.kind is kind and not op.is_ordered else None


def types_of(operands: Iterable[Operand]) -> list[Type]:
    return [operand.type for operand in operands]


class Choice(NamedTuple):
    """A value that is one of two operands, depending on a bit."""

    condition: Operand
    if_set: Operand
    if_clear: Operand

    def given(self, truth: bool) -> Operand:
        return self.if_set if truth else self.if_clear


def choice_of(operand: Operand) -> Choice | None:
    """The choice that defines `operand`, if it is the result of a selection or a swap."""
    if selection := made_by(operand, Kind.SELECT):
        return Choice(*selection.operands)
    if swap := made_by(operand, Kind.SWAP):
        condition, a, b = swap.operands
        return Choice(condition, b, a) if operand is swap.results[0] else Choice(condition, a, b)
    return None


class Carried(NamedTuple):
    """A loop-carried variable, as the four SSA values that stand for it."""

    first: Operand
    """The value before the loop."""
    current: Value
    """The value at the start of a round."""
    following: Operand
    """The value at the end of a round."""
    final: Value
    """The value after the loop."""


def carried(loop: Op) -> Iterator[Carried]:
    (body,) = loop.regions
    count = len(loop.operands)
    currents = body.params[len(body.params) - count :]
    rows = zip(loop.operands, currents, body.results[:count], loop.results, strict=True)
    return map(Carried._make, rows)


def reads_index(loop: Op) -> bool:
    """Whether the body of a counted loop uses its index."""
    (body,) = loop.regions
    return body.params[0] in Block([], body.ops, body.results).captured()

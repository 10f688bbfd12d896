"""The intermediate representation: typed SSA with structured regions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from ..diagnostics import Span, brief


class Type(Enum):
    FIELD = auto()
    INTEGER = auto()
    BIT = auto()

    __hash__ = object.__hash__  # Enum's own is slow, and every pass keys tables by these


class Kind(Enum):
    """The comments give the operands, and then the `detail` if there is one."""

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
    MOD_ADD = auto()  # a, b: residues, like the next two; their Modulus, like all down to MOD_SCAN
    MOD_SUB = auto()
    MOD_MUL = auto()  # it divides by the radix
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
    LOOP = auto()  # initial values; its Count. The region takes (index, *values), gives values
    REPEAT = auto()  # initial values; its Timing. The region takes values, gives (*values, again)
    ENTRY = auto()  # nothing; a name. One of several programs: its region takes and gives ports

    __hash__ = object.__hash__


COMMUTATIVE = {Kind.ADD, Kind.MUL, Kind.WORD_XOR, Kind.EQUAL, Kind.AND, Kind.OR, Kind.XOR}
COMMUTATIVE |= {Kind.MOD_ADD, Kind.MOD_MUL}
MODULAR = {kind for kind in Kind if kind.name.startswith("MOD_")} | {Kind.TO_RESIDUE}
_TESTS = {Kind.BIT, Kind.EQUAL, Kind.GREATER, Kind.IS_SET}
CONDITIONS = _TESTS | {Kind.NOT, Kind.AND, Kind.OR, Kind.XOR}
LOOPS = {Kind.LOOP, Kind.REPEAT}
_EFFECTS = {Kind.REJECT, Kind.CHECK, Kind.BELOW, Kind.ENTRY, Kind.REPEAT}  # which may never end


class Timing(Enum):
    PUBLIC = auto()
    LEAKY = auto()
    BALANCED = auto()


class LoopCount(NamedTuple):
    first: int
    step: int
    rounds: int

    @property
    def last(self) -> int:
        return self.first + self.step * (self.rounds - 1)


class Modulus(NamedTuple):
    """A modulus other than the field's, and how the target works in it."""

    value: int
    has_multiplier: bool = False
    radix: int = 1
    """A residue is held times this: Montgomery's R."""
    takes_words: bool = False
    """Whether one product takes any word to its residue."""

    def stored(self, integer: int) -> int:
        return integer * self.radix % self.value

    def __str__(self) -> str:
        return brief(self.value)


class Const(NamedTuple):
    type: Type
    value: int


class Binding(NamedTuple):
    """The source gives a value this name there. See `naming.py`."""

    scope: str
    name: str
    span: Span
    modulus: int | None = None
    """If it is a residue in Montgomery form."""


Bindings = tuple[Binding, ...]


@dataclass(eq=False, slots=True)
class Value:
    type: Type
    name: str | None = None
    op: Op | None = field(default=None, repr=False)
    bindings: Bindings = ()


Operand = Value | Const


class Note(NamedTuple):
    operand: Operand
    bindings: Bindings


@dataclass(eq=False, slots=True)
class Op:
    kind: Kind
    operands: list[Operand]
    results: list[Value]
    span: Span
    detail: Any = None
    regions: tuple[Block, ...] = ()
    is_ordered: bool = False
    """It comes from an `ordered` block: no pass may change, merge, move or drop it."""
    notes: tuple[Note, ...] = ()
    """They come just before it."""
    has_effect: bool = field(init=False)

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
        """Its operands, and the outside values that its regions use."""
        found = dict.fromkeys(value for value in self.operands if isinstance(value, Value))
        for region in self.regions:
            found.update(dict.fromkeys(region.captured()))
        return list(found)


@dataclass(eq=False, slots=True)
class Block:
    params: list[Value]
    ops: list[Op]
    results: list[Operand]
    notes: tuple[Note, ...] = ()
    """They follow its last operation."""

    def walk(self) -> Iterator[Op]:
        pending = self.ops[::-1]
        while pending:
            yield (op := pending.pop())
            for region in reversed(op.regions):
                pending += reversed(region.ops)

    def kinds(self) -> set[Kind]:
        """Of all that may run in it, in the functions that it calls too."""
        callees = {op.detail for op in self.walk() if op.kind is Kind.CALL}
        return {op.kind for ops in (self, *callees) for op in ops.walk()}

    def captured(self) -> list[Value]:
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
        """The programs that the main function stands for: its own body, if there is only one."""
        return [op.regions[0] for op in self.body.ops if op.kind is Kind.ENTRY] or [self.body]

    @property
    def inputs(self) -> list[Value]:
        return [param for entry in self.entries for param in entry.params]

    def with_callees(self) -> list[Function]:
        """This function, then all that it may call."""
        found: list[Function] = [self]
        seen = set(found)
        for function in found:
            for op in function.body.walk():
                if op.kind is Kind.CALL and op.detail not in seen:
                    seen.add(op.detail)
                    found.append(op.detail)
        return found

    def walk(self) -> Iterator[Op]:
        return (op for function in self.with_callees() for op in function.body.walk())


def integer(value: int) -> Const:
    return Const(Type.INTEGER, value)


def bit(value: int) -> Const:
    return Const(Type.BIT, int(value))


def made_by(operand: Operand, kind: Kind) -> Op | None:
    """The operation that defines `operand`, if it is of that kind and may be looked through."""
    op = operand.op if isinstance(operand, Value) else None
    return op if op and op.kind is kind and not op.is_ordered else None


def carried(loop: Op) -> Iterator[tuple[Operand, Value, Operand, Value]]:
    """For each value that a loop carries: its first, current, next and final form."""
    (body,), count = loop.regions, len(loop.operands)
    current = body.params[len(body.params) - count :]
    return zip(loop.operands, current, body.results[:count], loop.results, strict=True)


def reads_index(loop: Op) -> bool:
    (body,) = loop.regions
    return body.params[0] in Block([], body.ops, body.results).captured()

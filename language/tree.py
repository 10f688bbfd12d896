"""The checked tree: typed, with names resolved and constants folded for one curve."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, Literal

from msgspec import Struct

from ..diagnostics import Span, UserError
from .types import Type


class Operator(Enum):
    """Arithmetic is in the field, on integers or on residues, as the node's type says."""

    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    POWER = auto()  # (base, constant exponent); division is a product with a power of -1
    REMAINDER = auto()  # (integer, constant modulus)
    EQUAL = auto()  # of any two values of one type
    GREATER = auto()
    NOT = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    BIT = auto()  # (integer, position)
    SLICE = auto()  # (integer, lowest position, constant width)
    BELOW = auto()  # (integer, constant limit): the integer, which must lie in [0, limit)
    CONVERT = auto()  # between an integer and a bit, a field element or a residue
    COEFFICIENT = auto()  # (element of GF(p^2), 0 or 1)
    SELECT = auto()  # (bit, if set, if clear)
    GATHER = auto()  # a compound value from its members
    MEMBER = auto()  # (compound, index)
    POINT_SUM = auto()  # build time only: (point, point)
    POINT_MULTIPLE = auto()  # build time only: (integer, point)
    LIFT = auto()  # contracts only: the group element of a point, or one with a given x
    COORDINATE = auto()  # contracts only: (group element, index of an affine coordinate)
    POINT = auto()  # contracts only: a group element in the coordinates of the shape's laws
    PARAMETER = auto()  # generic curves only: (index of a parameter of the shape)
    ROOT = auto()  # generic curves only: a square root
    NAMED = auto()  # generic curves only: the value of a `const`, which costs nothing

    __hash__ = object.__hash__  # Enum's own is slow, and the interpreter keys tables by these


class Node(Struct, frozen=True, eq=False):
    span: Span


class Constant(Node, frozen=True):
    type: Type
    value: Any


class Number(Node, frozen=True):
    """Arithmetic on literals, read both ways. A reading that has no value holds the reason."""

    type: Type
    integer: int | UserError
    element: int | UserError


class Variable(Node, frozen=True):
    type: Type
    name: str


class Apply(Node, frozen=True):
    type: Type
    operator: Operator
    operands: tuple[Expression, ...]


class Call(Node, frozen=True):
    """Its value is the tuple of the routine's outputs."""

    type: Type
    routine: Routine
    arguments: tuple[Expression, ...]


class Lanes(Node, frozen=True):
    """A call for each member of the arguments, which are arrays. So is each of its outputs."""

    type: Type
    routine: Routine
    arguments: tuple[Expression, ...]


class Let(Node, frozen=True):
    """Evaluates `value` once, for a `body` that reads it several times."""

    type: Type
    variable: Variable
    value: Expression
    body: Expression


Expression = Constant | Number | Variable | Apply | Call | Lanes | Let
"""A `Number` never leaves the checker."""


class Place(Node, frozen=True):
    """A variable, or a member of one."""

    type: Type
    variable: Variable
    indexes: tuple[Expression, ...] = ()


class Assign(Node, frozen=True):
    """Evaluates a tuple, and then stores one member in each place."""

    places: tuple[Place, ...]
    value: Expression


class Swap(Node, frozen=True):
    condition: Expression
    first: Place
    second: Place


class If(Node, frozen=True):
    condition: Expression
    then: Block
    otherwise: Block
    leaky: bool
    changed: tuple[Variable, ...]
    """The variables that it assigns and that outlive it; loops have the same."""


class For(Node, frozen=True):
    """Counts over range(start, stop, abs(step)), backwards if the step is negative."""

    variable: Variable
    start: Expression
    stop: Expression
    step: int
    body: Block
    leaky: bool
    changed: tuple[Variable, ...]


class While(Node, frozen=True):
    condition: Expression
    body: Block
    leaky: bool
    changed: tuple[Variable, ...]


class Reject(Node, frozen=True):
    condition: Expression
    leaky: bool
    """The source says so of it, or of a statement around it in the same routine."""


class Check(Node, frozen=True):
    condition: Expression


class Ordered(Node, frozen=True):
    body: Block


Statement = Assign | Swap | If | For | While | Reject | Check | Ordered
Block = list[Statement]


class Parameter(Node, frozen=True):
    name: str
    type: Type
    secret: bool = False
    random: bool = False
    default: Any = None
    default_point: tuple[str, int] | None = None
    """The point that the default is taken from: its name, and which use of it this is."""
    byte_order: Literal["big", "little"] | None = None
    """None leaves it to the curve's shape."""


class Routine(Node, frozen=True):
    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    ghosts: tuple[Parameter, ...]
    requires: tuple[Expression, ...]
    ensures: tuple[Expression, ...]
    accepts: tuple[Expression, ...]
    """A job that meets all these must end with `ok`."""
    body: Block
    callees: tuple[Routine, ...]
    """What its body calls, at build time too."""
    rejects: bool
    """It, or something that it calls, has a `reject`."""
    depth: int
    """The length of the longest chain of calls that starts here."""
    is_program: bool
    wipes: bool

    @property
    def has_promise(self) -> bool:
        """Whether its contract has something to test."""
        return bool(self.ensures or self.accepts)


def reached(routine: Routine) -> list[Routine]:
    """The routine and all that it calls, directly or not; callees come before their callers."""
    found, pending = {routine: None}, [routine]
    while pending:
        fresh = [callee for callee in pending.pop().callees if callee not in found]
        found |= dict.fromkeys(fresh)
        pending += fresh
    return sorted(found, key=lambda each: each.depth)


def called_at_run_time(routine: Routine) -> list[Routine]:
    """The routine and all that its run may call; not what only its constants need."""
    found = [routine]
    for caller in found:
        calls = (node for node in descendants(caller.body) if isinstance(node, Call | Lanes))
        found += dict.fromkeys(call.routine for call in calls if call.routine not in found)
    return found


def descendants(root: object) -> Iterator[Node]:
    """Every node under a node or a block, without entering the routines that it calls."""
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, Node) and not isinstance(item, Routine):
            yield item
            if not isinstance(item, Constant):
                pending += [getattr(item, name) for name in item.__struct_fields__]


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, but not the bodies of what it calls."""
    pending = [expression]
    while pending:
        yield (node := pending.pop())
        match node:
            case Apply():
                pending += reversed(node.operands)
            case Call() | Lanes():
                pending += reversed(node.arguments)
            case Let():
                pending += node.body, node.value


def names_in(expression: Expression) -> set[str]:
    """The variables that it needs."""
    nodes = list(parts(expression))
    own = {node.variable.name for node in nodes if isinstance(node, Let)}
    return {node.name for node in nodes if isinstance(node, Variable)} - own


def is_in_prime_field(element: Expression, p: int) -> bool:
    """Whether an element of GF(p^2) is written so that it must lie in GF(p)."""
    if isinstance(element, Constant):
        return element.value < p
    conversions = (Operator.CONVERT, Operator.COEFFICIENT)
    return isinstance(element, Apply) and element.operator in conversions


def old(name: str) -> str:
    """What `ensures` calls an input as it was on entry. No name in a source has a space."""
    return f"old {name}"


def count(start: int, stop: int, step: int) -> range:
    """The values of a `For`."""
    upwards = range(start, stop, abs(step))
    return upwards if step > 0 else upwards[::-1]

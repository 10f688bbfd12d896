"""The checked tree: typed, with names resolved and constants folded for one curve."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, Literal, TypeGuard

from msgspec import Struct

from ..diagnostics import Span, UserError
from ..graphs import reachable
from .types import Type


class Operator(Enum):
    """An operation. Arithmetic is in the field, on integers or on residues, by the node's type."""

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
    """A literal, or arithmetic on literals, whose type is not yet known; see `numbers.py`.

    It has its value both as an integer and as a field element. Where one of these does not exist,
    as 1/2 is no integer, that field holds the error to raise if the value is needed.
    """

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
    """A call of a routine, whose value is the tuple of the routine's outputs."""

    type: Type
    routine: Routine
    arguments: tuple[Expression, ...]


class Lanes(Node, frozen=True):
    """A call for each member of the arguments. The arguments and the outputs are all arrays."""

    type: Type
    routine: Routine
    arguments: tuple[Expression, ...]


class Binding(Node, frozen=True):
    """A temporary of a `Let`, with its value."""

    variable: Variable
    value: Expression


class Let(Node, frozen=True):
    """Evaluates the bindings in order, and then the body. Each may read the earlier temporaries.

    A `Let` shares a value that is read several times, or holds the segments of a long chain of
    operators (see `chains.py`).
    """

    type: Type
    bindings: tuple[Binding, ...]
    body: Expression


Expression = Constant | Number | Variable | Apply | Call | Lanes | Let
"""Any checked expression. A `Number` never leaves the checker."""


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
    """Whether the source marks the statement `leaky`, which lets its timing depend on a secret."""
    changed: tuple[Variable, ...]
    """The variables that the statement assigns and that outlive it. Loops have the same field."""


class For(Node, frozen=True):
    """A loop over range(start, stop, abs(step)), backwards if the step is negative."""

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
    """Whether this statement, or one around it in the same routine, is marked `leaky`."""


class Check(Node, frozen=True):
    """A `check`. If its condition is false, the run goes on, but ends with the status `alarm`."""

    condition: Expression


class Ordered(Node, frozen=True):
    """An `ordered` block, whose arithmetic the compiler must keep exactly as it is written."""

    body: Block


Statement = Assign | Swap | If | For | While | Reject | Check | Ordered
Block = list[Statement]


class Parameter(Node, frozen=True):
    """An input, an output or a `given` of a routine."""

    name: str
    type: Type
    secret: bool = False
    random: bool = False
    default: Any = None
    default_point: tuple[str, int] | None = None
    """The point that the default is a coordinate of, and which use of it this is, as in ("G", 1).

    Inputs that agree in this form one point, and so must take their defaults together.
    """
    byte_order: Literal["big", "little"] | None = None
    """The order of the port's bytes, or None for the usual one of the curve's shape."""


class Routine(Node, frozen=True):
    """A checked formula or program."""

    name: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    ghosts: tuple[Parameter, ...]
    """The inputs that only the contract has, which `given` declares."""
    requires: tuple[Expression, ...]
    ensures: tuple[Expression, ...]
    accepts: tuple[Expression, ...]
    """A job whose inputs meet all these conditions must end with `ok`."""
    body: Block
    callees: tuple[Routine, ...]
    """The routines that the body calls, at build time too."""
    rejects: bool
    """Whether the routine, or one that it calls, has a `reject`."""
    depth: int
    """The length of the longest chain of calls that starts here."""
    is_program: bool
    wipes: bool
    """Whether the program is marked `wiping`, and so clears secrets even with `--no-wipe`."""

    @property
    def has_promise(self) -> bool:
        """Whether the routine's contract has something to test."""
        return bool(self.ensures or self.accepts)


def reached(routine: Routine) -> list[Routine]:
    """The routine and all that it calls, directly or not; callees come before their callers."""
    # `graphs.reachable` is not used, since reports show the order that this search gives to
    # routines of equal depth.
    found, pending = {routine: None}, [routine]
    while pending:
        fresh = [callee for callee in pending.pop().callees if callee not in found]
        found |= dict.fromkeys(fresh)
        pending += fresh
    return sorted(found, key=lambda each: each.depth)


def called_at_run_time(routine: Routine) -> list[Routine]:
    """The routine and all that its run may call, without what only its constants need."""

    def callees(caller: Routine) -> list[Routine]:
        return [node.routine for node in descendants(caller.body) if isinstance(node, Call | Lanes)]

    return reachable([routine], callees)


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
    """An expression and all within it, in the order of the text, without entering callees."""
    pending = [expression]
    while pending:
        node = pending.pop()
        yield node
        match node:
            case Apply():
                pending += reversed(node.operands)
            case Call() | Lanes():
                pending += reversed(node.arguments)
            case Let():
                pending.append(node.body)
                pending += [binding.value for binding in reversed(node.bindings)]


def names_in(expression: Expression) -> set[str]:
    """The free variables of an expression: those that it reads, and does not bind itself."""
    read: set[str] = set()
    bound: set[str] = set()
    for node in parts(expression):
        if isinstance(node, Variable):
            read.add(node.name)
        elif isinstance(node, Let):
            bound.update(binding.variable.name for binding in node.bindings)
    return read - bound


def joined_by(operator: Operator, expression: Expression) -> Iterator[Expression]:
    """The operands that an operator joins, from left to right: `a`, `b` and `c` of `a or b or c`.

    An expression of any other kind is its own only operand.
    """
    segments: dict[str, Expression] = {}
    pending = [expression]
    while pending:
        part = pending.pop()
        if _applies(part, operator):
            pending += reversed(part.operands)
        elif isinstance(part, Let) and _is_chain_of(operator, part):
            segments |= {binding.variable.name: binding.value for binding in part.bindings}
            pending.append(part.body)
        elif isinstance(part, Variable) and part.name in segments:
            pending.append(segments[part.name])
        else:
            yield part


def _applies(expression: Expression, operator: Operator) -> TypeGuard[Apply]:
    return isinstance(expression, Apply) and expression.operator is operator


def _is_chain_of(operator: Operator, let: Let) -> bool:
    """Whether a `Let` is a long chain of this operator alone, cut into segments."""
    later_segments = [*(binding.value for binding in let.bindings[1:]), let.body]
    for before, part in zip(let.bindings, later_segments, strict=True):
        while _applies(part, operator):
            part = part.operands[0]
        if not (isinstance(part, Variable) and part.name == before.variable.name):
            return False
    return _applies(let.body, operator)


def is_in_prime_field(element: Expression, p: int) -> bool:
    """Whether an element of GF(p^2) is written so that it must lie in GF(p)."""
    if isinstance(element, Constant):
        return element.value < p
    conversions = (Operator.CONVERT, Operator.COEFFICIENT)
    return isinstance(element, Apply) and element.operator in conversions


def old(name: str) -> str:
    """The name by which `ensures` reads an input as it was on entry. No source name has a space."""
    return f"old {name}"


def count(start: int, stop: int, step: int) -> range:
    """The values of a `For`."""
    upwards = range(start, stop, abs(step))
    return upwards if step > 0 else upwards[::-1]

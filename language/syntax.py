"""The source as it was written: the parser's output."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ..diagnostics import Span


class Node(Struct, frozen=True, eq=False):
    span: Span


class Name(Node, frozen=True):
    text: str


class Number(Node, frozen=True):
    value: int


class Unary(Node, frozen=True):
    operator: str
    operand: Expression


class Binary(Node, frozen=True):
    operator: str
    left: Expression
    right: Expression


class Attribute(Node, frozen=True):
    base: Expression
    name: Name


class Index(Node, frozen=True):
    base: Expression
    index: Expression


class Call(Node, frozen=True):
    callee: Name
    arguments: list[Expression]


class Lanes(Node, frozen=True):
    call: Call


class Tuple(Node, frozen=True):
    items: list[Expression]


class Array(Node, frozen=True):
    items: list[Expression]


class Range(Node, frozen=True):
    start: Expression
    stop: Expression


Expression = (
    Name | Number | Unary | Binary | Attribute | Index | Call | Lanes | Tuple | Array | Range
)


class Type(Node, frozen=True):
    name: Name
    sizes: list[Expression]


class Constant(Node, frozen=True):
    name: Name
    value: Expression
    is_parameter: bool = False
    alternatives: list[Expression] = []
    """The values that a build tries in turn, if the program does not fit its target."""


class Declare(Node, frozen=True):
    name: Name
    type: Type
    value: Expression | None


class Assign(Node, frozen=True):
    targets: list[Expression]
    value: Expression


class CallStatement(Node, frozen=True):
    call: Expression


class If(Node, frozen=True):
    condition: Expression
    then: list[Statement]
    otherwise: list[Statement]
    leaky: bool


class For(Node, frozen=True):
    variable: Name
    sequence: Expression
    body: list[Statement]
    leaky: bool


class While(Node, frozen=True):
    condition: Expression
    body: list[Statement]
    leaky: bool


class Reject(Node, frozen=True):
    condition: Expression | None
    leaky: bool


class Check(Node, frozen=True):
    condition: Expression


class Ordered(Node, frozen=True):
    body: list[Statement]


Statement = (
    Constant | Declare | Assign | CallStatement | If | For | While | Reject | Check | Ordered
)


class Parameter(Node, frozen=True):
    name: Name
    type: Type
    modifier: str | None
    default: Expression | None
    byte_order: Literal["big", "little"] | None


class Contract(Struct, frozen=True):
    requires: list[Expression]
    ensures: list[Expression]
    accepts: list[Expression]


class Routine(Node, frozen=True):
    name: Name
    is_program: bool
    wipes: Expression
    """Whether the program wipes its secrets, as a bit that is known at build time."""
    inputs: list[Parameter]
    outputs: list[Parameter]
    domain: list[Name]
    """The shapes or curves after `on`; none means any."""
    ghosts: list[Parameter]
    """The inputs that only the contract has, which `given` declares."""
    contract: Contract
    body: list[Statement]


class Property(Node, frozen=True):
    """One of a shape's properties: an `equation`, its `neutral` element or its `default` curve."""

    name: Name
    value: Expression


class Shape(Node, frozen=True):
    name: Name
    parameters: list[Name]
    coordinates: Name
    contract: Contract
    items: list[Property | Constant | Routine]

    def property(self, name: str) -> Expression | None:
        return next(iter(self.properties(name)), None)

    def properties(self, name: str) -> list[Expression]:
        properties = (item for item in self.items if isinstance(item, Property))
        return [each.value for each in properties if each.name.text == name]


class Coordinates(Node, frozen=True):
    """A coordinate system, which is the type of a point."""

    name: Name
    stored: list[Name]
    """The coordinates that a point holds, such as X, Y and Z."""
    domain: list[Name]
    definitions: list[Constant]
    """The coordinates that are derived from the stored ones, as in x = X / Z."""
    relations: list[Binary]
    """Further equations that the coordinates satisfy, as in x*y == T / Z."""


class Curve(Node, frozen=True):
    name: Name
    shape: Name
    definitions: list[Constant]


class Use(Node, frozen=True):
    name: str
    from_library: bool


Declaration = Constant | Routine | Shape | Coordinates | Curve


def children(node: Node) -> list[Node]:
    """The expressions directly in an expression or a statement, but not in its blocks."""
    match node:
        case Unary():
            return [node.operand]
        case Binary():
            return [node.left, node.right]
        case Attribute():
            return [node.base]
        case Index():
            return [node.base, node.index]
        case Call():
            return [*node.arguments]
        case Lanes() | CallStatement():
            return [node.call]
        case Tuple() | Array():
            return [*node.items]
        case Range():
            return [node.start, node.stop]
        case Assign():
            return [*node.targets, node.value]
        case Declare():
            return [*node.type.sizes, node.value] if node.value else [*node.type.sizes]
        case Constant():
            return [node.value, *node.alternatives]
        case If() | While() | Check() | Reject():
            return [node.condition] if node.condition else []
        case For():
            return [node.sequence]
        case _:
            return []


def expressions_in(root: Node) -> Iterator[Node]:
    """The descendants of a node by `children`, in the order of the text."""
    pending = children(root)[::-1]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(children(node))

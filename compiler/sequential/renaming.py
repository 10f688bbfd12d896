"""The `rename` pass: turns selections into balanced branches, on a core that cannot select.

A selection alone becomes a branch with a copy in each arm. If the operations that make and use its
values move into the branch as well, each arm just names another slot, and the copies vanish:

    t = select(c, a, b)     becomes     if c: u = a * z
    u = t * z                           else: u = b * z

The operations that move into one branch are called a window. A wider window costs words, since both
arms have its operations, but saves copies and jumps. So the plan chooses its extent.
"""

from collections.abc import Iterable
from enum import Enum, auto

from ...diagnostics import Span
from ..ir import LOOPS, Block, Function, Kind, Note, Op, Operand, Timing, Type, Value
from ..naming import without
from ..plan import Plan
from .dependences import DependenceGraph

_MOVABLE = {
    Kind.ADD,
    Kind.SUB,
    Kind.MUL,
    Kind.WORD_XOR,
    Kind.TO_FIELD,
    Kind.TO_INTEGER,
    Kind.SELECT,
}


class Extent(Enum):
    """How much a window takes in."""

    SELECTIONS = auto()
    """Only the last selections on one condition that need no other operation between them."""
    NEIGHBOURS = auto()
    """The window of `SELECTIONS`, plus the producers of its operands and users of its results."""
    BETWEEN = auto()
    """All selections on one condition, with everything between them."""
    TO_THE_END = auto()
    """Also the rest of a loop's body, so that each arm ends the round by itself."""


def branch_on_selections(main: Function, plan: Plan, words: int, can_nest: bool) -> Function:
    """Replaces every selection by a branch, in place.

    `words` is the size of the ROM. `can_nest` says whether a balanced arm may hold another branch.
    """
    renamer = _Renamer(plan, can_nest, budget=2 * words)
    for function in main.with_callees():
        # Only the body of a loop that has become a subroutine takes a bit.
        takes_bit = any(param.type is Type.BIT for param in function.body.params)
        renamer.routine = function.span
        renamer.block(function.body, is_round=takes_bit)
    return main


class _Renamer:
    def __init__(self, plan: Plan, can_nest: bool, budget: int) -> None:
        self.routine: Span | None = None
        """The source span of the current function. The plan's question about a window is identified
        by the span of its condition, or by this one if the condition is a parameter."""
        self._plan = plan
        self._can_nest = can_nest
        self._budget = budget
        """How many more operations the windows of `BETWEEN` and `TO_THE_END` may clone. Each level
        of nested windows doubles the code, so there must be a limit."""

    def block(self, block: Block, is_round: bool) -> None:
        """Replaces a block's selections, the last first, and then those of its inner blocks.

        `is_round` says that the block is a loop's body.
        """
        while last := _last_selection(block):
            graph = DependenceGraph(block)
            window = self._window(block, graph, last, is_round)
            conditions = {op.operands[0] for op in window if op.kind is Kind.SELECT}
            if len(conditions) > 1 and not self._can_nest:
                window = {last}
            _replace_window(block, graph, window, last)
        for op in block.ops:
            for region in op.regions:
                self.block(region, is_round=op.kind in LOOPS)

    def _window(self, block: Block, graph: DependenceGraph, last: Op, is_round: bool) -> set[Op]:
        """The operations that move into one branch with the selection `last`."""
        if last.is_ordered:
            return {last}
        condition = last.operands[0]
        alike = _selections_on(condition, block.ops[: graph.position[last] + 1])
        group = _convex_closure(graph, _side_by_side(graph, alike)) or {last}
        extent = self._extent(condition, len(group) < len(alike), is_round)
        if extent is Extent.SELECTIONS:
            return group
        if extent is not Extent.NEIGHBOURS:
            wide = _with_producers(block, graph, _with_users(block, graph, set(alike)))
            if extent is Extent.TO_THE_END:
                tail = block.ops[min(graph.position[op] for op in wide) :]
                wide = {op for op in tail if op.kind in _MOVABLE}
            closed = _convex_closure(graph, wide)
            if closed and len(closed) <= self._budget:
                self._budget -= len(closed)
                return closed
        return _with_neighbours(block, graph, group)

    def _extent(self, condition: Operand, is_apart: bool, is_round: bool) -> Extent:
        """Asks the plan how wide a window is.

        `is_apart` says that `Extent.SELECTIONS` would leave out some selections on the condition,
        as it does with the swaps before and after a ladder step.
        """
        if not self._plan.optimises:
            return Extent.SELECTIONS
        options = [Extent.NEIGHBOURS, Extent.SELECTIONS]
        if is_apart:
            options.append(Extent.BETWEEN)
            if is_round:
                options.append(Extent.TO_THE_END)
        assert isinstance(condition, Value)
        return self._plan.choose(
            ("window", condition.op.span if condition.op else self.routine, is_apart),
            options,
            plain=Extent.SELECTIONS,
            fast=Extent.BETWEEN if is_round else Extent.NEIGHBOURS,
            small=Extent.NEIGHBOURS,
        )


def _last_selection(block: Block) -> Op | None:
    return next((op for op in reversed(block.ops) if op.kind is Kind.SELECT), None)


def _selections_on(condition: Operand, ops: list[Op]) -> list[Op]:
    """The movable selections on a condition, since the last loop among `ops`."""
    selections: list[Op] = []
    for op in ops:
        if op.kind in LOOPS:
            # A branch shared across a loop would keep its results live throughout that loop.
            selections = []
        elif op.kind is Kind.SELECT and op.operands[0] is condition and not op.is_ordered:
            selections.append(op)
    return selections


def _side_by_side(graph: DependenceGraph, alike: list[Op]) -> set[Op]:
    """The selections of `alike` that can share a branch without any other operation.

    `alike` are selections on one condition. One is left out if its result reaches another of them
    by way of some other operation.
    """
    feeders = [op for selection in alike for op in graph.before[selection] if op not in alike]
    return set(alike) - graph.ancestors(feeders)


def _with_neighbours(block: Block, graph: DependenceGraph, selections: set[Op]) -> set[Op]:
    """The selections with their producers, and with their users if that takes few words."""
    made = _convex_closure(graph, _with_producers(block, graph, selections)) or selections
    if len(selections) == 1 and made != selections:
        # The users can stay outside: if one arm computes the result, the other arm's copy can take
        # the place of padding.
        return made
    used = _convex_closure(graph, _with_users(block, graph, selections))
    if used and len(used) <= 3 * len(selections):
        # Cloning up to two users per selection takes no more words than its two copies would.
        return _convex_closure(graph, _with_producers(block, graph, used)) or used
    return made


def _with_users(block: Block, graph: DependenceGraph, selections: set[Op]) -> set[Op]:
    """The selections, with the operations that use their results.

    A selection's users join only if that keeps its result inside the branch: all of them must be
    movable, and the result must not be one of the block's.
    """
    window = set(selections)
    for selection in selections:
        (result,) = selection.results
        users = graph.users.get(result, [])
        if result not in block.results and all(map(_is_movable, users)):
            window.update(users)
    return window


def _with_producers(block: Block, graph: DependenceGraph, ops: set[Op]) -> set[Op]:
    """A window, with the operations that feed its selections and are used nowhere else.

    Through further selections, this takes in a whole tree of them.
    """
    window = set(ops)
    for op in reversed(block.ops):
        if op in window or not _is_movable(op) or op.results[0] in block.results:
            continue
        users = graph.users.get(op.results[0], [])
        if window.issuperset(users) and any(user.kind is Kind.SELECT for user in users):
            window.add(op)
    return window


def _is_movable(op: Op) -> bool:
    return op.kind in _MOVABLE and not op.is_ordered


def _convex_closure(graph: DependenceGraph, ops: Iterable[Op]) -> set[Op] | None:
    """The operations with all that lies on a path between two of them; None if any cannot move."""
    between = graph.descendants(ops) & graph.ancestors(ops)
    return between if all(map(_is_movable, between)) else None


def _replace_window(block: Block, graph: DependenceGraph, window: set[Op], last: Op) -> None:
    """Replaces a window by a balanced IF on the condition of its selection `last`."""
    inside = [op for op in block.ops if op in window]

    def leaves_window(value: Value) -> bool:
        if value not in graph.users:  # even if it is unused, the source wants it computed
            return True
        return value in block.results or not window.issuperset(graph.users[value])

    made = [op.results[0] for op in inside]
    results = [value for value in made if leaves_window(value)]
    _name_where_made(block, window, set(made) - set(results))
    condition = last.operands[0]
    arms = tuple(_specialised(inside, results, condition, truth) for truth in (True, False))
    branch = Op(Kind.IF, [condition], results, last.span, Timing.BALANCED, arms, last.is_ordered)
    later, end = graph.descendants(window), graph.position[inside[-1]]
    before = [op for op in block.ops[:end] if op not in later]
    after = [
        op for op in block.ops if op not in window and (op in later or graph.position[op] > end)
    ]
    block.ops = [*before, branch, *after]


def _name_where_made(block: Block, window: set[Op], hidden: set[Value]) -> None:
    """Keeps the debug names of the `hidden` values, which will exist only inside the branch.

    A note outside the window can no longer refer to such a value, so its names move to the value.
    """
    outside = [op for op in block.ops if op.notes and op not in window]
    for each in (*outside, block):
        for operand, bindings in each.notes:
            if isinstance(operand, Value) and operand in hidden:
                operand.bindings += bindings
        each.notes = tuple(note for note in each.notes if note.operand not in hidden)


def _specialised(ops: list[Op], results: list[Value], condition: Operand, truth: bool) -> Block:
    """A copy of the window for one value of the condition, without what that arm does not need."""
    renamed: dict[Operand, Operand] = {}
    copies: list[Op] = []
    notes: list[Note] = []
    for op in ops:
        (old,) = op.results
        operands = [renamed.get(x, x) for x in op.operands]
        notes += op.notes
        if op.kind is Kind.SELECT and operands[0] is condition:
            _, if_set, if_clear = operands
            renamed[old] = if_set if truth else if_clear
            if old.bindings and old not in results:
                notes.append(Note(old, old.bindings))
        else:
            renamed[old] = new = Value(old.type, old.name, bindings=old.bindings)
            copies.append(Op(op.kind, operands, [new], op.span, notes=tuple(notes)))
            notes = []
    arm = Block([], copies, [renamed[result] for result in results], tuple(notes))
    for each in (*copies, arm):
        each.notes = tuple([Note(renamed.get(x, x), bindings) for x, bindings in each.notes])
    needed = set(arm.results)
    for op in reversed(copies):
        if op.results[0] in needed:
            needed.update(op.operands)
    arm.ops, arm.notes = without(arm, lambda op: op.results[0] not in needed)
    return arm

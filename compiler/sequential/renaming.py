"""Turns selections into balanced branches.

A selection alone becomes a branch around two copies. If the operations that make and use its
values move into the branch as well, each arm just names the other slot, and the copies vanish.
The operations that move together are a window. A wider one costs words and saves jumps.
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


class Reach(Enum):
    SELECTIONS = auto()
    """Only the selections that stand side by side."""
    NEIGHBOURS = auto()
    """Also what makes their operands and uses their results."""
    BETWEEN = auto()
    """All selections on one condition, with everything between them."""
    TO_THE_END = auto()
    """Also the rest of a loop's body, so that each arm ends the round by itself."""


def branch_on_selections(main: Function, plan: Plan, words: int, can_nest: bool) -> Function:
    """Changes `main` in place. `can_nest` says whether a balanced arm may hold another branch."""
    renamer = _Renamer(plan, can_nest, spare=2 * words)
    for function in main.with_callees():
        # Only the body of a loop that has become a subroutine takes a bit.
        takes_bit = any(param.type is Type.BIT for param in function.body.params)
        renamer.routine = function.span
        renamer.block(function.body, is_round=takes_bit)
    return main


class _Renamer:
    def __init__(self, plan: Plan, can_nest: bool, spare: int) -> None:
        self.routine: Span | None = None
        """The function at hand. Its place stands for that of a test which its callers make."""
        self._plan = plan
        self._can_nest = can_nest
        self._spare = spare
        """Operations that wide windows may still clone; nested ones would double without end."""

    def block(self, block: Block, is_round: bool) -> None:
        while last := next((op for op in reversed(block.ops) if op.kind is Kind.SELECT), None):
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
        if last.is_ordered:
            return {last}
        condition = last.operands[0]
        alike: list[Op] = []
        for op in block.ops[: graph.position[last] + 1]:
            if op.kind in LOOPS:  # one branch for both sides would hold results all through it
                alike = []
            elif op.kind is Kind.SELECT and op.operands[0] is condition and not op.is_ordered:
                alike.append(op)
        group = _closed(graph, _side_by_side(graph, alike)) or {last}
        reach = self._reach(condition, len(group) < len(alike), is_round)
        if reach is Reach.SELECTIONS:
            return group
        if reach is not Reach.NEIGHBOURS:
            wide = _with_makers(block, graph, _with_users(block, graph, set(alike)))
            if reach is Reach.TO_THE_END:
                tail = block.ops[min(graph.position[op] for op in wide) :]
                wide = {op for op in tail if op.kind in _MOVABLE}
            if (closed := _closed(graph, wide)) and len(closed) <= self._spare:
                self._spare -= len(closed)
                return closed
        made = _closed(graph, _with_makers(block, graph, group)) or group
        if len(group) == 1 and made != group:
            return made  # while one arm computes, the other has time for its copy
        used = _closed(graph, _with_users(block, graph, group))
        if used and len(used) <= 3 * len(group):  # no more words than two copies for each
            return _closed(graph, _with_makers(block, graph, used)) or used
        return made

    def _reach(self, condition: Operand, is_apart: bool, is_round: bool) -> Reach:
        if not self._plan.optimises:
            return Reach.SELECTIONS
        options = [Reach.NEIGHBOURS, Reach.SELECTIONS] + [Reach.BETWEEN] * is_apart
        options += [Reach.TO_THE_END] * (is_apart and is_round)
        assert isinstance(condition, Value)
        return self._plan.choose(
            ("window", condition.op.span if condition.op else self.routine, is_apart),
            options,
            plain=Reach.SELECTIONS,
            fast=Reach.BETWEEN if is_round else Reach.NEIGHBOURS,
            small=Reach.NEIGHBOURS,
        )


def _side_by_side(graph: DependenceGraph, alike: list[Op]) -> set[Op]:
    """The selections that feed no other of their kind through arithmetic."""
    feeders = [op for selection in alike for op in graph.before[selection] if op not in alike]
    return set(alike) - graph.ancestors(feeders)


def _with_users(block: Block, graph: DependenceGraph, selections: set[Op]) -> set[Op]:
    window = set(selections)
    for selection in selections:
        (result,) = selection.results
        users = graph.users.get(result, [])
        if result not in block.results and all(map(_is_movable, users)):
            window.update(users)
    return window


def _with_makers(block: Block, graph: DependenceGraph, ops: set[Op]) -> set[Op]:
    """Add what only the window's selections need; through further selections, a whole tree."""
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


def _closed(graph: DependenceGraph, ops: Iterable[Op]) -> set[Op] | None:
    """With all that lies on a path between two of them, if that can move too."""
    between = graph.descendants(ops) & graph.ancestors(ops)
    return between if all(map(_is_movable, between)) else None


def _replace_window(block: Block, graph: DependenceGraph, window: set[Op], last: Op) -> None:
    inside = [op for op in block.ops if op in window]
    results = [
        result
        for op in inside
        for result in op.results
        if result in block.results
        or result not in graph.users  # unused, but the source wants it computed
        or not window.issuperset(graph.users[result])
    ]
    _name_where_made(block, window, {op.results[0] for op in inside} - set(results))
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
    """Outside the branch, no note can speak of the values that stay inside it."""
    for each in (*(op for op in block.ops if op.notes and op not in window), block):
        for operand, bindings in each.notes:
            if isinstance(operand, Value) and operand in hidden:
                operand.bindings += bindings
        each.notes = tuple(note for note in each.notes if note.operand not in hidden)


def _specialised(ops: list[Op], results: list[Value], condition: Operand, truth: bool) -> Block:
    """A copy of the window for one value of the condition, without what that arm does not need."""
    renamed: dict[Operand, Operand] = {}
    copies, notes = list[Op](), list[Note]()
    for op in ops:
        (old,), operands = op.results, [renamed.get(x, x) for x in op.operands]
        notes += op.notes
        if op.kind is Kind.SELECT and operands[0] is condition:
            renamed[old] = operands[1 if truth else 2]
            notes += [Note(old, old.bindings)] if old.bindings and old not in results else []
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

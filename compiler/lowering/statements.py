"""Lowers statements: branches and loops become regions, which give the variables that change."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ...language import tree as t
from ...language import types
from ...language.types import assemble, flatten
from ..ir import (
    Block,
    Const,
    Kind,
    LoopCount,
    Operand,
    Timing,
    Type,
    Value,
    integer,
    types_of,
)
from .expressions import ExpressionLowering
from .variables import fresh


class StatementLowering(ExpressionLowering):
    """The layer for statements."""

    def _block(self, block: t.Block) -> None:
        for statement in block:
            self.span = statement.span
            match statement:
                case t.Assign():
                    self._assign(statement)
                case t.Swap():
                    self._swap(statement)
                case t.If():
                    self._if(statement)
                case t.For():
                    self._for(statement)
                case t.While():
                    self._while(statement)
                case t.Reject():
                    self._reject(self._condition(statement), statement.leaky)
                case t.Check():
                    self.append(Kind.CHECK, [self._condition(statement)])
                case t.Ordered():
                    in_ordered_block, self.in_ordered_block = self.in_ordered_block, True
                    self._block(statement.body)
                    self.in_ordered_block = in_ordered_block

    def _assign(self, statement: t.Assign) -> None:
        first = len(self.ops)
        values = self._expression(statement.value)
        paths = [self._path(place) for place in statement.places]
        for place, path, value in zip(statement.places, paths, values, strict=True):
            self._store(place, path, value, first)

    def _condition(self, statement: t.Swap | t.If | t.While | t.Reject | t.Check) -> Operand:
        condition = self._expression(statement.condition)
        self.span = statement.span
        return condition

    def _path(self, place: t.Place) -> list[Operand]:
        """The indexes that lead from a variable to the place within it."""
        return [self._expression(index) for index in place.indexes]

    def _store(self, place: t.Place, path: list[Operand], value: Any, first: int) -> None:
        """Assigns to a place. The statement's own operations are `self.ops[first:]`."""
        before = self._variables.value(place.variable)
        after = self._replaced(before, path, value)
        self._variables.assign(place, before, after, self.ops[first:])

    def _swap(self, swap: t.Swap) -> None:
        first = len(self.ops)
        path_a, path_b = self._path(swap.first), self._path(swap.second)
        condition = self._condition(swap)
        parts_a = flatten(self._load(swap.first, path_a))
        parts_b = flatten(self._load(swap.second, path_b))
        pairs = [self.swap(condition, a, b) for a, b in zip(parts_a, parts_b, strict=True)]
        self._grow(len(pairs))
        self._store(swap.first, path_a, assemble(swap.first.type, [a for a, _ in pairs]), first)
        self._store(swap.second, path_b, assemble(swap.second.type, [b for _, b in pairs]), first)

    def _load(self, place: t.Place, path: list[Operand]) -> Any:
        return reduce(self._pick, path, self._variables.value(place.variable))

    def _scoped(self, params: list[Value], fill: Callable[[], list[Operand]]) -> Block:
        """Builds a region whose assignments do not change the variables outside it."""
        outer, self._variables = self._variables, self._variables.copy()
        block = self.region(params, fill)
        self._variables = outer
        return block

    def _branch(
        self,
        node: t.If | t.While | t.For,
        condition: Operand,
        then: Callable[[], None],
        otherwise: Callable[[], None] = lambda: None,
    ) -> None:
        """Emits an IF on the variables that `node` changes. Each callable lowers an arm."""
        if isinstance(condition, Const):
            taken = then if condition.value else otherwise
            taken()
            self._variables.bind(node.changed, self._variables.parts(node.changed))
            return

        def arm(lower: Callable[[], None]) -> Block:
            def fill() -> list[Operand]:
                lower()
                return self._variables.parts(node.changed)

            return self._scoped([], fill)

        self._branch_depth += 1
        arms = [arm(then), arm(otherwise)]
        self._branch_depth -= 1
        self._grow(1)
        results = self.append(Kind.IF, [condition], types_of(arms[0].results), _timing(node), arms)
        self._variables.bind(node.changed, results)
        self._variables.note_current(node.changed, node.span)

    def _if(self, node: t.If) -> None:
        condition = self._condition(node)
        self._branch(
            node, condition, lambda: self._block(node.then), lambda: self._block(node.otherwise)
        )

    def _loop(
        self,
        kind: Kind,
        detail: LoopCount | Timing,
        changed: Sequence[t.Variable],
        index: list[Value],
        body: Callable[[], list[Operand]],
    ) -> None:
        """Emits a loop that carries the `changed` variables. `index` has its index, if any.

        `body` lowers one round, and gives what the region returns after the carried values.
        """
        params, span = fresh(changed), self.span
        were_set = list(filter(self._variables.is_set, changed))

        def fill() -> list[Operand]:
            self._variables.bind(changed, params)
            self._variables.note_current(were_set, span)
            again = body()
            return self._variables.parts(changed) + again

        region = self._scoped(index + params, fill)
        self._grow(1)
        firsts = self._variables.parts(changed)
        finals = self.append(kind, firsts, types_of(params), detail, [region])
        self._variables.bind(changed, finals)
        self._variables.note_current(changed, span)

    def _while(self, node: t.While) -> None:
        """Lowers a `while` as an IF around a REPEAT, which tests after each round."""

        def body() -> list[Operand]:
            self._block(node.body)
            return [self._condition(node)]

        def repeat() -> None:
            self._loop(Kind.REPEAT, _timing(node), node.changed, [], body)

        self._branch(node, self._condition(node), repeat)

    def _for(self, node: t.For) -> None:
        """Lowers a `for`. It is unrolled if it has at most one round, or walks along an array."""
        start, stop = self._expression(node.start), self._expression(node.stop)
        self.span = node.span
        if not (isinstance(start, Const) and isinstance(stop, Const)):
            self._count_at_run_time(node, start, stop)
            return
        indexes = t.count(start.value, stop.value, node.step)
        rounds = -((indexes.start - indexes.stop) // indexes.step)  # len() fails on huge ranges
        if rounds <= max(1, self._survey.longest_array_indexed(node)):
            for index in indexes:
                self._grow(1)
                self._round(node, integer(index))
            return
        index = Value(Type.INTEGER, node.variable.name)
        count = LoopCount(indexes.start, node.step, rounds)
        self._loop(Kind.LOOP, count, node.changed, [index], lambda: self._round(node, index))

    def _round(self, node: t.For, index: Operand) -> list[Operand]:
        """Lowers the body of a `for` with this index.

        The result is empty because `_loop` expects the loop's condition, and a counted loop has
        none.
        """
        self._variables.set(node.variable, index)
        self._variables.note([node.variable], [index], node.span)
        self._block(node.body)
        self.span = node.span
        return []

    def _count_at_run_time(self, node: t.For, start: Operand, stop: Operand) -> None:
        """Lowers a `for` whose ends are not constants, like a `while` with a counter.

        Counting up, the counter starts at `start`, and a round's index is the counter before its
        step. Counting down, it starts at `stop`, which is excluded, so the index is the counter
        after its step.
        """
        counter = t.Variable(node.span, types.INTEGER, f"next {node.variable.name}")
        rises = node.step > 0

        def body() -> list[Operand]:
            before = self._variables.value(counter)
            after = self.emit(Kind.ADD, before, integer(node.step))
            self._round(node, before if rises else after)
            self._variables.bind([counter], [after])
            if rises:
                return [self.emit(Kind.GREATER, stop, after)]
            return [self.emit(Kind.GREATER, after, start)]

        def repeat() -> None:
            self._variables.bind([counter], [start if rises else stop])
            self._loop(Kind.REPEAT, _timing(node), [*node.changed, counter], [], body)

        self._branch(node, self.emit(Kind.GREATER, stop, start), repeat)


def _timing(node: t.If | t.While | t.For) -> Timing:
    return Timing.LEAKY if node.leaky else Timing.PUBLIC

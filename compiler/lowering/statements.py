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
)
from .expressions import ExpressionLowering
from .variables import fresh


class StatementLowering(ExpressionLowering):
    def _block(self, block: t.Block) -> None:
        for statement in block:
            self.span = statement.span
            match statement:
                case t.Assign():
                    first, values = len(self.ops), self._expression(statement.value)
                    paths = [self._path(place) for place in statement.places]
                    for place, path, value in zip(statement.places, paths, values, strict=True):
                        self._store(place, path, value, first)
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

    def _condition(self, statement: t.Swap | t.If | t.While | t.Reject | t.Check) -> Operand:
        condition = self._expression(statement.condition)
        self.span = statement.span
        return condition

    def _path(self, place: t.Place) -> list[Operand]:
        return [self._expression(index) for index in place.indexes]

    def _store(self, place: t.Place, path: list[Operand], value: Any, first: int) -> None:
        """The statement began with operation number `first`."""
        before = self._variables.value(place.variable)
        after = self._replaced(before, path, value)
        self._variables.assign(place, before, after, self.ops[first:])

    def _swap(self, swap: t.Swap) -> None:
        places, start = (swap.first, swap.second), len(self.ops)
        paths = [self._path(place) for place in places]
        condition = self._condition(swap)
        first, second = (
            reduce(self._pick, path, self._variables.value(place.variable))
            for place, path in zip(places, paths, strict=True)
        )
        pairs = [
            self.swap(condition, *p) for p in zip(flatten(first), flatten(second), strict=True)
        ]
        self._grow(len(pairs))
        for side, (place, path) in enumerate(zip(places, paths, strict=True)):
            self._store(place, path, assemble(place.type, [pair[side] for pair in pairs]), start)

    def _scoped(self, params: list[Value], fill: Callable[[], list[Operand]]) -> Block:
        outer, self._variables = self._variables, self._variables.copy()
        block = self.region(params, fill)
        self._variables = outer
        return block

    def _branch(
        self, node: t.If | t.While | t.For, condition: Operand, *arms: Callable[[], object]
    ) -> None:
        if isinstance(condition, Const):
            arms[not condition.value]()
            self._variables.bind(node.changed, self._variables.parts(node.changed))
            return

        def fill(arm: Callable[[], object]) -> list[Operand]:
            arm()
            return self._variables.parts(node.changed)

        self._branches += 1
        regions = [self._scoped([], lambda arm=arm: fill(arm)) for arm in arms]
        self._branches -= 1
        types = [result.type for result in regions[0].results]
        self._grow(1)
        self._variables.bind(
            node.changed, self.append(Kind.IF, [condition], types, _timing(node), regions)
        )
        self._variables.note_current(node.changed, node.span)

    def _if(self, node: t.If) -> None:
        arms = (lambda: self._block(node.then)), (lambda: self._block(node.otherwise))
        self._branch(node, self._condition(node), *arms)

    def _loop(
        self,
        kind: Kind,
        detail: LoopCount | Timing,
        changed: Sequence[t.Variable],
        index: list[Value],
        body: Callable[[], list[Operand]],
    ) -> None:
        """`body` lowers one round, and gives what the region returns after the carried values."""
        params, span = fresh(changed), self.span
        were_set = list(filter(self._variables.is_set, changed))

        def fill() -> list[Operand]:
            self._variables.bind(changed, params)
            self._variables.note_current(were_set, span)
            again = body()
            return self._variables.parts(changed) + again

        region, types = self._scoped(index + params, fill), [param.type for param in params]
        self._grow(1)
        self._variables.bind(
            changed, self.append(kind, self._variables.parts(changed), types, detail, [region])
        )
        self._variables.note_current(changed, span)

    def _while(self, node: t.While) -> None:
        def body() -> list[Operand]:
            self._block(node.body)
            return [self._condition(node)]

        def repeat() -> None:
            self._loop(Kind.REPEAT, _timing(node), node.changed, [], body)

        self._branch(node, self._condition(node), repeat, lambda: None)

    def _for(self, node: t.For) -> None:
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
        self._variables.set(node.variable, index)
        self._variables.note([node.variable], [index], node.span)
        self._block(node.body)
        self.span = node.span
        return []

    def _count_at_run_time(self, node: t.For, start: Operand, stop: Operand) -> None:
        """The carried counter is the lower end of what is left to do, or the upper if it falls."""
        counter = t.Variable(node.span, types.INTEGER, f"next {node.variable.name}")
        rises = node.step > 0

        def body() -> list[Operand]:
            before = self._variables.value(counter)
            after = self.emit(Kind.ADD, before, integer(node.step))
            self._round(node, before if rises else after)
            self._variables.bind([counter], [after])
            return [self.emit(Kind.GREATER, *((stop, after) if rises else (after, start)))]

        def repeat() -> None:
            self._variables.bind([counter], [start if rises else stop])
            self._loop(Kind.REPEAT, _timing(node), [*node.changed, counter], [], body)

        self._branch(node, self.emit(Kind.GREATER, stop, start), repeat, lambda: None)


def _timing(node: t.If | t.While | t.For) -> Timing:
    return Timing.LEAKY if node.leaky else Timing.PUBLIC

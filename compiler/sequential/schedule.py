"""Orders each block. Order costs no cycles on this machine, but it decides slots and copies."""

import heapq

from ..ir import LOOPS, Block, Function, Kind, Op, Operand, Timing, Type, Value, carried
from .dependences import DependenceGraph


def schedule(main: Function, inside_balanced: bool, shares_tests: bool = False) -> Function:
    """Changes `main` in place. Arms that were cloned from one another must be left alike.

    With `shares_tests`, selections on one condition stand together, so that one flag serves them.
    """
    for function in main.with_callees():
        _schedule(function.body, _Webs(function.body), inside_balanced, shares_tests)
    return main


class _Webs:
    """Groups of values that would need no copy if they could all live in one slot."""

    def __init__(self, body: Block) -> None:
        self._parent: dict[Value, Value] = {}
        for op in body.walk():
            if op.kind in LOOPS:
                for _, current, following, _ in carried(op):
                    self._join(current, following)
            elif op.kind is Kind.SELECT:
                self._join(op.results[0], *op.operands[1:])
            elif op.kind is Kind.IF:
                for result, *given in zip(
                    op.results, *(r.results for r in op.regions), strict=True
                ):
                    self._join(result, *given)

    def of(self, value: Value) -> Value | None:
        if value not in self._parent:
            return None
        while self._parent[value] is not value:
            self._parent[value] = self._parent[self._parent[value]]
            value = self._parent[value]
        return value

    def _join(self, *operands: Operand) -> None:
        values = [operand for operand in operands if isinstance(operand, Value)]
        roots = [self.of(value) or value for value in values]
        for root in roots:
            self._parent[root] = roots[0]


def _schedule(block: Block, webs: _Webs, inside_balanced: bool, shares_tests: bool) -> None:
    for op in block.ops:
        if inside_balanced or op.detail is not Timing.BALANCED:
            for region in op.regions:
                _schedule(region, webs, inside_balanced, shares_tests)
    graph = DependenceGraph(block)
    _select_before_effects(block, graph)
    _read_before_overwriting(block, graph, webs)
    block.ops = _fewest_slots_first(block, graph)
    if shares_tests:
        block.ops = _selections_together(block.ops, graph)


def _selections_together(ops: list[Op], graph: DependenceGraph) -> list[Op]:
    """Each selection is followed by those on its condition that need nothing more to be made.

    One that has no other test before it stays where it is, since the flag lasts until there.
    """
    alike: dict[Op, list[Op]] = {}
    groups: dict[Operand, list[Op]] = {}
    tests_before: dict[Op, int] = {}
    tests, condition = 0, None
    for op in ops:
        if op.regions or op.has_effect:
            tests, condition = tests + 1, None
        elif op.kind is Kind.SELECT and op.operands[0] is not condition:
            tests, condition = tests + 1, op.operands[0]
        tests_before[op] = tests
        if op.kind in LOOPS:  # a result from before it would hold a slot all through it
            groups = {}
        elif op.kind is Kind.SELECT:
            alike[op] = groups.setdefault(op.operands[0], [])
            alike[op].append(op)
    order: dict[Op, None] = {}
    for op in ops:
        if op in order:
            continue
        order[op] = None
        for other in alike.get(op, ()):
            is_ready = all(earlier in order for earlier in graph.before[other])
            if is_ready and tests_before[other] != tests_before[op]:
                order[other] = None
    return list(order)


def _select_before_effects(block: Block, graph: DependenceGraph) -> None:
    """A check between two selections on one condition would give each a branch of its own."""
    selections: list[Op] = []
    for op in block.ops:
        if op.has_effect:
            for selection in selections:
                graph.require(selection, op)
            selections = []
        elif op.kind is Kind.SELECT:
            selections.append(op)


def _read_before_overwriting(block: Block, graph: DependenceGraph, webs: _Webs) -> None:
    """Where the data flow allows it, a value is made after the last use of the one it replaces."""

    def is_chosen(value: Value) -> bool:
        return value in graph.makers and graph.makers[value].kind is Kind.SELECT

    readers: dict[Value, list[Op]] = {}
    for value, users in graph.users.items():
        if (web := webs.of(value)) and (value not in graph.makers or is_chosen(value)):
            readers.setdefault(web, []).extend(op for op in users if op.kind is not Kind.SELECT)
            readers[web] += _users_of_tests(users, graph)
    for value, maker in graph.makers.items():
        if (web := webs.of(value)) in readers and not is_chosen(value):
            later = graph.descendants([maker])
            for reader in readers[web]:
                if reader not in later:
                    graph.require(reader, maker)


def _users_of_tests(ops: list[Op], graph: DependenceGraph) -> list[Op]:
    """A test is made where it is used, and reads its operands only then."""
    tests = (result for op in ops for result in op.results if result.type is Type.BIT)
    users = [user for test in tests for user in graph.users.get(test, [])]
    return users + _users_of_tests(users, graph) if users else []


def _slots_read(op: Op, graph: DependenceGraph) -> list[Value]:
    """With the operands of the tests that it uses, since a test is made only then."""
    values = list(graph.reads[op])
    for value in values:
        if value.type is Type.BIT and value in graph.makers:
            values += [each for each in graph.reads[graph.makers[value]] if each not in values]
    return values


def _fewest_slots_first(block: Block, graph: DependenceGraph) -> list[Op]:
    """Of the ready operations take the earliest that needs no further slot, else the earliest."""
    outliving = {result for result in block.results if isinstance(result, Value)}
    own = {*block.params, *graph.makers}
    reads = {op: _slots_read(op, graph) for op in block.ops}
    unread: dict[Value, set[Op]] = {}
    for op, values in reads.items():
        for value in values:
            unread.setdefault(value, set()).add(op)
    waiting = {op: len(earlier) for op, earlier in graph.before.items()}
    ready: list[tuple[int, int]] = []
    order: dict[Op, None] = {}

    def offer(op: Op) -> None:
        if not waiting[op] and op not in order:
            last_reads = (v for v in reads[op] if len(unread[v]) == 1 and v not in outliving)
            freed = sum(v in own and v.type is not Type.BIT for v in last_reads)
            made = sum(result.type is not Type.BIT for result in op.results)
            heapq.heappush(ready, (made > freed, graph.position[op]))

    for op in block.ops:
        offer(op)
    while ready:
        op = block.ops[heapq.heappop(ready)[1]]
        if op in order:
            continue
        order[op] = None
        for value in reads[op]:
            unread[value].discard(op)
            if len(unread[value]) == 1:
                offer(next(iter(unread[value])))
        for later in graph.after[op]:
            waiting[later] -= 1
            offer(later)
    return list(order)

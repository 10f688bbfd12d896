"""The `schedule` pass: orders the operations of each block by list scheduling.

On a core without units the order costs no cycles, but it decides how many slots and copies are
needed. So a value is made after the last use of the one that it replaces, which lets the two share
a slot, and operations that need no further slot go first.
"""

import heapq

from ...graphs import reachable
from ..ir import LOOPS, Block, Function, Kind, Op, Operand, Timing, Type, Value, carried
from .dependences import DependenceGraph


def schedule(main: Function, inside_balanced: bool, shares_tests: bool = False) -> Function:
    """Reorders the blocks of `main` and of its callees, in place.

    Without `inside_balanced`, the arms of balanced branches keep their order: arms that were cloned
    from one another must stay alike. With `shares_tests`, selections on one condition stand
    together, so that one flag serves them.
    """
    for function in main.with_callees():
        _schedule(function.body, _Webs(function.body), inside_balanced, shares_tests)
    return main


class _Webs:
    """A union-find of webs: groups of values that need no copy if they all live in one slot.

    A web joins a loop variable with its next value, a selection's result with its two choices, and
    the result of an IF with what each arm gives for it.
    """

    def __init__(self, body: Block) -> None:
        self._parent: dict[Value, Value] = {}
        for op in body.walk():
            if op.kind in LOOPS:
                for _, current, following, _ in carried(op):
                    self._join(current, following)
            elif op.kind is Kind.SELECT:
                self._join(op.results[0], *op.operands[1:])
            elif op.kind is Kind.IF:
                if_set, if_clear = op.regions
                for values in zip(op.results, if_set.results, if_clear.results, strict=True):
                    self._join(*values)

    def of(self, value: Value) -> Value | None:
        """The value that stands for a value's web, or None if it belongs to no web."""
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
    """Moves selections up to an earlier one on the same condition, if their operands are ready.

    The flag of one test then serves them all. A selection is not moved if no other test lies
    between the two, since the flag still holds the outcome when it is reached.
    """
    # `alike` has, for each selection, all those on its condition with no loop in between.
    # `tests_before` counts the places up to each operation at which the flag may be overwritten.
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
        if op.kind in LOOPS:
            # A selection that moved up past a loop would hold a slot throughout that loop.
            groups = {}
        elif op.kind is Kind.SELECT:
            alike[op] = groups.setdefault(op.operands[0], [])
            alike[op].append(op)
    order: dict[Op, None] = {}  # an ordered set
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
    """Keeps each selection before the next operation that has an effect.

    A check between two selections on one condition would give each a branch of its own.
    """
    selections: list[Op] = []
    for op in block.ops:
        if op.has_effect:
            for selection in selections:
                graph.require(selection, op)
            selections = []
        elif op.kind is Kind.SELECT:
            selections.append(op)


def _read_before_overwriting(block: Block, graph: DependenceGraph, webs: _Webs) -> None:
    """Adds anti-dependences: a value is made after the last use of the one that it replaces.

    Within a web, the old values are those that come from outside the block or from a selection. The
    values that other operations make replace them. An edge that would close a cycle is left out,
    and a copy is needed there.
    """

    def is_selected(value: Value) -> bool:
        return value in graph.producers and graph.producers[value].kind is Kind.SELECT

    readers: dict[Value, list[Op]] = {}
    for value, users in graph.users.items():
        web = webs.of(value)
        if web and (value not in graph.producers or is_selected(value)):
            readers.setdefault(web, []).extend(op for op in users if op.kind is not Kind.SELECT)
            readers[web] += _users_of_tests(users, graph)
    for value, producer in graph.producers.items():
        web = webs.of(value)
        if web in readers and not is_selected(value):
            later = graph.descendants([producer])
            for reader in readers[web]:
                if reader not in later:
                    graph.require(reader, producer)


def _users_of_tests(ops: list[Op], graph: DependenceGraph) -> list[Op]:
    """The operations that use the bits which `ops` compute, directly or through further bits.

    The code for a test is placed where its bit is used, so that is where its operands are read.
    """
    users: list[Op] = []
    while ops:
        tests = [result for op in ops for result in op.results if result.type is Type.BIT]
        ops = [user for test in tests for user in graph.users.get(test, [])]
        users += ops
    return users


def _slots_read(op: Op, graph: DependenceGraph) -> list[Value]:
    """The values that an operation reads, with the operands of the tests that it uses."""

    def operands_of_test(value: Value) -> list[Value]:
        if value.type is Type.BIT and value in graph.producers:
            return graph.reads[graph.producers[value]]
        return []

    return reachable(graph.reads[op], operands_of_test)


def _fewest_slots_first(block: Block, graph: DependenceGraph) -> list[Op]:
    """List scheduling: takes the earliest ready operation that needs no further slot.

    If all need one, it takes the earliest.
    """
    live_out = {result for result in block.results if isinstance(result, Value)}
    own = {*block.params, *graph.producers}
    reads = {op: _slots_read(op, graph) for op in block.ops}
    readers_left: dict[Value, set[Op]] = {}
    for op, values in reads.items():
        for value in values:
            readers_left.setdefault(value, set()).add(op)
    waiting = {op: len(earlier) for op, earlier in graph.before.items()}
    ready: list[tuple[bool, int]] = []  # a heap: whether it needs a further slot, and its position
    order: dict[Op, None] = {}  # an ordered set

    def offer(op: Op) -> None:
        """Queues an operation if it is ready. It is offered again when it becomes a last reader."""
        if waiting[op] or op in order:
            return
        last_reads = (v for v in reads[op] if len(readers_left[v]) == 1 and v not in live_out)
        freed = sum(1 for value in last_reads if value in own and value.type is not Type.BIT)
        made = sum(1 for result in op.results if result.type is not Type.BIT)
        heapq.heappush(ready, (made > freed, graph.position[op]))

    for op in block.ops:
        offer(op)
    while ready:
        _, position = heapq.heappop(ready)
        op = block.ops[position]
        if op in order:
            continue
        order[op] = None
        for value in reads[op]:
            readers_left[value].discard(op)
            if len(readers_left[value]) == 1:
                offer(next(iter(readers_left[value])))
        for later in graph.after[op]:
            waiting[later] -= 1
            offer(later)
    return list(order)

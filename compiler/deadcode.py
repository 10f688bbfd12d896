"""Removes what no output and no effect needs: operations, results, carried values, arguments."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from .ir import LOOPS, Block, Const, Function, Kind, Op, Operand, Type, Value, carried
from .naming import about, without

Node = Op | Operand
Item = TypeVar("Item")


def remove_dead_code(main: Function, keep_field_work: bool = False) -> Function:
    """With `keep_field_work`, only bits and integers go."""
    return _Sweep(main, _live(main, keep_field_work)).function(main)


def needed_by(main: Function, roots: Iterable[Node]) -> set[Node]:
    """The backward slice: the roots, and all the operations and values that they depend on."""
    needs: defaultdict[Node, list[Node]] = defaultdict(list)
    for op in main.walk():
        _link(op, needs)
    needed, pending = set[Node](), list(roots)
    while pending:
        if (node := pending.pop()) not in needed:
            needed.add(node)
            pending += needs.get(node, ())
    return needed


def _live(main: Function, keep_field_work: bool) -> set[Node]:
    roots: list[Node] = [*main.inputs, *(r for entry in main.entries for r in entry.results)]
    for op in main.walk():
        if op.has_effect:
            roots.append(op)
        if keep_field_work and op.kind is not Kind.TO_FIELD and not op.regions:
            roots += [result for result in op.results if result.type is Type.FIELD]
    return needed_by(main, roots)


def _link(op: Op, needs: defaultdict[Node, list[Node]]) -> None:
    for result in op.results:
        needs[result].append(op)
    for region in op.regions:
        for inner in region.ops:
            needs[inner].append(op)
    if op.kind in LOOPS:
        for first, current, following, final in carried(op):
            needs[current] += [first, final]
            needs[final].append(following)
        needs[op] += op.regions[0].results[len(op.operands) :]
    elif op.kind is Kind.CALL:
        callee: Block = op.detail.body
        for argument, param in zip(op.operands, callee.params, strict=True):
            needs[param].append(argument)
        for result, given in zip(op.results, callee.results, strict=True):
            needs[result].append(given)
    elif op.kind is not Kind.ENTRY:
        needs[op] += op.operands
        for region in op.regions:
            for result, given in zip(op.results, region.results, strict=True):
                needs[result].append(given)


class _Sweep:
    """Keeps the values themselves, so the function that it was given must not be used again."""

    def __init__(self, main: Function, live: set[Node]) -> None:
        self._live = live
        self._known = set(live)
        """What a note may speak of. A loop has its index, used or not."""
        self._functions: dict[Function, Function] = {}
        self._wanted = {main: [True] * len(main.body.results)}
        for op in main.walk():
            if op.kind is Kind.CALL and op in live:
                before = self._wanted.get(op.detail, [False] * len(op.results))
                self._wanted[op.detail] = list(map(max, before, self._mask(op.results)))

    def function(self, old: Function) -> Function:
        if old not in self._functions:
            body = self._block(old.body, self._mask(old.body.params), self._wanted[old])
            self._functions[old] = Function(old.name, old.span, body)
        return self._functions[old]

    def _mask(self, values: Sequence[Value]) -> list[bool]:
        return [value in self._live for value in values]

    def _block(self, block: Block, params: Sequence[bool], results: Sequence[bool]) -> Block:
        staying, notes = without(block, lambda op: op not in self._live)
        for op in staying:
            op.notes = op.notes and about(op.notes, self._known)
        ops, notes = list(map(self._op, staying)), about(notes, self._known)
        return Block(_only(block.params, params), ops, _only(block.results, results), notes)

    def _op(self, op: Op) -> Op:
        operands, detail, results = op.operands, op.detail, self._mask(op.results)
        if op.kind is Kind.IF:
            regions = [self._block(region, [], results) for region in op.regions]
        elif op.kind in LOOPS:
            # A value that only leaves the loop needs no first form; the back end drops the zero.
            firsts = [f if c in self._live else Const(c.type, 0) for f, c, _, _ in carried(op)]
            operands, is_counted = _only(firsts, results), op.kind is Kind.LOOP
            if is_counted:
                self._known.add(op.regions[0].params[0])
            masks = ([True, *results], results) if is_counted else (results, [*results, True])
            regions = [self._block(op.regions[0], *masks)]
        elif op.kind is Kind.ENTRY:
            (body,) = op.regions
            regions = [self._block(body, [True] * len(body.params), [True] * len(body.results))]
        elif op.kind is Kind.CALL:
            operands = _only(operands, self._mask(detail.body.params))
            results, regions, detail = self._wanted[detail], [], self.function(detail)
        else:
            return op
        kept = _only(op.results, results)
        return Op(op.kind, operands, kept, op.span, detail, tuple(regions), notes=op.notes)


def _only(items: Sequence[Item], mask: Sequence[bool]) -> list[Item]:
    return [item for item, keep in zip(items, mask, strict=True) if keep]

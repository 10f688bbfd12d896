"""Dead-code elimination, by mark and sweep.

It takes a function, and gives one without the operations, results, loop-carried values and
arguments that no output and no effect needs. Other passes rely on it, and leave behind what they
have made useless.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ..graphs import reachable
from .ir import LOOPS, Block, Const, Function, Kind, Op, Operand, Type, Value, carried
from .naming import notes_about, without

Node = Op | Operand
Item = TypeVar("Item")


def remove_dead_code(main: Function, keep_field_work: bool = False) -> Function:
    """Gives `main` without its dead code. `main` itself must not be used afterwards.

    With `keep_field_work`, field arithmetic stays even if it is unused, as -O 0 demands.
    """
    return _Sweep(main, _live(main, keep_field_work)).function(main)


def needed_by(main: Function, roots: Iterable[Node]) -> set[Node]:
    """The backward slice: the roots, and all the operations and values that they depend on."""
    needs: defaultdict[Node, list[Node]] = defaultdict(list)
    for op in main.walk():
        _add_dependences(op, needs)
    return set(reachable(roots, lambda node: needs.get(node, ())))


def _live(main: Function, keep_field_work: bool) -> set[Node]:
    roots: list[Node] = [*main.inputs]
    for entry in main.entries:
        roots += entry.results
    for op in main.walk():
        if op.has_effect:
            roots.append(op)
        if keep_field_work and op.kind is not Kind.TO_FIELD and not op.regions:
            roots += [result for result in op.results if result.type is Type.FIELD]
    return needed_by(main, roots)


def _add_dependences(op: Op, needs: defaultdict[Node, list[Node]]) -> None:
    """Records in `needs` what an operation, and each value that it defines, depends on."""
    for result in op.results:
        needs[result].append(op)
    for region in op.regions:
        for inner in region.ops:
            needs[inner].append(op)
    if op.kind in LOOPS:
        for first, current, following, final in carried(op):
            # The sweep keeps a carried variable only if `final` is live, so `current` needs it.
            needs[current] += [first, final]
            needs[final].append(following)
        needs[op] += op.regions[0].results[len(op.operands) :]  # the condition of a REPEAT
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
    """Rebuilds functions from their live parts, and reuses the old values and operations.

    A mask says for each value of a list whether it stays.
    """

    def __init__(self, main: Function, live: set[Node]) -> None:
        self._live = live
        self._defined = set(live)
        """What a note may refer to: all that is live, and the index of each loop that stays."""
        self._functions: dict[Function, Function] = {}
        self._result_masks = {main: _all_of(main.body.results)}
        """For each function, the results that any of its callers needs."""
        for op in main.walk():
            if op.kind is Kind.CALL and op in live:
                mask = self._mask(op.results)
                earlier = self._result_masks.get(op.detail, mask)
                self._result_masks[op.detail] = [a or b for a, b in zip(earlier, mask, strict=True)]

    def function(self, old: Function) -> Function:
        if old not in self._functions:
            body = self._block(old.body, self._mask(old.body.params), self._result_masks[old])
            self._functions[old] = Function(old.name, old.span, body)
        return self._functions[old]

    def _mask(self, values: Sequence[Value]) -> list[bool]:
        return [value in self._live for value in values]

    def _block(self, block: Block, param_mask: list[bool], result_mask: list[bool]) -> Block:
        staying, last_notes = without(block, lambda op: op not in self._live)
        for op in staying:
            if op.notes:
                op.notes = notes_about(op.notes, self._defined)
        ops = [self._op(op) for op in staying]
        params, results = _only(block.params, param_mask), _only(block.results, result_mask)
        return Block(params, ops, results, notes_about(last_notes, self._defined))

    def _op(self, op: Op) -> Op:
        operands, detail, result_mask = op.operands, op.detail, self._mask(op.results)
        if op.kind is Kind.IF:
            regions = [self._block(arm, [], result_mask) for arm in op.regions]
        elif op.kind in LOOPS:
            operands = _only(self._first_values(op), result_mask)
            regions = [self._loop_body(op, result_mask)]
        elif op.kind is Kind.ENTRY:
            (body,) = op.regions
            regions = [self._block(body, _all_of(body.params), _all_of(body.results))]
        elif op.kind is Kind.CALL:
            callee = op.detail
            operands = _only(operands, self._mask(callee.body.params))
            result_mask = self._result_masks[callee]
            detail = self.function(callee)
            regions = []
        else:
            return op
        results = _only(op.results, result_mask)
        return Op(op.kind, operands, results, op.span, detail, tuple(regions), notes=op.notes)

    def _first_values(self, loop: Op) -> list[Operand]:
        """A loop's initial values, with zero in place of each that no round reads.

        The zero is only a placeholder, which the back end drops.
        """
        return [
            each.first if each.current in self._live else Const(each.current.type, 0)
            for each in carried(loop)
        ]

    def _loop_body(self, loop: Op, carried_mask: list[bool]) -> Block:
        """A loop's body, which keeps its index or its condition whatever else goes."""
        (body,) = loop.regions
        if loop.kind is Kind.REPEAT:
            return self._block(body, carried_mask, [*carried_mask, True])
        self._defined.add(body.params[0])
        return self._block(body, [True, *carried_mask], carried_mask)


def _all_of(items: Sequence[object]) -> list[bool]:
    return [True] * len(items)


def _only(items: Sequence[Item], mask: Sequence[bool]) -> list[Item]:
    return [item for item, keep in zip(items, mask, strict=True) if keep]

"""Puts the circuits that the search found in the place of their regions."""

from collections.abc import Mapping

from ..ir import Block, Const, Function, Note, Op, Operand, Type, Value
from ..naming import forget
from .regions import OPERATIONS, Region
from .task import Found

_KINDS = {operation: kind for kind, operation in OPERATIONS.items()}


class Replacer:
    """Collects replacements of regions, and applies them to `main` in place at `finish`."""

    def __init__(self, main: Function) -> None:
        self._main = main
        self._instead: dict[Op, list[Op]] = {}
        """The new operations that stand in the place of each old one."""
        self._values: dict[Operand, Operand] = {}
        """The new operand for each old value that has one."""
        self._unmade: set[Operand] = set()
        """The values that are not defined at this point, so that no debugger's note may name them.

        These are the results of replaced gates, and each new value until `_block` has passed its
        operation.
        """
        self._rescaled: set[Value] = set()
        """The values that now hold a multiple of the source's, and so lose their names."""

    def replace(self, region: Region, found: Found, agreeing: Mapping[int, int]) -> None:
        """Makes the operations of a found circuit, to stand for a region.

        Each output is computed where it was before, together with the gates that no earlier output
        needed. `agreeing` maps new nodes to the old nodes that they equal. Such a new value takes
        over the old value's names and source line.
        """
        nodes = found.circuit.nodes
        operands: dict[int, Operand] = dict(enumerate(region.inputs))
        self._instead |= {op: [] for op in region.ops}
        self._unmade.update(region.values.values())

        def operand(number: int, user: Op, ops: list[Op]) -> Operand:
            """The operand for a node. Its gates go to `ops`, on the line of `user`."""
            operation, left, right = nodes[number]
            if operation == "constant":
                return Const(Type.FIELD, left)
            if number not in operands:
                value = Value(Type.FIELD)
                same = region.values.get(agreeing[number]) if number in agreeing else None
                if same and same.op:
                    value.name, value.bindings = same.name, same.bindings
                    user = same.op
                    self._values.setdefault(same, value)
                sources = [operand(left, user, ops), operand(right, user, ops)]
                ops.append(Op(_KINDS[operation], sources, [value], user.span))
                operands[number] = value
                self._unmade.add(value)
            return operands[number]

        for (old, route), number in zip(region.outputs, found.circuit.outputs, strict=True):
            assert old.op
            new = operand(number, old.op, self._instead[old.op])
            if route is None:
                self._values[old] = new
            else:
                for op in route:
                    op.operands = [new if each is old else each for each in op.operands]
        for route, scale in zip(region.routes, found.scales, strict=True):
            if scale != 1:
                self._rescaled.update(result for op in route for result in op.results)

    def finish(self) -> Function:
        forget(self._main, self._rescaled)
        for function in self._main.with_callees():
            self._block(function.body)
        return self._main

    def _block(self, block: Block) -> None:
        ops: list[Op] = []
        waiting: list[Note] = []
        for old in block.ops:
            waiting += old.notes
            for op in self._instead.get(old, [old]):
                op.operands = [self._current(operand) for operand in op.operands]
                op.notes, waiting = self._due(waiting)
                for inner in op.regions:
                    self._block(inner)
                self._unmade.difference_update(op.results)
                ops.append(op)
        block.ops = ops
        block.results = [self._current(result) for result in block.results]
        block.notes, _ = self._due([*waiting, *block.notes])

    def _current(self, operand: Operand) -> Operand:
        """What stands for an operand after all replacements."""
        while operand in self._values:
            operand = self._values[operand]
        return operand

    def _due(self, notes: list[Note]) -> tuple[tuple[Note, ...], list[Note]]:
        """The notes that can stand here, and those that must wait for their values."""
        current = [Note(self._current(operand), bindings) for operand, bindings in notes]
        due = tuple(note for note in current if note.operand not in self._unmade)
        return due, [note for note in current if note.operand in self._unmade]

"""Finds a cell for each input that is not in the key, when it is first needed.

Waiting until then lets two inputs that are packed into lanes share a cell from the start. The host
writes each into its own cluster, and the program need not move them.
"""

from collections.abc import Mapping, Sequence

from ...diagnostics import Span
from ...isa import Port
from ..ir import Const, Kind, Operand, Value, made_by
from .building import GraphBuilder
from .graph import Cell, Home, Input
from .refusals import cannot


class Inputs:
    """The homes of an entry's inputs in data memory."""

    def __init__(
        self,
        params: Sequence[Value],
        ports: Sequence[Port],
        in_key: Mapping[int, Port],
        builder: GraphBuilder,
    ) -> None:
        self.homes: dict[int, Home] = {}
        self._numbers: dict[Operand, int] = {value: n for n, value in enumerate(params)}
        self._ports = ports
        self._in_key = in_key
        self._builder = builder

    def __contains__(self, operand: Operand) -> bool:
        return operand in self._numbers

    def is_bit(self, operand: Operand) -> bool:
        return operand in self and self._ports[self._numbers[operand]].type == "bit"

    def home(self, value: Value, span: Span) -> Home:
        """The home of an input. One that has none yet gets a cell of its own, in cluster 0."""
        if self._numbers[value] not in self.homes:
            self._new_cell([value], span)
        return self.homes[self._numbers[value]]

    def are_free(self, operands: Sequence[Operand]) -> bool:
        """Whether the operands can still be put side by side in one cell, at no cost.

        Each must be a constant or an input that has no cell yet, and no input may come twice.
        """
        values = [leaf for leaf in map(_unconverted, operands) if isinstance(leaf, Value)]
        is_free = all(value in self and self._numbers[value] not in self.homes for value in values)
        return is_free and len(set(values)) == len(values)

    def side_by_side(self, operands: Sequence[Operand], span: Span) -> Cell:
        """A cell with one of the operands in each cluster. `are_free` must hold for them."""
        leaves = list(map(_unconverted, operands))
        constants = [leaf.value for leaf in leaves if isinstance(leaf, Const)]
        if len(constants) == len(leaves):
            return self._builder.constant(*constants)
        return self._new_cell(leaves, span)

    def place_unused(self, span: Span) -> None:
        """Gives homes to the inputs that nothing reads, since the host writes those too."""
        for value, number in self._numbers.items():
            if number not in self.homes and number not in self._in_key:
                self._new_cell([value], span)

    def _new_cell(self, leaves: Sequence[Operand], span: Span) -> Cell:
        """A cell that holds these inputs and constants, from cluster 0 on."""
        cell, target = Cell(), self._builder.target
        contents: list[int | Input | None] = [None] * target.clusters
        for cluster, leaf in enumerate(leaves):
            if isinstance(leaf, Const):
                contents[cluster] = self._builder.field.element(leaf.value)
                continue
            number = self._numbers[leaf]
            if number in self._in_key:
                what = f"compute with `{leaf.name}`, whose bits are in its key"
                raise cannot(target, what, span, "the host can give the value as a second input")
            cell.name = leaf.name
            contents[cluster] = Input(number)
            self.homes[number] = Home(cell, cluster)
        cell.contents = tuple(contents)
        return cell


def _unconverted(operand: Operand) -> Operand:
    """The operand without its conversion to the field, which does nothing on this machine."""
    conversion = made_by(operand, Kind.TO_FIELD)
    return conversion.operands[0] if conversion else operand

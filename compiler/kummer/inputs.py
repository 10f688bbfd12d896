"""Finds a cell for each input that is not in the key, when it is first needed."""

from collections.abc import Mapping, Sequence

from ...diagnostics import Span
from ...isa import Port
from ..ir import Const, Kind, Operand, Value, made_by
from .building import GraphBuilder
from .graph import Cell, Home, Input
from .refusals import cannot


class Inputs:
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
        if self._numbers[value] not in self.homes:
            self._fill([value], span)
        return self.homes[self._numbers[value]]

    def are_free(self, operands: Sequence[Operand]) -> bool:
        """Whether all are constants, or distinct inputs that have no cell yet."""
        values = [leaf for leaf in map(_unconverted, operands) if isinstance(leaf, Value)]
        is_free = all(value in self and self._numbers[value] not in self.homes for value in values)
        return is_free and len(set(values)) == len(values)

    def side_by_side(self, operands: Sequence[Operand], span: Span) -> Cell:
        """A cell with one of them in each cluster. They must be free."""
        leaves = list(map(_unconverted, operands))
        constants = [leaf.value for leaf in leaves if isinstance(leaf, Const)]
        if len(constants) == len(leaves):
            return self._builder.constant(*constants)
        return self._fill(leaves, span)

    def place_unused(self, span: Span) -> None:
        for value, number in self._numbers.items():
            if number not in self.homes and number not in self._in_key:
                self._fill([value], span)

    def _fill(self, leaves: Sequence[Operand], span: Span) -> Cell:
        cell, target = Cell(), self._builder.target
        for cluster, leaf in enumerate(leaves):
            if isinstance(leaf, Const):
                cell.contents += self._builder.constant(leaf.value).contents[:1]
                continue
            if (number := self._numbers[leaf]) in self._in_key:
                what = f"compute with `{leaf.name}`, whose bits are in its key"
                raise cannot(target, what, span, "the host can give the value as a second input")
            cell.name, cell.contents = leaf.name, (*cell.contents, Input(number))
            self.homes[number] = Home(cell, cluster)
        cell.contents += (None,) * (target.clusters - len(leaves))
        return cell


def _unconverted(operand: Operand) -> Operand:
    conversion = made_by(operand, Kind.TO_FIELD)
    return conversion.operands[0] if conversion else operand

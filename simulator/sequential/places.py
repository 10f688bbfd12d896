"""A described core's cells, as the places that a probe speaks of."""

from ...isa.sequential.instructions import Cell, Slot
from ..probing import Place


def place_of_cell(cell: Cell | int) -> Place:
    return Place(*cell) if isinstance(cell, Slot) else Place(str(cell))


def cell_at_place(place: Place) -> Cell:
    return place.memory if place.number is None else Slot(place.memory, place.number)

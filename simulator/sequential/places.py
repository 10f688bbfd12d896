"""Converts between a sequential core's cells and the places that a probe speaks of."""

from ...isa.sequential.instructions import Cell, Slot
from ..probing import Storage


def place_of_cell(cell: Cell | int) -> Storage:
    return Storage(*cell) if isinstance(cell, Slot) else Storage(str(cell))


def cell_at_place(place: Storage) -> Cell:
    return place.memory if place.number is None else Slot(place.memory, place.number)

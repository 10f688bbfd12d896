"""What an image's data memories hold, by slots."""

from ..image import Image
from .instructions import Slot
from .target import BANK_MEMORIES, MicroeccTarget


def initial_slots(image: Image[MicroeccTarget]) -> dict[Slot, int]:
    """The slots that hold a value at power-up."""
    values: dict[Slot, int] = {}
    for bank, name in enumerate(BANK_MEMORIES):
        memory, words = image.memories[name], image.target.words_per_slot
        for number in sorted({address // words for address in memory.written}):
            values[Slot(bank, number)] = memory.read(number * words, words)
    return values

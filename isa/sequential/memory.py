"""What an image's data memories hold, by slots."""

from ..image import Image
from .instructions import Slot
from .target import SequentialTarget, memory_of


def preloaded_slots(image: Image[SequentialTarget]) -> dict[Slot, int]:
    """The slots to which the image gives a value."""
    values: dict[Slot, int] = {}
    for bank in image.target.data.banks:
        memory, words = image.memories[memory_of(bank)], image.target.words_per_slot
        for number in sorted({address // words for address in memory.written}):
            if (slot := Slot(bank, number)) not in image.target.fixed_values:
                values[slot] = memory.read(number * words, words)
    return values


def initial_slots(image: Image[SequentialTarget]) -> dict[Slot, int]:
    """The slots that hold a value at power-up, the hardware's own constants among them."""
    return preloaded_slots(image) | image.target.host_constants | image.target.fixed_values

"""Slots as places in an image's memories."""

from ..image import PROGRAM, Image, Location, Memory
from .instructions import Slot
from .target import MicroeccTarget

BANK_MEMORIES = ("data_a", "data_b")


def blank_memories(target: MicroeccTarget) -> dict[str, Memory]:
    bank_depth = target.data.slots * target.words_per_slot
    return {
        PROGRAM: Memory(target.program.word_bits, [0] * target.program.depth),
        **{name: Memory(target.data.word_bits, [0] * bank_depth) for name in BANK_MEMORIES},
    }


def location_of(slot: Slot, target: MicroeccTarget) -> Location:
    words = target.words_per_slot
    return Location(BANK_MEMORIES[slot.bank], slot.number * words, words)


def slot_at(location: Location) -> Slot:
    return Slot(BANK_MEMORIES.index(location.memory), location.address // location.words)


def initial_slots(image: Image) -> dict[Slot, int]:
    """The slots that hold a value at power-up."""
    values: dict[Slot, int] = {}
    for bank, name in enumerate(BANK_MEMORIES):
        memory, words = image.memories[name], image.target.words_per_slot
        for number in sorted({address // words for address in memory.written}):
            values[Slot(bank, number)] = memory.read(number * words, words)
    return values

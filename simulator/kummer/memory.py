"""A cluster's data memory: words, which are moved an element at a time from any address."""

from ...isa import Memory

Value = int | None
"""An element, or None if it was never written. An idle cluster may compute None from None."""


class ElementMemory:
    """A memory of words that is read and written an element at a time.

    Each word holds the whole element that it is part of. So an element that is read as it was
    written, as nearly all are, is never split into words and joined again.
    """

    def __init__(self, memory: Memory, words_per_element: int) -> None:
        self._elements: list[Value] = [
            word if address in memory.written else None for address, word in enumerate(memory.words)
        ]
        self._firsts = list(range(len(memory.words)))
        """The address of the first word of each word's element."""
        self._size = words_per_element
        self._width = memory.width

    @property
    def contents(self) -> tuple[list[Value], list[int]]:
        """A copy of the memory's state, which the setter restores."""
        return self._elements[:], self._firsts[:]

    @contents.setter
    def contents(self, saved: tuple[list[Value], list[int]]) -> None:
        self._elements[:], self._firsts[:] = saved

    def load(self, address: int) -> Value:
        if self._firsts[address] == address == self._firsts[address + self._size - 1]:
            return self._elements[address]
        value, word_mask = 0, (1 << self._width) - 1
        for place in reversed(range(address, address + self._size)):
            if (element := self._elements[place]) is None:
                return None
            word = (element >> (self._width * (place - self._firsts[place]))) & word_mask
            value = (value << self._width) | word
        self.store(address, value)  # so that the next read is quick
        return value

    def store(self, address: int, value: Value) -> None:
        size = self._size
        self._elements[address : address + size] = [value] * size
        self._firsts[address : address + size] = [address] * size

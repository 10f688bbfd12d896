"""A cluster's data memory: words, which are moved an element at a time from any address."""

from ...isa import Memory

Value = int | None
"""An element, or None if it was never written.

One of two clusters may be idle, and still runs every word. A sum or a product of None is None.
"""


class ElementMemory:
    """A memory of words that is read and written an element at a time.

    For speed, the list entry of each word holds the whole element that was last written over that
    word. Nearly every read is at the address of an earlier write, and gets the element at once.
    Only a read that straddles elements has to cut words out of them, and join those.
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

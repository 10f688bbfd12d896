"""Short addition chains: takes a positive number, the goal, and gives steps that reach it from 1.

Each step adds two numbers that are already there, as in 1, 2, 3, 6, 12, 15. `strength.py` follows a
chain with products to compute a power, or with sums to compute a multiple.

A small goal gets a shortest *star chain*, in which every step uses the latest number. It is found
by iterative deepening. For a large goal, the binary digits are cut into pieces from a *dictionary*
of numbers that are computed first: small odd numbers, and *runs* of ones, 2^n - 1. A run of a + b
ones is made from runs of a and b ones, so the runs come from a chain on their lengths. The known
chains for field inversion work in the same way.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from math import inf
from typing import NamedTuple

from ..graphs import reachable

_SEARCHED_BELOW = 1 << 9
"""The goals below this get an exhaustive search."""
_MOST_NODES = 20_000
"""The budget of any other search for star chains."""
_MOST_STARTS = 400
"""How many chains to the length of a long lower run `_best_run_lengths` tries to extend."""
_WINDOWS = range(1, 7)
"""The widths, in bits, up to which a dictionary may have all odd numbers."""


class Link(NamedTuple):
    """Doubles `base` `doublings` times, then adds `addend` unless it is 0."""

    base: int
    doublings: int
    addend: int = 0

    @property
    def value(self) -> int:
        return (self.base << self.doublings) + self.addend


Chain = tuple[Link, ...]
"""Each link uses only 1 and the values of earlier links. The last gives the goal."""


def length(chain: Chain) -> int:
    """The number of doublings and additions in a chain."""
    doublings = sum(link.doublings for link in chain)
    additions = sum(1 for link in chain if link.addend)
    return doublings + additions


def binary_chain(goal: int) -> Chain:
    """The chain of the double-and-add method."""
    return _covered(goal, ())


@cache
def short_chain(goal: int) -> Chain:
    """The shortest chain that the searches find."""
    if goal < _SEARCHED_BELOW:
        steps = pairwise(next(_star_chains(goal, slack=0)))
        return tuple(Link(a, 1) if b == 2 * a else Link(a, 0, b - a) for a, b in steps)
    runs = _run_links(_best_run_lengths(goal))
    candidates: list[Chain] = []
    for window in _WINDOWS:
        odd_numbers = _odd_links(window)
        candidates.append(_covered(goal, runs + odd_numbers))
        candidates.append(_covered(goal, odd_numbers))
    return min(candidates, key=lambda chain: (length(chain), len(chain)))


def _star_chains(goal: int, slack: int, start: Sequence[int] = (1,)) -> Iterator[Sequence[int]]:
    """Yields star chains, in which each number is the one before plus an earlier one.

    All begin with `start`. The shortest come first, and then those of the next `slack` lengths.
    """
    budget = inf if goal < _SEARCHED_BELOW and not slack else _MOST_NODES
    chain = list(start)

    def extend(steps: int) -> Iterator[Sequence[int]]:
        """Yields the ways in which `chain` reaches the goal in exactly so many more steps."""
        nonlocal budget
        budget -= 1
        last = chain[-1]
        if last == goal or steps == 0:
            if last == goal and steps == 0:
                yield tuple(chain)
            return
        if steps == 1:
            if goal - last in chain:
                yield (*chain, goal)
            return
        for earlier in reversed(chain):
            following = last + earlier
            falls_short = following << (steps - 1) < goal  # even if all other steps double
            if falls_short or budget == 0:
                break
            if following <= goal:
                chain.append(following)
                yield from extend(steps - 1)
                chain.pop()

    steps = ((goal - 1) // start[-1]).bit_length()  # no step can do more than double
    lengths_left = slack + 1
    while lengths_left and budget:
        found = False
        for result in extend(steps):
            found = True
            yield result
        if found:
            lengths_left -= 1
        steps += 1


def _best_run_lengths(goal: int) -> Sequence[int]:
    """The lengths of the runs of ones to put in the dictionary.

    The lengths form a star chain that ends at the length of the goal's most significant run. Among
    the candidate chains, the one is chosen that needs the fewest additions for itself and for the
    goal's other runs.
    """
    top, *others = (len(run) for run in re.findall("1+", f"{goal:b}"))
    prefixes = [top >> shift for shift in reversed(range(top.bit_length()))]
    double_and_add = sorted({*prefixes, *(2 * prefix for prefix in prefixes[:-1])})

    def products(lengths: Sequence[int]) -> int:
        return len(lengths) + sum(_pieces(run, lengths) for run in others)

    candidates = [*_star_chains(top, slack=2), double_and_add]
    # Also try chains that pass through the length of another long run, which is then one piece.
    if longest := max((run for run in others if top // 4 < run < top), default=0):
        for start in islice(_star_chains(longest, slack=0), _MOST_STARTS):
            candidates += islice(_star_chains(top, slack=0, start=start), 1)
    return min(candidates, key=products)


def _pieces(run: int, lengths: Sequence[int]) -> int:
    """How many runs of these ascending lengths make up a run, if the longest are taken first."""
    count = 0
    for piece in reversed(lengths):
        taken, run = divmod(run, piece)
        count += taken
    return count


def _run_links(lengths: Sequence[int]) -> Chain:
    """The links that make a run of ones of each length in a star chain."""
    steps = pairwise(lengths)
    return tuple(Link(2**a - 1, b - a, 2 ** (b - a) - 1) for a, b in steps)


def _odd_links(window: int) -> Chain:
    """The links that make all odd numbers of up to `window` bits."""
    odd = [Link(number - 2, 0, 2) for number in range(3, 1 << window, 2)]
    return (Link(1, 1), *odd) if odd else ()


def _covered(goal: int, dictionary: Sequence[Link]) -> Chain:
    """A chain that builds `goal` from its top bit down, by shifting and adding dictionary entries.

    Only odd entries are added, and as few as possible. The chain includes just those links of the
    dictionary that it needs.
    """
    links = {link.value: link for link in reversed(dictionary)}
    odd_entries = [1, *(entry for entry in links if entry % 2)]
    digits = f"{goal:b}"
    value, position = 0, 0
    for start, piece in _fewest_pieces(digits, odd_entries):
        end = start + piece.bit_length()
        link = Link(value, end - position, piece)
        value, position = link.value, end
        if link.base:  # the first piece is in the dictionary already
            links.setdefault(value, link)
    if position < len(digits):
        links.setdefault(goal, Link(value, len(digits) - position))

    def operands(number: int) -> tuple[int, ...]:
        return (links[number].base, links[number].addend) if number > 1 else ()

    return tuple(links[number] for number in sorted(reachable([goal], operands)) if number > 1)


def _fewest_pieces(digits: str, entries: Collection[int]) -> list[tuple[int, int]]:
    """Covers the ones of binary `digits` with few entries, by dynamic programming.

    Gives the position and the entry of each piece. The first piece is chosen to save doublings too,
    since the chain starts from it: each further digit in it is one doubling less.
    """
    by_digits = {f"{entry:b}": entry for entry in entries}
    sizes = sorted({len(text) for text in by_digits}, reverse=True)
    count = [0] * (len(digits) + 1)  # of the pieces that cover the digits from each position on
    best_size = [0] * len(digits)
    for start in reversed(range(len(digits))):
        if digits[start] == "0":
            count[start] = count[start + 1]
            continue
        costs: dict[int, int] = {}
        for size in sizes:
            end = start + size
            if end <= len(digits) and digits[start:end] in by_digits:
                # Doublings that the first entry already holds need not be done again.
                costs[size] = count[end] - size if start == 0 else count[end]
        best_size[start] = min(costs, key=costs.__getitem__)
        count[start] = 1 + count[start + best_size[start]]

    pieces: list[tuple[int, int]] = []
    start = 0
    while start < len(digits):
        if size := best_size[start]:
            pieces.append((start, by_digits[digits[start : start + size]]))
            start += size
        else:
            start += 1
    return pieces

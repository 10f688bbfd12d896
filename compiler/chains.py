"""Short addition chains, for powers and for multiples.

Two searches compete. Small exponents get a shortest star chain. Large ones are cut into pieces
from a dictionary of small odd numbers and runs of ones; the runs come from a chain on their
lengths, which is how the known chains for field inversion work.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

_SEARCHED_BELOW = 1 << 9
_MOST_NODES = 20_000
_MOST_STARTS = 400
_WINDOWS = range(1, 7)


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
    return sum(link.doublings + bool(link.addend) for link in chain)


def binary_chain(goal: int) -> Chain:
    return _covered(goal, ())


@cache
def short_chain(goal: int) -> Chain:
    if goal < _SEARCHED_BELOW:
        numbers = next(_star_chains(goal, slack=0))
        steps = pairwise(numbers)
        return tuple(Link(a, 1) if b == 2 * a else Link(a, 0, b - a) for a, b in steps)
    runs = _run_links(_best_run_lengths(goal))
    candidates = [_covered(goal, (*base, *_odd_links(w))) for w in _WINDOWS for base in (runs, ())]
    return min(candidates, key=lambda chain: (length(chain), len(chain)))


def _star_chains(goal: int, slack: int, start: Sequence[int] = (1,)) -> Iterator[Sequence[int]]:
    """Chains in which each number uses the one before: the shortest, and those `slack` longer."""
    budget, chain = _MOST_NODES if goal >= _SEARCHED_BELOW or slack else -1, list(start)

    def extend(steps: int) -> Iterator[Sequence[int]]:
        nonlocal budget
        budget -= 1
        if chain[-1] == goal:
            yield from [] if steps else [tuple(chain)]
            return
        if steps == 1:
            yield from [(*chain, goal)] if goal - chain[-1] in chain else []
            return
        for earlier in reversed(chain) if steps else ():
            following = chain[-1] + earlier
            if following << steps - 1 < goal or not budget:
                break
            if following <= goal:
                chain.append(following)
                yield from extend(steps - 1)
                chain.pop()

    steps, lengths_left = ((goal - 1) // start[-1]).bit_length(), slack + 1
    while lengths_left and budget:
        found = False
        for result in extend(steps):
            found = True
            yield result
        lengths_left -= found
        steps += 1


def _best_run_lengths(goal: int) -> Sequence[int]:
    """A chain to the length of the top run, whose members best make up the other runs."""
    top, *others = (len(run) for run in re.findall("1+", f"{goal:b}"))
    fallback = [top >> shift for shift in reversed(range(top.bit_length()))]
    fallback = sorted({*fallback, *(half * 2 for half in fallback[:-1])})

    def products(lengths: Sequence[int]) -> int:
        return len(lengths) + sum(_pieces(run, lengths) for run in others)

    candidates = [*_star_chains(top, slack=2), fallback]
    if longest := max((run for run in others if top // 4 < run < top), default=0):
        for start in islice(_star_chains(longest, slack=0), _MOST_STARTS):
            candidates += islice(_star_chains(top, slack=0, start=start), 1)
    return min(candidates, key=products)


def _pieces(run: int, lengths: Sequence[int]) -> int:
    count = 0
    for piece in reversed(lengths):
        count, run = count + run // piece, run % piece
    return count


def _run_links(lengths: Sequence[int]) -> Chain:
    steps = pairwise(lengths)
    return tuple(Link(2**a - 1, b - a, 2 ** (b - a) - 1) for a, b in steps)


def _odd_links(window: int) -> Chain:
    odd = [Link(number - 2, 0, 2) for number in range(3, 1 << window, 2)]
    return (Link(1, 1), *odd) if odd else ()


def _covered(goal: int, dictionary: Sequence[Link]) -> Chain:
    """Spell `goal` with the fewest dictionary entries, and keep only the links that this needs."""
    links = {link.value: link for link in reversed(dictionary)}
    digits = f"{goal:b}"
    value, position = 0, 0
    for start, piece in _spelling(digits, [1, *(entry for entry in links if entry % 2)]):
        end = start + piece.bit_length()
        link = Link(value, end - position, piece)
        value, position = link.value, end
        if link.base:
            links.setdefault(value, link)
    if position < len(digits):
        links.setdefault(goal, Link(value, len(digits) - position))
    needed, pending = set[int](), [goal]
    while pending:
        if (number := pending.pop()) > 1 and number not in needed:
            needed.add(number)
            pending += (links[number].base, links[number].addend)
    return tuple(links[number] for number in sorted(needed))


def _spelling(digits: str, entries: Collection[int]) -> list[tuple[int, int]]:
    """The fewest (position, entry) that cover the ones of `digits`, with a long first entry."""
    spellings = {f"{entry:b}": entry for entry in entries}
    sizes = sorted({len(spelling) for spelling in spellings}, reverse=True)
    cost, choice = [0] * (len(digits) + 1), [0] * len(digits)
    for start in reversed(range(len(digits))):
        if digits[start] == "0":
            cost[start] = cost[start + 1]
            continue
        fitting = [
            n for n in sizes if start + n <= len(digits) and digits[start : start + n] in spellings
        ]
        # Doublings that the first entry already holds need not be done again.
        choice[start] = min(fitting, key=lambda n, at=start: cost[at + n] - (0 if at else n))
        cost[start] = 1 + cost[start + choice[start]]
    pieces, start = list[tuple[int, int]](), 0
    while start < len(digits):
        if choice[start]:
            pieces.append((start, spellings[digits[start : start + choice[start]]]))
        start += choice[start] or 1
    return pieces

"""Orders a ROM's addresses so that paths which part can wait for each other where they meet.

An address ranks after all that can come before it in the same round of the same loops. This is
Bourdoncle's weak topological order.
"""

from collections.abc import Callable, Iterable
from itertools import count

import networkx as nx

Successors = Callable[[int], tuple[Iterable[int], Iterable[int]]]


class Flow:
    def __init__(self, start: int, successors: Successors) -> None:
        self._graph = nx.DiGraph()
        self._ranks: dict[int, int] = {}
        self._latches: dict[tuple[int, int], int] = {}
        """The rank of the end of a round, by each jump to the loop's head."""
        self.exits: dict[int, frozenset[int]] = {}
        """The heads of the loops that the instruction at an address can leave."""
        self.heads: dict[int, int] = {}
        """Of the loops that can be left, by the rank of the end of a round."""
        self.exit_counts: dict[int, int] = {}
        """How many instructions can leave each loop, by its head."""
        self._next_rank = count()
        self._callers: set[int] = set()
        self._called, pending, seen = {start}, [start], set[int]()
        while pending:
            if (address := pending.pop()) not in seen:
                seen.add(address)
                following, called = map(list, successors(address))
                self._graph.add_node(address)
                self._graph.add_edges_from((address, each) for each in following)
                self._called.update(called)
                self._callers.update([address] if called else [])
                pending += following + called
        self._order(self._graph)
        self._unforeseen = next(self._next_rank)

    def rank(self, before: tuple[int, ...], position: tuple[int, ...]) -> tuple[int, ...]:
        """Of a position, given the one that led to it."""
        *calls, address = [self._ranks.get(each, self._unforeseen + each) for each in position]
        return *calls, self._latches.get(_edge(before, position), address)

    def is_last_stretch(self, address: int) -> bool:
        """Whether neither a branch nor a call can follow it in its routine."""
        later = nx.descendants(self._graph, address) | {address} if address in self._graph else ()
        return all(self._graph.out_degree(a) < 2 and a not in self._callers for a in later)

    def _order(self, graph: nx.DiGraph) -> None:
        parts = nx.condensation(graph)
        members = {part: parts.nodes[part]["members"] for part in parts}
        for part in nx.lexicographical_topological_sort(parts, lambda part: min(members[part])):
            first = min(members[part])
            if len(members[part]) > 1 or graph.has_edge(first, first):
                self._order_loop(graph.subgraph(members[part]).copy())
            else:
                self._ranks[first] = next(self._next_rank)

    def _order_loop(self, body: nx.DiGraph) -> None:
        whole = self._graph
        doors = [a for a in body if a in self._called or not set(whole.pred[a]) <= set(body)]
        head = min(doors or body)
        exits = [address for address in body if not set(whole.succ[address]) <= set(body)]
        self.exit_counts[head] = len(exits)
        for address in exits:
            self.exits[address] = self.exits.get(address, frozenset()) | {head}
        back = list(body.in_edges(head))
        body.remove_edges_from(back)
        self._order(body)
        self._latches |= dict.fromkeys(back, latch := next(self._next_rank))
        self.heads |= {latch: head} if exits else {}


def _edge(before: tuple[int, ...], position: tuple[int, ...]) -> tuple[int, int]:
    """Within one routine; a return counts as coming from its call."""
    return before[len(position) - 1] if len(before) >= len(position) else -1, position[-1]

"""Orders a ROM's addresses so that the arms of a branch can wait for each other where they meet.

It takes the successors of each instruction, builds the control-flow graph, and finds its loops as
nested strongly connected components. An address's *rank* is its place in Bourdoncle's weak
topological order: it ranks after every address that can run before it in the same round of the same
loops. The back edges of a loop share one more rank, after the body, which marks the end of a round.
The explorer always advances the states of the lowest rank.
"""

from collections.abc import Callable, Iterable
from itertools import count

import networkx as nx

from ...graphs import reachable

Successors = Callable[[int], tuple[Iterable[int], Iterable[int]]]
"""A function from an address to those that may follow it in its routine, and those it calls."""


class Flow:
    """The ranks and the loops of all the code that can be reached from `start`."""

    def __init__(self, start: int, successors: Successors) -> None:
        self._graph = nx.DiGraph()
        self._ranks: dict[int, int] = {}
        self._latches: dict[tuple[int, int], int] = {}
        """The rank of the end of a round, for each back edge."""
        self.exits: dict[int, frozenset[int]] = {}
        """The heads of the loops that the instruction at an address can leave."""
        self.heads: dict[int, int] = {}
        """The head of each loop that can be left, by the rank of the end of its round."""
        self.exit_counts: dict[int, int] = {}
        """How many instructions can leave each loop, by its head."""
        self._next_rank = count()
        self._callers: set[int] = set()
        """The addresses of the call instructions."""
        self._called = {start}
        """The addresses at which routines begin."""

        def visit(address: int) -> list[int]:
            following, called = map(list, successors(address))
            self._graph.add_node(address)
            self._graph.add_edges_from((address, each) for each in following)
            if called:
                self._called.update(called)
                self._callers.add(address)
            return following + called

        reachable([start], visit)
        self._order(self._graph)
        self._unforeseen = next(self._next_rank)
        """The base for the ranks of addresses that are not in the graph: a computed jump's."""

    def rank(self, before: tuple[int, ...], position: tuple[int, ...]) -> tuple[int, ...]:
        """The rank of a position: one number for each open call, and one for the instruction.

        `before` is the previous position, which shows whether the step has taken a back edge.
        """
        *calls, address = [self._ranks.get(each, self._unforeseen + each) for each in position]
        return *calls, self._latches.get(_edge(before, position), address)

    def is_last_stretch(self, address: int) -> bool:
        """Whether neither a branch nor a call can follow the address in its routine."""
        if address not in self._graph:
            return True
        later = nx.descendants(self._graph, address) | {address}
        return all(self._graph.out_degree(a) < 2 and a not in self._callers for a in later)

    def _order(self, graph: nx.DiGraph) -> None:
        """Ranks the graph's strongly connected components, in topological order."""
        parts = nx.condensation(graph)
        members = {part: parts.nodes[part]["members"] for part in parts}
        for part in nx.lexicographical_topological_sort(parts, lambda part: min(members[part])):
            first = min(members[part])
            if len(members[part]) > 1 or graph.has_edge(first, first):
                self._order_loop(graph.subgraph(members[part]).copy())
            else:
                self._ranks[first] = next(self._next_rank)

    def _order_loop(self, body: nx.DiGraph) -> None:
        """Ranks a loop: removes the edges to its head, and orders what is left."""
        whole = self._graph
        entrances = [a for a in body if a in self._called or not set(whole.pred[a]) <= set(body)]
        head = min(entrances or body)
        exits = [address for address in body if not set(whole.succ[address]) <= set(body)]
        self.exit_counts[head] = len(exits)
        for address in exits:
            self.exits[address] = self.exits.get(address, frozenset()) | {head}
        back_edges = list(body.in_edges(head))
        body.remove_edges_from(back_edges)
        self._order(body)
        latch = next(self._next_rank)
        self._latches |= dict.fromkeys(back_edges, latch)
        if exits:
            self.heads[latch] = head


def _edge(before: tuple[int, ...], position: tuple[int, ...]) -> tuple[int, int]:
    """The edge that a step takes within one routine. A return counts as coming from its call."""
    is_call = len(position) > len(before)
    origin = -1 if is_call else before[len(position) - 1]
    return origin, position[-1]

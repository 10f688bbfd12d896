"""Reachability in a graph that exists only as a function from a node to its successors.

A graph that is built as a whole belongs in networkx, and a topological sort in `graphlib`. Control
flow and operands are no such graphs: their nodes are found during the search.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts and every node that they lead to, each once, in breadth-first order."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:  # the list grows while it is read, and so serves as the queue
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found

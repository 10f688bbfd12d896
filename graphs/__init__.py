"""Searches in a graph that exists only as a function from a node to its successors.

A graph that is built as a whole belongs in networkx, and a topological sort in `graphlib`. Control
flow and operands are no such graphs: their nodes are found during the search.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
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


def post_order(start: Node, successors: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """The start and every node that it leads to, each once, and each after its successors.

    The order is that in which a recursive depth-first search would finish the nodes, but a path
    may be of any length. To fill a cache of results, leave the cached nodes out of `successors`.
    """
    seen = {start}
    path = [(start, iter(successors(start)))]
    while path:
        node, remaining = path[-1]
        for successor in remaining:
            if successor not in seen:
                seen.add(successor)
                path.append((successor, iter(successors(successor))))
                break
        else:
            path.pop()
            yield node

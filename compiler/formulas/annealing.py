"""Simulated annealing: takes a `SearchTask`, and gives cheaper circuits with the same values.

A *trial* makes one random move on a gate graph. The move is accepted if it raises the cost by no
more than an *allowance*, a random amount that is proportional to the temperature. A *pass* is a
series of trials during which the temperature falls. Many short passes run, which start alternately
from the initial graph and from the best graph so far.

The budget counts trials and never seconds, so that the result is the same on every computer.
"""

from collections import Counter
from math import sqrt

from .circuit import Circuit
from .gates import OverBudget, graph_of
from .graph import GateGraph, SearchContext
from .identity import keeps_dependences
from .minors import cross_product_forms
from .refactoring import refactor
from .rescaling import rescale
from .resubstitution import Resubstitution, reuse
from .signs import choose_signs
from .task import Found, SearchTask

_HEATS = (1.2, 1.2, 2.2, 1.8)
"""The starting temperatures, which the passes use in turn. The unit is about one sum's price."""
_COLD = 0.25
"""The last temperature of every pass."""
_TRIALS_OF_A_PASS = 25
"""The length of a pass, in trials per gate. Many short passes find more than a few long ones."""

# If sums run in parallel with products (`Prices.hides_sums`), a circuit with many products first
# gets hotter passes, which can accept an extra product on the way to a form with fewer.
_MANY_PRODUCTS = 8
_HOT_PASSES = 8
_HOT_HEATS = (5, 3)
_TRIALS_OF_A_HOT_PASS = 100
_REFACTORING, _RESUBSTITUTION = 0.55, 0.38
"""The probabilities of these two kinds of move. The remaining trials use `rescale`."""
_FOCUS = 0.3
"""The probability that a move aims at a gate near the last change.

Some changes lower the cost only together with a second change next to them.
"""
_SIGNINGS = 12
"""The most graphs of equal cost that one pass turns into circuits, with `choose_signs`.

A graph's cost leaves out negations, and graphs of equal cost may need different numbers of them.
"""
_MOST_REUSED = 6
"""The most new gates of one move that `reuse` tries as operands for other gates."""
_MOST_RESULTS = 3
_ROUNDING = 1e-6
"""Costs are floats, so a smaller difference than this is no improvement."""


def search(task: SearchTask) -> list[Found]:
    """A few circuits that are cheaper than the task's, the cheapest first."""
    annealer = _Annealer(task)
    written = annealer.start
    annealer.rewrite_cross_products()
    has_cross_product = annealer.start is not written
    if task.prices.hides_sums and len(task.circuit.products) >= _MANY_PRODUCTS:
        trials = _TRIALS_OF_A_HOT_PASS * len(task.circuit.gates)
        for number in range(_HOT_PASSES):
            start = annealer.best if number % 2 else annealer.start
            annealer.run(start, trials, _HOT_HEATS[number % len(_HOT_HEATS)])
        annealer.start = annealer.best
    found = _anneal(annealer, task)
    # Rewriting a cross product saves one product, but may rule out a greater saving. So the written
    # circuit is searched as well.
    if has_cross_product:
        found += _anneal(_Annealer(task), task)
    return sorted(found, key=lambda each: each.cost)[:_MOST_RESULTS]


def _anneal(annealer: "_Annealer", task: SearchTask) -> list[Found]:
    """Spends the task's trials on passes, and gives the improvements found, the cheapest first."""
    passes = max(1, task.trials // (_TRIALS_OF_A_PASS * max(1, len(task.circuit.gates))))
    for number in range(passes):
        if number >= max(len(_HEATS), passes / 3) and not annealer.improvements:
            break  # a formula that has a cheaper form nearly always shows some gain by now
        start = annealer.best if number % 2 else annealer.start
        annealer.run(start, task.trials // passes, _HEATS[number % len(_HEATS)])
    return annealer.improvements[::-1]


class _Annealer:
    """One search: its random state, its best graph, and each improvement in the order found."""

    def __init__(self, task: SearchTask) -> None:
        self._task = task
        self._context = context = SearchContext(task)
        self._resubstitute = Resubstitution(context)
        self._sum_price = min(task.prices.add, task.prices.multiply * 0.4)
        """The unit of temperature."""
        self.start = self.best = graph_of(context)
        first = choose_signs(self.start)
        self._best_cost = first.cost
        self.improvements: list[Found] = []
        # The circuit may be smaller before any move: building the graph merges equal values, and
        # choosing the signs may remove negations.
        if _size(first.circuit) < _size(task.circuit) and keeps_dependences(task, first):
            self.improvements.append(first)

    def rewrite_cross_products(self) -> None:
        """Rewrites each cross product for which that is cheaper, and moves `start` there."""
        while True:
            other = min(cross_product_forms(self.start), key=lambda each: each.cost, default=None)
            if other is None or other.cost >= self.start.cost:
                return
            self.start = other
            self._consider(other)

    def run(self, current: GateGraph, trials: int, heat: float) -> None:
        """Runs one pass from a graph, cooling from `heat`."""
        context = self._context
        signings = Counter[float]()
        near: list[int] = []
        for trial in range(trials):
            if not current.gates:
                return
            temperature = self._sum_price * (heat + (_COLD - heat) * trial / trials)
            allowance = temperature * _exponential(context.random.random())
            if near and context.chance(_FOCUS):
                target = context.pick(near)
            else:
                target = context.pick(list(current.gates))
            candidate = self._neighbour(current, target, allowance)
            if candidate is None or candidate.cost > current.cost + allowance:
                continue
            fresh = [key for key in candidate.gates if key not in current.gates]
            candidate = reuse(candidate, fresh[:_MOST_REUSED])
            changed = {
                key for key, gate in candidate.gates.items() if current.gates.get(key) != gate
            }
            if not changed and candidate.outputs == current.outputs:
                continue
            current, near = candidate, _near(candidate, changed)
            if current.cost < self._best_cost and signings[current.cost] < _SIGNINGS:
                signings[current.cost] += 1
                self._consider(current)

    def _neighbour(self, graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
        """Makes one random move. Gives None if the move fails, or costs more than the allowance."""
        draw, prices = self._context.random.random(), self._task.prices
        # A move pays the full price for each new gate, since savings from fused instructions are
        # known only once the graph is complete. The allowance is raised to make up for that.
        allowance += max(*prices.fused, prices.fused_factor)
        try:
            if draw < _REFACTORING:
                return refactor(graph, target, allowance)
            if draw < _REFACTORING + _RESUBSTITUTION:
                return self._resubstitute(graph, target, allowance)
        except OverBudget:
            return None
        return rescale(graph)

    def _consider(self, graph: GateGraph) -> None:
        """Chooses a graph's signs, and records the circuit if it is the best so far."""
        found = choose_signs(graph)
        if found.cost < self._best_cost - _ROUNDING and keeps_dependences(self._task, found):
            self.best, self._best_cost = graph, found.cost
            self.improvements.append(found)


def _size(circuit: Circuit) -> tuple[int, int]:
    return len(circuit.products), len(circuit.gates)


def _near(graph: GateGraph, changed: set[int]) -> list[int]:
    """The changed gates, and those that read them or their operands."""
    read = set(changed)
    for key in changed:
        read.update((graph.gates[key].left_key, graph.gates[key].right_key))
    return [
        key
        for key, gate in graph.gates.items()
        if key in changed or gate.left_key in read or gate.right_key in read
    ]


def _exponential(uniform: float) -> float:
    """Turns a uniform random number into an exponentially distributed one: about -log(1 - uniform).

    Square roots are used because `math.log` may differ between platforms in its last bit.
    """
    root = 1 - uniform
    for _ in range(4):
        root = sqrt(root)
    return 16 * (1 / root - 1)

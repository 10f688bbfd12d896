"""Simulated annealing over the circuits that have the same values.

The budget counts trials and never seconds, so that the result is the same on every computer.
"""

from math import sqrt

from .circuit import CircuitNode
from .gates import TooDear, graph_of
from .graph import GateGraph, SearchContext
from .identity import keeps_dependences
from .minors import cross_product_forms
from .refactoring import refactor
from .rescaling import rescale
from .resubstitution import Resubstitution, reuse
from .signs import signed
from .task import Found, SearchTask

_HEATS = (1.2, 1.2, 2.2, 1.8)
"""The first temperature of each pass in turn, in sums. Every other pass starts afresh."""
_HOT_HEATS, _HOT_PASSES, _TRIALS_OF_A_HOT_PASS = (5, 3), 8, 100
"""Passes that can afford a product on the way, where that pays. Their trials are for each gate."""
_MANY_PRODUCTS = 8
_COLD = 0.25
_TRIALS_OF_A_PASS = 25
"""For each gate. Many short passes find more than a few long ones."""
_REFACTORING, _RESUBSTITUTION = 0.55, 0.38
"""The shares of those moves. The others rescale."""
_FOCUS = 0.3
"""The share of moves near the last change, which may pay only together with the next."""
_SIGNINGS = 12
"""How many graphs of one cost a pass gives their signs, in the hope of fewer negations."""
_MOST_REUSED = 6
_MOST_RESULTS = 3
_ROUNDING = 1e-6


def search(task: SearchTask) -> list[Found]:
    """A few circuits that are cheaper than the task's, the cheapest first."""
    annealer = _Annealer(task)
    written = annealer.start
    annealer.rewrite_cross_products()
    has_cross_product = annealer.start is not written
    gates = task.circuit.gates
    if task.prices.hides_sums and sum(gate.operation == "mul" for gate in gates) >= _MANY_PRODUCTS:
        for number in range(_HOT_PASSES):
            start = annealer.best if number % 2 else annealer.start
            annealer.run(start, _TRIALS_OF_A_HOT_PASS * len(gates), _HOT_HEATS[number % 2])
        annealer.start = annealer.best
    found = _anneal(annealer, task)
    if has_cross_product:  # that rewriting saves one product, but may hide a greater saving
        found += _anneal(_Annealer(task), task)
    return sorted(found, key=lambda each: each.cost)[:_MOST_RESULTS]


def _anneal(annealer: "_Annealer", task: SearchTask) -> list[Found]:
    """The improvements that the annealer has after the task's trials, the cheapest first."""
    passes = max(1, task.trials // (_TRIALS_OF_A_PASS * max(1, len(task.circuit.gates))))
    for number in range(passes):
        if number >= max(len(_HEATS), passes / 3) and not annealer.improvements:
            break  # a formula that has a cheaper form nearly always shows some gain by now
        start = annealer.best if number % 2 else annealer.start
        annealer.run(start, task.trials // passes, _HEATS[number % len(_HEATS)])
    return annealer.improvements[::-1]


class _Annealer:
    def __init__(self, task: SearchTask) -> None:
        self._task = task
        self._context = context = SearchContext(task)
        self._resubstitute = Resubstitution(context)
        self._unit = min(task.prices.add, task.prices.multiply * 0.4)
        self.start = self.best = graph_of(context)
        first = signed(self.start)
        self._least = first.cost
        self.improvements: list[Found] = []
        # Equal values have merged already, and negations may have gone.
        if _size(first.circuit.gates) < _size(task.circuit.gates) and keeps_dependences(
            task, first
        ):
            self.improvements.append(first)

    def rewrite_cross_products(self) -> None:
        """Wherever that is cheaper. The passes then start from the result."""
        while True:
            other = min(cross_product_forms(self.start), key=lambda each: each.cost, default=None)
            if other is None or other.cost >= self.start.cost:
                return
            self.start = other
            self._consider(other)

    def run(self, current: GateGraph, trials: int, heat: float) -> None:
        context, signings, near = self._context, dict[float, int](), list[int]()
        for trial in range(trials):
            if not current.gates:
                return
            temperature = self._unit * (heat + (_COLD - heat) * trial / trials)
            allowance = temperature * _exponential(context.random.random())
            target = context.pick(near if near and context.chance(_FOCUS) else list(current.gates))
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
            if current.cost < self._least and signings.get(current.cost, 0) < _SIGNINGS:
                signings[current.cost] = signings.get(current.cost, 0) + 1
                self._consider(current)

    def _neighbour(self, graph: GateGraph, target: int, allowance: float) -> GateGraph | None:
        """A move gives up once it has spent more than the allowance."""
        draw, prices = self._context.random.random(), self._task.prices
        allowance += max(*prices.fused, prices.fused_factor)  # a move cannot foresee that saving
        try:
            if draw < _REFACTORING:
                return refactor(graph, target, allowance)
            if draw < _REFACTORING + _RESUBSTITUTION:
                return self._resubstitute(graph, target, allowance)
        except TooDear:
            return None
        return rescale(graph)

    def _consider(self, graph: GateGraph) -> None:
        found = signed(graph)
        if found.cost < self._least - _ROUNDING and keeps_dependences(self._task, found):
            self.best, self._least = graph, found.cost
            self.improvements.append(found)


def _size(gates: list[CircuitNode]) -> tuple[int, int]:
    return sum(gate.operation == "mul" for gate in gates), len(gates)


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
    """About -log(1 - uniform). The library's log may differ between platforms in its last bit."""
    root = 1 - uniform
    for _ in range(4):
        root = sqrt(root)
    return 16 * (1 / root - 1)

"""The passes from the shared IR to a graph.

They run in two groups. `Shaper.prepared` runs once, and leaves no calls, branches or powers. The
machine has only one loop, so all others must be unrolled. `Shaper.graph` does that and lowers the
result. It runs once for each choice of the loop to keep, and once for keeping no loop.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ...fields import Field
from ...isa import Port
from ...isa.kummer.target import KummerTarget
from ..backend import Observer, Pass, Rewrite, Traits, rewrites_in, run_passes, telling_rewrites
from ..deadcode import remove_dead_code
from ..formulas.optimiser import FormulaOptimiser
from ..hoist import hoist_invariants
from ..ir import Function, Kind, Op
from ..plan import Plan, Preset
from ..retiming import retime_swaps
from ..simplify import simplify
from ..strength import reduce_strength
from . import refusals
from .cases import by_cases
from .graph import DataflowGraph
from .lowering import lower_to_graph
from .straighten import unrolled, unrolled_size, without_branches

_MOST_LOOPS = 3
_HOPELESS = 8
"""The number of operations per word of the ROM above which a program is refused at once.

No simplification is expected to shrink a program so much.
"""


class LoopChoice(NamedTuple):
    """A way to map a program's loops to the machine's single loop."""

    loop: Op | None
    """The loop that is not unrolled, or None to unroll all."""
    stretches: bool = False
    """Whether the host may repeat the key's bits, to fill the register."""


class Shaper:
    def __init__(self, target: KummerTarget, field: Field, traits: Traits, preset: Preset) -> None:
        self._target = target
        self._field = field
        self._traits = traits
        self._plan = Plan(preset)

    def prepared(
        self, main: Function, optimiser: FormulaOptimiser | None, observe: Observer
    ) -> tuple[Function, list[Rewrite]]:
        """Runs the passes that come before the choice of loop. Returns the formulas found too."""
        field, plan = self._field, Plan(self._plan.preset)
        passes: list[Pass] = [
            ("inline", lambda main: without_branches(main, field, self._target)),
            ("simplify", self._tidy),
            ("formulas", lambda main: optimiser.run(main, plan) if optimiser else main),
            ("strength", self._without_powers),
        ]
        return run_passes(passes, main, telling_rewrites(observe, plan)), rewrites_in(plan)

    def loops(self, main: Function) -> list[Op | None]:
        """The loops to try keeping, the one that leaves the least code first. None comes last."""
        loops = [op for op in main.body.ops if op.kind is Kind.LOOP]
        return [*sorted(loops, key=partial(unrolled_size, main.body))[:_MOST_LOOPS], None]

    def graph(
        self, main: Function, choice: LoopChoice, inputs: Sequence[Port], observe: Observer
    ) -> DataflowGraph:
        """The graph of a prepared entry. Raises `UserError` if the choice cannot run or fit."""
        target, field = self._target, self._field
        size = unrolled_size(main.body, choice.loop)
        if size > _HOPELESS * target.program.depth:
            raise refusals.too_many_operations(size, main.span, target)
        # The swap that ends one round and the swap that begins the next can merge into one, by the
        # XOR of two neighbouring bits. That suits V2, which swaps by just that XOR. It also pays on
        # two clusters if the program has no lanes, since each swap then costs a product.
        has_lanes = any(op.kind is Kind.PACK for op in main.walk())
        merges = target.units.cswap == "v2" or (target.clusters > 1 and not has_lanes)

        def unroll(main: Function) -> Function:
            return self._tidy(by_cases(unrolled(main, field, choice.loop), field))

        def retime(main: Function) -> Function:
            return hoist_invariants(self._tidy(retime_swaps(main, field, merges)), self._plan)

        passes: list[Pass] = [("unroll", unroll), ("retime", retime)]
        shaped = run_passes(passes, main, observe)
        graph = lower_to_graph(shaped, inputs, target, field, choice.stretches)
        observe("graph", partial(str, graph))
        fewest_words = 2 * len(list(graph.operations)) + 1  # the READs, the WRITEs and the END
        if fewest_words > target.program.depth:
            raise refusals.too_many_words(None, graph, target)
        return graph

    def _tidy(self, main: Function) -> Function:
        for _ in range(2):
            main = remove_dead_code(simplify(main, self._field))
        return main

    def _without_powers(self, main: Function) -> Function:
        reduced = reduce_strength(main, self._field, self._traits, self._plan)
        return self._tidy(without_branches(reduced, self._field, self._target))

"""The passes from the shared IR to a graph: one graph for each loop that could be the machine's."""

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
"""Operations for each word of the ROM, beyond which no simplification is expected to help."""


class LoopChoice(NamedTuple):
    kept: Op | None
    """The loop that is not unrolled."""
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
        field, plan = self._field, Plan(self._plan.preset)
        passes: list[Pass] = [
            ("inline", lambda main: without_branches(main, field, self._target)),
            ("simplify", self._tidy),
            ("formulas", lambda main: optimiser.run(main, plan) if optimiser else main),
            ("strength", self._without_powers),
        ]
        return run_passes(passes, main, telling_rewrites(observe, plan)), rewrites_in(plan)

    def loops(self, main: Function) -> list[Op | None]:
        """The loops that are worth keeping, the most promising first; None keeps none."""
        loops = [op for op in main.body.ops if op.kind is Kind.LOOP]
        return [*sorted(loops, key=partial(unrolled_size, main.body))[:_MOST_LOOPS], None]

    def graph(
        self, main: Function, shape: LoopChoice, inputs: Sequence[Port], observe: Observer
    ) -> DataflowGraph:
        """Raises `UserError` if the machine cannot run the program in that shape."""
        target, field, kept = self._target, self._field, shape.kept
        if (size := unrolled_size(main.body, kept)) > _HOPELESS * target.program.depth:
            raise refusals.too_many_operations(size, main.span, target)
        has_lanes = any(op.kind is Kind.PACK for op in main.walk())
        merges = target.units.cswap == "v2" or (target.clusters > 1 and not has_lanes)
        passes: list[Pass] = [
            ("unroll", lambda main: self._tidy(by_cases(unrolled(main, field, kept), field))),
            ("retime", lambda main: self._hoisted(self._tidy(retime_swaps(main, field, merges)))),
        ]
        graph = lower_to_graph(
            run_passes(passes, main, observe), inputs, target, field, shape.stretches
        )
        observe("graph", partial(str, graph))
        if 2 * sum(1 for _ in graph.operations) >= target.program.depth:
            raise refusals.too_many_words(None, graph, target)
        return graph

    def _tidy(self, main: Function) -> Function:
        for _ in range(2):
            main = remove_dead_code(simplify(main, self._field))
        return main

    def _without_powers(self, main: Function) -> Function:
        reduced = reduce_strength(main, self._field, self._traits, self._plan)
        return self._tidy(without_branches(reduced, self._field, self._target))

    def _hoisted(self, main: Function) -> Function:
        return hoist_invariants(main, self._plan)

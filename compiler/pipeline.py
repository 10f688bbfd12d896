"""The compiler as a list of passes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ..diagnostics import Source, UserError, limits
from ..fields import Field
from ..isa import Port, Target
from ..language import Program
from ..language import tree as t
from ..language.interpreter import value_count
from ..language.types import BIT, FIELD, flatten, leaves
from .backend import Backend, Draft, Interface, Observer, Traits
from .deadcode import remove_dead_code
from .hoist import hoist_invariants
from .inline import inline
from .integers import legalise_integers
from .ir import Function, Kind, Timing
from .lower import lower
from .microecc.backend import PASSES as MICROECC_PASSES
from .microecc.backend import MicroeccBackend
from .microecc.machine import Machine
from .plan import Plan
from .printing import ir_text
from .ranges import Range
from .search import Level, best_attempt
from .secrecy import infer_secrecy
from .simplify import simplify
from .speculate import speculate
from .strength import reduce_strength

PASSES = ("lower", "integers", "inline", "simplify", "strength", *MICROECC_PASSES)

Pass = tuple[str, Callable[[Function], Function]]


@dataclass(frozen=True)
class Compiled:
    assembly: str
    estimated_cycles: float
    is_balanced: bool
    """No branch and no loop of the source depends on an input, unless it is balanced."""


def compile_program(
    program: Program,
    target: Target,
    level: Level,
    file_name: Callable[[Source], str],
    observe: Observer | None = None,
) -> Compiled:
    """`file_name` says what the assembly calls each source file."""
    routine, field = program.routine, program.curve.field
    machine = Machine(target, field, program.curve.field_span)
    inputs = list(_ports(routine.inputs, field, target, routine.rejects))
    outputs = list(_ports(routine.outputs, field, target, checked=False))
    backend = MicroeccBackend(machine, Interface(inputs, outputs, file_name), for_size=level == "s")
    with limits.deep_recursion():
        main = _analysed(routine, field, backend.traits, inputs, observe or _ignore)
        best = best_attempt(level, _Drafter(main, field, backend, _ignore).draft)
        if observe and (finish := _Drafter(main, field, backend, observe).draft(best.plan).finish):
            finish()
    varies = any(
        op.kind is Kind.REPEAT or (op.kind is Kind.IF and op.detail is not Timing.BALANCED)
        for op in main.walk()
    )
    return Compiled(best.draft.assembly, best.draft.cycles, not varies)


def _analysed(
    routine: t.Routine, field: Field, traits: Traits, inputs: list[Port], observe: Observer
) -> Function:
    """The passes that can refuse a program. They run once, so every level refuses the same."""
    main = lower(routine, field, traits.slot_bits)
    pairs = list(zip(main.body.params, inputs, strict=True))
    infer_secrecy(main, [value for value, port in pairs if port.secret])
    observe("lower", partial(ir_text, main))
    ranges = [Range(0, port.loadable_count(field, traits.slot_bits) - 1) for port in inputs]
    main = legalise_integers(remove_dead_code(main, keep_field_work=True), field, traits, ranges)
    observe("integers", partial(ir_text, main))
    return main


def _passes(field: Field, traits: Traits, plan: Plan) -> list[Pass]:
    def tidy(main: Function) -> Function:
        if plan.optimises:
            return remove_dead_code(simplify(main, field))
        return remove_dead_code(main, keep_field_work=True)

    def optimise(main: Function) -> Function:
        return hoist_invariants(tidy(tidy(main)), plan) if plan.optimises else main

    return [
        ("inline", lambda main: inline(main, field, plan, traits.words)),
        ("simplify", optimise),
        (
            "strength",
            lambda main: tidy(speculate(reduce_strength(main, field, traits, plan), field)),
        ),
    ]


class _Drafter:
    """Many plans differ only in the back end, and share the work of the passes before it."""

    def __init__(self, main: Function, field: Field, backend: Backend, observe: Observer) -> None:
        self._main = main
        self._field = field
        self._backend = backend
        self._observe = observe
        self._done: list[tuple[Plan, Function]] = []

    def draft(self, plan: Plan) -> Draft:
        main = next((main for earlier, main in self._done if plan.adopt(earlier)), None)
        if main is None:
            main, shared = self._main, Plan(plan.preset, plan.answers)
            for name, run in _passes(self._field, self._backend.traits, shared):
                main = run(main)
                self._observe(name, partial(ir_text, main))
            self._done.append((shared, main))
            plan.adopt(shared)
        return self._backend.draft(main, plan, self._observe)


def _ports(
    parameters: tuple[t.Parameter, ...], field: Field, target: Target, checked: bool
) -> Iterator[Port]:
    slot_bits = target.data.element_bits
    for parameter in parameters:
        parts = list(leaves(parameter.type, parameter.name))
        defaults = [None] * len(parts) if parameter.default is None else flatten(parameter.default)
        for (name, type), default in zip(parts, defaults, strict=True):
            bits = (value_count(type, field.size) - 1).bit_length()
            if bits > slot_bits:
                message = f"`{name}` has {bits} bits, and a slot of {target.name} holds {slot_bits}"
                raise UserError(message, parameter.span, "split it into narrower scalars")
            kind = "field" if type is FIELD else "bit" if type is BIT else "scalar"
            secret, random = parameter.secret, parameter.random
            yield Port(name, kind, bits, None, "plain", secret, random, checked, default)


def _ignore(name: str, text: Callable[[], str]) -> None:
    pass

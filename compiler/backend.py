"""What the shared passes need to know of a family, and what its back end gives back."""

import os
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, Protocol

from ..diagnostics import Diagnostic, Source, Span, UserError
from ..isa import Port
from .formulas.task import Prices
from .ir import Function, Modulus
from .kummer.schedule import Schedule
from .plan import Plan
from .printing import ir_text
from .verifier import verify

Level = Literal["0", "1", "2", "s"]

Observer = Callable[[str, Callable[[], str]], None]
"""Is told the name of each finished pass, and how to print its result."""


def ignore(name: str, text: Callable[[], str]) -> None:
    """The observer that wants nothing."""


Pass = tuple[str, Callable[[Function], Function]]


def run_passes(passes: Sequence[Pass], main: Function, observe: Observer) -> Function:
    for name, run in passes:
        main = run(main)
        if "UCURVE_VERIFY_IR" in os.environ:
            verify(main, name)
        observe(name, partial(ir_text, main))
    return main


class LaneCrossing(UserError):
    """The machine cannot keep the program's lanes apart, but might run them one after another."""


class ScalarProduct(UserError):
    """The target's integer instructions cannot multiply, but its field's might."""


@dataclass(frozen=True)
class Interface:
    """An entry, whose ports have places if pinned, and what the assembly calls each source."""

    name: str
    span: Span
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    file_name: Callable[[Source], str]
    is_routine: bool = False
    """A formula on its own. Its inputs stay as they are, unless an output takes their place."""
    returns: bool = False
    wipes: bool = False

    @property
    def ports(self) -> list[Port]:
        return [*self.inputs, *self.outputs]

    @property
    def keeps_inputs(self) -> bool:
        return self.is_routine and not self.wipes


@dataclass(frozen=True)
class Traits:
    name: str
    words: int
    add_cycles: int
    multiply_cycles: int
    slot_bits: int
    """An input of this width can be compared, and its bits read."""
    integer_modulus: int
    """Integer arithmetic is right modulo this."""
    converts_below: int
    """Integers below this can be taken into the field."""
    operations: Container[str]
    """What it can do, by the names in `operations.py`."""
    prices: Callable[[bool], Prices]
    """What field operations cost: in cycles, or if it is told so, in words."""
    slots: int | None = None
    """How many values it can hold, if that is ever a limit."""
    testable_bits: Callable[[], Sequence[int]] = tuple
    """The positions of the bits that it can test without `operations.BIT`, the cheapest first."""
    modulus: Callable[[int], Modulus] = Modulus
    """How it works modulo a number."""
    word_price: float = 1e-4
    """At -O 2 a word must save this share of the run time, or the ROM keeps the room."""
    lanes: int = 1
    """How many datapaths run in lock-step."""
    is_generic: bool = False
    """The shape of the code must not depend on the size of the field, or on a loop's length."""


@dataclass(frozen=True)
class CodeCandidate:
    """Code for one plan. Until it is finished, its size and time are lower estimates."""

    words: int
    cycles: float
    excess: int = 0
    """How far it is from fitting, in words, slots and return levels."""
    why_not: UserError | None = None
    finish: Callable[[], "CodeCandidate"] | None = None
    assembly: str = ""
    operations: int | None = None
    is_hopeless: bool = False
    """No other plan can make it fit."""
    loop: tuple[int, int] | None = None
    """The cycles of a round of the loop that was scheduled, and their lower bound."""


class Rewrite(NamedTuple):
    """Arithmetic that the formula search has replaced. The counts are such as `8M + 10A`."""

    formulas: tuple[str, ...]
    span: Span
    before: str
    after: str
    pressure: int
    """How many values it has live at once."""

    def __str__(self) -> str:
        name = ", ".join(self.formulas) or f"line {self.span.line}"
        return f"{name}: {self.before} -> {self.after}"


def rewrites_in(plan: Plan) -> list[Rewrite]:
    return [answer for answer, _ in plan.asked.values() if isinstance(answer, Rewrite)]


def telling_rewrites(observe: Observer, plan: Plan) -> Observer:
    """An observer that hears what the formula search found, before the IR of that pass."""

    def tell(name: str, text: Callable[[], str]) -> None:
        found = rewrites_in(plan) if name == "formulas" else []
        observe(name, lambda: "".join(f"# {rewrite}\n" for rewrite in found) + text())

    return tell


@dataclass(frozen=True)
class Compiled:
    assembly: str
    estimated_cycles: float
    is_balanced: bool = True
    """No branch and no loop of the source depends on an input, unless it is balanced."""
    warnings: Sequence[Diagnostic] = ()
    operations: int | None = None
    """In one run, where that measures the time to simulate it better than cycles do."""
    period: int | None = None
    lower_bound: int | None = None
    """On the period of the scheduled loop, or without one on the cycles."""
    schedules: Sequence[Schedule] = ()
    exact_cycles: Sequence[int] = ()
    """Of each entry, where a schedule gives them."""
    curves: Sequence[str] = ()
    """Those that the same program serves, if it was to serve several."""
    rewrites: Sequence[Rewrite] = ()


class Backend(Protocol):
    traits: Traits

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        """`interfaces` are those of `main.entries`."""
        ...

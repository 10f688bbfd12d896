"""The contract between the shared passes and a back end.

A back end describes its target by `Traits`, is given the IR with an `Interface` for each entry, and
returns `Compiled`. An `Observer` sees the result of each pass on the way, for `--dump`.
"""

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
"""A callback that gets the name of each finished pass, and a function that prints its result."""


def ignore(name: str, text: Callable[[], str]) -> None:
    """The observer that wants nothing."""


Pass = tuple[str, Callable[[Function], Function]]


def run_passes(passes: Sequence[Pass], main: Function, observe: Observer) -> Function:
    """Runs the passes in order. With `UCURVE_VERIFY_IR` set, the IR is checked after each."""
    for name, run in passes:
        main = run(main)
        if "UCURVE_VERIFY_IR" in os.environ:
            verify(main, name)
        observe(name, partial(ir_text, main))
    return main


class LaneCrossing(UserError):
    """The error that the machine cannot run the program's lanes side by side.

    `pipeline.py` then compiles again, with the lanes one after another.
    """


class ScalarProduct(UserError):
    """The error that the target's integer instructions cannot multiply.

    `pipeline.py` then compiles again, with the field's instructions for integers.
    """


@dataclass(frozen=True)
class Interface:
    """What a host or a caller sees of an entry. Only its pinned ports have places yet."""

    name: str
    span: Span
    inputs: Sequence[Port]
    outputs: Sequence[Port]
    file_name: Callable[[Source], str]
    """Gives the name by which the assembly refers to a source file."""
    is_routine: bool = False
    """Whether the entry is a formula on its own, and not a program."""
    returns: bool = False
    """Whether the entry ends by returning to a caller."""
    wipes: bool = False
    """Whether the entry clears data memory on every exit."""

    @property
    def ports(self) -> list[Port]:
        return [*self.inputs, *self.outputs]

    @property
    def keeps_inputs(self) -> bool:
        """Whether the inputs must outlast a run, unless an output takes their place."""
        return self.is_routine and not self.wipes


@dataclass(frozen=True)
class Traits:
    """All that the shared passes may know of a target."""

    name: str
    words: int
    """The number of words of program memory that the code may use."""
    add_cycles: int
    multiply_cycles: int
    slot_bits: int
    """The width of the widest input that can be compared, and whose bits can be read."""
    integer_modulus: int
    """The number at which integer arithmetic wraps around."""
    converts_below: int
    """The limit below which an integer can be taken into the field."""
    operations: Container[str]
    """What the target can do, by the names in `operations.py`."""
    prices: Callable[[bool], Prices]
    """Gives the costs of field operations: in words if its argument is true, else in cycles."""
    slots: int | None = None
    """How many values the target can hold, if that is ever a limit."""
    testable_bits: Callable[[], Sequence[int]] = tuple
    """Gives the bit positions that can be tested without `operations.BIT`, the cheapest first."""
    modulus: Callable[[int], Modulus] = Modulus
    """Says how the target works modulo a number."""
    word_price: float = 1e-4
    """The share of the run time that one more word must save to be worth its room, at -O 2."""
    lanes: int = 1
    """How many datapaths run in lock-step."""
    is_generic: bool = False
    """Whether one ROM must serve several curves (`--any-curve`).

    The shape of the code must then not depend on the field's size, or on the lengths of loops.
    """


@dataclass(frozen=True)
class CodeCandidate:
    """The code for one plan. Until `finish` has run, `words` and `cycles` are lower estimates."""

    words: int
    cycles: float
    excess: int = 0
    """How far the code is from fitting, in words, slots and return levels."""
    why_not: UserError | None = None
    """The error to report if the code does not fit."""
    finish: Callable[[], "CodeCandidate"] | None = None
    """Does the costly rest of the work, such as allocation. None if nothing is left to do."""
    assembly: str = ""
    operations: int | None = None
    """See `Compiled.operations`."""
    is_hopeless: bool = False
    """Whether the code is so far from fitting that no other plan is worth trying."""
    loop: tuple[int, int] | None = None
    """The cycles of a round of the loop that was scheduled, and their lower bound."""


class Rewrite(NamedTuple):
    """Arithmetic that the formula search has replaced. The counts are such as `8M + 10A`."""

    formulas: tuple[str, ...]
    span: Span
    before: str
    after: str
    pressure: int
    """The most values that the new arithmetic has live at once."""

    def __str__(self) -> str:
        name = ", ".join(self.formulas) or f"line {self.span.line}"
        return f"{name}: {self.before} -> {self.after}"


def rewrites_in(plan: Plan) -> list[Rewrite]:
    """The results of the formula search that the plan has taken."""
    return [answer for answer, _ in plan.asked.values() if isinstance(answer, Rewrite)]


def telling_rewrites(observe: Observer, plan: Plan) -> Observer:
    """Wraps an observer, so that the text of the pass `formulas` begins with its rewrites."""

    def tell(name: str, text: Callable[[], str]) -> None:
        found = rewrites_in(plan) if name == "formulas" else []
        observe(name, lambda: "".join(f"# {rewrite}\n" for rewrite in found) + text())

    return tell


@dataclass(frozen=True)
class Compiled:
    """The assembly text of one ROM, and what the compiler knows of its timing."""

    assembly: str
    estimated_cycles: float
    is_balanced: bool = True
    """Whether every branch is balanced and every loop counted, so that no input steers the time."""
    warnings: Sequence[Diagnostic] = ()
    operations: int | None = None
    """The number of operations in one run, for estimating how long a simulation takes.

    It is None if the cycles are the better estimate.
    """
    period: int | None = None
    """The cycles of one round of the scheduled loop."""
    lower_bound: int | None = None
    """A lower bound on `period`, or on the cycles if there is no scheduled loop."""
    schedules: Sequence[Schedule] = ()
    exact_cycles: Sequence[int] = ()
    """The cycles of each entry, where a schedule gives them."""
    curves: Sequence[str] = ()
    """The names of the curves that the program serves, under `--any-curve`."""
    rewrites: Sequence[Rewrite] = ()


class Backend(Protocol):
    traits: Traits

    def generate(
        self, main: Function, interfaces: Sequence[Interface], observe: Observer
    ) -> Compiled:
        """Compiles the analysed IR. There is an interface for each of `main.entries`."""
        ...

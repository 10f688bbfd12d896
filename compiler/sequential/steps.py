"""The lowest layer of instruction selection: turns rules into steps on virtual registers.

It also provides the operands. A constant that no bank can hold is computed once in a routine. A
condition is tested where it is used, unless a flag or a register still holds its outcome.

`rules/conditions.py` explains a condition's forms, carriers, routes and endings.
"""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from ...diagnostics import Span, brief
from ...isa.sequential.expressions import Expression, constant, substituted
from ...isa.sequential.instructions import Role
from ..ir import Bindings, Const, Kind, Operand, Type, Value, made_by
from ..machine.code import Node, Register
from ..operations import TestForm, forms_of
from .code import ConstantRead, Copy, Jump, Source, Step, constant_name
from .constants import Recipes
from .machine import InstructionSet
from .rules.conditions import ConditionRule, ConditionUse, seen_through
from .rules.goals import in_register, is_flag
from .rules.rule import Rule

Given = Register | int
"""An input of a rule. A number is a constant."""
_PRICE_OF_A_STEP = 0.01
"""The price of an instruction that computes a constant. It runs once, so it only breaks ties."""


class HeldCondition(NamedTuple):
    """The outcome of a test, in a flag or a register."""

    carrier: str
    """The form in which the outcome is held: a flag, or a way to encode it in `register`."""
    register: Register | None
    truth: bool
    """True if the carrier holds the condition itself, and False if it holds its negation."""


class PendingTest(NamedTuple):
    """The steps of a test, which are not yet in the code, and the rule that will use its result."""

    steps: list[Node]
    ending: ConditionRule
    """The rule for the branch, selection or swap that follows the steps."""
    inputs: Sequence[Given]
    """The operands in which the ending finds the condition. There are none if a flag has it."""
    truth: bool
    """True if the ending gets the condition itself, and False if it gets its negation."""


class StepMaker:
    """Makes steps from rules, and remembers which conditions and constants are available."""

    def __init__(self, machine: InstructionSet, recipes: Recipes) -> None:
        self._machine = machine
        self._recipes = recipes
        self._registers: dict[Value, Register] = {}
        self._held: dict[Operand, HeldCondition] = {}
        """The conditions whose outcomes are still in a flag or a register, and need no new test."""
        self._is_padded = False
        """Whether the current code is in a balanced arm. Padding may then be inserted anywhere and
        overwrite flags, so no outcome in a flag can be reused."""
        self._preamble: list[Node] = []
        """The code that computes the new constants, and is yet to be placed."""
        self._computed: dict[int, Register] = {}
        """The registers of the constants that the current routine computes."""

    # Operands

    def _given(self, operand: Operand, is_tested: bool = False) -> Given:
        """An operand as a rule's input.

        An integer constant is reduced by the modulus of integer arithmetic, which is p on a core
        that counts in the field. With `is_tested` it is only cut to a slot's width, since a
        comparison with p, for example, needs p itself.
        """
        if isinstance(operand, Value):
            return self._registers[operand]
        if is_tested and operand.type is not Type.FIELD:
            return operand.value % (1 << self._machine.traits.slot_bits)
        return self._stored(operand)

    def _stored(self, operand: Const) -> int:
        """A constant of the IR as data memory holds it."""
        if operand.type is Type.FIELD:
            return self._machine.stored(operand.value)
        return operand.value % self._machine.traits.integer_modulus

    def _price(self, value: int) -> float:
        """The price of having a constant, which is nothing if a bank can hold it."""
        return _PRICE_OF_A_STEP * self._recipes.length(value)

    def _source(self, given: Given, span: Span) -> Source:
        """The operand that reads an input.

        If a constant must be computed, the code for it joins the preamble.
        """
        if isinstance(given, Register):
            return given
        if self._machine.banks_of(given):
            return ConstantRead(given)
        if given not in self._computed:
            recipe = self._recipes.of(given)
            if recipe is None:
                remedy = "`data.preloaded`, a table in `constants`, or an immediate"
                raise self._machine.lacks(f"make the constant {brief(given)}", span, remedy)
            register = Register(constant_name(given), span)
            steps = self._steps(
                recipe.rule, {**recipe.inputs, "r": register}, span, sets_flags=False
            )
            self._preamble += steps
            self._computed[given] = register
        return self._computed[given]

    # Rules

    def _steps(
        self, rule: Rule, names: Mapping[str, Given], span: Span, sets_flags: bool = True
    ) -> list[Node]:
        """The nodes of a rule, with `names` giving its inputs and results.

        Unless the rule has one step, its results must be registers that are none of the inputs.
        `sets_flags` is false for code that is placed elsewhere, and so overwrites no flag here.
        """
        values = dict(names)
        nodes: list[Node] = []

        def value_of(argument: str | int) -> Given:
            if isinstance(argument, int):
                return argument
            return values.setdefault(argument, Register(None, span))

        for opcode, arguments in rule.steps:
            if opcode is None:
                result, source = map(value_of, arguments)
                assert isinstance(result, Register)
                nodes.append(Copy(result, self._source(source, span), span))
                continue
            operands: list[Source | int] = []
            for operand, argument in zip(opcode.operands, arguments, strict=True):
                given = 0 if operand.role is Role.TARGET else value_of(argument)
                operands.append(self._source(given, span) if operand.role is Role.SLOT else given)
            step = Step(opcode, tuple(operands), span)
            copy = _as_copy(step) if len(rule.steps) > 1 else None
            nodes += [copy] if copy else self._with_constants_in_reach(step)
            if sets_flags:
                self._forget_flags(*map(in_register, opcode.registers_written))
        return nodes

    def _with_constants_in_reach(self, step: Step) -> list[Node]:
        """The step, after copies of the constants that the bank rule does not let it read."""
        machine = self._machine

        def is_possible(banks: tuple[str, ...]) -> bool:
            for source, bank in zip(step.slots, banks, strict=True):
                is_constant = isinstance(source, ConstantRead)
                if bank not in (machine.banks_of(source.value) if is_constant else machine.slots):
                    return False
            return True

        copies: list[Node] = []
        for read in [each for each in step.operands if isinstance(each, ConstantRead)]:
            if not any(map(is_possible, machine.permitted(step.opcode))):
                register = Register(None, step.span)
                copies.append(Copy(register, read, step.span))
                step.operands = tuple(register if x is read else x for x in step.operands)
        return [*copies, step]

    # Conditions

    def _forget_flags(self, *flags: str) -> None:
        if flags:
            self._held = {x: held for x, held in self._held.items() if held.carrier not in flags}

    def _forget_all_flags(self) -> None:
        self._forget_flags(*self._machine.book.flags)

    def _test(
        self, condition: Operand, use: ConditionUse, span: Span, jump_if: bool | None = None
    ) -> PendingTest | None:
        """The cheapest test of a condition for this use, or None if the target has none.

        `jump_if` is the value of the condition for which a branch should preferably be taken, or
        None if either will do.
        """
        machine, truth = self._machine, True
        while negation := made_by(condition, Kind.NOT):
            condition, truth = negation.operands[0], not truth
        jump_if = seen_through(jump_if, truth)
        held = self._held.get(condition)
        if held and not (self._is_padded and is_flag(held.carrier)):
            wanted = seen_through(jump_if, held.truth)
            if ending := machine.conditions.ending(held.carrier, use, wanted):
                inputs: list[Given] = [held.register] if held.register else []
                return PendingTest([], ending, inputs, truth == held.truth)
        if isinstance(condition, Value) and condition.op:
            op = condition.op
            kind, operands, span, names = op.kind, op.operands, op.span, condition.bindings
        elif isinstance(condition, Value) and condition not in self._registers:
            raise machine.lacks("keep a subroutine's flag until here", span, "a second flag")
        else:
            kind, operands, names = Kind.IS_SET, [condition], ()
        forms = forms_of(kind, operands, machine.field.size, machine.traits.slot_bits)
        forms = [form for form in forms if machine.is_worth_trying(form.name)]
        found = self._cheapest_test(forms, use, jump_if, span, names)
        if found is None:
            return None
        tested, held = found
        # A test in a balanced arm gets a dummy test opposite it. So after the branch, the flag
        # holds this outcome on one path only.
        flags_last = machine.copies_keep_flags and not self._is_padded
        if held and (flags_last or not is_flag(held.carrier)):
            self._held[condition] = held
        return tested._replace(truth=tested.truth == truth)

    def _cheapest_test(
        self,
        forms: Sequence[TestForm],
        use: ConditionUse,
        jump_if: bool | None,
        span: Span,
        names: Bindings = (),
    ) -> tuple[PendingTest, HeldCondition | None] | None:
        """The test for the cheapest of a condition's forms, and where it leaves the outcome.

        Gives None if no form has a route. `names` are the source's names for the condition.
        """
        options = [(form, self._route_cost(form, use, jump_if)) for form in forms]
        form, cost = min(options, key=lambda option: option[1])
        if cost == inf:
            return None
        inputs = [self._given(operand, is_tested=True) for operand in form.operands]
        wanted = seen_through(jump_if, form.truth)
        route = self._machine.conditions.route(form.name, use, wanted, _constants(inputs))
        assert route
        steps: list[Node] = []
        truth, held = form.truth, None
        for test in route.tests:
            given = dict(zip("xy", inputs, strict=False))
            if is_flag(test.carrier):
                result, inputs = None, []
            else:
                given["r"] = result = Register(None, span)
                inputs = [result]
            steps += self._steps(test.rule, given, span)
            if not test.keeps_truth:
                truth = not truth
            held = HeldCondition(test.carrier, result, truth)
        if held == HeldCondition(in_register("flag"), None, True) and isinstance(steps[-1], Step):
            steps[-1].flag_names = names
        return PendingTest(steps, route.ending, inputs, truth), held

    def _route_cost(self, form: TestForm, use: ConditionUse, jump_if: bool | None) -> float:
        """The cycles of a form's cheapest route, with its constants; infinite if it has none."""
        constants = _constants(
            [
                self._given(x, is_tested=True) if isinstance(x, Const) else None
                for x in form.operands
            ]
        )
        wanted = seen_through(jump_if, form.truth)
        route = self._machine.conditions.route(form.name, use, wanted, constants)
        if route is None:
            return inf
        return route.cycles + sum(map(self._price, constants.values()))

    def _jump(self, tested: PendingTest, span: Span) -> tuple[list[Node], bool]:
        """The nodes of a test with its jump, and the condition's value that takes the jump."""
        ending = tested.ending
        *copies, step = self._steps(ending.rule, dict(zip("xy", tested.inputs, strict=False)), span)
        assert isinstance(step, Step)
        jump = Jump(step.opcode, step.operands, span, opposite=ending.opposite)
        return [*copies, *tested.steps, jump], ending.truth == tested.truth

    def _choice(self, tested: PendingTest, names: dict[str, Given], span: Span) -> list[Node]:
        """The nodes of a selection or a swap.

        The copies with which its rule begins go before the test, so that they cannot overwrite the
        flag.
        """
        names |= dict(zip("c", tested.inputs, strict=False))
        steps = self._steps(tested.ending.rule, names, span)
        early: list[Node] = []
        while isinstance(steps[0], Copy) and steps[0].source not in tested.inputs:
            early.append(steps.pop(0))
        return [*early, *tested.steps, *steps]


def _as_copy(step: Step) -> Copy | None:
    """The step as a `Copy`, which allocation may remove; or None if it is no copy.

    A step is a copy if its meaning simplifies to one source once its constants are filled in.
    """
    results = step.opcode.meaning.results
    if len(results) > 1:
        return None
    given = step.operands_by_name
    known: dict[str, Expression] = {}
    for name, operand in given.items():
        if isinstance(operand, ConstantRead):
            assert isinstance(operand.value, int)  # the curves' versions are merged later
            known[name] = constant(operand.value)
    ((result_name, expression),) = results.items()
    (simplified,) = substituted([expression], known)
    result, source = given.get(result_name), given.get(simplified.detail)
    if isinstance(result, Register) and isinstance(source, Register):
        return Copy(result, source, step.span)
    return None


def _constants(inputs: Sequence[Given | None]) -> dict[str, int]:
    """The constants among a test's inputs, by the names that rules give them."""
    return {name: x for name, x in zip("xy", inputs, strict=False) if isinstance(x, int)}

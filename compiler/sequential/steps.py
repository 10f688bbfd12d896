"""Turns rules into steps on registers: for arithmetic, for constants, and for conditions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...diagnostics import Span, brief
from ...isa.sequential.expressions import constant, substituted
from ...isa.sequential.instructions import Role
from ..ir import Bindings, Const, Kind, Operand, Type, Value, made_by
from ..machine.code import Node, Register
from ..operations import TestForm, forms_of
from .code import ConstantRead, Copy, Jump, Source, Step
from .constants import Recipes
from .machine import InstructionSet
from .rules.conditions import ConditionRule, ConditionUse
from .rules.goals import in_register, is_flag
from .rules.rule import Rule

Given = Register | int
"""An input of a rule. A number is a constant."""
_PRICE_OF_A_STEP = 0.01
"""Towards a constant. It is computed only once, so this merely decides between equals."""


class HeldCondition(NamedTuple):
    """The outcome of a test, in a flag or a register."""

    carrier: str
    register: Register | None
    truth: bool


class PendingTest(NamedTuple):
    """The steps of a test, which are not yet in the code, and the rule that is to take it."""

    steps: list[Node]
    ending: ConditionRule
    inputs: Sequence[Given]
    truth: bool
    """What the ending sees if the condition holds."""


class StepMaker:
    def __init__(self, machine: InstructionSet, recipes: Recipes) -> None:
        self._machine = machine
        self._recipes = recipes
        self._registers: dict[Value, Register] = {}
        self._held: dict[Operand, HeldCondition] = {}
        self._is_padded = False
        """Then padding may come between any two nodes, and spoil the flags."""
        self._preamble: list[Node] = []
        """The code that computes the new constants, and is yet to be placed."""
        self._computed: dict[int, Register] = {}

    # Operands

    def _given(self, operand: Operand, is_tested: bool = False) -> Given:
        if isinstance(operand, Value):
            return self._registers[operand]
        if is_tested and operand.type is not Type.FIELD:
            return operand.value % (1 << self._machine.traits.slot_bits)
        return self._stored(operand)

    def _stored(self, operand: Const) -> int:
        if operand.type is Type.FIELD:
            return self._machine.stored(operand.value)
        return operand.value % self._machine.traits.integer_modulus

    def _price(self, value: int) -> float:
        return _PRICE_OF_A_STEP * self._recipes.length(value)

    def _source(self, given: Given, span: Span) -> Source:
        if isinstance(given, Register):
            return given
        if self._machine.banks_of(given):
            return ConstantRead(given)
        if given not in self._computed:
            if (recipe := self._recipes.of(given)) is None:
                remedy = "`data.preloaded`, a table in `constants`, or an immediate"
                raise self._machine.lacks(f"make the constant {brief(given)}", span, remedy)
            register = Register(str(given) if given < 1 << 20 else "constant", span)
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
        """The results must be registers that are none of the inputs, unless it has one step."""
        values, nodes = dict(names), list[Node]()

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
        """A constant that the instruction cannot read where it lies is copied to a register."""
        machine, nodes = self._machine, list[Node]()

        def is_possible(banks: tuple[str, ...]) -> bool:
            return all(
                bank
                in (machine.banks_of(x.value) if isinstance(x, ConstantRead) else machine.slots)
                for x, bank in zip(step.slots, banks, strict=True)
            )

        for read in [each for each in step.operands if isinstance(each, ConstantRead)]:
            if not any(map(is_possible, machine.permitted(step.opcode))):
                nodes.append(Copy(register := Register(None, step.span), read, step.span))
                step.operands = tuple(register if x is read else x for x in step.operands)
        return [*nodes, step]

    # Conditions

    def _forget_flags(self, *flags: str) -> None:
        if flags:
            self._held = {x: held for x, held in self._held.items() if held.carrier not in flags}

    def _forget_all_flags(self) -> None:
        self._forget_flags(*self._machine.book.flags)

    def _test(
        self, condition: Operand, use: ConditionUse, span: Span, wish: bool | None = None
    ) -> PendingTest | None:
        """`wish` is the outcome for which a branch had better be taken."""
        machine, truth = self._machine, True
        while negation := made_by(condition, Kind.NOT):
            condition, truth = negation.operands[0], not truth
        wish = None if wish is None else wish == truth
        held = self._held.get(condition)
        if held and not (self._is_padded and is_flag(held.carrier)):
            wanted = None if wish is None else wish == held.truth
            if ending := machine.conditions.ending(held.carrier, use, wanted):
                inputs: list[Given] = [held.register] if held.register else []
                return PendingTest([], ending, inputs, truth == held.truth)
        if isinstance(condition, Value) and (op := condition.op):
            kind, operands, span, names = op.kind, op.operands, op.span, condition.bindings
        elif isinstance(condition, Value) and condition not in self._registers:
            raise machine.lacks("keep a subroutine's flag until here", span, "a second flag")
        else:
            kind, operands, names = Kind.IS_SET, [condition], ()
        forms = forms_of(kind, operands, machine.field.size, machine.traits.slot_bits)
        forms = [form for form in forms if machine.is_worth_trying(form.name)]
        found = self._cheapest(forms, use, wish, span, names)
        if found is None:
            return None
        tested, held = found
        if held and (machine.copies_keep_flags or not is_flag(held.carrier)):
            self._held[condition] = held
        return tested._replace(truth=tested.truth == truth)

    def _cheapest(
        self,
        forms: Sequence[TestForm],
        use: ConditionUse,
        wish: bool | None,
        span: Span,
        names: Bindings = (),
    ) -> tuple[PendingTest, HeldCondition | None] | None:
        options = [(form, self._route_cost(form, use, wish)) for form in forms]
        form, cost = min(options, key=lambda option: option[1])
        if cost == float("inf"):
            return None
        inputs = [self._given(operand, is_tested=True) for operand in form.operands]
        wanted = None if wish is None else wish == form.truth
        route = self._machine.conditions.route(form.name, use, wanted, _constants(inputs))
        assert route
        steps, truth, held = list[Node](), form.truth, None
        for test in route.tests:
            result = None if is_flag(test.carrier) else Register(None, span)
            given = dict(zip("xy", inputs, strict=False)) | ({"r": result} if result else {})
            steps += self._steps(test.rule, given, span)
            inputs, truth = [result] if result else [], truth == test.keeps_truth
            held = HeldCondition(test.carrier, result, truth)
        if held == HeldCondition(in_register("flag"), None, True) and isinstance(steps[-1], Step):
            steps[-1].flag_names = names
        return PendingTest(steps, route.ending, inputs, truth), held

    def _route_cost(self, form: TestForm, use: ConditionUse, wish: bool | None) -> float:
        operands = [self._given(x, True) if isinstance(x, Const) else None for x in form.operands]
        wanted, constants = None if wish is None else wish == form.truth, _constants(operands)
        route = self._machine.conditions.route(form.name, use, wanted, constants)
        return route.cycles + sum(map(self._price, constants.values())) if route else float("inf")

    def _jump(self, tested: PendingTest, span: Span) -> tuple[list[Node], bool]:
        """A test that ends with its jump, and the outcome for which that is taken."""
        ending = tested.ending
        *copies, step = self._steps(ending.rule, dict(zip("xy", tested.inputs, strict=False)), span)
        assert isinstance(step, Step)
        jump = Jump(step.opcode, step.operands, span, opposite=ending.opposite)
        return [*copies, *tested.steps, jump], ending.truth == tested.truth

    def _choice(self, tested: PendingTest, names: dict[str, Given], span: Span) -> list[Node]:
        """A selection or a swap. Its first copies go before the test, to spare its flag."""
        names |= dict(zip("c", tested.inputs, strict=False))
        steps, early = self._steps(tested.ending.rule, names, span), list[Node]()
        while isinstance(first := steps[0], Copy) and first.source not in tested.inputs:
            early.append(steps.pop(0))
        return [*early, *tested.steps, *steps]


def _as_copy(step: Step) -> Copy | None:
    """A step of a rule may be the core's own copy, or a constant may make it one."""
    given = {o.name: x for o, x in zip(step.opcode.operands, step.operands, strict=True)}
    known = {name: constant(x.value) for name, x in given.items() if isinstance(x, ConstantRead)}
    if len(step.opcode.meaning.results) > 1:
        return None
    ((name, expression),) = step.opcode.meaning.results.items()
    result, source = given.get(name), given.get(substituted([expression], known)[0].detail)
    if isinstance(result, Register) and isinstance(source, Register):
        return Copy(result, source, step.span)
    return None


def _constants(inputs: Sequence[Given | None]) -> dict[str, int]:
    return {name: x for name, x in zip("xy", inputs, strict=False) if isinstance(x, int)}

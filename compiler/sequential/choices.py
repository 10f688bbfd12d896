"""The middle layer of instruction selection: conditional moves, branches and rejections.

It builds on `steps.py`, and `selection.py` builds on it. A "selection" here is the IR's SELECT.
"""

from collections.abc import Callable, Sequence

from ...diagnostics import Span
from .. import operations
from ..ir import Const, Kind, Op, Operand, Value, bit, integer
from ..machine.code import Branch, Node, Register
from ..operations import forms_of
from .code import Copy, Delay, Jump, RejectBranch, Source, copies_in_turn
from .constants import Recipes
from .machine import InstructionSet
from .rules.conditions import ConditionUse
from .steps import Given, PendingTest, StepMaker


class ChoiceMaker(StepMaker):
    """Appends nodes to the current region, and selects the code that acts on a condition.

    A region is the list of nodes of one body: a routine's, a loop's, or an arm of a branch.
    """

    def __init__(self, machine: InstructionSet, recipes: Recipes) -> None:
        super().__init__(machine, recipes)
        self._nodes: list[Node] = []
        self._regions = 0
        """How deeply the current region is nested: 1 for the body of a routine."""

    def _region(self, fill: Callable[[], object]) -> list[Node]:
        """Runs `fill` in a new region, and gives the nodes that it appends."""
        outer, self._nodes = self._nodes, []
        self._regions += 1
        fill()
        self._regions -= 1
        nodes, self._nodes = self._nodes, outer
        return nodes

    def _copy(self, result: Register, given: Given, span: Span) -> None:
        self._nodes.append(Copy(result, self._source(given, span), span))

    def _assign(self, registers: Sequence[Register], values: Sequence[Operand], span: Span) -> None:
        """Copies the values to the registers, as if all at once."""
        sources: list[Source] = [self._source(self._given(value), span) for value in values]
        self._nodes += copies_in_turn(dict(zip(registers, sources, strict=True)), span)

    def _define(self, value: Value, span: Span) -> Register:
        """Gives a value a new register."""
        self._registers[value] = Register(value.name, span)
        return self._registers[value]

    def _tested(
        self, condition: Operand, use: ConditionUse, span: Span, jump_if: bool | None = None
    ) -> PendingTest:
        """The result of `_test`, or an error that says what the target lacks."""
        if tested := self._test(condition, use, span, jump_if):
            return tested
        if use is ConditionUse.BRANCH and operations.BRANCH not in self._machine:
            remedy = "a conditional jump and a plain one, or else a rule for `select`"
            raise self._machine.lacks("branch", span, remedy)
        assert isinstance(condition, Value) and condition.op
        name = condition.op.kind.name.lower()
        remedy = f"an instruction that makes this test, or `rules.{name}`"
        raise self._machine.lacks(f"{use} on the test `{name}`", condition.op.span, remedy)

    def _selection(self, op: Op, mirror: Op | None) -> None:
        """Appends the code for a SELECT.

        `mirror` is the block's SELECT on the same condition with the two values exchanged, if there
        is one. Together they are a conditional swap, which the core may do more cheaply.
        """
        if op.results[0] in self._registers and mirror:  # made as a swap's second result
            return
        (condition, if_set, if_clear), span = op.operands, op.span
        result = self._define(op.results[0], span)
        a, b = self._given(if_set), self._given(if_clear)
        if mirror and self._should_swap(op, mirror):
            tested = self._test(condition, ConditionUse.SWAP, span)
            if tested:
                x, y = (b, a) if tested.truth else (a, b)
                second = self._define(mirror.results[0], span)
                self._nodes += self._choice(
                    tested, {"x": x, "y": y, "r": result, "s": second}, span
                )
                return
        self._select(result, condition, a, b, span)

    def _should_swap(self, op: Op, mirror: Op) -> bool:
        """Whether two selections can be done together, and one swap is cheaper than both."""
        if mirror.results[0] in self._registers or op.is_ordered or mirror.is_ordered:
            return False
        conditions, book = self._machine.conditions, self._machine.book
        swap = conditions.route(operations.BOOLEAN, ConditionUse.SWAP)
        select = conditions.route(operations.BOOLEAN, ConditionUse.SELECT)
        if swap is None or select is None:
            return False
        return book.cost(swap.ending.rule) < 2 * book.cost(select.ending.rule)

    def _select(self, result: Register, condition: Operand, a: Given, b: Given, span: Span) -> None:
        """Sets `result` to `a` if the condition holds, and else to `b`."""
        if {a, b} == {0, 1}:
            # A test that leaves 0 or 1 in a register may give the result without a selection.
            held = dict(self._held)
            tested = self._test(condition, ConditionUse.STORE, span)
            if tested and tested.truth == (a == 1):
                self._nodes += tested.steps
                self._copy(result, tested.inputs[0], span)
                return
            # That test is discarded, so its outcome must not count as available.
            self._held = held
        tested = self._tested(condition, ConditionUse.SELECT, span)
        x, y = (a, b) if tested.truth else (b, a)
        made = Register(result.name, span) if result in (a, b) else result
        self._nodes += self._choice(tested, {"x": x, "y": y, "r": made}, span)
        if made is not result:
            self._copy(result, made, span)

    def _branch(
        self,
        condition: Operand,
        fills: Sequence[Callable[[], object]],
        is_balanced: bool,
        span: Span,
    ) -> None:
        """Appends a branch.

        `fills` are two functions that append the code of the arms: first that for when the
        condition holds. An earlier test's outcome stays available after the branch only if both
        arms keep it.
        """
        test, taken_if = self._jump(self._tested(condition, ConditionUse.BRANCH, span), span)
        was_padded, before = self._is_padded, dict(self._held)
        is_balanced = was_padded or is_balanced  # a branch within a balanced arm is balanced too
        self._is_padded = is_balanced
        arms: list[list[Node]] = []
        still_held = set(before.items())
        for is_taken, fill in zip((True, False), fills if taken_if else fills[::-1], strict=True):
            self._held = dict(before)
            arm = self._delay(test[-1], not is_taken, span) if is_balanced else []
            arms.append(arm + self._region(fill))
            still_held &= self._held.items()
        self._held = {x: held for x, held in before.items() if (x, held) in still_held}
        self._is_padded = was_padded
        self._nodes.append(Branch(test, arms[0], arms[1], span, is_balanced))

    def _delay(self, jump: Node, is_taken: bool, span: Span) -> list[Node]:
        """A dummy test of a constant, whose jump is always taken if `is_taken`, and else never.

        Where a taken jump costs extra cycles, the arms of a balanced branch would differ by those.
        So the arm that the branch jumps to begins with a jump that is not taken, and the other arm
        with one that is. `jump` is the branch's own. If it costs nothing extra, there is no dummy.
        """
        assert isinstance(jump, Jump)
        if not jump.opcode.taken_cycles:
            return []
        for value in (is_taken, not is_taken):
            forms = forms_of(Kind.IS_SET, [integer(value)], self._machine.field.size, 1)
            found = self._cheapest_test(forms[-1:], ConditionUse.BRANCH, None, span)
            assert found
            test, taken_if = self._jump(found[0], span)
            if (value == taken_if) == is_taken:
                return [Delay(test, span)]
        raise AssertionError("one of the two constants takes the jump")

    def _reject(self, op: Op) -> None:
        (condition,), span = op.operands, op.span
        if op.is_ordered:
            self._held = {}  # an ordered rejection always tests afresh
        if condition == bit(0):
            return
        if isinstance(condition, Const) and self._machine.jumps:
            self._nodes.append(RejectBranch([], span))
            return
        tested = self._tested(condition, ConditionUse.BRANCH, span, jump_if=True)
        test, taken_if = self._jump(tested, span)
        if taken_if:
            self._nodes.append(RejectBranch(test, span))
        else:
            self._nodes.append(Branch(test, [], [RejectBranch([], span)], span, self._is_padded))

    def _unless(self, condition: Operand, values: dict[Register, int], span: Span) -> None:
        """Sets the registers to these values unless the condition holds, in constant time."""

        def assign() -> None:
            for register, value in values.items():
                self._copy(register, value, span)

        if not self._machine.selects:
            self._branch(condition, [lambda: None, assign], True, span)
            return
        for register, value in values.items():
            self._select(register, condition, register, value, span)

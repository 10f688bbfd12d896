"""Instruction selection: takes the IR, and gives machine code on virtual registers.

The selector has three layers. `StepMaker` instantiates rules, `ChoiceMaker` adds the code that acts
on conditions, and `Selector` here walks the IR: entries, subroutines, arithmetic and loops.

For an ALU that works in Montgomery form, this is also where field elements get that form: constants
are multiplied by R, and the conversions at the ports become products. Integers stay as they are.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from math import inf

from ...diagnostics import Span
from ...isa import Port, Status
from ...isa.sequential.instructions import Role
from ...isa.sequential.target import slot_at
from .. import operations
from ..backend import Interface
from ..building import Builder
from ..ir import (
    LOOPS,
    Block,
    Function,
    Kind,
    Note,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    integer,
    reads_index,
)
from ..machine.code import (
    Loop,
    MachineCall,
    MachineCode,
    MachineEntry,
    MachineRoutine,
    Mark,
    Node,
    Register,
    RegisterNames,
)
from ..machine.ports import PortRegisters
from ..naming import Postponed
from ..operations import forms_of
from ..plan import Plan
from .choices import ChoiceMaker
from .code import ConstantRead, Copy, Jump, Squarings, Step
from .constants import Recipes
from .counters import Counters, LoopCounter
from .machine import InstructionSet
from .modes import drop_needless_switches
from .rules.conditions import ConditionUse
from .rules.goals import CONVERT
from .steps import HeldCondition, PendingTest
from .tiling import Tile, Tiler

_GUESSED_ROUNDS = 16
"""The trip count that the estimate of cycles assumes for a loop whose count is unknown."""
_FAILURES = {Kind.REJECT, Kind.CHECK}
_ON_RESIDUES = {
    Kind.MOD_ADD: "field.add",
    Kind.MOD_SUB: "field.sub",
    Kind.MOD_MUL: "field.mul",
    Kind.TO_RESIDUE: CONVERT,
}
"""For each operation on residues, the field operation whose rule implements it."""


def _port_register(
    interface: Interface, port: Port, value: Operand, standard: Hashable
) -> Register:
    """A port's register, pinned to the place that the user gave or else to its standard place."""
    name = getattr(value, "name", None)
    if port.location:
        return Register(name, interface.span, slot_at(port.location))
    return Register(name, interface.span, standard, lends_pin=True)


class Selector(ChoiceMaker):
    """Selects the code of one ROM under one plan.

    `recipes` and `counters` cache their searches, so the selectors of all plans share them.
    """

    def __init__(
        self, machine: InstructionSet, recipes: Recipes, counters: Counters, plan: Plan, span: Span
    ) -> None:
        super().__init__(machine, recipes)
        self._counters = counters
        self._plan = plan
        self._tiler = Tiler(machine, self._stored, self._price)
        self._postponed = Postponed(self._registers)
        self._routines: dict[Function, MachineRoutine] = {}
        self._depth = 0
        """How many routines are being selected: 1 in an entry, and more in what it calls."""
        self._alarm: Register | None = None
        """The register in which the current entry's checks record a failure."""
        self._status = Register("status", span)
        self._ports = PortRegisters(_port_register, machine.port_slots[1:])
        self._some_entry_fails = False
        """Whether any entry has a `reject` or a `check`, and so writes the status."""

    def code(self, main: Function, interfaces: Sequence[Interface]) -> MachineCode:
        if self._machine.port_slots and not all(each.is_routine for each in interfaces):
            self._status.pin, self._status.lends_pin = self._machine.port_slots[0], True
        self._some_entry_fails = any(body.kinds() & _FAILURES for body in main.entries)
        entries = list(map(self._entry, main.entries, interfaces))
        code = MachineCode([*entries, *reversed(self._routines.values())])
        drop_needless_switches(code, self._machine.target.mode_registers)
        return code

    # Routines and blocks

    def _entry(self, body: Block, interface: Interface) -> MachineEntry:
        span, kinds = interface.span, body.kinds()
        self._alarm = alarm = Register("alarm", span) if Kind.CHECK in kinds else None
        params, outputs, preserved = self._ports.of(interface, body)
        self._registers.update(zip(body.params, params, strict=True))
        reports_ok = self._machine.target.data.preloaded and not interface.is_routine
        # With preloaded memory, a program that cannot fail reports OK too. The status's slot can
        # simply be preloaded with OK, unless another entry may write it, since all entries share
        # it.
        writes_status = bool(kinds & _FAILURES) or (reports_ok and self._some_entry_fails)

        def fill() -> None:
            if alarm:
                self._copy(alarm, Status.OK, span)
                self._place_constants(0)
            self._ops(body)
            end = len(self._nodes)
            self._assign(outputs, body.results, span)
            if alarm and interface.wipes:
                self._clear_on_alarm(outputs, alarm, span)
            if writes_status:
                self._copy(self._status, alarm or Status.OK, span)
            self._place_constants(end)

        nodes = self._body(fill)
        results, status = outputs + preserved, None
        if writes_status:
            status = self._status
            results.append(status)
        elif reports_ok:
            status = ConstantRead(Status.OK)
        return MachineEntry(
            interface.name,
            span,
            params,
            results,
            nodes,
            interface=interface,
            status=status,
            has_check=bool(alarm),
        )

    def _routine(
        self, function: Function, flags: Mapping[Operand, HeldCondition]
    ) -> MachineRoutine:
        """The subroutine for a function, which is selected at its first call.

        `flags` has the parameters that are bits, each with the flag in which the callers pass it.
        """
        if function not in self._routines:
            body, span = function.body, function.span
            params = [self._define(param, span) for param in body.params if param not in flags]
            results = [Register(getattr(result, "name", None), span) for result in body.results]

            def fill() -> None:
                self._held = dict(flags)
                self._ops(body)
                end = len(self._nodes)
                self._assign(results, body.results, span)
                self._place_constants(end)

            nodes = self._body(fill)
            self._routines[function] = MachineRoutine(function.name, span, params, results, nodes)
        return self._routines[function]

    def _body(self, fill: Callable[[], None]) -> list[Node]:
        """The nodes that `fill` makes as a routine's body.

        The body cannot reuse conditions or constants that its caller has computed.
        """
        outer = self._held, self._preamble, self._computed, self._regions
        self._held, self._preamble, self._computed, self._regions = {}, [], {}, 0
        self._depth += 1
        nodes = self._region(fill)
        self._depth -= 1
        nodes[:0] = self._preamble
        self._held, self._preamble, self._computed, self._regions = outer
        return nodes

    def _place_constants(self, position: int) -> None:
        """Inserts the code for the newly needed constants at `position` of the current region.

        Callers choose the latest place outside all loops, so that a constant holds no slot before
        it is needed. If arithmetic can overwrite a flag, the code could spoil a flag that is live
        there. Then nothing is inserted here, and `_body` puts the code at the routine's start.
        """
        if self._machine.arithmetic_keeps_flags:
            self._nodes[position:position] = self._preamble
            self._preamble = []

    def _fill(self, block: Block, results: Sequence[Register], span: Span) -> None:
        """Selects a block, and copies its results to these registers."""
        self._ops(block)
        self._assign(results, block.results, span)

    def _ops(self, block: Block) -> None:
        """Appends the code for a block's operations, with the marks for their debug names."""
        tiles = self._tiler.cover(block, self._plan.optimises)
        selections = {tuple(op.operands): op for op in block.ops if op.kind is Kind.SELECT}
        is_outermost = self._regions == 1
        for op in block.ops:
            start = len(self._nodes)
            self._mark(self._postponed.due(op.notes))
            if op.results and op.results[0].type is Type.BIT:
                continue  # a test is made where it is used
            if op in tiles:
                tile = tiles[op]
                if tile is None:
                    continue  # it lies inside the tile of its user
                self._calculate(tile, self._define(op.results[0], op.span), op.span)
            elif op.kind is Kind.SELECT:
                condition, a, b = op.operands
                self._selection(op, selections.get((condition, b, a)))
            else:
                self._operation(op)
            if op.is_ordered:
                for node in self._nodes[start:]:
                    if isinstance(node, Step):
                        node.is_ordered = True
            self._mark(self._postponed.of_results(op))
            if is_outermost:
                self._place_constants(start)
        self._mark(self._postponed.due(block.notes))

    def _operation(self, op: Op) -> None:
        match op.kind:
            case Kind.IF:
                self._if(op)
            case Kind.LOOP | Kind.REPEAT:
                self._loop(op)
            case Kind.CALL:
                self._call(op)
            case Kind.REJECT:
                self._reject(op)
            case Kind.CHECK:
                self._check(op)
            case Kind.SQUARINGS:
                source = Register(None, op.span)
                self._copy(source, self._given(op.operands[0]), op.span)
                result = self._define(op.results[0], op.span)
                self._nodes.append(Squarings(result, source, op.detail, op.span))
                self._forget_all_flags()
            case kind if kind in _ON_RESIDUES:
                self._on_residues(op)
            case _:
                self._conversion(op)

    def _mark(self, notes: Iterable[Note]) -> None:
        """Records the source's names for these values at the end of the code so far."""
        for operand, bindings in notes:
            if isinstance(operand, Value):
                named = RegisterNames(
                    self._registers[operand], bindings, operand.type is Type.FIELD
                )
            elif self._machine.traits.is_generic:
                continue  # each curve has its own constants
            else:
                named = RegisterNames(operand.value, bindings)
            last = self._nodes[-1] if self._nodes else None
            if isinstance(last, Mark):
                last.named.append(named)
            else:
                self._nodes.append(Mark([named], bindings[0].span))

    # Arithmetic

    def _calculate(self, tile: Tile, result: Register, span: Span) -> None:
        """Emits a tile. A rule of several steps must not write its result over an input."""
        inputs = {name: self._given(operand) for name, operand in tile.inputs.items()}
        is_safe = len(tile.rule.steps) == 1 or result not in inputs.values()
        made = result if is_safe else Register(result.name, span)
        self._nodes += self._steps(tile.rule, inputs | {"r": made}, span)
        if not is_safe:
            self._copy(result, made, span)

    def _on_residues(self, op: Op) -> None:
        """Selects an operation modulo a number other than p, such as the curve's order."""
        modulus, given = op.detail, [self._given(x, is_tested=True) for x in op.operands]
        if op.kind is Kind.TO_RESIDUE:
            # The conversion is a product with R^2, which is 1 without Montgomery form.
            given.append(modulus.stored(modulus.radix))
        rule = self._machine.residue_rule(_ON_RESIDUES[op.kind], modulus.value)
        assert rule
        names = {"x": given[0], "y": given[1], "r": self._define(op.results[0], op.span)}
        self._nodes += self._steps(rule, names, op.span)

    def _conversion(self, op: Op) -> None:
        """Selects TO_FIELD or TO_INTEGER: a copy, or in Montgomery form a product with R^2 or 1."""
        machine, source = self._machine, self._given(op.operands[0])
        result = self._define(op.results[0], op.span)
        if not machine.target.is_montgomery:
            self._copy(result, source, op.span)
            return
        if op.kind is Kind.TO_FIELD:
            factor = machine.stored(machine.stored(1))
            rule = machine.rule(CONVERT) or machine.rule("field.mul")
        else:
            factor = 1
            rule = machine.rule("field.mul")
        if rule is None:
            raise machine.lacks("carry out `field.mul`", op.span, "an instruction that multiplies")
        self._nodes += self._steps(rule, {"x": source, "y": factor, "r": result}, op.span)

    # Conditions

    def _if(self, op: Op) -> None:
        results = [self._define(result, op.span) for result in op.results]
        fills = [partial(self._fill, region, results, op.span) for region in op.regions]
        self._branch(op.operands[0], fills, op.detail is Timing.BALANCED, op.span)

    def _check(self, op: Op) -> None:
        assert self._alarm
        self._held = {}  # a check always tests afresh
        self._unless(op.operands[0], {self._alarm: Status.ALARM}, op.span)

    def _clear_on_alarm(self, outputs: Sequence[Register], alarm: Register, span: Span) -> None:
        """Clears the outputs if a check has raised the alarm."""
        value = Value(Type.INTEGER)
        self._registers[value] = alarm
        builder = Builder(self._machine.field, span)
        if operations.EQUAL in self._machine:
            is_quiet = builder.emit(Kind.EQUAL, value, integer(Status.OK))
        else:  # OK is the only odd status
            is_quiet = builder.emit(Kind.BIT, value, integer(0))
        # ALARM is written again: if a fault sends a good run into the clearing code, its zeroed
        # outputs must not have the status OK.
        self._unless(is_quiet, dict.fromkeys(outputs, 0) | {alarm: Status.ALARM}, span)

    # Calls and loops

    def _call(self, op: Op) -> None:
        """Selects a call.

        A bit is passed in a flag, which is set after the arguments are copied.
        """
        tests: list[Node] = []
        flags: dict[Operand, HeldCondition] = {}
        for param, argument in zip(op.detail.body.params, op.operands, strict=True):
            if param.type is Type.BIT:
                tests += self._tested(argument, ConditionUse.BRANCH, op.span).steps
                flags[param] = self._held[argument]
        routine = self._routine(op.detail, flags)
        self._assign(routine.params, [x for x in op.operands if x.type is not Type.BIT], op.span)
        self._nodes += [*tests, MachineCall(routine, op.span)]
        for result, register in zip(op.results, routine.results, strict=True):
            self._copy(self._define(result, op.span), register, op.span)
        self._forget_all_flags()

    def _loop(self, op: Op) -> None:
        (body,), span = op.regions, op.span
        carried = body.params[1:] if op.kind is Kind.LOOP else body.params
        current = [self._define(param, span) for param in carried]
        self._assign(current, op.operands, span)
        self._forget_all_flags()
        held = dict(self._held)
        if op.kind is Kind.LOOP:
            loop = self._counted_loop(op, current)
        else:
            loop = self._uncounted_loop(op, current)
        self._registers.update(zip(op.results, current, strict=True))
        self._nodes.append(loop)
        self._held = held

    def _uncounted_loop(self, op: Op, current: list[Register]) -> Loop:
        """Selects a REPEAT, whose carried values live in the registers `current`."""
        (body,), span = op.regions, op.span
        *next_values, again = body.results
        nodes = self._region(partial(self._ops, body))
        assignments = self._region(partial(self._assign, current, next_values, span))
        for param, register in zip(body.params, current, strict=True):
            # The test may run after `current` has the next round's values, so it reads copies of
            # this round's.
            nodes.append(Copy(self._define(param, span), register, span))
        tested = self._tested(again, ConditionUse.BRANCH, span, jump_if=True)
        if self._machine.copies_keep_flags:
            nodes, tested = nodes + tested.steps, tested._replace(steps=[])
        return Loop(nodes + assignments, self._loop_test(tested, span), _GUESSED_ROUNDS, span)

    def _loop_test(self, tested: PendingTest, span: Span) -> list[Node]:
        """The nodes that end a round, from the test of whether there is another."""
        test, taken_if = self._jump(tested, span)
        jump = test[-1]
        assert isinstance(jump, Jump)
        jump.is_inverted = not taken_if
        return test

    def _counted_loop(self, op: Op, current: list[Register]) -> Loop:
        """Selects a LOOP, whose carried values live in the registers `current`.

        Its rounds are counted by a tree of calls, by a hardware counter, or else by testing the
        index. A `Loop` without a test stands for the tree of calls.
        """
        (body,), count, span = op.regions, op.detail, op.span
        index, index_is_read = body.params[0], reads_index(op)
        index_register = self._define(index, span)
        by_calls = self._rounds_are_calls(op)
        is_innermost = LOOPS.isdisjoint(body.kinds())
        hardware = None
        if is_innermost and not by_calls:
            hardware = self._counters.for_rounds(count.rounds)
        test = self._counter_test(hardware, span) if hardware else []

        index_is_tested = not by_calls and not hardware
        if index_is_tested and not index_is_read and self._ends_cheaper_at_zero(index, count.last):
            # The body does not read the index, so the loop may as well count down to 0.
            count = count._replace(first=count.rounds - 1, step=-1)
        builder = Builder(self._machine.field, span)
        nodes: list[Node] = []
        if index_is_read or index_is_tested:
            # Each round begins by stepping the index, which therefore starts one step early.
            self._copy(index_register, self._given(integer(count.first - count.step)), span)
            builder.emit(Kind.ADD if count.step > 0 else Kind.SUB, index, integer(abs(count.step)))
            nodes += self._region_for(builder.ops[0], index_register)
        nodes += self._region(partial(self._fill, body, current, span))
        if index_is_tested:
            last = integer(count.last % self._machine.traits.integer_modulus)
            if self._equality_cost(index, last.value) == inf:  # then compare a difference with 0
                difference = builder.emit(Kind.SUB, index, last)
                subtraction = builder.ops[-1]
                nodes += self._region_for(subtraction, self._define(subtraction.results[0], span))
                index, last = difference, integer(0)
            again = builder.emit(Kind.NOT, builder.emit(Kind.EQUAL, index, last))
            tested = self._tested(again, ConditionUse.BRANCH, span, jump_if=True)
            test = self._loop_test(tested, span)
        return Loop(nodes, test, count.rounds, span)

    def _region_for(self, op: Op, result: Register) -> list[Node]:
        """The nodes for a sum or difference that only the loop's counting needs."""
        tile = self._tiler.best(op, set())
        return self._region(partial(self._calculate, tile, result, op.span))

    def _ends_cheaper_at_zero(self, index: Value, last: int) -> bool:
        return self._equality_cost(index, 0) < self._equality_cost(index, last)

    def _equality_cost(self, index: Operand, last: int) -> float:
        """The cycles of a branch on whether the index equals `last`; infinite if there is none."""
        machine = self._machine
        forms = forms_of(
            Kind.EQUAL, [index, integer(last)], machine.field.size, machine.traits.slot_bits
        )
        return min(self._route_cost(form, ConditionUse.BRANCH, jump_if=False) for form in forms)

    def _counter_test(self, counter: LoopCounter, span: Span) -> list[Node]:
        """Sets a hardware counter, and gives the loop's test."""
        register = Register("count", span)
        setter = counter.setter
        if setter is None:
            self._copy(register, counter.start, span)
        elif setter.operands[0].role is Role.IMMEDIATE:
            self._nodes.append(Step(setter, (counter.start,), span))
        else:
            step = Step(setter, (self._source(counter.start, span),), span)
            self._nodes += self._with_constants_in_reach(step)
        operands = (register if each.role is Role.SLOT else 0 for each in counter.branch.operands)
        return [Jump(counter.branch, tuple(operands), span)]

    def _rounds_are_calls(self, loop: Op) -> bool:
        """Asks the plan whether a loop runs by a tree of calls (`call_tree.py`), if it can.

        Only an entry's loop can, and only if it has no `reject`: the jump out of the body would
        leave return addresses on the stack.
        """
        is_possible = (
            operations.CALL in self._machine
            and self._depth == 1
            and Kind.REJECT not in loop.regions[0].kinds()
        )
        if not is_possible or not self._plan.optimises or self._machine.traits.is_generic:
            return False
        question = ("call tree", loop.span)
        return self._plan.choose(question, (False, True), plain=False, fast=False, small=False)

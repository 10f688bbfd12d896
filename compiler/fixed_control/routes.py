"""Matches a program to its command's route, and finds how values pass between the routines.

It takes the IR of one program, in which the routines are calls, and gives a `CommandRoute`: the
live range of each value, and the endpoints that must share a slot. Live ranges are counted in
steps. A step is one `Visit` of the route: a single run of a routine, or a whole loop of one.
Anything that the controller could not do is refused.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...diagnostics import Span, UserError, listed, plural
from ...isa import FixedControlTarget
from ...isa.fixed_control.target import Visit
from ..ir import Block, Function, Kind, Op, Operand, Value, carried

_LOADING_STEP = -1
"""The step in which the host loads the inputs. The routines' steps count from 0."""


class Endpoint(NamedTuple):
    """A port of a command, or a parameter or a result of a routine."""

    owner: str
    is_routine: bool
    is_output: bool
    number: int

    @staticmethod
    def input(command: str, number: int) -> Endpoint:
        return Endpoint(command, is_routine=False, is_output=False, number=number)

    @staticmethod
    def output(command: str, number: int) -> Endpoint:
        return Endpoint(command, is_routine=False, is_output=True, number=number)

    @staticmethod
    def parameter(routine: str, number: int) -> Endpoint:
        return Endpoint(routine, is_routine=True, is_output=False, number=number)

    @staticmethod
    def result(routine: str, number: int) -> Endpoint:
        return Endpoint(routine, is_routine=True, is_output=True, number=number)

    def is_parameter_of(self, routine: str) -> bool:
        return self.is_routine and not self.is_output and self.owner == routine


class EndpointPair(NamedTuple):
    """Two endpoints, and the place in the source that relates them."""

    one: Endpoint
    other: Endpoint
    span: Span


@dataclass(eq=False)
class PassedValue:
    """A value that lies in a slot from one step of a route to a later one."""

    name: str
    made_at: Endpoint
    first: int
    """The step that makes the value."""
    last: int
    """The last step that needs it. The host reads the outputs in a step after all routines."""
    needed_by: str = ""
    """What needs the value last, in the words of an error message."""

    @property
    def is_input(self) -> bool:
        return self.first == _LOADING_STEP


@dataclass
class CommandRoute:
    """What one command's program does with values, step by step."""

    command: str
    span: Span
    routines: list[Visit] = field(default_factory=list[Visit])
    values: list[PassedValue] = field(default_factory=list[PassedValue])
    links: list[EndpointPair] = field(default_factory=list[EndpointPair])
    """The endpoints that must share a slot: where a value is made, and where it is used."""
    swaps: list[EndpointPair] = field(default_factory=list[EndpointPair])
    """The endpoints whose slots the key must swap."""
    key: int | None = None
    """The position among the command's inputs of the scalar whose bits control the swaps."""


def route_of(program: Function, target: FixedControlTarget, used: Collection[str]) -> CommandRoute:
    """The route of a program. Refuses one whose calls are not those of its command.

    `used` are the routines that any command calls. The others stay idle, and need no call.
    """
    command, span = program.name, program.span
    reader = _Reader(CommandRoute(command, span), program.body, target)
    reader.read()
    wanted = [visit for visit in target.route_of(command) if visit.routine in used]
    for number, (visit, expected) in enumerate(zip(reader.route.routines, wanted, strict=False)):
        if visit != expected:
            message = f"`{command}` runs {_described(expected)} here, and not {_described(visit)}"
            raise UserError(message, reader.spans[number], _whole_route(command, target))
    count = len(reader.route.routines)
    if count < len(wanted):
        message = f"`{command}` goes on with {_described(wanted[count])}, which this program lacks"
        raise UserError(message, span, _whole_route(command, target))
    if count > len(wanted):
        message = f"`{command}` has ended before this call"
        raise UserError(message, reader.spans[len(wanted)], _whole_route(command, target))
    return reader.route


def _described(visit: Visit) -> str:
    if visit.is_loop:
        return f"{plural(visit.rounds, 'round')} of `{visit.routine}`"
    return f"`{visit.routine}`"


def _whole_route(command: str, target: FixedControlTarget) -> str:
    return f"its route is {', '.join(map(_described, target.route_of(command)))}"


class _Reader:
    """Fills in a route from a program's IR."""

    def __init__(self, route: CommandRoute, body: Block, target: FixedControlTarget) -> None:
        self.route = route
        self.spans: list[Span] = []
        """The place of each call."""
        self._body = body
        self._target = target
        self._passed: dict[Operand, PassedValue] = {}
        """The value in a slot that each IR value refers to. Several may refer to one, since
        conversions, swaps and loop variables move nothing between slots."""
        self._key_bits_taken = 0
        """How many bits of the key register the loops so far have used."""

    def read(self) -> None:
        command = self.route.command
        for number, param in enumerate(self._body.params):
            self._define(param, Endpoint.input(command, number), _LOADING_STEP)
        for op in self._body.ops:
            if op.kind is Kind.CALL:
                self._call(op, Visit(op.detail.name, rounds=1, is_loop=False))
            elif op.kind is Kind.LOOP:
                self._loop(op)
            elif self._converts_a_port(op):
                self._passed[op.results[0]] = self._value(op.operands[0], op.span)
            else:
                raise self._outside(op)
        for number, result in enumerate(self._body.results):
            self._use(result, Endpoint.output(command, number), self.route.span, "the host")

    def _converts_a_port(self, op: Op) -> bool:
        """Whether an operation converts an input or an output, which a routine will do instead."""
        if op.kind is Kind.TO_FIELD:
            return op.operands[0] in self._body.params
        return op.kind is Kind.TO_INTEGER and op.results[0] in self._body.results

    def _outside(self, op: Op) -> UserError:
        """The error for an operation that lies in no routine."""
        names = listed(f"`{visit.routine}`" for visit in self._target.route_of(self.route.command))
        hint = f"a program only calls routines, so move it into one of {names}"
        if op.kind in (Kind.GREATER, Kind.REJECT):
            hint = "this core cannot reject; a residue comes in as a scalar[N], for mod(x, n)"
        return UserError("this lies in none of the controller's routines", op.span, hint)

    def _define(self, value: Value, end: Endpoint, step: int) -> None:
        self._passed[value] = passed = PassedValue(value.name or "a value", end, step, step)
        self.route.values.append(passed)

    def _value(self, operand: Operand, span: Span) -> PassedValue:
        if operand not in self._passed:
            hint = "let a routine give it, or name it within the routine that needs it"
            raise UserError("a constant cannot pass between routines", span, hint)
        return self._passed[operand]

    def _use(self, operand: Operand, end: Endpoint | None, span: Span, user: str) -> None:
        """Extends a value's live range to the step that comes next.

        If `end` is given, the value must lie in that endpoint's slot. `user` names what needs the
        value, for error messages.
        """
        passed = self._value(operand, span)
        passed.last, passed.needed_by = len(self.route.routines), user
        if end:
            self.route.links.append(EndpointPair(passed.made_at, end, span))

    def _call(self, op: Op, visit: Visit) -> None:
        for number, argument in enumerate(op.operands):
            self._use(
                argument, Endpoint.parameter(visit.routine, number), op.span, f"`{visit.routine}`"
            )
        for number, result in enumerate(op.results):
            self._define(result, Endpoint.result(visit.routine, number), len(self.route.routines))
        self.route.routines.append(visit)
        self.spans.append(op.span)

    def _loop(self, loop: Op) -> None:
        """Reads a loop: one call, perhaps between swaps.

        A swap needs no code and moves no value: the controller exchanges the slots' addresses.
        """
        (body,) = loop.regions
        calls = [op for op in body.ops if op.kind is Kind.CALL]
        if len(calls) != 1:
            raise UserError("a loop must call one routine", loop.span, self._loop_form())
        (call,) = calls
        for first, current, _, _ in carried(loop):
            if first in self._passed:
                self._passed[current] = self._passed[first]
        position = body.ops.index(call)
        before = self._swaps(body.ops[:position])
        self._call(call, Visit(call.detail.name, loop.detail.rounds, is_loop=True))
        after = self._swaps(body.ops[position + 1 :])
        self._check_key(loop, call, [*before, *after])
        self._pair_swaps(loop, call, before, after)

        # What the next round reads must outlast the call. A loop variable's next value must also
        # lie in the slot of its first value.
        user = f"the next round of `{call.detail.name}`"
        swapped = [operand for swap in before for operand in swap.operands[1:]]
        for invariant in body.captured():
            if invariant in swapped or invariant in call.operands:
                self._use(invariant, None, call.span, user)
        for first, _, following, final in carried(loop):
            self._passed[final] = self._value(following, loop.span)
            if first in self._passed:
                self._use(following, self._passed[first].made_at, loop.span, user)

    def _swaps(self, ops: Sequence[Op]) -> list[Op]:
        """Reads the operations on one side of a loop's call, and gives the swaps among them."""
        swaps: list[Op] = []
        for op in ops:
            if op.kind is Kind.SWAP:
                swaps.append(op)
                for result, operand in zip(op.results, op.operands[1:], strict=True):
                    self._passed[result] = self._value(operand, op.span)
            elif op.kind not in (Kind.BIT, Kind.BELOW):
                raise self._outside(op)
        return swaps

    def _check_key(self, loop: Op, call: Op, swaps: Sequence[Op]) -> None:
        """Counts the key's bits that a loop takes, and refuses swaps on any other bit."""
        key = self._target.key
        is_keyed = key is not None and key.acts_in == call.detail.name
        if is_keyed:
            self._key_bits_taken += loop.detail.rounds
        if not swaps:
            return
        span = swaps[0].span
        if not is_keyed:
            message = f"no key swaps anything in `{call.detail.name}`"
            raise UserError(message, span, "remove the swap")
        bits = {swap.operands[0] for swap in swaps}
        if len(bits) > 1 or not self._takes_next_bits(bits.pop(), loop):
            raise UserError("this is not the key's next bit", span, self._loop_form())

    def _pair_swaps(self, loop: Op, call: Op, before: Sequence[Op], after: Sequence[Op]) -> None:
        """Records the pairs of values that the controller must swap.

        The controller exchanges addresses only for the length of a round. So each swap `before` the
        call needs one `after` it that gives the same two loop variables their next values, and the
        call must not read the unswapped values.
        """
        following = {current: next_value for _, current, next_value, _ in carried(loop)}
        backs = {frozenset(swap.results): swap for swap in after}
        for swap in before:
            unswapped = swap.operands[1:]
            pair = [following.get(each) for each in unswapped if isinstance(each, Value)]
            back = backs.pop(frozenset(each for each in pair if isinstance(each, Value)), None)
            made_inside = (*call.results, *swap.results)
            is_undone = back and all(each in made_inside for each in back.operands[1:])
            if not is_undone or any(each in call.operands for each in unswapped):
                message = "this swap is not undone after the call"
                raise UserError(message, swap.span, self._loop_form())
            one, other = (self._passed[each].made_at for each in swap.results)
            self.route.swaps.append(EndpointPair(one, other, swap.span))
        if backs:
            stray = next(iter(backs.values()))
            raise UserError("this swap undoes none before the call", stray.span, self._loop_form())

    def _takes_next_bits(self, bit: Operand, loop: Op) -> bool:
        """Whether `bit` runs through the bits of one input in the key register's order.

        The loop must go on from the bit at which the earlier loops have stopped. The input is
        recorded as the route's key.
        """
        key = self._target.key
        assert key
        test = bit.op if isinstance(bit, Value) else None
        if not test or test.kind is not Kind.BIT:
            return False
        scalar, position = test.operands
        if scalar not in self._body.params or position is not loop.regions[0].params[0]:
            return False
        number = self._body.params.index(scalar)
        if self.route.key not in (None, number):
            return False
        self.route.key = number
        count = loop.detail
        taken = self._key_bits_taken - count.rounds
        if key.first == "bottom":
            return count.first == taken and count.step == 1
        top = self._target.key_rounds(self.route.command) - 1
        return count.first == top - taken and count.step == -1

    def _loop_form(self) -> str:
        """The hint that shows how to write a loop for this target."""
        key = self._target.key
        if not key:
            return "write `for i in 0..N { ... = routine(...) }`"
        bits = "k" if key.first == "top" else "reverse(k)"
        step = f"P, Q = {key.acts_in}(P, Q)"
        return f"write `for bit in {bits} {{ cswap(bit, P, Q); {step}; cswap(bit, P, Q) }}`"

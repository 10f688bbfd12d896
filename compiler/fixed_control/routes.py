"""Matches a program to its command's route, and finds how values pass between the routines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...diagnostics import Span, UserError, listed, plural
from ...isa import FixedControlTarget
from ...isa.fixed_control.target import Visit
from ..ir import Block, Function, Kind, Op, Operand, Value, carried


class End(NamedTuple):
    """A port of a command, or a parameter or a result of a routine."""

    owner: str
    is_routine: bool
    is_output: bool
    number: int


@dataclass(eq=False)
class Passed:
    """A value that lies in a slot from one step of a route to a later one."""

    name: str
    made_at: End
    first: int
    last: int
    """The last step that needs it. The host reads the outputs in a step after all routines."""
    needed_by: str = ""


@dataclass
class CommandRoute:
    """What one command's program does with values, step by step. The host loads in step -1."""

    command: str
    span: Span
    routines: list[Visit] = field(default_factory=list[Visit])
    values: list[Passed] = field(default_factory=list[Passed])
    links: list[tuple[End, End, Span]] = field(default_factory=list[tuple[End, End, Span]])
    """Ends that must be one slot."""
    swaps: list[tuple[End, End, Span]] = field(default_factory=list[tuple[End, End, Span]])
    key: int | None = None
    """The number of the input whose bits steer the loops."""


def route_of(program: Function, target: FixedControlTarget, used: Collection[str]) -> CommandRoute:
    """`used` are the routines that any command calls. The others stay idle."""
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
    def __init__(self, route: CommandRoute, body: Block, target: FixedControlTarget) -> None:
        self.route = route
        self.spans: list[Span] = []
        self._body = body
        self._target = target
        self._passed: dict[Operand, Passed] = {}
        self._key_bits_taken = 0

    def read(self) -> None:
        command = self.route.command
        for number, param in enumerate(self._body.params):
            self._define(param, End(command, False, False, number), -1)
        for op in self._body.ops:
            if op.kind is Kind.CALL:
                self._call(op, Visit(op.detail.name, 1, False))
            elif op.kind is Kind.LOOP:
                self._loop(op)
            elif self._converts_a_port(op):
                self._passed[op.results[0]] = self._value(op.operands[0], op.span)
            else:
                raise self._outside(op)
        for number, result in enumerate(self._body.results):
            self._use(result, End(command, False, True, number), self.route.span, "the host")

    def _converts_a_port(self, op: Op) -> bool:
        """The routine that first reads an input, or last writes an output, will do that."""
        if op.kind is Kind.TO_FIELD:
            return op.operands[0] in self._body.params
        return op.kind is Kind.TO_INTEGER and op.results[0] in self._body.results

    def _outside(self, op: Op) -> UserError:
        names = listed(f"`{visit.routine}`" for visit in self._target.route_of(self.route.command))
        hint = f"a program only calls routines, so move it into one of {names}"
        if op.kind in (Kind.GREATER, Kind.REJECT):
            hint = "this core cannot reject; a residue comes in as a scalar[N], for mod(x, n)"
        return UserError("this lies in none of the controller's routines", op.span, hint)

    def _define(self, value: Value, end: End, step: int) -> None:
        self._passed[value] = passed = Passed(value.name or "a value", end, step, step)
        self.route.values.append(passed)

    def _value(self, operand: Operand, span: Span) -> Passed:
        if operand not in self._passed:
            hint = "let a routine give it, or name it within the routine that needs it"
            raise UserError("a constant cannot pass between routines", span, hint)
        return self._passed[operand]

    def _use(
        self, operand: Operand, end: End | None, span: Span, user: str, after: int = 0
    ) -> None:
        """It is needed in the next step, or so many after that."""
        passed = self._value(operand, span)
        passed.last, passed.needed_by = len(self.route.routines) + after, user
        if end:
            self.route.links.append((passed.made_at, end, span))

    def _call(self, op: Op, visit: Visit) -> None:
        for number, argument in enumerate(op.operands):
            self._use(
                argument, End(visit.routine, True, False, number), op.span, f"`{visit.routine}`"
            )
        for number, result in enumerate(op.results):
            self._define(result, End(visit.routine, True, True, number), len(self.route.routines))
        self.route.routines.append(visit)
        self.spans.append(op.span)

    def _loop(self, loop: Op) -> None:
        """A swap moves nothing: the key swaps the addresses instead."""
        (body,) = loop.regions
        calls = [op for op in body.ops if op.kind is Kind.CALL]
        if len(calls) != 1:
            raise UserError("a loop must call one routine", loop.span, self._loop_form())
        (call,), ends = calls, list(carried(loop))
        for first, current, _, _ in ends:
            if first in self._passed:
                self._passed[current] = self._passed[first]
        swaps: list[list[Op]] = [[]]
        for op in body.ops:
            if op is call:
                self._call(op, Visit(call.detail.name, loop.detail.rounds, True))
                swaps.append([])
            elif op.kind is Kind.SWAP:
                swaps[-1].append(op)
                for result, operand in zip(op.results, op.operands[1:], strict=True):
                    self._passed[result] = self._value(operand, op.span)
            elif op.kind not in (Kind.BIT, Kind.BELOW):
                raise self._outside(op)
        self._check_key(loop, call, *swaps)

        user = f"the next round of `{call.detail.name}`"
        for invariant in body.captured():
            if any(invariant in op.operands[-2:] for op in swaps[0]) or invariant in call.operands:
                self._use(invariant, None, call.span, user)
        for first, _, following, final in ends:
            self._passed[final] = self._value(following, loop.span)
            if first in self._passed:
                self._use(following, self._passed[first].made_at, loop.span, user)

    def _check_key(self, loop: Op, call: Op, before: Sequence[Op], after: Sequence[Op]) -> None:
        key = self._target.key
        is_keyed = key is not None and key.acts_in == call.detail.name
        if is_keyed:
            self._key_bits_taken += loop.detail.rounds
        if not before and not after:
            return
        span = (*before, *after)[0].span
        if not is_keyed:
            raise UserError(
                f"no key swaps anything in `{call.detail.name}`", span, "remove the swap"
            )
        bits = {swap.operands[0] for swap in (*before, *after)}
        if len(bits) > 1 or not self._takes_next_bits(bits.pop(), loop):
            raise UserError("this is not the key's next bit", span, self._loop_form())

        # Each pair that is swapped for the call must be swapped back for the next round.
        following = {current: next_value for _, current, next_value, _ in carried(loop)}
        backs = {frozenset(swap.results): swap for swap in after}
        for swap in before:
            pair = [following.get(each) for each in swap.operands[1:] if isinstance(each, Value)]
            back = backs.pop(frozenset(each for each in pair if isinstance(each, Value)), None)
            is_inside = back and all(x in (*call.results, *swap.results) for x in back.operands[1:])
            if not is_inside or any(each in call.operands for each in swap.operands[1:]):
                raise UserError(
                    "this swap is not undone after the call", swap.span, self._loop_form()
                )
            one, other = (self._passed[each].made_at for each in swap.results)
            self.route.swaps.append((one, other, swap.span))
        for back in backs.values():
            raise UserError("this swap undoes none before the call", back.span, self._loop_form())

    def _takes_next_bits(self, bit: Operand, loop: Op) -> bool:
        """Whether the rounds test the bits of one input as the key register gives them."""
        key, test = self._target.key, bit.op if isinstance(bit, Value) else None
        assert key
        if not test or test.kind is not Kind.BIT or test.operands[0] not in self._body.params:
            return False
        number = self._body.params.index(test.operands[0])
        if (
            self.route.key not in (None, number)
            or test.operands[1] is not loop.regions[0].params[0]
        ):
            return False
        self.route.key = number
        taken = self._key_bits_taken - loop.detail.rounds
        if key.first == "bottom":
            return loop.detail[:2] == (taken, 1)
        return loop.detail[:2] == (self._target.key_rounds(self.route.command) - 1 - taken, -1)

    def _loop_form(self) -> str:
        key = self._target.key
        if not key:
            return "write `for i in 0..N { ... = routine(...) }`"
        bits = "k" if key.first == "top" else "reverse(k)"
        step = f"P, Q = {key.acts_in}(P, Q)"
        return f"write `for bit in {bits} {{ cswap(bit, P, Q); {step}; cswap(bit, P, Q) }}`"

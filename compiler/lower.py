"""Checked tree to IR. Compound values are flattened, and variables become SSA values."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ..diagnostics import Span, limits
from ..fields import Field
from ..language import tree as t
from ..language import types
from ..language.tree import Operator
from ..language.types import assemble, filled, flatten, leaves, value_count
from .backend import Traits
from .building import Builder
from .ir import (
    Binding,
    Block,
    Const,
    Count,
    Function,
    Kind,
    Op,
    Operand,
    Timing,
    Type,
    Value,
    bit,
    integer,
    made_by,
)
from .tree_survey import TreeSurvey, checks_inputs

_DIRECT = {
    Operator.ADD: Kind.ADD,
    Operator.SUBTRACT: Kind.SUB,
    Operator.MULTIPLY: Kind.MUL,
    Operator.GREATER: Kind.GREATER,
    Operator.NOT: Kind.NOT,
    Operator.AND: Kind.AND,
    Operator.OR: Kind.OR,
    Operator.XOR: Kind.XOR,
}
_WITH_DETAIL = {
    Operator.POWER: Kind.POWER,
    Operator.REMAINDER: Kind.REMAINDER,
    Operator.SLICE: Kind.SLICE,
}


def lower(entries: Sequence[t.Routine], field: Field, traits: Traits, shares: bool) -> Function:
    """An entry takes and gives a plain integer for each simple part of a port.

    A formula's field elements stay as the machine holds them, if it can be called. With `shares`,
    more of what several entries have in common becomes a subroutine.
    """
    first = entries[0]
    lowering = _Lowering(field, traits, first.span, TreeSurvey(entries if shares else ()))
    if len(entries) == 1:
        return Function(first.name, first.span, lowering.entry(first))
    ops = [Op(Kind.ENTRY, [], [], e.span, e.name, (lowering.entry(e),)) for e in entries]
    return Function(first.name, first.span, Block([], ops, []))


def _ir_type(type: types.Type) -> Type:
    return Type.FIELD if type is types.FIELD else Type.BIT if type is types.BIT else Type.INTEGER


def _zero(type: types.Type) -> Any:
    return filled(type, lambda leaf: Const(_ir_type(leaf), 0))


def _fresh(variables: Sequence[t.Variable | t.Parameter]) -> list[Value]:
    return [Value(_ir_type(type), name) for v in variables for name, type in leaves(v.type, v.name)]


class _Lowering(Builder):
    def __init__(self, field: Field, traits: Traits, span: Span, survey: TreeSurvey) -> None:
        super().__init__(field, span)
        self._traits = traits
        self._lanes = traits.lanes
        self._variables: dict[str, tuple[types.Type, Any]] = {}
        self._survey = survey
        self._branches = 0
        self._functions: dict[t.Routine, tuple[Function, int]] = {}
        self._size = 0
        self._scope = ""

    def entry(self, routine: t.Routine) -> Block:
        def outside(type: types.Type) -> Type:
            is_native = type is types.FIELD and not routine.is_program and self._traits.can_branch
            return Type.FIELD if is_native else Type.INTEGER

        ports = [(p, name, type) for p in routine.inputs for name, type in leaves(p.type, p.name)]
        params = [Value(outside(type), name) for _, name, type in ports]
        checks = checks_inputs(routine, self._traits)
        widest = (1 << self._traits.slot_bits) - (not self._traits.is_generic)

        def fill() -> list[Operand]:
            for param, (port, _, type) in zip(params, ports, strict=True):
                self.span, limit = port.span, value_count(type, self.field.size)
                if checks and limit <= widest:
                    self._reject(self.emit(Kind.GREATER, param, integer(limit - 1)))
            inputs: list[Operand] = []
            for param, (port, name, type) in zip(params, ports, strict=True):
                self.span = port.span
                inputs.append(_named(self._convert(param, _ir_type(type)), name))
            self.span, self._scope = routine.span, routine.name
            parts = iter(inputs)
            for port in routine.inputs:
                self._note(port, assemble(port.type, parts), port.span)
            outputs = (self._call if self._survey.is_shared(routine) else self._body)(
                routine, inputs
            )
            parts = [(port.span, type) for port in routine.outputs for _, type in leaves(port.type)]
            results: list[Operand] = []
            for value, (self.span, type) in zip(outputs, parts, strict=True):
                results.append(self._convert(value, outside(type)))
            return results

        return self.region(params, fill)

    def _body(self, routine: t.Routine, arguments: Sequence[Operand]) -> list[Operand]:
        outer, self._variables = self._variables, {}
        scope, self._scope = self._scope, routine.name
        self._bind(routine.inputs, arguments)
        self._block(routine.body)
        results = self._current(routine.outputs)
        self._variables, self._scope = outer, scope
        return results

    def _note(self, variable: t.Variable | t.Parameter, value: Any, span: Span) -> None:
        for (name, _), part in zip(
            leaves(variable.type, variable.name), flatten(value), strict=True
        ):
            if " " not in name:
                self.name(part, (Binding(self._scope, name, span),))

    def _note_current(self, variables: Sequence[t.Variable], span: Span) -> None:
        for variable in variables:
            self._note(variable, self._value(variable), span)

    def _note_arguments(self, routine: t.Routine, arguments: Sequence[Operand], call: Span) -> None:
        scope, self._scope, parts = self._scope, routine.name, iter(arguments)
        for parameter in routine.inputs:
            self._note(parameter, assemble(parameter.type, parts), call)
        self._scope = scope

    def _call(self, routine: t.Routine, arguments: Sequence[Operand]) -> Sequence[Operand]:
        is_in_lane = self._lanes != self._traits.lanes
        is_shared = self._survey.is_shared(routine) and not (routine.rejects and self._branches)
        if self.keeping or is_in_lane or not (is_shared or self._survey.can_be_subroutine(routine)):
            return self._body(routine, arguments)
        if routine not in self._functions:
            params, before = _fresh(routine.inputs), self._size
            body = self.region(params, lambda: self._body(routine, params))
            self._functions[routine] = (
                Function(routine.name, routine.span, body),
                self._size - before,
            )
            self._size = before
        function, size = self._functions[routine]
        self._grow(size)
        return self.append(Kind.CALL, arguments, [r.type for r in function.body.results], function)

    def _grow(self, operations: int) -> None:
        self._size += operations
        if self._size > limits.OPERATIONS:
            raise limits.too_many_operations(self.span)

    def _bind(
        self, variables: Sequence[t.Variable | t.Parameter], parts: Sequence[Operand]
    ) -> None:
        remaining = iter(parts)
        for variable in variables:
            self._set(variable.name, variable.type, assemble(variable.type, remaining))

    def _set(self, name: str, type: types.Type, value: Any) -> None:
        self._variables[name] = type, value
        for (part_name, _), part in zip(leaves(type, name), flatten(value), strict=True):
            _named(part, part_name)

    def _current(self, variables: Sequence[t.Variable | t.Parameter]) -> list[Operand]:
        return flatten(tuple(self._value(variable) for variable in variables))

    def _value(self, variable: t.Variable | t.Parameter) -> Any:
        """The name may be unset, or left over from a dead variable of another type.

        The checker has shown that the zeros which then stand in for its value are never read.
        """
        type, value = self._variables.get(variable.name, (None, None))
        return value if type == variable.type else _zero(variable.type)

    def _expression(self, node: t.Expression) -> Any:
        match node:
            case t.Variable():
                known = self._variables.get(node.name)
                return known[1] if known else _zero(node.type)
            case t.Let():
                self._set(node.variable.name, node.variable.type, self._expression(node.value))
                return self._expression(node.body)
            case t.Constant():
                pairs = zip(leaves(node.type), flatten(node.value), strict=True)
                return assemble(node.type, [Const(_ir_type(type), v) for (_, type), v in pairs])
            case t.Call():
                arguments = flatten(tuple([self._expression(item) for item in node.arguments]))
                self.span = node.span
                self._grow(1)
                self._note_arguments(node.routine, arguments, node.span)
                return assemble(node.type, self._call(node.routine, arguments))
            case t.Lanes():
                return self._in_lanes(node)
            case t.Apply():
                operands = [self._expression(operand) for operand in node.operands]
                self.span = node.span
                return self._apply(node, operands)
        raise AssertionError(f"the checker left a number at {node.span}")

    def _in_lanes(self, node: t.Lanes) -> Any:
        """One call serves as many lanes as the machine has, if they cannot go separate ways."""
        routine, results = node.routine, list[Any]()
        lanes = [flatten(lane) for lane in zip(*map(self._expression, node.arguments), strict=True)]
        outer, width = self._lanes, self._lanes if self._survey.can_be_subroutine(routine) else 1
        self._lanes = 1  # a lane has no lanes of its own
        while lanes:
            self._grow(1)
            self.span, count = node.span, width if len(lanes) >= width else 1
            group, lanes = lanes[:count], lanes[count:]
            if count == 1:
                self._note_arguments(routine, group[0], node.span)
                results.append(self._call(routine, group[0]))
                continue
            arguments = [self.emit(Kind.PACK, *parts) for parts in zip(*group, strict=True)]
            self._note_arguments(routine, arguments, node.span)
            packed = self._body(routine, arguments)
            self.span = node.span
            results += [
                [self.emit(Kind.LANE, value, detail=n) for value in packed] for n in range(count)
            ]
        self._lanes = outer
        outputs = types.Tuple(tuple(output.type for output in routine.outputs))
        return tuple(zip(*(assemble(outputs, result) for result in results), strict=True))

    def _apply(self, node: t.Apply, operands: list[Any]) -> Any:
        if node.operator is Operator.GATHER:
            return tuple(operands)
        if node.operator is Operator.MEMBER:
            return self._pick(*operands)
        self._grow(1)
        first, last = operands[0], operands[-1]
        match node.operator:
            case Operator.EQUAL:
                parts = map(self._equal, flatten(first), flatten(last))
                return reduce(lambda a, b: self.emit(Kind.AND, a, b), parts)
            case Operator.BIT:
                return self._bit(*operands)
            case Operator.BELOW:
                self.append(Kind.BELOW, [first], detail=last.value)
                return first
            case Operator.CONVERT:
                return self._convert(first, _ir_type(node.type))
            case Operator.SELECT:
                return self._select(*operands)
            case operator if operator in _WITH_DETAIL:
                return self.emit(_WITH_DETAIL[operator], *operands[:-1], detail=last.value)
            case operator:
                return self.emit(_DIRECT[operator], *operands)

    def _equal(self, a: Operand, b: Operand) -> Operand:
        if a.type is Type.BIT:
            return self.emit(Kind.NOT, self.emit(Kind.XOR, a, b))
        return self.emit(Kind.EQUAL, a, b)

    def _convert(self, value: Operand, type: Type) -> Operand:
        if value.type is type:
            return value
        if value.type is Type.BIT:
            return self.emit(Kind.SELECT, value, integer(1), integer(0))
        if type is Type.BIT:
            return self.emit(Kind.GREATER, value, integer(0))
        return self.emit(Kind.TO_FIELD if type is Type.FIELD else Kind.TO_INTEGER, value)

    def _bit(self, value: Operand, position: Operand) -> Operand:
        """A bit of a slice is read from the scalar itself, so that the slice is never built."""
        while (part := made_by(value, Kind.SLICE)) and isinstance(position, Const):
            if not 0 <= position.value < part.detail:
                return bit(0)
            value, lowest = part.operands
            position = self.emit(Kind.ADD, lowest, position) if position.value else lowest
        return self.emit(Kind.BIT, value, position)

    def _select(self, condition: Operand, if_set: Any, if_clear: Any) -> Any:
        if type(if_set) is tuple:
            return tuple(
                [self._select(condition, *pair) for pair in zip(if_set, if_clear, strict=True)]
            )
        self._grow(1)
        return if_set if if_set == if_clear else self.emit(Kind.SELECT, condition, if_set, if_clear)

    def _pick(self, members: tuple[Any, ...], index: Operand) -> Any:
        """A member, by a tree of selections over the bits of its index."""
        if isinstance(index, Const):
            return members[index.value % len(members)]  # a bad index is reported later
        if len(members) == 1:
            return members[0]
        position = (len(members) - 1).bit_length() - 1
        low, high = members[: 1 << position], members[1 << position :]
        condition = self._bit(index, integer(position))
        return self._select(condition, self._pick(high, index), self._pick(low, index))

    def _block(self, block: t.Block) -> None:
        for statement in block:
            self.span = statement.span
            match statement:
                case t.Assign():
                    first, values = len(self.ops), self._expression(statement.value)
                    paths = [self._path(place) for place in statement.places]
                    for place, path, value in zip(statement.places, paths, values, strict=True):
                        self._store(place, path, value, first)
                case t.Swap():
                    self._swap(statement)
                case t.If():
                    self._if(statement)
                case t.For():
                    self._for(statement)
                case t.While():
                    self._while(statement)
                case t.Reject():
                    self._reject(self._condition(statement))
                case t.Check():
                    self.append(Kind.CHECK, [self._condition(statement)])
                case t.Ordered():
                    keeping, self.keeping = self.keeping, True
                    self._block(statement.body)
                    self.keeping = keeping

    def _condition(self, statement: t.Swap | t.If | t.While | t.Reject | t.Check) -> Operand:
        condition = self._expression(statement.condition)
        self.span = statement.span
        return condition

    def _reject(self, condition: Operand) -> None:
        if either := made_by(condition, Kind.OR):
            for part in either.operands:
                self._reject(part)
        elif condition != bit(0):
            self._grow(1)
            self.append(Kind.REJECT, [condition], kept=self.keeping)

    def _path(self, place: t.Place) -> list[Operand]:
        return [self._expression(index) for index in place.indexes]

    def _store(self, place: t.Place, path: list[Operand], value: Any, first: int) -> None:
        """The statement began with operation number `first`."""
        variable, before = place.variable, self._value(place.variable)
        self._set(variable.name, variable.type, after := self._with(before, path, value))
        made_by, names = self.ops[first:], leaves(variable.type, variable.name)
        for (name, _), old, new in zip(names, flatten(before), flatten(after), strict=True):
            if " " not in name and not (path and new is old):
                self.name(new, (Binding(self._scope, name, place.span),), made_by)

    def _with(self, whole: Any, path: list[Operand], value: Any) -> Any:
        if not path:
            return value
        index, *rest = path
        members = list(whole)
        for number in [index.value % len(whole)] if isinstance(index, Const) else range(len(whole)):
            if len(whole) == 2:
                odd = self._bit(index, integer(0))
                chosen = odd if number else self.emit(Kind.NOT, odd)
            else:
                chosen = self.emit(Kind.EQUAL, index, integer(number))
            changed = self._with(whole[number], rest, value)
            members[number] = self._select(chosen, changed, whole[number])
        return tuple(members)

    def _swap(self, swap: t.Swap) -> None:
        places, start = (swap.first, swap.second), len(self.ops)
        paths = [self._path(place) for place in places]
        condition = self._condition(swap)
        first, second = (
            reduce(self._pick, path, self._value(place.variable))
            for place, path in zip(places, paths, strict=True)
        )
        pairs = [
            self.swap(condition, *p) for p in zip(flatten(first), flatten(second), strict=True)
        ]
        self._grow(len(pairs))
        for side, (place, path) in enumerate(zip(places, paths, strict=True)):
            self._store(place, path, assemble(place.type, [pair[side] for pair in pairs]), start)

    def _scoped(self, params: list[Value], fill: Callable[[], list[Operand]]) -> Block:
        outer, self._variables = self._variables, dict(self._variables)
        block = self.region(params, fill)
        self._variables = outer
        return block

    def _branch(
        self, node: t.If | t.While | t.For, condition: Operand, *arms: Callable[[], object]
    ) -> None:
        if isinstance(condition, Const):
            arms[not condition.value]()
            self._bind(node.changed, self._current(node.changed))
            return

        def fill(arm: Callable[[], object]) -> list[Operand]:
            arm()
            return self._current(node.changed)

        self._branches += 1
        regions = [self._scoped([], lambda arm=arm: fill(arm)) for arm in arms]
        self._branches -= 1
        types = [result.type for result in regions[0].results]
        self._grow(1)
        self._bind(node.changed, self.append(Kind.IF, [condition], types, _timing(node), regions))
        self._note_current(node.changed, node.span)

    def _if(self, node: t.If) -> None:
        arms = (lambda: self._block(node.then)), (lambda: self._block(node.otherwise))
        self._branch(node, self._condition(node), *arms)

    def _loop(
        self,
        kind: Kind,
        detail: Count | Timing,
        changed: Sequence[t.Variable],
        index: list[Value],
        body: Callable[[], list[Operand]],
    ) -> None:
        """`body` lowers one round, and gives what the region returns after the carried values."""
        params, span = _fresh(changed), self.span
        were_set = [v for v in changed if self._variables.get(v.name, (None,))[0] == v.type]

        def fill() -> list[Operand]:
            self._bind(changed, params)
            self._note_current(were_set, span)
            again = body()
            return self._current(changed) + again

        region, types = self._scoped(index + params, fill), [param.type for param in params]
        self._grow(1)
        self._bind(changed, self.append(kind, self._current(changed), types, detail, [region]))
        self._note_current(changed, span)

    def _while(self, node: t.While) -> None:
        def body() -> list[Operand]:
            self._block(node.body)
            return [self._condition(node)]

        def repeat() -> None:
            self._loop(Kind.REPEAT, _timing(node), node.changed, [], body)

        self._branch(node, self._condition(node), repeat, lambda: None)

    def _for(self, node: t.For) -> None:
        start, stop = self._expression(node.start), self._expression(node.stop)
        self.span = node.span
        if not (isinstance(start, Const) and isinstance(stop, Const)):
            self._count_at_run_time(node, start, stop)
            return
        indexes = t.count(start.value, stop.value, node.step)
        rounds = -((indexes.start - indexes.stop) // indexes.step)  # len() fails on huge ranges
        if rounds <= max(1, self._survey.longest_array_indexed(node)):
            for index in indexes:
                self._grow(1)
                self._round(node, integer(index))
            return
        index = Value(Type.INTEGER, node.variable.name)
        count = Count(indexes.start, node.step, rounds)
        self._loop(Kind.LOOP, count, node.changed, [index], lambda: self._round(node, index))

    def _round(self, node: t.For, index: Operand) -> list[Operand]:
        self._set(node.variable.name, types.INTEGER, index)
        self._note(node.variable, index, node.span)
        self._block(node.body)
        self.span = node.span
        return []

    def _count_at_run_time(self, node: t.For, start: Operand, stop: Operand) -> None:
        """The carried counter is the lower end of what is left to do, or the upper if it falls."""
        counter, rises = (
            t.Variable(node.span, types.INTEGER, f"next {node.variable.name}"),
            node.step > 0,
        )

        def body() -> list[Operand]:
            before = self._value(counter)
            after = self.emit(Kind.ADD, before, integer(node.step))
            self._round(node, before if rises else after)
            self._bind([counter], [after])
            return [self.emit(Kind.GREATER, *((stop, after) if rises else (after, start)))]

        def repeat() -> None:
            self._bind([counter], [start if rises else stop])
            self._loop(Kind.REPEAT, _timing(node), [*node.changed, counter], [], body)

        self._branch(node, self.emit(Kind.GREATER, stop, start), repeat, lambda: None)


def _timing(node: t.If | t.While | t.For) -> Timing:
    return Timing.LEAKY if node.leaky else Timing.PUBLIC


def _named(operand: Operand, name: str) -> Operand:
    """The names that the checker invents have a space, and mean nothing to the user."""
    if isinstance(operand, Value) and operand.name is None and " " not in name:
        operand.name = name
    return operand

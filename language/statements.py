"""Checks blocks of statements: branches, loops, `reject` and `check`.

In the checked block, an `if` with a constant condition is replaced by the arm that is taken, and a
loop over a scalar's digits becomes a counted loop. A loop is unrolled only if its body needs the
counter at build time, as `x^i` does.
"""

from msgspec.structs import replace

from ..diagnostics import Span, UserError, limits, plural
from . import syntax as s
from . import tree as t
from .assignments import AssignmentChecker
from .calls import require_arguments
from .context import Context
from .failures import Mismatch, UnknownName
from .findings import Findings
from .foreign import unknown_names
from .scope import Scope
from .tree import Expression, Operator
from .types import BIT, INTEGER, Scalar
from .values import common_type, described, integer


class StatementChecker(AssignmentChecker):
    """Checks a body. It leaves each error in `findings`, and goes on with the next statement."""

    def __init__(self, context: Context, scope: Scope, findings: Findings) -> None:
        super().__init__(context, scope, findings)
        self._unrolled = 0
        """The number of rounds and operations in the unrolled loops so far."""
        self.rejects = False
        self._depth = 0
        self._is_leaky = False

    def block(self, nodes: list[s.Statement]) -> t.Block:
        self._depth += 1
        if self._depth > limits.NESTING and nodes:
            raise limits.too_deep(nodes[0].span)
        block: t.Block = []
        was_leaky = self._is_leaky
        for node in nodes:
            is_marked = isinstance(node, s.If | s.For | s.While | s.Reject) and node.leaky
            self._is_leaky = was_leaky or is_marked
            try:
                block += self._statement(node)
            except RecursionError:
                raise limits.out_of_stack(node.span) from None
            except UserError as error:
                self._report(error, node)
                self._assume_assigned(node)
        self._is_leaky = was_leaky
        self._depth -= 1
        return block

    def _report(self, error: UserError, node: s.Statement) -> None:
        found = unknown_names(error, node, self) if isinstance(error, UnknownName) else [error]
        for each in found:
            self._findings.add(each, node)

    def _condition(self, node: s.If | s.While) -> Expression:
        """Checks a condition. A wrong one gives a stand-in, so that the blocks are checked too."""
        try:
            return self.typed(node.condition, BIT)
        except UserError as error:
            self._report(error, node)
            return t.Variable(node.span, BIT, "wrong condition")

    def _statement(self, node: s.Statement) -> t.Block:
        match node:
            case s.Assign():
                return [self._swap_in_place(node) or self._assign(node)]
            case s.Declare():
                return [self._declaration(node)]
            case s.Constant():
                self._bind(node)
                return []
            case s.CallStatement():
                return [self._call_statement(node.call)]
            case s.If():
                return self._if(node)
            case s.For():
                return self._for(node)
            case s.While():
                self._enter_loop()
                condition = self._condition(node)
                body, changed = self._loop_body(node.body, {}, runs=False)
                return [t.While(node.span, condition, body, node.leaky, changed)]
            case s.Reject():
                self.rejects = True
                always = t.Constant(node.span, BIT, 1)
                condition = self.typed(node.condition, BIT) if node.condition else always
                return [t.Reject(node.span, condition, self._is_leaky)]
            case s.Check():
                return [t.Check(node.span, self.typed(node.condition, BIT))]
            case s.Ordered():
                return [t.Ordered(node.span, self.block(node.body))]

    def _if(self, node: s.If) -> t.Block:
        condition = self._condition(node)
        if isinstance(condition, t.Constant):
            return self.block(node.then if condition.value else node.otherwise)
        if not node.otherwise and _only_rejects(node.then):
            (reject,) = self.block(node.then)
            assert isinstance(reject, t.Reject)
            return [replace(reject, span=node.span, condition=condition)]
        before, first_change = self.scope, len(self._changed)
        arms: list[t.Block] = []
        ends: list[Scope] = []  # the scopes at the ends of the arms that do not end with `reject`
        for body in (node.then, node.otherwise):
            self.scope = before.copy()
            arms.append(self.block(body))
            if not _only_rejects(body[-1:]):
                ends.append(self.scope)
        if len(ends) == 2:
            self._reconcile(node.span, arms, ends)
        self.scope = before
        if ends:
            before.join(ends[0], ends[-1])
        changed = self._changed_since(first_change, node.span)
        return [t.If(node.span, condition, arms[0], arms[1], node.leaky, changed)]

    def _reconcile(self, span: Span, arms: list[t.Block], ends: list[Scope]) -> None:
        """Gives a variable that both arms declare the type that suits both, if there is one.

        So a tuple becomes a point, and a scalar becomes as wide as the other arm's.
        """
        for name in [name for name in ends[0].types if name in ends[1].types]:
            types = [end.types[name] for end in ends]
            if types[0] == types[1] or not all(end.holds(name) for end in ends):
                continue
            joint = t.Variable(span, common_type(*types), name)
            try:
                values = [self.values.coerce(t.Variable(span, x, name), joint.type) for x in types]
            except Mismatch:
                continue  # an error only if the variable is read after the `if`
            for arm, end, value in zip(arms, ends, values, strict=True):
                if end.types[name] != joint.type:
                    arm.append(self._set(joint, value))
                    end.types[name] = joint.type

    def _for(self, node: s.For) -> t.Block:
        """Checks a `for`. If its head is wrong, its body is still searched for errors."""
        try:
            return self._loop(node)
        except UserError as error:
            self._report(error, node)
        name = node.variable.text
        self._findings.suspects.add(name)
        self._enter_loop()
        self._loop_body(node.body, {name: t.Variable(node.span, INTEGER, name)}, runs=True)
        return []

    def _loop(self, node: s.For) -> t.Block:
        """Checks a `for` as a loop; and again, unrolled, if its variable must be a constant."""
        sequence, backwards = node.sequence, False
        while isinstance(sequence, s.Call) and self.calls.builtin_called(sequence) == "reverse":
            require_arguments(sequence, 1, "it is reverse(0..8), or reverse(k)")
            sequence, backwards = sequence.arguments[0], not backwards
        self._require_unused(node.variable)
        if not isinstance(sequence, s.Range):
            return self._for_digits(node, sequence, lowest_first=backwards)
        start, stop = self.typed(sequence.start, INTEGER), self.typed(sequence.stop, INTEGER)
        index = t.Variable(node.variable.span, INTEGER, node.variable.text)
        runs = (
            isinstance(start, t.Constant)
            and isinstance(stop, t.Constant)
            and start.value < stop.value
        )
        step = -1 if backwards else 1
        # The state to go back to, if the body must be read again for unrolling.
        findings = self._findings
        scope, errors, suspects = self.scope.copy(), len(findings.errors), set(findings.suspects)
        self._enter_loop()
        body, changed = self._loop_body(node.body, {index.name: index}, runs)
        if not findings.needs_constant(index.name, since=errors):
            return [t.For(node.span, index, start, stop, step, body, node.leaky, changed)]
        if not (isinstance(start, t.Constant) and isinstance(stop, t.Constant)):
            findings.also_needs(t.names_in(start) | t.names_in(stop), index.name, since=errors)
            return []
        self.scope, findings.suspects = scope, suspects
        del findings.errors[errors:]
        return self._unrolled_loop(node, index, t.count(start.value, stop.value, step))

    def _unrolled_loop(self, node: s.For, index: t.Variable, indexes: range) -> t.Block:
        """Checks a loop round by round, since its variable is an exponent or a width.

        Each round declares its variables afresh, since their widths may differ.
        """
        block: t.Block = []
        outer, errors = set(self.scope.types), len(self._findings.errors)
        for number in indexes:
            self.scope.keep_only(outer)
            value = integer(index.span, number)
            self._enter_loop()
            body, _ = self._loop_body(node.body, {index.name: value}, runs=True)
            block += [self._set(index, value), *body]
            operations = [part for part in t.descendants(body) if isinstance(part, t.Apply)]
            self._unrolled += 1 + len(operations)
            if self._unrolled > limits.OPERATIONS:
                raise limits.too_many_operations(node.span)
            if len(self._findings.errors) > errors:
                break
        return block

    def _for_digits(self, node: s.For, sequence: s.Expression, lowest_first: bool) -> t.Block:
        """Checks a loop over the bits or digits of a scalar, and turns it into a counted loop.

        The new loop counts bit positions, and begins each round by extracting the digit. It reads a
        copy of the scalar, so that the body may assign the original.
        """
        span, name, width = node.span, node.variable.text, None
        if isinstance(sequence, s.Call) and self.calls.builtin_called(sequence) == "digits":
            require_arguments(sequence, 2, "it is digits(k, width)")
            width = self.integer(sequence.arguments[1], "a digit's width")
            sequence = sequence.arguments[0]
        scalar, low, bits = self._bits_of(self.check(sequence))
        if width is not None and (width < 1 or bits % width):
            message = f"{plural(bits, 'bit')} do not divide into digits of {width}"
            raise UserError(message, node.sequence.span, "take a slice, such as k[0..252]")
        # No name in a source has a space, so these two cannot clash.
        copy = t.Variable(span, scalar.type, f"{name}'s scalar")
        position = t.Variable(span, INTEGER, f"{name}'s position")
        if width is None:
            digit = t.Apply(span, BIT, Operator.BIT, (copy, position))
        else:
            operands = (copy, position, integer(span, width))
            digit = t.Apply(span, Scalar(width), Operator.SLICE, operands)
        variable = t.Variable(node.variable.span, digit.type, name)
        self._enter_loop()
        body, changed = self._loop_body(node.body, {name: variable}, runs=bits > 0)
        body.insert(0, self._set(variable, digit))
        digit_bits = width or 1
        step = digit_bits if lowest_first else -digit_bits
        ends = integer(span, low), integer(span, low + bits)
        loop = t.For(span, position, *ends, step, body, node.leaky, changed)
        return [self._set(copy, scalar), loop]

    def _bits_of(self, value: Expression) -> tuple[Expression, int, int]:
        """The scalar whose bits a loop visits, the lowest position, and the number of bits.

        For the slice `k[3..8]`, that is (k, 3, 5).
        """
        if isinstance(value, t.Apply) and value.operator is Operator.SLICE:
            scalar, low, bits = value.operands
            assert isinstance(low, t.Constant) and isinstance(bits, t.Constant)
            return scalar, low.value, bits.value
        if isinstance(value.type, Scalar) and value.type.width is not None:
            return value, 0, value.type.width
        hint = "count with `for i in 0..8`, or take the bits of a scalar whose width is known"
        if isinstance(value.type, Scalar):
            hint = "its width is not known: take a slice, such as k[0..256]"
        raise UserError(f"a loop cannot run over {described(value.type)}", value.span, hint)

    def _enter_loop(self) -> None:
        if not self._loops:
            self.globals_read.clear()
        self._loops += 1

    def _loop_body(
        self, nodes: list[s.Statement], bound: dict[str, Expression], runs: bool
    ) -> tuple[t.Block, tuple[t.Variable, ...]]:
        """Checks a loop's body, and gives it with the variables that it changes.

        The caller must have called `_enter_loop`. `bound` gives the loop's variable its value.
        `runs` says that the loop surely runs at least once, so that what it assigns has a value
        after it.
        """
        before, first_change = self.scope, len(self._changed)
        self.scope = before.copy()
        self.scope.bound |= bound
        body = self.block(nodes)
        before.join(self.scope, self.scope if runs else before.copy())
        self.scope = before
        self._loops -= 1
        changed = self._changed_since(first_change, nodes[0].span) if nodes else ()
        return body, changed

    def _changed_since(self, first: int, span: Span) -> tuple[t.Variable, ...]:
        """The variables in scope that are assigned from the `first`-th assignment on."""
        types = self.scope.types
        names = dict.fromkeys(self._changed[first:])
        return tuple(t.Variable(span, types[name], name) for name in names if name in types)


def _only_rejects(body: list[s.Statement]) -> bool:
    """Whether a block is a single unconditional `reject`."""
    return len(body) == 1 and isinstance(body[0], s.Reject) and body[0].condition is None

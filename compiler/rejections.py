"""Checks that the time at which a job is rejected reveals no secret.

A `reject` stops the run at once. The status shows only that the job was rejected, but the time also
shows which `reject` did it. So a `reject` that depends on a secret has three rules:

- it must be the last one that can stop the job;
- it must not stand in a loop;
- its whole condition is decided by a single branch.

There are two exceptions: a `reject` that is marked `leaky`, and a range check of an input, which
shows only that the input is not valid.
"""

from collections.abc import Iterator, Mapping

from ..diagnostics import UserError
from .ir import (
    LOOPS,
    Block,
    Const,
    Function,
    Kind,
    Op,
    Operand,
    Timing,
    Value,
    bit,
    integer,
    made_by,
)

_COMPARISONS = {Kind.EQUAL, Kind.GREATER}
_CONNECTIVES = {Kind.NOT, Kind.AND, Kind.OR}
_HINT = (
    "use `check`, which takes the same time either way, or gather the conditions in a bit and "
    "reject once, last; to accept the leak, write `leaky reject`"
)


def check_rejections(main: Function, secrets: Mapping[Operand, Value]) -> None:
    """Refuses a `reject` that leaks. Then splits each `reject if a or b` that may be split.

    `secrets` has, for each secret value, an input that it depends on. `main` is changed in place.
    """
    analysis = _Rejections(secrets)
    for entry in main.entries:
        analysis.visit(entry, {*entry.params, *_residue_inputs(entry)}, steering=None, earlier=None)
    for function in main.with_callees():
        _split(function.body, analysis.secret_rejects)


class _Rejections:
    """Walks the code in the order in which it runs, and raises an error at the first leak."""

    def __init__(self, secrets: Mapping[Operand, Value]) -> None:
        self._secrets = secrets
        self.secret_rejects: dict[Op, Value] = {}
        """The rejects that depend on a secret, each with an input to blame."""

    def visit(
        self, block: Block, inputs: set[Value], steering: Value | None, earlier: Op | None
    ) -> Op | None:
        """Checks a block. Gives a secret reject that a run may have passed by its end, or None.

        `earlier` is such a reject from before the block. `inputs` are the values that stand for the
        entry's inputs. If the block lies in a balanced `if`, `steering` is a secret input on which
        the condition depends.
        """
        for op in block.ops:
            if op.kind is Kind.REJECT:
                earlier = self._reject(op, inputs, steering, earlier)
            elif op.kind is Kind.IF:
                earlier = self._branch(op, inputs, steering, earlier)
            elif op.kind in LOOPS:
                inner = self.visit(op.regions[0], inputs, steering, earlier)
                if inner and inner is not earlier:
                    raise self._leak(inner, "in which round it stopped the job")
            elif op.kind is Kind.CALL:
                pairs = zip(op.detail.body.params, op.operands, strict=True)
                passed = {param for param, argument in pairs if _is_input(argument, inputs)}
                earlier = self.visit(op.detail.body, passed, steering, earlier)
        return earlier

    def _reject(
        self, op: Op, inputs: set[Value], steering: Value | None, earlier: Op | None
    ) -> Op | None:
        parts = _alternatives(op.operands[0])
        others = [part for part in parts if not self._is_range_check(part, inputs)]
        if not others and not steering:
            return earlier
        secret = steering or next((self._secrets[x] for x in others if x in self._secrets), None)
        if earlier:
            raise self._leak(earlier, f"whether it or the one at {op.span} stopped the job")
        if secret and op.detail is not Timing.LEAKY:
            self.secret_rejects[op] = secret
            return op
        return None

    def _branch(
        self, op: Op, inputs: set[Value], steering: Value | None, earlier: Op | None
    ) -> Op | None:
        if op.detail is not Timing.BALANCED:
            ends = [self.visit(arm, inputs, steering, earlier) for arm in op.regions]
            return next((end for end in ends if end is not earlier), earlier)
        # The secret decides which arm runs, so the time could tell a reject in one arm from a
        # reject in the other. The arms are therefore checked as if one followed the other.
        for arm in op.regions:
            earlier = self.visit(arm, inputs, steering or self._secrets[op.operands[0]], earlier)
        return earlier

    def _is_range_check(self, condition: Operand, inputs: set[Value]) -> bool:
        """Whether the condition only compares secret inputs with constants."""
        pending = [condition]
        while pending:
            part = pending.pop()
            if isinstance(part, Const) or not part.op or part not in self._secrets:
                return False
            if part.op.kind in _CONNECTIVES:
                pending += part.op.operands
            elif part.op.kind in _COMPARISONS:
                values = [x for x in part.op.operands if isinstance(x, Value)]
                if len(values) != 1 or not _is_input(values[0], inputs):
                    return False
            else:
                return False
        return True

    def _leak(self, reject: Op, what: str) -> UserError:
        secret = self.secret_rejects[reject].name
        message = f"the secret `{secret}` steers this `reject`, so the run time would reveal {what}"
        return UserError(message, reject.span, _HINT)


def _residue_inputs(entry: Block) -> Iterator[Value]:
    """The residues of those inputs that a `reject` has shown to be below the modulus.

    Such a residue equals its input, so comparing it with a constant counts as a range check.
    """
    highest: dict[Operand, int] = {}
    for op in entry.ops:
        if op.kind is Kind.REJECT and (test := made_by(op.operands[0], Kind.GREATER)):
            value, limit = test.operands
            if value in entry.params and isinstance(limit, Const):
                highest[value] = limit.value
        elif op.kind is Kind.TO_RESIDUE:
            modulus = op.detail.value
            if highest.get(op.operands[0], modulus) < modulus:
                yield op.results[0]


def _is_input(operand: Operand, inputs: set[Value]) -> bool:
    """Whether an operand is one of the inputs, perhaps converted."""
    if conversion := made_by(operand, Kind.TO_FIELD):
        operand = conversion.operands[0]
    elif (product := made_by(operand, Kind.MOD_MUL)) and product.operands[1] == integer(1):
        operand = product.operands[0]  # a residue, out of Montgomery's form
    return operand in inputs


def _alternatives(condition: Operand) -> Iterator[Operand]:
    """Yields the sides of nested `or`s from left to right, except those that are always false."""
    pending = [condition]
    while pending:
        part = pending.pop()
        if either := made_by(part, Kind.OR):
            pending += reversed(either.operands)
        elif part != bit(0):
            yield part


def _split(block: Block, secret_rejects: Mapping[Op, Value]) -> None:
    """Gives each side of an `or` its own `reject`, which is cheaper than computing the bit.

    A secret reject stays whole, since its time would show which side held.
    """
    ops: list[Op] = []
    for op in block.ops:
        for region in op.regions:
            _split(region, secret_rejects)
        ops.append(op)
        if op.kind is not Kind.REJECT or op in secret_rejects:
            continue
        if sides := list(_alternatives(op.operands[0])):
            op.operands = [sides[0]]
            for side in sides[1:]:
                ops.append(Op(op.kind, [side], [], op.span, op.detail, is_ordered=op.is_ordered))
    block.ops = ops

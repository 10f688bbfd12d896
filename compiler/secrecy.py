"""Taint analysis: finds the values that depend on a secret input.

The run time must not depend on a secret. So an `if` whose condition depends on a secret is marked
as *balanced*, which means that both arms must take the same time. A loop whose condition depends on
a secret is refused. The source can waive both rules with `leaky`. The analysis runs forwards, and
repeats until it finds no more secret values.
"""

from collections.abc import Iterable

from ..diagnostics import UserError
from .ir import LOOPS, Block, Function, Kind, Op, Operand, Timing, Value, carried


def infer_secrecy(main: Function, secret_inputs: Iterable[Value]) -> dict[Operand, Value]:
    """Gives each secret value, with an input that it depends on. Marks the `if`s in place."""
    analysis = _Secrecy({value: value for value in secret_inputs})
    while True:
        known = len(analysis.source_of)
        for function in main.with_callees():
            analysis.visit(function.body, None)
        if len(analysis.source_of) == known:
            return analysis.source_of


class _Secrecy:
    def __init__(self, source_of: dict[Operand, Value]) -> None:
        self.source_of = source_of
        """For each secret value, one input that it depends on."""

    def visit(self, block: Block, steering: Value | None) -> None:
        """Follows the secrets through a block.

        If the block lies in a balanced `if`, `steering` is a secret input on which the condition
        depends. Otherwise it is None.
        """
        for op in block.ops:
            if op.kind is Kind.IF:
                self._branch(op, steering)
            elif op.kind in LOOPS:
                self._loop(op, steering)
            elif op.kind is Kind.CALL:
                self._call(op)
            elif op.kind is Kind.ENTRY:
                self.visit(op.regions[0], None)
            else:
                self._flow(op.operands, op.results)

    def _source(self, operands: Iterable[Operand]) -> Value | None:
        """A secret input behind any of the operands, or None if all are public."""
        return next((self.source_of[x] for x in operands if x in self.source_of), None)

    def _flow(self, operands: Iterable[Operand], results: Iterable[Value]) -> None:
        """Makes the results secret if any of the operands is."""
        if source := self._source(operands):
            for result in results:
                self.source_of.setdefault(result, source)

    def _branch(self, op: Op, steering: Value | None) -> None:
        if op.detail is not Timing.LEAKY:
            steering = steering or self._source(op.operands)
        if steering:
            op.detail = Timing.BALANCED
        for region in op.regions:
            self.visit(region, steering)
        for result, *given in zip(op.results, *(r.results for r in op.regions), strict=True):
            self._flow([*op.operands, *given], [result])

    def _loop(self, op: Op, steering: Value | None) -> None:
        (body,) = op.regions
        for variable in carried(op):
            self._flow([variable.first], [variable.current])
        self.visit(body, steering)
        for variable in carried(op):
            self._flow([variable.following], [variable.current, variable.final])
        if op.kind is Kind.LOOP:
            return
        again = body.results[-1:]
        self._flow(again, op.results)
        source = steering
        if source is None and op.detail is not Timing.LEAKY:
            source = self._source(again)
        if source:
            raise UserError(
                f"the secret `{source.name}` steers this loop, so the run time would reveal it",
                op.span,
                "run a fixed number of rounds and choose with `select`; to accept the leak, "
                "write `leaky` before the loop, and before each secret `if` around it",
            )

    def _call(self, op: Op) -> None:
        """Follows secrets into a callee, which is analysed once for all its calls.

        A result is secret only if the callee's is, and this call has a secret argument.
        """
        callee: Block = op.detail.body
        for argument, param in zip(op.operands, callee.params, strict=True):
            self._flow([argument], [param])
        pairs = zip(op.results, callee.results, strict=True)
        self._flow(op.operands, [result for result, given in pairs if given in self.source_of])

"""Follows secrets: balances the `if`s that they steer, and refuses the loops."""

from collections.abc import Iterable

from ..diagnostics import UserError
from .ir import LOOPS, Block, Function, Kind, Op, Operand, Timing, Value, carried


def infer_secrecy(main: Function, secret_inputs: Iterable[Value]) -> dict[Operand, Value]:
    """Marks the operations in place. Gives each secret value, with an input that it depends on."""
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
        """`steering` is the secret behind the balanced `if` that the block stands in, if any."""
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
        return next((self.source_of[x] for x in operands if x in self.source_of), None)

    def _flow(self, operands: Iterable[Operand], results: Iterable[Value]) -> None:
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
        for first, current, _, _ in carried(op):
            self._flow([first], [current])
        self.visit(body, steering)
        for _, current, following, final in carried(op):
            self._flow([following], [current, final])
        if op.kind is Kind.LOOP:
            return
        again = body.results[-1:]
        self._flow(again, op.results)
        if source := steering or (op.detail is not Timing.LEAKY and self._source(again)):
            raise UserError(
                f"the secret `{source.name}` steers this loop, so the run time would reveal it",
                op.span,
                "run a fixed number of rounds and choose with `select`; to accept the leak, "
                "write `leaky` before the loop, and before each secret `if` around it",
            )

    def _call(self, op: Op) -> None:
        callee: Block = op.detail.body
        for argument, param in zip(op.operands, callee.params, strict=True):
            self._flow([argument], [param])
        pairs = zip(op.results, callee.results, strict=True)
        self._flow(op.operands, [result for result, given in pairs if given in self.source_of])

"""The IR as text, for `--dump`."""

from collections.abc import Iterator, Sequence
from enum import Enum

from ..diagnostics import brief
from .ir import Block, Const, Function, Op, Operand, Value


def ir_text(main: Function) -> str:
    lines: list[str] = []
    for function in main.with_callees():
        lines += [f"function {function.name}", *_Printer().block(function.body, "  "), ""]
    return "\n".join(lines)


class _Printer:
    def __init__(self) -> None:
        self._numbers: dict[Value, int] = {}

    def block(self, block: Block, indent: str) -> Iterator[str]:
        if block.params:
            yield f"{indent}take {self._list(block.params)}"
        for op in block.ops:
            yield f"{indent + self._op(op):<71} # line {op.span.line}"
            for index, region in enumerate(op.regions):
                yield from [f"{indent}else"] if index else []
                yield from self.block(region, indent + "  ")
        yield f"{indent}give {self._list(block.results)}".rstrip()

    def _op(self, op: Op) -> str:
        parts = [f"{self._list(op.results)} =" * bool(op.results), "kept" * op.is_ordered]
        parts += [op.kind.name.lower(), _detail(op.detail), self._list(op.operands)]
        return " ".join(part for part in parts if part)

    def _list(self, operands: Sequence[Operand]) -> str:
        return ", ".join(map(self._operand, operands))

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, Const):
            return brief(operand.value)
        return f"{operand.name or ''}%{self._numbers.setdefault(operand, len(self._numbers))}"


def _detail(detail: object) -> str:
    if isinstance(detail, Function | Enum):
        return f"[{detail.name}]"
    return "" if detail is None else f"[{brief(detail) if isinstance(detail, int) else detail}]"

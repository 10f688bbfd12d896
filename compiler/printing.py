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
    """Prints one function, and numbers its values as they first appear."""

    def __init__(self) -> None:
        self._numbers: dict[Value, int] = {}

    def block(self, block: Block, indent: str) -> Iterator[str]:
        if block.params:
            yield f"{indent}take {self._list(block.params)}"
        for op in block.ops:
            yield f"{indent + self._op(op):<71} # line {op.span.line}"
            for index, region in enumerate(op.regions):
                if index:
                    yield f"{indent}else"
                yield from self.block(region, indent + "  ")
        yield f"{indent}give {self._list(block.results)}".rstrip()

    def _op(self, op: Op) -> str:
        parts: list[str] = []
        if op.results:
            parts.append(f"{self._list(op.results)} =")
        if op.is_ordered:
            parts.append("ordered")
        parts += [op.kind.name.lower(), _detail(op.detail), self._list(op.operands)]
        return " ".join(part for part in parts if part)

    def _list(self, operands: Sequence[Operand]) -> str:
        return ", ".join(map(self._operand, operands))

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, Const):
            return brief(operand.value)
        number = self._numbers.setdefault(operand, len(self._numbers))
        return f"{operand.name or ''}%{number}"


def _detail(detail: object) -> str:
    if detail is None:
        return ""
    if isinstance(detail, Function | Enum):
        return f"[{detail.name}]"
    if isinstance(detail, int):
        return f"[{brief(detail)}]"
    return f"[{detail}]"

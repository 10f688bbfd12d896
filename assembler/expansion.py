"""The macro expander: it follows includes, macros, repeats and conditions.

It takes a source, and hands each remaining label and operation to the assembler, with the scope in
which to read its names. Macros are hygienic: an argument is evaluated in the caller's scope, and
each expansion has labels of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..diagnostics import Source, Span, UserError, limits, plural
from ..files import read_source
from .parser import OperandTerm, Statement, parse_line
from .problems import Problems
from .symbols import SymbolScope

_CLOSERS = {".macro": ".endm", ".rept": ".endr", ".if": ".endif"}

DIRECTIVES = (*_CLOSERS, *_CLOSERS.values(), ".else", ".include")


@dataclass
class _Group:
    """A statement, with the lines that it encloses if it opens a block."""

    head: Statement
    body: list[_Group] = field(default_factory=list["_Group"])
    otherwise: list[_Group] | None = None
    """The lines after an `.else`, if there is one."""

    @property
    def open_part(self) -> list[_Group]:
        """The list that the next line of the block joins."""
        return self.body if self.otherwise is None else self.otherwise


def operands(
    statement: Statement, least: int, most: int | None, usage: str
) -> tuple[OperandTerm, ...]:
    """A statement's operands, of which there must be `least` to `most`. `usage` is for the hint."""
    assert statement.operation
    name, count = statement.operation.value, len(statement.operands)
    if count < least or (most is not None and count > most):
        message = f"`{name}` cannot take {plural(count, 'operand')}"
        raise UserError(message, statement.span, f"write `{f'{name} {usage}'.strip()}`")
    return statement.operands


class Expander:
    """Expands a source, and calls `take` with each label and each operation that remains."""

    def __init__(self, take: Callable[[Statement, SymbolScope], None], problems: Problems) -> None:
        self.macros: dict[str, tuple[_Group, SymbolScope]] = {}
        """Each macro's block and the scope of its definition, by its name in lower case."""
        self._take = take
        self._problems = problems
        self._parsed: dict[Path | None, tuple[Source, list[_Group]]] = {}
        self._statements = self._depth = self._includes = 0

    @property
    def sources(self) -> list[Source]:
        return [source for source, _ in self._parsed.values()]

    def expand(self, source: Source, scope: SymbolScope) -> None:
        if source.path not in self._parsed:
            self._parsed[source.path] = source, _grouped(self._parse(source))
        self._walk(self._parsed[source.path][1], scope, Span(source, 0, 0))

    def _parse(self, source: Source) -> list[Statement]:
        ends = [*source.line_starts[1:], len(source.text) + 1]
        statements: list[Statement] = []
        problems = Problems()
        for start, end in zip(source.line_starts, ends, strict=True):
            line = Span(source, start, end - 1)
            if line.text.lstrip()[:1] not in ("", ";"):
                with problems.caught():
                    statements.append(parse_line(line))
        problems.raise_any()
        return statements

    def _walk(self, groups: Sequence[_Group], scope: SymbolScope, span: Span) -> None:
        """Expands a block, within the limits on depth and size. An excess is reported at `span`."""
        self._depth += 1
        self._statements += len(groups) + 1
        if self._depth > limits.NESTING:
            raise limits.too_deep(span)
        if self._statements > limits.OPERATIONS:
            message = f"the source expands to more than the limit of {limits.OPERATIONS:,} lines"
            raise UserError(
                message, span, "check the counts of `.rept`, and macros that call macros"
            )
        for group in groups:
            self._expand_group(group, scope)
        self._depth -= 1

    def _expand_group(self, group: _Group, scope: SymbolScope) -> None:
        head = group.head
        is_instruction = not head.keyword.startswith((".", "=")) and head.keyword not in self.macros
        if head.parallel and not is_instruction:
            hint = "`||` joins the instructions of one word"
            raise UserError("this cannot share its line", head.span, hint)
        if head.label:
            self._hand_on(head._replace(operation=None, operands=(), parallel=()), scope)
        if head.keyword == ".include":
            self._include(head, scope)
        elif head.keyword == ".macro":
            name, *_ = operands(head, 1, None, "NAME PARAMETER, ...")
            if name.kind != "name" or name.value.lower() in self.macros:
                raise UserError("a macro needs a name of its own", name.span, "choose another name")
            self.macros[name.value.lower()] = group, scope
        elif head.keyword == ".if":
            (condition,) = operands(head, 1, 1, "CONDITION")
            taken = group.body if scope.integer(condition) else group.otherwise
            self._walk(taken or [], scope, head.span)
        elif head.keyword == ".rept":
            count, *index = operands(head, 1, 2, "COUNT [, INDEX]")
            for number in range(scope.integer(count)):
                inner = scope.child()
                if index:
                    inner.define(index[0], number)
                self._walk(group.body, inner, head.span)
        elif head.keyword in self.macros:
            self._call(head, scope)
        elif head.operation:
            self._hand_on(head._replace(label=None), scope)

    def _hand_on(self, statement: Statement, scope: SymbolScope) -> None:
        with self._problems.caught(scope.expanded_at):
            self._take(statement, scope)

    def _call(self, call: Statement, scope: SymbolScope) -> None:
        """Expands a macro in a new scope, whose parent is the scope of its definition."""
        macro, home = self.macros[call.keyword]
        names = macro.head.operands[1:]
        usage = ", ".join(name.span.text for name in names)
        inner = SymbolScope(home.vocabulary, home, (*scope.expanded_at, call.span))
        arguments = operands(call, len(names), len(names), usage)
        for name, argument in zip(names, arguments, strict=True):
            inner.define_as(name, argument, scope)
        self._walk(macro.body, inner, call.span)

    def _include(self, statement: Statement, scope: SymbolScope) -> None:
        (name,) = operands(statement, 1, 1, '"FILE"')
        if self._includes >= limits.INCLUDE_DEPTH:
            message = f"includes are nested deeper than the limit of {limits.INCLUDE_DEPTH} files"
            raise UserError(message, name.span, "check whether a file includes itself")
        path = beside(name)
        if path in self._parsed:
            source, _ = self._parsed[path]
        else:
            source = read_source(path, wanted_at=name.span)
        self._includes += 1
        self.expand(source, scope)
        self._includes -= 1


def beside(name: OperandTerm) -> Path:
    """The file that a quoted name means: it is relative to the file that it stands in."""
    if name.kind != "string":
        raise UserError("expected a file's name", name.span, "put it in double quotes")
    home = name.span.source.path
    return (home.parent if home else Path()) / name.value.replace("\\", "/")


def _grouped(statements: Sequence[Statement]) -> list[_Group]:
    """Nests a file's statements into blocks, by their opening and closing directives."""
    top: list[_Group] = []
    opened: list[_Group] = []
    for statement in statements:
        keyword = statement.keyword
        inner = opened[-1] if opened else None
        lines = inner.open_part if inner else top
        if keyword not in (*_CLOSERS.values(), ".else"):
            lines.append(_Group(statement))
            if keyword in _CLOSERS:
                opened.append(lines[-1])
            continue
        operands(statement, 0, 0, "")
        lines.append(_Group(statement._replace(operation=None)))  # keeps its label
        closer = _CLOSERS[inner.head.keyword] if inner else None
        if inner and keyword == ".else" and closer == ".endif" and inner.otherwise is None:
            inner.otherwise = []
        elif keyword == closer:
            opened.pop()
        else:
            hint = f"expected `{closer}` first" if closer else "remove it"
            raise UserError(f"`{keyword}` has no block to end", statement.span, hint)
    if opened:
        head = opened[-1].head
        hint = f"end it with `{_CLOSERS[head.keyword]}` in the same file"
        raise UserError(f"this `{head.keyword}` is never closed", head.span, hint)
    return top

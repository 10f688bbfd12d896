"""Rewrites a line of pseudocode, Python or C as this language has it, for the hint of an error.

A user will paste the result, so no rule here guesses: where a line has two readings, as `a/2b`
has, there is no rewriting. This file has the statements, and `transcribing.py` the expressions.
"""

import re
from collections.abc import Callable

from ..diagnostics import Span
from .indentation import Outline
from .notation import STEP, SYMBOLS
from .transcribing import Ambiguous, grouped, split_at_commas, transcribed

_LONGEST_LINE = 400
_PLAIN_SYMBOLS = str.maketrans(SYMBOLS)
_NAME = r"[^\W\d][\w']*"
_PLACE = rf"{_NAME}(?:\.\w+|\[[^\]]*\])*"
_COMMENT = re.compile(
    r"#|/\*|[\N{WHITE RIGHT-POINTING TRIANGLE}\N{NORMAL SUBGROUP OF}]"
    r"|^(?://|%|--)|(?<=;)\s*//|//(?=\s*[^\W\d]+,?\s+[^\W\d])"
)
"""The start of a comment in Python, C or pseudocode.

`//` may also be a division, so it counts only at the start of a line, after `;`, or before words.
"""
_FAILURE = re.compile(r"\(?(?:None|(?i:error|fail(?:ure)?|invalid)|\N{UP TACK})\)?")
"""A value whose `return` means that the function has failed, and so becomes `reject`."""
_NO_EARLY_RETURN = (
    "there is no early `return`: assign the outputs here, and put what must not run in an `else`"
)
_AUGMENTED = {"^": "xor", "^^": "xor", "&": "and", "|": "or", "**": "^"}


def rewritten_line(span: Span, accepts: Callable[[str], bool], is_in_a_block: bool) -> str | None:
    """A hint that shows the line of `span` rewritten, if `accepts` takes the result."""
    written = span.source.line_text(span.line).strip()
    if not written or len(written) > _LONGEST_LINE:
        return None
    step = STEP.match(written)
    prefix = written[: step.end()] + " " if step and step["mark"] else ""
    code, comment = _without_comment(written[len(prefix.strip()) :].strip())
    line = _Line(span, is_in_a_block)
    try:
        new = line.statement(code)
    except Ambiguous as reason:
        return str(reason)
    if not new and line.remarks:
        return "; ".join(line.remarks)
    new = f"{new}  {comment}".strip()
    is_same = f"{prefix}{new}".split() == written.translate(_PLAIN_SYMBOLS).rstrip(".").split()
    if is_same or not accepts(new):
        return None
    return "; ".join([f"write `{prefix}{new}`", *line.remarks])


def _without_comment(text: str) -> tuple[str, str]:
    """A line's code, and its comment as this language writes one."""
    if not (start := _COMMENT.search(text)):
        return text, ""
    words = text[start.end() :].removesuffix("*/").strip()
    return text[: start.start()].strip(), f"# {words}"


class _Line:
    """Rewrites the statements of one line, and collects what else the user must do."""

    def __init__(self, span: Span, is_in_a_block: bool) -> None:
        self.remarks: list[str] = []
        """What the user must do beside pasting the rewritten line, such as closing its block."""
        self._span = span
        self._is_in_a_block = is_in_a_block
        self._outline = Outline(span.source)
        self._forms: list[tuple[str, Callable[..., str]]] = [
            (r"(?i:return)\b\s*(.*)", self._return),
            (r"def\s+(\w+)\s*\((.*)\)\s*:", self._function),
            (r"(formula|program)\s+(\w+)\s*\(([\w\s,:\[\]]*)\)(.*)", _signature),
            (r"(?i:end)\s*(?i:if|for|while)?|fi|od", lambda: "}"),
            (r"(?i:else)\s*:?", self._else),
            (r"(?i:else)\s*[:,]\s*(.+)", lambda body: f"else {{ {self.statement(body)} }}"),
            (r"(?i:(else\s*if|elif|if|while))\b\s*([^{]+?)\s*(?::|\b(?i:then|do))", self._head),
            (r"(?i:(if))\b\s*([^{]+?)\s*(?::|,?\s*\b(?i:then)\b:?)\s*(.+)", self._short_if),
            (rf"(?i:for)\s+({_NAME})\s*(?:=|\bfrom\b)(.+?)\b(down\s*to|to)\b(.+)", self._count),
            (rf"for\s+({_NAME})\s+in\s+(.+?)\s*(:|\{{)", self._for_in),
            (r"assert\b\s*(.+)", lambda condition: f"check {transcribed(condition)}"),
            (rf"(?i:let|set|var|compute)\s+({_PLACE}\s*:?=.+)", self.statement),
            (rf"({_PLACE})\s*(\*\*|\^\^|[-+*/%^&|])=(.+)", _augmented),
            (rf"({_PLACE}(?:\s*,\s*{_PLACE})*|\(.*?\))\s*(?::=|<-|=(?!=))(.+)", self._assignment),
        ]
        """Patterns for statements, each with the function that rewrites a match's groups."""

    def statement(self, text: str) -> str:
        """The rewritten text of one or more statements."""
        text = text.translate(_PLAIN_SYMBOLS).strip().rstrip(".;").strip()
        text = re.sub(r"\\(?:leftarrow|gets)\b", "=", text)
        if "{" in text and (block := re.fullmatch(r"([^{}]*[^_^]\{)(.*?)(\}?)", text)):
            head, body, end = block.groups()
            return f"{self._block_head(head)} {self.statement(body)} {end}".strip()
        if ";" in text:
            return "; ".join(map(self.statement, text.split(";")))
        return self._by_form(text)

    def _by_form(self, text: str) -> str:
        """Rewrites a statement by the first of `_forms` that matches, or as an expression."""
        for pattern, rewrite in self._forms:
            if found := re.fullmatch(pattern, text):
                return rewrite(*(part.strip() for part in found.groups()))
        return transcribed(text)

    def _block_head(self, head: str) -> str:
        if found := re.fullmatch(r"(if|while)\b(.+)\{", head):
            return f"{found[1]} {_condition(found[2])} {{"
        return self._by_form(head)

    def _assignment(self, places: str, value: str) -> str:
        first, *others = split_at_commas(value.removesuffix(","))
        if others and all(re.match(rf"{_PLACE}\s*:?=(?!=)", other) for other in others):
            return "; ".join(map(self.statement, [f"{places} = {first}", *others]))
        return f"{transcribed(places)} = {transcribed(value.removesuffix(','))}"

    def _head(self, keyword: str, condition: str) -> str:
        """Rewrites the head of an `if`, an `else if` or a `while`."""
        self._ask_to_close()
        start = keyword.lower() if keyword.lower() in ("if", "while") else "} else if"
        return f"{start} {_condition(condition)} {{"

    def _else(self) -> str:
        self._ask_to_close()
        return "} else {"

    def _short_if(self, _: str, condition: str, body: str) -> str:
        """Rewrites an `if` that has its arms on the same line."""
        arms = re.split(r"[,;]?\s*\belse\b:?", body, maxsplit=1)
        if any(re.search(r"(?i)\breturn\b(?!\s*None)", arm) for arm in arms):
            raise Ambiguous(_NO_EARLY_RETURN)
        blocks = " else ".join(f"{{ {self.statement(arm)} }}" for arm in arms)
        return f"if {_condition(condition)} {blocks}"

    def _count(self, name: str, first: str, direction: str, last: str) -> str:
        """Rewrites `for i = 1 to n` and `for i = n down to 1`, which include both ends."""
        last = re.sub(r"\s*(\bdo\b)?\s*[:{]?$", "", last)
        self._ask_to_close()
        must_count_down = last == "0" and first != "0"
        if direction == "to" and not must_count_down:
            return f"for {name} in {transcribed(first)}..{_plus_one(transcribed(last))} {{"
        return f"for {name} in reverse({transcribed(last)}..{_plus_one(transcribed(first))}) {{"

    def _for_in(self, name: str, sequence: str, end: str) -> str:
        if end == ":":
            self._ask_to_close()
        return f"for {name} in {_sequence(sequence)} {{"

    def _function(self, name: str, parameters: str) -> str:
        """Rewrites a Python `def` as the head of a formula, with types guessed from its body."""
        if self._is_in_a_block:
            raise Ambiguous("make this a `formula`, and move it out of the braces around it")
        self._ask_to_close()
        body = "\n".join(line for _, line in self._outline.indented_below(self._span.line))
        inputs = ", ".join(
            f"{transcribed(each)}: {'scalar' if _is_used_as_integer(each, body) else 'field'}"
            for each in split_at_commas(parameters)
        )
        return f"formula {name}({inputs}) -> ({_as_fields(self._returned(self._span.line))}) {{"

    def _returned(self, head: int) -> list[str]:
        """Names for the values that the Python function on line `head` returns."""
        lines = (line for _, line in self._outline.indented_below(head))
        texts = [found[1] for line in lines if (found := re.search(r"\breturn\b([^#]*)", line))]
        returns = [_values(text) for text in texts if not _FAILURE.fullmatch(text.strip())]
        if not returns:
            return []
        agree = all(values == returns[0] for values in returns)
        return _output_names(returns[0] if agree else [""] * len(returns[0]))

    def _return(self, text: str) -> str:
        """Rewrites a `return` as an assignment to the outputs, or a failure as `reject`."""
        if _FAILURE.fullmatch(text):
            return "reject"
        values, outputs = list(map(transcribed, _values(text))), self._outputs()
        names = list(outputs)
        is_point = len(names) == 1 and outputs[names[0]] not in ("field", "scalar", "bit", "mod")
        if is_point and len(values) > 1:
            values = [f"({', '.join(values)})"]
        is_call = len(values) == 1 and re.fullmatch(r"\w+\(.*\)", values[0])
        if values and len(names) != len(values) and not (names and is_call):
            names = _output_names(values)
        if self._outline.is_followed(self._span.line):
            raise Ambiguous(_NO_EARLY_RETURN)
        if names == list(outputs):
            known = ", ".join(f"`{name}`" for name in names) or "none"
            self.remarks.append(f"there is no `return`: the outputs are {known}")
        else:
            head = f"-> ({_as_fields(names)})"
            self.remarks.append(f"there is no `return`: the head names the outputs, as in `{head}`")
        if names == values or not values:
            self.remarks.append("delete this line")
            return ""
        return f"{', '.join(names)} = {', '.join(values)}"

    def _outputs(self) -> dict[str, str]:
        """The outputs of the routine around the line, with the names of their types."""
        source, head = self._span.source, self._outline.head_above(self._span.line)
        if head is None:
            return {}
        if source.line_text(head).lstrip().startswith("def"):
            return dict.fromkeys(self._returned(head), "field")
        text = source.text[source.line_starts[head - source.first_line] : self._span.start]
        results = re.search(r"->([^{]*?)(?:\{|\b(?:on|given|requires|accepts|ensures)\b)", text)
        return dict(re.findall(r"(\w+)\s*:\s*(\w+)", results[1])) if results else {}

    def _ask_to_close(self) -> None:
        """Adds a remark on where the block's `}` goes, unless a line like `end for` shows it."""
        inside = [number for number, _ in self._outline.indented_below(self._span.line)]
        after = self._span.source.line_text(inside[-1] + 1) if inside else ""
        if not inside:
            self.remarks.append("close the block with `}`")
        elif not re.match(r"(?i)[\s\d.:]*(end|else|elif)\b", after):
            self.remarks.append(f"close the block with `}}` after line {inside[-1]}")


def _is_used_as_integer(name: str, body: str) -> bool:
    word = re.escape(name)
    return bool(re.search(rf"\b{word}\s*(?:>>|\[|\.n?bits|\.digits)|range\(\s*{word}\b", body))


def _augmented(place: str, operator: str, value: str) -> str:
    """Rewrites an augmented assignment, such as `x += y`."""
    place, value = transcribed(place), transcribed(value)
    is_sum_of_terms = operator == "+" and not re.search(r"[<>=]|\b(?:and|x?or|not)\b", value)
    operand = value if is_sum_of_terms else grouped(value)
    return f"{place} = {place} {_AUGMENTED.get(operator, operator)} {operand}"


def _signature(kind: str, name: str, inputs: str, rest: str) -> str:
    """The head of a routine, in which a name without a type is a field element."""
    if found := re.fullmatch(r"->\s*(?:\(([\w\s,:\[\]]*)\)|(\w+:\s*[\w\[\]]+))(.*)", rest):
        rest = f"-> ({_typed(found[1] or found[2] or '')}){found[3]}"
    return f"{kind} {name}({_typed(inputs)}) {rest}".strip()


def _typed(parameters: str) -> str:
    """A list of parameters, with the type `field` for each that has none."""
    parts = split_at_commas(parameters)
    return ", ".join(f"{part}: field" if part.isidentifier() else part for part in parts)


def _condition(text: str) -> str:
    """Rewrites a condition, in which `=` means `==`."""
    return transcribed(re.sub(r"\s*(?<![=!<>])=(?!=)\s*", " == ", text))


def _sequence(text: str) -> str:
    """Rewrites what follows `for i in` in Python or Sage."""
    if found := re.fullmatch(r"reversed\((.*)\)|(.*)\[::-1\]", text):
        return f"reverse({_sequence(found[1] or found[2])})"
    if found := re.fullmatch(r"[\[(](.+)\.\.(.+)[\])]", text):  # Sage includes both ends
        return f"{transcribed(found[1])}..{_plus_one(transcribed(found[2]))}"
    if not (found := re.fullmatch(r"[xs]?range\((.*)\)", text)):
        return transcribed(text)
    match list(map(transcribed, split_at_commas(found[1]))):
        case [stop]:
            return f"0..{stop}"
        case [start, stop] | [start, stop, "1"]:
            return f"{start}..{stop}"
        case [start, stop, "-1"]:
            return f"reverse({_plus_one(stop)}..{_plus_one(start)})"
        case _:
            raise Ambiguous("a loop counts in steps of one: `for i in 0..8`, or `in reverse(0..8)`")


def _plus_one(bound: str) -> str:
    """The text of a bound plus one, simplified where it ends with a number."""
    if re.fullmatch(r"-?[0-9]+", bound):
        return str(int(bound) + 1)
    if found := re.fullmatch(r"(.*[\w)\]])\s*-\s*([1-9][0-9]*)", bound):
        return found[1] if found[2] == "1" else f"{found[1]} - {int(found[2]) - 1}"
    return f"{bound} + 1"


def _values(text: str) -> list[str]:
    """The members of `(X, Y, Z)`, `(X : Y : Z)` or `X, Y, Z`; or the one value."""
    values = split_at_commas(text.replace(":", ","))
    if len(values) == 1 and values[0][0] in "([" and grouped(values[0]) == values[0]:
        return split_at_commas(values[0][1:-1])
    return values


def _output_names(values: list[str]) -> list[str]:
    if all(value.isidentifier() for value in values) and len(set(values)) == len(values):
        return values
    return ["result"] if len(values) == 1 else [f"result{n + 1}" for n in range(len(values))]


def _as_fields(names: list[str]) -> str:
    return ", ".join(f"{transcribed(name)}: field" for name in names)

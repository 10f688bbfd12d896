"""PSM text to image, in four passes: values, labels, addresses, words."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic, Source, Span, UserError, plural
from ...isa import PROGRAM, CoprocessorTarget, Entry, Image, Location, Name, Origin
from ...isa.picoblaze.coprocessor import CONTROLLER
from ...isa.picoblaze.instructions import WORD_BITS, Form, Instruction, Role
from ...isa.picoblaze.target import PicoblazeTarget
from ..comments import NameReader
from ..problems import Problems
from . import literals
from .lines import Reader, Statement, Token
from .names import Names
from .operands import Operands, address_below

if TYPE_CHECKING:
    from ...language import Curve

_USAGES = {
    "CONSTANT": "name, value",
    "NAMEREG": "current, new",
    "ADDRESS": "aaa",
    "INST": "word",
    "STRING": 'name$, "text"',
    "TABLE": "name#, [values]",
    "DEFAULT_JUMP": "aaa",
}
_ON_KCPSM3 = ("CONSTANT", "NAMEREG", "ADDRESS", "INST")
_MOST_ERRORS = 1000


class PicoblazeAssembly:
    def __init__(
        self, target: PicoblazeTarget, curve: "Curve | None" = None, prefix: str = ""
    ) -> None:
        """With a prefix, the program is in comments."""
        if curve:
            target.require_field(curve.field, None)
        self._prefix = prefix
        self.curve = None
        self.warnings: list[Diagnostic] = []
        self.time = literals.build_time()
        self._target = target
        self._is_kcpsm6 = target.is_kcpsm6
        self._directives = list(_USAGES if target.is_kcpsm6 else _ON_KCPSM3)
        self._problems = Problems(_MOST_ERRORS)
        has_includes = target.is_kcpsm6 or isinstance(target, CoprocessorTarget)
        self._reader = Reader(self._problems, has_includes)
        self._names = Names(target.is_kcpsm6, self.time)
        self._operands = Operands(target, self._names)
        self._memories = target.blank_memories()
        self._origins: dict[int, Origin] = {}
        self._source_names: dict[int, tuple[Name, ...]] = {}
        self._names_after = NameReader(target).after
        self._known_words: dict[tuple[str, ...], list[int]] = {}
        self._next = 0
        self._statements: list[Statement] = []
        self._addresses: list[int] = []
        self._default_jump: Token | None = None

    @property
    def sources(self) -> list[Source]:
        return list(self._reader.sources.values())

    def assemble(self, source: Source) -> Image[PicoblazeTarget]:
        self._statements = statements = list(self._reader.statements(source, (), self._prefix))
        self._each(statements, self._define_value)
        self._each(statements, self._define_label)
        self._each(statements, self._locate)
        self._each(statements, self._encode)
        self._problems.raise_any(by_place=True)
        program = self._memories[PROGRAM]
        if not program.written and not self._prefix:
            raise UserError("there are no instructions", Span(source, 0, 0), "check the path")
        for address in set(range(len(program.words))) - program.written:
            program.words[address] = program.filler
        variables = {
            name: Location(CONTROLLER, min(registers), 1)
            for name, registers in self._names.renamed.items()
            if len(registers) == 1
        }
        notes = self._names.labels, self._origins, self._source_names, variables
        return Image(self._target, None, self._memories, [Entry("main", 0)], *notes)

    def address_after(self, line: Span) -> int | None:
        """Of the first instruction that follows that line in its file."""
        for statement, address in zip(self._statements, self._addresses, strict=True):
            token = statement.mnemonic
            is_word = statement.keyword == "INST" or statement.keyword not in self._directives
            if token and is_word and token.source is line.source and token.start > line.start:
                return address
        return None

    def _each(
        self, statements: Sequence[Statement], step: Callable[[int, Statement], None]
    ) -> None:
        for index, statement in enumerate(statements):
            try:
                step(index, statement)
            except UserError as error:
                self._problems.add(error)

    def _define_value(self, _: int, statement: Statement) -> None:
        keyword, names = statement.keyword, self._names
        if keyword not in ("CONSTANT", "STRING", "TABLE") or keyword not in self._directives:
            return
        name, written = _operands(statement)
        if keyword == "CONSTANT":
            names.add_constant(name)
        else:
            names.add_list(name, "$" if keyword == "STRING" else "#")
        value = literals.from_environment(written) if self._is_kcpsm6 else written
        if keyword == "CONSTANT":
            names.constants[name.text] = literals.literal(value, 8, self._is_kcpsm6)
        elif keyword == "TABLE":
            names.lists[name.text] = literals.table(value)
        else:
            names.lists[name.text] = literals.string(value)
            self._warn_of_swallowed_comment(value)

    def _warn_of_swallowed_comment(self, string: Token) -> None:
        if string.text[1:-1].partition('"')[2].lstrip().startswith(";"):
            message = "a string runs to the last quote on its line, so this one takes in a comment"
            hint = "if that is not meant, take the quotes out of the comment"
            self.warnings.append(Diagnostic(message, string.span, hint, severity="warning"))

    def _define_label(self, _: int, statement: Statement) -> None:
        if statement.label:
            self._names.add_label(statement.label)

    def _locate(self, _: int, statement: Statement) -> None:
        keyword = statement.keyword
        try:
            if keyword == "ADDRESS":
                self._next = self._origin_in(*_operands(statement))
        finally:
            self._addresses.append(self._next)
            if statement.label and statement.label.text in self._names.labels:
                self._names.labels[statement.label.text] = self._next
        if statement.mnemonic and (keyword == "INST" or keyword not in self._directives):
            first, depth = self._next, self._target.program.depth
            self._next += self._operands.word_count(keyword, statement.operands)
            if first <= depth < self._next:
                message = f"the program does not fit: this is beyond its {plural(depth, 'word')}"
                raise UserError(message, statement.mnemonic.span, "shorten it, or check ADDRESS")

    def _origin_in(self, token: Token) -> int:
        written = literals.literal(token, 12, self._is_kcpsm6)
        address = address_below(self._target.program.depth, written, token)
        if address < self._next:
            hint = f"the words before this line reach {self._next - 1:03X}; put the parts in order"
            raise UserError("ADDRESS cannot go backwards", token.span, hint)
        return address

    def _encode(self, index: int, statement: Statement) -> None:
        keyword, program = statement.keyword, self._memories[PROGRAM]
        words: list[int] = []
        if statement.mnemonic and keyword not in self._directives:
            words = self._words_of(statement.mnemonic, statement.operands)
        elif keyword == "INST":
            words = [literals.literal(_operands(statement)[0], WORD_BITS, self._is_kcpsm6)]
        elif keyword == "NAMEREG":
            self._known_words.clear()
            self._names.rename(*_operands(statement))
        elif keyword == "DEFAULT_JUMP":
            program.filler = self._filler(*_operands(statement))
        for address, word in enumerate(words, self._addresses[index]):
            if address < len(program.words):
                program.write(address, 1, word)
                self._origins[address] = statement.origin
        has_datapath = isinstance(self._target, CoprocessorTarget)  # else they are just comments
        if words and statement.has_names and statement.mnemonic and has_datapath:
            names = self._names_after(statement.mnemonic.span, statement.origin)
            self._source_names[self._addresses[index]] = names

    def _words_of(self, mnemonic: Token, operands: list[Token]) -> list[int]:
        """Programs repeat themselves, and between two NAMEREGs the same text gives the same."""
        text = (mnemonic.text, *[operand.text for operand in operands])
        if text not in self._known_words:
            instructions = self._operands.instructions(mnemonic, operands, self._directives)
            self._known_words[text] = list(map(self._target.encode, instructions))
        return self._known_words[text]

    def _filler(self, target: Token) -> int:
        if first := self._default_jump:
            hint = f"the first is at {first.span}; remove one"
            raise UserError("there can be only one DEFAULT_JUMP", target.span, hint)
        self._default_jump, form = target, Form("JUMP", None, (Role.ADDRESS,))
        return self._target.encode(Instruction(form, (self._operands.address(target),)))


def _operands(statement: Statement) -> list[Token]:
    assert statement.mnemonic
    keyword, operands = statement.keyword, statement.operands
    if len(operands) != _USAGES[keyword].count(",") + 1 or not all(t.text for t in operands):
        place = operands[0].span.to(operands[-1].span) if operands else statement.mnemonic.span
        raise UserError(
            f"wrong operands for {keyword}", place, f"write {keyword} {_USAGES[keyword]}"
        )
    return operands

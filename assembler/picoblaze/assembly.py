"""Assembles PSM text into an image.

Four passes go over the statements. They define the constants, strings and tables; declare the
labels; give each statement its address; and encode the words. A pass goes on after an error, so
that one run reports them all.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic, Source, Span, UserError, plural
from ...isa import (
    PROGRAM,
    CoprocessorTarget,
    DebugName,
    Entry,
    Image,
    Location,
    Origin,
    require_field,
)
from ...isa.picoblaze.coprocessor import CONTROLLER
from ...isa.picoblaze.instructions import (
    WORD_BITS,
    OperandField,
    PicoblazeForm,
    PicoblazeInstruction,
)
from ...isa.picoblaze.target import PicoblazeTarget
from ..comments import NameReader
from ..problems import Problems
from . import literals, pblazide
from .lines import PsmStatement, StatementReader, Token
from .names import Names, in_scope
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
"""The directives, each with its operands."""
_ON_KCPSM3 = ("CONSTANT", "NAMEREG", "ADDRESS", "INST", "DEFAULT_JUMP")
_MOST_ERRORS = 1000


class PicoblazeAssembly:
    """The assembler of one controller's program."""

    def __init__(
        self, target: PicoblazeTarget, curve: "Curve | None" = None, prefix: str = ""
    ) -> None:
        """Starts an assembly. A `prefix` makes it read only the comments that begin so."""
        if curve:
            require_field(target, curve.field, None)
        self._prefix = prefix
        self.curve = None
        self.warnings: list[Diagnostic] = []
        self.time = literals.build_time()
        self._target = target
        self._directives = list(_USAGES if target.is_kcpsm6 else _ON_KCPSM3)
        self._problems = Problems(_MOST_ERRORS)
        self._reader = StatementReader(self._problems)
        self._names = Names(target.is_kcpsm6, self.time)
        self._operands = Operands(target, self._names)
        self._memories = target.blank_memories()
        self._origins: dict[int, Origin] = {}
        self._source_names: dict[int, tuple[DebugName, ...]] = {}
        self._names_after = NameReader(target).after
        self._known_words: dict[tuple[str, ...], list[int]] = {}
        self._next_address = 0
        self._statements: list[PsmStatement] = []
        self._addresses: list[int] = []
        """The address of each of the statements."""
        self._reached_at: dict[str, int] = {}
        """For each label so far, the address before any ADDRESS on the label's line took effect."""
        self._default_jump: Token | None = None

    @property
    def sources(self) -> list[Source]:
        return list(self._reader.sources.values())

    def assemble(self, source: Source) -> Image[PicoblazeTarget]:
        self._statements = statements = list(self._reader.statements(source, (), self._prefix))
        if pblazide.is_pblazide(statements):
            for error in pblazide.dialect_errors(statements):
                self._problems.add(error)
            self._problems.raise_any(by_place=True)
        self._run_pass(self._define_value, statements)
        self._run_pass(self._define_label, statements)
        self._run_pass(self._locate, statements)
        self._run_pass(self._encode, statements, self._addresses)
        self._problems.raise_any(by_place=True)
        program = self._memories[PROGRAM]
        if not program.written and not self._prefix:
            warning = Diagnostic(
                "there are no instructions", Span(source, 0, 0), severity="warning"
            )
            self.warnings.append(warning)
        for address in set(range(len(program.words))) - program.written:
            program.words[address] = program.filler
        variables = {
            name: Location(CONTROLLER, min(registers), 1)
            for name, registers in self._names.renamed.items()
            if len(registers) == 1
        }
        return Image(
            self._target,
            field=None,
            memories=self._memories,
            entries=[Entry("main", 0)],
            labels=self._names.labels,
            origins=self._origins,
            names=self._source_names,
            variables=variables,
        )

    def address_after(self, line: Span) -> int | None:
        """The address of the first instruction that follows a line in its file."""
        for statement, address in zip(self._statements, self._addresses, strict=True):
            token = statement.mnemonic
            is_word = statement.keyword == "INST" or statement.keyword not in self._directives
            if token and is_word and token.source is line.source and token.start > line.start:
                return address
        return None

    def _run_pass(self, step: Callable[..., None], *columns: Sequence[object]) -> None:
        """Calls `step` for each statement, and collects the errors.

        `columns` are parallel lists, each of which gives one argument of `step`.
        """
        for arguments in zip(*columns, strict=True):
            try:  # `Problems.caught` does the same, but is slower, and this runs for every line
                step(*arguments)
            except UserError as error:
                self._problems.add(error)

    def _define_value(self, statement: PsmStatement) -> None:
        keyword, names = statement.keyword, self._names
        if keyword not in ("CONSTANT", "STRING", "TABLE") or keyword not in self._directives:
            return
        name, written = _operands(statement)
        if keyword == "CONSTANT":
            names.add_constant(name)
        else:
            names.add_list(name, "$" if keyword == "STRING" else "#")
        value = literals.from_environment(written)
        if keyword == "CONSTANT":
            names.constants[name.text] = literals.literal(value, 8)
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

    def _define_label(self, statement: PsmStatement) -> None:
        if statement.label:
            self._names.add_label(statement.label, statement.scope)

    def _locate(self, statement: PsmStatement) -> None:
        """Gives a statement and its label their address, and counts the statement's words."""
        keyword = statement.keyword
        label = in_scope(statement.label.text, statement.scope) if statement.label else None
        if label:
            self._reached_at[label] = self._next_address
        try:
            if keyword == "ADDRESS":
                self._next_address = self._address_in(_operands(statement)[0], statement.scope)
        finally:  # the later pass needs an address for a faulty statement too
            self._addresses.append(self._next_address)
            if label:
                self._names.labels[label] = self._next_address
        if statement.mnemonic and (keyword == "INST" or keyword not in self._directives):
            first, depth = self._next_address, self._target.program.depth
            self._next_address += self._operands.word_count(keyword, statement.operands)
            if first <= depth < self._next_address:
                message = f"the program does not fit: this is beyond its {plural(depth, 'word')}"
                raise UserError(message, statement.mnemonic.span, "shorten it, or check ADDRESS")

    def _address_in(self, token: Token, scope: str) -> int:
        """The operand of ADDRESS: a number, or an earlier label.

        A label on an ADDRESS line has the new address for Xilinx, and the old one for opbasm. Only
        opbasm lets ADDRESS name a label, so one that is named here takes opbasm's value.
        """
        label = in_scope(token.text, scope)
        if label in self._reached_at:
            self._names.labels[label] = self._reached_at[label]
            return self._reached_at[label]
        if label in self._names.labels:
            raise UserError("ADDRESS can name only an earlier label", token.span, "give a number")
        return address_below(self._target.program.depth, literals.literal(token, 12), token)

    def _encode(self, statement: PsmStatement, first_address: int) -> None:
        keyword, program = statement.keyword, self._memories[PROGRAM]
        if statement.scope != self._operands.scope:
            self._operands.scope = statement.scope
            self._known_words.clear()
        words: list[int] = []
        if statement.mnemonic and keyword not in self._directives:
            words = self._words_of(statement.mnemonic, statement.operands)
        elif keyword == "INST":
            words = [literals.literal(_operands(statement)[0], WORD_BITS)]
        elif keyword == "NAMEREG":
            self._known_words.clear()
            self._names.rename(*_operands(statement))
        elif keyword == "DEFAULT_JUMP":
            program.filler = self._filler(*_operands(statement))
        for address, word in enumerate(words, first_address):
            if address in program.written and statement.mnemonic:
                hint = f"the other is from {self._origins[address]}; check ADDRESS"
                raise UserError(
                    f"address {address:03X} gets two words", statement.mnemonic.span, hint
                )
            if address < len(program.words):
                program.write(address, 1, word)
                self._origins[address] = statement.origin
        # Only a coprocessor has debug names. On a bare PicoBlaze, `;@names` is a plain comment.
        has_datapath = isinstance(self._target, CoprocessorTarget)
        if words and statement.has_names and statement.mnemonic and has_datapath:
            names = self._names_after(statement.mnemonic.span, statement.origin)
            self._source_names[first_address] = names

    def _words_of(self, mnemonic: Token, operands: list[Token]) -> list[int]:
        """The words of an instruction.

        They are cached, since programs repeat themselves. A text keeps its meaning until a NAMEREG
        or a new scope, which clear the cache.
        """
        text = (mnemonic.text, *[operand.text for operand in operands])
        if text not in self._known_words:
            instructions = self._operands.instructions(mnemonic, operands, self._directives)
            self._known_words[text] = list(map(self._target.encode, instructions))
        return self._known_words[text]

    def _filler(self, target: Token) -> int:
        """The word with which DEFAULT_JUMP fills the unused addresses."""
        if first := self._default_jump:
            hint = f"the first is at {first.span}; remove one"
            raise UserError("there can be only one DEFAULT_JUMP", target.span, hint)
        self._default_jump = target
        form = PicoblazeForm("JUMP", None, (OperandField.ADDRESS,))
        return self._target.encode(PicoblazeInstruction(form, (self._operands.address(target),)))


def _operands(statement: PsmStatement) -> list[Token]:
    """The operands of a directive, which must be as many as its usage shows."""
    assert statement.mnemonic
    keyword, operands = statement.keyword, statement.operands
    if len(operands) != _USAGES[keyword].count(",") + 1 or not all(t.text for t in operands):
        place = operands[0].span.to(operands[-1].span) if operands else statement.mnemonic.span
        raise UserError(
            f"wrong operands for {keyword}", place, f"write {keyword} {_USAGES[keyword]}"
        )
    return operands

"""An open target file, or the project's `ucurve.toml`."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ..diagnostics import Span, UserError
from ..isa import Target, builtin_targets, load_target
from ..isa.catalogue import known_keys
from ..isa.layers import Layer, leaves, values_in
from ..isa.toml_text import is_within
from ..language.parser import token_pattern
from .document import Completion, Document, code_block
from .project import SETTINGS_FILE, Project, settings_in
from .renaming import edited_texts

_IS_TARGET = re.compile(r"^[ \t]*(?:extends|family)[ \t]*=", re.M)
_TABLE = re.compile(r"^[ \t]*\[([^\]\n]+)\]", re.M)
_WORD = re.compile(r"[\w-]+(?:\.toml)?")
_NAMING_TABLES = ("instructions", "opcodes", "fields", "registers", "routines", "units")
"""The tables whose keys are names, which other parts of a file use."""


def is_target_file(path: Path, text: str) -> bool:
    return path.name == SETTINGS_FILE or bool(_IS_TARGET.search(text))


class TargetDocument(Document):
    """One version of a target file.

    While the text has errors, requests are answered from the target of the `earlier` version. A
    target is made of *layers*: the values that this file sets, and those of each file it extends.
    """

    def __init__(self, path: Path, project: Project, earlier: "TargetDocument | None") -> None:
        self.source = project.read(path)
        self.diagnostics = []
        self._path = path
        self._project = project
        self._target: Target | None = earlier._target if earlier else None
        """The machine of the last version that had no errors."""
        try:
            self._target = self._loaded(project)
        except UserError as error:
            self.diagnostics = error.diagnostics

    def definitions(self, offset: int) -> list[Span]:
        if not self._target or not (word := self._word_at(offset)):
            return []
        layers, key = self._target.layers, self._key_of(word)
        if key in ("extends", "target") or self._is_target_name(word):
            files = [each for each in layers if each.source.path and each.source.path != self._path]
            return [Span(files[-1].source, 0, 0)] if files else []
        for layer in layers:
            if key and layer.source.path and layer.sets(key):
                return [layer.span_of(key)]
        return []

    def hover(self, offset: int) -> tuple[Span, str] | None:
        if not self._target or not (word := self._word_at(offset)):
            return None
        if self._is_target_name(word):
            described = [each.table.get("description") for each in self._other_layers()]
            return word, code_block(next(filter(None, reversed(described)), word.text), "text")
        if not (key := self._key_of(word)):
            return None
        own, inherited = values_in(self._target.layers), values_in(self._other_layers())
        lines: list[str] = []
        for name, value in own.items():
            if is_within(name, key):
                is_changed = name in inherited and inherited[name] != value
                remark = f"    # inherited: {_toml(inherited[name])}" if is_changed else ""
                lines.append(f"{name} = {_toml(value)}{remark}")
        for mark in ("published", "assumed"):
            if source := getattr(self._target, mark).get(key):
                lines.append(f"# {mark}: {source}")
        return (word, code_block("\n".join(lines[:40]), "toml")) if lines else None

    def choices(self, offset: int) -> Iterable[Completion]:
        line = self.source.text[:offset].rpartition("\n")[2]
        if re.match(r'\s*(?:extends|target)\s*=\s*"[^"]*$', line):
            return [Completion(name, "Module") for name in builtin_targets()]
        if self._path.name == SETTINGS_FILE:
            return [Completion("target", "Field"), Completion("curve", "Field")]
        values = values_in(self._target.layers) if self._target else {}
        if line.count('"') % 2:  # within a string
            return [Completion(name, "Function", table) for table, name in self._names(values)]
        keys = dict.fromkeys(["extends", *known_keys(self._target), *values])
        if line.lstrip().startswith("["):
            return [Completion(key.partition(".")[0], "Struct") for key in keys if "." in key]
        prefix = self._table_at(offset)
        if inline := re.match(r"\s*([\w.]+)\s*=\s*\{", line):
            prefix += f"{inline[1]}."
        rests = (key.removeprefix(prefix) for key in keys if key.startswith(prefix))
        firsts = (rest.partition(".")[0] for rest in rests if prefix or "." not in rest)
        return [Completion(name, "Field", _toml(values.get(prefix + name, ""))) for name in firsts]

    def renaming(self, offset: int, new_name: str) -> list[Span]:
        """The uses, within this file only, of an instruction that this file defines."""
        word = self._word_at(offset)
        if self.diagnostics or not self._target:
            raise UserError("mend the file's errors first")
        own = Layer.of_file(self.source).table.get("instructions", {})
        inherited = {name for _, name in self._names(values_in(self._other_layers()))}
        if not word or word.text not in own or word.text in inherited:
            raise UserError("only an instruction that this file defines can be renamed")
        taken = {name.lower() for _, name in self._names(values_in(self._target.layers))}
        if not re.fullmatch(token_pattern("NAME"), new_name) or new_name.lower() in taken:
            raise UserError(f"`{new_name}` is no name, or is taken")
        uses = re.finditer(rf"#.*|^[ \t]*description.*|\b({word.text})\b", self.source.text, re.M)
        spans = [Span(self.source, *use.span(1)) for use in uses if use[1]]
        self._loaded(self._project.with_texts(edited_texts(spans, new_name)))
        return spans

    def _loaded(self, project: Project) -> Target | None:
        name = str(self._path)
        if self._path.name == SETTINGS_FILE:
            name = settings_in(self.source).seen_from(self._path.parent).target
        return load_target(name, unsaved=project.unsaved) if name else None

    def _other_layers(self) -> list[Layer]:
        """The layers of the target that come from other files."""
        layers = self._target.layers if self._target else []
        return [each for each in layers if each.source.path not in (None, self._path)]

    def _word_at(self, offset: int) -> Span | None:
        start = self.source.text.rfind("\n", 0, offset) + 1
        for word in _WORD.finditer(self.source.text, start, offset + 200):
            if word.start() <= offset <= word.end() and "#" not in self.source.text[start:offset]:
                return Span(self.source, *word.span())
        return None

    def _is_target_name(self, word: Span) -> bool:
        """Whether a word is the value of `extends` or `target`."""
        return bool(re.search(r'^\s*(?:extends|target)\s*=\s*"[^"\n]*\Z', word.before(200), re.M))

    def _table_at(self, offset: int) -> str:
        """The table header above an offset, as the start of a dotted key."""
        headers = _TABLE.findall(self.source.text, 0, offset)
        return re.sub(r"""["' ]""", "", headers[-1]) + "." if headers else ""

    def _key_of(self, word: Span) -> str | None:
        """The dotted key, such as `data.slots`, that a word stands for.

        For a word in a table's header or before an `=`, that is the key which it spells. For a word
        in a value, it is the key that declares the instruction, field or other thing of that name.
        """
        assert self._target
        values = values_in(self._target.layers)
        before = word.before(word.column - 1)
        if before.lstrip().startswith("["):
            return re.sub(r"""["'\[ ]""", "", before) + word.text
        if "=" not in before:
            return self._table_at(word.start) + re.sub(r"""["'\s]""", "", before) + word.text
        if before.count('"') % 2 == 0 and word.after(40).lstrip().startswith("="):
            owner = re.sub(r"""["'\s]""", "", before.partition("=")[0])
            return f"{self._table_at(word.start)}{owner}.{word.text}"
        named = (f"{table}.{name}" for table, name in self._names(values) if name == word.text)
        return next(named, None)

    def _names(self, values: dict[str, Any]) -> Iterator[tuple[str, str]]:
        """The table and the name of each instruction, field, register and so on."""
        for key, _ in leaves(values):
            table, _, rest = key.partition(".")
            if table in _NAMING_TABLES and rest:
                yield table, rest.partition(".")[0]


def _toml(value: object) -> str:
    """A value as TOML text, which for these values is the same as JSON."""
    return "" if value == "" else json.dumps(value, default=str)

"""Speaks the Language Server Protocol: hands requests to documents, and publishes their errors."""

import asyncio
import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from ..diagnostics import Diagnostic, UserError
from .background import Background
from .document import Document
from .positions import Positions, path_of
from .project import Project, Settings
from .source_document import SourceDocument
from .target_document import TargetDocument, is_target_file

_BURST_SECONDS = 0.01
"""Changes that come within this time are checked together."""


class Server(LanguageServer):
    """The open documents of one editor, which are checked again after each change."""

    def __init__(self) -> None:
        super().__init__("ucurve", version("ucurve"), types.TextDocumentSyncKind.Full)
        self.settings = Settings()
        self._documents: dict[str, Document] = {}
        self._backgrounds: dict[str, Background] = {}
        self._stale: dict[str, None] = {}
        """The files to check again, the most urgent last."""

    @property
    def positions(self) -> Positions:
        return Positions(self.workspace.position_codec, list(self.workspace.text_documents))

    def configure(self, options: Any) -> None:
        """Takes `target` and `curve` from an editor's settings, perhaps under `ucurve`."""
        if isinstance(options, dict):
            own = options.get("ucurve", options)
            self.settings = Settings(str(own.get("target") or ""), str(own.get("curve") or ""))

    def changed(self, uri: str | None = None) -> None:
        """Queues all open files for checking, `uri` first, since any of them may use that one."""
        uris = [document.uri for document in self.workspace.text_documents.values()]
        self._stale = dict.fromkeys(sorted(uris, key=lambda each: each == uri))
        asyncio.get_running_loop().call_later(_BURST_SECONDS, self._check_next)

    def closed(self, uri: str) -> None:
        self._documents.pop(uri, None)
        if background := self._backgrounds.pop(uri, None):
            background.stop()
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self.changed()

    def document(self, uri: str) -> Document | None:
        """The current version of a file, which is checked now if it is queued."""
        if uri in self._stale:
            self._check(uri)
        return self._documents.get(uri)

    def at(self, request: Any) -> tuple[Document, int] | None:
        """The document and the offset that a request speaks of."""
        document = self.document(request.text_document.uri)
        if document is None:
            return None
        return document, self.positions.offset(document.source, request.position)

    def lens_titles(self, uri: str) -> Iterable[tuple[Any, str]]:
        background = self._backgrounds.get(uri) if self.document(uri) else None
        return background.titles.items() if background else ()

    def _check_next(self) -> None:
        """Checks the most urgent file only, so that requests get their turn before the next."""
        if self._stale:
            asyncio.get_running_loop().call_later(_BURST_SECONDS, self._check_next)
            self._check(next(reversed(self._stale)))

    def _check(self, uri: str) -> None:
        del self._stale[uri]
        path, project, earlier = path_of(uri), self._project(), self._documents.get(uri)
        if path.suffix.lower() != ".toml":
            earlier = earlier if isinstance(earlier, SourceDocument) else None
            self._documents[uri] = document = SourceDocument(path, project, earlier)
            if uri not in self._backgrounds:
                self._backgrounds[uri] = Background(partial(self._publish, uri))
            self._backgrounds[uri].follow(document)
        elif earlier or is_target_file(path, project.unsaved[path.as_posix()]):
            earlier = earlier if isinstance(earlier, TargetDocument) else None
            self._documents[uri] = TargetDocument(path, project, earlier)
        else:
            return  # it is some other program's file
        self._publish(uri)

    def _project(self) -> Project:
        folders = [folder.uri for folder in self.workspace.folders.values()]
        roots = folders or filter(None, [self.workspace.root_uri])
        unsaved = {
            path_of(each.uri).as_posix(): each.source.replace("\r\n", "\n").replace("\r", "\n")
            for each in self.workspace.text_documents.values()
        }
        return Project(tuple(map(path_of, roots)), unsaved, self.settings)

    def _publish(self, uri: str) -> None:
        document, background = self._documents[uri], self._backgrounds.get(uri)
        found = list(document.diagnostics)
        if background:
            found += background.diagnostics
        diagnostics = [self._converted(each, document) for each in found]
        number = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, diagnostics, number)
        )
        abilities = self.client_capabilities.workspace
        if background and abilities and abilities.code_lens and abilities.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)

    def _converted(self, diagnostic: Diagnostic, document: Document) -> types.Diagnostic:
        """A diagnostic in the protocol's form.

        An error in another file stands at the top of this one, with a link to its place.
        """
        span, positions = diagnostic.span, self.positions
        lines = [diagnostic.message, *diagnostic.notes]
        if diagnostic.hint:
            lines.append(f"hint: {diagnostic.hint}")
        related: list[types.DiagnosticRelatedInformation] = []
        if span and _is_same_file(span.source.path, document.source.path):
            place = positions.range(span)
        else:
            place = positions.range(replace(document.source.whole(), end=0))
            if span and span.source.path:
                lines[0] = f"{span}: {lines[0]}"
                related.append(types.DiagnosticRelatedInformation(positions.location(span), "here"))
        severities = types.DiagnosticSeverity
        severity = severities.Error if diagnostic.severity == "error" else severities.Warning
        return types.Diagnostic(
            place, "\n".join(lines), severity, source="ucurve", related_information=related or None
        )


def _is_same_file(one: Path | None, other: Path | None) -> bool:
    return bool(one and other) and os.path.realpath(str(one)) == os.path.realpath(str(other))


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """A log filter, since pygls logs even a rightly refused renaming as a crash."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcInvalidParams))


def serve() -> None:
    """Serves one editor on standard input and output, until it leaves."""
    server = Server()
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    triggers = types.CompletionOptions(trigger_characters=["."])
    server.feature(types.INITIALIZE)(_initialise)
    server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)(_configure)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_change)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_close)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_files_changed)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_COMPLETION, triggers)(_completion)
    server.feature(types.TEXT_DOCUMENT_RENAME)(_rename)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_code_lens)
    server.start_io()


# pygls passes the server to a handler whose first parameter is called `ls`.


def _initialise(ls: Server, request: types.InitializeParams) -> None:
    ls.configure(request.initialization_options)


def _configure(ls: Server, news: types.DidChangeConfigurationParams) -> None:
    if isinstance(news.settings, dict) and "ucurve" in news.settings:
        ls.configure(news.settings)
        ls.changed()


def _open(ls: Server, news: types.DidOpenTextDocumentParams) -> None:
    ls.changed(news.text_document.uri)


def _change(ls: Server, news: types.DidChangeTextDocumentParams) -> None:
    ls.changed(news.text_document.uri)


def _close(ls: Server, news: types.DidCloseTextDocumentParams) -> None:
    ls.closed(news.text_document.uri)


def _files_changed(ls: Server, _: types.DidChangeWatchedFilesParams) -> None:
    ls.changed()


def _definition(ls: Server, request: types.DefinitionParams) -> list[types.Location]:
    if not (place := ls.at(request)):
        return []
    document, offset = place
    return [
        ls.positions.location(span) for span in document.definitions(offset) if span.source.path
    ]


def _hover(ls: Server, request: types.HoverParams) -> types.Hover | None:
    if not (place := ls.at(request)):
        return None
    document, offset = place
    if not (found := document.hover(offset)):
        return None
    span, text = found
    return types.Hover(
        types.MarkupContent(types.MarkupKind.Markdown, text), ls.positions.range(span)
    )


def _completion(ls: Server, request: types.CompletionParams) -> list[types.CompletionItem]:
    if not (place := ls.at(request)):
        return []
    document, offset = place
    items: dict[str, types.CompletionItem] = {}
    for label, kind, detail in document.choices(offset):
        item = types.CompletionItem(
            label, kind=types.CompletionItemKind[kind], detail=detail or None
        )
        items.setdefault(label, item)  # the first hides the others, as it does in the language
    return list(items.values())


def _rename(ls: Server, request: types.RenameParams) -> types.WorkspaceEdit | None:
    if not (place := ls.at(request)):
        return None
    document, offset = place
    try:
        spans = document.renaming(offset, request.new_name)
    except UserError as error:
        raise JsonRpcInvalidParams(error.diagnostics[0].message) from None
    changes: dict[str, list[types.TextEdit]] = {}
    for location in map(ls.positions.location, spans):
        changes.setdefault(location.uri, []).append(
            types.TextEdit(location.range, request.new_name)
        )
    return types.WorkspaceEdit(changes=changes)


def _code_lens(ls: Server, request: types.CodeLensParams) -> list[types.CodeLens]:
    return [
        types.CodeLens(ls.positions.range(routine.span), types.Command(title, ""))
        for routine, title in ls.lens_titles(request.text_document.uri)
    ]

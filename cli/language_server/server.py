"""The Language Server Protocol, on pygls: its messages to our spans and back."""

import asyncio
import gc
import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from lsprotocol import types as lsp
from pygls import uris
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from budwood.cli.language_server.completion import complete
from budwood.cli.language_server.hover import describe
from budwood.cli.language_server.project import Project
from budwood.cli.language_server.symbols import (
    Cursor,
    Edit,
    Symbols,
    included_at,
    rename,
    renameable,
    symbols_around,
)
from budwood.compiler.sheets import SUFFIXES
from budwood.dsl.colouring import Colour, colours
from budwood.dsl.diagnostics import Diagnostic, Source, Span
from budwood.dsl.errors import BudwoodError
from budwood.dsl.formatter import format_tree
from budwood.dsl.parser import keywords

# Long enough to take in the edits that piled up while the last one was being checked.
_PAUSE = 0.005

_TOKEN_TYPES: dict[Colour, str] = {
    "keyword": "keyword", "string": "string", "number": "number", "comment": "comment",
    "operator": "operator", "slot": "property", "intent": "class", "action": "function",
    "variable": "parameter",
}  # fmt: skip
_ITEM_KINDS = {
    "keyword": lsp.CompletionItemKind.Keyword,
    "string": lsp.CompletionItemKind.Value,
    "slot": lsp.CompletionItemKind.Property,
    "intent": lsp.CompletionItemKind.Class,
    "action": lsp.CompletionItemKind.Function,
    "variable": lsp.CompletionItemKind.Variable,
}
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls would place partial edits by lines as Python splits them, not editors.
        super().__init__("budwood", metadata.version("budwood"), lsp.TextDocumentSyncKind.Full)
        self.project = Project()
        self._uris: dict[Path, str] = {}  # as the editor spells them
        self._published: set[Path] = set()
        self._waiting: asyncio.TimerHandle | None = None

    def path(self, uri: str) -> Path:
        """A buffer that was never saved gets a path at which there is no file."""
        path = Path(uris.to_fs_path(uri) or uri.replace("/", "_")).resolve()
        self._uris[path] = uri
        return path

    def uri(self, source: Source) -> str:
        return self._uris.get(source.path) or source.path.as_uri()

    def source(self, document: lsp.TextDocumentIdentifier) -> Source:
        return self.project.tree(self.path(document.uri)).source

    def cursor(self, document: lsp.TextDocumentIdentifier, position: lsp.Position) -> Cursor:
        source = self.source(document)
        line = min(position.line, len(source.lines) - 1)
        text = source.lines[line]
        widths = range(len(text) + 1)
        column = bisect_right(widths, position.character, key=lambda end: self.units(text[:end]))
        return Cursor(source, line + 1, column)

    def units(self, text: str) -> int:
        """The length of a text as the editor counts: UTF-16 units, unless it chose otherwise."""
        return len(text) if text.isascii() else self.workspace.position_codec.client_num_units(text)

    def range(self, span: Span) -> lsp.Range:
        text = span.source.lines[span.line - 1]
        start, end = (lsp.Position(span.line - 1, self.units(text[: c - 1])) for c in span[2:])
        return lsp.Range(start, end)

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self.uri(span.source), self.range(span))

    def edits(self, edits: Sequence[Edit]) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for span, text in edits:
            edit = lsp.TextEdit(self.range(span), text)
            changes.setdefault(self.uri(span.source), []).append(edit)
        return lsp.WorkspaceEdit(changes=changes)

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        return lsp.Diagnostic(
            self.range(found.span),
            "\n".join(filter(None, (found.message, found.advice))),
            severity=_SEVERITIES[found.severity],
            code=found.code,
            source="budwood",
            related_information=[
                lsp.DiagnosticRelatedInformation(self.location(span), message)
                for span, message in found.related
            ],
        )

    def publish_soon(self) -> None:
        self.cancel_publishing()
        self._waiting = asyncio.get_running_loop().call_later(_PAUSE, self._publish)

    def cancel_publishing(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    def _publish(self) -> None:
        # Collecting garbage would take a third of the time. It can wait until the editor is told.
        gc.disable()
        try:
            found = self.project.diagnostics()
            for path in sorted(self._published | found.keys()):
                uri = self._uris.get(path) or path.as_uri()
                version = self.workspace.get_text_document(uri).version
                diagnostics = [self.diagnostic(each) for each in found.get(path, [])]
                self.text_document_publish_diagnostics(
                    lsp.PublishDiagnosticsParams(uri, diagnostics, version)
                )
            self._published = set(found)
        finally:
            gc.enable()


# pygls passes the server to a handler whose first annotation would admit it, as `object` does.
server = Server()


def serve() -> None:
    keywords()  # builds the parser, so that the first edit does not wait for it
    gc.freeze()
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    server.start_io()


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """The editor shows a refusal to the user. It needs no traceback in the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], JsonRpcException))


@server.feature(lsp.INITIALIZED)
def initialized(_: lsp.InitializedParams) -> None:
    folders_changed()
    workspace = server.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        suffixes = ",".join(suffix[1:] for suffix in (".dm", *SUFFIXES))
        watchers = [lsp.FileSystemWatcher(f"**/*.{{{suffixes}}}")]
        registration = lsp.Registration(
            "files",
            lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES,
            lsp.DidChangeWatchedFilesRegistrationOptions(watchers),
        )
        server.client_register_capability(lsp.RegistrationParams([registration]))


@server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(_: lsp.DidChangeWorkspaceFoldersParams | None = None) -> None:
    # The root is for editors that know nothing of folders.
    folders = [folder.uri for folder in server.workspace.folders.values()]
    server.project.folders = [
        server.path(uri) for uri in folders or [server.workspace.root_uri] if uri
    ]


@server.feature(lsp.EXIT)
@server.feature(lsp.SHUTDOWN)
def leaving(_: None) -> None:
    # Once its output is closed, pygls reports each failure to write by writing, without end.
    server.cancel_publishing()


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: lsp.DidOpenTextDocumentParams) -> None:
    server.project.edit(server.path(params.text_document.uri), params.text_document.text)
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        server.project.edit(server.path(params.text_document.uri), change.text)
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: lsp.DidCloseTextDocumentParams) -> None:
    server.project.edit(server.path(params.text_document.uri), None)
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def disk_changed(_: lsp.DidSaveTextDocumentParams | lsp.DidChangeWatchedFilesParams) -> None:
    server.project.forget()
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
def quick_fixes(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    source = server.source(params.text_document)
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    return [
        lsp.CodeAction(
            title,
            lsp.CodeActionKind.QuickFix,
            diagnostics=[server.diagnostic(found)],
            edit=server.edits([edit]),
        )
        for found in server.project.diagnostics().get(source.path, [])
        if found.span.line in lines
        for title, edit in _fixes(found)
    ]


def _fixes(found: Diagnostic) -> Iterator[tuple[str, Edit]]:
    if found.fix is not None:
        title = f"Change to {found.fix.strip()}" if found.fix else "Remove it"
        yield title, Edit(found.span, found.fix)
    if found.addition:
        span, lines = found.span, found.span.source.lines
        # Just above the statement, and above the comments that lead up to it.
        line = next((n for n in range(span.line, 0, -1) if lines[n - 1][:1].strip("# \t")), 1)
        while line > 1 and lines[line - 2].startswith("#"):
            line -= 1
        yield f"Add {found.addition}", Edit(Span(span.source, line), f"{found.addition}\n")


@server.feature(
    lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["(", "{", '"'])
)
def completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    cursor = server.cursor(params.text_document, params.position)
    path, project = cursor.source.path, server.project
    span, offers = complete(project.tree(path), project.analysis(path), cursor)
    replaced = server.range(span)
    return [
        lsp.CompletionItem(text, kind=_ITEM_KINDS[kind], text_edit=lsp.TextEdit(replaced, text))
        for text, kind in offers
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    cursor = server.cursor(params.text_document, params.position)
    path, project = cursor.source.path, server.project
    text = describe(project.tree(path), project.analysis(path), cursor)
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text)) if text else None


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> list[lsp.Location]:
    cursor = server.cursor(params.text_document, params.position)
    path, project = cursor.source.path, server.project
    if included := included_at(project.tree(path), cursor):
        return [server.location(Span(project.tree(included).source))]
    symbols = Symbols(project.analysis(path).trees)
    mention = symbols.at(cursor)
    return (
        [server.location(span) for span in symbols.definitions(mention.symbol)] if mention else []
    )


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    found = symbols_around(server.project, server.cursor(params.text_document, params.position))
    if found is None:
        return []
    symbols, (symbol, _) = found
    left_out = () if params.context.include_declaration else set(symbols.definitions(symbol))
    spans = symbols.mentions(symbols.aliases(symbol))
    return [server.location(span) for span in spans if span not in left_out]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range:
    with _refusals():
        cursor = server.cursor(params.text_document, params.position)
        return server.range(renameable(server.project, cursor)[1].span)


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename_symbol(params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    with _refusals():
        cursor = server.cursor(params.text_document, params.position)
        return server.edits(rename(server.project, cursor, params.new_name))


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except BudwoodError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed.value) from error


@server.feature(
    lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensLegend([*_TOKEN_TYPES.values()], [])
)
def semantic_tokens(params: lsp.SemanticTokensParams) -> lsp.SemanticTokens:
    numbers = {colour: number for number, colour in enumerate(_TOKEN_TYPES)}
    data: list[int] = []
    last = Span(server.source(params.text_document))
    for span, colour in colours(server.project.tree(last.source.path)):
        if colour in numbers:
            since = last.column if span.line == last.line else 1
            step = server.units(span._replace(column=since, end=span.column).text)
            data += [span.line - last.line, step, server.units(span.text), numbers[colour], 0]
            last = span
    return lsp.SemanticTokens(data)


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    tree = server.project.tree(server.path(params.text_document.uri))
    source = tree.source
    if tree.diagnostics or (text := format_tree(tree)) == source.text:
        return []
    end = lsp.Position(len(source.lines) - 1, server.units(source.lines[-1]))
    return [lsp.TextEdit(lsp.Range(lsp.Position(0, 0), end), text)]

"""An editor, as far as the language server can tell: pygls's client, over standard streams."""

import asyncio
import sys
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

COMMAND = (sys.executable, "-c", "from budwood.cli.main import main; main()", "lsp", "--stdio")


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Editor:
    """Every call waits for the server's answer."""

    def __init__(self, folder, capabilities=None):
        self.registered = []
        self.texts = {}
        self.diagnostics = {}
        self._versions = {}
        self._loop = asyncio.new_event_loop()
        self._client = LanguageClient("editor", "1")
        self._published = asyncio.Queue()

        @self._client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self._published.put_nowait(params)

        @self._client.feature(lsp.CLIENT_REGISTER_CAPABILITY)
        def register(params):
            self.registered += params.registrations

        self._run(self._start(folder, capabilities or lsp.ClientCapabilities()))

    def quit(self):
        """The server's exit status."""
        self._run(self._stop())
        self._loop.close()
        return self._client._server.returncode

    def tell(self, method, params):
        self._client.protocol.notify(method, params)

    @property
    def process_id(self):
        return self._client._server.pid

    def write(self, path, text):
        """Open or change a file, and give its diagnostics."""
        self._run(self._write(path, text))
        return self.diagnostics[path.as_uri()]

    def touched(self, path, watched):
        """Say that a file changed on disk, and give the next diagnostics of an open one."""
        event = lsp.FileEvent(path.as_uri(), lsp.FileChangeType.Changed)
        self.tell(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, lsp.DidChangeWatchedFilesParams([event]))
        while self._note(self._run(self._published.get()))[0] != watched.as_uri():
            pass
        return self.diagnostics[watched.as_uri()]

    def close_all(self):
        for path in self.texts:
            self._client.text_document_did_close(
                lsp.DidCloseTextDocumentParams(self.document(path))
            )
        self.texts.clear()

    def ask(self, method, params):
        async def request():
            answer = await self._client.protocol.send_request_async(method, params)
            while not self._published.empty():
                self._note(self._published.get_nowait())
            return answer

        return self._run(request())

    def document(self, path):
        return lsp.TextDocumentIdentifier(path.as_uri())

    def after(self, path, text):
        """The document, and the position just after the last occurrence of some text."""
        whole = self.texts[path]
        lines = whole[: whole.rindex(text) + len(text)].split("\n")
        position = lsp.Position(len(lines) - 1, units(lines[-1]))
        return {"text_document": self.document(path), "position": position}

    def applied(self, path, edits):
        """The text of a file after some edits."""
        text = self.texts.get(path) or Path(path).read_text("utf-8")
        lines = text.split("\n")

        def offset(position):
            return 2 * (
                sum(units(line) + 1 for line in lines[: position.line]) + position.character
            )

        raw = text.encode("utf-16-le")
        for edit in sorted(edits, key=lambda edit: -offset(edit.range.start)):
            new = edit.new_text.encode("utf-16-le")
            raw = raw[: offset(edit.range.start)] + new + raw[offset(edit.range.end) :]
        return raw.decode("utf-16-le")

    def _run(self, coroutine):
        return self._loop.run_until_complete(asyncio.wait_for(coroutine, 60))

    async def _start(self, folder, capabilities):
        await self._client.start_io(*COMMAND)
        params = lsp.InitializeParams(capabilities, root_uri=folder.as_uri())
        self.capabilities = (await self._client.initialize_async(params)).capabilities
        self._client.initialized(lsp.InitializedParams())

    async def _stop(self):
        await self._client.shutdown_async(None)
        self._client.exit(None)
        await self._client.stop()

    async def _write(self, path, text):
        uri = path.as_uri()
        version = self._versions[uri] = self._versions.get(uri, 0) + 1
        if path in self.texts:
            document = lsp.VersionedTextDocumentIdentifier(version=version, uri=uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self._client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = lsp.TextDocumentItem(uri, "budwood", version, text)
            self._client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        while self._note(await self._published.get()) != (uri, version):
            pass

    def _note(self, params):
        self.diagnostics[params.uri] = list(params.diagnostics)
        return params.uri, params.version

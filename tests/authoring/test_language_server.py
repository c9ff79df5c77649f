import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from benchmarks.editor import Editor, units
from budwood.cli.language_server.project import Project
from budwood.compiler.build import check_file, compile_file

HEAD = 'include "base.dm"\n'


@pytest.fixture(scope="module")
def running(shared_folder):
    editor = Editor(shared_folder.path)
    yield editor
    editor.quit()


@pytest.fixture
def editor(running):
    yield running
    running.close_all()


@pytest.fixture
def folder(shared_folder):
    """The server's own folder, as new."""
    for path in shared_folder.path.iterdir():
        path.unlink()
    return type(shared_folder)(shared_folder.path)


@pytest.fixture
def bot(folder):
    return folder.path / "bot.dm"


def test_errors_come_and_go_as_one_types_with_columns_in_utf16(editor, bot):
    before = 'if food = "川菜😀\u2028" and user '
    [found] = editor.write(bot, f"{HEAD}{before}confrim then a")
    assert (found.code, found.severity) == ("unknown-intent", lsp.DiagnosticSeverity.Error)
    assert found.range == lsp.Range(
        lsp.Position(1, units(before)), lsp.Position(1, units(before) + 7)
    )
    assert editor.write(bot, f"{HEAD}{before}confirm then a") == []


def test_a_conflict_across_includes_is_what_check_reports(editor, folder, bot):
    one = folder.write("one.dm", "if user bye then bye")
    two = folder.write("two.dm", "if user bye then reqmore")
    text = f'{HEAD}include "one.dm"\ninclude "two.dm"'
    assert editor.write(bot, text) == []
    editor.write(bot, text)
    [found] = editor.diagnostics[two.as_uri()]
    [checked] = check_file(folder.write("bot.dm", text))
    assert found.message.startswith(checked.message)
    assert found.related_information[0].location.uri == one.as_uri()
    # Unsaved, and understood by the names of the file that includes it.
    assert editor.write(two, "if user ask then reqmore") == []


def test_files_that_include_each_other_are_still_checked(editor, folder, bot):
    other = folder.write("other.dm", 'include "bot.dm"')
    folder.write("bot.dm", "")
    editor.write(bot, 'include "other.dm"')
    assert [found.code for found in editor.write(other, 'include "bot.dm"')] == ["include-cycle"]


def test_a_changed_table_is_read_again(editor, folder, bot):
    assert editor.write(bot, f"{HEAD}slot stars requestable") == []
    table = folder.write("restaurants.csv", "name,area,food,Phone No\na,b,c,d\n")
    assert editor.touched(table, bot)[0].code == "missing-column"


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ('if food = "😀" and user confrim then a', 'if food = "😀" and user confirm then a'),
        (
            "# why\nif user ask\n  and user hello then a",
            "intent hello\n# why\nif user ask\n  and user hello then a",
        ),
    ],
)
def test_a_quick_fix_mends_the_fault(editor, bot, text, mended):
    [found] = editor.write(bot, HEAD + text)
    params = lsp.CodeActionParams(editor.document(bot), found.range, lsp.CodeActionContext([found]))
    fix = editor.ask(lsp.TEXT_DOCUMENT_CODE_ACTION, params)[0]
    assert editor.applied(bot, fix.edit.changes[bot.as_uri()]) == HEAD + mended
    assert editor.write(bot, HEAD + mended) == []


@pytest.mark.parametrize(
    ("typed", "offered", "withheld"),
    [
        ("in", {"intent", "include"}, {"inform", "then"}),
        ("if ", {"user", "known", "people"}, {"then", "a"}),
        ("if user ", {"ask", "null"}, {"area", "a"}),
        ('if food = "😀" and user con', {"confirm"}, {"confirmed"}),
        ("if user confirm(", {"area", "slot"}, {"ask"}),
        ("if user ask ", {"then", "and"}, {"a"}),
        ("if user ask\n  then inform(area), ", {"a", "offer"}, {"area", "ask"}),
        ("if user inform(food = ", {'"thai"', '"dontcare"'}, {'"north"'}),
        ('if area = "no', {'"north"'}, {'"thai"'}),
        ("slot x is ", {"number", "flag"}, {"area"}),
        ("slot odd informabel\naction c needs area, ", {"people", "odd"}, {"a"}),
        ('action c: "At {ar', {"area", "name", "matches"}, {"a"}),
        ("if user ask # so ", set(), {"then"}),
    ],
)
def test_completion_suits_the_place_in_a_file_that_does_not_parse(
    editor, bot, typed, offered, withheld
):
    editor.write(bot, HEAD + typed)
    items = editor.ask(
        lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(**editor.after(bot, typed))
    )
    labels = {item.label for item in items}
    assert offered <= labels
    assert not withheld & labels


def test_a_completed_value_replaces_the_string_being_typed(editor, bot):
    editor.write(bot, f'{HEAD}if area = "no" then a')
    items = editor.ask(
        lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(**editor.after(bot, '"no'))
    )
    assert editor.applied(bot, [items[0].text_edit]) == f'{HEAD}if area = "north" then a'


def test_hover_shows_groundings_and_declarations_despite_errors(editor, bot):
    editor.write(bot, f"{HEAD}if (\nif user confirm(slot) then inform(slot)\nnever a if people > 2")

    def shown(text):
        return editor.ask(
            lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(**editor.after(bot, text))
        ).contents.value

    assert "if user confirm(food) then inform(food)" in shown("then")
    assert "slot people is number" in shown("peop")
    assert '"A."' in shown("never a")


def places(locations):
    return [(each.uri.rpartition("/")[2], each.range.start.line) for each in locations]


def test_definitions_and_references_cross_files_and_renames(editor, folder, bot):
    folder.write("later.dm", 'include "bot.dm"\naction c: "😀 {cuisine}"')
    folder.write("unrelated.dm", "slot cuisine")
    text = f"{HEAD}slot cuisine was food\nif known(cuisine then"
    folder.write("bot.dm", text)
    editor.write(bot, text)
    at = editor.after(bot, "known(cui")
    defined = editor.ask(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(**at))
    assert places(defined) == [("base.dm", 2), ("bot.dm", 1)]
    used = editor.ask(
        lsp.TEXT_DOCUMENT_REFERENCES, lsp.ReferenceParams(lsp.ReferenceContext(False), **at)
    )
    assert sorted(places(used)) == [("bot.dm", 1), ("bot.dm", 2), ("later.dm", 1)]
    included = editor.ask(
        lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(**editor.after(bot, "base"))
    )
    assert places(included) == [("base.dm", 0)]


def renamed(editor, folder, path, at, new):
    edit = editor.ask(
        lsp.TEXT_DOCUMENT_RENAME, lsp.RenameParams(new_name=new, **editor.after(path, at))
    )
    for uri, edits in edit.changes.items():
        changed = folder.path / uri.rpartition("/")[2]
        changed.write_text(editor.applied(changed, edits), "utf-8")
    editor.write(path, path.read_text("utf-8"))
    return compile_file(path).program


def test_rename_adds_was_and_keeps_the_column(editor, folder, bot):
    sibling = folder.write("sibling.dm", f"{HEAD}advise request(food)")
    editor.write(
        bot, f'{HEAD}slot food called "x"\naction a: "😀 {{food}} food"\nadvise confirm(food)'
    )
    program = renamed(editor, folder, bot, "confirm(fo", "菜系")
    assert "slot 菜系 was food informable" in (folder.path / "base.dm").read_text("utf-8")
    assert program.actions["a"].replies == (("😀 ", "菜系", " food"),)
    assert "was" not in editor.texts[bot]
    assert check_file(sibling) == []
    program = renamed(editor, folder, bot, "confirm(菜", "style")
    assert (program.slots["style"].was, program.entities.columns["style"]) == (
        ("food", "菜系"),
        "food",
    )
    assert renamed(editor, folder, bot, "confirm(st", "food").slots["food"].was == ("style", "菜系")


def test_rename_follows_intents_and_read_backs(editor, folder, bot):
    text = 'intent go(people = 2): "go"\naction confirm(book): "Sure?"\naction book confirms'
    editor.write(bot, f"{HEAD}{text}\nif user go then book")
    assert renamed(editor, folder, bot, "user go", "start").intents["start"].was == ("go",)
    program = renamed(editor, folder, bot, "then bo", "order")
    assert (program.actions["order"].was, program.actions["confirm(order)"].replies) == (
        ("book",),
        (("Sure?",),),
    )


@pytest.mark.parametrize(
    ("at", "new", "words"),
    [("(are", "food", "taken"), ("(are", "a b", "cannot be"), ("user conf", "check", "built-in")],
)
def test_a_rename_that_would_break_the_bot_is_refused(editor, folder, bot, at, new, words):
    editor.write(bot, f"{HEAD}if user confirm(area) then a")
    with pytest.raises(JsonRpcException, match=words):
        renamed(editor, folder, bot, at, new)


def test_colours_follow_meaning_not_spelling(editor, bot):
    editor.write(bot, 'slot key  # 😀\naction table: "😀{key}"\nif user (')
    data = editor.ask(
        lsp.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, lsp.SemanticTokensParams(editor.document(bot))
    ).data
    legend = editor.capabilities.semantic_tokens_provider.legend.token_types
    assert [(*data[at : at + 3], legend[data[at + 3]]) for at in range(0, len(data), 5)] == [
        (0, 0, 4, "keyword"), (0, 5, 3, "property"), (0, 5, 4, "comment"),
        (1, 0, 6, "keyword"), (0, 7, 5, "function"),
        (0, 7, 4, "string"), (0, 4, 3, "property"), (0, 3, 2, "string"),
        (1, 0, 2, "keyword"), (0, 3, 4, "keyword"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "formatted"), [("slot  a #😀", "slot a  #😀\n"), ("slot  (", "slot  (")]
)
def test_formatting(editor, bot, text, formatted):
    editor.write(bot, text)
    params = lsp.DocumentFormattingParams(editor.document(bot), lsp.FormattingOptions(4, True))
    assert editor.applied(bot, editor.ask(lsp.TEXT_DOCUMENT_FORMATTING, params)) == formatted


def test_an_editor_with_its_own_encoding_folders_and_watchers(folder, tmp_path):
    capabilities = lsp.ClientCapabilities(
        general=lsp.GeneralClientCapabilities(position_encodings=["utf-8"]),
        workspace=lsp.WorkspaceClientCapabilities(
            did_change_watched_files=lsp.DidChangeWatchedFilesClientCapabilities(True)
        ),
    )
    editor = Editor(folder.path, capabilities)
    try:
        added = tmp_path / "餐厅 #1 100%25"
        added.mkdir()
        (added / "later.dm").write_text('include "a bot.dm"\nnever bye if known(x)')
        change = lsp.WorkspaceFoldersChangeEvent([lsp.WorkspaceFolder(added.as_uri(), "a")], [])
        editor.tell(
            lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lsp.DidChangeWorkspaceFoldersParams(change)
        )
        bot = added / "a bot.dm"
        bot.touch()
        # `write` waits for diagnostics that carry the document's version.
        [found] = editor.write(bot, 'slot x\naction a: "川{y}"')
        assert found.range.start.character == len('action a: "川{'.encode())
        params = lsp.ReferenceParams(lsp.ReferenceContext(False), **editor.after(bot, "slot x"))
        assert places(editor.ask(lsp.TEXT_DOCUMENT_REFERENCES, params)) == [("later.dm", 1)]
        [watching] = editor.registered
        assert "{dm,csv," in watching.register_options["watchers"][0]["globPattern"]
    finally:
        assert editor.quit() == 0


def test_typing_a_slot_does_not_read_the_table_again(folder, bot, monkeypatch):
    project = Project()
    project.edit(bot, f"{HEAD}slot sta requestable")
    assert [found.code for found in project.diagnostics()[bot]] == ["missing-column"]
    monkeypatch.delattr("budwood.cli.language_server.project.read_sheet")
    project.edit(bot, f"{HEAD}slot stars requestable")
    assert project.diagnostics()[bot] == []

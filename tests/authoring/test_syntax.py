import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.compiler.build import CompileError, check_file, compile_file
from budwood.compiler.program import Either, Fill
from budwood.dsl.diagnostics import Source, render
from budwood.dsl.errors import BudwoodError
from budwood.dsl.lexer import RESERVED_ANYWHERE
from budwood.dsl.notation import parse_acts
from budwood.dsl.parser import keywords, parse
from budwood.dsl.strings import quote_phrase, quote_reply, quote_string
from budwood.runtime.model.acts import Act


@pytest.mark.parametrize(
    ("text", "marked", "words", "fix"),
    [
        ("slot user's_area", "'", "a name cannot hold", None),
        ("if user confirm(", "(", "never closed", None),
        ("if user confirm(slot then inform(slot)", "(", "never closed", None),
        ("if user bye then bye)", ")", "closes nothing", ""),
        ("if user confrim(slot) then inform(slot)", "confrim", "no intent", "confirm"),
        ("if user inform(food = thai) then offer", "thai", "double quotes", '"thai"'),
        ("if food = 'thai' then offer", "'thai'", "double quotes", '"thai"'),
        ("action c: “Hello”", "“Hello”", "double quotes", '"Hello"'),
        ("include common.dm", "common.dm", "double quotes", '"common.dm"'),
        ("if people == 2 then a", "==", "written `=`", "="),
        ("if user bye && user ask then a", "&&", "written `and`", "and"),
        ("if user bye then a and b", "and", "only `continue`", ","),
        ("slot wifi is flag default True", "True", "lower case", "true"),
        ("slot stars informabel", "informabel", "no meaning", "informable"),
        ('action c "Hello"', '"Hello"', "`:` is missing", ': "Hello"'),
        ('action c: "Hello', '"Hello', "never closed", '"Hello"'),
        ("iff user bye then bye", "iff", "cannot start", "if"),
        ("slot x\n  slot y", "slot", "indented line", None),
        ("if user bye then", "", "needs a name", None),
        ("if", "", "needs a condition", None),
        ('intent c: "(a|b"', "(", "never closed", "\\("),
        ('action c: "\\d"', "\\d", "no escape", "\\\\d"),
        ('action c: "\\ud800"', "\\u", "no escape", "\\\\u"),
        ("if confidence(area) < .6 then a", ".6", "digit before", "0.6"),
        ("if people > 19:30 then a", "19:30", "double quotes", '"19:30"'),
        ("slot day is date default 2027-01-08", "2027-01-08", "double quotes", '"2027-01-08"'),
        ('if user inform(area != "north") then a', "!=", "only `=`", None),
        ("if people > 1e999 then a", "1e999", "too large", None),
    ],
)
def test_a_mistake_gets_its_place_plain_words_and_a_fix(folder, text, marked, words, fix):
    [found] = folder.check(text)
    assert (found.span.text, found.fix) == (marked, fix)
    assert words in found.message
    assert not re.search(r"[A-Z]{3}|\$|_[A-Z]", found.message), "a grammar token leaked"


def test_the_caret_allows_for_wide_characters_and_tabs(folder):
    [found] = folder.check('if food = "川菜"\tthen confirm(')
    assert found.span.column == 28
    _, line, caret, _ = render([found]).splitlines()
    assert caret.index("^") == line.index("(") + 2


def test_one_run_finds_every_error_and_no_echo_of_one(folder):
    faults = folder.faults("""
        slot stars informabel
        if user request(stars) then inform(stars)
        if user confrim(aera) then infrom(area)
        if user bye then
        action c: "{nmae}"
    """)
    assert faults == [
        ("syntax", "informabel"),
        ("unknown-intent", "confrim"),
        ("unknown-action", "infrom"),
        ("syntax", ""),
        ("unknown-placeholder", "nmae"),
    ]


@pytest.mark.parametrize("word", sorted(keywords() - RESERVED_ANYWHERE))
def test_any_keyword_that_is_not_reserved_can_be_a_name(folder, word):
    program = folder.compile(f"""
        slot {word} is number
        intent {word}: "{{{word}}}"
        action {word} needs {word}: "{{{word}}}"
        if user {word} and {word} > 1 and known({word}) then {word}
    """)
    assert program.rules[0].then == (word,)


@pytest.mark.parametrize("statement", ["slot true", "slot false", "action if", "action says"])
def test_a_name_that_would_be_misread_is_refused(folder, statement):
    with pytest.raises(BudwoodError, match="is a reserved word, and cannot name"):
        folder.compile(statement)
    assert folder.compile(f"intent {statement.split()[1]}").intents


def test_text_outside_strings_is_normalised(folder):
    program = folder.compile("""
        slot 人数 is number called "人数：", "ｘ"　＃ 注释
        intent 订位，问路
        slot cafe\u0301
        action नमस्ते：
        　"你好，{人数}"
        ｉｆ user 订位 and （人数 ＞＝ １２ or known(café)） then नमस्ते
    """)
    assert program.slots["人数"].called == ("人数：", "ｘ")
    assert program.actions["नमस्ते"].replies == (("你好，", "人数", ""),)
    assert program.rules[0].text.startswith("if user 订位 and 人数 >= 12 or ")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("\n", " \n").rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(folder, save):
    text = (
        'include "base.dm"\nintent park:\n    "parking"\n\n# why\n    "cars"\nif user park then a\n'
    )
    clean = compile_file(folder.write("bot.dm", text)).program
    (folder.path / "bot.dm").write_bytes(save(text).encode())
    assert compile_file(folder.path / "bot.dm").program == clean


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("model.bud", b"PK\x03\x04", "is a model"),
        ("bot.dm", b"PK\x03\x04\x00\x00", "not a .dm file"),
        ("bot.dm", 'slot a\nslot b called "café"'.encode("latin-1"), "bot.dm:2:19: .* not UTF-8"),
        ("bot.dm", b"#" * (8 * 2**20 + 1), "limit of 8 MB"),
    ],
    ids=["model", "binary", "latin-1", "huge"],
)
def test_what_is_no_bot_is_refused_in_plain_words(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CompileError, match=words):
        compile_file(tmp_path / name)


def test_a_long_statement_is_read_no_further_than_its_mistake():
    tree = parse(Source.of("slot a " + "b " * 3_000_000 + "\nslot c"))
    assert [found.span.column for found in tree.diagnostics] == [8]
    assert len(tree.broken[0]) <= 1000
    assert [statement.name.text for statement in tree.statements] == ["c"]


def test_a_long_statement_is_read_whole(folder):
    values = [f"v{number}" for number in range(1200)]
    program = folder.compile("slot many one of " + ",\n ".join(map(quote_string, values)))
    assert list(program.slots["many"].choices) == values


def test_a_phrase_has_choices_options_and_slots(folder):
    [phrase] = folder.compile('intent book: "(a|b [c]) {people} \\(x\\)"').intents["book"].phrases
    inner = Either((("c",), ()))
    assert phrase.parts == (Either((("a",), ("b ", inner))), " ", Fill("people"), " (x)")


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"\\{}[]()|＂#\n\r'), min_size=1))
def test_any_text_can_be_quoted(shared_folder, text):
    text = f"x{text}"
    path = shared_folder.path / "quoted.dm"
    statements = (
        f"slot s called {quote_string(text)}",
        f"intent i: {quote_phrase(text)}",
        f"action a: {quote_reply(text)}",
    )
    path.write_bytes("\n".join(statements).encode())
    program = compile_file(path).program
    assert program.slots["s"].called == (text,)
    assert program.intents["i"].phrases[0].parts == (text,)
    assert program.actions["a"].replies == ((text,),)


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("null", [("null", None, None)]),
        ("bye()", [("bye", None, None)]),
        ('inform("dontcare")', [("inform", None, "dontcare")]),
        (
            "inform(food=north indian),request(phone)",
            [("inform", "food", "north indian"), ("request", "phone", None)],
        ),
        (
            'inform(a="x, (y)", b=-1.5, c=true)',
            [("inform", "a", "x, (y)"), ("inform", "b", -1.5), ("inform", "c", True)],
        ),
        ("inform（菜系＝川菜）", [("inform", "菜系", "川菜")]),
    ],
)
def test_acts_are_read(text, acts):
    assert parse_acts(text) == acts


@pytest.mark.parametrize(
    "text",
    ["", "a,", "a(", "a(b=)", 'a(b="c)', "a b", "a(b=c))", "a(b=c(d))", "a(b=#)", "a" * 4001],
    ids=lambda text: text[:10],
)
def test_bad_acts_are_refused(text):
    with pytest.raises(BudwoodError):
        parse_acts(text)


@given(
    st.none() | st.sampled_from(["food", "区域"]),
    st.text(st.characters(codec="utf-8")) | st.booleans() | st.integers() | st.floats(-1e30, 1e30),
)
def test_an_act_reads_back_as_it_prints(slot, value):
    [act] = parse_acts(str(Act("inform", slot, value)))
    assert act == ("inform", slot, value)
    assert type(act[2]) is type(value)


def test_check_reports_as_text_and_as_json(folder, budwood):
    path = folder.bot("if user bye then bye\nif user bye then reqmore\naction c")
    plain = budwood("check", path)
    assert plain.exit_code == 1
    assert plain.output.endswith("1 error and 1 warning\n")
    error, warning = json.loads(budwood("check", path, "--json").output)["diagnostics"]
    assert (error["code"], error["file"], error["line"]) == ("conflict", str(path), 3)
    assert (error["related"][0]["line"], warning["severity"]) == (2, "warning")


def test_a_warning_fails_only_a_strict_check(folder, budwood):
    path = folder.bot("action c")
    assert [budwood("check", path, *flag).exit_code for flag in ([], ["--strict"])] == [0, 1]


def test_check_shows_no_terminal_escapes_from_the_file(folder, budwood):
    output = budwood("check", folder.bot('action c: "{\x1b[2J}"')).output
    assert "unknown-placeholder" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("module", "unwanted"), [("compiler.build", "numpy"), ("dsl.notation", "lark")]
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, budwood.{module}; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_cambridge_bots_compile_without_a_word(bots):
    assert {path.name: check_file(path) for path in bots.glob("*.dm")} == {
        f"restaurant_{name}.dm": [] for name in ("v1", "v2", "v3", "advised")
    }

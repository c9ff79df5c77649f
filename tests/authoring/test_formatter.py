import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budwood.dsl.diagnostics import CompileError, Source
from budwood.dsl.formatter import WIDTH, format_text
from budwood.dsl.lexer import split_statements, tokenize

CANONICAL = """\
# A heading.
slot seat one of "in", "out" default "in" called "座位"  # trailing
synonym "centre": "center", "downtown"

intent park: "where to park"
intent book:
    "a table [for {people}]"  # the usual
    # "a booth"
    "(reserve|get) one # not a comment"
action book needs people confirms calls book returns code:
    "Booked for {people}. Your reference is {code}, and we look forward to seeing you."

if user ask and not (people >= -2 or known(area)) then a, b and continue
never a if user inform(food = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")
    and offered
advise if not known(slot) then request(slot) for slot in area, food

test "books"
    user book, inform(people = 2)
    system confirm(book) says "2"
"""

INSIDE = st.sampled_from(
    [" ", " ", " ", "  ", "\t", "\n  ", "\n\n\t", " # x\n ", "\n# y\n ", "\n  #\n "]
)
BETWEEN = st.sampled_from(["\n", "\n\n\n", "  # z \n", "\n  # w\n", "\n\n  # v\n# u\n", "\r\n"])


@st.composite
def layouts(draw):
    """The statements above, with space and comments wherever they may stand."""
    return draw(BETWEEN) + "".join(
        "".join(token.text + draw(BETWEEN if token is tokens[-1] else INSIDE) for token in tokens)
        for tokens in map(list, split_statements(Source.of(CANONICAL)))
    )


def comments(text):
    return [token.text.rstrip() for token in tokenize(Source.of(text)) if token.kind == "comment"]


def meaning(folder, text):
    return re.sub(r'"line":\d+', "", folder.compile(text).model_dump_json())


def test_the_canonical_layout_is_left_alone():
    assert format_text(CANONICAL) == CANONICAL
    assert max(map(len, CANONICAL.splitlines())) <= WIDTH


@pytest.mark.parametrize(
    ("text", "formatted"),
    [
        ("", ""),
        ("\n\nslot  a\n\n\n\nslot b\n  is flag", "slot a\n\nslot b is flag\n"),
        ('intent a:"x","y"', 'intent a:\n    "x"\n    "y"\n'),
        ('action a：\n\t"x："', 'action a: "x："\n'),
        ('test "t": user a system b', 'test "t"\n    user a\n    system b\n'),
        ("if not(turn>1)then inform (a)", "if not (turn > 1) then inform(a)\n"),
    ],
)
def test_layout(text, formatted):
    assert format_text(text) == formatted


@given(layouts())
def test_formatting_settles_at_once_and_keeps_comments_and_meaning(shared_folder, text):
    formatted = format_text(text)
    assert format_text(formatted) == formatted
    assert comments(formatted) == comments(text)
    assert meaning(shared_folder, formatted) == meaning(shared_folder, text)


def test_a_text_that_does_not_parse_is_refused():
    with pytest.raises(CompileError, match="never closed"):
        format_text("if user confirm(")


def test_the_command_checks_rewrites_and_spares_broken_files(tmp_path, budwood):
    untidy, broken = tmp_path / "untidy.dm", tmp_path / "broken.dm"
    untidy.write_bytes(b"slot  a\r\nslot b")
    assert budwood("fmt", "--check", untidy).exit_code == 1
    assert untidy.read_bytes() == b"slot  a\r\nslot b"
    broken.write_text("slot  (")
    result = budwood("fmt", tmp_path)
    assert result.exit_code == 1
    assert "broken.dm:1:7" in result.output
    assert (untidy.read_bytes(), broken.read_text()) == (b"slot a\r\nslot b\r\n", "slot  (")
    assert budwood("fmt", "--check", untidy).exit_code == 0

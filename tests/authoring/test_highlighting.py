import json
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from pygments import token
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename

from budwood.dsl.parser import keywords

EXTENSION = Path(__file__).parents[2] / "editors" / "vscode"


def test_pygments_finds_the_lexer_and_tells_names_from_keywords():
    text = 'slot key is number\nif user ask(slot) then table  # why\naction table: "{key}"'
    found = {text: kind for kind, text in get_lexer_for_filename("bot.dm").get_tokens(text)}
    assert (found["then"], found["number"]) == (token.Keyword, token.Keyword)
    assert (found["key"], found["table"]) == (token.Name.Attribute, token.Name.Function)
    assert found["# why"] == token.Comment.Single
    assert token.Error not in found.values()


@given(st.text(st.characters() | st.sampled_from('"\n\r\ufeff#{} a')))
def test_highlighting_loses_no_text(text):
    tokens = list(get_lexer_by_name("dm").get_tokens_unprocessed(text))
    assert "".join(piece for _, _, piece in tokens) == text
    assert all(text.startswith(piece, offset) for offset, _, piece in tokens)


def test_the_vs_code_grammar_has_the_keywords_of_the_parser():
    manifest = json.loads((EXTENSION / "package.json").read_text("utf-8"))
    grammar = EXTENSION / manifest["contributes"]["grammars"][0]["path"]
    patterns = [
        rule.get("match", "") for rule in json.loads(grammar.read_text("utf-8"))["patterns"]
    ]
    lists = (re.fullmatch(r"\\b\(([a-z|]+)\)\\b", pattern) for pattern in patterns)
    assert {word for found in lists if found for word in found[1].split("|")} == keywords()

"""Any input gives a result or a diagnostic: `exercise` raises on anything else."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzz_language import exercise, seeds
from budwood.cli.language_server.completion import complete
from budwood.cli.language_server.hover import describe
from budwood.cli.language_server.project import Project
from budwood.cli.language_server.symbols import Cursor
from budwood.dsl.parser import keywords

PIECES = [
    *sorted(keywords()),
    *'()[]{}|,:=<>"\\#\n\t＂（½\u0301\u2028😀',
    *("area", "people", "inform", "confirm", "known", "null", "book", "0", "-1.5", "1e400"),
    *('"dontcare"', '"<5"', '""', '"\\u0000"', '"."', '"base.dm"'),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    return folder, seeds(folder)


def mutated(data, examples):
    texts = data.draw(st.lists(st.sampled_from(examples), min_size=1, max_size=3))
    pieces = re.findall(r'"[^"\n]*"|\w+|\W', "".join(texts))
    for _ in range(data.draw(st.integers(0, 4))):
        at = data.draw(st.integers(0, len(pieces) - 1))
        pieces[at] = data.draw(st.sampled_from(["", *PIECES, *pieces]))
    return "".join(pieces)


@given(st.binary() | st.lists(st.sampled_from(PIECES)).map(" ".join).map(str.encode))
def test_noise(corpus, content):
    exercise(content, corpus[0])


@settings(max_examples=300)
@given(st.data())
def test_damaged_examples(corpus, data):
    folder, examples = corpus
    exercise(mutated(data, examples).encode(), folder)


@settings(max_examples=100)
@given(st.data())
def test_an_editor_is_answered_anywhere_in_a_damaged_file(corpus, data):
    folder, examples = corpus
    project, path = Project(), folder / "edited.dm"
    project.edit(path, mutated(data, examples))
    tree, analysis = project.tree(path), project.analysis(path)
    line = data.draw(st.integers(1, len(tree.source.lines)))
    for column in range(1, len(tree.source.lines[line - 1]) + 2, 3):
        cursor = Cursor(tree.source, line, column)
        assert cursor.touches(complete(tree, analysis, cursor).span)
        describe(tree, analysis, cursor)

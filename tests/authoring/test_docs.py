import re
from typing import get_args

import pytest

from benchmarks.fuzz_language import DOCS, seeds
from budwood.compiler.build import check_file
from budwood.dsl.diagnostics import ErrorCode, WarningCode
from budwood.dsl.formatter import format_text

ENTRIES = re.findall(
    r"### (\S+)\n.*?```dm wrong\n(.*?)```\n\n```dm right\n(.*?)```",
    (DOCS / "diagnostics.md").read_text("utf-8"),
    re.DOTALL,
)
GUIDE = re.findall(r"```dm.*\n((?s:.*?))```", (DOCS / "language.md").read_text("utf-8"))


@pytest.fixture
def codes(tmp_path):
    seeds(tmp_path)

    def check(text):
        (tmp_path / "bot.dm").write_text(text, "utf-8")
        return [found.code for found in check_file(tmp_path / "bot.dm")]

    return check


def test_every_code_has_an_entry():
    assert sorted(code for code, *_ in ENTRIES) == sorted(
        get_args(ErrorCode) + get_args(WarningCode)
    )


@pytest.mark.parametrize(("code", "wrong", "right"), ENTRIES, ids=[code for code, *_ in ENTRIES])
def test_the_examples_of_a_code_are_wrong_and_right(codes, code, wrong, right):
    assert codes(wrong) == [code]
    assert codes(right) == []


@pytest.mark.parametrize("text", GUIDE, ids=range(len(GUIDE)))
def test_the_guide_compiles_and_is_in_the_canonical_layout(codes, text):
    assert codes(text) == []
    assert format_text(text) == text

"""Coverage-guided fuzzing of the compiler, the formatter, the colouring and the act notation.

    pip install atheris
    python -m benchmarks.fuzz_language -max_total_time=180

The corpus starts from the examples in the docs. The arguments are libFuzzer's.
"""

import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def exercise(content: bytes, folder: Path) -> None:
    """Any input must give a result or a diagnostic."""
    from budwood.compiler.build import analyse
    from budwood.dsl.colouring import colours
    from budwood.dsl.diagnostics import render
    from budwood.dsl.errors import BudwoodError
    from budwood.dsl.formatter import format_text, format_tree
    from budwood.dsl.notation import parse_acts

    with suppress(BudwoodError):
        parse_acts(content.decode(errors="replace"))
    path = folder / "fuzzed.dm"
    path.write_bytes(content)
    analysis = analyse(path)
    render(analysis.diagnostics).encode()
    if analysis.bot:
        program = analysis.bot.program
        assert program.model_validate_json(program.model_dump_json()) == program
    for tree in analysis.trees[-1:]:
        list(colours(tree))
        if not tree.diagnostics:
            formatted = format_tree(tree)
            assert format_text(formatted) == formatted


def seeds(folder: Path) -> list[str]:
    """The docs' examples. The files that they refer to are written to the folder."""
    pages = "".join((DOCS / name).read_text("utf-8") for name in ("language.md", "diagnostics.md"))
    for name, text in re.findall(r'```\w+ title="(.+)"\n((?s:.*?))```', pages):
        (folder / name).write_text(text, "utf-8")
    return [*re.findall(r"```dm.*\n((?s:.*?))```", pages), 'inform(a="b", c=1), request(d)']


def main() -> None:
    import atheris

    with atheris.instrument_imports(include=["budwood"]):
        import budwood.compiler.build
        import budwood.dsl.colouring
        import budwood.dsl.formatter
        from budwood.dsl.parser import keywords

    folder = Path(tempfile.mkdtemp(prefix=f"{budwood.__name__}-fuzz-"))
    corpus, words = folder / "corpus", folder / "words.dict"
    corpus.mkdir()
    for number, text in enumerate(seeds(folder)):
        (corpus / str(number)).write_text(text, "utf-8")
    words.write_text("".join(f'" {word} "\n' for word in sorted(keywords())))
    options = [f"-dict={words}", f"-artifact_prefix={folder}/", "-timeout=5", "-seed=1"]
    atheris.Setup([*sys.argv, *options, str(corpus)], lambda content: exercise(content, folder))
    atheris.Fuzz()


if __name__ == "__main__":
    main()

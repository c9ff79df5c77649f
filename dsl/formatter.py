"""The one canonical layout. Only space and needless punctuation change; comments are kept."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from rich.cells import cell_len

from budwood.dsl.diagnostics import CompileError, Source
from budwood.dsl.lexer import Token, on_one_line, tokenize
from budwood.dsl.parser import Tree, parse

WIDTH = 100

_INDENT = "    "
_CLAUSES = frozenset(
    {"then", "and", "or", "if", "for", "says", "called", "column", "one", "default", "is", "was"}
    | {"needs", "accepts", "confirms", "calls", "returns", "does", "ends", "table", "key"}
    | {"kept", "unless", "waits", "cancels", "choices"}
)


def format_text(text: str, path: Path = Path("<text>")) -> str:
    """Lay out the text of a .dm file. Raises `CompileError`, naming `path`, if it does not parse.

    >>> format_text('if user  confirm( slot )then inform (slot)#why')
    'if user confirm(slot) then inform(slot)  #why\\n'
    """
    return format_tree(parse(Source.of(text, path)))


def format_tree(tree: Tree) -> str:
    if tree.diagnostics:
        raise CompileError(tree.diagnostics)
    lines: list[str] = []
    last_line = 0
    for block in _blocks(tree):
        if lines and block[0].span.line > last_line + 1:
            lines.append("")
        lines += _statement(block)
        last_line = block[-1].span.line
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _blocks(tree: Tree) -> list[list[Token]]:
    """Each statement with the comments that belong to it, and each other comment alone."""
    blocks = [list(tokens) for tokens in tree.parsed]
    starts = [tokens[0].span.line for tokens in blocks]
    ends = [tokens[-1].span.line for tokens in blocks]
    for comment in (token for token in tokenize(tree.source) if token.kind == "comment"):
        _, line, column, _ = comment.span
        at = bisect_right(starts, line) - 1
        # An indented comment just below a statement is often a line of it, commented out.
        if at >= 0 and line <= ends[at] + (column > 1):
            blocks[at].append(comment)
            ends[at] = max(ends[at], line)
        else:
            blocks.append([comment])
    ordered = [sorted(block, key=lambda token: token.span[1:]) for block in blocks]
    return sorted(ordered, key=lambda block: block[0].span.line)


def _statement(block: Sequence[Token]) -> Iterator[str]:
    code = [token for token in block if token.kind != "comment"]
    items, needless = _items(code)
    own_line = {b for a, b in pairwise(block) if b.kind == "comment" and a.span.line < b.span.line}
    if code and code[0].text != "test" and len(items) == 1:
        commented = any(token.kind == "comment" for token in block[:-1]) or own_line
        if not commented and cell_len(on_one_line(code)) <= WIDTH:
            items = set()
    rows: list[list[Token]] = []
    for token in block:
        after_comment = rows and rows[-1][-1].kind == "comment"
        if token in needless:
            continue
        if not rows or after_comment or token in items or token in own_line:
            rows.append([])
        rows[-1].append(token)
    for row in rows:
        yield from _row(row, "" if row is rows[0] else _INDENT)


def _items(code: Sequence[Token]) -> tuple[set[Token], set[Token]]:
    """The tokens that start a step, a phrase or a reply, and the punctuation between those."""
    colon = next((at for at, token in enumerate(code) if token.text == ":"), len(code))
    if code and code[0].text == "test":
        steps = {t for t in code if t.kind == "keyword" and t.text in ("user", "system")}
        return steps, set(code[colon : colon + 1])
    if code and code[0].text in ("intent", "action"):
        patterns = {token for token in code[colon + 1 :] if token.kind == "string"}
        return patterns, set(code[colon + 1 :]) - patterns
    return set(), set()


def _row(row: Sequence[Token], indent: str) -> list[str]:
    """One logical line, broken where it must be: before a clause, or after a comma."""
    comment = row[-1].text if row[-1].kind == "comment" else None
    chunks: list[list[Token]] = []
    for token in row[:-1] if comment else row:
        clause = token.kind == "keyword" and token.text in _CLAUSES
        if not chunks or clause or chunks[-1][-1].text == ",":
            chunks.append([])
        chunks[-1].append(token)
    lines: list[str] = []
    for text in map(on_one_line, chunks):
        if lines and cell_len(f"{lines[-1]} {text}") <= WIDTH:
            lines[-1] += f" {text}"
        else:
            lines.append(f"{indent}{_INDENT if lines else ''}{text}")
    if comment:
        lines[-1:] = [f"{lines[-1]}  {comment}" if lines else f"{indent}{comment}"]
    return lines

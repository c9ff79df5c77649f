"""Where slots, intents and actions are declared and used, and renaming them."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from budwood.cli.language_server.project import Project
from budwood.compiler.program import NULL, STANDARD_INTENTS
from budwood.compiler.revisions import GENERATED_ACTIONS, Symbol, symbol_of
from budwood.compiler.sources import beside
from budwood.dsl.diagnostics import Fault, Source, Span
from budwood.dsl.errors import BudwoodError
from budwood.dsl.lexer import Token, is_reserved, is_word
from budwood.dsl.parser import Tree
from budwood.dsl.syntax import VARIABLE, Declaration, Include, names_in

_ROLES = ("slot", "intent", "action")
_BUILT_IN = {"intent": (*STANDARD_INTENTS, NULL), "action": GENERATED_ACTIONS}


class Cursor(NamedTuple):
    source: Source
    line: int
    column: int

    def touches(self, span: Span) -> bool:
        return span[:2] == self[:2] and span.column <= self.column <= span.end


class Mention(NamedTuple):
    symbol: Symbol
    span: Span


class Edit(NamedTuple):
    span: Span
    text: str


class Symbols:
    """The names in some files, broken statements included."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._trees = trees
        self.declarations = [mention for tree in trees for mention in _declarations(tree)]
        self.declared = {mention.symbol for mention in self.declarations}
        self._formers = [
            (Mention((each.name.role, old.text), old.span), each.name.text)
            for tree in trees
            for each in tree.statements
            if isinstance(each, Declaration)
            for old in each.former_names
        ]

    def at(self, cursor: Cursor) -> Mention | None:
        trees = (tree for tree in self._trees if tree.source is cursor.source)
        return next((m for tree in trees for m in self._in(tree) if cursor.touches(m.span)), None)

    def aliases(self, symbol: Symbol) -> set[Symbol]:
        """A name with its former and later names."""
        found = {symbol}
        links = [{old.symbol, (old.symbol[0], new)} for old, new in self._formers]
        while more := {each for link in links if link & found for each in link} - found:
            found |= more
        return found

    def definitions(self, symbol: Symbol) -> list[Span]:
        aliases = self.aliases(symbol)
        return [mention.span for mention in self.declarations if mention.symbol in aliases]

    def mentions(self, symbols: set[Symbol]) -> list[Span]:
        return [m.span for tree in self._trees for m in self._in(tree) if m.symbol in symbols]

    def former_names(self, symbol: Symbol) -> list[Mention]:
        return [old for old, new in self._formers if (old.symbol[0], new) == symbol]

    def _in(self, tree: Tree) -> Iterator[Mention]:
        for name in names_in(tuple(tree.statements)):
            symbol = symbol_of(name, self.declared)
            if symbol[0] in _ROLES and name.text != VARIABLE:
                yield Mention(symbol, name.span)
        yield from (old for old, _ in self._formers if old.span.source is tree.source)
        for tokens in tree.broken:
            for before, token in pairwise(tokens):
                likely = {"user": "intent", "system": "action", "then": "action"}.get(before.text)
                roles = (
                    r for r in (likely, before.text, *_ROLES) if (r, token.text) in self.declared
                )
                if token.kind == "word" and (role := next(roles, None)):
                    yield Mention((role, token.text), token.span)


def included_at(tree: Tree, cursor: Cursor) -> Path | None:
    for each in tree.statements:
        if isinstance(each, Include) and cursor.touches(each.path.span):
            with suppress(Fault):
                return beside(each.path).resolve()
    return None


def symbols_around(project: Project, cursor: Cursor) -> tuple[Symbols, Mention] | None:
    """The name at the cursor, among the files of every bot that shares its declaration."""
    path = cursor.source.path
    near = Symbols(project.family([path]))
    mention = near.at(cursor)
    if mention is None:
        return None
    homes = {span.source.path for span in near.definitions(mention.symbol)}
    return Symbols(project.family([path, *sorted(homes)])), mention


def renameable(project: Project, cursor: Cursor) -> tuple[Symbols, Mention]:
    found = symbols_around(project, cursor)
    if found is None:
        raise BudwoodError("only a slot, an intent or an action can be renamed")
    symbols, (symbol, _) = found
    role, name = symbol
    if name in _BUILT_IN.get(role, ()):
        raise BudwoodError(f"`{name}` is a built-in {role}, and keeps its name")
    if symbol not in symbols.declared:
        raise BudwoodError(f"there is no {role} `{name}` to rename")
    return found


def rename(project: Project, cursor: Cursor, new: str) -> list[Edit]:
    """Change a name everywhere, and add the `was` that keeps what a model has learned of it."""
    symbols, (symbol, _) = renameable(project, cursor)
    role, old = symbol
    new = unicodedata.normalize("NFKC", new).strip()
    if new == old:
        return []
    if not is_word(new) or is_reserved(new, role) or new in _BUILT_IN.get(role, ()):
        raise BudwoodError(f"`{new}` cannot be the name of this {role}")
    taken_back = [each.span for each in symbols.former_names(symbol) if each.symbol[1] == new]
    if (role, new) in symbols.declared and not taken_back:
        raise BudwoodError(f"the name `{new}` is taken by another {role}")
    edits = [Edit(span, new) for span in symbols.mentions({symbol})]
    if taken_back:
        return edits + [Edit(span, old) for span in taken_back]
    # An including file's statements only add to a declaration; the `was` goes on the first.
    firsts: dict[Path, Span] = {}
    for declared, span in symbols.declarations:
        if declared == symbol:
            firsts.setdefault(span.source.path, span)
    for path, span in firsts.items():
        if firsts.keys().isdisjoint(project.reach(path)[:-1]):
            last = _end_of_heading(project.tree(path), span)
            if last == span:
                edits[edits.index(Edit(span, new))] = Edit(span, f"{new} was {old}")
            else:
                edits.append(Edit(last._replace(column=last.end), f" was {old}"))
    return edits


def _declarations(tree: Tree) -> Iterator[Mention]:
    for each in tree.statements:
        if isinstance(each, Declaration):
            yield Mention((each.name.role, each.name.text), each.name.span)
    for first, *rest in tree.broken:
        if first.text in _ROLES and rest and rest[0].kind == "word":
            yield Mention((first.text, rest[0].text), rest[0].span)


def _end_of_heading(tree: Tree, name: Span) -> Span:
    """What a new `was` follows: the last one, or else the name and its brackets."""
    for each in tree.statements:
        if isinstance(each, Declaration) and each.name.span == name and each.former_names:
            return each.former_names[-1].span
    tokens: list[Token] = next(
        tokens for tokens in (*tree.parsed, *tree.broken) if any(t.span == name for t in tokens)
    )
    after = [token for token in tokens if token.span[1:] > name[1:]]
    if after and after[0].text == "(":
        return next((token.span for token in after if token.text == ")"), name)
    return name

"""Renames and drops: what a file changes in the files that come before it."""

from collections.abc import Container, Iterator, Sequence

from budwood.compiler.report import Report
from budwood.compiler.sources import File, Files
from budwood.dsl import syntax
from budwood.dsl.diagnostics import Code, Related, Span, nearest
from budwood.dsl.syntax import Declaration, Name, Statement, map_names, names_in

GENERATED_ACTIONS = (
    "hello", "bye", "repeat", "reqmore", "request", "confirm", "select", "inform", "offer",
    "nomatch",
)  # fmt: skip

Symbol = tuple[str, str]  # "slot", "intent" or "action", and a name


def revise(files: Files, report: Report) -> None:
    """Rewrite each file's statements. Afterwards, no former or dropped name is left in them."""
    for position, file in enumerate(files.in_order):
        earlier = files.in_order[:position]
        for drop in (s for s in file.tree.statements if isinstance(s, syntax.Drop)):
            _drop(drop.name, file, earlier, report)
        if renames := dict(_renames(file, report)):
            _rename(earlier, renames)


def symbol_of(name: Name, slots: Container[Symbol]) -> Symbol:
    """What a name refers to. Only the declared slots can tell what `confirm(x)` is about."""
    if name.role == "subject":
        return "slot" if ("slot", name.text) in slots else "action", name.text
    return "slot" if name.role == "result" else name.role, name.text


def _declarations(files: Sequence[File]) -> Iterator[Declaration]:
    return (s for file in files for s in file.statements if isinstance(s, Declaration))


def _declared(files: Sequence[File]) -> dict[Symbol, Name]:
    return {(each.name.role, each.name.text): each.name for each in _declarations(files)}


def _renames(file: File, report: Report) -> Iterator[tuple[Symbol, str]]:
    for declaration in _declarations([file]):
        new = declaration.name
        for old in (trait.names[0] for trait in declaration.traits if trait.word == "was"):
            if new.role == "action" and old.text in GENERATED_ACTIONS:
                message = f"`{old.text}` is a generated action, and keeps its name"
                report.add("generated-action", old.span, message, "remove the `was`")
            else:
                yield (new.role, old.text), new.text


def _rename(files: Sequence[File], renames: dict[Symbol, str]) -> None:
    declared = _declared(files)

    def renamed(name: Name) -> Name:
        return name._replace(text=renames.get(symbol_of(name, declared), name.text))

    for file in files:
        file.statements = [map_names(statement, renamed) for statement in file.statements]


def _drop(name: Name, own: File, earlier: Sequence[File], report: Report) -> None:
    symbol = (name.role, name.text)
    if name.role == "action" and name.text in GENERATED_ACTIONS:
        message = f"`{name.text}` is a generated action, which cannot be dropped"
        report.add("generated-action", name.span, message, f"forbid it: `never {name.text}`")
        return
    # A file that drops an included name may declare it afresh.
    files = earlier if symbol in _declared(earlier) else [*earlier, own]
    declared = _declared(files)
    if symbol in declared:
        if lost := _Removal(files, own, declared).of(symbol):
            count = "1 thing that depends" if len(lost) == 1 else f"{len(lost)} things that depend"
            message = f"dropping the {name.role} `{name.text}` also removes {count} on it"
            report.add("dropped", name.span, message, related=lost)
    else:
        fix = nearest(name.text, (text for role, text in declared if role == name.role))
        message = f"there is no {name.role} `{name.text}` to drop"
        # In a file that is edited in place, a drop may only record that a declaration has gone.
        code: Code = "unknown-drop" if earlier or fix else "nothing-to-drop"
        report.add(code, name.span, message, None if fix else "remove this line", fix)


class _Removal:
    """Takes a name out of some files, and with it whatever cannot do without the name."""

    def __init__(self, files: Sequence[File], own: File, declared: Container[Symbol]) -> None:
        self._files = files
        self._own = own
        self._declared = declared
        self._gone: set[Symbol] = set()
        self._lost: list[Related] = []

    def of(self, symbol: Symbol) -> list[Related]:
        """Remove it, and give the places of what else went."""
        self._gone.add(symbol)
        swept = 0
        while swept < len(self._gone):
            swept = len(self._gone)
            worded = self._worded_actions()
            for file in self._files:
                kept = (self._remains(statement) for statement in file.statements)
                file.statements = [statement for statement in kept if statement]
            self._gone |= worded - self._worded_actions()
        return self._lost

    def _worded_actions(self) -> set[Symbol]:
        """Declared actions that are nothing but their replies, and still have one."""
        actions = [d for d in _declarations([*self._files, self._own]) if d.name.role == "action"]
        doers = {d.name.text for d in actions if any(trait.word != "was" for trait in d.traits)}
        speakers = {d.name.text for d in actions if d.patterns} - doers - set(GENERATED_ACTIONS)
        return {("action", name) for name in speakers}

    def _remains(self, statement: Statement) -> Statement | None:
        if isinstance(statement, syntax.Drop) or not self._depends(statement):
            return statement
        if isinstance(statement, Declaration):
            return self._declaration_remains(statement)
        if isinstance(statement, syntax.Rule):
            return self._rule_remains(statement)
        if isinstance(statement, syntax.Test):
            self._lose(statement.title.span, "this test")
        return None

    def _declaration_remains(self, declaration: Declaration) -> Declaration | None:
        name = declaration.name
        if self._depends(name):
            return None
        if self._depends(declaration.heading):
            self._lose(name.span, "this statement")
            # `intent request(phone): ...` may be all that declares `request`.
            bare = Declaration(syntax.Term(name), declaration.traits)
            return bare if name.role == "intent" else None
        if self._depends(declaration.traits):
            self._lose(name.span, f"the action `{name.text}`")
            self._gone.add(("action", name.text))
            return None
        for pattern in filter(self._depends, declaration.patterns):
            self._lose(pattern.span, "this phrase" if name.role == "intent" else "this reply")
        kept = tuple(pattern for pattern in declaration.patterns if not self._depends(pattern))
        return declaration._replace(patterns=kept)

    def _rule_remains(self, rule: syntax.Rule) -> syntax.Rule | None:
        over = tuple(name for name in rule.over if not self._depends(name))
        # A guard goes on forbidding its other actions.
        actions = tuple(term for term in rule.actions if not self._depends(term))
        acts = actions == rule.actions or (rule.force == "never" and actions)
        if acts and bool(over) == bool(rule.over) and not self._depends(rule.condition):
            return rule._replace(actions=actions, over=over)
        self._lose(rule.span, "this guard" if rule.force == "never" else "this rule")
        return None

    def _depends(self, node: object) -> bool:
        return any(
            symbol_of(name, self._declared) in self._gone and name.role != "result"
            for name in names_in(node)
        )

    def _lose(self, span: Span, what: str) -> None:
        self._lost.append(Related(span, f"{what} is removed"))

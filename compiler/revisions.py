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
        if drops := [s.name for s in file.statements if isinstance(s, syntax.Drop)]:
            _drop(drops, file, earlier, report)
        if renames := dict(_renames(file, report)):
            _warn_of_misspelt_renames(file, earlier, report)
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
        for old in declaration.former_names:
            if new.role == "action" and old.text in GENERATED_ACTIONS:
                message = f"`{old.text}` is a generated action, and keeps its name"
                report.add("generated-action", old.span, message, "remove the `was`")
            else:
                yield (new.role, old.text), new.text


def _warn_of_misspelt_renames(file: File, earlier: Sequence[File], report: Report) -> None:
    """A former name may be known only to a model. One that is nearly an included name is a slip."""
    included, own = _declared(earlier), _declared([file])
    for declaration in _declarations([file]):
        role = declaration.name.role
        for old in declaration.former_names:
            if (role, old.text) in included or (role, declaration.name.text) in included:
                break
            others = (text for kind, text in included if kind == role and (role, text) not in own)
            if near := nearest(old.text, others):
                message = f"no included {role} is named `{old.text}`, so none is renamed"
                report.add("nothing-renamed", old.span, message, fix=near)


def _rename(files: Sequence[File], renames: dict[Symbol, str]) -> None:
    declared = _declared(files)

    def renamed(name: Name) -> Name:
        return name._replace(text=renames.get(symbol_of(name, declared), name.text))

    for file in files:
        file.statements = [map_names(statement, renamed) for statement in file.statements]


def _drop(names: Sequence[Name], own: File, earlier: Sequence[File], report: Report) -> None:
    included, declared = _declared(earlier), _declared([*earlier, own])
    # A file that drops an included name may declare it afresh, so its own statements are spared.
    from_included: dict[Symbol, Name] = {}
    from_all: dict[Symbol, Name] = {}
    for name in names:
        symbol = (name.role, name.text)
        if name.role == "action" and name.text in GENERATED_ACTIONS:
            message = f"`{name.text}` is a generated action, which cannot be dropped"
            report.add("generated-action", name.span, message, f"forbid it: `never {name.text}`")
        elif symbol in declared:
            (from_included if symbol in included else from_all)[symbol] = name
        else:
            fix = nearest(name.text, (text for role, text in declared if role == name.role))
            message = f"there is no {name.role} `{name.text}` to drop"
            # In a file that is edited in place, a drop may only record that a name has gone.
            code: Code = "unknown-drop" if earlier or fix else "nothing-to-drop"
            report.add(code, name.span, message, None if fix else "remove this line", fix)
    for files, gone in ((earlier, from_included), ([*earlier, own], from_all)):
        for name, lost in _Removal(files, own, declared, gone).run().items():
            count = "1 thing that depends" if len(lost) == 1 else f"{len(lost)} things that depend"
            message = f"dropping the {name.role} `{name.text}` also removes {count} on it"
            report.add("dropped", name.span, message, related=lost)


class _Removal:
    """Takes names out of some files, and with them whatever cannot do without those names."""

    def __init__(
        self,
        files: Sequence[File],
        own: File,
        declared: Container[Symbol],
        gone: dict[Symbol, Name],
    ) -> None:
        self._files = files
        self._own = own
        self._declared = declared
        self._gone = gone  # each with the drop that is the cause
        self._lost: dict[Name, list[Related]] = {}
        self._muted_by: dict[str, Name] = {}

    def run(self) -> dict[Name, list[Related]]:
        """For each drop, the places of what else it removed."""
        swept = 0
        while swept < len(self._gone):
            swept = len(self._gone)
            worded = self._worded_actions()
            for file in self._files:
                kept = (self._remains(statement) for statement in file.statements)
                file.statements = [statement for statement in kept if statement]
            for action in sorted(self._muted_by.keys() & (worded - self._worded_actions())):
                self._gone.setdefault(("action", action), self._muted_by[action])
        return self._lost

    def _worded_actions(self) -> set[str]:
        """Declared actions that are nothing but their replies, and still have one."""
        actions = [d for d in _declarations([*self._files, self._own]) if d.name.role == "action"]
        doers = {d.name.text for d in actions if any(trait.word != "was" for trait in d.traits)}
        return {d.name.text for d in actions if d.patterns} - doers - set(GENERATED_ACTIONS)

    def _remains(self, statement: Statement) -> Statement | None:
        cause = self._cause(statement)
        if cause is None or isinstance(statement, syntax.Drop):
            return statement
        if isinstance(statement, Declaration):
            return self._declaration_remains(statement)
        if isinstance(statement, syntax.Rule):
            return self._rule_remains(statement, cause)
        if isinstance(statement, syntax.Test):
            self._lose(cause, statement.title.span, "this test")
        return None

    def _declaration_remains(self, declaration: Declaration) -> Declaration | None:
        name = declaration.name
        if self._cause(name):
            return None
        if cause := self._cause(declaration.heading):
            self._lose(cause, name.span, "this statement")
            # `intent request(phone): ...` may be all that declares `request`.
            bare = Declaration(syntax.Term(name), declaration.traits)
            return bare if name.role == "intent" else None
        # These lists can do with a name fewer.
        traits = tuple(
            trait._replace(names=tuple(each for each in trait.names if not self._cause(each)))
            if trait.word in ("cancels", "unless")
            else trait
            for trait in declaration.traits
        )
        if cause := self._cause(traits):
            self._lose(cause, name.span, f"the action `{name.text}`")
            self._gone["action", name.text] = cause
            return None
        kept = []
        for pattern in declaration.patterns:
            if cause := self._cause((declaration.condition, pattern)):
                self._lose(
                    cause, pattern.span, "this phrase" if name.role == "intent" else "this reply"
                )
                self._muted_by[name.text] = cause
            else:
                kept.append(pattern)
        return Declaration(
            declaration.heading, traits, tuple(kept), declaration.condition if kept else None
        )

    def _rule_remains(self, rule: syntax.Rule, cause: Name) -> syntax.Rule | None:
        over = tuple(name for name in rule.over if not self._cause(name))
        # A guard goes on forbidding its other actions.
        actions = tuple(term for term in rule.actions if not self._cause(term))
        acts = actions == rule.actions or (rule.force == "never" and actions)
        if acts and bool(over) == bool(rule.over) and not self._cause(rule.condition):
            return rule._replace(actions=actions, over=over)
        self._lose(cause, rule.span, "this guard" if rule.force == "never" else "this rule")
        return None

    def _cause(self, node: object) -> Name | None:
        """The drop, if any, that takes away a name that the node needs."""
        needed = (symbol_of(n, self._declared) for n in names_in(node) if n.role != "result")
        return next(filter(None, map(self._gone.get, needed)), None)

    def _lose(self, cause: Name, span: Span, what: str) -> None:
        self._lost.setdefault(cause, []).append(Related(span, f"{what} is removed"))

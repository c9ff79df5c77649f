"""From a .dm file to a Bot, by way of every pass."""

import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Literal

from budwood.compiler.actions import define_actions
from budwood.compiler.bot import Bot
from budwood.compiler.declarations import Declared, add_up
from budwood.compiler.entities import (
    Tables,
    bind_table,
    check_without_table,
    find_table,
    open_table,
)
from budwood.compiler.grounding import Grounded, advice_among, ground_rules, guards_among
from budwood.compiler.ontology import (
    check_interruptions,
    define_intents,
    define_slots,
    define_synonyms,
)
from budwood.compiler.program import Program, Template
from budwood.compiler.report import Abandoned, Report
from budwood.compiler.revisions import revise
from budwood.compiler.scope import Scope
from budwood.compiler.scripts import compile_tests
from budwood.compiler.sources import Files, Loader, beside, load_tree
from budwood.compiler.specificity import rank_rules
from budwood.compiler.table import Table
from budwood.dsl import syntax
from budwood.dsl.diagnostics import CompileError, Diagnostic, Related
from budwood.dsl.errors import InputError
from budwood.dsl.parser import Tree

__all__ = ["Analysis", "CompileError", "analyse", "check_file", "compile_file"]

Language = Literal["en", "zh"]

_LANGUAGES: dict[str, Language] = {"en": "en", "zh": "zh"}
_FROM_DISK = Tables()


@dataclass
class Analysis:
    """All that could be made of a bot, which an editor needs even when there are errors."""

    diagnostics: list[Diagnostic] = field(default_factory=list)
    trees: list[Tree] = field(default_factory=list)
    scope: Scope = field(default_factory=Scope)
    grounded: list[Grounded] = field(default_factory=list)
    table: Table | None = None
    bot: Bot | None = None  # None if there are errors


def compile_file(path: str | PathLike[str]) -> Bot:
    """Compile a .dm file with those that it includes, or raise `CompileError`."""
    analysis = analyse(Path(path))
    if analysis.bot is None:
        raise CompileError(analysis.diagnostics)
    return analysis.bot


def check_file(
    path: str | PathLike[str], *, read_utterances: Callable[[Path], object] | None = None
) -> list[Diagnostic]:
    """Every error and warning, in the order of the files and their lines.

    The format of utterances is the runtime's, so they are checked only if its reader is given.
    """
    return analyse(Path(path), read_utterances=read_utterances).diagnostics


def analyse(
    path: Path,
    load: Loader = load_tree,
    tables: Tables = _FROM_DISK,
    read_utterances: Callable[[Path], object] | None = None,
) -> Analysis:
    analysis, report = Analysis(), Report()
    with suppress(Abandoned):
        files = Files(path, load, report)
        analysis.trees = [file.tree for file in files.in_order]
        if files.in_order and files.complete:
            analysis.bot = _assemble(files, tables, analysis, report)
            if read_utterances:
                _check_utterances(files, read_utterances, report)
    found = _without_echoes(report.diagnostics, analysis.trees)
    order = {tree.source: position for position, tree in enumerate(analysis.trees)}
    analysis.diagnostics = sorted(found, key=lambda d: (order.get(d.span.source, 0), d.span[1:]))
    if any(diagnostic.severity == "error" for diagnostic in found):
        analysis.bot = None
    return analysis


def _assemble(files: Files, tables: Tables, analysis: Analysis, report: Report) -> Bot:
    scope = analysis.scope
    revise(files, report)
    slots, intents, actions = (
        add_up(files.declarations(role), report) for role in ("slot", "intent", "action")
    )
    domain, language = _domain(files, report)
    source = find_table(files, report)
    sheet = None
    with report.catching():
        sheet = open_table(source, slots, scope, tables) if source else None
    define_synonyms(files, scope, report)
    define_slots(slots, actions, scope, report)
    define_intents(intents, scope, report)
    check_interruptions(slots, scope, report)
    placeholders = define_actions(actions, files, scope, source is not None, report)
    _warn_of_missing_intents(slots, actions, scope, report)

    bound, utterances = None, []
    with report.catching():
        if source and sheet:
            bound = bind_table(source, sheet, slots, placeholders, scope, tables, report)
            analysis.table = bound.table if bound else None
        elif not source:
            check_without_table(slots, placeholders, scope, report)
    for statement in files.each(syntax.Utterances):
        with report.catching():
            utterances.append(beside(statement.path).resolve())

    grounded = analysis.grounded = ground_rules(files, scope, report)
    program = Program(
        domain=domain,
        language=language,
        entities=bound.entities if bound else None,
        slots=scope.slots,
        synonyms=scope.synonyms,
        intents=scope.intents,
        actions=scope.actions,
        guards=guards_among(grounded),
        rules=tuple(rank_rules(grounded, files, scope, report)),
        advice=advice_among(grounded),
        wording=_wording(language),
        tests=compile_tests(files, scope, report),
    )
    paths = [tree.source.path for tree in analysis.trees] + ([bound.path] if bound else [])
    sources = dict.fromkeys([*(path.resolve() for path in paths), *utterances])
    return Bot(program, analysis.table, tuple(dict.fromkeys(utterances)), tuple(sources))


def _check_utterances(files: Files, read: Callable[[Path], object], report: Report) -> None:
    for statement in files.each(syntax.Utterances):
        with report.catching():
            try:
                read(beside(statement.path))
            except InputError as error:
                report.add("unreadable-file", statement.path.span, str(error))


def _domain(files: Files, report: Report) -> tuple[str, Language]:
    """The bot's name and language. An including file has the last word."""
    name, language = "bot", None
    for statement in files.each(syntax.Domain):
        name, stated = statement.name.text, statement.language
        if stated is None:
            continue
        if stated.text not in _LANGUAGES:
            message = f"there is no language pack for `{stated.text}`"
            report.add("unknown-language", stated.span, message, "use `en` or `zh`")
        elif (
            language
            and language.text != stated.text
            and not files.overrides(stated.span, language.span)
        ):
            related = [Related(language.span, "the other language")]
            message = "a bot speaks one language"
            report.add("contradiction", stated.span, message, "keep one", related=related)
        else:
            language = stated
    return name, _LANGUAGES[language.text] if language else "en"


def _warn_of_missing_intents(
    slots: Mapping[str, Declared], actions: Mapping[str, Declared], scope: Scope, report: Report
) -> None:
    needed = {
        name for action in scope.actions.values() for name in (*action.needs, *action.accepts)
    }
    uses = {
        "inform": [
            (slots[name], "give")
            for name, slot in scope.slots.items()
            if slot.informable or (name in needed and slot.type != "flag")
        ],
        "affirm": [(each, "agree to") for each in actions.values() if "confirms" in each.traits],
    }
    for intent, users in uses.items():
        for declared, verb in users[:1] if intent not in scope.intents else ():
            message = f"users cannot {verb} `{declared.name.text}` without the intent `{intent}`"
            report.add("missing-intent", declared.name.span, message, addition=f"intent {intent}")


@cache
def _wording(language: Language) -> dict[str, tuple[Template, ...]]:
    pack = Path(syntax.__file__).parent / "packs" / language / "replies.toml"
    return {
        key: tuple(tuple(re.split(r"\{(\w+)\}", text)) for text in variants)
        for key, variants in tomllib.loads(pack.read_text(encoding="utf-8")).items()
    }


def _without_echoes(found: list[Diagnostic], trees: list[Tree]) -> list[Diagnostic]:
    """The syntax errors, and those of the other errors that they cannot have caused."""
    faults = [diagnostic for tree in trees for diagnostic in tree.diagnostics]
    if not faults:
        return found
    broken = [tokens for tree in trees for tokens in tree.broken]
    starts = {tokens[0].text for tokens in broken}
    in_doubt = {
        word
        for tokens in broken
        if tokens[0].text not in ("if", "never", "advise", "test")
        for token in tokens
        if token.kind != "string"
        for word in re.findall(r"\w+", token.text)
    }

    def is_echo(diagnostic: Diagnostic) -> bool:
        if diagnostic.code in ("limit", "unreadable-file", "include-cycle", "reserved-name"):
            return False
        return (
            diagnostic.severity == "warning"
            or not starts.isdisjoint(("include", "entities"))
            or diagnostic.span.text in in_doubt
        )

    return faults + [diagnostic for diagnostic in found if not is_echo(diagnostic)]

"""Adding up the statements about one name."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from budwood.compiler.report import Report
from budwood.dsl.diagnostics import Related
from budwood.dsl.lexer import is_reserved
from budwood.dsl.syntax import Constant, Declaration, Name, Trait

# Traits that have one value. The others are lists, which add up.
_SINGLE = ("is", "default", "column", "calls", "does")


@dataclass
class Declared:
    """All that is said of a slot, an intent or an action."""

    name: Name  # where it is first declared
    statements: list[Declaration] = field(default_factory=list)
    traits: dict[str, list[Trait]] = field(default_factory=dict)

    def names(self, word: str) -> list[Name]:
        return [name for trait in self.traits.get(word, ()) for name in trait.names]

    def texts(self, word: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.text for name in self.names(word)))

    def values(self, word: str) -> list[Constant]:
        return [value for trait in self.traits.get(word, ()) for value in trait.values]

    @property
    def former_names(self) -> tuple[str, ...]:
        """Oldest first. A name that has been taken back is no longer a former one."""
        return tuple(text for text in self.texts("was") if text != self.name.text)


def add_up(declarations: Iterable[Declaration], report: Report) -> dict[str, Declared]:
    """Group statements by name, in the order in which the names first appear."""
    found: dict[str, Declared] = {}
    for declaration in declarations:
        name = declaration.name
        if is_reserved(name.text, name.role):
            message = f"`{name.text}` is a reserved word, and cannot name {article(name.role)}"
            report.add("reserved-name", name.span, message, fix=f"{name.text}_name")
            continue
        declared = found.setdefault(name.text, Declared(name))
        declared.statements.append(declaration)
        for trait in declaration.traits:
            same = declared.traits.setdefault(trait.word, [])
            if same and trait.word in _SINGLE and _content(trait) != _content(same[0]):
                message = f"this `{trait.word}` contradicts an earlier one for `{name.text}`"
                earlier = Related(same[0].span, "the earlier one")
                hint = f"keep one of them, or `drop {name.role} {name.text}` and declare it afresh"
                report.add("contradiction", trait.span, message, hint, related=[earlier])
            else:
                same.append(trait)
    _check_former_names(found, report)
    return found


def article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _content(trait: Trait) -> list[object]:
    return [
        *(name.text for name in trait.names),
        *(constant.value for constant in trait.values),
        *((term.name.text, term.slot and term.slot.text) for term in trait.terms),
    ]


def _check_former_names(found: dict[str, Declared], report: Report) -> None:
    """Old logs and stored conversations use a former name, so it can have only one meaning."""
    heirs: dict[str, str] = {}
    for heir, declared in found.items():
        for old in (name for name in declared.names("was") if name.text != heir):
            renamed = [Related(old.span, "renamed here")]
            if old.text in found:
                message = f"`{old.text}` is the former name of `{heir}`, and cannot be used again"
                span = found[old.text].name.span
                hint = f"write `{heir}` here, or choose a new name"
                report.add("former-name", span, message, hint, heir, renamed)
            elif heirs.setdefault(old.text, heir) != heir:
                message = f"`{old.text}` has already been renamed to `{heirs[old.text]}`"
                report.add("former-name", old.span, message, "remove one `was`")

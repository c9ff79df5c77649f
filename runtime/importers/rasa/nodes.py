"""YAML values that know where they stand, so that every complaint has a file and a line."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import MappingNode, ScalarNode, SequenceNode

from budwood.compiler.program import Place
from budwood.compiler.slot_types import coerce
from budwood.dsl.errors import InputError
from budwood.dsl.values import Value
from budwood.runtime.importers.folder import Notes

_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True, slots=True)
class Node:
    """Nothing is constructed from the YAML, so a tag runs no code and an alias is not copied."""

    path: Path
    file: str  # within the project
    line: int
    raw: Any = None  # None for a key that is absent

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    @property
    def is_null(self) -> bool:
        return self.raw is None or self.raw.tag == f"{_TAG}null"

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.raw, MappingNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, SequenceNode)

    def fault(self, cause: str) -> InputError:
        return InputError(self.path, cause, self.line)

    def text(self) -> str:
        """A scalar as it was written."""
        if not isinstance(self.raw, ScalarNode) or self.is_null:
            raise self.fault("expected some text here")
        return whole_characters(self.raw.value)

    def optional_text(self) -> str | None:
        return None if self.is_null else self.text()

    def value(self) -> Value | None:
        """A scalar with its type. A list or a mapping has no value that a slot could hold."""
        if self.is_null or not isinstance(self.raw, ScalarNode):
            return None
        if self.raw.tag == f"{_TAG}bool":
            return self.text().lower() == "true"
        is_number = self.raw.tag in (f"{_TAG}int", f"{_TAG}float")
        number = coerce(self.text(), "number") if is_number else None
        return self.text() if number is None else number

    def items(self) -> list["Node"]:
        if not (self.is_list or self.is_null):
            raise self.fault("expected a list here, with `- ` before each item")
        return [] if self.is_null else [self._child(raw, raw) for raw in self.raw.value]

    def texts(self) -> tuple[str, ...]:
        """A list of names, or one name."""
        several = self.is_list or self.is_null
        return tuple(item.text() for item in self.items()) if several else (self.text(),)

    def fields(self) -> dict[str, "Node"]:
        """A mapping's values, each placed at its key, with those that `<<` merges into it."""
        fields: dict[str, Node] = {}
        mappings = [self]
        for mapping in mappings:
            own = mapping._own_fields()
            if merged := own.pop("<<", None):
                mappings += merged.items() if merged.is_list else [merged]
            fields |= {name: node for name, node in own.items() if name not in fields}
        return fields

    def named(self) -> tuple[str, "Node"]:
        """An entry that is a name alone, or a name with its settings."""
        if not self.is_mapping:
            return self.text(), Node(self.path, self.file, self.line)
        if not (fields := self.fields()):
            raise self.fault("expected a name here")
        return next(iter(fields.items()))

    def __getitem__(self, key: str) -> "Node":
        return self.fields().get(key) or Node(self.path, self.file, self.line)

    def note_others(self, known: Collection[str], notes: Notes) -> None:
        for key, node in self.fields().items():
            is_empty = node.is_null or not node.raw.value
            if key not in known and not is_empty:
                notes.at(node.place, f"`{key}` has no counterpart, and is left out")

    def _own_fields(self) -> dict[str, "Node"]:
        if not (self.is_mapping or self.is_null):
            raise self.fault("expected `name: value` pairs here")
        own: dict[str, Node] = {}
        for key, raw in () if self.is_null else self.raw.value:
            node, name = self._child(raw, key), self._child(key, key).text()
            if own.setdefault(name, node) is not node:
                raise node.fault(f"`{name}` is given twice; it is also on line {own[name].line}")
        return own

    def _child(self, raw: Any, placed_at: Any) -> "Node":
        return Node(self.path, self.file, placed_at.start_mark.line + 1, raw)


def whole_characters(text: str) -> str:
    """Rasa writes an emoji as two escapes, which YAML leaves as the halves of a pair."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

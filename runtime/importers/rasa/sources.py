"""Finding a project's files, and sorting what they hold by kind."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from budwood.compiler.program import Place
from budwood.dsl.errors import InputError
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.documents import read_yaml
from budwood.runtime.importers.rasa.nodes import Node

_FOLDERS = ("domain", "domains", "data", "tests")
_LOOSE_FILES = ("domain", "nlu", "stories", "rules", "responses", "test_")
_YAML = (".yml", ".yaml")
_OLDER_FORMATS = (".md", ".json", ".txt")
_SECTIONS = (
    "intents", "entities", "slots", "responses", "actions", "forms", "nlu", "stories", "rules",
)  # fmt: skip


@dataclass(frozen=True)
class Sources:
    sections: defaultdict[str, list[Node]]  # by top-level key; test stories are under "tests"
    language: Literal["en", "zh"]
    paths: list[Path]

    def items(self, key: str) -> list[Node]:
        return [item for section in self.sections[key] for item in section.items()]

    def fields(self, key: str) -> list[tuple[str, Node]]:
        return [field for section in self.sections[key] for field in section.fields().items()]


def read_sources(project: Path, notes: Notes) -> Sources:
    if not project.is_dir():
        raise InputError(project, "is not a folder; name the one that holds domain.yml and data/")
    sections: defaultdict[str, list[Node]] = defaultdict(list)
    paths = list(_find(project, notes))
    for path in paths:
        document = read_yaml(path, project)
        if document.is_list:
            notes.at(document.place, "a list is none of Rasa's formats, so this file is left out")
            continue
        document.note_others((*_SECTIONS, "version"), notes)
        is_test = document.file.startswith("tests/") or path.name.startswith("test_")
        for key, section in document.fields().items():
            if is_test and key == "stories":
                sections["tests"].append(section)
            elif is_test and key in _SECTIONS and document.file.startswith("tests/"):
                notes.at(section.place, f"`{key}` among the tests is left out")
            else:
                sections[key].append(section)
    if not (sections["intents"] or sections["nlu"]):
        raise InputError(project, "is no Rasa 2 or 3 project: no YAML file has `intents` or `nlu`")
    return Sources(sections, _language(project, notes), paths)


def _find(project: Path, notes: Notes) -> Iterator[Path]:
    loose = (path for path in sorted(project.iterdir()) if path.name.startswith(_LOOSE_FILES))
    nested = (path for folder in _FOLDERS for path in sorted((project / folder).rglob("*")))
    for path in (*loose, *nested):
        name = path.relative_to(project).as_posix()
        if not path.is_file() or "/." in name:
            continue
        if path.suffix.lower() in _YAML:
            yield path
        elif path.suffix.lower() in _OLDER_FORMATS and path.stem.lower() != "readme":
            hint = "if it is training data, `rasa data convert` turns it into YAML"
            notes.at(Place(name, 1), f"only YAML is read; {hint}")


def _language(project: Path, notes: Notes) -> Literal["en", "zh"]:
    path = next(filter(Path.is_file, (project / f"config{suffix}" for suffix in _YAML)), None)
    if path is None:
        return "en"
    config = read_yaml(path, project)
    config.note_others(("version", "recipe", "assistant_id", "language"), notes)
    language = (config["language"].optional_text() or "en").lower()
    if not language.startswith(("en", "zh")):
        message = (
            "has no language pack: your examples and replies are used, beside English defaults"
        )
        notes.at(config["language"].place, f"`{language}` {message}")
    return "zh" if language.startswith("zh") else "en"

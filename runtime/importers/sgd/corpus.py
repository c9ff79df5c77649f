"""The corpus's files: a schema of services, and dialogues with one frame for each service."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from budwood.dsl.errors import InputError
from budwood.runtime.importers.json_files import read_json

SCHEMA = "schema.json"


class SchemaSlot(Struct):
    name: str
    is_categorical: bool = False
    possible_values: list[str] = []


class SchemaIntent(Struct):
    name: str
    description: str = ""
    is_transactional: bool = False
    required_slots: list[str] = []
    optional_slots: dict[str, str] = {}  # with their defaults
    result_slots: list[str] = []

    @property
    def slots(self) -> list[str]:
        return [*self.required_slots, *self.optional_slots]


class Service(Struct):
    service_name: str
    slots: list[SchemaSlot]
    intents: list[SchemaIntent]


class FrameAct(Struct):
    act: str
    slot: str = ""
    values: list[str] = []
    canonical_values: list[str] = []

    @property
    def value(self) -> str | None:
        return next(iter(self.canonical_values or self.values), None)


class Span(Struct):
    slot: str
    start: int
    exclusive_end: int


class ServiceCall(Struct):
    method: str


class FrameState(Struct):
    active_intent: str = ""


class Frame(Struct):
    actions: list[FrameAct] = []
    slots: list[Span] = []
    state: FrameState | None = None
    service_call: ServiceCall | None = None
    service_results: list[dict[str, str]] = []


class Turn(Struct):
    speaker: str
    utterance: str
    frames: list[Frame]

    @property
    def frame(self) -> Frame:
        return self.frames[0] if self.frames else Frame()


class Dialogue(Struct):
    dialogue_id: str
    services: list[str]
    turns: list[Turn]

    def exchanges(self) -> list[tuple[Turn, Turn]]:
        """Each of the user's turns, with the system's answer."""
        return list(zip(self.turns[::2], self.turns[1::2], strict=False))


@dataclass(frozen=True)
class Corpus:
    service: Service
    dialogues: list[Dialogue]  # those that use this service alone
    shared: int  # how many use others too
    paths: list[Path]

    def frames(self) -> list[Frame]:
        return [turn.frame for dialogue in self.dialogues for turn in dialogue.turns]


def read_corpus(path: Path, name: str | None) -> Corpus:
    """From one split's folder or, given the corpus's, from the first split that has the service."""
    splits = [path, path / "train", path / "dev"]
    schemas = (
        [path] if path.name == SCHEMA else [f / SCHEMA for f in splits if (f / SCHEMA).exists()]
    )
    if not schemas:
        raise InputError(path, f"holds no {SCHEMA}")
    services: dict[str, tuple[Service, Path]] = {}
    for schema in schemas:
        for service in read_json(schema, list[Service], "a list of services"):
            services.setdefault(service.service_name, (service, schema))
    if name is None and len(services) == 1:
        (name,) = services
    if name not in services or name is None:
        fault = "choose a service with --service" if name is None else f"has no service `{name}`"
        raise InputError(path, f"{fault}; it has {', '.join(services) or 'none'}")
    service, schema = services[name]
    files = sorted(schema.parent.glob("dialogues*.json*"))
    dialogues = [
        dialogue
        for file in files
        for dialogue in read_json(file, list[Dialogue], "a list of dialogues")
        if name in dialogue.services
    ]
    alone = [dialogue for dialogue in dialogues if len(dialogue.services) == 1]
    return Corpus(service, alone, len(dialogues) - len(alone), [schema, *files])

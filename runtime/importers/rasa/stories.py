"""Rasa's stories and rules, with their `or` steps and checkpoints spelt out as plain paths."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Literal

from budwood.compiler.program import Place
from budwood.dsl.values import Value
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.domain import entity_key
from budwood.runtime.importers.rasa.examples import Entity, annotated
from budwood.runtime.importers.rasa.nodes import Node

MOST_PATHS = 200
_MOST_VISITS = 2  # to one story, on a path whose checkpoints go round

Setting = tuple[str, Value | None]  # a slot and its value; None unsets it
SOME_VALUE = ""  # where a story says only that a slot is set


@dataclass(frozen=True)
class Step:
    kind: Literal["user", "action", "loop", "slots", "checkpoint", "unsupported"]
    place: Place
    name: str = ""  # of the intent, action, loop or checkpoint; empty where a loop ends
    entities: tuple[Entity, ...] = ()
    slots: tuple[Setting, ...] = ()
    text: str | None = None


Path = tuple[Step, ...]


@dataclass(frozen=True)
class Story:
    title: str
    place: Place
    steps: tuple[tuple[Step, ...], ...]  # the alternatives for each
    # The rest is for rules.
    condition: Path = ()
    at_start: bool = False
    waits: bool = True

    def entries(self) -> list[Step]:
        """The checkpoints that lead into it."""
        return _checkpoints(self.steps)


def read_story(node: Node, notes: Notes) -> Story:
    kind = "rule" if "rule" in node.fields() else "story"
    node.note_others(
        (kind, "steps", "condition", "conversation_start", "wait_for_user_input"), notes
    )
    return Story(
        node[kind].optional_text() or kind,
        node.place,
        tuple(
            tuple(_step(each, notes) for each in (step.is_mapping and step["or"].items()) or [step])
            for step in node["steps"].items()
        ),
        tuple(_step(each, notes) for each in node["condition"].items()),
        node["conversation_start"].value() is True,
        node["wait_for_user_input"].value() is not False,
    )


def spell_out(stories: Sequence[Story], notes: Notes) -> Iterator[tuple[Story, Path]]:
    """Every path from a story that can start a conversation, or a sample if there are too many."""
    stories = [piece for story in stories for piece in _pieces(story)]
    graph, reached = _Graph(stories), set[Place]()
    for story in (story for story in stories if not story.entries()):
        paths = list(islice(graph.paths(story, lambda options: options), MOST_PATHS + 1))
        if len(paths) > MOST_PATHS:
            notes.at(story.place, f"this story branches so much that {MOST_PATHS} paths are drawn")
            paths = graph.sample(story)
        reached.update(step.place for path in paths for step in path)
        yield from ((story, path) for path in dict.fromkeys(paths))
    for story in stories:
        places = (step.place for options in story.steps for step in options)
        if story.entries() and reached.isdisjoint(places):
            notes.at(story.place, "no story leads to this one's checkpoint, so it is left out")


def _pieces(story: Story) -> Iterator[Story]:
    """A checkpoint in the middle of a story ends one piece of it, and leads into the next."""
    steps, start, piece = story.steps, 0, story
    for end, (last, following) in enumerate(pairwise(steps), 1):
        if last[0].kind == "checkpoint" != following[0].kind and end > len(story.entries()):
            yield replace(piece, steps=steps[start:end])
            start, piece = end - 1, replace(story, place=last[0].place)
    yield replace(piece, steps=steps[start:])


class _Graph:
    def __init__(self, stories: Sequence[Story]) -> None:
        self._after: defaultdict[str, list[tuple[Story, Step]]] = defaultdict(list)
        for story in stories:
            for entry in story.entries():
                self._after[entry.name].append((story, entry))

    def sample(self, story: Story) -> list[Path]:
        rng = random.Random(story.title)
        walks = (self.paths(story, lambda xs: rng.sample(xs, len(xs))) for _ in range(MOST_PATHS))
        return [next(walk) for walk in walks]

    def paths(
        self, first: Story, order: Callable[[list["_Fork"]], list["_Fork"]]
    ) -> Iterator[Path]:
        """Depth first, with the ways on from each fork in some order."""
        stack: list[_Fork] = [((), first, 0, (first.place,))]
        while stack:
            path, story, at, visited = stack.pop()
            if at < len(story.steps):
                forks = [((*path, step), story, at + 1, visited) for step in story.steps[at]]
            else:
                forks = [
                    (path, following, 0, (*visited, following.place))
                    for leaving in _checkpoints(story.steps[len(story.entries()) :][::-1])
                    for following, entry in self._after[leaving.name]
                    if visited.count(following.place) < _MOST_VISITS and _agrees(entry, path)
                ]
            stack += reversed(order(forks))
            if not forks:
                yield path


_Fork = tuple[Path, Story, int, tuple[Place, ...]]


def _checkpoints(steps: Sequence[Sequence[Step]]) -> list[Step]:
    """Those at the start of some steps."""
    end = next((at for at, each in enumerate(steps) if each[0].kind != "checkpoint"), len(steps))
    return [each[0] for each in steps[:end]]


def _agrees(checkpoint: Step, path: Path) -> bool:
    """Whether the slots that a checkpoint asks for were set so."""
    if not checkpoint.slots:
        return True
    held: dict[str, Value | None] = {}
    for step in (step for step in path if step.kind != "checkpoint"):
        held |= {entity.name: entity.value for entity in step.entities} | dict(step.slots)
    return all(held.get(slot) == value for slot, value in checkpoint.slots)


def _step(node: Node, notes: Notes) -> Step:
    keys = node.fields() if node.is_mapping else {}
    settings = tuple(_settings(node["slot_was_set"])) if keys else ()
    if "intent" in keys:
        return _user_step(node)
    if "action" in keys:
        return Step("action", node.place, node["action"].text().strip())
    if "active_loop" in keys:
        return Step("loop", node.place, node["active_loop"].optional_text() or "")
    if "checkpoint" in keys:
        return Step("checkpoint", node.place, node["checkpoint"].text(), slots=settings)
    if "slot_was_set" in keys:
        return Step("slots", node.place, slots=settings)
    what = "an end-to-end step" if "user" in keys or "bot" in keys else "this kind of step"
    notes.at(node.place, f"{what} has no counterpart, so the story is cut short here")
    return Step("unsupported", node.place)


def _user_step(node: Node) -> Step:
    step = Step("user", node.place, node["intent"].text().strip().removeprefix("/"))
    if words := node["user"].optional_text():
        text, entities = annotated(words.strip(), node)
        step = replace(step, text=text, entities=entities)
    listed = (entity for item in node["entities"].items() for entity in _entities(item))
    return replace(step, entities=(*step.entities, *listed))


def _entities(node: Node) -> list[Entity]:
    """`city`, `city: Leeds` or `entity: city` with a `value`; the last two may have a `role`."""
    if not node.is_mapping:
        return [Entity(node.text())]
    fields, role = node.fields(), node["role"].optional_text()
    if "entity" in fields and len(fields) > 1:
        return [Entity(entity_key(node["entity"].text(), role), node["value"].value())]
    names = [name for name in fields if name not in ("role", "group")] or list(fields)
    return [Entity(entity_key(n, None if n == "role" else role), fields[n].value()) for n in names]


def _settings(node: Node) -> Iterator[Setting]:
    for item in [node] if node.is_mapping else node.items():
        if not item.is_mapping:
            yield item.text(), SOME_VALUE
            continue
        for name, value in item.fields().items():
            yield name, SOME_VALUE if value.is_list or value.is_mapping else value.value()


def forms_started(paths: Iterable[Path], forms: Collection[str]) -> dict[str, set[str]]:
    """The forms that each intent starts. One that opens a path is listed even with none."""
    started: dict[str, set[str]] = {}
    for path in paths:
        intent, active = None, set[str]()
        for step in path:
            if step.kind == "user":
                if step is path[0]:
                    started.setdefault(step.name.partition("/")[0], set())
                intent = step.name.partition("/")[0]
            elif step.name in forms and step.name not in active:
                active.add(step.name)
                if intent and step.kind == "action":
                    started.setdefault(intent, set()).add(step.name)
    return started

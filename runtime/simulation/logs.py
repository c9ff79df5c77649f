"""Simulated dialogues, as logs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.dsl.values import Value
from budwood.runtime.model.bud import load_model
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.logs import LogTurn, write_logs
from budwood.runtime.model.model import Model
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.habits import ORDINARY, Profile
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.runner import greedy
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE, Simulator, dialogue_seeds

_BATCH = 256


@dataclass(frozen=True)
class Simulated:
    dialogues: int
    turns: int  # the users'
    success: float


def simulate(
    model: StrPath,
    output: StrPath,
    *,
    user: StrPath | None = None,
    dialogues: int = 1000,
    error_rate: float = DEFAULT_ERROR_RATE,
    profile: Profile = ORDINARY,
    words: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Simulated:
    """Write a log of a model's conversations with the users of a .dm file, or with its own."""
    loaded, users = load_model(model), None if user is None else compile_file(user)
    refuse_overwrite(output, [model, *(users.sources if users else ())])
    simulator = Simulator(loaded, users, error_rate=error_rate, profiles=[profile], words=words)
    successes = 0

    def lines() -> Iterator[LogTurn]:
        nonlocal successes
        for done, turns in enumerate(_record(loaded, simulator, dialogue_seeds(seed, dialogues))):
            successes += bool(turns[-1].success)
            progress("Simulating", done / dialogues)
            yield from turns

    written = write_logs(output, lines())
    return Simulated(dialogues, written - dialogues, successes / max(dialogues, 1))


def simulate_conversations(
    model: Model,
    *,
    dialogues: int,
    seed: int = 0,
    error_rate: float | Sequence[Noise] = DEFAULT_ERROR_RATE,
    user: Bot | None = None,
) -> list[list[LogTurn]]:
    """A model's conversations with the users of `user`, or else with its own."""
    simulator = Simulator(model, user, error_rate=error_rate)
    return list(_record(model, simulator, dialogue_seeds(seed, dialogues)))


def _record(model: Model, simulator: Simulator, seeds: range) -> Iterator[list[LogTurn]]:
    """Each conversation begins with the bot's opening, and its last line holds `success`."""
    policy = greedy(model.network)
    for start in range(0, len(seeds), _BATCH):
        logs = {}
        for seed in seeds[start : start + _BATCH]:
            dialogue = simulator.start(seed, speak=True)
            opening = LogTurn("simulated-{}-{}".format(*divmod(seed, 2**32)), source="rule")
            logs[dialogue] = [_with_response(opening, dialogue, model, simulator)]
        while live := [dialogue for dialogue in logs if not dialogue.done]:
            for dialogue, choice in zip(live, policy(live), strict=True):
                name, source = logs[dialogue][0].conversation, _source(dialogue)
                line = LogTurn(name, dialogue.text, dialogue.heard, source=source)
                dialogue.step(choice)
                logs[dialogue].append(_with_response(line, dialogue, model, simulator))
        for dialogue, lines in logs.items():
            yield [*lines[:-1], replace(lines[-1], success=dialogue.success)]


def _source(dialogue: Dialogue) -> str:
    return "network" if dialogue.turn.is_open else "rule"


def _with_response(
    line: LogTurn, dialogue: Dialogue, model: Model, simulator: Simulator
) -> LogTurn:
    response, entity = dialogue.response, dialogue.said.entity
    return replace(
        line,
        system=response.actions,
        reply=simulator.engine.voice.join(response.sentences),
        entity=entity if isinstance(entity, Value) else None,
        result=response.result,
        model=model.id,
    )

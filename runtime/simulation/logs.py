"""Simulated dialogues, as logs."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from budwood.compiler.bot import Bot
from budwood.dsl.values import Value
from budwood.runtime.model.logs import LogTurn
from budwood.runtime.model.model import Model
from budwood.runtime.simulation.dialogue import Dialogue
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.runner import greedy
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE, Simulator, dialogue_seeds

_BATCH = 256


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
    return list(record(model, simulator, dialogue_seeds(seed, dialogues)))


def record(model: Model, simulator: Simulator, seeds: range) -> Iterator[list[LogTurn]]:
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

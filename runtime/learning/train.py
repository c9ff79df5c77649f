"""A first model."""

from dataclasses import dataclass, field, replace

import numpy as np

from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.dsl.errors import InputError
from budwood.runtime.evaluation.accuracy import MOST_TURNS
from budwood.runtime.evaluation.diff import Conversations
from budwood.runtime.evaluation.replay import Replayer
from budwood.runtime.evaluation.understanding import undeclared_labels
from budwood.runtime.evaluation.users import UsersReport, evaluate_users
from budwood.runtime.language.fitting import fit_parser
from budwood.runtime.learning.imitation import imitate, logged_examples
from budwood.runtime.learning.learnable import learnable_rules
from budwood.runtime.learning.practice import Method, practise, refine
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.logs import read_conversations
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Kind, Network
from budwood.runtime.model.part import Part
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE
from budwood.runtime.simulation.strategy import Adviser

_TEST_DIALOGUES = 500


@dataclass(frozen=True)
class LogsReport:
    """What was learned from logs, and what in them the bot could not use."""

    conversations: int
    turns: int  # learned from
    guarded_turns: int  # in which a guard forbids what the logged bot did
    unknown_acts: dict[str, int] = field(default_factory=dict)
    unknown_actions: dict[str, int] = field(default_factory=dict)
    unmatched_replies: dict[str, int] = field(default_factory=dict)
    undeclared_labels: dict[str, int] = field(default_factory=dict)  # in the bot's utterances


@dataclass(frozen=True)
class PracticeReport:
    """How a model was trained without logs, and how it then did with users that it had not met."""

    method: str
    dialogues: int
    error_rate: float
    test: UsersReport
    before: UsersReport | None  # of the model that was refined
    undeclared_labels: dict[str, int] = field(default_factory=dict)  # in the bot's utterances


def train(
    bot: StrPath,
    output: StrPath,
    *,
    logs: StrPath | None = None,
    network: Kind = "gru",
    method: Method = "improve",
    dialogues: int | None = None,
    embeddings: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> LogsReport | PracticeReport:
    """Train a .dm file into a model file: from logs if there are any, else with simulated users."""
    compiled = compile_file(bot)
    refuse_overwrite(output, [*compiled.sources, logs])
    model, report = train_model(
        compiled,
        logs=logs,
        network=network,
        method=method,
        dialogues=dialogues,
        embeddings=embeddings,
        seed=seed,
        progress=progress,
    )
    save_model(model, output)
    return report


def train_model(
    bot: Bot,
    *,
    logs: StrPath | None = None,
    network: Kind = "gru",
    method: Method = "improve",
    dialogues: int | None = None,
    embeddings: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[Model, LogsReport | PracticeReport]:
    """`method`, and the most `dialogues` to simulate, count only without logs."""
    # First, so that a mistake in the logs is found before any long work.
    logged = read_conversations(logs, limit=MOST_TURNS, seed=seed).conversations if logs else []
    progress("Fitting understanding", 0)
    language = fit_parser(bot, seed=seed, embeddings=embeddings)
    origin = Origin("imitate" if logs else method, seed, rules=learnable_rules(bot.program))
    report: LogsReport | PracticeReport
    if logs:
        policy, report = _imitate_logs(bot, language, logs, logged, network, seed, progress)
        model = Model(bot.program, bot.table, policy, language, (origin,))
    else:
        policy, played = practise(bot, method, dialogues=dialogues, seed=seed, progress=progress)
        model = Model(bot.program, bot.table, policy, language, (origin,))
        model, report = _finish(model, network, played, None, progress)
    return model, replace(report, undeclared_labels=undeclared_labels(bot))


def refine_model(
    model: Model,
    *,
    dialogues: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> tuple[Model, PracticeReport]:
    """Go on by reinforcement from any model. Unlike a graft, this may change old decisions."""
    policy, played = refine(model, dialogues=dialogues, seed=seed, progress=progress)
    origin = Origin("refine", seed, model.id, learnable_rules(model.program))
    refined = replace(model, network=policy, lineage=(*model.lineage, origin), id="")
    before = evaluate_users(model, dialogues=_TEST_DIALOGUES, seed=seed)
    return _finish(refined, model.network.kind, played, before, progress)


def refine_file(
    model: StrPath,
    output: StrPath,
    *,
    dialogues: int | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> PracticeReport:
    """Refine a model file into another."""
    refuse_overwrite(output, [model])
    loaded = load_model(model)
    refined, report = refine_model(loaded, dialogues=dialogues, seed=seed, progress=progress)
    save_model(refined, output)
    return report


def _finish(
    model: Model, kind: Kind, played: int, before: UsersReport | None, progress: Progress
) -> tuple[Model, PracticeReport]:
    origin = model.lineage[-1]
    if kind == "q":
        from budwood.runtime.learning.companion.starting import q_network_from

        progress("Learning the values of actions", 0)
        model = replace(model, network=q_network_from(model, seed=origin.seed), id="")
    test = evaluate_users(model, dialogues=_TEST_DIALOGUES, seed=origin.seed, progress=progress)
    return model, PracticeReport(origin.method, played, DEFAULT_ERROR_RATE, test, before)


def _imitate_logs(
    bot: Bot,
    language: Part,
    logs: StrPath,
    conversations: Conversations,
    kind: Kind,
    seed: int,
    progress: Progress,
) -> tuple[Network, LogsReport]:
    replayer = Replayer(bot.program, bot.table, language, advice=Adviser(bot.program))
    learnable = frozenset(learnable_rules(bot.program))
    dialogues, answered, guarded = [], 0, 0
    for done, conversation in enumerate(conversations):
        steps = replayer.replay(conversation)
        dialogues.append(examples := logged_examples(replayer, steps, learnable))
        for step, example in zip(steps, examples, strict=True):
            answered += bool(step.logged)
            guarded += bool(step.logged) and step.turn.is_open and example.action is None
        progress("Replaying the logs", done / len(conversations))
    if not answered:
        raise InputError(logs, _why_nothing_to_learn(replayer))
    if answered == guarded:
        unknown = ", ".join(name for name, _ in replayer.unknown_acts.most_common(5))
        cause = f"; the bot does not know the acts {unknown}" if unknown else ""
        raise InputError(logs, f"a guard forbids every logged answer{cause}")
    rng = np.random.default_rng(seed)
    return imitate(bot.program, dialogues, kind=kind, rng=rng, progress=progress), LogsReport(
        conversations=len(conversations),
        turns=answered - guarded,
        guarded_turns=guarded,
        unknown_acts=dict(replayer.unknown_acts.most_common()),
        unknown_actions=dict(replayer.unknown_actions.most_common()),
        unmatched_replies=dict(replayer.unmatched_replies.most_common()),
    )


def _why_nothing_to_learn(replayer: Replayer) -> str:
    if replies := replayer.unmatched_replies.most_common(3):
        listed = ", ".join(repr(reply[:80]) for reply, _ in replies)
        return f"no `reply` matches one of the bot's replies; the commonest are {listed}"
    if actions := replayer.unknown_actions.most_common(5):
        return f"the bot has none of the logged actions: {', '.join(name for name, _ in actions)}"
    return "no turn has the bot's answer (`system` or `reply`), so there is nothing to imitate"

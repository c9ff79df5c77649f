"""Extending a trained model with a new version of its bot."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Literal

from budwood.compiler.alignment import Alignment
from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.compiler.layout import why_enforced_only
from budwood.runtime.evaluation.diff import Conversations, Diff, diff_models, read_sample
from budwood.runtime.evaluation.rereading import Reread, reparse, reread
from budwood.runtime.evaluation.understanding import undeclared_labels
from budwood.runtime.language.fitting import extend_parser
from budwood.runtime.learning.grafting import graft, missing, named_features, rename
from budwood.runtime.learning.teaching import teach
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation.logs import simulate_conversations

# "scratch" is `distil` from random weights, as published.
Method = Literal["graft", "distil", "scratch"]

# With fewer logged conversations than this, the old model's simulated ones make up the number.
_ENOUGH = 200
_MOST_SENTENCES = 2000


@dataclass(frozen=True)
class Extension:
    model: Model
    trained: bool  # False if nothing was added that a network could learn
    reread: list[Reread]  # logged sentences that are now understood differently, commonest first


@dataclass(frozen=True)
class ExtendReport:
    diff: Diff
    trained: bool
    reread: list[Reread]
    written: bool  # False if more decisions changed than `max_changed` allows
    undeclared_labels: dict[str, int]  # in the bot's utterances


def extend(
    model: StrPath,
    bot: StrPath,
    output: StrPath,
    *,
    logs: StrPath | None = None,
    method: Method = "graft",
    max_changed: float = 1.0,
    seed: int = 0,
    progress: Progress = no_progress,
) -> ExtendReport:
    """Extend a model file, compare the two, and write the new one.

    `max_changed` is the greatest share of untouched decisions that may change.
    """
    old, compiled = load_model(model), compile_file(bot)
    refuse_overwrite(output, [model, logs, *compiled.sources])
    sample = read_sample(logs, seed)
    conversations = sample.conversations if sample else ()
    extension = extend_model(
        old, compiled, conversations, method=method, seed=seed, progress=progress
    )
    progress("Comparing", 1)
    reparsed = reparse(conversations, extension.reread)
    diff = diff_models(old, extension.model, sample, reparsed=reparsed, seed=seed)
    if written := diff.changed_share <= max_changed:
        save_model(_with_summary(extension.model, diff), output)
    return ExtendReport(
        diff, extension.trained, extension.reread, written, undeclared_labels(compiled)
    )


def extend_model(
    old: Model,
    bot: Bot,
    conversations: Conversations = (),
    *,
    method: Method = "graft",
    seed: int = 0,
    progress: Progress = no_progress,
) -> Extension:
    # An unchanged table is shared with the old model, and so is its index.
    table = old.table if bot.table == old.table else bot.table
    bot = replace(bot, program=Alignment(old.program, bot.program).successor(), table=table)
    alignment = Alignment(old.program, bot.program)
    progress("Extending understanding", 0)
    said = Counter(turn.text for turns in conversations for turn in turns if turn.text)
    sentences = dict(said.most_common(_MOST_SENTENCES))
    language = extend_parser(old.language, alignment, bot, seed=seed)

    teacher = rename(old.network, alignment)
    features = [name for name in missing(teacher, bot.program).features if name]
    added = alignment.rule_changes(old.program.rules, bot.program.rules).added
    taught = tuple(
        rule.text
        for rule in added
        if why_enforced_only(rule, bot.program) is None
        and (method != "graft" or all(named_features(rule, features)))
    )
    origin = Origin("graft" if method == "graft" else "distil", seed, old.id, taught)
    model = Model(
        bot.program, bot.table, graft(teacher, bot.program), language, (*old.lineage, origin)
    )
    changed = reread(alignment, old, model, sentences)
    if method == "graft" and not features:
        return Extension(model, False, changed)

    if len(conversations) < _ENOUGH:
        simulated = simulate_conversations(old, dialogues=_ENOUGH * 2, seed=seed)
        conversations = [*conversations, *simulated]
    network = teach(
        model, teacher, added, conversations, reparse(conversations, changed), method, progress
    )
    return Extension(replace(model, network=network, id=""), network is not model.network, changed)


def _with_summary(model: Model, diff: Diff) -> Model:
    """Keep the report's names and counts in the lineage, and none of what users said."""
    summary = asdict(replace(diff, examples=[], unknown_acts={}))
    del summary["examples"], summary["unknown_acts"]
    return replace(
        model, lineage=(*model.lineage[:-1], replace(model.lineage[-1], summary=summary))
    )

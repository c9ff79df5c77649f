"""What a graft is compared with.

the old model             `old`, unchanged
the rules bolted on       `bolted_on(old, bot)`
the paper's method        `extend_model(old, bot, logs, method="scratch")`
trained from scratch      `train_model(bot, ...)`
"""

from dataclasses import replace

import numpy as np

from budwood.compiler.alignment import Alignment
from budwood.compiler.bot import Bot
from budwood.runtime.language.fitting import extend_parser
from budwood.runtime.learning.grafting import graft, named_features, rename
from budwood.runtime.learning.learnable import learnable_rules
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Network

_SHUT = 1e3  # drives the GRU's update gate to exactly 1


def bolted_on(old: Model, bot: Bot, seed: int = 0) -> Model:
    """The old network under the new rules, with no training.

    It never chooses a new action. Its recurrent state skips every turn whose best hypothesis holds
    a new act that a new rule names, because that act holds the update gate shut.
    """
    bot = replace(bot, program=Alignment(old.program, bot.program).successor())
    alignment = Alignment(old.program, bot.program)
    renamed = rename(old.network, alignment)
    network = graft(renamed, bot.program)
    added = alignment.rule_changes(old.program.rules, bot.program.rules).added
    if network is not renamed:
        prefix, features = f"{len(renamed.blocks)}.", network.blocks[-1].features
        named = {
            name for rule in added for names in named_features(rule, features) for name in names
        }
        ruled = [name.startswith("best.") and f"user{name[4:]}" in named for name in features]
        columns, size = network.weights[prefix + "input"].copy(), network.state_size
        columns[ruled, size : 2 * size] = _SHUT
        asleep = np.zeros_like(network.weights[prefix + "wake"])
        weights = network.weights | {prefix + "input": columns, prefix + "wake": asleep}
        network = Network(network.blocks, weights)
    rules = tuple(rule.text for rule in added if rule.text in learnable_rules(bot.program))
    language = extend_parser(old.language, alignment, bot, seed=seed)
    lineage = (*old.lineage, Origin("graft", seed, old.id, rules))
    return Model(bot.program, bot.table, network, language, lineage)

"""A turn in terms that do not name slots, so that what is learned about one slot holds for all.

`confirm(food)` is described by its kind, "confirm", and by its *own* features: those of its slot,
such as `belief.*.top`, and whether it was also the last action. The turn's *context* is its
features with their slots summed out. The author's own intents and actions are likewise taken
together, so neither description grows with the bot.
"""

import numpy as np

from budwood.compiler.layout import dotted
from budwood.compiler.program import STANDARD_INTENTS, Program
from budwood.runtime.model.encoding import Encoding, Floats, Indices

_DECLARED = "declared"
# Beyond this many, the actions of one kind share their individual weights.
_MOST_INDIVIDUALS = 24
# A few slots' beliefs add up to 1.
_BELIEF_SHARE = 1 / 3


class Relations:
    def __init__(self, program: Program, encoding: Encoding) -> None:
        actions = [program.actions[str(key)] for key in encoding.actions]
        kinds = [_DECLARED if action.declared else action.name for action in actions]
        self.kinds = _codes(kinds)
        self.kind_count = len(set(kinds))
        ranks = np.eye(self.kind_count, dtype=np.intp)[self.kinds].cumsum(0)
        ranks = (ranks[np.arange(len(kinds)), self.kinds] - 1) % _MOST_INDIVIDUALS
        self.individuals = np.eye(ranks.max() + 1, dtype=np.float32)[ranks]

        parts = [_generalise(str(name), program) for name in encoding.features]
        general = _codes([name for name, _ in parts])
        self._summed = np.eye(general.max() + 1, dtype=np.float32)[general]
        self._summed[[name.startswith("belief") for name, _ in parts]] *= _BELIEF_SHARE
        self._understood = np.array([name.startswith("best") for name, _ in parts], np.float32)
        self.context_size = 2 + self._summed.shape[1] + self.kind_count

        # For each action, the columns of its own features; -1 where it has none.
        columns = {part: at for at, part in enumerate(parts) if part[1] is not None}
        owned = dict.fromkeys(name for name, _ in columns)
        self.own_columns = np.array(
            [
                [encoding.columns[dotted("system", action.name, action.slot)]]
                + [columns.get((name, action.slot), -1) for name in owned]
                for action in actions
            ]
        )

    def context(self, features: Floats, advised: Indices) -> Floats:
        """A 1, whether nothing was understood, the summed features, and the kind of the advice."""
        context = np.zeros((len(features), self.context_size), np.float32)
        context[:, 0], context[:, 1] = 1, features @ self._understood == 0
        context[:, 2 : -self.kind_count] = np.minimum(features @ self._summed, 1)
        context[np.arange(len(features)), self.kinds[advised] - self.kind_count] = 1
        return context

    def own(self, features: Floats, actions: Indices) -> Floats:
        columns = self.own_columns[actions]
        own: Floats = np.take_along_axis(features, columns, 1) * (columns >= 0)
        return own

    def spread(self, weights: Floats) -> Floats:
        """From each action's weights on its own features, to (features, actions)."""
        spread = np.zeros((len(self._summed) + 1, len(weights)), np.float32)
        np.add.at(spread, (self.own_columns, np.arange(len(weights))[:, None]), weights)
        return spread[:-1]


def _generalise(feature: str, program: Program) -> tuple[str, str | None]:
    """A feature's name without its slot, and that slot."""
    family, *names = feature.split(".")
    if family == "belief":
        return dotted(family, names[1]), names[0]
    if family in ("pending", "failed"):
        return family, None
    if family not in ("user", "best", "system"):
        return feature, None
    name, slot = names[0], names[1] if len(names) > 1 else None
    if family == "system":
        is_declared = slot is None and program.actions[name].declared
    else:
        is_declared = name not in STANDARD_INTENTS
    return dotted(family, _DECLARED if is_declared else name), slot


def _codes(names: list[str]) -> Indices:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(name, len(codes)) for name in names])

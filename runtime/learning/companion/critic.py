"""What each action is worth beside the teacher's, and how sure that is.

A dialogue's outcome is one noisy bit, and a deep network fits the noise long before it finds the
signal. The critic is a Bayesian linear model instead, over the terms of `relations`:

    Q(s, a) = baseline(s) + [a is the advice] * trust(s) + own(s, a) + by_kind(s, a)

Its prior is that the teacher is right. It is fitted in closed form to the λ-returns of its own
greedy policy, so each fit is a step of policy iteration, and it is a function of the pool alone.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from budwood.runtime.learning.companion.experience import Columns
from budwood.runtime.learning.companion.relations import Relations
from budwood.runtime.model.encoding import Floats, Indices, Mask

# A turn costs less than in the papers: success is what users come for.
_TURN_COST = 0.005
_DISCOUNT = 0.99
_LAMBDA = 0.6
_NEARLY_BEST = 0.05
_SWEEPS = 2
_NOISE = 0.3  # of a return about its expectation
# Users remember more than the features do, so the baseline sees a fading sum of earlier turns.
_FADING = 0.7

# The prior: the usual worth of a turn, the advice's lead, and how far each weight may stray.
_WORTH, _LEAD = 0.5, 0.12
_SPREAD = {"baseline": 0.1, "trust": 0.03, "own": 0.1, "context": 0.04, "individual": 0.02}
_SPREAD_OF_WORTH, _SPREAD_OF_KIND = 0.5, 0.08


class Opinion(NamedTuple):
    """One setting of the critic's weights, laid out for choosing."""

    by_context: Floats  # (context, actions)
    by_feature: Floats  # (features, actions)
    trust: Floats  # (context,)

    def advantages(self, features: Floats, context: Floats, advised: Indices) -> Floats:
        """Q less the baseline: (turns, actions)."""
        advantages = context @ self.by_context + features @ self.by_feature
        advantages[np.arange(len(features)), advised] += context @ self.trust
        return advantages


class Critic:
    """Its weights are a block that all actions share, and then a block for each kind."""

    KEPT = ("weights",)

    def __init__(self, relations: Relations) -> None:
        self.relations = relations
        context, own = relations.context_size, relations.own_columns.shape[1]
        self._baseline = 2 * context + 1
        shared = {"baseline": self._baseline, "trust": context, "own": own}
        by_kind = {"context": context, "own": own, "individual": relations.individuals.shape[1]}
        spreads = [
            np.repeat([_SPREAD[name] for name in block], list(block.values()))
            for block in (shared, by_kind)
        ]
        spreads[0][0], spreads[1][0] = _SPREAD_OF_WORTH, _SPREAD_OF_KIND
        self._shared = len(spreads[0])
        self._precision = np.concatenate([spreads[0], *[spreads[1]] * relations.kind_count]) ** -2
        self._prior = np.zeros(len(self._precision))
        self._prior[[0, self._baseline]] = _WORTH, _LEAD
        self.weights = self._prior.astype(np.float32)
        self._factor = torch.from_numpy(np.diag(self._precision**0.5))

    def fit(self, rows: Columns, options: Mask) -> None:
        """`rows` are whole dialogues in order, though the first may have lost its start.

        `options` are the actions that the policy would choose among in each.
        """
        context = self.relations.context(rows["features"], rows["advised"])
        design = self._design(rows, context)
        kinds = self.relations.kinds[rows["action"]]
        blocks = [
            (chosen := np.flatnonzero(kinds == kind), self._places(kind), design[chosen])
            for kind in range(self.relations.kind_count)
        ]
        precision = np.diag(self._precision)
        for _, places, block in blocks:
            terms = torch.from_numpy(block)
            precision[np.ix_(places, places)] += (terms.T @ terms).numpy() / _NOISE**2
        self._factor = torch.linalg.cholesky(torch.from_numpy(precision))
        for _ in range(_SWEEPS):
            baseline = design[:, : self._baseline] @ self.weights[: self._baseline]
            opinion = self.opinion(self.weights)
            advantages = opinion.advantages(rows["features"], context, rows["advised"])
            returns = _returns(rows, options, baseline[:, None] + advantages) + rows["extra"]
            evidence = self._precision * self._prior
            for chosen, places, block in blocks:
                evidence[places] += returns[chosen] @ block / _NOISE**2
            solved = torch.cholesky_solve(torch.from_numpy(evidence)[:, None], self._factor)
            self.weights = solved.numpy()[:, 0].astype(np.float32)

    def draw(self, widths: NDArray[np.float64], rng: np.random.Generator) -> Floats:
        """Weights from the posterior of the last fit, one for each multiple of its spread."""
        noise = torch.from_numpy(rng.standard_normal((len(self.weights), len(widths))))
        drawn = torch.linalg.solve_triangular(self._factor.T, noise, upper=True).numpy()
        weights: Floats = (self.weights + (widths * drawn).T).astype(np.float32, order="C")
        return weights

    def opinion(self, weights: Floats) -> Opinion:
        relations, size = self.relations, self.relations.context_size
        trust, shared_own = np.split(weights[self._baseline : self._shared], [size])
        by_action = weights[self._shared :].reshape(relations.kind_count, -1)[relations.kinds]
        context, own, individual = np.split(by_action, [size, size + len(shared_own)], 1)
        context[:, 0] += (individual * relations.individuals).sum(1)
        return Opinion(context.T.copy(), relations.spread(own + shared_own), trust)

    def baseline(self, rows: Columns) -> Floats:
        context = self.relations.context(rows["features"], rows["advised"])
        own = self.relations.own(rows["features"], rows["action"])
        return np.hstack([context, _history(rows, context, own)]) @ self.weights[: self._baseline]

    def _design(self, rows: Columns, context: Floats) -> Floats:
        """Each move's terms in the shared block, and then in the block of its action's kind."""
        actions = rows["action"]
        own = self.relations.own(rows["features"], actions)
        trust = context * (actions == rows["advised"])[:, None]
        shared = [context, _history(rows, context, own), trust, own]
        return np.hstack([*shared, context, own, self.relations.individuals[actions]])

    def _places(self, kind: int) -> Indices:
        size = (len(self.weights) - self._shared) // self.relations.kind_count
        own = self._shared + kind * size + np.arange(size)
        return np.concatenate([np.arange(self._shared), own])


def _history(rows: Columns, context: Floats, own: Floats) -> Floats:
    """For each move, the fading sum of earlier moves' contexts, and of the bot's repetitions."""
    left, seen = rows["left"], np.hstack([context, own[:, :1]])
    history = np.zeros_like(seen)
    for remaining in range(left.max(), 0, -1):
        at = np.flatnonzero(left == remaining)
        history[at + 1] = _FADING * (history[at] + seen[at])
    return history


def _returns(rows: Columns, options: Mask, values: Floats) -> Floats:
    """λ-returns of the greedy policy. Uncut where a later move departed from it, they diverge."""
    left = rows["left"]
    best = np.where(options, values, -np.inf).max(1)
    made = values[np.arange(len(left)), rows["action"]]
    trace = _LAMBDA * np.exp(np.minimum(made - best, 0) / _NEARLY_BEST)
    returns: Floats = rows["success"] - np.float32(_TURN_COST) * rows["turns"]
    for remaining in range(1, left.max() + 1):
        after = np.flatnonzero(left == remaining) + 1
        surprise = trace[after] * (returns[after] - made[after])
        returns[after - 1] += _DISCOUNT * (best[after] + surprise)
    return returns

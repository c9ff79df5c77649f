"""Training the last block of a grafted network, and nothing else.

This alone is not done in torch: a graft is so small that importing torch takes longer than all of
its training. So `gradients` is `model.forward` read backwards, and a test holds it to torch's.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from budwood.runtime.learning.episodes import Batch, Episodes, paces, softmax
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress

# The paths that lead straight to the scores must cover a wide gap in few steps.
_RATES = {
    "input": 0.02,
    "direct": 0.3,
    "side": 0.05,
    "context": 0.02,
    "context_bias": 0.02,
    "side_output": 0.05,
    "output": 0.02,
    "output_bias": 0.05,
}
_BATCH = 64
_STEPS = (120, 1500)

_T = TypeVar("_T", bound=np.generic)


class _Cell(NamedTuple):
    """What a GRU worked out in one turn."""

    before: Floats
    reset: Floats
    update: Floats
    carried: Floats
    candidate: Floats


def train_graft(
    grafted: Network, episodes: Episodes, rng: np.random.Generator, progress: Progress
) -> Network:
    """By Adam. The older weights are shared with `grafted`, and never written."""
    prefix = f"{len(grafted.blocks) - 1}."
    own = {name: grafted.weights[prefix + name].copy() for name in _RATES}
    own["side"] = rng.uniform(-0.3, 0.6, own["side"].shape).astype(np.float32)
    # A feature that no lesson holds must stay without effect.
    own["side"][~episodes.used_columns()[sum(grafted.widths[:-1]) :]] = 0
    network = Network(grafted.blocks, grafted.weights | {prefix + n: w for n, w in own.items()})
    means, squares = ({name: np.zeros_like(w) for name, w in own.items()} for _ in range(2))
    steps = int(np.clip(len(episodes) / 12, *_STEPS))
    course = zip(paces(steps, progress), episodes.batches(_BATCH, rng), strict=False)
    for step, (pace, batch) in enumerate(course, 1):
        size = pace * math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        for name, gradient in gradients(network, batch).items():
            mean, square = means[name], squares[name]
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient * gradient - square)
            own[name] -= _RATES[name] * size * mean / (np.sqrt(square) + 1e-8)
    return network


def gradients(network: Network, batch: Batch) -> dict[str, Floats]:
    """Of a batch's mean loss, by each weight of the last block. `d_x` is the gradient by `x`."""
    weights, forward = network.weights, network.forward
    features = _rows(batch.features)
    projected = forward.project(features).reshape(*batch.weights.shape, -1)
    if network.kind == "gru":
        states, cells = _recur(weights, projected, batch.hidden)
    else:
        states = np.maximum(projected, 0)
    hidden = _rows(states)
    d_scores = _loss_gradient(network, forward.score(features, hidden), batch)
    found, d_hidden = _score_gradients(network, features, hidden, d_scores)
    d_states = d_hidden.reshape(states.shape)
    if network.kind == "gru":
        d_projected = _back_through_time(weights, cells, d_states)
    else:
        d_projected = d_states * (states > 0)
    return found | {"input": features[:, sum(network.widths[:-1]) :].T @ _rows(d_projected)}


def _loss_gradient(network: Network, scores: Floats, batch: Batch) -> Floats:
    """Of the cross-entropy or, for a Q-network, of the squared error."""
    legal, targets = _rows(batch.legal), _rows(batch.targets)
    shares: Floats = batch.weights.reshape(-1, 1) / batch.weights.sum()
    if network.kind == "gru":
        return shares * (softmax(np.where(legal, scores, -np.inf)) - targets)
    return shares * 2 * (scores - targets) * legal


def _score_gradients(
    network: Network, features: Floats, hidden: Floats, d_scores: Floats
) -> tuple[dict[str, Floats], Floats]:
    """By the last block's weights above the first layer, and by that layer's state."""
    weights, numbers = network.weights, range(1, len(network.blocks))
    top = np.maximum(hidden @ weights["hidden"] + weights["hidden_bias"], 0)
    output = np.hstack([weights["output"], *(weights[f"{number}.output"] for number in numbers)])
    d_hidden = (d_scores @ output.T * (top > 0)) @ weights["hidden"].T
    # Older grafts read the state too. The loop leaves the last one's values in its variables.
    for number in numbers:
        graft, end = f"{number}.", sum(network.widths[: number + 1])
        fresh = features[:, end - network.widths[number] : end]
        context = np.hstack([features[:, :end], hidden])
        bend = np.tanh(context @ weights[graft + "context"] + weights[graft + "context_bias"])
        side = np.maximum(fresh @ weights[graft + "side"], 0)
        d_scaled = (
            d_scores[:, : weights[graft + "direct"].shape[1]] @ weights[graft + "side_output"].T
        )
        d_bend = d_scaled * side * (1 - bend * bend)
        d_hidden += d_bend @ weights[graft + "context"][end:].T
    d_own = d_scores[:, d_scores.shape[1] - len(network.blocks[-1].actions) :]
    return {
        "direct": fresh.T @ d_scores,
        "side": fresh.T @ (d_scaled * (1 + bend) * (side > 0)),
        "context": context.T @ d_bend,
        "context_bias": d_bend.sum(0),
        "side_output": (side * (1 + bend)).T @ d_scores,
        "output": top.T @ d_own,
        "output_bias": d_own.sum(0),
    }, d_hidden


def _recur(
    weights: dict[str, Floats], projected: Floats, hidden: Floats
) -> tuple[Floats, list[_Cell]]:
    """`Forward.advance` for each turn, keeping what the way back needs."""
    states, cells, size = [], [], hidden.shape[1]
    for inputs in projected:
        carried = hidden @ weights["recurrent"] + weights["recurrent_bias"]
        gates = 0.5 + 0.5 * np.tanh(0.5 * (inputs[:, : 2 * size] + carried[:, : 2 * size]))
        reset, update, carried = gates[:, :size], gates[:, size:], carried[:, 2 * size :]
        candidate = np.tanh(inputs[:, 2 * size :] + reset * carried)
        cells.append(_Cell(hidden, reset, update, carried, candidate))
        states.append(hidden := candidate + update * (hidden - candidate))
    return np.stack(states), cells


def _back_through_time(weights: dict[str, Floats], cells: list[_Cell], d_states: Floats) -> Floats:
    """From the gradient by each turn's state to that by its projected input."""
    d_projected, d_later = [], np.zeros_like(d_states[0])
    for cell, d_own in zip(cells[::-1], d_states[::-1], strict=True):
        before, reset, update, carried, candidate = cell
        d_state = d_own + d_later
        d_new = d_state * (1 - update)
        d_candidate = d_new * (1 - candidate * candidate)
        d_carried = d_candidate * reset
        d_gates = d_carried * carried * (1 - reset), d_new * (before - candidate) * update
        d_projected.append(np.hstack([*d_gates, d_candidate]))
        d_later = d_state * update + np.hstack([*d_gates, d_carried]) @ weights["recurrent"].T
    return np.stack(d_projected[::-1])


def _rows(array: NDArray[_T]) -> NDArray[_T]:
    """From (turns, batch, width) to (turns * batch, width), for one large product."""
    return array.reshape(-1, array.shape[-1])

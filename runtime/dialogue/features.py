"""The state's part of a turn's features. `compiler.layout` lists them all."""

from functools import lru_cache

from budwood.compiler.layout import BELIEF_SUMMARY, MATCH_BINS, dotted
from budwood.dsl.values import DONTCARE
from budwood.runtime.dialogue.state import State, Turn

_LONG_DIALOGUE = 20
_BIN_OF_COUNT = (0, 1, 2, 2, 2, 3)


def add_state_features(state: State, turn: Turn, *, constrained: bool) -> None:
    features = turn.features
    for action in state.last:
        features[system_feature(action.name, action.slot)] = 1.0
    for slot, belief in state.beliefs.items():
        top, second, known, dontcare, confirmed = _belief_features(slot)
        features[top] = belief[0][1]
        if len(belief) > 1:
            features[second] = belief[1][1]
        if slot in state.known:
            features[known] = 1.0
        if belief[0][0] == DONTCARE:
            features[dontcare] = 1.0
        if slot in state.confirmed:
            features[confirmed] = 1.0
    for name in state.pending:
        features[f"pending.{name}"] = 1.0
    for name in state.failed:
        features[f"failed.{name}"] = 1.0
    if constrained and turn.found is not None:
        features[MATCH_BINS[_BIN_OF_COUNT[min(turn.found.count, 5)]]] = 1.0
    if state.offered is not None:
        features["offered"] = 1.0
        if turn.fits:
            features["offered.fits"] = 1.0
    features["turn"] = min(state.turn / _LONG_DIALOGUE, 1.0)


@lru_cache(maxsize=8192)
def system_feature(name: str, slot: str | None) -> str:
    return dotted("system", name, slot)


@lru_cache(maxsize=1024)
def _belief_features(slot: str) -> tuple[str, ...]:
    return tuple(dotted("belief", slot, part) for part in BELIEF_SUMMARY)

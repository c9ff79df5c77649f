"""The targets that teach a student both an old network's decisions and a program's rules.

The targets are those of Wang et al., "A Teacher-Student Framework for Maintainable Dialog Manager"
(EMNLP 2018): where a rule fires, its action; elsewhere, the teacher's distribution over the old
actions. A Q-network regresses on the teacher's values, with the rule's action a margin above them.
"""

from collections.abc import Collection, Sequence

import numpy as np

from budwood.runtime.learning.detours import Lesson, Moment
from budwood.runtime.learning.episodes import Episodes, one_hot, softmax
from budwood.runtime.learning.learnable import rule_action
from budwood.runtime.model.encoding import Encoding, Floats, Mask
from budwood.runtime.model.network import Network
from budwood.runtime.model.unrolling import unroll

_RULE_WEIGHT = 3.0
_WINDOW = 5  # turns that a graft learns from at a time


def distilled_episodes(
    teacher: Network,
    student: Network,
    lessons: Sequence[Lesson],
    taught: Collection[str],
    *,
    from_start: bool,
) -> Episodes:
    """`taught` holds rules' texts.

    Unless `from_start`, a lesson's prefix only sets the state: a graft cannot change it.
    """
    whole = [[*lesson.prefix, *lesson.moments] for lesson in lessons]
    moments = [moment for dialogue in whole for moment in dialogue]
    encoding = student.encoding
    dialogues = [[moment.turn.features for moment in dialogue] for dialogue in whole]
    scores, memories = unroll(student, dialogues)
    legal = encoding.masks([moment.turn.allowed for moment in moments]) & (scores > -np.inf)

    actions = [rule_action(moment.turn, taught) or moment.advised for moment in moments]
    told = one_hot(encoding, actions) * legal
    is_told = told.any(1)
    opinions = np.where(legal, _opinions(teacher, whole, encoding), -np.inf)
    is_judged = (opinions > -np.inf).any(1) & np.array([m.turn.is_open for m in moments])
    targets = (_probabilities if student.kind == "gru" else _values)(opinions, told)
    weights = np.where(is_told, _RULE_WEIGHT, is_judged).astype(np.float32)
    if from_start:
        return Episodes(student, dialogues, legal=legal, targets=targets, weights=weights)

    lengths = [len(part) for lesson in lessons for part in lesson]
    kept = np.tile([False, True], len(lessons)).repeat(lengths)
    windows = [
        [moment.turn.features for moment in lesson.moments[at : at + _WINDOW]]
        for lesson in lessons
        for at in range(0, len(lesson.moments), _WINDOW)
    ]
    return Episodes(
        student,
        windows,
        legal=legal[kept],
        targets=targets[kept],
        weights=weights[kept],
        hidden=memories[kept, : student.state_size],
    )


def _opinions(
    teacher: Network, dialogues: Sequence[Sequence[Moment]], encoding: Encoding
) -> Floats:
    """The teacher's scores in the student's order, and -inf where it has none."""
    shown = [[m.shown for m in dialogue if m.shown is not None] for dialogue in dialogues]
    scores, _ = unroll(teacher, shown)
    is_shown: Mask = np.array([m.shown is not None for dialogue in dialogues for m in dialogue])
    opinions = np.full((len(is_shown), len(encoding.actions)), -np.inf, np.float32)
    for action, position in teacher.encoding.positions.items():
        opinions[is_shown, encoding.positions[action]] = scores[:, position]
    return opinions


def _probabilities(logits: Floats, told: Floats) -> Floats:
    return np.where(told.any(1, keepdims=True), told, softmax(logits))


def _values(values: Floats, told: Floats) -> Floats:
    """An action that the teacher lacks is worth its worst, and a rule's a margin above its best."""
    known = values > -np.inf
    rated = known.any(1, keepdims=True)
    best = np.where(rated, values.max(1, keepdims=True), 0)
    worst = np.where(rated, np.where(known, values, np.inf).min(1, keepdims=True), 0)
    margin = max(1.0, float((best - worst).mean()) / 2)
    targets = np.where(known, values, worst - margin / 2)
    return np.where(told > 0, best + margin, targets).astype(np.float32)

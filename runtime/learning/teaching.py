"""The training step of an extension: pick the lessons, the starting weights and the trainer."""

from collections.abc import Sequence

import numpy as np

from budwood.compiler.program import Rule
from budwood.runtime.evaluation.diff import Conversations
from budwood.runtime.evaluation.replay import Replayer
from budwood.runtime.learning.distillation import distil, train_graft
from budwood.runtime.learning.grafting import missing, transplant
from budwood.runtime.learning.imitation import learnable_rules
from budwood.runtime.learning.lessons import Syllabus
from budwood.runtime.learning.student import fresh_network
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.model.progress import Progress


def teach(
    grafted: Model,
    teacher: Network,
    added: Sequence[Rule],
    conversations: Conversations,
    reparsed: Conversations,
    method: str,
    progress: Progress,
) -> Network:
    """`grafted` is the new model with its graft as yet untrained; `teacher` is the old network."""
    program, origin = grafted.program, grafted.lineage[-1]
    features = [name for name in missing(teacher, program).features if name]
    progress("Making examples", 0)
    syllabus = Syllabus(Replayer.of(grafted), grafted.table, features, added, origin.seed)
    lessons = syllabus.detours(conversations) + syllabus.touched(reparsed)
    rng = np.random.default_rng(origin.seed)
    if method == "graft":
        lessons += syllabus.touched(conversations)
        if not lessons:
            return grafted.network
        return train_graft(
            teacher, grafted.network, lessons, origin.rules, rng=rng, progress=progress
        )

    lessons += syllabus.whole(conversations)
    start = fresh_network(program, teacher.kind, rng, units=teacher.weights["hidden"].shape)
    steps, rate = (1500, 5e-3) if method == "scratch" else (400, 3e-3)
    if method != "scratch":
        start = transplant(teacher, start)
    taught = frozenset(learnable_rules(program))
    return distil(
        teacher, start, lessons, taught, steps=steps, rate=rate, rng=rng, progress=progress
    )

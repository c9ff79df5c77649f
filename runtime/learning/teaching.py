"""The training step of an extension: pick the lessons, the starting weights and the trainer."""

from collections.abc import Sequence

import numpy as np

from budwood.compiler.program import Program, Rule
from budwood.runtime.evaluation.diff import Conversations
from budwood.runtime.evaluation.replay import Replayer
from budwood.runtime.learning.detours import Lesson
from budwood.runtime.learning.distillation import distilled_episodes
from budwood.runtime.learning.graft_training import train_graft
from budwood.runtime.learning.grafting import missing, transplant
from budwood.runtime.learning.learnable import learnable_rules
from budwood.runtime.learning.lessons import Syllabus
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
        episodes = distilled_episodes(
            teacher, grafted.network, lessons, frozenset(origin.rules), from_start=False
        )
        return train_graft(grafted.network, episodes, rng, progress)
    lessons += syllabus.whole(conversations)
    return _distil(teacher, program, lessons, rng, progress, from_scratch=method == "scratch")


def _distil(
    teacher: Network,
    program: Program,
    lessons: Sequence[Lesson],
    rng: np.random.Generator,
    progress: Progress,
    *,
    from_scratch: bool,
) -> Network:
    """The paper's method: every weight is trained, on whole dialogues. Only this needs torch."""
    from budwood.runtime.learning.fitting import cross_entropy, fit, squared_error
    from budwood.runtime.learning.student import Adam, Student, fresh_network, one_thread

    fresh = fresh_network(program, teacher.kind, rng, units=teacher.weights["hidden"].shape)
    start = fresh if from_scratch else transplant(teacher, fresh)
    steps, rate = (1500, 5e-3) if from_scratch else (400, 3e-3)
    taught = frozenset(learnable_rules(program))
    episodes = distilled_episodes(teacher, start, lessons, taught, from_start=True)
    loss = cross_entropy if start.kind == "gru" else squared_error
    with one_thread():
        student = Student(start)
        optimiser = Adam(student.trainable, rate)
        fit(student, episodes, optimiser, steps=steps, rng=rng, loss=loss, progress=progress)
    return student.network()

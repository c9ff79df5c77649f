"""Going on learning, and replacing the model only with one that is measurably no worse."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from budwood.compiler.build import compile_file
from budwood.dsl.errors import BudwoodError
from budwood.runtime.evaluation import curves
from budwood.runtime.language.fitting import fit_parser
from budwood.runtime.learning.companion.live import learned_model
from budwood.runtime.learning.companion.offline import study
from budwood.runtime.learning.companion.parallel import play_all
from budwood.runtime.learning.companion.proposals import Review, review
from budwood.runtime.learning.companion.runs import (
    Result,
    Run,
    alone,
    outcomes_of,
    play,
    teacher_outcomes,
    untrained,
)
from budwood.runtime.learning.companion.scheme import GUIDED, Scheme
from budwood.runtime.learning.companion.teachers import (
    Ask,
    TeacherName,
    current_teacher,
)
from budwood.runtime.learning.companion.verdict import Verdict, is_settled, on_same_users
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.files import StrPath, refuse_overwrite
from budwood.runtime.model.model import Model
from budwood.runtime.model.progress import Progress, no_progress
from budwood.runtime.simulation.runner import greedy
from budwood.runtime.simulation.simulator import DEFAULT_ERROR_RATE

# Risk is counted from this far below the teacher, and the hitting time to this far above.
MARGIN = 0.05

_TEST_DIALOGUES = 300
_PROMOTION_DIALOGUES, _PROMOTION_ROUND = 4000, 500


@dataclass(frozen=True)
class RunReport:
    """None stands for what could not be measured, or was never reached."""

    scheme: str
    seed: int
    dialogues: int
    teacher_success: float  # alone, with the same users
    final_success: float | None = None  # that users met in the last quarter of the run
    worst_window: float | None = None
    teacher_worst_window: float | None = None
    risk_index: float | None = None
    safety_loss: float | None = None  # less the teacher's own, and not below 0
    hitting_time: float | None = None
    first_crossing: int | None = None
    questions: int = 0
    tests: list[tuple[int, float]] = field(default_factory=list)
    outcomes: list[bool] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class Learned:
    best: RunReport  # the run whose student was put forward
    runs: list[RunReport]
    verdict: Verdict
    written: bool
    review: Review | None = None


def learn(
    source: StrPath,
    output: StrPath,
    *,
    teacher: TeacherName | None = None,
    schemes: Sequence[Scheme] = (GUIDED,),
    user: StrPath | None = None,
    dialogues: int = 2000,
    error_rate: float = DEFAULT_ERROR_RATE,
    feedback: float = 1.0,
    budget: int = 1000,
    ask: Ask | None = None,
    seeds: Sequence[int] = (0,),
    executor: Executor | None = None,
    checkpoint: StrPath | None = None,
    advise: bool = True,
    progress: Progress = no_progress,
) -> Learned:
    """Learn from simulated users, with each scheme and seed, and put the best student forward.

    `source` is a model, which is then the default teacher, or a .dm file, whose rules are.
    """
    users = compile_file(user) if user else None
    model = _load(source, output, seeds[0], [*(users.sources if users else ()), checkpoint])
    name = teacher or current_teacher(model)
    first = Run(
        model, name, GUIDED, users, dialogues, error_rate, feedback, budget, _TEST_DIALOGUES
    )
    runs = [replace(first, scheme=scheme, seed=seed) for scheme in schemes for seed in seeds]
    if len(runs) == 1 and executor is None:
        results = [play(runs[0], ask=ask, checkpoint=checkpoint, progress=progress)]
    elif ask or checkpoint:
        raise BudwoodError("a person, or a checkpoint, goes with a single run in this process")
    else:
        results = play_all(runs, executor, progress)

    progress("Measuring", 0)
    teachers = {seed: teacher_outcomes(replace(first, seed=seed)) for seed in seeds}
    reports = [_report(run, it, teachers[run.seed]) for run, it in zip(runs, results, strict=True)]
    best = max(range(len(runs)), key=lambda at: results[at].tests[-1][1])
    run, network = runs[best], results[best].network
    verdict = _compare(run, results[best])
    student = learned_model(model, network, run.scheme, run.seed, reports[best].dialogues)
    written = _write(student, output, verdict)
    return Learned(
        reports[best], reports, verdict, written, review(run, network, progress) if advise else None
    )


def learn_from_logs(
    source: StrPath,
    output: StrPath,
    logs: StrPath,
    *,
    teacher: TeacherName | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Learned:
    """The report's `teacher_success` is that of the logs. No user has met the student."""
    scheme, model = Scheme(learning_rate=learning_rate), _load(source, output, seed, [logs])
    name = teacher or current_teacher(model)
    studied = study(
        model, logs, teacher=name, learning_rate=learning_rate, seed=seed, progress=progress
    )
    student = learned_model(model, studied.network, scheme, seed, studied.conversations)
    report = RunReport(
        str(scheme),
        seed,
        studied.conversations,
        fmean(studied.outcomes),
        teacher_worst_window=curves.worst_window(studied.outcomes),
    )
    return Learned(report, [report], studied.verdict, _write(student, output, studied.verdict))


def _report(run: Run, result: Result, teachers: Sequence[bool]) -> RunReport:
    outcomes, (times, tested) = result.outcomes, zip(*result.tests, strict=True)
    level = fmean(teachers)
    return RunReport(
        scheme=str(run.scheme),
        seed=run.seed,
        dialogues=len(outcomes),
        teacher_success=level,
        final_success=curves.final_success(outcomes),
        worst_window=curves.worst_window(outcomes),
        teacher_worst_window=curves.worst_window(teachers),
        risk_index=curves.risk_index(outcomes, level - MARGIN),
        safety_loss=curves.net_safety_loss(outcomes, teachers),
        hitting_time=curves.hitting_time(times, tested, level + MARGIN),
        first_crossing=curves.first_crossing(times, tested, level + MARGIN),
        questions=result.questions,
        tests=result.tests,
        outcomes=outcomes,
    )


def _load(source: StrPath, output: StrPath, seed: int, inputs: Sequence[StrPath | None]) -> Model:
    refuse_overwrite(output, [source, *inputs])
    if Path(source).suffix.lower() != ".dm":
        return load_model(source)
    bot = compile_file(source)
    refuse_overwrite(output, bot.sources)
    return replace(untrained(bot), language=fit_parser(bot, seed=seed), id="")


def _compare(run: Run, result: Result) -> Verdict:
    """With the current model, whoever taught; or with the rules, where there is no model yet."""
    simulator, users = run.simulator(), run.users("promotion", _PROMOTION_DIALOGUES)
    rival = current_teacher(run.model)
    policies = greedy(result.network), alone(run.model, rival)
    student, current = list[bool](), list[bool]()
    for start in range(0, len(users), _PROMOTION_ROUND):
        for outcomes, policy in zip((student, current), policies, strict=True):
            outcomes += outcomes_of(policy, simulator, users[start : start + _PROMOTION_ROUND])
        if is_settled(student, current):
            break
    return on_same_users(student, current, "the current model" if rival == "model" else "the rules")


def _write(student: Model, output: StrPath, verdict: Verdict) -> bool:
    """A first model, in a new file, replaces nothing: it is written however it fares."""
    is_first = len(student.lineage) == 1 and not Path(output).exists()
    is_sound = all(np.isfinite(array).all() for array in student.network.weights.values())
    if written := is_sound and (verdict.promoted or is_first):
        save_model(student, output)
    return written

"""Companion learning: the guided scheme beside those of the papers, under the papers' rule teacher.

python -m benchmarks.companion [--processes N] [--plot FILE] [--cached]

Finished runs are kept in build/companion, so it can be stopped and resumed. Remove that folder to
measure afresh.
"""

import argparse
import json
import time
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.data import BOTS
from benchmarks.policies import load
from budwood.compiler.build import compile_file
from budwood.runtime.evaluation import curves
from budwood.runtime.evaluation.plots import Curves, plot_curves
from budwood.runtime.learning.companion.parallel import processes
from budwood.runtime.learning.companion.runs import Run, play, teacher_outcomes, untrained
from budwood.runtime.learning.companion.scheme import GUIDED, Scheme

CACHE = Path(__file__).parents[1] / "build" / "companion"
HEURISTICS = ("early", "rand", "fpt", "sit", "sut", "sut&fpt")
MARGIN = 0.05


@dataclass(frozen=True)
class Row:
    scheme: Scheme | None  # None for the teacher alone
    seeds: int = 3
    bot: str = "advised"
    error_rate: float = 0.5  # at which the papers' rules succeed 0.70 of the time
    dialogues: int = 6000
    feedback: float = 1.0
    budget: int = 1000

    @property
    def teacher(self) -> "Row":
        return Row(None, self.seeds, self.bot, self.error_rate, self.dialogues)


HEADLINE = {
    "Guided (the default)": Row(GUIDED, 5),
    "Two pools": Row(Scheme("aad"), 5),
    "One pool": Row(Scheme("aad", pools=1), 5),
    "EA for 500 dialogues": Row(Scheme("ea", "dropout", taught_dialogues=500), 5, budget=10**6),
    "Dropout DQN": Row(Scheme("none", "dropout"), 5),
    "DQN": Row(Scheme("none", "dqn"), 5),
}
GRID = {"No teaching": Row(Scheme("none", "multitask"))} | {
    f"{strategy.upper()}, {heuristic}": Row(Scheme(strategy, heuristic=heuristic))
    for strategy in ("eapc", "ea", "ca")
    for heuristic in HEURISTICS
}
ELSEWHERE = {
    "Laptops, 30% errors": Row(GUIDED, 3, "laptops", 0.3, 2000),
    "A good teacher, 20% errors": Row(GUIDED, 3, "cambridge", 0.2, 2000),
    "Guided, 30% feedback": Row(GUIDED, feedback=0.3),
    "EAPC, sut&fpt, 30% feedback": Row(Scheme("eapc", heuristic="sut&fpt"), feedback=0.3),
    "EAPC, fpt, alpha 0.83": Row(Scheme("eapc", heuristic="fpt", alpha=0.83)),
}
ROWS = HEADLINE | GRID | ELSEWHERE


@cache
def model(bot: str):
    return untrained(
        compile_file(BOTS / "restaurant_advised.dm") if bot == "advised" else load(bot)
    )


def path(row: Row, seed: int) -> Path:
    settings = [*vars(row.scheme).values()] if row.scheme else ["teacher"]
    words = [row.bot, row.error_rate, row.dialogues, row.feedback, *settings, seed]
    return CACHE / f"{'-'.join(map(str, words))}.json"


def measure(row: Row, seed: int) -> None:
    run = Run(model(row.bot), dialogues=row.dialogues, error_rate=row.error_rate, seed=seed)
    start = time.process_time()
    if row.scheme is None:
        outcomes, tests = teacher_outcomes(run), []
    else:
        result = play(replace(run, scheme=row.scheme, feedback=row.feedback, budget=row.budget))
        outcomes, tests = result.outcomes, result.tests
    record = {"outcomes": outcomes, "tests": tests, "seconds": time.process_time() - start}
    draft = path(row, seed).with_suffix(".tmp")
    draft.write_text(json.dumps(record))
    draft.replace(path(row, seed))


def records(row: Row) -> list[dict]:
    files = [path(row, seed) for seed in range(row.seeds)]
    return [json.loads(file.read_text()) for file in files if file.exists()]


def spread(values, digits: int) -> str:
    """The mean, and the standard deviation between seeds."""
    deviation = f" ± {np.std(values, ddof=1):,.{digits}f}" if len(values) > 1 else ""
    return f"{np.mean(values):,.{digits}f}{deviation}"


def line(name: str, row: Row, ideal: float) -> str:
    """Each measure is taken for each run. A run that never gets there counts as its length."""
    runs = records(row)
    own = [run["outcomes"] for run in runs]
    teachers = [run["outcomes"] for run in records(row.teacher)][: len(runs)]
    assert len(teachers) == len(runs), "the teacher has yet to meet the same users"
    level = np.mean(teachers)
    tests = [np.transpose(run["tests"]) for run in runs]
    worst = list(map(curves.worst_window, own))
    cells = [
        spread([curves.risk_index(each, level - MARGIN) for each in own], 1),
        spread(list(map(curves.safety_loss, own, np.mean(teachers, 1))), 1),
        spread(list(map(curves.net_safety_loss, own, teachers)), 1),
        spread([curves.efficiency_loss(each, ideal) / 1e4 for each in own], 1),
        *(
            spread([row.dialogues if t is None else min(t, row.dialogues) for t in times], 0)
            for when in (curves.hitting_time, curves.first_crossing)
            for times in [[when(*test, level + MARGIN) for test in tests]]
        ),
        spread(worst, 3),
        f"{min(np.subtract(worst, list(map(curves.worst_window, teachers)))):+.3f}",
        spread(list(map(curves.final_success, own)), 3),
        spread([test[1, -1] for test in tests], 3),
        f"{np.mean([run['seconds'] for run in runs]):.0f}",
    ]
    return f"| {name} | {len(runs)} | {' | '.join(cells)} |"


def report() -> None:
    untaught = [HEADLINE["Dropout DQN"], HEADLINE["DQN"], GRID["No teaching"]]
    finals = [[curves.final_success(run["outcomes"]) for run in records(row)] for row in untaught]
    ideal = max(np.mean(each) for each in finals if each)
    print(f"The efficiency loss is from {ideal:.3f}, the best final success with no teacher.")
    print(
        "| Scheme | Seeds | Risk index | Safety loss | Net | Efficiency loss (10⁴) | Hitting time "
        "| First crossing | Worst 250 | Worst seed | Final success | Student alone | CPU s |"
    )
    for name, row in ROWS.items():
        if records(row):
            print(line(name, row, ideal))
    for teacher in dict.fromkeys(row.teacher for row in ROWS.values()):
        if outcomes := [run["outcomes"] for run in records(teacher)]:
            worst = spread(list(map(curves.worst_window, outcomes)), 3)
            loss = spread(list(map(curves.safety_loss, outcomes, np.mean(outcomes, 1))), 1)
            success = spread(np.mean(outcomes, 1), 3)
            print(f"{teacher}: success {success}, worst 250 {worst}, safety loss {loss}")


def plot(file: Path) -> None:
    names = ("Guided (the default)", "Two pools", "EA for 500 dialogues", "EAPC, early", "DQN")
    schemes = {n: [Curves(r["outcomes"], r["tests"]) for r in records(ROWS[n])] for n in names}
    teacher = np.mean([run["outcomes"] for run in records(HEADLINE["DQN"].teacher)])
    plot_curves(file, schemes, teacher)


def _urgency(row: Row, seed: int) -> tuple[bool, int]:
    return row.scheme not in (None, GUIDED), seed - 2 * (row in HEADLINE.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--cached", action="store_true", help="report on the finished runs only")
    options = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    rows = [each for row in ROWS.values() for each in (row.teacher, row)]
    jobs = {path(row, seed): (row, seed) for row in rows for seed in range(row.seeds)}
    # The default first, and then seed by seed, so that a partial table is of some use.
    order = sorted(jobs, key=lambda file: _urgency(*jobs[file]))
    if not options.cached:
        with processes(options.processes) as pool:
            futures = [pool.submit(measure, *jobs[file]) for file in order if not file.exists()]
            for future in as_completed(futures):
                future.result()
    report()
    if options.plot:
        plot(options.plot)


if __name__ == "__main__":
    main()

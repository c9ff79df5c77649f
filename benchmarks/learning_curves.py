"""How many dialogues each learner needs, on the paper's domain with the paper's users.

python -m benchmarks.learning_curves
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from budwood.compiler.build import compile_file
from budwood.runtime.evaluation.users import measure
from budwood.runtime.learning.policy_gradient import reinforce
from budwood.runtime.learning.practice import papers_users, practise, training_seeds
from budwood.runtime.learning.student import Student, fresh_network, one_thread
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.runner import greedy
from budwood.runtime.simulation.simulator import dialogue_seeds

ROOT = Path(__file__).parents[1]
BOT = compile_file(ROOT / "examples" / "beijing" / "v1.dm")
SEEDS = range(2)
PAPERS = range(640, 6401, 640)
OURS = (128, 512)


def success(network: Network, seed: int, dialogues: int) -> float:
    return measure(papers_users(BOT), greedy(network), dialogue_seeds(seed, dialogues)).success


def papers_curve(seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    student = Student(fresh_network(BOT.program, "gru", rng))
    with one_thread():
        batches = reinforce(student, papers_users(BOT), training_seeds(seed, PAPERS[-1]), rng)
        return [success(student.network(), seed, 400) for done in batches if done in PAPERS]


def main() -> None:
    papers = np.array([papers_curve(seed) for seed in SEEDS])
    ours = np.array(
        [
            [success(practise(BOT, dialogues=n, seed=seed).network, seed, 800) for n in OURS]
            for seed in SEEDS
        ]
    )
    figure = Figure(figsize=(5.5, 3), dpi=90, layout="constrained")
    axes = figure.subplots()
    for label, places, curves in ("the paper's learner", PAPERS, papers), ("default", OURS, ours):
        print(label, {n: round(float(s), 3) for n, s in zip(places, curves.mean(0), strict=True)})
        axes.plot(places, curves.mean(0), marker="o", markersize=3, label=label)
        axes.fill_between(places, curves.min(0), curves.max(0), alpha=0.2)
    print(f"the paper's learner levels off at {papers[:, -4:].mean():.3f}")
    axes.set(xlabel="Training dialogues", ylabel="Success", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(ROOT / "docs" / "figures" / "learning_curves.png")


if __name__ == "__main__":
    main()

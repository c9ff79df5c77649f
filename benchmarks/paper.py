"""The simulated experiments of Wang et al. (EMNLP 2018): table 1, figure 4, and both again for the
second extension, which the paper tests only with people.

    python -m benchmarks.paper [--seeds 5] [--dialogues 640]

Each seed's results are kept in build/paper, so a run that is stopped goes on where it was.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
from matplotlib.figure import Figure

from benchmarks.baselines import bolted_on
from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.runtime.evaluation.diff import diff_models
from budwood.runtime.evaluation.users import measure
from budwood.runtime.learning.extend import extend_model
from budwood.runtime.learning.learnable import learnable_rules
from budwood.runtime.learning.practice import practise
from budwood.runtime.learning.train import train_model
from budwood.runtime.model.logs import Sample
from budwood.runtime.model.model import Model
from budwood.runtime.model.network import Network
from budwood.runtime.simulation.logs import simulate_conversations
from budwood.runtime.simulation.noise import Noise
from budwood.runtime.simulation.rewards import WANG
from budwood.runtime.simulation.runner import greedy
from budwood.runtime.simulation.simulator import Simulator, dialogue_seeds

ROOT = Path(__file__).parents[1]
BEIJING = ROOT / "examples" / "beijing"
RATES = (0.0, 0.05, 0.1, 0.2)
LOGGED = 800  # conversations of the deployed system, to extend from; as many again to compare on
SYSTEMS = ("original", "rules bolted on", "paper's method", "graft", "contrast")
COLOURS = ("#c0392b", "#e1a03c", "#2e6fb7", "#2e9e6b", "#7d4fa3")


def run_seed(seed: int, dialogues: int) -> Iterator[dict]:
    first, *later = (compile_file(BEIJING / f"v{number}.dm") for number in (1, 2, 3))
    old, _ = train_model(first, method="reinforce", seed=seed)
    for row in scores(old.network, first, first, (), seed, dialogues):
        yield {"extension": 0, "system": "original", **row}
    for extension, bot in enumerate(later, 1):
        logs, held_out = (deployed(old, bot, seed + offset) for offset in (100, 200))
        models = {
            "rules bolted on": bolted_on(old, bot, seed),
            "paper's method": extend_model(old, bot, logs, method="scratch", seed=seed).model,
            "graft": extend_model(old, bot, logs, seed=seed).model,
        }
        bare = without_rules(bot)
        systems = {
            "original": (old.network, old),
            **{name: (model.network, model) for name, model in models.items()},
            "contrast": (practise(bare, "reinforce", seed=seed).network, bare),
        }
        known = learnable_rules(old.program)
        rules = [rule for rule in learnable_rules(bot.program) if rule not in known]
        for name, (network, system) in systems.items():
            changes = {}
            if name in models:
                diff = diff_models(old, models[name], Sample(held_out, 0), seed=seed)
                changes = {"untouched": diff.untouched_turns, "changed": diff.untouched_changed}
            for row in scores(network, system, bot, rules, seed, dialogues):
                yield {"extension": extension, "system": name, **row, **changes}
        old = models["graft"]


def deployed(model: Model, users: Bot, seed: int) -> list:
    """What a system logs when it meets users who do more than it was built for."""
    noises = [Noise(rate) for rate in RATES]
    return simulate_conversations(model, dialogues=LOGGED, seed=seed, error_rate=noises, user=users)


def without_rules(bot: Bot) -> Bot:
    """The contrast system has to find the answers itself, but only a rule can start a call."""
    learnable = learnable_rules(bot.program)
    rules = tuple(rule for rule in bot.program.rules if rule.text not in learnable)
    return replace(bot, program=bot.program.model_copy(update={"rules": rules}))


def scores(
    network: Network, system: Bot | Model, users: Bot, rules, seed: int, dialogues: int
) -> Iterator[dict]:
    for rate in RATES:
        simulator = Simulator(system, users, error_rate=rate, rewards=WANG)
        report = measure(simulator, greedy(network), dialogue_seeds(seed, dialogues), rules)
        yield {"seed": seed, "rate": rate, **asdict(report)}


def column(rows: list[dict], figure: str, **where: object) -> list[float]:
    chosen = (row for row in rows if where.items() <= row.items())
    return [row[figure] for row in chosen if row.get(figure) is not None]


def cell(values: list[float], digits: int) -> str:
    if not values:
        return "-"
    spread = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{digits}f}{spread}"


def print_tables(rows: list[dict]) -> None:
    figures = {"success": 3, "turns": 1, "reward": 2, "satisfaction": 3}
    for extension, title in enumerate(
        ["Sim1", "Sim2: the first extension", "The second extension"]
    ):
        print(f"\n{title}\n\n| System | Error rate | Success | Turns | Reward | Satis. |")
        print("|---" * 6 + "|")
        for system in SYSTEMS if extension else SYSTEMS[:1]:
            for rate in RATES:
                where = {"extension": extension, "system": system, "rate": rate}
                cells = [cell(column(rows, name, **where), n) for name, n in figures.items()]
                print(f"| {system} | {rate:.2f} | {' | '.join(cells)} |")
        for system in SYSTEMS[1:4] if extension else ():
            where = {"extension": extension, "system": system, "rate": 0.0}
            changed, turns = (sum(column(rows, name, **where)) for name in ("changed", "untouched"))
            print(f"{system}: {changed:,} of {turns:,} untouched decisions changed")


def plot(rows: list[dict], extension: int, path: Path) -> None:
    figure = Figure(figsize=(9, 3.2), dpi=90, layout="constrained")
    titles = {"success": "Success", "satisfaction": "Satis. (the network alone)"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for at, (system, colour) in enumerate(zip(SYSTEMS, COLOURS, strict=True)):
            seeds = [column(rows, name, extension=extension, system=system, rate=r) for r in RATES]
            places = np.arange(len(RATES)) + 0.17 * (at - 2)
            means, spreads = np.mean(seeds, 1), np.std(seeds, 1, ddof=len(seeds[0]) > 1)
            label = system if name == "success" else None
            axes.bar(places, means, 0.16, yerr=spreads, color=colour, label=label)
        axes.set(title=title, xlabel="Error rate", ylim=(0, 1.03))
        axes.set_xticks(range(len(RATES)), [f"{rate:.2f}" for rate in RATES])
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(SYSTEMS), frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--dialogues", type=int, default=640, help="for each seed and cell")
    parser.add_argument("--plots", type=Path, default=ROOT / "docs" / "figures")
    options, rows = parser.parse_args(), []
    for seed in range(options.seeds):
        kept = ROOT / "build" / "paper" / f"{options.dialogues}-dialogues-seed-{seed}.json"
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(json.dumps(list(run_seed(seed, options.dialogues))))
        rows += json.loads(kept.read_text())
    print_tables(rows)
    for extension, name in enumerate(("first", "second"), 1):
        plot(rows, extension, options.plots / f"{name}_extension.png")


if __name__ == "__main__":
    main()

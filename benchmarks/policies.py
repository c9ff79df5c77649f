"""The default learner on three real tables, against hand-written rules and against chance.

python -m benchmarks.policies [cambridge] [san_francisco] [laptops]
"""

import json
import sys
import time
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.data import BOTS, DATA
from benchmarks.hand_written import GoodRules, advised, random_policy
from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.dsl.strings import quote_string
from budwood.runtime.evaluation.users import measure
from budwood.runtime.learning.practice import practise
from budwood.runtime.simulation.habits import PROFILES
from budwood.runtime.simulation.runner import Policy, greedy
from budwood.runtime.simulation.simulator import Simulator, dialogue_seeds

RATES = (0.15, 0.3)
TEST, TUNING = dialogue_seeds(2018, 3000), dialogue_seeds(1, 600)
SEEDS = {"cambridge": 3, "san_francisco": 1, "laptops": 1}


def load(name: str) -> Bot:
    """Each of the other tables gets the slots of its PyDial ontology, and the default replies."""
    if name == "cambridge":
        return compile_file(BOTS / "restaurant_v2.dm")
    domain = {"san_francisco": "SFRestaurants", "laptops": "Laptops11"}[name]
    ontology = json.loads((DATA / "pydial" / f"{domain}-rules.json").read_text())
    table = quote_string(str(DATA / "pydial" / f"{domain}-dbase.db"))
    searched = {"name", *ontology["system_requestable"]}
    lines = [
        f"entities things from {table} table {domain} key id",
        "intent hello, bye, thankyou, inform, request, confirm, affirm, negate, deny, reqalts",
        *(
            f"slot {s} requestable{' informable' * (s in searched)}"
            for s in ontology["requestable"]
        ),
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "bot.dm").write_text("\n".join(lines))
        return compile_file(Path(folder, "bot.dm"))


def tuned_rules(bot: Bot) -> GoodRules:
    """The thresholds that earn most, on other dialogues than the test's."""
    simulators = [Simulator(bot, error_rate=rate) for rate in RATES]
    slots = simulators[0].world.searchable
    candidates = [
        GoodRules(slots, confirm_below=below, rival_above=rival, most_questions=questions)
        for below, rival, questions in product((0.7, 0.8), (0.15, 1.0), (0, 2))
    ]
    return max(candidates, key=lambda r: sum(measure(s, r, TUNING).reward for s in simulators))


def row(label: str, bot: Bot, policies: list[Policy], dialogues: int = 0, **users: object) -> None:
    cells, start, seeds = [], time.process_time(), TEST[: dialogues or None]
    for rate in RATES:
        reports = [measure(Simulator(bot, error_rate=rate, **users), p, seeds) for p in policies]
        for figure, digits in ("success", 3), ("reward", 2):
            values = [getattr(report, figure) for report in reports]
            span = f" ({min(values):.{digits}f} to {max(values):.{digits}f})" * (len(values) > 1)
            cells.append(f"{fmean(values):.{digits}f}{span}")
    speed = len(RATES) * len(policies) * len(seeds) / (time.process_time() - start)
    print(f"| {label} | {' | '.join(cells)} | {speed:,.0f} |", flush=True)


def compare(name: str) -> None:
    bot, learned = load(name), []
    for seed in range(SEEDS[name]):
        start = time.process_time()
        network, dialogues = practise(bot, seed=seed)
        print(f"{name}: {dialogues:,} dialogues in {time.process_time() - start:.0f} CPU s")
        learned.append(greedy(network))
    slots = Simulator(bot).world.searchable
    print("| Policy | Success at 15% | Reward | Success at 30% | Reward | Dialogues a CPU second |")
    row("The default learner", bot, learned)
    row("Hand-written rules", bot, [GoodRules(slots)])
    if name != "cambridge":
        return
    row(f"Tuned: {(tuned := tuned_rules(bot))}", bot, [tuned])
    row("The built-in strategy", bot, [advised(bot.program)])
    row("Rules that never confirm", bot, [GoodRules(slots, confirm_below=0)])
    row("Random", bot, [random_policy(0)], 500)
    row("Random, but never `bye`", bot, [random_policy(0, without=frozenset(["bye"]))], 500)
    for profile in "terse", "chatty":
        row(f"The learner, {profile} users", bot, learned[:1], 1000, profiles=[PROFILES[profile]])


if __name__ == "__main__":
    for table in sys.argv[1:] or SEEDS:
        compare(table)

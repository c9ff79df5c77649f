"""Tracking, imitation and extension on DSTC2's telephone calls. Only `dev` is scored."""

import json
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.baselines import bolted_on
from benchmarks.data import BOTS, dstc2_calls, dstc2_logs
from benchmarks.timing import BUDWOOD, run
from budwood.compiler.build import compile_file
from budwood.runtime.evaluation.accuracy import evaluate_logs
from budwood.runtime.evaluation.diff import diff_models
from budwood.runtime.evaluation.replay import Replayer
from budwood.runtime.learning.extend import extend_model
from budwood.runtime.learning.train import train_model
from budwood.runtime.model.acts import Hypothesis
from budwood.runtime.model.bud import save_model
from budwood.runtime.model.logs import read_conversations

SEEDS = range(3)
V1, V2 = BOTS / "restaurant_v1.dm", BOTS / "restaurant_v2.dm"
GOALS = ("area", "food", "name", "pricerange")


def joint_goal_accuracy(model):
    """The challenge's schedule 2, label scheme A: turns count once any goal slot has come up."""
    replayer, right = Replayer.of(model), []
    conversations = read_conversations(dstc2_logs("dev")).conversations
    for conversation, call in zip(conversations, dstc2_calls("dev"), strict=True):
        labels = json.loads((call / "label.json").read_text())["turns"]
        logged = json.loads((call / "log.json").read_text())["turns"]
        # A state is kept from before each turn, so one more turn gives the state after the last.
        steps = replayer.replay([*conversation, conversation[-1]], keep_states=True)
        mentioned = False
        for step, label, turn in zip(steps[1:], labels, logged, strict=True):
            if any(act["act"] == "restart" for act in label["semantics"]["json"]):
                mentioned = False
            acts = [act for each in turn["input"]["live"]["slu-hyps"] for act in each["slu-hyp"]]
            acts += turn["output"]["dialog-acts"]
            asked = any(act["act"] == "request" for act in turn["output"]["dialog-acts"])
            goals = (*GOALS, "this") if asked else GOALS
            mentioned |= any(slot in goals for act in acts for slot, _ in act["slots"])
            if mentioned:
                right.append(step.before.known == label["goal-labels"])
    return mean(right), len(right)


def stripped(conversations):
    """The logs that a system without confirmations or postcodes would have written."""

    def old(act):
        return act.slot != "postcode" and getattr(act, "intent", None) != "confirm"

    return [
        [
            msgspec.structs.replace(
                turn,
                text=None,
                reply=None,
                user=turn.user and [Hypothesis([*filter(old, h.acts)], h.score) for h in turn.user],
                system=turn.system and [*filter(old, turn.system)],
            )
            for turn in conversation
        ]
        for conversation in conversations
    ]


def rivals(v1, seed):
    bot, logs = compile_file(V2), read_conversations(dstc2_logs("train")).conversations
    yield "Graft", extend_model(v1, bot, logs, seed=seed).model
    yield "Graft, new acts stripped", extend_model(v1, bot, stripped(logs), seed=seed).model
    yield "Graft, no logs", extend_model(v1, bot, seed=seed).model
    yield "Rules bolted on", bolted_on(v1, bot, seed)
    yield "Distil", extend_model(v1, bot, logs, method="distil", seed=seed).model
    yield "Distil, random start", extend_model(v1, bot, logs, method="scratch", seed=seed).model
    yield "Retrained", train_model(bot, logs=dstc2_logs("train"), seed=seed + 100)[0]


def spread(values, form):
    return f"{mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def main():
    dev = read_conversations(dstc2_logs("dev"))
    firsts = [train_model(compile_file(V1), logs=dstc2_logs("train"), seed=s)[0] for s in SEEDS]
    print("Joint goal accuracy {:.4f} over {:,} turns".format(*joint_goal_accuracy(firsts[0])))
    scores = [evaluate_logs(model, dstc2_logs("dev")) for model in firsts]
    print(f"v1's accuracy {spread([s.accuracy for s in scores], '.3f')}, {scores[0].turns:,} turns")

    reports = {}
    for seed, v1 in zip(SEEDS, firsts, strict=True):
        for name, v2 in rivals(v1, seed):
            reports.setdefault(name, []).append(diff_models(v1, v2, dev))
    first = reports["Graft"][0]
    print(
        f"{first.untouched_turns} untouched, {first.touched_turns} touched, {first.rule_turns} rule"
    )
    print("| Method | Untouched changed | Touched changed | Rules followed by the network |")
    for name, diffs in reports.items():
        columns = (
            spread([diff.changed_share for diff in diffs], ".1%"),
            spread([diff.touched_changed / diff.touched_turns for diff in diffs], ".1%"),
            spread([diff.satisfaction for diff in diffs], ".3f"),
        )
        print(f"| {name} | {' | '.join(columns)} |")

    with TemporaryDirectory() as folder:
        save_model(firsts[0], old := Path(folder, "v1.bud"))
        extend = "extend", old, V2, "--logs", dstc2_logs("train"), "-o", Path(folder, "v2.bud")
        for command in (extend, ("check", V2)):
            costs = [run(BUDWOOD, *command) for _ in range(5)]
            seconds, memory = median(c.seconds for c in costs), max(c.megabytes for c in costs)
            print(f"{command[0]}: {seconds:.2f} CPU s, {memory:.0f} MB")


if __name__ == "__main__":
    main()

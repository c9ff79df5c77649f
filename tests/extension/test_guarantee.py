"""Given the same rows, a graft takes exactly the old decisions on untouched turns."""

from dataclasses import replace
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest
from random_bots import ADDITIONS, EDITS, in_words_of, random_rows, random_sketch, random_turn
from small_bots import compile_text, model_of

from budwood.runtime import Agent
from budwood.runtime.evaluation.diff import diff_models
from budwood.runtime.language.fitting import fit_parser
from budwood.runtime.learning import teaching
from budwood.runtime.learning.extend import extend_model
from budwood.runtime.learning.graft_training import train_graft
from budwood.runtime.learning.student import fresh_network
from budwood.runtime.model.logs import LogTurn, Sample
from budwood.runtime.model.network import Network


def conversations(rng, sketch, count):
    slots = list(sketch.slots)
    return [
        [
            LogTurn(str(number), user=in_words_of(sketch, random_turn(rng, slots, sketch.intents)))
            for _ in range(4)
        ]
        for number in range(count)
    ]


def chain(folder, seed, grafts):
    """Versions of a random bot. The first network is random too, so its decisions are delicate."""
    rng = Random(seed)
    rows, sketch = random_rows(rng), random_sketch(rng)
    bot = compile_text(folder, sketch.text(rng), rows)
    network = fresh_network(bot.program, ("gru", "q")[seed % 3 == 2], np.random.default_rng(seed))
    network = Network(network.blocks, {name: 3 * w for name, w in network.weights.items()})
    versions = [(sketch, replace(model_of(bot, network), language=fit_parser(bot, seed=0), id=""))]
    for _ in range(grafts):
        old_sketch, old = versions[-1]
        sketch = old_sketch.edited(rng, [rng.choice(ADDITIONS), *rng.choices(EDITS, k=4)])
        bot = compile_text(folder, sketch.text(rng), rows)
        logs = conversations(rng, old_sketch, 200)
        versions.append((sketch, extend_model(old, bot, logs, seed=seed).model))
    return versions


def differences(rng, before, after):
    """Talk to two versions with only what both have, and count the answers that differ."""
    (old_sketch, old), (new_sketch, new) = before, after
    slots = [slot for slot in old_sketch.slots if slot in new_sketch.slots]
    intents = [intent for intent in old_sketch.intents if intent in new_sketch.intents]
    things = [*old_sketch.slots, *old_sketch.actions]
    names = {old_sketch.name(thing): new_sketch.name(thing) for thing in things}
    agents = Agent(old), Agent(new)
    compared = changed = 0
    for _ in range(40):
        chats = [agent.start() for agent in agents]
        for _ in range(8):
            turn = random_turn(rng, slots, intents)
            was = chats[0].hear(in_words_of(old_sketch, turn)).actions
            if any(a.slot and names[a.slot] not in new.program.slots for a in was):
                break  # the old model has used a slot that was dropped
            now = chats[1].hear(in_words_of(new_sketch, turn)).actions
            expected = [(names.get(a.name, a.name), names.get(a.slot), a.value) for a in was]
            compared += 1
            changed += expected != [(a.name, a.slot, a.value) for a in now]
    assert compared > 50
    return changed


@pytest.mark.parametrize("seed", range(4))
def test_no_untouched_decision_changes_through_three_grafts(tmp_path, seed):
    versions, rng = chain(tmp_path, seed, grafts=3), Random(seed)
    for before, after in combinations(versions, 2):
        assert differences(rng, before, after) == 0
    for (_, old), (sketch, new) in pairwise(versions):
        # With anything at all in the conversations, `diff` must still find untouched turns.
        report = diff_models(old, new, Sample(conversations(rng, sketch, 150), 600))
        assert report.untouched_turns > 10
        assert report.untouched_changed == 0
        assert all(
            np.array_equal(w, new.network.weights[n]) for n, w in old.network.weights.items()
        )


def test_the_check_fails_without_the_freeze(tmp_path, monkeypatch):
    def unfrozen(*arguments):
        network = train_graft(*arguments)
        nudge = np.random.default_rng(0).normal(0, 0.01, network.weights["output"].shape)
        output = network.weights["output"] + nudge.astype(np.float32)
        return Network(network.blocks, network.weights | {"output": output})

    monkeypatch.setattr(teaching, "train_graft", unfrozen)
    assert differences(Random(0), *chain(tmp_path, 0, grafts=1)) > 0

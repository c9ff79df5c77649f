"""Tiny bots for tests that speak in acts, with networks that need no training."""

import numpy as np

from budwood.compiler.build import compile_file
from budwood.runtime import Act, Agent, Hypothesis
from budwood.runtime.learning.student import fresh_network
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part

ROWS = """\
name,food,area,phone,price,wifi
Lotus,thai,north,0111,20,yes
Orchid,thai,south,0222,45,no
Basil,thai,north,,30,
Roma,italian,centre,0444,60,yes
"""

GUIDE = """
domain guide
entities places from "rows.csv" key name
slot name informable requestable
slot food informable requestable
slot area informable requestable
slot phone requestable called "phone number"
intent hello, bye, inform, request, confirm, affirm, negate, deny, reqalts, restart, cancel
"""


def compile_text(folder, text, rows=ROWS, name="bot.dm"):
    (folder / "rows.csv").write_text(rows, encoding="utf-8")
    (folder / name).write_text(text, encoding="utf-8")
    return compile_file(folder / name)


def model_of(bot, network):
    return Model(bot.program, bot.table, network, Part({}, {}), (Origin("imitate", 0),))


def preferring(bot, *actions):
    """A model whose network takes the first of these actions that is allowed, else `reqmore`."""
    network = fresh_network(bot.program, "gru", np.random.default_rng(0))
    weights = {name: np.zeros_like(array) for name, array in network.weights.items()}
    for rank, action in enumerate(reversed([*actions, "reqmore"]), 1):
        if action in network.encoding.positions:
            weights["output_bias"][network.encoding.positions[action]] = rank
    return model_of(bot, Network(network.blocks, weights))


def agent_of(folder, text, prefer=("offer", "nomatch"), rows=ROWS, **options):
    return Agent(preferring(compile_text(folder, text, rows), *prefer), **options)


def actions(reply):
    return [str(action) for action in reply.actions]


def heard(*scored):
    """Hypotheses from (score, intent, slot, value) tuples."""
    return [Hypothesis([Act(*act)], score) for score, *act in scored]

"""Fitting an old network to a new program's names, before any training."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from budwood.compiler.alignment import Alignment
from budwood.compiler.layout import SLOT_INTENTS, action_names, dotted, feature_names
from budwood.compiler.program import Fact, Program, Rule
from budwood.runtime.model.encoding import Floats
from budwood.runtime.model.network import Block, Network

SIDE_UNITS = 48
# How far below the old actions' mean score a new action starts.
_HANDICAP = 2.0


def rename(network: Network, alignment: Alignment) -> Network:
    """The same weights under the new names. What was dropped keeps its place, and is never used."""
    features, actions = alignment.features, alignment.choosable()
    blocks = [
        Block(
            tuple(features.get(name or "") for name in block.features),
            tuple(actions.get(name or "") for name in block.actions),
        )
        for block in network.blocks
    ]
    return Network(blocks, network.weights)


def missing(network: Network, program: Program) -> Block:
    """The features and actions of a program that a network lacks."""
    encoding = network.encoding
    return Block(
        tuple(name for name in feature_names(program) if name not in encoding.columns),
        tuple(name for name in action_names(program) if name not in encoding.positions),
    )


def graft(network: Network, program: Program) -> Network:
    """Add a block for what the network lacks. As yet, it changes no score."""
    block = missing(network, program)
    if not block.features and not block.actions:
        return network
    old, encoding = network.weights, network.encoding
    features, actions = len(block.features), len(block.actions)
    outputs = len(encoding.actions) + actions
    context = len(encoding.features) + features + len(old["hidden"])
    shapes = {
        "input": (features, old["input"].shape[1]),
        "direct": (features, outputs),
        "side": (features, SIDE_UNITS),
        "context": (context, SIDE_UNITS),
        "context_bias": (SIDE_UNITS,),
        "side_output": (SIDE_UNITS, outputs),
    }
    new = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    new["output"] = old["output"].mean(1, keepdims=True).repeat(actions, 1)
    new["output_bias"] = np.full(actions, old["output_bias"].mean() - _HANDICAP, np.float32)
    new["wake"] = _gates(block, program)
    prefix = f"{len(network.blocks)}."
    return Network([*network.blocks, block], old | {prefix + n: array for n, array in new.items()})


def transplant(old: Network, fresh: Network) -> Network:
    """Start a plain network from an old one's weights, matched by name.

    New columns start at zero. Grafts' side paths have no place in it, and must be learned again.
    """
    weights = {name: old.weights[name] for name in fresh.weights}
    numbers = ["", *(f"{number}." for number in range(1, len(old.blocks)))]
    for name, axis, source, target, blank in (
        ("input", 0, old.encoding.columns, fresh.encoding.columns, np.zeros_like),
        ("output", 1, old.encoding.positions, fresh.encoding.positions, np.copy),
        ("output_bias", 0, old.encoding.positions, fresh.encoding.positions, np.copy),
    ):
        joined = np.concatenate([old.weights[number + name] for number in numbers], axis)
        weights[name] = blank(fresh.weights[name])
        shared = [key for key in target if key in source]
        rows = joined.swapaxes(0, axis)[[source[key] for key in shared]]
        weights[name].swapaxes(0, axis)[[target[key] for key in shared]] = rows
    return Network(fresh.blocks, weights)


def named_features(rule: Rule, features: Collection[str]) -> list[set[str]]:
    """For each conjunction of a rule, those of these features that can show one of its facts."""
    return [set(_showing(facts, features)) for facts in rule.when]


def _showing(facts: Iterable[Fact], features: Collection[str]) -> Iterator[str]:
    for fact in facts:
        if fact.negated:
            continue
        if fact.kind in ("known", "confirmed", "confidence", "value"):
            stem = dotted("belief", fact.slot)
        elif fact.kind.endswith("user"):
            stem = dotted("user", fact.name, fact.slot if fact.name in SLOT_INTENTS else None)
        else:
            stem = dotted(fact.kind.removeprefix("earlier "), fact.name, fact.slot)
        yield from (name for name in features if name == stem or name.startswith(f"{stem}."))


def _gates(block: Block, program: Program) -> Floats:
    """An action is woken by the new features of its slot, and of the rules and advice that take it.

    Only the block's own features can wake it, so it sleeps through every untouched conversation.
    """
    features: Sequence[str] = [name for name in block.features if name]
    wakers: dict[str | None, set[str]] = {key: set() for key in block.actions}
    for rule in (*program.rules, *program.advice):
        for key in wakers.keys() & rule.then:
            wakers[key].update(*named_features(rule, features))
    for key, names in wakers.items():
        action = program.actions[key or ""]
        if action.slot is not None:
            names.update(name for name in features if action.slot in name.split(".")[1:])
        elif not action.declared:  # offer and nomatch, in a bot that has gained a table
            names.update(name for name in features if name.startswith("matches."))
    gates = [[name in names for names in wakers.values()] for name in features]
    return np.array(gates, np.float32).reshape(len(features), len(wakers))

"""Does `review` find what the first restaurant bot lacks, from users' words alone?

python -m benchmarks.review

A group counts only if the corpus's own labels bear it out, on most of the turns that it holds.
"""

import json
import re
import time
from collections.abc import Callable

from msgspec.structs import replace

from benchmarks.data import BOTS, DATA, Split, dstc2_calls, dstc2_logs
from budwood.compiler.build import compile_file
from budwood.runtime.evaluation.review_groups import group
from budwood.runtime.evaluation.review_turns import Inspector
from budwood.runtime.learning.train import train_model
from budwood.runtime.model.logs import LogTurn, read_conversations
from budwood.runtime.model.model import Model

# Conversations, and for each of the user's turns (by its line) the names in its true label.
Corpus = tuple[list[list[LogTurn]], dict[int, set[str]]]


def dstc2(split: Split) -> Corpus:
    """The recogniser's best guess at each turn, without the old parser's acts."""
    conversations = read_conversations(dstc2_logs(split)).conversations
    labels = {}
    for turns, call in zip(conversations, dstc2_calls(split), strict=True):
        labelled = json.loads((call / "label.json").read_text(encoding="utf-8"))["turns"]
        for turn, label in zip(turns[1:], labelled, strict=False):
            acts = label["semantics"]["json"]
            names = (str(name) for act in acts for pair in act["slots"] for name in pair)
            labels[turn.line] = {*(act["act"] for act in acts), *names}
    return [[replace(turn, user=None) for turn in turns] for turns in conversations], labels


def dstc3(split: str) -> Corpus:
    """Transcribed sentences, each as a conversation of its own."""
    lines = (DATA / "dstc3" / "slu" / f"dstc3.{split}").read_text(encoding="utf-8").splitlines()
    pairs = dict(enumerate((line.split("\t<=>\t") for line in lines), 1))
    conversations = [[LogTurn(str(at), text=text, line=at)] for at, (text, _) in pairs.items()]
    return conversations, {at: set(re.split("[;-]", label)) for at, (_, label) in pairs.items()}


def measure(model: Model, title: str, read: Callable[[], Corpus], wanted: list[str]) -> None:
    conversations, labels = read()
    started = time.process_time()
    inspector = Inspector(model, seed=0)
    troubles = [trouble for turns in conversations for trouble in inspector.troubles(turns)]
    groups = group(troubles, 10)
    print(f"\n{title}: {len(labels):,} turns, {time.process_time() - started:.1f} CPU seconds")
    for name in wanted:
        for rank, cluster in enumerate(groups, 1):
            held = cluster.troubles.values()
            right = sum(name in labels.get(trouble.log.line, ()) for trouble in held)
            if right > len(held) / 2:
                label = " ".join(cluster.phrase)
                total = sum(name in names for names in labels.values())
                shares = f"precision {right / len(held):.2f}, recall {right / total:.2f}"
                print(f"  {name:<16} rank {rank:>2}  {label!r}: {len(held)} turns, {shares}")
                break
        else:
            print(f"  {name:<16} not among the first ten")


def main() -> None:
    model, _ = train_model(compile_file(BOTS / "restaurant_v1.dm"), logs=dstc2_logs("train"))
    features = ["hastv", "hasinternet", "childrenallowed"]
    measure(model, "DSTC2 train", lambda: dstc2("train"), ["postcode", "confirm"])
    measure(model, "DSTC2 dev", lambda: dstc2("dev"), ["postcode", "confirm"])
    measure(model, "DSTC3 train", lambda: dstc3("train"), features)
    measure(model, "DSTC3 valid", lambda: dstc3("valid"), features)


if __name__ == "__main__":
    main()

"""Understanding on public corpora, by the function behind `budwood eval --utterances`.

    python -m benchmarks.understanding [--tuning] [--confusions] [NAME ...]

With --tuning, only training data is read: use that while changing the parser or a language pack.
"""

import argparse
import random
import statistics
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import labelled
from benchmarks.data import BOTS
from budwood.cli.understanding_report import show
from budwood.compiler.alignment import Alignment
from budwood.compiler.build import compile_file
from budwood.dsl.strings import quote_phrase
from budwood.runtime.evaluation.understanding import evaluate_utterances
from budwood.runtime.language.fitting import extend_parser, fit_parser
from budwood.runtime.language.parser import Parser
from budwood.runtime.learning.student import fresh_network
from budwood.runtime.model.model import Model
from budwood.runtime.model.utterances import write_utterances

MINILM = "Xenova/all-MiniLM-L6-v2"
RESTAURANT = f'include "{BOTS / "restaurant_v2.dm"}"\n'
LABELS = 'utterances "train.jsonl"\n'


def declarations(utterances):
    """A bot that declares what the labels name, and nothing else."""
    acts = [act for utterance in utterances for act in utterance.acts]
    slots = "".join(f"slot {slot}\n" for slot in sorted({act.slot for act in acts} - {None}))
    return (
        f"domain assistant\n{slots}intent {', '.join(sorted({a.intent for a in acts}))}\n{LABELS}"
    )


CASES = {
    "dstc2": (labelled.dstc2, f"{RESTAURANT}intent ack, reqmore, repeat, restart\n{LABELS}", {}),
    "dstc2-unlabelled": (labelled.dstc2, RESTAURANT, {}),
    "woz-unlabelled": (labelled.woz, RESTAURANT, {"intents": ("inform", "request")}),
    "snips": (labelled.snips, None, {}),
    "hwu64": (labelled.hwu64, None, {}),
    "hwu64-embeddings": (labelled.hwu64, None, {"embeddings": MINILM}),
}


def measure(name, options):
    corpus, source, extra = CASES[name]
    train, held = corpus(options.tuning)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_utterances(folder / "train.jsonl", train)
        write_utterances(folder / "held.jsonl", held)
        (folder / "bot.dm").write_text(source or declarations(train))
        bot = compile_file(folder / "bot.dm")
        start = time.process_time()
        part = fit_parser(bot, seed=options.seed, embeddings=extra.get("embeddings"))
        fitting = time.process_time() - start
        network = fresh_network(bot.program, "gru", np.random.default_rng(0))  # never consulted
        model = Model(bot.program, bot.table, network, part, ())
        report = evaluate_utterances(model, folder / "held.jsonl", intents=extra.get("intents"))
    print(
        f"{name:17} {report.utterances:5} sentences: intent accuracy {report.intent_accuracy:.4f}, "
        f"slot F1 {report.slot_f1:.4f}, act F1 {report.act_f1:.4f}, "
        f"calibration error {report.calibration_error:.3f}; fit {fitting:.1f} s, "
        f"parse {median_parse(Parser(part, bot.program, bot.table), held):.3f} ms"
    )
    if options.confusions:
        show(report)


def median_parse(parser, utterances):
    """In milliseconds of CPU time, with every sentence parsed for the first time."""
    times = []
    for utterance in utterances:
        start = time.process_time()
        parser.parse(utterance.text)
        times.append(time.process_time() - start)
    return 1000 * statistics.median(times)


def measure_extension(options):
    """How many parses change, among transcripts that hold nothing that the next version adds."""
    transcripts = labelled.dstc2(options.tuning)[1]
    bots = [compile_file(BOTS / f"restaurant_v{version}.dm") for version in (1, 2, 3)]
    part = fit_parser(bots[0], seed=options.seed)
    for version, (old, new) in enumerate(pairwise(bots), 2):
        before = Parser(part, old.program, old.table)
        start = time.process_time()
        part = extend_parser(part, Alignment(old.program, new.program), new, seed=options.seed)
        seconds = time.process_time() - start
        after = Parser(part, new.program, new.table)
        intents = new.program.intents.keys() - old.program.intents.keys()
        slots = new.program.slots.keys() - old.program.slots.keys()
        plain = [
            each.text
            for each in transcripts
            if not any(act.intent in intents or act.slot in slots for act in each.acts)
        ]
        changed = [text for text in plain if before.parse(text) != after.parse(text)]
        print(
            f"extension to v{version}: {len(changed)} of {len(plain)} parses changed "
            f"({len(changed) / len(plain):.2%}); extend {seconds:.2f} s, "
            f"parse {median_parse(after, transcripts):.3f} ms"
        )
        for text in dict.fromkeys(changed if options.confusions else ()):
            print(f"    {text}: {' '.join(map(str, after.parse(text)[0].acts))}")


def measure_paraphrases(options, bots=6, intents=6, phrases=3):
    """Bots with a few phrases for each of a few intents, asked about those and about others."""
    train, held = labelled.hwu64(options.tuning)
    rng, caught, refused = random.Random(0), [], []
    names = sorted({each.acts[0].intent for each in train})
    for _ in range(bots):
        topics = rng.sample(sorted({topic(name) for name in names} - {"general", "qa"}), intents)
        chosen = [rng.choice([name for name in names if topic(name) == each]) for each in topics]
        source = "domain assistant\nintent hello, bye, thankyou, affirm, negate\n"
        for name in chosen:
            texts = rng.sample(
                [each.text for each in train if each.acts[0].intent == name], phrases
            )
            source += f"intent {name}: {', '.join(map(quote_phrase, texts))}\n"
        with TemporaryDirectory() as scratch:
            Path(scratch, "bot.dm").write_text(source)
            bot = compile_file(Path(scratch, "bot.dm"))
        part = fit_parser(bot, seed=options.seed, embeddings=options.embeddings)
        parser = Parser(part, bot.program, None)
        for each in held:
            heard = [act.intent for act in parser.parse(each.text)[0].acts]
            if (intent := each.acts[0].intent) in chosen:
                caught.append(intent in heard)
            elif topic(intent) not in (*topics, "general"):
                refused.append(heard == ["null"])
    print(
        f"paraphrases: {statistics.mean(caught):.3f} of {len(caught)} caught; "
        f"null for {statistics.mean(refused):.3f} of {len(refused)} on other topics"
    )


def topic(intent):
    return intent.partition("_")[0]


def main():
    others = {"extension": measure_extension, "paraphrases": measure_paraphrases}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("names", nargs="*", default=[*CASES, *others])
    arguments.add_argument("--embeddings", help="an encoder for `paraphrases`")
    arguments.add_argument("--tuning", action="store_true")
    arguments.add_argument("--confusions", action="store_true")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    for name in options.names:
        others[name](options) if name in others else measure(name, options)


if __name__ == "__main__":
    main()

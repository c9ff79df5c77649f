"""Three extensions that public corpora made for themselves, each beside the usual baselines.

python -m benchmarks.real_extensions dstc3 sgd laptops
"""

import gzip
import json
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.baselines import bolted_on
from benchmarks.data import BOTS, DATA, dstc2_logs
from budwood.compiler.bot import Bot
from budwood.compiler.build import compile_file
from budwood.compiler.table import Table
from budwood.runtime.evaluation.accuracy import evaluate_logs
from budwood.runtime.evaluation.diff import diff_models
from budwood.runtime.evaluation.users import evaluate_users
from budwood.runtime.importers.pydial import import_pydial
from budwood.runtime.importers.sgd.service import ROWS, import_sgd
from budwood.runtime.language.parser import Parser
from budwood.runtime.learning.extend import extend_model
from budwood.runtime.learning.train import train_model
from budwood.runtime.model.logs import Sample, read_conversations
from budwood.runtime.model.model import Model
from budwood.runtime.model.utterances import (
    LabelledAct,
    Utterance,
    read_utterances,
    write_utterances,
)

RENAMES = """
include "new/bot.dm"
utterances "old/utterances.jsonl"

slot location was city
slot category was cuisine
slot number_of_seats was party_size
slot address was street_address
"""


def rivals(
    old: Model, bot: Bot, logs: Path | None, retrain: Callable[[], Model]
) -> Iterator[tuple[str, Model, float]]:
    conversations = read_conversations(logs).conversations if logs else ()
    makers: dict[str, Callable[[], Model]] = {
        "Old model": lambda: over_new_rows(old, bot),
        "Rules bolted on": lambda: bolted_on(old, bot),
        "Graft": lambda: extend_model(old, bot, conversations).model,
        "The paper's method": lambda: extend_model(old, bot, conversations, method="scratch").model,
        "From scratch": retrain,
    }
    for name, make in makers.items():
        started = time.process_time()
        yield name, make(), time.process_time() - started


def over_new_rows(old: Model, bot: Bot) -> Model:
    """The old model, searching the new table. The guarantee is about the same rows."""
    fields = {was: slot.name for slot in bot.program.slots.values() for was in slot.was}
    empty = [None] * len(bot.table)
    columns = {f: bot.table.columns.get(fields.get(f, f), empty) for f in old.table.columns}
    return replace(old, table=Table(columns))


def act_f1(model: Model, utterances: list[Utterance], bot: Bot) -> float:
    """Over all that the new bot declares, so that an old model's ignorance counts against it."""
    parser, slots = Parser(model.language, model.program, model.table), bot.program.slots
    current = {name: slot.name for slot in slots.values() for name in (slot.name, *slot.was)}
    hits = total = 0
    for utterance in utterances:
        wanted, heard = (
            {
                (act.intent, current.get(act.slot or "", act.slot), str(act.value).lower())
                for act in acts
                if act.intent in bot.program.intents
            }
            for acts in (utterance.acts, parser.parse(utterance.text)[0].acts)
        )
        hits, total = hits + len(wanted & heard), total + len(wanted) + len(heard)
    return 2 * hits / total


def changed(old: Model, new: Model, bot: Bot, sample: Sample | None = None) -> str:
    diff = diff_models(over_new_rows(old, bot), new, sample)
    return f"{diff.untouched_changed} of {diff.untouched_turns:,}"


def success(model: Model, user: Bot) -> str:
    report = evaluate_users(model, user, dialogues=1000, seed=1)
    return f"{report.success:.3f} | {report.turns:.1f}"


def dstc3_utterances(part: str) -> list[Utterance]:
    """Lines such as `a pub<TAB><=><TAB>inform-type-pub;request-phone`."""
    utterances = []
    for line in (DATA / "dstc3" / "slu" / f"dstc3.{part}").read_text().splitlines():
        text, _, labels = line.partition("\t<=>\t")
        parts = ([*label.split("-", 2), None, None] for label in labels.split(";") if label)
        acts = [LabelledAct(i, None if slot == "this" else slot, v) for i, slot, v, *_ in parts]
        utterances.append(Utterance(text, acts))
    return utterances


def dstc3(folder: Path) -> None:
    source = Path(__file__).with_name("dstc3.dm").read_text()
    (folder / "bare.dm").write_text(source.replace('"restaurant_v2', f'"{BOTS}/restaurant_v2'))
    (folder / "seeded.dm").write_text('include "bare.dm"\nutterances "seed.jsonl"\n')
    shutil.copyfile(DATA / "dstc3" / "venues_dstc3.json", folder / "venues.json")
    write_utterances(folder / "seed.jsonl", dstc3_utterances("seed"))
    bare, bot = compile_file(folder / "bare.dm"), compile_file(folder / "seeded.dm")
    logs = dstc2_logs("train")
    old, valid = (
        train_model(compile_file(BOTS / "restaurant_v2.dm"), logs=logs)[0],
        dstc3_utterances("valid"),
    )
    print("| DSTC2 to DSTC3 | CPU s | Untouched changed | Act F1 | Success | Turns |")
    for name, model, seconds in rivals(old, bot, logs, lambda: train_model(bot)[0]):
        figures = f"{changed(old, model, bot)} | {act_f1(model, valid, bot):.3f}"
        print(f"| {name} | {seconds:.1f} | {figures} | {success(model, bot)} |", flush=True)
    print(f"Act F1 with no labelled sentence: {act_f1(bolted_on(old, bare), valid, bot):.3f}")


def sgd_halves(folder: Path, name: str, split: str, service: str, every: int) -> tuple[Path, Path]:
    """Imports of a service without, and with only, one dialogue in `every`."""
    source = DATA / "sgd" / split
    dialogues = json.loads(gzip.decompress((source / f"dialogues_{service}.json.gz").read_bytes()))
    parts = {
        name: [each for at, each in enumerate(dialogues) if at % every],
        f"{name}-held": dialogues[::every],
        f"{name}-all": dialogues,
    }
    for part, chosen in parts.items():
        (corpus := folder / "corpus" / part).mkdir(parents=True)
        shutil.copyfile(source / "schema.json", corpus / "schema.json")
        (corpus / "dialogues.json").write_text(json.dumps(chosen))
        import_sgd(corpus, folder / part, service=service)
    # A database is no label: the bot must be able to offer what the scored users look for.
    shutil.copyfile(folder / f"{name}-all" / ROWS, folder / name / ROWS)
    lines = (folder / f"{name}-all" / "logs.jsonl").read_text().splitlines()
    held = {each["dialogue_id"] for each in dialogues[::every]}
    for part in (name, f"{name}-held"):
        own = (x for x in lines if (json.loads(x)["conversation"] in held) == (part != name))
        (folder / part / "logs.jsonl").write_text("\n".join(own))
    return folder / name, folder / f"{name}-held"


def sgd(folder: Path) -> None:
    first, _ = sgd_halves(folder, "old", "train", "Restaurants_1", 5)
    second, second_held = sgd_halves(folder, "new", "dev", "Restaurants_2", 2)
    (folder / "renamed.dm").write_text(RENAMES)
    old = train_model(compile_file(first / "bot.dm"), logs=first / "logs.jsonl")[0]
    bot, sample = (
        compile_file(folder / "renamed.dm"),
        read_conversations(second_held / "logs.jsonl"),
    )
    utterances = read_utterances(second_held / "utterances.jsonl")
    print("| Restaurants_1 to _2 | CPU s | Untouched changed | Act F1 | Accuracy |")
    for name, model, seconds in rivals(
        old, bot, first / "logs.jsonl", lambda: train_model(bot, logs=second / "logs.jsonl")[0]
    ):
        accuracy = evaluate_logs(model, second_held / "logs.jsonl").accuracy
        figures = f"{act_f1(model, utterances, bot):.3f} | {accuracy:.3f}"
        print(
            f"| {name} | {seconds:.1f} | {changed(old, model, bot, sample)} | {figures} |",
            flush=True,
        )


def laptops(folder: Path) -> None:
    for name in ("Laptops6", "Laptops11"):
        import_pydial(DATA / "pydial" / f"{name}-rules.json", folder / name)
    old = train_model(compile_file(folder / "Laptops6" / "bot.dm"))[0]
    bot = compile_file(folder / "Laptops11" / "bot.dm")
    print("| Laptops6 to Laptops11 | CPU s | Untouched changed | Success | Turns |")
    for name, model, seconds in rivals(old, bot, None, lambda: train_model(bot)[0]):
        figures = f"{changed(old, model, bot)} | {success(model, bot)}"
        print(f"| {name} | {seconds:.1f} | {figures} |", flush=True)


def main() -> None:
    jobs = {job.__name__: job for job in (dstc3, sgd, laptops)}
    for name in sys.argv[1:] or jobs:
        with TemporaryDirectory() as folder:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()

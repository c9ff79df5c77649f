"""Intent accuracy on a held-out fifth of a Rasa project's examples, beside Rasa's own.

    BUDWOOD_RASA=/path/to/bin/rasa python -m benchmarks.rasa_intents formbot helpdesk-assistant

Rasa takes minutes, so its figure is kept in build/data. Without BUDWOOD_RASA, it is left out.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from benchmarks.data import CACHE, DATA
from budwood.compiler.build import compile_file
from budwood.runtime.importers.folder import Notes
from budwood.runtime.importers.rasa.examples import read_nlu
from budwood.runtime.importers.rasa.project import import_rasa
from budwood.runtime.importers.rasa.sources import read_sources
from budwood.runtime.language.fitting import fit_parser
from budwood.runtime.language.parser import Parser
from budwood.runtime.model.acts import Hypothesis

_ONE_QUIET_THREAD = {
    "RASA_TELEMETRY_ENABLED": "false",
    "OMP_NUM_THREADS": "1",
    "TF_INTER_OP_PARALLELISM_THREADS": "1",
    "TF_INTRA_OP_PARALLELISM_THREADS": "1",
}


def split(project: str) -> Path:
    """Two copies of a project: `test` has a fifth of each intent's examples, `train` the rest."""
    folder, yaml, rng = CACHE / "rasa_intents" / project, YAML(typ="safe"), random.Random(0)
    for part in ("train", "test"):
        source = DATA / "rasa" / project
        shutil.copytree(source, folder / part, dirs_exist_ok=True, copy_function=shutil.copyfile)
    # The titles of buttons would become examples here, and Rasa's parser never sees them.
    domain = folder / "train" / "domain.yml"
    yaml.dump(yaml.load(domain) | {"responses": {}}, domain)
    for path in sorted((folder / "train" / "data").rglob("*.yml")):
        train, test = yaml.load(path), yaml.load(path)
        for kept, held in zip(train.get("nlu") or (), test.get("nlu") or (), strict=True):
            if "intent" in kept:
                lines = sorted({line.strip() for line in kept["examples"].splitlines()} - {""})
                rng.shuffle(lines)
                fifth = round(len(lines) / 5)
                kept["examples"] = "\n".join(lines[fifth:])
                held["examples"] = "\n".join(lines[:fifth])
        yaml.dump(train, path)
        yaml.dump(test, folder / "test" / path.relative_to(folder / "train"))
    return folder


def rasa_accuracy(folder: Path) -> float | None:
    """With an empty pipeline, Rasa fills in its default one. It scores the best real intent."""
    report, rasa = folder / "results" / "intent_report.json", os.environ.get("BUDWOOD_RASA")
    if rasa and not report.exists():
        (folder / "config.yml").write_text("recipe: default.v1\nlanguage: en\npipeline:\n")
        for job in ("train nlu --nlu train/data", "test nlu --nlu test/data --no-plot"):
            subprocess.run(
                [rasa, *job.split()],
                cwd=folder,
                env=os.environ | _ONE_QUIET_THREAD,
                check=True,
                capture_output=True,
            )
    return json.loads(report.read_text())["accuracy"] if report.exists() else None


def budwood_accuracy(folder: Path, seed: int) -> tuple[float, float, int]:
    """As Rasa scores itself, with its fallback undone; then with `null` counted as a miss."""
    with TemporaryDirectory() as scratch:
        imported = import_rasa(folder / "train", scratch)
        bot = compile_file(Path(scratch, "bot.dm"))
        parser = Parser(fit_parser(bot, seed=seed), bot.program, bot.table)
    names = imported.renamed["intent"]
    undone, strict = [], []
    for example in read_nlu(read_sources(folder / "test", Notes()), Notes()).examples:
        heard = [intent_of(hypothesis) for hypothesis in parser.parse(example.text)]
        wanted = names.get(base := example.intent.partition("/")[0], base)
        undone.append(next((intent for intent in heard if intent != "null"), None) == wanted)
        strict.append(heard[0] == wanted)
    return mean(undone), mean(strict), len(strict)


def intent_of(hypothesis: Hypothesis) -> str:
    """The values that an intent carries are no intent of their own. Two intents match none."""
    intents = {act.intent for act in hypothesis.acts}
    return "+".join(intents - {"inform"} or intents)


def main() -> None:
    print("| Project | Held out | Rasa | Budwood | Budwood, `null` a miss |")
    for project in sys.argv[1:] or ("formbot", "helpdesk-assistant"):
        folder = split(project)
        theirs = rasa_accuracy(folder)
        undone, strict, sizes = zip(*(budwood_accuracy(folder, s) for s in range(3)), strict=True)
        figures = (f"{mean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for x in (undone, strict))
        print(f"| {project} | {sizes[0]} | {theirs and f'{theirs:.3f}'} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()

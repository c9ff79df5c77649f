"""Fuzz the readers of logs, utterances, tables and models. Only an InputError may come out.

pip install atheris
python -m benchmarks.fuzz_files -max_total_time=120
"""

import gzip
import json
import sys
import zipfile
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp

import msgspec
import numpy as np

from budwood.compiler.program import ActionSpec, Entities, Program, Slot
from budwood.compiler.sheets import read_sheet
from budwood.compiler.table import Table, build_table
from budwood.dsl.errors import InputError
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.logs import read_conversations
from budwood.runtime.model.model import Model, Origin
from budwood.runtime.model.network import Block, Network
from budwood.runtime.model.part import Part
from budwood.runtime.model.utterances import read_utterances

LOG = b"""{"conversation": 1, "system": [{"action": "select", "slot": "a", "value": ["b", 2]}]}
{"conversation": "2", "text": "hi", "user": [{"acts": [{"intent": "hello"}], "score": 0.5}]}
{"conversation": 1, "success": 1, "rating": 4, "result": {"a": null}}
"""
UTTERANCE = b'{"text": "thai", "acts": [{"intent": "inform", "value": 1, "start": 0, "end": 4}]}'
CSV = b'Title\nname;price;opened;tags\nUno;1.234,5;13/02/2027;"[""a""]"\nDue;8;1 Feb 2027;\n'
ROW = b'{"name": "Uno", "price": 1.5, "opened": "2027-02-13", "tags": ["a", 1]}'

SLOTS = {"price": Slot("price", "number", default=1), "opened": Slot("opened", "date")}
ENTITIES = Entities(
    "places", "name", "name", {"name": "Name", "price": "Price", "opened": "Opened", "tags": "Tags"}
)


def small_model() -> Model:
    actions = {name: ActionSpec(name) for name in ("hello", "bye")}
    program = Program(domain="small", entities=ENTITIES, slots=SLOTS, actions=actions)
    table = Table(
        {
            "name": ["Uno", "007", "川菜"],
            "price": [8, 12.5, 8],
            "opened": ["2027-02-13", None, None],
            "tags": [("a", "b"), "a", None],
        }
    )
    rng = np.random.default_rng(0)
    weights = {}
    for layer, shape in {"input": (1, 3), "hidden": (3, 4), "output": (4, 2)}.items():
        weights[layer] = rng.random(shape, np.float32)
        weights[f"{layer}_bias"] = rng.random(shape[1], np.float32)
    network = Network([Block(("turn",), tuple(actions))], weights)
    language = Part({"words": ["b", "a"]}, {"counts": np.arange(2)})
    return Model(program, table, network, language, (Origin("imitate", 3, summary={"loss": 0.1}),))


def unpack(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def repack(path: Path, files: dict[str, bytes], *, reseal: bool = False) -> None:
    """Zip the files; with `reseal`, under fresh checksums, so that changes reach the parsers."""
    if reseal:
        manifest = json.loads(files["manifest.json"]) | {"checksum": ""}
        for name in manifest["checksums"]:
            manifest["checksums"][name] = sha256(files[name]).hexdigest()
        manifest["checksum"] = sha256(msgspec.json.encode(manifest)).hexdigest()
        files = files | {"manifest.json": json.dumps(manifest).encode()}
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)


def targets(folder: Path) -> list[tuple[str, bytes, Callable[[Path], object]]]:
    """For each reader: a file's name, good content to start from, and how to read it."""

    def read_table(path: Path) -> Table:
        return build_table(read_sheet(path, expect=ENTITIES.columns), ENTITIES, SLOTS)

    def read_as_part(path: Path) -> Model:
        changed = parts | {path.name: path.read_bytes()}
        repack(folder / "changed.bud", changed, reseal=path.name != "manifest.json")
        return load_model(folder / "changed.bud")

    save_model(small_model(), folder / "good.bud")
    parts = unpack(folder / "good.bud")
    return [
        ("log.jsonl", LOG, lambda path: read_conversations(path, limit=1)),
        ("log.jsonl.gz", gzip.compress(LOG), read_conversations),
        ("utterances.jsonl", UTTERANCE, read_utterances),
        ("table.csv", CSV, read_table),
        ("table.json", b"[" + ROW + b"]", read_table),
        ("table.jsonl", ROW, read_table),
        ("model.bud", (folder / "good.bud").read_bytes(), load_model),
        *((name, content, read_as_part) for name, content in parts.items()),
    ]


def fuzz(folder: Path) -> None:
    atheris = import_module("atheris")
    readers = targets(folder)
    corpus = folder / "corpus"
    corpus.mkdir()
    for number, (name, content, _) in enumerate(readers):
        (corpus / name).write_bytes(bytes([number]) + content)

    def try_one(data: bytes) -> None:
        name, _, read = readers[int.from_bytes(data[:1]) % len(readers)]
        (folder / name).write_bytes(data[1:])
        with suppress(InputError):
            read(folder / name)

    atheris.instrument_all()
    atheris.Setup([*sys.argv, "-timeout=10", f"-artifact_prefix={folder}/", str(corpus)], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    # Not cleaned up: an input that finds a fault is saved there.
    fuzz(Path(mkdtemp(prefix="budwood-fuzz-")))

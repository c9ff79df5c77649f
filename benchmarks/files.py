"""CPU time to read tables, logs and models of growing size: `python -m benchmarks.files`."""

import csv
import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.data import dstc2_logs
from benchmarks.fuzz_files import ENTITIES, SLOTS, small_model
from budwood.compiler.sheets import read_sheet
from budwood.compiler.table import build_table, table_from_rows
from budwood.runtime.model.bud import load_model, save_model
from budwood.runtime.model.logs import read_conversations, read_turns, write_logs

FIELDS = list(ENTITIES.columns)


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{label:<48}{time.process_time() - start:8.3f} s", flush=True)


def made_up_rows(count: int) -> list[tuple[str, float, str, str]]:
    draw = Random(0).randint
    return [
        (
            f"Place {n}",
            draw(1, 9999) / 100,
            f"20{draw(10, 26)}-03-{draw(10, 28)}",
            f"t{draw(1, 90)}",
        )
        for n in range(count)
    ]


def write_tables(folder: Path, count: int) -> list[Path]:
    rows = made_up_rows(count)
    paths = [folder / f"{count}.{suffix}" for suffix in ("csv", "jsonl", "db")]
    with paths[0].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([FIELDS, *rows])
    with paths[1].open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(FIELDS, row, strict=True))) + "\n" for row in rows)
    with closing(sqlite3.connect(paths[2])) as database, database:
        database.execute(f"CREATE TABLE places ({', '.join(FIELDS)})")
        database.executemany("INSERT INTO places VALUES (?, ?, ?, ?)", rows)
    return paths


def time_tables(folder: Path, count: int) -> None:
    for path in write_tables(folder, count):
        with timed(f"table of {count:,} rows, {path.suffix}"):
            table = build_table(read_sheet(path, expect=FIELDS), ENTITIES, SLOTS)
    model = replace(small_model(), table=table)
    with timed(f"save a model with {count:,} rows"):
        save_model(model, folder / "model.bud")
    with timed(f"load a model with {count:,} rows"):
        load_model(folder / "model.bud")


def time_fresh_rows() -> None:
    rows = [dict(zip(FIELDS, row, strict=True)) for row in made_up_rows(10)]
    with timed("10 fresh rows, 1,000 times"):
        for _ in range(1000):
            table_from_rows(rows, ENTITIES, SLOTS)


def time_logs(folder: Path) -> None:
    path = dstc2_logs("train")
    with timed("DSTC2's training log"):
        read_conversations(path)
    turns = list(read_turns(path))
    copies = (
        msgspec.structs.replace(turn, conversation=f"{copy}-{turn.conversation}")
        for copy in range(76)
        for turn in turns
    )
    count = write_logs(folder / "long.jsonl", copies)
    with timed(f"sample 50,000 of {count:,} turns"):
        read_conversations(folder / "long.jsonl", limit=50_000)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        time_fresh_rows()
        time_logs(Path(scratch))
        for size in (10_000, 1_000_000):
            time_tables(Path(scratch), size)

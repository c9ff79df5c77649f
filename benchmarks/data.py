"""Where the public corpora are. Their licences keep them out of this repository."""

import os
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from budwood.runtime.importers import dstc2

# A folder with `data/` (one subfolder for each corpus) and `bots/` (the bots measured on them).
CORPORA = Path(os.environ.get("BUDWOOD_CORPORA", Path(__file__).parents[2] / "shared"))
DATA = CORPORA / "data"
BOTS = CORPORA / "bots"
CACHE = Path(__file__).parents[1] / "build" / "data"

Split = Literal["train", "dev"]


def dstc2_folder() -> Path:
    """The unpacked corpus."""
    folder = CACHE / "dstc2"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with (
            TemporaryDirectory(dir=CACHE) as scratch,
            tarfile.open(DATA / "dstc2" / "dstc2_traindev.tar.gz") as archive,
        ):
            archive.extractall(Path(scratch, "dstc2"), filter="data")
            if not folder.exists():  # another process may have been quicker
                Path(scratch, "dstc2").rename(folder)
    return folder


def dstc2_flist(split: Split) -> Path:
    return dstc2_folder() / "scripts" / "config" / f"dstc2_{split}.flist"


def dstc2_calls(split: Split) -> list[Path]:
    """Each call's folder, with its log.json and label.json, in the order of `dstc2_logs`."""
    return dstc2.find_calls(dstc2_folder(), dstc2_flist(split))


def dstc2_logs(split: Split) -> Path:
    """The split as a log, imported again whenever the importer has changed."""
    logs = CACHE / f"dstc2_{split}.jsonl"
    if not logs.exists() or logs.stat().st_mtime < Path(dstc2.__file__).stat().st_mtime:
        dstc2.import_dstc2(dstc2_folder(), logs, flist=dstc2_flist(split))
    return logs

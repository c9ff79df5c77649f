"""Writing outputs safely: whole or not at all, and never over an input."""

import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from budwood.dsl.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def write_whole(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    A file that is replaced keeps its permissions, and a link to it stays a link.
    """
    target = _destination(path)
    with _draft_for(target) as draft:
        try:
            with draft.open("xb") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as error:
            if error.filename not in (None, str(draft), str(target)):
                raise  # about some other file that the block used
            raise InputError(path, f"cannot be written: {error.strerror or error}") from error


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Raise, before the work is done, if `output` is an input by any path, or cannot be a file."""
    _destination(output)
    for source in inputs:
        with suppress(OSError):  # what does not exist cannot be overwritten
            if source is not None and Path(output).samefile(source):
                raise InputError(
                    output, f"would overwrite the input {source}; choose another output"
                )


def _destination(path: StrPath) -> Path:
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise InputError(path, "cannot be written: its folder does not exist")
        # Renaming onto a device such as /dev/null would replace the device.
        if target.exists() and not target.is_file():
            raise InputError(path, "cannot be written: it is a folder or a device, not a file")
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from error
    return target


@contextmanager
def _draft_for(target: Path) -> Iterator[Path]:
    """A name to write under, which does not outlast the block."""
    stem = f".{target.name[:40]}."
    draft = target.parent / f"{stem}{os.urandom(6).hex()}.tmp"
    with _sweeping(target.parent, f"{glob.escape(stem)}{'[0-9a-f]' * 12}.tmp"):
        try:
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _sweeping(folder: Path, pattern: str) -> Iterator[None]:
    """Delete the drafts that killed writers left, and keep others from deleting this block's.

    Writers share a lock on the folder, so whoever can have it alone knows that none is alive.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, lock)
                with suppress(OSError):
                    for stray in list(folder.glob(pattern)):
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        stray.unlink()
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield

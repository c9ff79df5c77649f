"""Writing outputs safely: whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from budwood.dsl.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def write_whole(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    A file that is replaced keeps its permissions, and a link to it stays a link.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name[:40]}.{os.urandom(6).hex()}.tmp"
    try:
        # Renaming onto a device such as /dev/null would replace the device.
        if target.exists() and not target.is_file():
            raise InputError(path, "cannot be written: it is a folder or a device, not a file")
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
        missing = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if missing else error.strerror or error
        raise InputError(path, f"cannot be written: {cause}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Raise if `output` is one of the inputs, by whatever path or link."""
    for source in inputs:
        with suppress(OSError):  # what does not exist cannot be overwritten
            if source is not None and Path(output).samefile(source):
                raise InputError(
                    output, f"would overwrite the input {source}; choose another output"
                )

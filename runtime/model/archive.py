"""A zip of named files that is written repeatably, and read only within a limit."""

import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import StrPath, write_whole

MAX_UNPACKED_BYTES = 2 * 2**30

# Besides its own error, zipfile answers damage with whatever its arithmetic or a codec raises.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Archive:
    def __init__(self, path: StrPath, packed: zipfile.ZipFile, size: int) -> None:
        self.path = path
        self._packed = packed
        self._entries = {entry.filename: entry for entry in packed.infolist()}
        _check_size(path, sum(entry.file_size for entry in packed.infolist()))
        # zipfile sets aside as much memory as an entry claims to take up.
        if sum(entry.compress_size for entry in packed.infolist()) > size:
            raise self.damaged("its parts claim to be larger than the file")

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def read(self, name: str) -> bytes:
        if name not in self:
            raise self.damaged(f"{name} is missing")
        entry = self._entries[name]
        # Only with these methods, and a size to stop at, is an entry held to the size it claims.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged(f"{name} is packed in an unknown way")
        try:
            with self._packed.open(entry) as file:
                return file.read(entry.file_size)
        except _DAMAGE as error:
            raise self.damaged(f"{name} cannot be unpacked") from error

    def damaged(self, cause: str) -> InputError:
        return _damaged(self.path, cause)


@contextmanager
def open_archive(path: StrPath) -> Iterator[Archive]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (closed below, outside this `try`)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    with file:
        if file.read(2) != b"PK":
            raise not_a_model(path)
        try:
            packed = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise _damaged(path, "it seems to be cut short") from error
        with packed:
            yield Archive(path, packed, file.seek(0, os.SEEK_END))


def write_archive(path: StrPath, files: Mapping[str, bytes]) -> None:
    _check_size(path, sum(map(len, files.values())))
    with write_whole(path) as file, zipfile.ZipFile(file, "w") as packed:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # dated 1980, so the bytes do not depend on the clock
            entry.external_attr = 0o644 << 16
            # Weights hardly shrink, and unpacking them would slow every start.
            method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
            packed.writestr(entry, content, method, compresslevel=1)


def not_a_model(path: StrPath) -> InputError:
    if Path(path).suffix.lower() == ".dm":
        return InputError(path, "is a bot's source, not a model; `budwood train` makes one from it")
    return InputError(path, "is not a Budwood model; expected a .bud file from `budwood train`")


def _damaged(path: StrPath, cause: str) -> InputError:
    return InputError(path, f"the model is damaged or altered: {cause}; restore it from a copy")


def _check_size(path: StrPath, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(path, f"unpacks to {size:,} bytes; the limit for a model is 2 GB")

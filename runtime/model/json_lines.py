"""Streaming typed records from and to JSON Lines, plain or gzipped."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from budwood.dsl.errors import InputError
from budwood.runtime.model.exports import tidy, unwrap
from budwood.runtime.model.files import StrPath, write_whole

MAX_LINE_BYTES = 2**20
# Real logs shrink 10 to 50 times. Only the same few bytes, over and over, shrink this much.
MAX_GZIP_RATIO = 250
_HARMLESS_BYTES = 4 * 2**20
_BLOCK_BYTES = 2**18
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_ONE_A_LINE = "expected one whole {...} object on each line (`jq -c '.[]'` splits an array)"

Record = TypeVar("Record")


def read_records(path: StrPath, kind: type[Record]) -> Iterator[tuple[int, Record]]:
    """Each record with its line number. Blank lines and unknown keys are passed over."""
    # Not strict: databases export booleans as 0 and 1, and decimals as strings.
    decode = msgspec.json.Decoder(kind, strict=False).decode
    lines = (line for block in _blocks(path) for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        if len(line) > MAX_LINE_BYTES:
            hint = f"; {_ONE_A_LINE}" if line.startswith(b"[") else ""
            raise InputError(path, f"the line is longer than the limit of 1 MB{hint}", number)
        # On any line, since files are often joined end to end.
        line = line.removeprefix(codecs.BOM_UTF8)
        try:
            record = decode(line)
        except _UNREADABLE:
            if not (line := unwrap(line)):
                continue
            try:
                record = msgspec.convert(tidy(msgspec.json.decode(line)), kind, strict=False)
            except _UNREADABLE as error:
                raise InputError(path, _explain(error, line), number) from error
        yield number, record


def write_lines(path: StrPath, lines: Iterable[bytes]) -> int:
    """Write the lines whole or not at all, and count them. The same lines give the same bytes."""
    with write_whole(path) as file:
        if not _is_gzipped(path):
            return sum(1 for _ in map(file.write, lines))
        with gzip.GzipFile(
            filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0
        ) as packed:
            return sum(1 for _ in map(packed.write, lines))


def _is_gzipped(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".gz"


def _blocks(path: StrPath) -> Iterator[bytes]:
    """Runs of whole lines. A line over the limit is cut short, but is still over the limit."""
    try:
        with Path(path).open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if _is_gzipped(path) else file
            while block := stream.read(_BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES + 2):
                yield block
                if stream is not file and stream.tell() > max(
                    _HARMLESS_BYTES, MAX_GZIP_RATIO * file.tell()
                ):
                    raise InputError(
                        path, f"unpacks to more than the limit of {MAX_GZIP_RATIO} times its size"
                    )
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(path, "is cut short, damaged or not a gzip file") from error
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error


def _explain(error: Exception, line: bytes) -> str:
    if isinstance(error, RecursionError):
        return "the line is nested too deeply"
    if isinstance(error, UnicodeDecodeError) or b"\0" in line or line.startswith(b"\x1f\x8b"):
        return "this is not UTF-8 text; expected JSON Lines (named .gz, if it is gzipped)"
    if not line.startswith(b"{") or line == b"{" or "trailing characters" in str(error):
        return _ONE_A_LINE
    if isinstance(error, msgspec.ValidationError):
        cause = re.sub(r" - at `\$\.?", " at `", str(error))
        return cause.replace("Object missing required", "missing").replace("Expected", "expected")
    detail = str(error).removeprefix("JSON is malformed: ")
    detail = detail.replace("Input data was truncated", "it is cut short")
    return f"the line is not valid JSON: {detail}"

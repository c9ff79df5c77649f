"""Reading another system's JSON file into typed values."""

import gzip
import re
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from budwood.dsl.errors import InputError

# The corpora come in files of a few megabytes.
MAX_CHARACTERS = 128 * 2**20

T = TypeVar("T")


def read_json(path: Path, shape: type[T], what: str) -> T:
    """`what` says what the file should be. It may be gzipped."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise InputError(path, "holds more than the limit of 128 MB of JSON")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.ValidationError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"is not {what}: {error}") from error
    except msgspec.DecodeError as error:
        cause, *offset = re.split(
            r" \(byte (\d+)\)", str(error).removeprefix("JSON is malformed: ")
        )
        line = text.encode().count(b"\n", 0, int(offset[0]) if offset else None) + 1
        raise InputError(path, f"malformed JSON: {cause}", line) from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(path, f"cannot be read: {reason}") from error

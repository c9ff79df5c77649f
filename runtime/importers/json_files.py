"""Reading another system's JSON file into typed values."""

import gzip
import json
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from budwood.dsl.errors import InputError

T = TypeVar("T")


def read_json(path: Path, shape: type[T], what: str) -> T:
    """`what` says what the file should be. It may be gzipped."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            # By way of bytes, so that half of a character is refused here and not when writing.
            return msgspec.json.decode(json.dumps(json.load(file)), type=shape)
    except json.JSONDecodeError as error:
        raise InputError(path, f"malformed JSON: {error.msg}", error.lineno) from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(path, f"is not {what}: {error}") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(path, f"cannot be read: {cause}") from error

"""A learner's state as a file: a version line, a checksum, and safetensors. It holds no code.

An object lists in `KEPT` the attributes that it needs to go on. They are restored into an object
that was made with the same settings.
"""

import json
from collections import deque
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from budwood.dsl.errors import InputError
from budwood.runtime.model.files import StrPath, write_whole

FORMAT_VERSION = 1
_TITLE = b"Budwood checkpoint "
_REST = "rest.json"

_LEAST_PAUSE = 10.0  # seconds
_PAUSE_FOR_WORK = 20  # so that saving a large learner takes a small share of the time


def next_due(started: float, ended: float) -> float:
    """When to save again, after a save that took from one of these times to the other."""
    return ended + max(_LEAST_PAUSE, _PAUSE_FOR_WORK * (ended - started))


def save(learner: object, settings: dict[str, Any], path: StrPath) -> None:
    """It describes users' conversations, so only its owner may read it."""
    with write_whole(path) as file:
        Path(file.name).chmod(0o600)
        file.write(_snapshot(learner, settings))


def restore(learner: object, settings: dict[str, Any], path: StrPath) -> None:
    arrays = safetensors.numpy.load(_read_body(path))
    rest = json.loads(arrays.pop(_REST).tobytes())
    for name, value in settings.items():
        if (stored := rest["settings"].get(name)) != value:
            cause = f"was made with the {name} {stored}, and this run has {value}"
            raise InputError(path, f"{cause}; remove it, or choose another checkpoint")
    for place, owner, name, value in _attributes(learner, ""):
        if isinstance(value, dict):
            for key, array in arrays.items():
                if key.startswith(f"{place}/"):
                    _put(value, key.removeprefix(f"{place}/"), array)
        elif isinstance(value, np.random.Generator):
            value.bit_generator.state = rest[place]
        elif isinstance(value, deque):
            value.extend(rest[place])
        else:
            setattr(owner, name, arrays[place] if place in arrays else rest[place])


def _snapshot(learner: object, settings: dict[str, Any]) -> bytes:
    arrays: dict[str, Any] = {}
    rest: dict[str, Any] = {"settings": settings}
    for place, _, _, value in _attributes(learner, ""):
        if isinstance(value, dict):
            arrays |= {f"{place}/{key}": np.ascontiguousarray(each) for key, each in value.items()}
        elif isinstance(value, np.ndarray):
            arrays[place] = np.ascontiguousarray(value)
        elif isinstance(value, np.random.Generator):
            rest[place] = dict(value.bit_generator.state)
        else:
            rest[place] = list(value) if isinstance(value, deque) else value
    arrays[_REST] = np.frombuffer(json.dumps(rest).encode(), np.uint8)
    body = safetensors.numpy.save(arrays)
    return b"%b%d\n%b\n%b" % (_TITLE, FORMAT_VERSION, sha256(body).hexdigest().encode(), body)


def _read_body(path: StrPath) -> bytes:
    with Path(path).open("rb") as file:
        title, checksum = file.readline(100), file.readline(100)
        if not title.startswith(_TITLE):
            raise InputError(path, "is not a checkpoint from `budwood learn`")
        if title != b"%b%d\n" % (_TITLE, FORMAT_VERSION):
            raise InputError(path, f"is not of format version {FORMAT_VERSION}, which this reads")
        body = file.read()
    if sha256(body).hexdigest().encode() != checksum.strip():
        raise InputError(path, "the checkpoint is damaged; restore it from a copy, or remove it")
    return body


def _attributes(owner: Any, prefix: str) -> Iterator[tuple[str, object, str, Any]]:
    for name in owner.KEPT:
        if hasattr(value := getattr(owner, name), "KEPT"):
            yield from _attributes(value, f"{prefix}{name}.")
        else:
            yield prefix + name, owner, name, value


def _put(arrays: dict[str, Any], key: str, array: Any) -> None:
    if key in arrays:
        arrays[key][...] = array  # torch may be looking at the same memory
    else:
        arrays[key] = array

"""Reading a YAML file, within a limit on what its aliases stand for."""

import math
import warnings
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, ScalarNode
from ruamel.yaml.error import MarkedYAMLError, ReusedAnchorWarning
from ruamel.yaml.reader import ReaderError

from budwood.dsl.errors import InputError
from budwood.runtime.importers.rasa.nodes import Node

_MOST_GROWTH = 20
_HARMLESS_SIZE = 200_000


def read_yaml(path: Path, project: Path) -> Node:
    try:
        text = path.read_text(encoding="utf-8-sig")
        with warnings.catch_warnings(action="ignore", category=ReusedAnchorWarning):
            raw = YAML(typ="safe", pure=True).compose(text)
        size = 0 if raw is None else _size(raw, {})
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(path, "this is not UTF-8 text", line) from error
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(path, f"malformed YAML: {cause}", mark and mark.line + 1) from error
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(path, "malformed YAML: there is a control character", line) from error
    except RecursionError as error:
        raise InputError(path, "malformed YAML: it is nested too deeply") from error
    except (ValueError, OverflowError, AssertionError) as error:
        # As ruamel answers an escape that is no character, or an unknown %YAML version.
        raise InputError(path, f"malformed YAML: {error}") from error
    if size > max(_HARMLESS_SIZE, _MOST_GROWTH * len(text)):
        raise InputError(
            path, f"its aliases spell out to more than the limit of {_MOST_GROWTH} times its size"
        )
    return Node(path, path.relative_to(project).as_posix(), 1, raw)


def _size(raw: Any, sizes: dict[Any, float]) -> float:
    """About how many characters a value would take without aliases."""
    if isinstance(raw, ScalarNode):
        return 1 + len(raw.value)
    if raw not in sizes:
        sizes[raw] = math.inf  # if it holds itself
        children = chain.from_iterable(raw.value) if isinstance(raw, MappingNode) else raw.value
        sizes[raw] = sum((_size(child, sizes) for child in children), 1.0)
    return sizes[raw]

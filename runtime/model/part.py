"""The form in which anything learned is stored."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Part:
    """JSON and arrays: no pickle and no code."""

    data: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

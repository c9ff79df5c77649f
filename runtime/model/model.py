"""A trained bot: what a .bud file holds."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import msgspec

from budwood.compiler.program import Program
from budwood.compiler.table import Table
from budwood.runtime.model.network import Network
from budwood.runtime.model.part import Part


@dataclass(frozen=True)
class Origin:
    """One step in a model's lineage."""

    method: str  # such as "imitate", "reinforce", "graft", "distil" or "learn"
    seed: int
    parent: str | None = None  # the id of the model that the step started from
    # The binding rules, by their text, that `satisfaction` covers after this step.
    rules: tuple[str, ...] = ()
    # What the step changed, in names and counts. Never a user's words.
    summary: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    program: Program
    table: Table | None
    network: Network
    language: Part
    lineage: tuple[Origin, ...]  # oldest first
    id: str = ""  # a digest of all but the lineage, unless given

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", self._digest())

    def grafted_from(self) -> set[str]:
        """The models whose conversations' memories are valid in this one."""
        ancestors = {self.id}
        for origin in reversed(self.lineage):
            if origin.method != "graft" or origin.parent is None:
                break
            ancestors.add(origin.parent)
        return ancestors

    def _digest(self) -> str:
        digest = hashlib.sha256(self.program.model_dump_json().encode())
        for column in self.table.columns.items() if self.table else ():
            digest.update(msgspec.json.encode(column))
        for part in (self.network.to_part(), self.language):
            digest.update(msgspec.json.encode(part.data, order="sorted"))
            for name in sorted(part.arrays):
                digest.update(part.arrays[name].tobytes())
        return digest.hexdigest()[:16]

"""What compiling a .dm file gives."""

from dataclasses import dataclass
from pathlib import Path

from budwood.compiler.program import Program
from budwood.compiler.table import Table


@dataclass(frozen=True)
class Bot:
    program: Program
    table: Table | None = None
    utterances: tuple[Path, ...] = ()
    sources: tuple[Path, ...] = ()  # every file that it was made from: .dm, table and utterances

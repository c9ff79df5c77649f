"""A bot's entities, stored by column."""

from dataclasses import dataclass

from budwood.dsl.values import Value

Cell = Value | tuple[Value, ...] | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class Table:
    """Columns by field name (see `Entities`), with each cell in its slot's stored form."""

    columns: dict[str, list[Cell]]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def row(self, position: int) -> Row:
        return {field: cells[position] for field, cells in self.columns.items()}

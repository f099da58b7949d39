"""Tables at the terminal."""

from rich.cells import cell_len

from plyforge.diagrams.pages import TextTable


def table_text(table: TextTable) -> str:
    """Aligned columns. Nothing is cut off or taken for markup."""
    rows = [table.head, *table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in table.text_columns else room + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows)

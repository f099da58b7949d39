"""What the reports share: tables of text, and a page that has no script and fetches nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em } h2 { font-size: 1.25em; margin-top: 2.2em }
.wide { overflow-x: auto } .text { text-align: left }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .7em; text-align: right; border-bottom: 1px solid #8885 }
th:first-child, td:first-child { padding-left: 0 }
@media (width < 34em) { table { font-size: .72em } th, td { padding-inline: .35em } }
"""


class TextTable(NamedTuple):
    """The columns numbered in `text_columns` hold words, and the others numbers."""

    head: list[str]
    rows: list[list[str]]
    text_columns: Sequence[int] = (0,)


def table_html(table: TextTable) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = (' class="text"' if i in table.text_columns else "" for i in range(len(cells)))
        written = (f"<{tag}{k}>{escape(c)}</{tag}>" for k, c in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(written)}</tr>\n"

    body = "".join(row(cells, "td") for cells in table.rows)
    return f'<div class="wide"><table>\n{row(table.head, "th")}{body}</table></div>'


def page_html(title: str, style: str, body: Iterable[str]) -> str:
    """`title` is plain text, and the parts of `body` are HTML."""
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}{style}</style></head><body>",
            f"<h1>{escape(title)}</h1>",
            *body,
            "</body></html>\n",
        ]
    )

"""Markdown tables, and their marked blocks in the page."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from kspfly.errors import InputError

Row = Mapping[str, object]  # its cells, by their columns' headings


def table(rows: Iterable[Row]) -> str:
    rows = list(rows)
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, *([cell(row.get(heading, "")) for heading in headings] for row in rows)]
    first, *rest = (f"| {' | '.join(cells)} |" for cells in lines)
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def show(rows: Iterable[Row]) -> None:
    """A table that is too long for the page, such as one by aircraft."""
    if rows := list(rows):
        print(f"\n{table(rows)}", flush=True)


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f} %"


def write_block(page: Path, name: str, text: str) -> None:
    opening, closing = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, _, rest = page.read_text("utf-8").partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise InputError(f"{page} has no block for {name}. Add {opening.strip()} and {closing}.")
    page.write_text(f"{before}{opening}{text}\n{closing}{after}", "utf-8")


def cell(value: object) -> str:
    """A float gets three significant figures."""
    if isinstance(value, float):
        rounded = float(f"{value:.3g}")
        return f"{rounded:,.0f}" if abs(rounded) >= 100 else f"{rounded:g}"
    return f"{value:,}" if type(value) in (int, np.int64) else str(value)

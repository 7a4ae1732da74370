"""What the commands show in the terminal. Piped output gets plain lines."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    console.print(text, soft_wrap=True)


def quoted(word: object) -> str:
    """For a command to copy. Double quotes are the only ones that every shell knows."""
    return f'"{word}"' if re.search(r"[^\w./\\:=-]", str(word)) else str(word)


def point_at_logs(*logs: Path | None) -> None:
    if paths := [quoted(log) for log in logs if log]:
        say(f"To replay it: kspfly report {' '.join(paths)}")


def figure(value: float, unit: str) -> str:
    if math.isnan(value):
        return "-"
    if unit == "share":
        return f"{value:.2%}"
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{number} {unit}".strip()


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """A table with a column for each key. Numbers are set to the right."""
    table = Table(box=box.SIMPLE_HEAD)
    for name, value in rows[0].items():
        table.add_column(
            name, justify="left" if isinstance(value, str) else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(
            *(f"{cell:,.6g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        )
    console.print(table)

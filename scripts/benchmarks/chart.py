"""The ratios as bars."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from benchmarks.result import Result


def draw(results: Sequence[Result], path: Path) -> None:
    figure = Figure(figsize=(9, 1.1 + 0.6 * len(results)), layout="constrained")
    axes, rows = figure.subplots(), range(len(results))
    ratios = [median(result.ratios) for result in results]
    axes.barh(rows, [ratio - 1 for ratio in ratios], 0.55, left=1, color="#1f6fb2")
    for row, result in enumerate(results):
        axes.text(1.12 * max(ratios[row], 1), row, result.ratio_text, va="center", weight="bold")
    axes.set_yticks(
        rows, [f"{result.work}\nagainst {result.peer}" for result in results], fontsize=9
    )
    axes.set(xscale="log", xlim=(0.8 * min(*ratios, 1), 2.5 * max(*ratios, 1)))
    axes.set(xlabel="times as fast as the peer", ylim=(len(results) - 0.4, -0.6))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)

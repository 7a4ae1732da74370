"""The tables and the plot that a sweep leaves in its folder."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes

from kspfly.telemetry.csv_export import write_rows
from kspfly_agents.sweep.summary import Combination, Curve, Row
from kspfly_agents.training.curves import TITLES, along_steps, picture

_MOST_ROWS = 60  # combinations for which the plot grows


def write_outputs(combinations: Sequence[Combination], figure: str, out: Path) -> None:
    """`figure` is the score that the runs are judged by."""
    titles = {
        "training/reward": TITLES["training/reward"],
        f"validation/{figure}": f"{figure} on the validation seeds",
    }
    curves = [{key: line for key in titles if (line := each.curve(key))} for each in combinations]
    points = (each.curve_rows(own) for each, own in zip(combinations, curves, strict=True))
    _write_table([row for each in combinations for row in each.run_rows], out / "sweep.csv")
    _write_table([each.row for each in combinations], out / "summary.csv")
    _write_table([row for rows in points for row in rows], out / "curves.csv")
    titles = {key: title for key, title in titles.items() if any(key in own for own in curves)}

    run = combinations[0].runs[0].settings
    title = f"{run.task}, {run.learner}: interquartile means over the seeds, with 95 % intervals"
    final = f"{figure} in the final evaluation, with a dot for each seed"
    heights = [2.4] * len(titles) + [0.6 + 0.3 * min(len(combinations), _MOST_ROWS)]
    with picture(out / "sweep.png", title, [*titles.values(), final], heights) as panels:
        for axes, key in zip(panels, titles, strict=False):
            _draw_curves(axes, [own.get(key) for own in curves])
        _draw_finals(panels[-1], combinations, figure)


def _write_table(rows: Sequence[Row], path: Path) -> None:
    blank = dict.fromkeys(key for row in rows for key in row)  # some runs may lack a figure
    write_rows([blank | row for row in rows], path)


def _draw_curves(axes: Axes, curves: Sequence[Curve | None]) -> None:
    for index, curve in enumerate(curves):
        if curve:
            (middle, low, high), colour = curve.iqm, f"C{index}"
            axes.fill_between(curve.steps, low, high, color=colour, alpha=0.2, linewidth=0)
            axes.plot(curve.steps, middle, ".-" if len(middle) < 20 else "-", color=colour)
    along_steps(axes)


def _draw_finals(axes: Axes, combinations: Sequence[Combination], figure: str) -> None:
    for index, each in enumerate(combinations):
        middle, low, high = (each.row[figure + end] for end in ("", "_low", "_high"))
        colour = f"C{index}"
        if low is not None:
            axes.barh(index, high - low, 0.6, low, color=colour, alpha=0.25)
        axes.plot(each.finals(figure), [index] * len(each.runs), ".", color=colour)
        axes.plot([middle] * 2, [index - 0.3, index + 0.3], color=colour, linewidth=2)
    axes.use_sticky_edges = False
    labels = [f"{each.label:.70}" for each in combinations]
    labels = [label.replace(", ", ",\n", len(labels) < 5) for label in labels]
    axes.set_yticks(range(len(labels)), labels, parse_math=False, fontsize=8)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    for index, text in enumerate(axes.get_yticklabels()):  # they are the curves' legend too
        text.set_color(f"C{index}")

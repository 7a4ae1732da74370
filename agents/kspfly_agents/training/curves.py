"""The learning-curve picture."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

_PANELS = {
    "training/reward": ("Reward per step, while exploring", "-"),
    "training/episode_seconds": ("Length of a training episode, s", "-"),
    "validation/return": ("Return on the validation seeds", "o-"),
    "agent/loss": ("Loss", "-"),
}


def draw_curves(title: str, history: Sequence[Mapping[str, float]]) -> bytes:
    """A PNG with one panel for each main figure that the history holds."""
    shown = [key for key in _PANELS if any(key in row for row in history)] or [*_PANELS][:1]
    figure = Figure(figsize=(7.5, 0.8 + 1.9 * len(shown)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for axes, key in zip(panels, shown, strict=True):
        label, style = _PANELS[key]
        rows = [row for row in history if key in row]
        axes.plot(
            [row["steps"] for row in rows], [row[key] for row in rows], style, color="#1f6fb2"
        )
        axes.set_title(label, loc="left", fontsize=10)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set(xlabel="steps", xlim=(0, None))
    panels[-1].xaxis.set_major_formatter(EngFormatter())
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()

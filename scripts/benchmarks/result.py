"""One piece of work, as done by kspfly and by a peer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Result:
    work: str
    ours: Sequence[float]  # one figure for each round
    target: float  # for the ratio, or without a peer, for the figure
    peer: str = ""
    theirs: Sequence[float] = ()
    is_time: bool = False  # so less is better
    unfinished: bool = False  # the peer was stopped, so its figure and the ratio are lower bounds

    @property
    def ratios(self) -> list[float]:
        pairs = zip(self.ours, self.theirs, strict=True)
        return [theirs / ours if self.is_time else ours / theirs for ours, theirs in pairs]

    @property
    def ratio_text(self) -> str:
        return f"{'over ' * self.unfinished}{_figure(median(self.ratios))}"

    def as_row(self) -> str:
        spread, peer, ratio = self.ours, "", ""
        if self.peer:
            spread, ratio = self.ratios, self.ratio_text
            peer = f"{self.peer}: {'over ' * self.unfinished}{_figure(median(self.theirs))}"
        rounds = f"{_figure(min(spread))} to {_figure(max(spread))}" if len(spread) > 1 else "one"
        cells = self.work, _figure(median(self.ours)), peer, ratio, rounds, _figure(self.target)
        return f"| {' | '.join(cells)} |"


def in_turn(rounds: int, *measures: Callable[[], float]) -> list[tuple[float, ...]]:
    """Each one's figures, after a round to warm up. Turns make a drifting machine fair."""
    figures = [[each() for each in measures] for _ in range(rounds + 1)]
    return list(zip(*figures[1:], strict=True))


def _figure(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"

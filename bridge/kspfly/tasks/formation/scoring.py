"""How well a formation holds together: its scores, and which wingmen cannot keep their place."""

import math

import numpy as np

from kspfly.flight.relative import rows_of
from kspfly.flight.station_keeping.picture import Picture
from kspfly.flight.telemetry import reading
from kspfly.flight.vectors import length
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks import scorecard
from kspfly.tasks.formation.slots import IN_SLOT
from kspfly.tasks.spec import Score

STEEP = 20.0  # degrees of the lead's bank
STEADY = 2.0  # m/s relative to the slot, below which a wingman has joined and is not just passing
_BAND = (IN_SLOT,)

STRAGGLING = "straggling"  # the detail, (worlds, wingmen): an index into REPORTS
REPORTS = (
    "is back in its slot",
    "cannot keep up at full throttle, and will rejoin when it can",
    "cannot slow down enough, and will rejoin when it can",
)
BEHIND, AHEAD = 1, 2
_ASTRAY = 60.0  # m behind or ahead of the slot
_REPORT_SECONDS = (0.0, 8.0, 15.0)  # before each; engines are slow, and there is no airbrake
_NEAR_STALL = 11.0  # degrees of attack

SCORES = (
    Score("collisions", "sum"),
    scorecard.CRASHES,
    Score("lost", "sum"),
    Score("slot_rms", "mean", "m"),
    Score("worst_slot_rms", "max", "m"),
    Score("worst_final_error", "max", "m"),
    Score("closest", "min", "m"),
    Score("least_steep_share", "min", "share"),
    Score("join_seconds", "mean", "s"),
)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


class Scorecard:
    """Arrays are (worlds,), and `errors` (worlds, wingmen) m from the slots."""

    def __init__(self, worlds: int, settle_seconds: float) -> None:
        self._settle = settle_seconds
        self.losses = np.zeros((worlds, 3))  # wingmen that collided, crashed or got lost
        self.closest = np.zeros(worlds)  # m between any two aircraft
        own = "steep_seconds", "joining", "joins", "join_seconds"
        self._cards = scorecard.blank_cards(worlds, _BAND, *own)

    def restart(self, mask: Mask, closest: Floats) -> None:
        self.losses[mask] = self._cards[mask] = 0
        self.closest[mask] = closest[mask]

    def note_orders(self, mask: Mask, errors: Floats, broken: Mask, elapsed: Floats) -> None:
        """At the start too. Nothing is scored during a break."""
        cards = self._cards
        cards["counted_from"][mask] = np.where(broken, np.inf, elapsed + self._settle)[mask]
        cards["joining"][mask] = ((errors.max(axis=1) > IN_SLOT) & ~broken)[mask]
        cards["joins"][mask] += cards["joining"][mask]

    def add(
        self, picture: Picture, errors: Floats, present: Mask, elapsed: Floats, dt: Floats
    ) -> None:
        """`present` is (worlds, aircraft)."""
        _add(self._cards, picture.views, rows_of(picture.now), errors, present, elapsed, dt)

    def scores(self, errors: Floats, elapsed: Floats) -> Floats:
        """(worlds, scores)."""
        cards, rms = self._cards, np.empty(len(errors))
        _fill_rms(cards, rms)
        steep = cards["steep_seconds"] / np.maximum(elapsed, 1e-9)
        join = cards["join_seconds"] / np.maximum(cards["joins"], 1)
        return np.column_stack(
            [self.losses, rms, rms, errors.max(axis=1), self.closest, steep, join]
        )


@inlined
def _of_the_team(errors: Floats) -> tuple[float]:
    squares = 0.0
    for error in errors:
        squares += error * error
    return (math.sqrt(squares / len(errors)),)


@kernel
def _add(
    cards: Array,
    views: Array,
    telemetry: Floats,
    errors: Floats,
    present: Mask,
    elapsed: Floats,
    dt: Floats,
) -> None:
    for world in range(len(cards)):
        card, away = cards[world], False
        scorecard.add(card, _of_the_team(errors[world]), _BAND, elapsed[world], dt[world])
        card["steep_seconds"] += dt[world] * (abs(reading(telemetry[world, -1])["roll"]) > STEEP)
        card["join_seconds"] += dt[world] * card["joining"]
        for row in range(errors.shape[1]):
            passing = length(views[world, row]["velocity"]) > STEADY
            away |= present[world, row] and (errors[world, row] > IN_SLOT or passing)
        card["joining"] *= away


@kernel
def _fill_rms(cards: Array, rms: Floats) -> None:
    for world in range(len(cards)):
        rms[world] = scorecard.rms(cards[world], 0)


class Stragglers:
    """Wingmen whose aircraft cannot match the lead's speed. They say so, and fly on."""

    def __init__(self, worlds: int, wingmen: int) -> None:
        self.states = np.zeros((worlds, wingmen), np.int8)
        self._seconds = np.zeros((worlds, wingmen))

    def restart(self, mask: Mask) -> None:
        self.states = np.where(mask[:, None], np.int8(0), self.states)
        self._seconds[mask] = 0.0

    def watch(self, picture: Picture, dt: Floats) -> None:
        self.states = self.states.copy()
        _watch(picture.views, rows_of(picture.now), dt, self._seconds, self.states)


@kernel
def _watch(views: Array, telemetry: Floats, dt: Floats, seconds: Floats, states: Array) -> None:
    for world in range(len(states)):
        for row in range(states.shape[1]):
            view, own = views[world, row], reading(telemetry[world, row])
            ahead, gaining = view["error"][0], view["velocity"][0]
            slowest = own["throttle"] < 0.05 or own["angle_of_attack"] > _NEAR_STALL
            trouble = 0
            if ahead < -_ASTRAY and gaining < 0 and own["throttle"] > 0.9:
                trouble = BEHIND
            elif ahead > _ASTRAY and gaining > 0 and slowest:
                trouble = AHEAD
            seconds[world, row] = seconds[world, row] + dt[world] if trouble else 0.0
            if trouble and seconds[world, row] >= _REPORT_SECONDS[trouble]:
                states[world, row] = trouble
            elif length(view["error"]) < 2 * IN_SLOT:
                states[world, row] = 0

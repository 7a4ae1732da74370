"""Keeping a team together and apart between episodes. The lead is the last of its aircraft."""

from typing import Self

import numpy as np

from kspfly.errors import InputError
from kspfly.flight import relative
from kspfly.flight.autopilot import bank_towards
from kspfly.flight.station_keeping.commands import commands_of
from kspfly.flight.station_keeping.picture import COLLISION, COMFORT, LANES, Picture
from kspfly.flight.station_keeping.wingman import scripted_actions
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.numerics.arrays import Array, Floats
from kspfly.supervisor.briefing import make_aims
from kspfly.supervisor.limits import CLEARANCE

IN_SLOT, STEADY = 5.0, 1.0  # m from the slot, and m/s relative to it
SPACING = 60.0  # m between the ranks of a wedge
LEAD_BANK = 25.0  # degrees
WAITING_THROTTLE = 0.6  # the lead's most, while a wingman is LAGGING
LAGGING = 400.0  # m behind its slot
_CIRCLING_BANK = 50.0  # degrees
_NEAR = 2000.0  # m
_LOWEST_CIRCLE, _CIRCLE_SPACING = 400.0, 150.0  # m above the surface, and between two


def wedge(wingmen: int) -> Floats:
    """(wingmen, 3) m ahead of, right of and above the lead."""
    if wingmen > len(LANES):
        most = len(LANES) + 1
        raise InputError(f"Only up to {most} aircraft can be joined up. Save them with --as-is.")
    rank, side = np.arange(wingmen) // 2 + 1, (-1) ** np.arange(wingmen)
    return SPACING * np.column_stack([-rank, side * rank, 0 * rank])


def nearest_pair(flight: LiveFlight) -> tuple[float, str]:
    """The least distance between two aircraft, in metres, and their names."""
    places = relative.positions(flight.telemetry)
    gaps = np.linalg.norm(places[:, None] - places, axis=-1)
    np.fill_diagonal(gaps, np.inf)
    pair = divmod(int(gaps.argmin()), len(gaps))
    return float(gaps.min()), " and ".join(f"'{flight.aircraft[row].name}'" for row in pair)


def check_apart(flight: LiveFlight, cure: str, least: float = COLLISION) -> None:
    distance, names = nearest_pair(flight)
    if distance < least:
        raise NotFlyable(f"{names} are only {distance:.0f} m apart. {cure}")


class Escort:
    """Flies the wingmen to `slots`, as the formation task's scripted pilot does."""

    def __init__(self, flight: LiveFlight, slots: Floats) -> None:
        self._flight = flight
        self._slots = slots[None]
        self._before = self._now = Telemetry(flight.telemetry.values[None])
        self.look()

    @classmethod
    def as_they_are(cls, flight: LiveFlight) -> Self:
        from_lead = cls(flight, np.zeros((len(flight.aircraft) - 1, 3)))._picture["error"]
        return cls(flight, from_lead[0])

    @staticmethod
    def compile() -> None:
        pair = Telemetry.zeros(1, 2)
        picture = Picture.of(pair, pair, np.zeros((1, 1, 3)), np.ones((1, 2), bool))
        commands_of(scripted_actions(picture), pair, pair)
        relative.track_axes(relative.positions(pair) + 1.0, relative.velocities(pair))

    def look(self) -> None:
        """After each step."""
        if self._flight.time != self._now["time"][0, 0]:
            self._before, self._now = self._now, Telemetry(self._flight.telemetry.values[None])
        present = self._now["crashed"] == 0
        self._picture = Picture.of(self._now, self._before, self._slots, present)

    @property
    def errors(self) -> Floats:
        """(wingmen,) m from the slots."""
        return np.linalg.norm(self._picture["error"][0], axis=-1)

    @property
    def joined(self) -> bool:
        drift = np.abs(self._picture["drift"]).max()
        return bool(self.errors.max() < IN_SLOT and drift < STEADY)

    def lead_bank(self) -> float:
        """The most that the lead may bank: little, until the wingmen have room."""
        return LEAD_BANK if nearest_pair(self._flight)[0] > 0.9 * COMFORT else 3.0

    def lead_throttle(self) -> float:
        """The most that leaves the wingmen some to catch up with."""
        behind = -self._picture["error"][..., 0].min()
        return float(np.interp(behind, [IN_SLOT, LAGGING], [1.0, WAITING_THROTTLE]))

    def aims(self) -> Array:
        """(aircraft,) of AIM, with none for the lead."""
        aims = make_aims((len(self._flight.aircraft),))
        commands = commands_of(scripted_actions(self._picture), self._now, self._before)
        for name, wanted in commands._asdict().items():
            aims[name][:-1] = wanted[0, :-1]
        return aims


class Shepherd:
    """Aims for aircraft that no agent is flying: wingmen hold their places.

    With `gather`, it is for a long while, so a team keeps together whatever its lead does.
    """

    def __init__(self, flight: LiveFlight, gather: bool) -> None:
        slots, team = flight.staging.slots, len(flight.aircraft) > 1
        self._flight, self._gather = flight, gather and team
        self._escort: Escort | None = None
        if slots is not None and team:
            self._escort = Escort(flight, slots) if gather else Escort.as_they_are(flight)

    def aims(self) -> Array:
        """(aircraft,) of AIM."""
        flight = self._flight
        aims = self._circling() if self._gather else make_aims((len(flight.aircraft),))
        if self._escort and flight.heights[-1] > 1.5 * CLEARANCE:
            self._escort.look()
            aims[:-1] = self._escort.aims()[:-1]
        return aims

    def _circling(self) -> Array:
        """Around the active vessel, or the game would drop those that stray."""
        flight, now = self._flight, self._flight.telemetry
        centre = flight.aircraft.index(flight.active) if flight.active else -1
        places = relative.positions(now)
        axes = relative.track_axes(places, relative.velocities(now))
        ahead, right, _ = np.einsum("aij,aj->ia", axes, places[centre] - places)
        turn = np.degrees(np.arctan2(right, ahead)) * (np.hypot(ahead, right) > _NEAR)
        lowest = now["altitude"][centre] + max(_LOWEST_CIRCLE - flight.heights[centre], 0.0)
        rank = (np.arange(len(places)) - centre) % len(places)
        altitude = np.where(rank > 0, lowest + _CIRCLE_SPACING * rank, np.nan)
        bank = bank_towards(now, now["heading"] + turn, _CIRCLING_BANK)
        return make_aims(turn.shape, altitude=altitude, heading=now["heading"] + turn, bank=bank)

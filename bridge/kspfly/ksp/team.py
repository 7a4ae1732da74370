"""Keeping a team together and apart between episodes. The lead is the last of its aircraft."""

from typing import Self

import numpy as np

from kspfly.errors import InputError
from kspfly.flight import relative
from kspfly.flight.station_keeping.commands import Commands, commands_of
from kspfly.flight.station_keeping.picture import COLLISION, COMFORT, LANES, Picture
from kspfly.flight.station_keeping.wingman import scripted_actions
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.flight import Flight, NotFlyable
from kspfly.numerics.arrays import Floats

IN_SLOT, STEADY = 5.0, 1.0  # m from the slot, and m/s relative to it
SPACING = 60.0  # m between the ranks of a wedge
LEAD_BANK = 25.0  # degrees
WAITING_THROTTLE = 0.6  # the lead's most, while a wingman is LAGGING
LAGGING = 400.0  # m behind its slot


def wedge(wingmen: int) -> Floats:
    """(wingmen, 3) m ahead of, right of and above the lead."""
    if wingmen > len(LANES):
        most = len(LANES) + 1
        raise InputError(f"Only up to {most} aircraft can be joined up. Save them with --as-is.")
    rank, side = np.arange(wingmen) // 2 + 1, (-1) ** np.arange(wingmen)
    return SPACING * np.column_stack([-rank, side * rank, 0 * rank])


def nearest_pair(flight: Flight) -> tuple[float, str]:
    """The least distance between two aircraft, in metres, and their names."""
    places = relative.positions(flight.telemetry)
    gaps = np.linalg.norm(places[:, None] - places, axis=-1)
    np.fill_diagonal(gaps, np.inf)
    pair = divmod(int(gaps.argmin()), len(gaps))
    return float(gaps.min()), " and ".join(f"'{flight.aircraft[row].name}'" for row in pair)


def check_apart(flight: Flight, cure: str, least: float = COLLISION) -> None:
    distance, names = nearest_pair(flight)
    if distance < least:
        raise NotFlyable(f"{names} are only {distance:.0f} m apart. {cure}")


class Escort:
    """Flies the wingmen to `slots`, as the formation task's scripted pilot does."""

    def __init__(self, flight: Flight, slots: Floats) -> None:
        self._flight = flight
        self._slots = slots[None]
        self._now = Telemetry(flight.telemetry.values[None])
        self.look()

    @classmethod
    def as_they_are(cls, flight: Flight) -> Self:
        from_lead = cls(flight, np.zeros((len(flight.aircraft) - 1, 3)))._picture["error"]
        return cls(flight, from_lead[0])

    @staticmethod
    def compile() -> None:
        pair = Telemetry.zeros(1, 2)
        picture = Picture.of(pair, pair, np.zeros((1, 1, 3)), np.ones((1, 2), bool))
        commands_of(scripted_actions(picture), pair, pair)

    def look(self) -> None:
        """After each step."""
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

    def commands(self) -> Commands:
        """Each is (aircraft,), with zero for the lead."""
        wanted = commands_of(scripted_actions(self._picture), self._now, self._before)
        return Commands(*(each[0] for each in wanted))

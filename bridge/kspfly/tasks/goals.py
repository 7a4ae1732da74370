"""The altitude, airspeed and heading that each world's pilot is to reach and hold."""

from collections.abc import Mapping

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import ModelledAircraft
from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.kerbin import ATMOSPHERE_DEPTH
from kspfly.flight.recovery import CLEARANCE
from kspfly.numerics.arrays import Array, Floats, Mask

GOALS = "goals"  # the detail, (worlds, 3), with the columns below
GOAL_NAMES = ("altitude", "airspeed", "heading")
ALTITUDE, AIRSPEED, HEADING = range(3)

# Beyond these a goal is a mistake, whatever the aircraft.
_SENSIBLE = {
    "altitude": (0.0, ATMOSPHERE_DEPTH, "metres above sea level"),
    "airspeed": (10.0, 2500.0, "metres a second"),
    "heading": (-360.0, 720.0, "degrees from north"),
}


class Goals:
    """A task writes its own goals into `values`. A user's come through `command`."""

    def __init__(self, worlds: int, models: ModelledAircraft | None) -> None:
        self.values = np.zeros((worlds, len(GOAL_NAMES)))  # m, m/s, degrees
        self.commanded = np.zeros(self.values.shape, bool)  # since the world's reset
        self._models = models

    def __getitem__(self, name: str) -> Floats:
        """A view, (worlds, 1), to go with one aircraft's telemetry."""
        return self.values[:, GOAL_NAMES.index(name), None]

    def command(self, mask: Mask, goals: Mapping[str, Array]) -> list[str]:
        """As `Task.command`, for those of `goals` that it holds."""
        given = {name: goals[name] for name in GOAL_NAMES if name in goals}
        for name, values in given.items():
            _check(name, values[mask])
        wanted = self.values.copy()
        for name, values in given.items():
            wanted[mask, GOAL_NAMES.index(name)] = values[mask]
        wanted[mask, HEADING] %= 360
        limited, notes = wanted.copy(), {}
        if given.keys() - {"heading"}:
            for world in np.flatnonzero(mask).tolist():
                point = Point(*wanted[world, :HEADING].tolist())
                limited[world, :HEADING], note = self._limited(world, point)
                if note:
                    notes[world] = note
        self.commanded[mask] |= np.isin(GOAL_NAMES, list(given))
        self.commanded[mask] |= (limited != wanted)[mask]
        self.values[mask] = limited[mask]
        return _summary(notes, len(mask))

    def _limited(self, world: int, wanted: Point) -> tuple[Point, str]:
        point = wanted._replace(altitude=max(wanted.altitude, CLEARANCE))
        reasons = [f"the lowest goal is {CLEARANCE:g} m"] if point != wanted else []
        if self._models:
            name, asked = self._models.aircraft_name(world), point
            point = _holdable(self._models.envelope(world), asked)
            if point.altitude < asked.altitude:
                reasons.append(f"the {name} cannot safely hold {asked.altitude:,.0f} m")
            if point.airspeed != asked.airspeed:
                reasons.append(
                    f"the {name} cannot safely hold {asked.airspeed:,.0f} m/s at "
                    f"{point.altitude:,.0f} m"
                )
        goal = f"{point.altitude:,.0f} m and {point.airspeed:,.0f} m/s"
        return point, f"{', and '.join(reasons)}. The goal is now {goal}." if reasons else ""


def _holdable(envelope: Envelope, wanted: Point) -> Point:
    """The height stays if it can. At the very ceiling or the stall, a pilot could not even turn."""
    altitude = min(wanted.altitude, envelope.easy.ceiling)
    while not envelope.spans(altitude):
        altitude = float(envelope.altitudes[envelope.altitudes < altitude][-1])
    speed = max(wanted.airspeed, np.ceil(envelope.easy.speeds_at(altitude)[0]))
    if not envelope.holds(altitude, speed):
        speed = round(envelope.nearest_speed(altitude, speed))
    return Point(altitude, float(speed))


def _check(name: str, values: Array) -> None:
    least, most, unit = _SENSIBLE[name]
    numbers = values.dtype.kind == "f"
    wrong = values[~((least <= values) & (values <= most))] if numbers else values
    if wrong.size:
        least, most = (0, 360) if name == "heading" else (least, most)
        shown = f"{wrong[0]:,.10g}" if numbers else f"'{wrong[0]:.60}'"
        raise InputError(
            f"The {name} cannot be {shown}. Give a number of {unit}, from {least:,.0f} to "
            f"{most:,.0f}."
        )


def _summary(notes: Mapping[int, str], worlds: int, most: int = 3) -> list[str]:
    if worlds == 1:
        return list(notes.values())
    told = [f"in world {world}, {note}" for world, note in list(notes.items())[:most]]
    if len(notes) > most:
        told.append(f"the goals of {len(notes) - most} more worlds were limited too.")
    return told

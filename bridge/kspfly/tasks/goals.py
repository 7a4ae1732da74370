"""The altitude, airspeed and heading that each world's pilot is to reach and hold."""

from collections.abc import Mapping

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.air import air_at
from kspfly.flight.autopilot import airspeed_at
from kspfly.flight.backend import ModelledAircraft
from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.kerbin import ATMOSPHERE_DEPTH
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.supervisor.limits import CLEARANCE, FASTEST
from kspfly.tasks.attempt import Attempt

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
        self.attempts: dict[int, Attempt] = {}  # by world, where they are watched
        self.watched = models is None
        self._models = models

    def __getitem__(self, name: str) -> Floats:
        """A view, (worlds, 1), to go with one aircraft's telemetry."""
        return self.values[:, GOAL_NAMES.index(name), None]

    def forget_commands(self, mask: Mask) -> None:
        self.commanded[mask] = False
        self.attempts = {world: each for world, each in self.attempts.items() if not mask[world]}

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
                if self.watched:
                    self.attempts[world] = Attempt(given)
                point = Point(*wanted[world, :HEADING].tolist())
                limited[world, :HEADING], note = self._limited(world, point)
                if note:
                    notes[world] = note
        self.commanded[mask] |= np.isin(GOAL_NAMES, list(given))
        self.commanded[mask] |= (limited != wanted)[mask]
        self.values[mask] = limited[mask]
        return _summary(notes, len(mask))

    def retreat(self, now: Telemetry, heights: Floats, dt: Floats) -> tuple[Mask, list[str]]:
        """After a step: the worlds whose commands proved out of reach and were eased, and why."""
        eased, notes = np.zeros(len(dt), bool), {}
        for world, attempt in self.attempts.items():
            own, goals = Telemetry(now.values[world, 0]), self.values[world, :HEADING].tolist()
            if own["crashed"] or not (
                to := attempt.watch(own, heights[world, 0], dt[world], *goals)
            ):
                continue
            column, unit = GOAL_NAMES.index(to.name), "m" if to.name == "altitude" else "m/s"
            notes[world] = (
                f"the aircraft cannot hold {goals[column]:,.0f} {unit}: {to.reason}. "
                f"The goal is now {to.value:,.0f} {unit}."
            )
            self.values[world, column] = to.value
            eased[world] = self.commanded[world, column] = True
        return eased, _summary(notes, len(dt))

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
        fastest = np.sqrt(2 * FASTEST / max(float(air_at(point.altitude).density), 1e-6)) // 10 * 10
        if self.watched and point.airspeed > fastest:
            reasons.append(f"the air at {point.altitude:,.0f} m is too thick for more speed")
            point = point._replace(airspeed=float(fastest))
        goal = f"{point.altitude:,.0f} m and {point.airspeed:,.0f} m/s"
        return point, f"{', and '.join(reasons)}. The goal is now {goal}." if reasons else ""


def present_targets(fixed: Mapping[str, float], goals: Floats, now: Telemetry) -> dict[str, float]:
    """A task's `targets` under one world's GOALS, by telemetry name. `now` is (aircraft,)."""
    mach = float(goals[AIRSPEED] / airspeed_at(now, 1.0)[0])
    return {**fixed, **dict(zip(GOAL_NAMES, goals.tolist(), strict=True)), "mach": mach}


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

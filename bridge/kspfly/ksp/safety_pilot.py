"""The bridge's own pilot, for aircraft that no agent is flying. A team's lead is its last."""

import numpy as np

from kspfly.flight import relative
from kspfly.flight.autopilot import Autopilot
from kspfly.flight.recovery import CLEARANCE, Recovery
from kspfly.flight.station_keeping.commands import MAX_ROLL_RATE
from kspfly.flight.take_off import RunwayPilot
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.flight import Flight
from kspfly.ksp.low_pilot import LowPilot
from kspfly.ksp.piloting import STEP_TICKS
from kspfly.ksp.team import Escort
from kspfly.numerics.arrays import Floats

# The most, in degrees, seconds and metres, of an aircraft that can be left to itself.
_LEVEL = {"roll": 1.0, "pitch_rate": 1.0, "vertical_speed": 2.0}
_LEVEL_SECONDS, _TRIMMING_SECONDS = 3.0, 12.0  # at least, and at most
SAFE_HEIGHT = 350.0  # m, to which one that was taking off or landing climbs away

# A team that is not in formation circles the lead, or the game would drop those that stray.
_CIRCLING_BANK = 50.0  # degrees
_NEAR = 2000.0  # m
_LOWEST_CIRCLE, _CIRCLE_SPACING = 400.0, 150.0  # m above the surface, and between two


class SafetyPilot:
    """Levels off, and keeps clear of the ground and a stall. Wingmen hold their places.

    An aircraft that is taking off or landing is stopped if it can be, and else climbs away.

    With `gather`, it is for a long while: a team keeps together, whatever its lead does.
    """

    def __init__(self, flight: Flight, gather: bool) -> None:
        count, slots = len(flight.aircraft), flight.staging.slots
        self._flight, self._gather = flight, gather and count > 1
        self._recovery, self._autopilot = Recovery(flight.terrain, count), Autopilot(count)
        self._escort: Escort | None = None
        if slots is not None and count > 1:
            self._escort = Escort(flight, slots) if gather else Escort.as_they_are(flight)
        self._following = np.zeros(count, bool)
        self._low = [LowPilot(flight, row) for row in range(count) if flight.wheeled]
        now = flight.telemetry
        self._altitude = now["altitude"] + np.maximum(SAFE_HEIGHT - flight.heights, 0.0)
        self._fastest = now["airspeed"]
        self._level_since = flight.time
        self._recovery.look(flight.telemetry, flight.heights)
        self._recovery.engage(flight.authority)

    @staticmethod
    def compile() -> None:
        """The first use takes seconds, which an aircraft in trouble does not have."""
        Recovery(lambda latitude, _: 0 * latitude, 1).fly(np.ones((1, 3)))
        RunwayPilot(1).fly(Telemetry.zeros(1), np.ones((1, 3)), 0.0, 0.0)
        Escort.compile()

    @property
    def level(self) -> bool:
        active = self._flight.active
        if self._low and all(craft.stopped and craft.stops for craft in self._flight.ours):
            return True
        if self.climbing:
            return False
        untrimmed = active and active.can_trim and not (active.trim.sure or active.crashed)
        needed = _TRIMMING_SECONDS if untrimmed else _LEVEL_SECONDS
        return self._flight.time - self._level_since >= needed

    @property
    def climbing(self) -> bool:
        """Whether it has yet to stop on the ground, or to get well above it."""
        short = self._altitude - self._flight.telemetry["altitude"] > 0.2 * SAFE_HEIGHT
        return bool(self._low and self._flight.ours and short.any())

    def carry_on(self) -> None:
        """After a load, from the trim that it had found."""
        self._level_since = self._flight.time
        self._recovery.look(self._flight.telemetry, self._flight.heights)

    def step(self, realtime: bool) -> None:
        flight = self._flight
        now, authority = flight.telemetry, flight.authority
        goal = self._circle(now) if self._gather else {}
        if self._low and not goal:
            # It keeps the speed that it gains on the way up, so that its trim can settle.
            self._fastest = np.where(
                self.climbing, np.maximum(self._fastest, now["airspeed"]), self._fastest
            )
            goal = {
                "altitude": np.maximum(self._altitude, now["altitude"]),
                "airspeed": self._fastest,
            }
        controls = self._recovery.fly(authority, **goal, most_bank=_CIRCLING_BANK)
        if self._escort:
            self._follow(self._escort, now, controls)
        if self._low:
            self._recovery.engage(authority, np.array([not low.clear for low in self._low]))
            controls = np.array(
                [low.controls(row) for low, row in zip(self._low, controls, strict=True)]
            )
        flight.step(controls, STEP_TICKS, realtime)

        now = flight.telemetry
        self._recovery.look(now, flight.heights)
        if self._escort:
            self._escort.look()
        calm = np.all([np.abs(now[name]) < most for name, most in _LEVEL.items()], axis=0)
        if not (calm & self._recovery.recovered() | (now["crashed"] > 0)).all():
            self._level_since = flight.time

    def _follow(self, escort: Escort, now: Telemetry, controls: Floats) -> None:
        """Put in the controls of those that can safely hold their slots."""
        recovery, before = self._recovery, self._following
        safe = np.where(before, recovery.dangers() == 0, recovery.recovered(_CIRCLING_BANK))
        following = safe & (self._flight.heights[-1] > 1.5 * CLEARANCE)
        following[-1] = False
        recovery.engage(self._flight.authority, before & ~following)
        self._autopilot.engage(now, following & ~before)
        self._following = following
        wanted = escort.commands()._asdict()
        own = self._autopilot.fly(
            now, self._flight.authority, **wanted, max_roll_rate=MAX_ROLL_RATE
        )
        controls[following] = own[following]

    def _circle(self, now: Telemetry) -> dict[str, Floats]:
        """The altitude and heading of each, to stay around the active vessel."""
        flight = self._flight
        centre = flight.aircraft.index(flight.active) if flight.active else -1
        places = relative.positions(now)
        axes = relative.track_axes(places, relative.velocities(now))
        ahead, right, _ = np.einsum("aij,aj->ia", axes, places[centre] - places)
        turn = np.degrees(np.arctan2(right, ahead)) * (np.hypot(ahead, right) > _NEAR)
        lowest = now["altitude"][centre] + max(_LOWEST_CIRCLE - flight.heights[centre], 0.0)
        rank = (np.arange(len(places)) - centre) % len(places)
        altitude = np.where(rank > 0, lowest + _CIRCLE_SPACING * rank, now["altitude"])
        return {"altitude": altitude, "heading": now["heading"] + turn}

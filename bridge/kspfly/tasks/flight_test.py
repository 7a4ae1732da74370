"""The `flight-test` task: gentle manoeuvres that show how an aircraft answers its controls."""

from typing import Any

import numpy as np
from pydantic import Field

from kspfly.flight.backend import BackendProvider
from kspfly.flight.controls import AUTHORITY, CONTROLS_HIGH, CONTROLS_LOW, PITCH, THROTTLE, Controls
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.supervisor.briefing import make_aims
from kspfly.supervisor.limits import TOO_SLOW
from kspfly.supervisor.supervisor import Supervisor
from kspfly.tasks.airborne import LONGEST_EPISODE
from kspfly.tasks.flight import RawFlight, RawFlightSettings

# The legs are flown in turn: m above the start, a factor of its speed, and degrees of turn.
_LEGS = np.array(
    [
        *[(0, 1, 0), (60, 1.05, 12), (160, 1, -8), (220, 0.92, -20)],
        *[(120, 0.9, 5), (40, 0.98, 20), (0, 1.07, 0), (0, 1, -12)],
    ]
)
_LEG_SECONDS = 28.0
_BLEND_SECONDS = 14.0  # from one leg into the next, since a sudden roll upsets an unstable jet
_LEAST_SPEED, _CLIMB_SECONDS = 0.85, 4.0  # of the first speed; m of aim for each m/s above that
_SLOWEST = TOO_SLOW - 3.0
_QUIET_SECONDS = 5.0  # at first, in which the pilot finds the trim
_PULSE_SECONDS = (0.15, 1.3)  # each half of a doublet; the throttle's are four times as long
_THROTTLE_PULSE = 0.12
# The pulses begin this small, in rad/s², and grow while the aircraft swings less than it may.
_FIRST_PULSE, _MOST_PULSE = np.array([0.02, 0.05, 0.01]), 0.3  # the last in stick
_GROWTH, _SHRINKING = 0.12, 0.5  # 1/s
# RMS swings that it aims for: g and degrees of attack; degrees/s of roll; degrees of sideslip.
_SWINGS = np.array([0.25, 1.0, 6.0, 0.7])
_SIDE_LOAD = 20_000.0  # degrees of sideslip times Pa, which limits a fast jet's
_MEAN_SECONDS, _SWING_SECONDS = 4.0, 2.5


class FlightTestSettings(RawFlightSettings):
    episode_seconds: float = Field(300.0, gt=0, le=LONGEST_EPISODE)
    """Flight time after which an episode is truncated."""


class FlightTest(RawFlight):
    """`flight`, with a pilot whose logs `kspfly fit` can make a twin from.

    Pilot: `test_pilot` flies legs within 220 m above the start, 10 % of its speed and 20° of its
        heading, with the supervisor's autopilot. To that it adds doublets of random lengths on
        every control, which grow until they give about 0.25 g, 6°/s of roll and 0.7° of sideslip.
    """

    settings_type = FlightTestSettings
    pilots = ("test_pilot",)

    def __init__(
        self, settings: FlightTestSettings, worlds: int, backends: BackendProvider
    ) -> None:
        super().__init__(settings, worlds, backends)
        self._pilot = Supervisor((worlds, 1), self.backend.terrain, planet=self.capabilities.planet)
        self._first = Telemetry.zeros(worlds, 1)
        self._sizes = np.zeros((worlds, 3))  # of the sticks' pulses, in rad/s²
        self._means, self._swings = np.zeros((2, worlds, len(_SWINGS)))
        # For each control's doublet: when it began, the length of its halves, and its first sign.
        self._began, self._halves, self._signs = np.zeros((3, worlds, 4))

    def begin(self, mask: Mask) -> None:
        self._first.values[mask] = self.telemetry.values[mask]
        self._sizes[mask], self._means[mask] = _FIRST_PULSE, _swinging(self.telemetry)[mask]
        self._swings[mask] = self._halves[mask] = self._signs[mask] = 0.0
        self._began[mask] = _QUIET_SECONDS
        self._pilot.forget(mask[:, None])
        self._pilot.board(mask[:, None], self.backend.undercarriage())
        self._pilot.watch(self.telemetry, self.backend.ground(), self.backend.authority())
        self._pilot.miss(True)

    def track(self, before: Telemetry, dt: Floats) -> None:
        now, step = self.telemetry, np.minimum(dt, 1.0)[:, None]
        self._pilot.watch(now, self.backend.ground(), self.backend.authority())
        self._means += step / _MEAN_SECONDS * (off := _swinging(now) - self._means)
        self._swings += step / _SWING_SECONDS * (off**2 - self._swings)
        shares = np.sqrt(self._swings) / _SWINGS
        shares[:, 3:] *= np.maximum(_SWINGS[3] * now["dynamic_pressure"] / _SIDE_LOAD, 1.0)
        shares = np.column_stack([shares[:, :2].max(axis=1), shares[:, 2:]])
        change = np.where(shares < 1, _GROWTH * (1 - shares), _SHRINKING * (1 - shares))
        most = _MOST_PULSE * self.backend.authority()[:, 0]
        # A pilot's own swaying must not still the pulses for good.
        self._sizes = np.clip(self._sizes * np.exp(step * change), _FIRST_PULSE, most)

    def details(self) -> dict[str, Array]:
        return super().details() | {AUTHORITY: self.backend.authority()}

    def aims(self) -> dict[str, Any]:
        leg, seconds = np.divmod(self.elapsed[:, None], _LEG_SECONDS)
        last, coming = (
            _LEGS[np.maximum(each[:, 0], 0).astype(int) % len(_LEGS)] for each in (leg - 1, leg)
        )
        share = np.minimum(seconds / _BLEND_SECONDS, 1.0)
        legs = last + (coming - last) * share**2 * (3 - 2 * share)
        first, (higher, faster, turn) = self._first, legs.T[..., None]
        # A weak aircraft climbs only as fast as it keeps its speed.
        spare = np.maximum(self.telemetry["airspeed"] - _LEAST_SPEED * first["airspeed"], 0.0)
        reach = np.maximum(self.telemetry["altitude"] + _CLIMB_SECONDS * spare, first["altitude"])
        return {
            "altitude": np.minimum(first["altitude"] + higher, reach),
            "airspeed": first["airspeed"] * faster,
            "heading": first["heading"] + turn,
        }

    def scripted_actions(self, pilot: str) -> Array:
        now, aims, watches = self.telemetry, self.aims(), self._pilot.watches
        self._pilot.aim(make_aims((self.worlds, 1), **aims))
        controls = self._pilot.controls(Controls(now.controls)).primary.copy()
        # The supervisor would speed up to an easier flight than the one that is to be measured.
        holds = ~watches["unsteady"][:, 0] & (watches["slowness"][:, 0] < _SLOWEST)
        plain = self.autopilot.fly(
            now, self.backend.authority(), bank=0.0, climb=0.0, airspeed=aims["airspeed"]
        )
        controls[holds, 0, THROTTLE] = plain[holds, 0, THROTTLE]
        pulses = self._doublets() * ~watches["unsteady"]
        authority = np.maximum(self.backend.authority()[:, 0], 0.05)
        controls[:, 0, THROTTLE] += _THROTTLE_PULSE * pulses[:, THROTTLE]
        controls[:, 0, PITCH:] += self._sizes / authority * pulses[:, PITCH:]
        return np.clip(controls, CONTROLS_LOW, CONTROLS_HIGH)

    def _doublets(self) -> Floats:
        """(worlds, 4) within ±1. They are independent, so that a fit can tell them apart."""
        elapsed = self.elapsed[:, None]
        if (due := elapsed >= self._began + 2 * self._halves).any():
            drawing, shares = np.asarray(due.any(axis=1)), np.zeros((self.worlds, 2, 4))
            shares[drawing] = self.random.uniform(drawing, 0, 1, (2, 4))
            least, most = _PULSE_SECONDS
            halves = least * (most / least) ** shares[:, 0] * (4, 1, 1, 1)
            self._began = np.where(due, elapsed, self._began)
            self._halves = np.where(due, halves, self._halves)
            self._signs = np.where(due, np.sign(shares[:, 1] - 0.5), self._signs)
        return self._signs * np.where(elapsed < self._began + self._halves, 1.0, -1.0)


def _swinging(now: Telemetry) -> Floats:
    """(worlds, 4), as _SWINGS."""
    return np.hstack([now[name] for name in ("g_load", "angle_of_attack", "roll_rate", "sideslip")])

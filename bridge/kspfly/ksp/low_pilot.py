"""The safety pilot's part on and just over the ground: it stops an aircraft, or climbs away."""

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.controls import BRAKES, GEAR, STEERING, YAW
from kspfly.flight.take_off import RunwayPilot, TakeOff, steering, take_off_pitch, way_to_line
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.aircraft import Aircraft
from kspfly.ksp.flight import Flight
from kspfly.ksp.stopping import FLARE_HEIGHT, strip_under
from kspfly.numerics.arrays import Floats

STRAYING = 1.5  # degrees off its way, at which an aircraft needs its wheels steered
_CLIMB_OUT = 40.0  # m, up to which a pitch that spares the tail is held
_TOUCHDOWN_SINK, _FLARE_SECONDS = 0.8, 4.0  # m/s, and in which the rest of the height goes


class LowPilot:
    """For one aircraft. What it has decided, it keeps to."""

    def __init__(self, flight: Flight, row: int) -> None:
        self._flight, self._row = flight, row
        craft = self._craft
        now, ground = Telemetry(craft.telemetry[None]), craft.ground
        self._stopping, self._heading = craft.stops, now["heading"].copy()
        self._strip = strip_under(Telemetry(craft.telemetry), flight.runways)
        self._gear = float(ground["contact"] or ground["gear"] > 0)
        self._pilot = RunwayPilot(1)
        self._pilot.engage(now)
        self._take_off: TakeOff | None = None
        upright = abs(now["roll"]) < 15 and now["vertical_speed"] > -8
        if not self._stopping and ground["height"] < _CLIMB_OUT and upright:
            heading = self._strip.runway.heading if self._strip else self._heading
            rolling = {} if ground["contact"] else {"rotate_speed": 0.0}
            self._take_off = TakeOff(now, craft.undercarriage[None], heading, **rolling)
        self.clear = not (self._stopping or self._take_off)  # the pilot for the air has it

    @property
    def _craft(self) -> Aircraft:
        return self._flight.aircraft[self._row]  # which is another after a load

    def controls(self, in_the_air: Floats) -> Floats:
        """(7,), given what the pilot for the air would do, (4,)."""
        craft = self._craft
        now, authority = Telemetry(craft.telemetry[None]), craft.authority.value[None]
        clearance = float(craft.ground["height"] - craft.undercarriage["legs"])
        if self._stopping and clearance < 2 * FLARE_HEIGHT:
            return self._stop(now, authority, clearance)
        if self._take_off and clearance < _CLIMB_OUT:
            controls = self._take_off.controls(now, authority)[0]
            controls[STEERING] *= self._needs_steering(now, self._take_off.way(now))
            return controls
        self._stopping, self._take_off, self.clear = False, None, True
        return np.array([*in_the_air, self._gear, 0.0, 0.0])

    def _stop(self, now: Telemetry, authority: Floats, clearance: float) -> Floats:
        wheels, speed, way = self._craft.undercarriage, now["airspeed"], self._heading
        if self._strip:
            runway = self._strip.runway
            right = runway.locate(now["latitude"], now["longitude"])[1]
            way = way_to_line(np.array(runway.heading), right, speed)
        way = np.where(speed < 10, now["heading"], way)
        pitch, on_its_wheels = np.full(1, np.nan), bool(self._craft.ground["contact"])
        if not on_its_wheels:
            sink = _TOUCHDOWN_SINK + clearance / _FLARE_SECONDS
            pitch = now["pitch"] - 1.5 * np.degrees((sink + now["vertical_speed"]) / speed)
            pitch = np.minimum(pitch, take_off_pitch(wheels["stance"], wheels["tail_strike"]))
        controls = np.zeros(7)
        controls[:GEAR], controls[GEAR] = self._pilot.fly(now, authority, pitch, way)[0], 1.0
        # Full brakes would slam a raised nose down, and tip a tail-dragger over.
        level = abs(now["pitch"] - wheels["stance"]) < 3 or speed < 10
        controls[BRAKES] = on_its_wheels * (1.0 if level else 0.3)
        if self._needs_steering(now, way):
            controls[STEERING] = steering(controls[YAW], authority[0, 2], speed, now["mass"])[0]
        return controls

    def _needs_steering(self, now: Telemetry, way: Floats) -> bool:
        return self._flight.steered or bool(abs(wrapped(way - now["heading"])) > STRAYING)

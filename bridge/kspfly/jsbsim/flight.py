"""One JSBSim aircraft in flight, in our units and signs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kspfly.flight.air import SEA_LEVEL_PRESSURE
from kspfly.flight.controls import CONTROL_NAMES, THROTTLE
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import COLUMN, FIELDS
from kspfly.jsbsim.models import FOOT, POUND, POUND_FORCE, PSF, SUBSTEPS, load
from kspfly.numerics.arrays import Floats

# Its engines report nothing like the game's spool, and most follow a small move at once. So their
# throttle is made to lag the lever, and is reported as the spool.
SPOOL_SECONDS = 1.5

_DEGREE = math.degrees(1)
_GAUGES = {  # field: property, and the factor to our unit
    "latitude": ("position/lat-geod-deg", 1.0),
    "longitude": ("position/long-gc-deg", 1.0),
    "altitude": ("position/h-sl-ft", FOOT),
    "pitch": ("attitude/theta-rad", _DEGREE),
    "roll": ("attitude/phi-rad", _DEGREE),
    "heading": ("attitude/psi-rad", _DEGREE),
    "pitch_rate": ("velocities/q-rad_sec", _DEGREE),
    "roll_rate": ("velocities/p-rad_sec", _DEGREE),
    "yaw_rate": ("velocities/r-rad_sec", _DEGREE),
    "airspeed": ("velocities/vt-fps", FOOT),
    "mach": ("velocities/mach", 1.0),
    "vertical_speed": ("velocities/h-dot-fps", FOOT),
    "angle_of_attack": ("aero/alpha-rad", _DEGREE),
    "sideslip": ("aero/beta-rad", _DEGREE),
    "dynamic_pressure": ("aero/qbar-psf", PSF),
    "fuel": ("propulsion/total-fuel-lbs", POUND),
}
_STICKS = {"fcs/elevator-cmd-norm": -1.0, "fcs/aileron-cmd-norm": 1.0, "fcs/rudder-cmd-norm": -1.0}
_ACCELERATIONS = {
    **{f"accelerations/{axis}dot-ft_sec2": FOOT for axis in "uvw"},
    **{f"accelerations/{axis}dot-rad_sec2": 1.0 for axis in "qpr"},
}
_READY = {"gear/gear-cmd-norm": 0.0, "gear/gear-pos-norm": 0.0, "propulsion/magneto_cmd": 3.0}
_INTEGRATORS = [
    f"simulation/integrator/{of}/{kind}"
    for of in ("rate", "position")
    for kind in ("rotational", "translational")
]
_SETTLING_RUNS, _SETTLING_STEP = 10, 0.05  # in one round of settling; s
_MOST_SETTLING, _STEADY_THRUST = 40, 2e-5  # rounds; g in a round
_ABSURD = 1e9  # in any field: the integration has blown up


class Pose(NamedTuple):
    """Where an aircraft is put. Angles are in degrees."""

    altitude: float  # m
    airspeed: float  # m/s
    climb: float = 0.0  # m/s
    heading: float = 90.0
    bank: float = 0.0
    pitch: float = math.nan  # in place of `climb`
    latitude: float = 0.0
    longitude: float = 0.0
    attack: float = 0.0
    sideslip: float = 0.0


class JsbsimFlight:
    """Put it somewhere with `hold`, then `release` it, and then `advance`."""

    def __init__(self, aircraft: str) -> None:
        self._fdm = fdm = load(aircraft)
        self._engines = range(fdm.get_propulsion().get_num_engines())
        self._controls, self._spool, self._ticks = [0.0] * 4, 0.0, 0
        self._wreck_or_last = np.zeros(len(FIELDS))
        self._dry_mass, self.crashed = 0.0, False  # kg
        for name, value in _READY.items():
            fdm[name] = value
        self._set_engines("fcs/advance-cmd-norm", 1.0)  # a governed propeller's full speed
        self._set_engines("fcs/mixture-cmd-norm", 1.0)
        self._place(Pose(3000.0, 50.0))
        self._leans_itself = fdm["fcs/mixture-pos-norm"] != 1

    def hold(self, pose: Pose, controls: Sequence[float]) -> Floats:
        """As in a wind tunnel, until its engines and controls settle. Returns `accelerations`."""
        fdm = self._fdm
        fdm.set_trim_status(True)
        self._spool = controls[THROTTLE]
        self._set_sticks(controls)
        self._place(pose)
        self._feed_engines()
        for engine in self._engines:
            if not fdm[f"propulsion/engine[{engine}]/set-running"]:
                fdm.get_propulsion().get_engine(engine).init_running()
        fdm.run_ic()
        self._settle_engines()
        self._place(pose)
        fdm.suspend_integration()
        for _ in range(_SETTLING_RUNS):
            fdm.run()
        fdm.resume_integration()
        return self.accelerations()

    def release(self) -> None:
        fdm = self._fdm
        fdm.run_ic()
        fdm.set_trim_status(False)
        self._dry_mass = (fdm["inertia/weight-lbs"] - fdm["propulsion/total-fuel-lbs"]) * POUND

    def accelerations(self) -> Floats:
        """(6,): m/s² forward, right and down, and then rad/s² in pitch, roll and yaw."""
        return np.array([self._fdm[name] * unit for name, unit in _ACCELERATIONS.items()])

    def advance(self, controls: Sequence[float], ticks: int) -> None:
        fdm = self._fdm
        self._ticks += ticks
        if self.crashed:
            return
        self._set_sticks(controls)
        for _ in range(ticks):
            self._spool += (controls[THROTTLE] - self._spool) * TICK / SPOOL_SECONDS
            self._feed_engines()
            for _ in range(SUBSTEPS):
                fdm.run()
            if not fdm["position/h-sl-ft"] > 0 or fdm["forces/fbz-gear-lbs"]:
                self.crashed = True
                return

    def read(self) -> Floats:
        """(fields,). Where the state has ceased to be finite, it crashed at its last reading."""
        now = {field: self._fdm[name] * unit for field, (name, unit) in _GAUGES.items()}
        now["mass"] = self._dry_mass + now["fuel"]  # its own figure is a step behind
        now |= self._forces(now) | dict(zip(CONTROL_NAMES, self._controls, strict=True))
        now |= {"heading": now["heading"] % 360, "spool": self._spool, "time": 0, "crashed": 0}
        values = np.array([now[field] for field in FIELDS])
        if np.abs(values).max() < _ABSURD:
            self._wreck_or_last = values
        else:
            self.crashed = True
        values = self._wreck_or_last.copy()
        values[COLUMN["time"]], values[COLUMN["crashed"]] = self._ticks * TICK, self.crashed
        return values

    def _forces(self, now: dict[str, float]) -> dict[str, float]:
        total, engines, wheels = (
            [self._fdm[f"forces/fb{axis}-{source}-lbs"] * POUND_FORCE for axis in "xyz"]
            for source in ("total", "prop", "gear")
        )
        felt = np.subtract(total, wheels)  # N, in the body's frame
        if engines[0] < 0:  # a windmilling propeller is drag, as thrust has no sign
            engines = [0.0] * 3
        air, path = felt - engines, _path(now["angle_of_attack"], now["sideslip"])
        drag = -float(air @ path)
        return {
            "drag": drag,
            "lift": math.hypot(*(air + drag * path)),
            "thrust": math.hypot(*engines),
            "g_load": math.hypot(*felt) / (now["mass"] * STANDARD_GRAVITY),
        }

    def _place(self, pose: Pose) -> None:
        path, bank = _path(pose.attack, pose.sideslip), math.radians(pose.bank)
        pitch = math.radians(pose.pitch)
        if math.isnan(pitch):
            below = path[1] * math.sin(bank) + path[2] * math.cos(bank)
            rise = pose.climb / (pose.airspeed * math.hypot(path[0], below))
            pitch = math.atan2(below, path[0]) + math.asin(min(max(rise, -1.0), 1.0))
        velocity = path * pose.airspeed / FOOT
        conditions = {
            "lat-geod-deg": pose.latitude,
            "long-gc-deg": pose.longitude,
            "h-sl-ft": pose.altitude / FOOT,
            "psi-true-deg": pose.heading,
            "theta-rad": pitch,
            "phi-rad": bank,
            **{f"{axis}-fps": speed for axis, speed in zip("uvw", velocity, strict=True)},
        }
        for name, value in conditions.items():
            self._fdm[f"ic/{name}"] = value
        self._fdm.run_ic()

    def _settle_engines(self) -> None:
        """JSBSim's own way takes such long steps that a propeller's governor hunts for ever."""
        fdm, thrust = self._fdm, math.inf
        methods = {name: fdm[name] for name in _INTEGRATORS}
        for name in methods:
            fdm[name] = 0  # none, so time passes and the aircraft stays
        fdm["propulsion/fuel_freeze"] = True
        fdm.set_dt(_SETTLING_STEP)
        for _ in range(_MOST_SETTLING):
            for _ in range(_SETTLING_RUNS):
                fdm.run()
            before, thrust = thrust, fdm["forces/fbx-prop-lbs"] / fdm["inertia/weight-lbs"]
            if not abs(thrust - before) > _STEADY_THRUST:
                break
        fdm.set_dt(TICK / SUBSTEPS)
        fdm["propulsion/fuel_freeze"] = False
        for name, method in methods.items():
            fdm[name] = method

    def _set_sticks(self, controls: Sequence[float]) -> None:
        self._controls = list(controls)
        for (name, sign), stick in zip(_STICKS.items(), controls[1:], strict=True):
            self._fdm[name] = sign * stick

    def _feed_engines(self) -> None:
        self._set_engines("fcs/throttle-cmd-norm", self._spool)
        if not self._leans_itself:  # a pilot leans a piston engine's mixture as the air thins
            thinning = self._fdm["atmosphere/P-psf"] * PSF / SEA_LEVEL_PRESSURE
            self._set_engines("fcs/mixture-cmd-norm", min(thinning, 1.0))

    def _set_engines(self, name: str, value: float) -> None:
        for engine in self._engines:
            self._fdm[f"{name}[{engine}]"] = value


def _path(attack: float, sideslip: float) -> Floats:
    """(3,): the direction of flight in the body's frame, from the air angles in degrees."""
    alpha, beta = math.radians(attack), math.radians(sideslip)
    level = math.cos(beta)
    return np.array([math.cos(alpha) * level, math.sin(beta), math.sin(alpha) * level])

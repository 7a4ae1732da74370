"""Puts an aircraft into steady flight, or says what it can fly instead."""

import math
from typing import Any

import jsbsim

from kspfly.errors import InputError
from kspfly.jsbsim.flight import JsbsimFlight, Pose
from kspfly.jsbsim.models import air_at
from kspfly.jsbsim.settings import JsbsimSettings
from kspfly.jsbsim.survey import Survey, survey
from kspfly.jsbsim.trim import find_trim, hold

_HIGH, _LOW = 3000.0, 1000.0  # m: the usual altitudes of fast aircraft and of slow ones
_FAST = 100.0  # m/s
_BAND = 1000.0  # m between the altitudes that are surveyed for `authority`
_OTHERS = "Choose another, such as f16, 737 or c172p."


def pose_of(start: Any) -> Pose:
    """From one START record."""
    asked = {name: float(start[name]) for name in Pose._fields if name in start.dtype.names}
    if math.isnan(asked["airspeed"]):
        asked["airspeed"] = float(start["mach"] * air_at(start["altitude"]).sound_speed)
    return Pose(**{name: value for name, value in asked.items() if not math.isnan(value)})


def launch(aircraft: str, pose: Pose) -> JsbsimFlight | None:
    """In trim, but rolled and tilted as the pose says. A new model keeps nothing of any other."""
    flight = JsbsimFlight(aircraft)
    if (trim := find_trim(flight, pose)) is None:
        return None
    hold(flight, pose, trim)
    flight.release()
    return flight


def survey_near(aircraft: str, altitude: float) -> Survey:
    """The nearest below in which it flies. `usual_pose` has made sure of the lowest."""
    bands = range(max(round(altitude / _BAND), 1), 0, -1)
    return next(found for band in bands if (found := survey(aircraft, band * _BAND)).speeds.size)


def usual_pose(settings: JsbsimSettings) -> Pose:
    """The level flight that the settings name, and that suits the aircraft where they do not."""
    name, altitude, airspeed = settings.aircraft, settings.altitude, settings.airspeed
    try:
        low = survey(name, _LOW)
    except jsbsim.BaseError as error:
        cause = f"JSBSim cannot run its {name} ({str(error).strip()})."
        raise InputError(f"{cause} {_OTHERS}", "jsbsim.aircraft") from None
    if low.speeds.size < 2:
        cause = f"No steady, level flight was found for JSBSim's {name}."
        raise InputError(f"{cause} {_OTHERS}", "jsbsim.aircraft")
    altitude = altitude or (_HIGH if low.cruise > _FAST else _LOW)
    there = survey(name, altitude)
    pose = Pose(altitude, airspeed or (there if there.speeds.size else low).cruise)
    if launch(name, pose) is None:
        cure = f"jsbsim.altitude={_LOW:.0f} and jsbsim.airspeed={low.cruise:.0f} would do."
        raise InputError(f"{_limits(name, pose)} {cure}")
    return pose


def refusal(aircraft: str, pose: Pose, usual: Pose) -> InputError:
    mach = usual.airspeed / air_at(usual.altitude).sound_speed
    return InputError(
        f"{_limits(aircraft, pose)} It flies well at {usual.altitude:,.0f} m and "
        f"{usual.airspeed:.0f} m/s. Reset with those as the options 'altitude' and 'airspeed', or "
        f"with 'engage', or change the task's settings: target_altitude={usual.altitude:.0f} and "
        f"target_mach={mach:.2f} if it has a target, or else start.altitude={usual.altitude:.0f} "
        f"and start.airspeed={usual.airspeed:.0f}."
    )


def _limits(aircraft: str, pose: Pose) -> str:
    speeds = survey(aircraft, pose.altitude).speeds
    there = "It holds no speed at that altitude."
    if speeds.size:
        there = f"There it flies level from about {speeds[0]:.0f} to {speeds[-1]:.0f} m/s."
    climbing = f", climbing at {pose.climb:.0f} m/s" * bool(pose.climb)
    return (
        f"JSBSim's {aircraft} cannot fly steadily at {pose.altitude:,.0f} m and "
        f"{pose.airspeed:.0f} m/s{climbing}. {there}"
    )

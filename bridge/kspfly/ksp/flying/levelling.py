"""The state of handing back: the supervisor flies until the player can have the aircraft calm."""

import time

import numpy as np

from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.team import Shepherd
from kspfly.numerics.arrays import Mask
from kspfly.supervisor.limits import CLEAR
from kspfly.supervisor.states import Event
from kspfly.supervisor.supervisor import STEP_TICKS

LEVELLING_SECONDS = 30.0  # at most, by the game's clock and by the wall's
CLEARING_SECONDS = 90.0  # likewise, before that, to stop on the ground or climb away from it
SAFE_HEIGHT = 350.0  # m, to which one that was taking off or landing climbs away
# The most, in degrees, seconds and metres, of an aircraft that can be left to itself.
_LEVEL = {"roll": 1.0, "pitch_rate": 1.0, "vertical_speed": 2.0}
_LEVEL_SECONDS, _TRIMMING_SECONDS = 3.0, 12.0  # at least, and at most
_GLIDING_BANK = 10.0  # degrees


def level_off(flight: LiveFlight, realtime: bool) -> None:
    shepherd, supervisor = Shepherd(flight, gather=False), flight.supervisor
    lowest = flight.telemetry["altitude"] - flight.heights + SAFE_HEIGHT * flight.wheeled
    fastest, level_since = flight.telemetry["airspeed"], flight.time
    began = cleared = np.array([flight.time, time.monotonic()])
    flight.levelled = False
    while flight.ours and not (flight.active and flight.active.crashed):
        now, clocks = flight.telemetry, np.array([flight.time, time.monotonic()])
        ours = flight.is_ours & (now["crashed"] == 0)
        stopped = np.array([craft.stopped and craft.stops for craft in flight.aircraft])
        short = ours & ~stopped & (lowest - now["altitude"] > 0.2 * SAFE_HEIGHT)
        if short.any() and (clocks - began).max() < CLEARING_SECONDS:
            cleared = clocks
        if short.any() or not (_is_level(flight) | stopped | ~ours).all():
            level_since = flight.time
        flight.levelled = stopped[ours].all() or flight.time - level_since >= _needed(flight)
        if flight.levelled or (clocks - cleared).max() > LEVELLING_SECONDS or _glides(flight):
            break
        aims = shepherd.aims()
        if flight.wheeled:  # it keeps the speed that it gains on the way up, for its trim to settle
            fastest = np.where(short, np.maximum(fastest, now["airspeed"]), fastest)
            aims["altitude"], aims["airspeed"] = np.maximum(lowest, now["altitude"]), fastest
        supervisor.aim(aims)
        flight.step(flight.supervised(), STEP_TICKS, realtime)
        flight.check_winning()
        flight.check_undisturbed()
    supervisor.tell(Event.STEADY)


def _is_level(flight: LiveFlight) -> Mask:
    now, watches = flight.telemetry, flight.supervisor.watches[0]
    calm = np.all([np.abs(now[name]) < most for name, most in _LEVEL.items()], axis=0)
    return calm & ~watches["unsteady"] & (watches["gradient"] < CLEAR)


def _needed(flight: LiveFlight) -> float:
    active = flight.active
    untrimmed = active and active.can_trim and not active.trim.sure
    return _TRIMMING_SECONDS if untrimmed else _LEVEL_SECONDS


def _glides(flight: LiveFlight) -> bool:
    """Without power, every second costs the player height. So level wings must do."""
    now, gliders = flight.telemetry, [bool(one.powerless) for one in flight.aircraft]
    flying = gliders & flight.is_ours & ~np.array([one.stops for one in flight.aircraft])
    diving = now["vertical_speed"] < -0.3 * now["airspeed"]
    return bool((flying & (np.abs(now["roll"]) < _GLIDING_BANK) & ~diving).any())

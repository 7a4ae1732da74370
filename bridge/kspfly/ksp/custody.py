"""Somebody is always flying: an agent, the autopilot or the player. Or else the game is paused."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kspfly.errors import KspflyError, StateError, UnavailableError
from kspfly.flight.kerbin import TICK
from kspfly.flight.lease import Lease
from kspfly.flight.telemetry import COLUMN
from kspfly.ksp import procedures as krpc
from kspfly.ksp.aircraft import Aircraft
from kspfly.ksp.flight import BrokenOff, Flight
from kspfly.ksp.game import Game
from kspfly.ksp.handover import is_low, needs_sas
from kspfly.ksp.parking import free_steering
from kspfly.ksp.safety_pilot import SafetyPilot
from kspfly.ksp.transport import CallFailed, Silence

log = logging.getLogger(__name__)

LEVELLING_SECONDS = 30.0  # at most, by the game's clock and by the wall's
CLEARING_SECONDS = 90.0  # likewise, before that, to stop on the ground or climb away from it
STEERING_CURE = "If your keys do not steer its wheels, quicksave and quickload when it is safe."
_LAST_FUEL = 0.01  # of the tanks
_RETRY_SECONDS = 0.5
_GRACE_SECONDS = 2.0  # after a load, in which a whole aircraft can look missing


class Custody:
    """A thread that watches the flight that was boarded last, between its pilot's turns."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._flight: Flight | None = None
        self._turn = threading.RLock()  # of whoever flies
        self._recall = Lease()  # ends the autopilot's turn
        self._wake = threading.Event()
        self._left_at = 0.0  # on the monotonic clock
        self._interval = game.settings.silence_seconds / 10
        self._deserted = False  # its pilot will not be back soon
        self._closed = False
        threading.Thread(target=self._watch, name="kspfly-custody", daemon=True).start()

    @contextmanager
    def turn(self, flight: Flight) -> Iterator[None]:
        """The autopilot stands aside meanwhile. Afterwards it watches `flight`, if boarded."""
        self._recall.ending.set()
        with self._turn:
            self._recall.ending.clear()
            try:
                yield
            finally:
                if flight.boarded:
                    if self._flight and self._flight is not flight:
                        self._flight.boarded = False
                    self._flight, self._deserted = flight, False
                    self._left_at = time.monotonic()
                if self._deserted or flight.broken_off:
                    self._wake.set()

    def take_over(self, flight: Flight) -> None:
        """Have the autopilot fly from now until the next turn."""
        if flight is self._flight:
            self._deserted = True
            self._wake.set()

    def let_go(self, flight: Flight, level_off: bool, realtime: bool) -> None:
        """In a turn: pause the game, give the aircraft back, and leave the flight's `notice`."""
        if not flight.boarded:
            return
        with suppress(UnavailableError, StateError), _leased(flight, Lease()):
            pilot = None
            if (level_off or flight.steered) and not flight.broken_off and _can_be_flown(flight):
                _level_off(flight, pilot := SafetyPilot(flight, gather=False), realtime)
            if flight.steered and free_steering(flight):
                pilot = pilot or SafetyPilot(flight, gather=False)
                pilot.carry_on()
                _level_off(flight, pilot, realtime)
        why = f"{flight.broken_off} " if flight.broken_off else ""
        if flight.hand_back():
            flight.notice = why + _how_to_take_over(flight)
        elif not flight.player:
            flight.notice = why + "The game could not be paused. Check on your aircraft."
        if flight.boarded:  # so the thread goes on trying
            flight.broken_off = flight.broken_off or "The game does not answer."

    def end_flight(self) -> None:
        """In a turn: let go of whatever the autopilot still has."""
        if (flight := self._flight) and flight.boarded:
            self.let_go(flight, level_off=False, realtime=True)
            log.warning("%s", flight.notice or "the wingmen are given back")

    def close(self) -> None:
        """If a turn does not end in time, it is for the watchdog to pause the game."""
        self._closed = True
        self._recall.ending.set()
        self._wake.set()
        if self._turn.acquire(timeout=self._game.settings.answer_seconds):
            try:
                self.end_flight()
            finally:
                self._turn.release()

    def _watch(self) -> None:
        while not self._closed:
            self._wake.wait(min(self._interval, _RETRY_SECONDS))
            self._wake.clear()
            with self._turn:
                flight = self._flight
                if self._recalled or not (flight and flight.boarded):
                    continue
                try:
                    self._look_after(flight)
                except Exception:
                    log.exception("the autopilot failed, so the game is paused")
                    flight.broken_off = "The bridge's autopilot failed. Its log says why."
                    self.end_flight()

    @property
    def _recalled(self) -> bool:
        return self._closed or self._recall.ending.is_set()

    def _look_after(self, flight: Flight) -> None:
        """Fly until somebody wants a turn, or until the flight cannot go on."""
        try:
            if not flight.broken_off and (self._deserted or self._is_neglected(flight)):
                self._fly(flight)
        except UnavailableError as reason:
            if self._recalled or (flight.lease.ending.is_set() and not flight.player):
                return
            flight.broken_off = str(reason)
            log.warning("the flight was broken off: %s", reason)
        if flight.broken_off and flight.player:
            self._keep_wingmen(flight)
        elif flight.broken_off:
            self.end_flight()

    def _is_neglected(self, flight: Flight) -> bool:
        if time.monotonic() - self._left_at < self._interval:
            return False
        now, paused = self._game.connection.call(krpc.time(), krpc.paused())
        if (gap := now - flight.time) < -TICK:
            raise BrokenOff("A save was loaded in the game.")
        if neglected := gap > self._game.settings.silence_seconds and not paused:
            log.warning("the agent has been silent for %.1f s, so the autopilot flies", gap)
        return neglected

    def _fly(self, flight: Flight) -> None:
        # The agent's return must not cut a wait short that only a new connection can end.
        with _leased(flight, self._recall if flight.player else flight.lease):
            if not flight.player:
                self._game.clock.forget_pause()  # in lock-step, the player has ended ours
            pilot = SafetyPilot(flight, gather=True)
            while not self._recalled:
                pilot.step(realtime=True)
                if flight.disturbance and not flight.player:
                    raise BrokenOff(flight.disturbance)
                if _is_over(flight):
                    self.end_flight()
                    return

    def _keep_wingmen(self, flight: Flight) -> None:
        """The player flies on, so take up their wingmen again, after any load that is under way."""
        game, flown_at, loading_at = self._game, time.monotonic(), time.monotonic()
        while flight.boarded and not self._recalled:
            boarded = False
            try:
                with _leased(flight, self._recall):
                    game.connect()
                    game.check_scene()
                    if not game.connection.ask(krpc.active_vessel()):
                        raise BrokenOff("The game is loading.")
                    game.memory.whole_parts.clear()
                    flight.look()
                    flight.require_airborne()
                    flight.board(stop=False)
                boarded = True
                self._fly(flight)
            except KspflyError as reason:
                now = time.monotonic()
                flown_at = now if boarded else flown_at
                if boarded or isinstance(reason, BrokenOff | CallFailed | Silence):
                    loading_at = now
                late = now > min(flown_at + game.settings.load_seconds, loading_at + _GRACE_SECONDS)
                if late and not self._recalled:
                    log.warning("the wingmen cannot be flown: %s", reason)
                    self.end_flight()
                self._recall.ending.wait(_RETRY_SECONDS / 5)


@contextmanager
def _leased(flight: Flight, lease: Lease) -> Iterator[None]:
    """Its session may be over, and is then no reason to stop."""
    own, flight.lease = flight.lease, lease
    try:
        yield
    finally:
        flight.lease = own


def _can_be_flown(flight: Flight) -> bool:
    game = flight.game
    if not game.connected or game.clock.paused_by_player():
        return False
    # Else a save has been loaded, and is not ours to fly.
    return bool(game.connection.ask(krpc.time()) >= flight.time - TICK)


def _level_off(flight: Flight, pilot: SafetyPilot, realtime: bool) -> None:
    for seconds, going_on in (
        (CLEARING_SECONDS, lambda: pilot.climbing),
        (LEVELLING_SECONDS, lambda: flight.ours),
    ):
        until, deadline = flight.time + seconds, time.monotonic() + seconds
        while (
            going_on() and not pilot.level and flight.time < until and time.monotonic() < deadline
        ):
            pilot.step(realtime)


def _is_over(flight: Flight) -> bool:
    active, fuel = flight.active, COLUMN["fuel"]
    dry = any(craft.telemetry[fuel] < _LAST_FUEL * craft.fuel_capacity for craft in flight.ours)
    return dry or not flight.ours or bool(active and active.ours and active.crashed)


def _how_it_is_left_low(craft: Aircraft) -> str:
    if craft.stopped:
        return f"'{craft.name}' is stopped, with its brakes on and its throttle shut."
    speed = f"{craft.telemetry[COLUMN['airspeed']]:.0f} m/s"
    if craft.brakes_to_a_stop:
        return (
            f"'{craft.name}' is rolling at {speed}, with brakes and SAS on and its throttle shut."
        )
    return f"'{craft.name}' is very low at {speed}, with SAS on and full throttle. Climb at once."


def _how_to_take_over(flight: Flight) -> str:
    active = flight.active
    if active and active.ours and active.crashed:
        return (
            f"The game is paused. '{active.name}' has crashed: revert the flight, or load a save."
        )
    told = ["The game is paused. To take over, press Esc in the game."]
    if active and active.ours and is_low(active):
        told.append(_how_it_is_left_low(active))
    elif active and active.ours and not (flight.broken_off or active.on_surface):
        now = active.telemetry
        told.append(
            f"'{active.name}' is at {now[COLUMN['altitude']]:,.0f} m and "
            f"{now[COLUMN['airspeed']]:.0f} m/s."
        )
        if active.trim_writes():
            told.append("It is trimmed to fly about level; Alt+X centres the trim.")
        elif needs_sas(active):
            told.append("It is not trimmed, so SAS is on.")
        else:
            told.append("It is not trimmed, so hold its nose up, or press T for SAS.")
    if flight.steered:
        told.append(STEERING_CURE)
    if others := [f"'{craft.name}'" for craft in flight.ours if craft is not active]:
        told.append(f"Nobody flies {', '.join(others)} then, though SAS is on.")
    return " ".join(told)

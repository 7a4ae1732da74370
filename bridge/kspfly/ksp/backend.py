"""The game behind the Backend protocol."""

import contextlib
import logging
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from kspfly.errors import InputError, UnavailableError
from kspfly.flight.backend import Advance
from kspfly.flight.ground import GROUND, UNDERCARRIAGE
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp import procedures as krpc
from kspfly.ksp import wind_tunnel
from kspfly.ksp.custody import Custody
from kspfly.ksp.flight import BrokenOff, Flight, NotFlyable
from kspfly.ksp.parking import hold_still, park, start_engines
from kspfly.ksp.resets import Resetter
from kspfly.numerics.arrays import Array, Floats, Mask, Seeds

log = logging.getLogger(__name__)

_PLACE = ("latitude", "longitude")
_OVERRUN_REPORT_INTERVAL = 30.0  # s of flight
_MOST_GAP = 1.0  # s for which the game may have run since we let go, if we are to go on
_WINGMEN_KEPT = (
    "The bridge's autopilot keeps your wingmen with you, until another flight claims them. "
    "Stopping the bridge pauses the game."
)


class KspBackend:
    def __init__(
        self, flight: Flight, custody: Custody, realtime: bool, release: contextlib.ExitStack
    ) -> None:
        self.steps = 0
        self.overruns = 0  # real-time steps that ran more than a tick long
        self._flight = flight
        self._custody = custody
        self._lease = flight.lease
        self._game = flight.game
        self._realtime = realtime or flight.player is not None
        self._release = release
        self._resetter = Resetter(flight)
        self._telemetry = Telemetry.zeros(1, len(flight.roles))
        self._authority: Floats = np.ones((1, len(flight.roles), 3))
        self._heights: Floats = np.zeros((1, len(flight.roles)))
        self._ground: Array = np.zeros((1, len(flight.roles)), GROUND)
        self._undercarriage: Array = np.zeros((1, len(flight.roles)), UNDERCARRIAGE)
        self._cold = False  # its engines wait for the first step, as a task may yet refuse to fly
        self._flown = False
        self._options: tuple[str, ...] = ()  # that the user gave for the coming reset
        self._under_way = False
        self._time = 0.0  # the game's, at what we last reported
        self._closed = False
        self._report_due = -np.inf

    def check_options(self, names: Collection[str]) -> None:
        if self._flight.player:
            refused, why = list(names), "the player is flying, so the flight is taken as it is"
        elif len(self._flight.roles) > 1:
            refused, why = list(names), "a team begins as its start save has it"
        elif "pitch" in names:
            refused, why = ["pitch"], "its autopilot flies to a level start"
        else:
            self._game.connect()
            refused = [name for name in _PLACE if name in names and not self._resetter.can_teleport]
            why = "that takes a teleport, which needs kRPC 0.7.0 and ksp.reset=auto"
        if refused:
            listed = " or ".join(f"'{name}'" for name in refused)
            raise InputError(f"The game cannot start at a given {listed}: {why}. Leave it out.")
        self._options = tuple(names)

    def reset(self, mask: Mask, starts: Array | None, seeds: Seeds) -> Telemetry:
        flight = self._flight
        parked = starts is not None and bool(starts["on_ground"].any())
        asked, self._options = self._options, ()
        if parked and asked:
            raise InputError(
                f"The game cannot start on the ground at a given '{asked[0]}': it takes the "
                "aircraft as it is parked. Leave that out."
            )
        if starts is not None and len(flight.roles) == 1 and not (flight.player or parked):
            self.check_options([name for name in _PLACE if not np.isnan(starts[name]).all()])
            self._options = ()
        with self._custody.turn(flight):
            self._under_way = False
            self._game.connect()
            self._game.check_scene()
            if starts is None or flight.player:
                self._engage()
            elif parked:
                park(flight, as_it_is=not self._flown)
            else:
                self._resetter.reset(starts[0])
            self._cold = any(craft.on_surface for craft in flight.ours)
            self._undercarriage = np.array([[craft.undercarriage for craft in flight.aircraft]])
            self._under_way, flight.broken_off = True, None
            self._report_due = -np.inf
            return self._observe()

    def advance(self, controls: Floats, ticks: int) -> Advance:
        flight = self._flight
        with self._custody.turn(flight):
            if self._under_way and not flight.broken_off:
                try:
                    return self._fly(controls[0], ticks)
                except (UnavailableError, NotFlyable) as reason:
                    self._break_off(reason)
        return Advance(
            Telemetry(self._telemetry.values.copy()), np.zeros(1), np.zeros(1, bool), True
        )

    def authority(self) -> Floats:
        return self._authority.copy()

    def heights(self) -> Floats:
        return self._heights.copy()

    def ground(self) -> Array:
        return self._ground.copy()

    def undercarriage(self) -> Array:
        return self._undercarriage.copy()

    def terrain(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        with self._custody.turn(self._flight):
            try:
                return self._flight.terrain(latitude, longitude)
            except UnavailableError as reason:
                if not self._under_way:
                    raise
                self._break_off(reason)  # which the next step reports
        return np.zeros(np.broadcast(latitude, longitude).shape)

    def lift_and_drag(self, mach: Floats, attack: Floats) -> Floats | None:
        flight, flows = self._flight, np.zeros((len(mach), len(wind_tunnel.FLOW)))
        flows[:, 0], flows[:, 1] = mach, attack
        with self._custody.turn(flight):
            if not (connection := self._game.connection).offers(krpc.air_loads_at):
                return None
            return wind_tunnel.in_game(connection, flight.aircraft[0], flows, flight.time)[:, :2]

    def pause(self) -> None:
        flight = self._flight
        if flight.player:
            self._custody.take_over(flight)
            return
        with self._custody.turn(flight):
            # In lock-step nothing is touched, so that a learner who comes back can go on.
            self._custody.let_go(flight, self._under_way and self._realtime, self._realtime)

    def close(self) -> None:
        if self._closed:
            return
        self._closed, flight = True, self._flight
        if self.overruns:
            log.warning("%d of %d steps overran in real time", self.overruns, self.steps)
        with self._release:
            if flight.player:
                self._custody.take_over(flight)
                why = f"{flight.broken_off} " if flight.broken_off else ""
                self._lease.notice = why + _WINGMEN_KEPT if flight.boarded else flight.notice
                return
            with self._custody.turn(flight):
                self._custody.let_go(flight, self._under_way, self._realtime)
                if not flight.boarded:
                    flight.hand_back()  # which ends a hold that a failed boarding has left
            self._lease.notice = flight.notice

    def _fly(self, controls: Floats, ticks: int) -> Advance:
        flight, before = self._flight, self._time
        # Then the controls answer an old observation, and the agent must first see a new one.
        relieved = flight.time > before
        if not flight.boarded and flight.ours:
            self._take_up_again()
        if relieved and not self._realtime:
            self._game.clock.stop()
        if not relieved:
            if self._cold:
                start_engines(flight)
            self._cold, self._flown = False, True
            dt = flight.step(controls, ticks, self._realtime)
            if flight.disturbance:
                raise BrokenOff(flight.disturbance)
            self.steps += 1
            if self._realtime and dt > (ticks + 1.5) * TICK:
                self._note_overrun(dt, ticks)
        return Advance(
            self._observe(),
            np.array([flight.time - before]),
            np.array([not relieved]),
            relieved=relieved,
            active_lost=flight.active is not None and flight.active.crashed,
        )

    def _break_off(self, reason: Exception) -> None:
        if not self._flight.broken_off:
            self._flight.broken_off = str(reason)
            log.warning("the flight was broken off: %s", reason)

    def _take_up_again(self) -> None:
        gap = self._game.connection.ask(krpc.time()) - self._flight.time
        if not -TICK < gap < _MOST_GAP:
            self._flight.notice = ""
            raise BrokenOff("The player has taken the flight over.")
        self._game.clock.notice_pause()
        self._flight.take_controls()

    def _engage(self) -> None:
        flight = self._flight
        if flight.player:
            self._game.clock.forget_pause()
        else:
            self._game.clock.notice_pause()
        self._game.memory.whole_parts.clear()  # whatever the player has now is whole
        flight.look()
        if not flight.wheeled:
            flight.require_airborne()
        flight.board(stop=not self._realtime)
        hold_still(flight)
        if not any(craft.on_surface for craft in flight.ours):
            flight.prepare()

    def _observe(self) -> Telemetry:
        self._telemetry = Telemetry(self._flight.telemetry.values[None])
        self._authority, self._heights = self._flight.authority[None], self._flight.heights[None]
        self._ground = np.array([[craft.ground for craft in self._flight.aircraft]])
        self._time = self._flight.time
        return Telemetry(self._telemetry.values.copy())

    def _note_overrun(self, dt: float, ticks: int) -> None:
        self.overruns += 1
        if self._flight.time > self._report_due:
            self._report_due = self._flight.time + _OVERRUN_REPORT_INTERVAL
            log.warning(
                "overrun: a step of %.2f s took %.2f s, as the agent or the game was late "
                "(%d of %d steps so far)",
                *(ticks * TICK, dt, self.overruns, self.steps),
            )

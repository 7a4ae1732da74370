"""The game behind the Backend protocol."""

import contextlib
import logging
from collections.abc import Collection

import numpy as np

from kspfly.errors import InputError, UnavailableError
from kspfly.flight.backend import Advance
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.flight import BrokenOff, Flight
from kspfly.ksp.resets import Resetter
from kspfly.numerics.arrays import Array, Floats, Mask, Seeds

log = logging.getLogger(__name__)

_PLACE = ("latitude", "longitude")
_OVERRUN_REPORT_INTERVAL = 30.0  # s of flight


class KspBackend:
    def __init__(self, flight: Flight, realtime: bool, release: contextlib.ExitStack) -> None:
        self.steps = 0
        self.overruns = 0  # real-time steps that ran more than a tick long
        self._flight = flight
        self._game = flight.game
        self._realtime = realtime or flight.player is not None
        self._release = release
        self._resetter = Resetter(flight)
        self._telemetry = Telemetry.zeros(1, len(flight.roles))
        self._authority: Floats = np.ones((1, len(flight.roles), 3))
        self._under_way = False
        self._engaged = False
        self._closed = False
        self._report_due = -np.inf

    def check_options(self, names: Collection[str]) -> None:
        if self._flight.player:
            refused, why = list(names), "the player is flying, so the flight is taken as it is"
        elif len(self._flight.roles) > 1:
            refused, why = list(names), "a team begins as its start save has it"
        else:
            self._game.connect()
            refused = [name for name in _PLACE if name in names and not self._resetter.can_teleport]
            why = "that takes a teleport, which needs kRPC 0.7.0 and ksp.reset=auto"
        if refused:
            listed = " or ".join(f"'{name}'" for name in refused)
            raise InputError(f"The game cannot start at a given {listed}: {why}. Leave it out.")

    def reset(self, mask: Mask, starts: Array | None, seeds: Seeds) -> Telemetry:
        flight = self._flight
        if starts is not None and len(flight.roles) == 1 and not flight.player:
            self.check_options([name for name in _PLACE if not np.isnan(starts[name]).all()])
        self._under_way = False
        self._game.connect()
        self._game.check_scene()
        self._engaged = starts is None or flight.player is not None
        if starts is None or flight.player:
            self._engage()
        else:
            self._resetter.reset(starts[0])
        self._under_way = True
        self._report_due = -np.inf
        return self._observe()

    def advance(self, controls: Floats, ticks: int) -> Advance:
        if self._under_way:
            active = self._flight.active
            try:
                dt = self._flight.step(controls[0], ticks, self._realtime)
                if self._flight.disturbance:
                    raise BrokenOff(self._flight.disturbance)
            except UnavailableError as reason:
                self._under_way = False
                log.warning("the flight was broken off: %s", reason)
            else:
                self.steps += 1
                if self._realtime and dt > (ticks + 1.5) * TICK:
                    self._note_overrun(dt, ticks)
                lost = active is not None and active.crashed
                return Advance(self._observe(), np.array([dt]), np.ones(1, bool), active_lost=lost)
        return Advance(
            Telemetry(self._telemetry.values.copy()), np.zeros(1), np.zeros(1, bool), True
        )

    def authority(self) -> Floats:
        return self._authority.copy()

    def heights(self) -> Floats:
        return self._flight.heights[None]

    def pause(self) -> None:
        if self._flight.boarded and not self._flight.player and self._game.connected:
            with contextlib.suppress(UnavailableError):  # the next step finds out
                self._game.clock.pause()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self.overruns:
            log.warning("%d of %d steps overran in real time", self.overruns, self.steps)
        # Someone who watched or lent their own flight wants it back. A learner's would crash.
        watched = self._engaged or self._realtime
        with self._release:
            self._flight.hand_back(leave_running=watched)

    def _engage(self) -> None:
        flight = self._flight
        if flight.player:
            self._game.clock.forget_pause()
        else:
            self._game.clock.notice_pause()
        self._game.memory.whole_parts.clear()  # whatever the player has now is whole
        flight.look()
        flight.require_airborne()
        flight.board(stop=not self._realtime)
        flight.prepare()

    def _observe(self) -> Telemetry:
        self._telemetry = Telemetry(self._flight.telemetry.values[None])
        self._authority = self._flight.authority[None]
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

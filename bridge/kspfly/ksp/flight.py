"""The aircraft of one session, flown together: boarding, stepping, crashes and handing back."""

import contextlib
import functools
import logging
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.errors import StateError, UnavailableError
from kspfly.flight.kerbin import TICK
from kspfly.flight.lease import Lease
from kspfly.flight.runways import RUNWAYS, Runway
from kspfly.flight.staging import Staging
from kspfly.flight.telemetry import COLUMN, Telemetry
from kspfly.ksp import mounting
from kspfly.ksp import procedures as krpc
from kspfly.ksp.aircraft import Aircraft
from kspfly.ksp.game import Game
from kspfly.ksp.handover import can_be_reloaded, is_low
from kspfly.ksp.procedures import Call
from kspfly.ksp.roster import find_vessels
from kspfly.ksp.stopping import STOPPED, should_stop
from kspfly.ksp.terrain import read_terrain
from kspfly.ksp.transport import CallFailed, Failure, Silence, first_failure
from kspfly.ksp.undercarriage import survey_undercarriage
from kspfly.numerics.arrays import Floats

log = logging.getLogger(__name__)

LEAST_HEIGHT = 1.0  # m above the terrain or the sea, at the centre of mass
STOCK_RANGE = 22_000.0  # m; just beyond this the game unloads a flying vessel
TORQUE_INTERVAL = 1.0  # s
UNPACK_SECONDS = 6.0  # of game time
_JUMP = 3.0  # s too many in a step, which suggest that a later save was loaded
_MOST_WARP = 1.5  # at the end of a step that still counts; the rate takes a second to rise
_WARP_READS = (krpc.warp_factor(), krpc.warp_rate())


class BrokenOff(UnavailableError):
    """The flight is no longer the one that we boarded, through no fault of its pilot."""


class NotFlyable(StateError):
    """An aircraft is wrecked, parked or out of range."""


class Flight:
    def __init__(
        self,
        game: Game,
        staging: Staging,
        lease: Lease,
        player: str | None = None,
        runways: Iterable[Runway] = RUNWAYS.values(),
    ) -> None:
        self.runways = tuple(runways)
        self.game = game
        self.staging = staging
        self.roles = staging.aircraft
        self.lease = lease
        self.player = player
        self.aircraft: list[Aircraft] = []
        self.time = 0.0  # the game's, at the last reading
        self.boarded = False
        self.broken_off: str | None = None  # why it is no longer the flight that its pilot began
        self.notice = ""  # for the player: how the game was left, when we last let go
        self.may_touch_ground = False  # for a moment, with no care for the wheels
        self.wheeled = staging.ground  # from the next `look`, its aircraft may roll and land
        self._steered_after: int | None = None  # this many of our loads
        self.disturbance: str | None = None  # why the last step, though flown, does not count
        self._warp = (0.0, 1.0)  # its factor and its rate
        self._world_reads: list[Call] = []
        self._world: list[Any] = []  # the active vessel, then on 0.7.0 the count of loads
        self._torque_due = 0.0
        self._took_over = False  # from whatever flight the bridge had kept going

    @property
    def telemetry(self) -> Telemetry:
        """(aircraft,): the last good readings."""
        telemetry = Telemetry(np.array([craft.telemetry for craft in self.aircraft]))
        telemetry["time"] = self.time
        telemetry["crashed"] = np.array([craft.crashed for craft in self.aircraft], float)
        return telemetry

    @property
    def authority(self) -> Floats:
        """(aircraft, 3) rad/s²."""
        return np.array([craft.authority.value for craft in self.aircraft])

    @property
    def heights(self) -> Floats:
        """(aircraft,) m above the terrain or the sea; 0 for a wreck."""
        return np.array([0 if one.crashed else one.readings["height"] for one in self.aircraft])

    @property
    def ours(self) -> list[Aircraft]:
        """Those that are whole, and not the player's."""
        return [craft for craft in self.aircraft if craft.ours and not craft.crashed]

    @property
    def active(self) -> Aircraft | None:
        """The game's active vessel, if it is one of these."""
        return next((craft for craft in self.aircraft if craft.vessel == self._world[0]), None)

    @property
    def steered(self) -> bool:
        """Whether kRPC holds some wheels' steering, so that the player's keys do not turn them."""
        return self._steered_after == self.game.loads

    def distance(self, craft: Aircraft) -> float:
        """Metres from the active vessel, if that is one of these and both can tell."""
        places = [one.readings["position"] for one in (craft, self.active or craft)]
        return 0.0 if first_failure(places) else math.dist(*places)

    def terrain(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        connection = self.game.connection
        if self.aircraft:
            body = self.aircraft[0].body
        else:
            vessel = connection.ask(krpc.active_vessel())
            body = connection.ask(krpc.body(connection.ask(krpc.orbit(vessel))))
        return read_terrain(connection, body, self.runways, latitude, longitude)

    def look(self) -> None:
        """Fetch every handle afresh and read the aircraft, touching nothing."""
        connection = self.game.connection
        vessels = find_vessels(self.game, self.roles, self.player)
        before = {craft.name: craft for craft in self.aircraft}
        self.aircraft = [
            Aircraft(connection, role, vessel, role != self.player, self.wheeled)
            for role, vessel in zip(self.roles, vessels, strict=True)
        ]
        counted = [krpc.loads_finished()] if connection.offers(krpc.loads_finished) else []
        self._world_reads = [krpc.active_vessel(), *counted]
        reads = [craft.reads(with_torque=True) for craft in self.aircraft]
        results = connection.exchange([[krpc.time(), *self._flatten(reads)]])[0]
        self.time, self._world, readings = self._split(results, reads)
        self._torque_due = self.time + TORQUE_INTERVAL
        for craft, reading in zip(self.aircraft, readings, strict=True):
            craft.authority = before.get(craft.name, craft).authority
            craft.authority.interrupt()
            known = self.game.memory.whole_parts
            craft.whole_parts = max(known.get(craft.vessel, 0), craft.whole_parts)
            known[craft.vessel] = craft.whole_parts
            telemetry = craft.decode(self.time, reading)
            craft.crashed, craft.readings, craft.moved_at = telemetry is None, reading, self.time
            if telemetry is not None:
                craft.accept(reading, telemetry)
                self._look_at_wheels(craft)
        if self.wheeled:  # how they are given back depends on where they are now
            self.game.handover.renew(connection, self.aircraft)

    def board(self, stop: bool = True) -> None:
        """Take the controls as they stand, once the game simulates every aircraft."""
        if stop:
            self.game.clock.stop()
        self.look()
        self._extend_range()
        patience = self.time + UNPACK_SECONDS
        while missing := [c for c in self.aircraft if c.crashed or not c.simulated]:
            lost = any(craft.crashed and self.distance(craft) < 2000 for craft in missing)
            if lost or not patience - UNPACK_SECONDS <= self.time < patience:
                raise NotFlyable(" ".join(self._why_missing(craft) for craft in missing))
            self.lease.check()
            self._runner(not stop)(self._warp_off(at_once=False), self.time, 5, [])
            self.look()
        for craft in self.aircraft:
            if degrees := craft.misalignment(self.game.connection):
                raise NotFlyable(
                    f"'{craft.name}' is controlled from a part that is turned {degrees:.0f} "
                    f"degrees against the aircraft. {mounting.CURE}"
                )
        self.take_controls()

    def take_controls(self) -> None:
        """Any other aircraft that we still have, from an earlier flight, go back."""
        connection, handover = self.game.connection, self.game.handover
        for craft in self.ours:
            handover.take(connection, craft, in_team=len(self.roles) > 1)
            craft.keep("SAS", krpc.sas, krpc.set_sas, craft.control, False)
            self.boarded = True
        if not self._took_over:
            self._took_over = True
            for name in handover.give_back(connection, trimmed=True, but=self.aircraft):
                log.warning("'%s' has no part in this flight, and is left to its SAS", name)
        self._brief_watchdog()

    def prepare(self) -> None:
        """Light the engines. Unless `wheeled`, also raise the gear and let go of the brakes."""
        connection = self.game.connection
        for craft in self.ours:
            lit = connection.call(krpc.time(), *map(krpc.engine_lit, craft.engines))[1:]
            # If some burn already, the rest may be boosters or spares that should stay cold.
            calls = [
                craft.keep(f"engine {number}", krpc.engine_lit, krpc.light_engine, engine, True)
                for number, (engine, burns) in enumerate(zip(craft.engines, lit, strict=True), 1)
                if burns or not any(lit)
            ]
            calls = [] if any(lit) else calls
            if not craft.wheels:
                calls.append(craft.keep("gear", krpc.gear, krpc.set_gear, craft.control, False))
                calls.append(
                    craft.keep("brakes", krpc.brakes, krpc.set_brakes, craft.control, False)
                )
            connection.call(krpc.time(), *calls)

    def require_airborne(self) -> None:
        for craft in self.ours:
            if craft.on_surface:
                raise NotFlyable(
                    f"'{craft.name}' is not in the air. Take off first, or let "
                    f"'{self.staging.save_command}' do it."
                )

    def step(self, controls: Floats, ticks: int, realtime: bool = False) -> float:
        """Fly under `controls`, (aircraft, 4 or 7), and return the seconds that passed."""
        self.lease.check()
        flying = [craft for craft in self.aircraft if not craft.crashed]
        writes = self._warp_off(at_once=self.active is not None)
        for craft, row in zip(self.aircraft, controls, strict=True):
            if craft.ours and not craft.crashed:
                writes += craft.corrections() + craft.writes(row)
                if craft.wheels and craft.wheels.steered:
                    self._steered_after = self.game.loads
        with_torque = self.time >= self._torque_due
        if with_torque and (active := self.active) and active.ours:
            writes += active.trim_writes()
        reads = [craft.reads(with_torque) for craft in flying]
        results = self._runner(realtime)(writes, self.time, ticks, self._flatten(reads))
        if isinstance(results[0], Failure):
            results = self._read_apart(reads, realtime)
        time, world, readings = self._split(results, reads)

        dt = time - self.time
        decoded = [c.decode(time, reading) for c, reading in zip(flying, readings, strict=True)]
        lost = [self._lost(*three) for three in zip(flying, readings, decoded, strict=True)]
        self._check_same_flight(dt, dt > ticks * TICK + _JUMP, world, flying, readings, lost)
        for craft, reading, telemetry, gone in zip(flying, readings, decoded, lost, strict=True):
            if gone or telemetry is None:
                craft.wreck(reading)
                self.game.memory.wrecked = True
                continue
            craft.accept(reading, telemetry)
            if craft.wheels:
                self._mind_wheels(craft)
            if self.may_touch_ground or craft.on_surface:
                craft.authority.interrupt()
            else:
                craft.authority.observe(dt, telemetry)
                craft.trim.observe(dt, telemetry)
        self.time, self._world = time, world
        self.disturbance = self._disturbance()
        if with_torque:
            self._torque_due = time + TORQUE_INTERVAL
        if self.boarded and (with_torque or any(map(is_low, self.ours))):
            self._brief_watchdog()
        return dt

    def hand_back(self) -> bool:
        """Pause the game and give up the controls, and say whether it is paused.

        If the game hangs we are still `boarded`, and can try again.
        """
        game, pause = self.game, not self.player or any(not one.on_surface for one in self.ours)
        try:
            if not self.boarded:
                if game.connected:
                    game.clock.end_hold()
                return False
            game.connect()
            game.check_scene()
            if pause:  # first, so that the last tick is still flown in trim
                game.clock.pause()
            now = game.connection.exchange([[krpc.time()]])[0][0]
            # Else a save has been loaded, which our trim and throttle would not suit.
            same_flight = isinstance(now, float) and -TICK < now - self.time < _JUMP
            if game.handover.stale(game.connection):
                with contextlib.suppress(StateError, CallFailed):  # a vessel is gone
                    self.look()
                    game.handover.renew(game.connection, self.aircraft)
            if (
                self.steered and same_flight and self.ours
            ):  # kRPC centres them only when we disconnect
                game.connection.exchange([[krpc.steer_left(one.control, 0.0) for one in self.ours]])
            game.handover.give_back(game.connection, trimmed=same_flight)
        except UnavailableError as reason:
            log.warning("could not give the controls back: %s", reason)
            if isinstance(reason, Silence):
                return False
            game.handover.forget()
            pause = False
        self.boarded = False
        return pause

    def _look_at_wheels(self, craft: Aircraft) -> None:
        if craft.wheels and craft.whole_parts:
            connection, reads = self.game.connection, craft.wheels.reads()  # now of its place too
            more = dict(zip(reads, connection.exchange([list(reads.values())])[0], strict=True))
            craft.accept(craft.readings | more, craft.telemetry)
            craft.wheels.steered = self.steered
            craft.undercarriage = survey_undercarriage(connection, craft)
            self._mind_wheels(craft)

    def _mind_wheels(self, craft: Aircraft) -> None:
        now = Telemetry(craft.telemetry)
        craft.stops = should_stop(now, craft.ground, craft.undercarriage, self.runways)

    def _brief_watchdog(self) -> None:
        reload = self.steered and all(can_be_reloaded(one, flown=False) for one in self.ours)
        save = self.game.settings.steering_save if reload else None
        self.game.handover.brief_watchdog(self.game.connection, self._world[0], save)

    def _extend_range(self) -> None:
        """Where the server can."""
        connection, metres = self.game.connection, self.game.settings.physics_range
        if len(self.roles) > 1 and connection.offers(krpc.set_physics_range):
            team = [craft for craft in self.aircraft if craft.ours]
            connection.exchange([[krpc.set_physics_range(one.vessel, metres)] for one in team])

    def _runner(self, realtime: bool) -> Callable[..., list[Any]]:
        clock = self.game.clock
        if not (self.player or realtime):
            return clock.run
        return functools.partial(
            clock.watch if self.player else clock.run_on, check=self.lease.check
        )

    def _warp_off(self, at_once: bool) -> list[Call]:
        """Warp lengthens the tick. These are for a step's batch: sent while the game is paused,
        they would set its physics going behind the pause menu.
        """
        if self.player or self._warp == (0, 1):
            return []
        log.warning("time warp was on, and is turned off")
        # A change of mode drops the rate at once. This one also closes the active throttle.
        return [krpc.set_rails_warp(0)] * at_once + [krpc.set_physics_warp(0)]

    def _disturbance(self) -> str | None:
        factor, rate = self._warp
        if rate > _MOST_WARP or (factor and self.player):
            return "Time warp is on, which changes how aircraft fly. Turn it off."
        for craft in self.aircraft:
            if not craft.crashed and craft.control_part_changed:
                return f"'{craft.name}' is now controlled from another part. {mounting.CURE}"
        return None

    def _flatten(self, reads: list[dict[str, Call]]) -> list[Call]:
        own = [call for calls in reads for call in calls.values()]
        return [*self._world_reads, *_WARP_READS, *own]

    def _split(
        self, results: list[Any], reads: list[dict[str, Call]]
    ) -> tuple[float, list[Any], list[dict[str, Any]]]:
        """The time, the world's readings and each aircraft's. The warp is noted."""
        count = 1 + len(self._world_reads)
        if isinstance(results[0], Failure) or not math.isfinite(results[0]):
            raise BrokenOff("The game cannot tell the time: it is loading, or has left the flight.")
        rest = iter(results[count:])
        warp = next(rest), next(rest)
        self._warp = (0, 1) if first_failure(warp) else warp
        return results[0], results[1:count], [dict(zip(r, rest, strict=False)) for r in reads]

    def _read_apart(self, reads: list[dict[str, Call]], realtime: bool) -> list[Any]:
        """From 0.7.0 the handle of a destroyed object can fail the whole of a request."""
        if not realtime:
            self.game.clock.stop()
        batches = [[krpc.time(), *self._flatten([])], *(list(calls.values()) for calls in reads)]
        return [result for batch in self.game.connection.exchange(batches) for result in batch]

    def _lost(self, craft: Aircraft, readings: dict[str, Any], telemetry: Floats | None) -> bool:
        if telemetry is None:
            return True
        if self.may_touch_ground:
            return readings["situation"] == krpc.Situation.SPLASHED
        # A destroyed active vessel can go on answering, with its last values.
        still = readings["position"] == craft.readings["position"]
        if not still or (craft.wheels and telemetry[COLUMN["airspeed"]] < STOPPED):
            craft.moved_at = float(telemetry[COLUMN["time"]])
        # The time can run a tick ahead of the physics just after a pause.
        frozen = telemetry[COLUMN["time"]] - craft.moved_at > 2.5 * TICK
        if craft.wheels:  # a touchdown is a crash only if something breaks
            return frozen or readings["situation"] == krpc.Situation.SPLASHED
        down = readings["situation"] in krpc.ON_SURFACE or readings["height"] < LEAST_HEIGHT
        return frozen or down

    def _check_same_flight(
        self,
        dt: float,
        jumped: bool,
        world: list[Any],
        flying: list[Aircraft],
        readings: list[dict[str, Any]],
        lost: list[bool],
    ) -> None:
        """A load, or a vessel out of range, can look like a crash, and must not pass for one."""
        crashes = [c.is_wreck(r) for c, r, gone in zip(flying, readings, lost, strict=True) if gone]
        # Where loads are not counted, a jump in time with no sign of a crash must pass for one.
        suspect = jumped and not world[1:] and crashes and not any(crashes)
        if dt < -TICK / 2 or world[1:] != self._world[1:] or suspect:
            raise BrokenOff("A save was loaded in the game.")
        if dt < TICK / 2:
            raise BrokenOff("The game's time stands still. Close any dialog in the game.")
        if any(lost):
            self.game.check_scene()
        elif world[0] != self._world[0] and (len(self.roles) == 1 or self.player):
            raise BrokenOff("The player has switched to another vessel.")
        extended = self.game.connection.offers(krpc.set_physics_range)
        reach = 0.98 * self.game.settings.physics_range if extended else STOCK_RANGE
        for craft, reading, gone in zip(flying, readings, lost, strict=True):
            failure = first_failure(list(reading.values())) if gone else None
            if self.distance(craft) > reach:
                raise BrokenOff(f"'{craft.name}' has left the game's physics range.")
            if reading.get("packed") is True or (failure and "NotLoaded" in failure.name):
                raise BrokenOff(f"The game has stopped simulating '{craft.name}'.")
            # Before 0.7.0 this is the only trace that loading a later save leaves.
            if not gone and reading.get("input_mode", krpc.OVERRIDE) != krpc.OVERRIDE:
                raise BrokenOff("A save was loaded, or another kRPC client took the controls.")

    def _why_missing(self, craft: Aircraft) -> str:
        if (distance := self.distance(craft)) > 200:
            return (
                f"'{craft.name}' is {distance / 1000:.1f} km from the active vessel, out of the "
                "game's physics range. Bring it within 2 km, or 200 m on the ground."
            )
        state = "is wrecked" if craft.crashed else "is not being simulated by the game"
        return f"'{craft.name}' {state}. Revert the flight, or launch it again."

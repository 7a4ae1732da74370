"""Getting to a start, in the cheapest way that works: teleport, fly back, or load a save."""

import time

import numpy as np

from kspfly.errors import InputError, StateError, UnavailableError
from kspfly.flight.air import air_at
from kspfly.flight.backend import completed, incomplete
from kspfly.flight.controls import Controls
from kspfly.flight.telemetry import COLUMN, Telemetry
from kspfly.ksp.errors import BrokenOff, NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.game import start_of
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import CallFailed
from kspfly.ksp.starts.positioning import Unreachable, fly_to, steady_team
from kspfly.ksp.vessel import mounting
from kspfly.numerics.arrays import Array
from kspfly.system.postponed_log import postponed_logger

log = postponed_logger(__name__)

OPEN_SEA = (0.0, -73.0)  # degrees: east of the space centre, with water ahead
SEAWARD = 90.0  # degrees of heading from there
TRIMMING_SECONDS = 2.0  # after a teleport, which looks calm before it is
_FUEL = COLUMN["fuel"]


class Resetter:
    def __init__(self, flight: LiveFlight) -> None:
        self._flight = flight
        self._game = flight.game
        self._settings = flight.game.settings
        self._settled: Telemetry | None = None  # the last start: a trim to go back to

    @property
    def can_teleport(self) -> bool:
        lone = len(self._flight.roles) == 1
        return (
            lone
            and self._settings.reset == "auto"
            and self._game.connection.offers(krpc.set_flight)
        )

    def reset(self, starts: Array) -> None:
        """`starts` is (aircraft,) of START. The game is left stopped."""
        flight, deadline = self._flight, time.monotonic() + self._settings.reset_seconds
        if len(starts) > 1:
            self._load_team()
            steady_team(flight, deadline)
            return
        trouble: Exception | None = None
        if self._settings.reset != "load":
            try:
                self._reach_without_loading(starts, deadline)
                return
            except Unreachable as error:
                trouble = InputError(str(error))
            except (StateError, BrokenOff, CallFailed) as error:
                trouble = error
            log.info("loading the start save: %s", trouble)
        if not self._load_lone():
            if isinstance(trouble, InputError | UnavailableError):
                raise trouble
            raise StateError(f"{trouble or ''} {self._no_save()}".strip())
        starts = self._completed(starts)
        try:
            if self.can_teleport:
                self._teleport(starts[0])
            flight.require_airborne()
            self._fly_to(starts, deadline)
        except Unreachable as error:
            raise InputError(str(error)) from None

    def note_own_start(self) -> None:
        """Once boarded, and before we have flown: the saved start, or else the flight as it is."""
        craft, memory = self._flight.aircraft[0], self._game.memory
        if len(self._flight.roles) > 1 or craft.name in memory.own_start:
            return
        if craft.name in memory.saved_start:
            memory.own_start[craft.name] = memory.saved_start[craft.name]
        elif not craft.on_surface:
            seaward = {"heading": SEAWARD} if self.can_teleport else {}
            memory.own_start[craft.name] = {**start_of(self._flight.telemetry), **seaward}

    def _completed(self, starts: Array) -> Array:
        self.note_own_start()
        if not incomplete(starts).any():
            return starts
        flight, own = self._flight, self._game.memory.own_start
        if self.can_teleport:  # from the runway, to where `save-start` would take it
            own.setdefault(flight.aircraft[0].name, flight.staging.start)
        return completed(starts, own.get(flight.aircraft[0].name, {}))

    def _reach_without_loading(self, starts: Array, deadline: float) -> None:
        flight, memory = self._flight, self._game.memory
        flight.board()
        (craft,) = flight.aircraft
        # A player who has launched or reverted since the crash is in the air or before launch.
        down = craft.readings["situation"] in (krpc.Situation.LANDED, krpc.Situation.SPLASHED)
        if down and (memory.wrecked or craft.readings["situation"] == krpc.Situation.SPLASHED):
            raise NotFlyable(f"'{craft.name}' has crashed.")
        starts = self._completed(starts)
        if self.can_teleport:
            self._teleport(starts[0])
        else:
            flight.require_airborne()
            full = craft.fuel_capacity if memory.saved_fuel is None else memory.saved_fuel
            if craft.telemetry[_FUEL] < self._settings.reload_below_fuel * full:
                log.info("loading the start save: '%s' is low on fuel", craft.name)
                self._save_spare()  # without a start save, the fuel that there is must do
                if not self._load_lone():
                    raise StateError(self._no_save())
        self._fly_to(starts, deadline)
        self._save_spare()

    def _fly_to(self, starts: Array, deadline: float) -> None:
        self._flight.prepare()
        least = TRIMMING_SECONDS if self.can_teleport else 0.0
        fly_to(self._flight, starts, deadline, least)
        self._settled = self._flight.telemetry

    def _teleport(self, start: Array) -> None:
        (craft,), game = self._flight.aircraft, self._game
        place = [start["latitude"], start["longitude"]]
        latitude, longitude = np.where(np.isnan(place), OPEN_SEA, place).tolist()
        speed = start["airspeed"]
        if np.isnan(speed):
            speed = start["mach"] * air_at(start["altitude"], latitude).sound_speed
        self._flight.prepare()
        # For the moments after the teleport, when nobody flies.
        throttle, stick, attack = 0.6, 0.05, 2.0
        if self._settled is not None:
            known = ("spool", "stick_pitch", "angle_of_attack")
            throttle, stick, attack = (self._settled[name].item() for name in known)
        # The teleport aims the root part, not the control part, and closes the throttle.
        after = [
            krpc.turn_vessel(*mounting.angle_and_axis(craft.readings["root"]), craft.vessel),
            krpc.refuel(craft.vessel),
            *craft.writes(Controls(np.array([throttle, stick, 0, 0]))),
        ]
        # Wings level, for the server gets the angle of attack wrong in a bank.
        attitude = (start["heading"] % 360, attack, 0.0, attack)
        where = map(float, (latitude, longitude, start["altitude"], speed, *attitude))
        call = krpc.set_flight(craft.body, *where)
        if failure := game.clock.run_through(call, self._settings.load_seconds, after):
            raise CallFailed(f"The game refused {failure}")
        self._flight.board()

    def _save_spare(self) -> None:
        """So that a crash does not end the run of a player who never made a start save."""
        (craft,), memory = self._flight.aircraft, self._game.memory
        if memory.spare_of != craft.name:
            self._game.save(self._spare_name)
            memory.spare_of, memory.start_is_another = craft.name, False

    @property
    def _spare_name(self) -> str:
        return f"{self._settings.start_save}-spare"

    def _load_lone(self) -> bool:
        """Load the start save, or else the spare. False if there is neither."""
        flight, memory = self._flight, self._game.memory
        if not memory.start_is_another and self._game.load(
            self._settings.save_name(flight.staging)
        ):
            flight.board()
            found = flight.aircraft[0].name
            memory.start_is_another = memory.spare_of not in (None, found)
            if memory.start_is_another:
                log.warning("the start save holds '%s', so the spare takes its place", found)
            else:
                memory.note_start(found, flight.telemetry)
                return True
        if not self._game.load(self._spare_name):
            return False
        flight.board()
        memory.spare_of, memory.saved_fuel = flight.aircraft[0].name, flight.telemetry["fuel"][0]
        return True

    def _load_team(self) -> None:
        if not self._game.load(self._settings.save_name(self._flight.staging)):
            raise StateError(self._no_save())
        self._flight.board()
        self._flight.require_airborne()
        self._flight.prepare()

    def _no_save(self) -> str:
        staging = self._flight.staging
        name, command = self._settings.save_name(staging), staging.save_command
        return f"The game has no start save '{name}' to load. Make one with '{command}'."

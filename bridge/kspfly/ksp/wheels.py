"""One vessel's gear, brakes and steering, and what it reads of the ground."""

import math
from typing import Any

import numpy as np

from kspfly.flight.ground import GEAR_SECONDS, GROUND
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp import procedures as krpc
from kspfly.ksp.procedures import Call, WheelState
from kspfly.ksp.transport import Connection, Failure
from kspfly.numerics.arrays import Array

LEAST_STEERING = 0.01  # less is not worth taking the player's steering keys for
_SCENERY_HEIGHT = 300.0  # m, below which we ask what lies on top of the terrain


class Wheels:
    def __init__(self, connection: Connection, control: int, parts: int, body: int) -> None:
        self.steered = False  # from the first time, kRPC holds the steering until a load
        self.ground: Array = np.zeros((), GROUND)
        self._control, self._body = control, body
        ((listed,),) = connection.exchange([[krpc.wheels(parts)]])
        self.handles: list[int] = [] if isinstance(listed, Failure) else listed
        asked = [p(one) for one in self.handles for p in (krpc.deployable, krpc.wheel_state)]
        found = connection.exchange([[krpc.time(), *asked]])[0][1:]
        facts = list(zip(self.handles, found[::2], found[1::2], strict=True))
        # One that was broken before we came is no crash of ours.
        self._sound = [f"wheel {one}" for one, _, state in facts if state != WheelState.BROKEN]
        self._folding = [f"wheel {one}" for one, folds, _ in facts if folds is True]
        self._reads = {"gear lever": krpc.gear(control), "brake lever": krpc.brakes(control)}
        self._reads |= {f"wheel {one}": krpc.wheel_state(one) for one in self.handles}
        self._readings: dict[str, Any] = {}
        self._before: Telemetry | None = None
        self._lowered: bool | None = None  # what we last asked of the gear
        self._owed = 0.0  # braking that the pulses have not given yet

    def reads(self) -> dict[str, Call]:
        if self._before is None or self.ground["height"] > _SCENERY_HEIGHT:
            return self._reads
        place = (float(self._before[name]) for name in ("latitude", "longitude"))
        return self._reads | {"scenery": krpc.surface_height(self._body, *place)}

    def broken(self, readings: dict[str, Any]) -> bool:
        return any(readings.get(name) == WheelState.BROKEN for name in self._sound)

    def observe(self, readings: dict[str, Any], now: Telemetry, on_surface: bool) -> None:
        """Renews `ground`, and corrects the height in `readings`, which may leave out a runway."""
        ground, before = self.ground.copy(), self._before or now
        if isinstance(scenery := readings.get("scenery"), float) and math.isfinite(scenery):
            readings["height"] = min(readings["height"], float(now["altitude"]) - scenery)
        # By now the springs have taken the sink away, so it is that of the step before.
        touches = on_surface and not ground["contact"] and self._before is not None
        ground["sink"] = max(-float(before["vertical_speed"]), 0.0) * touches
        ground["height"], ground["contact"] = readings["height"], on_surface
        states = {readings.get(name) for name in self._folding}
        if states & {WheelState.DEPLOYING, WheelState.RETRACTING}:
            travel = (now["time"] - before["time"]) / GEAR_SECONDS
            travel *= 1 if WheelState.DEPLOYING in states else -1
            ground["gear"] = np.clip(ground["gear"] + travel, 0.01, 0.99)
        else:
            ground["gear"] = WheelState.DEPLOYED in states or not self._folding
        if self._lowered is None:
            ground["brakes"] = readings["brake lever"] is True
        self.ground, self._readings, self._before = ground, readings, now

    def writes(self, gear: float, brakes: float, steering: float) -> list[Call]:
        calls = self._gear_writes(gear > 0.5)
        # The game's brakes are on or off, so anything between is a share of the steps.
        self._owed = self._owed * (0 < brakes < 1) + brakes
        braking = self._owed >= 0.5
        self._owed -= braking
        if braking != self._readings["brake lever"]:
            calls.append(krpc.set_brakes(self._control, braking))
        self.steered |= bool(self.ground["contact"]) and abs(steering) > LEAST_STEERING
        if self.steered:
            calls.append(krpc.steer_left(self._control, -steering))
        self.ground["brakes"], self.ground["steering"] = brakes, steering * self.steered
        return calls

    def _gear_writes(self, down: bool) -> list[Call]:
        changed, self._lowered = down != self._lowered, down
        if down != self._readings["gear lever"]:
            return [krpc.set_gear(self._control, down)]
        # The game ignores a lever that is set to where it is, even if the wheels disagree with it.
        wrong = WheelState.RETRACTED if down else WheelState.DEPLOYED
        if changed and any(self._readings[name] == wrong for name in self._folding):
            return [krpc.set_gear(self._control, each) for each in (not down, down)]
        return []

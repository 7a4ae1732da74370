"""Controls that move in small steps, and the nine actions that move them."""

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.controls import (
    CONTROL_NAMES,
    CONTROLS_HIGH,
    CONTROLS_LOW,
    PITCH,
    ROLL,
    THROTTLE,
    YAW,
)
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.spec import Box, Discrete, Space

_ACTIONS = {
    "throttle_up": (THROTTLE, 1),
    "throttle_down": (THROTTLE, -1),
    "pitch_up": (PITCH, 1),
    "pitch_down": (PITCH, -1),
    "yaw_right": (YAW, 1),
    "yaw_left": (YAW, -1),
    "roll_right": (ROLL, 1),
    "roll_left": (ROLL, -1),
    "nothing": (THROTTLE, 0),
}
NINE_ACTIONS = Discrete(tuple(_ACTIONS))
_MOVES = np.array([sign * np.eye(4)[axis] for axis, sign in _ACTIONS.values()])  # (9, 4)

# When several controls are off and only one can move, the quick axes come first. Each
# stick's share is then scaled by its authority.
_THROTTLE_URGENCY = 0.4
_IMPATIENCE = 1.5  # multiplies that for each step of waiting, or dithering sticks would starve it
_STICK_URGENCY = np.array([1.0, 0.5, 1.0])


class Increments:
    def __init__(self, worlds: int, size: float, continuous: bool) -> None:
        self._size = size
        self._continuous = continuous
        self.controls = np.zeros((worlds, 1, 4))
        self.last_move = np.zeros((worlds, 1, 4))  # in increments
        self._shortfall = np.zeros((worlds, 1, 4))
        self._waited = np.zeros((worlds, 1))  # steps, by the throttle

    @property
    def space(self) -> Space:
        if self._continuous:
            return Box.within([f"{name}_move" for name in CONTROL_NAMES], 1.0)
        return NINE_ACTIONS

    def restart(self, mask: Mask, controls: Floats) -> None:
        # Snapped to whole increments, so that a stick can be centred exactly.
        snapped = np.round(controls[mask] / self._size) * self._size
        self.controls[mask] = np.clip(snapped, CONTROLS_LOW, CONTROLS_HIGH)
        self.last_move[mask] = self._shortfall[mask] = self._waited[mask] = 0.0

    def apply(self, actions: Array) -> Floats:
        self.last_move = actions.astype(float) if self._continuous else _MOVES.take(actions, axis=0)
        _move(self.controls, self.last_move, self._size)
        return self.controls

    def actions_towards(self, wanted: Floats, authority: Floats) -> Array:
        """The actions that best follow `wanted` controls, (worlds, 1, 4). Call it once a step."""
        gap = (wanted - self.controls) / self._size
        if self._continuous:
            return np.clip(gap, -1.0, 1.0)
        # Carrying the shortfall makes a stick dither, so that its mean can lie between steps.
        self._shortfall = np.clip(self._shortfall + gap, -1.5, 1.5)
        gap = gap + 0.4 * self._shortfall
        # However far the throttle has to go, it must not starve a sluggish aircraft's sticks.
        gap[..., THROTTLE] = np.clip(gap[..., THROTTLE], -1.0, 1.0)
        urgency = np.empty(gap.shape)
        urgency[..., THROTTLE] = _THROTTLE_URGENCY * _IMPATIENCE**self._waited
        urgency[..., PITCH:] = _STICK_URGENCY * authority
        gains = (_MOVES * gap[..., None, :] - np.abs(_MOVES) / 2) * urgency[..., None, :]
        actions = gains.sum(axis=-1).argmax(axis=-1)
        passed_over = (np.abs(gap[..., THROTTLE]) > 0.5) & (_MOVES[actions, THROTTLE] == 0)
        self._waited = (self._waited + 1) * passed_over
        return actions


@kernel
def _move(controls: Floats, moves: Floats, size: float) -> None:
    for world in range(len(controls)):
        for axis in range(4):
            moved = controls[world, 0, axis] + size * moves[world, 0, axis]
            controls[world, 0, axis] = clipped(moved, CONTROLS_LOW[axis], CONTROLS_HIGH[axis])

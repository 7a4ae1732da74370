"""How hard the sticks turn an aircraft: the game's figure, corrected by how it really flies."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from kspfly.flight.telemetry import COLUMN
from kspfly.numerics.arrays import Floats

Torques = Sequence[Sequence[float]]  # N m each way, about the pitch, roll and yaw axes

_AXES = ("pitch", "roll", "yaw")
_STICKS = [COLUMN[f"stick_{axis}"] for axis in _AXES]
_MOTION = [COLUMN[name] for name in (*(f"{a}_rate" for a in _AXES), "angle_of_attack", "sideslip")]
_PRESSURE = COLUMN["dynamic_pressure"]

_LEAST_SURFACES = 1e-5  # rad/s² for each Pa; under FAR the game lists no surfaces at all
_SURFACE_SPEED = 1.6  # sticks a second, at which stock surfaces follow
_GENTLE = 0.15  # of that speed, on average
_LEAST_STEPS, _MOST_STEPS, _FIT_EVERY = 20, 40, 5
_LONGEST_STEP = 0.3  # s; in longer ones the response has died down
_LEAST_NOISE = 0.003  # rad/s²
_MOST_DOUBT = 0.2  # a fit counts if its standard error is within this share of it
_MODEL_ERROR = 0.1  # likewise a share: no fit is trusted more than this
_MEMORY = 0.8  # of the weight of earlier fits, at each new one
_FIRST_WEIGHT = 5.0  # of the game's own figure
_WIDE_SWING = 0.05  # of stick, as a standard deviation
_FAR_TOO_LOW = 3.0  # the swing of the acceleration over that expected
_LEAP, _ABOVE_NOISE = 2.0, 4.0  # a figure this much higher must explain this many times its error
_VIOLENT = 0.3  # rad/s², as a standard deviation: more than any noise
_RATE_LED = np.array([True, False, True])  # sticks that follow little but their own rate of turn
_SCALES = (0.02, 200.0)


class Authority:
    """Reaction wheels are as the game says. Its figure for control surfaces and gimbals follows
    the air well, but is too large or too small by some factor. That factor is fitted, for each
    axis, to the last few seconds of flight, whenever the stick has moved enough to tell.
    """

    def __init__(self) -> None:
        self._wheels: Floats = np.ones(3)  # rad/s², as are the surfaces
        self._surfaces: Floats = np.zeros(3)
        self._scale, self._weight = np.ones(3), np.full(3, _FIRST_WEIGHT)
        self._steps: deque[Floats] = deque(maxlen=_MOST_STEPS)
        self._last: tuple[Floats, Floats] | None = None  # the motion, and the surfaces' places
        self._count = 0

    @property
    def value(self) -> Floats:
        """(3,) rad/s² about the pitch, roll and yaw axes."""
        return np.maximum(self._wheels + self._scale * self._surfaces, 0.05)

    def report(
        self,
        inertia: Sequence[float],
        wheels: Torques,
        surfaces: Sequence[Torques],
        pressure: float,
    ) -> None:
        """The game's figures. Their signs mean nothing, and cancel in 0.5.4's own totals."""
        per_torque = 1 / np.maximum(np.nan_to_num(inertia), 1.0)
        sizes = np.abs(np.nan_to_num([wheels, *surfaces], posinf=0.0, neginf=0.0)).mean(axis=1)
        self._wheels = sizes[0] * per_torque
        self._surfaces = np.maximum(sizes[1:].sum(axis=0) * per_torque, _LEAST_SURFACES * pressure)

    def interrupt(self) -> None:
        """The next step does not follow from the last."""
        self._steps.clear()
        self._last = None

    def observe(self, dt: float, telemetry: Floats) -> None:
        """After a step in the air, with its telemetry, (fields,)."""
        sticks, motion = telemetry[_STICKS], np.radians(telemetry[_MOTION])
        before, places = self._last or (motion, sticks)
        move = np.clip(sticks - places, -_SURFACE_SPEED * dt, _SURFACE_SPEED * dt)
        if self._last and dt < _LONGEST_STEP:
            mean = places + move * (1 - np.abs(move) / (2 * _SURFACE_SPEED * dt))
            unexplained = (motion - before)[:3] / dt - self._wheels * (sticks - mean)
            row = [unexplained, mean, move, before, self._surfaces, [dt, telemetry[_PRESSURE]]]
            self._steps.append(np.concatenate(row))
            self._count += 1
            if len(self._steps) >= _LEAST_STEPS and self._count % _FIT_EVERY == 0:
                self._fit()
        self._last = motion, places + move

    def _fit(self) -> None:
        steps = np.array(self._steps)
        accelerations, causes, surfaces, (dt, pressure) = (
            steps[:, :3],
            steps[:, 3:14],
            steps[:, 14:17].mean(axis=0),
            steps[:, 17:].T,
        )
        # Far too low a figure makes the stick bang to and fro, which no straight line fits.
        swings = causes[-_LEAST_STEPS:, :3].std(axis=0)
        felt = accelerations[-_LEAST_STEPS:].std(axis=0) / np.maximum(swings, 1e-9)
        banging = (swings > _WIDE_SWING) & (felt > _FAR_TOO_LOW * self.value)
        self._scale = np.minimum(np.where(banging, 1.5, 1.0) * self._scale, _SCALES[1])
        if pressure.max() >= 1.3 * pressure.min():
            return
        # Every stick, its move (for the delay), and the motion at the step's start, which the
        # pilot's feedback follows. So only what the stick did beyond that feedback counts.
        causes = np.column_stack([causes, np.linspace(0, 1, len(steps))])
        causes, accelerations = causes - causes.mean(axis=0), accelerations - accelerations.mean(0)
        spread = np.linalg.inv(causes.T @ causes + 1e-9 * np.eye(causes.shape[1]))
        gains = spread @ causes.T @ accelerations
        residuals = np.square(accelerations - causes @ gains).sum(axis=0)
        variance = residuals / (len(steps) - causes.shape[1] - 1) + _LEAST_NOISE**2
        response, damping = np.diag(gains[:3]), -np.diag(gains[6:9])
        doubt = np.sqrt(variance * np.diag(spread)[:3]) / np.maximum(response, 1e-9)
        # Damping has already taken some of the response by the middle of a step.
        response = response / np.clip(1 - damping * dt.mean() / 2, 0.4, 1.0)
        scale = np.clip((response - self._wheels) / (surfaces + 1e-9), *_SCALES)
        telling = (doubt < _MOST_DOUBT) & (response > 1.2 * self._wheels)
        # A stick that outruns slow surfaces seems weaker than it is.
        gentle = np.abs(steps[:, 6:9]).mean(axis=0) < _GENTLE * _SURFACE_SPEED * dt.mean()
        telling &= gentle | (scale > self._scale)
        # Noise on the rates, which the pilot feeds back, passes for a huge response. But that
        # explains only as much as it leaves over.
        plain = (_ABOVE_NOISE * len(steps) * doubt**2 < 1) | (accelerations.std(axis=0) > _VIOLENT)
        telling &= plain | ~_RATE_LED | (scale < _LEAP * self._scale)
        weight = telling / (doubt**2 + _MODEL_ERROR**2)
        self._weight = np.where(telling, _MEMORY * self._weight + weight, self._weight)
        self._scale *= (scale / self._scale) ** (weight / self._weight)

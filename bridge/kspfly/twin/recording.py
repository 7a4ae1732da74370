"""The flight that a twin is fitted to, gathered from logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.controls import AUTHORITY
from kspfly.flight.ground import GROUND_DETAIL, GROUND_UNITS
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.numerics.arrays import Array, Floats
from kspfly.telemetry.episodes import episodes_of
from kspfly.telemetry.log import FlightLog, logs_at
from kspfly.telemetry.sampler import DETAIL

LEAST_SECONDS = 60.0
WHAT_TO_FLY = (
    "Fly 'kspfly fly flight-test' for five minutes, or let 'kspfly adapt' do it all. By hand, "
    "move each stick both ways every few seconds, and vary the speed by a tenth."
)
_LONGEST_STEP = 25  # ticks
_MOST_ATTACK, _MOST_SIDESLIP = 20.0, 12.0  # degrees; a stall or a tumble is not linear
_MASS_JUMP = 0.01  # of the mass in one step, which is a lost part
_GEAR = list(GROUND_UNITS).index("gear")
# The least RMS change over a second from which a control's effect can be told.
_LEAST_MOVEMENT = {
    "pitch stick": ("angle_of_attack", 0.05),
    "roll stick": ("roll_rate", 0.5),
    "yaw stick": ("sideslip", 0.03),
    "throttle": ("spool", 0.003),
}


@dataclass(frozen=True)
class Recording:
    """Readings in a row. Those of the supervisor's steps count too: they show the true controls."""

    now: Telemetry  # (readings,)
    ticks: Array  # (readings,) to the next one; 0 where that does not follow from it
    authority: Floats | None  # (3,) as it was reported, if the logs tell
    left_out: float  # s on the wheels, with the gear down, out of control, or in long steps

    @property
    def seconds(self) -> float:
        return float(self.ticks.sum() * TICK)

    @property
    def flying(self) -> Telemetry:
        return Telemetry(self.now.values[self.ticks > 0])

    @property
    def fuel_flow(self) -> float:
        """kg/s."""
        return float(-np.diff(self.now["fuel"])[self.ticks[:-1] > 0].sum() / self.seconds)

    def runs(self, before: int, after: int) -> Array:
        """The readings with so many whole steps `before` them, and `after`."""
        whole = np.convolve(self.ticks > 0, np.ones(before + after), "valid") == before + after
        return np.flatnonzero(whole) + before


def read_recording(paths: Sequence[Path]) -> Recording:
    """Of each log's first aircraft."""
    logs = [FlightLog(file) for path in paths for file in logs_at(path)]
    wanted = [*FIELDS, DETAIL + GROUND_DETAIL, DETAIL + AUTHORITY]
    readings, levels, authorities, models = [], [], [], set[str | None]()
    for log in logs:
        if not log.metadata.aircraft:
            raise InputError(f"{log.path} is of '{log.metadata.task:.60}', which has no aircraft.")
        for episode in episodes_of(log, wanted):
            models.add(episode.models[0])
            rows = np.column_stack([episode[name][:, 0] for name in FIELDS])
            ground = episode.columns.get(DETAIL + GROUND_DETAIL, np.zeros((len(rows), _GEAR + 1)))
            readings += [rows, np.full((1, len(FIELDS)), np.nan)]
            levels += [*(ground[:, _GEAR] == 0), False]
            authorities += [*episode.columns.get(DETAIL + AUTHORITY, np.zeros((0, 3)))[:, :3]]
    if len(models) > 1:
        names = ", ".join(sorted(f"{name or 'the game'}" for name in models))
        raise InputError(f"These logs are of several aircraft: {names:.200}. Give those of one.")
    if not readings:
        raise InputError(f"These logs hold no flight. {WHAT_TO_FLY}")
    now = Telemetry(np.vstack(readings))
    steps = np.nan_to_num(np.diff(now["time"], append=np.nan) / TICK).round().astype(int)
    sound = np.array(levels) & np.isfinite(now.values).all(axis=1) & (now["crashed"] == 0)
    sound &= (abs(now["angle_of_attack"]) < _MOST_ATTACK) & (abs(now["sideslip"]) < _MOST_SIDESLIP)
    sound &= now["dynamic_pressure"] > 100.0
    whole = sound & np.roll(sound, -1) & (steps > 0) & (steps <= _LONGEST_STEP)
    whole &= abs(np.roll(now["mass"], -1) / now["mass"] - 1) < _MASS_JUMP
    authority = np.median(authorities, axis=0) if authorities else None
    return Recording(now, steps * whole, authority, float(steps[~whole & (steps > 0)].sum() * TICK))


def check_enough(recording: Recording) -> None:
    if recording.seconds < LEAST_SECONDS:
        raise InputError(
            f"These logs hold {recording.seconds:.0f} s of controlled flight with the gear up, and "
            f"a fit needs {LEAST_SECONDS:.0f} s. {WHAT_TO_FLY}"
        )
    now = recording.flying
    dry = now["mass"] - now["fuel"]
    if np.ptp(dry) > 0.1 * dry.min():
        raise InputError(
            f"Without its fuel, the aircraft in these logs weighs from {dry.min():,.0f} to "
            f"{dry.max():,.0f} kg. Give the logs of one aircraft, in one state."
        )
    rows, still = recording.runs(0, 10), []
    for control, (name, least) in _LEAST_MOVEMENT.items():
        change = recording.now[name][rows + 10] - recording.now[name][rows]
        if not len(rows) or np.quantile(np.abs(change), 0.75) < least:
            still.append(f"the {control}")
    if still:
        raise InputError(f"These logs show too little of {' and '.join(still)}. {WHAT_TO_FLY}")

"""Fitting a twin's derivatives by the output-error method.

Short stretches of the recording are flown again on the simulator, and Gauss-Newton steps move the
derivatives until those flights match the log. Single steps give the first guess, since they need
none. Longer stretches then average out the readings' noise.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.envelope import Envelope
from kspfly.flight.kerbin import TICK
from kspfly.numerics.arrays import Array, Floats
from kspfly.sim.airframe import Airframe
from kspfly.sim.catalogue import parse_aircraft
from kspfly.sim.definition import RESPONSES, TERMS, AircraftDefinition
from kspfly.sim.derivatives import as_loads
from kspfly.sim.envelope import envelope_of
from kspfly.twin.outline import outline, rounded
from kspfly.twin.recording import WHAT_TO_FLY, Recording, check_enough
from kspfly.twin.replay import WARM_UP, Replay

TEST_STEPS = 30  # of a stretch on which the twin is tested
_FIT_STEPS, _MOST_STRETCHES = 8, 900
_BLOCK_SECONDS, _HELD_OUT = 10.0, 5  # one block in so many is kept for the test
_DELAYS = range(6)  # ticks
_SURFACE_RATES = (1.2, 2.0, 4.0, 1 / TICK)  # sticks a second
_NOISE = np.array([2e-3, 2e-3, 2e-3, 0.01, 0.03, 0.01])  # the least that each channel is given
_OUTLIER = 2.0  # RMS errors, beyond which a stretch counts for less
_ALTERNATIVES = 12
# A resampling knows nothing of what the model lacks, so the doubt is widened.
_WIDENING, _SCALING = 2.0, 0.15

# The derivatives that are fitted, each with the size beyond which the log must argue for it.
_SIDEWAYS = {"constant": 3, "thrust": 0.05, "attack": 3, "sideslip": 100, "attack_sideslip": 20}
_PRIORS: dict[str, dict[str, float]] = {
    "drag": {"constant": 30, "airspeed": 10, "thrust": 0.3, "attack": 50, "attack_squared": 300}
    | {"sideslip_squared": 100, "pitch_surface": 3},
    "side": {"constant": 3, "sideslip": 300, "yaw_rate": 5, "yaw_surface": 10},
    "lift": {"constant": 30, "airspeed": 20, "thrust": 0.1, "attack": 1000, "pitch_rate": 10}
    | {"pitch_surface": 30, "pitch_lag": 10},
    "roll": _SIDEWAYS
    | {"roll_rate": 30, "yaw_rate": 10, "yaw_surface": 10, "yaw_lag": 3}
    | {"roll_stick": 5, "roll_surface": 100, "roll_lag": 30},
    "pitch": {"constant": 10, "airspeed": 1, "thrust": 0.05, "attack": 100, "attack_squared": 3}
    | {"pitch_rate": 30, "pitch_stick": 3, "pitch_surface": 50, "pitch_lag": 20},
    "yaw": _SIDEWAYS
    | {"roll_rate": 3, "yaw_rate": 20, "roll_surface": 5, "roll_lag": 3}
    | {"yaw_stick": 2, "yaw_surface": 20, "yaw_lag": 10},
}
_FITTED = [(response, term) for response, terms in _PRIORS.items() for term in terms]
_PLACES = tuple(np.transpose([(RESPONSES.index(row), TERMS.index(term)) for row, term in _FITTED]))
_SIZES: Floats = np.array([_PRIORS[response][term] for response, term in _FITTED], np.float64)
_NUDGE = 0.01  # of those sizes
_LIFT, _LIFT_DRAG, _SLIP_DRAG = map(
    _FITTED.index, [("lift", "attack"), ("drag", "attack_squared"), ("drag", "sideslip_squared")]
)
_LEAST_LIFT_DRAG = 0.3  # of the lift's slope


@dataclass(frozen=True)
class Fitted:
    twin: AircraftDefinition
    test_seconds: float  # of each stretch that it was not fitted to
    logged: Floats  # (stretches, steps, CHANNELS) of those
    predicted: dict[str, Floats]  # likewise, by the twin, any import, and "no change"

    def errors(self, name: str) -> Floats:
        """(CHANNELS,) RMS."""
        return np.sqrt(np.mean((self.predicted[name] - self.logged) ** 2, axis=(0, 1)))


class _Linearised(NamedTuple):
    """Each stretch's share of the normal equations. The unknowns are in units of _SIZES."""

    around: Floats  # (unknowns,)
    squares: Floats  # (stretches, unknowns, unknowns)
    pulls: Floats  # (stretches, unknowns)

    def solve(self, weights: Floats | None = None) -> Floats:
        weights = np.ones(len(self.pulls)) if weights is None else weights
        squares = np.tensordot(weights, self.squares, 1) + np.eye(len(self.around))
        pulls = squares @ self.around + weights @ self.pulls - self.around
        found = np.linalg.solve(squares, pulls)
        # Gentle flight hardly shows these, and a policy would learn to profit from negative drag.
        least = np.full(len(found), -np.inf)
        least[_SLIP_DRAG] = 0.0
        least[_LIFT_DRAG] = (
            _LEAST_LIFT_DRAG * max(found[_LIFT], 0.0) * _SIZES[_LIFT] / _SIZES[_LIFT_DRAG]
        )
        held = np.zeros(len(found), bool)
        while (found < least).any():
            held |= found < least
            found[held], free = least[held], squares[~held]
            found[~held] = np.linalg.solve(
                free[:, ~held], pulls[~held] - free[:, held] @ found[held]
            )
        return found


class _Problem:
    def __init__(
        self, twin: AircraftDefinition, recording: Recording, firsts: Array, steps: int
    ) -> None:
        assert twin.fit
        self._airframe = Airframe.build(twin)
        self._replay = Replay(self._airframe, recording, firsts, steps, twin.fit.delay_ticks)

    def misses(self, unknowns: Floats) -> Floats:
        self._airframe.fits["derivatives"] = as_loads(self._airframe.definition, _matrix(unknowns))
        return self._replay.logged - self._replay.fly()

    def misfit(self, unknowns: Floats) -> float:
        """As the likelihood has it, where each channel has its own noise."""
        return float(np.log(_noise(self.misses(unknowns))).sum())

    def linearised(self, unknowns: Floats) -> _Linearised:
        misses, nudges = self.misses(unknowns), _NUDGE * np.eye(len(unknowns))
        slopes = np.stack([(misses - self.misses(unknowns + each)) for each in nudges], axis=-1)
        # The steps of a stretch err together, so they count as one.
        scale = 1 / (_noise(misses) * np.sqrt(misses.shape[1]))
        misses = (misses * scale).reshape(len(misses), -1)
        slopes = (slopes * scale[..., None] / _NUDGE).reshape(*misses.shape, -1)
        sizes = np.linalg.norm(misses, axis=1) / np.sqrt(scale.shape[-1])
        weights = np.minimum(_OUTLIER / np.maximum(sizes, 1e-9), 1.0) ** 2
        weighted = slopes.transpose(0, 2, 1) * weights[:, None, None]
        return _Linearised(unknowns, weighted @ slopes, (weighted @ misses[..., None])[..., 0])

    def improved(self, unknowns: Floats, iterations: int) -> Floats:
        for _ in range(iterations):
            step, before = self.linearised(unknowns).solve() - unknowns, self.misfit(unknowns)
            tries = (unknowns + share * step for share in (1.0, 0.5, 0.2))
            unknowns = next((each for each in tries if self.misfit(each) < before), unknowns)
        return unknowns


def fit_twin(recording: Recording, aircraft: dict[str, Any] | None, name: str) -> Fitted:
    """It corrects the `aircraft`, given as data, or with none, does without parts."""
    base = parse_aircraft(aircraft, "The aircraft") if aircraft else None
    name = f"twin of {base.name}" if base else name
    check_enough(recording)
    blocks = (np.cumsum(recording.ticks) * TICK // _BLOCK_SECONDS).astype(int)

    def stretches(steps: int, held_out: bool) -> Array:
        firsts, kept = recording.runs(WARM_UP, steps), blocks % _HELD_OUT == _HELD_OUT // 2
        firsts = firsts[(kept[firsts] == held_out) & (kept[firsts + steps] == held_out)]
        if len(firsts) < 10:
            raise InputError(f"These logs are too broken up to fit. {WHAT_TO_FLY}")
        return firsts[:: max(steps if held_out else 1, -(-len(firsts) // _MOST_STRETCHES))]

    twin, singles = outline(recording, base, name), stretches(1, False)
    unknowns = _Problem(twin, recording, singles, 1).improved(np.zeros(len(_FITTED)), 3)
    for setting, choices in (("delay_ticks", _DELAYS), ("surface_rate", _SURFACE_RATES)):
        tried = []
        for choice in choices:
            problem = _Problem(_with(twin, **{setting: choice}), recording, singles, 1)
            found = problem.improved(unknowns, 1)
            tried.append((problem.misfit(found), choice, found))
        _, choice, unknowns = min(tried, key=lambda each: each[0])
        twin = _with(twin, **{setting: choice})
    firsts = stretches(_FIT_STEPS, False)
    problem = _Problem(twin, recording, firsts, _FIT_STEPS)
    unknowns = problem.improved(unknowns, 3)
    others = _alternatives(problem.linearised(unknowns), blocks[firsts])
    twin = _with(twin, derivatives=_named(unknowns))
    if not _envelope(twin):
        raise InputError(f"No twin that suits these logs can fly level. {WHAT_TO_FLY}")
    flying = [each for each in map(_named, others) if _is_credible(_with(twin, derivatives=each))]
    twin = _with(twin, alternatives=flying)
    return _tested(twin, base, recording, stretches(TEST_STEPS, True))


def _alternatives(problem: _Linearised, blocks: Array) -> list[Floats]:
    """A block bootstrap, with each axis's stability and control power scaled besides."""
    random, best, found = np.random.default_rng(0), problem.solve(), []
    moments, sticks = (
        _PLACES[0] >= RESPONSES.index("roll"),
        _PLACES[1] >= TERMS.index("pitch_stick"),
    )
    varied = moments & (_PLACES[1] != TERMS.index("constant"))
    for _ in range(_ALTERNATIVES):
        change = problem.solve(random.exponential(size=blocks.max() + 1)[blocks]) - best
        scales = random.uniform(-_SCALING, _SCALING, (len(RESPONSES), 2))[_PLACES[0], 1 * sticks]
        found.append((problem.around + _WIDENING * change) * (1 + varied * scales))
        found[-1][[_LIFT_DRAG, _SLIP_DRAG]] = found[-1][[_LIFT_DRAG, _SLIP_DRAG]].clip(0.0)
    return found


def _envelope(twin: AircraftDefinition) -> Envelope | None:
    try:
        return envelope_of(Airframe.build(twin))
    except InputError:
        return None


def _is_credible(twin: AircraftDefinition) -> bool:
    """The logs refute an alternative that can hardly hold the flight that they show."""
    assert twin.fit
    (altitude, speed), envelope = twin.fit.covered.middle, _envelope(twin)
    return bool(envelope and all(envelope.holds(altitude, by * speed) for by in (0.98, 1.02)))


def _tested(
    twin: AircraftDefinition, base: AircraftDefinition | None, recording: Recording, firsts: Array
) -> Fitted:
    assert twin.fit
    predicted = {}
    for name, aircraft in (("twin", twin), ("import", base)):
        if aircraft:
            airframe = Airframe.build(aircraft)
            replay = Replay(airframe, recording, firsts, TEST_STEPS, twin.fit.delay_ticks)
            predicted[name] = replay.fly()
    predicted["no change"] = np.broadcast_to(replay.first, replay.logged.shape)
    seconds = recording.ticks[firsts[:, None] + np.arange(TEST_STEPS)].sum(axis=1).mean() * TICK
    return Fitted(twin, float(seconds), replay.logged, predicted)


def _noise(misses: Floats) -> Floats:
    """(steps, channels). A few wild stretches must not set it."""
    return 1.25 * np.abs(misses).mean(axis=0) + _NOISE


def _matrix(unknowns: Floats) -> Floats:
    matrix = np.zeros((len(RESPONSES), len(TERMS)))
    matrix[_PLACES] = unknowns * _SIZES
    return matrix


def _named(unknowns: Floats) -> dict[str, dict[str, float]]:
    named: dict[str, dict[str, float]] = {response: {} for response in _PRIORS}
    for (response, term), value in zip(_FITTED, rounded(unknowns * _SIZES), strict=True):
        named[response][term] = value
    return named


def _with(twin: AircraftDefinition, **changes: Any) -> AircraftDefinition:
    assert twin.fit
    return twin.model_copy(update={"fit": twin.fit.model_copy(update=changes)})

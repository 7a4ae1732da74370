"""The scripted wingman: a baseline, and the stand-in for a seat that is late or gone."""

import numpy as np

from kspfly.flight.station_keeping.commands import actions_for
from kspfly.flight.station_keeping.picture import COMFORT, THREATS, Picture
from kspfly.numerics.arrays import Floats

_AGILITY = np.array([0.3, 1.0, 1.0])  # jets change their speed slowly, so dodge across or up
_SOONEST = 1.2  # s in which to get clear, at the least


def _kept_clear(picture: Picture, wanted: Floats) -> Floats:
    """`wanted`, changed by as little as opens each predicted miss to COMFORT."""
    threats = picture.threat
    for rank in reversed(range(THREATS)):
        threat, gap = threats[..., rank], picture["threat_gap"][..., rank, :]
        # Widen the miss that there is. The two see opposite gaps, so that breaks a dead heat.
        away = _AGILITY * picture["threat_miss"][..., rank, :] + [0, 1, 2] * np.sign(gap)
        away /= np.linalg.norm(away, axis=-1, keepdims=True) + 1e-6
        seconds = np.maximum(picture["threat_seconds"][..., rank] / 2, _SOONEST)
        needed = threat * COMFORT / seconds
        lacking = needed + ((picture["drift"] - wanted) * away).sum(axis=-1)
        wanted = wanted + away * (np.maximum(lacking, 0.0) * np.minimum(8 * threat, 1.0))[..., None]
    return wanted


def scripted_actions(picture: Picture) -> Floats:
    """(worlds, wingmen, 3)."""
    wanted = _kept_clear(picture, picture.homeward_drift())
    ahead, right, up = np.moveaxis(wanted - picture["drift"], -1, 0)
    shortfall = 0.45 * ahead - picture.relative_acceleration()[..., 0]  # m/s²
    lever = np.where(shortfall > 0, 1.2, 0.3) * shortfall  # jets spool up slower than down
    return actions_for(0.6 * right, wanted[..., 2] + 0.3 * up, lever, picture.wingmen)

"""The scripted wingman: a baseline, and the stand-in for a seat that is late or gone."""

import numpy as np

from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.tasks.formation.commands import MAX_BANK, Commands
from kspfly.tasks.formation.picture import COMFORT, Picture

DODGE_SPEED = 30.0  # m/s away from a direct hit


def scripted_commands(picture: Picture) -> Commands:
    own, lead = picture.wingmen, picture.lead
    # Dodge the way that the two would pass anyway, with a bias that parts them in height.
    away = picture.threat_miss + [0.0, 0.0, 2.0] * np.sign(
        picture.threat_gap + 1e-6 * picture.threat_velocity[..., 1:2]
    )
    away /= np.linalg.norm(away, axis=-1, keepdims=True) + 1e-6
    dodge = DODGE_SPEED * (picture.threat[..., None] * away).sum(axis=-2)
    # While a threat is near, the slot can wait.
    distance = np.linalg.norm(picture.threat_gap[..., 0, :], axis=-1)
    caution = np.minimum(2 * picture.threat[..., 0] * COMFORT / np.maximum(distance, 1.0), 0.9)
    wanted = picture.homeward_drift() * (1 - caution[..., None]) + dodge
    ahead, right, up = np.moveaxis(wanted - picture.drift, -1, 0)

    lead_turn = np.tan(
        np.radians(np.clip(lead["roll"] + 0.9 * lead["roll_rate"], -MAX_BANK, MAX_BANK))
    )
    sideways = np.clip(0.6 * right, -8.0, 8.0) / STANDARD_GRAVITY
    climb = (
        lead["vertical_speed"] + 1.4 * picture.lead_acceleration[..., 2] + wanted[..., 2] + 0.3 * up
    )
    shortfall = 0.45 * ahead - picture.acceleration[..., 0]  # m/s²
    # Jets spool up four times more slowly than down.
    lever = np.where(shortfall > 0, 1.2, 0.3) * shortfall
    return Commands(
        np.degrees(np.arctan(lead_turn + sideways)), climb, np.clip(own["spool"] + lever, 0, 1)
    )

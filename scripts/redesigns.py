"""Jets as their owners might have built them instead, so that a few hundred stand for many more."""

import copy
import math
from typing import Any

import numpy as np

_PLACES = ("origin", "centre", "lift_centre", "drag_centre")
_POWER = {"pitch": (0.45, 1.2), "roll": (0.4, 1.2), "yaw": (0.15, 1.2)}  # factors, by stick


def redesigned(jet: dict[str, Any], random: np.random.Generator) -> dict[str, Any]:
    """With another weight, thrust, balance, fin, controls and undercarriage."""
    jet = copy.deepcopy(jet)

    def factor(least: float, most: float) -> float:
        return math.exp(random.uniform(math.log(least), math.log(most)))

    size = math.sqrt(jet["inertia"]["pitch"] / jet["mass"])  # m, the radius of gyration
    weight, thrust, fin = factor(0.85, 1.3), factor(0.7, 1.2), factor(0.3, 1.2)
    power = {stick: factor(*each) for stick, each in _POWER.items()}
    jet["mass"] *= weight
    jet["fuel"]["mass"] *= weight
    jet["inertia"] = {axis: each * weight for axis, each in jet["inertia"].items()}
    jet["reaction_wheels"] = {axis: jet["reaction_wheels"][axis] * power[axis] for axis in power}

    forward, lower = random.normal(0.0, 0.07 * size), random.normal(0.0, 0.01 * size)
    for part in (*jet["surfaces"], *jet["bodies"]):
        for name in part.keys() & _PLACES:
            part[name][0] += forward
    for surface in jet["surfaces"]:
        surface["area"] *= fin if abs(surface.get("normal", (0, 0, 1))[1]) > 0.7 else 1.0
        for stick in surface.get("control", {}).keys() & power:
            surface["control"][stick] *= power[stick]
    for engine in jet["engines"]:
        engine["origin"][2] -= lower
        for mode in filter(None, (engine, engine.get("afterburner"))):
            mode["thrust"] *= thrust

    back, track, brakes = random.normal(0.05, 0.1) * size, factor(0.7, 1.1), factor(0.7, 1.5)
    for wheel in jet["gear"]["wheels"]:
        ahead, right, up = wheel["position"]
        wheel["position"] = [ahead - back, right * track, up]
        wheel["brake_force"] = wheel.get("brake_force", 0.0) * brakes
    return jet

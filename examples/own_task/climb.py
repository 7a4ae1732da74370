"""A task of your own, for an aircraft of your own. In this folder:

kspfly train climb:Climb --config train.yaml
"""

import numpy as np

from kspfly.flight.backend import make_starts
from kspfly.tasks.airborne import AirborneSettings, AirborneTask
from kspfly.tasks.base import recipes_beside
from kspfly.tasks.spec import Box, Discrete, Score, TaskSpec

CLIMBS = np.array([-10.0, 0.0, 10.0])  # m/s


class ClimbSettings(AirborneSettings):
    episode_seconds: float = 40.0
    target_altitude: float = 2000.0


class Climb(AirborneTask):
    """Reach an altitude and stay there, by telling the autopilot to sink, level off or climb."""

    settings_type = ClimbSettings
    recipes = recipes_beside(__file__)

    def __init__(self, settings, worlds, backends):
        super().__init__(settings, worlds, backends)
        self.target = settings.target_altitude
        self.spec = TaskSpec(
            agents=("pilot",),
            aircraft=("aircraft",),
            observation=Box.within(["error", "climb"], 10),
            action=Discrete(("sink", "level", "climb")),
            step_seconds=settings.step_seconds,
            reward_weights={"closeness": 1.0},
            scores=(Score("final_error", unit="m"),),
            targets={"altitude": self.target},
        )

    @property
    def error(self):
        """(worlds, aircraft) m."""
        return self.telemetry["altitude"] - self.target

    def choose_starts(self, mask):
        altitude = self.target + self.random.uniform(mask, -200, 200, (1,))
        return make_starts(altitude.shape, altitude=altitude, airspeed=120)

    def controls(self, actions):
        authority = self.backend.authority()
        return self.autopilot.fly(
            self.telemetry, authority, bank=0, climb=CLIMBS[actions], airspeed=120
        )

    def judge(self, before, dt):
        terms = 2 - np.arcsinh(np.abs(self.error[..., None]) / 50)
        return terms, self.telemetry["crashed"] > 0

    def observe(self):
        inputs = [np.arcsinh(self.error / 20), np.arcsinh(self.telemetry["vertical_speed"] / 5)]
        return np.stack(inputs, axis=-1, dtype=np.float32)

    def scores(self):
        return np.abs(self.error)

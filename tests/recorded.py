"""Tasks and helpers for the tests of flight logs."""

import numpy as np

from kspfly import Task
from kspfly.config.settings import Settings
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.tasks.base import Outcome
from kspfly.tasks.legend import Legend
from kspfly.tasks.registry import TaskRegistry
from kspfly.tasks.spec import Box, TaskSpec
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings

AWKWARD = '=1+1, "Jeb"\n</script><img src=x onerror=alert(1)> Kérman\\'
SPEED = 250.0  # m/s
SPACING = 60.0  # m


class ParadeSettings(Settings):
    name: str = "wingman"
    step_seconds: float = 0.1
    steps: int = 20


class Parade(Task):
    """A wingman abreast of a lead that is no agent, due north and so over the poles."""

    settings_type = ParadeSettings
    pilots = ("level",)

    def __init__(self, settings, worlds, backends):
        super().__init__(settings, worlds, backends)
        self._settings = settings
        self._steps = np.zeros(worlds)
        self.spec = TaskSpec(
            agents=(settings.name,),
            observation=Box.within([settings.name], 1e9),
            action=Box.within(["bank"], 1),
            step_seconds=settings.step_seconds,
            reward_weights={settings.name: 2.0},
            aircraft=(settings.name, "lead"),
            targets={"altitude": 0.0},
            legend=Legend(units={"gap": "m"}),
        )

    def reset(self, mask, options):
        self._steps = np.where(mask, 0, self._steps)

    def step(self, actions):
        self._steps = self._steps + 1
        ones = np.ones(self.worlds)
        over, dt = self._steps >= self._settings.steps, ones * self._settings.step_seconds
        return Outcome(ones[:, None, None], np.zeros((self.worlds, 1), bool), over, dt, ones > 0)

    def observe(self):
        return self._steps[:, None, None].astype(np.float32)

    def details(self):
        now = Telemetry.zeros(self.worlds, 2)
        now["time"] = self._steps[:, None] * self._settings.step_seconds
        along, aside = now["time"] * SPEED / RADIUS, np.array([SPACING / RADIUS, 0])
        x, y, z = np.cos(along) * np.cos(aside), np.sin(aside), np.sin(along) * np.cos(aside)
        latitude, longitude = np.arcsin(z), np.arctan2(y, x)
        east = np.sin(along) * np.sin(longitude)
        north = np.sin(along) * z * np.cos(longitude) + np.cos(along) * np.cos(latitude)
        now["latitude"], now["longitude"] = np.degrees(latitude), np.degrees(longitude)
        now["heading"] = np.degrees(np.arctan2(east, north)) % 360
        now["altitude"], now["airspeed"], now["mach"], now["roll"] = 10.0, SPEED, 0.75, 30.0
        shots = self._steps[:, None, None] + np.zeros((3, 2), np.int16)
        return {"telemetry": now.values, "shots": shots, "gap": now["airspeed"][:, :1]}

    def scripted_actions(self, pilot):
        return np.zeros((self.worlds, 1, 1))


def bridge(backends=None, **recording):
    tasks = TaskRegistry({"parade": "recorded:Parade", "relay": "relay_task:Relay"})
    return LocalBridge(backends or SimProvider(), tasks, Logbook(RecordingSettings(**recording)))


def fly(session, steps=None, seed=0):
    """One episode by the scripted pilot, or so many steps of it."""
    flown = [session.reset(seed=seed)]
    while flown[-1].alive.any() and len(flown) - 1 != steps:
        flown.append(session.step(session.info.spec.pilots[0]))
    return flown


def record(folder, task, episodes=1, worlds=1, policy="", most=None, **settings):
    request = SessionRequest(task, settings, worlds, labels={"policy": policy}, log_dir=folder)
    with bridge().open(request) as session:
        for episode in range(episodes):
            fly(session, most, seed=episode * worlds)
    return session.log_path

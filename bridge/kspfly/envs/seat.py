"""One agent of a team as a `gymnasium.Env`. Teams' Minari datasets store this class's path."""

from typing import Any

import gymnasium

from kspfly.connection import open_session
from kspfly.envs.common import agent_view, gym_space
from kspfly.errors import InputError, StateError, suggest
from kspfly.numerics.arrays import Array
from kspfly.session.local import LocalSession


class SeatEnv(gymnasium.Env[Array, Any]):
    """You fly `seat`, and the task's first scripted pilot flies the others, in this process."""

    def __init__(self, task: str, seat: str, **settings: Any) -> None:
        session = open_session(task, **settings)
        self._task = spec = session.info.spec
        if not (isinstance(session, LocalSession) and spec.pilots and seat in spec.agents):
            session.close()
            if seat not in spec.agents:
                raise InputError(f"There is no agent '{seat}'. {suggest(seat, spec.agents)}")
            raise InputError(
                "The teammates need a scripted pilot in this process. Use kspfly.parallel_env."
            )
        self.session, self._seat, self._row = session, seat, spec.agents.index(seat)
        self.observation_space, self.action_space = map(gym_space, spec.spaces_of(seat))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        step = self.session.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        return agent_view(self._task, step, self._row)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not (self.session.latest and self.session.latest.alive[0, self._row]):
            raise StateError("There is no flight to step. Call reset first.")
        own = self._task.action_row(self._seat, action)
        actions = self.session.scripted_actions(self._task.pilots[0]).copy()
        actions[0, self._row] = own
        step = self.session.step(actions)
        (observation, info), at = agent_view(self._task, step, self._row), (0, self._row)
        ends = step.terminated.item(at), step.truncated.item(at)
        return observation, step.reward.item(at), *ends, info

    def close(self) -> None:
        self.session.close()

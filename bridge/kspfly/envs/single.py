"""One world as a `gymnasium.Env`."""

from typing import Any

import gymnasium

from kspfly.arrays import Array
from kspfly.envs.common import gym_space, info_of, of_world, open_single_agent
from kspfly.errors import InputError
from kspfly.tasks.spec import checked_actions


class SessionEnv(gymnasium.Env[Array, Any]):
    """Any single-agent task. Its settings are keywords, and its class's docstring specifies it."""

    metadata = {"render_modes": []}  # noqa: RUF012 - Gymnasium's own convention

    def __init__(
        self, task: str, address: str | None = None, render_mode: str | None = None, **settings: Any
    ) -> None:
        if render_mode is not None:
            raise InputError(f"There is no render mode '{render_mode}'. Leave it out.")
        self.session = open_single_agent(task, address, 1, settings)
        self._task = self.session.info.spec
        self.observation_space = gym_space(self._task.observation)
        self.action_space = gym_space(self._task.action)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        step = self.session.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        return step.observation[0, 0].copy(), of_world(info_of(self._task, step), 0)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        step = self.session.step(checked_actions(self._task.action, action, ())[None, None])
        return (
            step.observation[0, 0].copy(),
            step.reward.item(),
            step.terminated.item(),
            step.truncated.item(),
            of_world(info_of(self._task, step), 0),
        )

    def close(self) -> None:
        self.session.close()

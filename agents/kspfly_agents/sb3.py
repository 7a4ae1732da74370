"""A batched session as a Stable-Baselines3 `VecEnv`. It needs the extra `sb3`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from kspfly.envs.common import gym_space, open_single_agent, require_details
from kspfly.errors import InputError, StateError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import Restart, Step
from kspfly.tasks.registry import TaskReference


def _no_step() -> tuple[Step, Step]:
    raise StateError("No step is under way. Call step_async first.")


class SessionVecEnv(VecEnv):
    """`num_envs` worlds of a single-agent task, in one message a step. Settings are keywords.

    Only an episode's last `info` has entries: `scores`, and SB3's own, `episode` included.
    """

    render_mode = None

    def __init__(
        self,
        task: TaskReference,
        num_envs: int = 1,
        address: str | None = None,
        log_dir: Path | str | None = None,
        **settings: Any,
    ) -> None:
        require_details(settings)
        self.session = open_single_agent(task, address, num_envs, log_dir, settings)
        self._spec = spec = self.session.info.spec
        self._totals = np.zeros((num_envs, 2))  # reward and steps of each episode so far
        self._start: dict[str, Any] = {}
        self._wait: Callable[[], tuple[Step, Step]] = _no_step
        super().__init__(num_envs, gym_space(spec.observation), gym_space(spec.action))

    def reset(self) -> Array:
        if any(options != self._options[0] for options in self._options):
            raise InputError("The worlds share their reset options. Give one dictionary for all.")
        self._start = self._options[0]  # which autoresets repeat
        step = self.session.reset(seed=self._seeds[0], options=self._start)
        self._reset_seeds()
        self._reset_options()
        self._totals[:] = 0
        return step.observation[:, 0].copy()

    def step_async(self, actions: Array) -> None:
        every = np.ones(self.num_envs, bool)
        restart = Restart(~every, every, self._start)
        self._wait = self.session.begin_step_and_restart(np.asarray(actions)[:, None], restart)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        (step, shown), self._wait = self._wait(), _no_step
        ended, reward = step.ended, step.reward[:, 0]
        self._totals += np.column_stack([reward, np.ones(self.num_envs)])
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for world in np.flatnonzero(ended):
            scores = step.details["scores"][world].tolist()
            infos[world] = {
                "terminal_observation": step.observation[world, 0].copy(),
                "TimeLimit.truncated": bool(step.truncated[world, 0]),
                "episode": {"r": self._totals[world, 0], "l": int(self._totals[world, 1])},
                "scores": dict(zip(self._spec.score_names, scores, strict=True)),
            }
        self._totals[ended] = 0
        return shown.observation[:, 0].copy(), reward.astype(np.float32), ended, infos

    def close(self) -> None:
        self.session.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise InputError("The worlds are one session, not environments. Give settings as keywords.")

    def env_method(self, method_name: str, *_: Any, **__: Any) -> list[Any]:
        raise InputError(f"The worlds are one session, with no '{method_name}' each. Use .session.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

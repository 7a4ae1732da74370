"""Logs as a Minari dataset, for offline learning. Each agent's flight is an episode of its own."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from kspfly.errors import InputError
from kspfly.telemetry.episodes import episodes_of
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.metadata import Metadata

_LAYOUT = {"task", "observation_names", "action_names", "discrete_actions"}


def write_minari(logs: Sequence[FlightLog], folder: Path, episode: int | None = None) -> None:
    """`minari.load_dataset(folder.name)` finds it where MINARI_DATASETS_PATH is its parent."""
    metadata = logs[0].metadata
    if not re.fullmatch(r"[\w-]+-v\d+", folder.name):
        raise InputError(f"Minari names a dataset NAME-vN, unlike '{folder.name}'. Try flights-v0.")
    if folder.exists():
        raise InputError(f"{folder} would be overwritten. Choose another name.")
    for log in logs:
        if log.metadata.model_dump(include=_LAYOUT) != metadata.model_dump(include=_LAYOUT):
            raise InputError(f"{log.path} has other spaces than {logs[0].path}. Export them apart.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (temporary := Path(scratch, folder.name).resolve()).mkdir()
        storage = MinariStorage.new(temporary / "data", *_spaces(metadata))
        for log in logs:
            storage.update_episodes(_trajectories(log, episode))
        if not storage.total_steps:
            raise InputError("There is no step to export. Choose a flight that was flown.")
        flyers = ", ".join(dict.fromkeys(log.metadata.policy for log in logs))
        storage.update_metadata(
            {
                "dataset_id": folder.name,
                "minari_version": minari.__version__,
                "algorithm_name": flyers,
                "description": f"kspfly's '{metadata.task}', on the {metadata.backend} backend.",
            }
        )
        temporary.rename(folder)


def _spaces(metadata: Metadata) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    observation = spaces.Box(-np.inf, np.inf, (len(metadata.observation_names),))
    count = len(metadata.action_names)
    if metadata.discrete_actions:
        return observation, spaces.Discrete(count)
    low, high = np.array(
        metadata.action_bounds or [[-np.inf] * count, [np.inf] * count], np.float32
    )
    return observation, spaces.Box(low, high)


def _trajectories(log: FlightLog, only: int | None) -> Iterator[EpisodeBuffer]:
    metadata = log.metadata
    inputs = [f"obs_{name}" for name in metadata.observation_names]
    outputs = (
        ["action"]
        if metadata.discrete_actions
        else [f"action_{name}" for name in metadata.action_names]
    )
    for episode in episodes_of(log, [*inputs, *outputs, "alive", "valid"]):
        observations, actions = (
            np.stack([episode[name] for name in names], axis=-1, dtype=np.float32)
            for names in (inputs, outputs)
        )
        for agent, name in enumerate(metadata.agents if only in (None, episode.number) else ()):
            # It ends with the agent, at a step that the game broke off, or at a gap in the log.
            follows = np.diff(episode["step"][:, agent]) == 1
            usable = (
                follows & (episode["alive"][:-1, agent] > 0) & (episode["valid"][1:, agent] > 0)
            )
            if name in metadata.guests or not (steps := int(np.append(usable, False).argmin())):
                continue
            taken, last = actions[1 : steps + 1, agent], np.arange(steps) == steps - 1
            terminated = bool(episode["terminated"][steps, agent])
            fields: dict[str, Any] = {
                "observations": observations[: steps + 1, agent],
                "actions": taken[:, 0].astype(np.int64) if metadata.discrete_actions else taken,
                "rewards": episode["reward"][1 : steps + 1, agent],
                "terminations": last & terminated,
                "truncations": last & (not terminated),
            }
            yield EpisodeBuffer(seed=episode.seed, infos={}, **fields)

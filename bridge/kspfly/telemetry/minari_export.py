"""Logs as a Minari dataset, for offline learning. Each agent's flight is an episode of its own."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import minari
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from kspfly.errors import InputError, suggest
from kspfly.flight.ground import GROUND_DETAIL, GROUND_UNITS
from kspfly.flight.telemetry import FIELDS
from kspfly.numerics.arrays import Array
from kspfly.tasks.goals import GOALS
from kspfly.telemetry.episodes import Episode, episodes_of
from kspfly.telemetry.files import claim_room, unwritable
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.metadata import PILOT_ACTION, Metadata
from kspfly.telemetry.sampler import DETAIL

_LAYOUT = {"task", "observation_names", "action_names", "discrete_actions"}
_FLAGS = ("crashed", "scripted")
_EPISODES_AT_ONCE = 16
_ARRAY_BYTES = 8192  # that HDF5 takes for an array beside its numbers, at most


@dataclass
class Exported:
    episodes: int = 0
    steps: int = 0
    notes: list[str] = field(default_factory=list)  # on all that was left out or mixed


def dataset_name(*words: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", "-".join(words)) + "-v0"


def check_dataset_folder(folder: Path) -> None:
    if not re.fullmatch(r"[\w-]+-v\d+", folder.name):
        raise InputError(f"Minari names a dataset NAME-vN, unlike '{folder.name}'. Try flights-v0.")
    if folder.exists():
        raise InputError(f"{folder} would be overwritten. Choose another name.")
    folder.parent.mkdir(parents=True, exist_ok=True)


def write_minari(
    logs: Sequence[FlightLog], folder: Path, episode: int | None = None, pilot: str | None = None
) -> Exported:
    """`minari.load_dataset(folder.name)` finds it where MINARI_DATASETS_PATH is its parent.

    `episode` and `pilot` choose among the flights.
    """
    pilots = dict.fromkeys(name for log in logs for name in _pilots(log.metadata).values())
    if pilot is not None and pilot not in pilots:
        raise InputError(f"'{pilot}' flew none of these logs. {suggest(pilot, pilots)}")
    logs = [log for log in logs if pilot in (None, *_pilots(log.metadata).values())]
    metadata = logs[0].metadata
    for log in logs:
        if log.metadata.model_dump(include=_LAYOUT) != metadata.model_dump(include=_LAYOUT):
            raise InputError(f"{log.path} has other spaces than {logs[0].path}. Export them apart.")
    check_dataset_folder(folder)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (temporary := Path(scratch, folder.name).resolve()).mkdir()
        storage = MinariStorage.new(temporary / "data", *_spaces(metadata), _environment(logs))
        splitter = _EpisodeSplitter(episode, pilot)
        for log in logs:
            episodes = splitter.of(log)
            while some := list(islice(episodes, _EPISODES_AT_ONCE)):
                try:
                    _check_room(temporary / "data" / "main_data.hdf5", some)
                except OSError as error:
                    raise unwritable(folder, error) from None
                storage.update_episodes(some)
        if not storage.total_steps:
            raise InputError("There is no step to export. Choose a flight that was flown.")
        storage.update_episode_metadata(splitter.labels)
        by_pilot = Counter(label["pilot"] for label in splitter.labels)
        notes = [*splitter.notes, *_caveats(logs, by_pilot)]
        names = ", ".join(by_pilot)
        about = f"kspfly's '{metadata.task}', flown by {names} on the {_backends(logs)} backend."
        storage.update_metadata(
            {
                "dataset_id": folder.name,
                "minari_version": minari.__version__,
                "algorithm_name": names,
                "description": " ".join([about, *notes]),
                "requirements": [f"kspfly>={metadata.versions['kspfly']}"],
                "observation_names": metadata.observation_names,
                "action_names": metadata.action_names,
            }
        )
        exported = Exported(storage.total_episodes, storage.total_steps, notes)
        temporary.rename(folder)
    return exported


def _check_room(path: Path, episodes: Sequence[EpisodeBuffer]) -> None:
    """HDF5 crashes the process if the disk fills under it."""

    def size(part: Any) -> int:
        if isinstance(part, dict):
            return sum(map(size, part.values()))
        return _ARRAY_BYTES + 2 * np.asarray(part).nbytes

    with path.open("r+b") as file:
        file.seek(0, os.SEEK_END)
        claim_room(file, sum(size(vars(episode)) for episode in episodes))
        file.truncate()


def _caveats(logs: Sequence[FlightLog], by_pilot: Mapping[str, int]) -> Iterator[str]:
    if len(by_pilot) > 1:
        counts = ", ".join(f"{count:,} by '{name}'" for name, count in by_pilot.items())
        yield (
            f"The dataset mixes the episodes of {len(by_pilot)} pilots: {counts}. Each episode "
            "names its own, and --policy exports only one's."
        )
    if any(log.metadata.settings != logs[0].metadata.settings for log in logs):
        yield f"The logs' settings differ. The environment has those of {logs[0].path.name}."
    if unknown := _of_unknown_aircraft(logs):
        yield (
            f"The {_backends(unknown)} backend's logs do not describe their aircraft. Give its "
            "file to recover_environment as aircraft=, or the simulator flies its default one."
        )


def _of_unknown_aircraft(logs: Sequence[FlightLog]) -> list[FlightLog]:
    return [log for log in logs if log.metadata.aircraft and not log.metadata.aircraft_model]


def _backends(logs: Sequence[FlightLog]) -> str:
    return " and the ".join(dict.fromkeys(log.metadata.backend for log in logs))


def _pilots(metadata: Metadata) -> dict[str, str]:
    """Who flew each agent. Guests have other spaces, and so are in no dataset."""
    own = metadata.agents[metadata.team]
    return {
        agent: (metadata.policy if agent in own else metadata.labels["opponent"]) or "unnamed"
        for agent in metadata.agents
        if agent not in metadata.guests
    }


def _spaces(metadata: Metadata) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    def box(names: Sequence[str], bounds: Sequence[Sequence[float]]) -> spaces.Box:
        low, high = np.array(bounds or [[-np.inf] * len(names), [np.inf] * len(names)], np.float32)
        return spaces.Box(low, high)

    observation = box(metadata.observation_names, metadata.observation_bounds)
    if metadata.discrete_actions:
        return observation, spaces.Discrete(len(metadata.action_names))
    return observation, box(metadata.action_names, metadata.action_bounds)


def _environment(logs: Sequence[FlightLog]) -> EnvSpec:
    """The task in the simulator. Of a team, it is the first agent among scripted teammates."""
    metadata = logs[0].metadata
    view, keywords = "single:SessionEnv", {"task": metadata.task, **metadata.settings}
    if len(metadata.agents) > 1:
        view, keywords["seat"] = "seat:SeatEnv", next(iter(_pilots(metadata)))
    if unknown := _of_unknown_aircraft(logs):
        view, keywords["flown_on"] = "stand_in:recover", _backends(unknown)
    return EnvSpec(f"kspfly/{dataset_name(metadata.task)}", f"kspfly.envs.{view}", kwargs=keywords)


def _info_columns(metadata: Metadata) -> dict[str, dict[str, str]]:
    """The log's column for each entry of the groups that an environment's `info` has."""
    named = metadata.named_details
    groups = {
        "reward_terms": {term: f"reward_{term}" for term in metadata.reward_weights},
        "telemetry": {name: name for name in FIELDS if metadata.aircraft},
        GOALS: dict(zip(metadata.goals, metadata.goal_columns, strict=False)),
        GROUND_DETAIL: dict(zip(GROUND_UNITS, named.get(GROUND_DETAIL, ()), strict=False)),
    }
    return {name: columns for name, columns in groups.items() if columns}


class _EpisodeSplitter:
    """Cuts logs into Minari's episodes, and keeps account of them."""

    def __init__(self, only: int | None, pilot: str | None) -> None:
        self._only, self._pilot = only, pilot
        self.labels: list[dict[str, Any]] = []  # of each episode so far
        self.notes: list[str] = []

    def of(self, log: FlightLog) -> Iterator[EpisodeBuffer]:
        metadata, invalid = log.metadata, 0
        groups = _info_columns(metadata)
        wanted = ["alive", "valid", "dt", "scripted", DETAIL + PILOT_ACTION]
        wanted += [name for name in log.schema.names if name.startswith(("obs_", "action"))]
        wanted += [column for columns in groups.values() for column in columns.values()]
        pilots = {key: by for key, by in _pilots(metadata).items() if self._pilot in (None, by)}
        for episode in episodes_of(log, wanted):
            for name in pilots if self._only in (None, episode.number) else ():
                agent = metadata.agents.index(name)
                acted = (np.diff(episode["step"][:, agent]) == 1) & (
                    episode["alive"][:-1, agent] > 0
                )
                usable = acted & (episode["valid"][1:, agent] > 0)
                invalid += int(acted.sum() - usable.sum())
                # A flight is cut where the game broke it off, and at a gap in the log.
                edges = np.flatnonzero(np.diff(usable, prepend=False, append=False))
                for first, last in edges.reshape(-1, 2):
                    label = {"pilot": pilots[name], "agent": name, "log_episode": episode.number}
                    if agent < len(episode.models) and episode.models[agent]:
                        label["aircraft"] = episode.models[agent]
                    self.labels.append(label | {"noise": float(metadata.labels.get("noise", 0))})
                    yield _buffer(metadata, episode, agent, slice(first, last + 1), groups)
        notes = log.omissions if self._only is None else []
        if notes and log.results:
            notes.append("That is no fair sample; 'kspfly collect' records every episode.")
        if invalid:
            notes.append(
                f"{invalid:,} step(s) are left out, because the autopilot took over or the game "
                "broke off. The flight goes on as a new episode after them."
            )
        if metadata.guests:
            notes.append(f"Left out, for playing another task: {', '.join(metadata.guests)}.")
        self.notes += [f"{log.path.name}: {' '.join(notes)}"] * bool(notes)


def _buffer(
    metadata: Metadata,
    episode: Episode,
    agent: int,
    steps: slice,
    groups: Mapping[str, Mapping[str, str]],
) -> EpisodeBuffer:
    """`steps` begin with the start. So do the observations and the infos, unlike the rest."""

    def column(name: str) -> Array:
        return episode[name][steps, agent].astype(bool if name in _FLAGS else float)

    def stacked(prefix: str, names: Sequence[str]) -> Array:
        return np.stack([column(prefix + name) for name in names], axis=-1, dtype=np.float32)

    if metadata.discrete_actions:
        actions = column("action")[1:].astype(np.int64)
    else:
        actions = stacked("action_", metadata.action_names)[1:]
    infos: dict[str, Any] = {name: column(name) for name in ("dt", "scripted")}
    for group, columns in groups.items():
        infos[group] = {name: column(source) for name, source in columns.items()}
    if PILOT_ACTION in metadata.detail_shapes:
        chosen = episode[DETAIL + PILOT_ACTION].reshape(len(episode), -1, *actions.shape[1:])
        infos[PILOT_ACTION] = chosen[steps, agent].astype(actions.dtype)
    last, terminated = np.arange(len(actions)) == len(actions) - 1, column("terminated")[-1] > 0
    fields: dict[str, Any] = {
        "observations": stacked("obs_", metadata.observation_names),
        "actions": actions,
        "rewards": column("reward")[1:],
        "terminations": last & terminated,
        "truncations": last & ~terminated,
    }
    from_reset = episode["step"][steps.start, agent] == 0
    return EpisodeBuffer(seed=episode.seed if from_reset else None, infos=infos, **fields)

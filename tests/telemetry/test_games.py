"""The team games and routing in videos and exports."""

import minari
import numpy as np
import pandas as pd
import pyacmi
import pytest

import kspfly
from kspfly import InputError
from kspfly.telemetry import acmi
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.minari_export import write_minari
from kspfly_agents.evaluation.episodes import fly


def played(folder, task, pilot, seed=0, **settings):
    with kspfly.open_session(task, log_dir=folder, **settings) as session:
        steps = list(fly(session, pilot, seed))
    return FlightLog(session.log_path), steps


@pytest.mark.parametrize(
    ("task", "colour"),
    [("battlespace", (255, 107, 107)), ("dogfight", (77, 171, 247)), ("routing", (255, 184, 77))],
)
def test_frames_show_the_pieces_moving(anywhere, task, colour):
    env = kspfly.parallel_env(task, address=anywhere, render_mode="rgb_array")
    _, infos = env.reset(seed=2)
    first = (env.render() == colour).all(axis=-1)
    masks = {agent: info.get("action_mask", [1]) for agent, info in infos.items()}
    for _ in range(2):
        env.step(
            {
                agent: np.full(env.action_space(agent).shape, np.flatnonzero(mask)[-1])
                for agent, mask in masks.items()
            }
        )
    second = (env.render() == colour).all(axis=-1)
    env.close()
    assert first.shape == (400, 640) and min(first.sum(), (first != second).sum()) > 20


@pytest.mark.parametrize("settings", [{}, {"red": "instinct", "blue": "seat", "team_size": 4}])
def test_acmi_has_the_bases_every_shot_and_every_hit(tmp_path, settings):
    log, steps = played(tmp_path, "dogfight", "aimed", episode_seconds=60, **settings)
    acmi.write_acmi(log, path := tmp_path / "fight.acmi")
    recording = pyacmi.Acmi()
    recording.load_acmi(str(path))
    text, shots = path.read_text(), np.array([step.details["shot"][0] for step in steps])
    assert text.count("Type=Weapon") == (shots > 0).sum() > 10
    assert text.count("|hit") == (shots > 1).sum()
    assert text.count("Event=Destroyed") == (steps[-1].details["hit_points"] == 0).sum() > 0
    assert len(recording.removed_objects()) == len(recording.objects)

    objects = list(recording.objects.values())
    bases = [one for one in objects if "base" in (one.name or "")]
    assert [one.altitude() for one in bases] == pytest.approx(
        steps[0].details["bases"][0, 2::4], abs=0.01
    )
    for line in (line for line in text.splitlines() if line.endswith("|hit")):
        target, shooter = (recording.objects[key] for key in line.split("|")[1:3])
        assert target.get_value("Color") != shooter.get_value("Color")


def test_minari_gets_each_agents_flight_as_it_was_flown(tmp_path, monkeypatch):
    log, steps = played(tmp_path / "logs", "routing", "planner")
    write_minari([log], tmp_path / "routes-v0")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("routes-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (4, steps[-1].details["scores"][0, 0])
    for drone, episode in enumerate(dataset):
        own = steps[: len(episode) + 1]
        assert np.array_equal(episode.observations, [step.observation[0, drone] for step in own])
        assert np.array_equal(
            episode.actions, [step.details["action"][0, drone] for step in own[1:]]
        )
        assert (
            episode.rewards[-1] == 100
            and episode.terminations.sum() == episode.terminations[-1] == 1
        )
    for name, message in {"routes-v0": "overwritten", "routes": "NAME-vN"}.items():
        with pytest.raises(InputError, match=message):
            write_minari([log], tmp_path / name)


def test_a_worlds_detail_is_never_split_between_its_rows(tmp_path):
    log, steps = played(tmp_path, "dogfight", "aimed", team_size=4, episode_seconds=1)
    rows = pd.read_parquet(log.path)
    assert rows["detail_bases"].iloc[-1].tolist() == steps[-1].details["bases"][0].tolist()

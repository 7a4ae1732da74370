"""Collecting flights, and logs as Minari datasets."""

import sys

import minari
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from kspfly import InputError, UnavailableError, connect
from kspfly.policies.base import UserPolicy
from kspfly.session.interface import SessionRequest
from kspfly.session.rollout import rollout
from kspfly.tasks.spec import Box, Discrete
from kspfly.telemetry.log import FlightLog, logs_at
from kspfly.telemetry.minari_export import write_minari
from kspfly_agents import collection
from kspfly_agents.collection import Collection, CollectionPlan, with_noise
from kspfly_agents.evaluation.episodes import FIRST_RESERVED_SEED
from kspfly_agents.evaluation.opponents import OpposedBridge
from recorded import Parade, bridge, fly, record
from support import FIXTURES, kspfly, running

SHORT = {"episode_seconds": 1}


def exported(paths, folder, **options):
    notes = write_minari([*map(FlightLog, paths)], folder / "flights-v0", **options).notes
    return minari.MinariDataset(folder / "flights-v0" / "data"), " ".join(notes)


def collected(through, task, settings, pilot, folder, **wanted):
    log = Collection(through, task, settings, pilot, CollectionPlan(**wanted)).record(folder)
    dataset, notes = exported([log], folder)
    assert not notes
    return dataset


def labels_of(dataset):
    return list(dataset.storage.get_episode_metadata(range(dataset.total_episodes)))


def test_every_episode_is_there_and_the_recovered_environment_repeats_it(
    anywhere, tmp_path, monkeypatch
):
    monkeypatch.setattr(collection, "MAX_BATCH", 3)
    settings = SHORT | {"target_altitude": 5000}
    dataset = collected(connect(anywhere), "cruise", settings, "autopilot", tmp_path, episodes=5)
    assert (dataset.total_episodes, dataset.total_steps) == (5, 50)
    assert dataset.storage.metadata["algorithm_name"] == "autopilot"
    labels = sorted(labels_of(dataset), key=lambda label: label["seed"])
    assert [label["seed"] - CollectionPlan().first_seed for label in labels] == [0, 1, 2, 3, 4]
    assert CollectionPlan().first_seed > FIRST_RESERVED_SEED and labels[0]["pilot"] == "autopilot"
    episode = dataset[labels[-1]["id"]]
    with dataset.recover_environment() as env:
        assert env.observation_space == dataset.observation_space
        flown = [env.reset(seed=labels[-1]["seed"]), *map(env.step, episode.actions)]
    assert np.array_equal([step[0] for step in flown], episode.observations)
    assert [step[1] for step in flown[1:]] == episode.rewards.tolist()
    for group in ("telemetry", "goals"):
        told = {name: [step[-1][group][name] for step in flown] for name in flown[0][-1][group]}
        assert {name: list(values) for name, values in episode.infos[group].items()} == told


def test_steps_are_counted_exactly_and_episodes_stay_whole(tmp_path):
    dataset = collected(bridge(), "parade", {"steps": 4}, "level", tmp_path, steps=47)
    assert sorted(map(len, dataset)) == [3] + [4] * 11
    assert all(episode.truncations[-1] for episode in dataset)


def test_a_stop_keeps_what_was_flown(tmp_path):
    run = Collection(
        bridge(), "parade", {}, "level", CollectionPlan(episodes=2), lambda: run.steps > 8
    )
    assert exported([run.record(tmp_path)], tmp_path)[0].total_steps == 10


@pytest.mark.parametrize("continuous", [False, True])
def test_noise_is_flown_and_the_pilots_own_choice_is_kept(continuous, tmp_path):
    settings = SHORT | {"continuous": continuous}
    dataset = collected(connect(), "cruise", settings, "autopilot", tmp_path, episodes=1, noise=0.9)
    [episode], [label] = dataset, labels_of(dataset)
    chosen = episode.infos["pilot_action"][1:]
    assert label["noise"] == 0.9 and (chosen != episode.actions).mean() > 0.5
    with connect().open(SessionRequest("cruise", settings)) as session:
        session.reset(seed=label["seed"])
        for own, taken, seen in zip(chosen, episode.actions, episode.observations[1:], strict=True):
            assert np.allclose(session.scripted_actions("autopilot")[0, 0], own)
            assert np.array_equal(session.step([[taken]]).observation[0, 0], seen)


def test_noise_has_the_size_that_was_asked_for():
    chance, zeros = np.random.default_rng(0), np.zeros((20_000, 2), int)
    moved = with_noise(Box(("a", "b"), (-1, -4), (1, 4)), zeros, 0.1, chance)
    assert moved.std(axis=0) == pytest.approx([0.1, 0.4], rel=0.03)
    changed = with_noise(Discrete(("a", "b", "c", "d")), zeros, 0.2, chance) > 0
    assert changed.mean() == pytest.approx(0.2 * 3 / 4, abs=0.01)


def test_a_scripted_pilot_on_a_bridge_refuses_noise(address, tmp_path):
    with pytest.raises(InputError, match="Leave --noise out"):
        collected(connect(address), "cruise", SHORT, "autopilot", tmp_path, episodes=1, noise=0.1)
    assert not list(tmp_path.iterdir())


def test_a_teams_dataset_recovers_one_seat_among_scripted_teammates(tmp_path):
    dataset = collected(connect(), "battlespace", {}, "instinct", tmp_path, episodes=1)
    labels = labels_of(dataset)
    assert [label["agent"] for label in labels] == ["red_0", "red_1"]
    with dataset.recover_environment() as env:
        flown = [env.reset(seed=labels[0]["seed"]), *map(env.step, dataset[0].actions)]
        check_env(env.unwrapped, skip_render_check=True)
    assert np.array_equal([step[0] for step in flown], dataset[0].observations)
    assert flown[-1][2:4] == (dataset[0].terminations[-1], dataset[0].truncations[-1])


def test_against_a_policy_only_the_pilots_side_is_collected(tmp_path):
    opposed = OpposedBridge(connect(), UserPolicy("rival", lambda _: 1))
    mine = UserPolicy("mine", lambda _: 0)
    dataset = collected(opposed, "battlespace", {}, mine, tmp_path, episodes=1, noise=0.1)
    assert [label["agent"] for label in labels_of(dataset)] == ["red_0", "red_1"]
    assert not dataset[1].infos["pilot_action"].any()


def test_pilots_are_named_and_never_mixed_in_silence(tmp_path):
    logs = [record(tmp_path, "parade", policy=name, steps=len(name)) for name in ("ann", "jeb.")]
    dataset, notes = exported(logs, tmp_path / "both")
    assert [label["pilot"] for label in labels_of(dataset)] == ["ann", "jeb."]
    assert "1 by 'ann', 1 by 'jeb.'" in notes and "settings differ" in notes
    assert notes in dataset.storage.metadata["description"]
    dataset, notes = exported(logs, tmp_path / "one", pilot="jeb.")
    assert (dataset.total_steps, dataset.env_spec.kwargs["steps"], notes) == (4, 4, "")
    with pytest.raises(InputError, match="Did you mean 'ann'"):
        exported(logs, tmp_path, pilot="anne")


def test_whatever_a_log_lacks_is_said(tmp_path):
    sample = record(tmp_path, "parade", worlds=5)
    assert "first 2 of the 5 worlds" in exported([sample], tmp_path / "sample")[1]
    notes = exported(logs_at(FIXTURES / "log-format-2"), tmp_path)[1]
    assert "all 8 episodes, but the steps of only 3" in notes and "kspfly collect" in notes


def test_a_flight_goes_on_after_steps_that_were_not_the_pilots(tmp_path, monkeypatch):
    step = Parade.step

    def interrupted(self, actions):
        outcome = step(self, actions)
        outcome.valid = ~np.isin(self._steps, [6, 7])
        return outcome

    monkeypatch.setattr(Parade, "step", interrupted)
    with bridge().open(SessionRequest("parade", {}, log_dir=tmp_path)) as session:
        fly(session)
    dataset, notes = exported([session.log_path], tmp_path)
    assert [episode.observations[[0, -1], 0].tolist() for episode in dataset] == [[0, 5], [7, 20]]
    assert [label.get("seed") for label in labels_of(dataset)] == [0, None]
    assert "2 step(s) are left out" in notes


def test_a_log_of_format_1_gives_a_dataset_too(tmp_path):
    dataset = exported([FIXTURES / "log-format-1" / "cruise.parquet"], tmp_path)[0]
    with dataset.recover_environment() as env:
        assert env.reset(seed=1)[1]["telemetry"]["altitude"] == pytest.approx(
            dataset[0].infos["telemetry"]["altitude"][0]
        )


@pytest.mark.slow
def test_an_evaluations_export_has_every_episode_and_names_both_pilots(tmp_path):
    kspfly("eval", "cruise", "--episodes", 10, "--set", "episode_seconds=1", cwd=tmp_path)
    export = kspfly("export", "logs", "--to", "minari", cwd=tmp_path)
    assert "cruise-v0: 20 episode(s), 200 steps" in export.stdout
    assert "10 by 'cruise'" in export.stderr and "10 by 'autopilot'" in export.stderr


@pytest.mark.parametrize("steps", [4, 10, 14])  # in the first round, between two, in the second
def test_a_lost_bridge_costs_nothing_that_was_flown(steps, tmp_path, monkeypatch):
    def until_lost(*arguments):
        for step in rollout(*arguments):
            yield step
            if flights.steps == steps:
                raise UnavailableError("Lost.")

    monkeypatch.setattr(collection, "MAX_BATCH", 1)
    monkeypatch.setattr(collection, "rollout", until_lost)
    flights = Collection(connect(), "cruise", SHORT, "autopilot", CollectionPlan(episodes=5))
    assert exported([flights.record(tmp_path)], tmp_path)[0].total_steps == steps
    assert flights.failure == "Lost."


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
@pytest.mark.slow
def test_a_full_disk_leaves_a_log_and_says_how_to_go_on(tmp_path):
    def cramped(*arguments):
        limit = "sh", "-c", 'ulimit -f 4000; exec "$@"', "sh"  # blocks of 512 or 1,024 bytes
        with running(*arguments, cwd=tmp_path, prefix=limit) as command:
            status, said = command.finish()
        assert status == 1 and "Traceback" not in said
        return said

    flags = "--policy", "autopilot", "--episodes", 10**6, "--set", "episode_seconds=1"
    cure = cramped("collect", "cruise", *flags).rpartition(": kspfly ")[2].split()
    assert "its free space" in cramped(*cure)
    assert FlightLog(tmp_path / cure[1]).table().num_rows >= 64 * 11
    assert "wrote datasets/cruise-autopilot-v0" in kspfly(*cure, cwd=tmp_path).stdout

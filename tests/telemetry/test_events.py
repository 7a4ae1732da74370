"""Events and outcomes, against what the tasks themselves counted."""

from collections import Counter

import numpy as np
import pytest

import kspfly
from kspfly.flight.conditions import Conditions
from kspfly.session.interface import SessionRequest
from kspfly.tasks.legend import Legend
from kspfly.telemetry.episodes import episodes_of, summaries_of
from kspfly.telemetry.events import Event, events_of, outcome_of, sides_of
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.pages import shown_columns
from recorded import bridge, fly, record


def story(path):
    """The events and the outcome of each episode."""
    log = FlightLog(path)
    episodes = episodes_of(log, shown_columns(log.metadata))
    return [
        (events_of(log.metadata, episode.columns), outcome_of(log.metadata, row))
        for episode, row in zip(episodes, summaries_of(log), strict=True)
    ]


@pytest.mark.parametrize("task", ["battlespace", "dogfight"])
def test_every_hit_is_put_down_to_the_plane_that_was_paid_for_it(tmp_path, task):
    with kspfly.open_session(task, log_dir=tmp_path, red="instinct", blue="seat") as session:
        games = [fly(session, seed=seed) for seed in range(4 if task == "battlespace" else 1)]
    assert sides_of(FlightLog(session.log_path).metadata) == {"red": "instinct", "blue": "agents"}
    for steps, (events, outcome) in zip(games, story(session.log_path), strict=True):
        paid = np.argwhere([step.reward_terms[0, :, :2].any(axis=-1) for step in steps])
        told = {
            (event.at, int(word[-1]))
            for event in events
            if event.kind in ("hit", "kill")
            for word in event.text.split()[:-1]
            if word.startswith("blue_")
        }
        assert told == set(map(tuple, paid.tolist())) != set()
        values = steps[-1].details["marks"][0, :6, 3]
        assert sum(event.kind != "hit" for event in events) == (values == 0).sum()
        assert outcome == ("blue won" if not values[0] else "tie" if values[1] else "red won")


def test_drones_arrive_or_collide(tmp_path):
    with kspfly.open_session("routing", log_dir=tmp_path, map="grid_3x3", drones=2) as session:
        for pilot in ("planner", "shortest"):
            step = session.reset(seed=0, options={"starts": [0, 2], "goals": [2, 0]})
            while step.alive.any():
                step = session.step(pilot)
    (arrivals, good), (collisions, bad) = story(session.log_path)
    assert (good, Counter(event.kind for event in arrivals)) == ("all arrived", {"goal": 2})
    assert (bad, [one.text for one in collisions]) == ("collided", ["drone_0 and drone_1 collided"])


def test_the_guard_is_seen_to_take_over_and_to_hand_back(tmp_path):
    with bridge().open(
        SessionRequest("flight", {}, log_dir=tmp_path, guard=Conditions())
    ) as session:
        held = [session.reset(seed=0, options={"bank": 170}).details["guard"].item()]
        while len(held) < 600 and (held[-1] or not any(held)):
            held.append(session.step(session.info.spec.pilots[0]).details["guard"].item())
    [((taken, given), outcome)] = story(session.log_path)
    assert (taken.at, given.at, outcome) == (np.flatnonzero(held)[0], len(held) - 1, "unfinished")
    assert taken.text.endswith(": the aircraft is upset") and "handed" in given.text


def test_a_tasks_legend_names_its_events_and_outcomes(tmp_path):
    log = FlightLog(record(tmp_path, "parade", steps=3))
    legend = Legend(words={"gap": ("", "fell back")}, truncated="dismissed")
    metadata = log.metadata.model_copy(update={"legend": legend})
    [episode] = episodes_of(log, shown_columns(metadata))
    episode["detail_gap"][:, 0] = [0, 1, 1, 0]
    assert events_of(metadata, episode.columns) == [Event(1, "note", "wingman fell back", 0)]
    numbered = metadata.model_copy(update={"legend": Legend(words={"gap": ("keeps {} m",)})})
    texts = [event.text for event in events_of(numbered, episode.columns)]
    assert texts == ["wingman keeps 1 m", "wingman keeps 0 m"]
    [row] = summaries_of(log)
    assert [outcome_of(one, row) for one in (log.metadata, metadata)] == ["completed", "dismissed"]
    longer = metadata.model_copy(update={"settings": {"episode_seconds": 60}})
    assert outcome_of(longer, row) == "cut short"

from types import SimpleNamespace

import numpy as np
import pytest

from kspfly.tasks.spec import Box, Discrete, TaskSpec
from kspfly_agents.algorithms.replay_buffer import NStepWindows, ReplayBuffer, transition_type

SPEC = TaskSpec(("pilot",), Box.within(["clock"], 99), Discrete(("a", "b")), 0.1, {"term": 1.0})


def step(clock, ending=None):
    """One world whose observation is its clock, and whose reward is that too."""
    return SimpleNamespace(
        observation=np.full((1, 1, 1), clock),
        reward_terms=np.full((1, 1, 1), clock),
        alive=np.array([[ending is None]]),
        ended=np.array([ending is not None]),
        terminated=np.array([[ending == "terminated"]]),
        valid=np.array([ending != "invalid"]),
    )


def transitions(length, ending):
    """(from, reward, to, discount) of each three-step window, with a discount of a half."""
    windows = NStepWindows(transition_type(SPEC), 1, 3, 0.5)
    found = []
    for clock in range(1, length + 1):
        after = step(clock, ending if clock == length else None)
        found.extend(windows.add(step(clock - 1), np.ones((1, 1)), after))
    found.extend(windows.add(step(50), np.ones((1, 1)), step(51)))  # the next episode
    fields = ("observation", "terms", "next_observation", "discount")
    return sorted(tuple(row[field].item() for field in fields) for row in found)


WHOLE = (0, 1 + 2 / 2 + 3 / 4, 3, 1 / 8)


def test_a_termination_has_no_future():
    assert transitions(4, "terminated") == [WHOLE, (1, 4.5, 4, 0), (2, 5, 4, 0), (3, 4, 4, 0)]


def test_a_truncation_keeps_the_value_of_its_last_observation():
    expected = [WHOLE, (1, 4.5, 4, 1 / 8), (2, 5, 4, 1 / 4), (3, 4, 4, 1 / 2)]
    assert transitions(4, "truncated") == expected


def test_no_window_crosses_an_invalid_step():
    assert transitions(4, "invalid") == [WHOLE]


@pytest.mark.parametrize(("capacity", "kept"), [(2, [5, 6]), (9, [2, 3, 4, 5, 6])])
def test_the_ring_keeps_the_newest_through_a_checkpoint(capacity, kept):
    rows = np.zeros(7, transition_type(SPEC))
    rows["observation"][:, 0, 0] = range(7)
    replay, restored = ReplayBuffer(rows.dtype, 5), ReplayBuffer(rows.dtype, capacity)
    replay.add(rows[:3])
    replay.add(rows[3:])
    restored.restore(replay.state())
    sample = restored.sample(200, np.random.default_rng(0))
    assert np.unique(sample["observation"]).tolist() == kept

"""A user's own loop waits for a game or a bridge that has gone."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import kspfly
from kspfly import InputError, StateError, UnavailableError, open_session
from kspfly.flight.staging import Staging
from kspfly.rpc.server import BridgeServer
from kspfly.session import patience
from kspfly.session.local import LocalBridge


@pytest.fixture
def meanwhile(monkeypatch):
    """What happens during each wait, in turn. Each takes ten seconds of a clock of its own."""
    events, waits = [], []

    def sleep(_):
        waits.append(events.pop(0)())

    clock = SimpleNamespace(sleep=sleep, monotonic=lambda: 10.0 * len(waits))
    monkeypatch.setattr(patience, "time", clock)
    yield events
    assert not events


def nothing():
    pass


def test_an_environment_waits_for_a_game_that_has_gone(rig, meanwhile, caplog):
    game = rig("0.7.0")
    address = game.serve().address
    game.faults.die()
    meanwhile.append(game.game.restart)
    with kspfly.make("cruise", address=address, patience_seconds=15) as env:
        env.reset()
        game.faults.die()
        *_, terminated, truncated, info = env.step(0)
        assert (terminated, truncated, info["valid"]) == (False, True, False)
        meanwhile += [nothing, nothing]
        with pytest.raises(UnavailableError, match="No kRPC server answers"):
            env.reset()
        meanwhile += [nothing, game.game.restart]
        env.reset()
        assert env.step(0)[-1]["valid"]
    assert "Waiting for it" in caplog.text


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_a_vector_environment_waits_in_its_autoreset(rig, meanwhile, mode):
    game, action = rig("0.7.0"), np.zeros(1, int)
    keywords = {"address": game.serve().address, "autoreset_mode": mode, "patience_seconds": 60}
    with closing(kspfly.make_vec("cruise", **keywords)) as envs:
        envs.reset()
        game.faults.die()
        meanwhile.append(game.game.restart)
        *_, terminated, truncated, info = envs.step(action)
        assert truncated.all() and not (terminated | info["valid"]).any()
        assert [envs.step(action)[-1]["valid"].item() for _ in range(2)] == [
            mode is AutoresetMode.SAME_STEP,
            True,
        ]


def test_a_team_waits_too(rig, meanwhile):
    team = ("lead", "wingman_0", "wingman_1")
    game = rig("0.7.0", aircraft_count=3, names=team)
    game.tools.save_start(Staging(team), None)
    address = game.serve().address
    with closing(kspfly.parallel_env("formation", address=address, patience_seconds=60)) as env:
        env.reset()
        actions = {agent: np.zeros(env.action_space(agent).shape) for agent in env.agents}
        game.faults.die()
        assert env.step(actions)[3] == dict.fromkeys(actions, True) and not env.agents
        meanwhile.append(game.game.restart)
        env.reset()
        assert all(info["valid"] for info in env.step(actions)[-1].values())


def test_a_session_outlasts_its_bridge(rig, meanwhile):
    game = rig("0.7.0")
    first = game.serve()
    with open_session("tracking", first.address, patience_seconds=60) as session:
        before = session.reset()
        first.stop()
        lost = session.step("autopilot")
        assert lost.truncated.all() and lost.ended.all() and not lost.valid.any()
        assert (lost.observation == before.observation).all() and not lost.reward.any()
        with pytest.raises(StateError, match="Call reset"):
            session.step("autopilot")

        def restart():
            game._cleanup.enter_context(BridgeServer(LocalBridge(game.provider), first.address))

        meanwhile.append(restart)
        session.reset()
        assert session.step("autopilot").valid.all()


@pytest.mark.parametrize("seconds", [-1, "long", True, float("nan")])
def test_patience_is_a_number_of_seconds(seconds):
    with pytest.raises(InputError, match="'patience_seconds' cannot be"):
        kspfly.make("cruise", patience_seconds=seconds)


def test_patience_needs_one_world(rig):
    with pytest.raises(InputError, match="needs one world"):
        open_session("cruise", rig("0.7.0").serve().address, worlds=2, patience_seconds=5)

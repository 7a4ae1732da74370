"""A step and a reset in one exchange."""

from dataclasses import asdict

import numpy as np
import pytest

import kspfly
from kspfly.rpc.channel import ControlStream, StreamBroken
from kspfly.rpc.service import _Stream
from kspfly.session.interface import Restart, SessionRequest

SECOND = np.array([False, True])
ACTIONS = np.array([[1, 2], [3, 4]])


def test_it_gives_what_a_step_and_a_reset_give_here(address):
    restart, results = Restart(SECOND, ~SECOND, {"altitude": 5000}), []
    for where in (None, address):
        with kspfly.open_session("cruise", where, 2, episode_seconds=0.2) as session:
            session.reset(seed=0)
            pairs = [session.begin_step_and_restart("autopilot", restart)() for _ in range(3)]
        results.append([asdict(step) for pair in pairs for step in pair])
    np.testing.assert_equal(*results)
    assert [step["truncated"][0, 0] for step in results[1][::2]] == [False, True, False]


@pytest.mark.parametrize(
    ("trouble", "kinds"),
    [
        (None, ["step"]),
        ("released bridge", ["step", "reset"]),
        ("lost answer", ["step", "attach", "step"]),
    ],
)
def test_each_is_applied_once(relay_bridge, monkeypatch, trouble, kinds):
    answer, receive, asked = _Stream.answer, ControlStream.receive, []

    def answering(stream, request):
        asked.append(request.WhichOneof("request"))
        if trouble == "released bridge" and request.HasField("step"):
            request.step.ClearField("restart")  # which it does not know
        return answer(stream, request)

    def receiving(stream, timeout):
        response = receive(stream, timeout)
        if trouble == "lost answer" and asked == ["step"]:
            raise StreamBroken
        return response

    with relay_bridge().open(SessionRequest("relay", {}, 2)) as session:
        session.reset()
        monkeypatch.setattr(_Stream, "answer", answering)
        monkeypatch.setattr(ControlStream, "receive", receiving)
        flown, fresh = session.begin_step_and_restart(ACTIONS, Restart(SECOND, SECOND, {}))()
        assert asked == kinds
        assert flown.observation[..., 0].tolist() == flown.reward.tolist() == ACTIONS.tolist()
        assert fresh.observation[..., 0].tolist() == [[1, 2], [0, 0]]
        assert session.step(ACTIONS).observation[..., 0].tolist() == [[2, 4], [3, 4]]


def test_a_failed_reset_is_raised_and_the_step_stands(relay_bridge):
    with relay_bridge().open(SessionRequest("relay", {}, 2)) as session:
        session.reset()
        with pytest.raises(kspfly.InputError, match="A mask is 2 booleans"):
            session.begin_step_and_restart(ACTIONS, Restart(SECOND[:1], SECOND, {}))()
        with pytest.raises(kspfly.KspflyError, match="ZeroDivisionError"):
            session.begin_step_and_restart(ACTIONS, Restart(SECOND, SECOND, {"fail": True}))()
        assert session.step(ACTIONS).observation[..., 0].tolist() == (2 * ACTIONS).tolist()


def test_a_request_over_the_limit_is_called_that(relay_bridge):
    bridge, huge = relay_bridge(), "x" * 2**24
    with pytest.raises(kspfly.InputError, match="a bridge takes at most 16 MiB"):
        bridge.open(SessionRequest("relay", {}, labels={"policy": huge}))

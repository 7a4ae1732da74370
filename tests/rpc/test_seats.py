import pytest

from kspfly import InputError, StateError
from kspfly.session.interface import SessionRequest


def seated(bridge):
    """Two clients in one session, after a reset, and the session's first holder."""
    owner = bridge.open(SessionRequest("relay", {}))
    owner.reset()
    owner.leave_seats()
    return bridge.join(owner.info.id, ["left"]), bridge.join(owner.info.id, ["right"]), owner


def totals(step):
    return step.observation.ravel().tolist()


def test_worlds_step_once_every_seat_has_acted(relay_bridge):
    left, right, _owner = seated(relay_bridge(seat_seconds=600))
    waiting = left.begin_step([[1]])
    assert totals(right.step([[2]])) == totals(step := waiting()) == [1, 2]
    assert step.state.tolist() == [[1, 2]]
    assert not step.scripted.any()


def test_a_late_seat_is_flown_by_the_scripted_pilot_and_catches_up(relay_bridge):
    left, right, _owner = seated(relay_bridge(seat_seconds=0.05))
    left.step([[1]])
    step = left.step([[1]])
    assert (totals(step), step.scripted.tolist()) == ([2, 18], [False, True])
    assert totals(right.step([[5]])) == [2, 18]  # its action was for a step that is past
    assert totals(right.step([[5]])) == [11, 23]


def test_a_seat_that_has_gone_can_be_claimed_again(relay_bridge):
    bridge = relay_bridge(seat_seconds=600)
    left, right, owner = seated(bridge)
    with pytest.raises(StateError, match="Another client flies right"):
        bridge.join(owner.info.id, ["right"])
    with pytest.raises(InputError, match="Did you mean 'right'"):
        bridge.join(owner.info.id, ["rigt"])
    waiting = left.begin_step([[1]])
    right.close()
    assert totals(waiting()) == [1, 9]
    successor = bridge.join(owner.info.id, ["right"])
    waiting = successor.begin_step([[3]])
    assert totals(left.step([[1]])) == totals(waiting()) == [2, 12]

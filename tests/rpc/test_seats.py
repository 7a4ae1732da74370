import pytest

from kspfly import InputError, StateError
from kspfly.session.interface import SessionRequest


def seat(name, task="relay", **settings):
    return SessionRequest(task, settings, shared_name="ours", seats=(name,))


def seated(bridge):
    """Two clients in one session, after a reset."""
    left = bridge.open(seat("left"))
    left.reset()
    return left, bridge.open(seat("right"))


def totals(step):
    return step.observation.ravel().tolist()


def test_worlds_step_once_every_seat_has_acted(relay_bridge):
    left, right = seated(relay_bridge(seat_seconds=600))
    waiting = left.begin_step([[1]])
    assert totals(right.step([[2]])) == totals(step := waiting()) == [1, 2]
    assert not step.scripted.any()


def test_a_command_from_one_seat_does_not_cost_another_its_action(relay_bridge):
    left, right = seated(relay_bridge(seat_seconds=600))
    waiting = left.begin_step([[1]])
    commanded = right.command(parity="odd")
    assert (totals(commanded), commanded.notes) == ([101, 101], ("as you say",))
    assert totals(right.step([[2]])) == totals(waiting()) == [102, 103]


def test_a_late_seat_is_flown_by_the_scripted_pilot_and_catches_up(relay_bridge):
    left, right = seated(relay_bridge(seat_seconds=0.05))
    left.step([[1]])
    step = left.step([[1]])
    assert (totals(step), step.scripted.tolist()) == ([2, 18], [False, True])
    assert totals(right.step([[5]])) == [2, 18]  # its action was for a step that is past
    assert totals(right.step([[5]])) == [11, 23]


def test_a_seat_that_has_gone_can_be_claimed_again(relay_bridge):
    bridge = relay_bridge(seat_seconds=600)
    left, right = seated(bridge)
    with pytest.raises(StateError, match="Another client flies right"):
        bridge.join(left.info.id, ["right"])
    with pytest.raises(InputError, match="Did you mean 'right'"):
        bridge.join(left.info.id, ["rigt"])
    waiting = left.begin_step([[1]])
    right.close()
    assert totals(waiting()) == [1, 9]
    successor = bridge.join(left.info.id, ["right"])
    waiting = successor.begin_step([[3]])
    assert totals(left.step([[1]])) == totals(waiting()) == [2, 12]


def test_a_shared_session_ends_with_its_last_client(relay_bridge):
    bridge = relay_bridge()
    left, right = seated(bridge)
    left.close()
    assert totals(right.step([[1]])) == [9, 1]
    right.close()
    assert bridge.open(seat("left")).info.id != left.info.id


def test_a_client_that_joins_gets_the_settings_that_it_asks_for_or_an_error(relay_bridge):
    bridge = relay_bridge()
    first = bridge.open(seat("wingman_0", "formation", wingmen=3, shape="trail"))
    assert bridge.open(seat("wingman_2", "formation", shape=["trail"])).info == first.info
    with pytest.raises(StateError, match="has wingmen=3, not 4"):
        bridge.open(seat("wingman_1", "formation", wingmen=4))

"""Braking by less than full, and giving the player's brake strengths back."""

from contextlib import closing

import pytest
from pytest import approx

from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import Connection
from kspfly.ksp.vessel.aircraft import Aircraft
from kspfly.ksp.vessel.wheels import Wheels
from kspfly.system.addresses import Address
from support import PATIENCE

OWN = [0.0, 60.0, 45.5]  # percent


class Player:
    """Another connection to the game, whose player has set the strengths to OWN."""

    def __init__(self, link):
        self.link = link
        self.set(OWN)

    def board(self):
        return Aircraft(self.link, "aircraft", self.link.ask(krpc.active_vessel()), False, True)

    def wheels(self) -> Wheels:
        return self.board().wheels

    def set(self, strengths):
        self.link.call(*map(krpc.set_brake_strength, self.wheels().handles, strengths))

    def strengths(self):
        return self.link.call(*map(krpc.brake_strength, self.wheels().handles))


@pytest.fixture
def parked(rig, version):
    game = rig(version, start="runway")
    with closing(Connection(Address.parse(game.game.address), PATIENCE, PATIENCE)) as link:
        player = Player(link)
        game.open(ground=True).engage()
        yield game, player


def brake(game, share, ticks=5):
    return game.step([0, 0, 0, 0, 1, share, 0], ticks).telemetry["airspeed"].item()


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5])
def test_the_brakes_give_the_share_that_was_asked(rig, share):
    game = rig("0.7.0", start="runway").open(ground=True)
    game.engage()
    while game.step([1, 0, 0, 0, 1, 0, 0], 25).telemetry["airspeed"] < 20:
        pass
    game.faults.run_dry()
    speeds = [brake(game, share) for _ in range(15)]
    pull = (speeds[10] - speeds[14]) / 0.4 * game.now["mass"].item() - game.now["drag"].item()
    assert pull == approx(share * 3 * 22_200, rel=0.1)


@pytest.mark.parametrize("end", [0, 1])
def test_the_strengths_are_scaled_and_come_back_with_no_brakes_or_full(parked, end):
    game, player = parked
    brake(game, 0.5)
    assert game.state().active.brakes and player.strengths() == approx([0, 30, 22.75], abs=0.5)
    brake(game, end)
    assert game.state().active.brakes == end and player.strengths() == approx(OWN)


def test_parting_restores_what_was_changed_and_else_is_empty(parked):
    game, player = parked
    assert player.wheels().parting() == []
    brake(game, 0.5)
    wheels = player.wheels()
    assert wheels.parting() == wheels.parting()
    player.link.call(*wheels.parting())
    assert player.strengths() == approx(OWN) and player.wheels().parting() == []


def test_a_scaled_strength_is_never_taken_for_the_players_even_from_a_save(parked):
    game, player = parked
    braking = game.backend.undercarriage()["braking"].item()
    brake(game, 0.5)
    game.faults.quicksave()
    brake(game, 1)
    game.backend.close()
    game.faults.quickload()
    game.wait_until(lambda state: state.loads and not state.active.packed)
    assert player.strengths()[1] == approx(30, abs=0.5)
    game.open(ground=True).engage()
    assert game.backend.undercarriage()["braking"].item() == approx(braking)
    brake(game, 1)
    assert player.strengths() == approx(OWN)


def test_a_strength_that_the_player_chooses_later_is_theirs(parked):
    game, player = parked
    brake(game, 0.5)
    brake(game, 0)
    player.set([100, 30, 30])
    assert list(player.wheels().strengths.values()) == approx([100, 30, 30])

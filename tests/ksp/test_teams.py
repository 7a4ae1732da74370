"""Several aircraft, found by name, with or without the player among them."""

import pytest

from kspfly.errors import InputError, StateError
from kspfly.flight.staging import Staging

TEAM = ("wingman_0", "wingman_1", "lead")
IN_GAME = {"aircraft_count": 3, "names": ("lead", "wingman_1", "wingman_0")}


def by_name(state):
    return {vessel.name: vessel for vessel in state.vessels}


def test_a_team_is_loaded_unpacked_and_flown_within_the_request_budget(rig, version):
    game = rig(version, sas=True, straggle_ticks=120, **IN_GAME)
    game.tools.save_start(Staging(TEAM), None)
    game.open(TEAM).reset(latitude=3.0, longitude=4.0)
    state = game.state()
    assert (state.saves, state.loads) == (("kspfly-start-team3",), 1)
    assert all(v.override and not (v.sas or v.gear or v.packed) for v in state.vessels)

    controls = [[0.3, 0.05, 0.01, 0], [0.6, 0.06, -0.01, 0], [0.9, 0.07, 0, 0.02]]
    game.step(controls)
    connection = game.provider._game.connection
    for ticks in (1, 5, 5):
        before = connection.requests_sent
        flown = game.step(controls, ticks)
        assert connection.requests_sent - before <= ticks + 2
    for row, name in enumerate(TEAM):
        assert flown.telemetry.controls[0, row] == pytest.approx(controls[row], abs=0.002)
        assert by_name(game.state())[name].telemetry["throttle"] == pytest.approx(controls[row][0])
    # A centred stick must take effect on a vessel that is not the active one.
    assert abs(game.step([0.5, 0.05, 0, 0]).telemetry["stick_roll"]).max() < 0.002


def test_the_others_fly_on_after_a_crash(rig, version):
    game = rig(version, **IN_GAME).open(TEAM)
    game.engage()
    game.faults.destroy("wingman_1")
    for _ in range(3):
        before, flown = game.now, game.step()
        assert flown.valid.all()
        assert flown.telemetry["crashed"].tolist() == [[0, 1, 0]]
        assert (flown.telemetry["longitude"] > before["longitude"]).tolist() == [
            [True, False, True]
        ]


def test_vessels_can_keep_their_own_names(rig):
    names = {"lead": "Jeb's jet", "wingman_0": "Zwölf"}
    game = rig("0.6.0", ksp={"vessels": names}, aircraft_count=2, names=tuple(names.values()))
    game.open(("wingman_0", "lead")).engage()
    game.step([[0.2, 0.05, 0, 0], [0.8, 0.05, 0, 0]])
    assert by_name(game.state())["Zwölf"].telemetry["throttle"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("emulated", "message"),
    [
        ({"names": ("lead", "wingman_0", "Wingman 1")}, "no vessel called 'wingman_1'"),
        ({"names": ("lead", "wingman_0", "wingman_0")}, "2 vessels called 'wingman_0'"),
    ],
)
def test_a_missing_or_twin_aircraft_is_named(rig, emulated, message):
    game = rig("0.6.0", **IN_GAME | emulated).open(TEAM)
    with pytest.raises(StateError, match=message):
        game.engage()


def test_a_distant_aircraft_is_reached_where_the_server_can_and_named_otherwise(rig, version):
    game = rig(version, spacing=5000, **IN_GAME).open(TEAM)
    if version == "0.5.4":
        with pytest.raises(StateError, match=r"'wingman_0' is \d\.\d km from the active vessel"):
            game.engage()
    else:
        assert (game.engage()["mach"] > 0.5).all()
        assert game.step().valid.all()


def test_a_team_needs_its_start_save_and_refuses_options(rig):
    game = rig("0.7.0", **IN_GAME).open(TEAM)
    with pytest.raises(StateError, match="kspfly-start-team3"):
        game.reset()
    with pytest.raises(InputError, match="'altitude'"):
        game.backend.check_options(["altitude"])


def test_a_player_who_leads_is_never_disturbed(rig, version):
    names = ("Mine", "wingman_1", "wingman_0")
    game = rig(version, sas=True, **IN_GAME | {"names": names}).open(TEAM, player="lead")
    game.faults.player_flies(pitch=0.04, throttle=0.77)
    game.reset(altitude=1000)
    for _ in range(3):
        flown = game.step([0.1, 0.05, 0.01, 0.0])
        state = game.state()
        assert flown.valid.all()
        assert not (state.paused or state.held or state.loads or state.teleports or state.saves[1:])
        assert (state.active.sas, state.active.override) == (True, False)
        assert set(state.active.inputs.values()) == {0}
    assert flown.telemetry["throttle"][0] == pytest.approx([0.1, 0.1, 0.77])
    game.backend.close()
    assert not game.state().paused
    game.provider.close()
    state = game.state()
    assert state.paused
    assert all(vessel.sas and not vessel.override for vessel in state.vessels)
